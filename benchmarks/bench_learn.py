"""Time and memory of fitting and scoring, beside optbinning, fastbinning and boosted trees.

python benchmarks/bench_learn.py
"""

import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
from bench_accuracy import compact_peer
from harness import (
    DECIBAN,
    SHARED,
    best_time,
    faster,
    heading,
    memory,
    row,
    run_process,
    seconds,
)

import deciban
from deciban.tables import write_table

sys.path.append(str(SHARED))
import tables

ROWS = 1_000_000


def timed(call):
    start = time.perf_counter()
    return call(), time.perf_counter() - start


def logistic(weights, labels):
    from sklearn.linear_model import LogisticRegression

    return LogisticRegression(max_iter=1000).fit(weights, labels)


def fit_optbinning(frame, labels):
    from optbinning import BinningProcess

    texts = [name for name in frame if frame[name].dtype != float]
    binning = BinningProcess(list(frame), categorical_variables=texts).fit(frame, labels)

    def weights(rows):
        return binning.transform(rows, metric="woe", metric_missing="empirical")

    model = logistic(weights(frame), labels)
    return lambda rows: model.predict_proba(weights(rows))


def fit_fastbinning(frame, labels):
    from fastbinning import CategoricalBinning, NumericalBinning

    weights, classes = [], labels.astype(np.int32)
    for name in frame:
        is_number = frame[name].dtype == float
        values = frame[name].to_numpy() if is_number else frame[name].factorize()[0].astype("i4")
        binning = (NumericalBinning if is_number else CategoricalBinning)(10, 0.02, 0.5)
        weights.append(binning.fit_transform(values, classes))
    return logistic(np.column_stack(weights), labels)


def beside_peers(frame, labels):
    heading("A million rows of ten number and ten text columns, from pandas")
    peer, peer_time = timed(lambda: fit_optbinning(frame, labels))
    card = deciban.fit_scorecard(frame, labels)
    ours = best_time(lambda: deciban.fit_scorecard(frame, labels), 4)
    faster("Fit, with the held-out fifth", ours, "optbinning", peer_time, 20)
    faster("Fit", ours, "fastbinning", timed(lambda: fit_fastbinning(frame, labels))[1])
    texts = [name for name in frame if frame[name].dtype != float]
    objects = frame.astype(dict.fromkeys(texts, object))
    shared = frame.astype(dict.fromkeys(texts, "category")).astype(dict.fromkeys(texts, object))
    for task, rows, target in [
        ("Score", frame, 12),
        ("Score, object columns that share their strings", shared, 6),
        ("Score, object columns with a string for each row", objects, 6),
        ("Score one row", frame[:1], None),
    ]:
        ours, theirs = (best_time(lambda f=f, rows=rows: f(rows)) for f in (card.score, peer))
        faster(task, ours, "optbinning", theirs, target)
    one = frame.iloc[0].to_dict()
    row("Score one row, from a dict", seconds(best_time(lambda: card.score(one))))
    row("Explain one row", seconds(best_time(lambda: card.explain(one))))


def megabytes(field):
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(field)) / 1024


def extra_memory(path):
    """In a fresh process, so that no memory freed earlier is there to be reused. Linux only."""
    frame = pd.read_pickle(path)
    deciban.fit_scorecard(frame[:1000], "y")
    Path("/proc/self/clear_refs").write_text("5")
    before = megabytes("VmRSS")
    _, taken = timed(lambda: deciban.fit_scorecard(frame, "y").score(frame))
    memory("Fit and score: extra memory", taken, megabytes("VmHWM") - before, 250)


def command_line(frame, folder):
    heading("The command line, whole processes")
    model = folder / "model.json"
    for name, rows in [("3,000 rows", frame[:3000]), ("a million rows", frame)]:
        for suffix in ("csv", "parquet"):
            table = folder / f"cases.{suffix}"
            write_table(table, [pl.from_pandas(rows)])
            learn = [DECIBAN, "learn", table, "--target", "y", "-o", model]
            score = [DECIBAN, "score", model, table, "-o", folder / f"scored.{suffix}"]
            memory(f"learn, {name} of {suffix}", *run_process(learn))
            memory(f"score, {name} of {suffix}", *run_process(score))


def ordinary_tables():
    names = ["attrition", "beps3", "hpc4", "credit", "mlc_churn", "wa_churn", "flchain", "lending"]
    found = {name: tables.REAL[name]() for name in names}
    rng = np.random.default_rng(0)
    wide = rng.normal(size=(10_000, 200)) + rng.normal(size=(10_000, 20)).repeat(10, axis=1)
    labels = (rng.logistic(size=10_000) < wide[:, ::20].sum(axis=1) / 3).astype(int)
    return found | {"wide": (pd.DataFrame(wide).add_prefix("x"), labels)}


