"""Pooled studies in words and tables."""

from collections.abc import Iterator

from deciban.core import formatting as fmt
from deciban.core.names import list_names
from deciban.report import Block, Document, Note, TextTable
from deciban.study.describe import phrases
from deciban.study.describe.phrases import paragraph, percent, with_interval
from deciban.study.describe.review_figures import review_figures
from deciban.study.inputs import BY, MODEL
from deciban.study.pooling.differences import RATES, GroupDifferences, Trend
from deciban.study.pooling.review import Review
from deciban.study.pooling.studies import CELL_NAMES
from deciban.study.pooling.summary import ENOUGH_STUDIES

_METHODS = {
    "binomial": "Bivariate binomial model of {}, by maximum likelihood.",
    "univariate binomial": "Univariate binomial models of {}, by maximum likelihood.",
    "normal": "Bivariate normal model of {}, by REML.",
}
_MOST_GROUPS_SAID = 3


def describe_review(review: Review) -> Document:
    warnings = _about_rows(review) if review.groups else review_warnings(review)
    blocks: list[Block] = [*map(Note, warnings), *_group_blocks(review)]
    if review.trend:
        blocks.append(_trend_table(review.trend))
    # Different tests, and any that were compared in the same subjects, have no meaningful average.
    is_paired = review.differences and review.differences.shared > len(review.labels) / 4
    notes = list(review.notes)
    if not (review.are_tests or is_paired):
        blocks.append(_table(review))
        notes.append(_model(review))
    blocks.append(Note(paragraph(*notes), rank="detail"))
    sentence = _groups_sentence(review) if review.groups else _sentence(review)
    if review.trend:
        sentence = paragraph(sentence, _trend_sentence(review.trend))
    return Document(f"Pooled studies of {review.name}", sentence, blocks, review_figures(review))


def _sentence(review: Review) -> str:
    mean, new = review.summary, review.prediction
    ratios = mean.lr_positive, mean.lr_negative
    positive, negative = (with_interval(ratio, phrases.ratio) for ratio in ratios)
    return (
        f"Over {len(review.labels):,} studies, sensitivity is {percent(mean.sensitivity.value)} "
        f"and specificity {percent(mean.specificity.value)}. A positive result has a likelihood "
        f"ratio of {positive}, and a negative one of {negative}. Those are averages: in "
        f"any one setting, the first may lie anywhere from "
        f"{phrases.interval(new.lr_positive, phrases.ratio)}, and the second from "
        f"{phrases.interval(new.lr_negative, phrases.ratio)}."
    )


def _groups_sentence(review: Review) -> str:
    found = review.differences
    verdict = phrases.differs_by(str(review.by), found.p_value) if found else ""
    each = [
        f"For {fmt.named(label)}, a positive result has a likelihood ratio of "
        f"{phrases.ratio(group.summary.lr_positive.value)} and a negative one of "
        f"{phrases.ratio(group.summary.lr_negative.value)}."
        for label, group in review.groups.items()
    ]
    return paragraph(verdict, *(each if len(each) <= _MOST_GROUPS_SAID else []))


def _trend_sentence(trend: Trend) -> str:
    changes = "changes" if trend.p_value < 0.05 else "does not clearly change"
    return f"Accuracy {changes} with {fmt.named(trend.column)} ({phrases.p_is(trend.p_value)})."


def review_warnings(review: Review) -> list[str]:
    of_groups = [f"{x}: " + words for x, own in review.groups.items() for words in _about_fit(own)]
    return [*_about_rows(review), *(of_groups if review.groups else _about_fit(review))]


def _about_rows(review: Review) -> Iterator[str]:
    if review.copies:
        names = list_names(map(fmt.named, dict.fromkeys(review.copies)))
        yield f"Listed again with the same counts, and taken only once: {names}."
    if review.ungrouped:
        names = list_names(map(fmt.named, review.ungrouped))
        yield f"In no group, as their {review.by} is blank or has too few studies: {names}."
    sets = [group.rows for group in review.groups.values()] or [review.rows]
    if repeated := [name for rows in sets for name in rows.repeated]:
        effect = "If those rows share subjects, they are counted twice."
        if review.model.name != "normal":
            effect = "They may share subjects, so the intervals count each name as one study."
        names = list_names(map(fmt.named, repeated))
        yield f"More than one row is named {names}. {effect} " + BY.mention() + " can part them."


