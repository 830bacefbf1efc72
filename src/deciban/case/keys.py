"""Every key of a case file with its meaning and shape, which together make the JSON Schema."""

from typing import Any

Schema = dict[str, Any]

_TYPES = ["string", "number", "boolean"]


def _value(meaning: str = "") -> Schema:
    return {"type": _TYPES} | ({"description": meaning} if meaning else {})


def _named(meaning: str, each: Schema) -> Schema:
    return {"type": "object", "description": meaning, "additionalProperties": each}


def _fixed(meaning: str, keys: Schema, required: tuple[str, ...] = ()) -> Schema:
    shape = {"type": "object", "description": meaning, "additionalProperties": False}
    return shape | {"properties": keys, "required": list(required)}


def _one_or_named(meaning: str) -> Schema:
    return {"type": [*_TYPES, "object"], "description": meaning, "additionalProperties": _value()}


_PER_HYPOTHESIS = _named("A value for each hypothesis.", _value())

FINDING_KEYS: Schema = {
    "lr": _value("How many times as likely this is under the first hypothesis: 19.8, 3:1, 1/5."),
    "weight": _value("The weight of what was seen, with its unit: 13 db, 1.3 ban, 4.3 bits."),
    "sensitivity": _value("Of those who have the condition, the share who test positive."),
    "specificity": _value("Of those who do not have the condition, the share who test negative."),
    "false_positive_rate": _value("Of those without the condition, the share who test positive."),
    "counts": _fixed(
        "A study's two-by-two table.",
        {
            "tp": _value("Had the condition, and tested positive."),
            "fn": _value("Had the condition, but tested negative."),
            "fp": _value("Did not have the condition, but tested positive."),
            "tn": _value("Did not have the condition, and tested negative."),
        },
        ("tp", "fn", "fp", "tn"),
    ),
    "lr_positive": _value("The likelihood ratio of a positive result."),
    "lr_negative": _value("The likelihood ratio of a negative result."),
    "likelihood": _named("The chance of what was seen, under each hypothesis.", _value()),
    "outcomes": _named("Each outcome, with its chance under each hypothesis.", _PER_HYPOTHESIS),
    "outcome_counts": _named(
        "Each outcome, with its count under each hypothesis.", _PER_HYPOTHESIS
    ),
    "distribution": _named(
        "Under each hypothesis: normal(mean, sd), lognormal(mu, sigma), exponential(mean), "
        "poisson(mean) or binomial(n, p).",
        _value(),
    ),
    "match": _fixed(
        "A reported match. The first hypothesis is that this is the source.",
        {
            "random": _one_or_named(
                "The chance that someone else matches, or one per alternative."
            ),
            "lab_error": _value("The chance that the laboratory reports a false match; may be 0."),
            "pool": _value("How many other people could be the source."),
        },
        ("random", "lab_error"),
    ),
    "result": {
        "type": [*_TYPES, "null", "array", "object"],
        "description": "What was seen. With repeats, a list or {outcome: times}.",
    },
    "repeats": {"const": "independent", "description": "Each repeat is fresh evidence."},
    "temper": _value("From 0 to 1: multiplies this finding's weight."),
    "shares": _value("The name of an origin. Findings with the same origin count once."),
    "cost": _value("What doing this test costs, in the units of the losses."),
    "cite": _value("Where the figures come from."),
    "studied_in": _value("The population that the figures were measured in."),
    "omit": _value("yes keeps the finding in the file, but leaves it out of the answer."),
}

GROUP_KEYS: Schema = {
    "findings": {"type": "array", "items": _value(), "minItems": 2},
    "counts": {
        "type": "array",
        "description": "Rows of one result per finding, then one count per hypothesis.",
        "items": {"type": "array", "items": _value()},
    },
    "correlation": _one_or_named("Of two binary tests' results, under each hypothesis."),
}

CASE_KEYS: Schema = {
    "question": _value("What is being asked."),
    "hypotheses": {
        "type": "array",
        "description": "What might be true; exactly one is. By default, present and absent.",
        "items": _value(),
        "minItems": 2,
    },
    "prior": _one_or_named("Before any finding: 1%, 1 in 1000, odds 1:2:3, or a share for each."),
    "findings": _named(
        "The evidence, by name.", _fixed("A finding.", FINDING_KEYS) | {"type": ["object", "null"]}
    ),
    "together": {
        "type": "array",
        "description": "Findings whose dependence is known.",
        "items": _fixed("A group.", GROUP_KEYS, ("findings",)),
    },
    "temper": _value("From 0 to 1: multiplies every weight."),
    "losses": _named("Each action, with its loss under each hypothesis.", _PER_HYPOTHESIS),
    "verbal_scale": _named("Words of support, each with the ratio it reaches up to.", _value()),
    "$schema": _value("For editors; not read."),
}


def json_schema() -> Schema:
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "deciban case",
        **_fixed("A prior and some findings.", CASE_KEYS),
    }
