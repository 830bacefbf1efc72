"""An audit's tables."""

import math
from collections.abc import Sequence, Sized

from deciban.core import formatting as fmt
from deciban.core.names import list_names
from deciban.learn.audit.appraisal import Appraisal
from deciban.learn.audit.measures.cutoffs import Cutoff
from deciban.learn.audit.measures.drift import DRIFTED_PSI, Drift
from deciban.learn.describe.audit.advice import heading
from deciban.learn.describe.wording import fixed, fixed_span, rate
from deciban.report import TextTable

MOST_ROWS = 30
_HEADINGS = "Measure", "Value", "95% interval", "Scale"

_Row = tuple[str, str, str, str]


def measures(audit: Appraisal) -> TextTable:
    """A lender's measures lead, unless the subject is a column of weights."""
    rows = _ranking_rows(audit)
    if audit.form == "weights":
        cllr, least, temper = _weight_rows(audit)
        return _measure_table(audit, "How good the weights are", [cllr, least, rows[1], temper])
    if len(audit.weighed) == 1 and (slope := audit.weighed[0].recalibration[1]).interval:
        figures = fixed(slope.value, 2), fixed_span(slope.interval, 2)
        rows.append(("Calibration slope", *figures, "under 1 is overconfident"))
    if moved := audit.score_drift:
        name = "Score PSI" if moved.shares_then else "Score PSI, estimated"
        rows.append((name, fixed(moved.psi), "", f"under {DRIFTED_PSI} is stable"))
    return _measure_table(audit, "Performance", rows)


def as_weights(audit: Appraisal) -> TextTable:
    table = _measure_table(audit, "As weights of evidence", _weight_rows(audit))
    return table._replace(rank="detail")


def _measure_table(audit: Appraisal, title: str, rows: list[_Row]) -> TextTable:
    pairs = len(audit.comparisons)
    note = f"Means over {pairs:,} pairs of classes." if pairs > 1 else ""
    return TextTable.of(title, dict(zip(_HEADINGS, zip(*rows, strict=True), strict=True)), note)


def _ranking_rows(audit: Appraisal) -> list[_Row]:
    own, is_one = audit.comparisons[0], len(audit.comparisons) == 1
    gini, auc = (fixed_span(each.interval) if is_one else "" for each in (own.gini, own.auc))
    rows = [
        ("Gini", fixed(audit.gini), gini, "1 is perfect; 0 is chance"),
        ("AUC", fixed(audit.auc), auc, "1 is perfect; 0.5 is chance"),
    ]
    if is_one:
        rows.append(("KS", fixed(own.ks), "", "the widest gap between the classes"))
        rows.append(
            ("Information value", fixed(own.information_value), "", "of the score's tenths")
        )
    if audit.card and audit.points:
        whole = audit.points.comparison.gini
        rows.append(
            ("Gini of points", fixed(whole.value), fixed_span(whole.interval), "as rounded")
        )
    return rows


def _weight_rows(audit: Appraisal) -> list[_Row]:
    applied = audit.applied_temper
    scale = "1 needs no change" if applied == 1 else f"audited at {applied:g}"
    return [
        ("Cllr", fixed(audit.cllr), "", "0 is perfect; 1 is no evidence"),
        ("Cllr min", fixed(audit.cllr_min), "", "if perfectly calibrated"),
        ("Temper", fixed(audit.temper, 2), fixed_span(audit.temper_interval, 2), scale),
    ]


def by_class(audit: Appraisal) -> TextTable:
    own = audit.comparisons[0]
    columns = {
        "Truth": [heading(audit, own.name), heading(audit, own.rival)],
        "Cases": [fmt.count(spread.total) for spread in (own.when_true, own.when_false)],
        "Mean weight": [fmt.decibans(db) for db in own.expected_db],
        "Misleading": [fmt.percent(share) for share in own.misleading],
    }
    note = (
        "A misleading weight points away from the truth. These cases can support weights from "
        f"{fmt.span(*map(fmt.decibans, own.bounds_db))}, and {fmt.percent(own.beyond_bounds)} "
        "of them weigh beyond that."
    )
    title = f"Expected weight of evidence for {heading(audit, own.name)}"
    return TextTable.of(title, columns, note, "main" if audit.form == "weights" else "detail")


