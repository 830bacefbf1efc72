from typing import Any

import click

from deciban.cli.options import given, options
from deciban.cli.output import Delivery, output_options, progress
from deciban.cli.paths import READ, Guarded
from deciban.learn.fit import inputs
from deciban.learn.fit.compact.inputs import COMPACT, LIMITS
from deciban.learn.inputs import COUNT, POSITIVE, PRIOR, WEIGHT
from deciban.learn.model.points_scale import SCALE
from deciban.tables.inputs import READING


@click.command(cls=Guarded)
@click.argument("table", type=READ)
@options(inputs.TARGET, required=True)
@options(inputs.MODEL, POSITIVE, COUNT, WEIGHT)
@options(inputs.IGNORE, inputs.SPECIAL, inputs.BINS, inputs.MAX_BINS, inputs.MONOTONE)
@options(inputs.PAIRS, inputs.NO_PAIRS, COMPACT, *LIMITS)
@options(PRIOR, *SCALE, inputs.SPLIT_BY, inputs.INDEPENDENT)
@click.option("--holdout/--no-holdout", default=True, help=inputs.HOLDOUT.help)
@options(inputs.HOLDOUT_BY, inputs.HOLDOUT_FROM, inputs.SEED, inputs.WEIGHTS, *READING)
@output_options
def learn(
    table: str,
    model: str | None,
    no_pairs: bool,
    holdout: bool,
    weights: bool,
    output: Delivery,
    **values: Any,
) -> None:
    """Learn weights from past cases, without counting any evidence twice.

    TABLE is CSV, TSV, xlsx, Parquet or a folder of Parquet files. Options that name a column may
    be repeated.

    Figures: columns, weights, overlap, calibration, or the name of a column or pair.
    """
    from deciban.learn import fit_scorecard
    from deciban.learn.scorecard import Brief

    values = given(values)
    if no_pairs:
        values["pairs"] = 0
    with progress() as tick:
        card = fit_scorecard(table, **values, holdout=holdout, progress=tick)
    if model:
        card.save(model)
    Delivery(report=output.report).save(card)
    output._replace(report=None).emit(card if weights else Brief(**vars(card)))
