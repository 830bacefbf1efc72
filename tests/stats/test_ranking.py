import numpy as np
import pytest
from scipy.special import expit

from deciban.stats.ranking import Ranking


@pytest.mark.parametrize(("slope", "outlier"), [(0.7, 5.0), (40.0, 5.0), (0.7, 1e7)])
def test_the_line_through_many_scores_solves_the_likelihood_equations(slope, outlier):
    random = np.random.default_rng(0)
    scores = np.append(np.sort(random.normal(size=20_000)), outlier)
    positive = np.append(random.random(20_000) < expit(slope * scores[:-1] - 2), False) * 1.0
    level, found = Ranking(scores, 1 - positive, positive).calibration_line().coefficients
    residual = positive - expit(level + found * scores)
    assert [residual.sum(), residual @ scores / outlier] == pytest.approx([0, 0], abs=1e-6)
