"""PMML that gives a value the code that `bins` gives it. One that cannot be read has none."""

import math
import re
from collections.abc import Callable, Collection, Iterable, Sequence
from datetime import datetime, timedelta
from xml.etree.ElementTree import Element

from deciban.learn.export.pmml.elements import (
    Expression,
    apply,
    as_element,
    element,
    field,
    look_up,
    typed,
)
from deciban.learn.export.values import LEAST_STEP, STEP, Respelling, largest_fraction
from deciban.learn.model.bins import Bins, LevelBins, NumberBins, PairGrid
from deciban.learn.model.terms import Term
from deciban.tables.cells import MISSING_AMONG_NUMBERS

# PMML4S cuts a constant short at a square bracket or an XML entity, so these patterns have neither.
_SPACE = r"(\s|\p{Z}|\x1C|\x1D|\x1E|\x1F|\x85)"
_BELOW, _ABOVE = r"^(\x3C=?|≤) ?", r"^(\x3E=?|≥) ?"
_NUMBER = r"^(-|\+)?(\d+\.?\d*|\.\d+)((e|E)(-|\+)?\d+)?$"
_ISO = r"^\d{4}-\d\d-\d\d((T| )\d\d:\d\d(:\d\d(\.\d+)?)?(Z| UTC|\+00:?00)?)?$"
_MILLISECONDS = r"^-?(0|\d{11,13}|\d\.\d+E(10|11|12))$"
_WIDE = {ord(own): chr(ord(own) + 0xFEE0) for own in "<>&[]$\\"}  # nor can a replacement hold these
_MOST_NESTED = 30


class DerivedFields:
    """The derived fields so far, under names that none of the user's columns has."""

    def __init__(self, taken: Collection[str]) -> None:
        self.elements: list[Element] = []
        self._mark = "_"
        while any(name.startswith(self._mark) for name in taken):
            self._mark += "_"

    def add(self, name: str, kind: type, expression: Expression) -> str:
        name = self._mark + name
        self.elements.append(
            element("DerivedField", as_element(expression), name=name, **typed(kind))
        )
        return name


def input_type(term: Term[Bins]) -> type:
    """Evaluators disagree on PMML's dates, so a date is ISO text. So is a number with limits."""
    return float if term.bins.kind == "number" and not term.written.limits else str


def column_code(term: Term[Bins], place: int, fields: DerivedFields) -> Expression:
    def derive(word: str, kind: type, expression: Expression) -> str:
        return fields.add(f"{word}_{place}", kind, expression)

    bins, x = term.bins, field(term.name)
    if input_type(term) is float and isinstance(bins, NumberBins):
        code = _range_code(term.name, bins, float)
        if most := largest_fraction(term.written):
            code = apply("if", apply("lessOrEqual", apply("abs", x), most), code)
        return _blank_if(apply("isMissing", x), bins, code)
    trimmed = _without(x, f"^{_SPACE}+|{_SPACE}+$")
    if isinstance(bins, LevelBins):
        text = derive("text", str, apply("replace", trimmed, r"^(-?\d+)\.0+$", "$1"))
        gaps, code = ["", *term.written.missing_words], _level_code(text, bins, derive)
    else:
        text = derive("text", str, trimmed)
        read = _date_code if bins.kind == "date" else _limit_code
        gaps, code = sorted(MISSING_AMONG_NUMBERS), read(text, bins, derive)
    is_gap = apply("matches", apply("lowercase", field(text)), f"^({_any_of(gaps)})$")
    return _blank_if(apply("isMissing", x), bins, _blank_if(is_gap, bins, code))


Derive = Callable[[str, type, Expression], str]


def _any_of(texts: Iterable[str]) -> str:
    """A pattern."""
    escaped = (re.sub("[^0-9A-Za-z]", lambda c: rf"\x{{{ord(c[0]):X}}}", own) for own in texts)
    return "|".join(escaped)


def _without(text: Element, pattern: str) -> Element:
    """The replacement is an empty group, since an empty constant may be read as missing."""
    return apply("replace", text, f"()(?:{pattern})", "$1")


def _blank_if(test: Element, bins: Bins, otherwise: Expression) -> Element:
    return apply("if", test, bins.size - 1, otherwise)


