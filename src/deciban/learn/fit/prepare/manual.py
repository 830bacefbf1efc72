"""The bins that the user asked for, checked once against the table's columns."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sized
from dataclasses import dataclass
from typing import Any, TypeVar

from deciban.core.errors import DecibanError, located
from deciban.core.inputs import Input, read_pairs
from deciban.core.names import match_name
from deciban.core.notation import parse_number
from deciban.learn.fit.inputs import BINS, MONOTONE, SPECIAL, ByColumn
from deciban.learn.model.limits import MOST_BINS, MOST_SPECIAL
from deciban.tables import Convention, Kind, level_text, open_table

T = TypeVar("T")

EVERY_NUMBER = "*"
DIRECTIONS = {"increasing": 1, "up": 1, "+": 1, "1": 1, "+1": 1}
DIRECTIONS |= {"decreasing": -1, "down": -1, "-": -1, "-1": -1}


@dataclass(frozen=True)
class Binning:
    """By column, where the user has decided."""

    edges: Mapping[str, tuple[float, ...]]
    groups: Mapping[str, tuple[tuple[str, ...], ...]]
    special: Mapping[str, tuple[float, ...]]
    direction: Mapping[str, int]
    declared: frozenset[str]  # these are what the user says, never ids
    most_bins: int

    def is_manual(self, column: str) -> bool:
        return column in self.edges or column in self.groups


def read_binning(
    kinds: Mapping[str, Kind],
    declared: Iterable[str],
    bins: ByColumn | None,
    special: ByColumn | None,
    monotone: ByColumn | None,
    most_bins: int,
) -> Binning:
    manual = _by_column(BINS, _settings(BINS, bins, kinds), kinds, _manual_bins)
    direction = _by_column(MONOTONE, _settings(MONOTONE, monotone, kinds), kinds, _direction)
    return Binning(
        {name: value for name, value in manual.items() if kinds[name] != "category"},
        {name: value for name, value in manual.items() if kinds[name] == "category"},
        _special_codes(special, kinds),
        direction,
        frozenset([*declared, *manual, *direction]),
        most_bins,
    )


def _special_codes(
    special: ByColumn | None, kinds: Mapping[str, Kind]
) -> dict[str, tuple[float, ...]]:
    own = _settings(SPECIAL, special, kinds, bare=EVERY_NUMBER)
    with located(field=SPECIAL.mention()):
        shared = _special(own.pop(EVERY_NUMBER, ()), "number")
        codes = {name: shared for name, kind in kinds.items() if kind == "number"}
        for name, values in _by_column(SPECIAL, own, kinds, _special).items():
            codes[name] = tuple(sorted({*values, *codes.get(name, ())}))
            _check_count("special codes", codes[name], MOST_SPECIAL)
    return codes


def _check_count(noun: str, items: Sized, most: int) -> None:
    if len(items) > most:
        raise DecibanError(f"{len(items):,} {noun} are over the limit of {most}")


def _settings(
    setting: Input[Any], given: ByColumn | None, columns: Collection[str], bare: str | None = None
) -> dict[str, Any]:
    """By column. A column that is named again gains the further values."""
    found: dict[str, Any] = {}
    with located(field=setting.mention()):
        listed = given if given is None or isinstance(given, Iterable) else [given]
        for column, value in read_pairs(listed, columns, bare):
            found[column] = [*_items(found[column]), *_items(value)] if column in found else value
    return found


def _by_column(
    setting: Input[Any],
    given: Mapping[str, Any],
    kinds: Mapping[str, Kind],
    read: Callable[[Any, Kind], T],
) -> dict[str, T]:
    found = {}
    for name, value in given.items():
        with located(field=setting.mention()):
            column = match_name(name, kinds, "column")
        with located(field=setting.mention() + f" of {column}"):
            found[column] = read(value, kinds[column])
    return found


def _items(value: Any) -> list[Any]:
    """A list, one value, or text such as `10,20,30` or `1,5; 2,5`."""
    if isinstance(value, str):
        return [item for item in value.split(";" if ";" in value else ",") if item.strip()]
    return list(value) if isinstance(value, Iterable) else [value]


def read_numbers(given: Any, kind: Kind, written: Convention | None = None) -> tuple[float, ...]:
    """Numbers or days, in order. Dates may be `written` as their column's are."""
    items = _items(given)
    if kind != "date":
        return tuple(sorted({parse_number(item) for item in items}))
    table = open_table({"date": [str(item) for item in items]}, totals="keep")
    table.expect({"date": written or Convention()})
    try:
        days = table.read().dates("date")
    except DecibanError as error:  # its row and its fix are those of a table
        raise DecibanError(error.problems[0].what, hint="write dates as 2024-01-31") from None
    return tuple(sorted({parse_number(day) for day in days.tolist()}))


def _manual_bins(given: Any, kind: Kind) -> Any:
    if kind == "category":
        return _groups(given)
    finite = [item for item in _items(given) if str(item).strip().lstrip("+-") != "inf"]
    edges = read_numbers(finite, kind)
    _check_count("edges", edges, MOST_BINS - 1)
    return edges


def _groups(given: Any) -> tuple[tuple[str, ...], ...]:
    written = (item.split("+") if isinstance(item, str) else _items(item) for item in _items(given))
    groups = tuple(tuple(filter(None, map(level_text, group))) for group in written)
    return tuple(filter(None, groups))


def _special(given: Any, kind: Kind) -> tuple[float, ...]:
    codes = () if kind == "category" else read_numbers(given, kind)  # each level has a bin already
    _check_count("special codes", codes, MOST_SPECIAL)
    return codes


def _direction(given: Any, kind: Kind) -> int:
    if kind == "category":
        raise DecibanError("a category has no order", hint="code its levels as numbers")
    return DIRECTIONS[match_name(str(given), DIRECTIONS, "direction")]
