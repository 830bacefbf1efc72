"""How far an answer leans on independence: scenarios for the ledger, and bounds for a pair."""

import math
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

import numpy as np

from deciban.case.dependence.covariance import (
    covariance_limits,
    joint_chance,
    positive_rate,
    positives,
)
from deciban.case.model.balance import CaseBalance
from deciban.case.model.items import Item, is_binary, least_temper
from deciban.case.network.graph import Scope, common_causes, connected
from deciban.core.scale import DB_PER_NAT, Floats, log
from deciban.report.figures import Interval


class Tie(NamedTuple):
    """Lines that depend on each other even once the hypothesis is known, and through what."""

    lines: list[int]
    through: list[str]


def ties(weighing: CaseBalance) -> list[Tie]:
    """Every line is in one, most of them alone."""
    by_scope: dict[Scope, list[int]] = {}
    for at, source in enumerate(weighing.sources):
        by_scope.setdefault(source.scope, []).append(at)
    found = [Tie([at], []) for at in by_scope.pop((), [])]
    if not weighing.model.chain:
        return found
    inference = weighing.model.chain.inference
    for scopes in connected(inference.parents, list(by_scope), inference.question):
        counts = {scope: len(by_scope[scope]) for scope in scopes}
        lines = sorted(at for scope in scopes for at in by_scope[scope])
        through = common_causes(inference.parents, counts, inference.question) if lines[1:] else []
        found.append(Tie(lines, through))
    return sorted(found)


def if_independent(weighing: CaseBalance) -> Floats:
    """The log posterior by plain adding."""
    lines = (e.log_likelihood if e.alone is None else e.alone for e in weighing.entries)
    return sum(lines, weighing.start)


def if_overlapping(weighing: CaseBalance, favoured: int, against: int) -> tuple[Floats, Floats]:
    """The log posterior if all lines in favour were one, and if all lines against were.

    Only the heaviest line on that side is kept. What is ruled out stays ruled out. Lines
    whose overlap is known count as one.
    """
    lines = np.array([entry.log_likelihood for entry in weighing.entries])
    if weighing.model.chain:
        lines = np.array([lines[tie.lines].sum(axis=0) for tie in ties(weighing)])
    lines = lines.reshape(-1, len(weighing.hypotheses))
    with np.errstate(invalid="ignore"):
        weights = lines[:, favoured] - lines[:, against]

    def keeping_heaviest(sizes: Floats) -> Floats:
        kept = ~(sizes > 0)
        if not kept.all():
            kept[np.nanargmax(sizes)] = True
        total = weighing.start + lines[kept].sum(axis=0)
        return np.where(np.isneginf(weighing.log_posterior), -np.inf, total)

    return keeping_heaviest(weights), keeping_heaviest(-weights)


class BinaryPair(NamedTuple):
    """Two observed binary tests. Rates are for the first hypothesis, then the reference."""

    names: tuple[str, str]
    rates: tuple[Floats, Floats]
    results: tuple[bool, bool]
    temper: float
    correlation: Floats | None

    def weight_db(self, covariance: Floats) -> Floats:
        """For covariances whose last axis is the two hypotheses."""
        logs = log(joint_chance(self.rates, covariance, self.results))
        with np.errstate(invalid="ignore"):
            weight: Floats = (logs[..., 0] - logs[..., 1]) * DB_PER_NAT * self.temper
        return weight

    @property
    def independent_db(self) -> float:
        return float(self.weight_db(np.zeros(2)))

    def range_db(self, *, non_negative: bool) -> Interval:
        """The least and most that the pair can weigh (Fréchet's bounds)."""
        low, high = covariance_limits(*self.rates)
        low = np.zeros(2) if non_negative else low
        ends = self.weight_db(np.array([[low[0], high[1]], [high[0], low[1]], [0, 0]]))
        return float(np.nanmin(ends)), float(np.nanmax(ends))


@lru_cache(1)  # Both the words and the figures ask.
def pairs_in_doubt(weighing: CaseBalance) -> list[BinaryPair]:
    """Each pair of binary tests on one line, then the two heaviest that stand alone."""
    found, alone = [], []
    for (source, items), entry in zip(weighing.sources.items(), weighing.entries, strict=True):
        if len(items) == 1 and math.isfinite(db := weighing.in_db(entry.log_likelihood)):
            alone.append((-abs(db), entry.name, items[0]))
        is_pair = len(items) == 2 and (source.origin or source.correlation is not None)
        if is_pair and all(_is_one_result(weighing, item) for item in items):
            found.append(_pair(weighing, items, source.correlation))
    singles = (name for _, name, item in sorted(alone) if _is_one_result(weighing, item))
    if len(heaviest := set(islice(singles, 2))) == 2:
        found.append(_pair(weighing, [item for _, name, item in alone if name in heaviest], None))
    return [pair for pair in found if math.isfinite(pair.independent_db)]


def _is_one_result(weighing: CaseBalance, item: Item) -> bool:
    times = sum(times for _, times in weighing.seen[item.name])
    return is_binary(item) and times == 1 and item.temper > 0 and not item.given


def _pair(weighing: CaseBalance, items: list[Item], correlation: Floats | None) -> BinaryPair:
    first, second = items
    sides = [0, weighing.reference]
    return BinaryPair(
        (first.name, second.name),
        (positive_rate(first)[sides], positive_rate(second)[sides]),
        positives(items, [weighing.seen[item.name][0][0] for item in items]),
        least_temper(items),
        None if correlation is None else correlation[sides],
    )
