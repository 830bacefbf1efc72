"""The description of where a test stands."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import cast

import numpy as np

from deciban.core import formatting as fmt
from deciban.core.names import list_names
from deciban.core.words import Words
from deciban.report import Block, Document, Figure, Note, TextTable
from deciban.sequential.describe import figures
from deciban.sequential.describe.headlines import headline
from deciban.sequential.describe.phrases import (
    barriers_db,
    chance,
    futile_z,
    rounded,
    simulated_chance,
    size,
)
from deciban.sequential.families.arms import Arms
from deciban.sequential.inputs import SHARE_COLUMN
from deciban.sequential.monitor.standing import Arm, Standing
from deciban.sequential.monitor.tracker import Tracker
from deciban.sequential.plan.effects import EffectSize
from deciban.sequential.plan.wald import WaldRule

SPLIT_ADVICE = (
    "Either the assignment or the logging is broken, or the plan's share is wrong. Put that right "
    "and start again. If the share changed as traffic ramped up, name its column with "
    + SHARE_COLUMN.mention("COLUMN")
    + "."
)


def describe_standing(outcome: Standing) -> Document:
    sentence = headline(outcome)
    blocks: list[Block] = [Note(text, "Warning") for text in outcome.warnings]
    if outcome.ending == "split":
        blocks.append(Note(SPLIT_ADVICE))
    if outcome.prior_db is not None:
        blocks.append(_ledger(outcome, outcome.prior_db))
    if outcome.arms:
        blocks.append(_arms(outcome))
    if outcome.estimate:
        blocks.append(_estimate(outcome, outcome.estimate))
    if outcome.looks:
        blocks.append(_looks(outcome))
    if outcome.outlook:
        blocks.append(_outlook(outcome))
    if notes := [*outcome.notes, *_after_the_stop(outcome)]:
        blocks.append(Note(Words.joined(" ", notes)))
    blocks.append(Note(outcome.rule.family.assumes, "This assumes", "background"))
    figure = Figure("walk", "The evidence so far", sentence, partial(figures.walk, outcome))
    return Document("Sequential test", sentence, blocks, [figure])


def _after_the_stop(outcome: Standing) -> list[str]:
    if not outcome.ignored:
        return []
    family = outcome.rule.family
    text = f"Not counted: {fmt.count(outcome.ignored, 'row')} after the stop."
    if not outcome.all_rows or family.categories or outcome.ending == "split":
        return [text]
    first, *others = outcome.all_rows
    over = f"Over all {fmt.count(sum(arm.n for arm in outcome.all_rows), 'observation')}"
    if not others:
        return [text, f"{over} the {family.parameter} is {family.amount(first.mean)}."]
    gaps = (
        f"{arm.name} minus {first.name} is {family.amount(arm.mean - first.mean)}" for arm in others
    )
    return [text, f"{over}, {list_names(gaps)}."]


def _ledger(outcome: Standing, prior_db: float) -> TextTable:
    steps = [("Prior", prior_db, prior_db), ("Observations", outcome.db, prior_db + outcome.db)]
    rows = [
        [name, fmt.decibans(db), fmt.decibans(total), fmt.odds(total), fmt.percent_of_db(total)]
        for name, db, total in steps
    ]
    note = "Given that one of the two hypotheses is true."
    if not outcome.rule.family.can_accept:
        note = f"Given {outcome.rule.process.name} if there is a change."
    title = f"The probability of {outcome.rule.family.hypothesis('h1')}"
    return TextTable(title, ["", "Weight", "Total", "Odds", "Probability"], rows, note)


def _arms(outcome: Standing) -> TextTable:
    family = cast(Arms, outcome.rule.family)
    show = chance if family.is_share else partial(fmt.number, digits=max(family.digits(0), 4))

    def means(arms: Sequence[Arm]) -> list[str]:
        return [show(arm.mean) if arm.n else "" for arm in arms]

    arms, every = outcome.arms, outcome.all_rows if outcome.ignored else ()
    columns = {
        "Arm": [arm.name for arm in arms],
        "Units": [f"{arm.n:,}" for arm in arms],
        "Yes": [f"{arm.successes:,}" for arm in arms] if family.is_share else [],
        family.measure.capitalize(): means(arms),
        "Units in all rows": [f"{arm.n:,}" for arm in every],
        f"{family.measure.capitalize()} in all rows": means(every),
    }
    return TextTable.of("", columns)


def _estimate(outcome: Standing, estimate: EffectSize) -> TextTable:
    show, rows = outcome.rule.family.amount, outcome.estimates()
    if estimate.interval is None:
        return TextTable(
            "Since the change",
            ["", "Observed"],
            [[rows[0]["name"], show(estimate.naive)]],
            "An alarm tends to overstate the change.",
        )
    cells = [[row["name"], show(row["observed"]), _span(row["interval"], show)] for row in rows]
    for contrast in outcome.contrasts:
        if lift := contrast.lift:
            name = "Lift" if len(outcome.arms) == 2 else f"Lift of {contrast.name}"
            cells.append([name, _signed(lift.value), _span(lift.interval, _signed)])
    names, observed, spans = zip(*cells, strict=True)
    adjusted = (
        [] if estimate.adjusted is None else [show(estimate.adjusted), *[""] * (len(cells) - 1)]
    )
    columns = {
        "": names,
        "Observed": observed,
        "Adjusted for stopping": adjusted,
        f"{chance(estimate.level)} interval": spans,
    }
    return TextTable.of("Estimate", columns, _estimate_note(outcome, estimate))


def _estimate_note(outcome: Standing, estimate: EffectSize) -> str:
    notes = ["The interval allows for the stopping rule."]
    if estimate.kind == "anytime":
        notes = [] if estimate.misfit else ["The interval holds however often you look."]
        if outcome.verdict == "h1":
            notes.append("A test that stops when ahead tends to overstate the effect.")
        if outcome.winner and estimate.interval[0] < 0 < estimate.interval[1]:
            notes.append(
                "The interval guards against every size of effect, so it is more cautious "
                "than the test."
            )
    if outcome.p_value is not None and not isinstance(outcome.rule, WaldRule):
        notes.append(f"Allowing for every look, the p-value is {fmt.number(outcome.p_value, 2)}.")
    return " ".join(notes)


def _span(ends: tuple[float, float], show: Callable[[float], str]) -> str:
    return fmt.span(*map(show, ends)) if np.isfinite(ends).any() else "too soon to say"


def _signed(share: float) -> str:
    return (
        f"{'+' if share > 0 else ''}{fmt.number(100 * share)}%" if math.isfinite(share) else "any"
    )


def _looks(outcome: Standing) -> TextTable:
    looks = outcome.looks
    columns = {
        "Look": [str(at + 1) for at in range(len(looks))],
        "Observations": [size(look.n) for look in looks],
        "z": [f"{look.z:.2f}" for look in looks],
        "Shown at": [f"{look.upper_z:.2f}" for look in looks],
        "Futile at": [futile_z(outcome.rule, look) for look in looks],
    }
    return TextTable.of("Looks so far", columns, "z is the difference in standard errors.")


def _outlook(outcome: Standing) -> TextTable:
    family, rule = outcome.rule.family, outcome.rule
    if isinstance(rule, WaldRule):
        rows = []
        for value, rest in outcome.outlook.values():
            ends = map(chance, (rest.p_accept_h1, rest.p_accept_h0))
            rows.append(
                [family.truth(value), *ends, size(rest.mean_n), size(rest.quantiles["p95"])]
            )
        columns = ["If the truth is", "Ends for change", "For no change", "Mean", "95% within"]
        return TextTable("Observations still to come", columns, rows)
    rows = []
    for name, (value, rest) in outcome.outlook.items():
        if not rest.quantiles:
            rows.append(
                [family.hypothesis(name), f"at most {fmt.percent(rest.p_accept_h1)}", "", ""]
            )
            continue
        label = (
            family.truth(value) + {"h0": "", "h1": ", as planned", "estimate": ", as so far"}[name]
        )
        lengths = (rounded(rest.quantiles[level]) for level in ("p50", "p95"))
        rows.append([label, simulated_chance(rest.p_accept_h1), *lengths])
    note = (
        f"Simulated, {rule.process.runs:,} tests each. An early estimate is rough, and so is its "
        "row."
    )
    columns = ["If the truth is", "Chance of a find", "Half within", "95% within"]
    return TextTable("Observations still to come", columns, rows, note if len(rows) > 1 else "")


def gauge(monitor: Tracker, width: int = 41) -> str:
    """One line for a live display: where the weight stands between the barriers."""
    upper, lower = barriers_db(monitor.rule, monitor.n)
    standing = f"{fmt.decibans(monitor.db)} after {fmt.count(monitor.n, 'observation')}"
    if not math.isfinite(upper):
        return standing
    left = lower if math.isfinite(lower) else -upper
    share = (monitor.db - left) / (upper - left) if upper > left else 0.5
    at = round(min(max(share, 0), 1) * (width - 1))
    start = f"{fmt.decibans(lower)} ├" if math.isfinite(lower) else "…"
    return f"{start}{'─' * at}●{'─' * (width - 1 - at)}┤ {fmt.decibans(upper)}\n{standing}"
