"""Posing the problem so that no case counts twice.

Each of a subject's m rows counts for 1/(1 + (m − 1)ρ). ρ is the correlation of a subject's
outcomes that a first fit, to one case's worth of each subject, leaves unexplained. That is the
weighting of an estimating equation with exchangeable correlation (Liang and Zeger, 1986).
"""

from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from deciban.core.arrays import Floats, Integers, sum_by
from deciban.learn.fit.problem.setup import FitProblem, Settings, Setup
from deciban.learn.fit.repeats.grouping import GroupKey, Patterns, likeness, numbered
from deciban.learn.fit.repeats.sizes import count_sizes
from deciban.learn.fit.repeats.subjects import CLEAR, Suspect
from deciban.learn.fit.repeats.weighting import Weighting, as_stated, find_patterns, find_repeats
from deciban.learn.fit.start import fit_sample
from deciban.learn.model.findings import Subjects
from deciban.stats.logistic.kernel import Prediction
from deciban.tables.ids import names_id

LEAST_CORRELATION = 0.1  # for groups that nothing else shows to be subjects
REMEASURED = 0.5
SOME_DEVIATES = 2.0


class Posed(NamedTuple):
    setup: Setup
    ids: list[str]
    subjects: Subjects | None = None


def pose(problem: FitProblem) -> Posed:
    drawn, decoder, settings = problem.drawn, problem.decoder, problem.settings
    ids = problem.ids()
    patterns = find_patterns(drawn, ids, decoder)
    weighting, suspect = as_stated(problem.census, decoder.outcomes.is_survey), None
    if not settings.independent:
        weighting, suspect = find_repeats(
            patterns, problem.census, decoder, problem.binning.declared
        )
    if decoder.split_by:
        suspect = Suspect(GroupKey(ids=(decoder.split_by,)), is_certain=True)
    if suspect:
        groups = _groups(problem, patterns, replace(weighting, subjects=suspect.key))
        if posed := groups.as_subjects(suspect.is_certain):
            return posed
    if weighting.copies:
        ids = problem.ids(_shared(patterns.pattern))
    elif not weighting.is_survey and (drawn.count > 1).any():
        ids = problem.ids(np.maximum(drawn.count, 1))
    return Posed(problem.pose(ids, weighting), ids)


def _shared(group: Integers) -> Floats:
    """One case for each group, shared among its rows."""
    return 1 / sum_by(group, None).take(group)


@dataclass(frozen=True)
class _Groups:
    """Groups that may be subjects. Arrays run over the sample's rows."""

    problem: FitProblem
    weighting: Weighting
    key: GroupKey
    group: Integers
    cases: Floats  # that the row is
    sizes: Floats  # the cases of its group, in the whole table

    def as_subjects(self, is_certain: bool) -> Posed | None:
        problem, ids = self.problem, self._ids()
        if len(ids) == len(problem.kinds) and not is_certain:
            return None
        pilot, correlation = self._measure(ids, 1.0, is_certain)
        if 0 < correlation < REMEASURED:  # the first fit made too little of the rows
            pilot, correlation = self._measure(ids, correlation, is_certain)
        if not is_certain and correlation < LEAST_CORRELATION:
            return None
        weighting = replace(self.weighting, correlation=correlation)
        share = weighting.share(self.sizes)
        weighting = replace(weighting, surplus=self._surplus(pilot, share, weighting.correlation))
        count = weighting.sizes.subjects if weighting.sizes else self.group.max() + 1
        named = list(self.key.ids or [n for n in self.key.columns if n in ids] or self.key.columns)
        subjects = Subjects(named, float(round(count)), weighting.correlation)
        return Posed(problem.pose(ids, weighting, share), ids, subjects)

    def _measure(self, ids: list[str], supposed: float, is_certain: bool) -> tuple[Setup, float]:
        """The correlation that is left by a fit which supposes one; 0 if it could be chance."""
        share = replace(self.weighting, correlation=supposed).share(self.sizes)
        pilot = self.problem.pose(ids, self.weighting, share)
        correlation, deviates = likeness(
            self.group, _residuals(pilot, self.problem.settings), *self._weights
        )
        is_shown = deviates > (SOME_DEVIATES if is_certain else CLEAR)
        return pilot, round(
            correlation, 4
        ) if is_shown and not self.problem.settings.independent else 0

    def _ids(self) -> list[str]:
        """What tells subjects apart is an id. What all of a site's rows share may be evidence."""
        problem = self.problem
        per_subject = [
            name
            for name in problem.ids(_shared(self.group))
            if name in problem.drawn.values
            and (names_id(name) or not problem.decoder.split_by)
            and self._is_shared(name)
        ]
        found = {*problem.ids(), *per_subject, *self.key.ids}
        return [name for name in problem.kinds if name in found]

    def _is_shared(self, name: str) -> bool:
        codes = self.problem.drawn.columns[name].codes
        both = np.unique(self.group * (codes.max() + 1) + codes)
        return bool(len(both) < 1.5 * (self.group.max() + 1))

    @property
    def _weights(self) -> tuple[Floats, Floats]:
        """Each row's weight in the table, and the cases of the sample that share it."""
        return self.cases / self.problem.drawn.chance, self.cases

    def _surplus(self, pilot: Setup, share: Floats, correlation: float) -> dict[str, float]:
        """The weighting suits a column that a subject's rows share. One that varies is told by
        each row anew, and its design effect is only 1 + (m − 1)ρρₓ (Moulton, 1986)."""
        weight, at, found = self._weights[0] * share, pilot.classes.positive, {}
        for column, alone, codes in zip(pilot.columns, pilot.alone, pilot.codes, strict=True):
            line = alone[:, at].take(codes)
            line -= np.average(line, weights=weight)
            own = likeness(self.group, line[:, None], *self._weights).correlation
            effect = 1 + np.maximum(self.sizes - 1, 0) * correlation * own
            found[column.name] = float(weight.sum() / (weight @ (share * effect)))
        return found


def _groups(problem: FitProblem, patterns: Patterns, weighting: Weighting) -> _Groups:
    assert weighting.subjects
    drawn, census, key = problem.drawn, problem.census, weighting.subjects
    keys = key.of(drawn)
    group, cases = numbered(keys), np.ones(len(keys)) if weighting.is_survey else drawn.count
    if weighting.copies:
        cases = _shared(patterns.pattern)
    if census.is_whole:
        sizes = sum_by(group, cases).take(group)
    elif weighting.copies:  # a pass would count the copies as rows of their subject
        sizes = np.ones(len(keys))
    else:
        count = partial(count_sizes, key=key, rows=census.used, counts=not weighting.is_survey)
        counted = problem.decoded.total(count)
        weighting, sizes = replace(weighting, sizes=counted), counted.of(keys)
    return _Groups(problem, weighting, key, group, cases, sizes)


def _residuals(pilot: Setup, settings: Settings) -> Floats:
    """Each row's class less its fitted chances: (rows, classes)."""
    weights = fit_sample(pilot, pilot.count, replace(settings, pairs=0)).estimate.weights
    chances = Prediction(pilot.cases, weights).probability
    return np.asarray(np.eye(len(chances))[pilot.label] - chances.T)
