"""A fitted model, as a plain record."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from deciban.core.arrays import Floats
from deciban.core.notation import Written
from deciban.core.scale import DB_PER_NAT, softmax
from deciban.learn.inputs import PriorLike
from deciban.learn.model.bins import UNSEEN, Bins, PairGrid
from deciban.learn.model.classes import read_prior
from deciban.learn.model.findings import Findings
from deciban.learn.model.points_scale import POINTS, USUAL_DOUBLING, PointsScale, read_scale
from deciban.learn.model.terms import Term


@dataclass(frozen=True, eq=False, repr=False)
class Card:
    """Weights of evidence by bin. A row's posterior is `prior_db + overlap + its weights`.

    Arrays over classes are in the order of `classes`, in decibans against the reference class.
    """

    target: str
    classes: tuple[str, ...]
    positive_index: int
    reference_index: int
    class_counts: Floats
    columns: tuple[Term[Bins], ...]
    pairs: tuple[Term[PairGrid], ...]
    overlap_db: Floats
    findings: Findings
    chosen_prior_db: Floats | None = None
    scale: PointsScale | None = None

    @property
    def positive(self) -> str:
        """The class that `db` is for."""
        return self.classes[self.positive_index]

    @property
    def reference(self) -> str:
        """The class that `db` is against."""
        return self.classes[self.reference_index]

    @property
    def terms(self) -> tuple[Term[Bins | PairGrid], ...]:
        return (*self.columns, *self.pairs)

    @property
    def prior_db(self) -> Floats:
        """The prior that was chosen, or else the base rate of the fitted cases."""
        if self.chosen_prior_db is not None:
            return self.chosen_prior_db
        return self._against_reference(np.log(self.class_counts))

    @property
    def prior_chances(self) -> list[float]:
        return list(softmax(self.prior_db / DB_PER_NAT).tolist())

    def _against_reference(self, logs: Floats) -> Floats:
        return np.asarray((logs - logs[self.reference_index]) * DB_PER_NAT)

    def with_prior(self, prior: PriorLike) -> Self:
        """The same weights, for a population with another base rate.

        Args:
            prior: the positive class's probability, or a share for each class, of which one may
                be `rest`.
        """
        logs = read_prior(prior, self.classes, self.positive_index, self.class_counts)
        return replace(self, chosen_prior_db=self._against_reference(logs))

    def with_points(
        self,
        points: Written | None = None,
        at_odds: Written | None = None,
        double_every: Written = USUAL_DOUBLING,
    ) -> Self:
        """The same weights, also as whole points.

        Args:
            points: the total of a case that has the odds `at_odds`: 600.
            at_odds: the odds, or the probability, of the positive class: 1:50.
            double_every: the points gained each time those odds halve. If it is negative, points
                rise with the odds, and start from 0 unless `points` or `at_odds` is given.
        """
        return self.on_scale(read_scale(points, at_odds, double_every))

    def on_scale(self, scale: PointsScale | None) -> Self:
        if scale and len(self.classes) > 2:
            raise POINTS.error("points need a target of two classes")
        return replace(self, scale=scale)

    @property
    def class_order(self) -> list[int]:
        """The positive class, its reference, and then the others."""
        ends = [self.positive_index, self.reference_index]
        return [*ends, *(at for at in range(len(self.classes)) if at not in ends)]

    def added_db(self, term: Term[Any]) -> Floats:
        """What each code adds for the positive class: its weight and its part of the overlap."""
        at = self.positive_index
        overlap_db = term.seen * term.overlap_share * self.overlap_db[at]
        return np.asarray(term.db_by_code[:, at] + overlap_db)

    def worth_db(self, term: Term[Any], db: Floats | None) -> float:
        """The mean weight in positive cases less that in reference ones: the information value."""
        shares = term.counts / np.maximum(term.counts.sum(axis=0), 1e-300)
        difference = shares[:, self.positive_index] - shares[:, self.reference_index]
        return np.nan if db is None else float(difference @ db[:, self.positive_index])

    def information_value(self, term: Term[Bins]) -> float:
        """A lender's measure of a column alone, in nats, from its smoothed weights."""
        return self.worth_db(term, term.alone_db) / DB_PER_NAT

    def ranked_columns(self) -> list[Term[Bins]]:
        """Those that keep the most weight first."""
        return sorted(self.columns, key=lambda term: -round(self.worth_db(term, term.db), 6))

    def grid_names(self, grid: PairGrid) -> list[str]:
        return [self.columns[at].name for at in grid.columns]

    def grid_labels(self, grid: PairGrid) -> list[list[str]]:
        """Of its rows, and of its columns."""
        return [
            [
                self.columns[at].bins.group_label(np.flatnonzero(groups == own).tolist())
                for own in range(groups[-1])
            ]
            for at, groups in zip(grid.columns, grid.groups, strict=True)
        ]

    def code_labels(self, bins: Bins | PairGrid) -> list[str]:
        """Of each bin, and then of a value that has none."""
        if not isinstance(bins, PairGrid):
            return [*bins.labels, UNSEEN]
        rows, columns = self.grid_labels(bins)
        return [*(f"{row} & {column}" for row in rows for column in columns), UNSEEN]
