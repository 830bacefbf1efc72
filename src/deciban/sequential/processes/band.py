"""A confidence sequence: the values that no look so far has ruled out."""

import numpy as np

from deciban.core.scale import Floats
from deciban.sequential.processes.process import Process

MISFIT = (
    "The model does not fit: no one value agrees with both the early and the late observations, "
    "as happens when the truth drifts. The interval describes their average, and is not guaranteed."
)


class Band:
    """Looks are put by and worked through together, which is much faster for single rows."""

    def __init__(self, process: Process, barrier: float) -> None:
        self.process, self.barrier = process, barrier
        self.widest = np.array(process.span).repeat(process.parameters).reshape(2, -1)
        self.low, self.high = self.widest
        self.misfit = False
        self._waiting: list[Floats] = []
        self._looks = 0

    def add(self, totals: Floats, weights: Floats) -> None:
        if self.process.narrows and not self.misfit:
            self._waiting.append(np.vstack([totals, weights]))
            self._looks += len(weights)
            if self._looks >= 512:
                self.settle()

    def settle(self) -> None:
        if self._waiting:
            looks, self._waiting, self._looks = np.hstack(self._waiting), [], 0
            self.narrow(looks[:-1], looks[-1])

    def narrow(self, totals: Floats, weights: Floats) -> tuple[Floats, Floats]:
        """The ends after each look. Once they would cross, each look stands alone."""
        if self.misfit or not self.process.narrows:
            return self._alone(totals, weights)
        low, high = self.process.bounds(totals, weights, self.barrier, self.low, self.high)
        low = np.maximum.accumulate(np.maximum(low, self.low[:, None]), axis=1)
        high = np.minimum.accumulate(np.minimum(high, self.high[:, None]), axis=1)
        self.low, self.high = low[:, -1].copy(), high[:, -1].copy()
        if (self.low > self.high).any():
            at = int((low > high).any(axis=0).argmax())
            low[:, at:], high[:, at:] = self._alone(totals[:, at:], weights[at:])
            self.misfit, (self.low, self.high) = True, self.widest
        return low, high

    def now(self, totals: Floats) -> tuple[Floats, Floats, bool]:
        """The ends, and whether the model misfits, with a look at `totals` that is not kept."""
        self.settle()
        glance = Band(self.process, self.barrier)
        glance.low, glance.high, glance.misfit = self.low, self.high, self.misfit
        look = totals[:, None], self.process.weight(totals[:, None])
        low, high = glance.narrow(*look)
        if self.process.narrows and glance.leaves_out(totals):
            (low, high), glance.misfit = self._alone(*look), True
        estimates = self.process.estimates(totals)
        return np.fmin(low[:, 0], estimates), np.fmax(high[:, 0], estimates), glance.misfit

    def leaves_out(self, totals: Floats) -> bool:
        """Whether earlier looks have ruled out the very estimate."""
        estimates = self.process.estimates(totals)
        return bool(((estimates < self.low) | (estimates > self.high)).any())

    def _alone(self, totals: Floats, weights: Floats) -> tuple[Floats, Floats]:
        low, high = self.process.bounds(totals, weights, self.barrier, *self.widest)
        return np.minimum(low, high), np.maximum(low, high)