def _about_fit(review: Review) -> Iterator[str]:
    model, size = review.model, len(review.labels)
    if model.name == "univariate binomial":
        yield (
            f"With only {fmt.count(review.rows.distinct, 'study', 'studies')}, a simpler model is "
            "used: sensitivity and specificity are pooled apart (univariate), and the intervals "
            "assume that studies differ about as much as they typically do."
        )
    elif size < ENOUGH_STUDIES:
        yield f"With only {size} studies, how much they differ is barely known."
    for cell in (CELL_NAMES[at] for at in model.unseen):
        yield f"No study had a {cell}. That is not certainty, so half of one is assumed."
    sparse = int((review.rows.counts.min(axis=1) < 3).sum())
    if model.name == "normal" and sparse > size / 2:
        yield (
            f"{sparse} of the {size} studies have a cell below 3, so this model pulls rates near "
            "100% down. " + MODEL.mention("binomial") + " does not."
        )


def _table(review: Review) -> TextTable:
    average, new = review.summary.estimates(), review.prediction.estimates()
    rows = [
        [*phrases.row(label, average[name], show)[:3], phrases.interval(new[name], show)]
        for name, (label, show) in phrases.MEASURES.items()
    ]
    note = (
        "The confidence interval is for the average study. The prediction interval is for a new "
        "setting, such as yours."
    )
    columns = ("Measure", "Value", "95% confidence", "95% prediction")
    if review.groups:
        note = paragraph(note, *_about_fit(review))
        return TextTable("All groups together", columns, rows, note, "background")
    return TextTable("Pooled accuracy", columns, rows, note)


def _group_blocks(review: Review) -> Iterator[Block]:
    for label, group in review.groups.items():
        title = f"{label}: {fmt.count(len(group.labels), 'study', 'studies')}"
        yield _table(group)._replace(title=title, note=paragraph(*_about_fit(group)))
    if review.differences:
        yield _differences_table(review.differences)
    for label, group in review.groups.items():
        yield Note(f"{label}: {_model(group)}", rank="detail")


def _differences_table(found: GroupDifferences) -> TextTable:
    rows = [
        phrases.row(f"{rate.capitalize()}, {group} minus {found.first}", gap, phrases.points)[:3]
        for group, gaps in found.gaps.items()
        for rate, gap in gaps.items()
    ]
    first, second = (phrases.p_is(found.p_values[rate]) for rate in RATES)
    note = paragraph(
        f"For no difference in sensitivity, {first}; in specificity, {second}.",
        "A study that is in several groups is compared with itself." if found.is_paired else "",
    )
    return TextTable("Differences", ("Measure", "Difference", "95% interval"), rows, note)


def _trend_table(trend: Trend) -> TextTable:
    rows = [
        [
            rate.capitalize(),
            *map(percent, trend.at_ends[rate]),
            with_interval(trend.odds_ratios[rate], fmt.number),
            phrases.p_value(trend.p_values[rate]),
        ]
        for rate in RATES
    ]
    columns = ("Measure", *(f"At {end:.10g}" for end in trend.ends), "Odds ratio between them", "p")
    note = f"A straight line in log-odds, through the {trend.studies:,} studies that have a value."
    return TextTable(f"Trend with {trend.column}", columns, rows, note)


def _model(review: Review) -> str:
    model, (first, second), correlation = review.model, review.fit.spreads, review.fit.correlation
    is_correlated = correlation is not None and model.name != "univariate binomial"
    return paragraph(
        _METHODS[model.name].format(fmt.count(review.rows.counts.sum(), "subject")),
        f"Between studies, the logits of sensitivity and specificity have standard deviations "
        f"{first:.2f} and {second:.2f}"
        + (f", and correlation {correlation:.2f}." if is_correlated else "."),
        f"Intervals are from t with {model.freedom} df, and {model.freedom - 1} for prediction.",
        "A cell was zero, so ½ was added to every cell of every study." if model.added else "",
        f"The fit is on or near the boundary: {model.boundary}. That is more often a lack of data "
        "than a fact, so the intervals are those of a fit kept off it."
        if model.boundary
        else "",
    )
