"""Tests whose weights were fitted together, so that with every result known they simply add."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from deciban.case.dependence.groups import JointCounts
from deciban.case.model.items import Item, Seen, least_temper, tempered, tempered_parts
from deciban.case.model.sources import Columns, EvidenceSource
from deciban.case.model.uncertainty import Doubt
from deciban.core import formatting as fmt
from deciban.core.arrays import Floats, Integers
from deciban.core.notation import Weight, parse_number
from deciban.evidence.cursor import Field, every, read_each
from deciban.evidence.draws import QUANTILES, Effect
from deciban.evidence.given_ratios import ratio_logs
from deciban.evidence.kinds.curve import Points, WeightCurve, parse_finite_weight, read_points
from deciban.evidence.likelihoods import Discrete

_EXAMPLE = "{base: 0 db, weights: {first: {positive: 3 db, negative: -4 db}, second: ...}}"
_RIDGE = 0.02  # keeps near copies from being set against each other


@dataclass(eq=False)
class Additive(EvidenceSource):
    """With some results missing, the findings' own weights are discounted by their covariance.

    The discounts `Σ⁻¹·diag(Σ)` are exact for normal weights: 1 each for independent findings,
    and ½ each for two copies.
    """

    members: Sequence[Item]
    base: Points
    terms: Sequence[Points]
    bounds: tuple[float, float]
    covariance: Floats
    relation = JointCounts.relation

    @property
    def is_exact(self) -> bool:
        is_stated = all((term.nats == term.nats[0]).all() for term in (self.base, *self.terms))
        return is_stated and super().is_exact

    def joint(self, items: Sequence[Item], seen: Seen) -> Floats:
        return np.asarray(self._lines(items, _values(items, seen))[0])

    def joint_parts(self, items: Sequence[Item], seen: Seen) -> Iterator[Effect]:
        """The bounds hold the weight back, but not the truth: the interval reaches to both."""
        values = _values(items, seen)
        beyond = (self._sum(items, values) - self._nats(items, values)).item() * least_temper(items)
        if not beyond:
            yield from self._parts(items, seen)
        elif ends := Doubt.of(self._parts(items, seen), 1).ends:
            reach = min(beyond + ends[0], 0), max(beyond + ends[1], 0)
            yield Effect("weights", {0: QUANTILES.split_normal(0, reach)})

    def _parts(self, items: Sequence[Item], seen: Seen) -> Iterator[Effect]:
        if len(items) < len(self.members):
            for item, discount in zip(items, self._discounts(items), strict=True):
                yield from tempered_parts(item.parts(seen), discount)
            return
        shifts = {"base weight": self.base.shifts(0, QUANTILES)}
        for item, term in zip(items, self.terms, strict=True):
            shifts[f"weight for {item.name}"] = term.shifts(seen[item.name][0][0], QUANTILES)
        effects = (Effect(label, {0: shift}) for label, shift in shifts.items() if shift.any())
        yield from tempered_parts(effects, least_temper(items))

    def given(self, item: Item, others: Sequence[Item], seen: Seen) -> Floats | None:
        """The item's own chances, tilted so that each result adds the weight that it would add."""
        evidence = item.evidence
        if not evidence.has_chances:
            return None
        grid = (
            evidence.grid
            if isinstance(evidence, WeightCurve)
            else np.arange(len(evidence.outcomes))
        )
        names = {each.name for each in (item, *others)}
        items = [member for member in self.members if member.name in names]
        values = [grid if i is item else np.full(len(grid), seen[i.name][0][0]) for i in items]
        before = self._nats(others, _values(others, seen))
        added = self._nats(items, np.array(values, float)) - before
        mixture = np.logaddexp.reduce(evidence.possibilities(), axis=1, keepdims=True)
        logs = mixture - np.logaddexp(0, np.array([-added, added]).T)
        return np.asarray(logs - np.logaddexp.reduce(logs))

    def distinct_lines(self, columns: Columns, rows: int) -> tuple[Floats, Integers]:
        """Measured values seldom repeat, so each row has a line of its own."""
        values = np.empty((len(self.members), rows))
        for at, (observations, codes) in enumerate(self.columns(columns, rows)):
            values[at] = np.array([seen[0][0] if seen else np.nan for seen in observations])[codes]
        patterns = 2 ** np.arange(len(values)) @ ~np.isnan(values)
        lines = np.zeros((rows, 2))
        for pattern in filter(None, np.unique(patterns).tolist()):
            known = [at for at in range(len(values)) if pattern >> at & 1]
            own = patterns == pattern
            lines[own] = self._lines([self.members[at] for at in known], values[known][:, own])
        return lines, np.arange(rows)

    def _lines(self, items: Sequence[Item], values: Floats) -> Floats:
        return tempered(ratio_logs(self._nats(items, values)), least_temper(items))

    def _nats(self, items: Sequence[Item], values: Floats) -> Floats:
        """The weight of these members' results, which have a row for each member."""
        if len(items) == 1:
            return _own_weights(items[0], values[0])
        return np.asarray(self._sum(items, values).clip(*self.bounds))

    def _sum(self, items: Sequence[Item], values: Floats) -> Floats:
        if len(items) < len(self.members):
            return np.asarray(self._discounts(items) @ [*map(_own_weights, items, values)])
        return np.asarray(self.base.nats[0] + np.sum([*map(Points.at, self.terms, values)], axis=0))

    def _discounts(self, items: Sequence[Item]) -> Floats:
        """None is negative: a finding that the others make worthless is dropped."""
        names = [item.name for item in self.members]
        places = [names.index(item.name) for item in items]
        covariance = (1 - _RIDGE) * self.covariance[np.ix_(places, places)]
        variances = self.covariance.diagonal()[places] + 1e-9
        np.fill_diagonal(covariance, variances)
        kept, discounts = np.ones(len(items), bool), np.zeros(len(items))
        while True:
            discounts[kept] = np.linalg.solve(covariance[kept][:, kept], variances[kept])
            if discounts.min() >= 0:
                return discounts
            kept[discounts.argmin()], discounts[discounts.argmin()] = False, 0


