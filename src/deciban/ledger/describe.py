"""A ledger in data, words and figures."""

import math
from functools import partial
from typing import Any

import numpy as np

from deciban.core import formatting as fmt
from deciban.core.names import list_names
from deciban.core.scale import DB_PER_NAT, Floats, softmax
from deciban.ledger.balance import Balance, lead_db, odds_db
from deciban.ledger.tabulation import MOST_HYPOTHESES_SHOWN, shown_hypotheses
from deciban.report import Figure
from deciban.report.figures import Interval, Stride, Walk, draw

MOST_BARS = 12


def data(ledger: Balance) -> dict[str, Any]:
    lines = zip(ledger.lines, ledger.entries, strict=True)
    prior = posterior = None
    if ledger.log_prior is not None:
        prior = _belief(ledger, ledger.log_prior, ledger.prior_interval_db)
        posterior = _belief(ledger, ledger.log_posterior, ledger.interval_db)
    return {
        "hypotheses": list(ledger.hypotheses),
        "reference": ledger.hypotheses[ledger.reference],
        "weight_db": ledger.weight_db,
        **_by_hypothesis(ledger, ledger.log_likelihood),
        "prior": prior,
        "posterior": posterior,
        "ledger": [
            line._asdict() | _by_hypothesis(ledger, entry.log_likelihood) for line, entry in lines
        ],
    }


def _by_hypothesis(ledger: Balance, logs: Floats) -> dict[str, Any]:
    if len(ledger.hypotheses) == 2:
        return {}
    with np.errstate(invalid="ignore"):
        return {"db_by_hypothesis": ledger.by_name((logs - logs[ledger.reference]) * DB_PER_NAT)}


def _belief(ledger: Balance, logs: Floats, interval: Interval | None) -> dict[str, Any]:
    return {
        "db": ledger.in_db(logs),
        "probability": ledger.by_name(softmax(logs)),
        "interval_db": interval,
        **_by_hypothesis(ledger, logs),
    }


def sentence(ledger: Balance, remark: str = "") -> str:
    """The answer. A `remark` stands in brackets after its figure."""
    remark = remark and f" ({remark})"
    if ledger.log_prior is None:
        best, second = ledger.ranking()[:2]
        lack = f"How likely {ledger.named(best)} is depends on a prior, and none was given."
        return f"{comparison(ledger, best, second)}{remark}. {lack}"
    subject = ledger.subject()
    name = ledger.named(subject)
    before, after = map(ledger.answer_db, ledger.running[[0, -1]])
    figure = f"{fmt.percent_of_db(after)}{remark}"
    answer = f"The chance of {name} is {figure}"
    if len(ledger.hypotheses) > 2:
        second = odds_db(ledger.log_posterior)[ledger.ranking()[1]]
        tied = math.isclose(second, after, abs_tol=1e-6)
        answer = f"{'Among the likeliest' if tied else 'The likeliest'} is {name}, at {figure}"
    if not ledger.entries:
        return f"{answer}: {fmt.frequency(after)}, before any finding."
    if math.isinf(after):
        return f"{answer}: on these figures it is {'certain' if after > 0 else 'ruled out'}."
    is_single = len(ledger.entries) == 1 and ledger.entries[0].alone is None
    seen = "this result" if is_single else "these findings"
    was = fmt.percent_of_db(before)
    return f"{answer}: {fmt.frequency(after)} cases with {seen}. Before, it was {was}."


def comparison(ledger: Balance, first: int, second: int) -> str:
    """The evidence is 50 times as likely if A is true as if B is. A must explain it better."""
    db = lead_db(ledger.log_likelihood, first, second)
    ahead, behind = ledger.named(first), ledger.named(second)
    if math.isinf(db):
        return f"The evidence is possible if {ahead} is true, and not if {behind} is"
    times = "just" if abs(db) < 1e-9 * DB_PER_NAT else f"{fmt.large(abs(db))} times"
    return f"The evidence is {times} as likely if {ahead} is true as if {behind} is"


