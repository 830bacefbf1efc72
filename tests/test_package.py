"""The package as a stranger gets it."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import deciban

ROOT = Path(__file__).parent.parent


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, encoding="utf-8", **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_every_public_name_loads():
    assert all(getattr(deciban, name) is not None for name in dir(deciban))


@pytest.mark.parametrize("example", ["screening", "coronary"])
def test_weighing_imports_nothing_heavy(example):
    script = f"""
import atexit, sys
from deciban.cli import run
atexit.register(lambda: print("modules:", *sys.modules))
run(["weigh", {str(ROOT / "examples" / f"{example}.yaml")!r}])
"""
    modules = set(run(sys.executable, "-c", script).rpartition("modules:")[2].split())
    assert "numpy" in modules
    assert not modules & {"scipy", "polars", "pyarrow", "pandas", "sklearn", "vl_convert", "jinja2"}


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_weighs_and_draws(source, tmp_path, require):
    pip, site = [sys.executable, "-m", "pip"], tmp_path / "site"
    offline = ["--no-deps", "--no-build-isolation", "--no-index"]
    if source == "wheel":
        run(*pip, "wheel", *offline, "-w", tmp_path, ROOT)
        (target,) = tmp_path.glob("*.whl")
    else:
        require(shutil.which("git") and (ROOT / ".git").exists(), "needs git and a checkout")
        target = f"git+{ROOT.resolve().as_uri()}"
    run(*pip, "install", *offline, "--target", site, target)
    there = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(site), "PYTHONUTF8": "1"}}
    home = run(sys.executable, "-c", "import deciban; print(deciban.__file__)", **there)
    assert home.startswith(str(site)) and (site / "deciban" / "py.typed").exists()
    command = [sys.executable, "-m", "deciban"]
    case = run(*command, "example", "mammogram", **there)
    answer = run(
        *command, "weigh", "-", "--plot", "a.png", "--report", "a.html", input=case, **there
    )
    assert "9.2%" in answer
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")
