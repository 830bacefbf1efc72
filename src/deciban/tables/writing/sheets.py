"""Writing xlsx. A sheet's cells keep their types, and text becomes a number only without loss."""

import datetime as dt
import io
import math
import re
import tempfile
import traceback
from functools import cache
from typing import IO, Any

import polars as pl
import xlsxwriter
from xlsxwriter.exceptions import FileCreateError

from deciban.core.errors import DecibanError
from deciban.tables.cells import cell_text, is_missing
from deciban.tables.columns import Column, as_series, holds_objects
from deciban.tables.table import Table
from deciban.tables.writing.parts import Output

SHEET_ROWS, SHEET_COLUMNS, CELL_CHARACTERS = 1_048_575, 16_384, 32_767

Form = str | int | None
"""How a cell is shown: a format's code, or the number of a built-in one."""

_FIRST_DAY = (1900, 3)  # year and month; programs disagree on the serial numbers of earlier days
_TIME_FORMS: list[tuple[type, str]] = [
    (dt.datetime, "yyyy-mm-dd hh:mm:ss"),
    (dt.date, "yyyy-mm-dd"),
    (dt.time, "hh:mm:ss"),
    (dt.timedelta, "[h]:mm:ss"),
]


def check_fits(table: Table) -> None:
    """Counting a long table's rows takes a moment, and writing them a minute."""
    is_long = table.source.repeatable and (table.estimated_rows or 0) > SHEET_ROWS / 2
    if is_long and sum(batch.rows for batch in table.batches([])) > SHEET_ROWS:
        raise _too_large()


def write_workbook(file: IO[bytes], output: Output) -> int:
    packed = io.BytesIO()
    with tempfile.TemporaryDirectory(prefix="deciban-") as folder:
        options = {"constant_memory": True, "remove_timezone": True, "tmpdir": folder}
        try:
            with xlsxwriter.Workbook(packed, options) as book:
                rows = _write_rows(_Sheet(book), output)
        except FileCreateError as error:
            (cause,) = error.args  # the system's own error, such as a full disk
            traceback.clear_frames(cause.__traceback__)  # closes the half-written archive now
            raise cause from None
    file.write(packed.getbuffer())
    return rows


class _Sheet:
    def __init__(self, book: Any) -> None:
        self._sheet = book.add_worksheet()
        self._sheet.freeze_panes(1, 0)
        self._format = cache(lambda form: book.add_format({"num_format": form}) if form else None)

    def write(self, row: int, column: int, value: Any, form: Form = None) -> None:
        if isinstance(value, str):
            if len(value) > CELL_CHARACTERS:
                raise _too_large()
            self._sheet.write_string(row, column, value)
        elif isinstance(value, bool):
            self._sheet.write_boolean(row, column, value)
        elif isinstance(value, int | float) and _fits_a_cell(value):
            self._sheet.write_number(row, column, value, self._format(form))
        elif is_missing(value):
            return
        elif usual := _time_form(value):
            self._sheet.write_datetime(row, column, value, self._format(form or usual))
        else:
            self.write(row, column, cell_text(value))


def _write_rows(sheet: _Sheet, output: Output) -> int:
    if len(output.names) > SHEET_COLUMNS:
        raise _too_large()
    for j, heading in enumerate(output.headings):
        sheet.write(0, j, heading)
    rows = 0
    for part in output.parts:
        if part and rows + len(part[0]) > SHEET_ROWS:
            raise _too_large()
        for row in zip(*(_cells(column, j, output) for j, column in enumerate(part)), strict=True):
            rows += 1
            for j, (value, form) in enumerate(row):
                sheet.write(rows, j, value, form)
    return rows


def _cells(column: Column, at: int, output: Output) -> list[tuple[Any, Form]]:
    source = output.source
    if output.is_from_sheet and at < output.own and holds_objects(column):
        return [(value, None) for value in column]
    series = as_series(column)
    if source and source.number_formats is not None:
        form = source.number_formats.get(output.names[at])
        return [(value, form) for value in series.to_list()]
    if series.dtype == pl.String and (at < output.own or not source):
        is_dotted = not (source and source.text_style().decimal_comma)
        return _from_text(series.to_list(), "." if is_dotted else ",")
    if series.dtype == pl.Decimal:
        return _from_text(series.cast(pl.String).to_list(), ".")
    return [(value, None) for value in series.to_list()]


def _from_text(texts: list[str | None], mark: str) -> list[tuple[Any, Form]]:
    """Numbers show their own decimals. Codes, such as 007 or 250.1 and 250.10, stay text."""
    shape = re.compile(rf"-?[0-9]+(?:[{mark}]([0-9]+))?")
    matches = [match for text in set(texts) if text and (match := shape.fullmatch(text))]
    numbers: dict[str | None, tuple[float, Form]] = {
        own[0]: (float(own[0].replace(",", ".")), _decimals_form(own[1] or "")) for own in matches
    }
    is_lossy = any(
        re.match(r"-?0[0-9]", own[0]) or (len(own[0]) > 15 and repr(numbers[own[0]][0]) != own[0])
        for own in matches
    )
    if is_lossy or len({value for value, _ in numbers.values()}) < len(numbers):
        return [(text, None) for text in texts]
    return [numbers.get(text) or (text, None) for text in texts]


def _decimals_form(decimals: str) -> Form:
    return "0." + "0" * len(decimals) if decimals.endswith("0") else None


def _fits_a_cell(number: float) -> bool:
    return abs(number) < 10**15 if isinstance(number, int) else math.isfinite(number)


def _time_form(value: object) -> str | None:
    if isinstance(value, dt.date) and (value.year, value.month) < _FIRST_DAY:
        return None
    return next((form for kind, form in _TIME_FORMS if isinstance(value, kind)), None)


def _too_large() -> DecibanError:
    return DecibanError(
        f"a sheet holds at most {SHEET_ROWS:,} rows, {SHEET_COLUMNS:,} columns "
        f"and {CELL_CHARACTERS:,} characters a cell",
        hint="write .csv or .parquet instead",
    )
