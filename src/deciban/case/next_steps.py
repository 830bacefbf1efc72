"""What to do now, and what to find out next."""

from typing import Any

from deciban.case.decide.recommendation import Advice
from deciban.case.describe.deciding import next_steps as told
from deciban.report import Document, Result
from deciban.report.frames import Records


class NextSteps(Advice, Result):
    """The best `strategy`, the open `tests` one by one, and the `needed_db` for the claim."""

    def __repr__(self) -> str:
        return f"<NextSteps: {told.sentence(self.weighing.spoken, self)}>"

    def data(self) -> dict[str, Any]:
        return told.data(self.weighing, self)

    def describe(self) -> Document:
        return told.document(self.weighing.spoken, self)

    def advice(self) -> Document:
        """Its description, less what the weighing's says already."""
        return told.beside_answer(self.weighing.spoken, self)

    def records(self) -> dict[str, Records]:
        return told.records(self.weighing, self)
