"""Counts that cannot be counts, and copies of a row that cannot be different cases.

Where cases fall on the same values by chance, they also fall on the values next door, and they
differ in class as often as any others. Copies do neither.
"""

from typing import Literal, NamedTuple

import numpy as np

from deciban.core.arrays import Flags, Floats, sum_by
from deciban.core.hashing import Keys
from deciban.learn.fit.prepare.drawn import Distinct
from deciban.learn.fit.prepare.keys import value_keys
from deciban.learn.fit.repeats.grouping import Patterns

FEWEST_COPIED = 10  # patterns
FEWEST_MULTIPLES = 20
WORTH_MENDING = 1.25  # the least factor by which copies overstate the cases
PURE = 0.15  # of the patterns that chance would give two classes, the share that may have them
LONE, VERY_LONE = 0.5, 0.9  # the share of copied patterns that have no neighbour
OUTLIERS = 4  # a few huge patterns, such as a row of zeros, say nothing about the others
FAR_OUT = 20  # times the size of any other


class Copies(NamedTuple):
    kind: Literal["weights", "subjects"]
    """Whether each pattern is one case with a weight, or one subject with several outcomes."""
    scale: float = 1.0
    """What brings the counts to Kish's effective sample size."""


def find_copies(patterns: Patterns, cases: Floats) -> Copies | None:
    """`cases` says how many cases each row claims to be."""
    sizes = sum_by(patterns.pattern, cases)
    copied = sizes > 1
    if copied.sum() < FEWEST_COPIED or _typical_size(patterns, cases) < WORTH_MENDING:
        return None
    drawn = patterns.drawn
    mixed = np.count_nonzero(sum_by(patterns.pattern[patterns.unit_rows], None) > 1)
    shares = sum_by(drawn.label, cases) / cases.sum()
    by_chance = (1 - (shares ** sizes[copied, None]).sum(axis=1)).sum()
    lone = 1 - _has_neighbour(patterns)[copied].mean()
    if lone > LONE and mixed <= PURE * by_chance and by_chance >= FEWEST_COPIED / 2:
        return Copies("weights", 1 / _typical_size(patterns, drawn.count))
    return Copies("subjects") if lone > VERY_LONE else None


def thinning_scale(patterns: Patterns) -> float | None:
    """Kish's scale, if the commonest class comes only in multiples, as when 1 in 25 was kept."""
    drawn, sizes = patterns.drawn, sum_by(patterns.unit, patterns.drawn.count)
    if (sizes != sizes.round()).any() or sizes.max() > 2**53:
        return None
    label, totals = drawn.label[patterns.unit_rows], sum_by(drawn.label, drawn.standing)
    steps = np.array([np.gcd.reduce(sizes[label == k].astype(int)) for k in range(len(totals))])
    commonest = totals.argmax()
    if steps.min() > 1 or steps[commonest] == 1 or (label == commonest).sum() < FEWEST_MULTIPLES:
        return None
    return float(totals.sum() / (totals @ steps))


def _typical_size(patterns: Patterns, count: Floats) -> float:
    """Σ size² / Σ size over the table's patterns, as estimated from the sample."""
    chance, pattern = patterns.drawn.chance, patterns.pattern
    standing = count / chance
    total = sum_by(pattern, standing)
    sizes = total - sum_by(pattern, standing**2 * (1 - chance)) / total
    usual = sizes <= FAR_OUT * np.sort(sizes)[-OUTLIERS - 1]
    return float(sizes[usual] @ total[usual] / total[usual].sum())


def _has_neighbour(patterns: Patterns) -> Flags:
    """For each pattern, whether another differs from it by one step in one column."""
    found = np.zeros(len(patterns.rows), bool)
    for name in patterns.key.columns:
        column = patterns.drawn.columns[name]
        codes = column.codes[patterns.rows]
        rest: Keys = patterns.keys - value_keys(name, column.values)[codes]
        order = np.lexsort((codes, rest))
        beside = rest[order[1:]] == rest[order[:-1]]
        if column.is_number:
            beside &= _one_step_apart(column, codes[order])
        found[order[1:][beside]] = found[order[:-1][beside]] = True
    return found


def _one_step_apart(column: Distinct, codes: np.ndarray) -> Flags:
    """Each of these values and the next. Between values that hardly repeat lie many unseen."""
    apart: Flags = np.diff(codes) == 1
    if 2 * len(column.filled) > len(codes):
        with np.errstate(invalid="ignore", over="ignore"):
            gaps = np.diff(np.asarray(column.values), append=np.inf)
            apart &= (gaps / 1.5 <= np.fmin.reduce(gaps))[codes[:-1]]
    return apart
