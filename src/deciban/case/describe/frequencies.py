"""Natural frequencies: the same probabilities, told as people in a population."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from deciban.case.decide.rounding import population_for, whole_people
from deciban.core import formatting as fmt
from deciban.core.scale import Floats
from deciban.report import Figure
from deciban.report.figures import Frequencies, Group, draw

MOST_GROUPS = 4


def split(
    names: Sequence[str], belief: Floats, log_chance: Floats, words: tuple[str, str]
) -> Frequencies:
    """A population split by hypothesis and by a result. The smallest groups go together."""
    cells = np.column_stack([np.exp(log_chance), -np.expm1(log_chance)]) * belief[:, None]
    if len(names) > MOST_GROUPS:
        kept = [0, *sorted(1 + np.argsort(-cells[1:, 0], kind="stable")[: MOST_GROUPS - 2])]
        names = [*(names[at] for at in kept), f"{len(names) - len(kept)} others"]
        cells = np.vstack([cells[kept], np.delete(cells, kept, axis=0).sum(axis=0)])
    cells = np.abs(cells)
    chance = float(cells[0, 0] / seen) if (seen := cells[:, 0].sum()) else None
    rows = whole_people(cells.tolist(), _population(cells))
    groups = [Group(name, *row) for name, row in zip(names, rows, strict=True)]
    return Frequencies(groups, *words, chance=chance)


def _population(shares: Floats) -> int:
    """Enough that rounding to whole people hardly moves the answer."""
    size = round(max(population_for(shares.ravel().tolist()), 100))
    # Thirds, as in Monty Hall, come out as whole people in three times the population.
    if not _is_whole(size * shares) and _is_whole(3 * size * shares):
        return 3 * size
    seen = size * shares[:, 0]
    return size if (abs(seen - seen.round()) <= seen / 20).all() else 10 * size


def _is_whole(counts: Floats) -> bool:
    return bool(np.allclose(counts, counts.round(), rtol=0, atol=1e-6))


def in_words(people: Frequencies) -> str:
    first = people.groups[0]
    everyone = sum(group.size for group in people.groups)
    others = sum(group.seen for group in people.groups[1:])
    return (
        f"Among {fmt.count(everyone)} {people.everyone}, expect {fmt.count(first.size, 'case')} of "
        f"{fmt.named(first.name)}. The result {fmt.named(people.seen)} comes up in "
        f"{fmt.count(first.seen)} of those, and in {fmt.count(others)} of the other "
        f"{fmt.count(everyone - first.size)}."
    )


def frequency_figures(people: Frequencies, in_report: Sequence[str]) -> list[Figure]:
    seen = sum(group.seen for group in people.groups)
    share = (
        f" That makes {fmt.count(people.groups[0].seen)} out of {fmt.count(seen)}." if seen else ""
    )
    titles = {
        "tree": "The same answer, counted in people",
        "icons": "Everyone, grouped by result",
        "square": "Everyone as one square: width by hypothesis, height by result",
    }
    words = in_words(people) + share
    return [
        Figure(kind, title, words, partial(draw, f"diagrams.{kind}", people), kind in in_report)
        for kind, title in titles.items()
    ]
