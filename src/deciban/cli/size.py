from typing import Any

import click

from deciban.cli.options import given, options
from deciban.cli.output import Delivery, output_options
from deciban.cli.paths import Guarded
from deciban.study import inputs


@click.command(cls=Guarded)
@options(inputs.SENSITIVITY, inputs.SPECIFICITY, inputs.STUDY_PREVALENCE, inputs.WITHIN)
@output_options
def size(output: Delivery, **values: Any) -> None:
    """Find how many subjects a study of a test needs.

    Give the sensitivity and specificity that you expect, or only the one that matters.
    """
    from deciban.study import study_size

    output.emit(study_size(**given(values)))
