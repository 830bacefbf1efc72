"""How well scores part two classes, from the cases of each class at every distinct score."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from deciban.core.arrays import Floats, Integers
from deciban.core.scale import expit
from deciban.stats import roc

MOST_STEPS, _TRIAL_SCORES = 200, 2000


class Regression(NamedTuple):
    """A logistic regression of the class on the score."""

    coefficients: Floats
    hessian: Floats
    residual: Floats  # (negative and positive, scores): a case's class less its fitted chance


@dataclass(frozen=True)
class Ranking:
    """Scores in nats, rising, and how many cases of each class have each."""

    scores: Floats
    negative: Floats
    positive: Floats

    @property
    def has_both(self) -> bool:
        return bool(self.negative.any() and self.positive.any())

    @cached_property
    def shares(self) -> Floats:
        """Of each class: (negative and positive, scores)."""
        return np.array([own / own.sum() for own in (self.negative, self.positive)])

    @cached_property
    def tally(self) -> roc.Tally:
        return roc.from_counts(self.scores, self.positive, self.negative)

    def groups(self, most: int) -> Integers:
        """Each score's group, where the groups have about equal numbers of cases."""
        both = self.negative + self.positive
        place = (np.cumsum(both) - both / 2) / both.sum()
        group = np.minimum(place * most, most - 1).astype(int)
        return np.cumsum(np.diff(group, prepend=group[0]) > 0)

    def ks(self) -> float:
        """Kolmogorov and Smirnov's widest gap between the two classes' shares below a score."""
        return min(float(np.abs(np.cumsum(self.shares[0] - self.shares[1])).max()), 1.0)

    def pooled(self) -> Floats:
        """Each class's share in the blocks that pooling adjacent violators leaves."""
        # SciPy's isotonic regression takes longer to import than a whole audit takes to run.
        shares, before = self.shares, np.inf
        while shares.shape[1] < before * 0.9:  # whole runs at once, while that gains much
            chance, before = shares[1] / (shares[0] + shares[1]), shares.shape[1]
            starts = np.flatnonzero(np.append(True, chance[1:] > chance[:-1]))
            shares = np.add.reduceat(shares, starts, axis=1)
        blocks: list[tuple[float, float]] = []
        for negative, positive in shares.T.tolist():
            while blocks and blocks[-1][1] * negative >= positive * blocks[-1][0]:
                last = blocks.pop()
                negative, positive = negative + last[0], positive + last[1]
            blocks.append((negative, positive))
        return np.array(blocks).T

    def calibration_slope(self) -> float | None:
        """Cox's (1958) slope: 1 for calibrated scores. None where the classes are parted."""
        line = self.calibration_line()
        return None if line is None else float(line.coefficients[1])

    def calibration_line(self) -> Regression | None:
        """The intercept and the slope. None where the classes are parted."""
        of_negative, of_positive = self.scores[self.negative > 0], self.scores[self.positive > 0]
        if not self.has_both or not (
            of_positive.min() < of_negative.max() and of_negative.min() < of_positive.max()
        ):
            return None
        return self.regress(np.array([np.ones(len(self.scores)), self.scores]))

    def regress(self, design: Floats) -> Regression:
        """Newton's method, on a design of (terms, scores) that has a finite optimum."""
        both, coefficients = self.negative + self.positive, np.zeros(len(design))
        stride = len(both) // _TRIAL_SCORES
        if stride > 4 and np.ptp(self.scores) < 3 * np.ptp(self.scores[stride:-stride]):
            # With no outliers, a fit to runs of neighbours is a near start. A trace of each class
            # in every run keeps it finite.
            starts = np.arange(0, len(both), stride)
            runs = (np.add.reduceat(own, starts) for own in (self.negative, self.positive))
            trial = Ranking(self.scores[starts], *(own + own.mean() / 1000 for own in runs))
            coefficients = trial.regress(design[:, starts]).coefficients
        for _ in range(MOST_STEPS):
            chance = expit(coefficients @ design)
            hessian = design * (both * chance * (1 - chance)) @ design.T
            gradient = design @ (self.positive - both * chance)
            size = np.sqrt(np.maximum(hessian.diagonal(), 1e-300))  # scores come on any scale
            step = np.linalg.lstsq(hessian / size / size[:, None], gradient / size)[0] / size
            coefficients = coefficients + step
            if step @ gradient <= 1e-16 * both.sum():
                break
        return Regression(coefficients, hessian, np.array([-chance, 1 - chance]))
