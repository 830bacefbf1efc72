"""One of several outcomes."""

import math
import re
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, Self

import numpy as np
import scipy

from deciban.core import formatting as fmt
from deciban.core.arrays import sum_by
from deciban.core.inputs import Input
from deciban.core.names import list_names
from deciban.core.notation.shares import parse_shares
from deciban.core.scale import Floats
from deciban.sequential.exact import scores
from deciban.sequential.exact.barriers import Barriers, Detail, Stops
from deciban.sequential.exact.walk import APPROXIMATE, GRIDDED, PATIENCE, Method, RandomWalk
from deciban.sequential.families.bernoulli import BernoulliWalk, BetaMixture
from deciban.sequential.families.family import RAREST, Domain, Family, hypotheses
from deciban.sequential.processes.guards import DirichletGuard, StepGuard
from deciban.sequential.processes.process import (
    Course,
    Process,
    Rows,
    SummedProcess,
    running_sums,
)
from deciban.sequential.terms import Terms, check_within

MOST_CATEGORIES = 200


class CategoricalFamily(Family):
    name, summary, parameter = "categorical", "One of several outcomes", "shares"
    assumes = "Observations are independent, with the same shares throughout."
    inputs, example = hypotheses(parse_shares), ("a=50%, b=30%, c=20%", "a=30%, b=30%, c=40%")
    is_share = has_walk = True

    def __init__(self, terms: Terms) -> None:
        super().__init__(terms)
        self.categories = names = terms.categories
        self.values = Domain(0, len(names) - 1, True, f"one of {list_names(names, word='or')}")

    @classmethod
    def read(cls, given: Mapping[str, Any]) -> Terms:
        first = cls.inputs[0].read_optional(given.get("h0")) or {}
        in_order = hypotheses(partial(parse_shares, names=list(first) or None))[1]
        second = in_order.read_optional(given.get("h1")) or {}
        h0, h1 = (tuple(shares.values()) or None for shares in (first, second))
        return Terms(cls.name, h0, h1, tuple(first))

    def check_hypothesis(self, field: Input[Any], value: Any) -> None:
        names = self.categories
        if not isinstance(value, tuple) or not 2 <= len(value) == len(set(names)) == len(names):
            hint = "write it like 50%,30%,20% or red=50%,green=30%,blue=20%"
            raise field.error("there must be one share for each of two or more categories", hint)
        if len(value) > MOST_CATEGORIES:
            raise field.error(f"there are over {MOST_CATEGORIES} categories", "merge the rarest")
        for share in value:
            check_within(field, share, RAREST, 1 - RAREST)
        check_within(field, sum(value), 1 - 1e-13, 1 + 1e-13, " in all")

    def walk(self) -> RandomWalk:
        return CategoricalWalk(np.array(self.h0), np.array(self.h1))

    def process(self) -> Process:
        return DirichletMixture(np.array(self.h0))

    def code(self, text: str) -> float:
        from deciban.tables.labels import find_class  # loads Polars, which a plan does not need

        name = find_class(text, self.categories)
        return math.nan if name is None else self.categories.index(name)

    def plain_codes(self) -> dict[Any, float]:
        codes: dict[Any, float] = {name: float(at) for at, name in enumerate(self.categories)}
        numbered = [name for name in codes if re.fullmatch("0|[1-9][0-9]{0,8}", name)]
        return codes | {int(name): codes[name] for name in numbered}

    def read_truth(self, truth: Any) -> Floats:
        return np.array(list(parse_shares(truth, self.categories).values()))

    def axis(self, truths: Sequence[Any]) -> tuple[str, list[float]]:
        return f"True share of {self.categories[0]}", [truth[0] for truth in truths]

    def truth(self, value: Any) -> str:
        shares = zip(self.categories, value, strict=True)
        return list_names((f"{name}: {fmt.percent(share, 3)}" for name, share in shares), 7)

    def effect(self, value: Any) -> str:
        return f"{self.categories[0]}: {fmt.percent(value[0], 3)}"

    def hypothesis(self, name: str) -> str:
        if name == "h0":
            return "the expected shares"
        return "other shares" if self.h1 is None else "the changed shares"

    def change(self, direction: str | None) -> str:
        return "the shares are not those expected"


