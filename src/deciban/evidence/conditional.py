"""Events, and findings, that are written as the chances of their states given other things."""

import math
from collections.abc import Mapping, Sequence
from itertools import product

from deciban.core.errors import quoted
from deciban.core.names import find_name, list_names, match_name
from deciban.core.notation import parse_chance, parse_prior, read_binary
from deciban.core.notation.shares import parse_share
from deciban.evidence.cursor import Field, every, read_each
from deciban.evidence.declaration import Key
from deciban.evidence.likelihoods import Tabulated
from deciban.evidence.proportions import Proportions

YES_NO = ("yes", "no")

GIVEN = Key(
    "given",
    "The event that this depends on, or a list of them. By default, the hypothesis.",
    "names",
    label="Depends on",
    help="The event that this speaks of, if it does not speak of the question itself.",
)
STATES = Key(
    "states",
    "What it can be. By default, yes and no.",
    "names",
    label="Can be",
    help="Exactly one of these is so.",
    example="yes, no",
)
CHANCE = Key(
    "chance",
    "The chance of the first state: one figure, or one for each state of what it depends on.",
    "by_alternative",
    label="If",
    help="How likely this is to be so, if each were true.",
    example="10%",
    said="chance",
    scale="chance",
)
TABLE = Key(
    "table",
    "Rows of one state for each thing that it depends on, then one chance for each of its own.",
    "rows",
    label="Chances",
    help="A row for each combination. The chances in a row add up to 100%.",
)
CAUSES = Key(
    "causes",
    "Each event that can bring this about, with the chance that it does so by itself.",
    "by_event",
    label="Brought about by",
    help="How often each cause, when it is present, is enough to bring this about.",
    example="80%",
    scale="chance",
)
OTHERWISE = Key(
    "otherwise",
    "The chance that it comes about with none of its causes.",
    label="With none of these",
    help="How often it happens for some other reason. May be 0.",
    example="2%",
    scale="chance",
)
FORMS = {
    "A chance": (CHANCE,),
    "A table of chances": (TABLE,),
    "Several causes": (CAUSES, OTHERWISE),
}
"""The ways to write one, by what a form calls them."""
CONDITIONAL_KEYS = {key.name: key for key in (GIVEN, STATES, CHANCE, TABLE, CAUSES, OTHERWISE)}

Parents = Mapping[str, Sequence[str]]
"""The states of each thing that one depends on."""


def read_names(field: Field, example: str) -> list[Field]:
    """One name, or a list."""
    return [field] if isinstance(field.value, str) else field.items(example)


def check_two(field: Field, name: str, states: Sequence[str]) -> None:
    """One figure can speak only of the first of two states, which must then be the yes."""
    if len(states) != 2:
        raise field.report(
            f"this needs two states, and {quoted(name)} has {len(states)}",
            "write it as a table, or with outcomes",
        )
    if read_binary(states[0]) is False or read_binary(states[1]) is True:
        raise field.report(
            f"these figures would be those of {quoted(states[0])}, the first state of "
            f"{quoted(name)}",
            f"list its states as [{states[1]}, {states[0]}]",
        )


def names_just(field: Field | None, states: Sequence[str]) -> bool:
    """Whether this is a mapping with a value for each of these states, and for no other."""
    if field is None or not isinstance(field.value, Mapping) or len(field.value) != len(states):
        return False
    known = dict.fromkeys(states)
    return {find_name(str(name), known) for name in field.value} == known.keys()


def read_chance(field: Field, name: str, states: Sequence[str], parents: Parents) -> Tabulated:
    if not parents and isinstance(field.value, Mapping):
        shares = read_each(field.per(states, "state"), parse_share)
        return _tabulated(states, [field.check(Proportions.of_cells, shares)], parents)
    check_two(field, name, states)
    if len(parents) > 1:
        raise field.report("a chance can depend on one thing only", "write it as a table")
    # With no parent it is a prior, where 50/50 is odds.
    cells, parse = [field], parse_chance if parents else parse_prior
    for its_states in parents.values():
        cells = field.per(its_states, "state")
    columns = [*map(Proportions.of_chance, read_each(cells, parse))]
    return _tabulated(states, columns, parents)


def read_table(field: Field, states: Sequence[str], parents: Parents) -> Tabulated:
    known = {parent: dict.fromkeys(its_states) for parent, its_states in parents.items()}
    found: dict[tuple[str, ...], Proportions] = {}

    def state(pair: tuple[Field, str]) -> str:
        cell, parent = pair
        return cell.check(match_name, cell.text(), known[parent], "state")

    def add(row: Field) -> None:
        cells = row.items("[wool, 30%, 70%]")
        if len(cells) != len(parents) + len(states):
            first = f"a state of {list_names(parents)}, then " if parents else ""
            raise row.report(
                f"this row has {len(cells)} values",
                f"give {first}the chance of {list_names(states)}, with no commas inside a value",
            )
        combination = tuple(every(state, zip(cells, parents, strict=False)))
        if combination in found:
            raise row.report("this combination is listed twice", "remove one of the two rows")
        shares = read_each(cells[len(parents) :], parse_share)
        found[combination] = row.check(Proportions.of_cells, shares)

    every(add, field.items("a row for each combination, such as - [wool, 30%, 70%]"))
    if lacking := math.prod(map(len, known.values())) - len(found):
        first = next(each for each in product(*known.values()) if each not in found)
        more = f", nor for {lacking - 1:,} more" if lacking > 1 else ""
        raise field.report(
            f"there is no row for {list_names(first) or 'its chances'}{more}",
            f"add [{', '.join([*first, *('...' for _ in states[:4])])}]",
        )
    return _tabulated(states, [found[each] for each in product(*known.values())], parents)


def _tabulated(
    states: Sequence[str], columns: Sequence[Proportions], parents: Parents
) -> Tabulated:
    combinations = map(", ".join, product(*parents.values()))
    labels = [f"chance under {each}" if each else "chance" for each in combinations]
    return Tabulated(states, columns, labels)
