import io
from itertools import product

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from deciban.core.errors import DecibanError
from deciban.tables import follow_table, open_table
from deciban.tables.formats import text_files
from deciban.tables.labels import merge_classes
from deciban.tables.skipping import data_rows

# A row that starts with ! is not data. The last column is the one that is read.
WITH_TOTALS = {
    "for each arm": "day,arm,n,x|Mon,A,2010,198|Mon,B,1990,227|Tue,A,2480,241|Tue,B,2520,282"
    "|!Total,A,4490,439|!Total,B,4510,509",
    "and for both": "day,arm,n,x|Mon,A,2010,198|Mon,B,1990,227|Tue,A,2480,241|Tue,B,2520,282"
    "|!Jumla,A,4490,439|!Jumla,B,4510,509|!Jumla,,9000,948",
    "arms in the label": "day,arm,n,x|1,A,2010,198|1,B,1990,227|2,A,2480,241|2,B,2520,282"
    "|!Iomlán A,,4490,439|!Iomlán B,,4510,509",
    "numbered arms": "day,arm,n,x|Mon,1,2010,198|Mon,2,1990,227|Tue,1,2480,241|Tue,2,2520,282"
    "|!,1,4490,439|!,2,4510,509",
    "only the arm": "arm,n,x|A,2010,198|B,1990,227|A,2480,241|B,2520,282|!A,4490,439|!B,4510,509",
    "overall": "study,tp,x|North,45,5|South,70,30|East,88,7|!Overall,203,42",
    "all": "study,tp,x|North,45,5|South,70,30|!All studies,115,35",
    "an unknown word": "study,tp,x|North,45,5|South,70,31|East,88,7|!Guztira,203,43",
    "on top": "study,tp,x|!Guztira,203,43|North,45,5|South,70,31|East,88,7",
    "sorted in": "study,tp,x|East,88,7|North,45,5|!Overall,203,43|South,70,31",
    "sorted in, unknown": "study,tp,x|East,88,7|North,45,5|!Cyfanswm,203,43|South,70,31",
    "no label": "day,n,x|Mon,310,37|Tue,290,35|Wed,200,25|!,800,97",
    "no labels at all": "n,x|310,37|290,35|200,25|!800,97",
    "one column of answers": "x|" + "1|0|1|" * 20 + "!40",
    "beside a rate": "day,rate,n,x|Mon,11.9%,310,37|Tue,12.1%,290,35|Wed,12.5%,200,25"
    "|!Σ,12.1%,800,97",
    "after row numbers": "id,day,n,x|0,Mon,310,37|1,Tue,290,35|2,Wed,200,25|!3,Σ,800,97",
    "subtotals": "area,site,x|N,a,3|N,b,4|!N Total,,7|S,c,5|!S Total,,5|W,d,1|W,e,8|!W Total,,9"
    "|!Grand Total,,21",
    "unnamed subtotals": "area,site,n,x|N,a,31,3|N,b,42,4|!N,,73,7|S,c,55,5|S,d,18,1|!S,,73,6"
    "|!,,146,13",
    "subtotals on top": "site,n,x|!North total,73,7|a,31,3|b,42,4|!South total,74,6|c,55,5|d,19,1",
    "weeks of two arms": "day,arm,n,x|1 May 2024,A,51,5|1 May 2024,B,47,4|2 May 2024,A,62,7"
    "|2 May 2024,B,66,9|!Vko 1,A,113,12|!Vko 1,B,113,13|8 May 2024,A,43,3|8 May 2024,B,58,6"
    "|9 May 2024,A,71,8|9 May 2024,B,39,5|!Vko 2,A,114,11|!Vko 2,B,97,11",
    "margins": "test,ill,x|pos,yes,90|pos,no,20|!pos,Total,110|neg,yes,10|neg,no,80|!neg,Total,90"
    "|!Total,yes,100|!Total,no,100|!Total,Total,200",
    "out of date": "day,n,x|Mon,310,37|Tue,290,35|!Total,800,97",
    "only a rate": "study,n,x|North,45,0.5|South,70,0.7|!Overall,,0.62",
    "in Japanese": "day,n,x|Mon,310,37|Tue,290,35|!合計,600,72",
    "a mean": "arm,x|A,1|B,0|A,0|B,1|!Total,0.5",
    "rounded shares": "site,n,%,x|a,311,33,30|b,311,33,41|c,312,33,12|!,934,100,83",
    "rounded money": "site,n,paid,x|a,311,133.33,30|b,315,233.33,41|c,312,533.33,12|!,938,900,83",
    "many rates": "site,age,bmi,se,sp,ppv,npv,n,x|a,51,22,.8,.7,.5,.9,311,30"
    "|b,61,25,.9,.8,.6,.95,311,41|c,55,27,.7,.9,.7,.8,312,12|!Pooled,56,24.7,.8,.8,.6,.88,934,83",
    "and an average": "day,n,x|Mon,710,37|Tue,690,35|Wed,200,24|!Total,1600,96|!Average,533.33,32",
    "under a mean": "day,n,x|Mon,710,37|Tue,690,35|Wed,200,24|!Mean,533.3,32|!Total,1600,96",
    "mean and SD": "id,ill,x|1,1,3.7|2,0,1.5|3,1,2.4|4,0,1.2|!Mean,0.5,2.2|!SD,0.58,1.12",
    "of a first day": "day,arm,n,x|Mon,A,710,37|Mon,B,700,57|!Total,A,710,37|!Total,B,700,57",
    "quarters and a year": "month,n,x|Jan,311,31|Feb,290,35|Mar,205,22|!Q1,806,88|Apr,411,41"
    "|May,190,15|Jun,305,32|!Q2,906,88|!2024,1712,176",
    "a pivot table": "Row Labels,x|!North,7|a,3|b,4|!South,5|c,5|!Grand Total,12",
    "of three levels": "Row Labels,x|!N,9|!f,7|a,3|b,4|!m,2|a,2|!S,6|!f,6|a,1|b,5|!Grand Total,15",
    "subtotals with names": "site,n,x|!North,730,71|a,310,30|b,420,41|!South,741,66|c,551,52"
    "|d,190,14",
}
WITHOUT = {
    "a level named total": "op,ill,x|total,0,1|part,1,2|total,1,3|part,0,1",
    "a rare level": "op,ill,x|part,0,1|part,1,2|none,1,3|none,1,1|total,0,2",
    "a hip": "op,ill,x|knee,0,1|knee,1,0|Total hip,1,1|knee,0,0",
    "round numbers": "n,x|1000,100|1000,100|2000,200",
    "doses": "id,dose,x|1,10,100|2,20,200|3,30,300",
    "Fibonacci": "x|1|1|2|3|5|8|13",
    "a huge code": "x|1000000000000|1|0|1000000000000",
    "doubling": "x|1|1|2|4|8|16",
    "small counts": "name,a,x|Al,1,2|Bo,2,1|Cy,3,3|Di,1,0",
    "one column": "name,x|Al,37|Bo,35|Cy,72",
    "running totals": "day,n,x|Mon,310,37|Tue,600,72|Wed,800,97",
    "the last patient's level": "op,age,x|Part,61,0|Part,72,1|Part,55,1|Part,58,0|Total,80,0",
    "sorted by that level": "op,age,x|Part,61,0|Part,52,1|Part,55,1|Total,80,0|Total,75,1",
    "a company": "firm,sales,x|BP,161,0|Eni,92,1|Repsol,55,1|Total,200,0",
    "a first name": "name,age,x|Asha,31,0|Ravi,42,1|Mira,25,1|Suma,29,0",
    "a rating": "grade,x|Average,1|Poor,2|Good,6|Average,3",
    "a lone rating": "grade,x|Poor,1|Fair,2|Good,6|Average,5",
}


