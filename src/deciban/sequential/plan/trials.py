"""Planned looks at one sample, and at arms."""

import math
from functools import cached_property
from typing import Any

import numpy as np
import scipy
from msgspec.structs import replace

from deciban.core.scale import DB_PER_NAT, Floats
from deciban.sequential.exact.spending import chances
from deciban.sequential.exact.walk import SumWalk
from deciban.sequential.families.arms import Arms
from deciban.sequential.families.family import Family
from deciban.sequential.families.normal import NormalWalk
from deciban.sequential.plan.looks import TRIALS_SIMULATED, LooksRule
from deciban.sequential.plan.stated import StatedRule
from deciban.sequential.processes.contrasts import Contrasts
from deciban.sequential.processes.split import CONTRADICTED


class SampleLooks(LooksRule, StatedRule):
    """Each z is the deviate of an exact tail, so that counts keep their error rates too."""

    walk: SumWalk

    def __init__(self, family: Family) -> None:
        super().__init__(family)
        self.tail, self.rises = self.terms.alpha or 0, self.walk.h1 > self.walk.h0
        self.is_computed = isinstance(self.walk, NormalWalk)

    def with_its_power(self) -> "SampleLooks":
        """The boundaries are laid out for normal values. Others may need a longer trial."""
        rule, beta, count = self, self.terms.beta or 0, len(self.sizes)
        tolerance = math.sqrt(beta / TRIALS_SIMULATED)
        while not rule.is_computed and rule.max_n < 2 * self.max_n:
            if rule.stops(self.walk.h1)[:, 0].sum() >= 1 - beta - tolerance:
                break
            longer = rule.max_n + count * math.ceil(rule.max_n / count / 100)
            rule = SampleLooks(type(self.family)(replace(self.terms, max_n=longer)))
        return rule

    def scores(self, totals: Floats) -> tuple[float, float]:
        walk, n, seen = self.walk, self._worth(totals), self.process.estimate(totals)
        short = walk.deviate(n, seen, walk.h1, not self.rises)
        return walk.deviate(n, seen, walk.h0, self.rises), -short

    def _worth(self, totals: Floats) -> float:
        """In observations that vary as planned."""
        return float(totals[0] / self.dispersion(totals))

    def error(self, totals: Floats) -> float | None:
        if not isinstance(self.walk, NormalWalk):
            return None
        return math.copysign(self.walk.sigma / math.sqrt(self._worth(totals)), self.walk.per_unit)

    def weights_db(self, n: int, upper_z: float, lower_z: float) -> tuple[float, float]:
        tails = scipy.special.ndtr([-upper_z, lower_z - self.drift * math.sqrt(n / self.max_n)])
        least, most = self.walk.fixed_cuts(n, *np.clip(tails, 1e-300, 1 - 1e-15))
        return least * DB_PER_NAT, (least if n == self.max_n else min(most, least)) * DB_PER_NAT

    def stops(self, truth: Any) -> Floats:
        walk, looks = self.walk, self.planned
        if self.is_computed:
            fractions = [n / self.max_n for n in self.sizes]
            stated, drift = (
                walk.deviate(self.max_n, at, walk.h0, self.rises) for at in (walk.h1, truth)
            )
            upper = [look.upper_z for look in looks]
            lower = [
                look.lower_z + (stated - self.drift) * math.sqrt(part)
                for look, part in zip(looks, fractions, strict=True)
            ]
            return chances(fractions, upper, [*np.minimum(lower, upper)[:-1], upper[-1]], drift)
        rng, weights, found = np.random.default_rng(0), np.zeros(TRIALS_SIMULATED), []
        for look, step in zip(looks, np.diff(self.sizes, prepend=0).tolist(), strict=True):
            weights += walk.draw(rng, truth, len(weights), step) * DB_PER_NAT
            high, low = self.weights_db(int(look.n), look.upper_z, look.lower_z)
            found.append((np.sum(weights >= high), np.sum(weights < low)))
            weights = weights[(weights < high) & (weights >= low)]
        return np.asarray(np.array(found) / TRIALS_SIMULATED)

    def truths(self) -> dict[str, Any]:
        return {"h0": self.walk.h0, "half": self.walk.between(0.5), "h1": self.walk.h1}

    @cached_property
    def fixed_n(self) -> int:
        return self.walk.fixed_n(self.tail, self.terms.beta or 0.2)