def beside_trees(name, frame, labels):
    from sklearn.ensemble import HistGradientBoostingClassifier

    task = f"{name}: {len(frame):,} rows, {frame.shape[1]} columns"
    coded = frame.astype({name: "category" for name in frame if frame[name].dtype != float})
    ours = best_time(lambda: deciban.fit_scorecard(frame, labels))
    trees = best_time(lambda: HistGradientBoostingClassifier().fit(coded, labels))
    faster(task, ours, "boosted trees", trees, 2)
    if labels.max() == 1:
        faster(task, ours, "optbinning", best_time(lambda: fit_optbinning(frame, labels)), 5)
        ours = best_time(lambda: deciban.fit_scorecard(frame, labels, compact=True))
        theirs = best_time(lambda: compact_peer(frame).fit(frame, labels))
        faster(f"{name}, compact", ours, "optbinning", theirs, 2)


def other_shapes():
    heading("Other shapes: the fit, with the held-out fifth")
    rng = np.random.default_rng(0)
    wide = rng.normal(size=(20_000, 500)) + rng.normal(size=(20_000, 20)).repeat(25, axis=1)
    few = rng.normal(size=(20_000, 12))
    level = rng.integers(0, 10_000, ROWS)
    for task, table, log_odds in [
        ("20,000 rows, 500 columns", wide, wide[:, ::50].sum(axis=1) / 3),
        *(
            (f"20,000 rows, 12 columns, {k} classes", few, few @ rng.normal(0, 0.5, (12, k - 1)))
            for k in (10, 20, 50)
        ),
        (
            "A million rows, 10,000 levels",
            pd.DataFrame({"zip": level.astype(str), "x": rng.normal(size=ROWS)}).astype(
                {"zip": "category"}
            ),
            rng.normal(size=10_000)[level],
        ),
    ]:
        scores = np.column_stack([np.zeros(len(log_odds)), log_odds])
        labels = (scores + rng.gumbel(size=scores.shape)).argmax(axis=1)
        row(task, seconds(best_time(partial(deciban.fit_scorecard, table, labels))))


def loans(rows):
    """A book with a column for each option of the fit."""
    rng = np.random.default_rng(1)
    x, store = rng.normal(size=(rows, 10)), rng.integers(0, rows // 10, rows)
    risk = x[:, :5].sum(axis=1) / 2 + x[:, 0] * x[:, 1] + rng.normal(size=rows)[store]
    return (
        pd.DataFrame(x.round(3))
        .add_prefix("x")
        .assign(
            store_id=store,
            holder=rng.integers(0, rows // 5, rows),
            month=rng.integers(1, 25, rows),
            share=rng.uniform(0.5, 3, rows),
            grade=np.digitize(risk + rng.logistic(size=rows), [-2, 0, 2]),
            bad=(rng.logistic(size=rows) < risk - 1) * 1,
        )
    )


# A feature's keywords, and the column of `loans` that it needs beside the numbers.
FEATURES = {
    "Defaults": ({}, "bad"),
    "A compact card": ({"compact": True}, "bad"),
    "A monotone column": ({"monotone": "x2=up"}, "bad"),
    "A code with ten cases a level": ({}, "store_id"),
    "Subjects": ({"split_by": "holder"}, "holder"),
    "The latest fifth held out": ({"holdout_by": "month"}, "month"),
    "Survey weights": ({"weight": "share"}, "share"),
    "Four classes": ({"target": "grade"}, "grade"),
}


def features(folder):
    heading("Each feature on 10,000 rows, beside 100,000 and the command line on 10,000")
    books, path = [loans(10_000), loans(100_000)], folder / "loans.csv"
    for task, (keywords, needed) in FEATURES.items():
        options = {"target": "bad"} | keywords
        names = list(dict.fromkeys([*books[0].columns[:10], needed, options["target"]]))
        small, large = (
            best_time(partial(deciban.fit_scorecard, book[names], **options), 0.3) for book in books
        )
        books[0][names].to_csv(path, index=False)
        flags = [
            f"--{name.replace('_', '-')}" + ("" if value is True else f"={value}")
            for name, value in options.items()
        ]
        command, _ = run_process([DECIBAN, "learn", path, *flags])
        beside = f"100,000 rows {seconds(large)}; command {seconds(command)}"
        row(task, seconds(small), beside, f"{large / small:.1f}× for ten times the rows")


def main():
    frame, labels = tables.synthetic(ROWS)
    beside_peers(frame, labels)
    with tempfile.TemporaryDirectory() as name:
        frame["y"] = labels
        frame.to_pickle(Path(name, "frame.pickle"))
        subprocess.run([sys.executable, __file__, Path(name, "frame.pickle")], check=True)
        command_line(frame, Path(name))
        features(Path(name))
    heading("Ordinary tables: the fit, with the held-out fifth")
    for name, table in ordinary_tables().items():
        beside_trees(name, *table)
    other_shapes()


if __name__ == "__main__":
    extra_memory(sys.argv[1]) if sys.argv[1:] else main()
