"""Pictures of Bayes' rule, from plain data. Each module draws one kind, and loads on first use."""

from collections.abc import Mapping, Sequence
from importlib import import_module
from typing import Any, NamedTuple

Interval = tuple[float, float]


class Stride(NamedTuple):
    name: str
    db: float
    interval_db: Interval | None = None
    alone_db: float | None = None


class Walk(NamedTuple):
    """Weights for one hypothesis against another, from a start that may be unknown."""

    favoured: str
    against: str
    start_db: float | None
    steps: Sequence[Stride]
    start_interval_db: Interval | None = None
    end_interval_db: Interval | None = None
    exhaustive: bool = True
    """Whether these two are the only hypotheses, so that their odds give a probability."""

    def shortened(self, most: int) -> Sequence[Stride]:
        """At most `most` steps: the heaviest in their order, then the rest as one."""
        if len(self.steps) <= most:
            return self.steps
        by_weight = sorted(range(len(self.steps)), key=lambda at: -abs(self.steps[at].db))
        rest = [self.steps[at].db for at in by_weight[most - 1 :]]
        kept = [self.steps[at] for at in sorted(by_weight[: most - 1])]
        return [*kept, Stride(f"{len(rest):,} lighter lines together", sum(rest))]


class Group(NamedTuple):
    """The people of whom one hypothesis is true, split by a result."""

    name: str
    seen: float
    unseen: float

    @property
    def size(self) -> float:
        return self.seen + self.unseen


class Frequencies(NamedTuple):
    """A population split by hypothesis and by result. The first group is the one in question."""

    groups: Sequence[Group]
    seen: str
    unseen: str
    """The words for the two results."""
    everyone: str = "in all"
    chance: float | None = None
    """Of the first group, among all who show the result, before people were rounded."""


class Flow(NamedTuple):
    """A test or an action in a flow chart, with the steps that follow its results."""

    name: str
    is_test: bool
    share: float
    hypothesis: str
    chance: str
    results: Mapping[str, "Flow"]
    hidden: int
    """How many steps follow that are not shown."""


class Vertex(NamedTuple):
    """A variable of a network, with one of its states and a figure for it."""

    name: str
    parents: Sequence[str]
    role: str
    """question, event, observed or open."""
    title: str
    state: str
    figure: str = ""
    chance: float | None = None
    db: float = 0.0


class Bar(NamedTuple):
    """An input at its lower and higher values, with the answer at each."""

    name: str
    values: tuple[str, str]
    answers: Interval


def draw(module: str, *data: Any) -> str:
    """The SVG of one kind of figure, such as `diagrams.line`."""
    svg: str = import_module(f"{__name__}.{module}").draw(*data)
    return svg
