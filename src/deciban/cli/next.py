import click

from deciban.case.inputs import ASK, CLAIM, PATHWAY, PRIOR, RESULTS, TARGET, VARY
from deciban.cli import cases
from deciban.cli.options import given, options
from deciban.cli.output import Delivery, output_options
from deciban.cli.paths import READ, Guarded


@click.command(cls=Guarded)
@click.argument("case", type=READ)
@options(RESULTS, ASK, PRIOR, PATHWAY, CLAIM, TARGET, VARY)
@output_options
def next(
    case: str,
    results: tuple[str, ...],
    ask: str | None,
    prior: str | None,
    vary: str | None,
    output: Delivery,
    **aim: str,
) -> None:
    """Find the best strategy: which tests to do, in what order, and when to act.

    Figures: strategy, worth, tornado, line, prior, orders, waterfall, nomogram; with --vary, sweep.
    """
    loaded = cases.open_case(case, prior, ask)
    seen = cases.observed(results, loaded)
    output.emit(loaded.next_steps(seen, **given(aim)) if vary is None else loaded.vary(vary, seen))
