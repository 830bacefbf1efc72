import csv
import datetime as dt
import io

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from deciban.core.errors import DecibanError
from deciban.tables import open_table, write_extended, write_table
from deciban.tables.formats import text_files
from deciban.tables.writing import sheets

SUFFIXES = ["csv", "tsv", "xlsx", "parquet"]
FORMULAS = [
    "=1+1",
    "+SUM(A1)",
    "-2+3",
    "@A1",
    "\t=A1",
    " =A1",
    "-cmd|x",
    "-A1",
    "+LOG10 (1)",
    "-x\n&y",
    "{=A1}",
]
HARMLESS = ["-2.5", "+3", "-1e-05", "-1,5", "-5%", "-", "+", "007", "a=b"]
HARMLESS += ["-ve", "+ve", "-5 kg", "+1 (555) 010-9999", "++", "+/-", "- see notes"]


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_batches_read_back(suffix, tmp_path):
    frame = pl.DataFrame(
        {
            "code": ["007", 'a,"b"\tc\n', None],
            "x": [-0.1, 1e-300, None],
            "day": [dt.date(1970, 1, 2), None, dt.date(1970, 1, 5)],
        }
    )
    path = tmp_path / f"out.{suffix}"
    assert write_table(path, [frame[:1], frame[1:]]) == 3
    batch = open_table(path).read()
    assert batch.with_columns({})["code"].to_list() == frame["code"].to_list()
    np.testing.assert_array_equal(batch.numbers("x"), [-0.1, 1e-300, np.nan])
    np.testing.assert_array_equal(batch.dates("day"), [1, np.nan, 4])


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("make", [pl.DataFrame, pl.LazyFrame])
def test_names_that_look_like_patterns_are_only_names(suffix, make, tmp_path):
    data = {"^a.*$": ["1", "2"] * 50, "*": ["x", "y"] * 50, "a": [[1], [2]] * 50}
    table = open_table(make(data))
    assert list(table.kinds().values()) == ["number", "category", "category"]
    write_table(path := tmp_path / f"out.{suffix}", table.read().with_columns({}))
    again = open_table(path)
    assert again.columns == list(data)
    assert sorted(again.read().categories("*").levels) == ["x", "y"]


def test_input_text_is_written_back_unchanged(capsysbinary):
    table = open_table(b'id,x\n007,1.50\n 8 ,NA\n9,"1,000"\n')
    table.kinds()
    write_table(None, (batch.with_columns({"db": [-1.5, 0.0, 2.0]}) for batch in table.batches()))
    assert capsysbinary.readouterr().out == b'id,x,db\n007,1.50,-1.5\n 8 ,NA,0.0\n9,"1,000",2.0\n'


@pytest.mark.parametrize("dtype", [pl.String, pl.Categorical])
def test_text_in_csv_never_runs(dtype, tmp_path):
    frame = pl.DataFrame({"=name": pl.Series(FORMULAS[:-1] + HARMLESS, dtype=dtype)})
    write_table(path := tmp_path / "out.csv", frame)
    cells = [row[0] for row in csv.reader(io.StringIO(path.read_text()))]
    assert cells == ["'=name", *("'" + text for text in FORMULAS[:-1]), *HARMLESS]


def test_text_in_xlsx_never_runs(tmp_path):
    texts = [*FORMULAS, "<r><t>x</t></r>", "-2.5"]
    write_table(path := tmp_path / "out.xlsx", pl.DataFrame({"=name": texts}))
    cells = [row[0] for row in openpyxl.load_workbook(path).active.iter_rows()]
    assert [cell.value for cell in cells] == ["=name", *texts[:-1], -2.5]
    assert {cell.data_type for cell in cells[:-1]} == {"s"}


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("failure", [KeyboardInterrupt(), OSError(28, "No space left on device")])
def test_a_failure_leaves_the_earlier_file_and_nothing_else(suffix, failure, tmp_path):
    def frames():
        yield pl.DataFrame({"x": [1]})
        raise failure

    (path := tmp_path / f"out.{suffix}").write_text("earlier")
    with pytest.raises((KeyboardInterrupt, DecibanError)):
        write_table(path, frames())
    assert [p.read_text() for p in tmp_path.iterdir()] == ["earlier"]


def test_refusals(tmp_path, monkeypatch):
    monkeypatch.setattr(sheets, "SHEET_ROWS", 2)
    frame = pl.DataFrame({"x": [1, 2, 3]})
    for name, message in [("a.xlsx", "a sheet holds at most"), ("a.doc", "which format")]:
        with pytest.raises(DecibanError, match=message):
            write_table(tmp_path / name, frame)
    assert not list(tmp_path.iterdir())


def extended(destination, source):
    table = open_table(source, keep_empty_rows=True)
    parts = ((batch, {"p": np.full(batch.rows, 0.61)}) for batch in table.batches())
    return write_extended(destination, table, ["p"], parts)


