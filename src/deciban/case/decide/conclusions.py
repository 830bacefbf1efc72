"""What a reader will act on: the next step, the words of support, or the likeliest hypothesis."""

from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from deciban.case.model.balance import CaseBalance
from deciban.case.model.items import tempered
from deciban.case.model.verbal import support
from deciban.core import formatting as fmt
from deciban.core.scale import Floats, softmax

if TYPE_CHECKING:
    from deciban.case.decide.planning.strategy import Strategy

TIE = 1e-9


@lru_cache(2)
def best_strategy(weighing: CaseBalance) -> "Strategy | None":
    """None without losses and a prior. The latest are kept, since several outputs tell of one."""
    if weighing.losses is None or weighing.log_prior is None:
        return None
    from deciban.case.decide.planning.strategy import Strategy

    return Strategy(weighing)


def conclusions(weighing: CaseBalance, logs: Floats) -> list[str]:
    """The conclusion for each column of log posteriors, in words that tell conclusions apart."""
    if strategy := best_strategy(weighing):
        act = "the best action is" if strategy.exact else "nothing tried improves on"
        return [
            f"{fmt.named(test)} should come next" if test else f"{act} {fmt.named(action or '')}"
            for test, action in strategy.first_steps(softmax(logs))
        ]
    return [_leader(weighing, column) for column in logs.T]


def conclusion(weighing: CaseBalance) -> str:
    return conclusions(weighing, weighing.log_posterior[:, None])[0]


def _leader(weighing: CaseBalance, logs: Floats) -> str:
    first, second = np.argsort(-logs)[:2]
    name, lead = weighing.named(first), float(logs[first] - logs[second])
    if lead <= TIE:
        return "no hypothesis leads"
    if weighing.log_prior is None:
        return f"the evidence gives {support(lead, weighing.model.verbal_scale)} support for {name}"
    return f"{name} is {'the likelier' if len(logs) == 2 else 'the likeliest'}"


def if_tempered(weighing: CaseBalance, temper: float) -> Floats:
    return weighing.start + tempered(weighing.log_likelihood, temper)


def flipping_temper(weighing: CaseBalance) -> float | None:
    """The highest tempering, to 0.01, at which the conclusion is no longer the same."""
    tempers = np.arange(100, 0, -1) / 100
    now, *others = conclusions(
        weighing, np.column_stack([if_tempered(weighing, temper) for temper in tempers])
    )
    changed = (temper for temper, other in zip(tempers[1:], others, strict=True) if other != now)
    return next(map(float, changed), None)
