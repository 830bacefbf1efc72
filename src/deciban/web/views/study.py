"""Studies of a test: four counts, a table of subjects, a review, a survey, and their size."""

import re
from collections.abc import Iterator
from itertools import chain

from deciban.core.names import fold
from deciban.core.progress import Progress
from deciban.evidence.written import case_text
from deciban.report import Result
from deciban.study import analyse_study, estimate_prevalence, inputs, pool_studies, study_size
from deciban.study.case_source import CaseSource
from deciban.tables import HeldFile
from deciban.tables.labels import answer_of
from deciban.web.controls import (
    Button,
    Choice,
    EachColumn,
    Fold,
    FormPart,
    FourCells,
    Notation,
    TextBox,
    Ticks,
    Toolbar,
)
from deciban.web.data import samples
from deciban.web.data.preview import Preview
from deciban.web.data.samples import MadeUp
from deciban.web.fields import Fields
from deciban.web.views.base import Download, File, Parcel, View
from deciban.web.views.table_view import Options, TableView, column, label, needed_column

MOST_TESTS_GUESSED = 3
_COUNT_HEADINGS = ("count", "n", "frequency")

_PREVALENCE = TextBox(inputs.PREVALENCE, "2%")
_INTERVALS = Fold(
    "Kinds of interval",
    [
        Choice(inputs.INTERVAL, {"exact": "Exact"}, "Wilson", help=""),
        Choice(inputs.LR_INTERVAL, {"log": "Log"}, "Score", help=""),
    ],
)
_TO_CASE = [
    Button("Add to the open case", "send", "join", "primary"),
    Button("Start a new case", "send", "case"),
    Button("Save as a case", "download", "case"),
]


class StudyView(View):
    """Its result is evidence that a case can hold."""

    def download(self, fields: Fields, name: str) -> Download:
        if name == "case":
            return lambda _: File("study.yaml", self._text(fields))
        return super().download(fields, name)

    def parcel(self, fields: Fields, name: str) -> Parcel:
        if name == "case":
            return Parcel("case", {"case": self._text(fields)})
        texts = {"study": self._text(fields), "study.turned": self._text(fields, turned=True)}
        return Parcel("case", texts)

    def _text(self, fields: Fields, turned: bool = False) -> str:
        study: CaseSource = self.result(fields)
        case = study.to_case(condition_second=turned)
        if (name := fields.given(inputs.NAME.name)) and len(case["findings"]) == 1:
            case["findings"] = dict(zip([name], case["findings"].values(), strict=True))
        return case_text(case, study.case_comment())


class CountsView(StudyView):
    name, label, purpose = "study", "2×2 table", "Measure how good a test is"

    def start(self) -> Fields:
        return Fields(name="new test", tp="90", fn="10", fp="45", tn="255")

    def form(self, fields: Fields) -> list[FormPart]:
        cells = [TextBox(cell, required=True) for cell in inputs.CELLS]
        return [
            FourCells("How many people were in each group?", cells),
            TextBox(inputs.NAME, steers=True),
            _PREVALENCE,
            _INTERVALS,
            Toolbar(_TO_CASE),
        ]

    def solve(self, fields: Fields) -> Result:
        return analyse_study(**self.values(fields))


class SubjectsView(StudyView, TableView):
    name, label, purpose = "subjects", "A file of people", "Measure and compare tests"
    sample = MadeUp("made-up study.csv", samples.subjects)
    wanted = "one row for each person: the truth, and what each test said"

    def guesses(self, fields: Fields, table: Preview) -> dict[str, str]:
        truth = fields["truth"] if fields["truth"] in table.columns else table.outcome()
        if not truth or Ticks(inputs.TESTS, table.columns).value(fields):
            return {"truth": truth}
        count = next((name for name in table.columns if fold(name) in _COUNT_HEADINGS), "")
        tests = [c for c in table.columns if c not in (truth, count) and not table.is_id(c)]
        if len(tests) > MOST_TESTS_GUESSED:
            tests = []
        return {"truth": truth, "count": count, **{f"tests.{test}": "yes" for test in tests}}

    def choices(self, fields: Fields, table: Preview) -> list[FormPart]:
        truth = needed_column(inputs.TRUTH, table.columns)
        others = [name for name in table.columns if name != truth.value(fields)]
        tests = Ticks(inputs.TESTS, others, required=True, help="Tick two or more to compare them.")
        return [
            truth,
            label(inputs.POSITIVE, table, truth.value(fields)),
            tests,
            *_about_results(table, tests.value(fields)),
            _PREVALENCE,
            Fold("Subgroups and counts", [column(inputs.BY, others), column(inputs.COUNT, others)]),
            _INTERVALS,
        ]

    def buttons(self, fields: Fields) -> list[Button]:
        return _TO_CASE

    def compute(self, fields: Fields, table: HeldFile, options: Options, _: Progress) -> Result:
        if cuts := options.get(inputs.CUTS.name):
            options[inputs.CUTS.name] = {test: _several(text) for test, text in cuts.items()}
        return analyse_study(table, **options)


