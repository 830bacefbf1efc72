"""The audit of a model: its weights against the truth, and its scores against the fit's."""

from dataclasses import replace
from functools import partial

import numpy as np

from deciban.core.arrays import Floats, Integers, sum_by
from deciban.core.errors import DecibanError, quoted
from deciban.core.names import find_name
from deciban.learn.audit.appraisal import Appraisal, PointsRanking
from deciban.learn.audit.inputs import DRIFT_ONLY, TRUTH
from deciban.learn.audit.measures.drift import column_drifts
from deciban.learn.audit.measures.score_drift import fitted_bands, score_drift
from deciban.learn.audit.one_pass import (
    AuditPass,
    AuditSums,
    Rows,
    Summer,
    class_places,
    class_spreads,
    comparisons,
    left_out,
    most_cells,
    need_two,
)
from deciban.learn.audit.repeats import BatchScores
from deciban.learn.model.card import Card
from deciban.learn.rows.outcomes import OutcomeReader
from deciban.learn.rows.source import NumberedBatch, RowSource
from deciban.learn.score.scorer import Scorer, TermSum

MOST_BINS_BY_SEGMENT = 10_000


def target_column(card: Card, source: RowSource) -> str:
    if (found := find_name(card.target, source.columns)) is None:
        ways = TRUTH.mention() + ", or add " + DRIFT_ONLY.mention()
        raise DecibanError(
            f"there is no column {quoted(card.target)} of true classes",
            hint="name it with " + ways + " if the classes are not known yet",
        )
    return found


def appraise_model(scorer: Scorer, rows: AuditPass) -> Appraisal:
    card, source, truth = scorer.card, rows.source, rows.truth
    needed = scorer.check(source.columns)
    if twice := [name for name in truth.columns if name in needed]:
        raise DecibanError(f"the model weighs {quoted(twice[0])}, so it can have no other role")
    source.expect(scorer.conventions)
    model = _ModelAudit(scorer, needed, truth.label is not None)
    kinds = {name: term.bins.kind for name, term in zip(needed, card.columns, strict=True)}
    sums = rows.run(kinds, model.read)
    if not (totals := sums.arrays["cases"][0]).any():
        raise DecibanError("every row's count is 0")
    if model.has_classes:
        found = [name for name, cases in zip(card.classes, totals, strict=False) if cases]
        need_two(found, ", or add " + DRIFT_ONLY.mention())
    filled = {label: own for label, own in sums.segments.items() if own.arrays["cases"].any()}
    groups = {label: model.appraise(own) for label, own in filled.items()}
    return replace(model.appraise(sums), notes=source.notes, groups=groups)


class _ModelAudit:
    def __init__(self, scorer: Scorer, columns: list[str], has_classes: bool) -> None:
        card, self.columns = scorer.card, columns
        self.scorer, self.card, self.has_classes = scorer, card, has_classes
        # Drift is of the model as it was fitted, whatever prior and tempering it is used with.
        is_as_fitted = scorer.temper == 1 and card.chosen_prior_db is None
        self.as_fitted = scorer if is_as_fitted else Scorer(replace(card, chosen_prior_db=None))
        self.bands = fitted_bands(card.findings.scores)
        self.ranks = {name: card.class_order.index(at) for at, name in enumerate(card.classes)}
        self.is_narrow = sum(term.bins.size for term in card.columns) <= MOST_BINS_BY_SEGMENT

    def read(self, part: NumberedBatch, truth: OutcomeReader) -> tuple[Summer, BatchScores]:
        labels, count = outcomes = truth(part)
        label = class_places(part, truth, labels, self.card.classes)
        values = [term.read(part.batch) for term in self.card.columns]
        codes = self.scorer.codes_of(values)
        weights = self.scorer.weight_db(codes)
        summed = partial(self._sums, codes, weights, label, count)
        by_name = dict(zip(self.columns, values, strict=True))
        return summed, BatchScores(outcomes, by_name, weights[self.card.positive_index])

    def _sums(
        self,
        codes: list[Integers],
        weights: Floats,
        label: Integers,
        count: Floats | None,
        rows: Rows,
    ) -> AuditSums:
        codes, weights, label = [code[rows] for code in codes], weights[:, rows], label[rows]
        count = None if count is None else count[rows]
        scorer, classes = self.scorer, len(self.card.classes)
        most = most_cells(rows, classes)
        chances, amounts = scorer.chances(weights), np.ones(len(label)) if count is None else count
        arrays: dict[object, Floats] = {
            "cases": np.array([sum_by(label, own, classes + 1) for own in (amounts, amounts**2)]),
            "expected": np.einsum("kr,r->k", chances, amounts * (label < classes)),
            "expected of all": np.einsum("kr,r->k", chances, amounts),
        }
        fitted = weights if self.as_fitted is scorer else self.as_fitted.weight_db(codes)
        at = self.card.positive_index
        chance = (chances if fitted is weights else self.as_fitted.chances(fitted))[at]
        powers = chance, chance**2, fitted[at], fitted[at] ** 2
        arrays["moments"] = np.array([np.einsum("r,r", own, amounts) for own in powers])
        band = self.bands.edges_db.searchsorted(fitted[at], "right")
        arrays["bands"] = sum_by(band, count, len(self.bands.counts))
        if self.is_narrow or isinstance(rows, slice):
            for term, code in zip(self.card.columns, codes, strict=False):
                cells = code * np.intp(classes + 1) + label
                bins = sum_by(cells, count, (term.bins.size + 1) * (classes + 1))
                arrays["bins", term.name] = bins.reshape(-1, classes + 1)
        points = {}
        if whole := scorer.points:
            risks = np.zeros_like(weights)
            risks[at] = whole.line.direction * TermSum.of(whole.by_code, whole.start)(codes)
            points = class_spreads(risks, label, count, self.ranks, most)
        spreads = class_spreads(weights, label, count, self.ranks, most)
        return AuditSums(len(label), left_out(truth=label == classes), spreads, points, arrays)

    def appraise(self, sums: AuditSums) -> Appraisal:
        card, arrays, sampling, points = self.card, sums.arrays, sums.sampling, self.scorer.points
        names = [card.classes[at] for at in card.class_order]
        # Of each class, and then of all rows.
        totals, squares = (np.append(own[:-1], own.sum()) for own in arrays["cases"])
        sizes = sampling._replace(inflation=sampling.of_drift).sizes(totals, squares)
        scales = sizes / np.maximum(totals, 1e-300)
        bins = [arrays[key] for term in card.columns if (key := ("bins", term.name)) in arrays]
        expected = arrays["expected" if totals[:-1].any() else "expected of all"]
        found, by_points = comparisons(sums.spreads, names, sampling), None
        priors = dict(zip(card.classes, card.prior_db.tolist(), strict=True))
        if points and (both := comparisons(sums.points, names, sampling)):
            by_points = PointsRanking(both[0], points.line.direction, points.line)
        cases = zip(names, totals[card.class_order].tolist(), strict=True)
        moved = score_drift(card, self.bands, arrays["bands"], arrays["moments"], scales[-1])
        return Appraisal(
            card.target,
            "model",
            sums.rows,
            sums.left_out if self.has_classes else {},
            found,
            {name: own for name, own in cases if own},
            sampling,
            self.scorer.temper,
            prior_db=priors[found[0].name] - priors[found[0].rival] if found else None,
            points=by_points,
            card=card,
            all_cases=float(totals[-1]),
            drift=column_drifts(card, bins, scales) if bins else (),
            score_drift=moved,
            expected=(expected / expected.sum()).tolist(),
        )
