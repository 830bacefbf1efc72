"""The answer as inputs move: one over a range, or each between two ends."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from deciban.case.decide.conclusions import best_strategy, conclusion
from deciban.case.inputs import PRIOR
from deciban.case.loading import read_model
from deciban.case.model.balance import CaseBalance
from deciban.case.vary.dials import Dial, dials
from deciban.case.vary.scales import Ends
from deciban.core.errors import DecibanError, quoted
from deciban.core.inputs import split_pair
from deciban.core.names import find_name, fold, match_name
from deciban.core.notation import parse_prior

POINTS, HALVINGS = 41, 20
MOST_CHANGES = 6
MOST_WORK = 40_000
"""Inputs varied times inputs in the case, since each change has the whole case read again."""
MOST_VARIED, FEWEST_VARIED = 200, 5


class Point(NamedTuple):
    """The answer when the input has this value."""

    value: float
    db: float
    """The odds of the answer's subject or, with no prior, the ratio between the two best."""
    conclusion: str
    expected_loss: float | None


class Swing(NamedTuple):
    """The answers at the two ends of one input's range."""

    dial: Dial
    low: Point
    high: Point

    @property
    def ends(self) -> tuple[str, str]:
        return self.dial.scale.show(self.low.value), self.dial.scale.show(self.high.value)


class Sweep(NamedTuple):
    dial: Dial
    points: Sequence[Point]
    changes: Sequence[Point]
    """Each first value at which a new conclusion holds, from low to high."""


def answer(base: CaseBalance, varied: CaseBalance, value: float = 0.0) -> Point:
    loss = strategy.expected_loss if (strategy := best_strategy(varied)) else None
    return Point(value, base.answer_db(varied.log_posterior), conclusion(varied), loss)


def _point(base: CaseBalance, dial: Dial, value: float) -> Point:
    return answer(base, CaseBalance.of_seen(read_model(dial.case_at(value)), {}).spoken, value)


def _feasible(base: CaseBalance, dial: Dial, value: float) -> Point:
    """At this value or, if the case does not allow it, part of the way there."""
    for share in (1, 0.75, 0.5, 0.25):
        try:
            return _point(base, dial, dial.value + share * (value - dial.value))
        except DecibanError:
            continue
    return answer(base, base, dial.value)


def swings(base: CaseBalance, *, of_loss: bool) -> tuple[list[Swing], int]:
    """Those that move the answer, widest first; and how many inputs there was no time for."""
    every = dials(base)
    order = {name: at for at, name in enumerate(_bearing(base))}
    # What was measured is no assumption, and halving it may leave all that its figures cover.
    assumed = (dial for dial in every if dial.path[2:] != ("result",))
    bearing = [dial for dial in assumed if dial.owner is None or dial.owner in order]
    bearing.sort(key=lambda dial: (not dial.interval, order.get(dial.owner or "", -1)))
    most = min(max(MOST_WORK // max(len(every), 1), FEWEST_VARIED), MOST_VARIED)
    found = []
    for dial in bearing[:most]:
        ends = dial.interval or dial.around(2)
        found.append(Swing(dial, *(_feasible(base, dial, end) for end in ends)))
    now = answer(base, base)

    def width(swing: Swing) -> float:
        points = swing.low, now, swing.high
        sizes = [point.expected_loss or 0 if of_loss else point.db for point in points]
        return 0 if max(sizes) == min(sizes) else max(sizes) - min(sizes)

    moved = [s for s in found if width(s) > 1e-9 or s.low.conclusion != s.high.conclusion]
    return sorted(moved, key=width, reverse=True), len(bearing) - len(found)


def _bearing(base: CaseBalance) -> list[str]:
    """The findings and events that can move the answer: the heaviest, then what they depend on."""
    lines = sorted(zip(base.lines, base.sources, strict=True), key=lambda pair: -abs(pair[0].db))
    names = [base.model.asked, *(item.name for _, source in lines for item in source.members)]
    names += [item.name for item in base.open] if base.losses else []
    parents = base.model.chain.inference.parents if base.model.chain else {}
    found = dict.fromkeys(names)
    for name in names:
        item = base.model.items.get(name)
        for parent in (*parents.get(name, ()), *(item.given if item else ())):
            if parent not in found:
                found[parent] = None
                names.append(parent)
    return list(found)


def sweep(base: CaseBalance, asked: str) -> Sweep:
    """`asked` is an input's name, and perhaps `=LOW to HIGH`."""
    by_name = {dial.name: dial for dial in dials(base, derived_prior=True)}
    name, span = (asked, "") if "=" not in asked else split_pair(asked, by_name)
    if fold(name) == "prior" and base.log_prior is None:
        raise DecibanError("the case has no prior to vary", hint="give " + PRIOR.mention("1%"))
    dial = by_name[_named(name.strip(), list(by_name))]
    ends = _read_range(dial, span) if span else _wide_range(dial)
    points, problems = [], []
    for value in dial.scale.spaced(ends, POINTS):
        try:
            points.append(_point(base, dial, value))
        except DecibanError as error:
            problems.append(error)
    if len(points) < 2:
        what = f"the case does not allow {dial.name} in that range: {problems[0].what}"
        raise DecibanError(what, hint=problems[0].hint)
    turns = [pair for pair in pairwise(points) if pair[0].conclusion != pair[1].conclusion]
    changes = [change for pair in turns[:MOST_CHANGES] for change in _changes(base, dial, *pair)]
    return Sweep(dial, points, changes)


def _named(name: str, known: Sequence[str]) -> str:
    """Keys may be left out, as in `profile.random` or `sensitivity`, if only one input fits."""
    if found := find_name(name, known):
        return found
    pattern = r"(.*\.)?" + r"\.(.*\.)?".join(map(re.escape, fold(name).split("."))) + r"(\..*)?"
    fitting = [each for each in known if re.fullmatch(pattern, fold(each))]
    return fitting[0] if len(fitting) == 1 else match_name(name, fitting or known, "input")


def _read_range(dial: Dial, text: str) -> Ends:
    ends = re.split(r"\s+to\s+|\.\.|–", text.strip())
    if len(ends) != 2:
        raise DecibanError(f"{quoted(text)} is not a range", hint="write it like 1% to 50%")
    if ends[1].endswith("%") and re.fullmatch(r"[0-9.]+", ends[0]):
        ends[0] += "%"
    read = [
        parse_prior(e).value if dial.path[0] == "prior" else dial.scale.read(e)[0] for e in ends
    ]
    low, high = sorted(read)
    if not low < high < float("inf"):
        raise DecibanError(f"{quoted(text)} is not a range", hint="give two finite, unequal ends")
    return low, high


def _wide_range(dial: Dial) -> Ends:
    """Ten times either way. From a chance of 0% or 100%, a tenth of the way to the other."""
    low, high = dial.around(10)
    if low < high:
        return low, high
    if dial.scale.is_chance:
        return (0.9, 1.0) if dial.value else (0.0, 0.1)
    raise DecibanError(f"{dial.name} needs a range", hint=f"write {dial.name}=LOW to HIGH")


def _changes(base: CaseBalance, dial: Dial, start: Point, end: Point) -> list[Point]:
    found: list[Point] = []
    while start.conclusion != end.conclusion and len(found) < MOST_CHANGES:
        after = end
        for _ in range(HALVINGS):
            middle = _feasible(base, dial, (start.value + after.value) / 2)
            start, after = (
                (middle, after) if middle.conclusion == start.conclusion else (start, middle)
            )
        found.append(start := after)
    return found
