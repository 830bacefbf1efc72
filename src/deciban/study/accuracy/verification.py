"""Correcting for who was verified, when that depends on the results (Begg and Greenes 1983).

Among subjects with the same results, the unverified are taken to be like the verified.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from deciban.core import formatting as fmt
from deciban.core.arrays import Floats, sum_by
from deciban.core.errors import DecibanError
from deciban.core.scale import Z95, db_to_probability, expit, probability_to_db
from deciban.stats.estimate import Estimate
from deciban.stats.intervals import homogeneity_p
from deciban.study.accuracy import cutting
from deciban.study.accuracy.assessment import Assessment, assess
from deciban.study.accuracy.measures import DRAWS, Accuracy, Methods, from_ratios
from deciban.study.accuracy.sample import Readings, Sample

SELECTIVE_P = 0.1
"""Lenient, as correcting a study that did not need it does no harm."""
METHOD = "Begg-Greenes"
_LARGE_SHARE = 0.1  # of the subjects: a result so common must have some that were verified
_STRATA = 5  # of a measurement


class Verification(NamedTuple):
    """Every subject. One who was not verified is two rows, in the shares that are expected."""

    sample: Sample
    """Its weights are scaled by `worth`, so that no count claims more than was verified."""
    worth: float
    reliance: Floats
    """For each row, how many subjects like it each verified one speaks for."""

    def assess(
        self, plain: Assessment, test: Readings, methods: Methods, rule: cutting.CutRule
    ) -> Assessment:
        """Corrected figures and intervals, for one of this sample's tests."""
        found = assess(self.sample, test, methods, rule)
        shares = self._draws(test, self.sample.cross(test))
        ratios = (shares[0] / shares[0].sum(axis=0)) / (shares[1] / shares[1].sum(axis=0))
        drawn = zip(found.outcomes, ratios, strict=True)
        outcomes = [outcome._replace(lr=_drawn(outcome.lr, draws)) for outcome, draws in drawn]
        found = replace(found, outcomes=outcomes, uncorrected=plain)
        if found.accuracy:
            return replace(found, accuracy=_with_intervals(found.accuracy, shares, methods))
        if curve := found.roc:
            expected = curve.at_cutoff.counts.less(*curve.optimism)
            draws = self._draws(found.binary_readings(test), np.reshape(expected, (2, 2)).T)
            at_cutoff = _with_intervals(curve.at_cutoff, draws, methods)
            auc = _drawn_area(curve.auc, shares)
            found = replace(found, roc=curve._replace(auc=auc, at_cutoff=at_cutoff, apparent=None))
        return found

    def _draws(self, test: Readings, counts: Floats) -> Floats:
        """Of the share of subjects in each group and outcome: (ill and well, outcomes, draws)."""
        codes, size = test.codes() + 1, len(test.outcomes) + 1
        subjects = counts.sum(axis=1) / self.worth
        leaning = sum_by(codes, self.sample.counts / self.worth * self.reliance, size)[1:]
        verified = subjects**2 / np.maximum(leaning, 1e-300)
        known = counts.T / np.maximum(counts.sum(axis=1), 1e-300) * verified
        random = np.random.default_rng(0)
        within = random.standard_gamma(known[..., None] + 0.5, (2, size - 1, DRAWS))
        between = random.standard_gamma(subjects[:, None] + 0.5, (size - 1, DRAWS))
        return np.asarray(within / within.sum(axis=0) * between / between.sum(axis=0))


def _drawn(estimate: Estimate, draws: Floats) -> Estimate:
    if estimate.value is None:
        return estimate
    low, high = np.quantile(draws, [0.025, 0.975])
    return Estimate.around(estimate.value, low, high, METHOD)


def _with_intervals(accuracy: Accuracy, shares: Floats, methods: Methods) -> Accuracy:
    (tp, fn), (fp, tn) = shares
    draws = {
        "prevalence_in_study": tp + fn,
        "sensitivity": tp / (tp + fn),
        "specificity": tn / (fp + tn),
        "ppv_in_study": tp / (tp + fp),
        "npv_in_study": tn / (fn + tn),
        "lr_positive": tp / (tp + fn) / (fp / (fp + tn)),
        "lr_negative": fn / (tp + fn) / (tn / (fp + tn)),
        "diagnostic_odds_ratio": tp * tn / (fn * fp),
    }
    estimates = {name: _drawn(getattr(accuracy, name), own) for name, own in draws.items()}
    return from_ratios(accuracy.counts, methods.prevalence, **estimates)


