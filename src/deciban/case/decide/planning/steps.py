"""A strategy as a tree of steps."""

from collections.abc import Iterator, Mapping
from itertools import groupby
from typing import Any, NamedTuple

from deciban.case.decide.planning.result_lattice import Lattice, Moves
from deciban.core.scale import Floats


class Step(NamedTuple):
    """A `test` with a step for each of its `results`, or else an `action`."""

    test: str | None
    action: str | None
    results: Mapping[str, "Step"]
    people: Floats
    """The share of everyone who come here, by hypothesis."""
    loss: float
    """What they add to everyone's expected loss from here on, costs included."""
    is_measured: bool = False
    """Whether its results are bands of a number, in rising order."""

    def __repr__(self) -> str:
        return f"Step({'test' if self.test else 'action'}={self.test or self.action!r})"

    @property
    def share(self) -> float:
        """Of everyone, those who come to this step."""
        total = float(self.people.sum())
        return 1.0 if total > 1 - 1e-12 else total

    @property
    def expected_loss(self) -> float:
        """Of one who has come to this step."""
        return self.loss / self.share

    def walk(self, path: tuple[tuple[str, str], ...] = ()) -> Iterator[tuple[Any, "Step"]]:
        """Each step from here on, with the tests and results that lead to it."""
        yield path, self
        for result, step in self.results.items():
            yield from step.walk((*path, (self.test or "", result)))


def tree(lattice: Lattice, moves: Moves, belief: Floats) -> Step:
    """Results that no one has are left out, and bands that lead the same way are joined."""
    people = lattice.chances[:, moves.states].T * belief
    shares = people.sum(axis=1).tolist()
    stops = (people * lattice.losses.table[~moves.choices.clip(max=-1)]).sum(axis=1).tolist()
    nodes = [
        *zip(moves.states.tolist(), moves.choices.tolist(), people, shares, stops, strict=True)
    ]
    steps: dict[int, Step] = {}
    for state, choice, here, share, stop in reversed(nodes):
        if share and choice < 0:
            steps[state] = Step(None, lattice.losses.actions[~choice], {}, here, stop)
        elif share:
            results = _results(lattice, choice, state, steps)
            item = lattice.trials[choice].item
            loss = item.cost * share + sum(step.loss for step in results.values())
            steps[state] = Step(item.name, None, results, here, loss, not item.evidence.outcomes)
    return steps[0]


def _results(lattice: Lattice, at: int, state: int, steps: Mapping[int, Step]) -> dict[str, Step]:
    trial, stride = lattice.trials[at], lattice.strides[at]
    states = range(state + stride, state + stride * (trial.results + 1), stride)
    found = [(result, steps[after]) for result, after in enumerate(states) if after in steps]
    if outcomes := trial.item.evidence.outcomes:
        return {outcomes[result]: step for result, step in found}
    runs = [list(run) for _, run in groupby(found, lambda pair: _plan(pair[1]))]
    starts = [0, *(run[0][0] for run in runs[1:]), trial.results]
    return {
        trial.label(starts[number], starts[number + 1] - 1): _joined([step for _, step in run])
        for number, run in enumerate(runs)
    }


def _plan(step: Step) -> object:
    return step.test, step.action, [(result, _plan(then)) for result, then in step.results.items()]


def _joined(steps: list[Step]) -> Step:
    first, *others = steps
    return first._replace(
        results={key: _joined([step.results[key] for step in steps]) for key in first.results},
        people=sum((step.people for step in others), first.people),
        loss=sum(step.loss for step in steps),
    )
