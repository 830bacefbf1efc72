import bz2
import csv
import gzip
import io
import os
import threading

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from deciban.core.errors import DecibanError
from deciban.tables import follow_table, open_table
from deciban.tables.formats import decoding, delimited, text_files

CLEAN = 'name,dose,ill\nZoë,1.5,yes\n"Cy, D",-20.25,no\nDi,3000,yes\nEd,,no\n'
BODY = CLEAN.partition("\n")[2]
EXPECTED = {
    "name": ["Zoë", "Cy, D", "Di", "Ed"],
    "dose": [1.5, -20.25, 3000, None],
    "ill": ["yes", "no", "yes", "no"],
}
LETTER = """Dear Dr Okafor,

Thank you for seeing this patient, who has had a cough since March.
She has no fever, and her chest is clear on both sides today.

I would be glad of your opinion on the "shadow" in her last scan.

Yours sincerely,
A. Berg
"""
EUROPEAN = "name;dose;ill\nZoë;1,5;yes\nCy, D;-20,25;no\nDi;3.000;yes\nEd;;no\n"


@pytest.fixture(autouse=True)
def streamed(monkeypatch):
    """Read as a large file is, a few columns at a time. Other tests read small ones whole."""
    monkeypatch.setattr(text_files, "HELD_BYTES", 0)
    monkeypatch.setattr(delimited, "_FEW_BYTES", 0)


def contents(source, **options):
    table = open_table(source.encode() if isinstance(source, str) else source, **options)
    found = {name: [] for name in table.columns}
    kinds = table.kinds()
    for batch in table.batches():
        for name, kind in kinds.items():
            if kind == "category":
                levels, codes = batch.categories(name)
                found[name] += [levels[code] for code in codes]
            else:
                found[name] += [
                    None if np.isnan(x) else x for x in getattr(batch, kind + "s")(name)
                ]
    return found


@pytest.fixture(params=[16 << 20, 24], ids=["whole", "in chunks"])
def chunk_size(request, monkeypatch):
    monkeypatch.setattr(text_files, "CHUNK_BYTES", request.param)


