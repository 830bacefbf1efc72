"""DuckDB, Spark, PostgreSQL and SQLite: where each departs from the common SQL."""

from collections.abc import Mapping, Sequence
from string import digits
from unicodedata import is_normalized

from deciban.core.errors import DecibanError, quoted
from deciban.core.names import match_name
from deciban.learn.export.sql.engine import MICROSECONDS_A_DAY, SPACES, Engine, Lateral, TypeTests
from deciban.learn.export.sql.layout import (
    Fragment,
    Sql,
    case,
    enclosed,
    indented,
    inline,
    lines,
    short_number,
)

CHANGED = "replace(s, substr(c, 1, 1), substr(c, 2))"


class DuckDb(Engine):
    title = "DuckDB"
    without = "EXCLUDE"
    has_type = TypeTests(
        text="typeof({}) = 'VARCHAR'",
        moment="typeof({}) ~ 'TIMESTAMP.*'",
        zoned="typeof({}) LIKE '%ZONE'",
        fractional="typeof({}) ~ 'FLOAT|DOUBLE|DECIMAL.*'",
    )
    _microseconds = "epoch_us(CAST({x} AS TIMESTAMPTZ))", "epoch_us(CAST({x} AS TIMESTAMP))"

    def _respelt(self, text: str, letters: Mapping[str, str]) -> Fragment:
        start, changes = f"[{self._removed(text, self._space)}]", self._changes(letters)
        return f"list_reduce({start} || string_split({changes}, ' '), lambda s, c: {CHANGED})"

    def match(self, subject: Fragment, codes: Mapping[str, int]) -> Sql:
        entries = [f"{key}: {code}" for key, code in codes.items()]
        return inline(enclosed("MAP {", entries, "}["), subject, "]")

    def pick(self, index: str, items: Sequence[Fragment]) -> Sql:
        return enclosed("[", items, f"][{index} + 1]")


class Spark(Engine):
    title = "Spark"
    text_type = "STRING"
    quote = "`"
    without = "EXCEPT"
    has_type = TypeTests(
        text="typeof({}) = 'string'",
        moment="typeof({}) RLIKE '^timestamp'",
        zoned="typeof({}) = 'timestamp'",
        fractional="typeof({}) RLIKE '^(float|double|decimal)'",
    )
    _microseconds = (
        "unix_micros(CAST({x} AS TIMESTAMP))",
        "timestampdiff(MICROSECOND, TIMESTAMP_NTZ '1970-01-01', CAST({text} AS TIMESTAMP_NTZ))",
    )
    _interval = "CAST(CAST({} AS INTERVAL DAY TO SECOND) AS DECIMAL(20, 6)) * 1000000"
    _all_matches = ""
    _without_stops = "trim(TRAILING '.' FROM ", ")"

    def name(self, name: str) -> str:
        if "${" in name:
            raise DecibanError(
                f"Spark would expand the name {quoted(name)} as a variable", hint="rename it"
            )
        return super().name(name)

    def identity(self, name: str) -> str:
        return name.lower()

    def _plain(self, text: str) -> str:
        escaped = text.replace("\\", r"\\").replace("'", r"\'").replace("${", r"$\u007B")
        return f"'{escaped}'"

    def _matches(self, text: str, pattern: str) -> str:
        return f"{text} RLIKE '{pattern}'"

    def failure(self, complaint: str, x: str) -> str:
        return f"raise_error({self.string(complaint)} || CAST({x} AS STRING))"

    def stripped(self, text: str, leading: str) -> str:
        return f"trim(LEADING '{leading}' FROM {text})"

    def _respelt(self, text: str, letters: Mapping[str, str]) -> Fragment:
        start, changes = self._removed(text, self._space), self._changes(letters)
        return f"aggregate(split({changes}, ' '), {start}, (s, c) -> {CHANGED})"

    def match(self, subject: Fragment, codes: Mapping[str, int]) -> Sql:
        entries = enclosed("map(", [f"{key}, {code}" for key, code in codes.items()])
        return enclosed("try_element_at(", [entries, subject])

    def pick(self, index: str, items: Sequence[Fragment]) -> Sql:
        return enclosed("array(", items, f")[{index}]")


