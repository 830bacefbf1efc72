"""A scorecard as a scikit-learn classifier."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import (
    _check_feature_names_in,
    _check_sample_weight,
    check_array,
    check_is_fitted,
    column_or_1d,
    validate_data,
)

from deciban.core.arrays import Floats, Integers
from deciban.core.notation import Written
from deciban.learn.fit.inputs import ByColumn
from deciban.learn.inputs import Label
from deciban.learn.learning import fit_scorecard
from deciban.learn.rows.local import table_batches, threaded
from deciban.learn.rows.outcomes import check_same_index
from deciban.learn.score.scorer import Scorer
from deciban.tables import Table, TableLike, level_text, open_table


@dataclass(kw_only=True, repr=False, eq=False)
class ScorecardClassifier(ClassifierMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Weights of evidence, fitted jointly. The parameters are those of `fit_scorecard`.

    It takes dataframes with text and blanks as they are. An array's columns are named `x0`, `x1`
    and so on. After `fit`, `scorecard_` is the `Scorecard`.
    """

    positive: Label | None = None
    kinds: Mapping[str, str] | None = None
    special: ByColumn = ()
    bins: ByColumn | None = None
    max_bins: int | None = None
    monotone: ByColumn | None = None
    pairs: int | None = None
    compact: bool = False
    max_columns: int | None = None
    max_levels: int | None = None
    min_bin_share: Written | None = None
    trends: str | None = None
    signs: str | None = None
    independent: bool = False
    points: Written | None = None
    at_odds: Written | None = None
    double_every: Written | None = None
    holdout: bool = False
    seed: int = 0

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        tags.transformer_tags.preserves_dtype = ["float64"]
        return tags

    def fit(self, X: TableLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Learn from the table `X` and its classes `y`; `sample_weight` counts cases."""
        validate_data(self, y=y, skip_check_array=True)
        check_same_index(X, y, "y")
        check_same_index(X, sample_weight, "sample_weight")
        table = self._table(X, reset=True)
        labels = column_or_1d(check_array(y, ensure_2d=False, dtype=None), warn=True)
        check_classification_targets(labels)
        if sample_weight is not None:
            sample_weight = _check_sample_weight(sample_weight, labels, dtype=np.float64)
        self.classes_ = np.unique(labels)
        self.scorecard_ = fit_scorecard(table, labels, count=sample_weight, **self.get_params())
        return self

    def _table(self, X: TableLike, reset: bool = False) -> Table:
        """The columns under the names that they had in `fit`."""
        if not hasattr(X, "columns"):
            X = check_array(
                X, dtype=None if hasattr(X, "dtype") else object, ensure_all_finite=False
            )
        validate_data(self, X, reset=reset, skip_check_array=True)
        table = open_table(X, totals="keep")
        if reset:
            self._columns = table.columns
        if table.columns == self._columns:
            return table
        return open_table(dict(zip(self._columns, np.asarray(X).T, strict=True)), totals="keep")

    def _by_batch(
        self, X: TableLike, function: Callable[[Scorer, list[Integers]], Floats]
    ) -> Floats:
        check_is_fitted(self)
        scorer = self.scorecard_.scorer()
        table, written = self._table(X), {term.name: term.written for term in scorer.card.columns}
        table.expect(written)
        batches = table_batches(table, list(written))
        results = threaded(lambda batch: function(scorer, scorer.codes(batch)), batches)
        return np.asarray(np.concatenate(list(results), axis=1).T)

    def predict_proba(self, X: TableLike) -> Floats:
        """The chance of each of `classes_`, for each row of `X`."""
        by_class = self._by_batch(X, lambda scorer, codes: scorer.chances(scorer.weight_db(codes)))
        # A class whose rows all had zero weight is not in the scorecard, and has no chance.
        picks = [[level_text(c) == name for c in self.classes_] for name in self.scorecard_.classes]
        return np.asarray(by_class @ np.array(picks, float))

    def predict(self, X: TableLike) -> NDArray[Any]:
        """The likeliest class of each row of `X`."""
        likeliest = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[likeliest])

    def transform(self, X: TableLike) -> Floats:
        """Each term's decibans in each row of `X`, for every class but the reference in turn."""

        def weights(scorer: Scorer, codes: list[Integers]) -> Floats:
            return np.array(
                [
                    table[code, at]
                    for at in scorer.others
                    for table, code in zip(scorer.weights, codes, strict=True)
                ]
            )

        return self._by_batch(X, weights)

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> NDArray[Any]:
        """The names of `transform`'s columns, from `input_features` or those seen in `fit`."""
        check_is_fitted(self)
        card = self.scorecard_
        name_of = dict(
            zip(self._columns, _check_feature_names_in(self, input_features), strict=True)
        )
        names = [name_of[term.name] for term in card.columns]
        names += [" & ".join(names[at] for at in pair.bins.columns) for pair in card.pairs]
        classes = [f"_{name}" for name in card.classes if name != card.reference]
        suffixes = classes if len(classes) > 1 else [""]
        return np.array([f"db_{name}{suffix}" for suffix in suffixes for name in names], object)
