"""The sample, encoded, and all that is decided before any weight is fitted."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from deciban.core.arrays import Floats, Integers, sum_by
from deciban.core.errors import DecibanError
from deciban.learn.fit.inputs import MONOTONE
from deciban.learn.fit.prepare.counted import BinnedColumn, CountedColumns
from deciban.learn.fit.prepare.decoder import Decoded, RowDecoder
from deciban.learn.fit.prepare.manual import Binning
from deciban.learn.fit.problem.correlation import COPY, within_class_correlation
from deciban.learn.fit.problem.encoding import Encoder
from deciban.learn.fit.problem.holdout import (
    HELD_SHARE,
    Split,
    folds,
    split_by_class,
    split_by_date,
    split_by_group,
)
from deciban.learn.fit.problem.lone import is_lone_number, with_even_steps
from deciban.learn.fit.problem.pairs import PairSearch
from deciban.learn.fit.repeats.weighting import Weighting
from deciban.learn.inputs import Label
from deciban.learn.model.classes import Classes
from deciban.learn.model.findings import Limits, Reason
from deciban.learn.rows.source import RowBatches
from deciban.stats.logistic.alone import alone_weights
from deciban.stats.logistic.basis import (
    INTERCEPT,
    Basis,
    Design,
    level_basis,
    number_basis,
    smooth_components,
)
from deciban.stats.logistic.kernel import Cases

FEW_CASES = 2_500


@dataclass(frozen=True)
class Settings:
    """The choices that steer a fit, once they have been read."""

    target: str
    positive: Label | None
    binning: Binning
    pairs: int
    limits: Limits | None
    holdout: bool
    holdout_from: Any
    independent: bool
    slack: float = 0.0
    """The share of the log-loss that a fit's last step may still gain."""


@dataclass(frozen=True)
class Setup:
    classes: Classes
    columns: Sequence[BinnedColumn]
    bases: Sequence[Basis]
    encoder: Encoder
    codes: Sequence[Integers]  # of the sample's rows, in each column
    label: Integers
    count: Floats  # how many cases of the table each row stands for
    held: Floats
    rates: Floats  # at which each class's cases were drawn
    folds: Sequence[Floats] = ()  # to hold out in turn, in place of `held`
    inherited: Floats | None = None  # the correlation, from before columns were dropped or merged
    dropped: Mapping[str, Reason] = field(default_factory=dict)

    @cached_property
    def cases(self) -> Cases:
        return Cases(self.encoder.table(self.codes), self.label, self.count, self.held)

    def with_columns(
        self, columns: Sequence[BinnedColumn], bases: Sequence[Basis], codes: Sequence[Integers]
    ) -> "Setup":
        encoder = replace(self.encoder, bins={column.name: column.bins for column in columns})
        return replace(
            self,
            columns=columns,
            bases=bases,
            codes=codes,
            encoder=encoder,
            inherited=self.correlation,
        )

    def with_only(self, kept: list[int], reason: Reason) -> "Setup":
        """`reason` is why the other columns are left out."""
        dropped = {own.name: reason for at, own in enumerate(self.columns) if at not in kept}
        columns, bases = [self.columns[at] for at in kept], [self.bases[at] for at in kept]
        codes = [self.codes[at] for at in kept]
        fewer, inherited = self.with_columns(columns, bases, codes), self.correlation[kept][:, kept]
        return replace(fewer, inherited=inherited, dropped={**self.dropped, **dropped})

    def column_counts(self, count: Floats) -> list[Floats]:
        """By code and class."""
        classes = len(self.rates)
        cells = (code.astype(np.intp) * classes + self.label for code in self.codes)
        return [
            sum_by(cell, count, len(column.counts) * classes).reshape(-1, classes)
            for cell, column in zip(cells, self.columns, strict=True)
        ]

    def alone_from(self, counts: Sequence[Floats]) -> list[Floats]:
        """Each column's stand-alone log-odds."""
        felt = [own * basis.surplus for basis, own in zip(self.bases, counts, strict=True)]
        return alone_weights(self.bases, felt, self.classes.reference)

    @cached_property
    def alone(self) -> list[Floats]:
        """From the sample."""
        return self.alone_from(self.column_counts(self.count * self.rates.take(self.label)))

    @cached_property
    def correlation(self) -> Floats:
        if self.inherited is not None:
            return self.inherited
        return within_class_correlation(self.alone, self.codes, self.label, self.count)

    @cached_property
    def design(self) -> Design:
        copies = np.maximum((self.correlation > COPY).sum(axis=1), 1).tolist()
        return Design((INTERCEPT, *map(Basis.among, self.bases, copies)))

    @cached_property
    def pairs(self) -> PairSearch:
        counts = [column.counts for column in self.columns]
        return PairSearch(self.design.bases[1:], counts, self.correlation)


