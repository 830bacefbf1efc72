"""One set of studies, fitted: the average study, and what to expect in a new setting."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.special import stdtrit

from deciban.core.names import list_names
from deciban.core.scale import DB_PER_NAT, Floats, db_to_probability, db_to_ratio, ratio_to_db
from deciban.stats.estimate import Estimate
from deciban.study.inputs import MODEL
from deciban.study.pooling import binomial, bivariate, reitsma
from deciban.study.pooling.bivariate import BivariateFit
from deciban.study.pooling.studies import StudyRows

ENOUGH_STUDIES = 5
"""For the five parameters of the full model."""
LEAN_WHEN_FEW, LEAN_AT_BOUNDARY = 3, 1
# Nearer the boundary than this, the fitted covariance makes intervals too narrow as well.
_HIGHEST_CORRELATION, _LEAST_VARIANCE_SHARE = 0.95, 0.05


class PooledMeasures(NamedTuple):
    sensitivity: Estimate
    specificity: Estimate
    lr_positive: Estimate
    lr_negative: Estimate
    diagnostic_odds_ratio: Estimate

    def estimates(self) -> dict[str, Estimate]:
        """Its measures and then their weights, by name."""
        ratios = {"weight_positive_db": self.lr_positive, "weight_negative_db": self.lr_negative}
        return self._asdict() | {name: lr.mapped(ratio_to_db) for name, lr in ratios.items()}

    def to_dict(self) -> dict[str, Any]:
        return {name: estimate.to_dict() for name, estimate in self.estimates().items()}


class FittedModel(NamedTuple):
    name: str
    """`binomial`, `univariate binomial` or `normal`."""
    fit: BivariateFit
    widened: Sequence[BivariateFit]
    """The fits whose covariances give intervals. Each interval is the widest that they give."""
    freedom: int
    boundary: str | None = None
    """In words, how the fit lies on or near the boundary."""
    added: float = 0.0
    """To every cell, by the normal model."""
    unseen: Sequence[int] = ()
    """The cells that were 0 in every study, and were given half a subject in all."""

    @property
    def covariance(self) -> Floats:
        """Of the means, by the most cautious fit."""
        return max((fit.mean_covariance for fit in self.widened), key=np.linalg.det)

    def average(self) -> PooledMeasures:
        return self._measures([fit.mean_covariance for fit in self.widened], self.freedom)

    def new_setting(self) -> PooledMeasures:
        covariances = [fit.mean_covariance + fit.between for fit in self.widened]
        return self._measures(covariances, self.freedom - 1)

    def _measures(self, covariances: Sequence[Floats], freedom: int) -> PooledMeasures:
        """Each measure at the mean, with its central 95% under a t, for the widest covariance."""
        mean, lattice, reach = self.fit.mean, bivariate.t_lattice(freedom), stdtrit(freedom, 0.975)
        ends = []
        for covariance in covariances:
            ratios = _logs(bivariate.spread_about(mean, covariance, lattice))[2:4]
            # The logits and their sum are linear, so their ends are exact.
            halves = reach * np.sqrt([*np.diag(covariance), covariance.sum()])
            linear = np.array([*mean, mean.sum()])[:, None] + np.outer(halves, [-1, 1])
            ends.append([*linear[:2], *np.quantile(ratios, [0.025, 0.975], axis=1).T, linear[2]])
        lows, highs = np.min(ends, axis=0)[:, 0], np.max(ends, axis=0)[:, 1]
        method = f"{self.name} model, t with {freedom} df"
        decibans = np.clip(DB_PER_NAT * np.array([_logs(mean), lows, highs]).T, -3000, 3000)
        found = [Estimate.around(value, low, high, method) for value, low, high in decibans]
        shares = [estimate.mapped(db_to_probability) for estimate in found[:2]]
        return PooledMeasures(*shares, *(estimate.mapped(db_to_ratio) for estimate in found[2:]))


def _logs(logits: Floats) -> list[Any]:
    """From logit sensitivity and specificity, each pooled measure on its log or logit scale."""
    sensitivity, specificity = logits
    balance = np.logaddexp(0, specificity) - np.logaddexp(0, sensitivity)
    return [*logits, balance + sensitivity, balance - specificity, sensitivity + specificity]


def fit_normal(rows: StudyRows) -> FittedModel:
    if len(rows.labels) < 3 or not rows.sizes.all():
        what = "the normal model needs 3 or more studies, each with both groups"
        raise MODEL.error(what, "leave it out, to use the binomial model")
    added = 0.0 if rows.counts.all() else 0.5
    logits, variances = bivariate.empirical_logits(rows.counts, added)
    fits = [reitsma.fit(logits, variances)]
    if boundary := _boundary(fits[0], variances):
        fits.append(reitsma.fit(logits, variances, penalised=True))
    return FittedModel("normal", fits[0], fits, len(logits) - 1, boundary, added)


def fit_binomial(rows: StudyRows, covariate: Floats | None = None) -> FittedModel:
    """With too few studies there is no correlation, and the intervals lean on a typical spread."""
    counts, unseen = rows.counts.copy(), np.flatnonzero(~rows.counts.any(axis=0)).tolist()
    for cell in unseen:
        sizes = rows.sizes[:, cell // 2]
        counts[:, cell] = 0.5 * sizes / sizes.sum()
    design = np.array([np.ones(len(counts))] + ([] if covariate is None else [covariate]))
    freedom = rows.distinct - len(design)
    is_full = freedom >= ENOUGH_STUDIES - 1
    fits = [binomial.fit(counts, design, correlated=is_full)]
    boundary = _boundary(fits[0], bivariate.empirical_logits(counts)[1]) if is_full else None
    if boundary or not is_full:
        lean = LEAN_AT_BOUNDARY if is_full else LEAN_WHEN_FEW
        fits.append(binomial.fit(counts, design, correlated=is_full, lean=lean))
    if not is_full:
        freedom = max(freedom, 0) + LEAN_WHEN_FEW
    widened = [_widened(fit, (freedom + len(design)) / freedom, rows.labels) for fit in fits]
    name = "binomial" if is_full else "univariate binomial"
    return FittedModel(name, fits[0], widened, freedom, boundary, unseen=unseen)


def _widened(fit: BivariateFit, factor: float, labels: Sequence[str]) -> BivariateFit:
    """Maximum likelihood understates the spread, by about the variance of the fitted mean.

    Rows with one name may be the same subjects, so together they count as one.
    """
    overlap = sum(times**2 for times in Counter(labels).values()) / len(labels)
    covariance = factor * fit.mean_covariance
    return BivariateFit(fit.mean, overlap * covariance, fit.between + covariance[:2, :2])


def _boundary(fit: BivariateFit, variances: Floats) -> str | None:
    flat = fit.spreads**2 < _LEAST_VARIANCE_SHARE * np.median(variances, axis=0)
    if flat.any():
        which = list_names(np.array(["sensitivity", "specificity"])[flat].tolist(), word="or")
        return f"it finds next to no variation between studies in {which}"
    if abs(fit.correlation or 0) > _HIGHEST_CORRELATION:
        return f"it correlates sensitivity and specificity at {fit.correlation:.2f}"
    return None
