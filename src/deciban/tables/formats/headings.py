"""Where the table stands among the rows of a sheet: titles, header and units."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

from deciban.tables.cells import is_gap, level_text, looks_like_number

Row: TypeAlias = Sequence[str]

SAMPLE_ROWS = 200
_ANSWERS = {"yes", "no", "true", "false", "positive", "negative", "pos", "neg", "+", "-"}
_LETTERS = {"y", "n", "t", "f"}
_BRACKETED = re.compile(r"[(\[].*[)\]]")
_UNIT = re.compile(
    r"[(\[].*[)\]]|.*[%$€£°µ].*|\w+/\w\w+|[mkc]?[gml]|mmhg|(year|day)s?|n|count", re.I
)
_DECIMAL_MARK = re.compile(r"[-+]?(?:0([.,])\d+|\d+([.,])(?:\d\d?|\d{4,})|[\d.,]{5,}([.,])\d\d?)")


class Header(NamedTuple):
    """A name for each field (None for an empty column), and the index of the first data row."""

    names: list[str | None]
    data_start: int
    notes: list[str]
    headings: list[str]
    """The names as they were written, for the columns that have one."""
    around: list[Row]
    """The titles and units that were skipped."""


def is_blank(row: Row) -> bool:
    return not "".join(row).strip()


def find_header(written: Sequence[Row], may_be_from_r: bool = False) -> Header:
    """Read the header from the first rows, of which at least one is not blank."""
    rows = [list(map(str.strip, row)) for row in written]
    filled = [i for i, row in enumerate(rows) if any(row)]
    body = [rows[i] for i in filled[len(filled) // 2 :]]
    width = Counter(map(len, body)).most_common(1)[0][0]
    top = list(written[filled[0]])
    if has_row_names := may_be_from_r and _has_row_names([rows[i] for i in filled]):
        rows[filled[0]] = ["", *rows[filled[0]]]
    used = [j for j in range(width) if any(_cell(row, j) for row in body)]
    numeric = [j for j in used if _mostly_numbers([_cell(row, j) for row in body[:20]])]
    at = filled[0] if has_row_names else _header_row(rows, filled, used, numeric)
    around: list[Row] = [rows[i] for i in filled if i < at]
    notes = [f"Skipped the text above line {at + 1}."] if around else []
    if has_row_names:
        notes.append("The header is one name short, so the first column holds the rows' names.")
    if _is_data(rows[at], [rows[i] for i in filled if i > at]):
        notes.append("There is no header, so the columns are numbered.")
        numbered = [f"column {j + 1}" for j in range(len(rows[at]))]
        return Header([*numbered], at, notes, numbered, around)
    start = at + 1
    if len(filled) > 3 and start < len(rows) and _is_units(rows[start], numeric):
        around.append(rows[start])
        start += 1
        notes.append(f"Skipped the units on line {start}.")
    names = [
        level_text(cell) or (f"column {j + 1}" if _has_values(rows[start:], j) else None)
        for j, cell in enumerate(rows[at])
    ]
    cells = ["", *top] if has_row_names else written[at]
    headings = [cell for cell, name in zip(cells, names, strict=True) if name]
    return Header(names, start, notes, headings, around)


def _has_row_names(rows: Sequence[Row]) -> bool:
    """R's `write.table` starts each row with its own name, and gives that column no heading."""
    top, *body = rows
    return (
        len(body) > 1
        and len(top) > 1
        and all(top)
        and all(len(row) == len(top) + 1 for row in body)
        and any(row[-1] for row in body)
        and len({row[0] for row in body}) == len(body)
        and (any(map(_is_value, body[0])) or not any(map(_is_value, body[1])))
        and all(row[0] for row in body)
    )


