"""Several tests, and subgroups, in words and tables."""

from collections.abc import Iterator, Mapping

from deciban.core import formatting as fmt
from deciban.core.names import list_names
from deciban.report import Block, Note, TextTable
from deciban.stats.estimate import Estimate
from deciban.study.accuracy.assessment import Assessment
from deciban.study.accuracy.measured import StudyRecord
from deciban.study.accuracy.paired import Combination, PairedComparison
from deciban.study.case_source import DEFAULT_HYPOTHESES
from deciban.study.describe import phrases
from deciban.study.describe.phrases import paragraph, with_interval

MOST_COMBINATIONS_SHOWN, MOST_PAIRS_LEADING = 8, 3
_COMPARED: dict[str, tuple[str, phrases.Show]] = {
    "sensitivity": ("Sensitivity", fmt.percent),
    "specificity": ("Specificity", fmt.percent),
    "auc": ("AUC", phrases.area),
}


def group_headings(study: StudyRecord) -> tuple[str, str]:
    is_nameless = study.hypotheses == DEFAULT_HYPOTHESES
    return ("With condition", "Without") if is_nameless else study.hypotheses


def several_blocks(study: StudyRecord) -> Iterator[Block]:
    yield _overview(study)
    if study.comparisons:
        is_long = len(study.comparisons) > MOST_PAIRS_LEADING
        yield _comparison_table(study)._replace(rank="detail" if is_long else "main")
    if study.joint:
        yield _joint_table(study)
    else:
        yield Note(f"Double counting was not measured, as {study.why_no_joint}.")


def _rate_columns(rows: list[Mapping[str, Estimate]]) -> dict[str, list[str]]:
    return {
        label: [with_interval(row[name], show) if name in row else "" for row in rows]
        for name, (label, show) in _COMPARED.items()
    }


def _overview(study: StudyRecord) -> TextTable:
    tests = list(study.tests.values())
    columns = {"Test": list(study.tests)}
    columns |= _rate_columns([test.estimates() for test in tests])
    columns["Weights (db)"] = [_weight_range(test) for test in tests]
    cutoffs = list_names(f"{test.name} {test.roc.cutoff_name}" for test in tests if test.roc)
    note = paragraph("With 95% intervals.", f"Positive means {cutoffs}." if cutoffs else "")
    return TextTable.of("How good each test is", columns, note)


def _weight_range(test: Assessment) -> str:
    known = [o.db.value for o in test.outcomes if o.db.value is not None]
    weights = test.curve.db[0].tolist() if test.curve else known
    return fmt.db_interval((min(weights), max(weights))) if weights else fmt.UNDEFINED


def subgroup_tables(study: StudyRecord) -> Iterator[TextTable]:
    if (by := study.subgroups) is None:
        return
    for name, test in study.tests.items():
        groups = [own[name] for own in by.groups.values()]
        columns = {"Subgroup": list(by.groups), "Subjects": [f"{g.subjects:,}" for g in groups]}
        columns |= _rate_columns([group.estimates for group in groups])
        if test.as_binary is None:
            for at, outcome in enumerate(test.outcomes):
                weights = [with_interval(g.outcomes[at].db, fmt.decibans) for g in groups]
                columns[fmt.named(outcome.name)] = weights
        missing = f"Left out: {fmt.count(by.missing, 'subject')} with no {by.column}."
        note = paragraph(
            f"Positive means {test.roc.cutoff_name}." if test.roc else "",
            f"For no difference between the subgroups, {phrases.p_is(by.p_values[name])}.",
            missing if by.missing else "",
        )
        yield TextTable.of(f"{name}, by {by.column}", columns, note)


def _comparison_table(study: StudyRecord) -> TextTable:
    rows = [row for comparison in study.comparisons for row in _comparison_rows(comparison)]
    estimates = [e for comparison in study.comparisons for e in comparison.differences.values()]
    methods = {"Tango": "Tango intervals and exact McNemar tests", "DeLong": "DeLong's method"}
    used = [words for name, words in methods.items() if any(e.method == name for e in estimates)]
    note = paragraph(
        f"Among those who had both tests, by {' and '.join(used)}." if used else "",
        "The p-values are not adjusted for their number." if len(study.comparisons) > 1 else "",
        phrases.reasons(estimates),
    )
    return TextTable(
        "Paired comparison", ("Measure", "Difference", "95% interval", "p"), rows, note
    )


def _comparison_rows(comparison: PairedComparison) -> Iterator[list[str]]:
    for measure, difference in comparison.differences.items():
        label = f"{_COMPARED[measure][0]}, {' minus '.join(comparison.tests)}"
        p_value = phrases.p_value(comparison.p_values[measure])
        yield [*phrases.row(label, difference, phrases.points)[:3], p_value]


def _joint_table(study: StudyRecord) -> TextTable:
    shown = study.foremost(MOST_COMBINATIONS_SHOWN)
    rows = []
    for _, joint, summed_db, excess, _ in shown:
        db = [fmt.decibans(x, unit=False) for x in (joint.db.value, summed_db, excess.value)]
        ends = phrases.interval(excess, fmt.decibans)
        rows.append([joint.name, f"{joint.ill:,}", f"{joint.well:,}", *db, ends])
    size = sum(cell.joint.ill + cell.joint.well for cell in study.joint)
    note = paragraph(
        f"In decibans, among the {fmt.count(size, 'subject')} who had every test.",
        "Excess is the summed weight minus the joint one, and "
        "its interval says how much this study could have missed.",
        f"These are the clearest and commonest of {len(study.joint):,} combinations."
        if len(shown) < len(study.joint)
        else "",
        phrases.reasons(cell.overcount_db for cell in shown),
    )
    columns = (*group_headings(study), "Joint", "Summed", "Excess", "95% interval")
    return TextTable("Double counting", (", ".join(study.tests), *columns), rows, note)


def joint_sentence(study: StudyRecord) -> str:
    clear = [cell for cell in study.joint if cell.is_clear]
    if not clear and study.correlated:
        pair, correlation, _ = study.correlated
        return (
            f"{list_names(map(fmt.named, pair))} are not independent evidence: among subjects with "
            f"the same truth they correlate at {correlation:.2f}, so their weights do not just add."
        )
    if not clear:
        return "This study shows no clear double counting." if study.joint else ""
    worst = max(clear, key=_least_excess)
    return (
        f"The tests are not independent evidence: the results {fmt.named(worst.joint.name)} weigh "
        f"{fmt.decibans(worst.joint.db.value)} together, where adding their weights gives "
        f"{fmt.decibans(worst.summed_db)}."
    )


def _least_excess(cell: Combination) -> tuple[bool, bool, float]:
    """Prefer a finite example, then one that adding overstates, then the surest."""
    joint, summed = abs(cell.joint.db.value or 0), abs(cell.summed_db or 0)
    return joint < float("inf"), summed > joint, min(map(abs, cell.overcount_db.interval or [0]))
