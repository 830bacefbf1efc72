"""Studies: time beside reading the file and beside lme4, calibration beside lir, and coverage."""

import shutil
import subprocess
import sys
import tempfile
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import polars as pl
from harness import DECIBAN, best_time, faster, heading, row, run_process, seconds, within
from scipy.special import expit, ndtr

from deciban import analyse_study, estimate_prevalence, pool_studies, study_size
from deciban.tables import open_table

SUBJECTS = 1_000_000
TRIALS = 200


def subjects(size: int, random: np.random.Generator) -> pl.DataFrame:
    ill, shared = random.random(size) < 0.3, random.normal(size=size)
    a, b = (shared + 1.5 * ill + random.normal(size=size) for _ in range(2))
    words = pl.Series(["negative", "positive"])
    return pl.DataFrame(
        {
            "id": np.arange(size),
            "ill": pl.Series(["no", "yes"]).gather(ill * 1),
            "a": words.gather((a > 1) * 1),
            "b": words.gather((b > 1) * 1),
            "level": np.exp(a).round(2),
            "score": b.round(8),
        }
    )


def studies(size: int, random: np.random.Generator, spread: float = 0.6) -> dict[str, np.ndarray]:
    sensitivity, specificity = rates(size, random, spread)
    ill, well = random.integers(30, 200, size), random.integers(60, 600, size)
    tp, tn = random.binomial(ill, sensitivity), random.binomial(well, specificity)
    return {"tp": tp, "fn": ill - tp, "fp": well - tn, "tn": tn}


def rates(size: int, random: np.random.Generator, spread: float) -> np.ndarray:
    between = spread**2 * np.array([[1, -0.5], [-0.5, 1]])
    return expit(random.multivariate_normal([1.4, 1.7], between, size)).T


def read(path: Path) -> None:
    table = open_table(path)
    batch = table.read()
    for name, kind in table.kinds().items():
        (batch.numbers if kind == "number" else batch.categories)(name)


GLMER = """
suppressMessages(library(lme4))
d <- read.csv(commandArgs(TRUE)[1])
k <- nrow(d)
long <- data.frame(study = rep(1:k, 2), sens = rep(1:0, each = k), spec = rep(0:1, each = k),
                   right = c(d$tp, d$tn), wrong = c(d$fn, d$fp))
fit <- function() glmer(cbind(right, wrong) ~ 0 + sens + spec + (0 + sens + spec | study),
                        long, binomial)
cat(min(replicate(5, system.time(fit())[["elapsed"]])), plogis(fixef(fit())))
"""


def pooling_speed(data: dict[str, np.ndarray], path: Path) -> None:
    """lme4 is timed on its fit alone, and deciban on reading, fitting and every interval."""
    pl.DataFrame(data).write_csv(path)
    task, ours = f"Pool {len(data['tp'])} studies", best_time(lambda: pool_studies(path))
    if not shutil.which("Rscript"):
        row(task, seconds(ours), "lme4 was not run: it needs Rscript")
        return
    script = path.with_suffix(".R")
    script.write_text(GLMER)
    theirs, *rates = map(float, subprocess.check_output(["Rscript", script, path]).split())
    assert np.allclose([rate.value for rate in pool_studies(path).summary[:2]], rates, atol=2e-3)
    faster(task, ours, "lme4's glmer", theirs, 2)


def calibration(random: np.random.Generator) -> None:
    """Mean Cllr on new scores, over 30 training sets."""
    from lir.algorithms.bayeserror import elub
    from lir.algorithms.logistic_regression import LogitCalibrator

    print("\n### Cllr on new scores\n")
    print("| Scores | deciban | lir's logistic | the same, within its bounds |\n|---|--:|--:|--:|")
    shapes = {"normal": np.positive, "skewed": np.exp}
    for (name, shape), gap, size in product(shapes.items(), (2, 3.5), (200, 2000)):
        same, new_same = np.arange(size) % 2, np.arange(20_000) % 2
        costs = []
        for _ in range(30):
            old, new = (shape(random.normal(gap * labels)) for labels in (same, new_same))
            curve = analyse_study({"same": same, "x": old}, "same", "x").tests["x"].curve
            peer = LogitCalibrator().fit(old, same)
            bans = peer.transform(new)
            bounded = np.clip(bans, *elub(peer.transform(old), same))
            nats = np.array([curve.nats(new), np.log(10) * bans, np.log(10) * bounded])
            costs.append(np.logaddexp(0, (1 - 2 * new_same) * nats).mean(axis=1) / np.log(2))
        cells = " | ".join(f"{cost:.4f}" for cost in np.mean(costs, axis=0))
        print(f"| {size:,} {name}, {gap} sd apart | {cells} |", flush=True)


