"""Sequential tests: plan when to stop, watch the evidence, and estimate honestly afterwards."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from deciban.sequential.estimates import Estimate
from deciban.sequential.families import FAMILIES
from deciban.sequential.monitor import Monitor
from deciban.sequential.outcome import Outcome
from deciban.sequential.planning import load_plan, plan
from deciban.sequential.plans import Performance, Plan

if TYPE_CHECKING:
    from deciban.sequential.watching import watch

__all__ = [
    "FAMILIES",
    "Estimate",
    "Monitor",
    "Outcome",
    "Performance",
    "Plan",
    "load_plan",
    "plan",
    "watch",
]


def __getattr__(name: str) -> Any:
    # Only watching a table needs the table reader, which is slow to import.
    if name == "watch":
        return import_module("deciban.sequential.watching").watch
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