def _drawn_area(auc: Estimate, shares: Floats) -> Estimate:
    """The area's own value, with the spread on the logit scale of the area under its bands."""
    if auc.value is None or auc.value in (0, 1):
        return auc
    ill, well = shares / shares.sum(axis=1, keepdims=True)
    areas = (ill * (well.cumsum(axis=0) - well / 2)).sum(axis=0)
    reach = Z95 * float(np.std(10 * np.log10(areas / (1 - areas))))
    low, high = (db_to_probability(probability_to_db(auc.value) + x) for x in (-reach, reach))
    return Estimate.around(auc.value, low, high, METHOD)


def correct_verification(sample: Sample) -> Verification | None:
    """None if everyone was verified, or if nothing shows that it depended on the results."""
    if sample.truth.min() >= 0:
        return None
    has_result = np.max([test.codes() for test in sample.tests], axis=0) >= 0
    sample = sample.take(has_result & (sample.counts > 0))
    is_verified = sample.truth >= 0
    if is_verified.all() or len(np.unique(sample.truth[is_verified])) < 2:
        return None
    strata = [_stratified(sample, test) for test in sample.tests]
    strata += [sample.groups] if sample.groups else []
    by_verification = sample.reweighted(is_verified.view(np.int8), sample.counts)
    tables = [by_verification.cross(test) for test in strata]
    if min(homogeneity_p(table) for table in tables) >= SELECTIVE_P:
        return None
    worth = min(_least_verified(test, table) for test, table in zip(strata, tables, strict=True))
    chance, reliance = _imputed(sample, strata)
    unverified = np.flatnonzero(~is_verified)
    rows = np.append(np.arange(len(is_verified)), unverified)
    truth = np.append(np.abs(sample.truth), np.zeros(len(unverified), np.int8))
    shares = np.append(np.where(is_verified, 1, chance), 1 - chance[unverified])
    whole = sample.take(rows).reweighted(truth, worth * shares * sample.counts[rows])
    return Verification(whole, worth, reliance[rows])


def _stratified(sample: Sample, test: Readings) -> Readings:
    """A measurement in equal parts of all the subjects, since the verified may lie at one end."""
    if test.kind != "measurement":
        return test
    known = ~np.isnan(test.rows)
    values, shares = test.rows[known], np.arange(1, _STRATA) / _STRATA
    ends = np.quantile(values, shares, weights=sample.counts[known], method="inverted_cdf")
    cuts = np.unique(ends).tolist()
    return test._replace(outcomes=cutting.band_names(cuts), cuts=cuts)


def _least_verified(test: Readings, table: Floats) -> float:
    """The lowest share that was verified, of any result that many had."""
    sizes = table.sum(axis=1)
    large = np.flatnonzero(sizes >= max(_LARGE_SHARE * sizes.sum(), 3))
    if unverified := [test.outcomes[at] for at in large if not table[at, 0]]:
        raise _none_verified(f"{test.name} was {fmt.named(unverified[0])}")
    return float(min([table[:, 0].sum() / sizes.sum(), *(table[large, 0] / sizes[large])]))


def _none_verified(whose: str) -> DecibanError:
    return DecibanError(
        f"nobody whose {whose} has a truth, so sensitivity and specificity cannot be known",
        hint="verify a sample of those subjects; without them only a predictive value is known",
    )


def _imputed(sample: Sample, strata: list[Readings]) -> tuple[Floats, Floats]:
    """Each row's chance of the condition, and the subjects like it for each one verified."""
    codes = np.array([test.codes() for test in strata])
    stratum = np.zeros(len(sample.truth), np.intp)
    for own in codes:
        _, first, stratum = np.unique(128 * stratum + own, return_index=True, return_inverse=True)
    ill, verified, everyone = (
        sum_by(stratum, sample.counts * (sample.truth >= least)) for least in (1, 0, -1)
    )
    unknowable = (verified == 0) & (everyone >= max(_LARGE_SHARE * everyone.sum(), 10))
    if unknowable.any():
        results = zip(strata, codes[:, first[unknowable.argmax()]], strict=True)
        said = (f"{t.name} was {fmt.named(t.outcomes[at])}" for t, at in results if at >= 0)
        raise _none_verified(" and whose ".join(said))
    chance = (ill / np.maximum(verified, 1))[stratum]
    needs_model = (verified == 0)[stratum] | any(t.kind == "measurement" for t in sample.tests)
    if needs_model.any():
        chance = np.where(needs_model, _modelled(sample), chance)
    return chance, (everyone / np.maximum(verified, 1))[stratum]


def _modelled(sample: Sample) -> Floats:
    """The chance of the condition by an additive model of the verified."""
    from deciban.study.accuracy import additive

    if sample.groups:
        sample = replace(sample, tests=[*sample.tests, sample.groups])
    fitted = additive.fit_together(sample, sample.take(sample.truth >= 0))
    return expit(fitted.of_rows(sample) + fitted.prior)
