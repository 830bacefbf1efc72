import datetime as dt
import subprocess
import sys
from decimal import Decimal

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from deciban.core.errors import DecibanError
from deciban.tables import date_text, open_table, write_table

FRAME = pl.DataFrame(
    {
        "x": [0.5, None, float("nan"), 4.0, 5.0],
        "town": ["a", None, "b", "a", "c"],
        "typed": ["1", "2", "NA", "4", "5.5"],
        "day": [dt.date(1970, 1, n) for n in range(1, 6)],
        "rank": pl.Series(["1", "2", "1", "2", "3"], dtype=pl.Categorical),
    }
)


@pytest.fixture(autouse=True)
def small_chunks(monkeypatch):
    monkeypatch.setattr("deciban.tables.formats.source.rows_per_chunk", lambda columns: 2)


@pytest.fixture(params=["file", "bytes", "folder"])
def source(request, tmp_path):
    if request.param == "folder":
        FRAME[:3].write_parquet(tmp_path / "part-0.parquet")
        FRAME[:0].write_parquet(tmp_path / "part-1.parquet")
        FRAME[3:, ::-1].write_parquet(tmp_path / "part-2.parquet")
        (tmp_path / "_SUCCESS").touch()
        return tmp_path
    FRAME.write_parquet(path := tmp_path / "t[1].data")
    return path if request.param == "file" else path.read_bytes()


def test_parquet_reads_as_the_frame_that_was_written(source):
    table = open_table(source)
    assert table.rows == 5
    assert list(table.kinds().values()) == ["number", "category", "number", "date", "category"]
    batches = list(table.batches())
    assert max(batch.rows for batch in batches) == 2
    assert pl.concat(batch.with_columns({}) for batch in batches).equals(FRAME)
    whole = table.read()
    np.testing.assert_array_equal(whole.numbers("typed"), [1, 2, np.nan, 4, 5.5])
    assert whole.dates("day").tolist() == [0, 1, 2, 3, 4]
    for name in ("town", "rank"):
        levels, codes = whole.categories(name)
        assert [levels[code] for code in codes] == FRAME[name].to_list()


def test_partition_folders_are_columns(tmp_path):
    FRAME.write_parquet(tmp_path / "all", partition_by="town")
    for path in tmp_path.rglob("*.parquet"):
        pl.read_parquet(path).drop("town").write_parquet(path)
    frame = open_table(tmp_path / "all").read().with_columns({})
    assert frame.sort("day")["town"].to_list() == FRAME["town"].to_list()
    assert open_table(tmp_path / "all").read(["town"]).rows == 5


def test_a_column_may_widen_between_files(tmp_path):
    for name, values in [("a", [None]), ("b", [1]), ("c", [2.5])]:
        pl.DataFrame({"x": values}).write_parquet(tmp_path / f"{name}.parquet")
    table = open_table(tmp_path)
    assert table.kinds() == {"x": "number"}
    np.testing.assert_array_equal(table.read().numbers("x"), [np.nan, 1, 2.5])


def test_a_pandas_index_is_not_a_column(tmp_path):
    pd.DataFrame({"x": [1, 2, 3]}, index=[7, 3, 9]).to_parquet(tmp_path / "t.parquet")
    assert open_table(tmp_path / "t.parquet").columns == ["x"]


def test_errors_name_the_part(tmp_path):
    with pytest.raises(DecibanError, match="no Parquet files"):
        open_table(tmp_path)
    pl.DataFrame({"x": ["1", "2", "3"]}).write_parquet(tmp_path / "a.parquet")
    pl.DataFrame({"x": ["4", "five"]}).write_parquet(tmp_path / "b.parquet")
    with pytest.raises(DecibanError, match=r"b\.parquet, row 2, x: 'five'"):
        open_table(tmp_path).read().numbers("x")
    pl.DataFrame({"y": [1]}).write_parquet(tmp_path / "c.parquet")
    with pytest.raises(DecibanError, match=r"c\.parquet: only one of"):
        open_table(tmp_path)


def test_sparks_timestamps_reach_the_year_9999(tmp_path):
    far = pa.table({"x": pa.array([dt.datetime(9999, 12, 31)])})
    pq.write_table(far, tmp_path / "t.parquet", use_deprecated_int96_timestamps=True)
    assert date_text(*open_table(tmp_path).read().dates("x")) == "9999-12-31"


@pytest.mark.parametrize("stored", [True, False])
@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet"])
def test_types_that_polars_lacks(stored, suffix, tmp_path):
    data = pa.table({
        "at": pa.array([86_400], pa.timestamp("s", "+05:30")),
        "wide": pa.array([Decimal("0.1")], pa.decimal256(50, 5)),
    })  # fmt: skip
    pq.write_table(data, tmp_path / "t.parquet")
    table = open_table(tmp_path / "t.parquet" if stored else data)
    write_table(tmp_path / f"out.{suffix}", table)
    for own in table, open_table(tmp_path / f"out.{suffix}"):
        assert own.kinds() == {"at": "date", "wide": "number"}
        assert (own.read().dates("at")[0], own.read().numbers("wide")[0]) == (1, 0.1)


def test_an_interval_is_a_number_of_days(tmp_path):
    relation = duckdb.sql("SELECT unnest([INTERVAL 36 HOUR, INTERVAL 1 MONTH, NULL]) AS x")
    relation.write_parquet(str(tmp_path / "t.parquet"))
    for table in open_table(relation), open_table(tmp_path):
        assert table.kinds() == {"x": "number"}
        np.testing.assert_array_equal(table.read().numbers("x"), [1.5, 30, np.nan])


def test_a_period_is_its_date_whether_or_not_pandas_is_loaded(tmp_path):
    pd.DataFrame({"x": pd.PeriodIndex(["2020-04", None], freq="M")}).to_parquet(tmp_path / "t.pq")
    script = f"""
from deciban.tables import date_text, open_table, write_table
print(open_table({str(tmp_path)!r}).read().dates("x").tolist())
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[18353.0, nan]\n"
    assert date_text(open_table(tmp_path).read().dates("x")[0]) == "2020-04-01"
