from typing import Any

import click

from deciban.case.inputs import (
    ASK,
    COST,
    COST_PER_NINE,
    POPULATION,
    PREVALENCE,
    RESULTS,
    SENSITIVITY,
    SPECIFICITY,
    TARGET_PPV,
)
from deciban.cli import cases
from deciban.cli.options import options
from deciban.cli.output import Delivery, output_options
from deciban.cli.paths import READ, Guarded


@click.command(cls=Guarded)
@click.argument("case", type=READ, required=False)
@click.option("--prevalence", "--prior", metavar=PREVALENCE.metavar, help=PREVALENCE.help)
@options(SENSITIVITY, SPECIFICITY, RESULTS, ASK, POPULATION, TARGET_PPV, COST, COST_PER_NINE)
@output_options
def screen(
    case: str | None, results: tuple[str, ...], ask: str | None, output: Delivery, **rest: Any
) -> None:
    """Count what screening a population finds, misses and gets wrong.

    With a CASE, its open tests are stages, each on the last one's positives.

    Figures: tree, icons, square, predictive.
    """
    import deciban.case

    loaded = None if case is None else cases.open_case(case, ask=ask)
    if results and not loaded:
        raise RESULTS.error("there is no case to observe", "give a case file")
    if ask and not loaded:
        raise ASK.error("there is no case to ask of", "give a case file")
    seen = cases.observed(results, loaded) if loaded else None
    output.emit(deciban.case.screen(loaded, results=seen, **rest))
