"""The few columns that come nearest to a fit of all, by forward selection and then exchange."""

import numpy as np

from deciban.core.arrays import Floats

WORTH_A_COLUMN = 0.25  # nats of log-likelihood
SLIGHT = 0.04  # nats: the spread of weights that would not be worth a column in any table


class Selection:
    """Least squares of the full score on each column's two lines: as kept, and alone."""

    def __init__(self, products: Floats, information: float, same_sign: bool) -> None:
        """`products` are weighted sums over rows: of those lines in turn, and then the score."""
        self.products, self.towards = products[:-1, :-1], products[:-1, -1]
        self.same_sign, self.columns = same_sign, range(len(self.towards) // 2)
        self.price = max(WORTH_A_COLUMN, information * SLIGHT**2 / 2)
        self.penalised = self.products + np.diag(1e-6 * self.products.diagonal() + 1e-300)

    def gains(self, sets: list[list[int]]) -> Floats:
        """In log-likelihood, less the columns' price. A reversed sign rules a set out."""
        lines = (2 * np.array(sets)[:, :, None] + [0, 1]).reshape(len(sets), -1)
        towards, penalised = self.towards[lines], self.penalised[lines[:, :, None], lines[:, None]]
        slopes = np.linalg.solve(penalised, towards[..., None])[..., 0]
        gains: Floats = np.vecdot(slopes, towards) / 2 - self.price * len(sets[0])
        if self.same_sign:
            with_alone = slopes * self.products[lines, lines | 1]
            gains[~(with_alone[:, ::2] + with_alone[:, 1::2] > 0).all(axis=1)] = -np.inf
        return gains.round(6)

    def best(self, most: int) -> list[int]:
        chosen, gain = self._with_best([])
        while len(chosen) < min(most, len(self.columns)):
            if (more := self._with_best(chosen))[1] <= gain:
                break
            chosen, gain = more
        for column in list(chosen):
            if (other := self._with_best([own for own in chosen if own != column]))[1] > gain:
                chosen, gain = other
        return sorted(chosen)

    def _with_best(self, chosen: list[int]) -> tuple[list[int], float]:
        """These columns and the one that adds most to them, and what they gain."""
        sets = [[*chosen, column] for column in self.columns if column not in chosen]
        gains = self.gains(sets)
        return sets[gains.argmax()], gains.max()