class CategoricalWalk(RandomWalk):
    def __init__(self, h0: Floats, h1: Floats) -> None:
        super().__init__(h0, h1)
        self.steps: Floats = np.log(h1 / h0)
        self.gains = self.steps > 0
        # With only two different weights this is a coin, and can be followed exactly.
        two = max(np.ptp(self.steps[self.gains]), np.ptp(self.steps[~self.gains])) < 1e-12
        self.coin = BernoulliWalk(h0[self.gains].sum(), h1[self.gains].sum()) if two else None

    def hasty(self) -> Self:
        walk = super().hasty()
        walk.coin = self.coin and self.coin.hasty()
        return walk

    def per_total(self, origin: float) -> list[float]:
        return [0.0, *self.steps.tolist()]

    def tilted(self, tilt: float) -> Floats:
        shares: Floats = scipy.special.softmax(np.log(self.h0) + tilt * self.steps)
        return shares

    def cumulant(self, tilt: float) -> float:
        return math.log1p(self.h0 @ np.expm1(tilt * self.steps))

    def moments(self, truth: Floats) -> tuple[float, float]:
        mean = float(truth @ self.steps)
        return mean, float(truth @ (self.steps - mean) ** 2)

    def draw(self, rng: np.random.Generator, truth: Floats, size: int, trials: int) -> Floats:
        return rng.multinomial(trials, truth, size) @ self.steps

    def fixed_cuts(self, n: int, alpha: float, beta: float) -> tuple[float, float]:
        if self.coin:
            return self.coin.fixed_cuts(n, alpha, beta)
        totals, chances = scores.sum_distribution(self.steps, self.h0, n)
        least = totals[::-1][np.argmax(chances[::-1].cumsum() > alpha)]
        margin = 4 * (totals[1] - totals[0])  # totals that are really equal may round apart
        totals, chances = scores.sum_distribution(self.steps, self.h1, n)
        return least + margin, totals[np.argmax(chances.cumsum() > beta)] - margin

    def fixed_n(self, alpha: float, beta: float) -> int:
        if self.coin:
            return self.coin.fixed_n(alpha, beta)
        n = super().fixed_n(alpha, beta)
        # In short tests power is a sawtooth in n.
        shorter = range(max(n - 6, 1), n if n < 200 else 0)
        return next((size for size in shorter if self.fixed_works(size, alpha, beta)), n)

    def method(self, barriers: Barriers) -> Method:
        if self.coin:
            return self.coin.method(barriers)
        horizon = self.horizon(barriers)
        can_grid = barriers.parallel and 2 < horizon <= scores.LONGEST_GRIDDED
        skew = float(self.h0 @ np.abs(self.steps) ** 3 / (self.h0 @ self.steps**2))
        pitch = barriers.width / scores.CELLS if can_grid else math.inf
        # It is worth waiting longer where the other ways are rough.
        tolerable = 0.02 if self.patience == PATIENCE else 0.25
        patience = PATIENCE if min(skew, pitch) > tolerable else min(self.patience, 0.15)
        if scores.seconds(horizon, len(self.steps)) <= patience:
            return Method("recursion over weights", 2e-3)
        is_fine = skew < tolerable / 2
        return Method(APPROXIMATE, skew) if is_fine or skew < pitch else Method(GRIDDED, pitch)

    def _stops(self, barriers: Barriers, truth: Floats, detail: Detail) -> Stops:
        if self.coin:
            return self.coin._stops(barriers, truth[self.gains].sum(), detail)
        if self.method(barriers).name == GRIDDED:
            horizon = barriers.horizon(*self.moments(truth))
            return scores.gridded_stops(barriers, self.steps, truth, horizon)
        is_hasty = self.patience < PATIENCE
        return scores.stops(
            barriers, *(scores.thinned(self.steps, truth) if is_hasty else (self.steps, truth))
        )


class DirichletMixture(SummedProcess):
    """Totals: the number of observations, and the count of each category."""

    span = (0.0, 1.0)
    name = "a Dirichlet prior on the shares"

    def __init__(self, null: Floats) -> None:
        self.null, self.parameters, self.size = null, len(null), len(null) + 1
        self.chunk = max(2**17 // self.size, 64)
        # With more categories lengths vary less, and fewer runs are as precise.
        self.runs = min(20_000 // len(null), 1000)
        # The first category's share changes, and the others make room in proportion.
        rest = null[1:] / null[1:].sum()
        self.effects = [np.append(one, (1 - one) * rest) for one in BetaMixture(null[0]).effects]

    def add(self, totals: Floats, rows: Rows) -> Floats:
        return running_sums(totals, None, *(rows.values == np.arange(self.parameters)[:, None]))

    def weight(self, totals: Floats) -> Floats:
        rising = _rising(self.parameters * self.null[:, None], totals[1:]).sum(axis=0)
        likelihood = np.log(self.null) @ totals[1:]
        weights: Floats = rising - _rising(self.parameters, totals[0]) - likelihood
        return weights

    def guard(self, totals: Floats, barrier: float) -> StepGuard:
        room = barrier - self.weight(totals[:, None])[0]
        return DirichletGuard(self.null.tolist(), totals.tolist(), float(room))

    def follow(self, totals: Floats, rows: Rows) -> Course:
        running, kinds = self.add(totals, rows), rows.values.astype(np.intp)
        before = running[kinds + 1, np.arange(rows.size)] - 1
        ratios = (self.parameters + before / self.null[kinds]) / (self.parameters + running[0] - 1)
        weights = np.log(ratios).cumsum() + self.weight(totals[:, None])
        return Course(running[0], weights, lambda at: running[:, at])

    def estimate(self, totals: Floats) -> Any:
        return totals[1:] / totals[0]

    def bounds(
        self, totals: Floats, weights: Floats, barrier: float, low: Floats, high: Floats
    ) -> tuple[Floats, Floats]:
        """Each share has its own interval, and they divide alpha equally."""
        ends = []
        for at, share in enumerate(self.null):
            one, sums = BetaMixture(share), totals[[0, at + 1]]
            level = barrier + math.log(self.parameters)
            ends.append(one.bounds(sums, one.weight(sums), level, low[at:], high[at:]))
        return np.vstack([end[0] for end in ends]), np.vstack([end[1] for end in ends])

    def leap(self, rng: np.random.Generator, truth: Floats, trials: int, runs: int) -> Floats:
        means = trials * truth[:, None]
        if trials < len(truth):
            cells = rng.choice(len(truth), (trials, runs), p=truth) * runs + np.arange(runs)
            counts = sum_by(cells.ravel(), None, len(truth) * runs).reshape(-1, runs)
        elif means.min() < 30:
            counts = rng.multinomial(trials, truth, runs).T.astype(float)
        else:  # counts this large are as good as normal, which is far quicker to draw
            noise = np.sqrt(means) * rng.standard_normal((len(truth), runs))
            counts = np.maximum(means + noise - truth[:, None] * noise.sum(axis=0), 0)
        return np.vstack([np.full(runs, float(trials)), counts])


def _rising(start: float | Floats, count: Floats) -> Floats:
    """The log of a rising factorial."""
    logs: Floats = scipy.special.gammaln(start + count) - scipy.special.gammaln(start)
    return logs
