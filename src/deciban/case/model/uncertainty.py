"""Carrying the uncertainty of inputs through to intervals on each line and on the answer.

Outside a chain, effects are independent, so the distribution of a sum of weights is the
convolution of theirs. That leaves no sampling noise to grow with the number of findings.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from deciban.case.model.items import Item, Seen, from_best
from deciban.case.model.sources import EvidenceSource
from deciban.core.scale import DB_PER_NAT, Floats, log
from deciban.evidence.convolution import sum_of, tails, variance
from deciban.evidence.draws import DRAWS, SCORES, Draws, Effect, as_quantiles
from deciban.evidence.likelihoods import Observation
from deciban.ledger.balance import Entry, lead_db
from deciban.report.figures import Interval

if TYPE_CHECKING:
    from deciban.case.model.chain.joint_draws import ChainDraws

TAILS = (0.025, 0.975)
MOST_DRAWN = 2**22
"""Hypotheses times draws."""
MOST_REMEMBERED = 2048
"""Findings whose doubt is kept, so that a case that is being edited redoes only what changed."""


class Range(NamedTuple):
    """A 95% interval, and which of its ends a zero count leaves open."""

    interval_db: Interval
    open_below: bool
    open_above: bool


class Uncertainty(NamedTuple):
    lines: Sequence[Range | None]
    """For the prior, then for each line."""
    weight: Range | None
    total: Range | None
    chances: Sequence[Range]
    """For each hypothesis against all the others."""
    shares: Sequence[tuple[str, str, float]]
    """Each input, by line and label, with its share of the variance; largest first."""


class Doubt(NamedTuple):
    """How some inputs shift the weight of the first hypothesis against the reference."""

    shifts: Sequence[Floats] = ()
    """The quantiles of each independent part."""
    variances: Sequence[tuple[str, float]] = ()
    unbounded: frozenset[int] = frozenset()
    ends: Interval | None = None

    @classmethod
    def of(cls, effects: Iterable[Effect], reference: int) -> "Doubt":
        shifts, variances, unbounded = [], [], frozenset[int]()
        for label, by_hypothesis, open_under in effects:
            unbounded |= open_under
            if 0 in by_hypothesis or reference in by_hypothesis:
                shift = by_hypothesis.get(0, 0.0) - by_hypothesis.get(reference, 0.0)
                quantiles = as_quantiles(np.asarray(shift))
                if quantiles[-1] - quantiles[0] > 1e-12:
                    shifts.append(quantiles)
                    variances.append((label, variance(quantiles)))
        return cls(shifts, variances, unbounded, tails(sum_of(shifts)) if shifts else None)

    @classmethod
    def of_sum(cls, doubts: Sequence["Doubt"]) -> "Doubt":
        shifts = [shift for doubt in doubts for shift in doubt.shifts]
        unbounded = frozenset[int]().union(*(doubt.unbounded for doubt in doubts))
        whole = [sum_of(shifts)] if shifts else []
        return cls(whole, (), unbounded, tails(whole[0]) if whole else None)

    def about(self, logs: Floats, reference: int) -> Range | None:
        if self.ends is None:
            return None
        low, high = (lead_db(logs, 0, reference) + end * DB_PER_NAT for end in self.ends)
        return Range((low, high), 0 in self.unbounded, reference in self.unbounded)


class _Hypotheses:
    """The shift of each of three or more hypotheses, whose chances need them all at once."""

    def __init__(self, count: int) -> None:
        self._draws = min(DRAWS, MOST_DRAWN // count)
        self._drawn = np.zeros((count, self._draws))
        self._quantiles: list[list[Floats]] = [[] for _ in range(count)]

    def noting(self, effects: Iterable[Effect]) -> Iterator[Effect]:
        for effect in effects:
            for at, shift in effect.shifts.items():
                if len(shift) == len(SCORES):
                    self._quantiles[at].append(as_quantiles(shift))
                else:
                    self._drawn[at] += shift[: self._draws]
            yield effect

    def add(self, shifts: Floats) -> None:
        self._drawn += shifts[:, np.arange(self._draws) % shifts.shape[1]]

    def chances(self, total: Floats, unbounded: frozenset[int]) -> list[Range]:
        drawn, sampler = self._drawn, Draws("\n", self._draws)
        drawn += total[:, None]
        for row, parts in zip(drawn, self._quantiles, strict=True):
            if parts:
                row += sampler.values(sum_of(parts))
        ends = np.quantile(_odds_db(drawn), TAILS, axis=1, method="nearest").T.tolist()
        return [
            Range((low, high), at in unbounded, len(unbounded - {at}) == len(drawn) - 1)
            for at, (low, high) in enumerate(ends)
        ]


def _odds_db(drawn: Floats) -> Floats:
    """As `odds_db`, five times as fast: only a column's leader needs the others summed afresh."""
    leaders = drawn.argmax(axis=0), np.arange(drawn.shape[1])
    logs = drawn - drawn[leaders]
    shares = np.exp(logs)
    odds: Floats = logs - log(shares.sum(axis=0) - shares)
    logs[leaders] = -np.inf
    odds[leaders] = -logs.max(axis=0) - log(np.exp(from_best(logs)).sum(axis=0))
    return odds * DB_PER_NAT


