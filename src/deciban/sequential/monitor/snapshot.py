"""A monitor as it is stored."""

import msgspec

from deciban.sequential.plan.rule import Ending, Look


class Snapshot(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """All that a monitor needs in order to carry on. Version 1 had no fields with defaults."""

    totals: list[float]
    weight: float
    ending: Ending | None
    batched: bool
    ignored: int
    low: list[float]
    high: list[float]
    misfit: bool
    trace: list[tuple[float, float]]
    waiting: list[float] | None
    """The cells of rows of sums whose partners from the other arms have not come."""
    peak: float = 0.0
    adjusted: bool = False
    ramped: bool = False
    looks: tuple[Look, ...] = ()
    later: tuple[tuple[float, float], ...] = ()
