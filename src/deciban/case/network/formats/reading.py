"""What the readers share: gathering variables and their tables into a checked network."""

import math
import re
from collections.abc import Sequence
from contextlib import AbstractContextManager
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from deciban.case.network.graph import (
    MAX_STATES,
    MAX_VARIABLES,
    MAX_WRITTEN_CELLS,
    Factor,
    Node,
    parents_first,
)
from deciban.case.network.ordering import MAX_AXES
from deciban.core import formatting as fmt
from deciban.core.errors import DecibanError, located, quoted
from deciban.core.names import list_names, match_name
from deciban.core.notation.shares import SUM_TOLERANCE
from deciban.core.scale import Floats, log
from deciban.evidence.cursor import MAX_TEXT

if TYPE_CHECKING:
    from lark import Lark

_TOO_MANY = f"the network is over the limit of {MAX_VARIABLES:,} variables"


class Builder:
    """Declare every variable, then give each its table."""

    def __init__(self) -> None:
        self.states: dict[str, tuple[str, ...]] = {}
        self._lines: dict[str, int | None] = {}
        self._nodes: dict[str, Node] = {}
        self._cells = 0

    def declare(self, name: str, states: Sequence[str], line: int | None) -> None:
        if name in self.states:
            raise DecibanError("this variable is declared twice", hint="remove one")
        if len(self.states) >= MAX_VARIABLES:
            raise DecibanError(_TOO_MANY)
        if not 0 < len(set(states)) == len(states) <= MAX_STATES:
            raise DecibanError(f"it needs from 1 to {MAX_STATES:,} states, each with its own name")
        if not all(0 < len(each) <= MAX_TEXT and "\n" not in each for each in (name, *states)):
            raise DecibanError(f"a name must be one line, of 1 to {MAX_TEXT:,} characters")
        self.states[name], self._lines[name] = tuple(states), line

    def family(self, name: str, parents: Sequence[str]) -> list[str]:
        """The parents and then the variable, by their declared names."""
        names = [match_name(each, self.states, "variable") for each in (*parents, name)]
        if names[-1] in self._nodes:
            raise DecibanError("this variable has two tables", hint="remove one")
        if len(set(names)) < len(names):
            raise DecibanError("a variable is named twice in this table", hint="remove one")
        return names

    def shape(self, family: Sequence[str]) -> list[int]:
        """Of a table over these variables, once it is known to fit."""
        shape = [len(self.states[name]) for name in family]
        self.reserve(math.prod(shape) if len(shape) <= MAX_AXES else math.inf)
        return shape

    def reserve(self, cells: float) -> None:
        if self._cells + cells > MAX_WRITTEN_CELLS:
            raise DecibanError(f"the tables are over the limit of {MAX_WRITTEN_CELLS:,} chances")
        self._cells += int(cells)

    def rescaled(self, family: Sequence[str], chances: Floats) -> Floats:
        """Each row made to sum to 1, as it must but for rounding."""
        sums = chances.sum(axis=-1, keepdims=True)
        is_wrong = ~sums_to_one(sums)
        if is_wrong.any():
            cell = np.unravel_index(is_wrong.argmax(), sums.shape)
            states = [self.states[name][at] for name, at in zip(family[:-1], cell, strict=False)]
            raise DecibanError(
                f"the chances{' for ' if states else ''}{list_names(states)} sum to "
                f"{fmt.number(float(sums[cell]))}, not 1",
                hint="correct them",
            )
        scaled: Floats = chances / sums
        return scaled

    def add_table(self, family: Sequence[str], chances: Floats) -> None:
        logs = log(self.rescaled(family, chances))
        self.add(family, [Factor(tuple(family), logs)])

    def add(self, family: Sequence[str], factors: Sequence[Factor]) -> None:
        *parents, name = family
        self._nodes[name] = Node(name, self.states[name], tuple(parents), factors)

    def finish(self) -> dict[str, Node]:
        """In the order declared."""
        if not self.states:
            raise DecibanError("this network has no variables")
        for name, line in self._lines.items():
            if name not in self._nodes:
                raise DecibanError("this has no table", hint="add one", line=line, field=name)
        try:
            parents_first({name: node.parents for name, node in self._nodes.items()})
        except DecibanError as circle:
            raise circle.at(line=self._lines[str(circle.field)]) from None
        return {name: self._nodes[name] for name in self.states}


def sums_to_one(sums: Floats) -> NDArray[np.bool_]:
    return np.abs(sums - 1) <= SUM_TOLERANCE + 1e-12


def read_numbers(words: Sequence[str], count: int) -> Floats:
    """Exactly `count` of them, none negative."""
    try:
        numbers = np.array(words, float)
    except ValueError as error:
        word = str(error).rpartition(": ")[2][:60]
        raise DecibanError(f"{word} is not a number", hint="write chances such as 0.25") from None
    if len(numbers) != count:
        raise DecibanError(
            f"there are {len(numbers):,} chances where {count:,} are needed",
            hint="give one for each state, for each combination of the parents' states",
        )
    if not (is_fit := (numbers >= 0) & (numbers < 1e300)).all():
        raise DecibanError(f"{quoted(words[int(is_fit.argmin())])} cannot be a chance")
    return numbers


def refuse_kind(kind: str) -> DecibanError:
    hint = (
        "make it discrete" if kind == "continuous" else "remove it, or give it a table of chances"
    )
    if kind in ("decision", "utility"):
        hint = "remove it; in a case, losses hold what is at stake"
    return DecibanError(f"this is a {kind} node, and only discrete chances can be read", hint=hint)


def blank_comments(text: str, kept: str, comment: str) -> str:
    """Lines keep their numbers. A comment does not start inside what the pattern `kept` matches."""
    return re.sub(
        f"({kept})|{comment}", lambda found: found[1] or " " + "\n" * found[0].count("\n"), text
    )


def parse(text: str, grammar: str, title: str) -> list[Any]:
    """The file's blocks, as trees."""
    from lark import UnexpectedInput

    if text.count("{") > 4 * MAX_VARIABLES:
        raise DecibanError(_TOO_MANY)
    try:
        blocks: list[Any] = _parser(grammar).parse(text).children
    except UnexpectedInput as error:
        rest = text[error.pos_in_stream or 0 :].split(maxsplit=1)
        is_cut = getattr(getattr(error, "token", None), "type", "") == "$END" or not rest
        raise DecibanError(
            f"this is not a valid {title} file: "
            + ("it ends too soon" if is_cut else f"{quoted(rest[0], 30)} is not expected here"),
            hint="check the brackets and semicolons here and just above",
            line=max(error.line, 1),
        ) from None
    return blocks


@cache
def _parser(grammar: str) -> "Lark":
    from lark import Lark

    return Lark(grammar, parser="lalr")


def at(name: str, line: int) -> AbstractContextManager[None]:
    """The place of any refusal."""
    return located(line=line, field=name[:MAX_TEXT])
