"""Where a test stands, in one sentence."""

import math
from typing import cast

from deciban.core import formatting as fmt
from deciban.sequential.describe.phrases import barriers_db, chance
from deciban.sequential.families.arms import Arms
from deciban.sequential.monitor.standing import Standing
from deciban.sequential.plan.change import ChangeRule
from deciban.sequential.plan.looks import LooksRule


def headline(outcome: Standing) -> str:
    rule, family = outcome.rule, outcome.rule.family
    after, weight = f"after {fmt.count(outcome.n, 'observation')}", fmt.decibans(outcome.db)
    if outcome.ending == "split":
        return _broken_split(outcome, cast(Arms, family))
    if isinstance(rule, ChangeRule):
        return _change(outcome, after, weight)
    if outcome.verdict:
        found = _of_arms(outcome, family) if isinstance(family, Arms) else _of_a_sample(outcome)
        evidence = f"z = {outcome.looks[-1].z:.2f}" if outcome.looks else weight
        return f"Stop {after}: {found} ({evidence})."
    start = (
        f"No verdict {after}, the plan's maximum" if outcome.ending else f"No verdict yet {after}"
    )
    if outcome.hold:
        return f"{start}: the weight is {weight}, but {outcome.hold}."
    if isinstance(rule, LooksRule):
        if outcome.ending:
            return f"{start}: the trial has not ruled out {family.hypothesis('h0')}."
        return f"{start}: the next look is at {rule.due(outcome.looks):,}."
    upper, lower = barriers_db(rule, outcome.n)
    if outcome.ending:
        return (
            f"{start}: the evidence against {family.hypothesis('h0')} is {weight}, short of "
            f"{fmt.decibans(upper)}."
        )
    ends = " or ".join(fmt.decibans(db) for db in (upper, lower) if math.isfinite(db))
    return (
        f"{start}: the weight for {family.hypothesis('h1')} is {weight}, and the test stops at "
        f"{ends}."
    )


def _broken_split(outcome: Standing, family: Arms) -> str:
    arms = outcome.all_rows if outcome.is_withdrawn else outcome.arms
    n = sum(arm.n for arm in arms)
    pairs = list(zip(arms, family.shares, strict=True))[1 if len(arms) == 2 else 0 :]
    arm, share = max(pairs, key=lambda pair: abs(pair[0].n - pair[1] * n))
    planned = "its given share" if outcome.is_ramped else f"the planned share of {chance(share)}"
    units = f"all {n:,} units" if outcome.is_withdrawn else f"the first {n:,} units"
    return (
        f"No verdict: {fmt.named(arm.name)} has {arm.n:,} of {units}, which contradicts {planned}."
    )


def _change(outcome: Standing, after: str, weight: str) -> str:
    family = outcome.rule.family
    if outcome.hold:
        return f"No alarm {after}: the weight is {weight}, but {outcome.hold}."
    if outcome.began is None:
        return (
            f"No alarm {after}: the weight for a change to {family.hypothesis('h1')} is {weight}, "
            f"and the alarm sounds at {fmt.decibans(family.terms.upper_db)}."
        )
    way = "risen" if outcome.direction == "above" else "fallen"
    since = (
        f"since observation {math.floor(outcome.began) + 1:,}"
        if outcome.began
        else "from the start"
    )
    return (
        f"Alarm {after}: the {family.parameter} has {way} from {family.truth(family.h0)}, most "
        f"likely {since} ({weight})."
    )


def _of_a_sample(outcome: Standing) -> str:
    family, estimate = outcome.rule.family, outcome.estimate
    if not family.can_accept:
        return family.change(outcome.direction)
    names = ("h1", "h0") if outcome.verdict == "h1" else ("h0", "h1")
    chosen, other = map(family.hypothesis, names)
    if family.categories or estimate is None:
        return f"the data favour {chosen} over {other}"
    value, rival = (getattr(family, name) for name in names)
    low, high = estimate.interval
    if low <= value <= high:
        return f"the verdict is {chosen}, not {other}"
    # Either hypothesis may be the better fit and still be wrong.
    ends = " and ".join(map(family.truth, sorted([value, rival])))
    place = ("below both", "between", "above both")[sum(estimate.naive > x for x in (value, rival))]
    return (
        f"the {family.parameter} seems to lie {place} {ends}; of the two, the data favour "
        f"{family.truth(value)}"
    )


def _of_arms(outcome: Standing, family: Arms) -> str:
    control, best = (fmt.named(outcome.arms[at].name) for at in (0, outcome.leader + 1))
    is_pair, measure = len(outcome.arms) == 2, family.measure
    if family.margin:
        gap = family.gap(family.margin)
        if outcome.verdict == "h1":
            return f"{best} falls short of {control} by less than {gap}, if at all"
        return f"{best if is_pair else 'every other arm'} may be {gap} or more below {control}"
    if outcome.verdict == "h0":
        gap = family.gap(family.effect_size or 0)
        if is_pair:
            return f"{control} and {best} show no difference as large as {gap}"
        return f"no arm improves on {control} by as much as {gap}"
    beats = f"has a {'higher' if family.way > 0 else 'lower'} {measure} than"
    if outcome.winner == outcome.arms[0].name:
        return f"{control} {beats} {best if is_pair else 'every other arm'}"
    return f"{best} {beats} {control}{'' if is_pair else ', and leads the rest'}"
