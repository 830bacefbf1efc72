"""`deciban score`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from deciban.cli.common import FigureOption, JsonOption, PlotOption, ReportOption, emit, progress


def score(
    model: Annotated[Path, typer.Argument(help="A model from `deciban learn`.")],
    table: Annotated[
        str, typer.Argument(help="New cases: CSV, TSV, xlsx, Parquet or a folder of Parquet.")
    ],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="Write .csv, .tsv, .xlsx or .parquet."),
    ] = None,
    ledger: Annotated[
        bool, typer.Option("--ledger", help="Add the lines that sum to each row's db.")
    ] = False,
    prior: Annotated[
        str | None, typer.Option(metavar="P", help="The base rate of this population.")
    ] = None,
    temper: Annotated[
        str, typer.Option(metavar="FACTOR", help="Multiply every weight, as `audit` suggests.")
    ] = "1",
    prefix: Annotated[str, typer.Option(help="Put this before the added columns' names.")] = "",
    row: Annotated[
        int | None, typer.Option(metavar="N", help="Explain row N, counting from 1, as a ledger.")
    ] = None,
    as_json: JsonOption = False,
    report: ReportOption = None,
    plot: PlotOption = None,
    figure: FigureOption = None,
) -> None:
    """Add each row's probabilities and weight of evidence. Without -o, print them as CSV."""
    from deciban.errors import DecibanError
    from deciban.files import refuse_overwrite
    from deciban.formatting import printable
    from deciban.learn.model_file import load_scorecard
    from deciban.learn.scored_file import explain_numbered_row, list_scores, score_file

    for path in (output, report, plot):
        refuse_overwrite(path, table, model)
    scorer = load_scorecard(model).scorer(prior=prior, temper=temper, ledger=ledger, prefix=prefix)
    if row is not None:
        if output:
            raise DecibanError("a ledger is not a table", hint="use --report FILE", field="--row")
        return emit(explain_numbered_row(scorer, table, row), as_json, report, plot, figure)
    with progress() as tick:
        if as_json and not output:
            scored = list_scores(scorer, table, tick)
        else:
            scored = score_file(scorer, table, output, tick)
    if as_json or output:
        return emit(scored, as_json, report, plot, figure)
    # Standard output holds the table.
    if plot:
        scored.save_figure(plot, figure)
    if report:
        scored.save_report(report)
    for warning in scored.warnings():
        print(printable(warning), file=sys.stderr)
    return None
