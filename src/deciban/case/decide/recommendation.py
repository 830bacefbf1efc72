"""What to do now, and what to find out next."""

from deciban.case.decide.candidates import rank_tests
from deciban.case.decide.conclusions import best_strategy
from deciban.case.decide.decisions import best_action
from deciban.case.decide.planning.strategy import Strategy
from deciban.case.model.balance import CaseBalance
from deciban.core.scale import DB_PER_NAT
from deciban.ledger.balance import odds_db


class Advice:
    def __init__(self, weighing: CaseBalance) -> None:
        self.weighing, aim = weighing, weighing.model.aim
        self.claim, self.target_db = aim.claim or weighing.hypotheses[0], aim.target * DB_PER_NAT
        self.tests = tuple(rank_tests(weighing))
        """Best first."""

    @property
    def strategy(self) -> Strategy | None:
        """The best whole strategy. None without losses."""
        return best_strategy(self.weighing)

    @property
    def action(self) -> str | None:
        """The action of least expected loss, if no more is found out. None without losses."""
        losses = self.weighing.losses
        return losses.actions[best_action(losses, self.weighing.log_posterior)] if losses else None

    @property
    def needed_db(self) -> float:
        """The further weight, against all other hypotheses, that the claim needs."""
        at = self.weighing.hypotheses.index(self.claim)
        return max(0.0, self.target_db - float(odds_db(self.weighing.log_posterior)[at]))
