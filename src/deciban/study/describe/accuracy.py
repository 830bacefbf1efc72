"""A study in words and tables."""

from collections.abc import Iterator, Sequence

from deciban.core import formatting as fmt
from deciban.core.scale import db_to_ratio, ratio_to_db
from deciban.report import Block, Document, Note, TextTable
from deciban.stats.estimate import Estimate
from deciban.study.accuracy.assessment import Assessment, Roc
from deciban.study.accuracy.curves import FittedCurve
from deciban.study.accuracy.cutting import CutRule, value_name
from deciban.study.accuracy.measured import StudyRecord
from deciban.study.accuracy.measures import Accuracy, information_bits, posterior, why_no_contrast
from deciban.study.describe import comparing, phrases
from deciban.study.describe.accuracy_figures import study_figures
from deciban.study.describe.phrases import Labelled, paragraph, percent, with_interval
from deciban.study.inputs import CUTS

MOST_TESTS_SAID = 2


def describe_study(study: StudyRecord) -> Document:
    is_several = len(study.tests) > 1
    blocks: list[Block] = []
    if study.truth is not None:
        blocks.append(Note(paragraph(*study.notes, *_left_out(study))))
    if study.is_corrected:
        blocks.append(Note(_verification_note(study)))
    blocks += comparing.several_blocks(study) if is_several else []
    blocks += comparing.subgroup_tables(study)
    for test in study.tests.values():
        for block in _test_blocks(study, test):
            is_demoted = is_several and block.rank == "main"
            blocks.append(block._replace(rank="background") if is_demoted else block)
    return Document("Study", _headline(study), phrases.methods_apart(blocks), study_figures(study))


def _headline(study: StudyRecord) -> str:
    tests = list(study.tests.values())
    each = [_sentence(test, briefly=len(tests) > 1) for test in tests]
    if len(tests) > MOST_TESTS_SAID:
        best = max(tests, key=lambda t: information_bits(*t.ranking.shares) if t.ranking else 0)
        each = [_sentence(best, briefly=True), f"It tells the most of the {len(tests)} tests."]
    elif len(tests) == 1 and any(study.rule) and (roc := tests[0].roc):
        each.append(f"With {roc.cutoff_name} as positive, expect {_rates(roc.at_cutoff)}.")
    return paragraph(
        *each,
        "This allows for who was verified." if study.is_corrected else "",
        comparing.joint_sentence(study),
        phrases.differs_by(by.column, by.p_value) if (by := study.subgroups) else "",
    )


def _rates(found: Accuracy, show: phrases.Show = fmt.percent) -> str:
    first, second = show(found.sensitivity.value), show(found.specificity.value)
    return f"a sensitivity of {first} and a specificity of {second}"


def _left_out(study: StudyRecord) -> Iterator[str]:
    if study.missing_truth and not study.is_corrected:
        yield f"Left out: {fmt.count(study.missing_truth, 'subject')} with no {study.truth} value."
    for test in study.tests.values():
        if test.missing:
            yield f"Left out of {test.name}: {fmt.count(test.missing, 'subject')} with no result."


def _verification_note(study: StudyRecord) -> str:
    plain = [
        f"{_rates(found, percent)} for {test.name}"
        for test in list(study.tests.values())[:MOST_TESTS_SAID]
        if test.uncorrected and (found := test.uncorrected.accuracy)
    ]
    return paragraph(
        f"There is no {study.truth} value for {fmt.count(study.missing_truth, 'subject')}, and who "
        "was verified depends on the results. The figures are corrected for that, by taking the "
        "unverified to be like the verified who had the same results. Counts are of the verified.",
        f"The verified alone would give {', and '.join(plain)}." if plain else "",
    )


def _sentence(test: Assessment, briefly: bool) -> str:
    name = "The test" if test.name == "test" else fmt.named(test.name)
    if why := why_no_contrast(*test.sizes):
        return f"{name} has no weight that this study can measure, as {why}."
    if test.accuracy:
        weights = f": a positive result {_weighs(test, 0)} and a negative one {_weighs(test, 1)}"
        return f"{name} has {_rates(test.accuracy)}{'' if briefly else weights}."
    area = f"has an AUC of {with_interval(test.roc.auc, phrases.area)}" if test.roc else ""
    if area and briefly:
        return f"{name} {area}."
    weights = _curve_range(test.curve) if test.curve else _outcome_range(test)
    return f"{name} {area}, and {weights}." if area else f"{name} {weights}."


