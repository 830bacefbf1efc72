"""The description of a rule."""

from functools import partial
from typing import Any, cast

from deciban.core import formatting as fmt
from deciban.core.words import Words
from deciban.report import Block, Document, Figure, Note, TextTable
from deciban.sequential.describe import figures
from deciban.sequential.describe.phrases import barrier, chance, rounded, simulated_chance, size
from deciban.sequential.describe.schedules import describe_change, describe_looks
from deciban.sequential.exact.walk import APPROXIMATE
from deciban.sequential.inputs import BETA, MAX_N
from deciban.sequential.plan.change import ChangeRule
from deciban.sequential.plan.looks import LooksRule
from deciban.sequential.plan.mixture import MixtureRule
from deciban.sequential.plan.rule import Rule
from deciban.sequential.plan.wald import WaldRule
from deciban.sequential.terms import Terms

ENDED_BY = ["Half end by", "95% end by", "99% end by"]


def describe_rule(rule: Rule) -> Document:
    if isinstance(rule, ChangeRule):
        return describe_change(rule)
    if isinstance(rule, LooksRule):
        return describe_looks(rule)
    return _wald(rule) if isinstance(rule, WaldRule) else _mixture(cast(MixtureRule, rule))


def _wald(rule: WaldRule) -> Document:
    h0, h1 = rule.under_h0, rule.under_h1
    null, other = rule.family.hypothesis("h0"), rule.family.hypothesis("h1")
    fixed = f"; a fixed-size test needs {size(rule.fixed_n)}" if rule.fixed_n else ""
    sentence = (
        f"Telling {other} from {null} takes {size(h1.mean_n)} observations on average if the "
        f"first is true and {size(h0.mean_n)} if the second is{fixed}."
    )
    blocks: list[Block] = [Note(_wald_rule(rule), "When to stop"), _hypotheses(rule)]
    if len(rule.designs) > 1:
        blocks.append(_designs(rule))
    blocks += [Note(rule.family.assumes, "This assumes", "background"), _method(rule)]
    return Document(f"Plan: {other} against {null}", sentence, blocks, _figures(rule))


def _wald_rule(rule: WaldRule) -> str:
    terms, (null, other) = rule.terms, map(rule.family.hypothesis, ("h0", "h1"))
    text = (
        f"Add up the weight of each observation. Stop for {other} at {barrier(terms.upper_db)} or "
        f"above, and for {null} at {barrier(terms.lower_db)} or below."
    )
    if rule.closed:
        text += (
            f" With each observation the upper barrier falls by {fmt.number(terms.fall_db, 4)} db "
            f"and the lower rises by {fmt.number(terms.rise_db, 4)} db."
        )
    if terms.max_n:
        text += (
            f" At observation {terms.max_n:,}, stop anyway: for the change if the weight is above "
            f"{barrier(terms.cut_db) if terms.cut_db else '0'}, else against."
        )
    return text + _posteriors(terms)


def _posteriors(terms: Terms) -> str:
    if terms.prior_db is None:
        return ""
    ends = [("upper", terms.upper_db), ("lower", terms.lower_db)]
    reached = (
        f"{fmt.percent_of_db(terms.prior_db + db, 3)} at the {name} barrier"
        for name, db in ends
        if db is not None
    )
    return (
        f" From a prior of {fmt.percent_of_db(terms.prior_db)}, the change has "
        f"{' and '.join(reached)}."
    )


def _hypotheses(rule: WaldRule) -> TextTable:
    terms, h0, h1 = rule.terms, rule.under_h0, rule.under_h1
    cases = [(terms.h0, h0, h0.p_accept_h1), (terms.h1, h1, h1.p_accept_h0)]
    rows = []
    for value, under, wrong in cases:
        lengths = under.mean_n, *(under.quantiles[name] for name in ("p50", "p95", "p99"))
        rows.append([rule.family.truth(value), chance(wrong), *map(size, lengths)])
    columns = ["If the truth is", "Wrong verdict", "Mean length", *ENDED_BY]
    return TextTable("What to expect", columns, rows)


def _method(rule: WaldRule) -> Note:
    name, error = rule.walk.method(rule.barriers)
    off = f"; an error rate may be off by {fmt.percent(min(error, 0.99), 1)} of itself"
    text = f"Computed by {name}{off if error else ', exactly'}."
    if rough := [name for name, design in rule.designs.items() if design.method == APPROXIMATE]:
        text += f" Compared by {APPROXIMATE}: {', '.join(rough)}."
    return Note(text, "Method", "detail")


def _designs(rule: WaldRule) -> TextTable:
    rows = [
        [
            f"{name.capitalize()}{'' if at else ' (this plan)'}",
            *map(size, (design.mean_n_h0, design.mean_n_h1, design.mean_n_worst, design.max_n)),
        ]
        for at, (name, design) in enumerate(rule.designs.items())
    ]
    worst = next(iter(rule.designs.values())).worst_truth
    where = "" if rule.terms.categories else f", for this plan at {rule.family.truth(worst)}"
    note = f"A test is slowest when the truth lies between the hypotheses{where}."
    alpha, beta = map(chance, rule.errors or ())
    title = f"Plans with at most {alpha} false alarms and {beta} misses"
    columns = ["Plan", "Mean if no change", "If changed", "Worst mean", "Longest"]
    return TextTable(title, columns, rows, note)


