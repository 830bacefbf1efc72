import os
import sys
from typing import Any

import click

from deciban.cli import score_case
from deciban.cli.model_or_case import is_model, merged, taken_by
from deciban.cli.options import as_flag, given, options
from deciban.cli.output import Delivery, output_options, progress
from deciban.cli.paths import READ, Guarded
from deciban.core.errors import DecibanError
from deciban.core.formatting import printable
from deciban.core.progress import Progress
from deciban.learn.inputs import PRIOR
from deciban.learn.score.inputs import ALLOW_UNSEEN, REASONS, ROW, TEMPER
from deciban.report import Note, Result
from deciban.report.inputs import REPORT
from deciban.tables.inputs import READING
from deciban.tables.scored import LEDGER, OUTPUT, PREFIX

MODEL_INPUTS = (REASONS, LEDGER, PRIOR, TEMPER, PREFIX, ROW, ALLOW_UNSEEN)
OFFERED = merged(MODEL_INPUTS, score_case.INPUTS)


@click.command(cls=Guarded)
@click.argument("model", type=READ, metavar="MODEL|CASE")
@click.argument("table", type=READ)
@options(OUTPUT, *OFFERED, *READING)
@output_options
def score(model: str, table: str, out: str | None, output: Delivery, **values: Any) -> None:
    """Add each row's probabilities and weight of evidence.

    MODEL comes from `deciban learn`; CASE is a case or network file. Without -o, the scored TABLE
    is printed as CSV.

    Figures: scores; with --row, line, waterfall, nomogram, prior, orders.
    """
    of_model = is_model(model)
    if not of_model and os.path.isfile(table) and is_model(table):  # noqa: PTH113
        raise DecibanError("this is a model, not a table", hint="name the model first", file=table)
    subject, accepted = ("a model", MODEL_INPUTS) if of_model else ("a case", score_case.INPUTS)
    values = taken_by(subject, accepted, OFFERED, values)
    if out and ROW.name in values:
        raise ROW.error("a ledger is not a table", "use " + REPORT.mention("FILE"))
    run = _score_model if of_model else score_case.score_case
    with progress() as tick:
        result = run(model, table, out, listed=output.as_json and not out, progress=tick, **values)
    if output.as_json or out not in (None, "-") or ROW.name in values:
        output.emit(result)
        return
    # Standard output holds the table.
    output.save(result)
    for block in result.describe().spelled(as_flag).blocks:
        if isinstance(block, Note) and block.rank == "main":
            print(printable(block.text), file=sys.stderr)


def _score_model(
    model: str, table: str, out: str | None, *, listed: bool, progress: Progress, **values: Any
) -> Result:
    from deciban.learn import load_scorecard, score_file
    from deciban.learn.score.explaining import explain_numbered_row
    from deciban.learn.scoring import list_scores

    reading = given({each.name: values.pop(each.name, None) for each in READING})
    row = values.pop(ROW.name, None)
    scorer = load_scorecard(model).scorer(**values)
    if row is not None:
        return explain_numbered_row(scorer, table, row, **reading)
    if listed:
        return list_scores(scorer, table, progress, **reading)
    return score_file(scorer, table, out, progress, **reading)
