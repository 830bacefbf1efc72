"""SQL that gives a value the code that `bins` gives it."""

import math
import re
import unicodedata
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

from deciban.learn.export.sql.engine import Engine
from deciban.learn.export.sql.layout import (
    Fragment,
    Sql,
    case,
    enclosed,
    indented,
    inline,
    noted,
    number,
)
from deciban.learn.export.values import Respelling
from deciban.learn.model.bins import UNSEEN, LevelBins, NumberBins, PairGrid
from deciban.learn.model.spelling import level_key
from deciban.tables import level_text
from deciban.tables.conventions import Convention


def number_code(value: str, bins: NumberBins) -> Sql:
    """`value` is a double that is NULL where blank."""
    tests = {bins.size - 1: "IS NULL"}
    tests |= {code: f"= {number(own)}" for code, own in enumerate(bins.special, bins.ranges)}
    tests |= {code: f"< {number(edge)}" for code, edge in enumerate(bins.edges)}
    branches = (
        noted(f"WHEN {value} {test} THEN {code}", bins.labels[code]) for code, test in tests.items()
    )
    return case(branches, str(len(bins.edges)))


def level_code(x: str, bins: LevelBins, written: Convention, engine: Engine) -> Sql:
    """Clean text is found at once. Other values go on to looser matches, as they do in Python."""
    text, (letters, by_key) = engine.as_text(x), Respelling.of(bins)
    alike = {
        spelling: code
        for level, code in bins.code_of.items()
        if level and level_key(level) not in by_key
        for spelling in (level, unicodedata.normalize("NFD", level))
    }
    tries: list[tuple[Fragment, dict[str, int]]] = [
        (text, {level or "": code for level, code in bins.code_of.items()}),
        (engine.trimmed(text), alike),
        (engine.key(text, letters), by_key),
    ]
    first, *others = (
        engine.match(subject, {engine.string(key): code for key, code in codes.items()})
        for subject, codes in tries
        if codes
    )
    gaps = ", ".join(map(engine.string, ["", *written.missing_words]))
    gap = case([f"WHEN lower({engine.trimmed(text)}) IN ({gaps}) THEN {bins.size - 1}"])
    found = [*_by_moment(x, bins, engine), first, *_by_value(x, bins, engine), gap, *others]
    return enclosed("coalesce(", [*found, noted(str(bins.size), UNSEEN)])


def _by_moment(x: str, bins: LevelBins, engine: Engine) -> list[Fragment]:
    """Engines spell a timestamp in their own ways and zones, so it is matched by its instant."""
    codes = {
        number(days): code
        for level, code in bins.code_of.items()
        if level and (days := _days_named(level)) is not None
    }
    if not codes:
        return []
    found = enclosed("coalesce(", [engine.match(engine.as_days(x, ""), codes), str(bins.size)])
    return [
        case([f"WHEN {x} IS NOT NULL AND {engine.has_type.moment.format(x)} THEN", indented(found)])
    ]


def _days_named(level: str) -> float | None:
    try:
        moment = datetime.fromisoformat(level)
    except ValueError:
        return None
    if level_text(moment) != level:
        return None
    span = moment.replace(tzinfo=moment.tzinfo or UTC) - datetime(1970, 1, 1, tzinfo=UTC)
    return float(span // timedelta(microseconds=1)) / 8.64e10


def _by_value(x: str, bins: LevelBins, engine: Engine) -> list[Fragment]:
    """A level such as 1 or 2.5 may be stored as a float or a decimal, and a blank as NaN."""
    codes = {
        number(value): code
        for level, code in [*bins.code_of_key.items(), *bins.code_of.items()]
        if level and (value := _value_named(level)) is not None
    }
    test = engine.has_type.fractional.format(x)
    if codes:
        test += f" OR {engine.is_whole_with_point(engine.trimmed(engine.as_text(x)))}"
    if engine.has_nan:
        codes[engine.nan] = bins.size - 1
    if not codes:
        return []
    return [case([f"WHEN {test} THEN", indented(engine.match(engine.as_written(x), codes))])]


def _value_named(level: str) -> float | None:
    if not re.fullmatch(r"-?[0-9][-+.e0-9]*", level):
        return None
    try:
        value = float(level)
    except ValueError:
        return None
    return value if math.isfinite(value) and level_text(value) == level else None


def cell_code(column_codes: Sequence[str], grid: PairGrid, engine: Engine) -> Sql:
    """Row times width plus column, or `size` where either value is off the grid."""
    steps = [
        engine.pick(column_codes[column], [str(step) for step in own.tolist()])
        for column, own in zip(grid.columns, grid.steps, strict=True)
    ]
    return enclosed(f"{engine.least}(", [inline(steps[0], " + ", steps[1]), str(grid.size)])
