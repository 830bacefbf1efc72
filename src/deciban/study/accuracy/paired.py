"""Several tests on the same people: which is better, and how much they count the same evidence."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from deciban.core.scale import DB_PER_NAT, Z95, Floats, log
from deciban.stats import roc
from deciban.stats.estimate import Estimate
from deciban.stats.intervals import mcnemar_p, tango
from deciban.study.accuracy.measures import (
    DRAWS,
    JEFFREYS,
    Methods,
    OutcomeWeight,
    weigh_outcomes,
    with_counts,
)

MAX_COMBINATIONS = 4096
FULL_CELL = 20
"""A combination of results that this many subjects had speaks for itself."""
_MOST_DRAWN = 2_000_000


class PairedComparison(NamedTuple):
    """Differences are the first test minus the second, among those who had both."""

    tests: tuple[str, str]
    subjects: int
    differences: dict[str, Estimate]
    p_values: dict[str, float | None]

    def to_dict(self) -> dict[str, Any]:
        found: dict[str, Any] = {"tests": list(self.tests), "subjects": self.subjects}
        for measure, difference in self.differences.items():
            found[f"{measure}_difference"] = difference.to_dict()
            found[f"{measure}_p"] = self.p_values[measure]
        return found


class Combination(NamedTuple):
    """One result of each test. `overcount_db` is the summed weight minus the joint one.

    It `is_clear` of 0 if it stays so after allowing for the number of combinations (Bonferroni).
    """

    results: tuple[str, ...]
    joint: OutcomeWeight
    summed_db: float | None
    overcount_db: Estimate
    is_clear: bool

    def to_dict(self) -> dict[str, Any]:
        return {
            "results": list(self.results),
            "with_condition": self.joint.ill,
            "without_condition": self.joint.well,
            "joint_db": self.joint.db.to_dict(),
            "summed_db": self.summed_db,
            "overcount_db": self.overcount_db.to_dict(),
            "is_clear": self.is_clear,
        }


def compare_binary(tests: tuple[str, str], counts: Floats) -> PairedComparison:
    """From counts by first result, second result and truth; positive and ill come first."""
    differences: dict[str, Estimate] = {}
    p_values: dict[str, float | None] = {}
    # A negative result is the right one for the well, so their table is read in reverse.
    for measure, table in (("sensitivity", counts[..., 0]), ("specificity", counts[::-1, ::-1, 1])):
        first_only, second_only, size = map(float, (table[0, 1], table[1, 0], table.sum()))
        nobody = Estimate.undefined("no subject in this group had both tests")
        differences[measure] = tango(first_only, second_only, size) if size else nobody
        p_values[measure] = mcnemar_p(first_only, second_only) if size else None
    return PairedComparison(tests, int(counts.sum()), differences, p_values)


def compare_areas(
    tests: tuple[str, str], scores: Sequence[Floats], ill: NDArray[np.bool_], weights: Floats
) -> PairedComparison:
    """DeLong's (1988) comparison of two scores of the same subjects, both higher when ill."""
    difference, p_value = Estimate.undefined("too few subjects had both tests"), None
    if min(weights[ill].sum(), weights[~ill].sum()) > 1:
        gaps = _placed(scores[0], ill, weights) - _placed(scores[1], ill, weights)
        value = float(np.average(gaps[ill], weights=weights[ill]))
        error = math.sqrt(sum(_variance_of_mean(gaps[g] - value, weights[g]) for g in (ill, ~ill)))
        difference = Estimate.undefined("the tests differ alike in every subject, or not at all")
        if error > 1e-12:
            low, high = max(value - Z95 * error, -1), min(value + Z95 * error, 1)
            difference = Estimate.around(value, low, high, "DeLong")
            p_value = math.erfc(abs(value) / (error * math.sqrt(2)))
    return PairedComparison(tests, int(weights.sum()), {"auc": difference}, {"auc": p_value})


def _variance_of_mean(deviations: Floats, weights: Floats) -> float:
    return float(np.average(deviations**2, weights=weights) / (weights.sum() - 1))


def _placed(scores: Floats, ill: NDArray[np.bool_], weights: Floats) -> Floats:
    (_, ill_below, well_below), ranks = roc.ranked(scores, ill, weights)
    of_ill, of_well = roc.placements(ill_below, well_below, ill_below[-1], well_below[-1])
    return np.asarray(np.where(ill, of_ill[ranks], of_well[ranks]))


