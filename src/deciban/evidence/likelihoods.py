"""What every kind of finding yields: one log-likelihood per hypothesis for each result."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from deciban.core.names import find_name, list_names, match_name
from deciban.core.notation import read_binary
from deciban.core.scale import Floats, log
from deciban.evidence.bands import OutcomeBand, pick_band, read_bands
from deciban.evidence.cursor import Field
from deciban.evidence.draws import Effect, Sampler
from deciban.evidence.proportions import Proportions, point_table

BINARY = ("positive", "negative")

Observation = tuple[tuple[Any, int], ...]
"""Each thing seen (an outcome's index, or a measured value) with the times it was seen."""
ONCE: Observation = ((0, 1),)


class Evidence(ABC):
    """What a finding's figures say about every result that it could have."""

    outcomes: Sequence[str] = ()
    takes_result = True
    """False for a finding whose figures already describe what was seen."""
    is_exact = True
    is_absolute = True
    """Whether its likelihoods are real chances, not only in proportion to them."""
    has_chances = True
    """Whether its figures say how often each result occurs."""
    grid: Floats
    """Of a measured number: the rising values that the rows of `possibilities` stand for."""
    zero_counts: Mapping[int, int] = {}
    """Outcomes with a zero count, and the size of the smallest group that never showed them."""

    @abstractmethod
    def read(self, result: Any) -> Any:
        """One result as it stands in an `Observation`."""

    @abstractmethod
    def label(self, value: Any) -> str:
        """The reverse of `read`."""

    @abstractmethod
    def log_likelihoods(self, values: Sequence[Any]) -> Floats:
        """A row for each value, and a column for each hypothesis."""

    @abstractmethod
    def possibilities(self) -> Floats:
        """The log-probability of everything that might be seen, a row for each."""

    def log_likelihood(self, seen: Observation) -> Floats:
        values, times = zip(*seen, strict=True)
        total: Floats = (self.log_likelihoods(values) * np.array(times, float)[:, None]).sum(axis=0)
        return total

    def parts(self, seen: Observation, sampler: Sampler) -> Iterator[Effect]:
        """The uncertain inputs. Each is drawn once, however often the finding is repeated."""
        return iter(())

    def has_simple_parts(self, seen: Observation) -> bool:
        """Whether each part rises or falls with one input, under one hypothesis."""
        return True


class Discrete(Evidence):
    table: Floats
    """Log-probabilities, with a row for each outcome and a column for each hypothesis."""

    def read(self, result: Any) -> int:
        return _read_text(self, result) if isinstance(result, str) else self._read(result)

    def _read(self, result: Any) -> int:
        is_whole = isinstance(result, float) and result.is_integer()
        text = str(result) if not is_whole or str(result) in self._index else str(int(result))
        name = find_name(text, self._index)
        if name is None and self._bands:
            name = pick_band(result, self._bands)
        if name is None and (answer := read_binary(text)) is not None:
            # Among grades 0, 1 and 2, "yes" does not mean 1.
            words = [o for o in self.outcomes if len(self.outcomes) == 2 or not o[0].isdigit()]
            alike = [outcome for outcome in words if read_binary(outcome) is answer]
            name = alike[0] if len(alike) == 1 else None
        return self._index[name or match_name(text, self._index, "result")]

    def label(self, value: int) -> str:
        return self.outcomes[value] if self.takes_result else ""

    def log_likelihoods(self, values: Sequence[int]) -> Floats:
        return self.table.take(values, axis=0)

    def log_likelihood(self, seen: Observation) -> Floats:
        if len(seen) > 1:
            return super().log_likelihood(seen)
        ((value, times),) = seen
        line: Floats = self.table[value] if times == 1 else self.table[value] * float(times)
        return line

    def possibilities(self) -> Floats:
        return self.table

    @cached_property
    def _index(self) -> dict[str, int]:
        return {outcome: at for at, outcome in enumerate(self.outcomes)}

    @cached_property
    def _bands(self) -> list[OutcomeBand]:
        return read_bands(self.outcomes)

    @cached_property
    def positive(self) -> int | None:
        """Of two outcomes, the one that reads as yes, or else the first. Otherwise None."""
        if len(self.outcomes) != 2 or not self.takes_result:
            return None
        first, second = map(read_binary, self.outcomes)
        return int(second is True or first is False)

    def positive_rates(self, sampler: Sampler) -> list[Floats]:
        """Draws of the chance of a positive, under each hypothesis."""
        seen = ((self.positive, 1),)
        logs = [np.array([value]) for value in self.log_likelihood(seen)]
        for part in self.parts(seen, sampler):
            for at, shift in part.shifts.items():
                logs[at] = logs[at] + shift
        return [np.exp(value) for value in logs]


_read_text = lru_cache(4096)(Discrete._read)
"""The page reads a case again at every key, and its results are seldom spelt as declared."""


class Chances(Discrete):
    """Exact chances that are already a table."""

    def __init__(self, outcomes: Sequence[str], table: Floats) -> None:
        self.outcomes, self.table = outcomes, table

    @classmethod
    def of_states(cls, states: Sequence[str]) -> "Chances":
        """Seeing which of these states is so."""
        return cls(states, _certainty(len(states)))


@lru_cache(32)
def _certainty(size: int) -> Floats:
    table = log(np.eye(size))
    table.flags.writeable = False
    return table


class Tabulated(Discrete):
    """The chance of each outcome under each hypothesis: stated, or counted in a study."""

    def __init__(
        self,
        outcomes: Sequence[str],
        columns: Sequence[Proportions],
        labels: Sequence[str],
        *,
        takes_result: bool = True,
    ) -> None:
        self.outcomes, self.columns, self.labels = outcomes, columns, labels
        self.takes_result = takes_result
        self.is_exact = all(column.is_exact for column in columns)
        self.table, self.zero_counts = point_table(columns)

    @cached_property
    def raw(self) -> Floats:
        """The table as given, before zero counts are allowed for."""
        return np.array([column.logs for column in self.columns]).T

    def has_simple_parts(self, seen: Observation) -> bool:
        return len(seen) == 1 and all(column.has_one_input(seen[0][0]) for column in self.columns)

    def parts(self, seen: Observation, sampler: Sampler) -> Iterator[Effect]:
        point = self.log_likelihood(seen).tolist()
        wanted, times = [value for value, _ in seen], np.array([times for _, times in seen], float)
        # Outcomes that no one showed carry no prior weight, or a sparse table would be all prior.
        shown = [max(row) > -np.inf for row in zip(*(c.logs for c in self.columns), strict=True)]
        others = sum(shown) - sum(shown[value] for value in wanted)
        others = max(others, min(len(shown) - len(wanted), 1))
        for at, column in enumerate(self.columns):
            if column.is_exact or point[at] == -np.inf:
                continue
            total = np.dot(times, column.draw(wanted, sampler, others))
            if total[0] != total[-1] or np.ptp(total):
                is_open = any(column.never_seen_in(value) for value in wanted)
                unbounded = frozenset([at] if is_open else [])
                yield Effect(self.labels[at], {at: total - point[at]}, unbounded)


def counted(
    field: Field,
    outcomes: Sequence[str],
    rows: Sequence[Sequence[float]],
    hypotheses: Sequence[str],
) -> Tabulated:
    """A finding from counts, with a row for each outcome and a column for each hypothesis."""
    columns = list(zip(*rows, strict=True))
    if empty := [name for name, counts in zip(hypotheses, columns, strict=True) if not any(counts)]:
        raise field.report(f"there are no subjects for {list_names(empty)}", "give their counts")
    return tabulated(outcomes, [Proportions.of_counts(counts) for counts in columns], hypotheses)


def tabulated(
    outcomes: Sequence[str],
    columns: Sequence[Proportions],
    hypotheses: Sequence[str],
    takes_result: bool = True,
) -> Tabulated:
    labels = [f"rate under {name}" for name in hypotheses]
    return Tabulated(outcomes, columns, labels, takes_result=takes_result)
