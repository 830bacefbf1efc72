"""Choosing an action by expected loss, what would change the choice, and what a test is worth."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from deciban.case.model.aim import Losses
from deciban.case.model.balance import CaseBalance
from deciban.core.scale import Floats, db_to_probability, log, log_sum, probability_to_db, softmax
from deciban.ledger.balance import odds_db

MOST_NEWTON_STEPS = 60
IMPOSSIBLE = -1e300
"""The log of 0, but finite, so that no chance times it is no information."""


class Stretch(NamedTuple):
    """The probabilities of the first hypothesis over which one action is best."""

    action: int
    low: float
    high: float


def best_action(losses: Losses, log_posterior: Floats) -> Any:
    """The index of the action of least expected loss; a list, for a column per posterior."""
    return (losses.table @ softmax(log_posterior)).argmin(axis=0).tolist()


def stretches(losses: Losses, rest: Floats) -> list[Stretch]:
    """The lower envelope of the actions' expected losses, from probability 0 to 1."""
    if_rest = losses.table[:, 1:] @ np.exp(rest)
    slope = losses.table[:, 0] - if_rest
    action, low = int(np.lexsort((slope, if_rest))[0]), 0.0
    found: list[Stretch] = []
    while True:
        falling = np.flatnonzero(slope < slope[action])
        crossing = (if_rest[falling] - if_rest[action]) / (slope[action] - slope[falling])
        if not falling.size or crossing.min() >= 1:
            return [*found, Stretch(action, low, 1.0)]
        first = np.lexsort((slope[falling], crossing))[0]
        if crossing[first] > low:
            found.append(Stretch(action, low, float(crossing[first])))
        action, low = int(falling[first]), max(low, float(crossing[first]))


def worth_testing(
    losses: Losses, log_posterior: Floats, logs: Floats, cost: float
) -> tuple[float, float] | None:
    """The probabilities between which a test is worth its cost (Pauker and Kassirer 1980).

    While one action is best, a test's value is a convex broken line, which Newton's method follows
    exactly. If it pays over several ranges, this is the one nearest the present probability.
    """
    rest, chances, tiny = mix_of_rest(log_posterior), np.exp(logs), 1e-12 * np.ptp(losses.table)
    if_first = np.outer(chances[:, 0], losses.table[:, 0])
    if_rest = (chances[:, 1:] * np.exp(rest)) @ losses.table[:, 1:].T
    results = np.arange(len(logs))

    def reach(chance: float, ahead: Iterable[tuple[int, float]]) -> float:
        """How far it goes on paying, over stretches given by their action and their far end."""
        for action, end in ahead:
            for _ in range(MOST_NEWTON_STEPS):
                best = results, (chance * if_first + (1 - chance) * if_rest).argmin(axis=1)
                one, zero = ((x[:, action] - x[best]).sum() - cost for x in (if_first, if_rest))
                here, there = (p * one + (1 - p) * zero for p in (chance, end))
                if here <= tiny * min(chance, 1 - chance) or chance == end:
                    break
                chance = end if there >= 0 else float(zero / (zero - one))
            if chance != end:
                break
        return chance

    spans, found = stretches(losses, rest), list[tuple[float, float]]()
    for at, (_, start, _) in enumerate(spans):
        if not found or start > found[-1][1]:
            low = reach(start, ((s.action, s.low) for s in reversed(spans[:at])))
            high = reach(start, ((s.action, s.high) for s in spans[at:]))
            found += [(low, high)] if low < high else []
    now = softmax(log_posterior)[0]
    return min(found, key=lambda ends: max(ends[0] - now, now - ends[1]), default=None)


def best_between(weighing: CaseBalance) -> dict[str, tuple[float, float]]:
    """Each action that is ever best, with the chances of the first hypothesis at which it is."""
    losses = stakes(weighing)
    spans = stretches(losses, mix_of_rest(weighing.log_posterior))
    return {losses.actions[action]: (low, high) for action, low, high in spans}


def mix_of_rest(log_posterior: Floats) -> Floats:
    """Log shares of the hypotheses other than the first; equal if all are ruled out."""
    rest = log_posterior[1:]
    rest = rest if rest.max() > -np.inf else np.zeros_like(rest)
    shares: Floats = rest - log_sum(rest)
    return shares


def weakened(logs: Floats, temper: float) -> Floats:
    """The log chances of a weaker test that has the tempered weights: exactly, for two hypotheses.

    With its real chances, the posteriors after a tempered test would not average to the prior.
    """
    if temper == 1:
        return logs
    chances = np.exp(logs)
    weak: Floats = chances**temper * chances.mean(axis=1, keepdims=True) ** (1 - temper)
    supports = weak[:, 0] > weak[:, 1] * (1 + 1e-9)
    if weak.shape[1] == 2 and supports.any() and not supports.all():
        sides = np.column_stack([weak[~supports].sum(axis=0), weak[supports].sum(axis=0)])
        weak *= np.linalg.solve(sides, np.ones(2)).clip(0)[supports.astype(int), None]
    return log(weak / weak.sum(axis=0))


def entropy_bits(log_posterior: Floats) -> float:
    """The doubt that is left, which is the most that any test could tell."""
    logs = np.maximum(log_posterior - log_sum(log_posterior), IMPOSSIBLE)
    return float(-np.exp(logs) @ logs / np.log(2))


class Flip(NamedTuple):
    """The nearest change of conclusion in one direction. Chances are of the first hypothesis."""

    to: str
    probability: float
    more_db: float
    prior: float


def stakes(weighing: CaseBalance) -> Losses:
    """The case's losses or, with none, a loss of 1 for naming the wrong hypothesis."""
    count = len(weighing.hypotheses)
    return weighing.losses or Losses(weighing.hypotheses, 1 - np.eye(count))


def flips(weighing: CaseBalance) -> list[Flip]:
    """The other hypotheses keep their proportions to each other."""
    losses = stakes(weighing)
    now_db = odds_db(weighing.log_posterior)[0]
    spans = stretches(losses, mix_of_rest(weighing.log_posterior))
    best = best_action(losses, weighing.log_posterior)
    at = next((at for at, stretch in enumerate(spans) if stretch.action == best), None)
    if at is None or not np.isfinite(now_db):
        return []
    found = []
    for beside, edge in ((at - 1, spans[at].low), (at + 1, spans[at].high)):
        if 0 <= beside < len(spans):
            more_db = probability_to_db(edge) - float(now_db)
            action = losses.actions[spans[beside].action]
            found.append(Flip(action, edge, more_db, prior_for(weighing, edge)))
    return found


def prior_for(weighing: CaseBalance, probability: float) -> float:
    """The prior of the first hypothesis that this evidence would take to `probability`."""
    weight_db = odds_db(weighing.log_posterior)[0] - odds_db(weighing.start)[0]
    return db_to_probability(probability_to_db(probability) - float(weight_db))


def decisive_findings(weighing: CaseBalance) -> dict[str, str]:
    """Each finding without which the conclusion would differ, and what it would be."""
    losses = stakes(weighing)
    now = best_action(losses, weighing.log_posterior)
    without = ((name, best_action(losses, logs)) for name, logs in weighing.without_each_finding())
    return {name: losses.actions[best] for name, best in without if best != now}


def expected_losses(weighing: CaseBalance) -> dict[str, float]:
    losses = stakes(weighing)
    expected = losses.table @ softmax(weighing.log_posterior)
    return dict(zip(losses.actions, expected.tolist(), strict=True))
