"""Shares of a whole, such as the outcomes of a test under one hypothesis, or a prior."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from deciban.core.errors import DecibanError
from deciban.core.notation import Chance
from deciban.core.notation.shares import Share, share_logs
from deciban.core.scale import Floats, log, log_sum
from deciban.evidence.draws import Effect, Sampler, log_share

LEAST_REST = 1e-3
"""In a draw, `rest` keeps at least this much of its point value."""


class Proportions(NamedTuple):
    """Raw shares as natural logs, with the counts or the stated values behind them."""

    logs: Sequence[float]
    counts: Sequence[float] | None = None
    cells: Sequence[Share] | None = None
    """The values as written, if any is uncertain. None stands for `rest`."""
    total: float = 0
    """Of the counts."""

    @classmethod
    def of_chance(cls, chance: Chance) -> "Proportions":
        """A probability and its complement."""
        if chance.counts:
            return cls.of_counts([chance.counts[0], chance.counts[1] - chance.counts[0]])
        cells = None if chance.is_exact else (chance, None)
        return cls((chance.log, chance.log_complement), cells=cells)

    @classmethod
    def of_counts(cls, counts: Sequence[float]) -> "Proportions":
        total = sum(counts)
        if not total:
            raise DecibanError("a hypothesis has no subjects", hint="give counts under every one")
        return cls([math.log(n / total) if n else -math.inf for n in counts], counts, total=total)

    @classmethod
    def of_cells(cls, cells: Sequence[Share]) -> "Proportions":
        """Shares that should sum to 1. None stands for the rest."""
        logs = share_logs(cells)
        if counts := _as_counts(cells):
            return cls.of_counts(counts)
        given = [cell for cell in cells if cell]
        if len(cells) == 2 and len(given) == 1:
            return cls.of_chance(cells[0] or given[0].complement())
        return cls(logs, cells=None if all(cell.is_exact for cell in given) else cells)

    @property
    def is_exact(self) -> bool:
        return self.counts is None and self.cells is None

    def never_seen_in(self, at: int) -> int:
        """The size of the group in which this share was counted as zero, or 0."""
        if self.counts:
            return 0 if self.counts[at] else math.ceil(self.total)
        cell = self.cells and self.cells[at]
        return cell.counts[1] if cell and cell.counts and not cell.counts[0] else 0

    def has_one_input(self, at: int) -> bool:
        """Only a `rest` can depend on several."""
        if self.cells is None or self.cells[at]:
            return True
        return sum(not cell.is_exact for cell in self.cells if cell) == 1

    def effect(self, label: str, point: Floats, sampler: Sampler, first: int = 0) -> Effect:
        """Every share drawn, less its `point` value. `first` is the place of the first share."""
        drawn = np.array(np.broadcast_arrays(*self.draw(range(len(point)), sampler, 0)))
        drawn -= log_sum(drawn)
        possible = np.flatnonzero(np.isfinite(point)).tolist()
        never = frozenset(first + at for at in possible if self.never_seen_in(at))
        return Effect(label, {first + at: drawn[at] - point[at] for at in possible}, never)

    def draw(self, wanted: Sequence[int], sampler: Sampler, others: int) -> list[Floats]:
        """Draws of the logs of some shares. `others` counts the categories not among them."""
        if self.counts:
            return _dirichlet([self.counts[at] for at in wanted], self.total, others, sampler)
        assert self.cells
        uncertain = {at: cell for at, cell in enumerate(self.cells) if cell and not cell.is_exact}
        if len(self.cells) == 2:
            first, cell = next(iter(uncertain.items()))
            logits = sampler.logits(cell)
            return [log_share(logits if at == first else -logits) for at in wanted]
        drawn = {at: log_share(sampler.logits(cell)) for at, cell in uncertain.items()}
        if None in self.cells:
            at = self.cells.index(None)
            excess = sum(np.exp(logs) - uncertain[i].value for i, logs in drawn.items())
            rest = math.exp(self.logs[at])
            drawn[at] = log(np.maximum(rest - excess, LEAST_REST * rest))
        like = next(iter(drawn.values()))
        return [drawn[at] if at in drawn else np.full_like(like, self.logs[at]) for at in wanted]


def point_table(columns: Sequence[Proportions]) -> tuple[Floats, dict[int, int]]:
    """Logs with a row per share and a column per hypothesis, and the rows that had a zero count.

    A zero count is not certainty. That outcome gains 1/(2n) under every hypothesis, n being the
    smallest group in which it was never seen. Adding 1/2 to each cell instead would reverse the
    evidence when the groups differ in size. A stated 0 stays exactly 0.
    """
    table = np.array([column.logs for column in columns]).T.copy()
    if all(column.is_exact for column in columns):
        return table, {}
    smallest = {}
    for at in np.flatnonzero(np.isneginf(table).any(axis=1)).tolist():
        sizes = np.array([column.never_seen_in(at) for column in columns])
        if sizes.any():
            smallest[at] = int(sizes[sizes > 0].min())
            possible = (sizes > 0) | np.isfinite(table[at])
            table[at, possible] = np.logaddexp(table[at, possible], -math.log(2 * smallest[at]))
    return (table - log_sum(table) if smallest else table), smallest


def _as_counts(cells: Sequence[Share]) -> list[int] | None:
    """The counts, if every cell reads `k of n` for one group of n."""
    pairs = [cell.counts for cell in cells if cell and cell.counts]
    if len(pairs) < sum(cell is not None for cell in cells) or len({n for _, n in pairs}) != 1:
        return None
    rest = pairs[0][1] - sum(seen for seen, _ in pairs)
    if rest < 0 or (rest and None not in cells):
        return None
    return [cell.counts[0] if cell and cell.counts else rest for cell in cells]


def _dirichlet(
    counts: Sequence[float], total: float, others: int, sampler: Sampler
) -> list[Floats]:
    """Logs of some shares of Jeffreys' Dirichlet posterior, by breaking a stick."""
    remaining = total + (len(counts) + others) / 2
    if len(counts) == 1 and others:
        return [log_share(sampler.beta_logits(counts[0] + 0.5, remaining - counts[0] - 0.5))]
    shares: list[Floats] = []
    unbroken = np.zeros(1)
    for count in counts:
        remaining -= count + 0.5
        if remaining <= 0:
            return [*shares, unbroken]
        logits = sampler.beta_logits(count + 0.5, remaining)
        share = log_share(logits)
        shares.append(unbroken + share)
        unbroken = unbroken + share - logits
    return shares