def _header_row(rows: Sequence[Row], filled: list[int], used: list[int], numeric: list[int]) -> int:
    """The first row that names every column; failing that, the first to name most of them."""
    candidates = [i for i in filled[:30] if not _is_remark(rows, i, len(used), numeric)] or filled
    for i in candidates:
        row = rows[i]
        has_numbers = all(looks_like_number(_cell(row, j)) for j in numeric)
        if not numeric or (has_numbers and len(row) >= len(used)):
            break
        named = all(_cell(row, j) for j in used if j or len(used) == 1)
        if named and all(_is_name(_cell(row, j)) for j in numeric if _cell(row, j)):
            return i
    for i in candidates:
        # R and pandas leave the first name empty.
        named_cells = sum(map(bool, rows[i])) + (not rows[i][0] and all(rows[i][1:]))
        if named_cells > len(used) / 2:
            return i
    return filled[0]


def _is_remark(rows: Sequence[Row], at: int, width: int, numeric: list[int]) -> bool:
    row = rows[at]
    if row[0].startswith("#"):
        # "# of rooms" is a name if it stands right above the data.
        below = rows[at + 1] if at + 1 < len(rows) else []
        heads_data = all(_is_value(_cell(below, j)) for j in numeric) and len(below) >= width
        return not (heads_data and sum(map(bool, row)) >= width)
    is_detail = row[0].endswith(":") and sum(map(bool, row)) <= 2 and width > 1
    return is_detail or row[0].startswith("```")


def _cell(row: Row, index: int) -> str:
    return row[index] if index < len(row) else ""


def _has_values(rows: Sequence[Row], index: int) -> bool:
    return any(_cell(row, index) for row in rows)


def _is_value(cell: str) -> bool:
    return is_gap(cell) or looks_like_number(cell)


def _is_name(cell: str) -> bool:
    return not _is_value(cell) or cell in ("Na", "NA", "Missing", "None")


def _mostly_numbers(cells: list[str]) -> bool:
    present = [cell for cell in cells if not is_gap(cell)]
    return sum(map(looks_like_number, present)) > len(present) / 2


def _is_data(row: Row, below: Sequence[Row]) -> bool:
    if len(row) > 2 and list(row) == [str(j) for j in range(len(row))]:
        return False  # the names that pandas gives the columns of an array
    if len(row) == 1 and not looks_like_number(row[0]):
        return _is_one_of_the_answers(row[0], {other[0] for other in below if not is_gap(other[0])})
    words = [j for j, cell in enumerate(row) if not looks_like_number(cell)]
    if not words:
        return True
    # A,1 above B,0 and A,0: its words come again as values.
    return len(words) < len(row) and all(
        row[j] and any(_cell(other, j) == row[j] and other != row for other in below) for j in words
    )


def _is_one_of_the_answers(first: str, others: set[str]) -> bool:
    """`y` above `n` and `y` is a value; above `yes` and `no`, or 1 and 0, it is a heading."""
    if first.lower() in _LETTERS:
        return bool(others) and others <= {x.upper() if first.isupper() else x for x in _LETTERS}
    return first.lower() in _ANSWERS and not (others and all(map(looks_like_number, others)))


def _is_units(row: Row, numeric: list[int]) -> bool:
    """Words where numbers belong, and nothing but brackets or dashes elsewhere."""
    over_numbers = [_cell(row, j) for j in numeric]
    if len(row) > 1 and "-" in over_numbers and set(row) <= {"", "-"}:
        return True
    others = [cell for j, cell in enumerate(row) if j not in numeric]
    return (
        not all(map(is_gap, over_numbers))
        and not any(re.search(r"(?<![A-Za-z^])\d", cell) for cell in over_numbers)
        and all(is_gap(cell) or _BRACKETED.fullmatch(cell) for cell in others)
        and (sum(not is_gap(cell) for cell in over_numbers) > 1 or any(map(_UNIT.fullmatch, row)))
    )


def decimal_mark(rows: Sequence[Row]) -> str | None:
    """The decimal mark, if the cells that can be read only one way agree on it."""
    cells = {cell.strip() for row in rows[:50] for cell in row if "." in cell or "," in cell}
    matches = map(_DECIMAL_MARK.fullmatch, cells)
    marks = {match[match.lastindex or 0] for match in matches if match}
    return marks.pop() if len(marks) == 1 else None
