"""The figures of a study."""

import math
from collections.abc import Sequence, Sized
from functools import partial

import numpy as np

from deciban.core import formatting as fmt
from deciban.core.names import list_names
from deciban.core.scale import DB_PER_NAT, expit
from deciban.report import Figure, charts, palette
from deciban.report.figures import draw
from deciban.study.accuracy.assessment import Assessment
from deciban.study.accuracy.curves import FittedCurve
from deciban.study.accuracy.measured import StudyRecord
from deciban.study.accuracy.measures import OutcomeWeight

MOST_ROWS, MOST_SERIES, MOST_CURVES, MOST_COMBINATIONS = 40, 7, 6, 16

Row = tuple[str, OutcomeWeight]


def study_figures(study: StudyRecord) -> list[Figure]:
    """Best first."""
    tests = [test for test in study.tests.values() if test.ranking]
    if not tests:
        return []
    rows = [
        (f"{test.name}: {o.name}" if len(tests) > 1 else o.name, o)
        for test in tests
        for o in test.outcomes
        if o.lr.value is not None
    ]
    figures = {
        "curve": _curve_figure(tests),
        "roc": _roc_figure(tests),
        "weights": _weights_figure(rows),
        "predictive": _predictive_figure(rows, study.prevalence),
        "benefit": _benefit_figure(study),
        "joint": _joint_figure(study),
    }
    first = "curve" if len(tests) == 1 else "roc"
    if not any(test.roc for test in tests) and len(tests) == 1:
        figures["roc"] = figures.pop("roc")
    return [figure for figure in (figures.pop(first), *figures.values()) if figure]


def _shown(items: Sized, most: int, noun: str) -> str:
    """For a figure's title, when it cannot hold them all."""
    return f" (the first {most} of {len(items):,} {noun})" if len(items) > most else ""


def _curve_figure(tests: Sequence[Assessment]) -> Figure | None:
    curves = [(test.name, test.curve) for test in tests if test.curve]
    words = "The weight of each value, with its 95% band, which has no limit where it runs off."
    title = "Weight of each value" + _shown(curves, MOST_CURVES, "measurements")
    return Figure("curve", title, words, partial(_curves, curves[:MOST_CURVES])) if curves else None


def _roc_figure(tests: Sequence[Assessment]) -> Figure | None:
    placed = [test for test in tests if test.as_binary]
    shown, unplaced = placed[:MOST_SERIES], [test.name for test in tests if not test.as_binary]
    if not placed:
        return None
    names = list_names(map(_roc_label, shown))
    words = f"Sensitivity against the false positive rate, for {names}."
    if unplaced:
        words += f" Left out, as their results have no order: {list_names(unplaced)}."
    in_report = len(placed) > 1 or placed[0].roc is not None
    title = "ROC" + _shown(placed, MOST_SERIES, "tests")
    return Figure("roc", title, words, partial(_roc, shown), in_report)


def _weights_figure(rows: Sequence[Row]) -> Figure:
    shown = rows[:MOST_ROWS]
    words = list_names((f"{name} {fmt.decibans(o.db.value)}" for name, o in shown), MOST_ROWS)
    title = "Weight of each result" + _shown(rows, MOST_ROWS, "results")
    plot = partial(_weights, shown)
    return Figure("weights", title, f"Weights with 95% intervals: {words}.", plot)


def _predictive_figure(rows: Sequence[Row], prevalence: float | None) -> Figure:
    return Figure(
        "predictive",
        "Chance of the condition after a result" + _shown(rows, MOST_SERIES, "results"),
        "For each result, the chance of the condition against its prevalence. Results that "
        "weigh more than 0 db lie above the diagonal.",
        partial(_predictive, rows[:MOST_SERIES], prevalence),
    )


def _benefit_figure(study: StudyRecord) -> Figure | None:
    if (curves := study.decision_curves()) is None:
        return None
    shown = dict(list(curves.benefits.items())[: MOST_SERIES - 1])
    return Figure(
        "benefit",
        "Decision curve" + _shown(curves.benefits, MOST_SERIES - 1, "tests"),
        f"The net benefit of acting on each test, at {fmt.percent(curves.prevalence)} prevalence. "
        "A test helps where it lies above acting on everyone, and above acting on no one.",
        partial(draw, "plots.benefit", curves.thresholds, shown, curves.prevalence),
    )


def _joint_figure(study: StudyRecord) -> Figure | None:
    words = "For each combination of results, its measured weight beside the sum of its parts."
    title = "Joint and summed weights"
    if len(study.joint) > MOST_COMBINATIONS:
        title += f" ({MOST_COMBINATIONS} of {len(study.joint):,} combinations)"
    return Figure("joint", title, words, partial(_joint, study)) if study.joint else None


