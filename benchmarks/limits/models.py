"""The limits of learning, of scoring and the sheets that it writes, and of audits and SQL."""

import json
import sqlite3
from pathlib import Path

import numpy as np
import polars as pl

import deciban
from limits import Limit, script, soft
from limits.studies import RNG, table

WEIGHTS = ["audit", "t.csv", "--truth=y", "--db=x0"]


def learn(*options, **shape):
    return ["learn", table(**shape), "--target", "y", *options]


def levels(count):
    names = np.char.add("shop ", (np.arange(4 * count) % count).astype(str))
    pl.DataFrame({"x": names, "y": RNG.integers(2, size=4 * count)}).write_csv("t.csv")
    return ["learn", "t.csv", "--target=y", "--kind=x=category", "--no-holdout"]


def special(count):
    return learn("--special=" + ",".join(map(str, range(count))), rows=9000, columns=2, levels=99)


def counted(count):
    Path("t.csv").write_text(f"x,y,n\na,1,{count}\na,0,50\nb,1,70\nb,0,{count}\n")
    return ["learn", "t.csv", "--target=y", "--count=n"]


def model(columns=1, classes=2, bins=2, indent=None):
    """Writes a model whose columns are all alike, and gives its size in MB."""
    x, y = np.divmod(np.arange(bins * classes), classes)
    counts = RNG.integers(100, 900, len(x))
    options = {"bins": {"x": range(1, bins)}, "holdout": False, "independent": True}
    stored = json.loads(deciban.fit_scorecard({"x": x}, y, count=counts, **options).to_bytes())
    column = stored["columns"][0] | {"overlap_share": 1 / columns}
    stored["columns"] = [column | {"name": f"x{at}"} for at in range(columns)]
    return Path("m.json").write_text(json.dumps(stored, indent=indent)) / 2**20


def score(*options, rows=10, columns=1):
    model()
    return ["score", "m.json", table(rows, columns), *options]


def large_model(megabytes, indent=1):
    """It has about that size as deciban would save it."""
    columns = int(megabytes / model(10, 50, 200, indent=1) * 10)
    model(columns, 50, 200, indent)
    return ["score", "m.json", table(10, columns), "-o", "s.csv"]


def saved_model(megabytes):
    large_model(megabytes, indent=None)
    return script(save_again)


def save_again():
    deciban.load_scorecard("m.json").save("again.json")


def long_cell(characters):
    model()
    Path("t.csv").write_text(f"x0,note\n1,{'a' * characters}\n0,b\n")
    return ["score", "m.json", "t.csv", "-o", "s.xlsx"]


def weights(rows, largest=1.0):
    db = np.append(RNG.normal(size=rows - 1), largest)
    pl.DataFrame({"x0": db, "y": np.arange(rows) % 2}).write_csv("t.csv")
    return WEIGHTS


def audited_classes(count):
    columns = [f"--db={at}=x{at}" for at in range(count)]
    return ["audit", table(20_000, count, 999, count), "--truth=y", *columns]


def segments(count):
    table(60_000, 2, count)
    return [*WEIGHTS, "--by=x1"]


def bins_by_segment(count):
    model(count // 200, bins=199)
    return [
        "audit",
        "m.json",
        table(20_000, count // 200 + 1, 199),
        "--truth=y",
        f"--by=x{count // 200}",
    ]


def sql_columns(count):
    model(count)
    return script(run_in_sqlite, count)


def run_in_sqlite(count):
    database, names = sqlite3.connect(":memory:"), ", ".join(f"x{at}" for at in range(count))
    try:
        database.execute(f"CREATE TABLE t ({names})")
        database.execute("INSERT INTO t (x0) VALUES (1)")
        database.execute(deciban.export_sql("m.json", "sqlite", "t")).fetchall()
    except sqlite3.OperationalError as error:
        raise deciban.DecibanError(str(error)) from None


LIMITS = [
    Limit("Columns to learn from", lambda n: learn(rows=1000, columns=n), 5000, 5001, "limit"),
    Limit(
        "Classes",
        lambda n: learn(rows=5000, columns=5, levels=9, classes=n),
        50,
        51,
        "more than 50",
    ),
    soft("Levels of a column", levels, 50_000, 60_000),
    Limit(
        "Ranges",
        lambda n: learn(f"--max-bins={n}", rows=9000, columns=9, levels=999),
        200,
        201,
        "200",
    ),
    Limit("Special codes", special, 50, 51, "limit of 50"),
    Limit("Pairs", lambda n: learn(f"--pairs={n}", rows=5000, columns=16, levels=9), 64, 65, "64"),
    Limit("A row's count", counted, 10**15, 10**15 + 1, "1e15"),
    soft(
        "Rows of 20 columns held whole",
        lambda n: learn("--no-holdout", rows=n, columns=19, levels=999),  # it is all noise
        1_280_000,
        1_400_000,
    ),
    Limit("Model file that is opened, MB", large_model, 255, 262, "256 MB"),
    Limit("Model file that is saved, MB", saved_model, 255, 262, "256 MB", quick_seconds=60),
    Limit("Rows listed as JSON", lambda n: score("--json", rows=n), 100_000, 100_001, "too many"),
    Limit("Reasons", lambda n: score(f"--reasons={n}"), 20, 21, "limit of 20"),
    Limit(
        "Rows of a sheet that is written",
        lambda n: score("-o", "s.xlsx", rows=n),
        1_048_575,
        1_048_576,
        "at most",
    ),
    Limit(
        "Columns of that sheet",
        lambda n: score("-o", "s.xlsx", columns=n - 5),
        16_384,
        16_385,
        "16,384",
    ),
    Limit("Characters of its cell", long_cell, 32_767, 32_768, "32,767"),
    Limit("Classes in an audit", audited_classes, 50, 51, "more than 50"),
    Limit("Segments in an audit", segments, 600, 601, "more than 600"),
    soft("Bins that drift by segment", bins_by_segment, 10_000, 10_200),
    soft("Distinct weights of a class", lambda n: weights(2 * n), 100_000, 1_000_000),
    Limit("An audited weight", lambda n: weights(100, n), 1e100, 1.1e100, "too large"),
    Limit("Columns of a query in SQLite", sql_columns, 1990, 2000, "too many columns"),
]
