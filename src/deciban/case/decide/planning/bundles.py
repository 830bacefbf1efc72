"""Open findings as a strategy sees them: each with a cost, and a finite list of results."""

import math
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from deciban.case.decide.decisions import weakened
from deciban.case.model.balance import CaseBalance
from deciban.case.model.items import Item, least_temper
from deciban.case.model.sources import EvidenceSource
from deciban.core.scale import Floats


class Trial(NamedTuple):
    """One doing of a test. A measurement is cut into bands, each starting at one of `cuts`."""

    item: Item
    cuts: Sequence[float] = ()

    @property
    def results(self) -> int:
        return len(self.item.evidence.outcomes) or len(self.cuts) + 1

    def label(self, first: int, last: int) -> str:
        """The name of an outcome, or of a run of bands."""
        if self.item.evidence.outcomes:
            return self.item.evidence.outcomes[first]
        ends = [-math.inf, *self.cuts, math.inf]
        return band_name(ends[first], ends[last + 1])


def band_name(start: float, end: float) -> str:
    if math.isinf(start):
        return "any value" if math.isinf(end) else f"under {end:.12g}"
    return f"{start:.12g} or more" if math.isinf(end) else f"{start:.12g} to under {end:.12g}"


class Bundle(NamedTuple):
    """Trials whose results are independent of all others', once the hypothesis is known."""

    trials: Sequence[Trial]
    chances: Floats
    """An axis for each trial, then one for the hypotheses."""
    origin: Hashable = None
    """Of the bundles that have one origin, only one may be done: their overlap is unknown."""


def banded(weighing: CaseBalance, item: Item, bands: int) -> Trial:
    """Cuts at round numbers, spaced by the cube root of the density so as to reach the tails."""
    if item.evidence.outcomes:
        return Trial(item)
    grid, logs = item.evidence.grid, weighing.chances(item)
    assert logs is not None
    if len(grid) <= bands:
        return Trial(item, np.unique(grid)[1:].tolist())
    widths = np.gradient(np.log(grid) if grid[0] > 0 and not _is_whole(grid) else grid)
    reach = np.cumsum(np.cbrt(np.exp(logs).sum(axis=1) * widths**2))
    values = np.unique(grid[np.searchsorted(reach, np.linspace(0, reach[-1], bands + 1)[1:-1])])
    if len(values) < 2:
        return Trial(item, values.tolist())
    gaps = np.gradient(values)
    digits = (-np.floor(np.log10(gaps))).astype(int)
    return Trial(item, sorted({*map(round, values.tolist(), digits.tolist())}))


def bundles(weighing: CaseBalance, trials: Sequence[Trial]) -> Iterator[Bundle]:
    by_source: dict[EvidenceSource, list[Trial]] = {}
    for trial in trials:
        by_source.setdefault(weighing.model.source_of[trial.item.name], []).append(trial)
    for source, members in by_source.items():
        is_one_test = len({trial.item.name for trial in members}) == 1
        items = [trial.item for trial in members]
        joint = None if is_one_test else source.joint_possibilities(items, weighing.seen)
        if joint is not None:
            yield Bundle(members, _chances(members, joint))
            continue
        for trial in members:
            alone = weighing.chances(trial.item)
            assert alone is not None
            yield Bundle([trial], _chances([trial], alone), None if is_one_test else source)


def _chances(trials: Sequence[Trial], logs: Floats) -> Floats:
    temper = least_temper(trial.item for trial in trials)
    chances: Floats = np.exp(weakened(logs.reshape(-1, logs.shape[-1]), temper)).reshape(logs.shape)
    for axis, trial in enumerate(trials):
        if not trial.item.evidence.outcomes:
            chances = np.moveaxis(np.tensordot(_shares(trial), chances, (1, axis)), 0, axis)
    return chances


def _is_whole(grid: Floats) -> bool:
    return bool((grid == grid.round()).all())


def _shares(trial: Trial) -> Floats:
    """How much of each point of a measurement's grid lies in each band."""
    grid, cuts = trial.item.evidence.grid, np.array([-math.inf, *trial.cuts, math.inf])[:, None]
    if _is_whole(grid):
        return np.diff((grid < cuts).astype(float), axis=0)
    edges = np.concatenate([grid[:1], (grid[1:] + grid[:-1]) / 2, grid[-1:]])
    widths = np.maximum(np.diff(edges), np.finfo(float).tiny)
    below: Floats = np.clip(cuts - edges[:-1], 0, widths) / widths
    return np.diff(below, axis=0)
