"""Learning a scorecard from a table of past cases."""

from deciban.core.progress import Progress
from deciban.learn import Scorecard, fit_scorecard
from deciban.learn.fit import inputs
from deciban.learn.fit.compact import inputs as compact
from deciban.learn.inputs import COUNT, POSITIVE, PRIOR, WEIGHT
from deciban.learn.model.points_scale import SCALE
from deciban.learn.score.inputs import ROW
from deciban.report import Result
from deciban.tables import HeldFile
from deciban.tables.inputs import READING
from deciban.web.controls import (
    Button,
    Choice,
    EachColumn,
    Fold,
    FormPart,
    Switch,
    TextBox,
    Ticks,
    own_input,
)
from deciban.web.data import samples
from deciban.web.data.preview import Preview
from deciban.web.data.samples import MadeUp
from deciban.web.fields import Fields
from deciban.web.views.base import Download, File, Parcel
from deciban.web.views.models import model_report
from deciban.web.views.table_view import Options, TableView, column, label, needed_column

_TRENDS = {"": "Any", "increasing": "Rising", "decreasing": "Falling"}
_UNTESTED = Switch(
    own_input("untested", "Hold no cases out", "Its performance is then not measured."), steers=True
)


class LearnView(TableView):
    name, label, purpose = "learn", "Learn", "Learn from past cases"
    sample = MadeUp("made-up patients.csv", samples.patients)
    wanted = "one row for each past case: what was known, and how it ended"

    def guesses(self, fields: Fields, table: Preview) -> dict[str, str]:
        return {} if fields["target"] in table.columns else {"target": table.outcome()}

    def choices(self, fields: Fields, table: Preview) -> list[FormPart]:
        target = needed_column(inputs.TARGET, table.columns)
        others = [name for name in table.columns if name != target.value(fields)]
        late = "Such as anything that was recorded only once the outcome was known."
        later = [column(inputs.HOLDOUT_BY, others), TextBox(inputs.HOLDOUT_FROM)]
        return [
            target,
            label(POSITIVE, table, target.value(fields)),
            Switch(compact.COMPACT),
            Fold("A scale of points", [TextBox(each) for each in SCALE]),
            Fold(inputs.IGNORE.label, [Ticks(inputs.IGNORE, others, help=late)]),
            Fold(
                "What a row stands for",
                [
                    column(COUNT, others),
                    column(WEIGHT, others),
                    column(inputs.SPLIT_BY, others, "Automatic"),
                    Switch(inputs.INDEPENDENT),
                    TextBox(PRIOR, "2%"),
                ],
            ),
            Fold("How it is tested", [*later, TextBox(inputs.SEED, "0"), _UNTESTED]),
            Fold(
                "Bins, trends and pairs",
                [
                    *map(TextBox, (compact.MAX_COLUMNS, inputs.MAX_BINS, compact.MAX_LEVELS)),
                    TextBox(compact.MIN_BIN_SHARE),
                    Choice(compact.TRENDS, compact.TREND_CHOICES, "As usual"),
                    Choice(compact.SIGNS, compact.SIGN_CHOICES, "As usual"),
                    TextBox(inputs.PAIRS),
                    EachColumn(inputs.MONOTONE, others, _TRENDS, help="Of a number’s weight."),
                    EachColumn(inputs.BINS, others, help="Edges: 30,50. Or groups: a+b,c+d."),
                    EachColumn(inputs.SPECIAL, others),
                ],
            ),
        ]

    def buttons(self, fields: Fields) -> list[Button]:
        return [
            Button("Score new rows", "send", "score", "primary"),
            Button("Explain these rows", "send", "explain"),
            Button("Audit it", "send", "audit"),
            Button("Export it", "send", "model"),
            Button("Download the model", "download", "model"),
            Button("The model’s report", "download", "report"),
        ]

    def compute(self, fields: Fields, table: HeldFile, options: Options, tick: Progress) -> Result:
        return fit_scorecard(table, **options, holdout=not _UNTESTED.value(fields), progress=tick)

    def download(self, fields: Fields, name: str) -> Download:
        if name == "model":
            card: Scorecard = self.result(fields)
            return lambda _: File("model.json", card.to_bytes())
        if name == "report":
            return model_report(self.result(fields))
        return super().download(fields, name)

    def parcel(self, fields: Fields, name: str) -> Parcel:
        card: Scorecard = self.result(fields)
        origin = self.uploads.get(fields, "upload").name
        token = self.uploads.add(f"The model of “{card.target}”, from {origin}", card.to_bytes())
        if name == "explain":
            reading = {"upload", *(each.name for each in READING)}
            table = {key: text for key, text in fields.items() if key.partition(".")[0] in reading}
            return Parcel("score", {"model": token, ROW.name: "1", **table})
        view = name if name in ("score", "audit") else "model"
        return Parcel(view, {"model": token, ROW.name: ""})
