"""Verdicts, estimates after stopping, and sameness however the observations arrive."""

import itertools
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from deciban import DecibanError, plan

COIN = plan("bernoulli", 0.5, 0.6, upper=20, lower=-20)


def watched(made, *columns, **options):
    monitor = made.watch()
    monitor.extend(*columns, **options)
    return monitor


def test_a_barrier_crossed_within_a_batch_stops_there():
    monitor = watched(COIN, [1] * 26 + [0] * 14)
    assert (monitor.verdict, monitor.n, monitor.ignored) == ("h1", 26, 14)
    assert monitor.db == pytest.approx(260 * np.log10(1.2))
    assert monitor.update(0) == "h1"
    assert monitor.n == 26


@pytest.mark.parametrize("made", [COIN, plan("bernoulli", 0.5), plan("mean", 0.5, range=(0, 1))])
@pytest.mark.parametrize("value", [0, 1])
def test_all_wins_or_all_losses_stop_with_finite_weights(made, value):
    result = watched(made, [value] * 100).result()
    assert result.verdict
    assert np.isfinite(result.db)
    assert result.estimate.interval[value] == value


def test_a_tie_with_the_barrier_stops():
    made = plan("bernoulli", "7%", "70%", upper=20, lower=-20)
    monitor = made.watch()
    assert [monitor.update(1), monitor.update(1)] == [None, "h1"]
    assert made.stopping_times(1).h1[1] == pytest.approx(1)


def test_ten_million_trials_as_one_batch():
    monitor = watched(plan("bernoulli", 0.001, 0.002), [20_000], trials=[10**7])
    assert monitor.db == pytest.approx(16798.29, abs=0.005)
    lower, upper = monitor.estimate().interval
    assert 0.0019 < lower < 0.002 < upper < 0.0021


def test_counts_over_an_exposure():
    monitor = watched(plan("poisson", 2, 3, upper=50), [4, 0, 9], trials=[1.5, 0, 2.25])
    ratio = stats.poisson.pmf(13, 3 * 3.75) / stats.poisson.pmf(13, 2 * 3.75)
    assert (monitor.n, monitor.db) == (3.75, pytest.approx(10 * np.log10(ratio)))


def test_at_the_maximum_wald_decides_and_a_mixture_does_not():
    cut = plan("bernoulli", "1/3", "2/3", upper=20, max_n=4)
    assert watched(cut, [1, 1, 0, 1]).verdict == "h1"
    assert watched(cut, [1, 1, 0, 0]).verdict == "h0"
    mixture = watched(plan("bernoulli", 0.5, max_n=4), [1, 0] * 9)
    assert (mixture.verdict, mixture.ending, mixture.n) == (None, "maximum", 4)


def test_the_monitor_stops_just_as_the_plan_computes():
    made = plan("bernoulli", 0.2, 0.7, alpha=0.1, beta=0.1, closed=True)
    wins = length = 0
    for tosses in itertools.product([0, 1], repeat=made.max_n):
        monitor = watched(made, tosses)
        wins, length = wins + (monitor.verdict == "h1"), length + monitor.n
    got = made.performance(0.5)
    assert (got.p_accept_h1, got.mean_n) == pytest.approx(np.array([wins, length]) / 2**made.max_n)


def test_an_early_stop_overstates_the_effect():
    estimate = watched(COIN, [0] * 11 + [1] * 39).estimate()
    assert estimate.naive == 0.78
    assert estimate.adjusted == pytest.approx(0.7652, abs=2e-4)
    assert estimate.interval == pytest.approx((0.637, 0.8786), abs=5e-4)


def test_the_naive_estimate_averages_what_was_seen_under_the_adjusted_one():
    made = plan("normal", 0, -0.5, sigma=1, upper=13, lower=-13)
    estimate = watched(made, [-0.7] * 40).estimate()
    sums = np.random.default_rng(0).normal(estimate.adjusted, 1, (30_000, 150)).cumsum(axis=1)
    n = np.arange(1, 151)
    stop = (np.abs(-0.5 * sums - n / 8) >= 1.3 * np.log(10)).argmax(axis=1)
    naive = sums[np.arange(len(sums)), stop] / n[stop]
    assert naive.mean() == pytest.approx(-0.7, abs=4 * stats.sem(naive))
    assert estimate.adjusted > -0.6


@pytest.mark.parametrize("count", [0, 40, 10**7])
def test_a_stop_at_the_first_count_gives_garwoods_interval(count):
    interval = watched(plan("poisson", 9, 15), [count]).estimate().interval
    lower = stats.gamma.ppf(0.025, count) if count else 0
    assert interval == pytest.approx((lower, stats.gamma.ppf(0.975, count + 1)), rel=1e-4)


def test_the_outlook_is_that_of_a_test_begun_where_this_one_stands():
    result = watched(COIN, [1, 1, 0, 1]).result()
    fresh = plan("bernoulli", 0.5, 0.6, upper=20 - result.db, lower=-20 - result.db)
    assert result.outlook["h1"].performance[:3] == pytest.approx(fresh.performance(0.6)[:3])


