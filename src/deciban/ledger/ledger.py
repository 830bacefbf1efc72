"""The ledger as a result."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from deciban.core.scale import Floats
from deciban.ledger.balance import Balance, Entry
from deciban.ledger.describe import data, figures, sentence
from deciban.ledger.tabulation import tables
from deciban.report import Document, Result
from deciban.report.frames import Records


class Ledger(Balance, Result):
    """The answer, with the weight of each finding that led to it."""

    title = "The evidence, weighed"

    def __repr__(self) -> str:
        return f"<Ledger: {sentence(self)}>"

    def data(self) -> dict[str, Any]:
        return data(self)

    def describe(self) -> Document:
        return Document(self.title, sentence(self), tables(self), figures(self))

    def records(self) -> dict[str, Records]:
        chances = self.probability
        hypotheses = [
            {
                "hypothesis": name,
                "probability": chances.get(name),
                "weight_db": self.in_db(self.log_likelihood, at),
            }
            for at, name in enumerate(self.hypotheses)
        ]
        return {"ledger": data(self)["ledger"], "hypotheses": hypotheses}


class ListedLedger(Ledger):
    """A ledger whose lines are all known, stated against the hypothesis at `reference`."""

    def __init__(
        self,
        hypotheses: Sequence[str],
        log_prior: Floats | None,
        entries: Sequence[Entry],
        *,
        title: str,
        reference: int,
    ) -> None:
        total = sum((entry.log_likelihood for entry in entries), np.zeros(len(hypotheses)))
        super().__init__(tuple(hypotheses), log_prior, total)
        self._entries, self.title, self.reference = tuple(entries), title, reference

    @property
    def entries(self) -> tuple[Entry, ...]:
        return self._entries
