from typing import Annotated

import typer

from deciban.cli import cases
from deciban.cli.common import FigureOption, JsonOption, PlotOption, ReportOption, emit
from deciban.errors import DecibanError


def screen(
    case: cases.OptionalCaseArgument = None,
    prevalence: Annotated[
        str | None,
        typer.Option(
            "--prevalence", "--prior", metavar="P", help="The share who have the condition."
        ),
    ] = None,
    sensitivity: cases.SensitivityOption = None,
    specificity: cases.SpecificityOption = None,
    observe: cases.ObserveOption = None,
    population: Annotated[
        str | None,
        typer.Option(
            metavar="N", help="How many are screened. By default, enough to fill every group."
        ),
    ] = None,
    target_ppv: Annotated[
        str | None,
        typer.Option(
            metavar="P", help="Find the specificity that makes this share of positives true."
        ),
    ] = None,
    cost: Annotated[str | None, typer.Option(metavar="X", help="The cost of one test.")] = None,
    cost_per_nine: Annotated[
        str | None,
        typer.Option(metavar="FACTOR", help="How many times dearer a test with one more nine is."),
    ] = None,
    as_json: JsonOption = False,
    report: ReportOption = None,
    plot: PlotOption = None,
    figure: FigureOption = None,
) -> None:
    """Count what screening a population finds, misses and gets wrong.

    With a case, its open tests are stages, each on the last one's positives.
    Figures: tree, icons, square, predictive.
    """
    import deciban.case

    loaded = None if case is None else cases.open_case(case)
    if observe and not loaded:
        raise DecibanError(
            "there is no case to observe", hint="give a case file", field="--observe"
        )
    screening = deciban.case.screen(
        loaded,
        prevalence=prevalence,
        sensitivity=sensitivity,
        specificity=specificity,
        results=cases.observed(observe, loaded) if loaded else None,
        population=population,
        target_ppv=target_ppv,
        cost=cost,
        cost_per_nine=cost_per_nine,
    )
    emit(screening, as_json, report, plot, figure)
