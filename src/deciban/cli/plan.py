"""`deciban plan`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from deciban.cli.common import FigureOption, JsonOption, PlotOption, ReportOption, emit, progress

_FAMILIES = "bernoulli, poisson, exponential, normal, categorical, mean or two-arm."


def _option(name: str, metavar: str, panel: str, text: str) -> Any:
    return typer.Option(name, metavar=metavar, help=text, rich_help_panel=panel)


Text = str | None
WHAT, WHEN = "What to test", "When to stop"


def plan(
    family: Annotated[str, typer.Argument(metavar="FAMILY", help=_FAMILIES)],
    h0: Annotated[
        Text,
        _option("--h0", "X", WHAT, "The rate, mean or shares if nothing has changed (two-arm: A)."),
    ] = None,
    h1: Annotated[
        Text,
        _option("--h1", "X", WHAT, "The change to detect; leave it out if unknown (two-arm: B)."),
    ] = None,
    sigma: Annotated[Text, _option("--sigma", "S", WHAT, "The standard deviation.")] = None,
    span: Annotated[
        Text, _option("--range", "'A to B'", WHAT, "For mean: the least and most a value can be.")
    ] = None,
    share: Annotated[
        Text, _option("--share", "P", WHAT, "For two-arm: B's share of units. Default 50%.")
    ] = None,
    alpha: Annotated[
        Text, _option("--alpha", "P", WHEN, "The chance of a false alarm. Default 5%.")
    ] = None,
    beta: Annotated[
        Text, _option("--beta", "P", WHEN, "The chance of missing h1. Default 20%.")
    ] = None,
    upper: Annotated[Text, _option("--upper", "DB", WHEN, "Stop for h1 at this weight.")] = None,
    lower: Annotated[Text, _option("--lower", "DB", WHEN, "Stop for h0 at this weight.")] = None,
    prior: Annotated[Text, _option("--prior", "P", WHEN, "The probability of h1 at first.")] = None,
    posterior: Annotated[
        Text, _option("--posterior", "P", WHEN, "Stop once this sure of a hypothesis.")
    ] = None,
    closed: Annotated[
        bool,
        typer.Option(
            "--closed", help="Barriers that meet, for the best worst case.", rich_help_panel=WHEN
        ),
    ] = False,
    max_n: Annotated[Text, _option("--max-n", "N", WHEN, "The most observations.")] = None,
    output: Annotated[
        Path | None,
        typer.Option(
            "-o", "--output", metavar="FILE", help="Save it for watch.", rich_help_panel="Output"
        ),
    ] = None,
    as_json: JsonOption = False,
    report: ReportOption = None,
    plot: PlotOption = None,
    figure: FigureOption = None,
) -> None:
    """Plan a test that stops as soon as the evidence is decisive.

    Figures: walks, lengths, verdicts.
    """
    from deciban import sequential

    with progress() as advance:
        advance(0, "Setting the barriers")
        made = sequential.plan(
            family, h0, h1, alpha=alpha, beta=beta, upper=upper, lower=lower, prior=prior,
            posterior=posterior, closed=closed, max_n=max_n, sigma=sigma, range=span, share=share,
        )  # fmt: skip
        if output:
            made.save(output)
        advance(0.3, "Working out what to expect")
        made.data()
    emit(made, as_json, report, plot, figure)
