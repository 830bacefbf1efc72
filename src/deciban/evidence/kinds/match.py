"""A reported match, such as of DNA."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from deciban.core.notation import Chance, parse_chance, parse_count
from deciban.core.scale import Floats
from deciban.evidence.cursor import Field, every, read_each
from deciban.evidence.declaration import FindingKind, Key
from deciban.evidence.draws import Effect, Sampler, log_share
from deciban.evidence.likelihoods import Discrete, Evidence, Observation
from deciban.evidence.proportions import Proportions, point_table

_RANDOM = Key(
    "random",
    "The chance that someone else matches, or one per alternative.",
    "by_alternative",
    label="If it is",
    help="The chance of a match if the source is not “{first}”.",
    example="1 in 100,000",
    scale="profile",
    said="random match chance",
)
_LAB_ERROR = Key(
    "lab_error",
    "The chance that the laboratory reports a false match; may be 0.",
    label="Laboratory error",
    help="How often a match is reported wrongly. May be 0.",
    example="1 in 10,000",
    scale="chance",
    said="laboratory error",
)
_POOL = Key(
    "pool",
    "How many other people could be the source.",
    label="Others who could be the source",
    help="How many. May be blank.",
    is_optional=True,
)
_MATCH = Key(
    "match",
    "A reported match. The first hypothesis is that this is the source.",
    "parts",
    parts=(_RANDOM, _LAB_ERROR, _POOL),
)


class Match(Discrete):
    """A reported match, certain if the first hypothesis is the source.

    Otherwise it arises by chance or by error (Thompson, Taroni and Aitken 2003).
    """

    outcomes = ("match", "no match")
    takes_result = False

    def __init__(self, randoms: Sequence[Chance], lab_error: Chance, pool: int | None) -> None:
        self.randoms, self.lab_error, self.pool = randoms, lab_error, pool
        chances = [*randoms, lab_error]
        self.is_exact = all(chance.is_exact for chance in chances)
        points = [point_table([Proportions.of_chance(chance)]) for chance in chances]
        if sizes := [zeros[0] for _, zeros in points if 0 in zeros]:
            self.zero_counts = {0: min(sizes)}
        *random_logs, self._error = (table[:, 0] for table, _ in points)
        self.random_logs = np.array(random_logs).T
        unmatched = self.random_logs[1] + self._error[1]
        matched = _reported(self.random_logs, self._error[0])
        self.table = np.array([[0.0, *matched], [-math.inf, *unmatched]])

    def has_simple_parts(self, seen: Observation) -> bool:
        return False

    def parts(self, seen: Observation, sampler: Sampler) -> Iterator[Effect]:
        if self.is_exact:
            return
        error = (
            self._error[0] if self.lab_error.is_exact else log_share(sampler.logits(self.lab_error))
        )
        # One figure given for several alternatives is one uncertainty.
        logits = {c: sampler.logits(c) for c in dict.fromkeys(self.randoms) if not c.is_exact}
        shifts, unbounded = {}, set()
        for at, random in enumerate(self.randoms, 1):
            logs = self.random_logs[:, at - 1]
            if random in logits:
                logs = np.array([log_share(logits[random]), log_share(-logits[random])])
            if np.ndim(drawn := _reported(logs, error)):
                shifts[at] = drawn - self.table[0, at]
                if not random.value and not self.lab_error.value:
                    unbounded.add(at)
        yield Effect("chance of a false match", shifts, frozenset(unbounded))


def _reported(random: Floats, error: Any) -> Any:
    """log(random + error·(1 − random)), from the logs of random and of its complement."""
    return np.logaddexp(random[0], error + random[1])


def seen_again(value: object) -> Chance:
    """A profile counted `k of n` times in a database has now been seen once more."""
    chance = parse_chance(value)
    if chance.counts is None:
        return chance
    return parse_chance("{} of {}".format(*(count + 1 for count in chance.counts)))


def _match(fields: Sequence[Field], hypotheses: Sequence[str]) -> Evidence:
    keys = fields[0].keys(
        [key.name for key in _MATCH.parts], "{random: 1 in 100000, lab_error: 1e-4}"
    )

    def chances(key: Key) -> list[Chance]:
        if key.name not in keys:
            raise fields[0].report(f"{key.name} is required", f"add {key.name}. {key.meaning}")
        parse = seen_again if key is _RANDOM else parse_chance
        if key is _RANDOM and isinstance(keys[key.name].value, Mapping):
            return read_each(keys[key.name].per(hypotheses[1:], "alternative"), parse)
        return [keys[key.name].read(parse)] * (len(hypotheses) - 1)

    randoms, (lab_error, *_) = every(chances, (_RANDOM, _LAB_ERROR))
    return Match(randoms, lab_error, keys["pool"].read(parse_count) if "pool" in keys else None)


KINDS = (FindingKind("match", "A match, such as DNA", (_MATCH,), _match),)
