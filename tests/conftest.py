import json
import os
import shlex
from dataclasses import dataclass

import pytest
from hypothesis import HealthCheck, settings

from deciban.cli import run

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.load_profile("seeded")


@dataclass
class Outcome:
    code: int
    out: str
    err: str

    def json(self):
        assert self.code == 0, self.err
        return json.loads(self.out, parse_constant=lambda word: pytest.fail(f"bare {word}"))


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """Run `deciban LINE` in this process, in an empty folder: `cli("weigh a.yaml").json()`."""
    monkeypatch.chdir(tmp_path)

    def call(line):
        with pytest.raises(SystemExit) as stop:
            run(shlex.split(line))
        return Outcome(stop.value.code or 0, *capsys.readouterr())

    return call


@pytest.fixture(scope="session")
def require():
    """`require(found, reason)` skips when a system program is missing, but fails in CI."""

    def check(found, reason):
        if not found:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
        return found

    return check
