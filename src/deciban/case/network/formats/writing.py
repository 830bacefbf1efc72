"""What the writers share: whole tables, and names that other programs accept."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import count
from typing import NamedTuple
from unicodedata import normalize

import numpy as np

from deciban.case.network.elimination import Elimination
from deciban.case.network.graph import MAX_WRITTEN_CELLS, Node, parents_first
from deciban.core.errors import DecibanError
from deciban.core.scale import Floats
from deciban.report.figures.diagrams.layers import depths

_SIGNS = {"<=": " le ", ">=": " ge ", "<": " lt ", ">": " gt ", "≤": " le ", "≥": " ge "}
_SIGNS |= {"+": " plus ", "%": " percent "}
_RESERVED = frozenset({
    "network", "variable", "probability", "property", "type", "discrete", "default", "table",
    "net", "node", "potential", "data", "states", "class", "continuous", "decision", "utility",
    "function", "instance", "temporal", "experience",
})  # fmt: skip


class Written(NamedTuple):
    node: Node
    name: str
    states: Sequence[str]
    parents: Sequence["Written"]
    rows: list[list[str]]
    """The last parent's state changes fastest."""
    position: tuple[int, int]


def written(nodes: Mapping[str, Node], *, any_script: bool = False) -> Iterator[Written]:
    """Causes first, with identifiers in place of names: in ASCII, unless `any_script`."""
    names = dict(zip(nodes, _identifiers(nodes, any_script), strict=True))
    parents = {name: node.parents for name, node in nodes.items()}
    depth, filled, done = depths(parents), Counter[int](), dict[str, Written]()
    for node in map(nodes.__getitem__, parents_first(parents)):
        layer = depth[node.name]
        filled[layer] += 1
        done[node.name] = Written(
            node,
            names[node.name],
            _identifiers(node.states, any_script),
            [done[parent] for parent in node.parents],
            rows_of(node),
            (200 * layer + 40, 80 * filled[layer] - 40),
        )
        yield done[node.name]


def rows_of(node: Node) -> list[list[str]]:
    """Its whole table as text, to the last digit that survives being held as a log."""
    chances = np.exp(_whole(node)).reshape(-1, len(node.states))
    return [[f"{chance:.14g}" for chance in row] for row in chances.tolist()]


def _whole(node: Node) -> Floats:
    if len(node.factors) == 1:
        return node.factors[0].logs
    sizes = {n: size for f in node.factors for n, size in zip(f.scope, f.logs.shape, strict=True)}
    family = (*node.parents, node.name)
    if math.prod(map(sizes.__getitem__, family)) > MAX_WRITTEN_CELLS // 4:
        what = f"as a table its causes are over the limit of {MAX_WRITTEN_CELLS // 4:,} chances"
        raise DecibanError(what, hint="gather some of them into an event", field=node.name)
    return Elimination(node.factors, [], sizes, family).run([])[0][..., 0]


def _identifiers(names: Iterable[str], any_script: bool) -> list[str]:
    """Distinct words of letters, digits and underscores. One that is so already is kept."""
    words = {name: _word(name, any_script) for name in names}
    taken = {word.lower() for name, word in words.items() if word == name}
    for name, word in words.items():
        if word != name:
            free = (f"{word}_{number}" if number > 1 else word for number in count(1))
            words[name] = next(each for each in free if each.lower() not in taken)
            taken.add(words[name].lower())
    return list(words.values())


def _word(name: str, any_script: bool) -> str:
    spelt = re.sub("|".join(map(re.escape, _SIGNS)), lambda sign: _SIGNS[sign[0]], name)
    letters = normalize("NFKC", spelt)
    if not any_script:
        letters = "".join(map(_in_ascii, letters))
    word = "_".join(re.findall(r"\w+", letters))
    return word if word[:1].isalpha() and word not in _RESERVED else f"x{word}"


def _in_ascii(letter: str) -> str:
    """Without its accent; one of another script by its code point, so that names stay apart."""
    plain = normalize("NFKD", letter).encode("ascii", "ignore").decode()
    return plain or (f"u{ord(letter):04x}" if letter.isalpha() else " ")
