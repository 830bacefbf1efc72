"""What sensitivity analysis follows, and its tornado."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from deciban.case.model.balance import CaseBalance
from deciban.core import formatting as fmt
from deciban.core.scale import db_to_probability, db_to_ratio
from deciban.report import Figure
from deciban.report.figures import Bar, draw

if TYPE_CHECKING:
    from deciban.case.vary.sweep import Point, Swing

MOST_BARS = 15
RANGES = (
    "Each input moves alone: over its 95% interval if it has one, and otherwise from half to "
    "double (for a chance, in its odds). A distribution's centre moves by half its deviation."
)


class Measure(NamedTuple):
    """What is watched as inputs move: the answer's own figure, or else the expected loss."""

    base: CaseBalance
    of_loss: bool = False

    @property
    def axis(self) -> tuple[str, str]:
        """Its heading, and its kind of scale."""
        names = self.base.hypotheses
        if self.of_loss:
            return "Expected loss of the best strategy", "amount"
        if self.base.log_prior is None:
            return "Ratio, " + " to ".join(names[at] for at in self.base.ranking()[:2]), "ratio"
        return f"Chance of {names[self.base.subject()]}", "chance"

    def shown(self, point: "Point") -> str:
        return fmt.number(point.expected_loss) if self.of_loss else self.base.shown(point.db)

    def size(self, point: "Point") -> float:
        if self.of_loss:
            return point.expected_loss or 0.0
        return db_to_ratio(point.db) if self.base.log_prior is None else db_to_probability(point.db)

    @property
    def said(self) -> str:
        if self.of_loss:
            return "the expected loss"
        name = self.base.named(self.base.subject())
        return "the ratio" if self.base.log_prior is None else f"the chance of {name}"

    def tornado(self, swings: "Sequence[Swing] | None" = None) -> Figure:
        """Unless `swings` are given, they are worked out when it is drawn."""

        def picture() -> str:
            from deciban.case.vary import sweep

            found = sweep.swings(self.base, of_loss=self.of_loss)[0] if swings is None else swings
            bars = [
                Bar(swing.dial.name, swing.ends, (self.size(swing.low), self.size(swing.high)))
                for swing in found[:MOST_BARS]
            ]
            now = sweep.answer(self.base, self.base)
            return draw("plots.tornado", bars, self.size(now), self.shown(now), *self.axis)

        words = f"How far each input moves {self.said}. {RANGES}"
        return Figure("tornado", "Which inputs matter most", words, picture, swings is not None)
