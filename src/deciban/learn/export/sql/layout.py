"""Laying out SQL. Text stays in lists of lines, since a quoted name may hold a line break."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from deciban.core.formatting import printable

WIDTH = 80
TERMS_AT_ONCE = 30  # DuckDB and SQLite refuse an expression that is 1,000 deep


class SqlLine(NamedTuple):
    code: str
    comment: str = ""


Sql = list[SqlLine]
Fragment = str | Sql


def lines(*parts: Fragment) -> Sql:
    """One below another."""
    return [line for part in parts for line in ([SqlLine(part)] if isinstance(part, str) else part)]


def indented(*parts: Fragment) -> Sql:
    return [SqlLine(f"  {line.code}", line.comment) for line in lines(*parts)]


def inline(*parts: Fragment) -> Sql:
    """Each part starts on the line where the one before it ends."""
    joined = [SqlLine("")]
    for first, *rest in map(lines, parts):
        last = joined.pop()
        joined += [SqlLine(last.code + first.code, last.comment or first.comment), *rest]
    return joined


def noted(part: Fragment, comment: str) -> Sql:
    first, *rest = lines(part)
    return [SqlLine(first.code, comment), *rest]


def listed(items: Sequence[Fragment]) -> Sql:
    """One below another, with commas between."""
    return lines(*(inline(item, ",") for item in items[:-1]), items[-1])


def enclosed(opening: str, items: Sequence[Fragment], closing: str = ")") -> Sql:
    """A call or an array: on one line if it is short and has no comments."""
    body = listed(items)
    if any(line.comment for line in body) or sum(len(line.code) + 1 for line in body) > WIDTH:
        return lines(opening, indented(body), closing)
    return lines(opening + " ".join(line.code.strip() for line in body) + closing)


def case(branches: Iterable[Fragment], otherwise: Fragment = "", subject: Fragment = "") -> Sql:
    ending = [inline("ELSE ", otherwise)] if otherwise else []
    return lines(
        inline("CASE " if subject else "CASE", subject), indented(*branches, *ending), "END"
    )


def summed(terms: Sequence[Fragment]) -> Sql:
    if len(terms) > TERMS_AT_ONCE:
        groups = (terms[at : at + TERMS_AT_ONCE] for at in range(0, len(terms), TERMS_AT_ONCE))
        return summed([inline("(", summed(group), ")") for group in groups])
    if all(isinstance(term, str) for term in terms) and sum(map(len, terms)) < WIDTH:
        return lines(" + ".join(map(str, terms)))
    return lines(terms[0], *(inline("+ ", term) for term in terms[1:]))


def number(value: float) -> str:
    """A double. Without an exponent it would be a decimal, and engines round those differently."""
    if value * 16 % 1 == 0 and abs(value) < 1e9:  # exact however it is parsed
        return short_number(value)
    return f"{value:.17e}"


def short_number(value: float) -> str:
    """For a weight, where an engine that misreads the last bit does no harm."""
    text = repr(float(value) + 0.0).removesuffix(".0")
    return text if "e" in text else f"{text}e0"


def render(sql: Sql) -> str:
    return "".join(f"{line.code}{_comment(line)}\n" for line in sql)


def _comment(line: SqlLine) -> str:
    # In a comment, Spark expands ${name} and lets a backslash run on into the next line.
    text = printable(line.comment).replace("${", "$ {").replace("\\", "/")
    return f"{'  ' if line.code.strip() else ''}-- {text}" if text else ""
