"""Monotone weights: the posterior mode under the constraint that some steps do not fall.

A primal-dual interior-point method (Nocedal and Wright, *Numerical Optimization*, 2006, section
16.6). Its barrier only stiffens each column's own block, so wide models solve as they always do.
"""

import numpy as np

from deciban.core.arrays import Floats
from deciban.stats.logistic.posterior import Posterior

MOST_STEPS = 40
SETTLED_GAP = 1e-3  # nats of log-likelihood


def nearest_monotone(mode: Floats, posterior: Posterior) -> Floats:
    if not posterior.curvature.design.is_constrained:
        return mode
    rises = posterior.curvature.design.rises
    free = rises @ mode[:, 0]
    if (free >= 0).all():
        return mode
    slack = np.abs(free) + np.abs(free).mean()
    force, move, unmet, centring = 1 / slack, np.zeros(mode.shape), 1.0, 0.1
    for _ in range(MOST_STEPS):
        stiffness = force / slack
        stiff = Posterior(
            posterior.curvature, posterior.precision, rises.T @ (rises * stiffness[:, None])
        )
        push = centring * (slack @ force) / len(slack) / slack + force
        right = (rises.T @ (push - stiffness * free))[:, None]
        goal = move + stiff.solve(right - stiff.times(move), within=1e-3)
        more_slack = free + rises @ goal[:, 0] - slack
        more_force = push - stiffness * (slack + more_slack) - force
        length = 1 / max(1, -(more_slack / slack).min() / 0.99, -(more_force / force).min() / 0.99)
        slack, force = slack + length * more_slack, force + length * more_force
        move = move + length * (goal - move)
        unmet, centring = unmet * (1 - length), float(np.clip((1 - length) ** 2, 0.02, 0.5))
        if slack @ force < SETTLED_GAP and unmet < 1e-6:
            break
    return np.asarray(mode + move)
