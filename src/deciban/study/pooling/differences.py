"""Whether accuracy differs between groups of studies, or changes with a number."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit, fdtrc, stdtrit

from deciban.core.scale import Floats
from deciban.stats.estimate import Estimate
from deciban.study.inputs import COVARIATE
from deciban.study.pooling import bivariate
from deciban.study.pooling.studies import StudyRows
from deciban.study.pooling.summary import ENOUGH_STUDIES, FittedModel, fit_binomial

RATES = ("sensitivity", "specificity")
FittedGroup = tuple[StudyRows, FittedModel]


class GroupDifferences(NamedTuple):
    """Each later group less the first, in sensitivity and in specificity."""

    first: str
    gaps: Mapping[str, Mapping[str, Estimate]]
    p_value: float
    """That no group differs in either rate."""
    p_values: Mapping[str, float]
    shared: int
    """How many studies are in more than one group."""
    is_paired: bool
    """Whether their groups are large enough to compare those studies with themselves."""

    def to_dict(self) -> dict[str, Any]:
        gaps = [
            {"group": group, "against": self.first}
            | {f"{rate}_difference": gap.to_dict() for rate, gap in gaps.items()}
            for group, gaps in self.gaps.items()
        ]
        p_values = {f"{rate}_p": p for rate, p in self.p_values.items()}
        return {"differences": gaps, "difference_p": self.p_value, **p_values}


def compare_groups(groups: Mapping[str, FittedGroup]) -> GroupDifferences:
    """Wald's test of the separate fits, in which groups need not vary alike."""
    first, *later = groups
    fitted = list(groups.values())
    means = np.concatenate([model.fit.mean for _, model in fitted])
    shared = _shared([rows for rows, _ in fitted])
    covariance, freedom = _covariance(fitted), _freedom([model for _, model in fitted], shared > 0)
    contrasts = np.kron(np.eye(len(fitted))[1:] - np.eye(len(fitted))[0], np.eye(2))
    gaps, variance = contrasts @ means, contrasts @ covariance @ contrasts.T

    def gap(group: int, rate: int) -> Estimate:
        pair = [rate, 2 * group + rate]
        lattice = bivariate.t_lattice(freedom)
        points = expit(bivariate.spread_about(means[pair], covariance[np.ix_(pair, pair)], lattice))
        low, high = np.quantile(points[1] - points[0], [0.025, 0.975])
        return Estimate.around(np.diff(expit(means[pair]))[0], low, high, f"t with {freedom} df")

    found = {
        name: {rate: gap(group, at) for at, rate in enumerate(RATES)}
        for group, name in enumerate(later, 1)
    }
    each = {r: _wald_p(gaps[at::2], variance[at::2, at::2], freedom) for at, r in enumerate(RATES)}
    is_paired = _shared([rows for rows, _ in fitted if rows.distinct >= ENOUGH_STUDIES]) > 0
    return GroupDifferences(first, found, _wald_p(gaps, variance, freedom), each, shared, is_paired)


def _shared(groups: Sequence[StudyRows]) -> int:
    names = [name for rows in groups for name in set(rows.labels)]
    return len(names) - len(set(names))


def _wald_p(values: Floats, covariance: Floats, freedom: float) -> float:
    statistic = values @ bivariate.positive_inverse(covariance) @ values
    return float(fdtrc(len(values), freedom, statistic / len(values)))


def _freedom(models: Sequence[FittedModel], is_paired: bool) -> int:
    """Satterthwaite's for separate studies; for shared ones, the least of any group's."""
    freedoms = np.array([model.freedom for model in models])
    if is_paired:
        return int(freedoms.min())
    variances = np.array([model.covariance.diagonal() for model in models]).T
    return int((variances.sum(axis=1) ** 2 / (variances**2 / freedoms).sum(axis=1)).min() + 1e-9)


