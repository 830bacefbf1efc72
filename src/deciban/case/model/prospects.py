"""What the answer would be if one finding were done."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from deciban.case.model.balance import CaseBalance
from deciban.case.model.items import Item
from deciban.core.errors import DecibanError
from deciban.core.scale import Floats, softmax


class Prospect(NamedTuple):
    """One result that an open finding might have."""

    outcome: str
    chance: float | None
    """None with no prior, or when the finding's dependence on another is unknown."""
    weight: Floats
    log_posterior: Floats


def prospects(weighing: CaseBalance, item: Item) -> list[Prospect]:
    """One for each outcome that can happen. A measurement has none."""
    logs = weighing.chances(item) if item.evidence.outcomes else None
    belief = None if weighing.log_prior is None else softmax(weighing.log_posterior)
    found = []
    for value, outcome in enumerate(item.evidence.outcomes):
        weight = logs[value] if item.given and logs is not None else _added(weighing, item, value)
        if weight is None:
            continue
        after = weighing.log_posterior + weight
        if after.max() > -np.inf:
            chance = None if logs is None or belief is None else float(np.exp(logs[value]) @ belief)
            found.append(Prospect(outcome, chance, weight, after))
    return found


def _added(weighing: CaseBalance, item: Item, value: int) -> Floats | None:
    """What this result would add to the finding's source, if it can be weighed."""
    tally = Counter(dict(weighing.seen[item.name])) + Counter([value])
    try:
        now = weighing.line_if(item, weighing.seen[item.name])
        line = weighing.line_if(item, tuple(tally.items()))
    except DecibanError:
        return None
    is_out = now == -np.inf
    return np.where(is_out, -np.inf, line - np.where(is_out, 0, now))