def _values(items: Sequence[Item], seen: Seen) -> Floats:
    return np.array([[seen[item.name][0][0]] for item in items], float)


def _own_weights(item: Item, values: Floats) -> Floats:
    evidence = item.evidence
    if isinstance(evidence, WeightCurve):
        return evidence.points.at(values)
    logs = evidence.log_likelihoods(values.astype(int).tolist())
    return np.asarray(logs[:, 0] - logs[:, 1])


def read_additive(field: Field, items: Sequence[Item], hypotheses: Sequence[str]) -> Additive:
    if len(hypotheses) != 2:
        raise field.report("additive weights can only compare two hypotheses", "use joint counts")
    keys = field.keys(("base", "weights", "bounds", "covariance"), _EXAMPLE)
    needed = ["weights"] if len(items) == 2 else ["weights", "covariance"]
    if missing := [key for key in needed if key not in keys]:
        raise field.report(f"there is no {missing[0]}", "a study of these tests writes it")
    fields = keys["weights"].per([item.name for item in items], "finding")
    terms = every(lambda pair: _term(*pair), zip(fields, items, strict=True))
    base = keys["base"].read(parse_finite_weight) if "base" in keys else Weight(0.0)
    bounds = _bounds(keys["bounds"]) if "bounds" in keys else (-np.inf, np.inf)
    covariance = _covariance(keys["covariance"], len(items)) if "covariance" in keys else np.eye(2)
    return Additive(items, Points.of({0: base}), terms, bounds, covariance)


def _term(field: Field, item: Item) -> Points:
    evidence = item.evidence
    if isinstance(evidence, WeightCurve):
        return read_points(field)
    if not (
        isinstance(evidence, Discrete)
        and evidence.takes_result
        and np.isfinite(evidence.table).all()
    ):
        what = f"{fmt.named(item.name)} needs a curve, or outcomes of which none is certain"
        raise field.report(what, "describe it by curve, counts or outcome_counts")
    entries = field.entries("{positive: 3 db, negative: -4 db}")
    places = every(lambda name: entries[name].check(evidence.read, name), entries)
    if sorted(places) != list(range(len(evidence.outcomes))):
        raise field.report(f"each result of {fmt.named(item.name)} needs one weight")
    return Points.of(
        dict(zip(places, read_each(entries.values(), parse_finite_weight), strict=True))
    )


def _bounds(field: Field) -> tuple[float, float]:
    ends = [end.log for end in read_each(field.items("[-15 db, 20 db]"), parse_finite_weight)]
    if len(ends) != 2 or not ends[0] <= 0 <= ends[1]:
        raise field.report(
            "the bounds are a weight below 0, then one above", "such as [-15 db, 20 db]"
        )
    return ends[0], ends[1]


def _covariance(field: Field, size: int) -> Floats:
    rows = every(
        lambda row: read_each(row.items("[9, 4, 2]"), parse_number),
        field.items("a row for each finding"),
    )
    if len(rows) != size or any(len(row) != size for row in rows):
        raise field.report(f"this needs {size} rows of {size} numbers")
    matrix = np.array(rows)
    deviations = np.sqrt(np.abs(matrix.diagonal()) + 1e-9)
    least = np.linalg.eigvalsh(matrix / np.outer(deviations, deviations)).min()
    if not np.allclose(matrix, matrix.T) or least < -_RIDGE / 2 or matrix.diagonal().min() < 0:
        raise field.report(
            "no weights can have these covariances", "keep those that the study wrote"
        )
    return matrix
