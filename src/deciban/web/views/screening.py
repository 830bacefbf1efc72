"""Screening a population, with sliders."""

from contextlib import suppress
from dataclasses import replace
from functools import cache
from typing import Any

from deciban.case import Case, inputs, screen
from deciban.case.examples import example_text
from deciban.core.errors import DecibanError
from deciban.core.notation import parse_chance
from deciban.evidence.written import case_text
from deciban.report import Result
from deciban.web.case_form.filling import read_form
from deciban.web.controls import (
    Button,
    Fold,
    FormPart,
    Notation,
    Slider,
    TextBox,
    Toolbar,
    own_input,
    values,
)
from deciban.web.fields import Fields
from deciban.web.views.base import Action, Parcel, View

_RARE = [f"1 in {size * 10**power:,}" for power in (4, 3, 2) for size in (10, 5, 2)]
_COMMON = [f"{share}%" for share in (1, 2, 3, 4, 5, 7, 10, 15, 20, 25, 30, 40, 50, 60, 70, 80, 90)]
_RATES = [f"{rate}%" for rate in (*range(50, 80, 5), *range(80, 100), 99.5, 99.8, 99.9, 99.99)]

LEAST_POPULATION = 1_000
"""So that counts stay comparable while a slider moves."""

LESSONS = ("mammogram", "rare-cancer", "airport", "taxi")

_SLIDERS = [
    Slider(inputs.PREVALENCE, (*_RARE, *_COMMON), required=True),
    Slider(inputs.SENSITIVITY, tuple(_RATES), required=True),
    Slider(inputs.SPECIFICITY, tuple(_RATES), required=True),
]
_WORDS = [
    TextBox(own_input("question", "Question"), wide=True),
    TextBox(own_input("condition", "What the test looks for"), required=True),
    TextBox(own_input("absence", "Its opposite"), required=True),
]
_SECOND = [
    TextBox(replace(rate, name=f"second_{rate.name}", label=f"Second {rate.name}"), "95%")
    for rate in (inputs.SENSITIVITY, inputs.SPECIFICITY)
]
_POPULATION = TextBox(inputs.POPULATION, "10,000")
_AIMS = [TextBox(inputs.TARGET_PPV, "50%"), TextBox(inputs.COST), TextBox(inputs.COST_PER_NINE)]

_FIELD_OF = {
    "prior": "prevalence",
    "hypotheses": "absence",
    "findings.test.sensitivity": "sensitivity",
    "findings.test.specificity": "specificity",
    "findings.second test.sensitivity": "second_sensitivity",
    "findings.second test.specificity": "second_specificity",
}


class ScreeningView(View):
    name, label, purpose = "screening", "Screening", "Screen a population"
    challenge = "The test is positive. What are the chances?"
    pinned_figures = ("icons",)
    has_weights = False

    def start(self) -> Fields:
        return _lesson(LESSONS[0])

    def act(self, fields: Fields, action: Action) -> str | None:
        match action.words:
            case ["example", name] if name in LESSONS:
                fields.replace(_lesson(name))
        return super().act(fields, action)

    def form(self, fields: Fields) -> list[FormPart]:
        titles = {name: name.replace("-", " ").capitalize() for name in LESSONS}
        unrelated = "A second test, whose mistakes have nothing to do with the first one’s."
        return [
            Toolbar([Button(titles[name], "action", f"example {name}") for name in LESSONS]),
            *_SLIDERS,
            _POPULATION,
            Fold("Your own words", _WORDS),
            Fold("Test the positives again", _SECOND, unrelated),
            Fold("Aim and cost", _AIMS),
            Notation(),
            Toolbar([Button("Open as a case", "send", "case")]),
        ]

    def sliders(self, fields: Fields) -> dict[str, int]:
        found = {}
        for slider in _SLIDERS:
            with suppress(DecibanError):
                found[slider.name] = _nearest_stop(slider, fields[slider.name])
        return found

    def solve(self, fields: Fields) -> Result:
        options, data = values([_POPULATION, *_AIMS], fields), _case_data(fields)
        try:
            case = Case(**data)
            screening = screen(case, **options)
        except DecibanError as error:
            raise DecibanError.of(
                p._replace(field=_FIELD_OF.get(p.field or "", p.field)) for p in error.problems
            ) from None
        if _POPULATION.name in options or screening.population >= LEAST_POPULATION:
            return screening
        return screen(case, **options, population=LEAST_POPULATION)

    def parcel(self, fields: Fields, name: str) -> Parcel:
        return Parcel("case", {"case": case_text(_case_data(fields))})


@cache
def _stop_values(slider: Slider) -> list[float]:
    return [parse_chance(stop).value for stop in slider.stops]


def _nearest_stop(slider: Slider, text: str) -> int:
    value = parse_chance(text).value
    gaps = [abs(stop - value) for stop in _stop_values(slider)]
    return gaps.index(min(gaps))


def _lesson(name: str) -> Fields:
    case = read_form(example_text(name))
    (condition, absence), (test,) = case.names("hypotheses"), case.listed("findings")
    return Fields(
        question=case["question"],
        condition=condition,
        absence=absence,
        prevalence=_SLIDERS[0].stops[_nearest_stop(_SLIDERS[0], case["prior"])],
        sensitivity=case[f"{test}.sensitivity"],
        specificity=case[f"{test}.specificity"],
    )


def _case_data(fields: Fields) -> dict[str, Any]:
    given, rates = values([*_SLIDERS, *_WORDS], fields), ("sensitivity", "specificity")
    findings = {"test": {rate: given[rate] for rate in rates}}
    if values(_SECOND, fields):
        findings["second test"] = {rate: fields[f"second_{rate}"] for rate in rates}
    question = {"question": given["question"]} if "question" in given else {}
    hypotheses = [given["condition"], given["absence"]]
    return question | {"hypotheses": hypotheses, "prior": given["prevalence"], "findings": findings}
