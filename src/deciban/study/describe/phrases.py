"""Estimates as text."""

import math
from collections.abc import Callable, Iterable

from deciban.core import formatting as fmt
from deciban.core.words import Words
from deciban.report import Block, Note, TextTable
from deciban.stats.estimate import Estimate

MEASURE_COLUMNS = ("Measure", "Value", "95% interval", "Method")

Show = Callable[[float | None], str]
Labelled = tuple[str, Estimate, Show]


def percent(share: float | None) -> str:
    return fmt.percent(share, 3 if share and 0.1 <= share <= 0.9 else 2)


def area(auc: float | None) -> str:
    if auc is None:
        return fmt.UNDEFINED
    return f"{auc:.3f}" if auc == 1 or auc < 0.9995 else "over 0.999"


def ratio(value: float | None) -> str:
    """A likelihood ratio, to the two figures that a sentence can carry."""
    return fmt.number(value, 2)


def p_value(p: float | None) -> str:
    return "<0.0001" if p is not None and p < 1e-4 else fmt.number(p, 2)


def p_is(p: float) -> str:
    if p > 0.99:
        return "p > 0.99"
    return "p < 0.0001" if p < 1e-4 else f"p = {p_value(p)}"


def differs_by(column: str, p: float) -> str:
    differs = "differs" if p < 0.05 else "does not clearly differ"
    return f"Accuracy {differs} by {fmt.named(column)} ({p_is(p)})."


def points(difference: float | None) -> str:
    return fmt.UNDEFINED if difference is None else f"{100 * difference:+.1f} points"


MEASURES: dict[str, tuple[str, Show]] = {
    "sensitivity": ("Sensitivity", percent),
    "specificity": ("Specificity", percent),
    "lr_positive": ("Likelihood ratio, positive", fmt.number),
    "lr_negative": ("Likelihood ratio, negative", fmt.number),
    "diagnostic_odds_ratio": ("Diagnostic odds ratio", fmt.number),
    "weight_positive_db": ("Weight, positive", fmt.decibans),
    "weight_negative_db": ("Weight, negative", fmt.decibans),
}


def interval(estimate: Estimate, show: Show) -> str:
    """Its two ends, or the one end that is finite."""
    if estimate.interval is None:
        return ""
    low, high = estimate.interval
    if (low, high) == (-math.inf, math.inf):
        return "no limit"
    if high == math.inf:
        return f"at least {show(low)}"
    if low == -math.inf or (show is fmt.number and not low):
        return f"at most {show(high)}"
    return fmt.span(show(low).removesuffix(" db").removesuffix(" points"), show(high))


def with_interval(estimate: Estimate, show: Show) -> str:
    ends = interval(estimate, show)
    return f"{show(estimate.value)} ({ends})" if ends else show(estimate.value)


def row(label: str, estimate: Estimate, show: Show) -> list[str]:
    return [label, show(estimate.value), interval(estimate, show), estimate.method or ""]


def methods_apart(blocks: Iterable[Block]) -> list[Block]:
    """The names of methods leave each table of measures, for one note at the end."""
    kept: list[Block] = []
    measures: dict[str, dict[str, None]] = {}
    for block in blocks:
        if isinstance(block, TextTable) and block.columns == MEASURE_COLUMNS:
            for label, *_, method in block.rows:
                measures.setdefault(method, {})[label] = None
            block = block._replace(columns=block.columns[:-1], rows=[r[:-1] for r in block.rows])
        kept.append(block)
    told = [f"{'; '.join(labels)}: {method}." for method, labels in measures.items() if method]
    return [*kept, Note(" ".join(told), "Methods of the intervals", "detail")] if told else kept


def reasons(estimates: Iterable[Estimate]) -> str:
    """Why some of these are undefined, if any is."""
    whys = dict.fromkeys(e.why_undefined for e in estimates if e.why_undefined)
    return f"Undefined because {', and because '.join(whys)}." if whys else ""


def paragraph(*sentences: str) -> str:
    return Words.joined(" ", filter(None, sentences))
