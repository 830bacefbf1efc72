"""The limits of sequential tests."""

import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import polars as pl
from filelock import FileLock
from harness import DECIBAN

import deciban
from limits import Limit, script

COIN = ["plan", "bernoulli", "--h0=.5", "--h1=.6"]
TWO_ARM = ["plan", "two-arm", "--h0=10%", "--h1=12%", "--beta=20%"]


def arms(count):
    return [*TWO_ARM, "--arms", ",".join(f"v{n}" for n in range(count))]


def categories(count):
    return ["plan", "categorical", "--h0", ":".join("1" * count)]


def watch(table, *options):
    deciban.plan("bernoulli", h0=0.5, upper=10**6).save("p.json")
    Path("s.json").unlink(missing_ok=True)
    return ["watch", "p.json", table, "--column=x", *options]


def trials(count):
    Path("t.csv").write_text(f"x,n\n{count // 2},{count}\n")
    return watch("t.csv", "--trials=n")


def ids(count):
    flips = np.random.default_rng(0).integers(2, size=count, dtype=np.int8)
    pl.DataFrame({"user": np.arange(count, dtype=np.int32), "x": flips}).write_parquet("t.parquet")
    return watch("t.parquet", "--id=user", "--state=s.json")


def waiting(seconds):
    Path("t.csv").write_text("x\n1\n0\n")
    return script(run_behind_a_lock, seconds, watch("t.csv", "--state=s.json"))


def run_behind_a_lock(seconds, arguments):
    lock = FileLock(".s.json.lock", thread_local=False)
    lock.acquire()
    timer = threading.Timer(seconds, lock.release)
    timer.daemon = True
    timer.start()
    sys.exit(subprocess.call([DECIBAN, *arguments]))


LIMITS = [
    Limit(
        "A rate, at least", lambda n: ["plan", "bernoulli", f"--h0={n}", "--h1=1e-11"], 1e-12, 9e-13
    ),
    Limit(
        "A rate's distance from 1",
        lambda n: ["plan", "bernoulli", f"--h0={1 - n:.14f}", "--h1=.99"],
        1e-12,
        9e-13,
    ),
    Limit(
        "A Poisson mean",
        lambda n: ["plan", "poisson", "--h0=999990000", f"--h1={n}"],
        10**9,
        10**9 + 1,
    ),
    Limit("B's share, %, at least", lambda n: [*TWO_ARM, f"--share={n}%"], 0.01, 0.009),
    Limit("B's share, %", lambda n: [*TWO_ARM, f"--share={n}%"], 99.99, 99.991),
    Limit("Error rate", lambda n: [*COIN, f"--alpha={n}"], 1e-30, 1e-31),
    Limit("Error rate with looks", lambda n: [*COIN, "--looks=5", f"--alpha={n}"], 1e-9, 9e-10),
    Limit("Barrier, db", lambda n: [*COIN, f"--upper={n}"], 10**6, 10**6 + 1),
    Limit("Barrier, db, at least", lambda n: [*COIN, f"--upper={n}"], 0.01, 0.009),
    Limit("Categories in a plan", categories, 200, 201),
    Limit("Arms", arms, 20, 21),
    Limit("Planned looks", lambda n: [*TWO_ARM, f"--looks={n}"], 30, 31),
    Limit("Run between false alarms", lambda n: [*COIN, f"--change={n}"], 10**9, 10**9 + 1),
    Limit("Observations planned", lambda n: [*COIN, f"--max-n={n}"], 10**15, 10**15 + 1, "limit"),
    Limit("Trials in a row", trials, 500_000_000, 500_000_002, "500 million"),
    Limit("Ids in a state", ids, 90_000_000, 105_000_000, "limit", quick_seconds=120),
    Limit("Waiting for a state, s", waiting, 55, 70, "another", quick_seconds=65),
]
