"""A batch of rows, weighed."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from deciban.case.model.balance import CaseBalance
from deciban.case.model.checked import CaseModel
from deciban.case.model.items import Seen
from deciban.case.model.prior import Prior
from deciban.case.model.sources import Columns, EvidenceSource, patterns
from deciban.case.rows.finding_columns import Headings
from deciban.case.rows.observed import Priors, blaming, read_priors, read_results
from deciban.core.arrays import Floats
from deciban.core.errors import DecibanError
from deciban.tables import Batch


class Weighed(NamedTuple):
    """Arrays have a row for each hypothesis, and a column for each row of the table."""

    columns: Columns
    priors: Priors | None
    log_likelihood: Floats
    log_posterior: Floats

    @property
    def rows(self) -> int:
        return len(self.log_posterior.T)

    def seen(self, row: int) -> Seen:
        return {name: observed[codes[row]] for name, (observed, codes) in self.columns.items()}


def weigh_batch(model: CaseModel, headings: Headings, batch: Batch) -> Weighed:
    columns = {
        name: read_results(model.items[name], batch, heading)
        for name, heading in headings.results.items()
    }
    priors = read_priors(model, batch, headings.prior)
    total = np.zeros((batch.rows, len(model.hypotheses)))
    weighed = Weighed(columns, priors, total.T, total.T)
    try:
        for source in model.compiled.sources:
            total += lines(model, source, columns, batch.rows)
    except DecibanError:
        first_rows, _ = patterns([codes for _, codes in columns.values()], batch.rows)
        _refuse(model, batch, weighed, sorted(first_rows))
        raise
    posterior = total if priors is None else total + priors.logs.take(priors.codes, 0)
    weighed = weighed._replace(log_posterior=np.ascontiguousarray(posterior.T))
    _refuse(model, batch, weighed, np.flatnonzero(weighed.log_posterior.max(axis=0) == -np.inf)[:1])
    return weighed


def lines(model: CaseModel, source: EvidenceSource, columns: Columns, rows: int) -> Floats:
    if any(item.name in columns for item in source.members):
        return source.lines(columns, rows)
    return np.broadcast_to(model.compiled.line(source, model.seen), (rows, len(model.hypotheses)))


def _refuse(model: CaseModel, batch: Batch, weighed: Weighed, rows: Iterable[int]) -> None:
    """Weigh these rows one by one, for the sake of the refusal that names the findings."""
    for row in rows:
        if priors := weighed.priors:
            model = replace(model, prior=Prior.exact(priors.logs[priors.codes[row]]))
        with blaming(batch, None, np.arange(batch.rows), row):
            CaseBalance.of_seen(model, weighed.seen(row))
