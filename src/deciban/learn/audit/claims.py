"""What another system's column claims, and the weights of evidence that it comes to."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from deciban.core.arrays import Flags, Floats
from deciban.core.scale import DB_PER_NAT, log
from deciban.learn.audit.appraisal import Appraisal, Form, PointsRanking
from deciban.learn.audit.inputs import NATS, UNIT
from deciban.learn.audit.measures.comparison import ClassComparison
from deciban.learn.inputs import Label, PriorLike
from deciban.learn.model.classes import read_prior
from deciban.learn.model.points import PointsLine
from deciban.learn.model.points_scale import POINTS, PointsScale
from deciban.learn.score.inputs import TEMPER
from deciban.tables import Batch

LARGEST = 1e100
WHOLES = {"probability": 1, "percent": 100}


@dataclass(frozen=True)
class Claim:
    unit: str
    temper: float
    positive: Label | None
    against: Label | None
    prior: PriorLike | None
    scale: PointsScale | None

    def __post_init__(self) -> None:
        if self.scale and self.unit != "points":
            hint = "add " + UNIT.mention("points")
            raise POINTS.error("a scale goes only with a column of points", hint)
        if self.scale and self.scale.points is None:
            raise POINTS.error("the scale needs a total that has known odds", "give one")
        if self.unit == "points" and not self.scale and self.temper != 1:
            raise TEMPER.error("points on no scale cannot be tempered", "add " + POINTS.mention())

    def check_several(self, columns: Mapping[str, str | None]) -> None:
        if self.unit == "points":
            raise UNIT.error("points are one column, for one class against the rest")
        if self.unit not in NATS and None in columns.values():
            raise UNIT.error("a class has no column of probabilities", "give one for each class")

    def read(self, batch: Batch, column: str, is_one_of_several: bool = False) -> Floats:
        """In decibans, or as points. A probability keeps its prior for now.

        Where each class has a column, a probability is not against all the rest.
        """
        values = batch.numbers(column)

        def refuse(bad: Flags, what: str, hint: str) -> None:
            if bad.any():
                row = int(bad.argmax())
                raise batch.error(row, column, f"{values[row]:g} {what}", hint)

        if whole := WHOLES.get(self.unit):
            hint = f"give one from 0 to {whole}, or another unit, such as "
            hint += UNIT.mention("percent" if whole == 1 else "points")
            refuse((values < 0) | (values > whole), "cannot be a probability", hint)
            rest = 0 if is_one_of_several else log(whole - values)
            weights = (log(values) - rest) * DB_PER_NAT
        elif self.unit == "points":
            refuse(np.abs(values) > LARGEST, "is too large", "give a number of points")
            return values
        else:
            nats = NATS[self.unit]
            if nats is None:
                hint = "for a column of logs, give their unit"
                refuse(values < 0, "cannot be a likelihood ratio", hint)
            else:
                too_large = np.isfinite(values) & (np.abs(values) > LARGEST)
                refuse(too_large, "is too large", "write inf for certainty")
            logs = log(values) if nats is None else values
            weights = _scaled(logs, self.temper * ((nats or 1) * DB_PER_NAT))
        if is_one_of_several:
            hint = "with a column for each class, give finite weights"
            refuse(np.isinf(weights), "cannot be compared", hint)
        return weights

    def weigher(self, whole: Appraisal) -> Callable[[Appraisal], Appraisal]:
        """What turns the values as read into weights: the same for the table and for its groups."""
        if self.unit == "points" and not self.scale:
            return partial(_as_ranks, *_shown_scale(whole.comparisons[0]))
        totals = np.array(list(whole.cases.values()))
        names = list(whole.cases)
        logs = np.log(totals) if self.prior is None else read_prior(self.prior, names, 0, totals)
        priors_db = dict(zip(names, (logs * DB_PER_NAT).tolist(), strict=True))
        prior_db = priors_db[names[0]] - priors_db[names[1]]
        if self.unit in NATS:
            return partial(replace, prior_db=None if self.prior is None else prior_db)
        return partial(self._without_prior, priors_db, prior_db)

    def _without_prior(
        self, priors_db: Mapping[str, float], prior_db: float, read: Appraisal
    ) -> Appraisal:
        line = PointsLine.of(self.scale) if self.scale else None

        def weights(own: ClassComparison, values: Floats) -> Floats:
            odds_db = line.db(values) if line else values
            return _scaled(odds_db - priors_db[own.name] + priors_db[own.rival], self.temper)

        form: Form = "points" if line else "probabilities"
        return replace(
            read,
            form=form,
            comparisons=[own.mapped(partial(weights, own)) for own in read.comparisons],
            prior_db=prior_db,
            points=_by_points(read, line.direction, line) if line else None,
        )


def _scaled(values: Floats, factor: float) -> Floats:
    """A factor of 0 takes even certainty to no weight."""
    return values * factor if factor else np.where(np.isnan(values), np.nan, 0)


def _shown_scale(own: ClassComparison) -> tuple[int, PointsLine | None]:
    """The way in which risk runs along some points, and the odds that they have in these cases."""
    direction = 1 if own.auc.numbers()[0] > 0.5 else -1
    middle = own.when_true.mean(own.when_true.db)  # centring keeps the regression well posed
    fitted = own.mapped(lambda points: points - middle).cases.calibration_line()
    if fitted is None or fitted.coefficients[1] * direction <= 1e-12:
        return direction, None
    nats, slope = fitted.coefficients.tolist()
    return direction, PointsLine(middle - nats * DB_PER_NAT / slope, 1 / slope)


def _by_points(read: Appraisal, direction: int, line: PointsLine | None) -> PointsRanking | None:
    if not read.comparisons:
        return None
    return PointsRanking(read.comparisons[0].mapped(lambda own: direction * own), direction, line)


def _as_ranks(direction: int, line: PointsLine | None, read: Appraisal) -> Appraisal:
    points = _by_points(read, direction, line)
    comparisons = [points.comparison] if points else []
    return replace(read, form="ranks", comparisons=comparisons, points=points)
