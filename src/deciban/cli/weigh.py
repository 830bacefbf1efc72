from typing import Any

import click

from deciban.case.inputs import (
    ASK,
    COURT,
    LR,
    PRIOR,
    RESULT,
    RESULTS,
    SENSITIVITY,
    SPECIFICITY,
    VARY,
    VERBAL_SCALE,
)
from deciban.cli import cases
from deciban.cli.options import given, options
from deciban.cli.output import Delivery, output_options
from deciban.cli.paths import READ, Guarded
from deciban.core.errors import DecibanError, located
from deciban.core.inputs import read_pairs


@click.command(cls=Guarded)
@click.argument("case", type=READ, required=False)
@options(RESULTS, ASK, PRIOR, SENSITIVITY, SPECIFICITY, RESULT, LR, VERBAL_SCALE, COURT, VARY)
@output_options
def weigh(
    case: str | None,
    results: tuple[str, ...],
    ask: str | None,
    prior: str | None,
    lr: tuple[str, ...],
    verbal_scale: tuple[str, ...],
    court: bool,
    vary: str | None,
    output: Delivery,
    **test: object,
) -> None:
    """Weigh a case, from a file or from options.

    CASE is a YAML or JSON file, a BIF, Hugin or GeNIe network, or - for standard input.

    Figures: line, probabilities, network, prior, orders, waterfall, nomogram, tree, icons, square,
    worth, overlap, tornado; with --vary, sweep.
    """
    from deciban.case import Case

    test = given(test)
    findings: dict[str, dict[str, Any]] = {"test": test} if test else {}
    findings |= {f"finding {number}": {"lr": ratio} for number, ratio in enumerate(lr, 1)}
    if case is not None and findings:
        raise DecibanError(
            "a case file cannot be mixed with --sensitivity, --specificity, --result or --lr",
            hint="add the finding to the file, or give a result with --observe NAME=RESULT",
        )
    if case is None and not findings:
        raise DecibanError(
            "there is nothing to weigh",
            hint="give a case file, or try --prior 1% --sensitivity 90% --specificity 91%",
        )
    if case is None and ask:
        raise ASK.error("there is no case to ask of", "give a case file")
    loaded = (
        Case.of_options(findings, prior=prior)
        if case is None
        else cases.open_case(case, prior, ask)
    )
    if verbal_scale:
        with located(field=VERBAL_SCALE.mention()):
            loaded = loaded.with_verbal_scale(dict(read_pairs(verbal_scale)))
    if court:
        loaded = loaded.for_court()
    seen = cases.observed(results, loaded)
    output.emit(loaded.weigh(seen) if vary is None else loaded.vary(vary, seen))
