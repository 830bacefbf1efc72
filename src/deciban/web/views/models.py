"""Putting a model to use: scoring rows, auditing it, and exporting it."""

from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path

from deciban.core.errors import DecibanError, located
from deciban.core.progress import Progress
from deciban.learn import (
    Scorecard,
    Scorer,
    export_pmml,
    export_sql,
    fit_scorecard,
    load_scorecard,
    score_file,
)
from deciban.learn.audit import inputs as audits
from deciban.learn.auditing import audit, audit_weights
from deciban.learn.export.sql import inputs as sql
from deciban.learn.export.sql.dialects import ENGINES
from deciban.learn.fit.inputs import INDEPENDENT
from deciban.learn.inputs import COUNT, POSITIVE, PRIOR, WEIGHT
from deciban.learn.model.points_scale import SCALE
from deciban.learn.score.explaining import explain_numbered_row
from deciban.learn.score.inputs import ALLOW_UNSEEN, REASONS, ROW, TEMPER
from deciban.report import Result
from deciban.report.saving import report_text
from deciban.tables import HeldFile
from deciban.tables.scored import LEDGER, PREFIX
from deciban.web.controls import (
    Button,
    Choice,
    Chooser,
    EachColumn,
    Fold,
    FormPart,
    Section,
    Segments,
    Switch,
    TextBox,
    Toolbar,
    own_input,
    values,
)
from deciban.web.data import samples
from deciban.web.data.preview import Preview
from deciban.web.data.samples import MadeUp
from deciban.web.data.uploads import Upload
from deciban.web.fields import NO_VALUE, Fields
from deciban.web.rendering import as_label
from deciban.web.views.base import MOST_REMEMBERED, Action, Download, File, View
from deciban.web.views.scored import ScoredView
from deciban.web.views.table_view import Options, TableView, column, label, needed_column

_AUDITED = Segments(
    own_input("audited", "What to audit"),
    {"": "A deciban model", "scores": "Another system’s scores"},
    steers=True,
)
_SCORING = [
    TextBox(REASONS, "3"),
    Switch(LEDGER),
    TextBox(PRIOR, "2%"),
    TextBox(TEMPER, "0.5"),
    TextBox(PREFIX),
]
_OF_ROWS = [*_SCORING, Switch(ALLOW_UNSEEN)]


@lru_cache(MOST_REMEMBERED)
def _loaded(upload: Upload) -> Scorecard:
    with located(file=upload.name):
        return load_scorecard(upload.data)


@cache
def _sample_model() -> bytes:
    return fit_scorecard(MadeUp("", samples.patients).data(), "pneumonia").to_bytes()


def model_report(result: Result) -> Download:
    """The full account, for a committee."""

    def make(_: Progress) -> File:
        return File("model-report.html", report_text(result.report().spelled(as_label), ".html"))

    return make


class HasModel(View):
    """The field `model` holds the token of a file, or of what the Learn view sent."""

    has_link = False

    def act(self, fields: Fields, action: Action) -> str | None:
        focus = super().act(fields, action)
        if action.words == ["sample"]:
            fields["model"] = self.uploads.add("A model of made-up patients", _sample_model())
        return focus

    def card(self, fields: Fields) -> Scorecard:
        if not fields["model"]:
            raise DecibanError(NO_VALUE, field="model")
        return _loaded(self.uploads.get(fields, "model"))

    def model_chooser(self, fields: Fields) -> Chooser:
        upload = self.uploads.find(fields["model"])
        help = "One that you saved. Or send one here from Learn."
        return Chooser("model", "model", ".json", help, upload.name if upload else "")


class ScoreView(HasModel, ScoredView):
    name, label, purpose = "score", "Score", "Score new rows"
    sample = MadeUp("made-up new patients.csv", samples.later_patients)
    wanted = "the columns that the model was learnt from"

    def form(self, fields: Fields) -> list[FormPart]:
        return [self.model_chooser(fields), *super().form(fields)]

    def choices(self, fields: Fields, table: Preview) -> list[FormPart]:
        return [TextBox(ROW, "1"), Fold("What is added to each row", _OF_ROWS)]

    def compute(self, fields: Fields, table: HeldFile, options: Options, tick: Progress) -> Result:
        if row := options.get(ROW.name):
            scorer, reading = self._scorer(fields, options)
            return explain_numbered_row(scorer, table, row, **reading)
        return super().compute(fields, table, options, tick)

    def score(
        self, fields: Fields, table: HeldFile, options: Options, path: Path, tick: Progress
    ) -> Result:
        scorer, reading = self._scorer(fields, options)
        return score_file(scorer, table, path, tick, **reading)

    def _scorer(self, fields: Fields, options: Options) -> tuple[Scorer, Options]:
        """The scorer, and the options that are left, which say how to read the table."""
        own = values(_OF_ROWS, fields)
        reading = {name: value for name, value in options.items() if name not in (*own, ROW.name)}
        return self.card(fields).scorer(**own), reading


