"""The arithmetic of a ledger: a prior plus one weight per line."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import Final, NamedTuple

import numpy as np

from deciban.core import formatting as fmt
from deciban.core.scale import DB_PER_NAT, Floats, log_odds, softmax
from deciban.report.figures import Interval


class Entry(NamedTuple):
    """What goes into one line."""

    name: str
    log_likelihood: Floats
    """One natural log per hypothesis."""
    result: str = ""
    """What was seen."""
    alone: Floats | None = None
    """What the line would claim if overlap were ignored, where that differs."""
    last: Floats | None = None
    """What it would add if it came after all the others, where that differs."""

    @property
    def label(self) -> str:
        return f"{self.name}: {self.result}" if self.result else self.name


class LedgerLine(NamedTuple):
    """One line of the ledger, in decibans for the first hypothesis against the reference."""

    name: str
    result: str
    db: float
    alone_db: float
    total_db: float
    interval_db: Interval | None
    last_db: float


class Balance(ABC):
    """Bayes' rule as a sum, in natural logs. It needs only the total: lines can wait.

    `log_prior` is None when no prior is assumed, and `log_likelihood` is all the evidence.
    """

    def __init__(
        self, hypotheses: tuple[str, ...], log_prior: Floats | None, log_likelihood: Floats
    ) -> None:
        self._hypotheses = hypotheses
        self.log_prior: Final = log_prior
        self.log_likelihood: Final = log_likelihood

    @property
    def hypotheses(self) -> tuple[str, ...]:
        return self._hypotheses

    @property
    @abstractmethod
    def entries(self) -> tuple[Entry, ...]:
        """What went into each line."""

    @property
    def log_posterior(self) -> Floats:
        """In proportion to the posterior; with no prior, to the likelihood."""
        prior = self.log_prior
        return self.log_likelihood if prior is None else prior + self.log_likelihood

    @property
    def probability(self) -> dict[str, float]:
        """The posterior probability of each hypothesis. Empty with no prior."""
        prior = self.log_prior
        return {} if prior is None else self.by_name(softmax(prior + self.log_likelihood))

    @cached_property
    def reference(self) -> int:
        """What weights are stated against: the last other hypothesis that is not ruled out."""
        alive = np.flatnonzero(self.log_posterior[1:] > -np.inf)
        return int(alive[-1]) + 1 if alive.size else len(self.hypotheses) - 1

    @property
    def db(self) -> float:
        """The posterior in decibans; with no prior, the weight of the evidence."""
        return self.in_db(self.log_posterior)

    @property
    def weight_db(self) -> float:
        return self.in_db(self.log_likelihood)

    @property
    def prior_db(self) -> float | None:
        return None if self.log_prior is None else self.in_db(self.log_prior)

    @property
    def interval_db(self) -> Interval | None:
        """A 95% interval for `db`, or None when every input is exact."""
        return None

    @property
    def intervals(self) -> Sequence[Interval | None]:
        """The same for the prior, and then for each line."""
        return [None] * (len(self.entries) + 1)

    @property
    def prior_interval_db(self) -> Interval | None:
        return self.intervals[0]

    @property
    def start(self) -> Floats:
        """The prior, or 0 for each hypothesis where there is none."""
        return np.zeros(len(self.hypotheses)) if self.log_prior is None else self.log_prior

    @cached_property
    def running(self) -> Floats:
        """The sum so far: a row for the start, then one after each line."""
        return np.cumsum([self.start, *(entry.log_likelihood for entry in self.entries)], axis=0)

    @cached_property
    def lines(self) -> tuple[LedgerLine, ...]:
        def line(entry: Entry, total: Floats, interval: Interval | None) -> LedgerLine:
            db = self.in_db(entry.log_likelihood)
            alone = db if entry.alone is None else self.in_db(entry.alone)
            last = db if entry.last is None else self.in_db(entry.last)
            return LedgerLine(
                entry.name, entry.result, db, alone, self.in_db(total), interval, last
            )

        return tuple(map(line, self.entries, self.running[1:], self.intervals[1:]))

    def in_db(self, logs: Floats, hypothesis: int = 0) -> float:
        """One hypothesis against the reference."""
        return lead_db(logs, hypothesis, self.reference)

    def ranking(self) -> list[int]:
        """The hypotheses, likeliest first."""
        order: list[int] = np.argsort(-self.log_posterior.round(9), kind="stable").tolist()
        return order

    def by_name(self, values: Floats) -> dict[str, float]:
        return dict(zip(self._hypotheses, values.tolist(), strict=True))

    def subject(self) -> int:
        """The hypothesis that the answer speaks of: the first of two, or the likeliest of more."""
        return 0 if len(self.hypotheses) == 2 else self.ranking()[0]

    def answer_db(self, logs: Floats) -> float:
        """The figure that the answer gives, had these been the log posterior.

        That is the subject's odds or, with no prior, the ratio between the two best hypotheses.
        """
        if self.log_prior is None:
            return lead_db(logs, *self.ranking()[:2])
        return float(odds_db(logs)[self.subject()])

    def shown(self, db: float) -> str:
        """Such a figure as a chance or, with no prior, as a ratio."""
        return fmt.ratio(db) if self.log_prior is None else fmt.percent_of_db(db)

    def named(self, hypothesis: int) -> str:
        return fmt.named(self.hypotheses[hypothesis])

    def sides(self) -> str:
        return f"{self.named(0)} against {self.named(self.reference)}"

    def against_rest_db(self) -> tuple[float, float]:
        """The prior, and the weight, of the subject against all the other hypotheses together."""
        at, start = self.subject(), self.start
        others = np.delete(start, at)
        if others.max() == -np.inf:
            others = np.zeros_like(others)
        rest = np.logaddexp.reduce(others + np.delete(self.log_likelihood, at))
        weight = float(self.log_likelihood[at]) - float(rest - np.logaddexp.reduce(others))
        return float(odds_db(start)[at]), weight * DB_PER_NAT


def lead_db(logs: Floats, first: int, second: int) -> float:
    """One hypothesis against another."""
    return (logs.item(first) - logs.item(second)) * DB_PER_NAT


def odds_db(logs: Floats) -> Floats:
    """Each hypothesis against all the others."""
    return log_odds(logs) * DB_PER_NAT
