"""SQL that reads a number or a date as Python does, when the table holds it as text."""

from typing import NamedTuple

from deciban.learn.export.sql.engine import Engine
from deciban.learn.export.sql.layout import Fragment, case, inline, lines, number, short_number
from deciban.learn.export.values import LEAST_STEP, STEP, ascii_lower, largest_fraction
from deciban.learn.model.bins import Bins
from deciban.learn.model.terms import Term
from deciban.tables.cells import MISSING_AMONG_NUMBERS
from deciban.tables.values.dates import first_year_around

_GAPS = sorted(word for word in MISSING_AMONG_NUMBERS if "#" not in word or word == "#n/a")
_SIGNS = "<>=≤≥ "


class Reader(NamedTuple):
    """Three steps, each of which uses the working column that the one before it gave."""

    engine: Engine
    term: Term[Bins]
    x: str
    """The table's column."""

    def text(self) -> Fragment:
        """NULL unless the column holds text, and empty where that means missing."""
        engine, text = self.engine, f"trim(CAST({self.x} AS {self.engine.text_type}))"
        gaps = ", ".join(map(engine.string, _GAPS))
        branches = [
            f"WHEN NOT {engine.has_type.text.format(self.x)} THEN NULL",
            f"WHEN lower({text}) IN ({gaps}) THEN ''",
        ]
        return case(branches, text if self.term.bins.kind == "date" else self._without_unit(text))

    def _without_unit(self, text: str) -> str:
        if not (unit := self.term.written.unit) or unit == "%":
            return text
        text = f"lower({text})"
        spellings = [own(unit) for own in (str.lower, ascii_lower)]
        for spelling in dict.fromkeys([*spellings, *(own.replace("μ", "µ") for own in spellings)]):
            text = f"replace({text}, {self.engine.string(spelling)}, '')"
        return f"trim({text})"

    def plain(self, text: str) -> Fragment | None:
        """The text as programs write it, or None if it should be so already."""
        if self.term.bins.kind == "date":
            return self._iso(text)
        unit, mark = self.term.written.unit, self.term.written.decimal_mark or "."
        if not unit and mark == ".":
            return None
        group, bare = ",."[mark == ","], self.engine.stripped(text, _SIGNS + "-+")
        pointed = "replace({}, ',', '.')" if mark == "," else "{}"
        if unit == "%":
            return pointed.format(f"replace(replace({text}, ' %', '%'), '%', 'e-2')")
        grouped = lines(
            f"WHEN ({text} LIKE '%{group}___' OR {text} LIKE '%{group}___{mark}%')",
            f"  AND {text} NOT LIKE '%{mark}%{group}%' AND {text} NOT LIKE '%e%'",
            f"  AND {bare} NOT LIKE '0%'",
            "THEN " + pointed.format(f"replace({text}, '{group}', '')"),
        )
        return case([grouped], pointed.format(text))

    def _iso(self, text: str) -> Fragment:
        engine, written = self.engine, self.term.written
        test, (first, second, year, rest) = engine.day_parts(text)
        if written.day_first is None:
            # An engine would guess, and a date cannot be read from this.
            return case([f"WHEN {test} THEN 'day or month first? ' || {text}"], text)
        day, month = (first, second) if written.day_first else (second, first)
        if written.span:
            start = first_year_around(written.span)
            placed = f"CAST({start} + mod({year} + {100 - start % 100}, 100) AS INTEGER)"
            year = f"CASE WHEN {year} < 100 THEN {placed} ELSE {year} END"
        padded = (
            f"  || '-' || substr(CAST(100 + {own} AS {engine.text_type}), 2)"
            for own in (month, day)
        )
        iso = lines(f"WHEN {test} THEN CAST({year} AS {engine.text_type})", *padded, f"  || {rest}")
        return case([iso], text)

    def value(self, text: str) -> Fragment:
        """A double, which is NULL where blank. Dates and durations are in days."""
        engine, name = self.engine, self.term.name
        if self.term.written.duration:
            return engine.as_duration(self.x, name)
        if self.term.bins.kind == "date":
            typed, parsed = (engine.as_days(own, name) for own in (self.x, text))
            branches = [inline(f"WHEN {text} IS NULL THEN ", typed)]
            return case([*branches, inline(f"WHEN {text} <> '' THEN ", parsed)])
        limit = f"CAST({engine.stripped(text, _SIGNS)} AS {engine.double})"
        step = f"(abs({limit}) * {number(STEP)} + {engine.real(LEAST_STEP)})"
        checked = engine.as_number(engine.stripped(text, _SIGNS), name)
        return case(
            [
                *self._unsigned_percentages(text),
                inline(f"WHEN {text} IS NULL THEN ", engine.as_number(self.x, name)),
                inline(f"WHEN substr({text}, 1, 1) IN ('<', '≤') THEN ", checked, f" - {step}"),
                inline(f"WHEN substr({text}, 1, 1) IN ('>', '≥') THEN ", checked, f" + {step}"),
                inline(f"WHEN {text} <> '' THEN ", engine.as_number(text, name)),
            ]
        )

    def _unsigned_percentages(self, text: str) -> list[Fragment]:
        """10 where the model learnt 10% stops the query."""
        if not (most := largest_fraction(self.term.written)):
            return []
        engine, name = self.engine, self.term.name
        bare = (
            f"CASE WHEN {text} NOT LIKE '%e-2' THEN nullif({engine.stripped(text, _SIGNS)}, '') END"
        )
        size = inline(
            f"CASE WHEN {text} IS NULL THEN ", engine.as_number(self.x, name),
            " ELSE ", engine.as_number(bare, name), " END",
        )  # fmt: skip
        stop = engine.failure(f"{name} needs a percent sign or a fraction: ", self.x)
        return [inline("WHEN abs(", size, f") > {short_number(most)} THEN {stop}")]