def _outcome_range(test: Assessment) -> str:
    seen = [o for o in test.outcomes if o.lr.value is not None]
    seen.sort(key=lambda o: o.lr.numbers()[0])
    low, high = (f"{fmt.decibans(o.db.value)} ({o.name})" for o in (seen[0], seen[-1]))
    return f"weighs from {low} to {high}"


def _curve_range(curve: FittedCurve) -> str:
    db, lows, highs = curve.db
    if db.max() - db.min() < 0.1 or lows.max() <= 0 <= highs.min():
        return "no value clearly weighs either way"
    # Of a level stretch at either end, name the point where it starts.
    least, most = (curve.values[db == end] for end in (db.min(), db.max()))
    low, high = (least[-1], most[0]) if least[0] < most[0] else (least[0], most[-1])
    return (
        f"weighs from {fmt.decibans(db.min())} at {value_name(float(low))} "
        f"to {fmt.decibans(db.max())} at {value_name(float(high))}"
    )


def _weighs(test: Assessment, at: int) -> str:
    db = test.outcomes[at].db
    if db.value is None:
        return "was never seen"
    is_bound = abs(db.value) == float("inf")
    return f"weighs {phrases.interval(db, fmt.decibans) if is_bound else fmt.decibans(db.value)}"


def _test_blocks(study: StudyRecord, test: Assessment) -> Iterator[Block]:
    def titled(title: str) -> str:
        return title.capitalize() if study.truth is None else f"{test.name}: {title}"

    if test.curve:
        yield _curve_table(study, test.curve, titled("weight of a value"))
        yield _outcome_table(study, test, titled("in bands, unsmoothed"))._replace(rank="detail")
    else:
        yield _outcome_table(study, test, titled("weight of each result"))
    measures, note = [], ""
    if test.accuracy:
        label = test.outcomes[0].name
        positive = "" if label == "positive" else f"{fmt.named(label)} is the positive result."
        measures = _measures(test.accuracy, study.prevalence)
        note = paragraph(positive, _PREDICTIVE_NOTE)
    elif test.roc:
        measures = [("Area under the ROC curve", test.roc.auc, phrases.area)]
        note = f"{'Higher' if test.roc.higher else 'Lower'} values point to the condition."
    measures += [
        ("Expected weight, with condition", test.expected_db, fmt.decibans),
        ("Expected weight, without", test.expected_db_if_absent, fmt.decibans),
    ]
    yield _measure_table(titled("accuracy"), measures, note)
    if test.roc:
        title = titled(f"with one cut-off, where {test.roc.cutoff_name} is positive")
        yield _cutoff_table(study, test.roc, title)
        yield Note(_information_note(test.name, test.roc), rank="detail")


def _cutoff_table(study: StudyRecord, roc: Roc, title: str) -> TextTable:
    table = _measure_table(title, _measures(roc.at_cutoff, study.prevalence), "")
    if roc.apparent is None and not any(roc.optimism):
        return table
    note = paragraph(
        table.note,
        _rule_note(study.rule, roc.at_cutoff),
        "The same subjects chose the cut-off and judged it, so the values and intervals allow for "
        "that, and are what to expect in new subjects.",
    )
    if roc.apparent is None:
        return table._replace(note=note)
    apparent = [show(own.value) for _, own, show in _measures(roc.apparent, study.prevalence)]
    rows = [[*row[:3], seen] for row, seen in zip(table.rows, apparent, strict=True)]
    return TextTable(title, (*phrases.MEASURE_COLUMNS[:3], "Apparent"), rows, note)


def _rule_note(rule: CutRule, found: Accuracy) -> str:
    for rate, required in rule._asdict().items():
        if required and getattr(found, rate).value < required - 0.02:
            return f"No cut-off shows a {rate} of {percent(required)}; this one comes nearest."
        if required:
            return f"This is the best cut-off for a {rate} of {percent(required)}."
    return "This cut-off has the largest sensitivity plus specificity."