@pytest.mark.parametrize(
    ("text", "encoding", "expected"),
    [
        ("a;x\nZoë;55,5\n", "utf-8", "a;x;p\nZoë;55,5;0,61\n"),
        ("a;x\r\nZoë;55,5\r\n", "cp1252", "a;x;p\r\nZoë;55,5;0,61\r\n"),
        ("a;x\nb;55.5\n", "utf-8-sig", "a;x;p\nb;55.5;0.61\n"),
        ("a|x\nZoë|1\n", "utf-16", "a|x|p\nZoë|1|0.61\n"),
        ("x\n55,5\n2,25\n", "utf-8", "x;p\n55,5;0,61\n2,25;0,61\n"),
        (",1.0,b \nr,250.10,-ve\n", "utf-8", ",1.0,b ,p\nr,250.10,-ve,0.61\n"),
        ("a,x\n", "utf-8", "a,x,p\n"),
    ],
)
def test_text_goes_back_in_its_own_dialect(text, encoding, expected, tmp_path):
    extended(tmp_path / "out.csv", text.encode(encoding))
    assert (tmp_path / "out.csv").read_bytes() == expected.encode(encoding)


def test_an_accent_deep_in_the_input_keeps_its_encoding(tmp_path, monkeypatch):
    monkeypatch.setattr(text_files, "CHUNK_BYTES", 30_000)
    extended(tmp_path / "out.csv", b"a,b\n" + b"Ann,Lee\n" * 20_000 + b"Zo\xeb,Lee\n")
    assert (tmp_path / "out.csv").read_bytes().endswith(b"\nZo\xeb,Lee,0.61\n")


def test_a_sheet_goes_back_with_each_cells_type(tmp_path):
    rows = [
        ["day", "ill", "zip", "code", "mixed", "share", "stay", "n"],
        [dt.datetime(2024, 1, 31), True, 2134, "12345", 1.5, 0.25, dt.timedelta(hours=30), 7],
        [dt.datetime(2024, 2, 1, 8), False, 90210, "02134", "<0.1", 0.5, dt.timedelta(1), 2.5],
    ]
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for name, form in {"C2": "00000", "C3": "00000", "F2": "0.0%", "F3": "0.0%"}.items():
        book.active[name].number_format = form
    book.save(tmp_path / "in.xlsx")
    for suffix in SUFFIXES:
        extended(tmp_path / f"out.{suffix}", tmp_path / "in.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "out.xlsx").active
    rows[1][2], rows[2][2] = "02134", "90210"
    assert [list(row[:-1]) for row in sheet.values] == rows
    assert (sheet["B2"].data_type, sheet["F2"].number_format) == ("b", "0.0%")
    line = (tmp_path / "out.csv").read_text().splitlines()[1]
    assert line == "2024-01-31,true,02134,12345,1.5,0.25,30:00:00,7,0.61"


def test_codes_and_early_dates_reach_a_sheet_as_they_were(tmp_path):
    data = {
        "icd": ["250.10", "250.1"],
        "price": ["1.50", "2"],
        "born": [dt.date(1895, 5, 1), dt.date(1950, 5, 1)],
    }
    write_table(tmp_path / "out.xlsx", pl.DataFrame(data))
    sheet = openpyxl.load_workbook(tmp_path / "out.xlsx").active
    assert list(sheet.values)[1:] == [
        ("250.10", 1.5, "1895-05-01"),
        ("250.1", 2, dt.datetime(1950, 5, 1)),
    ]
    assert sheet["B2"].number_format == "0.00"


def test_a_terminal_is_shown_escape_codes_as_text(monkeypatch):
    screen = io.BytesIO()
    screen.isatty = lambda: True
    monkeypatch.setattr("sys.stdout", io.TextIOWrapper(screen))
    write_table(None, {"a\x9b": ["\x1b[2Jx"]})
    assert screen.getvalue() == b"a\\x9b\n\\x1b[2Jx\n"


@pytest.mark.parametrize("make", [pd.DataFrame, dict, pa.table, pl.LazyFrame])
def test_any_table_can_be_written(make, tmp_path):
    data = {"s": ["a", "b", "Total"], "x": [12, 31, 43]}
    assert write_table(tmp_path / "a.parquet", make(data)) == 3
    assert write_table(tmp_path / "b.csv", tmp_path / "a.parquet") == 3
    assert pl.read_csv(tmp_path / "b.csv").to_dict(as_series=False) == data


def test_a_table_is_never_written_over_its_own_file(tmp_path):
    write_table(path := tmp_path / "a.xlsx", {"x": [1]})
    (link := tmp_path / "b.xlsx").hardlink_to(path)
    for source in path, open_table(f"{path}#Sheet1"), [path]:
        with pytest.raises(DecibanError, match="overwrite"):
            write_table(link, source)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_limit_on_the_size_of_files_gives_a_message(suffix, tmp_path):
    resource = pytest.importorskip("resource")
    frame = pl.DataFrame({"x": np.random.default_rng(0).random(5000)})
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    with pytest.raises(DecibanError, match="cannot write it: file too large"):
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, before[1]))
        try:
            write_table(tmp_path / f"out.{suffix}", frame)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, before)
    assert not list(tmp_path.iterdir())


def test_a_table_too_long_for_a_sheet_is_refused_before_it_is_scored(tmp_path, monkeypatch):
    monkeypatch.setattr(sheets, "SHEET_ROWS", 10)
    parts = (pytest.fail("a row was scored") for _ in range(1))
    with pytest.raises(DecibanError, match="a sheet holds at most"):
        write_extended(tmp_path / "t.xlsx", open_table(b"x\n" + b"1\n" * 11), ["y"], parts)
