"""The Hessian of the log-loss: exact products with it, and dense blocks that stand in for it.

Most components are all but fixed by their prior, and hardly interact. Only the others, of whatever
term, share a dense block; the rest stand on the diagonal. With several classes the block has a
layer for each, so that the work grows only in proportion to their number.
"""

from functools import cached_property

import numpy as np

from deciban.core.arrays import Floats, Integers
from deciban.stats.logistic.basis import Design
from deciban.stats.logistic.hessian import DenseBlock, RowWeights, block_of, information, with_apart
from deciban.stats.logistic.kernel import Prediction, Sums

LONGEST_STEP = 3.0  # nats, for a bin on its own
ALWAYS_DENSE = 120  # components
USUAL_DENSE = 160
DENSE_PER_TERM = 2
MOST_DENSE = 1600
LEADING = 0.05  # the least that the data say of a component in the block, beside its prior
AMPLE = 200.0  # of information; with less, a fit depends on the way that it goes
FEW_COMPONENTS = 40
SAME = {True: (0.08, 0.25), False: (0.3, 4.0)}  # overall and in any bin, for a dense one or not


class Curvature:
    """The Hessian, from a sample whose counts stand for all rows, or `exact` where it is given.

    It is rescaled to the exact information in each bin. Only a `trusted` share of that is
    coupled to other bins through the sample; the rest stands on the diagonal. With None, the sample
    is all rows. The blocks of an `earlier` one serve again if the information is much as it was.
    """

    def __init__(
        self,
        design: Design,
        sample: list[Prediction],
        sums: Sums,
        variance: Floats,
        earlier: "Curvature | None" = None,
        trusted: Floats | None = None,
        exact: DenseBlock | None = None,
    ) -> None:
        self.design, self.sample, self.contrasts = design, sample, sums.residual.shape[1]
        self.variance = variance
        sampled = coupled = sums.information
        if trusted is not None:
            sampled = self._by_bin(information)[0]
            coupled = np.where(sampled > 1e-6 * coupled, trusted * coupled, 0)
        self.scale = np.sqrt(coupled / np.maximum(sampled, 1e-300))
        # A bin that is confidently wrong has little curvature, and a plain step would overshoot.
        damped = np.maximum(sums.information, np.abs(sums.residual).max(axis=1) / LONGEST_STEP)
        self.uncoupled = damped - (coupled if exact is None else sums.information)
        by_layer = sampled[None] if self.contrasts == 1 else self._by_bin(self._by_class)
        self.diagonal = self._diagonal(by_layer)
        self.information: Floats = sums.information
        self._blocks: list[DenseBlock] = []
        if exact:
            self._blocks = [with_apart(exact, design, self.uncoupled)]
        elif earlier and earlier._still_suits(sums):
            self.information = earlier.information
            self._blocks = [self._rescaled(block, earlier.diagonal) for block in earlier.blocks]

    @property
    def blocks(self) -> list[DenseBlock]:
        """Made on first use."""
        self._blocks = self._blocks or [self.block(own, self._by_class) for own in self._plan()]
        return self._blocks

    @property
    def dense(self) -> bool:
        """Whether one block is the whole Hessian."""
        return bool(self.contrasts == 1 and len(self.blocks[0].members) == self.diagonal.shape[1])

    @property
    def is_ample(self) -> bool:
        """Whether a fit's short cuts are both safe and worth taking."""
        return bool(self.information[0] > AMPLE and len(self.variance) > FEW_COMPONENTS)

    @cached_property
    def class_shares(self) -> Floats:
        """Of the doubt that there is about the rows' classes."""
        doubt = sum(piece.probability @ piece.information for piece in self.sample) + 1e-300
        return np.asarray(doubt / np.sum(doubt))

    def _by_class(self, piece: Prediction) -> Floats:
        """Where every row has the same chances, these layers give the Hessian's inverse exactly."""
        if self.contrasts == 1:
            return information(piece)
        chance, others = piece.probability, np.maximum(1 - self.class_shares, 1e-12)
        return np.asarray(chance * (1 - chance) / (2 * others[:, None]) * piece.cases.count)

    def _by_bin(self, weigh: RowWeights) -> Floats:
        return np.transpose(sum(piece.by_bin @ weigh(piece).T for piece in self.sample))

    def _diagonal(self, by_bin: Floats) -> Floats:
        """(layers, components)"""
        return np.asarray((self.design.squares @ (by_bin * self.scale**2 + self.uncoupled).T).T)

    def diagonal_of(self, weigh: RowWeights) -> Floats:
        return self._diagonal(self._by_bin(weigh))

    def block(self, members: Integers, weigh: RowWeights) -> DenseBlock:
        sampled = block_of(self.sample, self.design, members, weigh, self.scale)
        return with_apart(sampled, self.design, self.uncoupled)

    def _plan(self) -> list[Integers]:
        """The members of each block. A constraint keeps a term's components together."""
        design, strength = self.design, self.diagonal.max(axis=0) * self.variance
        if len(strength) <= ALWAYS_DENSE:
            return [np.arange(len(strength))]
        is_held = np.array([basis.direction != 0 for basis in design.bases])[design.term_of]
        usual = USUAL_DENSE if self.contrasts == 1 else USUAL_DENSE * 3 // 2  # layers are cruder
        most = min(max(usual, DENSE_PER_TERM * len(design.bases)), MOST_DENSE)
        free = leading(np.where(is_held, 0, strength), LEADING, most)
        held = np.flatnonzero(is_held)
        if len(free) + len(held) <= MOST_DENSE:
            return [np.union1d(free, held)]
        return [free, *np.split(held, 1 + np.flatnonzero(np.diff(design.term_of[held])))]

    def _still_suits(self, sums: Sums) -> bool:
        overall, in_bin = SAME[self.dense]
        overall *= 1.4 if self.is_ample else 1
        change = np.abs(sums.information - self.information)
        is_close = change.sum() <= overall * self.information.sum()
        return bool(is_close and (change <= in_bin * self.information + 0.1).all())

    def _rescaled(self, block: DenseBlock, before: Floats) -> DenseBlock:
        now, then = self.diagonal[:, block.members], before[:, block.members]
        factor = np.sqrt(now / np.maximum(then, 1e-300))
        return DenseBlock(block.members, block.layers * factor[:, :, None] * factor[:, None, :])

    def times(self, coefficients: Floats) -> Floats:
        if self.dense:
            return np.asarray(self.blocks[0].layers[0] @ coefficients)
        weights, scale = self.design.matrix @ coefficients, self.scale[:, None]
        scaled = scale * weights
        by_bin = sum(piece.response(scaled) for piece in self.sample)
        return np.asarray(self.design.turned @ (scale * by_bin + self.uncoupled[:, None] * weights))


def leading(strength: Floats, least: float, most: int) -> Integers:
    """The strongest components, in order, with the intercept. Equals go in or stay out together."""
    if len(strength) > most:
        least = max(least, np.partition(strength, -most - 1)[-most - 1] * (1 + 1e-6))
    return np.union1d(np.flatnonzero(strength > least), 0)
