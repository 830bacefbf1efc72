"""Whether a conclusion survives if its findings overlap, weigh less, or are merely uncertain."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from deciban.case.decide.conclusions import conclusion, conclusions, flipping_temper, if_tempered
from deciban.case.dependence import overlap
from deciban.case.model.balance import CaseBalance
from deciban.core.scale import DB_PER_NAT, Floats, log_odds
from deciban.ledger.balance import lead_db
from deciban.report import Block, Note, TextTable


def _rivals(weighing: CaseBalance) -> list[int]:
    """The two hypotheses that the conclusion lies between."""
    return [0, 1] if len(weighing.hypotheses) == 2 else weighing.ranking()[:2]


def _overlaps(weighing: CaseBalance) -> dict[str, Floats]:
    favoured, against = _rivals(weighing)
    name = weighing.hypotheses[favoured]
    scenarios = overlap.if_overlapping(weighing, favoured, against)
    return {
        f"All lines {side} {name} are really one": logs
        for side, logs in zip(("for", "against"), scenarios, strict=True)
        if not np.allclose(logs, weighing.log_posterior, rtol=1e-12)
    }


def _interval_ends(weighing: CaseBalance) -> dict[str, Floats]:
    """The answer's subject at each end of its interval, while the others keep their proportions."""
    uncertainty, subject = weighing.uncertainty, weighing.subject()
    if not uncertainty or not uncertainty.chances:
        return {}
    logs, unit = weighing.log_posterior, np.arange(len(weighing.hypotheses)) == subject
    now, ends = float(log_odds(logs)[subject]), uncertainty.chances[subject].interval_db
    return {
        f"The {side} end of the 95% interval is right": logs + unit * (end / DB_PER_NAT - now)
        for side, end in zip(("lower", "upper"), ends, strict=True)
        if math.isfinite(end - now)
    }


def _changed(weighing: CaseBalance, scenarios: dict[str, Floats]) -> list[str]:
    """For each scenario, its conclusion if that is another."""
    logs = np.column_stack([weighing.log_posterior, *scenarios.values()])
    now, *others = conclusions(weighing, logs)
    return ["" if other == now else other for other in others]


def blocks(weighing: CaseBalance) -> Iterator[Block]:
    """Nothing, if nothing is in doubt. With no prior, a discount must always weaken the words."""
    scenarios = _overlaps(weighing) | _interval_ends(weighing)
    halved = {"Every weight is halved": if_tempered(weighing, 0.5)}
    if weighing.log_prior is not None and weighing.entries:
        scenarios |= halved
    changed = _changed(weighing, scenarios)
    if scenarios.keys() == halved.keys() and any(changed):
        yield Note(
            f"The conclusion, that {conclusion(weighing)}, needs the evidence to be taken at "
            f"nearly its full weight. At half of it, {changed[0]}."
        )
    elif scenarios.keys() - halved.keys():
        yield _table(weighing, scenarios, changed)


def _table(weighing: CaseBalance, scenarios: dict[str, Floats], changed: list[str]) -> TextTable:
    heading = f"Chance of {weighing.hypotheses[weighing.subject()]}"
    figures = [weighing.answer_db(logs) for logs in scenarios.values()]
    if weighing.log_prior is None:
        heading = "Ratio, " + " to ".join(weighing.hypotheses[at] for at in _rivals(weighing))
        figures = [lead_db(logs, *_rivals(weighing)) for logs in scenarios.values()]
    columns = {"Suppose that": list(scenarios), heading: [*map(weighing.shown, figures)]}
    columns["Conclusion"] = [f"changes: {words}" if words else "the same" for words in changed]
    verdict = "is in doubt" if any(changed) else "is the same in each of these"
    note = (
        f"The conclusion, that {conclusion(weighing)}, {verdict}. They are scenarios, not bounds."
    )
    return TextTable.of("How firm is the conclusion?", columns, note)


def data(weighing: CaseBalance) -> dict[str, Any]:
    ends = _interval_ends(weighing)
    return {
        "conclusion": conclusion(weighing),
        "if_independent_db": weighing.in_db(overlap.if_independent(weighing)),
        "if_overlapping_db": [
            weighing.in_db(logs) for logs in overlap.if_overlapping(weighing, 0, weighing.reference)
        ],
        "survives_overlap": not any(_changed(weighing, _overlaps(weighing))),
        "survives_interval": not any(_changed(weighing, ends)) if ends else None,
        "flips_at_temper": flipping_temper(weighing),
    }
