"""What the views that work from an uploaded table share."""

from abc import abstractmethod
from collections.abc import Hashable, Sequence
from contextlib import suppress
from typing import Any, ClassVar

from deciban.core.errors import DecibanError
from deciban.core.inputs import Input
from deciban.core.progress import Progress
from deciban.report import Result
from deciban.tables import HeldFile
from deciban.tables.inputs import ENCODING, ENCODINGS, KEEP_NA, KINDS, SHEET, TOTALS
from deciban.web.controls import (
    Button,
    Choice,
    Chooser,
    Control,
    EachColumn,
    Fold,
    FormPart,
    Picture,
    TextBox,
    Ticks,
    Toolbar,
)
from deciban.web.data.preview import Preview
from deciban.web.data.samples import MadeUp
from deciban.web.data.uploads import Upload, Uploads
from deciban.web.fields import Fields
from deciban.web.rendering import KIND_LABELS
from deciban.web.views.base import Action, Download, File, View
from deciban.web.work import Work

Options = dict[str, Any]

_ENCODING = Choice(ENCODING, ENCODINGS, "Automatic", help="If its letters come out wrong.")


class TableView(View):
    """The field `upload` holds the table's token. Choices name columns, so they suit the next file.

    The work may be long, so it shows its progress, and can be stopped.
    """

    sample: ClassVar[MadeUp]
    wanted: ClassVar[str]
    """What the table should hold, to follow "Choose a table with"."""
    keeps_empty_rows: ClassVar[bool] = False
    has_link = False

    def __init__(self, uploads: Uploads) -> None:
        super().__init__(uploads)
        self._work = Work[Result]()

    @abstractmethod
    def choices(self, fields: Fields, table: Preview) -> list[FormPart]:
        """The parts that follow the table."""

    @abstractmethod
    def compute(self, fields: Fields, table: HeldFile, options: Options, tick: Progress) -> Result:
        """`options` are those of `choices`, and those that say how to read the table."""

    def sample_for(self, fields: Fields) -> MadeUp:
        return self.sample

    def buttons(self, fields: Fields) -> list[Button]:
        return []

    def guesses(self, fields: Fields, table: Preview) -> dict[str, str]:
        """The obvious choices, where the present ones do not suit this table."""
        return {}

    def act(self, fields: Fields, action: Action) -> str | None:
        key = self._key(fields)
        super().act(fields, action)
        match action.words:
            case ["sample"]:
                sample = self.sample_for(fields)
                kept = {name: fields[name] for name in self.start()}
                token = self.uploads.add(sample.name, sample.data())
                fields.replace({**kept, **sample.choices, "upload": token})
            case ["stop"]:
                self._work.drop(key)
                fields["stopped"] = "yes"
                return "action-resume"
            case ["resume"] | ["uploaded", _] | ["receive"]:
                fields["stopped"] = ""
        is_new = action.words in (["sample"], ["uploaded", "upload"], ["changed", SHEET.name])
        if is_new and (table := self._readable(fields)):
            fields.update(self.guesses(fields, table))
        return None

    def form(self, fields: Fields) -> list[FormPart]:
        upload = self.uploads.find(fields["upload"])
        accept, help = ".csv,.tsv,.txt,.xlsx,.xls,.ods,.parquet", "CSV, Excel or Parquet."
        chooser = Chooser("upload", "table", accept, help, upload.name if upload else "")
        if upload is None:
            return [chooser, *self._sample_parts(fields)]
        parts: list[FormPart] = [chooser]
        if len(upload.sheets()) > 1:
            parts.append(_sheet_choice(upload))
        if (table := self._readable(fields)) is None:
            return [*parts, _ENCODING]
        resume = [Button("Start again", "action", "resume", "primary")] if fields["stopped"] else []
        return [
            *parts,
            Picture("Its first rows, as they were read.", table.columns, table.top()),
            *self.choices(fields, table),
            reading_fold(table.columns),
            Toolbar([*resume, *self.buttons(fields)]),
        ]

    def invitation(self, fields: Fields) -> str:
        if fields["stopped"]:
            return "Stopped. Change any of the choices, then press “Start again”."
        return f"Choose a table with {self.wanted}, or try the sample."

    def solve(self, fields: Fields) -> Result | None:
        if not fields["upload"] or fields["stopped"]:
            return None
        table, options = self.table(fields), self.values(fields)
        return self._work.result(
            self._key(fields), lambda progress: self.compute(fields, table, options, progress)
        )

    def download(self, fields: Fields, name: str) -> Download:
        if name == "sample":
            sample = self.sample_for(fields)
            return lambda _: File(sample.name, sample.data())
        return super().download(fields, name)

    def entered(self, fields: Fields) -> list[tuple[str, str]]:
        choosers = [part for part in self.form(fields) if isinstance(part, Chooser)]
        files = [(part.noun.capitalize(), part.chosen) for part in choosers]
        return [*files, *super().entered(fields)]

    def close(self) -> None:
        super().close()
        self._work.close()

    def table(self, fields: Fields) -> HeldFile:
        """Once it is known to be a table within the page's limits."""
        self.outline(fields)
        return self.uploads.get(fields, "upload").file

    def outline(self, fields: Fields) -> Preview:
        upload = self.uploads.get(fields, "upload")
        sheet, encoding = _sheet_choice(upload).value(fields), _ENCODING.value(fields)
        return upload.outline(sheet, encoding, self.keeps_empty_rows)

    def _readable(self, fields: Fields) -> Preview | None:
        with suppress(DecibanError):  # The answer meets the same mistake, and reports it.
            return self.outline(fields)
        return None

    def _sample_parts(self, fields: Fields) -> list[FormPart]:
        columns, *rows = self.sample_for(fields).top()
        return [
            Picture(f"A table like this, with {self.wanted}.", columns, rows),
            Toolbar(
                [
                    Button("Try the sample", "action", "sample"),
                    Button("Download it", "save", "sample", "quiet"),
                ]
            ),
        ]

    def _key(self, fields: Fields) -> Hashable:
        return frozenset(item for item in fields.items() if item[1])


def _sheet_choice(upload: Upload) -> Choice:
    return Choice(SHEET, upload.sheets(), "Automatic", help="")


def column(role: Input[Any], columns: Sequence[str], blank: str = "None") -> Choice:
    return Choice(role, columns, blank)


def needed_column(role: Input[Any], columns: Sequence[str]) -> Choice:
    return Choice(role, columns, "Choose…", required=True)


def label(role: Input[Any], table: Preview, column: str, blank: str = "Automatic") -> Control:
    """One of a column's values. For a long table it is typed, as a list would take another pass."""
    if table.is_long:
        return TextBox(role, next(iter(table.glimpsed(column)), "") if column else "")
    return Choice(role, table.levels(column), blank)


def reading_fold(columns: Sequence[str]) -> Fold:
    kinds = "For codes that look like numbers, a decimal comma, or the order of day and month."
    return Fold(
        "How to read the table",
        [
            EachColumn(KINDS, columns, KIND_LABELS, help=kinds),
            Ticks(KEEP_NA, columns),
            Choice(TOTALS, {"skip": "Skip them", "keep": "Keep them"}, "Automatic"),
            _ENCODING,
        ],
    )
