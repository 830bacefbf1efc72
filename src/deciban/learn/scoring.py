"""`score_file`: scoring a table in bounded memory, and saying what came of it."""

from typing import Any, Unpack

import polars as pl

from deciban.core.errors import located
from deciban.core.files import PathLike
from deciban.core.progress import Progress
from deciban.learn.describe import scores
from deciban.learn.score.scorer import Scorer
from deciban.learn.score.whole_table import ScoreTotals, ScoringPass
from deciban.report import Document, Records, Result
from deciban.tables import Reading, TableLike, write_extended
from deciban.tables.scored import check_listable


class Scored(ScoreTotals, Result):
    """Totals over the scored rows."""

    def warnings(self) -> list[str]:
        """What the reader had to decide, and which values the model never saw."""
        return scores.warnings(self)

    def data(self) -> dict[str, Any]:
        return scores.data(self)

    def records(self) -> dict[str, Records]:
        return scores.records(self)

    def describe(self) -> Document:
        return scores.describe(self)


def score_file(
    scorer: Scorer,
    table: TableLike,
    output: PathLike | None,
    progress: Progress | None = None,
    **reading: Unpack[Reading],
) -> Scored:
    """Write the table's own columns as they were, and the scores, in bounded memory.

    Args:
        scorer: from `Scorecard.scorer`.
        table: a path, a dataframe, a lazy query or a mapping.
        output: a CSV, TSV, xlsx or Parquet file; with None, CSV goes to standard output.
        progress: called with the fraction done and a label.
        reading: the keywords of `open_table`.
    """
    scoring, totals = ScoringPass(scorer, table, reading, progress), Scored(scorer)
    write_extended(output, scoring.table, scorer.names, totals.counted(scoring, None))
    return totals


def list_scores(
    scorer: Scorer, table: TableLike, progress: Progress | None = None, **reading: Unpack[Reading]
) -> Scored:
    """The totals, with every row's added columns in `listed`."""
    scoring, totals = ScoringPass(scorer, table, reading, progress), Scored(scorer)
    totals.listed = []
    for _, added in totals.counted(scoring, scoring.needed):
        with located(file=scoring.table.name):
            check_listable(totals.rows)
        totals.listed += pl.DataFrame(added).to_dicts()
    return totals
