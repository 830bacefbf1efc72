"""Counting each unit once, within a table and across tables."""

import numpy as np

from deciban.core.arrays import Flags
from deciban.core.errors import quoted
from deciban.core.hashing import Keys
from deciban.core.names import fold
from deciban.sequential.inputs import REPEATS
from deciban.sequential.watch.intake import Intake, Lot

MOST_STORED = 100_000_000
"""More would not fit in a state's file."""


def has_lasting_ids(intake: Intake) -> bool:
    """Whether an id means one unit in every table. A bare `id` may just number the rows."""
    return bool(intake.headings.id) or fold(intake.id or "id") != "id"


class SeenIds:
    """Ids in sorted runs, each over twice as long as the next, so that none is merged often."""

    def __init__(self, stored: bytes = b"") -> None:
        self._runs: list[Keys] = [np.frombuffer(stored, "<u8")] if stored else []

    def __len__(self) -> int:
        return sum(map(len, self._runs))

    def repeated(self, ids: Keys) -> Flags:
        """Which have been seen, here or earlier. A blank, which is 0, never has."""
        ranked = np.sort(ids)
        is_known = np.zeros(len(ids), bool)
        for run in self._runs:
            is_known |= run[run[:-1].searchsorted(ranked)] == ranked
        is_known[1:] |= ranked[1:] == ranked[:-1]
        is_known &= ranked > 0
        if is_known.any():  # only then does the order matter, which is slow to find
            is_known[np.argsort(ids, kind="stable")] = is_known.copy()
        return is_known

    def add(self, ids: Keys) -> None:
        """None of them has been seen."""
        if len(run := np.sort(ids[ids > 0])):
            self._runs.append(run)
        while len(self._runs) > 1 and len(self._runs[-2]) <= 2 * len(self._runs[-1]):
            self._merge_last()

    def _merge_last(self) -> None:
        self._runs[-2:] = [np.concatenate(self._runs[-2:])]
        self._runs[-1].sort(kind="stable")

    def stored(self) -> bytes:
        while len(self._runs) > 1:
            self._merge_last()
        stored = b"".join(run.data for run in self._runs)
        self._runs = SeenIds(stored)._runs  # so that the ids are held once
        return stored


def once_each(intake: Intake, lot: Lot, seen: SeenIds, repeats: str | None) -> Lot:
    """The rows to count."""
    if lot.ids is None or repeats == "all" or not (again := seen.repeated(lot.ids)).any():
        return lot
    if repeats == "first":
        return lot.pick(~again)
    hint = "keep one row for each unit, or count the first of each with " + REPEATS.mention("first")
    if not intake.headings.id:
        hint += "; if the rows are independent, add " + REPEATS.mention("all")
    batch, row = intake.find(place := int(lot.places[again.argmax()]))
    what = (
        f"{quoted(intake.cell(place, intake.id or ''))} appears twice, and would be counted twice"
    )
    raise batch.error(row, intake.id, what, hint)
