"""The prior: a probability, odds, or a share for each hypothesis."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from deciban.core.notation import parse_odds, parse_prior
from deciban.core.notation.shares import parse_share, split_shares
from deciban.core.scale import Floats, log_sum
from deciban.evidence.cursor import Field, is_collection, read_each
from deciban.evidence.draws import Draws, Effect
from deciban.evidence.proportions import Proportions, point_table


class Prior(NamedTuple):
    shares: Proportions
    logs: Floats
    zero_counts: Mapping[int, int]
    is_derived: bool = False
    """Whether it follows from the events that the question depends on."""

    @classmethod
    def of(cls, shares: Proportions) -> "Prior":
        table, zero_counts = point_table([shares])
        logs = table[:, 0]
        logs.flags.writeable = False
        return cls(shares, logs, zero_counts)

    @classmethod
    def exact(cls, logs: Floats) -> "Prior":
        return cls.of(Proportions(logs.tolist()))

    def parts(self) -> Iterator[Effect]:
        if not self.shares.is_exact:
            # No finding's name is blank, so these draws are the prior's alone.
            yield self.shares.effect("", self.logs, Draws(" "))


def read_prior(field: Field, hypotheses: Sequence[str]) -> Prior:
    return Prior.of(_shares(field, hypotheses))


def _shares(field: Field, hypotheses: Sequence[str]) -> Proportions:
    if is_collection(field.value) or _lists_shares(field.read(str), len(hypotheses)):
        shares = _by_name(field, hypotheses).per(hypotheses)
        cells = read_each(shares, parse_share)
        if None in cells:  # with a rest, no sum would give away a 1 that was meant as 1%
            read_each(shares, partial(parse_share, parse=parse_prior))
        return field.check(Proportions.of_cells, cells)
    sides = field.read(str).partition("(")[0].count(":") + 1
    if len(hypotheses) == 2 and sides <= 2:
        return Proportions.of_chance(field.read(parse_prior))
    if sides != len(hypotheses):
        raise field.report(
            f"the prior needs one share for each of the {len(hypotheses)} hypotheses",
            f"write odds such as {':'.join('1' * len(hypotheses[:8]))}, or shares by name",
        )
    logs = np.array(field.check(parse_odds, field.value))
    return Proportions((logs - log_sum(logs)).tolist())


def _lists_shares(text: str, hypotheses: int) -> bool:
    """A comma alone does not say so: `0,5` and `1 in 1,000` are each one value."""
    text = re.sub(r"(?<=\S)\s*[(\[].*?[)\]]", "", text.lower())
    if re.search(r"=|rest|(%|\.\d+)\s*[,;].*[%.]", text):
        return True
    return hypotheses > 2 and ":" not in text and ("," in text or ";" in text)


def _by_name(field: Field, hypotheses: Sequence[str]) -> Field:
    """Shares as a mapping, from a list or from text such as `a=20%, b=rest`."""
    if isinstance(field.value, Mapping):
        return field
    names, shares = field.check(split_shares, field.value)
    names = names or list(hypotheses)
    if shares is None or not len(shares) == len(names) == len(set(names)):
        raise field.report(f"give each of the {len(hypotheses)} hypotheses exactly one share")
    return Field(dict(zip(names, shares, strict=True)), field.path, field.line, field.problems)
