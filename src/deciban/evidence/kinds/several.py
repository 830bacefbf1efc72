"""Tests with several named outcomes."""

from collections.abc import Sequence
from functools import partial

from deciban.core.notation import parse_expected_count, parse_ratio
from deciban.core.notation.shares import parse_share
from deciban.evidence.cursor import Field, every, read_each
from deciban.evidence.declaration import FindingKind, Key
from deciban.evidence.given_ratios import RatioPair, Ratios
from deciban.evidence.likelihoods import Evidence, counted, tabulated
from deciban.evidence.proportions import Proportions

MAX_OUTCOMES = 10_000

_CHANCES = Key(
    "outcomes",
    "Each outcome, with its chance under each hypothesis.",
    "by_outcome",
    help="The chance of each outcome, if each possibility is true. A column adds up to 100%.",
)
_COUNTS = Key(
    "outcome_counts",
    "Each outcome, with its count under each hypothesis.",
    "by_outcome",
    help="How many people in a study had each outcome.",
    scale="tally",
)
_RATIOS = Key(
    "outcome_ratios",
    "Each outcome, with its likelihood ratio: {under 2: 0.13, 2 to 6: 1.82, over 6: 6.75}.",
    "per_outcome",
    label="Likelihood ratio",
    help="How many times as likely each outcome is if “{first}” than if “{second}”",
    example="6.75 (4.5 to 10)",
    scale="ratio",
)
_ROWS = "{outcome: {hypothesis: value, ...}, ...}"


def _outcome_rows(field: Field, example: str = _ROWS, one: str = "likelihood") -> dict[str, Field]:
    """`one` is the key that describes a single outcome."""
    rows = field.entries(example)
    if not 2 <= len(rows) <= MAX_OUTCOMES:
        raise field.report(
            f"there must be from 2 to {MAX_OUTCOMES:,} outcomes",
            f"list every outcome, or use {one} for the one that was seen",
        )
    return rows


def _outcomes(fields: Sequence[Field], hypotheses: Sequence[str]) -> Evidence:
    rows = _outcome_rows(fields[0])
    cells = every(lambda row: read_each(row.per(hypotheses), parse_share), rows.values())

    def column(at: int) -> Proportions:
        place = fields[0].child(f"(under {hypotheses[at]})")
        return place.check(Proportions.of_cells, [row[at] for row in cells])

    return tabulated(list(rows), every(column, range(len(hypotheses))), hypotheses)


def _outcome_counts(fields: Sequence[Field], hypotheses: Sequence[str]) -> Evidence:
    rows = _outcome_rows(fields[0])
    cells = every(lambda row: read_each(row.per(hypotheses), parse_expected_count), rows.values())
    return counted(fields[0], list(rows), cells, hypotheses)


def _outcome_ratios(fields: Sequence[Field], _: Sequence[str]) -> Evidence:
    rows = _outcome_rows(fields[0], "{low: 0.13, middle: 1.82, high: 6.75}", "lr")
    weights = read_each(rows.values(), parse_ratio)
    if len(rows) == 2:
        return fields[0].check(RatioPair, *weights, list(rows))
    return Ratios(list(rows), weights, [f"ratio for {outcome}" for outcome in rows])


_several = partial(FindingKind, result="outcome")
KINDS = (
    _several("outcomes", "Several outcomes: chances", (_CHANCES,), _outcomes),
    _several("outcome_counts", "Several outcomes: counts", (_COUNTS,), _outcome_counts),
    _several(
        "outcome_ratios",
        "Several outcomes: likelihood ratios",
        (_RATIOS,),
        _outcome_ratios,
        needs_two_hypotheses=True,
    ),
)
