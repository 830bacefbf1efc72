import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import click

from deciban.cli.options import given, options
from deciban.cli.output import Delivery, output_options
from deciban.cli.paths import READ, Guarded
from deciban.sequential.inputs import APPEND, LAYOUT, LOOK_NOW, PAST_FUTILITY, PRIOR, STATE
from deciban.tables.inputs import READING

if TYPE_CHECKING:
    from deciban.sequential import Monitor


@click.command(cls=Guarded)
@click.argument("plan", type=READ)
@click.argument("data", type=READ, required=False)
@options(*LAYOUT, PRIOR, STATE, APPEND, LOOK_NOW, PAST_FUTILITY, *READING)
@output_options
def watch(plan: str, data: str | None, output: Delivery, **values: Any) -> None:
    """Weigh observations as they come, and say when to stop.

    PLAN is a file from `deciban plan -o`. DATA is a table, or - for a pipe.

    Figures: walk.
    """
    from deciban.sequential import api

    source = "-" if data is None and not sys.stdin.isatty() else data
    with _display() as live:
        outcome = api.watch(plan, source, live=live, **given(values))
    output.emit(outcome)


@contextmanager
def _display() -> Iterator["Callable[[Monitor], None] | None"]:
    """A gauge that follows the weight, if there is a terminal."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.live import Live
    from rich.text import Text

    from deciban.sequential.describe.watched import gauge

    console = Console(stderr=True)
    with Live(console=console, transient=True, auto_refresh=False, redirect_stdout=False) as live:
        width = max(min(console.width - 32, 41), 5)
        yield lambda monitor: live.update(Text(gauge(monitor, width)), refresh=True)