SAVED_AS = {
    "clean": CLEAN,
    "byte order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16 with tabs": EUROPEAN.replace(";", "\t").replace("\n", "\r\n").encode("utf-16"),
    "windows-1252": CLEAN.encode("cp1252"),
    "gzip": gzip.compress(CLEAN.encode(), mtime=0),
    "accents apart": CLEAN.replace("ë", "e\u0308"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "one stray cr": CLEAN.replace("yes\nEd", "yes\rEd"),
    "no last line end": CLEAN.rstrip(),
    "blank lines": "\n" + CLEAN.replace("yes\n", "yes\n\n  \n") + "\n\n",
    "bare separators": CLEAN.replace("Di", ",,\nDi") + ",,\n,,\n",
    "quoted empty row": CLEAN.replace("Di", '"","",""\nDi'),
    "semicolons and decimal commas": EUROPEAN,
    "pipes": EUROPEAN.replace(";", "|"),
    "sep line": "sep=;\n" + EUROPEAN,
    "padded title": "Doses,,\n,,\n" + CLEAN,
    "bare title": "Doses, by ward\n\n" + CLEAN,
    "export details": "Exported:,2024-01-05\nBy:,the lab\n" + CLEAN,
    "comments": "# one, two, three\n# four\n" + CLEAN,
    "group names": "Who,Values,\n" + CLEAN,
    "units": "name,dose,ill\n,mg/m2,\n" + BODY,
    "no units": "name,dose,ill\n,-,\n" + BODY,
    "totals": CLEAN + "Total,2981.25,\n",
    "utf-16 with no mark": CLEAN.encode("utf-16-le"),
    "the header twice": CLEAN.replace("Di", "name,dose,ill\nDi"),
    "code fence": f"```csv\n{CLEAN}```\n",
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "trailing separator on data only": "name,dose,ill\n" + BODY.replace("\n", ",\n"),
    "spaces": 'name, dose , ill\nZoë , 1.5, yes\n "Cy, D", -20.25, "no"\nDi, 3000 ,yes\nEd, , no\n',
    "NA": CLEAN.replace("Ed,,", "Ed,NA,"),
    "spreadsheet error": CLEAN.replace("Ed,,", "Ed,#DIV/0!,"),
    "thousands": CLEAN.replace("3000", '"3,000"'),
    "accountants": CLEAN.replace("-20.25", "($20.25)").replace("1.5", "$1.50"),
    "typography": CLEAN.replace("-20", "−20").replace("3000", "3\u202f000").replace("1.5", "１.５"),
}


@pytest.mark.parametrize("how", SAVED_AS)
def test_files_as_people_save_them(how, chunk_size):
    assert contents(SAVED_AS[how]) == EXPECTED


def test_a_fraction_after_many_integers(chunk_size):
    rows = 30_000 if text_files.CHUNK_BYTES > 100 else 100
    assert contents("x\n" + "3\n" * rows + "2.6\n")["x"][-2:] == [3, 2.6]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("x\n7\n007\n", {"x": ["7", "007"]}),
        ("x,y\n1,NA\nNA,ZA\n", {"x": [1, None], "y": ["NA", "ZA"]}),
        ("x\nAA\nAa\naa\n", {"x": ["AA", "Aa", "aa"]}),
        ("y\nn\ny\n", {"column 1": ["y", "n", "y"]}),
        ("y\n1\n0\n", {"y": [1, 0]}),
        ("y\nyes\nno\n", {"y": ["yes", "no"]}),
        ("positive\n1\n0\n", {"positive": [1, 0]}),
        ("A,1\nB,0\nA,0\n", {"column 1": ["A", "B", "A"], "column 2": [1, 0, 0]}),
        ("Na,ill\n,yes\n140,no\n128,yes\n", {"Na": [None, 140, 128], "ill": ["yes", "no", "yes"]}),
        ("NA,ill\n,yes\n140,no\n128,yes\n", {"NA": [None, 140, 128], "ill": ["yes", "no", "yes"]}),
        ('"x" "y"\n"1" 5 "a b"\n"2" 6 "c"\n', {"column 1": [1, 2], "x": [5, 6], "y": ["a b", "c"]}),
        ("x\ty\nr1\t5\ta\nr2\t6\tc\n", {"column 1": ["r1", "r2"], "x": [5, 6], "y": ["a", "c"]}),
        ("x\n1,5\n2\n2,25\n", {"x": [1.5, 2, 2.25]}),
        ("x\n7%\n12.5%\n", {"x": [0.07, 0.125]}),
        ("x\n5 kg\n6 kg\n", {"x": [5, 6]}),
        ("x\n5 kg\n6 lb\n", {"x": ["5 kg", "6 lb"]}),
        ("x\n1\n2\n3+\n", {"x": ["1", "2", "3+"]}),
        ('x\n1\n\n""\n2\n', {"x": [1, None, 2]}),
        ("x\nred; dark\nblue\ngreen\n", {"x": ["red; dark", "blue", "green"]}),
        ("1\n0\n1\n", {"column 1": [1, 0, 1]}),
        ("yes\nno\n", {"column 1": ["yes", "no"]}),
        ('"","x"\n"1",5\n"2",6\n', {"column 1": [1, 2], "x": [5, 6]}),
        ("a,,c\nx,y,z\nu,v,w\n", {"a": ["x", "u"], "column 2": ["y", "v"], "c": ["z", "w"]}),
        ("id,2023,2024\na,1,2\nb,3,4\n", {"id": ["a", "b"], "2023": [1, 3], "2024": [2, 4]}),
        ('a,b\n5" nail,1\n7" nail,2\n', {"a": ['5" nail', '7" nail'], "b": [1, 2]}),
        ('a,b\n"x\n\n""y""",1\nz,2\n', {"a": ['x\n\n"y"', "z"], "b": [1, 2]}),
        ("op,n\ntotal,1\npart,2\ntotal,3\n", {"op": ["total", "part", "total"], "n": [1, 2, 3]}),
        ("a,b\nlow,\n1,x\n2,y\n3,z\n", {"a": ["low", "1", "2", "3"], "b": [None, "x", "y", "z"]}),
        ("a,b\n", {"a": [], "b": []}),
        ("# of rooms,x\n1,2\n3,4\n", {"# of rooms": [1, 3], "x": [2, 4]}),
    ],
)
def test_columns(text, expected, chunk_size):
    assert contents(text) == expected