def _curves(curves: Sequence[tuple[str, FittedCurve]]) -> str:
    width, height = (560, 300) if len(curves) == 1 else (270, 200)
    panels = []
    for name, curve in curves:
        ends = curve.values[0], curve.values[-1]
        is_log = ends[0] > 0 and ends[1] / 30 > ends[0] and np.median(curve.values) < ends[1] / 5
        x = np.union1d(curve.values, (np.geomspace if is_log else np.linspace)(*ends, 80))
        db, low, high = (np.interp(x, curve.values, row) for row in curve.db)
        edges = _edges(curve.db)
        low, high = np.clip([low, high], *edges)  # an open end runs off the figure
        layers = [charts.band(x, low, high), charts.line(x, db), charts.rule(y=0)]
        axes = charts.Axis(name, ends, log=bool(is_log)), charts.Axis("Weight in decibans", edges)
        panels.append(charts.plot(layers, *axes, width=width, height=height))
    return charts.svg(*panels, across=2)


def _edges(db: np.ndarray) -> tuple[float, float]:
    """Of an axis that holds 0 and every finite weight, with a margin."""
    finite = np.append(db[np.isfinite(db)], 0)
    margin = 0.1 * np.ptp(finite) + 0.5
    return finite.min() - margin, finite.max() + margin


def _weights(rows: Sequence[Row]) -> str:
    values = np.array([outcome.db.numbers() for _, outcome in rows])
    edges = _edges(values)
    shown, place = np.clip(values, *edges), np.arange(len(rows))
    layers = [
        charts.rule(x=0),
        charts.segments(shown[:, 1], place, shown[:, 2], place),
        charts.points(values[:, 0], place),
    ]
    for end, shape in ((-math.inf, "triangle-left"), (math.inf, "triangle-right")):
        open_ended = values[:, 0] == end
        if open_ended.any():
            layers.append(charts.points(shown[open_ended, 0], place[open_ended], shape=shape))
    axis = charts.Axis("Weight in decibans: against the condition below 0, for it above", edges)
    return charts.svg(charts.rows([name for name, _ in rows], layers, axis, pitch=28))


def _predictive(rows: Sequence[Row], prevalence: float | None) -> str:
    """An infinite weight is drawn at the finite end of its interval."""
    prior = np.linspace(-9, 9, 121)
    layers = [charts.line([0, 1], [0, 1], colour=palette.GREY, dashed=True)]
    for name, outcome in rows:
        db, low, high = outcome.db.numbers()
        label = name + {math.inf: " (at least)", -math.inf: " (at most)"}.get(db, "")
        drawn = db if math.isfinite(db) else min(low, high, key=abs)
        before, after, *ends = expit(prior + np.array([[0], [drawn], [low], [high]]) / DB_PER_NAT)
        layers += [charts.line(before, after, label), charts.band(before, ends[0], ends[1], label)]
    if prevalence is not None:
        layers.append(charts.rule(x=prevalence))
    x, y = map(share_axis, ("Prevalence", "Chance after the result"))
    return charts.svg(charts.plot(layers, x, y, width=440, height=340))


def _roc_label(test: Assessment) -> str:
    return f"{test.name} (AUC {test.roc.auc.value:.2f})" if test.roc else test.name


def _roc(tests: Sequence[Assessment]) -> str:
    layers = []
    for test in tests:
        label = _roc_label(test)
        found = (test.roc and test.roc.apparent) or test.as_binary
        assert found
        x, y = 1 - found.specificity.numbers()[0], found.sensitivity.numbers()[0]
        if test.roc:
            layers.append(charts.line(test.roc.false_positive_rates, test.roc.sensitivities, label))
        text = test.roc.cutoff_name if test.roc else test.name
        layers += [charts.points(x, y, label), charts.labels(x, y, text, dy=12)]
    return roc_plot(layers)


def share_axis(title: str) -> charts.Axis:
    return charts.Axis(title, (0, 1), percent=True)


def roc_plot(layers: Sequence[charts.Layer]) -> str:
    chance = charts.line([0, 1], [0, 1], colour=palette.GREY, dashed=True)
    x, y = map(share_axis, ("False positive rate (1 − specificity)", "Sensitivity"))
    return charts.svg(charts.plot([chance, *layers], x, y, width=400, height=400))


def _joint(study: StudyRecord) -> str:
    cells = study.foremost(MOST_COMBINATIONS)
    joint = np.array([cell.joint.db.numbers() for cell in cells])
    names = [c.name + ("" if c.ill and c.well else " (a zero count)") for _, c, *_ in cells]
    summed = np.array([cell.summed_db for cell in cells], float)
    series = {"Joint, as measured": joint[:, 0], "Summed": summed}
    intervals = {"Joint, as measured": (joint[:, 1], joint[:, 2])}
    axis = charts.Axis("Weight in decibans")
    title = f"Results of {list_names(study.tests)}"
    return charts.svg(charts.bars(names, series, axis, intervals=intervals, title=title))