def lines_of(case):
    lines = case.split("|")
    expected = [float(line.rpartition(",")[2]) for line in lines[1:] if line[0] != "!"]
    return "".join(line.lstrip("!") + "\n" for line in lines), expected


def as_sheet(text):
    book, file = openpyxl.Workbook(), io.BytesIO()
    frame = pl.read_csv(text.encode())
    for row in [frame.columns, *frame.rows()]:
        book.active.append(row)
    book.save(file)
    return file.getvalue()


def as_parquet(text):
    pl.read_csv(text.encode()).write_parquet(file := io.BytesIO())
    return file.getvalue()


OPENERS = {
    "file": lambda text, **how: open_table(text.encode(), **how),
    "pipe": lambda text, **how: follow_table(io.BytesIO(text.encode()), **how),
    "sheet": lambda text, **how: open_table(as_sheet(text), **how),
    "parquet": lambda text, **how: open_table(as_parquet(text), **how),
    "pandas": lambda text, **how: open_table(pd.read_csv(io.StringIO(text)), **how),
    "lazy": lambda text, **how: open_table(pl.scan_csv(text.encode()), **how),
}


def read(table):
    return [x for batch in table.batches(["x"]) for x in batch.numbers("x").tolist()]


# On a pipe, no row is known to be the last.
AT_THE_END = [("only a rate", "pipe"), ("a mean", "pipe")]


