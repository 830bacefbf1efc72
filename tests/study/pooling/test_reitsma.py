import numpy as np
import pytest
from scipy import linalg, optimize, special, stats

from deciban import DecibanError, pool_studies

CELLS = ("tp", "fn", "fp", "tn")


def studies(size, seed=0, spread=0.7):
    random = np.random.default_rng(seed)
    logits = random.multivariate_normal(
        [1.5, 1.8], spread**2 * np.array([[1, -0.4], [-0.4, 1]]), size
    )
    sizes = random.integers(40, 400, (size, 2))
    tp, tn = random.binomial(sizes, special.expit(logits)).T
    return {"tp": tp, "fn": sizes[:, 0] - tp, "fp": sizes[:, 1] - tn, "tn": tn}


def dense_reml(data, between):
    """The restricted deviance and the mean, from the textbook's full matrices."""
    tp, fn, fp, tn = np.array([data[c] for c in CELLS]) + 0.5 * (not np.all(list(data.values())))
    y = np.log([tp / fn, tn / fp]).T.ravel()
    v = linalg.block_diag(*[between] * len(tp)) + np.diag(
        np.array([1 / tp + 1 / fn, 1 / tn + 1 / fp]).T.ravel()
    )
    x, w = np.tile(np.eye(2), (len(tp), 1)), np.linalg.inv(v)
    mean = np.linalg.solve(x.T @ w @ x, x.T @ w @ y)
    residual = y - x @ mean
    return np.linalg.slogdet(v)[1] + np.linalg.slogdet(x.T @ w @ x)[
        1
    ] + residual @ w @ residual, mean


@pytest.mark.parametrize(
    ("size", "spread", "seed"), [(12, 0.7, 0), (3, 0.7, 1), (5, 0.05, 2), (8, 2.5, 3)]
)
def test_the_fit_is_the_maximum_of_the_restricted_likelihood(size, spread, seed):
    data = studies(size, seed, spread)

    def deviance(f):
        lower = np.array([[f[0], 0], f[1:]])
        return dense_reml(data, lower @ lower.T)[0]

    best = min(optimize.minimize(deviance, [1, r, 0.5]).fun for r in (-1, 0, 1))
    fit = pool_studies(data, model="normal").fit
    ours, mean = dense_reml(data, fit.between)
    assert ours <= best + 1e-7
    assert fit.mean == pytest.approx(mean)


def test_prediction_intervals_are_those_of_a_bivariate_t():
    pooled = pool_studies(studies(8, seed=4), model="normal")
    assert pooled.model.boundary is None
    scale = pooled.fit.between + pooled.fit.mean_covariance
    sensitivity, specificity = special.expit(
        stats.multivariate_t(pooled.fit.mean, scale, 6, seed=0).rvs(10**6)
    ).T
    for estimate, draws in [
        (pooled.prediction.sensitivity, sensitivity),
        (pooled.prediction.lr_positive, sensitivity / (1 - specificity)),
        (pooled.prediction.lr_negative, (1 - sensitivity) / specificity),
        (
            pooled.prediction.diagnostic_odds_ratio,
            sensitivity * specificity / (1 - sensitivity) / (1 - specificity),
        ),
    ]:
        assert estimate.interval == pytest.approx(np.quantile(draws, [0.025, 0.975]), rel=0.02)


def test_two_studies_need_the_binomial_model():
    with pytest.raises(DecibanError, match="3 or more studies"):
        pool_studies(studies(2), model="normal")
