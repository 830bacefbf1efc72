"""Arms compared by their own spread: against plain sums, and by seeded simulation."""

import numpy as np
import pytest
from scipy import integrate, stats

from deciban import plan

DB = 10 / np.log(10)


def revenue(rng, n, share=0.5, lift=0.0, spread=1.2):
    in_b = rng.random(n) < share
    return in_b, (rng.random(n) < 0.08 * (1 + lift * in_b)) * rng.lognormal(3, spread, n)


def visitors(rng, n, rates):
    arms = rng.integers(0, len(rates), n)
    return arms, rng.random(n) < np.take(rates, arms)


def run(made, draw, runs):
    rng, monitors = np.random.default_rng(1), [made.watch() for _ in range(runs)]
    for monitor in monitors:
        monitor.extend(*draw(rng))
    return monitors


def found(monitors):
    return sum(monitor.verdict == "h1" for monitor in monitors)


def test_the_weight_is_a_mixture_over_the_plain_sums():
    arms, values = revenue(np.random.default_rng(0), 3000, share=0.3, lift=0.5)
    total = squares = expected = 0
    for at in range(1, 3000):
        residual = values[at] - values[:at].mean()
        total += (payoff := (arms[at] - 0.3) * residual)
        squares, expected = squares + payoff**2, expected + 0.21 * residual**2
    z, information = total / max(squares, expected) ** 0.5, 0.21 * 3000

    def ratio(effect):
        scale = 2 / (2 * (20**2 + 0.21 * 2**2)) ** 0.5
        prior = stats.norm.pdf(effect, 0, scale) * (0.2 + 0.8 * (effect / scale) ** 2)
        return stats.norm.pdf(z, effect * information**0.5) / stats.norm.pdf(z) * prior

    made = plan("two-means", 3, 5, sigma=20, share=0.3)
    assert made.path(arms, values)[-1] == pytest.approx(
        np.log(integrate.quad(ratio, -1, 1)[0]) * DB
    )
    assert made.path(arms, 1e6 - 50 * values) == pytest.approx(made.path(arms, values), abs=1e-6)


@pytest.mark.parametrize("made", [plan("two-means"), plan("two-means", 3.3, 3.96, sigma=24)])
def test_the_interval_leaves_0_just_when_the_test_stops(made):
    data, monitor = revenue(np.random.default_rng(0), 200_000, lift=0.3), made.watch()
    monitor.extend(*data)
    before, at = (made.intervals(*(x[:n] for x in data))[0] for n in (monitor.n - 1, monitor.n))
    assert before[-1] <= 0 < at[-1]


def test_false_alarms_hold_with_a_planned_effect_however_long_the_test():
    found_by_chance = plan("two-means", 0, 0.1, sigma=1, max_n=10**9).performance((0, 0))
    assert 0.04 < found_by_chance.p_accept_h1 < 0.058


def test_heavy_tails_and_a_small_arm_raise_no_false_alarms():
    monitors = run(
        plan("two-means", share=0.1), lambda rng: revenue(rng, 8000, 0.1, spread=1.8), 200
    )
    assert found(monitors) <= 10


@pytest.mark.parametrize(("rate", "least", "most"), [(0.1, 0.02, 0.07), (0.12, 0.76, 0.86)])
def test_a_test_that_ends_either_way_does_as_its_plan_says(rate, least, most):
    made = plan("two-arm", 0.1, 0.12, beta=0.2)
    rng, planned = np.random.default_rng(1), made.performance(rate)
    monitors = [made.watch() for _ in range(500)]
    for monitor in monitors:
        while not monitor.ending:
            monitor.extend(*visitors(rng, 6000, [0.1, rate]))
    lengths = [monitor.n for monitor in monitors]
    assert least < found(monitors) / 500 < most
    assert planned.mean_n == pytest.approx(np.mean(lengths), abs=3 * stats.sem(lengths))
    assert planned.mean_n < 0.72 * 7682
    assert all(
        (monitor.p_value <= 0.05) == (monitor.verdict == "h1")
        for monitor in monitors
        if not 0.048 < monitor.p_value <= 0.05
    )


@pytest.mark.parametrize(
    "more", [{}, {"h0": 0.1}, {"h0": 0.1, "beta": 0.2}, {"h0": 0.1, "looks": 3}]
)
def test_a_loss_of_the_whole_margin_is_seldom_accepted_and_no_loss_usually_is(more):
    made = plan("two-arm", margin=0.03, **more)
    assert found(run(made, lambda rng: visitors(rng, 9000, [0.1, 0.07]), 200)) <= 15
    assert found(run(made, lambda rng: visitors(rng, 9000, [0.1, 0.1]), 60)) >= 42