@pytest.mark.parametrize(
    ("case", "kind"), [own for own in product(WITH_TOTALS, OPENERS) if own not in AT_THE_END]
)
def test_totals_are_skipped_and_noted(case, kind):
    text, expected = lines_of(WITH_TOTALS[case])
    table = OPENERS[kind](text)
    assert read(table) == expected
    assert any("of totals on" in note for note in table.notes)
    assert len(read(OPENERS[kind](text, totals="keep"))) == text.count("\n") - 1


@pytest.mark.parametrize("kind", ["file", "pipe", "pandas"])
@pytest.mark.parametrize("case", WITHOUT)
def test_chance_sums_are_data(case, kind):
    text, expected = lines_of(WITHOUT[case])
    assert read(OPENERS[kind](text)) == expected


def test_a_dated_row_that_equals_a_sum_is_kept_and_named():
    text = b"day,n,x\n2024-01-01,311,37\n2024-01-02,290,35\n2024-01-03,200,25\n2024-01-04,801,97\n"
    table = open_table(text)
    assert read(table) == [37, 35, 25, 97]
    assert table.notes[0].startswith("Kept line 5 as data")
    assert read(open_table(text, totals="skip")) == [37, 35, 25]


@pytest.mark.parametrize(
    ("case", "message"),
    [
        (
            "s,a,b,x|North,45,31,5|South,71,8,32|!West,116,39,37|East,88,61,7",
            "line 4: the row 'West'",
        ),
        ("s,n,x|!Total,999,99|North,45,5|South,71,32", "line 2: .* does not add up"),
    ],
)
def test_a_doubtful_row_is_refused_until_settled(case, message):
    text, expected = lines_of(case)
    with pytest.raises(DecibanError, match=f"(?s){message}.*totals='skip'.*totals='keep'"):
        read(open_table(text.encode()))
    assert read(open_table(text.encode(), totals="skip")) == expected
    assert len(read(open_table(text.encode(), totals="keep"))) == len(expected) + 1


def test_decimal_commas_thousands_and_a_short_last_row():
    assert read(open_table(b"a;x\np;1.200,5\nq;900,25\nr;7\nZbir;2.107,75\n")) == [
        1200.5,
        900.25,
        7,
    ]
    assert read(open_table(b"a,x,note\np,12,u\nq,9,v\nTotal,21\n")) == [12, 9]


def test_a_count_under_words():
    assert (
        open_table(b"name,test,ill\nAl,pos,yes\nBo,neg,no\nCy,pos,yes\nTotal,,2\n").read().rows == 3
    )


ROW_LEVEL = {
    "answers": lambda random, n: random.integers(2, size=n),
    "rare events": lambda random, n: random.poisson(0.3, n),
    "small counts": lambda random, n: random.integers(6, size=n),
    "ratings": lambda random, n: random.integers(1, 11, size=n),
    "skewed": lambda random, n: random.lognormal(0, 1.5, n).round(1),
}


