"""Which spellings are one level."""

from collections.abc import Mapping
from unicodedata import normalize

from deciban.core.notation import NO, YES
from deciban.tables.labels import answer_of

_PLAIN = {code: normalize("NFKC", chr(code)) for code in range(0xFF01, 0xFFEF)}  # other widths
_PLAIN |= str.maketrans({"−": "-", "–": "-", "’": "'"})


def plain_letters(text: str) -> str:
    """Without case, spaces or width, and with accents apart.

    This goes letter by letter, so that SQL and PMML can do the same.
    """
    return normalize("NFD", "".join(text.translate(_PLAIN).split()).casefold())


def level_key(level: str) -> str:
    """What is the same for `New York`, `NEWYORK` and `new york.`."""
    return plain_letters(level).rstrip(".")


def codes_by_key(codes: Mapping[str, int]) -> dict[str, int]:
    """From each level's code. A key that could mean either of two bins means neither."""
    found: dict[str, set[int]] = {}
    for level, code in codes.items():
        found.setdefault(level_key(level), set()).add(code)
    found = _answers(codes) | found
    return {key: min(own) for key, own in found.items() if key and len(own) == 1}


def _answers(codes: Mapping[str, int]) -> dict[str, set[int]]:
    """Every word for yes and for no. Beside other levels, 0 and 1 are grades, and N is north."""
    answers = {level: answer_of(level) for level in codes}
    is_graded = None in answers.values()

    def is_word(text: str) -> bool:
        return not (is_graded and text[0].isdigit())

    yes, no = (
        {codes[level] for level, own in answers.items() if own is answer and is_word(level)}
        for answer in (True, False)
    )
    if is_graded and not (yes and no):
        return {}
    return {word: yes if word in YES else no for word in sorted(YES | NO) if is_word(word)}