def propagate(
    log_prior: Floats,
    prior_effects: Iterable[Effect],
    lines: Mapping[EvidenceSource, Entry],
    seen: Seen,
    chain: "ChainDraws | None",
    reference: int,
) -> Uncertainty:
    several = _Hypotheses(len(log_prior)) if len(log_prior) > 2 else None
    prior = Doubt.of(several.noting(prior_effects) if several else prior_effects, reference)
    # By name, so that the order of findings cannot change a rounding.
    ordered = sorted(lines, key=lambda source: lines[source].name)
    doubts = {s: _doubt(s, seen, reference, several) for s in ordered if not s.scope}
    variances = [("prior", *each) for each in prior.variances]
    variances += [(lines[s].name, *each) for s, doubt in doubts.items() for each in doubt.variances]
    added = Doubt.of_sum(list(doubts.values()))
    of_weight, of_total = [added], [prior, added]
    if chain:
        joint = chain.prior + chain.evidence
        of_weight.append(_drawn(chain.evidence[0] - chain.evidence[reference], chain.unbounded))
        of_total.append(_drawn(joint[0] - joint[reference], chain.unbounded))
        prior = Doubt.of_sum([prior, _drawn(chain.prior[0] - chain.prior[reference])])
        open_under = chain.unbounded if len(chain.lines) == 1 else frozenset()
        doubts |= {link: _drawn(shift, open_under) for link, shift in chain.lines.items()}
        variances += _scaled(chain.variances, sum(v for _, v in of_total[-1].variances))
        if several:
            several.add(joint)
    evidence = sum((lines[source].log_likelihood for source in ordered), np.zeros_like(log_prior))
    everything, whole = Doubt.of_sum(of_total), sum(each for *_, each in variances)
    total = everything.about(log_prior + evidence, reference)
    spans = [doubts.get(s, Doubt()).about(e.log_likelihood, reference) for s, e in lines.items()]
    return Uncertainty(
        [prior.about(log_prior, reference), *spans],
        Doubt.of_sum(of_weight).about(evidence, reference),
        total,
        several.chances(log_prior + evidence, everything.unbounded) if several else _sides(total),
        sorted(((name, label, v / whole) for name, label, v in variances), key=lambda s: -s[2]),
    )


def _doubt(
    source: EvidenceSource, seen: Seen, reference: int, several: _Hypotheses | None
) -> Doubt:
    if source.is_exact:
        return Doubt()
    if several:
        return Doubt.of(several.noting(source.parts(seen)), reference)
    item, *others = source.members
    return Doubt.of(source.parts(seen), reference) if others else _alone(item, seen[item.name])


@lru_cache(MOST_REMEMBERED)
def _alone(item: Item, observation: Observation) -> Doubt:
    return Doubt.of(item.parts({item.name: observation}), 1)


def _drawn(shift: Floats, unbounded: frozenset[int] = frozenset()) -> Doubt:
    return Doubt.of([Effect("", {0: shift}, unbounded)], -1) if shift.size > 1 else Doubt()


def _scaled(alone: Sequence[tuple[str, str, float]], whole: float) -> list[tuple[str, str, float]]:
    """What inputs do only together is shared out in proportion to what each does alone."""
    summed = sum(each for *_, each in alone)
    return [(name, label, whole * v / summed) for name, label, v in alone if whole and v > 1e-24]


def _sides(first: Range | None) -> list[Range]:
    if first is None:
        return []
    low, high = first.interval_db
    return [first, Range((-high, -low), first.open_above, first.open_below)]
