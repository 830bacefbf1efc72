"""One finding of a case, and what was seen of it."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from deciban.core.errors import DecibanError
from deciban.core.notation import parse_count
from deciban.core.scale import Floats
from deciban.evidence.cursor import is_blank, is_collection
from deciban.evidence.draws import QUANTILES, Draws, Effect
from deciban.evidence.likelihoods import Discrete, Evidence, Observation
from deciban.evidence.written import Null

Seen = Mapping[str, Observation]
"""What was seen, by finding. A finding that was not done is absent or empty."""


class Item(NamedTuple):
    """One finding of a case, checked."""

    name: str
    evidence: Evidence
    observation: Observation = ()
    temper: float = 1.0
    """Its own tempering times the case's."""
    repeats: bool = False
    omitted: bool = False
    cost: float = 0.0
    origin: str = ""
    cite: str = ""
    studied_in: str = ""
    given: tuple[str, ...] = ()
    """In a chain, the variables whose states its figures are for, in place of the hypotheses."""
    is_event: bool = False
    """It can be known, but is not a test on offer."""

    def read(self, result: object) -> Observation:
        observation = read_observation(self.evidence, result, self.repeats)
        if observation and self.omitted:
            raise DecibanError("the case omits this finding", hint="remove its omit key")
        return observation

    def log_likelihood(self, seen: Seen) -> Floats:
        return tempered(self.evidence.log_likelihood(seen[self.name]), self.temper)

    def log_likelihoods(self, observations: Sequence[Observation]) -> Floats:
        """A row for each of these, which is 0 where nothing was seen."""
        once = [at for at, seen in enumerate(observations) if len(seen) == 1 and seen[0][1] == 1]
        found = self.evidence.log_likelihoods([observations[at][0][0] for at in once])
        table = np.zeros((len(observations), found.shape[1]))
        table[once] = found
        for at in set(range(len(observations))).difference(once):
            if observations[at]:
                table[at] = self.evidence.log_likelihood(observations[at])
        return tempered(table, self.temper)

    def parts(self, seen: Seen) -> Iterator[Effect]:
        if not self.evidence.is_exact:
            observation = seen[self.name]
            is_simple = self.evidence.has_simple_parts(observation)
            parts = self.evidence.parts(observation, QUANTILES if is_simple else Draws(self.name))
            yield from parts if self.temper == 1 else tempered_parts(parts, self.temper)

    def result(self, seen: Seen) -> str:
        counted = [(self.evidence.label(value), times) for value, times in seen[self.name]]
        if len(counted) > 6:
            return f"{sum(times for _, times in counted):,} results"
        return ", ".join(f"{label} × {times:,}" if times > 1 else label for label, times in counted)


def tempered(logs: Floats, temper: float) -> Floats:
    """At 0 even certainty is ignored; otherwise it stays certain."""
    if temper == 1:
        return logs
    return logs * temper if temper else np.zeros_like(logs)


def tempered_parts(parts: Iterable[Effect], temper: float) -> Iterator[Effect]:
    if not temper:
        return
    for part in parts:
        yield part._replace(shifts={at: temper * shift for at, shift in part.shifts.items()})


def least_temper(items: Iterable[Item]) -> float:
    """A line takes the lowest tempering of the findings on it."""
    return min(item.temper for item in items)


def joint_name(items: Iterable[Item]) -> str:
    return " + ".join([item.name for item in items])


def from_best(logs: Floats) -> Floats:
    """Scaled along the first axis so that the largest is 0, unless all are impossible."""
    scaled: Floats = logs - np.maximum(logs.max(axis=0), -np.finfo(float).max)
    return scaled


def binary(item: Item) -> Discrete:
    assert isinstance(item.evidence, Discrete)
    return item.evidence


def is_binary(item: Item) -> bool:
    return isinstance(item.evidence, Discrete) and item.evidence.positive is not None


def read_observation(evidence: Evidence, result: Any, repeats: bool) -> Observation:
    """From one result, a list of repeats or `{outcome: times}`. Empty if it was not done."""
    if not evidence.takes_result:
        raise DecibanError(
            "this finding takes no result: its figures describe what was seen",
            hint="remove the result, or describe a test, such as by sensitivity and specificity",
        )
    if is_blank(result) and not (isinstance(result, Null) and result in evidence.outcomes):
        return ()
    if isinstance(result, str):
        return ((evidence.read(result), 1),)
    if isinstance(result, Mapping):
        counted = [(value, parse_count(times)) for value, times in result.items()]
    else:
        counted = [(value, 1) for value in (result if is_collection(result) else [result])]
    tally: Counter[Any] = Counter()
    for value, times in counted:
        if is_collection(value):
            raise DecibanError("a result cannot itself be a list or a mapping")
        tally[evidence.read(value)] += times
    if tally.total() > 1 and not repeats:
        raise DecibanError(
            "repeats of one test tend to share their errors, so adding them counts them twice",
            hint="if each really is fresh evidence, add repeats: independent; "
            "otherwise list them as separate findings with shares or together",
        )
    return tuple(sorted((+tally).items()))
