"""Streamed files, Spark and SQL, on millions of rows × 20 columns of Parquet.

DECIBAN_MILLIONS and DECIBAN_SPARK_MILLIONS list the sizes. The largest needs 13 GB of disk.
"""

import logging
import os
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from harness import DECIBAN, SHARED, best_time, faster, heading, row, run_process, seconds, verdict

import deciban
from deciban.learn import export_sql

sys.path.append(str(SHARED))

SIZES, SPARK_SIZES = (
    sorted(int(size) for size in os.environ.get(name, default).replace(",", " ").split())
    for name, default in (("DECIBAN_MILLIONS", "1,10,50"), ("DECIBAN_SPARK_MILLIONS", "1,10"))
)
CORES = os.cpu_count()
LOOPBACK = "127.0.0.1"


def write_million(folder, seed):
    import tables

    frame, labels = tables.synthetic(1_000_000, seed)
    frame.assign(y=labels).to_parquet(folder / f"{seed}.parquet")


def write_tables(folder, sizes):
    """A folder for each size, which share their files. File 0 is kept for testing."""
    with ProcessPoolExecutor(min(CORES, 4), get_context("spawn")) as pool:
        list(pool.map(partial(write_million, folder), range(max(sizes) + 1)))
    for size in sizes:
        (folder / f"{size}m").mkdir()
        for name in (f"{seed}.parquet" for seed in range(1, size + 1)):
            (folder / f"{size}m" / name).hardlink_to(folder / name)


def log_loss(card, folder):
    scored = card.score(folder / "0.parquet")
    return float(-np.log(np.where(scored["y"] == 1, scored["p_1"], scored["p_0"])).mean())


def streamed(folder):
    heading("Streamed from Parquet, whole commands")
    commands = {
        "learn": "{0}m --target y -o {0}.json",
        "score": "{0}.json {0}m -o scored.parquet",
        "audit": "{0}.json {0}m",
    }
    for command, arguments in commands.items():
        before = None
        for size in SIZES:
            taken, megabytes = run_process(
                [DECIBAN, command, *arguments.format(size).split()], folder
            )
            (folder / "scored.parquet").unlink(missing_ok=True)
            targets, growth = [verdict("under 1,000 MB", megabytes < 1000)], ""
            if before:
                growth = f"{taken / size / before:.2f}× the last, a row"
                targets.append(verdict("linear", taken / size < 1.2 * before))
            before = taken / size
            ours, pace = f"{seconds(taken)}, {megabytes:,.0f} MB", f"{seconds(before)} a million"
            row(f"{command}, {size}M rows", ours, pace, growth, "; ".join(targets))


def audits_and_sql(folder):
    import duckdb
    from sklearn.isotonic import IsotonicRegression
    from sklearn.metrics import log_loss, roc_auc_score

    heading("Audit and SQL, 1M rows")
    card = deciban.fit_scorecard(folder / "1.parquet", "y")
    scored = card.score(folder / "0.parquet")
    truth, db = scored["y"].to_numpy(), scored["weight_db"].to_numpy()

    def with_scikit_learn():
        share = 1 / np.bincount(truth)[truth]
        best = IsotonicRegression().fit_transform(db, truth, sample_weight=share)
        chances = 1 / (1 + 10 ** (-db / 10)), best
        return [log_loss(truth, p, sample_weight=share) for p in chances], roc_auc_score(truth, db)

    ours = best_time(lambda: deciban.audit_weights(scored, "y", "weight_db").to_dict(), 2)
    peer = "scikit-learn (Cllr, its minimum and AUC only)"
    faster("Audit a column of weights", ours, peer, best_time(with_scikit_learn, 2))
    database = duckdb.connect()
    database.read_parquet(str(folder / "0.parquet")).create("cases")
    started = time.perf_counter()
    in_sql = database.sql(export_sql(card, "duckdb", "cases")).project("db").fetchnumpy()["db"]
    taken, gap = time.perf_counter() - started, np.abs(in_sql - scored["db"].to_numpy()).max()
    agreement = f"Python differs by {gap:.1g} db at most"
    row("Score in DuckDB", seconds(taken), agreement, target=verdict("1e-9 db", gap < 1e-9))


def start_spark(folder):
    os.environ |= {"SPARK_LOCAL_IP": LOOPBACK, "PYSPARK_PYTHON": sys.executable}
    from pyspark.sql import SparkSession

    settings = {
        "spark.driver.host": LOOPBACK,
        "spark.driver.bindAddress": LOOPBACK,
        "spark.driver.memory": "2g",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.local.dir": str(folder),
        "spark.sql.warehouse.dir": str(folder / "warehouse"),
    }
    session = SparkSession.builder.master(f"local[{CORES}]").config(map=settings).getOrCreate()
    session.sparkContext.setLogLevel("ERROR")
    return session


def fit_on_spark(frame):
    """The model, the time, and each job's input, time and bytes to the driver."""
    jobs, log = [], logging.getLogger("deciban.spark")
    handler = logging.Handler()
    handler.emit = lambda record: jobs.append(record.args)
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    started = time.perf_counter()
    card = deciban.fit_scorecard(frame, "y")
    log.removeHandler(handler)
    return card, time.perf_counter() - started, jobs


def on_spark(folder):
    heading(f"Spark, on {CORES} local cores")
    session, times = start_spark(folder), []
    fit_on_spark(session.read.parquet(str(folder / "0.parquet")).limit(60_000))  # warms the JVM
    for size in SPARK_SIZES:
        card, taken, jobs = fit_on_spark(session.read.parquet(str(folder / f"{size}m")))
        times.append(taken)
        passes, sent = Counter(job[0] for job in jobs), sum(job[2] for job in jobs) / 1e6
        work = f"{passes['the table']} passes over the table, {passes['the cache']} over its cache"
        local = deciban.fit_scorecard(folder / f"{size}m", "y")
        gap = abs(log_loss(card, folder) / log_loss(local, folder) - 1)
        agreement = f"log-loss {gap:.4%} from streamed", verdict("0.1%", gap < 1e-3)
        row(
            f"learn, {size}M rows",
            seconds(taken),
            f"{work}; {sent:.1f} MB to the driver",
            *agreement,
        )
    session.stop()
    if len(times) > 1:
        a_million = (times[-1] - times[0]) / (SPARK_SIZES[-1] - SPARK_SIZES[0]) * CORES
        on_cluster = f"{a_million * 1000 / 100 / 60:.1f} min on 100 cores, if they scale evenly"
        row("learn, 1,000M rows, extrapolated", f"{a_million / 3.6:.1f} core-hours", on_cluster)


def main():
    with tempfile.TemporaryDirectory(prefix="deciban-bench-") as name:
        folder = Path(name)
        write_tables(folder, {1, *SIZES, *SPARK_SIZES})
        streamed(folder)
        audits_and_sql(folder)
        if SPARK_SIZES:
            on_spark(folder)


if __name__ == "__main__":
    main()
