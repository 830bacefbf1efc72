"""Carrying counts and intervals through a chain, by drawing every uncertain input together."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from deciban.case.model.chain.lines import ChainLines
from deciban.case.model.items import joint_name
from deciban.case.model.sources import EvidenceSource
from deciban.case.network.elimination import Elimination
from deciban.case.network.graph import Factor, Scope
from deciban.case.network.variants import Variants
from deciban.core.scale import Floats, log
from deciban.evidence.draws import DRAWS, Draws, Effect, as_draws

LEAST_DRAWS = 2_000
MOST_CELLS = 2**23
"""Drawn cells that are held at once, where that allows more than the least draws."""
MOST_WORK = 2**29
"""Multiplications for the answer's interval, and as many again for those of the lines."""
MOST_ALONE = 4_000
"""Draws from which one input's share of the variance is found."""


class ChainDraws(NamedTuple):
    """Shifts from the point value, with a row for each hypothesis and a column for each draw."""

    prior: Floats
    evidence: Floats
    lines: Mapping[EvidenceSource, Floats]
    """For the first hypothesis against the reference. Empty where there are too many."""
    variances: Sequence[tuple[str, str, float]]
    """What each input, by name and label, would give that weight if it alone were uncertain."""
    unbounded: frozenset[int]


def draw_chain(chain: ChainLines, reference: int, *, with_prior: bool) -> ChainDraws | None:
    """`with_prior` says that the case's prior is the one that the chain itself gives."""
    if not chain.uncertain_tables and all(link.is_exact for link in chain.links):
        return None
    return _Drawing(chain, reference, with_prior).finish()


class _Drawing:
    def __init__(self, chain: ChainLines, reference: int, with_prior: bool) -> None:
        self.chain, self.sides, self.with_prior = chain, [0, reference], with_prior
        self.inference = inference = chain.chain.inference
        self.seen = chain.chain.likelihoods(chain.seen)
        self.scopes, self.tables = sorted(self.seen), chain.uncertain_tables
        exact = [factor for _, factor in inference.factors(self.scopes) if not factor.uncertain]
        inputs = [*self.scopes, *(factor.scope for _, factor in self.tables)]
        self.plan = Elimination(exact, inputs, inference.sizes, (inference.question,))
        cells = sum(each.size for each in self.seen.values())
        cells += sum(factor.logs.size for _, factor in self.tables)
        drawn = max(cells, 2 * len(chain.links), 4 * inference.sizes[inference.question])
        room = min(MOST_CELLS // drawn, MOST_WORK // self.plan.work)
        self.count = max(min(room, DRAWS) // LEAST_DRAWS, 1) * LEAST_DRAWS
        wanted = list(dict.fromkeys(inputs))
        self.after = inference.margins(self.seen, wanted)
        self.before = inference.margins({}, wanted)
        self.variances: list[tuple[str, str, float]] = []
        self.unbounded: set[int] = set()

    def finish(self) -> ChainDraws:
        tables = [
            Variants(
                self._drawn(node.name, factor.scope, factor.logs.ravel(), effects, is_table=True)
            )
            for node, factor in self.tables
            for effects in [_row_effects(factor, Draws(factor.scope[-1], self.count))]
        ]
        summed = {scope: np.zeros((len(logs), 1)) for scope, logs in self.seen.items()}

        def run() -> Floats:
            return self.plan.run([*map(Variants, map(summed.__getitem__, self.scopes)), *tables])[0]

        links, lines = self.chain.links, {}
        cost = len(links) * (self.plan.work + 50 * len(self.plan.steps)) * self.count
        start = above = run()
        for link in links:
            items, logs = link.observed(self.chain.seen), link.log_likelihood(self.chain.seen)
            name = joint_name(items)
            effects = as_draws(link.parts(self.chain.seen), name, self.count)
            drawn = self._drawn(name, link.scope, logs, effects, is_table=False)
            summed[link.scope] = summed[link.scope] + drawn
            if cost <= MOST_WORK:
                so_far = run()
                shift = _shift(_shift(so_far, above), self.chain.lines[link].given_above[:, None])
                lines[link], above = shift[0] - shift[self.sides[1]], so_far
        total = self.chain.chain.log_likelihood(self.chain.seen)
        evidence = _shift(_shift(above if lines else run(), start), total[:, None])
        prior = _shift(start, self.inference.log_prior[:, None]) * self.with_prior
        return ChainDraws(prior, evidence, lines, self.variances, frozenset(self.unbounded))

    def _drawn(
        self, name: str, scope: Scope, logs: Floats, effects: Iterator[Effect], *, is_table: bool
    ) -> Floats:
        """The table with its inputs drawn. Each input's own part is noted on the way."""
        drawn = logs[:, None]
        for effect in effects:
            if drawn.shape[1] == 1:
                drawn = drawn.repeat(self.count, axis=1)
            effect.add_to(drawn)
            alone = _alone(effect, self.after[scope][:, self.sides])
            if is_table and not self.with_prior:
                alone = alone - _alone(effect, self.before[scope][:, self.sides])
            self.variances.append((name, effect.label, float(np.var(alone[0] - alone[1]))))
            resting = self.after[scope][list(effect.unbounded)].sum(axis=0)
            self.unbounded.update(np.flatnonzero(resting > 1 - 1e-9).tolist())
        return drawn


def _alone(effect: Effect, chances: Floats) -> Floats:
    """A likelihood is linear in each table, with the chances of the table's cells as weights."""
    weights = chances[list(effect.shifts)]
    ratios = np.exp([shift[:MOST_ALONE] for shift in effect.shifts.values()])
    untouched = np.maximum(1 - weights.sum(axis=0), 0)[:, None]
    return log(np.maximum(untouched + weights.T @ ratios, 1e-300))


def _row_effects(factor: Factor, sampler: Draws) -> Iterator[Effect]:
    rows = factor.logs.reshape(-1, size := factor.logs.shape[-1])
    for at, (label, shares) in factor.uncertain.items():
        yield shares.effect(label, rows[at], sampler, first=at * size)


def _shift(drawn: Floats, point: Floats) -> Floats:
    """What is ruled out stays ruled out, and does not move."""
    with np.errstate(invalid="ignore"):
        return np.nan_to_num(drawn - point, nan=0, posinf=0, neginf=0)