def large_study(task: str, frame: pl.DataFrame, tests: list[str], path: Path) -> None:
    frame.select("ill", *tests).write_csv(path)
    ours = best_time(lambda: analyse_study(path, "ill", tests))
    within(task, ours, "reading", best_time(lambda: read(path)), 2)
    options = [word for test in tests for word in ("--test", test)]
    ours, _ = run_process([DECIBAN, "study", path, "--truth", "ill", *options, "--json"], None, 3)
    reader = [sys.executable, "-c", f"import polars; polars.read_csv({str(path)!r})"]
    within("the same, as a command", ours, "Polars reading it", run_process(reader, None, 3)[0], 2)


def growth(random: np.random.Generator) -> None:
    """Each feature on a table in memory, with the case that it makes, at three sizes."""
    print("\n### Growth\n\n| Task | Small | Large | Ten times that |\n|---|--:|--:|--:|")
    frames = [subjects(size, random) for size in (300, 100_000, 1_000_000)]
    unverified = pl.when((pl.col("a") == "positive") | (pl.col("id") % 2 == 0)).then("ill")
    for task, call in {
        "A score": lambda f: analyse_study(f, "ill", "score"),
        "A required sensitivity": lambda f: analyse_study(f, "ill", "score", min_sensitivity=0.9),
        "Two scores compared": lambda f: analyse_study(f, "ill", ["level", "score"]),
        "Three tests": lambda f: analyse_study(f, "ill", ["a", "b", "level"]),
        "Subgroups": lambda f: analyse_study(f, "ill", "score", by="b"),
        "Partly verified": lambda f: analyse_study(f.with_columns(unverified), "ill", "a"),
    }.items():
        times = [best_time(lambda f=f, call=call: call(f).to_case(), 0.2) for f in frames]
        print(f"| {task}: 300 to a million subjects | {' | '.join(map(seconds, times))} |")
    reviews = [studies(n, random) | {"year": np.arange(n) % 2} for n in (20, 1000, 10_000)]
    for task, options in {
        "Pooled": {},
        "Pooled by group": {"by": "year"},
        "A trend": {"covariate": "year"},
        "Reitsma's model": {"model": "normal"},
    }.items():
        times = [best_time(lambda d=d, o=options: pool_studies(d, **o), 0.2) for d in reviews]
        print(f"| {task}: 20 to 10,000 studies | {' | '.join(map(seconds, times))} |")


def speed(folder: Path) -> None:
    heading("Studies")
    random, path = np.random.default_rng(0), folder / "table.csv"
    frame = subjects(SUBJECTS, random)
    for task, tests in [
        ("one binary test", ["a"]),
        ("two binary tests", ["a", "b"]),
        ("a measurement", ["level"]),
        ("a score with no ties", ["score"]),
    ]:
        large_study(f"A million subjects, {task}", frame, tests, path)
    for size in (10, 200):
        pooling_speed(studies(size, random), path)
    row("the same, as a command", seconds(run_process([DECIBAN, "pool", path], None, 3)[0]))
    rates = {"sensitivity": "90 of 100", "specificity": "95%"}
    for task, name, call, given in [
        ("Four counts", "study", analyse_study, {"tp": 67, "fn": 7, "fp": 20, "tn": 64}),
        ("A prevalence", "prevalence", estimate_prevalence, {"positive": "150 of 1000", **rates}),
        ("A study's size", "size", study_size, {"prevalence": "20%", **rates}),
    ]:
        row(task, seconds(best_time(partial(call, **given), 0.2)))
        command = [DECIBAN, name, *(f"--{option}={value}" for option, value in given.items())]
        row("the same, as a command", seconds(run_process(command, None, 3)[0]))


