"""Weighing every row of a table."""

from typing import IO, Any, Self

import numpy as np
import polars as pl

from deciban.case.describe.deciding import scored_rows as told
from deciban.case.describe.record import with_record
from deciban.case.inputs import PRIOR
from deciban.case.model.balance import CaseBalance
from deciban.case.model.checked import CaseModel
from deciban.case.rows.finding_columns import read_headings
from deciban.case.rows.scorer import CaseScorer
from deciban.case.rows.weighed import weigh_batch
from deciban.core.errors import DecibanError
from deciban.core.files import PathLike
from deciban.core.progress import Progress
from deciban.core.scale import Floats, softmax
from deciban.report import Document, Result
from deciban.report.frames import Records
from deciban.tables import Reading, TableLike, open_table, write_extended
from deciban.tables.scored import check_listable


class ScoredCase(CaseScorer, Result):
    """Totals over the `rows` that a case has weighed."""

    _listed: Records | None = None

    def _frame(self) -> Any:
        """The table with the added columns, in its own library."""
        frames = [pl.DataFrame(added) for _, added in self.parts(None, all_columns=False)]
        empty = pl.DataFrame(schema=dict.fromkeys(self.names, pl.Float64))
        return self.table.with_columns((pl.concat(frames) if frames else empty).to_dict())

    def _write(
        self, output: PathLike | IO[bytes] | None, suffix: str, progress: Progress | None
    ) -> Self:
        write_extended(
            output, self.table, self.names, self.parts(progress, all_columns=True), suffix
        )
        return self

    def _list(self, progress: Progress | None) -> Self:
        """Keep every row's added columns."""
        listed: list[dict[str, Any]] = []
        for _, added in self.parts(progress, all_columns=False):
            check_listable(self.rows)
            listed += pl.DataFrame(added).to_dicts()
        self._listed = listed
        return self

    def __repr__(self) -> str:
        return f"<ScoredCase: {self.describe().sentence}>"

    def data(self) -> dict[str, Any]:
        expected = dict(zip(self.model.hypotheses, self.expected.tolist(), strict=True))
        return {
            "rows": self.rows,
            "columns": self.names,
            "expected": expected if self.has_prior else None,
            "notes": list(told.notes(self)),
            **self.records(),
        }

    def describe(self) -> Document:
        start = CaseBalance.of_seen(self.model, {})
        return with_record(told.document(self, start), start)

    def records(self) -> dict[str, Records]:
        steps = [{**choice._asdict(), "rows": n} for choice, n in self.chosen.most_common()]
        return ({} if self._listed is None else {"scores": self._listed}) | {"steps": steps}


def weigh_many(model: CaseModel, source: TableLike, reading: Reading) -> Floats:
    # The answer has no other way to say which row is which, so none is skipped.
    every_row: Reading = {"totals": "keep", **reading}
    table = open_table(source, keep_empty_rows=True, **every_row)
    headings = read_headings(model, table, strict=True)
    if model.prior is None and not headings.prior:
        hint = "give the case one, or add a column named " + PRIOR.name
        raise DecibanError("probabilities need a prior", hint=hint)
    weighed = (weigh_batch(model, headings, batch) for batch in table.batches(headings.used))
    chances = [softmax(each.log_posterior).T for each in weighed]
    return np.concatenate([np.zeros((0, len(model.hypotheses))), *chances])
