"""The kernel and the solvers, against finite differences, dense algebra and SciPy."""

from functools import partial

import numpy as np
import pytest
from scipy.optimize import LinearConstraint, minimize
from scipy.special import log_softmax

from deciban.stats.logistic import curvature, hessian, monotone
from deciban.stats.logistic.basis import INTERCEPT, Design, level_basis, number_basis
from deciban.stats.logistic.curvature import Curvature
from deciban.stats.logistic.hessian import exact_block
from deciban.stats.logistic.kernel import Cases, contrasts, grouped_sums, predictions
from deciban.stats.logistic.newton import base_rate, fit_additive, fit_cases
from deciban.stats.logistic.posterior import Posterior, Spread
from deciban.stats.logistic.ranges import quantile_edges, range_medians
from deciban.stats.logistic.shifting import as_likelihood_ratios


def problem(classes, direction=0, rows=400):
    rng = np.random.default_rng(classes)
    number = rng.integers(0, 7, rows)
    level = (number + rng.integers(0, 2, rows)) % 4
    label = np.minimum((rng.random(rows) + np.sin(number) / 3).clip(0) * classes, classes - 1)
    design = Design(
        (
            INTERCEPT,
            number_basis(np.bincount(number, minlength=8) * 1.0, np.arange(6.0), 16, direction),
            level_basis(np.bincount(level, minlength=5) * 1.0),
        )
    )
    bins = np.column_stack([0 * number, number, level]) + design.bin_starts[:-1]
    return design, Cases(bins, label.astype(int), rng.integers(1, 4, rows) * 1.0, np.zeros(rows))


def log_loss(design, cases, coefficients):
    weights = design.matrix @ coefficients.reshape(design.matrix.shape[1], -1)
    scores = weights[cases.bins].sum(axis=1) @ contrasts(weights.shape[1] + 1).T
    return -cases.count @ log_softmax(scores, axis=1)[np.arange(len(cases)), cases.label]


def gradient(design, cases, coefficients):
    weights = design.matrix @ coefficients.reshape(design.matrix.shape[1], -1)
    return -(design.turned @ grouped_sums(cases, weights).residual).ravel()


def differences(function, point, step=1e-5):
    nudges = step * np.eye(point.size).reshape(-1, *point.shape)
    return np.array([(function(point + n) - function(point - n)) / (2 * step) for n in nudges])


def dense_hessian(design, cases, weights):
    (predicted,) = predictions([cases], weights)
    shape = design.matrix.shape[1], weights.shape[1]
    units = np.eye(np.prod(shape)).reshape(-1, *shape)
    return np.array(
        [(design.turned @ predicted.response(design.matrix @ u)).ravel() for u in units]
    )


def limit_blocks(monkeypatch, largest):
    for name in ("ALWAYS_DENSE", "USUAL_DENSE", "MOST_DENSE"):
        monkeypatch.setattr(curvature, name, largest)


@pytest.mark.parametrize("classes", [2, 3, 7])
def test_every_two_classes_are_equally_far_apart(classes):
    points = contrasts(classes)
    distances = np.linalg.norm(points[:, None] - points, axis=2)
    assert distances == pytest.approx(1 - np.eye(classes))


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("way", ["_by_rows", "by_tables"])
def test_sums_are_the_loss_and_its_derivatives(classes, way, monkeypatch):
    for either in ("_by_rows", "by_tables"):
        monkeypatch.setattr(hessian, either, getattr(hessian, way))
    design, cases = problem(classes)
    point = np.random.default_rng(0).normal(0, 0.3, (design.matrix.shape[1], classes - 1))
    slopes = partial(gradient, design, cases)
    assert grouped_sums(cases, design.matrix @ point).loss == pytest.approx(
        log_loss(design, cases, point)
    )
    expected = differences(lambda at: log_loss(design, cases, at), point)
    assert slopes(point) == pytest.approx(expected, abs=1e-5)
    assert dense_hessian(design, cases, design.matrix @ point) == pytest.approx(
        differences(slopes, point), abs=1e-5
    )
    if classes == 2:
        (layer,) = exact_block(cases, design, design.matrix @ point).layers
        assert layer == pytest.approx(differences(slopes, point), abs=1e-5)


@pytest.mark.parametrize("layers", [1, 4])
@pytest.mark.parametrize("cells", [1, 400, 9000])
def test_cross_tables_are_plain_counts(layers, cells, monkeypatch):
    monkeypatch.setattr(hessian, "CELLS_AT_ONCE", cells)
    rng, sizes = np.random.default_rng(0), [3, 7, 20, 2, 30, 12, 15]
    codes, values = [rng.integers(0, size, 200) for size in sizes], rng.random((layers, 200))
    bases = [np.eye(size + 1) for size in sizes]
    ones = np.hstack([basis[code] for basis, code in zip(bases, codes, strict=True)])
    expected = ones.T * values[:, None] @ ones
    assert np.allclose(hessian.by_tables(codes, bases, values), expected)


