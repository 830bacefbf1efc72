"""The one reader and writer of tables: files, folders, pipes and dataframes."""

from deciban.tables.cells import date_text, level_text
from deciban.tables.columns import Categories, Kind
from deciban.tables.opening import follow_table, open_table, parse_kinds
from deciban.tables.table import Batch, Table
from deciban.tables.writing import write_table

__all__ = [
    "Batch",
    "Categories",
    "Kind",
    "Table",
    "date_text",
    "follow_table",
    "level_text",
    "open_table",
    "parse_kinds",
    "write_table",
]
