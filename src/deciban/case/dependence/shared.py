"""Findings with one origin, whose dependence is not known."""

from collections.abc import Iterator, Sequence
from functools import reduce

import numpy as np

from deciban.case.model.items import Item, Seen, from_best
from deciban.case.model.sources import Columns, EvidenceSource
from deciban.core import formatting as fmt
from deciban.core.arrays import Floats, Integers
from deciban.evidence.draws import DRAWS, Effect, as_draws


class Shared(EvidenceSource):
    """They count once. A finding on its own is the simplest case.

    Each finding is scaled so that its best hypothesis stands at 0, and each hypothesis takes the
    worst that any finding says of it: for two, the heaviest weight for plus the heaviest against.
    """

    def __init__(self, members: Sequence[Item], origin: str = "") -> None:
        self.members, self.origin = members, origin
        if origin:
            self.relation = f"share an origin, {fmt.named(origin)}, so they count once"

    def joint(self, items: Sequence[Item], seen: Seen) -> Floats:
        worst: Floats = np.min([from_best(item.log_likelihood(seen)) for item in items], axis=0)
        return worst

    def joint_parts(self, items: Sequence[Item], seen: Seen) -> Iterator[Effect]:
        if all(item.evidence.is_exact for item in items):
            return
        point = self.joint(items, seen)
        worst, unbounded = np.zeros((len(point), DRAWS)), set[int]()
        for item in items:
            drawn = item.log_likelihood(seen)[:, None].repeat(DRAWS, axis=1)
            for part in as_draws(item.parts(seen), item.name):
                unbounded |= part.unbounded
                part.add_to(drawn)
            np.minimum(worst, from_best(drawn), out=worst)
        shifts = {at: worst[at] - point[at] for at in np.flatnonzero(np.isfinite(point)).tolist()}
        yield Effect("figures", shifts, frozenset(unbounded))

    def distinct_lines(self, columns: Columns, rows: int) -> tuple[Floats, Integers]:
        members = self.columns(columns, rows)
        tables = [
            i.log_likelihoods(each) for i, (each, _) in zip(self.members, members, strict=True)
        ]
        if len(tables) == 1:
            return tables[0], members[0][1]
        scaled = (from_best(t.T).T.take(c, 0) for t, (_, c) in zip(tables, members, strict=True))
        return reduce(np.minimum, scaled), np.arange(rows)
