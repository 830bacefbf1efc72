from typing import Annotated

import typer

from deciban.cli import cases
from deciban.cli.common import FigureOption, JsonOption, PlotOption, ReportOption, emit


def next(
    case: cases.CaseArgument,
    observe: cases.ObserveOption = None,
    prior: cases.PriorOption = None,
    claim: Annotated[
        str | None,
        typer.Option(metavar="HYPOTHESIS", help="What is to be shown. By default, the first."),
    ] = None,
    target: Annotated[
        str, typer.Option(metavar="P", help="The probability that would settle the question.")
    ] = "95%",
    as_json: JsonOption = False,
    report: ReportOption = None,
    plot: PlotOption = None,
    figure: FigureOption = None,
) -> None:
    """Say what to do now, and which test is worth doing next.

    Figures: worth, line, prior, orders, waterfall, nomogram.
    """
    loaded = cases.open_case(case, prior)
    steps = loaded.next_steps(cases.observed(observe, loaded), claim=claim, target=target)
    emit(steps, as_json, report, plot, figure)
