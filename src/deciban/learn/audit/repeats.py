"""How far an audit's rows fall short of independent cases: repeated subjects, and false counts.

The fit's own search runs on a sample that the one pass draws. The design effect is then measured:
the variance of a figure with each subject's rows taken together, over its variance with all apart.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from deciban.core.arrays import Floats, Integers, sum_by
from deciban.core.hashing import Keys
from deciban.learn.audit.measures.comparison import Sampling
from deciban.learn.fit.prepare.census import Census, take_sample
from deciban.learn.fit.prepare.decoder import Decoded, RowDecoder
from deciban.learn.fit.prepare.drawn import Drawn, draw
from deciban.learn.fit.prepare.keys import value_keys
from deciban.learn.fit.repeats.grouping import GroupKey, likeness, numbered
from deciban.learn.fit.repeats.subjects import CLEAR
from deciban.learn.fit.repeats.weighting import find_patterns, find_repeats
from deciban.learn.model.bins import Values
from deciban.learn.model.classes import find_classes
from deciban.learn.rows.outcomes import OutcomeReader
from deciban.learn.rows.source import NumberedBatch, RowSource
from deciban.stats import roc
from deciban.stats.ranking import Ranking
from deciban.tables import Categories, Kind
from deciban.tables.ids import names_id

LEAST_CORRELATION = 0.1  # for groups that nothing else shows to be subjects
WORTH_SAYING = 1.1
SCORE_GROUPS = 20
_SCORE, _SEGMENT = "\0score", "\0segment"  # beside the sample, under names that no column has


class BatchScores(NamedTuple):
    """What a sample needs of a batch."""

    outcomes: tuple[Categories, Floats | None]
    values: Mapping[str, Values]
    score: Floats
    """NaN in a row that is left out."""


class RepeatFinder:
    def __init__(
        self,
        source: RowSource,
        truth: OutcomeReader,
        kinds: Mapping[str, Kind],
        subject: str | None,
    ) -> None:
        others = [name for name in source.columns if name not in (*kinds, *truth.columns)]
        aside = [subject] if subject else list(filter(names_id, [*kinds, *others]))
        self.decoder = RowDecoder(kinds, truth, subject, {}, others, aside, seed=0)

    def sample(self, part: NumberedBatch, read: BatchScores, segments: Categories | None) -> Census:
        label, count = read.outcomes
        if self.decoder.outcomes.label is None:
            label = Categories(["any"], label.codes)
        if (blank := np.isnan(read.score)).any():
            count = ~blank * (1.0 if count is None else count)
        aside = {name: part.batch.digests(name) for name in self.decoder.aside}
        aside[_SCORE] = np.ascontiguousarray(read.score).view(np.uint64)
        if segments:
            aside[_SEGMENT] = value_keys(_SEGMENT, segments)
        return take_sample(Decoded(part.start, read.values, label, count, aside, seed=0))

    def sampling(self, census: Census, shown: Mapping[str, str]) -> tuple[Sampling, Sampling]:
        """For the whole table, and for one of its groups, in which fewer rows share a subject."""
        sample = _Sample.of(census)
        patterns = find_patterns(sample.drawn, [], self.decoder)
        weighting, suspect = find_repeats(patterns, census, self.decoder, frozenset())
        stated = Sampling(self.decoder.outcomes.is_survey)
        found, key = Sampling(weighting.is_survey), weighting.copies
        if key and not sample.end_alike(key):
            found, key = stated, None
        found = found._replace(has_false_counts=bool(key) or found.is_survey > stated.is_survey)
        if subject := self.decoder.split_by:
            key = GroupKey(ids=(subject,))
        elif suspect and (suspect.is_certain or sample.end_alike(suspect.key)):
            key = suspect.key
        if key is None:
            return found, found
        if key != weighting.copies:
            found = found._replace(subjects=key.ids or key.columns)
        keys = key.of(sample.drawn)
        whole = sample.inflated(found, keys)
        return whole, sample.inflated(found, keys + sample.group_keys(shown)) if shown else whole


@dataclass(frozen=True)
class _Sample:
    drawn: Drawn
    score: Floats
    segment: Keys | None

    @classmethod
    def of(cls, census: Census) -> "_Sample":
        totals = dict(census.totals)
        if len(totals) < 2:
            totals["\0"] = 1  # the search takes a table whose classes are not known as one class
        drawn = draw(census, find_classes(totals, None))
        aside = dict(drawn.aside)
        score, segment = aside.pop(_SCORE).view(np.float64), aside.pop(_SEGMENT, None)
        return cls(replace(drawn, aside=aside, label=numbered(drawn.label)), score, segment)

    def group_keys(self, shown: Mapping[str, str]) -> Keys:
        """Of the group under which each row's segment is shown."""
        assert self.segment is not None
        own, under = (
            value_keys(_SEGMENT, Categories([*labels], np.arange(len(shown))))
            for labels in (shown, shown.values())
        )
        order = own.argsort()
        return np.asarray(under[order[own.searchsorted(self.segment, sorter=order)]])

    @cached_property
    def _rank(self) -> Integers:
        return numbered(self.score)

    @cached_property
    def _place(self) -> Floats:
        """Each score's place among all cases, from −½ to ½."""
        cases = sum_by(self._rank, self.drawn.standing)
        return np.asarray(((cases.cumsum() - cases / 2) / cases.sum() - 0.5).take(self._rank))

    @cached_property
    def _side(self) -> Integers:
        """1 for the class that scores highest, and 0 for the rest."""
        label, standing = self.drawn.label, self.drawn.standing
        means = sum_by(label, standing * self._place) / sum_by(label, standing)
        return np.asarray(label == means.argmax(), np.intp)

    @cached_property
    def _ranking(self) -> Ranking:
        cases = (sum_by(self._rank, self.drawn.standing * (self._side == at)) for at in (0, 1))
        return Ranking(np.zeros(self._rank.max() + 1), *cases)

    @cached_property
    def _residual(self) -> Floats:
        """Each row's class, less the share of that class among cases that score much the same."""
        group, standing = self._ranking.groups(SCORE_GROUPS).take(self._rank), self.drawn.standing
        shares = sum_by(group, standing * self._side) / sum_by(group, standing)
        return np.asarray(self._side - shares.take(group))

    def _influences(self) -> Sequence[Floats]:
        """What one case does to the AUC, and to the level of the chances."""
        if not self._ranking.has_both:
            return []
        _, ill, well = self._ranking.tally
        placed = np.array(roc.placements(ill, well, ill[-1], well[-1]))[1 - self._side, self._rank]
        auc = np.average(placed, weights=self.drawn.standing * self._side)
        return [(placed - auc) / np.array([well[-1], ill[-1]]).take(self._side), self._residual]

    def end_alike(self, key: GroupKey) -> bool:
        """Whether these groups' outcomes agree more than their scores explain."""
        group, drawn = numbered(key.of(self.drawn)), self.drawn
        found = likeness(group, self._residual[:, None], drawn.standing, np.maximum(drawn.count, 1))
        return found.deviates > CLEAR and found.correlation >= LEAST_CORRELATION

    def inflated(self, sampling: Sampling, keys: Keys) -> Sampling:
        group = numbered(keys)
        by_outcome = [self._effect(sampling, group, own, self._side) for own in self._influences()]
        by_score = self._effect(sampling, group, self._place, np.zeros_like(self._side))
        effects = [own if own > WORTH_SAYING else 1.0 for own in (max([1, *by_outcome]), by_score)]
        subjects = sampling.subjects if max(effects) > 1 else ()
        return sampling._replace(inflation=effects[0], of_drift=effects[1], subjects=subjects)

    def _effect(self, sampling: Sampling, group: Integers, pull: Floats, side: Integers) -> float:
        """Horvitz and Thompson's estimates, from each row's chance of being in the sample."""
        count, chance, standing = self.drawn.count, self.drawn.chance, self.drawn.standing
        sums, own = sum_by(group, standing * pull), (standing * pull) ** 2
        together = sums @ sums - own @ (1 - chance)
        totals, squares = (sum_by(side, standing * times) for times in (1, count))
        apart = sum_by(side, standing * pull**2) @ (totals / sampling.sizes(totals, squares))
        return float(together / apart) if apart else 1.0
