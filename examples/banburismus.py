"""Banburismus, a script: find how two enciphered messages line up by weighing their repeats"""

# Where two messages were enciphered at the same machine positions, their letters agree about once
# in 17, as plain language does. At any other alignment they agree by chance, once in 26.

import random
from string import ascii_uppercase

from deciban import Case, Finding

LENGTH, TRUE_OFFSET, OFFSETS = 2500, 7, range(-25, 26)

LETTERS = Finding.outcomes(
    {
        "repeat": {"aligned": "1/17", "not aligned": "1/26"},
        "other": {"aligned": "16/17", "not aligned": "25/26"},
    },
    repeats="independent",
)
ONE_OFFSET = Case(hypotheses=["aligned", "not aligned"], findings={"letters": LETTERS})


def simulate(rng: random.Random) -> tuple[str, str]:
    """Two messages, the second starting `TRUE_OFFSET` letters into the first."""
    first = rng.choices(ascii_uppercase, k=LENGTH)
    second = [
        letter if rng.random() < 1 / 17 else rng.choice(ascii_uppercase.replace(letter, ""))
        for letter in first[TRUE_OFFSET:]
    ]
    return "".join(first), "".join(second)


def weight_db(first: str, second: str, offset: int) -> float:
    pairs = list(zip(first[max(offset, 0) :], second[max(-offset, 0) :], strict=False))
    repeats = sum(a == b for a, b in pairs)
    return ONE_OFFSET.weigh({"letters": {"repeat": repeats, "other": len(pairs) - repeats}}).db


if __name__ == "__main__":
    messages = simulate(random.Random(1941))
    weights = {offset: weight_db(*messages, offset) for offset in OFFSETS}
    for offset in sorted(OFFSETS, key=lambda offset: -weights[offset])[:3]:
        print(f"offset {offset:+d}: {weights[offset]:+.1f} db")
