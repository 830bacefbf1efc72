"""What a case is for: an action to be chosen, a claim, a pathway to be judged, or a court."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from deciban.case.inputs import DEFAULT_TARGET, TARGET, parse_loss
from deciban.case.model.items import Item
from deciban.case.model.pathway import Pathway, read_pathway
from deciban.core.names import match_name
from deciban.core.notation import parse_binary
from deciban.core.scale import Floats
from deciban.evidence.cursor import Field, every, read_each

MAX_ACTIONS = 100
NOT_FOR_COURT = frozenset({"prior", "losses", "pathway", "claim", "target"})


class Losses(NamedTuple):
    actions: tuple[str, ...]
    table: Floats
    """A row for each action, and a column for each hypothesis."""


def read_losses(field: Field, hypotheses: Sequence[str]) -> Losses:
    actions = field.entries("{treat: {ill: 0, well: 25}, wait: {ill: 75, well: 0}}")
    if not 2 <= len(actions) <= MAX_ACTIONS:
        raise field.report(f"there must be from 2 to {MAX_ACTIONS} actions to choose between")
    rows = every(lambda action: read_each(action.per(hypotheses), parse_loss), actions.values())
    return Losses(tuple(actions), np.array(rows))


class Aim(NamedTuple):
    claim: str | None = None
    target: float = TARGET.parse(DEFAULT_TARGET)
    """The log-odds that would settle the claim."""
    pathway: Pathway = None
    court: bool = False


def aim_readers(
    hypotheses: Sequence[str], items: Mapping[str, Item], losses: Losses | None
) -> dict[str, Callable[[Field], Any]]:
    return {
        "claim": lambda field: field.check(match_name, field.text(), hypotheses, "hypothesis"),
        "target": lambda field: field.read(TARGET.parse),
        "pathway": lambda field: read_pathway(field, items, losses.actions if losses else ()),
        "court": lambda field: field.read(parse_binary),
    }
