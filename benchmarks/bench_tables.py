"""Reading, converting and writing tables, beside Polars. `--rows N` sets the streamed size."""

import argparse
import io
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
import pyarrow.parquet as pq
from harness import DECIBAN, best_time, heading, memory, row, run_process, seconds, within
from python_calamine import CalamineWorkbook

from deciban.tables import follow_table, open_table, write_table

ROWS = 1_000_000
ONE_PASS = """
import sys
from deciban.tables import open_table
table = open_table(sys.argv[1])
kinds = table.kinds()
for batch in table.batches():
    for name, kind in kinds.items():
        (batch.numbers if kind == "number" else batch.categories)(name)
"""


def cases(rows: int) -> pl.DataFrame:
    """Ten number and ten text columns, each 5% missing."""
    random = np.random.default_rng(0)
    columns = {f"n{j}": pl.Series(random.normal(size=rows).round(5)) for j in range(10)}
    for j, levels in enumerate([2, 3, 4, 5, 6, 8, 12, 20, 30, 50]):
        names = pl.Series([f"level_{i}" for i in range(levels)])
        columns[f"c{j}"] = names.gather(random.integers(levels, size=rows))
    gaps = {name: np.flatnonzero(random.random(rows) < 0.05) for name in columns}
    return pl.DataFrame({name: columns[name].scatter(gaps[name], None) for name in columns})


def converted(source: object, pool: ThreadPoolExecutor | None = None) -> None:
    """Every column as floats or as coded levels, with its kind decided from all of its values."""
    table = open_table(source)
    batch, kinds = table.read(), table.kinds()

    def convert(name: str) -> object:
        return batch.numbers(name) if kinds[name] == "number" else batch.categories(name)

    list((pool.map if pool else map)(convert, kinds))


def in_batches(source: object) -> None:
    """As a fit reads: the kinds first, and then each batch."""
    table = open_table(source)
    kinds = table.kinds()
    for batch in table.batches():
        for name, kind in kinds.items():
            (batch.numbers if kind == "number" else batch.categories)(name)


def coded(frame: pl.DataFrame) -> pl.DataFrame:
    return frame.with_columns(pl.col(pl.String).cast(pl.Categorical))


def beside(task: str, ours: float, peer: str, theirs: float) -> None:
    row(task, seconds(ours), f"{peer} {seconds(theirs)}", f"{ours / theirs:.2f}× as long")


def files(frame: pl.DataFrame, folder: Path, pool: ThreadPoolExecutor) -> None:
    heading("Files of a million rows and 20 columns, to floats and coded levels")
    frame.write_parquet(parquet := folder / "t.parquet")
    frame.write_csv(clean := folder / "clean.csv")
    frame.write_csv(quoted := folder / "quoted.csv", quote_style="non_numeric", null_value="NA")
    frame.write_csv(european := folder / "european.csv", separator=";", decimal_comma=True)
    for task, path, read in [
        ("CSV", clean, pl.read_csv),
        ("CSV as R writes it", quoted, lambda p: pl.read_csv(p, null_values="NA")),
        (
            "CSV, decimal commas",
            european,
            lambda p: pl.read_csv(p, separator=";", decimal_comma=True),
        ),
        ("Parquet", parquet, pl.read_parquet),
    ]:
        ours = best_time(lambda path=path: converted(path, pool), 3)
        theirs = best_time(lambda path=path, read=read: coded(read(path)), 2)
        beside(task, ours, "Polars, told the dialect", theirs)
    ours, theirs = (best_time(lambda f=f: f(clean), 3) for f in (in_batches, pl.read_csv))
    within("CSV, kinds and then batches", ours, "Polars' read_csv alone", theirs, 2)
    for suffix, write in [("csv", frame.write_csv), ("parquet", frame.write_parquet)]:
        out = folder / f"out.{suffix}"
        ours = best_time(lambda out=out: write_table(out, frame.iter_slices(250_000)), 2)
        beside(f"Write {suffix}", ours, "Polars", best_time(lambda o=out, w=write: w(o), 2))