@pytest.mark.parametrize("kind", ROW_LEVEL)
def test_row_level_data_never_loses_a_row(kind):
    random = np.random.default_rng(1)
    for _ in range(150):
        n = int(random.choice([3, 4, 6, 10, 30, 200]))
        table = {f"c{j}": ROW_LEVEL[kind](random, n) for j in range(random.integers(1, 6))}
        if random.random() < 0.5:
            table["arm"] = random.choice(["A", "B", "All", ""], n, p=[0.45, 0.45, 0.05, 0.05])
        assert open_table(table).read().rows == n


@pytest.mark.parametrize("kind", ["file", "pipe", "pandas"])
@pytest.mark.parametrize("block", [7, 1500, 3000])
def test_a_long_table(block, kind, monkeypatch):
    monkeypatch.setattr(text_files, "HELD_BYTES", 0)
    monkeypatch.setattr(text_files, "CHUNK_BYTES", 9000)
    x = np.random.default_rng(block).integers(500, size=3000)
    lines = ["day,x"]
    for start in range(0, len(x), block):
        own = x[start : start + block]
        lines += [*(f"d{i},{value}" for i, value in enumerate(own)), f",{own.sum()}"]
    assert read(OPENERS[kind]("\n".join(lines))) == x.tolist()


@pytest.mark.parametrize("kind", ["file", "sheet", "pandas"])
@pytest.mark.parametrize(("label", "summary", "at"), [("", np.sum, 700), ("Mean", np.mean, 1500)])
def test_the_only_summary_of_a_long_table(label, summary, at, kind):
    x = np.random.default_rng(at).integers(500, size=1500)
    lines = [f"d{i},{value}" for i, value in enumerate(x)]
    lines.insert(at, f"{label},{summary(x[:at]):.0f}")
    text = "\n".join(["day,x", *lines])
    assert read(OPENERS[kind](text)) == x.tolist()


def test_a_table_too_long_to_hold_loses_its_closing_total(monkeypatch):
    monkeypatch.setattr(text_files, "CHUNK_BYTES", 2000)
    monkeypatch.setattr(data_rows, "SECTION_CELLS", 500)
    assert read(open_table(b"day,x\n" + b"Mon,3\n" * 2000 + b"Total,6000\n")) == [3] * 2000


class Trickle(io.RawIOBase):
    """A pipe whose lines arrive a few at a time."""

    def __init__(self, text, size=1):
        lines = text.encode().splitlines(keepends=True)
        self.arrivals = (b"".join(lines[at : at + size]) for at in range(0, len(lines), size))

    def read1(self, size):
        return next(self.arrivals, b"")


@pytest.mark.parametrize("case", ["for each arm", "no label", "overall", "subtotals"])
def test_a_total_that_arrives_by_itself(case):
    text, expected = lines_of(WITH_TOTALS[case])
    assert read(follow_table(Trickle(text))) == expected


def test_a_total_long_after_a_pipe_began():
    text = "n,x\n" + "".join(f"{100 + i % 7},{i % 10}\n" for i in range(2100)) + "216300,9450\n"
    assert len(read(follow_table(Trickle(text, 100)))) == 2100


def test_a_pipe_stops_when_a_counted_row_turns_out_to_be_a_total():
    with pytest.raises(DecibanError, match="line 2: this row has been counted"):
        read(follow_table(Trickle(lines_of(WITH_TOTALS["on top"])[0])))


def test_a_total_that_opens_a_pipe_is_refused_before_it_counts():
    batches = follow_table(Trickle("day,n,x\nTotal,800,97\nMon,310,37\n")).batches()
    with pytest.raises(DecibanError, match="line 2: the row 'Total'"):
        next(batches)


def test_a_dataframe_gets_back_its_skipped_rows():
    frame = pd.DataFrame({"s": ["a", "b", "Total"], "x": [12, 31, 43]})
    table = open_table(frame)
    doubled = table.with_columns({"y": 2 * table.read().numbers("x")})
    np.testing.assert_array_equal(doubled["y"], [24, 62, np.nan])
    assert open_table(frame, keep_empty_rows=True).read().rows == 3