class Postgres(Engine):
    title = "PostgreSQL"
    aliases = ("postgresql",)
    double = "float8"
    fence = "OFFSET 0"
    has_type = TypeTests(
        text="pg_typeof({}) IN ('text', 'varchar', 'bpchar')",
        moment="pg_typeof({}) IN ('timestamp', 'timestamptz')",
        zoned="pg_typeof({}) = 'timestamptz'::regtype",
        fractional="pg_typeof({}) IN ('float4', 'float8', 'numeric')",
    )
    _microseconds = (
        "extract(epoch FROM CAST({text} AS timestamptz)) * 1000000",
        "extract(epoch FROM CAST({text} AS timestamp)) * 1000000",
    )
    _interval = "extract(epoch FROM CAST({} AS interval)) * 1000000"
    _code_point = r"\u{:04X}"
    LONGEST_NAME = 63  # bytes

    def identity(self, name: str) -> str:
        return _cut(name, self.LONGEST_NAME)

    def fitted(self, names: Sequence[str]) -> list[str]:
        """Cut as the server would, and numbered where that would make two the same."""
        taken: dict[str, None] = {}
        for at, name in enumerate(names):
            own = self.identity(name)
            if own in taken or (own != name and own in names):
                own = f"{_cut(name, self.LONGEST_NAME - 6)}~{at + 1}"
            taken[own] = None
        return list(taken)

    def string(self, text: str) -> str:
        if "\0" in text:
            raise DecibanError(f"PostgreSQL cannot hold the null character in {quoted(text)}")
        return super().string(text)

    def _plain(self, text: str) -> str:
        # An escape string reads the same whether or not standard_conforming_strings is on.
        plain = super()._plain(text)
        return "E" + plain.replace("\\", r"\\") if "\\" in text else plain

    def _group(self, text: str, pattern: str, at: int) -> str:
        return f"(regexp_match({text}, '{pattern}'))[{at}]"

    def as_text(self, x: str) -> str:
        return f'{super().as_text(x)} COLLATE "C"'

    def _respelt(self, text: str, letters: Mapping[str, str]) -> Fragment:
        """A loop would look dear to the planner, which would then spend seconds compiling."""
        text = f"normalize({self._removed(text, self._space)}, NFD)"
        left = {old: new for old, new in letters.items() if is_normalized("NFD", old)}
        for old in [old for old, new in left.items() if len(new) > 1]:
            text = f"replace({text}, {self.string(old)}, {self.string(left.pop(old))})"
        olds, news = (self.string("".join(own)) for own in (left, left.values()))
        return f"translate({text}, {olds}, {news})"

    def pick(self, index: str, items: Sequence[Fragment]) -> Sql:
        return enclosed("(ARRAY[", items, f"]::float8[])[{index} + 1]")

    def real(self, value: float) -> str:
        return f"{short_number(value)}::float8"

    def lateral(self, results: Sequence[Fragment]) -> Lateral:
        names = [f"s.added{at + 1}" for at in range(len(results))]
        named = [inline(own, f" AS {name[2:]}") for own, name in zip(results, names, strict=True)]
        return Lateral("CROSS JOIN LATERAL (", named, ") AS s", names)


