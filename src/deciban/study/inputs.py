"""What the commands about studies are given."""

import re
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any

from deciban.core.errors import DecibanError, quoted
from deciban.core.inputs import Input, read_pairs
from deciban.core.names import match_name
from deciban.core.notation import Chance, parse_chance, parse_count, parse_number, parse_prior

INTERVALS = ("wilson", "exact")
LR_INTERVALS = ("score", "log")
MODELS = ("binomial", "normal")


def _texts(items: Any) -> list[str]:
    is_several = isinstance(items, Iterable) and not isinstance(items, str)
    return [str(item) for item in (items if is_several else [items]) if item is not None]


def _one_of(choices: tuple[str, ...], noun: str = "method") -> Callable[[Any], str]:
    return partial(match_name, known=choices, noun=noun)


def _share(value: object) -> float:
    share = parse_prior(value).value
    if share in (0, 1):
        raise DecibanError("this must lie between 0% and 100%", hint="such as 5%")
    return share


def _margin(value: object) -> float:
    return _share(re.sub(r"^\s*(±|\+/?-)", "", value) if isinstance(value, str) else value)


def _counted(value: object) -> Chance:
    if (chance := parse_chance(value)).is_exact:
        hint = "write it like 150 of 1000, or with its interval: 15% (13% to 17%)"
        raise DecibanError(f"{quoted(value)} does not say how many were tested", hint=hint)
    return chance


def _cuts(given: Any) -> dict[str, list[float]]:
    """By the name of the test. Those under "" are for every numeric test."""
    found: dict[str, list[float]] = {}
    for name, cuts in read_pairs(given if isinstance(given, Mapping) else _texts(given), bare=""):
        for cut in _texts(cuts):
            if "," in cut:
                hint = "give each cut on its own, with a point for decimals"
                raise DecibanError(f"{quoted(cut)} could be one number or several", hint=hint)
            found.setdefault(name, []).append(parse_number(cut))
    return found


def _orders(given: Any) -> dict[str, list[str]]:
    """By the name of the test, or under "". A list of plain words is one order."""
    if isinstance(given, Mapping):
        return {str(name): _words(words) for name, words in given.items()}
    texts = _texts(given)
    if len(texts) > 1 and not all("," in text for text in texts):
        return {"": texts}
    found: dict[str, list[str]] = {}
    for text in texts:
        first, *later = _words(text)
        is_named = "=" in first and not first.partition("=")[0].endswith(("<", ">"))
        name, first = read_pairs(first)[0] if is_named else ("", first)
        if found.setdefault(name, [first, *later]) != [first, *later]:
            raise DecibanError("there are two orders", hint="start each with its test: TEST=a,b,c")
    return found


def _words(given: Any) -> list[str]:
    if not isinstance(given, str):
        return _texts(given)
    return [word.strip() for word in given.split(";" if ";" in given else ",")]


CELLS = (
    Input("tp", "True positives", "With the condition, and positive.", parse_count, "N"),
    Input("fn", "False negatives", "With the condition, but negative.", parse_count, "N"),
    Input("fp", "False positives", "Without the condition, but positive.", parse_count, "N"),
    Input("tn", "True negatives", "Without the condition, and negative.", parse_count, "N"),
)
TRUTH = Input("truth", "Column with the truth", "Who really had the condition.", str, "COLUMN")
POSITIVE = Input(
    "positive",
    "Value that means the condition",
    "The truth's label for the condition.",
    str,
    "LABEL",
)
TESTS = Input(
    "tests",
    "Tests to measure",
    "A test's results. Several are compared.",
    _texts,
    "COLUMN",
    True,
    "test",
)
TEST_POSITIVE = Input(
    "test_positive",
    "Result that counts as positive",
    "A result that is positive, if it is not yes, true or 1.",
    _texts,
    "LABEL",
    True,
)
COUNT = Input("count", "Column of counts", "How many subjects each row stands for.", str, "COLUMN")
CUTS = Input(
    "cuts",
    "Cut-offs",
    "Cut a number into bands here, in place of a smooth curve.",
    _cuts,
    "[TEST=]X",
    True,
    "cut",
)
ORDER = Input(
    "order",
    "Order of a rating",
    "A rating's words from lowest to highest, with commas between them.",
    _orders,
    "[TEST=]WORDS",
    True,
)
MIN_SENSITIVITY = Input(
    "min_sensitivity",
    "Sensitivity required",
    "Choose the cut-off that gives new subjects this sensitivity.",
    _share,
    "S",
)
MIN_SPECIFICITY = Input(
    "min_specificity",
    "Specificity required",
    "Choose the cut-off that gives new subjects this specificity.",
    _share,
    "S",
)
BY = Input("by", "Compare by", "A column of groups to measure apart, and compare.", str, "COLUMN")
PREVALENCE = Input(
    "prevalence",
    "Prevalence",
    "How common the condition is where the test will be used.",
    _share,
    "P",
)
INTERVAL = Input(
    "interval",
    "Intervals of proportions",
    "For proportions: wilson or exact.",
    _one_of(INTERVALS),
    "HOW",
)
LR_INTERVAL = Input(
    "lr_interval", "Intervals of ratios", "For ratios: score or log.", _one_of(LR_INTERVALS), "HOW"
)

NAME = Input("name", "Name of the test", "The test's name in a case.", str, "NAME")
COVARIATE = Input(
    "covariate", "Trend with", "A column of numbers with which accuracy may change.", str, "COLUMN"
)
MODEL = Input(
    "model",
    "Model",
    "Binomial, or normal to match a review that used Reitsma's model.",
    _one_of(MODELS, "model"),
    "MODEL",
)
CASE = Input("case", "Case", "Write a case to weigh.", str, "FILE", option="output", file="written")

POSITIVES = Input(
    "positive",
    "Positive results",
    "How many tested positive, such as 150 of 1000.",
    _counted,
    '"K of N"',
)
SENSITIVITY = Input(
    "sensitivity",
    "Sensitivity",
    "The share of those with the condition who test positive.",
    parse_chance,
    "S",
)
SPECIFICITY = Input(
    "specificity",
    "Specificity",
    "The share of those without the condition who test negative.",
    parse_chance,
    "S",
)
STUDY_PREVALENCE = Input(
    "prevalence",
    "Prevalence in the study",
    "The share of subjects who will have the condition. Without it, each group is recruited apart.",
    _share,
    "P",
)
WITHIN = Input(
    "within", "Margin", "How far each interval may reach either way; by default 5%.", _margin, "X"
)