class AuditView(HasModel, TableView):
    name, label, purpose = "audit", "Audit", "Check scores against the truth"
    sample = MadeUp("made-up new patients.csv", samples.later_patients)
    wanted = "later cases, and how each ended"

    def form(self, fields: Fields) -> list[FormPart]:
        model = [] if _AUDITED.value(fields) else [self.model_chooser(fields)]
        return [_AUDITED, *model, *super().form(fields)]

    def choices(self, fields: Fields, table: Preview) -> list[FormPart]:
        columns = table.columns
        periods = Choice(audits.PERIOD, audits.PERIODS, "Automatic", help="If that holds dates.")
        counts = [column(COUNT, columns), column(WEIGHT, columns)]
        subjects = column(audits.SUBJECT, columns, "Automatic")
        shared = [
            Fold("By period or segment", [column(audits.BY, columns), periods]),
            Fold("What a row stands for", [*counts, subjects, Switch(INDEPENDENT)]),
            Fold("Adjustments", [TextBox(PRIOR, "2%"), TextBox(TEMPER, "0.5")]),
        ]
        if not _AUDITED.value(fields):
            return [column(audits.TRUTH, columns, "Automatic"), Switch(audits.DRIFT_ONLY), *shared]
        truth = needed_column(audits.TRUTH, columns)
        unit = Choice(audits.UNIT, audits.UNITS, "Choose…", required=True, help="Of that column.")
        return [
            truth,
            label(POSITIVE, table, truth.value(fields)),
            label(audits.AGAINST, table, truth.value(fields), "All the others"),
            Choice(audits.DB, columns, "Choose…", required=True, help="The system’s scores."),
            unit,
            *(map(TextBox, SCALE) if unit.value(fields) == "points" else ()),
            *shared,
        ]

    def compute(self, fields: Fields, table: HeldFile, options: Options, tick: Progress) -> Result:
        if _AUDITED.value(fields):
            return audit_weights(table, **options, progress=tick)
        return audit(self.card(fields), table, **options, progress=tick)

    def buttons(self, fields: Fields) -> list[Button]:
        report = Button("Download the model’s report, with this audit", "download", "report")
        return [] if _AUDITED.value(fields) else [report]

    def download(self, fields: Fields, name: str) -> Download:
        if name == "report":
            return model_report(self.result(fields).model_report())
        return super().download(fields, name)


class ModelView(HasModel):
    name, label, purpose = "model", "Open and export", "Read and export a model"

    def form(self, fields: Fields) -> list[FormPart]:
        if not self.uploads.find(fields["model"]):
            sample = Toolbar([Button("Try the sample", "action", "sample")])
            return [self.model_chooser(fields), sample]
        columns = []
        with suppress(DecibanError):  # The answer meets the same mistake, and reports it.
            columns = [term.name for term in self.card(fields).columns]
        query = [
            Choice(sql.DIALECT, list(ENGINES), help=""),
            TextBox(sql.TABLE, "cases"),
            Switch(sql.LOWER_CASE),
            Fold("If its columns have other names", [EachColumn(sql.COLUMNS, columns, help="")]),
        ]
        return [
            self.model_chooser(fields),
            Section("For a database", query),
            Fold("What is added to each row", _SCORING),
            Toolbar(
                [
                    Button("Download the SQL", "download", "sql", "primary"),
                    Button("As PMML", "download", "pmml"),
                    Button("The model’s report", "download", "report"),
                ]
            ),
        ]

    def invitation(self, fields: Fields) -> str:
        return "Choose a model that you saved, or try the sample."

    def solve(self, fields: Fields) -> Result | None:
        return self.card(fields) if fields["model"] else None

    def download(self, fields: Fields, name: str) -> Download:
        card = self.card(fields)
        if name == "report":
            return model_report(card)
        if name == "pmml":
            return lambda _: File("model.pmml", export_pmml(card, **values(_SCORING, fields)))
        options: Options = {sql.TABLE.name: "cases"} | self.values(fields)
        return lambda _: File("model.sql", export_sql(card, **options))
