"""Each stated limit, at it and past it, as whole commands under caps on memory and time.

At the limit a command must finish. Past it, it must refuse quickly or, where the limit only changes
the method, finish too. Arguments pick the limits whose names hold them. POSIX only.

Three are not tried here: the page's undo, PostgreSQL's columns and the version of Spark.
"""

import os
import resource
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import chdir
from pathlib import Path
from typing import NamedTuple

from harness import DECIBAN, heading, row, seconds, verdict
from limits import FINISHES, REFUSES, cases, experiments, models, page, studies

CAP_GB, CAP_SECONDS = 4, 180
HERE = str(Path(__file__).resolve().parent)


class Outcome(NamedTuple):
    status: int
    took: float
    output: str

    def __str__(self):
        how = {FINISHES: "", REFUSES: "refused in "}.get(self.status, f"exit {self.status} in ")
        return how + seconds(self.took)


def capped(arguments):
    start = time.perf_counter()
    with subprocess.Popen(
        arguments if arguments[0] == sys.executable else [DECIBAN, *arguments],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        env=os.environ | {"PYTHONPATH": HERE},
        start_new_session=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (CAP_GB << 30,) * 2),
    ) as process:
        try:
            output = process.communicate(timeout=CAP_SECONDS)[0]
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)  # with any server that it started
            output = "out of time"
    return Outcome(process.returncode, time.perf_counter() - start, " ".join(output.split()))


def attempt(limit):
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        at, past = capped(limit.command(limit.at)), capped(limit.command(limit.past))
    is_quick = past.status == FINISHES or past.took < limit.quick_seconds
    is_met = (at.status, past.status) == limit.statuses and is_quick and limit.says in past.output
    row(
        f"{limit.name}: {limit.at:,}", at, f"{limit.past:,}: {past}", target=verdict("both", is_met)
    )
    if not is_met:
        print(f"At: {at.output[-300:]}\nPast: {past.output[-300:]}", file=sys.stderr, flush=True)


def main(wanted):
    heading(f"At each limit, within {CAP_GB} GB and {CAP_SECONDS} s")
    for job in (cases, studies, models, experiments, page):
        for limit in job.LIMITS:
            if not wanted or any(word in limit.name for word in wanted):
                attempt(limit)


if __name__ == "__main__":
    main(sys.argv[1:])