def test_a_wide_block_of_copies_in_single_precision_is_close_and_positive():
    rng = np.random.default_rng(0)
    codes = np.tile(rng.integers(0, 8, (3000, 2)), 40)
    basis = number_basis(np.full(8, 375.0), np.arange(8.0), 2)
    design, ones = Design((basis,) * 80), np.ones(3000)
    cases = Cases(codes + design.bin_starts[:-1], rng.integers(0, 2, 3000), ones, 0 * ones)
    weights, every = np.zeros((640, 1)), np.arange(320)
    (exact,) = exact_block(cases, design, weights).layers
    predicted = predictions([cases], weights)
    (rough,) = hessian.block_of(predicted, design, every, hessian.information, ones[:640]).layers
    assert 1e-9 < np.abs(rough - exact).max() < 1e-4 * exact.max()
    assert np.linalg.eigvalsh(rough).min() > 0


def test_sums_of_batches_add_up_to_the_whole():
    design, cases = problem(3)
    weights = np.random.default_rng(0).normal(size=(design.bin_starts[-1], 2))
    parts = [grouped_sums(cases[a:b], weights) for a, b in [(0, 0), (0, 1), (1, 400)]]
    whole, added = grouped_sums(cases, weights), parts[0] + parts[1] + parts[2]
    assert added.loss == pytest.approx(whole.loss)
    assert added.residual == pytest.approx(whole.residual)


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("largest_block", [5, 9, 17])
def test_a_solve_in_blocks_matches_the_dense_one(classes, largest_block, monkeypatch):
    design, cases = problem(classes)
    rng = np.random.default_rng(1)
    weights = rng.normal(0, 0.2, (design.bin_starts[-1], classes - 1))
    right = rng.normal(size=(design.matrix.shape[1], classes - 1))
    block = dense_hessian(design, cases, weights)
    limit_blocks(monkeypatch, largest_block)
    monkeypatch.setattr(curvature, "LONGEST_STEP", np.inf)
    (predicted,) = predictions([cases], weights)
    blocked = Curvature(design, [predicted], predicted.sums(), np.full(len(right), 0.5))
    solution = Posterior(blocked, np.full(len(right), 2.0)).solve(right, within=1e-16)
    expected = np.linalg.solve(block + 2 * np.eye(right.size), right.ravel())
    assert solution.ravel() == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(("classes", "direction"), [(2, 0), (3, 0), (2, 1), (2, -1)])
@pytest.mark.parametrize("largest_block", [6, 600])
def test_the_fit_is_the_posterior_mode(classes, direction, largest_block, monkeypatch):
    monkeypatch.setattr(monotone, "SETTLED_GAP", 1e-7)
    limit_blocks(monkeypatch, largest_block)
    design, cases = problem(classes, direction)
    start = base_rate(design, np.bincount(cases.label, cases.count))
    estimate = fit_cases(start, cases, settled=1e-9).estimate
    shape = estimate.coefficients.shape
    best = minimize(
        lambda x: log_loss(design, cases, x) + estimate.penalty(x.reshape(shape)),
        np.zeros(estimate.coefficients.size),
        jac=lambda x: gradient(design, cases, x) + x / estimate.variance.repeat(shape[1]),
        method="SLSQP",
        constraints=[LinearConstraint(design.rises.toarray(), lb=0)] if direction else [],
        options={"ftol": 1e-12, "maxiter": 500},
    )
    assert estimate.weights == pytest.approx(design.matrix @ best.x.reshape(shape), abs=2e-3)


@pytest.mark.parametrize("classes", [2, 3, 6])
def test_errors_and_degrees_of_freedom_are_near_those_of_the_whole_hessian(classes):
    design, cases = problem(classes)
    estimate, posterior = fit_cases(base_rate(design, np.bincount(cases.label)), cases, 1e-6)
    precision = np.repeat(1 / estimate.variance, classes - 1)
    covariance = np.linalg.inv(dense_hessian(design, cases, estimate.weights) + np.diag(precision))
    freedom = (1 - covariance.diagonal() * precision).sum()
    assert posterior.determined().sum() == pytest.approx(freedom, rel=0.08)
    along = np.kron(np.eye(len(estimate.variance)), contrasts(classes)[-1] - contrasts(classes)[0])
    expected = (along @ covariance @ along.T).diagonal()[design.components(2)]
    inside, found, apart = Spread(posterior, classes - 1, 0).of(2)
    apart[inside] = found.diagonal()
    widened = np.sqrt(apart / expected)
    assert 0.98 < widened.min() <= widened.max() < (1.02 if classes == 2 else 1.2)


def test_a_marker_in_memory_gets_its_true_likelihood_ratios():
    rng = np.random.default_rng(0)
    ill = np.arange(600) % 2
    marker = rng.normal(ill - 0.5)  # so the log likelihood ratio is the value itself
    ordered, cumulative = np.sort(marker), np.arange(1.0, 601)
    edges = tuple(quantile_edges(ordered, cumulative, 32))
    codes, typical = (
        np.searchsorted(edges, marker, "right"),
        range_medians(ordered, cumulative, edges),
    )
    basis = number_basis(np.bincount(codes).astype(float), typical, 16)
    fit = fit_additive([basis], [codes], ill, np.ones(600)).estimate
    well = np.bincount(codes, 1 - ill)
    nats, _ = as_likelihood_ratios(fit.weights[fit.design.bins(1)], well)
    assert np.abs(nats[codes, 0] - marker).mean() < 0.2