class PoolView(StudyView, TableView):
    name, label, purpose = "pool", "Several studies", "Pool studies of one test"
    sample = MadeUp("made-up review.csv", samples.studies, {"name": "new test"})
    wanted = "one row for each study, and its counts under tp, fn, fp and tn"

    def choices(self, fields: Fields, table: Preview) -> list[FormPart]:
        models = Choice(inputs.MODEL, {"normal": "Normal"}, "Binomial")
        by = column(inputs.BY, table.columns, "Automatic")
        trend = column(inputs.COVARIATE, table.columns)
        return [TextBox(inputs.NAME), by, trend, Fold("Method", [models])]

    def buttons(self, fields: Fields) -> list[Button]:
        return _TO_CASE

    def compute(self, fields: Fields, table: HeldFile, options: Options, _: Progress) -> Result:
        return pool_studies(table, **options)


class PrevalenceView(StudyView):
    name, label, purpose = "prevalence", "Prevalence", "Find how common a condition is"
    has_weights = False

    def start(self) -> Fields:
        return Fields(positive="150 of 1000", sensitivity="90 of 100", specificity="190 of 200")

    def form(self, fields: Fields) -> list[FormPart]:
        given = (inputs.POSITIVES, inputs.SENSITIVITY, inputs.SPECIFICITY)
        to_case = Button("Start a case with this prior", "send", "case", "primary")
        return [*(TextBox(each, required=True) for each in given), Notation(), Toolbar([to_case])]

    def solve(self, fields: Fields) -> Result:
        return estimate_prevalence(**self.values(fields))


class SizeView(View):
    name, label, purpose = "size", "Study size", "Find how many subjects you need"
    has_weights = False

    def start(self) -> Fields:
        return Fields(sensitivity="90%", specificity="95%", prevalence="20%", within="5%")

    def form(self, fields: Fields) -> list[FormPart]:
        rates = [TextBox(inputs.SENSITIVITY), TextBox(inputs.SPECIFICITY)]
        return [*rates, TextBox(inputs.STUDY_PREVALENCE), TextBox(inputs.WITHIN)]

    def solve(self, fields: Fields) -> Result:
        return study_size(**self.values(fields))


def _about_results(table: Preview, tests: list[str]) -> Iterator[FormPart]:
    """What can be said of measurements, and of words that are not yes or no."""
    numbers = [test for test in tests if table.is_measurement(test)]
    values = table.glimpsed if table.is_long else table.levels
    worded = [t for t in tests if t not in numbers and None in map(answer_of, values(t))]
    words = {test: levels for test in worded if (levels := table.levels(test))}
    if numbers:
        yield EachColumn(inputs.CUTS, numbers, example="5, 10")
    if words:
        yield EachColumn(inputs.ORDER, list(words), example="low, medium, high")
        yield Ticks(inputs.TEST_POSITIVE, list(dict.fromkeys(chain(*words.values()))))
    if numbers or words:
        yield Fold(
            "Choose a cut-off", [TextBox(inputs.MIN_SENSITIVITY), TextBox(inputs.MIN_SPECIFICITY)]
        )


def _several(text: str) -> list[str]:
    """A comma with no space after it may be a decimal one, so it is left for the job to judge."""
    return [item for item in re.split(r"[;\s]+|,(?=\s|$)", text) if item]
