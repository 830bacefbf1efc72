from typing import Any

import click

from deciban.cli.options import given, options
from deciban.cli.output import Delivery, output_options
from deciban.cli.paths import READ, Guarded
from deciban.study import inputs
from deciban.tables.inputs import READING


@click.command(cls=Guarded)
@click.argument("table", type=READ)
@options(inputs.BY, inputs.COVARIATE, inputs.MODEL, inputs.NAME, *READING, inputs.CASE)
@output_options
def pool(case: str | None, output: Delivery, **values: Any) -> None:
    """Pool studies of one test, and predict its weights in a new setting.

    TABLE has one row for each study, with the columns tp, fn, fp and tn. To compare subgroups or
    different tests, name their column with --by.

    Figures: forest, sroc.
    """
    from deciban.study import pool_studies

    result = pool_studies(**given(values))
    if case:
        result.save_case(case)
    output.emit(result)