class Sqlite(Engine):
    """Any cell may hold text. What cannot be read stops the query, through a bad JSON path."""

    title = "SQLite"
    aliases = ("sqlite3",)
    has_nan = False  # it stores that as NULL
    double = "REAL"
    least, greatest = "min", "max"
    fence = "LIMIT -1 OFFSET 0"
    has_type = TypeTests(
        text="typeof({}) = 'text'",
        moment="{0} GLOB '[0-9][0-9][0-9][0-9]-*' AND date({0}) IS NOT NULL",
        fractional="typeof({}) = 'real'",
    )

    def _character(self, code: int) -> str:
        return f"char({code})"

    def _read(self, x: str, branch: Fragment, complaint: str) -> Sql:
        return case([branch, f"WHEN {x} IS NULL THEN NULL"], self.failure(complaint, x))

    def failure(self, complaint: str, x: str) -> str:
        return f"json_extract(0, {self.string(complaint)} || {x})"

    def as_duration(self, x: str, label: str) -> Fragment:
        return self.as_number(x, label)

    def day_parts(self, text: str) -> tuple[str, list[str]]:
        """A cast reads the digits that text starts with."""
        parts = [text]
        for _ in range(2):
            parts.append(f"substr(ltrim({parts[-1]}, '{digits}'), 2)")
        test = " OR ".join(f"{text} GLOB '{'[0-9]' * size}[-/.][0-9]*'" for size in (1, 2))
        whole = [f"CAST({own} AS INTEGER)" for own in parts]
        return test, [*whole, f"ltrim({parts[-1]}, '{digits}')"]

    def as_number(self, x: str, label: str) -> Fragment:
        branch = f"WHEN {x} = CAST({x} AS NUMERIC) THEN CAST({x} AS REAL)"
        return self._read(x, branch, f"not a number in {label}: ")

    def as_days(self, x: str, label: str) -> Fragment:
        # SQLite's own functions round to milliseconds, so the fraction is read apart.
        seconds = f"strftime('%s', substr({x}, 1, 19) || ltrim(substr({x}, 20), '.{digits}'))"
        fraction = f"(substr({x}, 20, 1) = '.') * round(substr({x}, 20) * 1e6)"
        branch = lines(
            f"WHEN {self.has_type.moment.format(x)} THEN (",
            indented(f"{seconds} * 1000000", f"+ CAST(coalesce({fraction}, 0) AS INTEGER)"),
            f") / {MICROSECONDS_A_DAY}",
        )
        return self._read(x, branch, f"not a date in {label}: ")

    def is_whole_with_point(self, text: str) -> str:
        return f"rtrim({text}, '0') = CAST({text} AS INTEGER) || '.'"

    def as_written(self, x: str) -> str:
        return f"CAST({x} AS REAL)"

    def trimmed(self, text: str) -> str:
        return f"trim({text}, char({', '.join(map(str, SPACES))}))"

    def _is_ascii(self, text: str) -> str:
        return f"{text} NOT GLOB '*[^ -~]*'"

    def _respelt(self, text: str, letters: Mapping[str, str]) -> Fragment:
        spaces = ", ".join(f"32, {code}" for code in SPACES if code != 32)
        changes, end = f"{self._changes(letters)} || char({spaces}, 32)", "instr(c, ' ')"
        return lines(
            f"(WITH RECURSIVE respelt(s, c) AS (SELECT replace({text}, ' ', ''), {changes}",
            f"  UNION ALL SELECT replace(s, substr(c, 1, 1), substr(c, 2, {end} - 2)),",
            f"  substr(c, {end} + 1) FROM respelt WHERE c <> ''",
            ") SELECT s FROM respelt WHERE c = '')",
        )

    def pick(self, index: str, items: Sequence[Fragment]) -> Sql:
        branches = (inline(f"WHEN {at} THEN ", own) for at, own in enumerate(items))
        return case(branches, subject=index)

    def lateral(self, results: Sequence[Fragment]) -> Lateral:
        """SQLite has no lateral join, but `json_each` of a list of one serves as one."""
        size = self.MOST_ARGUMENTS
        groups = [results[at : at + size] for at in range(0, len(results), size)]
        arrays = [enclosed("json_array(", group) for group in groups]
        packed = enclosed("json_array(json_array(", arrays, "))")
        places = (divmod(at, size) for at in range(len(results)))
        names = [f"json_extract(s.value, '$[{group}][{at}]')" for group, at in places]
        return Lateral("CROSS JOIN json_each((", [packed], ")) AS s", names)


def _cut(name: str, size: int) -> str:
    return name.encode(errors="replace")[:size].decode(errors="ignore")


ENGINES = {"duckdb": DuckDb(), "sqlite": Sqlite(), "postgres": Postgres(), "spark": Spark()}


def find_engine(name: str) -> Engine:
    aliased = [engine for engine in ENGINES.values() if name.lower() in engine.aliases]
    return aliased[0] if aliased else ENGINES[match_name(name, ENGINES, "engine")]
