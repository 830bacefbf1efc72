"""What the best strategy is set beside: no tests, every test, and the user's own pathway."""

import math
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from deciban.case.decide.planning.bundles import Trial
from deciban.case.decide.planning.result_lattice import Indices, Lattice, Moves
from deciban.case.decide.planning.shortlist import can_copy, lattice_of, most_states
from deciban.case.decide.planning.strategy import Strategy
from deciban.case.inputs import PATHWAY
from deciban.case.model.balance import CaseBalance
from deciban.case.model.items import Item
from deciban.case.model.pathway import Fork, Pathway
from deciban.core import formatting as fmt
from deciban.core.scale import Floats


class Option(NamedTuple):
    """A way to proceed, with its `expected_loss`, which includes its tests' `expected_cost`."""

    name: str
    expected_loss: float
    expected_cost: float


def options(strategy: Strategy) -> list[Option]:
    lattice, belief = strategy.lattice, strategy.belief
    found = [
        Option("best strategy", strategy.expected_loss, strategy.expected_cost),
        _ending("test nothing", lattice, belief, np.zeros(1, np.intp)),
    ]
    if lattice.trials:
        ends, count = _after_every_test(lattice)
        name = "test everything" if count == len(strategy.usable) else f"do {count} of the tests"
        found.append(_ending(name, lattice, belief, ends))
    return found


def _ending(
    name: str, lattice: Lattice, belief: Floats, states: Indices, actions: Indices | None = None
) -> Option:
    """Where `actions` has none, or -1, the best is taken."""
    best = lattice.best_actions(states, belief)
    chosen = best if actions is None else np.where(actions < 0, best, actions)
    lost, paid = lattice.outlay(Moves(states, ~chosen))
    return Option(name, float((lost + paid) @ belief), float(paid @ belief))


def _after_every_test(lattice: Lattice) -> tuple[Indices, int]:
    """Each test once, and one of those that share an origin; and how many that makes."""
    states, taken = np.zeros(1, np.intp), set()
    for trial, origin, stride in zip(lattice.trials, lattice.origins, lattice.strides, strict=True):
        if (key := origin or trial.item.name) not in taken:
            taken.add(key)
            states = (states[:, None] + stride * np.arange(1, trial.results + 1)).ravel()
    return states, len(taken)


def follow(strategy: Strategy, pathway: Pathway) -> Option:
    """What the user's pathway loses from here on. It takes the results that are already known."""
    weighing = strategy.weighing
    pathway = _from_here(weighing, pathway)
    trials = _trials(weighing, pathway) if isinstance(pathway, Fork) else []
    if math.prod(trial.results + 1 for trial in trials) > max(most_states(weighing), 10_001):
        raise PATHWAY.error(
            "it has too many tests to be judged", "twelve binary tests are the most"
        )
    lattice = lattice_of(weighing, trials)
    states, actions = np.array([*_ends(lattice, pathway, {})], np.intp).T
    return _ending("your pathway", lattice, strategy.belief, states, actions)


def _from_here(weighing: CaseBalance, pathway: Pathway) -> Pathway:
    if not isinstance(pathway, Fork):
        return pathway
    seen = weighing.seen[pathway.test]
    if seen and not weighing.model.items[pathway.test].repeats:
        return _from_here(weighing, pathway.after(seen[0][0]))
    branches = [(band, _from_here(weighing, then)) for band, then in pathway.branches]
    return Fork(pathway.test, branches)


def _trials(weighing: CaseBalance, pathway: Fork) -> list[Trial]:
    trials = []
    for name in dict.fromkeys(fork.test for fork in pathway.forks()):
        item = weighing.model.items[name]
        times = _most_times(pathway, name) if item.repeats else 1
        if item.omitted or weighing.chances(item) is None:
            raise _unknown(item)
        if times > 1 and not can_copy(weighing, item):
            raise _unknown(item)
        bands = [band for f in pathway.forks() if f.test == name for band, _ in f.branches]
        cuts = {end for band in bands for end in (band.low, math.nextafter(band.high, math.inf))}
        trials += [Trial(item, sorted(filter(math.isfinite, cuts)))] * times
    return trials


def _most_times(pathway: Pathway, name: str) -> int:
    if not isinstance(pathway, Fork):
        return 0
    return (pathway.test == name) + max(_most_times(then, name) for _, then in pathway.branches)


def _unknown(item: Item) -> Exception:
    what = f"it uses {fmt.named(item.name)}, and the chances of its results there are not known"
    return PATHWAY.error(what, "give that finding a result, or figures that fix its chances")


def _ends(lattice: Lattice, pathway: Pathway, done: Mapping[int, int]) -> Iterator[tuple[int, int]]:
    """The state and the action at the end of each route. `done` holds results by trial."""
    if not isinstance(pathway, Fork):
        state = sum(lattice.strides[at] * (result + 1) for at, result in done.items())
        yield state, -1 if pathway is None else lattice.losses.actions.index(pathway)
        return
    copies = [at for at, trial in enumerate(lattice.trials) if trial.item.name == pathway.test]
    at = next((at for at in copies if at not in done), copies[-1])
    trial, origin = lattice.trials[at], lattice.origins[at]
    if origin and any(lattice.origins[other] is origin for other in done.keys() - {at}):
        raise _unknown(trial.item)
    values = range(trial.results) if trial.item.evidence.outcomes else [-math.inf, *trial.cuts]
    for result in [done[at]] if at in done else range(trial.results):
        yield from _ends(lattice, pathway.after(values[result]), {**done, at: result})
