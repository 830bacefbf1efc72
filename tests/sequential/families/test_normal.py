"""Values that are not normal, or vary more than the plan's deviation, by seeded simulation."""

from pathlib import Path

import numpy as np
import pytest

from deciban import load_plan, plan, watch

STORED = Path(__file__).parents[1] / "stored"


def lognormal(runs, n, spread=1.0):
    """Of mean 0 and deviation 1."""
    values, growth = np.random.default_rng(0).lognormal(0, spread, (runs, n)), np.exp(spread**2)
    return (values - growth**0.5) / (growth * (growth - 1)) ** 0.5


def watched(made, values):
    monitor = made.watch()
    monitor.extend(values)
    return monitor


@pytest.mark.parametrize(("h1", "spread"), [(None, 1), (None, 1.5), (0.2, 1), (0.5, 1)])
def test_skewed_values_raise_no_more_false_alarms_than_stated(h1, spread):
    made, runs = plan("normal", 0, h1, sigma=1), lognormal(800, 600, spread)
    assert np.mean([watched(made, values).verdict == "h1" for values in runs]) < 0.04


def test_normal_values_seldom_wait():
    made, waited = plan("normal", 0, 0.5, sigma=1), 0
    for values in np.random.default_rng(0).normal(0.5, 1, (400, 200)):
        path = made.path(values)
        first = np.argmax((path >= made.upper_db) | (path <= made.lower_db)) + 1
        waited += watched(made, values).n != first
    assert waited <= 12


def test_values_that_vary_more_than_planned_count_for_less():
    values, made = np.tile([-2.5, 3.5], 200), plan("normal", 0, sigma=1)
    early = watched(made, values[:60]).result()
    assert (early.verdict, early.db > made.upper_db) == (None, True)
    assert "vary 3 times as much as the plan says" in str(early)
    assert early.estimate.interval[0] < 0
    assert watched(made, values).n > 300
    trial = plan("normal", 0, 0.5, sigma=1, looks=1)
    z = values[: trial.max_n].mean() / values[: trial.max_n].std(ddof=1) * trial.max_n**0.5
    assert watched(trial, values).looks[0].z == pytest.approx(z)


def test_an_outlier_is_no_change_but_a_leap_is():
    made, calm = plan("normal", 0, 1, sigma=1, change=930), [0.3, -0.3] * 20
    assert watched(made, [*calm, 9, *calm]).verdict is None
    assert watched(made, [*calm, 9, 9, 9]).n == 42


def test_a_stored_state_without_squares_carries_on(tmp_path):
    state, made = tmp_path / "state.json", load_plan(STORED / "plan-4.json")
    state.write_bytes((STORED / "state-3.json").read_bytes())
    values = [9.5, 12.0, 14.5, 8.0, 11.0]
    found = watch(made, {"x": values}, state=state)
    assert (found.n, found.db) == (5, pytest.approx(made.path(values)[-1]))
