"""Laying a graph with no circles out in layers (Sugiyama, Tagawa and Toda 1981)."""

from collections.abc import Hashable, Mapping, Sequence
from graphlib import TopologicalSorter
from itertools import accumulate, combinations, pairwise
from statistics import fmean
from typing import NamedTuple

SWEEPS = 12

Place = tuple[int, float]
"""A layer, and the distance along it."""
Links = Mapping[Hashable, list[Hashable]]


class Layout(NamedTuple):
    places: dict[str, Place]
    routes: list[list[Place]]
    """Of each link, with a place in every layer from its start to its end."""


def lay_out(parents: Mapping[str, Sequence[str]], box: float, lane: float) -> Layout:
    """A vertex takes up `box` along its layer, and a link that passes through takes `lane`."""
    depth: dict[Hashable, int] = dict(depths(parents).items())
    routes: list[list[Hashable]] = []
    for name, causes in parents.items():
        for cause in causes:
            # Links that leave one vertex share a lane until they part.
            passing = {(cause, at): at for at in range(depth[cause] + 1, depth[name])}
            depth.update(passing.items())
            routes.append([cause, *passing, name])
    before, after = ({each: list[Hashable]() for each in depth} for _ in range(2))
    for start, end in dict.fromkeys(pair for route in routes for pair in pairwise(route)):
        before[end].append(start)
        after[start].append(end)
    layers = [
        [each for each in depth if depth[each] == at] for at in range(max(depth.values()) + 1)
    ]
    room = {each: box if each in parents else lane for each in depth}
    along = _spaced(_untangled(layers, before, after), before, after, room)
    least = min(along[each] - room[each] / 2 for each in along)
    places = {each: (depth[each], along[each] - least) for each in depth}
    return Layout({n: places[n] for n in parents}, [[places[each] for each in r] for r in routes])


def depths(parents: Mapping[str, Sequence[str]]) -> dict[str, int]:
    """Each just after its last cause, or later if that shortens more links than it stretches."""
    order, depth = list(TopologicalSorter(parents).static_order()), dict.fromkeys(parents, 0)
    for name in order:
        depth[name] = max((depth[cause] + 1 for cause in parents[name]), default=0)
    effects: dict[str, list[int]] = {name: [] for name in order}
    for name in reversed(order):
        if len(effects[name]) > len(parents[name]):
            depth[name] = min(effects[name]) - 1
        for cause in parents[name]:
            effects[cause].append(depth[name])
    return depth


def _untangled(layers: list[list[Hashable]], before: Links, after: Links) -> list[list[Hashable]]:
    """Each layer sorted by where its neighbours stand, to and fro. The best order is kept."""
    rank = {each: float(at) for layer in layers for at, each in enumerate(layer)}
    tried = []
    for sweep in range(SWEEPS):
        near = after if sweep % 2 else before
        for layer in layers[:: -1 if sweep % 2 else 1]:
            middles = {e: fmean(rank[other] for other in near[e]) for e in layer if near[e]}
            moving = iter(sorted(middles, key=middles.__getitem__))
            layer[:] = [next(moving) if each in middles else each for each in layer]
            rank.update(zip(layer, range(len(layer)), strict=True))
        links = ([(rank[a], rank[b]) for a in layer for b in after[a]] for layer in layers)
        pairs = (pair for each in links for pair in combinations(each, 2))
        crossings = sum((a - c) * (b - d) < 0 for (a, b), (c, d) in pairs)
        tried.append((crossings, [list(layer) for layer in layers]))
    return min(tried, key=lambda each: each[0])[1]


def _spaced(
    layers: list[list[Hashable]], before: Links, after: Links, room: Mapping[Hashable, float]
) -> dict[Hashable, float]:
    """Each as near the middle of its neighbours as its layer's order allows."""
    packed: dict[Hashable, float] = {}
    for layer in layers:
        ends = list(accumulate(room[each] for each in layer))
        packed |= {e: end - (room[e] + ends[-1]) / 2 for e, end in zip(layer, ends, strict=True)}
    along = dict(packed)
    for sweep in range(2 * SWEEPS):
        for layer in layers[:: -1 if sweep % 2 else 1]:
            wanted = [fmean(along[other] for other in before[e] + after[e] or [e]) for e in layer]
            slack = _rising([at - packed[e] for at, e in zip(wanted, layer, strict=True)])
            along |= {each: packed[each] + gap for each, gap in zip(layer, slack, strict=True)}
    return along


def _rising(values: Sequence[float]) -> list[float]:
    """Values that never fall, and lie midway between the highest so far and the lowest to come."""
    lowest = list(accumulate(reversed(values), min))[::-1]
    return [(high + low) / 2 for high, low in zip(accumulate(values, max), lowest, strict=True)]
