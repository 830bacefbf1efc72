"""What each row counts for in the fit."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from deciban.core.arrays import Floats
from deciban.learn.fit.prepare.census import Census
from deciban.learn.fit.prepare.decoder import Decoded, RowDecoder
from deciban.learn.fit.prepare.drawn import Drawn
from deciban.learn.fit.repeats.copies import find_copies, thinning_scale
from deciban.learn.fit.repeats.grouping import GroupKey, Patterns
from deciban.learn.fit.repeats.sizes import Sizes
from deciban.learn.fit.repeats.subjects import Search, Suspect
from deciban.tables.ids import ID_SHARE, names_subject


@dataclass(frozen=True)
class Weighting:
    """A row counts for its count, times `scale`, over 1 + (m − 1)ρ if its subject has m rows."""

    is_survey: bool = False
    scale: float = 1.0
    """What brings survey weights to Kish's effective sample size, (Σw)² / Σw²."""
    copies: GroupKey | None = None
    """What rows share, if those that do are one case."""
    subjects: GroupKey | None = None
    correlation: float = 0.0
    sizes: Sizes | None = None
    """For a table that is larger than its sample."""
    surplus: Mapping[str, float] = field(default_factory=dict)
    """By column: how many times more the rows say of it, as it varies within a subject."""

    def share(self, sizes: Floats) -> Floats:
        return 1 / (1 + np.maximum(sizes - 1, 0) * self.correlation)

    def counts(self, decoded: Decoded) -> Any:
        count = decoded.counts()
        if self.subjects and self.sizes:
            keys = self.subjects(decoded.values, decoded.aside, decoded.draws())
            return count * self.scale * self.share(self.sizes.of(keys))
        is_plain = decoded.count is None and self.scale == 1
        return count.astype(np.uint8) if is_plain else count * self.scale


def as_stated(census: Census, is_survey: bool) -> Weighting:
    return Weighting(is_survey, census.totals.total() / census.squares if is_survey else 1.0)


def find_patterns(drawn: Drawn, ids: list[str], decoder: RowDecoder) -> Patterns:
    """Rows differ by their evidence and their subject, and not by a mere serial number."""
    subjects = [
        name
        for name, keys in drawn.aside.items()
        if names_subject(name) and len(np.unique(keys)) < ID_SHARE * _cases(drawn, decoder).sum()
    ]
    evidence = [name for name in decoder.kinds if name not in ids]
    return Patterns(drawn, GroupKey(tuple(subjects), tuple(evidence)))


def _cases(drawn: Drawn, decoder: RowDecoder) -> Floats:
    return np.ones(len(drawn.count)) if decoder.outcomes.is_survey else np.maximum(drawn.count, 1)


def find_repeats(
    patterns: Patterns, census: Census, decoder: RowDecoder, declared: frozenset[str]
) -> tuple[Weighting, Suspect | None]:
    """The weighting that copies call for, and the groups that may be subjects."""
    is_survey = decoder.outcomes.is_survey or _are_not_counts(patterns, census)
    weighting = as_stated(census, is_survey)
    if not patterns.key.columns:
        return weighting, None
    copies = find_copies(patterns, _cases(patterns.drawn, decoder))
    if copies and copies.kind == "weights":
        weighting = Weighting(is_survey=True, scale=copies.scale, copies=patterns.key)
    elif not is_survey and (scale := thinning_scale(patterns)):
        is_copied = decoder.outcomes.amount is None
        weighting = Weighting(True, scale, patterns.key if is_copied else None)
    suspect = None if decoder.split_by else Search(patterns, declared).suspect()
    if not suspect and copies and copies.kind == "subjects":
        suspect = Suspect(patterns.key, is_certain=False)
    return weighting, suspect


def _are_not_counts(patterns: Patterns, census: Census) -> bool:
    """Fractions, unless they are the expected counts of a table with one row for each cell."""
    count = patterns.drawn.count
    if (np.abs(count - count.round()) < 1e-9 * count).all():
        return False
    return census.squares < census.totals.total() or len(patterns.unit_rows) < ID_SHARE * len(count)
