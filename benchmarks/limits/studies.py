"""The limits of tables that are read, and of studies."""

import zipfile
from pathlib import Path

import numpy as np
import polars as pl
import xlsxwriter

from limits import Limit, soft

RNG = np.random.default_rng(0)
STUDY = ["--truth=y", "--test=x0"]


def table(rows, columns, levels=2, classes=2):
    data = {f"x{n}": RNG.integers(levels, size=rows) for n in range(columns)}
    pl.DataFrame(data | {"y": np.arange(rows) % classes}).write_csv("t.csv")
    return "t.csv"


def study(tests, levels=2):
    names = [f"--test=x{n}" for n in range(tests)]
    return ["study", table(2000, tests, levels), "--truth", "y", *names]


def pool(count):
    cells = {name: RNG.integers(5, 200, count) for name in ("tp", "fn", "fp", "tn")}
    pl.DataFrame(cells).write_csv("t.csv")
    return ["pool", "t.csv"]


def long_row(megabytes):
    Path("t.csv").write_text("x,y,note\n1,1,\n0,0," + "a" * int(megabytes * 2**20) + "\n1,0,\n")
    return ["study", "t.csv", "--truth", "y", "--test", "x"]


def subgroups(count):
    return ["study", table(20_000, 2, count), *STUDY, "--by=x1", "--kind=x1=category"]


def subjects(count):
    return [
        "study",
        f"--tp={count // 4 + count % 4}",
        *(f"--{own}={count // 4}" for own in ("fn", "fp", "tn")),
    ]


def sheet(cells, columns=20):
    """The rows are written as XML, since a library would take minutes."""
    with xlsxwriter.Workbook("empty.xlsx") as book:
        book.add_worksheet()
    name, rows = "xl/worksheets/sheet1.xml", cells // columns
    letters = [chr(ord("A") + at) for at in range(columns)]
    headings = ["y", *(f"x{at}" for at in range(columns - 1))]
    first = (
        f'<c r="{own}1" t="str"><v>{text}</v></c>'
        for own, text in zip(letters, headings, strict=True)
    )
    kinds = [
        "".join(
            f'<c r="{own}#"><v>{value}</v></c>' for own, value in zip(letters, row, strict=True)
        )
        for row in RNG.integers(2, size=(1000, columns))
    ]
    with (
        zipfile.ZipFile("empty.xlsx") as empty,
        zipfile.ZipFile("t.xlsx", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as full,
    ):
        for other in set(empty.namelist()) - {name}:
            full.writestr(other, empty.read(other))
        start, end = empty.read(name).decode().split("<sheetData/>")
        start = start.replace('ref="A1"', f'ref="A1:{letters[-1]}{rows}"')
        with full.open(name, "w") as part:
            part.write(f'{start}<sheetData><row r="1">{"".join(first)}</row>'.encode())
            for at in range(2, rows + 1):
                part.write(f'<row r="#">{kinds[at % 1000]}</row>'.replace("#", str(at)).encode())
            part.write(f"</sheetData>{end}".encode())
    return ["study", "t.xlsx", *STUDY]


def strays(count):
    with xlsxwriter.Workbook("t.xlsx") as book:
        cells = book.add_worksheet()
        for at, row in enumerate([("y", "x0"), *RNG.integers(2, size=(100, 2))]):
            cells.write_row(at, 0, row)
        cells.write_column(1_000_000, 16_000, [1] * count)
    return ["study", "t.xlsx", *STUDY]


def with_total(rows, columns=2):
    counts = {f"n{at}": RNG.integers(1, 99, rows) for at in range(columns - 2)}
    sides = {"x0": RNG.choice(["yes", "no"], rows), "y": RNG.choice(["yes", "no"], rows)}
    frame = pl.DataFrame(sides | counts)
    total = frame.sum().with_columns(x0=pl.lit("Total"), y=pl.lit("no"))
    pl.concat([frame, total]).write_csv("t.csv")
    return ["study", "t.csv", *STUDY, "--count=n0"]


LIMITS = [
    Limit("One row of CSV, MB", long_row, 15.9, 33, "16 MB"),
    Limit("Cells of a sheet that is read", sheet, 20_000_000, 20_000_020, "20,000,000"),
    Limit("Stray cells of a sheet", strays, 10, 11, "20,000,000"),
    soft("Columns beside a total", lambda n: with_total(1000, n), 24, 240, "row of totals"),
    soft(
        "Cells searched at a time",
        lambda n: with_total(n // 20, 20),
        12_000_000,
        13_000_000,
        "row of totals",
    ),
    Limit("Subjects in a study", subjects, 10**15, 4 * 10**15 + 4, "limit"),
    Limit("Tests in a study", study, 50, 51, "limit"),
    Limit("Tests in a study's case", lambda n: [*study(n), "-o", "c.yaml"], 16, 17, "16"),
    soft("Binary tests with joint weights", study, 12, 13, "4,096"),
    Limit("Results of a test", lambda n: [*study(1, n), "--kind=x0=category"], 100, 101, "limit"),
    Limit("Subgroups", subgroups, 100, 101, "limit"),
    Limit("Studies pooled", pool, 100_000, 100_001, "100,000"),
    Limit("Studies pooled, at least", pool, 2, 1, "from 2"),
    soft(
        "Studies in a forest plot",
        lambda n: [*pool(n), "--plot=f.svg", "--figure=forest"],
        200,
        2000,
    ),
]
