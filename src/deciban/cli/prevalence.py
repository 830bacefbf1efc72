from typing import Any

import click

from deciban.cli.options import options
from deciban.cli.output import Delivery, output_options
from deciban.cli.paths import Guarded
from deciban.study import inputs


@click.command(cls=Guarded)
@options(inputs.POSITIVES, inputs.SENSITIVITY, inputs.SPECIFICITY, required=True)
@options(inputs.CASE)
@output_options
def prevalence(case: str | None, output: Delivery, **values: Any) -> None:
    """Estimate how common a condition is, from an imperfect test.

    Give the sensitivity and specificity as counts, such as "90 of 100", to take in their
    uncertainty too. With -o, the result is the prior of a case.
    """
    from deciban.study import estimate_prevalence

    result = estimate_prevalence(**values)
    if case:
        result.save_case(case)
    output.emit(result)
