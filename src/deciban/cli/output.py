"""The output options that commands share, and progress bars."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from pathlib import Path
from typing import Any, NamedTuple

import click

from deciban.errors import DecibanError
from deciban.report import Result
from deciban.report.result import FIGURE_SUFFIXES, REPORT_SUFFIXES, suffix_of

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")


class Output(NamedTuple):
    """Where a result should go."""

    as_json: bool = False
    report: str | None = None
    plot: str | None = None
    figure: str | None = None

    def checked(self) -> "Output":
        """Refuse what cannot be written before the work starts, not after."""
        if self.figure and not self.plot:
            hint = "add --plot FILE"
            raise DecibanError("there is nowhere to draw it", hint=hint, field="--figure")
        for path, suffixes in ((self.report, REPORT_SUFFIXES), (self.plot, FIGURE_SUFFIXES)):
            if path and suffix_of(path, suffixes) and not Path(path).parent.is_dir():
                raise DecibanError("cannot write it: its folder does not exist", file=path)
        return self

    def emit(self, result: Result) -> None:
        """Write the files that were asked for, then print the result."""
        if self.plot:
            result.save_figure(self.plot, self.figure)
        if self.report:
            result.save_report(self.report)
        if self.as_json:
            sys.stdout.write(result.to_json())
        else:
            from deciban.report.terminal import show

            show(result.describe())


def output_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add `--json`, `--report`, `--plot` and `--figure`, which arrive together as `output`."""

    @json_option
    @click.option("--report", metavar="FILE", help="Write a report: .html or .md.")
    @click.option("--plot", metavar="FILE", help="Draw a figure: .svg, .png or .pdf.")
    @click.option("--figure", metavar="KIND", help="Which figure --plot draws.")
    @wraps(command)
    def with_output(**options: Any) -> None:
        output = Output(*(options.pop(name) for name in Output._fields))
        command(output=output.checked(), **options)

    return with_output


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
