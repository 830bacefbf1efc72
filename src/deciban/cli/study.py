"""`deciban study`"""

from pathlib import Path
from typing import Annotated, Any

import typer

from deciban.cli.common import FigureOption, JsonOption, PlotOption, ReportOption, emit

CaseOption = Annotated[
    Path | None,
    typer.Option(
        "--output", "-o", metavar="FILE", help="Write a case for weigh.", rich_help_panel="Output"
    ),
]


def _cell(meaning: str) -> Any:
    return typer.Option(metavar="N", help=meaning, rich_help_panel="From four counts")


def _of_table(metavar: str, meaning: str) -> Any:
    return typer.Option(metavar=metavar, help=meaning, rich_help_panel="From a table")


def study(
    table: Annotated[
        str | None, typer.Argument(metavar="[TABLE]", help="One row for each subject, or counts.")
    ] = None,
    tp: Annotated[str | None, _cell("With the condition, and positive.")] = None,
    fn: Annotated[str | None, _cell("With the condition, but negative.")] = None,
    fp: Annotated[str | None, _cell("Without the condition, but positive.")] = None,
    tn: Annotated[str | None, _cell("Without the condition, and negative.")] = None,
    truth: Annotated[str | None, _of_table("COLUMN", "Who has the condition.")] = None,
    positive: Annotated[str | None, _of_table("LABEL", "The truth's label for it.")] = None,
    test: Annotated[list[str] | None, _of_table("COLUMN", "A test's results; repeatable.")] = None,
    test_positive: Annotated[
        list[str] | None, _of_table("LABEL", "A result that counts as positive; repeatable.")
    ] = None,
    count: Annotated[str | None, _of_table("COLUMN", "The subjects in each row.")] = None,
    cut: Annotated[
        list[str] | None,
        _of_table("[TEST=]VALUE", "An edge of a numeric test's bands; repeatable."),
    ] = None,
    kind: Annotated[
        list[str] | None, _of_table("COLUMN=KIND", "Read a column as a number or category.")
    ] = None,
    prevalence: Annotated[
        str | None, typer.Option(metavar="P", help="Give predictive values at this prevalence.")
    ] = None,
    interval: Annotated[
        str, typer.Option(metavar="METHOD", help="For proportions: wilson or exact.")
    ] = "wilson",
    lr_interval: Annotated[
        str, typer.Option(metavar="METHOD", help="For ratios: score or log.")
    ] = "score",
    output: CaseOption = None,
    as_json: JsonOption = False,
    report: ReportOption = None,
    plot: PlotOption = None,
    figure: FigureOption = None,
) -> None:
    """Measure a test's weights from a study: four counts, or a table of subjects."""
    from deciban.files import refuse_overwrite
    from deciban.study import analyse_study

    refuse_overwrite(output, table)
    kinds = None
    if kind:
        from deciban.tables import parse_kinds

        kinds = parse_kinds(kind)
    result = analyse_study(
        table, truth, test, positive=positive, test_positive=test_positive, count=count, cuts=cut,
        kinds=kinds, tp=tp, fn=fn, fp=fp, tn=tn, prevalence=prevalence, interval=interval,
        lr_interval=lr_interval,
    )  # fmt: skip
    if output:
        result.save_case(output)
    emit(result, as_json, report, plot, figure)
