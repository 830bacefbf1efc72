import datetime as dt
import io
import zipfile

import numpy as np
import openpyxl
import pytest

from deciban.core.errors import DecibanError
from deciban.tables import HeldFile, open_table
from deciban.tables.formats import sheet_xml, workbook


@pytest.fixture
def book(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Exported by the lab"])
    sheet = book.create_sheet("Cases")
    rows = [
        [],
        [None, "Ward 3 results"],
        [],
        [None, "code", "dose", "seen", "ill"],
        [None, "007", 1.234, dt.date(1970, 1, 2), True],
        [],
        [None, 7, "NA", dt.datetime(1970, 1, 3, 12), False],
        [None, "X", 3, None, True],
        [None, "Total", 4.234],
    ]
    for row in rows:
        sheet.append(row)
    book.create_sheet("Other").append(["only"])
    book.save(path := tmp_path / "book.xlsx")
    return path


def test_the_table_is_found_on_the_first_sheet_that_has_one(book):
    table = open_table(book)
    assert table.kinds() == {
        "code": "category",
        "dose": "number",
        "seen": "date",
        "ill": "category",
    }
    batch = table.read()
    np.testing.assert_array_equal(batch.numbers("dose"), [1.234, np.nan, 3])
    np.testing.assert_array_equal(batch.dates("seen"), [1, 2.5, np.nan])
    assert sorted(batch.categories("code").levels) == ["007", "7", "X"]
    assert sorted(batch.categories("ill").levels) == ["false", "true"]
    assert "'Cases'" in table.notes[0]


def test_an_error_gives_the_row_of_the_sheet(book):
    with pytest.raises(DecibanError, match="line 8, code: 'X' is not a number"):
        open_table(book).read().numbers("code")


def test_another_sheet(book):
    assert (
        open_table(f"{book}#other").columns == open_table(book, sheet="Other").columns == ["only"]
    )
    with pytest.raises(DecibanError, match="unknown sheet 'Case'"):
        open_table(book, sheet="Case")


def saved(rows, merges=(), formats=None, **more):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    for cells in merges:
        book.active.merge_cells(cells)
    for letter, form in (formats or {}).items():
        for cell in book.active[letter][1:]:
            cell.number_format = form
    for name, value in more.items():
        book.active[name] = value
    book.save(file)
    return file.getvalue()


def cells_of(table):
    return table.read().with_columns({}).rows()


def test_merged_cells_share_their_value():
    rows = [
        ["Ward 3"],
        ["ill", "tests", None, "n"],
        [None, "a", "b"],
        ["yes", "pos", "neg", 90],
        [None, "not done", None, 10],
        ["no", "neg", "pos", 20],
        [None, None, "neg", 80],
    ]
    merges = ["A1:D1", "A2:A3", "B2:C2", "D2:D3", "A4:A5", "B5:C5", "A6:A7"]
    table = open_table(saved(rows, merges))
    assert table.columns == ["ill", "a", "b", "n"]
    assert cells_of(table) == [
        ("yes", "pos", "neg", 90),
        ("yes", "not done", "not done", 10),
        ("no", "neg", "pos", 20),
        ("no", None, "neg", 80),
    ]


@pytest.mark.parametrize("at_once", [1, 10**6])
def test_typed_cells_are_never_parsed_again(at_once, monkeypatch):
    monkeypatch.setattr(workbook, "_CELLS_AT_ONCE", at_once)
    rows = [["x", "y"], *[[1.005, None]] * 1500, ["1,02", "a"], [1.015, "b"]]
    assert open_table(saved(rows)).read().numbers("x")[-3:].tolist() == [1.005, 1.02, 1.015]


@pytest.mark.parametrize("gap", [None, "NA"])
def test_hours_are_durations(gap):
    rows = [["stay", "id"], [1.5, "a"], [0.25, "b"], [gap, "c"]]
    table = open_table(saved(rows, formats={"A": "[h]:mm"}))
    assert table.kinds()["stay"] == "number"
    np.testing.assert_array_equal(table.read().numbers("stay"), [1.5, 0.25, np.nan])


def test_codes_keep_the_zeros_that_the_sheet_shows():
    table = open_table(saved([["zip", "x"], [2134, 1], [90210, 2]], formats={"A": "00000"}))
    assert cells_of(table) == [("02134", 1), ("90210", 2)]


def test_a_mistake_on_a_codebook_names_the_other_sheets(tmp_path):
    book = openpyxl.Workbook()
    for row in [["variable", "meaning"], ["x", "dose"], ["ill", "septic"]]:
        book.active.append(row)
    book.create_sheet("Cases").append(["x", "ill"])
    book.save(path := tmp_path / "book.xlsx")
    with pytest.raises(DecibanError, match=r"it also has Cases\): unknown column 'ill'"):
        open_table(path).find("ill")
    held = HeldFile(path.read_bytes(), "book.xlsx")
    assert held.sheets == ["Sheet", "Cases"]
    assert open_table(held, sheet="cases").source is open_table(held, sheet="cases").source
    assert "sheet='Cases'" in open_table(held).notes[0]


@pytest.mark.parametrize("stray", ["AC1000000", "XFD1048576", "XFD2"])
def test_a_stray_cell_far_away_is_left_out(stray):
    table = open_table(saved([["a", "b"], [1, "x"], [2, "y"]], **{stray: "oops"}))
    assert cells_of(table) == [(1, "x"), (2, "y")]
    assert table.notes == [f"Left out what stands in {stray}, far from the table."]


def test_the_limit_on_cells(monkeypatch):
    monkeypatch.setattr(sheet_xml, "MAX_CELLS", 6)
    rows = [["a", "b"], [1, 2], [3, 4]]
    assert open_table(saved(rows)).rows == 2
    with pytest.raises(DecibanError, match="holds over 6 cells"):
        open_table(saved([*rows, [5]]))
    with pytest.raises(DecibanError, match="spans over 6 cells"):
        open_table(saved(rows[:2], D9=1))


@pytest.mark.parametrize(("part", "what"), [("word/a.xml", "a Word"), ("a.csv", "a zip archive")])
def test_other_archives_are_named(part, what):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr(part, "a,b\n")
    with pytest.raises(DecibanError, match=f"not a table: it is {what}"):
        open_table(file.getvalue())


@pytest.mark.parametrize(("other", "expected"), [("0,5", 1200), ("0.5", 1.2), (7.5, None)])
def test_a_number_left_as_text_is_settled_by_other_text_or_refused(other, expected):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in [["x", "y"], ["1.200", other], [45, 3]]:
        book.active.append(row)
    book.save(file)
    batch = open_table(file.getvalue()).read()
    if expected is None:
        with pytest.raises(DecibanError, match=r"could be 1\.2 or 1200"):
            batch.numbers("x")
    else:
        assert batch.numbers("x").tolist() == [expected, 45]


def test_an_empty_row_that_is_kept_is_named():
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in [["x", "y"], [1, 2], [], [5, 4], [" "]]:
        book.active.append(row)
    book.save(file)
    table = open_table(file.getvalue(), keep_empty_rows=True)
    np.testing.assert_array_equal(table.read().numbers("x"), [1, np.nan, 5])
    assert "Kept empty rows, first on line 3" in table.notes[0]
    assert open_table(file.getvalue()).read().numbers("x").tolist() == [1, 5]