@given(
    st.integers(0, 10**6),
    st.lists(st.integers(3, 9), min_size=1, max_size=4),
    st.sampled_from(["Total", "Summe", "Guztira", ""]),
    st.booleans(),
    st.booleans(),
    st.sampled_from(["file", "pipe", "sheet", "pandas"]),
)
def test_an_untidy_table_reads_as_the_clean_one(seed, sizes, word, subtotals, headers, kind):
    random, header = np.random.default_rng(seed), "day,ill,n,x"
    counts = random.integers([100, 10], [5000, 99], size=(sum(sizes), 2))
    ill = np.resize(["bad", "good"], len(counts)).tolist()
    typed = [label.title() if i == 2 else label for i, label in enumerate(ill)]
    lines, start = [header], 0
    for size in sizes:
        lines += [header] if start and headers else []
        rows = range(start, start := start + size)
        lines += [f"{i + 1} May 2024,{typed[i]},{counts[i, 0]},{counts[i, 1]}" for i in rows]
        lines += ["{},,{},{}".format(word, *counts[rows].sum(axis=0))] if subtotals else []
    if len(sizes) > 1 or not subtotals:
        lines.append("{},,{},{}".format(word, *counts.sum(axis=0)))
    batch = OPENERS[kind]("\n".join(lines) + "\n").read()
    assert batch.numbers("x").tolist() == counts[:, 1].tolist()
    levels, codes = merge_classes(batch.categories("ill"))
    assert [levels[code] for code in codes] == ill


def test_a_total_in_the_middle_of_a_late_arrival():
    lines = [f"{100 + i % 7},{i % 10}" for i in range(2500)]
    lines.insert(2100, "216300,9450")
    assert len(read(follow_table(Trickle("\n".join(["n,x", *lines]), 400)))) == 2500


def test_a_pipe_that_is_read_again_is_not_an_empty_table():
    table = follow_table(Trickle("x\n3\n5\n"))
    assert read(table) == [3, 5]
    with pytest.raises(DecibanError, match="come only once"):
        read(table)


@pytest.mark.parametrize(
    ("case", "fate"),
    [
        ("id,a,x|P1,0,1|P2,1,0|P3,1,1|!Guztira,2,2", "skipped"),
        ("id,a,x|1,0,0|2,0,0|3,0,1|4,1,1|!,1,2", "skipped"),
        ("name,a,x|Al,0,1|Bo,1,0|Cy,0,0|!Total,1,1", "skipped"),
        ("s,a,x|Al,11,2|Bo,5,2|Cy,1,2|Di,2,7|Ed,3,3|!Total,22,16", "skipped"),
        ("r,s,n,x|N,a,2,0|N,b,3,0|!N,Jumla,5,0|S,c,5,1|S,d,1,1|!S,Jumla,6,2", "skipped"),
        ("name,x|Al,3|Bo,4|Cy,2|!Guztira,9", "refused"),
        ("name,x|Al,0|Bo,1|Cy,0|!,1", "refused"),
        ("op,a,x|Part,1,0|Part,0,1|Part,0,0|!Total,1,1", "refused"),
    ],
)
def test_a_small_total_is_never_counted_silently(case, fate):
    text, expected = lines_of(case)
    if fate == "refused":
        with pytest.raises(DecibanError, match="equals a sum of other rows"):
            read(open_table(text.encode()))
    assert read(open_table(text.encode(), totals="skip" if fate == "refused" else None)) == expected


def test_small_tables_neither_count_a_total_nor_lose_a_case():
    random = np.random.default_rng(2)
    for word in ["Total", "Guztira", ""] * 25:
        counts = random.poisson(random.uniform(1, 6), (random.integers(3, 8), 3))
        lines = ["study,a,b,x", *map("{},{},{},{}".format, "GHIJKLM", *counts.T)]
        assert open_table("\n".join(lines).encode()).read().rows == len(counts)
        lines.append("{},{},{},{}".format(word, *counts.sum(axis=0)))
        try:
            assert read(open_table("\n".join(lines).encode())) == counts[:, 2].tolist()
        except DecibanError as error:
            assert word == "Guztira" and error.line == len(lines)
