"""How Python reads a cell, in the terms that every exported format needs."""

import re
from functools import cache
from string import ascii_lowercase, ascii_uppercase
from typing import NamedTuple, Self
from unicodedata import combining

from deciban.learn.model.bins import LevelBins
from deciban.learn.model.spelling import plain_letters
from deciban.tables import Convention

# |x|·STEP + LEAST_STEP, added to x or taken from it, rounds to the next float. That is how a limit
# such as <0.1 ranks.
STEP, LEAST_STEP = 2**-53 * (1 + 2**-52), 5e-324


def ascii_lower(text: str) -> str:
    return text.translate(str.maketrans(ascii_uppercase, ascii_lowercase))


def largest_fraction(written: Convention) -> float | None:
    """In a column of percentages, a bare number beyond this has only lost its sign."""
    if written.unit != "%" or not written.span:
        return None
    return max(1.0, *(2 * abs(end) for end in written.span))


class Respelling(NamedTuple):
    """How to find a level by its key: replace some letters, drop spaces and any final stop."""

    letters: dict[str, str]
    """Every letter that could be part of a level, and is another in its key."""
    codes: dict[str, int]

    @classmethod
    def of(cls, bins: LevelBins) -> Self:
        codes = {_marks_as_typed(key): code for key, code in bins.code_of_key.items()}
        codes |= bins.code_of_key
        every = " ".join([*codes, "."])
        used = set(every)
        changed = _changed_letters().items()
        return cls({old: new for old, new in changed if new[0] in used and new in every}, codes)


@cache
def _changed_letters() -> dict[str, str]:
    """Case ends with the second plane of Unicode."""
    every = re.sub(r"\s", "", "".join(map(chr, range(1, 0x20000))))
    plain = plain_letters("\0".join(every)).split("\0")
    return {old: new for old, new in zip(every, plain, strict=True) if old != new}


def _marks_as_typed(key: str) -> str:
    """Two marks on one letter may come in the other order, as Vietnamese is often saved."""
    letters = list(key)
    for at in range(1, len(key)):
        if 0 < combining(key[at - 1]) < combining(key[at]):
            letters[at - 1], letters[at] = letters[at], letters[at - 1]
    return "".join(letters)
