import datetime as dt
import subprocess
import sys
from decimal import Decimal

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from deciban.core.errors import DecibanError
from deciban.tables import open_table
from deciban.tables.columns import distinct

DATA = {
    "age": [30.5, None, -2.0, 30.5],
    "town": ["ZA", "za", None, "NA"],
    "born": [dt.date(1970, 1, 3), None, dt.date(1969, 12, 31), dt.date(1970, 1, 1)],
    "smokes": [True, False, None, True],
    "visits": [1, 2, None, 1],
}
LIBRARIES = {
    "mapping": dict,
    "rows": lambda data: pl.DataFrame(data).to_dicts(),
    "pandas": pd.DataFrame,
    "pandas objects": lambda data: pd.DataFrame(data, dtype=object),
    "pandas nullable": lambda data: pd.DataFrame(data).convert_dtypes(),
    "pandas on arrow": lambda data: pa.table(data).to_pandas(types_mapper=pd.ArrowDtype),
    "polars": pl.DataFrame,
    "lazy": pl.LazyFrame,
    "arrow": pa.table,
    "arrow in chunks": lambda data: pa.concat_tables([pa.table(data)[:1], pa.table(data)[1:]]),
    "record batch": pa.record_batch,
    "duckdb": lambda data: duckdb.from_arrow(pa.table(data)),
}


def labels(batch, column):
    levels, codes = batch.categories(column)
    assert len(set(levels)) == len(levels) == len(set(codes.tolist()))
    return [levels[code] for code in codes]


@pytest.mark.parametrize("copies", [1, 50])
@pytest.mark.parametrize("library", LIBRARIES)
def test_every_library_reads_the_same(library, copies):
    table = open_table(LIBRARIES[library]({name: v * copies for name, v in DATA.items()}))
    assert list(table.kinds().values()) == ["number", "category", "date", "category", "number"]
    batch = table.read()
    np.testing.assert_array_equal(batch.numbers("age"), [30.5, np.nan, -2, 30.5] * copies)
    np.testing.assert_array_equal(batch.dates("born"), [2, np.nan, -1, 0] * copies)
    assert labels(batch, "town") == DATA["town"] * copies
    assert labels(batch, "smokes") == ["true", "false", None, "true"] * copies
    assert labels(batch, "visits") == ["1", "2", None, "1"] * copies
    assert labels(batch, "born") == ["1970-01-03", None, "1969-12-31", "1970-01-01"] * copies
    assert table.rows == 4 * copies


@pytest.mark.parametrize("library", LIBRARIES)
def test_results_come_back_in_the_same_library(library):
    data = LIBRARIES[library](DATA)
    result = open_table(data).with_columns({"db": np.arange(4.0)})
    assert type(result) is (dict if library == "rows" else type(data))
    table = open_table(result)
    assert table.columns == [*DATA, "db"]
    assert table.read().numbers("db").tolist() == [0, 1, 2, 3]


@pytest.mark.parametrize("library", LIBRARIES)
def test_distinct_values_rebuild_the_column(library):
    table = open_table(LIBRARIES[library]({name: v * 30 for name, v in DATA.items()}))
    for name in ("town", "smokes", "age"):
        values, codes = distinct(table.read().chunk.columns[name])
        assert len(values) == len(set(DATA[name]))
        assert [values[code] for code in codes] == DATA[name] * 30


@pytest.mark.parametrize("copies", [1, 50])
def test_every_sort_of_missing_is_one_level(copies):
    nothing = [None, np.nan, pd.NA, pd.NaT, "", "  ", np.float32("nan"), Decimal("nan")]
    batch = open_table(pd.DataFrame({"x": [*nothing, "1"] * copies}, dtype=object)).read()
    assert labels(batch, "x") == ([None] * 8 + ["1"]) * copies
    np.testing.assert_array_equal(batch.numbers("x"), ([np.nan] * 8 + [1]) * copies)


@pytest.mark.parametrize("levels", [3, 3000, 10**9])
@pytest.mark.parametrize("make", [pl.Series, pa.array, lambda v: np.array(v, object)])
def test_common_and_rare_levels_are_all_told_apart(levels, make):
    draws = np.random.default_rng(0).zipf(1.2, 70_000) % levels
    names = {draw: f"a long level named {draw}" for draw in set(draws.tolist())}
    texts = [names[draw] for draw in draws.tolist()]
    assert labels(open_table({"x": make(texts)}).read(), "x") == texts


def test_nan_and_null_are_both_missing_in_polars():
    batch = open_table(pl.DataFrame({"x": [1.0, float("nan"), None] * 40})).read()
    assert labels(batch, "x") == ["1", None, None] * 40


