"""How a case's answer depends on its inputs."""

from typing import Any

from deciban.case.decide.conclusions import best_strategy
from deciban.case.describe.deciding import variation as told
from deciban.case.describe.record import with_record
from deciban.case.inputs import VARY
from deciban.case.vary.sweep import Sweep, Swing, sweep, swings
from deciban.case.weighing import Weighing
from deciban.core.errors import located
from deciban.core.names import fold
from deciban.report import Document, Result
from deciban.report.frames import Records


class Variation(Result):
    """One input over a range, in `sweep`; or else every input between two ends, in `swings`."""

    def __init__(self, weighing: Weighing, vary: str) -> None:
        weighing = weighing.spoken
        self.weighing, self._asked = weighing, vary
        self.sweep: Sweep | None = None
        self.swings: list[Swing] = []
        self._skipped = 0
        with located(field=VARY.mention()):
            if fold(vary) == "all":
                of_loss = best_strategy(weighing) is not None
                self.swings, self._skipped = swings(weighing, of_loss=of_loss)
            else:
                self.sweep = sweep(weighing, vary)

    def __repr__(self) -> str:
        return f"<Variation: {self.describe().sentence}>"

    def data(self) -> dict[str, Any]:
        own = {"input": self.sweep.dial.name} if self.sweep else {"not_varied": self._skipped}
        return {"answer": self.describe().sentence, **own, **self.records()}

    def describe(self) -> Document:
        if self.sweep:
            document = told.of_one(self.weighing, self.sweep)
        else:
            document = told.of_all(self.weighing, self.swings, self._skipped)
        return with_record(document, self.weighing, VARY.mention(self._asked))

    def records(self) -> dict[str, Records]:
        base = self.weighing
        if self.sweep:
            parts = {"points": self.sweep.points, "changes": self.sweep.changes}
            return {key: [told.point_data(base, p) for p in part] for key, part in parts.items()}
        inputs = [
            {
                "input": dial.name,
                "stated": dial.value,
                "low": told.point_data(base, low),
                "high": told.point_data(base, high),
            }
            for dial, low, high in self.swings
        ]
        return {"inputs": inputs}
