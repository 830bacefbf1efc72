"""Real engines, on loopback only, and tables with every kind of column."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from unicodedata import normalize

import numpy as np
import polars as pl
import pytest

from deciban.learn import fit_scorecard

LOOPBACK = "127.0.0.1"


@pytest.fixture(scope="session")
def postgres(require):
    """A connection to a throwaway cluster."""
    import psycopg

    found = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")) or [shutil.which("initdb")]
    programs = Path(require(found[-1], "PostgreSQL is not installed")).parent
    with socket.socket() as probe:
        probe.bind((LOOPBACK, 0))
        port = probe.getsockname()[1]
    user = "postgres" if os.geteuid() == 0 else None  # the server refuses to run as root
    password = os.urandom(12).hex()

    with tempfile.TemporaryDirectory(prefix="deciban-postgres-") as folder:

        def run(program, *arguments):
            command = [programs / program, "-D", "data", *arguments]
            subprocess.run(command, cwd=folder, user=user, check=True, stdout=subprocess.DEVNULL)

        Path(folder, "password").write_text(password)
        if user:
            shutil.chown(folder, user)
            shutil.chown(Path(folder, "password"), user)
        access = "--username=tester", "--pwfile=password", "--auth=scram-sha-256"
        run("initdb", *access, "--encoding=UTF8", "--no-locale", "--no-sync")
        options = f"-h {LOOPBACK} -p {port} -k '' -F"
        run("pg_ctl", "--wait", "--log=log", f"--options={options}", "start")
        try:
            address = f"postgresql://tester:{password}@{LOOPBACK}:{port}/postgres"
            with psycopg.connect(address, autocommit=True) as connection:
                yield connection
        finally:
            run("pg_ctl", "--wait", "--mode=immediate", "stop")


@pytest.fixture(scope="session")
def start_spark(require, tmp_path_factory):
    """`with start_spark(master) as session`. A process can hold only one at a time."""
    require(find_spec("pyspark"), "PySpark is not installed")
    require(shutil.which("java"), "Java is not installed")
    from pyspark.sql import SparkSession

    @contextmanager
    def start(master):
        folder = tmp_path_factory.mktemp("spark")
        settings = {
            "spark.driver.host": LOOPBACK,
            "spark.driver.bindAddress": LOOPBACK,
            "spark.ui.enabled": "false",
            "spark.ui.showConsoleProgress": "false",
            "spark.local.dir": str(folder),
            "spark.sql.warehouse.dir": str(folder / "warehouse"),
            "spark.sql.shuffle.partitions": "4",
            "spark.sql.session.timeZone": "Asia/Kathmandu",  # results must not depend on it
            "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1",
            "spark.executor.extraJavaOptions": "-XX:TieredStopAtLevel=1",
        }
        session = SparkSession.builder.master(master).config(map=settings).getOrCreate()
        try:
            yield session
        finally:
            session.stop()

    with pytest.MonkeyPatch.context() as patch:
        for name in ("SPARK_LOCAL_IP", "SPARK_LOCAL_HOSTNAME"):
            patch.setenv(name, LOOPBACK)
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        yield start


@pytest.fixture(scope="session")
def loans():
    """`loans(rows, seed)`: two causes act only as a pair, and a code means something else."""

    def make(rows, seed=0):
        rng = np.random.default_rng(seed)
        age, debt, day = rng.uniform(18, 80, rows), rng.normal(size=rows), rng.uniform(0, 900, rows)
        home, branch = rng.integers(0, 4, rows), rng.integers(0, 40, rows)
        refused = rng.random(rows) < 0.1
        log_odds = (45 - age) / 25 + 1.5 * debt * (home % 2 - 0.5) + 0.5 * debt + day / 900
        noise = rng.logistic(size=rows)
        risk = np.where(refused, 2, log_odds) + np.sin(branch) / 2 + noise
        homes = np.array(["rent", "own", "parents", "other", None])
        return pl.DataFrame({
            "age": np.where(refused, -999, np.where(rng.random(rows) < 0.05, np.nan, age)),
            "debt": pl.Series(debt).set(pl.Series(rng.random(rows) < 0.05), None),
            "opened": ((19_000 + day) * 86_400e6).astype("datetime64[us]"),
            "home": homes[np.where(rng.random(rows) < 0.05, 4, home)].tolist(),
            "branch": [f"b{code}" for code in branch],
            "bad": (risk > 1.5).astype(int),
            "grade": np.array(["low", "middle", "high"])[np.digitize(risk, [0, 2])],
        })  # fmt: skip

    return make


@pytest.fixture(scope="session")
def draw_cases():
    """`draw_cases(rows, seed)`: numbers, levels, blanks, a special code and one strong pair."""

    def draw(rows, seed=0):
        rng = np.random.default_rng(seed)
        age, dose = rng.normal(50, 12, rows).round(1), rng.exponential(1, rows)
        ward, smoker = rng.integers(0, 4, rows), rng.random(rows) < 0.4
        log_odds = (age - 50) / 12 * np.where(smoker, 1.5, -0.5) + 0.4 * ward + np.sin(dose) - 2
        dose[rng.random(rows) < 0.1] = np.nan
        dose[rng.random(rows) < 0.05] = -999
        return pl.DataFrame(
            {
                "age": age,
                "dose": dose,
                "ward": np.array(["north", "east", "south", "west"])[ward],
                "smoker": np.where(smoker, "yes", "no"),
                "ill": (rng.logistic(size=rows) < log_odds).astype(int),
            }
        )

    return draw


@pytest.fixture(scope="session")
def past_cases(draw_cases):
    return draw_cases(3000)


@pytest.fixture(scope="session")
def ward_card(past_cases):
    return fit_scorecard(past_cases, "ill", special={"dose": [-999]})


@pytest.fixture(scope="session")
def respelt():
    """By column: its levels, and some text with the level that it means, if any."""
    places = ["AA", "Aa", "New York", "München", "Straße", "ΟΔΟΣ", "Ростов-на-Дону", "Việt Trì"]
    places += ["ガス", "서울", "<25 [a]", "$5", "N"]
    place = {"Aa": "Aa", " Aa\t": "Aa", "aA": None, "A A": None, "York": None, "no": None}
    place |= dict.fromkeys(["NEWYORK", "new\u2009york.", "Ｎｅw　Ｙork．"], "New York")
    place |= dict.fromkeys(["MÜNCHEN", "mu\u0308nchen", "ＭU\u0308ＮＣＨＥＮ"], "München")
    place |= {"Munchen": None, "STRASSE": "Straße", "οδοσ": "ΟΔΟΣ", "οδος": "ΟΔΟΣ", "...": None}
    place |= {"рОСТОВ–На-дону": places[6], "viê\u0323t tri\u0300": "Việt Trì", "ｶﾞｽ": "ガス"}
    place |= {normalize("NFD", "서울"): "서울", "＜２５［A］": "<25 [a]", "<25[A]": "<25 [a]"}
    place |= {"＄5": "$5", "n.": "N", "N A": None, "日本": None}
    result = dict.fromkeys(["negative.", "ｎｅｇａｔｉｖｅ", "Neg.", "−", "0", "0.0"], "negative")
    result |= dict.fromkeys(["POSITIVE ", "yes", "true", "１"], "positive") | {"2": None}
    graded = {"neg": "negative", "Y": "positive", "1": None, "0": None, "Unclear.": "unclear"}
    return {
        "town": (places, place),
        "result": (["positive", "negative"], result),
        "graded": (["positive", "negative", "unclear"], graded),
    }
