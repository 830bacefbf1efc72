import math

import numpy as np
import pytest
from sklearn.isotonic import IsotonicRegression

from deciban.report.figures import draw
from deciban.stats import benefit, validation
from deciban.stats.ranking import Ranking


def ranked(nats, positive):
    scores, at = np.unique(nats, return_inverse=True)
    return Ranking(scores, *(np.bincount(at, own) for own in (~positive, positive)))


def cases(seed, size=150, boldness=1.0):
    positive = np.arange(size) % 3 == 0
    return boldness * np.random.default_rng(seed).normal(4 * positive - 2, 2).round(1), positive


@pytest.mark.parametrize(("seed", "boldness"), [(0, 1), (1, 3), (2, 0.3), (3, -1)])
def test_the_bounds_are_where_acting_on_the_weights_starts_to_lose(seed, boldness):
    nats, positive = cases(seed, boldness=boldness)
    ill, well = np.append(nats[positive], -np.inf), np.append(nats[~positive], np.inf)
    steps = np.arange(0.001, 30, 0.002)

    def loses(t):
        return np.mean(ill <= t) + math.exp(t) * np.mean(well > t) > min(1, math.exp(t))

    found = validation.empirical_bounds(ranked(nats, positive))
    assert found == pytest.approx([next(filter(loses, s)) for s in (-steps, steps)], abs=0.003)


def test_classes_that_never_overlap_support_about_their_size():
    nats, positive = np.repeat([-50.0, 50], [99, 9]), np.arange(108) >= 99
    assert np.exp(validation.empirical_bounds(ranked(nats, positive))) == pytest.approx(
        [0.1 / 0.99, 0.9 / 0.01]
    )


def test_recalibration_is_isotonic_regression():
    nats, positive = cases(4)
    ranking = ranked(nats, positive)
    chance = IsotonicRegression().fit(nats, positive).predict(ranking.scores)
    odds = np.exp(np.clip(validation.recalibrated(ranking), -50, 50)) / 2
    assert odds / (1 + odds) == pytest.approx(chance, abs=1e-9)


def test_a_last_violator_pools_a_long_rising_run():
    chance = np.append(np.linspace(0.1, 0.9, 500), 0)
    cases = np.append(np.ones(500), 300)
    ranking = Ranking(np.arange(501.0), cases * (1 - chance), cases * chance)
    fitted = IsotonicRegression().fit_transform(ranking.scores, chance, sample_weight=cases)
    odds = np.exp(validation.recalibrated(ranking)) * 250 / 550
    assert odds / (1 + odds) == pytest.approx(fitted)


def test_cross_entropy_is_the_log_loss_at_each_prior():
    nats, positive = cases(5)
    ranking, chance = ranked(nats, positive), 1 / (1 + 2 * np.exp(-nats))
    loss = -np.log2(np.where(positive, chance, 1 - chance)).mean()
    found = validation.cross_entropy(ranking.scores, ranking.shares, np.log([0.5]))
    assert found == pytest.approx([loss])


def test_net_benefit_counts_the_cases_acted_on():
    nats, positive = cases(6)
    at = benefit.thresholds(1 / 3)
    acts = 1 / (1 + 2 * np.exp(-nats)) >= at[:, None]
    expected = (acts & positive).mean(axis=1) - (acts & ~positive).mean(axis=1) * at / (1 - at)
    assert benefit.benefit_of_weights(ranked(nats, positive), 1 / 3, at) == pytest.approx(expected)


@pytest.mark.parametrize("kind", ["ece", "pav"])
def test_the_plots_survive_infinite_weights(kind):
    nats, positive = cases(7)
    nats[:3] = -np.inf, np.inf, -np.inf
    assert "NaN" not in draw(f"plots.{kind}", ranked(nats, positive))
