"""The bins of a category: one for each level, however it was spelt, unless the user groups them."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import cache

import numpy as np

from deciban.core.arrays import Floats
from deciban.core.errors import DecibanError, quoted
from deciban.core.names import match_name
from deciban.learn.fit.prepare.census import Levels
from deciban.learn.fit.prepare.decoder import MOST_LEVELS
from deciban.learn.model.bins import LevelBins
from deciban.learn.model.spelling import level_key
from deciban.stats.intervals import homogeneity_p
from deciban.tables.labels import answer_of, natural_order

CLEAR = 0.001  # a p-value

ByClass = Callable[[], Mapping[str | None, Floats]]
"""Counts each level's cases of each class in the sample."""


def level_bins(tally: Levels, given: Sequence[Sequence[str]], by_class: ByClass) -> LevelBins:
    """The commonest spelling of a level comes first, and the others follow it into a given bin."""
    known = sorted((level for level in tally if level is not None), key=natural_order)
    if len(known) > MOST_LEVELS:
        known = sorted(sorted(known, key=lambda k: -tally[k])[:MOST_LEVELS], key=natural_order)
    groups = [[match_name(level, known, "level") for level in group] for group in given]
    times = Counter(level for group in groups for level in group)
    if twice := [level for level in times if times[level] > 1]:
        raise DecibanError(f"{quoted(twice[0])} is given twice", hint="put it in one bin")
    home = {level: group for group in groups for level in group}
    for spellings in _spellings(known, cache(by_class)):
        spellings.sort(key=tally.__getitem__, reverse=True)
        if placed := [level for level in spellings if level in home]:
            home[placed[0]] += [level for level in spellings if level not in home]
        else:
            groups.append(spellings)
    return LevelBins(tuple(map(tuple, groups)))


def _spellings(levels: list[str], by_class: ByClass) -> list[list[str]]:
    """`Yes` and `y` are one answer, and `Rent` and `RENT` one level; `AA` and `Aa` may be two.

    Spellings stay apart if they are genotypes or all that the column has, or if they clearly end
    differently.
    """
    are_answers = all(answer_of(level) is not None for level in levels)
    alike: dict[object, list[str]] = {}
    for level in levels:
        alike.setdefault(answer_of(level) if are_answers else level_key(level), []).append(level)
    found = []
    for own in alike.values():
        is_one = are_answers or len(own) == 1
        if not is_one and len(alike) > 1 and not any(map(_is_heterozygote, own)):
            cases = [by_class()[level] for level in own if level in by_class()]
            is_one = len(cases) < 2 or homogeneity_p(np.array(cases)) > CLEAR
        found += [own] if is_one else [[level] for level in own]
    return found


def _is_heterozygote(level: str) -> bool:
    """One letter in both cases, as in `Aa` and `B/b`."""
    letters = level.replace("/", "")
    return len(letters) == 2 and letters[0] != letters[1] == letters[0].swapcase()
