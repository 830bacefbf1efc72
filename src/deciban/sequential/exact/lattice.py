"""Stops of a walk on counts, by the lattice recursion (Aroian 1968), many steps at a time.

A count only rises, so the observations between two moves of a barrier make one convolution:
a `Run`. Between parallel barriers the same few runs recur in a near-periodic word. Pairing its
commonest neighbours again and again, and multiplying their matrices, makes the work grow with
the logarithm of the test's length.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from deciban.core.arrays import Floats, Integers
from deciban.sequential.exact.barriers import Barriers, Detail, Stops
from deciban.sequential.exact.counts import CountChances

MOST_RUNS_AT_ONCE = 2**19
NEGLIGIBLE = 1e-13


class Edge(NamedTuple):
    """A barrier on the scale of the count."""

    start: float
    slope: float

    def moves(self, first: int, last: int) -> Floats:
        """For each whole count that the line passes, the observation at which it does."""
        low, high = (math.floor(self.start + self.slope * n) for n in (first, last + 1))
        return (np.arange(low, high + 2) - self.start) / self.slope


class Strip:
    """The counts at which a test goes on, when weight = `per_count`·count + `per_step`·n."""

    def __init__(self, barriers: Barriers, per_count: float, per_step: float) -> None:
        self.barriers = barriers
        self.low = Edge(barriers.lower / per_count, (barriers.rise - per_step) / per_count)
        self.high = Edge(barriers.upper / per_count, (-barriers.fall - per_step) / per_count)
        self.cut = Edge(barriers.cut / per_count, -per_step / per_count)
        self.cells = math.ceil(self.high.start - self.low.start) + 1
        self.runs_per_step = min(1.0, self.low.slope + self.high.slope)

    def seconds(self, horizon: int) -> float:
        """A rough cost of following the walk this far."""
        runs = horizon * self.runs_per_step
        kernel = min(2 * self.cells, 20 + 20 * math.sqrt(self.low.slope))
        stepping = runs * (6e-6 + 3e-10 * self.cells * kernel)
        if not self.barriers.parallel:  # then runs come in many lengths, each with its table
            stepping += 1e-4 * min(runs, 1 / self.low.slope)
        pairing = runs * 1e-7 + 30 * _product_seconds(self.cells)
        return min(stepping, pairing) if self.barriers.parallel else stepping

    def start(self) -> Floats:
        below = -math.floor(self.low.start) - 1
        mass = np.zeros(below + math.ceil(self.high.start))
        mass[below] = 1
        return mass

    def last_run(self, n: int) -> tuple[int, int, int, int]:
        """The shape of observation `n`, at which the cut decides."""
        base = math.floor(self.low.start + self.low.slope * (n - 1)) + 1
        cells = math.ceil(self.high.start + self.high.slope * (n - 1)) - base
        shed = math.floor(self.cut.start + self.cut.slope * n) + 1 - base
        return 1, cells, shed, shed

    def runs(self, first: int, last: int) -> Integers:
        """Rows of lengths, cells before, cells shed below, and cells up to the upper barrier."""
        if self.runs_per_step > 0.4:
            n = np.arange(first, last + 1.0)
        else:
            moves = [np.ceil(self.low.moves(first, last)), np.floor(self.high.moves(first, last))]
            ends = np.concatenate([*moves, [first, last]])
            n = np.sort(ends[(ends >= first) & (ends <= last)], kind="stable")
            n = n[np.diff(n, prepend=-1) > 0]
        floor = np.floor(self.low.start + self.low.slope * n)
        ceiling = np.ceil(self.high.start + self.high.slope * n)
        base = floor[:-1] + 1
        rows = n[1:] - n[:-1], ceiling[:-1] - base, floor[1:] + 1 - base, ceiling[1:] - base
        return np.array(rows, dtype=np.int64)


class Runs(dict[tuple[int, ...], "Run"]):
    """The runs of one walk, each made once."""

    def __init__(
        self, spread: Callable[[int, Floats], CountChances], least: int, most: int
    ) -> None:
        """A run may add any count from `least` to `most`, and leave the walk alive."""
        self.spread, self.least, self.most = spread, min(least, max(most, 1)), max(most, 1)
        self.tables: dict[int, tuple[Floats, Floats, int]] = {}

    def __missing__(self, key: tuple[int, ...]) -> "Run":
        run = self[key] = Run(self, *key)
        return run

    def table(self, length: int) -> tuple[Floats, Floats, int]:
        """A spread by falling count, its chances that are not 0, and the least such count."""
        if length not in self.tables:
            counts = np.arange(max(self.least, 1), self.most + 1.0)
            spread = self.spread(length, counts)
            table = np.zeros((4, self.most - self.least + 1))
            table[1::2] = 1  # a count of 0 or less is reached by the first observation
            table[:, len(counts) - 1 :: -1] = spread
            (possible,) = (spread.exactly > 1e-60).nonzero()
            first, last = (possible[0], possible[-1]) if len(possible) else (0, 0)
            kernel = spread.exactly[first : last + 1][::-1].copy()
            self.tables[length] = table, kernel, int(counts[first]) - 1
        return self.tables[length]


class Run:
    """Observations over which the upper barrier stands still. The lower moves at the last."""

    def __init__(self, runs: Runs, length: int, cells: int, shed: int, top: int) -> None:
        self.runs, self.length, self.cells, self.shed, self.top = runs, length, cells, shed, top
        self.table, self.kernel, self.skip = runs.table(length)
        self.largest = runs.most
        above = self.table[:, self.largest - top : self.largest - top + cells]
        below = self.table[2, self.largest - shed : self.largest - shed + cells]
        self.exits = np.array([above[1], below, above[3] + length * below])

    def apply(self, mass: Floats) -> Floats:
        if self.skip <= self.shed and self.top - self.skip < self.cells + len(self.kernel):
            moved = np.correlate(mass, self.kernel, "full")
            return moved[self.shed - self.skip : self.top - self.skip]
        return self.matrix @ mass

    @cached_property
    def matrix(self) -> Floats:
        gained = np.arange(self.shed, self.top)[:, None] - np.arange(self.cells)
        chances: Floats = self.table[0, self.largest - 1 - gained]
        return chances

    def halves(self) -> tuple["Block", "Block"]:
        half = self.length // 2
        return (
            self.runs[half, self.cells, 0, self.top],
            self.runs[self.length - half, self.top, self.shed, self.top],
        )


class Pair:
    """Two blocks in a row, as one matrix."""

    def __init__(self, first: "Block", second: "Block") -> None:
        self.parts = first, second
        self.length: int = first.length + second.length
        self.matrix: Floats = second.matrix @ first.matrix
        later = second.exits @ first.matrix
        later[2] += first.length * (later[0] + later[1])
        self.exits: Floats = first.exits + later

    def apply(self, mass: Floats) -> Floats:
        return self.matrix @ mass

    def halves(self) -> tuple["Block", "Block"]:
        return self.parts


Block = Run | Pair


def stops(
    strip: Strip, spread: Callable[[int, Floats], CountChances], horizon: int, detail: Detail
) -> Stops:
    """Follow the walk until it has surely stopped. `h1` is the upper barrier."""
    mass, n, stopped = strip.start(), 0, 0.0
    levels = [math.inf, *sorted((level - 1e-12 for level in detail.levels), reverse=True)]
    rows = []
    for stretch in _stretches(strip, spread, horizon):
        pending = list(stretch)[::-1]
        while pending:
            block = pending.pop()
            high, low, when = block.exits.dot(mass).tolist()
            gone = high + low
            crosses = stopped + gone >= levels[-1]
            coarse = gone > NEGLIGIBLE and block.length > detail.grain * (n + 1)
            if (crosses or coarse) and block.length > 1:
                pending += block.halves()[::-1]
                continue
            rows.append((n + block.length, high, low, n + (when / gone if gone else 1)))
            n, stopped = n + block.length, stopped + gone
            while stopped >= levels[-1]:
                levels.pop()
            if not len(mass := block.apply(mass)):
                break
        if mass.sum() < NEGLIGIBLE * 100:
            break
    return Stops(*np.array(rows).T)


def chance(strip: Strip, spread: Callable[[int, Floats], CountChances], above: bool) -> float:
    """The chance of ending above, or below, and nothing more. Working back from the cut takes one
    convolution for each run, which is the fastest way where no run recurs."""
    last = strip.barriers.max_n or 1
    lengths, cells, shed, top = np.column_stack([strip.runs(0, last - 1), strip.last_run(last)])
    bases = np.cumsum(shed) - shed
    counts = np.arange(1.0, strip.low.slope + strip.cells + 3)
    kernels = {}
    for length in set(lengths.tolist()):
        exactly, reached, _, _ = spread(length, counts)
        kept = min(int(np.count_nonzero(reached > 1e-45)) + 1, len(counts))
        kernels[length] = np.append(exactly[:kept], reached[kept - 1])
    values = np.full(bases[-1] + cells[-1] + len(counts) + 2, float(above))
    values[: bases[-1] + shed[-1]] = not above
    rows = np.array([lengths, bases, bases + cells, bases + top])[:, ::-1].tolist()
    for length, base, ceiling, later_ceiling in zip(*rows, strict=True):
        if base < ceiling:
            ahead = values[base : ceiling + len(kernel := kernels[length]) - 1]
            values[base:ceiling] = np.correlate(ahead, kernel)
        if ceiling < later_ceiling:
            values[ceiling:later_ceiling] = above
    return float(values[strip.start().argmax()])


def _stretches(
    strip: Strip, spread: Callable[[int, Floats], CountChances], horizon: int
) -> Iterator[Sequence[Block]]:
    reach = strip.cells + 3
    runs = Runs(spread, math.floor(strip.high.slope) - reach, math.ceil(strip.low.slope) + reach)
    first, end = 0, (strip.barriers.max_n or math.inf) - 1
    size = min(horizon, math.ceil(MOST_RUNS_AT_ONCE / strip.runs_per_step))
    pairing = Pairing(runs, strip.cells)
    while first < end:
        last = int(min(first + size, end))
        shapes = strip.runs(first, last)
        if strip.barriers.parallel and shapes.shape[1] > 100:
            yield pairing.shortened(shapes)
        else:
            yield [runs[shape] for shape in zip(*shapes.tolist(), strict=True)]
        first = last
    shape = strip.last_run(first + 1)
    yield [Runs(spread, shape[2] - reach, shape[2] + 1)[shape]]


class Pairing:
    """Pairs the commonest neighbours for as long as that saves time (Re-Pair compression).

    Runs are spelt as a word, whose letters are places in `blocks`.
    """

    def __init__(self, runs: Runs, cells: int) -> None:
        self.runs, self.worthwhile = runs, _product_seconds(cells) / (3e-6 + 3e-10 * cells**2)
        self.blocks: list[Block] = []
        self.rules: list[tuple[int, int, int]] = []
        """Two letters, and that of their pair. Later stretches need no others, or few."""

    def shortened(self, shapes: Integers) -> list[Block]:
        word = self._spelt(shapes)
        for left, right, letter in self.rules:
            word = _replaced(word, _places(word, left, right), letter)
        while len(word) > 2:
            letter = len(self.blocks)
            left, right = divmod(int(np.bincount(word[:-1] * letter + word[1:]).argmax()), letter)
            if len(at := _places(word, left, right)) < self.worthwhile:
                break
            self.blocks.append(Pair(self.blocks[left], self.blocks[right]))
            self.rules.append((left, right, letter))
            word = _replaced(word, at, letter)
        return [self.blocks[letter] for letter in word.tolist()]

    def _spelt(self, shapes: Integers) -> Integers:
        word = np.full(shapes.shape[1], -1, np.int32)
        while word[at := word.argmin()] < 0:
            if (run := self.runs[tuple(shapes[:, at].tolist())]) not in self.blocks:
                self.blocks.append(run)
            np.putmask(word, (shapes == shapes[:, at, None]).all(axis=0), self.blocks.index(run))
        return word


def _places(word: Integers, left: int, right: int) -> Integers:
    """Where two letters come together, without overlap."""
    at = np.flatnonzero((word[:-1] == left) & (word[1:] == right))
    if left != right:
        return at
    opens = np.diff(at, prepend=-2) > 1
    return np.asarray(at[(at - np.maximum.accumulate(at * opens)) % 2 == 0])


def _replaced(word: Integers, at: Integers, letter: int) -> Integers:
    word[at], word[at + 1] = letter, -1
    return word.compress(word >= 0)


def _product_seconds(cells: int) -> float:
    return 5e-5 + 8e-11 * cells**3