@dataclass(frozen=True)
class FitProblem(CountedColumns):
    """A counted table, and what is asked of it."""

    classes: Classes
    decoder: RowDecoder
    decoded: RowBatches[Decoded]
    settings: Settings

    def pose(self, left_out: list[str], weighting: Weighting, share: Floats | float = 1.0) -> Setup:
        """`share` is what each row of the sample keeps, as one of several of its subject."""
        drawn, binning = self.drawn, self.binning
        cases = drawn.count * weighting.scale * share
        columns = [self.binned(name, cases) for name in self.kinds if name not in left_out]
        if not columns:
            raise DecibanError("every column is an id", hint="declare the kind of one that is not")
        count = drawn.standing * weighting.scale * share
        is_lone = is_lone_number(columns, len(self.classes.names))
        if is_lone and not binning.is_manual(columns[0].name):
            column = drawn.columns[columns[0].name]
            columns = [with_even_steps(columns[0], column, drawn.label, count, binning.most_bins)]
        split = self._split(weighting, count)
        lot = split.lots(drawn.values, drawn.aside, drawn.lot)
        held = count * (split.held(lot, drawn.label, drawn.count) / drawn.count)
        bins = {column.name: column.bins for column in columns}
        distinct = [drawn.columns[name] for name in bins]
        codes = [
            own.codes(column.values).take(column.codes)
            for own, column in zip(bins.values(), distinct, strict=True)
        ]
        rates = np.ones(len(self.classes.names))
        for name, sample in self.census.samples.items():
            at = self.classes.index[name]
            rates[at] = min(rates[at], sample.cut / weighting.scale)
        bases = self._bases(columns, weighting, count.sum())
        encoder = Encoder(bins, self.classes.index, split, weighting)
        setup = Setup(self.classes, columns, bases, encoder, codes, drawn.label, count, held, rates)
        # A fifth of a few subjects would say little, however many rows they have.
        is_few = split.key and weighting.subjects and count.sum() < FEW_CASES
        return replace(setup, folds=folds(lot, count)) if is_few and self.census.is_whole else setup

    def _split(self, weighting: Weighting, count: Floats) -> Split:
        classes, drawn = len(self.classes.names), self.drawn
        if not self.settings.holdout:
            return Split(np.full(classes, -np.inf))
        if self.decoder.dated:
            ((column, kind),) = self.decoder.dated.items()
            start = self.settings.holdout_from
            return split_by_date(drawn, count, column, kind, self.written[column], start)
        if key := weighting.subjects or weighting.copies:
            return split_by_group(drawn, count, key, self.decoder.seed)
        is_counted = self.decoder.outcomes.amount is not None and not weighting.is_survey
        if self.census.is_whole and not is_counted:
            return split_by_class(drawn)
        return Split(np.full(classes, HELD_SHARE), divides=is_counted)

    def _bases(
        self, columns: list[BinnedColumn], weighting: Weighting, cases: float
    ) -> list[Basis]:
        contrasts = len(self.classes.names) - 1
        if contrasts > 1 and any(column.direction for column in columns):
            raise MONOTONE.error("a monotone weight needs a target of two classes")
        smooth = smooth_components(contrasts * sum(own.bins.ranges > 2 for own in columns), cases)
        manual = self.binning.edges
        return [
            replace(
                column_basis(own, self.classes, own.bins.size if own.name in manual else smooth),
                surplus=weighting.surplus.get(own.name, 1.0),
            )
            for own in columns
        ]


def column_basis(column: BinnedColumn, classes: Classes, smooth: int) -> Basis:
    if column.bins.kind == "category":
        return level_basis(column.counts)
    # The one contrast of two classes is the second against the first.
    direction = column.direction if classes.positive else -column.direction
    return number_basis(column.counts, column.typical, smooth, direction)
