"""Which label of a table is which arm."""

import math
from collections.abc import Iterable, Sequence

from deciban.core.errors import DecibanError, quoted
from deciban.core.names import fold, list_names
from deciban.core.notation import NO, YES
from deciban.sequential.families.family import Family
from deciban.sequential.inputs import ARMS, CONTROL
from deciban.tables.ids import words_of
from deciban.tables.labels import find_class

A_WORDS = "a control ctrl baseline original old current existing legacy placebo usual holdout off"
B_WORDS = "b treatment treated variant variation test new challenger experimental on"
SIDES = NO | {*A_WORDS.split()}, YES | {*B_WORDS.split()}
"""Words that say by themselves which arm is A and which is B."""


def _hint_of(label: str) -> int | None:
    """The side that a label suggests: `old checkout`, `Variant B`. A letter must come last."""
    words = words_of(label)
    for said in (
        [fold(label)],
        [word for word in words[-1:] if word in "ab"],
        [word for word in words if len(word) > 2],
    ):
        for side, known in enumerate(SIDES):
            if not known.isdisjoint(said):
                return side
    return None


class Sides:
    """The arms' labels, A first: those of the plan, or else learnt as they appear."""

    def __init__(self, family: Family, labels: Sequence[str | None]) -> None:
        self.family, self.labels = family, list(labels)
        self._is_told = self.labels[0] is not None

    @classmethod
    def starting(cls, family: Family, control: str | None) -> "Sides":
        if not (planned := family.terms.arms):
            return cls(family, [control or None, None])
        if control and find_class(control, planned) != planned[0]:
            raise CONTROL.error(f"the plan's control is {quoted(planned[0])}", "leave this out")
        return cls(family, planned)

    def names(self) -> list[str]:
        return [label or arm for label, arm in zip(self.labels, self.family.arms, strict=False)]

    def of(self, label: str) -> float:
        """The arm's place, or NaN."""
        name = find_class(label, [known for known in self.labels if known is not None])
        return math.nan if name is None else self.labels.index(name)

    def stranger(self, label: str) -> tuple[str, str]:
        known = list_names(map(quoted, self.labels))
        if self.family.terms.arms:
            return f"{quoted(label)} is not one of the plan's arms, {known}", "correct the label"
        hint = "correct the label, or plan for every arm with " + ARMS.mention("A,B,C")
        return f"{quoted(label)} is a third arm, after {known}", hint

    def learn(self, seen: Iterable[str]) -> None:
        """Known words take their own side. Others take what is free: A, then B, by the alphabet."""
        unknown = {fold(label): label for label in seen if math.isnan(self.of(label))}
        fresh = sorted(list(unknown.values())[: self.labels.count(None)], key=fold)
        hints = [_hint_of(label) for label in fresh]
        if fresh == ["1", "2"]:
            hints = [0, 1]
        elif len(hints) == 2 and hints[0] == hints[1]:
            hints = [None, None]
        for label, side in zip(list(fresh), hints, strict=True):
            if side is not None and self.labels[side] is None:
                self.labels[side], self._is_told = label, True
                fresh.remove(label)
        if len(fresh) == 2:
            self.labels[:] = fresh
        elif fresh:
            self.labels[1 if self.labels[1] is None else 0] = fresh[0]
        terms, is_told = self.family.terms, self._is_told or _hint_of(self.labels[1] or "") == 1
        if (
            fresh
            and None not in self.labels
            and not is_told
            and (terms.share != 0.5 or terms.margin)
        ):
            what = f"cannot tell which of {list_names(map(quoted, self.labels))} is arm A"
            raise DecibanError(what, hint="name it with " + CONTROL.mention("LABEL"))
