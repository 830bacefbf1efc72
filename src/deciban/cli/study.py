from typing import Any

import click

from deciban.cli.options import given, options
from deciban.cli.output import Delivery, output_options
from deciban.cli.paths import READ, Guarded
from deciban.study import inputs
from deciban.tables.inputs import READING


@click.command(cls=Guarded)
@click.argument("table", type=READ, required=False)
@options(*inputs.CELLS, inputs.TRUTH, inputs.POSITIVE, inputs.TESTS, inputs.TEST_POSITIVE)
@options(inputs.COUNT, inputs.CUTS, inputs.ORDER, inputs.MIN_SENSITIVITY, inputs.MIN_SPECIFICITY)
@options(inputs.BY, inputs.PREVALENCE, *READING)
@options(inputs.INTERVAL, inputs.LR_INTERVAL, inputs.CASE)
@output_options
def study(case: str | None, output: Delivery, **values: Any) -> None:
    """Measure a test's weights from a study.

    Give four counts, or a TABLE of subjects with --truth and --test. Two or more tests are
    compared, and their double counting is measured.

    Figures: weights, curve, roc, predictive, benefit, joint.
    """
    from deciban.study import analyse_study

    result = analyse_study(**given(values))
    if case:
        result.save_case(case)
    output.emit(result)
