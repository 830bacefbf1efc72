"""The output options that commands share, and progress bars."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from pathlib import Path
from typing import Any, NamedTuple

from deciban.cli.options import as_flag, options
from deciban.core.errors import DecibanError
from deciban.core.progress import Progress
from deciban.report import Result
from deciban.report.inputs import FIGURE, JSON, PLOT, REPORT
from deciban.report.saving import (
    FIGURE_SUFFIXES,
    REPORT_SUFFIXES,
    save_figure,
    save_report,
    suffix_of,
)

json_option = options(JSON)


class Delivery(NamedTuple):
    """Where a result should go."""

    as_json: bool = False
    report: str | None = None
    plot: str | None = None
    figure: str | None = None

    def checked(self) -> "Delivery":
        """Refuse what cannot be written before the work starts, not after."""
        if self.figure and not self.plot:
            raise FIGURE.error("there is nowhere to draw it", "add " + PLOT.mention("FILE"))
        for path, suffixes in ((self.report, REPORT_SUFFIXES), (self.plot, FIGURE_SUFFIXES)):
            if path and suffix_of(path, suffixes) and not Path(path).parent.is_dir():
                raise DecibanError("cannot write it: its folder does not exist", file=path)
        return self

    def save(self, result: Result) -> None:
        """Write the files that were asked for."""
        if self.plot:
            save_figure(result.describe(), self.plot, self.figure)
        if self.report:
            save_report(result.report().spelled(as_flag), self.report)

    def emit(self, result: Result) -> None:
        """Write the files that were asked for, then print the result."""
        self.save(result)
        if self.as_json:
            sys.stdout.write(result.to_json())
        else:
            from deciban.report.terminal import show

            show(result.describe().spelled(as_flag))


def output_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add `--json`, `--report`, `--plot` and `--figure`, which arrive together as `output`."""

    @options(JSON, REPORT, PLOT, FIGURE)
    @wraps(command)
    def with_output(**values: Any) -> None:
        output = Delivery(*(values.pop(name) for name in Delivery._fields))
        command(output=output.checked(), **values)

    return with_output


@contextmanager
def progress() -> Iterator[Progress]:
    """A callback `(done_fraction, label)` that drives a bar, if there is a terminal."""
    if not sys.stderr.isatty():
        yield lambda fraction, label: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, TextColumn, TimeElapsedColumn
    from rich.progress import Progress as Bar

    parts = TextColumn("{task.description}", markup=False), BarColumn(), TimeElapsedColumn()
    console = Console(stderr=True)
    with Bar(*parts, console=console, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("", total=1)
        yield lambda fraction, label: bar.update(task, completed=fraction, description=label)
