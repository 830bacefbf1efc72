"""Tests with several named outcomes."""

from collections.abc import Sequence

from deciban.core.notation import (
    parse_expected_count,
)
from deciban.core.notation.shares import parse_share
from deciban.evidence.cursor import Field, every, read_each
from deciban.evidence.declaration import FindingKind, Key
from deciban.evidence.likelihoods import (
    Evidence,
    counted,
    tabulated,
)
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
)


def _outcome_rows(field: Field) -> dict[str, Field]:
    rows = field.entries("{outcome: {hypothesis: value, ...}, ...}")
    if not 2 <= len(rows) <= MAX_OUTCOMES:
        raise field.report(
            f"there must be from 2 to {MAX_OUTCOMES:,} outcomes",
            "list every outcome, or use likelihood for the one that was seen",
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


KINDS = (
    FindingKind("outcomes", "Several outcomes: chances", (_CHANCES,), _outcomes, "outcome"),
    FindingKind(
        "outcome_counts", "Several outcomes: counts", (_COUNTS,), _outcome_counts, "outcome"
    ),
)