def sheet(frame: pl.DataFrame, folder: Path, pool: ThreadPoolExecutor) -> None:
    heading("A sheet of 3 million cells")
    write_table(path := folder / "t.xlsx", frame[:150_000])

    def cells() -> object:
        book = CalamineWorkbook.from_path(path)
        return book.get_sheet_by_index(0, load_merged_cells=False).to_python()

    ours = best_time(lambda: converted(path, pool), 2)
    beside("xlsx", ours, "python-calamine, to lists", best_time(cells, 2))


def frames(frame: pl.DataFrame, pool: ThreadPoolExecutor) -> None:
    heading("Dataframes")
    pandas = frame.to_pandas()
    libraries = {"pandas": pandas, "Polars": frame, "PyArrow": frame.to_arrow()}
    shared = coded(frame).to_pandas()
    objects = shared.astype({name: object for name in shared if name.startswith("c")})
    for name, data in (libraries | {"pandas, object columns": objects}).items():
        row(f"A million rows, {name}", seconds(best_time(lambda d=data: converted(d, pool))))
    for name, one in [("mapping", frame.row(0, named=True)), ("pandas", pandas[:1])]:
        row(f"One row, {name}", seconds(best_time(lambda one=one: converted(one), 0.3)))


class Arriving(io.BytesIO):
    """A pipe that gives so many bytes at a time."""

    def __init__(self, data: bytes, size: int) -> None:
        super().__init__(data)
        self.size = size

    def read1(self, size: int | None = -1) -> bytes:
        return self.read(self.size)


def visits(rows: int) -> pl.DataFrame:
    random = np.random.default_rng(1)
    arms, bought = random.choice(["A", "B"], rows), random.integers(2, size=rows)
    pages = random.poisson(9, rows)
    return pl.DataFrame({"user": np.arange(rows), "arm": arms, "bought": bought, "pages": pages})


def piped(data: bytes, size: int) -> None:
    for batch in follow_table(Arriving(data, size)).batches(["bought"]):
        batch.numbers("bought")


def sizes(folder: Path) -> None:
    heading("Four columns, from 30 rows to a million")
    for rows in (30, 3000, 100_000, ROWS):
        frame = visits(rows)
        frame.write_csv(path := folder / "visits.csv")
        total = frame[: rows // 2].select(pl.lit(None, pl.Int64), pl.sum("bought", "pages"))
        total.columns = ["user", "bought", "pages"]
        parts = [frame[: rows // 2], total, frame[rows // 2 :]]
        pl.concat(parts, how="diagonal").write_csv(untidy := folder / "untidy.csv")
        data, command = path.read_bytes(), [DECIBAN, "study", path, "--truth=bought", "--test=arm"]
        for task, call in [
            ("kinds and values", partial(converted, path)),
            ("with a subtotal in the middle", partial(converted, untidy)),
            ("a pipe of 64 kB arrivals", partial(piped, data, 1 << 16)),
        ]:
            row(f"{rows:,} rows, {task}", seconds(best_time(call, 0.2)))
        memory(f"{rows:,} rows, the study command", *run_process(command))
    lines = visits(1000).write_csv().encode()
    row("1,000 rows, a pipe of single lines", seconds(best_time(partial(piped, lines, 10), 0.2)))


def streamed(frame: pl.DataFrame, folder: Path, rows: int) -> None:
    heading("Streaming 20 columns: kinds, then one pass, in a new process")
    table, text = frame.to_arrow(), frame.write_csv(include_header=False).encode()
    for millions in sorted({1, rows // ROWS}):
        with pq.ParquetWriter(folder / "big.parquet", table.schema) as writer:
            for _ in range(millions):
                writer.write_table(table)
        with (folder / "big.csv").open("wb") as file:
            file.writelines([frame[:0].write_csv().encode(), *[text] * millions])
        for name in ("big.parquet", "big.csv"):
            measured = run_process([sys.executable, "-c", ONE_PASS, folder / name])
            memory(f"{millions} million rows, {name[4:]}", *measured, under=1000)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=3 * ROWS)
    rows, frame = parser.parse_args().rows, cases(ROWS)
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(pl.thread_pool_size()) as pool:
        files(frame, Path(folder), pool)
        sheet(frame, Path(folder), pool)
        frames(frame, pool)
        sizes(Path(folder))
        streamed(frame, Path(folder), rows)


if __name__ == "__main__":
    main()
