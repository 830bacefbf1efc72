"""`deciban watch`."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from deciban.cli.common import FigureOption, JsonOption, PlotOption, ReportOption, emit
from deciban.files import refuse_overwrite

if TYPE_CHECKING:
    from deciban.sequential import Monitor


def _column(name: str, text: str) -> Any:
    return typer.Option(name, metavar="COLUMN", help=text)


def watch(
    plan: Annotated[Path, typer.Argument(metavar="PLAN", help="A file from `deciban plan -o`.")],
    data: Annotated[
        str | None,
        typer.Argument(metavar="DATA", help="A table in order of time, or - for a pipe."),
    ] = None,
    column: Annotated[str | None, _column("--column", "The observations.")] = None,
    arm: Annotated[str | None, _column("--arm", "For two arms: each unit's arm.")] = None,
    control: Annotated[
        str | None, typer.Option(metavar="LABEL", help="Which label is arm A.")
    ] = None,
    trials: Annotated[
        str | None, _column("--trials", "For batched counts: the trials or exposure.")
    ] = None,
    unit: Annotated[str | None, _column("--id", "Refuse a unit that appears twice.")] = None,
    prior: Annotated[
        str | None, typer.Option(metavar="P", help="The probability of h1 at first.")
    ] = None,
    state: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Carry the test on across runs.")
    ] = None,
    append: Annotated[
        bool, typer.Option("--append", help="DATA holds only rows that the state has not seen.")
    ] = False,
    as_json: JsonOption = False,
    report: ReportOption = None,
    plot: PlotOption = None,
    figure: FigureOption = None,
) -> None:
    """Weigh observations as they come, and say when to stop.

    Figure: walk.
    """
    from deciban.sequential import watching

    for output in (report, plot):
        refuse_overwrite(output, plan, data, state)
    refuse_overwrite(state, plan)
    source = "-" if data is None and not sys.stdin.isatty() else data
    with _display() as live:
        outcome = watching.watch(
            plan, source, column=column, arm=arm, control=control, trials=trials, id=unit,
            prior=prior, state=state, append=append, live=live,
        )  # fmt: skip
    emit(outcome, as_json, report, plot, figure)


@contextmanager
def _display() -> Iterator["Callable[[Monitor], None] | None"]:
    """A gauge that follows the weight, if there is a terminal."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.live import Live
    from rich.text import Text

    from deciban.sequential.wording.outcomes import gauge

    console = Console(stderr=True)
    with Live(console=console, transient=True, auto_refresh=False, redirect_stdout=False) as live:
        width = max(min(console.width - 32, 41), 5)
        yield lambda monitor: live.update(Text(gauge(monitor, width)), refresh=True)