def share(task: str, hits: list[bool]) -> None:
    print(f"| {task} | {np.mean(hits):.1%} |", flush=True)


def pooled_coverage(random: np.random.Generator) -> None:
    for size, spread in [(2, 0.6), (3, 1.0), (5, 0.2), (5, 0.6), (10, 0.6), (30, 0.6)]:
        average, new = [], []
        for _ in range(TRIALS):
            pooled = pool_studies(studies(size, random, spread))
            average.append(not pooled.summary.lr_positive.excludes(expit(1.4) / expit(-1.7)))
            sensitivity, specificity = rates(200, random, spread)
            _, low, high = pooled.prediction.lr_positive.numbers()
            ratios = sensitivity / (1 - specificity)
            new.append(np.mean((low <= ratios) & (ratios <= high)))
        share(f"{size} studies, sd {spread}: LR+ of the average study", average)
        share(f"{size} studies, sd {spread}: LR+ of a new setting", new)


def difference_coverage(random: np.random.Generator) -> None:
    for first, second in [(3, 4), (6, 15)]:
        hits = []
        for _ in range(TRIALS):
            data = studies(first + second, random) | {"group": ["a"] * first + ["b"] * second}
            hits.append(pool_studies(data, by="group").differences.p_value >= 0.05)
        share(f"{first} and {second} studies: no difference claimed", hits)


def single_coverage(random: np.random.Generator, size: int) -> None:
    """Two tests that are independent within each group, and a binormal score."""
    ill = np.arange(2 * size) < size
    expected = 10 * (0.8 * np.log10(0.8 / 0.2) + 0.2 * np.log10(0.2 / 0.8))
    hits: dict[str, list[bool]] = {}
    for _ in range(TRIALS):
        a, b = random.random((2, 2 * size)) < np.where(ill, 0.8, 0.2)
        data = {"ill": ill, "a": a, "b": b, "x": random.normal(1.5 * ill)}
        paired, scored = analyse_study(data, "ill", ["a", "b"]), analyse_study(data, "ill", "x")
        cut, verified = scored.tests["x"].roc, a | (random.random(2 * size) < 0.4)
        partial = analyse_study({"ill": np.where(verified, ill, np.nan), "a": a}, "ill", "a")
        corrected, curve = partial.tests["a"].accuracy.sensitivity, scored.tests["x"].curve
        at_cut = ndtr(1.5 - cut.cutoff)
        for name, is_held in {
            "sensitivity, 40% of negatives verified": not corrected.excludes(0.8),
            "sensitivity at the chosen cut-off": not cut.at_cutoff.sensitivity.excludes(at_cut),
            "the curve at a high value": not curve.at(2).excludes(18.75 / np.log(10)),
            "the curve beyond its bounds": not curve.at(6).excludes(78.75 / np.log(10)),
            "expected weight": not paired.tests["a"].expected_db.excludes(expected),
            "AUC": not scored.tests["x"].roc.auc.excludes(ndtr(1.5 / np.sqrt(2))),
            "excess of two positives": not paired.joint[0].overcount_db.excludes(0),
            "no double counting claimed": not any(cell.is_clear for cell in paired.joint),
        }.items():
            hits.setdefault(name, []).append(is_held)
    for name, found in hits.items():
        share(f"{size} a group: {name}", found)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        speed(Path(folder))
    growth(np.random.default_rng(3))
    calibration(np.random.default_rng(2))
    print(
        f"\n### Coverage in {TRIALS} simulated studies\n\n| Interval | Holds the truth |\n|---|--:|"
    )
    random = np.random.default_rng(1)
    for size in (30, 300):
        single_coverage(random, size)
    pooled_coverage(random)
    difference_coverage(random)


if __name__ == "__main__":
    main()