@pytest.mark.parametrize(
    "spelling",
    [
        "2024-01-31|2024-02-03",
        "2024/1/31|2024/2/3",
        "31/01/2024|03/02/2024",
        "1/31/24|2/3/24",
        "31.01.2024|03.02.2024",
        "31 Jan 2024|3 February 2024",
        "31-JAN-24|03-FEB-24",
        "31jan2024|03feb2024",
        "Jan 31 2024|Feb 3 2024",
        "2024-01-31T00:00:00Z|2024-02-03T01:00:00.000+01:00",
        "1/31/2024 12:00 AM|2/3/2024 0:00",
    ],
)
def test_dates(spelling, chunk_size):
    late, early = spelling.split("|")
    # The one value that settles the order comes last.
    assert contents("day\n" + f"{early}\n" * 9 + f"NA\n{late}\n")["day"] == [19756] * 9 + [
        None,
        19753,
    ]


def test_an_ambiguous_date_order_is_refused_until_declared():
    text = "day\n01/01/2024\n03/02/2024\n"
    with pytest.raises(DecibanError, match=r"line 3, day: .* could be 2024-02-03 or 2024-03-02"):
        contents(text)
    assert contents(text, kinds={"Day": "date-mdy"})["day"] == [19723, 19784]
    assert contents(text, kinds={"day": "category"})["day"][1] == "03/02/2024"


def test_an_ambiguous_number_is_settled_by_other_columns_or_refused():
    assert contents("a;b\n1.234;0,5\n")["a"] == [1234]
    assert contents("a;b\n1.234;0.5\n")["a"] == [1.234]
    with pytest.raises(DecibanError, match=r"could be 1\.234 or 1234"):
        contents("a;b\n1.234;5\n")
    assert contents("a;b\n1.234;5\n", kinds={"a": "number-comma"})["a"] == [1234]


def test_a_slip_in_a_measurement_is_refused_at_its_true_line(chunk_size):
    rows = [f"{i},a" for i in range(100)]
    rows[3], rows[5], rows[80] = '3,"two\nlines"', "", "about 80,a"
    table = open_table(("Title,\n\nx,y\n" + "\n".join(rows)).encode(), name="t.csv")
    with pytest.raises(DecibanError, match=r"t\.csv, line 85, x: 'about 80' is not a number"):
        table.kinds()
    with pytest.raises(DecibanError, match="line 85"):
        table.read().numbers("x")


@pytest.mark.parametrize("columns", [None, ["a"], ["c"]])
@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("1,2,3,4\n", "line 12: this row has 4 fields"),
        ("1,2\n", "line 12: this row has 2 fields"),
        ("1,2,3,4\n1,2\n", "line 12: this row has 4 fields"),
        ('1,2\n"1,1",2,3\n', "line 12: this row has 2 fields"),
        ('1,2,"3\n1,2,3\n', "line 12: a quote opens here and never closes"),
    ],
)
def test_ragged_rows_are_refused(rows, message, columns, chunk_size):
    with pytest.raises(DecibanError, match=message):
        open_table(("a,b,c\n" + "1,2,3\n" * 10 + rows).encode()).read(columns)


def test_unquoted_decimal_commas_are_not_taken_for_row_names():
    with pytest.raises(DecibanError, match="this row has 3 fields"):
        contents("id,x\n1,2,5\n2,3,25\n3,4,5\n")


@pytest.mark.parametrize("row", ["1,2,3,4", "1,2"])
def test_a_ragged_row_in_a_tiny_file_is_refused(row):
    with pytest.raises(DecibanError, match="line 3: this row has"):
        contents(f"a,b,c\n1,2,3\n{row}\n")


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "empty"),
        (b"\n , \n", "empty"),
        (b"a,a\n1,2\n", "two columns are named 'a'"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\1\0\0\0\1", "not a table"),
        (bz2.compress(CLEAN.encode()), "not a table: it is a file compressed with bzip2"),
        (b"%PDF-1.7\n%\xe2\xe3\n1 0 obj\n", "not a table: it is a PDF"),
        (b'<?xml version="1.0"?>\n<svg xmlns="x">\n<g a="1,2"/>', "not a table: it is an SVG"),
        (b'{\n "format": "a",\n "version": 1\n}', "not a table: it is a JSON"),
        (LETTER.encode(), "not a table: it is running text"),
        (LETTER.replace("\n\n", "\n").encode(), "not a table: it is running text"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-12], "cut short"),
        (b"PK\x03\x04 and no more", "workbook cannot be read"),
        (b"PAR1\0\0 and no more", "Parquet file cannot be read"),
    ],
)
def test_files_that_are_not_tables(data, message):
    with pytest.raises(DecibanError, match=f"^x.csv: .*{message}"):
        open_table(data, name="x.csv")


