"""Sums about a test whose accuracy is given: a survey's true prevalence, and a study's size."""

import math
from dataclasses import dataclass

import numpy as np

from deciban.core import formatting as fmt
from deciban.core.notation import MAX_COUNT, Chance
from deciban.core.scale import DB_PER_NAT, Z95, Floats, db_to_probability
from deciban.stats.estimate import Estimate
from deciban.stats.intervals import wilson
from deciban.stats.search import edge, first_true
from deciban.study.inputs import POSITIVES, SENSITIVITY, WITHIN

ASSURANCE = 0.9
_IMPOSSIBLE = 3.3  # standard errors, beyond what any prevalence could give


@dataclass(frozen=True)
class PrevalenceSurvey:
    prevalence: Estimate
    apparent: Estimate
    sensitivity: Estimate
    specificity: Estimate
    belief: Estimate
    """The prevalence; or, where that reaches 0% or 100%, a posterior that stops short."""

    def estimates(self) -> dict[str, Estimate]:
        return {name: found for name, found in vars(self).items() if name != "belief"}


def survey_of(positive: Chance, sensitivity: Chance, specificity: Chance) -> PrevalenceSurvey:
    """Rogan and Gladen's (1978) estimate.

    Its interval holds each prevalence under which the share of positives is as expected, with the
    errors of all three shares recovered from their own intervals (Zou and Donner 2008).
    """
    given = [_estimate(chance) for chance in (positive, sensitivity, specificity)]
    shares, lows, highs = np.array([estimate.numbers() for estimate in given]).T
    seen, true, false = shares[0], shares[1], 1 - shares[2]
    if true <= false:
        what = "a test tells nothing of prevalence unless its two rates sum to over 100%"
        raise SENSITIVITY.error(what, "check the sensitivity and specificity")
    below, above = (shares - lows) / Z95, (highs - shares) / Z95

    def misfit(p: Floats | float) -> Floats:
        """In standard errors."""
        excess = seen - p * true - (1 - p) * false
        too_many = below[0] ** 2 + (p * above[1]) ** 2 + ((1 - p) * below[2]) ** 2
        too_few = above[0] ** 2 + (p * below[1]) ** 2 + ((1 - p) * above[2]) ** 2
        variance = np.where(excess > 0, too_many, too_few)
        return np.asarray(np.abs(excess) / np.sqrt(variance + 1e-300))

    value = float(np.clip((seen - false) / (true - false), 0, 1))
    if misfit(value) > _IMPOSSIBLE:
        what = (
            f"whatever the prevalence, this test is positive from {fmt.percent(false, 3)} to "
            f"{fmt.percent(true, 3)} of the time, not {fmt.percent(seen, 3)}"
        )
        raise POSITIVES.error(what, "check the test's rates, or give their uncertainty: 95 of 100")
    # Past an end of the scale, distances count from that end, so the interval keeps its width.
    limit = math.hypot(Z95, misfit(value))
    low, high = (edge(value, end, lambda p: bool(misfit(p) > limit)) for end in (0, 1))
    belief = found = Estimate.around(value, low, high, "Rogan-Gladen, MOVER")
    if low <= 0 or high >= 1:
        grid = np.linspace(low - 3 * (value - low), high + 3 * (high - value), 20_001).clip(0, 1)
        grid = np.unique(grid)[1:-1]
        mass = np.exp(-(misfit(grid) ** 2) / 2).cumsum()
        middle, low, high = np.interp([0.5, 0.025, 0.975], mass / mass[-1], grid)
        belief = Estimate.around(middle, low, high, "posterior from a flat prior")
    return PrevalenceSurvey(found, given[0], given[1], given[2], belief)


def _estimate(chance: Chance) -> Estimate:
    if chance.counts:
        return wilson(*chance.counts)
    low, high = (db_to_probability(DB_PER_NAT * x) for x in chance.interval or [chance.logit] * 2)
    if chance.is_exact:
        return Estimate.around(chance.value, chance.value, chance.value, "taken as exact")
    return Estimate.around(chance.value, low, high, "as given")


@dataclass(frozen=True)
class Recruitment:
    subjects: int
    subjects_to_be_sure: int
    """Enough for a 90% chance that each group is as large as it needs to be."""
    with_condition: int
    without_condition: int
    sensitivity: float | None
    specificity: float | None
    prevalence: float | None
    within: float


def recruitment_for(
    sensitivity: float | None, specificity: float | None, prevalence: float | None, within: float
) -> Recruitment:
    """Buderer's (1996) sum, for the Wilson intervals that a study reports."""
    if within >= 0.5:
        raise WITHIN.error("an interval that reaches 50% either way says nothing", "try 5%")
    ill, well = _group_size(sensitivity, within), _group_size(specificity, within)
    subjects = sure = ill + well
    if prevalence is not None:
        from scipy.special import betainc

        groups = [(n, share) for n, share in ((ill, prevalence), (well, 1 - prevalence)) if n]
        expected = _feasible(max(size / share for size, share in groups))

        def is_sure(n: int) -> bool:
            # With at least ill + well subjects, the two groups cannot both fall short.
            short = sum(1 - betainc(float(size), n - size + 1.0, share) for size, share in groups)
            return bool(short <= 1 - ASSURANCE)

        subjects = math.ceil(expected - 1e-9)
        sure = first_true(is_sure, subjects, least=subjects)
    return Recruitment(subjects, sure, ill, well, sensitivity, specificity, prevalence, within)


def _group_size(rate: float | None, within: float) -> int:
    if rate is None:
        return 0

    def is_enough(size: int) -> bool:
        _, low, high = wilson(rate * size, size).numbers()
        return high - low <= 2 * within

    guess = Z95**2 * max(rate * (1 - rate), within / 2) / max(within, 1e-100) ** 2
    return first_true(is_enough, int(_feasible(guess)), least=1)


def _feasible(subjects: float) -> float:
    if subjects > MAX_COUNT:
        raise WITHIN.error(f"this needs over {MAX_COUNT:.0e} subjects", "widen it")
    return subjects