def test_a_split_that_contradicts_the_plan_gives_no_verdict():
    rng = np.random.default_rng(0)
    arms = rng.random(5000) < 0.3
    monitor = watched(plan("two-arm"), arms, rng.random(5000) < 0.1 + 0.05 * arms)
    assert (monitor.verdict, monitor.ending) == (None, "split")
    assert "contradicts the planned share of 50%" in str(monitor.result())
    daily = watched(plan("two-arm"), ["A", "B"], [700, 900], trials=[7000, 3000])
    assert (daily.verdict, daily.ending) == (None, "split")


def test_skewed_values_wait_for_a_verdict_and_raise_no_false_alarms():
    rng, made = np.random.default_rng(0), plan("normal", np.exp(2))
    runs = [
        (watched(made, values), made.path(values)) for values in rng.lognormal(0, 2, (100, 500))
    ]
    assert sum(path.max() > 13.02 for _, path in runs) > 50
    assert sum(monitor.verdict == "h1" or monitor.p_value < 0.05 for monitor, _ in runs) <= 5
    assert "all the same" in watched(made, np.zeros(90)).result().hold
    assert watched(made, rng.normal(9, 1, 90)).n == 30


@pytest.mark.parametrize("made", [plan("two-arm"), plan("two-arm", 0.3, 0.33, beta=0.2)])
def test_lost_visitors_leave_no_verdict_even_if_the_test_stopped_before_the_split_showed_it(made):
    rng, withdrawn = np.random.default_rng(0), []
    for _ in range(40):
        arms, bought = rng.random(40_000) < 0.5, rng.random(40_000) < 0.3
        logged = ~arms | bought | (rng.random(40_000) > 0.1)
        monitor = watched(made, arms[logged], bought[logged])
        assert (monitor.verdict, monitor.ending) == (None, "split")
        if monitor.stop == "h1":
            withdrawn.append((monitor.result(), logged.sum()))
    result, n = withdrawn[0]
    assert (result.winner, result.estimate) == (None, None)
    assert f"of all {n:,} units" in str(result)


def test_a_verdict_stands_when_the_traffic_moves_to_the_winner():
    rng = np.random.default_rng(0)
    arms = rng.random(9000) < np.repeat([0.5, 0.95], [3000, 6000])
    result = watched(plan("two-arm"), arms, rng.random(9000) < 0.1 + 0.08 * arms).result()
    assert result.winner == "B"
    assert "changed after the stop" in result.warnings[0]


@pytest.mark.parametrize("ending", [{}, {"closed": True}, {"max_n": 4}])
@pytest.mark.parametrize("exposure", [0.1, 0.35, 1.3])
def test_error_rates_hold_for_rows_of_any_exposure(exposure, ending):
    rng, made = np.random.default_rng(0), plan("poisson", 1, 5, **ending)
    for rate, wrong, limit in [(1, "h1", 0.05), (5, "h0", 0.2)]:
        counts = rng.poisson(rate * exposure, (500, 80))
        errors = sum(made.watch().extend(row, trials=[exposure] * 80) == wrong for row in counts)
        assert errors <= stats.binom.ppf(0.95, 500, limit)


