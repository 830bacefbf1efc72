"""Writing CSV and TSV, in the dialect of the table that was read."""

import codecs
import datetime as dt
import io
from collections.abc import Iterator
from typing import IO

import polars as pl

from deciban.core.errors import DecibanError, quoted
from deciban.tables.cells import SHOWN_AS
from deciban.tables.columns import Column, as_series, as_text
from deciban.tables.formats.source import TextStyle
from deciban.tables.writing.parts import Output

# A sign starts a formula too, but -ve or +1 (555) 010-9999 can call nothing and reach no cell.
_FORMULA = (
    r"^[\t\r]|^\s*[=@]|^\s*[-+](?s:.*(?:\p{L}[\w.]*\s*\(|[|!=@\[\x22&*^]|\d\s*\+)"
    r"|\$?[A-Za-z]{1,3}\$?\d+\s*(?:$|:))"
)


def write_text(file: IO[bytes], output: Output, suffix: str) -> int:
    """Write a file, in the encoding of the table that was read."""
    rows, encoder = 0, None
    for data, count in _blocks(output, suffix, for_terminal=False):
        # The first letter beyond ASCII may lie deep in the input, and only it tells the encoding.
        encoding = _style(output, suffix).encoding
        if not encoder and (encoding != "utf-8" or not data.isascii()):
            encoder = codecs.getincrementalencoder(encoding)()
        try:
            file.write(encoder.encode(data.decode()) if encoder else data)
        except UnicodeEncodeError as error:
            what = f"{quoted(error.object[error.start])} cannot be written in {encoding}"
            hint = "save the table that is read as UTF-8, or write .xlsx"
            raise DecibanError(what, hint=hint) from None
        rows += count
    return rows


def write_stream(stream: IO[bytes], output: Output) -> int:
    """Write UTF-8, with escape codes shown as text if a terminal would act on them."""
    rows = 0
    for data, count in _blocks(output, "", stream.isatty()):
        stream.write(data)
        rows += count
    stream.flush()
    return rows


def _style(output: Output, suffix: str) -> TextStyle:
    style = output.source.text_style() if output.source else TextStyle()
    if suffix == ".tsv":
        return style._replace(separator="\t")
    if suffix == ".csv" and style.separator == "\t":
        return style._replace(separator=";" if style.decimal_comma else ",")
    return style


def _blocks(output: Output, suffix: str, for_terminal: bool) -> Iterator[tuple[bytes, int]]:
    """UTF-8 lines and their number of rows. The header waits until the first rows are sound."""
    style = _style(output, suffix)
    header = pl.Series([heading or None for heading in output.headings], dtype=pl.String)
    above = _lines([header.slice(j, 1) for j in range(len(header))], style, for_terminal)
    for part in output.parts:
        typed = output.own if output.is_from_sheet else 0
        columns = [_flat(own, as_shown=j < typed) for j, own in enumerate(part)]
        yield above + _lines(columns, style, for_terminal), len(columns[0]) if columns else 0
        above = b""


def _lines(columns: list[pl.Series], style: TextStyle, for_terminal: bool) -> bytes:
    safe = [_defused(_shown(column) if for_terminal else column) for column in columns]
    text = io.BytesIO()  # Polars would wrap a closed pipe or a full disk in its own error
    pl.DataFrame([column.alias(str(j)) for j, column in enumerate(safe)]).write_csv(
        text,
        include_header=False,
        separator=style.separator,
        line_terminator=style.line_end,
        decimal_comma=style.decimal_comma,
    )
    return text.getvalue()


def _flat(column: Column, as_shown: bool) -> pl.Series:
    """Numbers, dates and booleans keep their types, unless `as_shown` by a sheet: 7, not 7.0."""
    series = as_series(column)
    if series.dtype == pl.Duration:  # in hours, minutes and seconds, as a spreadsheet reads one
        return pl.Series([None if x is None else _clock(x) for x in series], dtype=pl.String)
    is_plain = series.dtype.is_numeric() or series.dtype in (pl.Boolean, pl.Date, pl.Datetime)
    return series if is_plain and not as_shown else as_text(series)


def _clock(span: dt.timedelta) -> str:
    hours, rest = divmod(abs(span), dt.timedelta(hours=1))
    return f"{'-' if span.days < 0 else ''}{hours}{str(rest)[1:]}"


def _shown(column: pl.Series) -> pl.Series:
    if column.dtype != pl.String:
        return column
    return column.str.replace_many(SHOWN_AS)


def _defused(column: pl.Series) -> pl.Series:
    """Put an apostrophe before text that a spreadsheet would run (OWASP, "CSV injection")."""
    if column.dtype != pl.String:
        return column
    risky = (column < ".") | column.str.starts_with("=") | column.str.starts_with("@")
    if risky.any():
        risky &= column.cast(pl.Float64, strict=False).is_null()
    if not risky.any():
        return column
    risky &= column.str.contains(_FORMULA)
    return ("'" + column).zip_with(risky.fill_null(False), column)