@pytest.mark.parametrize(
    "text",
    [
        "note\n" + "She has no fever and her chest is clear today.\n" * 3,
        "ill,note\n" + "no, she has no fever and her chest is clear today\n" * 3,
    ],
)
def test_columns_of_sentences_are_tables(text):
    assert open_table(text.encode()).read().rows == 3


def test_any_encoding_but_utf8_is_named_and_can_be_overridden():
    polish = "town\nŁódź\nKraków\n".encode("cp1250")
    table = open_table(polish)
    table.read()
    assert "Windows-1252" in table.notes[0] and "encoding=" in table.notes[0]
    assert contents(polish, encoding="windows-1250")["town"] == ["Łódź", "Kraków"]
    assert open_table(CLEAN.encode("utf-16")).notes == ["Read the text as UTF-16."]
    assert open_table(CLEAN.encode()).notes == open_table(CLEAN.encode("utf-8-sig")).notes == []


@pytest.mark.parametrize("copies", [1, 20_000])
def test_one_stray_byte_in_utf8(copies, monkeypatch):
    monkeypatch.setattr(text_files, "CHUNK_BYTES", 50_000)
    data = ("name\n" + "Zoë\n" * copies).encode() + b"Jos\xe9\n"
    if copies == 1:
        assert "Windows-1252" in open_table(data).notes[0]
    else:
        with pytest.raises(DecibanError, match=r"(?s)line 20002: .*encoding='utf-8'"):
            contents(data)
    table = open_table(data, encoding="utf-8")
    assert contents(table)["name"][-2:] == ["Zoë", "Jos\ufffd"]
    assert f"first on line {copies + 2}" in table.notes[0]


@pytest.mark.parametrize("how", ["utf-16", "windows-1252", "byte order mark", "padded title"])
def test_a_pipe_reads_what_a_file_does(how):
    data = SAVED_AS[how] if isinstance(SAVED_AS[how], bytes) else SAVED_AS[how].encode()
    levels, codes = follow_table(io.BytesIO(data)).read().categories("name")
    assert [levels[code] for code in codes] == EXPECTED["name"]


def test_a_missing_file_or_column_is_named(tmp_path):
    with pytest.raises(DecibanError, match=r"nothing\.csv: cannot read it"):
        open_table(tmp_path / "nothing.csv")
    with pytest.raises(DecibanError, match=r"(?s)t\.csv: unknown column 'doze'.*'dose'"):
        open_table(CLEAN.encode(), name="t.csv").read(["doze"])


def test_it_says_what_was_read():
    table = open_table(("Doses;;\n" + EUROPEAN).encode(), name="t.csv")
    table.kinds()
    assert (
        table.summary() == "Read 4 rows from t.csv: 1 number (dose), 2 categories (name and ill)."
    )
    assert table.notes == ["Skipped the text above line 2.", "Read commas as decimal marks."]


def test_empty_rows_can_be_kept(chunk_size):
    assert contents("a,b\n1,2\n,\n\n3,4\n,\n", keep_empty_rows=True)["a"] == [1, None, 3]
    assert contents("a\n1\n\n3\n\n", keep_empty_rows=True)["a"] == [1, None, 3]


def test_a_growing_file_is_read_up_to_its_last_whole_line(tmp_path):
    whole = 'x,note\n12,a\n345,"é\nb"\n6,c\n'.encode()
    ends = {7: [], 12: [12], 23: [12, 345], 27: [12, 345, 6]}
    path = tmp_path / "log.csv"
    for size in range(7, len(whole) + 1):
        path.write_bytes(whole[:size])
        table = open_table(path, growing=True)
        path.write_bytes(whole)
        assert table.read().numbers("x").tolist() == ends[max(e for e in ends if e <= size)]
        assert table.unfinished == (size not in ends)


