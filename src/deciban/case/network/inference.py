"""What a network says of evidence, under each state of one question."""

from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np

from deciban.case.network.elimination import Elimination
from deciban.case.network.graph import Factor, Node, Scope, ancestry
from deciban.case.network.ordering import MAX_WORK, Tangled
from deciban.case.network.variants import Variants
from deciban.core.scale import Floats, log_sum

MOST_PLANS = 8
FEW_STATES = 8
"""Of the question, for each to be worth a plan of its own."""

Likelihoods = Mapping[Scope, Floats]
"""The logs of the chance of what was seen, for each combination of some variables' states."""


class Inference:
    """A question that depends on nothing needs no table: all is conditional on it."""

    def __init__(self, nodes: Mapping[str, Node], question: str) -> None:
        self.nodes, self.question = nodes, question
        self.parents = {name: node.parents for name, node in nodes.items()}
        self.sizes = {name: len(node.states) for name, node in nodes.items()}
        for node in nodes.values():
            self.sizes |= {factor.scope[-1]: factor.logs.shape[-1] for factor in node.factors}
        self._plans: dict[object, Elimination] = {}

    def factors(self, scopes: Sequence[Scope]) -> list[tuple[Node, Factor]]:
        """The tables that can bear on these variables. All the others sum to 1."""
        named = (name for scope in scopes for name in scope if name in self.nodes)
        names = ancestry(self.parents, [self.question, *named])
        if not self.parents[self.question]:
            names.remove(self.question)
        nodes = map(self.nodes.__getitem__, sorted(names))
        return [(node, factor) for node in nodes for factor in node.factors]

    def plan(
        self, inputs: Sequence[Scope], margins: Sequence[Scope] = (), most_work: int = MAX_WORK
    ) -> Elimination:
        key = tuple(inputs), tuple(margins)
        if (plan := self._plans.get(key)) is None:
            factors = [factor for _, factor in self.factors([*inputs, *margins])]
            plan = Elimination(factors, inputs, self.sizes, (self.question,), margins, most_work)
            self._plans = dict([*self._plans.items(), (key, plan)][-MOST_PLANS:])
        return plan

    @cached_property
    def log_prior(self) -> Floats:
        """Of the question's states, where it depends on something. Otherwise 0."""
        return self.plan([]).run([])[0][:, 0]

    @cached_property
    def divisor(self) -> Floats:
        """What turns a plan's joint chances into chances given the question."""
        return np.where(np.isneginf(self.log_prior), 0, self.log_prior)

    def weigh(self, inputs: Mapping[Scope, Variants]) -> Floats:
        """Log-likelihoods, with a row for each case and a column for each state."""
        scopes = sorted(inputs)
        (joint,) = self.plan(scopes).run([inputs[scope] for scope in scopes])
        return joint.T - self.divisor

    def margins(
        self, seen: Likelihoods, wanted: Sequence[Scope], most_work: int = MAX_WORK
    ) -> dict[Scope, Floats]:
        """The chance of each combination of a scope's states, with a column for each state."""
        scopes = sorted(seen)
        try:
            plan = self.plan(scopes, wanted, most_work)
            _, *tables = plan.run([Variants(seen[scope][:, None]) for scope in scopes])
        except Tangled:
            if (count := self.sizes[self.question]) > FEW_STATES:
                raise
            apart = [self._supposing(at, seen, wanted, most_work // count) for at in range(count)]
            tables = [np.concatenate(columns, axis=-2) for columns in zip(*apart, strict=True)]
        return {
            scope: np.exp(conditional(self._by_cell(scope, table[..., 0])))
            for scope, table in zip(wanted, tables, strict=True)
        }

    def _supposing(
        self, state: int, seen: Likelihoods, wanted: Sequence[Scope], most_work: int
    ) -> list[Floats]:
        """The margins' logs under one state of the question, which needs smaller tables."""

        def cut(scope: Scope, logs: Floats) -> Floats:
            table = logs.reshape([*map(self.sizes.__getitem__, scope)])
            return (
                table.take([state], scope.index(self.question)) if self.question in scope else table
            )

        scopes, sizes = sorted(seen), self.sizes | {self.question: 1}
        factors = [Factor(f.scope, cut(f.scope, f.logs)) for _, f in self.factors([*seen, *wanted])]
        plan = Elimination(factors, scopes, sizes, (self.question,), wanted, most_work)
        return plan.run([Variants(cut(scope, seen[scope]).reshape(-1, 1)) for scope in scopes])[1:]

    def margin(self, seen: Likelihoods, scope: Scope) -> Floats:
        """One of `margins`, which leaves out all that does not bear on it."""
        kept = tuple(name for name in scope if name != self.question)
        return np.exp(self._by_cell(scope, self.joint(seen, [], kept)))

    def joint(self, seen: Likelihoods, added: Sequence[Factor], keep: Scope) -> Floats:
        """The log-probabilities of the kept variables, some of which may be in `added` tables."""
        scopes = sorted(seen)
        sizes = dict(self.sizes)
        for factor in added:
            sizes.update(zip(factor.scope, factor.logs.shape, strict=True))
        touched = [*scopes, keep, *(factor.scope for factor in added)]
        factors = [*(factor for _, factor in self.factors(touched)), *added]
        plan = Elimination(factors, scopes, sizes, (*keep, self.question))
        logs = plan.run([Variants(seen[scope][:, None]) for scope in scopes])[0][..., 0]
        return conditional(logs.reshape(-1, logs.shape[-1])).reshape(logs.shape)

    def _by_cell(self, scope: Scope, logs: Floats) -> Floats:
        """A row for each combination, also where the question is one of the scope's variables."""
        count = logs.shape[-1]
        if self.question in scope:
            both = np.where(np.eye(count, dtype=bool), logs[..., None, :], -np.inf)
            logs = np.moveaxis(both, -2, scope.index(self.question))
        return logs.reshape(-1, count)


def conditional(logs: Floats) -> Floats:
    """Each column scaled to sum to 1. A state that is ruled out says nothing."""
    even = np.where(np.isneginf(logs).all(axis=0), 0.0, logs)
    scaled: Floats = even - log_sum(even)
    return scaled
