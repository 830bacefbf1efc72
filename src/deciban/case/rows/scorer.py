"""The columns that scoring adds to a table, and totals over its rows."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import polars as pl

from deciban.case.decide.planning.result_lattice import FirstStep
from deciban.case.model.checked import CaseModel
from deciban.case.model.items import Item
from deciban.case.model.verbal import support
from deciban.case.rows.advising import Steps
from deciban.case.rows.finding_columns import read_headings
from deciban.case.rows.observed import read_priors
from deciban.case.rows.reaches import Intervals
from deciban.case.rows.weighed import Weighed, lines, weigh_batch
from deciban.core.arrays import Floats, Integers
from deciban.core.errors import located
from deciban.core.progress import Progress
from deciban.core.scale import DB_PER_NAT, softmax
from deciban.tables import Batch, open_table
from deciban.tables.inputs import Reading, TableLike
from deciban.tables.scored import refuse_taken, score_names

MOST_CELLS = 4_000_000
"""Rows times hypotheses in one batch."""


class CaseScorer:
    """One pass over a table."""

    def __init__(
        self, model: CaseModel, source: TableLike, reading: Reading, *, ledger: bool, prefix: str
    ) -> None:
        table = open_table(source, keep_empty_rows=True, **reading)
        self.model, self.table, self._prefix = model, table, prefix
        self.headings = read_headings(model, table, strict=False)
        self.has_prior = model.prior is not None or self.headings.prior is not None
        self.steps = Steps(model) if model.losses and self.has_prior else None
        intervals = Intervals(model)
        self._intervals = intervals if intervals.apply or self._has_uncertain_prior() else None
        self._lines = {f"db_{_line_name(s.members)}": s for s in model.sources if ledger}
        self.names = [prefix + name for name in self._names(ledger)]
        with located(file=table.name):
            refuse_taken(self.names, table.columns)
        self.rows, self.expected = 0, np.zeros(len(model.hypotheses))
        self.chosen: Counter[FirstStep] = Counter()

    def _has_uncertain_prior(self) -> bool:
        """Judged by the first rows, since the columns must be named before the rest are read."""
        heading = self.headings.prior
        batch = next(self.table.batches([heading]), None) if heading else None
        priors = batch and read_priors(self.model, batch, heading)
        return bool(priors and any(p and not p.is_derived for p in priors.uncertain))

    def _names(self, ledger: bool) -> list[str]:
        names = score_names(self.model.hypotheses if self.has_prior else ())
        names += [] if self.has_prior else ["favours", "support"]
        names += ["low_db", "high_db"] if self._intervals else []
        names += ["action", "next_test"] if self.steps else []
        return names + (["prior_db"] if ledger and self.has_prior else []) + [*self._lines]

    def parts(
        self, progress: Progress | None, *, all_columns: bool
    ) -> Iterator[tuple[Batch, dict[str, Any]]]:
        columns = None if all_columns else self.headings.used
        for batch in self.table.batches(columns, MOST_CELLS // len(self.model.hypotheses)):
            added = self._added(weigh_batch(self.model, self.headings, batch))
            self.rows += batch.rows
            if progress:
                progress(batch.done, "Scoring")
            yield batch, {name: added[name.removeprefix(self._prefix)] for name in self.names}

    def _added(self, weighed: Weighed) -> dict[str, Any]:
        logs = weighed.log_posterior
        reference, each = _reference(logs), np.arange(weighed.rows)

        def in_db(logs: Floats) -> Floats:
            with np.errstate(invalid="ignore"):
                db: Floats = (logs[0] - logs[reference, each]) * DB_PER_NAT
            return db

        added: dict[str, Any] = {"db": in_db(logs), "weight_db": in_db(weighed.log_likelihood)}
        if weighed.priors:
            beliefs = softmax(logs)
            self.expected += beliefs.sum(axis=1)
            added |= zip(score_names(self.model.hypotheses)[:-2], beliefs, strict=True)
            added["prior_db"] = in_db(weighed.priors.logs[weighed.priors.codes].T)
            added |= self._decided(self.steps, weighed, beliefs) if self.steps else {}
        else:
            added |= self._in_words(logs)
        if self._intervals:
            # An interval is against the last hypothesis, so a row that rules that out has none.
            start = np.where(reference == len(logs) - 1, added["db"], np.nan)
            added["low_db"], added["high_db"] = start + self._intervals.reaches(weighed)
        for name, source in self._lines.items():
            added[name] = in_db(lines(self.model, source, weighed.columns, weighed.rows).T)
        return added

    def _decided(self, steps: Steps, weighed: Weighed, beliefs: Floats) -> dict[str, pl.Series]:
        chosen = steps.choose(weighed, beliefs)
        counts = np.bincount(chosen)
        self.chosen.update({steps.choices[at]: int(counts[at]) for at in np.flatnonzero(counts)})
        tests, actions = (
            pl.Series(names, dtype=pl.String) for names in zip(*steps.choices, strict=True)
        )
        return {"action": actions.gather(chosen), "next_test": tests.gather(chosen)}

    def _in_words(self, logs: Floats) -> dict[str, pl.Series]:
        """The best hypothesis, and its support over the second best."""
        second, first = np.sort(logs, axis=0)[-2:]
        leads, which = np.unique(first - second, return_inverse=True)
        words = [support(lead, self.model.verbal_scale) for lead in leads.tolist()]
        is_tied = np.array(words)[which] == "no"
        names = pl.Series([*self.model.hypotheses, None])
        favoured = names.gather(np.where(is_tied, len(logs), logs.argmax(axis=0)))
        return {"favours": favoured, "support": pl.Series(words).gather(which)}


def _reference(logs: Floats) -> Integers:
    """For each row, the last other hypothesis that is not ruled out."""
    from_last: Integers = (logs[:0:-1] > -np.inf).argmax(axis=0)
    return len(logs) - 1 - from_last


def _line_name(members: Sequence[Item]) -> str:
    names = [item.name for item in members if not item.is_event] or [members[0].name]
    return " + ".join(names if len(names) <= 4 else [*names[:3], f"{len(names) - 3} more"])
