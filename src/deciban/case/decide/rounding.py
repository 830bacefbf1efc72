"""Expected numbers as whole people, who add up."""

import math
from collections.abc import Sequence
from fractions import Fraction
from itertools import combinations

MAX_POPULATION = 1e18


def population_for(shares: Sequence[float]) -> float:
    """The smallest power of ten in which every group that is not empty has at least 1."""
    smallest = max(min(share for share in shares if share > 0), 1 / MAX_POPULATION)
    return 10.0 ** math.ceil(-math.log10(smallest) - 1e-9)


def whole_people(rows: Sequence[Sequence[float]], everyone: int) -> list[list[int]]:
    """A small table in whole numbers that sum to `everyone`.

    Each cell goes up or down, whichever way leaves cells, rows and columns together nearest to
    their true values. An empty cell stays empty.
    """
    width = len(rows[0])
    given = [Fraction(cell) for row in rows for cell in row]
    exact = [cell * everyone / sum(given) for cell in given]
    spare = [float(cell % 1) for cell in exact]
    floors = [*map(math.floor, exact)]

    def error(raised: Sequence[int]) -> tuple[float, float]:
        errors = [(at in raised) - part for at, part in enumerate(spare)]
        margins = [sum(errors[at : at + width]) for at in range(0, len(errors), width)]
        margins += [sum(errors[at::width]) for at in range(width)]
        return round(max(map(abs, margins)), 6) // 1, sum(e * e for e in [*errors, *margins])

    fractional = [at for at, cell in enumerate(exact) if cell % 1]
    raised = min(combinations(fractional, everyone - sum(floors)), key=error)
    cells = [floor + (at in raised) for at, floor in enumerate(floors)]
    return [cells[at : at + width] for at in range(0, len(cells), width)]