def cutoffs(found: Sequence[Cutoff], positive: str, direction: int = 0) -> TextTable:
    """`direction` is that in which points rise with the risk, for cuts in points."""
    chances = [rate(own.chance) if own.acceptance < 1 else "" for own in found]
    if direction:
        rule = "Points at most" if direction > 0 else "Points at least"
        totals = ["" if own.points is None else fmt.number(own.points, 12) for own in found]
        rules = {rule: totals, "Chance at cut": chances}
    else:
        weights = [f"{own.weight_db:+.2f} db" if own.acceptance < 1 else "" for own in found]
        rules = {"Chance under": chances, "Weight under": weights}
    columns = {
        "Accept": [rate(own.acceptance) for own in found],
        **rules,
        "Bad rate": [rate(own.bad_rate) for own in found],
        "Bad refused": [rate(own.bad_refused) for own in found],
        "Good refused": [rate(own.good_refused) for own in found],
    }
    note = f"The bad rate is the share of {fmt.named(positive)} among the cases accepted."
    return TextTable.of("Cut-offs", columns, note)


def groups(audit: Appraisal) -> TextTable:
    every = list(audit.groups.values())
    positive = audit.card.positive if audit.card else audit.comparisons[0].name
    ranked = [own.comparisons[0] if len(own.comparisons) == 1 else None for own in every]
    is_weights = audit.form == "weights"
    intervals = [(own.auc if is_weights else own.gini).interval if own else None for own in ranked]

    def cells(measure: str) -> list[str]:
        values = [getattr(own, measure) for own in every]
        return ["" if math.isnan(value) else fixed(value) for value in values]

    rates = [own.base_rates.get(positive) for own in every]
    totals = [sum(own.cases.values()) for own in every]
    columns = {
        "": list(audit.groups),
        "Cases": [fmt.count(n or own.all_cases) for n, own in zip(totals, every, strict=True)],
        "Observed": [
            rate(own.cases.get(positive, 0) / n) if n else ""
            for n, own in zip(totals, every, strict=True)
        ],
        "Expected": [rate(own.expected) if own else "" for own in rates],
        **({"Cllr": cells("cllr"), "AUC": cells("auc")} if is_weights else {"Gini": cells("gini")}),
        "95% interval": [fixed_span(own, 2) for own in intervals],
        "KS": [] if is_weights else cells("ks"),
        "PSI": cells("score_psi"),
        "Drifted": [_drifted(own) for own in every],
    }
    note = f"The rates are of {fmt.named(heading(audit, positive))}."
    if audit.card:
        note += " Each group's score is compared with that of all the fitted cases."
    table = TextTable.of(f"By {audit.by}", columns, note)
    return table._replace(columns=[audit.by or "", *table.columns[1:]])


def _drifted(audit: Appraisal) -> str:
    return list_names(["the score", *audit.drifted] if audit.has_score_moved else audit.drifted, 3)


def pairs(audit: Appraisal) -> TextTable:
    worst = sorted(audit.comparisons, key=lambda own: -own.cllr)[:MOST_ROWS]
    columns = {
        "Classes": [f"{own.name} against {own.rival}" for own in worst],
        "Cllr": [fixed(own.cllr) for own in worst],
        "Cllr min": [fixed(own.cllr_min) for own in worst],
        "AUC": [fixed(own.auc.numbers()[0]) for own in worst],
    }
    return TextTable.of(
        "Each pair of classes, the hardest first", columns, _rest(audit.comparisons)
    )


def _rest(rows: Sized) -> str:
    more = len(rows) - MOST_ROWS
    return f"{more:,} more are in the JSON." if more > 0 else ""


def drift(audit: Appraisal) -> TextTable:
    shown, with_values = audit.drift[:MOST_ROWS], not math.isnan(audit.drift[0].information_value)
    columns = {
        "Column": [own.column for own in shown],
        "IV then": [fixed(own.information_value_then) if with_values else "" for own in shown],
        "IV now": [fixed(own.information_value) if with_values else "" for own in shown],
        "PSI": [fixed(own.psi) for own in shown],
        "In class": [fixed(own.psi_within_class) if audit.comparisons else "" for own in shown],
        "Shift (db)": [fmt.decibans(own.shift_db, unit=False) for own in shown],
        "Unseen": [fmt.percent(own.unseen) if own.unseen else "" for own in shown],
        "Drifted": [_how_drifted(own) if own.drifted else "" for own in shown],
    }
    note = (
        f"A column has drifted if its population stability index (PSI) is {DRIFTED_PSI} or more"
        f"{', overall or within classes,' if audit.comparisons else ''} and beyond chance. "
        "The shift is in its mean weight"
        f"{', and IV is its information value, unsmoothed' if with_values else ''}. "
        f"{_rest(audit.drift)}"
    )
    return TextTable.of("Drift since the fit", columns, note.strip())


def _how_drifted(own: Drift) -> str:
    if own.psi < DRIFTED_PSI:
        return "within classes"
    return f"{own.most_changed}: {fmt.percent(own.share_then)} → {fmt.percent(own.share_now)}"
