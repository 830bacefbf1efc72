"""The inputs of an export to SQL."""

import re
from collections.abc import Sequence
from typing import Any

from deciban.core.errors import DecibanError, quoted
from deciban.core.inputs import Input
from deciban.core.names import list_names
from deciban.learn.export.sql.dialects import ENGINES, find_engine
from deciban.learn.inputs import as_given

_NAME = r'"(?:[^"]|"")+"|`(?:[^`]|``)+`|[^."`]+'


def _name_parts(table: str | Sequence[str]) -> list[str]:
    """Dots part a name, except inside quotes."""
    if not isinstance(table, str):
        return list(table) or [""]
    if not re.fullmatch(rf"(?:{_NAME})(?:\.(?:{_NAME}))*", table):
        hint = 'write NAME or SCHEMA.NAME, with "quotes" round a part that has a dot'
        raise DecibanError(f"{quoted(table)} is not the name of a table", hint=hint)
    parts = re.findall(_NAME, table)
    return [p[1:-1].replace(2 * p[0], p[0]) if p[0] in '"`' else p for p in parts]


DIALECT = Input(
    "dialect", "Engine", f"{list_names(ENGINES, word='or')}.", find_engine, "ENGINE", option="sql"
)
TABLE = Input("table", "Table", "The table or view to score.", _name_parts, "NAME")
COLUMNS: Input[Any] = Input(
    "columns",
    "Column names",
    "The table's name for a column of the model. Repeatable.",
    as_given,
    "OLD=NEW",
    repeats=True,
    option="column",
)
LOWER_CASE = Input(
    "lower_case",
    "Lower case",
    "The table has the columns' names in lower case, as PostgreSQL keeps unquoted ones.",
    bool,
)
