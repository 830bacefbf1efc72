"""Scoring rows: look up each term's weight, and add."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, Self, TypeAlias

import numpy as np
import polars as pl

from deciban.core.arrays import Floats, Integers
from deciban.core.errors import DecibanError, located, quoted
from deciban.core.names import find_name, list_names, nearest_name
from deciban.core.notation import Written
from deciban.core.scale import DB_PER_NAT, softmax
from deciban.learn.model.bins import Values
from deciban.learn.model.card import Card
from deciban.learn.model.points import whole_points
from deciban.learn.score.inputs import REASONS, TEMPER
from deciban.learn.score.reasons import Reasons
from deciban.learn.score.unseen import UnseenCounter
from deciban.tables import Batch, Table
from deciban.tables.conventions import Convention
from deciban.tables.scored import ledger_names, score_names

Added: TypeAlias = Floats | Integers | pl.Series


class TermSum(NamedTuple):
    """A constant, and an entry for each of some terms. Python, SQL and PMML all add these up."""

    start: float
    """An int where the sum is whole."""
    tables: Mapping[int, Floats | Integers]
    """By the term's place, and then by code."""

    @classmethod
    def of(cls, tables: Iterable[Floats | Integers], start: float = 0.0) -> Self:
        return cls(start, dict(enumerate(tables)))

    def __call__(self, codes: Sequence[Integers]) -> Floats | Integers:
        total = np.full(len(codes[0]), self.start)
        for at, table in self.tables.items():
            total += table.take(codes[at])
        return total


class Scorer:
    """A scorecard with its prior and tempering settled."""

    def __init__(
        self,
        card: Card,
        temper: Written = 1,
        ledger: bool = False,
        prefix: str = "",
        reasons: Written = 0,
        allow_unseen: bool = False,
    ) -> None:
        self.temper = TEMPER.read(temper)
        self.card, self.prior_db = card, card.prior_db
        self.others = [at for at in range(len(card.classes)) if at != card.reference_index]
        # For each term, by code and class: its line, and its part of the overlap line.
        self.weights = [self.temper * term.db_by_code for term in card.terms]
        self.overlaps = [
            np.outer(term.seen, self.temper * term.overlap_share * card.overlap_db)
            for term in card.terms
        ]
        self.totals = [
            np.ascontiguousarray((weight + overlap).T)
            for weight, overlap in zip(self.weights, self.overlaps, strict=True)
        ]
        self.count_unseen, self.allow_unseen = UnseenCounter(card), allow_unseen
        self.points = whole_points(card, self.temper)
        self.reasons = None
        if wanted := REASONS.read(reasons):
            totals = [table[card.positive_index] for table in self.totals]
            self.reasons = Reasons(card, totals, self.points, wanted)
        # After the chances and the weight, each added column is a sum, or with None a reason.
        further: dict[str, TermSum | None] = {}
        if self.points:
            further["points"] = TermSum.of(self.points.by_code, self.points.start)
        further |= dict.fromkeys(f"reason_{at + 1}" for at in range(wanted))
        further |= self._ledger() if ledger else {}
        self.further = list(further.values())
        types: dict[str, type] = dict.fromkeys(score_names(card.classes), float)
        types |= {name: type(own.start) if own else str for name, own in further.items()}
        self.types = {prefix + name: own for name, own in types.items()}
        self.names = list(self.types)

    def _ledger(self) -> dict[str, TermSum]:
        at, names = self.card.positive_index, [term.name for term in self.card.terms]
        lines = [
            TermSum(float(self.prior_db[at]), {}),
            TermSum.of(own[:, at] for own in self.overlaps),
        ]
        lines += [TermSum(0.0, {k: own[:, at]}) for k, own in enumerate(self.weights)]
        sums = dict(zip(ledger_names(names), lines, strict=True))
        for k, own in enumerate(self.points.by_code if self.points else []):
            sums[f"points_{names[k]}"] = TermSum(0, {k: own})
        return sums

    def check(self, columns: Sequence[str]) -> list[str]:
        """The table's name for each column of the model. Refuses one that lacks any."""
        known = dict.fromkeys(columns)
        found = {term.name: find_name(term.name, known) for term in self.card.columns}
        if absent := [name for name, own in found.items() if own is None]:
            near = nearest_name(absent[0], [name for name in known if name not in found])
            rename = f"if {quoted(near)} is {quoted(absent[0])}, rename it; " if near else ""
            noun = "column" if len(absent) == 1 else "columns"
            raise DecibanError(
                f"the model needs the {noun} {list_names(absent)}",
                hint=f"{rename}the table has {list_names(columns)}",
            )
        return [own for own in found.values() if own is not None]

    @property
    def conventions(self) -> dict[str, Convention]:
        return {term.name: term.written for term in self.card.columns}

    def expect(self, table: Table) -> list[str]:
        """Has a table read its columns as the fit's were written, and gives their names."""
        with located(file=table.name):
            needed = self.check(table.columns)
        table.expect(self.conventions)
        return needed

    def codes(self, batch: Batch) -> list[Integers]:
        """Each row's code in each term. The model decides how a column is read."""
        return self.codes_of(term.read(batch) for term in self.card.columns)

    def codes_of(self, values: Iterable[Values]) -> list[Integers]:
        codes = [term.bins.codes(own) for term, own in zip(self.card.columns, values, strict=True)]
        return [*codes, *(pair.bins.codes(codes) for pair in self.card.pairs)]

    def weight_db(self, codes: Sequence[Integers]) -> Floats:
        """All the evidence, against the reference: (classes, rows)."""
        total = np.zeros((len(self.card.classes), len(codes[0])))
        for table, code in zip(self.totals, codes, strict=True):
            index = code.astype(np.intp)
            for at in self.others:
                total[at] += table[at].take(index, mode="wrap")
        return total

    def chances(self, weight_db: Floats) -> Floats:
        """Each class's probability: (classes, rows)."""
        return softmax((weight_db + self.prior_db[:, None]) / DB_PER_NAT)

    def added(self, codes: Sequence[Integers]) -> dict[str, Added]:
        at, weight_db = self.card.positive_index, self.weight_db(codes)
        reasons = iter(self.reasons(codes) if self.reasons else [])
        added: list[Added] = [*self.chances(weight_db)]
        added += [weight_db[at] + self.prior_db[at], weight_db[at]]
        added += [own(codes) if own else next(reasons) for own in self.further]
        return dict(zip(self.names, added, strict=True))
