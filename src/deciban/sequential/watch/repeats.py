"""Counting each unit once, within a table and across tables."""

import numpy as np

from deciban.core.errors import quoted
from deciban.core.hashing import Keys
from deciban.core.names import fold
from deciban.sequential.inputs import REPEATS
from deciban.sequential.watch.intake import Intake, Lot


def has_lasting_ids(intake: Intake) -> bool:
    """Whether an id means one unit in every table. A bare `id` may just number the rows."""
    return bool(intake.headings.id) or fold(intake.id or "id") != "id"


def once_each(intake: Intake, lot: Lot, seen: Keys, repeats: str | None) -> tuple[Lot, Keys]:
    """The rows to count, and the ids that have then been seen."""
    if lot.ids is None or repeats == "all":
        return lot, seen
    merged = np.sort(np.concatenate([seen, np.sort(lot.ids[lot.ids > 0])]), kind="stable")
    if not (merged[1:] == merged[:-1]).any():
        return lot, merged
    again = lot.ids > 0
    again[np.unique(lot.ids, return_index=True)[1]] = False
    again |= np.isin(lot.ids, seen) & (lot.ids > 0)
    if repeats == "first":
        return lot.pick(~again), np.unique(merged)
    hint = "keep one row for each unit, or count the first of each with " + REPEATS.mention("first")
    if not intake.headings.id:
        hint += "; if the rows are independent, add " + REPEATS.mention("all")
    batch, row = intake.find(place := int(lot.places[again.argmax()]))
    what = (
        f"{quoted(intake.cell(place, intake.id or ''))} appears twice, and would be counted twice"
    )
    raise batch.error(row, intake.id, what, hint)