def test_an_inch_mark_does_not_hold_up_a_growing_file():
    assert open_table(b'a,b\n5" nail,1\nbolt,2\n', growing=True).read().rows == 2


def test_a_pipe_gives_rows_before_it_closes():
    reading, writing = os.pipe()
    with os.fdopen(reading, "rb") as pipe, os.fdopen(writing, "wb", buffering=0) as feed:
        guard = threading.Timer(20, feed.close)
        guard.start()
        feed.write(b"arm,y\n")
        batches = follow_table(pipe).batches(["y"])
        feed.write(b"a,1\nb,")
        assert next(batches).numbers("y").tolist() == [1]
        feed.write(b"25\n\na,oops")
        assert next(batches).numbers("y").tolist() == [25]
        guard.cancel()
        feed.close()
        with pytest.raises(DecibanError, match="standard input, line 5, y: 'oops'"):
            next(batches).numbers("y")


def test_standard_input_can_be_read_twice(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(CLEAN.encode())))
    table = open_table("-")
    assert contents(table) == contents(table) == EXPECTED


cells = st.text(st.sampled_from('ab,;\t" \né0'), max_size=5).map(lambda text: "w" + text + "z")


@given(
    st.lists(st.lists(cells | st.just(""), min_size=3, max_size=3).filter(any), min_size=1),
    st.sampled_from(",;\t"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.sampled_from(["\n", "\r\n"]),
)
def test_whatever_the_csv_module_writes_is_read_back(chunk_size, rows, separator, quoting, end):
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, quoting=quoting, lineterminator=end)
    writer.writerows([["p", "q", "r"], *rows])
    frame = open_table(text.getvalue().encode()).read().with_columns({})
    assert frame.columns == ["p", "q", "r"]
    assert [[cell or "" for cell in row] for row in frame.rows()] == rows


@given(
    st.lists(st.sampled_from([*b'a1,;"\n\r .-\t\0\xe9/#', *b",\n1" * 3]), max_size=40).map(bytes)
)
def test_any_bytes_are_read_or_refused(chunk_size, data):
    try:
        found = contents(data)
    except DecibanError:
        return
    table = open_table(data)
    assert len({len(found[name]) for name in found} | {table.read([n]).rows for n in found}) == 1


def outcome(data, columns):
    try:
        batch = open_table(data).read(columns)
    except DecibanError as error:
        return str(error)
    return [[(cell or "").strip() for cell in row] for row in batch.with_columns({}).rows()]


fields = st.sampled_from(["1", "x", "", " ", '""', '"a,b"', '"a\nb"', ' "q"', '5"', "x^"])


@given(
    st.lists(st.lists(fields, min_size=1, max_size=3).map(",".join), max_size=4),
    st.sampled_from([None, ["a"], ["b"]]),
)
def test_the_fast_parser_agrees_with_the_careful_one(monkeypatch, rows, columns):
    monkeypatch.setattr(text_files, "CHUNK_BYTES", 40)
    data = ("a,b\n" + "1,2\n" * 10 + "\n".join(rows)).encode()
    fast = outcome(data, columns)
    with monkeypatch.context() as patch:
        patch.setattr(delimited.Dialect, "_regular", lambda *_: None)
        assert fast == outcome(data, columns)


@pytest.mark.parametrize("size", [1, 63, 64, 65, 1000])
def test_quotes_are_tracked_across_words(size):
    from deciban.tables.formats.delimited import _inside_quotes

    octets = np.random.default_rng(size).choice(np.frombuffer(b'"abc,', np.uint8), size)
    assert _inside_quotes(octets).tolist() == (np.cumsum(octets == ord('"')) % 2 == 1).tolist()


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_encoding_is_detected_once_however_deep_the_first_accent(encoding, monkeypatch):
    calls, detect = [], decoding.detect_encoding
    monkeypatch.setattr(text_files, "CHUNK_BYTES", 50_000)
    monkeypatch.setattr(decoding, "detect_encoding", lambda b: calls.append(b) or detect(b))
    names = ["Ann"] * 40_000 + ["Zoë"] * 40_000
    assert contents("\n".join(["name", *names]).encode(encoding))["name"] == names
    assert len(calls) == 1
