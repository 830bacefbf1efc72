"""Run every benchmark, or those named: `python benchmarks/run.py case learn`."""

import compileall
import os
import platform
import subprocess
import sys
from pathlib import Path

from harness import ROOT


def main(wanted):
    scripts = {
        p.stem.removeprefix("bench_"): p for p in sorted(Path(__file__).parent.glob("bench_*.py"))
    }
    if unknown := set(wanted) - set(scripts):
        sys.exit(f"unknown benchmark {', '.join(unknown)}: choose from {', '.join(scripts)}")
    # Start-up is timed as users have it, with bytecode compiled.
    compileall.compile_dir(ROOT / "src", quiet=1)
    print(
        f"Python {platform.python_version()}, {platform.machine()}, {os.cpu_count()} cores",
        flush=True,
    )
    failed = [
        name for name in wanted or scripts if subprocess.call([sys.executable, scripts[name]])
    ]
    if failed:
        sys.exit(f"did not finish: {', '.join(failed)}")


if __name__ == "__main__":
    main(sys.argv[1:])
