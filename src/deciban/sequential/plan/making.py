"""From what a person asks for, or from a file, to a rule."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

import msgspec
from msgspec.structs import replace

from deciban.core import formatting as fmt
from deciban.core.errors import DecibanError
from deciban.core.inputs import Input
from deciban.core.names import match_name
from deciban.core.scale import ratio_to_db
from deciban.sequential.exact.barriers import Barriers
from deciban.sequential.families import FAMILIES
from deciban.sequential.families.arms import Arms
from deciban.sequential.families.family import Family
from deciban.sequential.inputs import (
    ALPHA,
    BETA,
    CHANGE,
    CLOSED,
    H0,
    H1,
    LOOKS,
    LOWER,
    MAX_N,
    MODEL,
    POSTERIOR,
    PRIOR,
    SIGMA,
    SPENDING,
    STOPPING,
    UPPER,
)
from deciban.sequential.plan.calibration import calibrate
from deciban.sequential.plan.change import LONGEST_RUN, ChangeRule, alarm_db
from deciban.sequential.plan.looks import designed
from deciban.sequential.plan.mixture import MixtureRule
from deciban.sequential.plan.rule import FARTHEST_DB, LEAST_ERROR, Rule
from deciban.sequential.plan.stated import stated_walk
from deciban.sequential.plan.trials import ArmLooks, SampleLooks
from deciban.sequential.plan.wald import WaldRule
from deciban.sequential.terms import Terms, check_within

MOST_OBSERVATIONS = 10**15
SPARED = 0.96
"""The part of each error rate that a test of two arms aims at."""


def make_rule(name: str, given: Mapping[str, Any]) -> Rule:
    """`given` holds each of the inputs under its name, as it was written."""
    kind = FAMILIES[match_name(str(name), FAMILIES, "family")]
    _refuse_strays(kind, given)
    family = _family(kind.read(given))
    terms = replace(
        family.terms,
        alpha=ALPHA.read_optional(given["alpha"]),
        beta=BETA.read_optional(given["beta"]),
        upper_db=UPPER.read_optional(given["upper"]),
        lower_db=LOWER.read_optional(given["lower"]),
        prior_db=PRIOR.read_optional(given["prior"]),
        max_n=MAX_N.read_optional(given["max_n"]),
        looks=LOOKS.read_optional(given["looks"]),
        spending=SPENDING.read_optional(given["spending"]),
        change=CHANGE.read_optional(given["change"]),
    )
    _check_asked(family, terms)
    asked = [each for each in STOPPING if _is_given(given[each.name])]
    if terms.change is not None:
        _refuse_others(CHANGE, asked)
        upper_db = alarm_db(stated_walk(family), terms.change)
        return rule_of(replace(terms, upper_db=upper_db))
    if terms.looks is not None:
        _refuse_others(LOOKS, asked, ALPHA, BETA, MAX_N, SPENDING)
        rule = rule_of(designed(family, terms))
        return rule if terms.max_n or not isinstance(rule, SampleLooks) else rule.with_its_power()
    if terms.spending:
        raise SPENDING.error("only planned looks spend their errors", "add " + LOOKS.mention("5"))
    posterior_db, closed = POSTERIOR.read_optional(given["posterior"]), bool(given["closed"])
    _refuse_conflicts(family, terms, posterior_db is not None, closed)
    if posterior_db is not None:
        terms = _aimed(terms, posterior_db, _is_wald(family))
    if _is_wald(family) or terms.beta is not None or terms.lower_db is not None:
        return rule_of(_with_both_barriers(family, terms, closed))
    if terms.upper_db is None:
        alpha = terms.alpha or 0.05
        terms = replace(terms, alpha=alpha, upper_db=-ratio_to_db(alpha))
    return rule_of(terms)


def rule_of(terms: Terms) -> Rule:
    """Terms may come from a damaged file, so all are checked."""
    family = _family(terms)
    _check_asked(family, terms)
    if terms.change is not None:
        return ChangeRule(family)
    if terms.looks is not None:
        return ArmLooks(family) if isinstance(family, Arms) else SampleLooks(family)
    return WaldRule(family) if _is_wald(family) else MixtureRule(family)


def _is_given(value: object) -> bool:
    return value is not False and str(value).strip() not in ("None", "", "()")


def _refuse_others(chosen: Input[Any], asked: Iterable[Input[Any]], *allowed: Input[Any]) -> None:
    for each in asked:
        if each not in (chosen, *allowed):
            raise each.error("this does not go with " + chosen.mention(), "leave one of them out")


def check_prior(terms: Terms, family: Family, prior_db: float | None) -> None:
    check_within(PRIOR, prior_db or 0, -FARTHEST_DB, FARTHEST_DB, " db")
    if prior_db is not None and terms.change is not None:
        raise PRIOR.error("a watch for a change gives no posterior", "leave the prior out")
    if prior_db is not None and not family.has_posterior:
        raise PRIOR.error(
            f"the {family.name} family keeps a betting score, which gives no posterior",
            "leave the prior out; alpha still bounds the chance of a false alarm",
        )


def _is_wald(family: Family) -> bool:
    return family.has_walk and family.can_accept


def _family(terms: Terms) -> Family:
    kind = FAMILIES[match_name(terms.family, FAMILIES, "family")]
    _refuse_strays(kind, msgspec.structs.asdict(terms))
    if terms.sigma is not None:
        check_within(SIGMA, terms.sigma, 1e-50, 1e50)
    family = kind(terms)
    family.check()
    return family


def _refuse_strays(kind: type[Family], given: Mapping[str, Any]) -> None:
    taken = {each.name for each in kind.inputs}
    for each in MODEL:
        if each.name not in taken and _is_given(given[each.name]):
            raise each.error(f"the {kind.name} family takes no {each.name}", "leave it out")


def _check_asked(family: Family, terms: Terms) -> None:
    for field, value in ((ALPHA, terms.alpha), (BETA, terms.beta)):
        if value is not None and not LEAST_ERROR <= value <= 1 - 1e-9:
            hint = f"give a rate between {LEAST_ERROR:g} and 1, such as 5%"
            raise field.error(f"no test has an error rate of {value:g}", hint)
    if terms.max_n is not None:
        check_within(MAX_N, terms.max_n, 1, MOST_OBSERVATIONS)
    check_prior(terms, family, terms.prior_db)
    for field, value in ((BETA, terms.beta), (LOWER, terms.lower_db)):
        if value is not None and not family.can_accept:
            stating = "state the change with " + H0.mention() + " and " + H1.mention() + ", or "
            cure = stating if family.has_walk or family.has_arms else ""
            hint = cure + "leave this out and end the test with " + MAX_N.mention("N")
            raise field.error("a test of an effect of unknown size never accepts h0", hint)
    is_sample = _is_wald(family) and not family.categories
    if terms.change is not None:
        check_within(CHANGE, terms.change, 2, LONGEST_RUN)
        if not is_sample:
            what = "only a stated change in one rate, count or mean can be watched for"
            raise CHANGE.error(what, "state it with " + H0.mention() + " and " + H1.mention())
    if terms.looks is not None and not (is_sample or family.has_arms):
        hint = "compare arms, or state the rate, count or mean to detect with " + H1.mention()
        raise LOOKS.error("this plan cannot have planned looks", hint)


def _refuse_conflicts(family: Family, terms: Terms, has_posterior: bool, closed: bool) -> None:
    has_errors = terms.alpha is not None or terms.beta is not None
    has_barriers = terms.upper_db is not None or terms.lower_db is not None
    if has_errors + has_barriers + has_posterior > 1:
        raise DecibanError(
            "the barriers are set in more than one way",
            hint="give alpha and beta, or upper and lower, or a prior and a posterior",
        )
    if closed and not _is_wald(family):
        what = "only one sample with a stated change can have barriers that meet"
        raise CLOSED.error(what, "end the test with " + MAX_N.mention("N"))
    if closed and (has_barriers or has_posterior):
        hint = "give alpha and beta, or cut these barriers off with " + MAX_N.mention("N")
        raise CLOSED.error("a closed plan sets its own barriers", hint)


def _aimed(terms: Terms, posterior_db: float, has_lower: bool) -> Terms:
    """Barriers at which either hypothesis has the posterior wanted."""
    if terms.prior_db is None:
        raise POSTERIOR.error("a posterior needs a prior", "add " + PRIOR.mention("50%"))
    upper, lower = posterior_db - terms.prior_db, -posterior_db - terms.prior_db
    if upper <= 0 or (has_lower and lower >= 0):
        raise POSTERIOR.error(
            f"a prior of {fmt.percent_of_db(terms.prior_db)} is that sure before any observation",
            "ask for a higher posterior",
        )
    return replace(terms, upper_db=upper, lower_db=lower if has_lower else None)


def _with_both_barriers(family: Family, terms: Terms, closed: bool) -> Terms:
    upper, lower = terms.upper_db, terms.lower_db
    if upper is not None or lower is not None:
        if lower is not None and lower > 0:
            hint = "write " + LOWER.mention(f"{-lower:g}")
            raise LOWER.error("the lower barrier must be below 0", hint)
        upper = -(lower or 0) if upper is None else upper
        return replace(terms, upper_db=upper, lower_db=-upper if lower is None else lower)
    alpha, beta = terms.alpha or 0.05, terms.beta or 0.2
    if alpha + beta >= 1:
        raise ALPHA.error(
            "alpha and beta sum to 1 or more, which a guess achieves without any data",
            "lower them; beta is the chance of a miss, so 80% power is a beta of 20%",
        )
    if not isinstance(family, Arms):
        barriers = calibrate(stated_walk(family), alpha, beta, closed, terms.max_n)
    elif (others := len(family.arms) - 1) > 1:
        # An arm is not dropped when it falls to the lower barrier, so only Ville's bounds hold.
        barriers = Barriers(-math.log(alpha), math.log(beta / others), max_n=terms.max_n)
    else:
        # Each unit weighs so little that Wald's barriers are exact, but for the estimated variance.
        alarms, misses = SPARED * alpha, SPARED * beta
        ratios = (1 - misses) / alarms, misses / (1 - alarms)
        barriers = Barriers(math.log(ratios[0]), math.log(ratios[1]), max_n=terms.max_n)
    return replace(terms, alpha=alpha, beta=beta).with_barriers(barriers)