def _range_code(name: str, bins: NumberBins, scale: Callable[[float], float]) -> Element:
    edges, ranges = [None, *map(scale, bins.edges), None], []
    for code in range(bins.ranges):
        ends = {"leftMargin": edges[code], "rightMargin": edges[code + 1]}
        margins = {side: end for side, end in ends.items() if end is not None}
        closure = "closedOpen" if code else "openOpen"
        interval = element("Interval", closure=closure, **margins)
        ranges.append(element("DiscretizeBin", interval, binValue=code))
    found = element("Discretize", *ranges, field=name, dataType="integer")
    if not bins.edges:  # an interval needs an end
        found = apply("if", apply("isNotMissing", field(name)), 0)
    for code, special in enumerate(bins.special, bins.ranges):
        found = apply("if", apply("equal", field(name), scale(special)), code, found)
    return found


def _limit_code(text: str, bins: NumberBins, derive: Derive) -> Element:
    digits = _without(field(text), f"{_BELOW}|{_ABOVE}")
    is_number = apply("matches", digits, _NUMBER)
    limit = field(derive("limit", float, apply("if", is_number, digits)))
    step = apply("+", apply("*", apply("abs", limit), STEP), LEAST_STEP)
    value: Element = limit
    for signs, way in ((f"{_BELOW}.*", "-"), (f"{_ABOVE}.*", "+")):
        value = apply("if", apply("matches", field(text), signs), apply(way, limit, step), value)
    return _range_code(derive("value", float, value), bins, float)


def _date_code(text: str, bins: NumberBins, derive: Derive) -> Element:
    """A moment is compared as the number that its digits spell, to the second."""
    digits = apply("concat", _without(field(text), r"\D"), "000000")
    stamp = apply("if", apply("matches", field(text), _ISO), apply("substring", digits, 1, 14))
    # A pandas timestamp reaches pypmml as milliseconds since 1970.
    is_count = apply("matches", field(text), _MILLISECONDS)
    count = derive("milliseconds", float, apply("if", is_count, field(text)))
    by_count = _range_code(count, bins, lambda days: float(math.ceil(days * 86_400_000 - 1e-2)))
    return apply("if", is_count, by_count, _range_code(derive("value", float, stamp), bins, _stamp))


def _stamp(days: float) -> float:
    moment = datetime(1970, 1, 1) + timedelta(seconds=math.ceil(days * 86_400 - 1e-4))
    return float(re.sub("[^0-9]", "", moment.isoformat()))


def _level_code(text: str, bins: LevelBins, derive: Derive) -> Element:
    """A level is found as it was written, or else by its key."""
    exact = [(level, code) for level, code in bins.code_of.items() if level]
    if not exact:
        return as_element(bins.size)
    found = field(derive("exact", int, look_up(text, exact, int, defaultValue=-1)))
    is_new, (letters, by_key) = apply("lessThan", found, 0), Respelling.of(bins)
    changes: dict[str, list[str]] = {}
    for old, new in letters.items():
        held = new.translate(_WIDE)
        changes.setdefault(held, [] if held == new else [new]).append(old)
    key = _without(field(text), _SPACE)
    for at, (new, olds) in enumerate(changes.items(), 1):
        key = apply("replace", key, _any_of(olds), new)
        if at % _MOST_NESTED == 0:
            key = field(derive(f"part_{at}_of_key", str, apply("if", is_new, key)))
    name = derive("key", str, apply("if", is_new, _without(key, r"\.+$")))
    rows = [(own.translate(_WIDE), code) for own, code in by_key.items()]
    unseen = {"defaultValue": bins.size, "mapMissingTo": bins.size}
    return apply("if", is_new, look_up(name, rows, int, **unseen) if rows else bins.size, found)


def cell_code(column_codes: Sequence[str], grid: PairGrid) -> Element:
    """Row times width plus column, or `size` where either value is off the grid."""
    steps = (
        look_up(column_codes[column], enumerate(own.tolist()), int)
        for column, own in zip(grid.columns, grid.steps, strict=True)
    )
    cell = apply("+", *steps)
    return apply("if", apply("lessThan", cell, grid.size), cell, grid.size)