STREAMS = {
    "wald": (COIN, lambda rng, n: [rng.random(n) < 0.55]),
    "closed": (plan("normal", 50, 51, sigma=9, closed=True), lambda rng, n: [rng.normal(50, 9, n)]),
    "faces": (plan("categorical", "3:3:3", "3:2:4", upper=20), lambda r, n: [r.integers(1, 4, n)]),
    "beta": (plan("bernoulli", 0.5), lambda rng, n: [rng.random(n) < 0.58]),
    "wider": (plan("normal", 0, 0.2, sigma=1), lambda rng, n: [rng.normal(0.1, 3, n)]),
    "outliers": (plan("normal", 0, 1, sigma=1, change=900), lambda r, n: [r.standard_t(2, n)]),
    "gamma": (plan("poisson", 2), lambda rng, n: [rng.poisson(2.2, n)]),
    "t": (plan("normal", 0), lambda rng, n: [rng.normal(0.2, 1, n)]),
    "dirichlet": (plan("categorical", "4:3:2"), lambda rng, n: [rng.integers(1, 4, n)]),
    "mean": (plan("mean", 0.46, range=(0, 1)), lambda rng, n: [rng.random(n)]),
    "futility": (
        plan("two-arm", 0.3, 0.45, beta=0.2),
        lambda r, n: [r.integers(0, 2, n), r.random(n) < 0.3],
    ),
    "revenue": (
        plan("two-means", arms="A,B,C"),
        lambda r, n: [a := r.integers(0, 3, n), r.exponential(1 + a)],
    ),
    "fewer": (
        plan("two-arm", 0.5, 0.3, beta=0.2, arms="A,B,C"),
        lambda r, n: [a := r.integers(0, 3, n), r.random(n) < 0.5 - 0.12 * (a == 1)],
    ),
    "no worse": (
        plan("two-arm", 0.8, margin=0.15, beta=0.2, share=0.3),
        lambda r, n: [b := r.random(n) < 0.3, r.random(n) < 0.8 - 0.07 * b],
    ),
    "astray": (plan("two-means"), lambda r, n: [r.random(n) < 0.3, r.normal(size=n)]),
    "margin": (
        plan("two-means", margin=0.3, sigma=1),
        lambda r, n: [r.integers(0, 2, n), r.normal(9, 1, n)],
    ),
    "trial": (plan("bernoulli", 0.5, 0.56, looks=4), lambda rng, n: [rng.random(n) < 0.56]),
    "arms trial": (
        plan("two-means", 0, 0.25, sigma=1, looks=4),
        lambda r, n: [a := r.integers(0, 2, n), r.normal(a / 4)],
    ),
    "change": (
        plan("poisson", 2, 3, change=900),
        lambda r, n: [r.poisson(2 + np.arange(n) // 500)],
    ),
    "arms": (plan("two-arm"), lambda r, n: [b := r.random(n) < 0.5, r.random(n) < 0.3 + 0.15 * b]),
}


def ends_of(estimate):
    ends = estimate.interval or estimate.naive
    return np.array(list(ends.values()) if isinstance(ends, dict) else ends)


@pytest.mark.parametrize("name", STREAMS)
@settings(max_examples=3)
@given(seed=st.integers(0, 999), cuts=st.lists(st.integers(0, 600), min_size=2, max_size=4))
def test_one_at_a_time_in_batches_and_resumed_are_the_same(name, seed, cuts):
    made, draw = STREAMS[name]
    columns = draw(np.random.default_rng(seed), 600)
    whole, single, resumed = watched(made, *columns), made.watch(), made.watch()
    for row in zip(*columns, strict=True):
        single.update(*row)
    for start, stop in itertools.pairwise([0, *sorted(cuts), 600]):
        saved, resumed = resumed.snapshot(), made.watch()
        resumed.resume(saved)
        resumed.extend(*(column[start:stop] for column in columns))
    assert whole.db == pytest.approx(made.path(*columns)[whole.n - 1], abs=1e-9)
    wanted = ends_of(whole.estimate())
    for other in (single, resumed):
        assert (other.verdict, other.n, other.ignored) == (whole.verdict, whole.n, whole.ignored)
        assert other.trace == pytest.approx(whole.trace, abs=1e-9)
        assert other.p_value == pytest.approx(whole.p_value)
        assert ends_of(other.estimate()) == pytest.approx(wanted, abs=1e-8)


@pytest.mark.parametrize(
    "made",
    [
        plan("bernoulli", 0.5, 0.5001, upper=900),
        plan("bernoulli", 0.5, upper=900),
        plan("bernoulli", 0.5, 0.6, change=1e9),
        plan("bernoulli", 0.5, 0.5001, looks=30),
        plan("two-means", upper=900),
    ],
    ids=["wald", "mixture", "change", "trial", "revenue"],
)
def test_memory_stays_constant_over_four_million_observations(made):
    rng, monitor, held = np.random.default_rng(0), made.watch(), []
    tracemalloc.start()
    for _ in range(40):
        monitor.extend(*rng.integers(0, 2, (1 + made.rule.family.has_arms, 100_000), bool))
        held.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert monitor.n == 4 * 10**6
    assert max(held[20:]) < max(held[:10]) + 50_000


@pytest.mark.parametrize(
    "values",
    [
        [True, False, True],
        ["yes", "No", "1"],
        iter([1, 0, 1]),
        pd.Series([1, 0, 1], index=[5, 2, 9], dtype="Int64"),
        pl.Series([True, False, True]),
    ],
    ids=lambda values: type(values).__name__,
)
def test_observations_in_any_container(values):
    assert watched(COIN, values).db == pytest.approx(10 * np.log10(1.2 * 0.8 * 1.2))


@pytest.mark.parametrize("bad", [-1, 0.5, np.nan, np.inf, None, "many"])
@pytest.mark.parametrize("made", [plan("poisson", 2, 3), plan("poisson", 2)], ids=repr)
def test_a_bad_count_is_refused_among_single_updates(made, bad):
    monitor = made.watch()
    monitor.update(2)
    with pytest.raises(DecibanError):
        monitor.update(bad)
    monitor.update(3)
    assert (monitor.n, monitor.db) == (2, pytest.approx(made.path([2, 3])[-1]))


@pytest.mark.parametrize("bad", [7, -1, 0.5, np.nan, np.inf, None, "maybe", 10**400, [1]])
def test_a_bad_value_is_refused_and_changes_nothing(bad):
    monitor = watched(COIN, [1, 1])
    with pytest.raises(DecibanError, match="observation 2"):
        monitor.extend([1, bad, 0])
    with pytest.raises(DecibanError):
        monitor.update(bad)
    assert (monitor.n, monitor.db) == (2, pytest.approx(20 * np.log10(1.2)))
