"""Holding a fit to its limits: columns are chosen before the smooth fit, and bins merged after."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from deciban.core.arrays import Floats, sum_by
from deciban.learn.fit.compact.merging import merged_codes, merged_column
from deciban.learn.fit.compact.selection import Selection
from deciban.learn.fit.compact.stepping import Curve
from deciban.learn.fit.problem.correlation import centred_products
from deciban.learn.fit.problem.setup import Settings, Setup, column_basis
from deciban.learn.fit.start import Fitted, fit_sample
from deciban.stats.logistic.kernel import Prediction, contrasts

LOOSE = 1.0  # a prior variance: the smooth fit has done the shrinking already
CANDIDATES = 3  # for each column that may be kept
FEWEST_CANDIDATES = 30
EXCHANGED = 24  # beyond this many columns, the strongest are simply kept


def fit_chosen(setup: Setup, count: Floats, settings: Settings, *, roughly: bool = False) -> Fitted:
    """A smooth fit of the columns that the limits leave, going by the cases in `count`."""
    limits, full = settings.limits, None
    if limits and limits.max_columns:
        full = fit_sample(setup, count, replace(settings, pairs=0))
        setup = setup.with_only(_best_columns(full, count, settings, limits.max_columns), "weak")
    fit = partial(fit_sample, count=count, settings=settings, earlier=full, roughly=roughly)
    if limits and limits.same_sign and not limits.merges:
        return _without_reversed(setup, count, fit)
    return fit(setup)


def merge_bins(smooth: Fitted, count: Floats, sizes: list[Floats], settings: Settings) -> Fitted:
    """A fit over merged bins to the chances that the smooth one gives. `sizes` are by bin."""
    setup, limits = smooth.setup, settings.limits
    assert limits
    prediction = _predict(smooth, count)
    columns, codes, bases = list(setup.columns), list(setup.codes), list(setup.bases)
    for at, curve in enumerate(_curves(smooth, prediction, sizes)):
        if not settings.binning.is_manual(columns[at].name):
            group, way = merged_codes(columns[at], curve, limits, _sign(setup))
            columns[at] = merged_column(columns[at], group, way)
            basis = column_basis(columns[at], setup.classes, columns[at].bins.size)
            codes[at], bases[at] = group.take(codes[at]), replace(basis, surplus=bases[at].surplus)
    bases = [replace(basis, variance=LOOSE * basis.surplus) for basis in bases]
    merged = setup.with_columns(columns, bases, codes)

    def imitate(own: Setup) -> Fitted:
        expected = _with_expected_cases(own, prediction.probability * count)
        return fit_sample(expected, expected.count, settings)._replace(setup=own)

    return _without_reversed(merged, count, imitate) if limits.same_sign else imitate(merged)


def _predict(fitted: Fitted, count: Floats) -> Prediction:
    return Prediction(fitted.cases().counted(count), fitted.estimate.weights)


def _curves(fitted: Fitted, prediction: Prediction, sizes: list[Floats]) -> list[Curve]:
    information, design = prediction.by_bin @ prediction.information, fitted.estimate.design
    return [
        Curve(fitted.estimate.of(term), information[design.bins(term)], own / own.sum())
        for term, own in enumerate(sizes, 1)
    ]


def _sign(setup: Setup) -> int:
    return 0 if len(setup.rates) > 2 else 1 if setup.classes.positive else -1


def _with_expected_cases(setup: Setup, expected: Floats) -> Setup:
    """Each different row once for each class, with the cases expected: (classes, rows)."""
    bins = setup.cases.bins
    as_bytes = bins.view(f"V{bins.itemsize * bins.shape[1]}").ravel()
    _, rows, pattern = np.unique(as_bytes, return_index=True, return_inverse=True)
    count = np.concatenate([sum_by(pattern, own) for own in expected])
    return replace(
        setup,
        codes=[np.tile(codes[rows], len(expected)) for codes in setup.codes],
        label=np.arange(len(expected)).repeat(len(rows)),
        count=count,
        held=np.zeros(len(count)),
        rates=np.ones(len(expected)),
    )


def _without_reversed(setup: Setup, count: Floats, fit: Callable[[Setup], Fitted]) -> Fitted:
    """Leave out the column that most opposes its own weights, until none does."""
    while True:
        fitted, counts = fit(setup), setup.column_counts(count)
        lines = zip(fitted.column_weights(), _alone(setup, counts), counts, strict=True)
        agreement = [_agreement(*own) for own in lines]
        if min(agreement) >= -1e-9 or len(agreement) == 1:
            return fitted
        worst = int(np.argmin(agreement))
        setup = setup.with_only([at for at in range(len(agreement)) if at != worst], "reversed")


def _alone(setup: Setup, counts: list[Floats]) -> list[Floats]:
    """By code and contrast."""
    return [2 * own @ contrasts(len(setup.rates)) for own in setup.alone_from(counts)]


def _agreement(kept: Floats, alone: Floats, counts: Floats) -> float:
    """The covariance of a column's weights with those alone or with the classes: the lesser."""
    sizes = counts.sum(axis=1)
    kept = kept - sizes @ kept / sizes.sum()
    with_classes = np.vdot(kept, counts @ contrasts(counts.shape[1]))
    return float(min(sizes @ (kept * alone).sum(axis=1), with_classes) / sizes.sum())


def _best_columns(full: Fitted, count: Floats, settings: Settings, most: int) -> list[int]:
    setup, same_sign = full.setup, bool(settings.limits and settings.limits.same_sign)
    prediction, counts = _predict(full, count), setup.column_counts(count)
    fitted = _curves(full, prediction, [own.sum(axis=1) for own in counts])
    lines = zip(fitted, _alone(setup, counts), strict=True)
    curves = [(kept, kept._replace(weights=alone)) for kept, alone in lines]
    # What a column keeps counts for more than what it repeats.
    order = np.argsort([-kept.gain() - alone.gain() / 10 for kept, alone in curves], kind="stable")
    if most > EXCHANGED:
        return sorted(order[:most].tolist())
    candidates = sorted(order[: max(CANDIDATES * most, FEWEST_CANDIDATES)].tolist())
    rows = [
        _as_merged(setup, at, curve, settings).T.take(setup.codes[at], axis=1)
        for at in candidates
        for curve in curves[at]
    ]
    rows.append((prediction.matrix @ full.estimate.weights).T)
    products = centred_products(np.array(rows), prediction.information)
    selection = Selection(products, prediction.information.sum(), same_sign)
    return [candidates[at] for at in selection.best(most)]


def _as_merged(setup: Setup, at: int, curve: Curve, settings: Settings) -> Floats:
    """What is left of a curve once its bins are merged."""
    limits, column = settings.limits, setup.columns[at]
    if not limits or not limits.merges or settings.binning.is_manual(column.name):
        return curve.weights
    group = merged_codes(column, curve, limits, sign=0)[0]
    return curve.grouped(group).weights[group]
