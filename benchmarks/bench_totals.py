"""How often a total is counted, and a real row lost, on simulated tables. `--tables N` of each."""

import argparse
from collections import Counter
from collections.abc import Callable
from itertools import product
from typing import Any

import numpy as np
from numpy.random import Generator

from deciban import DecibanError, open_table

Rows = list[list[Any]]
Shape = Callable[[Generator, int, float], tuple[Rows, int]]
"""From a number of rows and a usual count, the rows and how many of their columns are labels."""

NAMES = [first + last for first in "BDHKLMNPRT" for last in ("ern", "ay", "olt", "ish", "an", "ox")]
UNKNOWN_WORDS = ["Guztira", "Cyfanswm", "Jumla", "Iomlán", "Everyone"]
OUTCOMES = ["right", "refused", "kept and named", "counted silently", "lost a real row"]


def date(day: int) -> str:
    return str(np.datetime64("2024-03-01") + day)


def trials(random: Generator, usual: float) -> list[int]:
    visitors = 1 + random.poisson(usual * random.lognormal(0, 0.3))
    return [visitors, random.binomial(visitors, 0.25)]


def daily(random: Generator, rows: int, usual: float) -> tuple[Rows, int]:
    return [[date(day), *trials(random, usual)] for day in range(rows)], 1


def daily_by_arm(random: Generator, rows: int, usual: float) -> tuple[Rows, int]:
    days = product(range(max(rows // 2, 2)), "AB")
    return [[date(day), arm, *trials(random, usual)] for day, arm in days], 2


def studies(random: Generator, rows: int, usual: float) -> tuple[Rows, int]:
    means = usual * random.lognormal(0, 0.6, (rows, 1)) * [1, 0.25, 0.4, 2]
    return [[NAMES[at], *own] for at, own in enumerate(random.poisson(means))], 1


def counts(random: Generator, rows: int, usual: float) -> tuple[Rows, int]:
    cells = product(NAMES[: max(rows // 2, 2)], ["yes", "no"])
    return [[*cell, random.poisson(usual * random.lognormal(0, 0.7))] for cell in cells], 2


def two_way(random: Generator, rows: int, usual: float) -> tuple[Rows, int]:
    cells = random.poisson(usual * random.lognormal(0, 0.7, (rows, 2)))
    return [[NAMES[at], *own] for at, own in enumerate(cells)], 1


def subjects(random: Generator, rows: int, usual: float) -> tuple[Rows, int]:
    ids = [NAMES, range(1, 99), [f"P{at:02}" for at in range(99)]][random.integers(3)]
    answers = random.integers(2, size=(rows, random.integers(1, 4)))
    return [[ids[at], *own] for at, own in enumerate(answers)], 1


def sites(random: Generator, rows: int, usual: float) -> tuple[Rows, int]:
    rows = max(rows, 4)
    regions = ["North" if at < rows // 2 else "South" for at in range(rows)]
    return [[regions[at], NAMES[at], *trials(random, usual)] for at in range(rows)], 2


SHAPES: list[Shape] = [daily, daily_by_arm, studies, counts, two_way, subjects, sites]


def with_totals(random: Generator, shape: Shape, rows: Rows, labels: int, word: str) -> Rows:
    """Subtotals, a total for each arm, or one total, which is mostly last."""

    def total(names: list[str], block: Rows) -> list[Any]:
        return [*names, *np.sum([row[labels:] for row in block], axis=0)]

    grand = total([word, ""][:labels], rows)
    if shape is daily_by_arm and random.random() < 0.7:
        return [*rows, total([word, "A"], rows[::2]), total([word, "B"], rows[1::2])]
    if shape is sites:
        north, south = rows[: len(rows) // 2], rows[len(rows) // 2 :]
        parts = [*north, total(["North", word], north), *south, total(["South", word], south)]
        return [*parts, grand] if random.random() < 0.5 else parts
    return [*rows, grand] if random.random() < 0.85 else [grand, *rows]


def with_real_label(random: Generator, rows: Rows, label: str) -> Rows:
    """A first column of levels, such as the kind of operation, in which some cases have `label`."""
    levels = random.choice(["Partial", "Revision", label], len(rows), p=[0.5, 0.3, 0.2])
    levels[random.integers(len(rows))] = label
    return [[level, *row[1:]] for level, row in zip(levels, rows, strict=True)]


def outcome(written: Rows, real: Rows) -> str:
    header = [f"c{at}" for at in range(len(written[0]))]
    text = "".join(",".join(map(str, row)) + "\n" for row in [header, *written])
    try:
        table = open_table(text.encode())
        read = table.read().numbers(header[-1]).tolist()
    except DecibanError:
        return "refused"
    is_named = any(note.startswith("Kept") for note in table.notes)
    if read == [row[-1] for row in real]:
        return "kept and named" if is_named else "right"
    if len(read) <= len(real):
        return "lost a real row"
    return "kept and named" if is_named else "counted silently"


def simulated(random: Generator, kind: str, shape: Shape, is_tiny: bool) -> tuple[Rows, Rows]:
    """A table as it is written, and its real rows."""
    size = random.integers(2, 8) if is_tiny else random.integers(8, 60)
    usual = random.uniform(1, 8) if is_tiny else 10 ** random.uniform(0.7, 3.3)
    rows, labels = shape(random, size, usual)
    words = {"Total": "Total", "unknown word": random.choice(UNKNOWN_WORDS), "no label": ""}
    if kind in words:
        return with_totals(random, shape, rows, labels, words[kind]), rows
    if kind != "clean":
        rows = with_real_label(random, rows, "Total" if "Total" in kind else "")
    return rows, rows


KINDS = ["Total", "unknown word", "no label", "clean", "clean, a level Total", "clean, blanks"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=int, default=350)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    random = np.random.default_rng(options.seed)
    for is_tiny, title in [(True, "2 to 7 rows of small counts"), (False, "8 to 59 rows")]:
        print(f"\n### Totals: {options.tables} tables of each kind, {title}\n")
        print(f"| Table | {' | '.join(OUTCOMES)} |\n|---|{'--:|' * len(OUTCOMES)}")
        for kind in KINDS:
            shapes = (SHAPES[at % len(SHAPES)] for at in range(options.tables))
            found = Counter(outcome(*simulated(random, kind, own, is_tiny)) for own in shapes)
            print(f"| {kind} | {' | '.join(str(found[own]) for own in OUTCOMES)} |", flush=True)


if __name__ == "__main__":
    main()
