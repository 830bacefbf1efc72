"""Commands that reach each stated limit. Each builder writes its files to the current folder."""

import sys
from collections.abc import Callable
from typing import NamedTuple

FINISHES, REFUSES = 0, 2


class Limit(NamedTuple):
    name: str
    command: Callable[[float], list[str]]
    """The arguments of `deciban` for a size, or a whole command that starts with Python."""
    at: float
    past: float
    says: str = ""
    """What the output holds past the limit, so that no other refusal will do."""
    statuses: tuple[int, int] = FINISHES, REFUSES
    quick_seconds: float = 10


def soft(name, command, at, past, says=""):
    """A limit past which the work is done in another way, and not refused."""
    return Limit(name, command, at, past, says, (FINISHES, FINISHES))


def script(function, *arguments):
    """A command that calls one of these modules' functions, and ends as `deciban` would."""
    module, name = function.__module__, function.__name__
    lines = [
        f"import sys, deciban, {module}",
        f"try: {module}.{name}(*{arguments!r})",
        f"except deciban.DecibanError as error: print(error); sys.exit({REFUSES})",
    ]
    return [sys.executable, "-c", "\n".join(lines)]
