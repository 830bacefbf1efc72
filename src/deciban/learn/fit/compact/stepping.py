"""The steps that come nearest to a curve, by dynamic programming (Fisher, 1958)."""

from typing import NamedTuple

import numpy as np

from deciban.core.arrays import Floats, Integers, sum_by

WORTH_A_BIN = 0.02  # nats of log-likelihood
CLEAR_TURN = 2.0
TURN_SHARE = 0.02  # of what the column gains


class Curve(NamedTuple):
    """Arrays run over bins, in order."""

    weights: Floats  # (bins, contrasts), in nats
    information: Floats
    share: Floats  # of all cases

    def grouped(self, group: Integers) -> "Curve":
        information = sum_by(group, self.information)
        sums = np.transpose([sum_by(group, own * self.information) for own in self.weights.T])
        means = sums / np.maximum(information, 1e-300)[:, None]
        return Curve(means, information, sum_by(group, self.share))

    def at(self, bins: slice | Integers) -> "Curve":
        return Curve(self.weights[bins], self.information[bins], self.share[bins])

    def gain(self) -> float:
        """In log-likelihood, over a flat line."""
        flat = self.information @ self.weights / max(self.information.sum(), 1e-300)
        return float(self.information @ ((self.weights - flat) ** 2).sum(axis=1)) / 2


def best_steps(curve: Curve, most: int, least_share: float) -> Integers:
    """Each bin's step. There are at most `most`, and each has the least share, if all bins do."""
    running = np.zeros((2 + curve.weights.shape[1], len(curve.share) + 1))
    running[:, 1:] = [curve.share, curve.information, *(curve.weights.T * curve.information)]
    running = running.cumsum(axis=1)
    # Of a step from the bin of the row up to that of the column.
    share, information, *sums = running[:, None] - running[:, :, None]
    gains = sum(own**2 for own in sums) / (
        2 * np.maximum(information, 1e-9 * running[1, -1] + 1e-300)
    )
    gains[share < max(least_share * (1 - 1e-12), 1e-15)] = -np.inf
    gains -= WORTH_A_BIN
    best, starts, totals = gains[0], [], [gains[0, -1]]
    for _ in range(min(most, len(curve.share)) - 1):
        extended = best[:, None] + gains
        starts.append(extended.argmax(axis=0))
        best = extended.max(axis=0)
        totals.append(best[-1])
    begins, end = np.zeros(len(curve.share), int), len(curve.share)
    for start in reversed(starts[: int(np.argmax(totals))]):
        end = start[end]
        begins[end] = 1
    return np.cumsum(begins)


def steady_steps(curve: Curve, most: int, least_share: float, direction: int) -> Integers:
    """Steps that only rise, or with a `direction` of −1 only fall, in the first contrast."""
    from scipy.optimize import isotonic_regression

    weights = curve.information + 1e-9 * curve.information.max() + 1e-300
    steady = isotonic_regression(curve.weights[:, 0], weights=weights, increasing=direction > 0).x
    return best_steps(curve._replace(weights=steady[:, None]), most, least_share)


def trending_steps(curve: Curve, most: int, least_share: float) -> tuple[Integers, int]:
    """The steps and their direction, which is 0 where the curve clearly turns."""
    steps = {way: steady_steps(curve, most, least_share, way) for way in (1, -1)}
    steps[0] = best_steps(curve, most, least_share)
    gains = {way: curve.grouped(own).gain() for way, own in steps.items()}
    gains[0] -= max(CLEAR_TURN, TURN_SHARE * gains[0])
    way = max(gains, key=gains.__getitem__)
    return steps[way], way
