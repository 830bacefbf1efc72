"""One case, weighed for every row of a spreadsheet."""

from functools import lru_cache
from pathlib import Path

from deciban.case import parse_case
from deciban.case.examples import example_text
from deciban.core.errors import DecibanError
from deciban.core.names import list_names
from deciban.core.progress import Progress
from deciban.report import Result
from deciban.tables import HeldFile
from deciban.tables.scored import LEDGER, PREFIX
from deciban.web.controls import Chooser, Fold, FormPart, Switch, TextBox
from deciban.web.data import samples
from deciban.web.data.preview import Preview
from deciban.web.data.samples import MadeUp
from deciban.web.fields import NO_VALUE, Fields
from deciban.web.views.base import MOST_REMEMBERED, Action
from deciban.web.views.scored import ScoredView
from deciban.web.views.table_view import Options

_parsed = lru_cache(MOST_REMEMBERED)(parse_case)


class PeopleView(ScoredView):
    """The field `case` holds the text of a case file."""

    name, label, purpose = "people", "A spreadsheet of people", "Weigh a case for every row"
    sample = MadeUp("made-up ward.csv", samples.ward, {"case": example_text("treat-or-test")})
    wanted = "one row for each person, and a column for each finding of the case"
    has_weights = False

    def act(self, fields: Fields, action: Action) -> str | None:
        focus = super().act(fields, action)
        if action.words == ["uploaded", "saved"]:
            upload = self.uploads.get(fields, "saved")
            parse_case(upload.data, upload.name)
            fields["case"] = upload.text()
        return focus

    def form(self, fields: Fields) -> list[FormPart]:
        told = ""
        if fields["case"]:
            case = _parsed(fields["case"])
            told = f"{case.model.question} Findings: {list_names(case.findings)}."
        help = "One that you saved. Or send the open case here from One case."
        return [Chooser("saved", "case", ".yaml,.yml,.json", help, told), *super().form(fields)]

    def choices(self, fields: Fields, table: Preview) -> list[FormPart]:
        return [Fold("What is added to each row", [Switch(LEDGER), TextBox(PREFIX)])]

    def score(
        self, fields: Fields, table: HeldFile, options: Options, path: Path, tick: Progress
    ) -> Result:
        if not fields["case"]:
            raise DecibanError(NO_VALUE, field="saved")
        return _parsed(fields["case"]).score_file(table, path, progress=tick, **options)