def test_alpha_holds_over_all_arms_and_the_control_wins_only_against_them_all():
    made = plan("two-arm", arms="A,B,C,D", alpha=0.2)
    assert found(run(made, lambda rng: visitors(rng, 8000, [0.3] * 4), 100)) <= 20
    made = plan("two-arm", arms="A,B,C,D")
    for rates, winner in [
        ([0.3, 0.1, 0.4, 0.3], "C"),
        ([0.3, 0.2, 0.1, 0.2], "A"),
        ([0.3, 0.1, 0.3, 0.3], None),
    ]:
        assert (
            run(made, lambda rng, rates=rates: visitors(rng, 9000, rates), 1)[0].result().winner
            == winner
        )


def test_a_covariate_shortens_the_test_however_wild_it_is_at_first():
    rng, made, lengths = np.random.default_rng(0), plan("two-means", 0, 0.2, sigma=2), np.zeros(2)
    for _ in range(30):
        arms, before = rng.integers(0, 2, 30_000), 1e6 + rng.lognormal(0, 1, 30_000)
        values = before + rng.normal(0.2 * arms)
        for at, covariate in enumerate([before, None]):
            monitor = made.watch()
            monitor.extend(arms, values, covariate=covariate)
            lengths[at] += monitor.n
    assert lengths[0] < 0.45 * lengths[1]


def test_intervals_of_the_difference_and_the_lift_cover_at_the_stop():
    results = [
        one.result()
        for one in run(plan("two-means"), lambda rng: revenue(rng, 60_000, lift=0.6), 80)
    ]
    results = [one for one in results if one.ending != "split"]
    assert len(results) > 77
    difference = 0.6 * 0.08 * np.exp(3 + 1.2**2 / 2)
    assert (
        sum(not one.estimate.interval[0] < difference < one.estimate.interval[1] for one in results)
        <= 4
    )
    assert sum(not one.lift.interval[0] < 0.6 < one.lift.interval[1] for one in results) <= 4


def uneven(rng, n, rates):
    in_b = rng.random(n) < 0.1
    return in_b, rng.random(n) < np.take(rates, in_b.astype(int))


def test_a_small_arm_that_varies_more_keeps_both_error_rates():
    made = plan("two-arm", 0.99, margin=0.02, share=0.1, beta=0.2)
    assert found(run(made, lambda rng: uneven(rng, 9000, [0.99, 0.97]), 200)) <= 14
    made = plan("two-arm", 0.01, 0.04, share=0.1, beta=0.2)
    assert found(run(made, lambda rng: uneven(rng, 16_000, [0.01, 0.04]), 200)) >= 152


def test_a_loss_that_lies_in_rare_large_values_is_seldom_accepted():
    def draw(rng):
        in_b, values = revenue(rng, 20_000, spread=1.8)
        return in_b, values * (1 - 0.3 * in_b)

    assert found(run(plan("two-means", margin=0.3 * 0.08 * np.exp(4.62)), draw, 200)) <= 14


@pytest.mark.parametrize(
    ("rates", "winner"), [([0.3, 0.2], "B"), ([0.3, 0.4], "A"), ([0.3, 0.3, 0.18], "C")]
)
def test_a_plan_that_hopes_for_a_fall_finds_the_lowest_arm(rates, winner):
    made = plan("two-arm", 0.3, 0.2, beta=0.05, arms=list("ABC"[: len(rates)]))
    result = run(made, lambda rng: visitors(rng, 9000, rates), 1)[0].result()
    assert result.winner == winner
    assert f"“{winner}” has a lower rate" in str(result)
    assert made.to_dict()["h1"]["p_accept_h1"] > 0.94


def test_a_gain_that_lies_in_rare_large_values_is_not_ruled_out_before_they_come():
    def draw(rng):
        in_b, values = revenue(rng, 14_000)
        return in_b, values * (1 + 0.5 * in_b)

    monitors = run(plan("two-means", 3.3, 4.95, sigma=24, beta=0.2), draw, 300)
    missed = [monitor.n for monitor in monitors if monitor.verdict == "h0"]
    assert len(missed) <= 0.2 * 300
    assert min(missed) > 4000
