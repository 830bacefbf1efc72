"""Options and output that every command shares."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from deciban.errors import DecibanError
from deciban.report import Result
from deciban.report.result import FIGURE_SUFFIXES, REPORT_SUFFIXES, suffix_of


def _checked(suffixes: tuple[str, ...]) -> Callable[[Path | None], Path | None]:
    """Refuse a path that cannot be written before the work starts, not after."""

    def check(path: Path | None) -> Path | None:
        if path is not None:
            suffix_of(path, suffixes)
            if not path.parent.is_dir():
                raise DecibanError("cannot write it: its folder does not exist", file=path)
        return path

    return check


JsonOption = Annotated[
    bool, typer.Option("--json", help="Print one JSON object.", rich_help_panel="Output")
]
ReportOption = Annotated[
    Path | None,
    typer.Option(
        "--report",
        metavar="FILE",
        help="Write a report: .html or .md.",
        callback=_checked(REPORT_SUFFIXES),
        rich_help_panel="Output",
    ),
]
PlotOption = Annotated[
    Path | None,
    typer.Option(
        "--plot",
        metavar="FILE",
        help="Draw a figure: .svg, .png or .pdf.",
        callback=_checked(FIGURE_SUFFIXES),
        rich_help_panel="Output",
    ),
]
FigureOption = Annotated[
    str | None,
    typer.Option(
        "--figure", metavar="KIND", help="Which figure --plot draws.", rich_help_panel="Output"
    ),
]


def emit(
    result: Result,
    as_json: bool = False,
    report: Path | None = None,
    plot: Path | None = None,
    figure: str | None = None,
) -> None:
    """Write the files that were asked for, then print the result."""
    if figure and not plot:
        raise DecibanError("there is nowhere to draw it", hint="add --plot FILE", field="--figure")
    if plot:
        result.save_figure(plot, figure)
    if report:
        result.save_report(report)
    if as_json:
        sys.stdout.write(result.to_json())
    else:
        from deciban.report.terminal import show

        show(result.describe())


@contextmanager
def progress() -> Iterator[Callable[[float, str], None]]:
    """A callback `(done_fraction, label)` that drives a bar, if there is a terminal."""
    if not sys.stderr.isatty():
        yield lambda fraction, label: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    parts = TextColumn("{task.description}", markup=False), BarColumn(), TimeElapsedColumn()
    console = Console(stderr=True)
    with Progress(*parts, console=console, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("", total=1)
        yield lambda fraction, label: bar.update(task, completed=fraction, description=label)
