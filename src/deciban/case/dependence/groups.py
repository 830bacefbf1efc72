"""Findings whose dependence is known: from joint counts, or from a correlation."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any

import numpy as np

from deciban.case.dependence.covariance import (
    ROUNDING,
    covariance_limits,
    covariance_unit,
    joint_chance,
    positive_rate,
    positives,
)
from deciban.case.model.items import Item, Seen, binary, least_temper, tempered, tempered_parts
from deciban.case.model.sources import EvidenceSource
from deciban.core import formatting as fmt
from deciban.core.errors import DecibanError
from deciban.core.scale import Floats, log, log_sum
from deciban.evidence.draws import DRAWS, QUANTILES, Draws, Effect
from deciban.evidence.likelihoods import Tabulated, tabulated
from deciban.evidence.proportions import Proportions

MOST_OF_LIMIT = 0.9
"""A drawn covariance stays this far inside its limits, so that no draw becomes certain."""


class Dependent(EvidenceSource):
    """A group with a joint table."""

    has_table = True

    @abstractmethod
    def table(self, items: Sequence[Item]) -> Floats:
        """Log-probabilities with an axis for each of these members, then one for the hypotheses."""

    def joint(self, items: Sequence[Item], seen: Seen) -> Floats:
        return tempered(self.table(items)[_cell(items, seen)], least_temper(items))

    def given(self, item: Item, others: Sequence[Item], seen: Seen) -> Floats:
        logs = self.table([*others, item])[_cell(others, seen)]
        total = log_sum(logs)
        return np.where(total > -np.inf, logs - np.nan_to_num(total), item.evidence.possibilities())


class JointCounts(Dependent):
    """Results counted on the same people. Members not yet seen are summed out first."""

    relation = "were studied on the same people"

    def __init__(self, members: Sequence[Item], counts: Floats, hypotheses: Sequence[str]) -> None:
        self.members, self.counts, self.hypotheses = members, counts, hypotheses
        self._margins: dict[tuple[int, ...], Tabulated] = {}

    def margin(self, items: Sequence[Item]) -> Tabulated:
        """These members as one finding, whose outcomes are their combinations."""
        names = [item.name for item in self.members]
        axes = tuple(names.index(item.name) for item in items)
        if axes not in self._margins:
            self._margins[axes] = margin(self.counts, axes, self.hypotheses)
        return self._margins[axes]

    def table(self, items: Sequence[Item]) -> Floats:
        return self.margin(items).table.reshape(*_shape(items), -1)

    def joint_parts(self, items: Sequence[Item], seen: Seen) -> Iterator[Effect]:
        parts = self.margin(items).parts(((_flat(items, seen), 1),), QUANTILES)
        return tempered_parts(parts, least_temper(items))

    def zero_count(self, seen: Seen) -> int:
        items = self.observed(seen)
        return self.margin(items).zero_counts.get(_flat(items, seen), 0)

    @property
    def is_exact(self) -> bool:
        return False


def margin(
    counts: Floats, axes: Sequence[int], hypotheses: Sequence[str], outcomes: Sequence[str] = ()
) -> Tabulated:
    kept = np.moveaxis(counts, [*axes, -1], range(len(axes) + 1))
    cells = kept.sum(axis=tuple(range(len(axes) + 1, counts.ndim))).reshape(-1, len(hypotheses))
    return tabulated(outcomes, [*map(Proportions.of_counts, cells.T.tolist())], hypotheses)


class Correlated(Dependent):
    """Two binary tests, with the correlation of their results under each hypothesis."""

    relation = "are correlated"
    correlation: Floats

    def __init__(
        self, members: Sequence[Item], correlation: Floats, hypotheses: Sequence[str]
    ) -> None:
        self.members, self.correlation, self.hypotheses = members, correlation, hypotheses
        self.rates = [positive_rate(item) for item in members]
        unit = covariance_unit(*self.rates)
        low, high = covariance_limits(*self.rates)
        self.covariance = correlation * unit
        slack = 1 + ROUNDING
        beyond = (self.covariance < low * slack) | (self.covariance > high * slack)
        if beyond.any():
            at = int(beyond.argmax())
            least = np.ceil(1e3 * low[at] / unit[at] - 1e-6)
            most = np.floor(1e3 * high[at] / unit[at] + 1e-6)
            raise DecibanError(
                f"{self._names()} cannot have a correlation of {correlation[at]:g} "
                f"under {hypotheses[at]}",
                hint=f"their error rates allow from {least / 1e3:g} to {most / 1e3:g}",
            )

    def table(self, items: Sequence[Item]) -> Floats:
        rates = [positive_rate(item) for item in items]
        chances = [
            joint_chance(rates, self.covariance, positives(items, cell))
            for cell in product((0, 1), repeat=2)
        ]
        return log(chances).reshape(2, 2, -1)

    def joint(self, items: Sequence[Item], seen: Seen) -> Floats:
        logs = super().joint(items, seen)
        apart = sum(item.evidence.log_likelihood(seen[item.name]) for item in items)
        if (lost := np.isneginf(logs) & np.isfinite(apart)).any():
            at = int(lost.argmax())
            raise DecibanError(
                f"a correlation of {self.correlation[at]:g} makes these results of {self._names()} "
                f"impossible under {self.hypotheses[at]}",
                hint="use a less extreme correlation, or joint counts",
            )
        return logs

    def joint_parts(self, items: Sequence[Item], seen: Seen) -> Iterator[Effect]:
        if self.is_exact:
            return
        point = self.table(items)[_cell(items, seen)]
        drawn = [binary(item).positive_rates(Draws(item.name)) for item in items]
        results, shifts = positives(items, _cell(items, seen)), {}
        for at in np.flatnonzero(np.isfinite(point)).tolist():
            rates = drawn[0][at], drawn[1][at]
            covariance = self._drawn_covariance(at, *rates)
            chance = joint_chance(rates, covariance, results)
            shifts[at] = np.broadcast_to(log(np.maximum(chance, 1e-300)) - point[at], DRAWS)
        unbounded = [at for item in items for part in item.parts(seen) for at in part.unbounded]
        part = Effect("error rates", shifts, frozenset(unbounded))
        yield from tempered_parts([part], least_temper(items))

    def _drawn_covariance(self, at: int, first: Floats, second: Floats) -> Any:
        side = int(self.correlation[at] > 0)
        limit = covariance_limits(self.rates[0][at], self.rates[1][at])[side]
        reach = max(MOST_OF_LIMIT, min(self.covariance[at] / limit, 1) if limit else 0)
        low, high = covariance_limits(first, second)
        wanted = self.correlation[at] * covariance_unit(first, second)
        return np.clip(wanted, reach * low, reach * high)

    def _names(self) -> str:
        return " and ".join(fmt.named(item.name) for item in self.members)


def _cell(items: Sequence[Item], seen: Seen) -> tuple[int, ...]:
    return tuple(seen[item.name][0][0] for item in items)


def _shape(items: Sequence[Item]) -> list[int]:
    return [len(item.evidence.outcomes) for item in items]


def _flat(items: Sequence[Item], seen: Seen) -> int:
    return int(np.ravel_multi_index(_cell(items, seen), _shape(items)))
