"""Which open finding is worth doing next."""

from typing import NamedTuple

import numpy as np

from deciban.case.decide.decisions import IMPOSSIBLE, weakened, worth_testing
from deciban.case.inputs import PRIOR
from deciban.case.model.aim import Losses
from deciban.case.model.balance import CaseBalance
from deciban.case.model.items import Item
from deciban.core.errors import DecibanError
from deciban.core.scale import DB_PER_NAT, Floats, log, softmax

MOST_CELLS = 15_000
"""Results are assessed in blocks of about this many likelihoods, which fit in the cache."""


class OpenTest(NamedTuple):
    """An open finding. Figures are None when the chances of its results are not known."""

    item: Item
    bits: float | None
    """Mutual information with the hypotheses."""
    value: float | None
    """Expected loss saved, minus its cost. None without losses."""
    weighing: CaseBalance

    def __repr__(self) -> str:
        return f"OpenTest(name={self.name!r}, bits={self.bits}, value={self.value})"

    @property
    def name(self) -> str:
        return self.item.name

    @property
    def expected_db(self) -> float | None:
        """The mean weight when the first hypothesis is true (Kullback–Leibler)."""
        expected = self.expected_db_by_hypothesis
        return None if expected is None else expected[self.weighing.hypotheses[0]]

    @property
    def expected_db_by_hypothesis(self) -> dict[str, float] | None:
        """The mean weight, for the first against the reference, if each hypothesis is true."""
        logs = self.weighing.chances(self.item)
        if logs is None:
            return None
        with np.errstate(invalid="ignore"):
            weights = logs[:, :1] - logs[:, self.weighing.reference, None]
        means = _mean(np.nan_to_num(weights, posinf=np.inf, neginf=-np.inf), logs, self.item.temper)
        return dict(zip(self.weighing.hypotheses, (means * DB_PER_NAT).tolist(), strict=True))

    @property
    def thresholds(self) -> tuple[float, float] | None:
        """The chances of the first hypothesis between which this is worth its cost."""
        losses, logs = self.weighing.losses, self.weighing.chances(self.item)
        if losses is None or logs is None:
            return None
        logs = weakened(logs, self.item.temper)
        return worth_testing(losses, self.weighing.log_posterior, logs, self.item.cost)

    def repeats_needed(self, target_db: float) -> dict[str, float] | None:
        """If each hypothesis is true, about how many repeats put it `target_db` above every rival.

        This is Wald's approximation: the weight needed over the mean weight of one repeat.
        """
        logs, belief = self.weighing.chances(self.item), self.weighing.log_posterior
        if logs is None or not self.item.repeats:
            return None
        alive, needed = np.flatnonzero(belief > -np.inf), {}
        for true in alive:
            rivals = alive[alive != true]
            gap = target_db / DB_PER_NAT + belief[rivals] - belief[true]
            with np.errstate(invalid="ignore", divide="ignore"):
                rate = _mean(logs[:, [true]] - logs[:, rivals], logs[:, [true]], self.item.temper)
                times = np.where(gap > 0, np.maximum(np.ceil(gap / np.maximum(rate, 0)), 1), 0)
            needed[self.weighing.hypotheses[true]] = float(times.max(initial=0))
        return needed


def _mean(weights: Floats, logs: Floats, temper: float) -> Floats:
    """Tempered weights averaged over results, leaving out those that cannot happen."""
    with np.errstate(invalid="ignore"):
        terms = np.where(
            (logs > -np.inf) & (temper > 0), np.maximum(np.exp(logs), 1e-300) * weights, 0
        )
        means: Floats = temper * terms.sum(axis=0)
    return means


def rank_tests(weighing: CaseBalance) -> list[OpenTest]:
    if weighing.log_prior is None:
        what = "what a test is worth depends on the prior, and the case has none"
        hint = "add prior: to the case, or give " + PRIOR.mention()
        raise DecibanError(what, hint=hint, file=weighing.model.file, field="prior")
    items, tables, unknown = [], [], []
    for item in weighing.open:
        if (logs := weighing.chances(item)) is None:
            unknown.append(OpenTest(item, None, None, weighing))
        else:
            items.append(item)
            tables.append(weakened(logs, item.temper))
    if not items:
        return unknown
    bits, saved = _assess(weighing, tables)
    has_losses = weighing.losses is not None
    net = saved - [item.cost for item in items] if has_losses else saved
    order = np.lexsort((-bits, -net.round(12))).tolist()
    values, gains = net.tolist() if has_losses else [None] * len(items), bits.tolist()
    return [OpenTest(items[at], gains[at], values[at], weighing) for at in order] + unknown


def _assess(weighing: CaseBalance, tables: list[Floats]) -> tuple[Floats, Floats]:
    """The bits that each finding would give, and the loss that it would save."""
    belief, losses = softmax(weighing.log_posterior), weighing.losses
    sizes = np.fromiter(map(len, tables), np.intp)
    logs = np.concatenate(tables)
    bits, saved = np.zeros((2, len(logs)))
    step = max(1, MOST_CELLS // len(belief))
    for start in range(0, len(logs), step):
        rows = slice(start, start + step)
        bits[rows], saved[rows] = _by_result(belief, losses, logs[rows])
    starts = sizes.cumsum() - sizes
    return np.maximum(np.add.reduceat(bits, starts), 0), np.add.reduceat(saved, starts)


def _by_result(
    belief: Floats, losses: Losses | None, logs: Floats
) -> tuple[Floats, Floats | float]:
    """Each result's chance times the bits that it gives, and times the loss that it saves."""
    logs = np.maximum(logs, IMPOSSIBLE)
    joint = np.exp(logs)
    chance = joint @ belief
    joint *= belief
    nats = np.einsum("ij,ij->i", joint, logs) - chance * np.maximum(log(chance), IMPOSSIBLE)
    if losses is None:
        return nats / np.log(2), 0.0
    expected = joint @ losses.table.T
    return nats / np.log(2), expected[:, np.argmin(losses.table @ belief)] - expected.min(axis=1)
