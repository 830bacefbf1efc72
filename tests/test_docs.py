"""Every example in the manual runs, and prints what the manual says it does."""

import doctest
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from deciban.cli import COMMANDS, deciban

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCE = re.compile(r'^```(\w+)(?: title="([^"]+)")?\n(.*?)^```$', re.MULTILINE | re.DOTALL)
LOOSE = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def has_examples(page):
    return any(
        kind in ("console", "pycon") for kind, _, _ in FENCE.findall(page.read_text("utf-8"))
    )


def run_console(text):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    for step in re.split(r"^\$ ", text.replace("\\\n", " "), flags=re.MULTILINE)[1:]:
        command, _, shown = step.partition("\n")
        done = subprocess.run(
            command,
            shell=True,
            env=os.environ | {"PATH": path, "PYTHONUTF8": "1", "COLUMNS": "100"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
        )
        printed = done.stdout + done.stderr
        assert done.returncode in ((0, 2) if shown.strip() else (0,)), f"{command}\n{printed}"
        if shown.strip():
            matches = doctest.OutputChecker().check_output(shown, printed, LOOSE)
            assert matches, f"{command}\nprinted:\n{printed}"


@pytest.mark.parametrize("page", list(filter(has_examples, PAGES)), ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "examples", "examples")
    names = {}
    for kind, title, text in FENCE.findall(page.read_text("utf-8")):
        if title:
            Path(title).write_text(text, "utf-8")
        elif kind == "console":
            run_console(text)
        elif kind == "pycon":
            test = doctest.DocTestParser().get_doctest(text, names, page.name, str(page), 0)
            assert not doctest.DocTestRunner(optionflags=LOOSE).run(test, clear_globs=False).failed
            names = test.globs


def prose(page):
    return FENCE.sub("", page.read_text("utf-8"))


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)]*)\)", prose(page)):
        target = page.parent / (name or page.name)
        assert target.exists()
        assert not anchor or anchor in anchors(target)


@pytest.mark.parametrize("name", COMMANDS)
def test_every_option_is_in_the_reference(name):
    sections = (ROOT / "docs" / "commands.md").read_text("utf-8").split("\n## ")
    shown = "".join(text for text in sections if text.startswith(("Shared", f"{name}\n")))
    flags = {flag for option in deciban.get_command(None, name).params for flag in option.opts}
    assert {flag for flag in flags if flag.startswith("--")} <= set(re.findall(r"--[\w-]+", shown))
