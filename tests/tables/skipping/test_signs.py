"""Totals far from the ends of a long table, which only a row that stands out gives away."""

import io

import numpy as np
import polars as pl
import pytest

from deciban.core.errors import DecibanError
from deciban.tables import follow_table, open_table
from deciban.tables.formats import text_files
from deciban.tables.skipping import data_rows

ROWS = 6000
_random = np.random.default_rng(0)
LABELS = {
    "dates": [str(np.datetime64("2001-01-01") + day) for day in range(ROWS)],
    "ids": [f"P{at}" for at in range(ROWS)],
    "levels": _random.choice(["North", "South", "East"], ROWS).tolist(),
    "names": ["".join(own) for own in _random.choice(list("bcdfgh"), (ROWS, 7))],
}
COUNTS = pl.DataFrame({"n": _random.integers(100, 999, ROWS), "x": _random.integers(99, size=ROWS)})


def as_parquet(frame):
    frame.write_parquet(file := io.BytesIO())
    return file.getvalue()


OPENERS = {
    "file": lambda frame: open_table(frame.write_csv().encode()),
    "pipe": lambda frame: follow_table(io.BytesIO(frame.write_csv().encode())),
    "parquet": lambda frame: open_table(as_parquet(frame)),
    "pandas": lambda frame: open_table(frame.to_pandas()),
    "lazy": lambda frame: open_table(frame.lazy()),
}


@pytest.fixture(autouse=True)
def streamed(monkeypatch):
    monkeypatch.setattr(text_files, "HELD_BYTES", 0)
    monkeypatch.setattr(text_files, "CHUNK_BYTES", 30_000)


def labelled(labels):
    return pl.DataFrame({"label": LABELS[labels]}).hstack(COUNTS)


def with_total(frame, label, start, stop):
    total = frame[start:stop].select(pl.lit(label, pl.String).alias("label"), pl.sum("n", "x"))
    return pl.concat([frame[:stop], total, frame[stop:]])


def read(table):
    return [x for batch in table.batches(["n", "x"]) for x in batch.numbers("x").tolist()]


@pytest.mark.parametrize("kind", OPENERS)
@pytest.mark.parametrize(
    ("labels", "label", "start", "stop"),
    [
        ("ids", "Guztira", 3000, 3007),
        ("dates", None, 3000, 3007),
        ("levels", "Guztira", 3000, 3007),
        ("names", "Total", 3000, 3007),
        ("names", "Guztira", 0, 3000),
        ("names", "Guztira", 0, ROWS),
    ],
)
def test_a_total_is_found_anywhere(labels, label, start, stop, kind):
    table = OPENERS[kind](with_total(labelled(labels), label, start, stop))
    assert read(table) == COUNTS["x"].to_list()
    assert "Skipped the row of totals" in table.notes[0]


@pytest.mark.parametrize("kind", OPENERS)
def test_a_clean_table_is_not_searched(kind, monkeypatch):
    frame = labelled("levels").with_columns(
        x=np.random.default_rng(1).lognormal(3, 1.5, ROWS).round(2)
    )
    frame[[1000, 4000], "label"] = "West"
    searched, find = [], data_rows.find_totals
    monkeypatch.setattr(data_rows, "find_totals", lambda *own: searched.append(1) or find(*own))
    table = OPENERS[kind](frame)
    assert read(table) == frame["x"].to_list()
    assert not searched and not table.notes


def test_a_total_that_an_earlier_pass_counted_is_refused():
    frame = with_total(labelled("levels"), "North", 0, 3000).with_columns(note=pl.lit("seen"))
    table = open_table(frame)
    assert table.read(["note"]).rows == ROWS + 1
    with pytest.raises(DecibanError, match=r"(?s)row 3001: .* has been counted.*totals='skip'"):
        read(table)
    assert open_table(frame, totals="skip").read(["note"]).rows == ROWS


def test_an_unlabelled_total_of_many_sections_is_refused(monkeypatch):
    monkeypatch.setattr(data_rows, "SECTION_CELLS", 3000)
    monkeypatch.setattr(text_files, "CHUNK_BYTES", 9000)
    data = pl.concat([COUNTS, COUNTS.sum()]).write_csv().encode()
    with pytest.raises(DecibanError, match=f"line {ROWS + 2}: this row looks like a total"):
        read(open_table(data))
    assert read(open_table(data, totals="skip")) == COUNTS["x"].to_list()
