"""What an engine must know: how to quote, to read a column and to look a value up."""

import re
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import ClassVar, NamedTuple

from deciban.core.errors import DecibanError, quoted
from deciban.learn.export.sql.layout import (
    Fragment,
    Sql,
    case,
    enclosed,
    inline,
    lines,
    short_number,
)
from deciban.learn.export.values import ascii_lower

# What Python counts as white space, as code points.
SPACE_RANGES = [
    (9, 13), (28, 32), (0x85,), (0xA0,), (0x1680,), (0x2000, 0x200A), (0x2028, 0x2029), (0x202F,),
    (0x205F,), (0x3000,),
]  # fmt: skip
SPACES = [code for ends in SPACE_RANGES for code in range(ends[0], ends[-1] + 1)]
MICROSECONDS_A_DAY = "8.64e10"
DAY_LED = "^([0-9][0-9]?)[-/.]([0-9][0-9]?)[-/.]([0-9]+)(.*)$"
WITH_ZONE = ".*:[0-9.]+ ?(Z|UTC|[-+][0-9:]+)$"
WHOLE_WITH_POINT = "^-?(0|[1-9][0-9]*)[.]0+$"


class Lateral(NamedTuple):
    """A join that works out some results for each row, and how to refer to each of them."""

    opening: str
    selected: Sequence[Fragment]
    closing: str
    results: list[str]


class TypeTests(NamedTuple):
    """Each is filled in with a column."""

    text: str
    moment: str  # any timestamp
    fractional: str  # a float or a decimal
    zoned: str = ""


