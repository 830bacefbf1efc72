from typing import Any

import click

from deciban.cli.options import given, options
from deciban.cli.output import Delivery, output_options, progress
from deciban.cli.paths import READ, Guarded
from deciban.core.errors import DecibanError
from deciban.core.inputs import Input
from deciban.learn.audit.inputs import (
    AGAINST,
    BY,
    DB,
    DRIFT_ONLY,
    MODEL_REPORT,
    PERIOD,
    SUBJECT,
    TRUTH,
    UNIT,
)
from deciban.learn.fit.inputs import INDEPENDENT
from deciban.learn.inputs import COUNT, POSITIVE, PRIOR, WEIGHT
from deciban.learn.model.points_scale import SCALE
from deciban.learn.score.inputs import TEMPER
from deciban.tables.inputs import READING


@click.command(cls=Guarded)
@click.argument("files", type=READ, nargs=-1, required=True, metavar="[MODEL] TABLE")
@options(TRUTH, DB, UNIT, *SCALE, POSITIVE, AGAINST, COUNT, WEIGHT, TEMPER, PRIOR)
@options(BY, PERIOD, SUBJECT, INDEPENDENT, DRIFT_ONLY, MODEL_REPORT, *READING)
@output_options
def audit(files: tuple[str, ...], output: Delivery, **values: Any) -> None:
    """Check a model, or anyone's weights, chances or points, against known cases.

    \b
    deciban audit MODEL TABLE
    deciban audit TABLE --truth COLUMN --db COLUMN

    Figures: chances, roc, cutoffs, benefit, groups, scores, drift, calibration, tippett, ece, pav.
    """
    from deciban.learn import auditing

    values = given(values)
    _check_form(len(files), values)
    report = Delivery(report=values.pop(MODEL_REPORT.name, None)).checked()
    with progress() as tick:
        if len(files) == 2:
            result = auditing.audit(*files, **values, progress=tick)
        else:
            result = auditing.audit_weights(files[0], **values, progress=tick)
    if report.report:
        report.save(result.model_report())
    output.emit(result)


def _check_form(files: int, values: dict[str, Any]) -> None:
    hint = "use `deciban audit MODEL TABLE` or `deciban audit TABLE --truth COLUMN --db COLUMN`"
    if files > 2 or (files == 1 and not {TRUTH.name, DB.name} <= set(values)):
        raise DecibanError("an audit needs a model, or columns of truth and weights", hint=hint)
    each: Input[Any]
    for each in (DRIFT_ONLY, MODEL_REPORT):
        if files == 1 and each.name in values:
            raise each.error("this needs a model", hint)
    for each in (DB, UNIT, POSITIVE, AGAINST, *SCALE):
        if files == 2 and each.name in values:
            raise each.error("this does not go with a model", hint)
