"""A screening programme in words and pictures."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from deciban.case.decide.programme import Programme
from deciban.case.dependence.covariance import positive_rate
from deciban.case.describe import answer, doubt, frequencies, independence
from deciban.core import formatting as fmt
from deciban.core.names import list_names
from deciban.core.scale import db_to_probability, probability_to_db
from deciban.report import Block, Document, Figure, Note, TextTable
from deciban.report.figures import Frequencies, Group, draw


def document(screening: Programme) -> Document:
    start = screening.start.spoken
    people = _people(screening, start.hypotheses)
    name = start.hypotheses[0]
    assumed = Note(_assumptions(screening), "What this assumes")
    zeros = map(Note, zero_counts(screening))
    blocks = [*zeros, _count_table(people), *_blocks(screening, name), assumed]
    figures = [*frequencies.frequency_figures(people, ["tree", "icons"]), *_predictive(screening)]
    title = start.model.question or "Screening a population"
    sentence = answer.misfit_warning(start) + _sentence(screening, name)
    return Document(title, sentence, blocks, figures)


def zero_counts(screening: Programme) -> list[str]:
    """Each figure that was not used as it was given."""
    start, all_positive = screening.start, screening.all_positive
    found, prior = [], start.model.prior
    if prior and prior.zero_counts:
        used = fmt.percent(math.exp(prior.logs[0]), 3)
        found.append(("The prevalence", min(prior.zero_counts.values()), f"it is taken as {used}"))
    for stage in screening.stages:
        item = start.model.items[stage.name]
        sizes = [*item.evidence.zero_counts.values()]
        if all_positive:
            sizes.append(start.model.source_of[item.name].zero_count(all_positive.seen))
        if size := min(filter(None, sizes), default=0):
            rates = positive_rate(item)
            used = (
                f"it is taken to have a sensitivity of {fmt.percent(rates[0], 3)} and a "
                f"specificity of {fmt.percent(1 - rates[-1], 3)}"
                if item.evidence.zero_counts and len(rates) == 2
                else f"1/{2 * size:,} is added to that proportion"
            )
            found.append((fmt.named(item.name), size, used))
    return [
        f"{name} rests on a count of 0 in {size:,}. That is not certainty, so {used}."
        for name, size, used in found
    ]


def _people(screening: Programme, hypotheses: Sequence[str]) -> Frequencies:
    first, *others = hypotheses
    tp, fn, fp, tn = screening.people
    groups = [
        Group(first, tp, fn),
        Group(others[0] if len(others) == 1 else f"not {first}", fp, tn),
    ]
    if len(screening.stages) == 1:
        return Frequencies(groups, "positive", "negative", chance=screening.ppv)
    words = "positive at every stage", "negative at some stage"
    return Frequencies(groups, *words, chance=screening.ppv)


def _sentence(screening: Programme, name: str) -> str:
    (tp, fn, fp, _), ppv = screening.people, screening.ppv
    screened = f"Of {fmt.count(screening.population)} screened,"
    if ppv is None:
        return f"{screened} no one tests positive."
    span = doubt.in_words(screening.ppv_range, fmt.percent_of_db)
    remark = span and f" (95% interval: {span})"
    stages = " at every stage" if len(screening.stages) > 1 else ""
    return (
        f"{screened} expect {fmt.count(tp + fp)} to test positive{stages}: {fmt.count(tp)} rightly "
        f"and {fmt.count(fp)} wrongly. The chance of {fmt.named(name)} after a positive is "
        f"{fmt.percent(ppv)}{remark}, or {fmt.frequency(probability_to_db(ppv))}. "
        f"Screening misses {fmt.count(fn)} of {fmt.count(tp + fn, 'case')}."
    )


def _count_table(people: Frequencies) -> TextTable:
    groups = people.groups
    total = Group("All", sum(g.seen for g in groups), sum(g.unseen for g in groups))
    rows = [[g.name, *map(fmt.count, (g.seen, g.unseen, g.size))] for g in [*groups, total]]
    columns = ["", people.seen.capitalize(), people.unseen.capitalize(), "All"]
    note = "People are rounded to whole numbers that add up. The chances are not rounded with them."
    return TextTable("Expected numbers", columns, rows, note)


def _blocks(screening: Programme, name: str) -> Iterator[Block]:
    counts = screening.counts
    chances = {
        f"positive, if {name} (sensitivity)": counts.sensitivity,
        f"{name}, if positive (positive predictive value)": counts.ppv,
        f"negative, if not {name} (specificity)": counts.specificity,
        f"not {name}, if negative (negative predictive value)": counts.npv,
    }
    rows = [[label, fmt.percent(chance, 3)] for label, chance in chances.items()]
    yield TextTable("Chances that are easily confused", ["The chance of", "is"], rows)
    if screening.target_ppv is not None:
        yield Note(_target(screening), "The specificity needed")
    if len(screening.stages) > 1:
        yield _stage_table(screening)
    yield _what_if_table(screening)
    if table := screening.by_prevalence():
        yield TextTable(
            "At other prevalences",
            ["Prevalence", "Positives that are true", "Negatives that are true"],
            [[*map(fmt.percent, (prevalence, c.ppv, c.npv))] for prevalence, c in table.items()],
            "Sensitivity and specificity are taken to be the same in each population.",
        )


def _target(screening: Programme) -> str:
    target, needed = fmt.percent(screening.target_ppv, 3), screening.specificity_needed
    if needed is None:
        return f"No specificity can make {target} of positives true here."
    enough, now = fmt.percent(needed, 3), fmt.percent(screening.counts.specificity, 3)
    return f"For {target} of positives to be true, specificity must be {enough}. It is {now}."


def _stage_table(screening: Programme) -> TextTable:
    rows, tested = [], screening.population
    for name, _, counts in screening.stages:
        tp, fn, fp, _ = screening.as_people(counts)
        rows.append([name, *map(fmt.count, (tested, tp, fp, fn)), fmt.percent(counts.ppv)])
        tested = tp + fp
    columns = [
        "Stage",
        "Tested",
        "True positives",
        "False positives",
        "Missed so far",
        "Positives that are true",
    ]
    return TextTable("Stage by stage", columns, rows, "Each stage tests the positives of the last.")


def _what_if_table(screening: Programme) -> TextTable:
    what_ifs = screening.what_ifs
    columns = {
        "With": [w.name for w in what_ifs],
        "Sensitivity": [fmt.percent(w.counts.sensitivity) for w in what_ifs],
        "Specificity": [fmt.percent(w.counts.specificity) for w in what_ifs],
        "Found": [fmt.count(screening.as_people(w.counts).tp) for w in what_ifs],
        "False alarms": [fmt.count(screening.as_people(w.counts).fp) for w in what_ifs],
        "Positives that are true": [fmt.percent(w.counts.ppv) for w in what_ifs],
        "Cost per case found": [
            "" if w.cost is None else fmt.number(w.cost_per_case) for w in what_ifs
        ],
    }
    note = "One more nine cuts that error rate to a tenth, as from 90% to 99%."
    return TextTable.of("What if the test were better?", columns, note)


def _assumptions(screening: Programme) -> str:
    start, used = screening.start, {stage.name for stage in screening.stages}
    sentences = [independence.assumption(screening.all_positive or start)]
    if start.observed:
        known = list_names(fmt.named(item.name) for item in start.observed)
        sentences.append(f"Everyone screened already has the results given for {known}.")
    if unused := [
        fmt.named(i.name) for i in start.open if i.name not in used and not start.seen[i.name]
    ]:
        sentences.append(f"Only binary tests are stages, which leaves out {list_names(unused)}.")
    return " ".join(sentences)


def _predictive(screening: Programme) -> list[Figure]:
    if not screening.by_prevalence():
        return []
    prevalence_db = probability_to_db(screening.prevalence)
    places = np.linspace(min(-40, prevalence_db - 5), max(15, min(prevalence_db, 80) + 5), 160)

    def picture() -> str:
        curve = screening.by_prevalence([*map(db_to_probability, places)]).values()
        values = {
            "positives that are true": [c.ppv for c in curve],
            "negatives that are true": [c.npv for c in curve],
        }
        return draw("plots.predictive", places, values, prevalence_db, screening.ppv)

    words = (
        "The rarer the condition, the fewer positives are true. "
        f"At this prevalence {fmt.percent(screening.ppv)} are."
    )
    return [Figure("predictive", "Predictive values against prevalence", words, picture)]
