import math
from fractions import Fraction

import mpmath
import numpy as np
import pytest
from scipy import optimize, stats

from deciban.stats import intervals

CRITICAL = stats.chi2.ppf(0.95, 1)


def least(function, low, high):
    return optimize.minimize_scalar(function, bounds=(low, high), options={"xatol": 1e-13}).x


@pytest.mark.parametrize(("seen", "size"), [(0, 1), (1, 1), (3, 20), (670, 744), (1, 10**8)])
def test_proportions_agree_with_scipy(seen, size):
    for ours, method in [(intervals.wilson, "wilson"), (intervals.clopper_pearson, "exact")]:
        theirs = stats.binomtest(seen, size).proportion_ci(method=method)
        assert ours(seen, size).interval == pytest.approx(tuple(theirs), rel=1e-6, abs=1e-11)


@pytest.mark.parametrize("cells", [(17, 20, 4, 20), (0, 9, 5, 7), (6, 6, 6, 6), (5, 9, 0, 30)])
def test_koopman_ends_are_where_pearsons_test_turns(cells):
    x, m, y, n = cells
    ends = [end for end in intervals.koopman(*cells).interval if 0 < end < math.inf]
    assert ends
    for ratio in ends:
        q = least(
            lambda q, r=ratio: -stats.binom.logpmf([x, y], [m, n], [r * q, q]).sum(),
            0,
            min(1, 1 / ratio),
        )
        fitted = np.array([m * ratio * q, m * (1 - ratio * q), n * q, n * (1 - q)])
        chi_square = (([x, m - x, y, n - y] - fitted) ** 2 / fitted).sum()
        assert chi_square == pytest.approx(CRITICAL, rel=1e-4)


@pytest.mark.parametrize(
    "cells", [(17, 3, 4, 16), (5, 0, 3, 9), (0, 4, 4, 0), (10**8, 1, 2, 10**8)]
)
def test_cornfield_ends_are_where_pearsons_test_turns(cells):
    a, b, c, d = cells
    ends = [end for end in intervals.cornfield(*cells).interval if 0 < end < math.inf]
    assert ends
    with mpmath.workdps(60):
        for ratio in map(mpmath.mpf, ends):
            roots = mpmath.polyroots(
                [a * d - ratio * b * c, -(a + d) - ratio * (b + c), 1 - ratio],
                500,
                extraprec=500,
                asc=True,
            )
            (shift,) = (s for s in roots if min(a - s, b + s, c + s, d - s) > 0)
            chi_square = shift**2 * sum(1 / x for x in (a - shift, b + shift, c + shift, d - shift))
            assert float(chi_square) == pytest.approx(CRITICAL, rel=1e-6)


@pytest.mark.parametrize("cells", [(29, 81, 608), (0, 0, 20), (7, 0, 30)])
def test_tango_ends_are_where_pearsons_test_turns(cells):
    b, c, n = cells
    counts = np.array([b, c, n - b - c])
    for gap in intervals.tango(*cells).interval:

        def shares(q, gap=gap):
            return np.array([q + gap, q, 1 - 2 * q - gap])

        q = least(lambda q: -counts @ np.log(shares(q)), max(0, -gap), (1 - gap) / 2)
        chi_square = ((counts - n * shares(q)) ** 2 / (n * shares(q))).sum()
        assert chi_square == pytest.approx(CRITICAL, rel=1e-4)


@pytest.mark.parametrize(("b", "c"), [(0, 0), (0, 5), (29, 81), (46, 44), (3, 4)])
def test_mcnemar_is_the_exact_binomial_tail(b, c):
    tail = Fraction(sum(math.comb(b + c, k) for k in range(min(b, c) + 1)), 2 ** (b + c))
    assert intervals.mcnemar_p(b, c) == pytest.approx(float(min(1, 2 * tail)), rel=1e-12)


@pytest.mark.parametrize("size", [10**5, 10**8, 10**12])
def test_mcnemar_with_large_counts(size):
    more = size + 3 * math.isqrt(size)
    expected = 2 * stats.binom.cdf(size, size + more, 0.5)
    assert intervals.mcnemar_p(size, more) == pytest.approx(expected, rel=1e-5)


def test_log_intervals_give_way_to_score_intervals_at_a_zero():
    assert intervals.katz(5, 9, 0, 30) == intervals.koopman(5, 9, 0, 30)
    assert intervals.woolf(5, 0, 3, 9) == intervals.cornfield(5, 0, 3, 9)
    spread = math.exp(1.959964 * math.sqrt(1 / 17 + 1 / 3 + 1 / 4 + 1 / 16))
    assert intervals.woolf(17, 3, 4, 16).interval == pytest.approx(
        (68 / 3 / spread, 68 / 3 * spread)
    )


@pytest.mark.parametrize(("fewer", "more"), [(0.4, 7.3), (12.5, 30.25), (4e6, 4.004e6)])
def test_mcnemar_with_expected_counts(fewer, more):
    expected = 2 * stats.beta.cdf(0.5, more, fewer + 1)
    assert intervals.mcnemar_p(fewer, more) == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize("shape", [(2, 2), (3, 2), (4, 2), (5, 4), (60, 60)])
def test_homogeneity_is_pearsons_test(shape):
    counts = np.random.default_rng(0).poisson(np.linspace(15, 25, math.prod(shape))).reshape(shape)
    expected = stats.chi2_contingency(counts, correction=False).pvalue
    assert intervals.homogeneity_p(counts, np.zeros(shape)) == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize("tail", [0.05, 0.01])
def test_the_mean_square_quantile_is_near_the_exact_one(tail):
    freedom = np.array([1.0, 2, 9, 500])
    found = intervals.mean_square_quantile(stats.norm.isf(tail), freedom)
    assert found == pytest.approx(stats.chi2.isf(tail, freedom) / freedom, rel=0.03)