def _covariance(fitted: Sequence[FittedGroup]) -> Floats:
    """Of all the groups' means. A study in two groups pulls on both, and so correlates them."""
    names = dict.fromkeys(name for rows, _ in fitted for name in rows.labels)
    place = {name: at for at, name in enumerate(names)}
    pulls, roots = np.zeros((len(fitted), len(place), 2)), np.zeros((2 * len(fitted),) * 2)
    for group, (rows, model) in enumerate(fitted):
        if rows.distinct >= ENOUGH_STUDIES:
            np.add.at(pulls[group], [place[name] for name in rows.labels], _pulls(rows, model))
        values, axes = np.linalg.eigh(model.covariance)
        roots[2 * group : 2 * group + 2, 2 * group : 2 * group + 2] = axes * values**0.5 @ axes.T
    pulls /= np.maximum(np.linalg.norm(pulls, axis=1, keepdims=True), 1e-9)
    correlation = np.einsum("gsr,hsr,rq->grhq", pulls, pulls, np.eye(2)).reshape(roots.shape)
    correlation *= 1 - 1 / len(place)  # a correlation of 1 would leave a difference no error
    np.fill_diagonal(correlation, 1)
    return np.asarray(roots @ correlation @ roots)


def _pulls(rows: StudyRows, model: FittedModel) -> Floats:
    """Each study's weighted residual in each logit."""
    logits, variances = bivariate.empirical_logits(rows.counts)
    weights = (rows.sizes > 0) / (variances + model.widened[-1].between.diagonal())
    return np.asarray(weights * (logits - np.average(logits, axis=0, weights=weights)))


class Trend(NamedTuple):
    """How the two rates change with a number that describes each study."""

    column: str
    studies: int
    ends: tuple[float, float]
    """Its lowest and highest values."""
    at_ends: Mapping[str, tuple[float, float]]
    odds_ratios: Mapping[str, Estimate]
    """From its lowest value to its highest."""
    p_values: Mapping[str, float]
    p_value: float

    def slope(self, rate: str) -> Estimate:
        """In the rate's logit, for each unit of the number."""
        return self.odds_ratios[rate].mapped(lambda x: math.log(x) / (self.ends[1] - self.ends[0]))

    def records(self) -> list[dict[str, Any]]:
        return [
            {"measure": rate, "at_lowest": low, "at_highest": high}
            | {"logit_slope": self.slope(rate).to_dict(), "p": self.p_values[rate]}
            for rate, (low, high) in self.at_ends.items()
        ]

    def to_dict(self) -> dict[str, Any]:
        found = {"column": self.column, "studies": self.studies, "range": list(self.ends)}
        return found | {row.pop("measure"): row for row in self.records()} | {"p": self.p_value}


def fit_trend(rows: StudyRows, column: str, values: Floats) -> Trend:
    """A straight line in each logit, among the studies that have a value."""
    rows, values = rows.take(np.isfinite(values)), values[np.isfinite(values)]
    if rows.distinct < 3 or any(len(np.unique(values[sizes > 0])) < 2 for sizes in rows.sizes.T):
        what = "a trend needs 3 or more studies that have a value, and values that differ"
        raise COVARIATE.error(what, "name another column")
    ends = float(values.min()), float(values.max())
    scores = (values / 2 - ends[0] / 2) / (ends[1] / 2 - ends[0] / 2)
    scores = (scores - scores.mean()) / scores.std()
    model = fit_binomial(rows, scores)
    (means, slopes), covariance = model.fit.mean.reshape(2, 2), model.covariance[2:, 2:]
    halves = stdtrit(model.freedom, 0.975) * np.sqrt(covariance.diagonal())
    ratios = np.exp(np.clip(np.ptp(scores) * (slopes + np.outer([0, -1, 1], halves)), -700, 700))
    low, high = expit(means + np.outer([scores.min(), scores.max()], slopes)).tolist()
    method = f"{model.name} model, t with {model.freedom} df"
    at_ends, odds_ratios, p_values = {}, {}, {}
    for at, rate in enumerate(RATES):
        at_ends[rate] = low[at], high[at]
        odds_ratios[rate] = Estimate.around(ratios[0, at], ratios[1, at], ratios[2, at], method)
        p_values[rate] = _wald_p(slopes[[at]], covariance[np.ix_([at], [at])], model.freedom)
    p_value = _wald_p(slopes, covariance, model.freedom)
    return Trend(column, len(values), ends, at_ends, odds_ratios, p_values, p_value)