class ArmLooks(LooksRule):
    family: Arms
    process: Contrasts

    def __init__(self, family: Arms) -> None:
        super().__init__(family)
        self.tail = family.tail(self.terms.alpha or 0)

    def _progress(self, totals: Floats) -> Floats:
        _, information, spread = self.process.scores(totals)
        return np.asarray(self.process.plan.progress(information, spread).min(axis=0))

    def _beyond(self, totals: Floats) -> Floats:
        """Values that vary more than planned leave the stated change harder to rule out."""
        return np.asarray(self.process.lead(totals) - np.sqrt(self._progress(totals)))

    def scores(self, totals: Floats) -> tuple[float, float]:
        return float(self.process.lead(totals)[0]), float(self._beyond(totals)[0])

    def is_broken(self, totals: Floats) -> bool:
        return self.process.is_uneven(totals, CONTRADICTED)

    def has_ruled_out(self, totals: Floats) -> bool:
        enough = 0.8 / (1 + 3 / math.sqrt(totals[0]))  # a small trial's variance is rough
        return self.terms.beta is not None and self._progress(totals)[0] >= enough * self.drift**2

    def error(self, totals: Floats) -> float | None:
        z, information, spread = (float(part[0, 0]) for part in self.process.scores(totals))
        if self.process.parameters > 1 or not spread:
            return None
        way = self.family.way if self.family.margin or z > 0 else -self.family.way
        return way * math.sqrt(spread) / information

    def centre(self, totals: Floats) -> float:
        total, _, _, information = self.process.sums(totals)[:, 0, 0]
        return float(total / information)

    def weights_db(self, n: int, upper_z: float, lower_z: float) -> tuple[float, float]:
        information = np.array([n * self.family.information])
        spread = information * (self.family.variance() or 1)

        def weight_db(z: float) -> float:
            if z <= (-math.inf if self.family.margin else 0):
                return -math.inf
            weight = self.process.plan.weigh(np.array([z]), information, spread)[0]
            return (float(weight) - math.log(self.process.parameters)) * DB_PER_NAT

        return weight_db(upper_z), weight_db(lower_z)

    def stops(self, truth: Any) -> Floats:
        rng, found = np.random.default_rng(0), []
        runs = TRIALS_SIMULATED // self.process.parameters
        totals = np.zeros((1 + 4 * self.process.parameters, runs))
        for look, step in zip(self.planned, np.diff(self.sizes, prepend=0).tolist(), strict=True):
            totals += self.process.leap(rng, truth, step, totals.shape[1])
            high = self.process.lead(totals) >= look.upper_z
            low = self._beyond(totals) <= look.lower_z - self.drift * math.sqrt(look.n / self.max_n)
            low = ~high & (low if look.n < self.max_n else self.terms.beta is not None)
            found.append((high.sum(), low.sum()))
            if not (totals := totals[:, ~(high | low)]).size:
                break
        return np.pad(np.array(found) / runs, [(0, len(self.sizes) - len(found)), (0, 0)])

    def truths(self) -> dict[str, Any]:
        stated = self.family.stated_truths()
        if "h1" in stated:
            half = self.family.scaled(stated["h1"], 0.5)
            return {"h0": stated["h0"], "half": half, "h1": stated["h1"]}
        return stated | {self.family.effect(truth): truth for truth in self.process.effects}

    @cached_property
    def fixed_n(self) -> int | None:
        return self.family.fixed_n(self.terms.alpha or 0, self.terms.beta or 0.2)