class Engine(ABC):
    """Methods take and give SQL text. `x` is a column of the user's table, of unknown type."""

    title: ClassVar[str]
    has_type: ClassVar[TypeTests]
    aliases: ClassVar[tuple[str, ...]] = ()
    has_nan: ClassVar[bool] = True
    double: ClassVar[str] = "DOUBLE"
    text_type: ClassVar[str] = "TEXT"
    quote: ClassVar[str] = '"'
    least: ClassVar[str] = "least"
    greatest: ClassVar[str] = "greatest"
    without: ClassVar[str] = ""
    """The keyword that drops columns from `*`. An engine with none scores in a lateral join."""
    fence: ClassVar[str] = ""
    """Stops the planner from copying a step's expressions into each place that uses them."""
    MOST_ARGUMENTS = 100
    _microseconds: ClassVar[tuple[str, str]]
    """Since 1970, of a time with a zone and of one without."""
    _interval: ClassVar[str] = "epoch_us(CAST({} AS INTERVAL))"
    """In microseconds."""
    _code_point: ClassVar[str] = r"\x{{{:X}}}"
    _all_matches: ClassVar[str] = ", 'g'"
    _without_stops: ClassVar[tuple[str, str]] = "rtrim(", ", '.')"

    def name(self, name: str) -> str:
        if not name or re.search("[\0\ud800-\udfff]", name):
            raise DecibanError(f"{quoted(name)} cannot be a name in SQL")
        return self.quote + name.replace(self.quote, 2 * self.quote) + self.quote

    def identity(self, name: str) -> str:
        """What is the same for two names that the engine cannot tell apart."""
        return ascii_lower(name)

    def fitted(self, names: Sequence[str]) -> list[str]:
        """Names for added columns that the engine can hold."""
        return list(names)

    def string(self, text: str) -> str:
        pieces = re.split("([\0-\x1f\x7f-\x9f])", text)
        return " || ".join(
            self._character(ord(piece)) if at % 2 else self._plain(piece)
            for at, piece in enumerate(pieces)
        )

    def _plain(self, text: str) -> str:
        return "'" + text.replace("'", "''") + "'"

    def _character(self, code: int) -> str:
        return f"chr({code})"

    @property
    def nan(self) -> str:
        return f"CAST('NaN' AS {self.double})"

    def as_number(self, x: str, label: str) -> Fragment:
        """NULL where it is blank. These engines sort NaN above every number."""
        return f"nullif(CAST({x} AS {self.double}), {self.nan})"

    def as_days(self, x: str, label: str) -> Fragment:
        """A date or a time that has no zone is in UTC, whatever the session's zone."""
        text = f"CAST({x} AS {self.text_type})"
        zoned, naive = (own.format(x=x, text=text) for own in self._microseconds)
        branch = lines(
            f"WHEN {self.has_type.zoned.format(x)}",
            f"  OR {self.has_type.text.format(x)} AND {self._matches(text, WITH_ZONE)}",
            f"THEN {zoned}",
        )
        return inline("CAST(", case([branch], naive), f" AS {self.double}) / {MICROSECONDS_A_DAY}")

    def as_duration(self, x: str, label: str) -> Fragment:
        """An interval in days. A column of plain numbers is taken to hold days already."""
        text = f"CAST({x} AS {self.text_type})"
        days = f"CAST({self._interval.format(text)} AS {self.double}) / {MICROSECONDS_A_DAY}"
        is_number = self._matches(text, "^[-+.0-9eE]+$")
        return case([inline(f"WHEN {is_number} THEN ", self.as_number(text, label))], days)

    def failure(self, complaint: str, x: str) -> str:
        """A number that stops the query instead, with a message that ends in the value."""
        return f"CAST({self.string(complaint)} || CAST({x} AS {self.text_type}) AS {self.double})"

    def day_parts(self, text: str) -> tuple[str, list[str]]:
        """Whether text starts with a day and a month; and those numbers, its year and the rest."""
        *numbers, rest = (self._group(text, DAY_LED, at) for at in (1, 2, 3, 4))
        whole = [f"CAST({own} AS INTEGER)" for own in numbers]
        return self._matches(text, DAY_LED), [*whole, rest]

    def _group(self, text: str, pattern: str, at: int) -> str:
        return f"regexp_extract({text}, '{pattern}', {at})"

    def _matches(self, text: str, pattern: str) -> str:
        return f"{text} ~ '{pattern}'"

    def stripped(self, text: str, leading: str) -> str:
        return f"ltrim({text}, '{leading}')"

    def as_text(self, x: str) -> str:
        return f"coalesce(CAST({x} AS {self.text_type}), '')"

    def is_whole_with_point(self, text: str) -> str:
        return self._matches(text, WHOLE_WITH_POINT)

    def as_written(self, x: str) -> str:
        """The double that its digits spell, so that a float32 0.1 is 0.1."""
        return f"CAST(CAST({x} AS {self.text_type}) AS {self.double})"

    def trimmed(self, text: str) -> str:
        return self._removed(text, f"^{self._space}+|{self._space}+$")

    @property
    def _space(self) -> str:
        ranges = ("-".join(map(self._code_point.format, ends)) for ends in SPACE_RANGES)
        return f"[{''.join(ranges)}]"

    def _removed(self, text: str, pattern: str) -> str:
        return f"regexp_replace({text}, {self._plain(pattern)}, ''{self._all_matches})"

    def key(self, text: str, letters: Mapping[str, str]) -> Fragment:
        """Python's `level_key`, for any text that could be a level."""
        plain = f"WHEN {self._is_ascii(text)} THEN lower(replace({text}, ' ', ''))"
        opening, closing = self._without_stops
        return inline(opening, case([plain], self._respelt(text, letters)), closing)

    def _is_ascii(self, text: str) -> str:
        return f"{self._removed(text, '[ -~]+')} = ''"

    @abstractmethod
    def _respelt(self, text: str, letters: Mapping[str, str]) -> Fragment:
        """Without spaces, and with each of these letters replaced."""

    def _changes(self, letters: Mapping[str, str]) -> str:
        """Words that each hold a letter, and then what it becomes."""
        return self.string(" ".join(old + new for old, new in letters.items()))

    def match(self, subject: Fragment, codes: Mapping[str, int]) -> Sql:
        """The code of the first key that equals the subject, which is worked out once, or NULL."""
        return case((f"WHEN {key} THEN {code}" for key, code in codes.items()), subject=subject)

    @abstractmethod
    def pick(self, index: str, items: Sequence[Fragment]) -> Sql:
        """The item at an index, counting from 0."""

    def largest(self, items: Sequence[Fragment]) -> Sql:
        """Of two or more."""
        size = self.MOST_ARGUMENTS
        if len(items) > size:
            groups = (items[at : at + size - 1] for at in range(0, len(items), size - 1))
            items = [self.largest([*group, group[0]]) for group in groups]
        return enclosed(f"{self.greatest}(", items)

    def real(self, value: float) -> str:
        """A double that is a result, and not only compared."""
        return short_number(value)

    def lateral(self, results: Sequence[Fragment]) -> Lateral:
        """For an engine that has no `without`."""
        raise NotImplementedError
