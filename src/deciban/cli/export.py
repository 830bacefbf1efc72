import sys
from pathlib import Path
from typing import Any

import click

from deciban.cli import export_case
from deciban.cli.model_or_case import is_model, merged, taken_by
from deciban.cli.options import as_flag, options
from deciban.cli.output import json_option
from deciban.cli.paths import READ, Guarded
from deciban.core.errors import located
from deciban.core.files import json_text, write_file
from deciban.core.inputs import Input
from deciban.core.names import match_name
from deciban.learn.export.sql.dialects import ENGINES
from deciban.learn.export.sql.inputs import COLUMNS, DIALECT, LOWER_CASE, TABLE
from deciban.learn.inputs import PRIOR
from deciban.learn.score.inputs import REASONS, TEMPER
from deciban.report.saving import report_text
from deciban.tables.cells import with_escapes_shown
from deciban.tables.scored import LEDGER, PREFIX

TO = Input(
    "to",
    "Format",
    "For a model: sql, pmml, or its report as html or md. For a case: bif, net or xdsl. "
    "By default, the ending of the file.",
    str,
    "FORMAT",
)
OUTPUT = Input("output", "File", "Write it here, not to the screen.", str, "FILE", file="written")
SCORE_INPUTS = (REASONS, LEDGER, PRIOR, TEMPER, PREFIX)
SQL_INPUTS = (DIALECT, TABLE, *SCORE_INPUTS, COLUMNS, LOWER_CASE)
OFFERED = merged(SQL_INPUTS, export_case.INPUTS)


@click.command(cls=Guarded)
@click.argument("model", type=READ, metavar="MODEL|CASE")
@options(TO, *OFFERED, OUTPUT)
@json_option
def export(model: str, to: str | None, output: str | None, as_json: bool, **values: Any) -> None:
    """Write a model as SQL, PMML or a report, or a case as a network.

    A model's SQL is one SELECT. It and the PMML add the columns that `score` adds.
    """
    to = to or ("sql" if values[DIALECT.name] else Path(output or "").suffix[1:])
    if not to:
        raise TO.error("say what to write", "add " + TO.mention() + " or " + DIALECT.mention())
    if is_model(model):
        to, text = _export_model(model, to, values)
    else:
        accepted = taken_by("a case", export_case.INPUTS, OFFERED, values)
        text = export_case.export_case(model, to, **accepted)
    if output:
        write_file(output, text)
    if as_json:
        sys.stdout.write(json_text({to.lower(): text}))
    elif not output:
        if sys.stdout.isatty():
            text = with_escapes_shown(text)
        sys.stdout.buffer.write(text.encode())  # a console's encoding would change the levels


def _export_model(model: str, to: str, values: dict[str, Any]) -> tuple[str, str]:
    """The format's name, and the text."""
    from deciban import learn

    with located(field=TO.mention()):
        to = match_name(to, ["sql", "pmml", "html", "md", *ENGINES], "format for a model")
    if to == "pmml":
        return to, learn.export_pmml(model, **taken_by("PMML", SCORE_INPUTS, OFFERED, values))
    if to in ("html", "md"):
        taken_by("a report", (), OFFERED, values)
        report = learn.load_scorecard(model).report().spelled(as_flag)
        return to, report_text(report, f".{to}")
    values = taken_by("SQL", SQL_INPUTS, OFFERED, values)
    if to in ENGINES:
        values.setdefault(DIALECT.name, to)
    for each, example in ((DIALECT, "duckdb"), (TABLE, "loans")):
        if each.name not in values:
            raise each.error("SQL needs this", "add one, such as " + each.mention(example))
    return "sql", learn.export_sql(model, **values)
