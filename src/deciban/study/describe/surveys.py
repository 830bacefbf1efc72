"""A prevalence, and a study's size, in words."""

from deciban.core import formatting as fmt
from deciban.core.names import list_names
from deciban.report import Document, TextTable
from deciban.stats.intervals import wilson
from deciban.study.describe import phrases
from deciban.study.describe.phrases import paragraph, percent, with_interval
from deciban.study.surveys import ASSURANCE, PrevalenceSurvey, Recruitment

_LABELS = ("True prevalence", "Tested positive", "Sensitivity", "Specificity")


def describe_prevalence(survey: PrevalenceSurvey) -> Document:
    found, seen = survey.prevalence, percent(survey.apparent.value)
    sentence = f"{seen} tested positive, so {with_interval(found, percent)} have the condition."
    if found.numbers()[1] == 0:
        sentence += " False positives alone could explain the results."
    rows = [
        phrases.row(label, estimate, percent)
        for label, estimate in zip(_LABELS, survey.estimates().values(), strict=True)
    ]
    exact = [row for row in rows if row[3] == "taken as exact"]
    for row in exact:
        row[2] = ""
    names = list_names(row[0].lower() for row in exact)
    doubt = f"This leaves out any doubt about the {names}: counts, such as 90 of 100, take it in."
    prior = f"As a case's prior: {with_interval(survey.belief, percent)}."
    note = paragraph(doubt if exact else "", prior)
    table = TextTable("Prevalence", phrases.MEASURE_COLUMNS, rows, note)
    return Document("Prevalence", sentence, phrases.methods_apart([table]))


def describe_size(size: Recruitment) -> Document:
    groups = [
        ("sensitivity", size.sensitivity, size.with_condition, "with the condition"),
        ("specificity", size.specificity, size.without_condition, "without it"),
    ]
    wanted = [(name, rate, n, who) for name, rate, n, who in groups if rate is not None]
    sentence = (
        f"Recruit {fmt.count(size.subjects, 'subject')} to measure "
        f"{list_names(name for name, *_ in wanted)} to within {fmt.number(100 * size.within)} "
        "points either way."
    )
    rows = [
        [
            name.capitalize(),
            percent(rate),
            f"{n:,} {who}",
            phrases.interval(wilson(rate * n, n), percent),
        ]
        for name, rate, n, who in wanted
    ]
    note = "With no prevalence given, each group is taken to be recruited on its own."
    if size.prevalence is not None:
        note = (
            f"At {percent(size.prevalence)} prevalence, that many fill the groups on average. For "
            f"a {percent(ASSURANCE)} chance of filling them, recruit {size.subjects_to_be_sure:,}."
        )
    table = TextTable(
        "Each group", ("Measure", "Expected", "Subjects needed", "95% interval"), rows, note
    )
    return Document("Size of a study", sentence, [table])
