"""Studies: time beside reading the file, and how often the 95% intervals hold the truth."""

import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from harness import DECIBAN, best_time, heading, row, run_process, seconds, within
from scipy.special import expit, ndtr

from deciban import analyse_study, pool_studies
from deciban.tables import open_table

SUBJECTS = 1_000_000
TRIALS = 400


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


def speed(folder: Path) -> None:
    heading("Studies")
    random = np.random.default_rng(0)
    frame = subjects(SUBJECTS, random)
    for task, tests in [
        ("one binary test", ["a"]),
        ("two binary tests", ["a", "b"]),
        ("a measurement", ["level"]),
        ("a score with no ties", ["score"]),
    ]:
        frame.select("ill", *tests).write_csv(path := folder / "subjects.csv")
        ours = best_time(lambda path=path, tests=tests: analyse_study(path, "ill", tests))
        within(f"A million subjects, {task}", ours, "reading", best_time(lambda p=path: read(p)), 2)
        polars = best_time(lambda path=path: pl.read_csv(path), 0.5)
        row(
            "the same",
            seconds(ours),
            f"Polars' read_csv {seconds(polars)}",
            f"{ours / polars:.3g}× as long",
        )
        options = [word for test in tests for word in ("--test", test)]
        ours, _ = run_process(
            [DECIBAN, "study", path, "--truth", "ill", *options, "--json"], None, 3
        )
        reader = [sys.executable, "-c", f"import polars; polars.read_csv({str(path)!r})"]
        within(
            "the same, as a command", ours, "Polars reading it", run_process(reader, None, 3)[0], 2
        )
    few, many = studies(10, random), studies(200, random)
    took = best_time(lambda: pool_studies(few))
    within("Pool 200 studies", best_time(lambda: pool_studies(many)), "10 studies", took, 20)
    row("Four counts", seconds(best_time(lambda: analyse_study(tp=67, fn=7, fp=20, tn=64))))
    command = [DECIBAN, "study", "--tp=67", "--fn=7", "--fp=20", "--tn=64"]
    row("Four counts, as a command", seconds(run_process(command, None, 3)[0]))


def share(task: str, hits: list[bool]) -> None:
    print(f"| {task} | {np.mean(hits):.1%} |", flush=True)


def pooled_coverage(random: np.random.Generator) -> None:
    for size, spread in [(3, 0.6), (5, 0.2), (5, 0.6), (10, 0.2), (10, 0.6), (30, 0.6)]:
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


def single_coverage(random: np.random.Generator, size: int) -> None:
    """Two tests that are independent within each group, and a binormal score."""
    ill = np.arange(2 * size) < size
    expected = 10 * (0.8 * np.log10(0.8 / 0.2) + 0.2 * np.log10(0.2 / 0.8))
    hits: dict[str, list[bool]] = {}
    for _ in range(TRIALS):
        a, b = random.random((2, 2 * size)) < np.where(ill, 0.8, 0.2)
        data = {"ill": ill, "a": a, "b": b, "x": random.normal(1.5 * ill)}
        paired, scored = analyse_study(data, "ill", ["a", "b"]), analyse_study(data, "ill", "x")
        for name, is_held in {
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
    print(
        f"\n### Coverage in {TRIALS} simulated studies\n\n| Interval | Holds the truth |\n|---|--:|"
    )
    random = np.random.default_rng(1)
    for size in (30, 300):
        single_coverage(random, size)
    pooled_coverage(random)


if __name__ == "__main__":
    main()
