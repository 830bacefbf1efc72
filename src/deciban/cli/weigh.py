from typing import Annotated, Any

import typer

from deciban.cli import cases
from deciban.cli.common import FigureOption, JsonOption, PlotOption, ReportOption, emit
from deciban.errors import DecibanError


def weigh(
    case: cases.OptionalCaseArgument = None,
    observe: cases.ObserveOption = None,
    prior: cases.PriorOption = None,
    sensitivity: cases.SensitivityOption = None,
    specificity: cases.SpecificityOption = None,
    result: Annotated[
        list[str] | None,
        typer.Option(
            metavar="positive|negative", help="The test's result. Without it, both are shown."
        ),
    ] = None,
    lr: Annotated[
        list[str] | None,
        typer.Option(metavar="RATIO", help="A finding's likelihood ratio. May be repeated."),
    ] = None,
    verbal_scale: Annotated[
        list[str] | None,
        typer.Option(
            metavar="WORD=RATIO",
            help="A word of support and the ratio it reaches. Repeat, ending with WORD=rest.",
        ),
    ] = None,
    as_json: JsonOption = False,
    report: ReportOption = None,
    plot: PlotOption = None,
    figure: FigureOption = None,
) -> None:
    """Weigh a case, from a file or from options.

    Figures: line, prior, orders, waterfall, nomogram, tree, icons, square, worth, overlap.
    """
    from deciban.case import Case

    test = {"sensitivity": sensitivity, "specificity": specificity, "result": result}
    test = {key: value for key, value in test.items() if value is not None}
    findings: dict[str, dict[str, Any]] = {"test": test} if test else {}
    findings |= {f"finding {number}": {"lr": ratio} for number, ratio in enumerate(lr or (), 1)}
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
    loaded = (
        Case.of_options(findings, prior=prior) if case is None else cases.open_case(case, prior)
    )
    if verbal_scale:
        loaded = loaded.with_verbal_scale(
            dict(cases.split_pair(s, "--verbal-scale") for s in verbal_scale)
        )
    emit(loaded.weigh(cases.observed(observe, loaded)), as_json, report, plot, figure)
