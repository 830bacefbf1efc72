"""Files and queries that come in many batches give what a table in memory gives."""

import errno
import io
import resource
import signal
import subprocess
import sys
import time
import tracemalloc

import duckdb
import numpy as np
import polars as pl
import pytest

from deciban import DecibanError, audit, fit_scorecard
from deciban.learn import score_file
from deciban.learn.rows import local

pytestmark = pytest.mark.filterwarnings("ignore::deciban.learn.UnseenWarning")
OPTIONS = {"ignore": "grade", "special": {"age": [-999]}}
FORMS = ["csv", "parquet", "folder", "lazy frame", "relation"]


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    """So that a small table takes many batches, and spills to disk between passes."""
    monkeypatch.setattr(local, "CELLS_AT_ONCE", 60_000)
    monkeypatch.setattr(local, "KEPT_BYTES", 200_000)


def stored(table, form, folder):
    if form == "csv":
        table.write_csv(folder / "t.csv")
        return folder / "t.csv"
    if form == "folder":
        (folder / "parts").mkdir()
        for at, part in enumerate([table[:0], *table.iter_slices(len(table) // 3 + 1)]):
            part.write_parquet(folder / "parts" / f"{at}.parquet")
        return folder / "parts"
    path = folder / "t.parquet"
    table.write_parquet(path, row_group_size=7_000)
    if form == "relation":
        return duckdb.read_parquet(str(path))
    return pl.scan_parquet(path) if form == "lazy frame" else path


def log_loss(card, table):
    chance = card.score(table)["p_1"].to_numpy()
    return -np.log(np.where(table["bad"] == 1, chance, 1 - chance)).mean()


@pytest.fixture(scope="module")
def small(loans):
    table = loans(25_000)
    return table, fit_scorecard(table, "bad", **OPTIONS)


@pytest.fixture(scope="module")
def large(loans):
    table = loans(200_000)
    return table, fit_scorecard(table, "bad", **OPTIONS)


@pytest.mark.parametrize("form", FORMS)
def test_a_small_sorted_table_gives_the_same_model_scores_and_audit(form, small, tmp_path):
    table, card = small[0].sort("bad", "opened"), small[1]
    source, wanted = stored(table, form, tmp_path), card.score(table)["db"]
    streamed = fit_scorecard(source, "bad", **OPTIONS)
    assert (streamed.score(table)["db"] - wanted).abs().max() < 0.05
    score_file(card.scorer(), source, tmp_path / "scored.parquet")
    assert pl.read_parquet(tmp_path / "scored.parquet")["db"].equals(wanted)
    found, whole = audit(card, source), audit(card, small[0])
    assert (found.cllr, found.cllr_min, found.auc) == (whole.cllr, whole.cllr_min, whole.auc)
    assert found.drift == whole.drift


@pytest.mark.parametrize(
    ("form", "order"), list(zip(FORMS, ["bad", "opened", "age", "branch", "bad"], strict=True))
)
def test_a_large_sorted_table_gives_as_good_a_model(form, order, large, loans, tmp_path):
    (table, shuffled), later = large, loans(100_000, seed=1)
    card = fit_scorecard(stored(table.sort(order), form, tmp_path), "bad", **OPTIONS)
    assert card.class_counts.tolist() == shuffled.class_counts.tolist()
    assert log_loss(card, later) == pytest.approx(log_loss(shuffled, later), rel=1e-3)
    assert card.findings.held_out.auc == pytest.approx(shuffled.findings.held_out.auc, abs=0.01)


def test_a_class_and_a_level_that_come_only_at_the_end_are_learnt(large, tmp_path):
    last = large[0][:60].with_columns(bad=pl.lit(2, pl.Int64), home=pl.lit("boat"))
    card = fit_scorecard(stored(pl.concat([large[0], last]), "parquet", tmp_path), "bad", **OPTIONS)
    assert card.class_counts[2] == 60
    assert card.score(last)["p_2"].min() > 0.5


def run_all(card, source, folder, progress):
    return {
        "learn": lambda: fit_scorecard(source, "bad", progress=progress, pairs=0, **OPTIONS),
        "score": lambda: score_file(card.scorer(), source, folder / "out.parquet", progress),
        "audit": lambda: audit(card, source, progress=progress),
    }


@pytest.mark.parametrize("job", ["learn", "score", "audit"])
@pytest.mark.parametrize("form", ["csv", "folder"])
def test_progress_moves_forward_in_many_steps(job, form, large, tmp_path):
    steps, source = [], stored(large[0][:70_000], form, tmp_path)
    run_all(large[1], source, tmp_path, lambda done, label: steps.append(done))[job]()
    assert steps == sorted(steps)
    assert len(set(steps)) > 5 and 0 <= steps[0] < 0.5 < steps[-1] <= 1


@pytest.mark.parametrize("job", ["learn", "score", "audit"])
def test_memory_does_not_grow_with_the_rows(job, large, tmp_path):
    """NumPy's arrays are traced. Keeping even one float a row would add 4.8 MB."""
    peaks = []
    for copies in range(4):
        large[0].write_parquet(tmp_path / f"{copies}.pq")
        if copies in (0, 3):
            tracemalloc.start()
            run_all(large[1], tmp_path, tmp_path.parent, None)[job]()
            peaks.append(tracemalloc.get_traced_memory()[1])
            tracemalloc.stop()
    assert peaks[1] < peaks[0] + 4.2e6


@pytest.fixture(scope="module")
def command(large, tmp_path_factory):
    """Gives the command line for a job on a table of three million rows."""
    folder = tmp_path_factory.mktemp("inputs")
    (folder / "t").mkdir()
    large[0].write_parquet(folder / "t" / "0.parquet")
    for copy in range(1, 15):
        (folder / "t" / f"{copy}.parquet").hardlink_to(folder / "t" / "0.parquet")
    large[1].save(folder / "m.json")
    jobs = {
        "score": [folder / "m.json", folder / "t", "-o"],
        "learn": [folder / "t" / "0.parquet", "--target", "bad", "--ignore", "grade", "-o"],
        "audit": [folder / "m.json", folder / "t" / "0.parquet", "--report"],
        "export": [folder / "m.json", "--sql", "duckdb", "--table", "t", "-o"],
    }
    return lambda job, output: [sys.executable, "-B", "-m", "deciban", job, *jobs[job], output]


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM], ids=lambda own: own.name)
def test_an_interrupted_run_leaves_the_earlier_output_alone(stop, command, tmp_path):
    output = tmp_path / "scored.csv"
    output.write_text("earlier")
    with subprocess.Popen(
        command("score", output),
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a shell may ignore it
    ) as process:
        while process.poll() is None and max(p.stat().st_size for p in tmp_path.iterdir()) < 1000:
            time.sleep(0.01)
        process.send_signal(stop)
        assert "Traceback" not in process.communicate()[1]
    assert process.returncode != 0
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {output.name: "earlier"}


def test_no_room_for_the_bins_between_passes_is_said_plainly(large, monkeypatch):
    class Full(io.BytesIO):
        def write(self, data):
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(local, "TemporaryFile", lambda **options: Full())
    with pytest.raises(DecibanError, match="no space left"):
        fit_scorecard(large[0], "bad", pairs=0, **OPTIONS)


@pytest.mark.parametrize(
    ("job", "name"),
    [
        ("score", "out.csv"),
        ("score", "out.parquet"),
        ("learn", "out.json"),
        ("audit", "out.md"),
        ("export", "out.sql"),
    ],
)
def test_a_full_disk_leaves_the_earlier_output_alone(job, name, command, tmp_path):
    """A limit on the size of files makes a write fail part of the way, as a full disk does."""
    (tmp_path / name).write_text("earlier")
    done = subprocess.run(
        command(job, tmp_path / name),
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500)),
    )
    assert (done.returncode, done.stderr) == (
        2,
        f"{tmp_path / name}: cannot write it: file too large\n",
    )
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {name: "earlier"}
