"""`deciban learn`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from deciban.cli.common import FigureOption, JsonOption, PlotOption, ReportOption, emit, progress


def _option(name: str, metavar: str | None, text: str, panel: str = "Columns") -> Any:
    return typer.Option(name, metavar=metavar, help=text, rich_help_panel=panel)


def learn(
    table: Annotated[
        str, typer.Argument(help="Past cases: CSV, TSV, xlsx, Parquet or a folder of Parquet.")
    ],
    target: Annotated[str, _option("--target", "COLUMN", "The column of classes.")],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Save the model as JSON.")
    ] = None,
    positive: Annotated[
        str | None,
        _option("--positive", "LABEL", "The class weights are for. Default: true, else rarest."),
    ] = None,
    count: Annotated[
        str | None, _option("--count", "COLUMN", "How many cases each row stands for.")
    ] = None,
    weight: Annotated[str | None, _option("--weight", "COLUMN", "Survey weights.")] = None,
    ignore: Annotated[
        list[str] | None, _option("--ignore", "COLUMN", "Leave a column out. Repeatable.")
    ] = None,
    kind: Annotated[
        list[str] | None,
        _option("--kind", "COLUMN=KIND", "Read a column as number, date or category."),
    ] = None,
    split_by: Annotated[
        str | None, _option("--split-by", "COLUMN", "Hold out whole groups of this column.")
    ] = None,
    special: Annotated[
        list[str] | None,
        _option("--special", "COLUMN=CODES", "Codes with their own bin, as age=-999.", "Weights"),
    ] = None,
    bins: Annotated[
        list[str] | None,
        _option("--bins", "COLUMN=EDGES", "Your own bins: age=30,50 or job=a+b,c+d.", "Weights"),
    ] = None,
    max_bins: Annotated[
        int, _option("--max-bins", "N", "The most ranges a number is cut into.", "Weights")
    ] = 32,
    monotone: Annotated[
        list[str] | None,
        _option("--monotone", "COLUMN=WAY", "Keep weights increasing or decreasing.", "Weights"),
    ] = None,
    pairs: Annotated[
        int, _option("--pairs", "N", "The most pairs to weigh jointly.", "Weights")
    ] = 8,
    no_pairs: Annotated[bool, _option("--no-pairs", None, "Weigh no pairs.", "Weights")] = False,
    prior: Annotated[
        str | None, _option("--prior", "P", "Score from this, not the base rate.", "Weights")
    ] = None,
    no_holdout: Annotated[
        bool, _option("--no-holdout", None, "Do not measure performance.", "Weights")
    ] = False,
    seed: Annotated[int, _option("--seed", "N", "For the held-out fifth.", "Weights")] = 0,
    weights: Annotated[
        bool, _option("--weights", None, "Print the weight of every bin.", "Output")
    ] = False,
    as_json: JsonOption = False,
    report: ReportOption = None,
    plot: PlotOption = None,
    figure: FigureOption = None,
) -> None:
    """Learn weights from past cases, without counting any evidence twice."""
    from deciban.files import refuse_overwrite
    from deciban.learn.description import Brief
    from deciban.learn.fit.fitting import fit_scorecard
    from deciban.learn.fit.options import EVERY_NUMBER, by_column
    from deciban.tables import parse_kinds

    for path in (output, report, plot):
        refuse_overwrite(path, table)
    with progress() as tick:
        card = fit_scorecard(
            table,
            target,
            positive=positive,
            count=count,
            weight=weight,
            ignore=ignore or (),
            kinds=parse_kinds(kind),
            special=by_column("--special", special, bare=EVERY_NUMBER),
            bins=by_column("--bins", bins),
            max_bins=max_bins,
            monotone=by_column("--monotone", monotone),
            pairs=0 if no_pairs else pairs,
            split_by=split_by,
            holdout=not no_holdout,
            prior=prior,
            seed=seed,
            progress=tick,
        )
    if output:
        card.save(output)
    if report:
        card.save_report(report)
    emit(card if weights else Brief(card), as_json, None, plot, figure)
