"""`deciban pool`"""

from typing import Annotated

import typer

from deciban.cli.common import FigureOption, JsonOption, PlotOption, ReportOption, emit
from deciban.cli.study import CaseOption


def pool(
    table: Annotated[
        str, typer.Argument(metavar="TABLE", help="One row for each study: tp, fn, fp, tn.")
    ],
    name: Annotated[
        str | None, typer.Option(help="The test's name in the case; by default the file's.")
    ] = None,
    output: CaseOption = None,
    as_json: JsonOption = False,
    report: ReportOption = None,
    plot: PlotOption = None,
    figure: FigureOption = None,
) -> None:
    """Pool several studies of one test, and predict its weights in a new setting."""
    from deciban.files import refuse_overwrite
    from deciban.study import pool_studies

    refuse_overwrite(output, table)
    result = pool_studies(table, name=name)
    if output:
        result.save_case(output)
    emit(result, as_json, report, plot, figure)