def test_a_pandas_index_is_kept_and_never_used_to_pair():
    frame = pd.DataFrame({"x": [1, 2, 3]}, index=[9, 9, 0])
    result = open_table(frame).with_columns({"db": np.array([0.5, 1.5, 2.5])})
    assert result.index.tolist() == [9, 9, 0]
    assert result["db"].tolist() == [0.5, 1.5, 2.5]
    assert list(frame) == ["x"]


@pytest.mark.parametrize(
    "column",
    [
        pd.Series(pd.Categorical([1, 10, None, 2] * 20, categories=[1, 2, 5, 10])),
        pl.Series(["1", "10", None, "2"] * 20, dtype=pl.Enum(["1", "2", "5", "10"])),
        pl.Series(["1", "10", None, "2"] * 20, dtype=pl.Categorical),
        pa.array([1, 10, None, 2] * 20).dictionary_encode(),
    ],
)
def test_a_categorical_of_numbers_is_a_category(column):
    table = open_table({"x": column})
    assert table.kinds() == {"x": "category"}
    assert labels(table.read(), "x") == ["1", "10", None, "2"] * 20
    np.testing.assert_array_equal(table.read().numbers("x"), [1, 10, np.nan, 2] * 20)


@pytest.mark.parametrize(
    ("column", "kind", "first"),
    [
        (pd.Series(pd.to_datetime(["1970-01-02 12:00"]).tz_localize("Etc/GMT-12")), "date", 1),
        (pd.Series(pd.to_datetime(["1970-01-02 12:00"])), "date", 1.5),
        (pd.Series(pd.period_range("1970-02", periods=1, freq="M")), "date", 31),
        (pd.Series(pd.to_timedelta(["36h"])), "number", 1.5),
        (pl.Series([dt.timedelta(hours=36)]), "number", 1.5),
        (pl.Series([Decimal("1.25")]), "number", 1.25),
        ([Decimal("1.25")], "number", 1.25),
        (np.array([0.5], np.float16), "number", 0.5),
        (np.array(["1.5"]), "number", 1.5),
        ([10**30], "number", 1e30),
        (pd.Series(pd.arrays.SparseArray([2.0])), "number", 2),
    ],
)
def test_other_types(column, kind, first):
    table = open_table({"x": column})
    assert table.kinds() == {"x": kind}
    assert getattr(table.read(), f"{kind}s")("x")[0] == first


def test_numbers_are_not_copied():
    frame = pd.DataFrame({"x": np.arange(100.0)})
    assert np.shares_memory(open_table(frame).read().numbers("x"), frame["x"].to_numpy())


@pytest.mark.parametrize("row", [{"x": 2, "y": "a"}, pd.Series({"x": 2, "y": "a"})])
def test_one_row(row):
    table = open_table(row)
    assert table.read().numbers("x").tolist() == [2]
    assert table.with_columns({"db": np.array([3.0])}) == {"x": 2, "y": "a", "db": 3.0}


def test_slices_keep_their_row_numbers():
    table = open_table(pd.DataFrame({"x": ["1", "2", "3", "4", "five"]}))
    *good, bad = table.batches(rows=2)
    assert [(batch.start, batch.numbers("x").tolist()) for batch in good] == [
        (0, [1, 2]),
        (2, [3, 4]),
    ]
    with pytest.raises(DecibanError, match="row 5, x: 'five' is not a number"):
        bad.numbers("x")


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (3, "not a table"),
        (
            {"a": pd.Series([1, 2]), "b": pd.Series([1, 2], index=[1, 0])},
            "different pandas indexes",
        ),
        ({"a": [1], "b": [1, 2]}, "'a' has 1"),
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), "two columns are named 'a'"),
    ],
)
def test_refusals(data, message):
    with pytest.raises(DecibanError, match=message):
        open_table(data)


@pytest.mark.parametrize("library", LIBRARIES)
def test_text_can_be_added_in_every_library(library):
    reasons = ["age", None, "town", "age"]
    result = open_table(LIBRARIES[library](DATA)).with_columns({"why": pl.Series(reasons)})
    assert labels(open_table(result).read(), "why") == reasons


def test_an_input_column_is_never_overwritten():
    with pytest.raises(DecibanError, match="already a column named 'db'"):
        open_table({"db": [1]}).with_columns({"db": np.ones(1)})


def test_reading_files_imports_neither_pandas_nor_scipy(tmp_path):
    pl.DataFrame(DATA).write_parquet(tmp_path / "t.parquet")
    script = f"""
import sys
from deciban.tables import open_table
for table in open_table(b"age,town\\n1,a\\n"), open_table({str(tmp_path)!r}):
    table.kinds(), table.read().numbers("age"), table.read().categories("town")
print([name for name in ("pandas", "scipy") if name in sys.modules])
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"
