"""The figures of plans and of tests in progress."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from deciban.core.scale import DB_PER_NAT, Floats
from deciban.report import charts, palette
from deciban.report.charts import Axis, Layer
from deciban.sequential.describe.phrases import futile_z
from deciban.sequential.exact.barriers import Detail
from deciban.sequential.monitor.standing import Standing
from deciban.sequential.plan.change import ChangeRule
from deciban.sequential.plan.looks import LooksRule
from deciban.sequential.plan.mixture import MixtureRule
from deciban.sequential.plan.rule import Look, Rule
from deciban.sequential.plan.simulation import Simulated
from deciban.sequential.plan.wald import WaldRule

COLOURS = {"h1": palette.BLUE, "h0": palette.ORANGE}
WEIGHT = "Weight for a change (db)"


def walk(outcome: Standing) -> str:
    if isinstance(outcome.rule, LooksRule):
        return boundaries(outcome.rule, outcome.looks)
    n, db = outcome.trace
    end = max(outcome.n * (1.08 if outcome.ending else 1.3), 10)
    layers = [*_barriers(outcome.rule, end), charts.line(n, db, colour=palette.INK)]
    layers.append(charts.points(n[-1], db[-1], colour=palette.INK))
    return _on_weight_axes(outcome.rule, layers, end, db)


def boundaries(rule: LooksRule, taken: Sequence[Look]) -> str:
    """The looks that were taken stand in for those that they served."""
    looks = [*taken, *rule.planned[taken[-1].served if taken else 0 :]]
    lines = [("Stop: shown", "h1", [(look.n, look.upper_z) for look in looks])]
    lines.append(("Stop: futile", "h0", [(x.n, x.lower_z) for x in looks if futile_z(rule, x)]))
    lines.append(("Seen", "", [(look.n, look.z) for look in taken]))
    layers = [charts.rule(y=0, colour=palette.GREY)]
    for label, name, points in lines:
        if points:
            n, z, colour = *np.transpose(points), COLOURS.get(name, palette.INK)
            layers += [charts.line(n, z, label, colour=colour), charts.points(n, z, colour=colour)]
    x = Axis("Observations", (0, 1.05 * looks[-1].n))
    return charts.svg(charts.plot(layers, x, Axis("Standard errors (z)")))


def run_lengths(rule: ChangeRule) -> str:
    truths = [rule.walk.between(share) for share in np.linspace(0, 1.5, 16)]
    layers = [
        charts.line(truths, [rule.performance(truth).mean_n for truth in truths]),
        charts.rule(x=rule.walk.h1),
    ]
    x = Axis(
        f"True {rule.family.parameter}", (min(truths), max(truths)), percent=rule.family.is_share
    )
    return charts.svg(charts.plot(layers, x, Axis("Mean run to an alarm", log=True)))


def wald_walks(rule: WaldRule) -> str:
    rng = np.random.default_rng(1)
    end = max(rule.under_h0.quantiles["p95"], rule.under_h1.quantiles["p95"], 5)
    end = rule.terms.max_n if rule.terms.max_n and rule.terms.max_n < 3 * end else end
    stride = math.ceil(end / 300)
    n = np.arange(0, end + 1, stride)
    layers, seen = _barriers(rule, end * 1.03), []
    for name, truth in (("h1", rule.walk.h1), ("h0", rule.walk.h0)):
        for _ in range(6):
            weights = np.append(0, rule.walk.draw(rng, truth, len(n) - 1, stride).cumsum())
            over = rule.is_past(n, weights)
            db = weights[: over.argmax() + 1 if over.any() else len(n)] * DB_PER_NAT
            layers += _simulated(n[: len(db)], db, name, f"If {rule.family.hypothesis(name)}")
            seen.append(db)
    return _on_weight_axes(rule, layers, end * 1.03, np.concatenate(seen))


def wald_lengths(rule: WaldRule) -> str:
    end = max(rule.under_h0.quantiles["p99"], rule.under_h1.quantiles["p99"])
    width = math.ceil(end / 40)
    edges = np.arange(0, end + width, width)
    panels = []
    for name, truth in (("h1", rule.walk.h1), ("h0", rule.walk.h0)):
        stops = rule.walk.hasty().stops(rule.barriers, truth, Detail(1 / 128))
        ended = np.interp(
            edges, np.append(0, stops.n), np.append(0, np.cumsum(stops.h1 + stops.h0))
        )
        bars = charts.columns(
            edges[:-1] + 0.5, edges[1:] + 0.5, np.diff(ended), colour=COLOURS[name]
        )
        layers = [bars, *_marked(stops.moment(1), "mean", np.diff(ended).max(), 1.08)]
        if rule.fixed_n and rule.fixed_n <= 1.5 * end:
            layers += _marked(rule.fixed_n, "fixed-size test", np.diff(ended).max(), 0.9)
        x = Axis("Observations", (0, 1.1 * max(edges[-1], min(rule.fixed_n or 0, 1.5 * end)) + 1))
        title = f"If the truth is {rule.family.hypothesis(name)}"
        y = Axis("Tests that end here", percent=True)
        panels.append(charts.plot(layers, x, y, title=title, height=150))
    return charts.svg(*panels)


def wald_verdicts(rule: WaldRule) -> str:
    walk, tilts = rule.walk.hasty(), np.arange(-5, 26) / 20
    truths = [walk.between(tilt) for tilt in tilts]
    stops = [walk.stops(rule.barriers, truth) for truth in truths]
    places, marks = np.array(truths), (walk.h0, walk.h1)
    title, is_percent = f"True {rule.family.parameter}", rule.family.is_share
    if rule.terms.categories:
        places, marks = tilts, (0, 1)
        title, is_percent = "Truth, from no change (0) to the change (1)", False
    x = Axis(title, (places.min(), places.max()), percent=is_percent)
    rules = [charts.rule(x=mark) for mark in marks]
    found = np.array([one.p_h1 for one in stops])
    verdicts = [
        charts.line(places, found, "Ends for the change", colour=COLOURS["h1"]),
        charts.line(places, 1 - found, "Ends for no change", colour=COLOURS["h0"]),
        charts.labels(marks, 0.5, ["no change", "the change"]),
    ]
    means = [one.moment(1) for one in stops]
    lengths = [charts.line(places, means, "This plan", colour=palette.GREEN)]
    if rule.fixed_n:
        lengths.append(charts.line(places, rule.fixed_n, "Fixed size", colour=palette.MUTED))
    tallest = 1.08 * max(*means, rule.fixed_n or 0)
    return charts.svg(
        charts.plot([*verdicts, *rules], x, Axis("Chance", (0, 1), percent=True), height=190),
        charts.plot([*lengths, *rules], x, Axis("Mean observations", (0, tallest)), height=150),
    )


def _typical(rule: MixtureRule) -> tuple[Any, Simulated]:
    return rule.effects[0 if "h1" in rule.stated else 2]


def mixture_walks(rule: MixtureRule) -> str:
    truth, runs = _typical(rule)
    end = 1.03 * min(runs.quantiles(capped=True)["p95"], runs.limit)
    null = rule.simulate(rule.family.scaled(truth, 0), until=end)
    layers, seen = _barriers(rule, end), []
    for name, label, some in (
        ("h1", f"If {rule.family.effect(truth)}", runs),
        ("h0", f"If {rule.family.hypothesis('h0')}", null),
    ):
        for weights in some.walks[:6]:
            shown = np.isfinite(weights) & (some.n <= end)
            seen.append(db := np.append(0, weights[shown] * DB_PER_NAT))
            layers += _simulated(np.append(0, some.n[shown]), db, name, label)
    return _on_weight_axes(rule, layers, end, np.concatenate(seen))


def mixture_lengths(rule: MixtureRule) -> str:
    layers, ends = [], []
    for truth, runs in rule.effects:
        ended = np.searchsorted(np.sort(runs.stops), runs.n, "right") / len(runs.stops)
        first = max(int((ended > 0.002).argmax()) - 1, 0)
        layers.append(charts.line(runs.n[first:], ended[first:], rule.family.effect(truth)))
        ends += [runs.n[first], runs.n[-1]]
    x = Axis("Observations", (min(ends) / 1.1, max(ends) * 1.1), log=True)
    y = Axis("Tests that have a verdict", (0, 1), percent=True)
    return charts.svg(charts.plot(layers, x, y))


def mixture_verdicts(rule: MixtureRule) -> str:
    truth, runs = _typical(rule)
    longest = rule.terms.max_n or float(f"{2 * runs.quantiles(capped=True)['p50']:.2g}")
    truths = [rule.family.scaled(truth, share) for share in np.linspace(-2, 2, 17)]
    tried = (rule.simulate(one, until=longest) for one in truths)
    stops = np.array([np.where(runs.found, runs.stops, np.inf) for runs in tried])
    title, places = rule.family.axis(truths)
    layers = [
        charts.line(places, (stops <= n).mean(axis=1), f"Within {n:,.0f} observations")
        for n in (longest, max(longest // 4, 1))
    ]
    x = Axis(title, (min(places), max(places)), percent=rule.family.is_share)
    return charts.svg(charts.plot(layers, x, Axis("Chance of a find", (0, 1), percent=True)))


def _barriers(rule: Rule, end: float) -> list[Layer]:
    limits, last = rule.barriers, min(end, rule.terms.max_n or end)
    lines = {"h1": (limits.upper, -limits.fall), "h0": (limits.lower, limits.rise)}
    layers = [charts.rule(y=0, colour=palette.GREY)]
    verb = "Alarm" if isinstance(rule, ChangeRule) else "Stop"
    for name, line in lines.items():
        start, slope = (nats * DB_PER_NAT for nats in line)
        if math.isfinite(start):
            layers.append(
                charts.segments(0, start, last, start + slope * last, colour=COLOURS[name])
            )
            text = f"{verb} for {rule.family.hypothesis(name)}"
            lift = -9 if name == "h1" else 11
            layers.append(charts.labels(0, start, text, dy=lift, colour=COLOURS[name]))
    if rule.terms.max_n and rule.terms.max_n <= end:
        layers.append(charts.rule(x=rule.terms.max_n))
    return layers


def _simulated(n: Floats, db: Floats, name: str, label: str) -> list[Layer]:
    shape = "triangle-up" if name == "h1" else "triangle-down"
    return [
        charts.line(n, db, label, colour=COLOURS[name], faint=True, dashed=name == "h0"),
        charts.points(n[-1], db[-1], colour=COLOURS[name], shape=shape),
    ]


def _marked(n: float, text: str, tallest: float, height: float) -> list[Layer]:
    return [charts.rule(x=n), charts.labels(n, tallest * height, text, dy=0)]


def _on_weight_axes(rule: Rule, layers: Sequence[Layer], end: float, db: Floats) -> str:
    low, high = min(db.min(), rule.terms.lower_db or 0), max(db.max(), rule.terms.upper_db or 0)
    margin = 0.09 * (high - low)
    y = Axis(WEIGHT, (low - margin, high + margin))
    return charts.svg(charts.plot(layers, Axis("Observations", (0, end)), y))