def _mixture(rule: MixtureRule) -> Document:
    terms, family = rule.terms, rule.family
    null = family.hypothesis("h0")
    sentence = (
        f"Look as often as you like, and stop when the evidence against {null} reaches "
        f"{fmt.decibans(terms.upper_db)}: the chance of a false alarm is at most "
        f"{chance(rule.alpha)}."
    )
    if rule.can_accept:
        real, none = (rule.summary(runs) for _, runs in rule.effects[:2])
        fixed = f"; a fixed-size test needs {rounded(rule.fixed_n)}" if rule.fixed_n else ""
        sentence = (
            f"Expect about {rounded(real.mean_n)} units if the truth is "
            f"{family.truth(rule.stated['h1'])}, "
            f"and {rounded(none.mean_n)} if there is {null}{fixed}."
        )
    blocks: list[Block] = [
        _effects(rule),
        Note(_mixture_rule(rule), "When to stop"),
        Note(family.assumes, "This assumes", "background"),
        Note(f"The weight comes from {rule.process.name}.", "Method", "detail"),
    ]
    return Document(f"Plan: evidence against {null}", sentence, blocks, _figures(rule))


def _mixture_rule(rule: MixtureRule) -> str:
    terms, family = rule.terms, rule.family
    denied = "such a loss" if terms.margin else "no change"
    texts = [f"The test never concludes that there is {denied}."]
    if rule.can_accept:
        above, below = "a winner", "no difference that large"
        if terms.margin:
            above, below = "an acceptable loss", "too large a one"
        upper, lower = fmt.decibans(terms.upper_db), fmt.decibans(terms.lower_db)
        texts = [
            f"Look as often as you like. Stop for {above} at {upper}, and for {below} at {lower}."
        ]
        if terms.beta:
            texts.append(
                f"False alarms are at most {chance(rule.alpha)}, and misses at most "
                f"{chance(terms.beta)}{' if it runs to a verdict' if terms.max_n else ''}."
            )
    if terms.max_n:
        texts.append(f"At observation {terms.max_n:,} it ends without a verdict.")
    elif not rule.can_accept:
        cure = BETA.mention("20%") if family.has_arms and family.can_accept else MAX_N.mention("N")
        texts.append("If nothing has changed it runs on: add " + cure + " to end it.")
    if len(family.arms) == 2:
        texts.append(f"Arm {family.arms[1]} must get {chance(terms.share or 0)} of the units.")
    elif family.arms:
        texts.append(f"Each arm gets an equal share, and is compared with {family.arms[0]}.")
    return Words.joined(" ", texts) + _posteriors(terms)


def _effects(rule: MixtureRule) -> TextTable:
    found = [rule.summary(runs) for _, runs in rule.effects]
    can_miss, runs = rule.terms.max_n or rule.can_accept, rule.process.runs
    columns = {
        "If the truth is": [rule.family.effect(value) for value, _ in rule.effects],
        "Found": [simulated_chance(one.p_accept_h1) for one in found] if can_miss else [],
        "Mean length": [rounded(one.mean_n) for one in found],
        ENDED_BY[0]: [rounded(one.quantiles["p50"]) for one in found],
        ENDED_BY[1]: [rounded(one.quantiles["p95"]) for one in found],
    }
    worst = max((one.mean_n_error or 0) / one.mean_n for one in found)
    note = (
        f"Simulated, {runs:,} tests each: a mean has a standard error of up to "
        f"{fmt.percent(worst, 1)}"
    )
    note += f", a chance of up to {50 / runs**0.5:.1f} points." if can_miss else "."
    return TextTable.of("What to expect", columns, f"{note} {rule.family.lengths_note()}".strip())


def _figures(rule: Rule) -> list[Figure]:
    if isinstance(rule, WaldRule):
        null, other = (rule.family.hypothesis(name) for name in ("h0", "h1"))
        texts = [
            f"Simulated tests under {other} drift up to the upper barrier, and under {null} down "
            "to the lower.",
            f"Half of tests end by observation {size(rule.under_h1.quantiles['p50'])} under "
            "the first, "
            f"and by {size(rule.under_h0.quantiles['p50'])} under the second.",
            "The chance of a verdict for the change goes from "
            f"{chance(rule.under_h0.p_accept_h1)} without it "
            f"to {chance(rule.under_h1.p_accept_h1)} with it. Tests last longest in between.",
        ]
        draws: list[Any] = [figures.wald_walks, figures.wald_lengths, figures.wald_verdicts]
    else:
        texts = [
            "Simulated tests rise to the barrier when there is an effect, and sink when not.",
            "The share of simulated tests that have ended: the larger the effect, the sooner.",
            "The chance of a find grows with the size of the effect.",
        ]
        draws = [figures.mixture_walks, figures.mixture_lengths, figures.mixture_verdicts]
    titles = {
        "walks": "Simulated tests",
        "lengths": "When tests end",
        "verdicts": "The verdict against the truth",
    }
    return [
        Figure(kind, title, text, partial(draw, rule))
        for (kind, title), text, draw in zip(titles.items(), texts, draws, strict=True)
    ]