def _curve_table(study: StudyRecord, curve: FittedCurve, title: str) -> TextTable:
    first, last = curve.values[[0, -1]].tolist()
    inner = [value for value in curve.spread if first < value < last]
    shown = inner[1::3] if len(inner) > 12 else curve.values[::3].tolist()
    values = sorted({first, last, *shown})
    ratios = [curve.at(value).mapped(db_to_ratio) for value in values]
    columns = {"Value": list(map(value_name, values)), **_weights(ratios, study.prevalence)}
    low, high = map(fmt.decibans, curve.bounds_db)
    note = (
        f"A smooth curve, level beyond these values. It stays within {low} and {high}, the most "
        "that these subjects can support. For bands in its place, give " + CUTS.mention() + "."
    )
    return TextTable.of(title, columns, note)


def _weights(ratios: Sequence[Estimate], prevalence: float | None) -> dict[str, list[str]]:
    """Columns by heading: these likelihood ratios, and the chances that they leave."""
    weights = [ratio.mapped(ratio_to_db) for ratio in ratios]
    columns = {
        "Ratio": [fmt.number(ratio.value) for ratio in ratios],
        "Weight": [fmt.decibans(db.value) for db in weights],
        "95% interval": [phrases.interval(db, fmt.decibans) for db in weights],
    }
    if prevalence is not None:
        chances = [with_interval(posterior(ratio, prevalence), fmt.percent) for ratio in ratios]
        columns[f"Chance from {fmt.percent(prevalence, 3)}"] = chances
    return columns


_PREDICTIVE_NOTE = (
    "Sensitivity is the chance of a positive given the condition. PPV is the chance of the "
    "condition given a positive, and holds only at the prevalence shown."
)


def _measure_table(title: str, measures: list[Labelled], note: str) -> TextTable:
    rows = [phrases.row(*measure) for measure in measures]
    whys = phrases.reasons(estimate for _, estimate, _ in measures)
    return TextTable(title, phrases.MEASURE_COLUMNS, rows, paragraph(whys, note))


def _measures(found: Accuracy, prevalence: float | None) -> list[Labelled]:
    own = f"at the study's {fmt.percent(found.prevalence_in_study.value)} prevalence"
    predictive = [(f"PPV {own}", found.ppv_in_study), (f"NPV {own}", found.npv_in_study)]
    if prevalence is not None:
        asked = f"at {fmt.percent(prevalence, 3)} prevalence"
        predictive += [(f"PPV {asked}", found.ppv), (f"NPV {asked}", found.npv)]
    shares, estimates = [(label, e, percent) for label, e in predictive], found.estimates()
    common = [(label, estimates[name], show) for name, (label, show) in phrases.MEASURES.items()]
    return [*common[:2], *shares, *common[2:5]]


def _outcome_table(study: StudyRecord, test: Assessment, title: str) -> TextTable:
    ratios = [o.lr for o in test.outcomes]
    columns = _weights(ratios, None if test.accuracy else study.prevalence)
    rows = [
        [o.name, f"{o.ill:,}", f"{o.well:,}", *cells]
        for o, *cells in zip(test.outcomes, *columns.values(), strict=True)
    ]
    methods = dict.fromkeys(ratio.method for ratio in ratios if ratio.method)
    zero = "A zero count is not certainty: rely on the finite end of its interval."
    note = paragraph(
        f"Intervals: {' and '.join(methods)}." if methods and not test.accuracy else "",
        phrases.reasons(ratios),
        zero if any(ratio.value in (0, float("inf")) for ratio in ratios) else "",
    )
    return TextTable(title, ("Result", *comparing.group_headings(study), *columns), rows, note)


def _information_note(name: str, roc: Roc) -> str:
    return (
        f"From even odds, the results of {name} tell {fmt.number(roc.band_bits, 2)} bits of the 1 "
        f"needed for certainty; one cut-off tells {fmt.number(roc.cutoff_bits, 2)}."
    )