def walk(ledger: Balance, hypothesis: int = 0) -> Walk:
    """The ledger of one hypothesis against the reference, as plain data for figures."""
    is_first = hypothesis == 0
    steps = [
        Stride(
            entry.label,
            ledger.in_db(entry.log_likelihood, hypothesis),
            line.interval_db if is_first else None,
            None if entry.alone is None else ledger.in_db(entry.alone, hypothesis),
        )
        for entry, line in zip(ledger.entries, ledger.lines, strict=True)
    ]
    return Walk(
        ledger.hypotheses[hypothesis],
        ledger.hypotheses[ledger.reference],
        None if ledger.log_prior is None else ledger.in_db(ledger.log_prior, hypothesis),
        steps,
        ledger.prior_interval_db if is_first else None,
        ledger.interval_db if is_first else None,
        exhaustive=len(ledger.hypotheses) == 2,
    )


def figures(ledger: Balance) -> list[Figure]:
    name = ledger.named(ledger.subject())
    prior_db, weight_db = ledger.against_rest_db()
    has_prior = ledger.log_prior is not None
    pair = ledger.sides()
    moves = f"from {fmt.decibans(ledger.prior_db or 0)} to {fmt.decibans(ledger.db)}"
    rest = " The others keep their proportions." if has_prior else " The others share equally."
    if len(ledger.hypotheses) == 2:
        rest = ""
    shown = sorted({0, *shown_hypotheses(ledger)} - {ledger.reference})
    # Two hypotheses that are both ruled out have no odds to draw.
    panels = [at for at in shown if not math.isnan(ledger.in_db(ledger.log_posterior, at))]
    always = [
        Figure(
            "line",
            "How each finding moves the answer",
            f"Each arrow is one weight, and starts where the last one ended. Together they "
            f"move {pair} {moves}.",
            lambda: draw("diagrams.line", [walk(ledger, at) for at in panels]),
        ),
        Figure(
            "prior",
            f"The chance of {name} for every prior",
            f"The evidence weighs {fmt.decibans(weight_db)} for {name} whatever the "
            f"prior, so the answer rises with the prior.{rest}",
            partial(draw, "plots.prior", weight_db, prior_db if has_prior else None),
            in_report=not has_prior,
        ),
        Figure(
            "orders",
            "Any order reaches the same answer",
            f"The same findings in different orders all move {pair} {moves}.",
            lambda: draw("plots.orders", walk(ledger)),
            in_report=False,
        ),
    ]
    if not has_prior:
        return always
    after = fmt.percent_of_db(prior_db + weight_db)
    return [
        *_probabilities(ledger),
        *always,
        Figure(
            "waterfall",
            "Odds in, odds out",
            "Each hypothesis is a stream as wide as its prior. The evidence lets part of each "
            f"through, and {name} makes up {after} of what arrives.",
            lambda: draw(
                "diagrams.waterfall", ledger.hypotheses, ledger.running[0], ledger.log_likelihood
            ),
            in_report=False,
        ),
        Figure(
            "nomogram",
            f"Fagan's nomogram for {name}",
            f"A straight line from the prior of {fmt.percent_of_db(prior_db)} through the "
            f"likelihood ratio of {fmt.ratio(weight_db)} meets the answer at {after}.",
            partial(draw, "diagrams.nomogram", prior_db, weight_db),
            in_report=False,
        ),
    ]


def _probabilities(ledger: Balance) -> list[Figure]:
    """Of three or more hypotheses, no one pair's odds tell the answer."""
    if len(ledger.hypotheses) == 2:
        return []
    order, count = ledger.ranking()[:MOST_BARS], len(ledger.hypotheses)
    before, after = odds_db(ledger.running[[0, -1]].T).T
    beliefs = [(ledger.hypotheses[at], float(before[at]), float(after[at])) for at in order]
    moves = [
        f"{fmt.named(name)} goes from {fmt.percent_of_db(was)} to {fmt.percent_of_db(now)}"
        for name, was, now in beliefs[:MOST_HYPOTHESES_SHOWN]
    ]
    rest = f" The likeliest {MOST_BARS} of {count:,} are drawn." if count > MOST_BARS else ""
    title, words = "The chance of each, before and after", f"{list_names(moves)}.{rest}"
    return [Figure("probabilities", title, words, partial(draw, "diagrams.probabilities", beliefs))]
