"""An audit's figures. With several classes they show the positive against its reference."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from deciban.core import formatting as fmt
from deciban.core.arrays import Floats
from deciban.core.scale import Z95
from deciban.learn.audit.appraisal import Appraisal
from deciban.learn.audit.measures.comparison import ChanceGroup, ClassComparison
from deciban.learn.audit.measures.cutoffs import Cutoff
from deciban.learn.audit.measures.drift import DRIFTED_PSI, Drift
from deciban.learn.audit.measures.spread import WeightSpread
from deciban.learn.describe.audit.advice import heading
from deciban.learn.describe.model_figures import with_diagonal
from deciban.learn.model.bins import NumberBins
from deciban.learn.model.card import Card
from deciban.learn.model.points import whole_points
from deciban.report import Figure, charts
from deciban.report.charts import Axis
from deciban.report.figures import draw
from deciban.stats import roc

MOST_POINTS = 200
MOST_BARS = 30


def figures(audit: Appraisal) -> list[Figure]:
    """The best first: for a forensic system its calibration, for a lender its decisions."""
    drawn = _of_outcomes(audit) if audit.comparisons else []
    if any(group.comparisons for group in audit.groups.values()):
        words = f"The Gini in each group of {audit.by}, with its 95% interval."
        drawn.append(Figure("groups", f"By {audit.by}", words, partial(_groups, audit)))
    if audit.card and (moved := audit.score_drift) and moved.shares_then:
        words = f"The cases in each band of the fitted scores. The index is {moved.psi:.3f}."
        draw_bands = partial(
            score_bands, audit.card, moved.edges_db, moved.shares_then, moved.shares_now
        )
        drawn.append(Figure("scores", "The score, then and now", words, draw_bands))
    if audit.drift:
        worst = audit.drift[0]
        words = (
            f"The population stability index of each column. {worst.column} has changed most, "
            f"and the dashed line marks {DRIFTED_PSI}."
        )
        draw_drift = partial(_drift, audit.drift[:MOST_BARS], bool(audit.comparisons))
        drawn.insert(
            len(drawn) if audit.comparisons else 0,
            Figure("drift", "Drift since the fit", words, draw_drift),
        )
    return drawn


def _of_outcomes(audit: Appraisal) -> list[Figure]:
    own = audit.comparisons[0]
    own = replace(own, name=heading(audit, own.name), rival=heading(audit, own.rival))
    curve, decisions = _roc_figure(own), _of_decisions(audit, own.name)
    if not audit.weighed:
        return [curve, *decisions]
    calibration, tippett, *others = _of_weights(own, audit.form == "weights")
    if audit.form == "weights":
        return [calibration, tippett, curve, *others, *decisions]
    rest = [curve, *decisions, tippett, *others]
    if not audit.chances:
        return [calibration, *rest]
    # A change of population moves the weights, but not the chances.
    return [_chances_figure(audit.chances, own.name), *rest, calibration._replace(in_report=False)]


def _of_weights(own: ClassComparison, in_report: bool) -> list[Figure]:
    name, rival = fmt.named(own.name), fmt.named(own.rival)
    against_true, for_false = map(fmt.percent, own.misleading)
    return [
        Figure(
            "calibration",
            "Calibration",
            f"The weight for {name} that groups of cases were given, against the weight that "
            "their mix of classes shows, with 95% intervals. Calibrated weights lie on the "
            "diagonal, and overconfident ones on a flatter line.",
            partial(_calibration, own),
        ),
        Figure(
            "tippett",
            "Tippett plot",
            f"The share of each class's cases that weigh at least so much. {against_true} of "
            f"{name} cases weigh under 0 db, and {for_false} of {rival} cases over it.",
            partial(_tippett, own),
            in_report,
        ),
        Figure(
            "ece",
            "Empirical cross-entropy",
            "The uncertainty that the weights leave, from each prior. They help wherever their "
            "curve is below that of no evidence, and the gap down to the recalibrated curve is "
            "what miscalibration costs.",
            partial(draw, "plots.ece", own.cases),
            in_report,
        ),
        Figure(
            "pav",
            "PAV plot",
            f"Each stated weight for {name} against the weight that these cases give it, once "
            "adjacent violators are pooled. Calibrated weights follow the diagonal.",
            partial(draw, "plots.pav", own.cases),
            in_report,
        ),
    ]


def _chances_figure(groups: Sequence[ChanceGroup], positive: str) -> Figure:
    def picture() -> str:
        rows = [(own.expected, own.observed, *own.interval) for own in groups]
        stated, seen, low, high = np.transpose(rows)
        ends = 0, min(1.0, 1.08 * max(stated.max(), high.max()))
        layers = [charts.segments(stated, low, stated, high), charts.points(stated, seen)]
        return with_diagonal(layers, ("Stated chance", "Observed share"), ends)

    words = (
        f"The share of {fmt.named(positive)} in groups of cases against their mean chance, with "
        "95% intervals. Calibrated chances lie on the diagonal."
    )
    return Figure("chances", "Stated and observed chances", words, picture)


def _roc_figure(own: ClassComparison) -> Figure:
    def picture() -> str:
        x, y = (f"Truly {name}, and above the cut" for name in (own.rival, own.name))
        curve = charts.line(*roc.curve(own.cases.tally, higher=True))
        return with_diagonal([curve], (x, y), (-0.01, 1.01))

    words = (
        f"The share of {fmt.named(own.name)} cases above each cut, against that of "
        f"{fmt.named(own.rival)} cases. The area under the curve is {own.auc.value:.3f}."
    )
    return Figure("roc", "ROC curve", words, picture)


def _of_decisions(audit: Appraisal, positive: str) -> list[Figure]:
    drawn, in_report = [], audit.form != "weights" or audit.prior_db is not None
    if audit.cutoffs:
        drawn.append(cutoffs_figure(audit.cutoffs, positive)._replace(in_report=in_report))
    if curve := audit.benefit:
        words = (
            f"The net benefit of acting wherever the chance of {fmt.named(positive)} reaches a "
            "threshold. Following the scores pays where their curve is above both others."
        )
        curves = {"Follow the scores": curve.benefit}
        picture = partial(draw, "plots.benefit", curve.thresholds, curves, curve.prevalence)
        drawn.append(Figure("benefit", "Decision curve", words, picture, in_report))
    return drawn


def cutoffs_figure(cutoffs: Sequence[Cutoff], positive: str) -> Figure:
    def picture() -> str:
        accepted, bad = np.array([(own.acceptance, own.bad_rate) for own in cutoffs]).T
        x = Axis("Cases accepted, the safest first", (0, 1.01), percent=True)
        y = Axis(f"Share of them with {positive}", (0, 1.1 * bad.max()), percent=True)
        return charts.svg(
            charts.plot([charts.line(accepted, bad), charts.points(accepted, bad)], x, y)
        )

    words = f"The share of {fmt.named(positive)} among the cases accepted, at each cut-off."
    return Figure("cutoffs", "Acceptance against bad rate", words, picture)


def score_bands(
    card: Card, edges_db: list[float], then: Sequence[float], now: Sequence[float]
) -> str:
    """The safest first, in points if the card has them."""
    names, title = _band_names(edges_db, 2), "By weight of evidence (db)"
    if whole := whole_points(card):
        totals = whole.line.total(np.array(edges_db) + card.prior_db[card.positive_index])
        # Bands may be narrower than a point, and each needs a name of its own.
        if len(set(totals.round())) == len(totals):
            names, title = _band_names(sorted(totals), 0)[:: whole.line.direction], "By points"
    series = {"Then": np.divide(then, sum(then)), "Now": np.divide(now, sum(now))}
    axis = Axis("Share of cases", percent=True)
    return charts.svg(charts.bars(names, series, axis, title=title))


def _band_names(edges: list[float], decimals: int) -> Sequence[str]:
    return NumberBins(tuple(round(float(edge), decimals) for edge in edges)).labels[:-1]


def _groups(audit: Appraisal) -> str:
    ranked = {label: own for label, own in audit.groups.items() if own.comparisons}
    gini, place = np.array([own.gini for own in ranked.values()]), np.arange(len(ranked))
    ends = [
        own.comparisons[0].gini.numbers()[1:] if len(own.comparisons) == 1 else (np.nan, np.nan)
        for own in ranked.values()
    ]
    low, high = np.reshape(ends, (-1, 2)).T
    layers = [
        charts.rule(x=audit.gini),
        charts.segments(low, place, high, place),
        charts.points(gini, place),
    ]
    return charts.svg(
        charts.rows(list(ranked), layers, Axis("Gini; the dashed line is for all cases"))
    )


def _domain(values: Floats) -> tuple[float, float]:
    """Takes in 0 and every finite value, with a margin."""
    finite = np.append(values[np.isfinite(values)], 0)
    margin = 0.06 * np.ptp(finite) or 1
    return float(finite.min() - margin), float(finite.max() + margin)


def _calibration(own: ClassComparison) -> str:
    stated, observed, error = own.groups()
    mixed = np.isfinite(observed)
    low, high = (observed[mixed] + sign * Z95 * error[mixed] for sign in (-1, 1))
    domain = _domain(np.concatenate([stated, low, high]))
    layers = [
        charts.segments(stated[mixed], low, stated[mixed], high),
        charts.points(stated[mixed], observed[mixed]),
    ]
    for way, end, name in (("up", 1, own.name), ("down", 0, own.rival)):
        if (pure := observed == (np.inf if end else -np.inf)).any():
            edge = np.full(pure.sum(), domain[end])
            layers.append(charts.points(stated[pure], edge, f"All {name}", shape=f"triangle-{way}"))
    titles = f"Stated weight for {own.name} (db)", "Observed weight (db)"
    return with_diagonal(layers, titles, domain, percent=False)


def _steps(spread: WeightSpread) -> tuple[Floats, Floats]:
    """Enough of the weights to draw the share above each, with the one before each jump."""
    below = np.cumsum(spread.counts) / spread.total
    found = below.searchsorted(np.linspace(below[0], below[-1], MOST_POINTS))
    shown = np.unique(np.clip([*found, *(found - 1), len(below)], 0, len(below) - 1))
    return spread.db[shown], 1 - below[shown]


def _tippett(own: ClassComparison) -> str:
    curves = {own.name: _steps(own.when_true), own.rival: _steps(own.when_false)}
    low, high = _domain(np.concatenate([db for db, _ in curves.values()]))
    layers = [
        charts.line(
            np.clip([low, *db, high], low, high), [1, *above, above[-1]], f"Truly {name}", step=True
        )
        for name, (db, above) in curves.items()
    ]
    x = Axis(f"Weight for {own.name} (db)", (low, high))
    y = Axis("Cases that weigh at least this", (-0.01, 1.01), percent=True)
    return charts.svg(charts.plot([*layers, charts.rule(x=0)], x, y))


def _drift(drifts: Sequence[Drift], has_classes: bool) -> str:
    series = {"All cases": [own.psi for own in drifts]}
    if has_classes:
        series["Within classes"] = [own.psi_within_class for own in drifts]
    top = 1.05 * max(1.5 * DRIFTED_PSI, *map(max, series.values()))
    axis = Axis("Population stability index", (0, top))
    spec = charts.bars([own.column for own in drifts], series, axis)
    spec["layer"] += charts.rows([], [charts.rule(x=DRIFTED_PSI)], axis)["layer"][:1]
    return charts.svg(spec)
