"""What every benchmark shares: timing, whole processes, peak memory and the table of results."""

import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SHARED = ROOT.parent / "shared" / "reference"
DECIBAN = str(Path(sys.executable).with_name("deciban"))

# A child's peak memory starts from its parent's size, so a small launcher stands between.
_LAUNCHER = """
import os, subprocess, sys, time
start = time.perf_counter()
child = subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL)
_, status, usage = os.wait4(child.pid, 0)
print(time.perf_counter() - start, usage.ru_maxrss / 1024)
sys.exit(status != 0)
"""


def best_time(call: Callable[[], object], budget: float = 1.0) -> float:
    """Seconds for one call: the best of as many rounds as fit in `budget` seconds."""
    deadline = time.perf_counter() + budget
    best, calls = float("inf"), 1
    while True:
        start = time.perf_counter()
        for _ in range(calls):
            call()
        now = time.perf_counter()
        best = min(best, (now - start) / calls)
        if now > deadline:
            return best
        calls = max(1, min(10 * calls, int(0.02 / best)))


def run_process(
    command: Sequence[object], cwd: object = None, repeats: int = 1
) -> tuple[float, float]:
    """The best wall time in seconds, and the largest peak memory in MB, of a whole process."""
    launch = [sys.executable, "-S", "-c", _LAUNCHER, *map(str, command)]
    folder = str(cwd) if cwd else None
    runs = [
        subprocess.run(launch, cwd=folder, stdout=subprocess.PIPE, check=True).stdout.split()
        for _ in range(repeats)
    ]
    return min(float(run[0]) for run in runs), max(float(run[1]) for run in runs)


def seconds(value: float) -> str:
    for unit, size in (("s", 1.0), ("ms", 1e-3)):
        if value >= size * 0.9995:
            return f"{value / size:.3g} {unit}"
    return f"{value * 1e6:.3g} µs"


def heading(title: str) -> None:
    print(f"\n### {title}\n\n| Task | deciban | Beside | Ratio | Target |\n|---|--:|---|--:|---|")


def row(task: str, ours: str, beside: str = "", ratio: str = "", target: str = "") -> None:
    print(f"| {task} | {ours} | {beside} | {ratio} | {target} |", flush=True)


def verdict(target: str, met: bool) -> str:
    return f"{target}: {'met' if met else 'MISSED'}"


def faster(task: str, ours: float, peer: str, theirs: float, at_least: float | None = None) -> None:
    """A row for how many times faster than a peer we are."""
    ratio = theirs / ours
    target = verdict(f"{at_least:g}×", ratio >= at_least) if at_least else ""
    shown = f"{ratio:,.0f}" if ratio >= 100 else f"{ratio:.3g}"
    row(task, seconds(ours), f"{peer} {seconds(theirs)}", f"{shown}× as fast", target)


def within(task: str, ours: float, base: str, theirs: float, at_most: float) -> None:
    """A row for how many times as long as a baseline we take."""
    ratio = ours / theirs
    target = verdict(f"at most {at_most:g}×", ratio <= at_most)
    row(task, seconds(ours), f"{base} {seconds(theirs)}", f"{ratio:.3g}× as long", target)


def memory(task: str, time_taken: float, megabytes: float, under: float | None = None) -> None:
    """A row for a time and its peak memory."""
    target = verdict(f"under {under:,g} MB", megabytes < under) if under else ""
    row(task, f"{seconds(time_taken)}, {megabytes:,.0f} MB", target=target)