class Correlation(NamedTuple):
    """Of two tests' ranked results within the groups, each ranked towards the condition."""

    tests: tuple[str, str]
    value: float
    p_value: float


def correlate(tests: tuple[str, str], counts: Floats) -> Correlation:
    """Mantel's (1963) test, from counts by first result, second result and truth."""
    products, variance, scale = 0.0, 0.0, 0.0
    for table in (counts[..., 0], counts[..., 1]):
        if (size := float(table.sum())) <= 1:
            continue
        shares = table.sum(axis=1) / size, table.sum(axis=0) / size
        first, second = (np.cumsum(own) - own / 2 - 0.5 for own in shares)
        spreads = float((shares[0] @ first**2) * (shares[1] @ second**2))
        products += float(first @ table @ second)
        variance += size**2 / (size - 1) * spreads
        scale += size * math.sqrt(spreads)
    if variance < 1e-12:
        return Correlation(tests, 0.0, 1.0)
    return Correlation(tests, products / scale, math.erfc(abs(products) / math.sqrt(2 * variance)))


def combine(
    outcomes: Sequence[Sequence[str]],
    counts: Floats,
    shown: Floats,
    methods: Methods,
    level: float,
) -> list[Combination]:
    """Each combination that was seen, from counts by every test's result and then by truth.

    `shown` are the counts to print, which differ if `counts` are corrected or discounted.
    `level` is the chance of a false claim that all the combinations share.
    """
    cells = np.argwhere(counts.sum(axis=-1))
    seen = counts[tuple(cells.T)]
    results = [tuple(names[i] for names, i in zip(outcomes, cell, strict=True)) for cell in cells]
    names = [", ".join(result) for result in results]
    joint = weigh_outcomes(names, seen[:, 0].tolist(), seen[:, 1].tolist(), methods)
    joint = with_counts(joint, shown[tuple(cells.T)])
    with np.errstate(invalid="ignore"):
        ill, well = (_summed_logs(group[:, None] * 1.0, cells, 0.0)[:, 0] for group in seen.T)
        summed = DB_PER_NAT * (ill - well)
    draws = _overcount_draws(seen, cells)
    tail = draws.shape[1] // 40
    ends = np.sort(draws)[:, [tail, ~tail]].tolist()  # quicker than `quantile`, to run and to load
    scores = np.abs(draws.mean(axis=1)) / (draws.std(axis=1) + 1e-9)
    found = []
    for at, db in enumerate(summed.tolist()):
        overcount = _overcount(db, joint[at], *ends[at])
        is_rare = math.erfc(scores[at] / math.sqrt(2)) < level / len(cells)
        is_clear, summed_db = is_rare and overcount.excludes(0), None if math.isnan(db) else db
        found.append(Combination(results[at], joint[at], summed_db, overcount, is_clear))
    return found


def _overcount(summed_db: float, joint: OutcomeWeight, low: float, high: float) -> Estimate:
    if not math.isfinite(summed_db) or joint.db.value is None:
        return Estimate.undefined("one of these results alone was never seen in one group")
    return Estimate.around(summed_db - joint.db.value, low, high, JEFFREYS)


def _summed_logs(sizes: Floats, cells: NDArray[np.intp], own: Floats | float) -> Floats:
    """For each cell, the log of the product of its margins' shares, with `own` added to it."""
    total = sizes.sum(axis=0) + own
    logs = np.zeros_like(sizes)
    for results in cells.T:
        margins = np.array([sizes[results == r].sum(axis=0) for r in range(results.max() + 1)])
        logs += log((margins[results] + own) / total)
    return logs


def _overcount_draws(seen: Floats, cells: NDArray[np.intp]) -> Floats:
    """Joint and summed weights come from the same Dirichlet draws, so their errors cancel.

    Each cell is judged with Jeffreys' 1/2 on itself. The others share two subjects' worth, or the
    prior would swamp the margins of a sparse table.
    """
    shape = (len(cells), min(DRAWS, max(_MOST_DRAWN // len(cells), 1000)))
    random, shared = np.random.default_rng(0), min(0.5, 2 / len(cells))
    excess = []
    for group in seen.T:
        sizes = random.standard_gamma(group[:, None] + shared, shape)
        own = random.standard_gamma(0.5 - shared, shape[1])
        joint = log((sizes + own) / (sizes.sum(axis=0) + own))
        excess.append(_summed_logs(sizes, cells, own) - joint)
    draws: Floats = DB_PER_NAT * (excess[0] - excess[1])
    return draws
