"""Sums that come as a row for each arm."""

import numpy as np

from deciban.sequential.plan.observations import Blame
from deciban.sequential.processes.process import Rows


def in_batches(
    waiting: list[float] | None, rows: Rows, arms: int, blame: Blame
) -> tuple[Rows, list[float] | None]:
    """The rows as A, B, A, B and so on, and the cells of any that wait for the other arms' rows."""
    table = rows.matrix()
    earlier = np.array(waiting or []).reshape(-1, table.shape[1])
    table = np.vstack([earlier, table])
    whole = len(table) // arms * arms
    batches = table[:whole].reshape(-1, arms, table.shape[1])
    batches = np.take_along_axis(batches, batches[:, :, 1:2].argsort(axis=1), axis=1)
    if (is_odd := (batches[:, :, 1] != np.arange(arms)).any(axis=1)).any():
        raise blame(
            arms * (int(is_odd.argmax()) + 1) - 1 - len(earlier),
            "arm",
            "two rows of one batch are for the same arm",
            "give each batch as a row for each arm, with the batches in order of time",
        )
    filled = batches[batches[:, :, 2].any(axis=1)].reshape(-1, table.shape[1])
    return rows.like(filled), table[whole:].ravel().tolist() or None
