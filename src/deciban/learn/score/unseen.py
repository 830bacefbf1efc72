"""Values that the fit never saw: counting them, and refusing a table that has little else."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from deciban.core import formatting as fmt
from deciban.core.arrays import Flags, Integers
from deciban.core.errors import DecibanError, quoted
from deciban.core.names import list_names
from deciban.learn.model.bins import Bins
from deciban.learn.model.card import Card
from deciban.learn.model.terms import Term
from deciban.learn.score.inputs import ALLOW_UNSEEN

FEWEST_ROWS = 5  # a few applicants may well bring a new level
LOST_SHARE = 0.95
MAIN_SHARE = 0.1  # of the weight that the columns keep, or else the strongest column
BY_CHANCE = 1e-3


class UnseenWarning(UserWarning):
    """Some values never occurred in the fitted cases, and weigh nothing."""


Unseen: TypeAlias = Integers
"""Two counts for each column: rows whose value weighs nothing, and rows whose value is known.

A blank is never known, though it may weigh. Batches add up.
"""


class UnseenCounter:
    """It takes all columns at once, since a single row would otherwise pay for each."""

    def __init__(self, card: Card) -> None:
        blanks = [[term.bins.size - 1] for term in card.columns]
        self._blank = np.array(blanks, np.min_scalar_type(np.max(blanks) + 1))
        self._is_blank_unseen = np.array([not term.seen[-2] for term in card.columns])
        self._empty_bins = [
            (at, code)
            for at, term in enumerate(card.columns)
            for code in np.flatnonzero(~term.seen[:-2]).tolist()
        ]

    def __call__(self, codes: Sequence[Integers]) -> Unseen:
        every = np.array(codes[: len(self._blank)])
        rows, blanks = _count(every > self._blank), _count(every == self._blank)
        for at, code in self._empty_bins:
            rows[at] += np.count_nonzero(every[at] == code)
        return np.array([rows + blanks * self._is_blank_unseen, every.shape[1] - rows - blanks])


def _count(flags: Flags) -> Integers:
    """In each row. Summing the flags themselves takes many times as long."""
    return np.asarray(np.add.reduce(np.bitwise_count(np.packbits(flags, axis=1)), 1, np.int64))


def lost_columns(card: Card, unseen: Unseen) -> list[Term[Bins]]:
    """The main columns of which a table has next to no value that the model knows."""
    lost = [
        term
        for term, *own in zip(card.columns, *unseen.tolist(), strict=True)
        if _is_lost(term, *own)
    ]
    if not lost:
        return []
    worth = {term.name: abs(card.worth_db(term, term.db)) for term in card.columns}
    for pair in card.pairs:
        for at in pair.bins.columns:
            worth[card.columns[at].name] += abs(card.worth_db(pair, pair.db))
    least = min(MAIN_SHARE * sum(worth.values()), max(worth.values()))
    return [term for term in lost if worth[term.name] >= least > 0]


def _is_lost(term: Term[Bins], rows: int, known: int) -> bool:
    if rows < max(FEWEST_ROWS, LOST_SHARE * (rows + known)):
        return False
    # Good and Turing: new levels turn up about as often as levels were seen only once.
    cases = term.counts.sum(axis=1)
    once = 0 if term.bins.ranges else np.count_nonzero(cases == 1)
    return bool((once / cases.sum()) ** rows < BY_CHANCE)


def refuse_lost(card: Card, unseen: Unseen, file: str | None = None) -> None:
    if not (lost := lost_columns(card, unseen)):
        return
    term = lost[0]
    rows, known = unseen[:, card.columns.index(term)].tolist()
    commonest = np.argsort(-term.counts[:-1].sum(axis=1), kind="stable")[:4]
    examples = list_names((quoted(term.bins.labels[at], 30) for at in commonest), word="or")
    mend = "fill it in" if term.bins.ranges else f"write its values as in the fit ({examples})"
    raise DecibanError(
        f"this is a main column, but it is blank or unseen in {fmt.count(rows, 'row')}, and the "
        f"model knows {f'only {known:,}' if known else 'none'} of its values",
        hint=f"{mend}, or score without it by adding " + ALLOW_UNSEEN.mention(),
        file=file,
        field=term.name,
    )
