"""Every key of a case file with its meaning and shape, which together make the JSON Schema."""

from typing import Any

from deciban.evidence.conditional import CONDITIONAL_KEYS
from deciban.evidence.declaration import Key
from deciban.evidence.kinds import FIGURE_KEYS

Schema = dict[str, Any]

PARTS = ("events", "findings")
"""The keys of a case that hold named things, each of which may have a result."""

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
_ROW = {"type": "array", "items": _value()}


def _figure(key: Key) -> Schema:
    if key.shape == "parts":
        required = tuple(part.name for part in key.parts if not part.is_optional)
        return _fixed(key.meaning, {part.name: _figure(part) for part in key.parts}, required)
    return {
        "value": _value(key.meaning),
        "by_hypothesis": _named(key.meaning, _value()),
        "by_alternative": _one_or_named(key.meaning),
        "by_event": _named(key.meaning, _value()),
        "names": {"type": [*_TYPES, "array"], "description": key.meaning, "items": _value()},
        "rows": {"type": "array", "description": key.meaning, "items": _ROW},
        "by_outcome": _named(key.meaning, _PER_HYPOTHESIS),
        "per_outcome": _named(key.meaning, _value()),
    }[key.shape]


FINDING_KEYS: Schema = {
    **{name: _figure(key) for name, key in (FIGURE_KEYS | CONDITIONAL_KEYS).items()},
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

EVENT_KEYS: Schema = {
    **{name: FINDING_KEYS[name] for name in (*CONDITIONAL_KEYS, "cite", "studied_in")},
    "result": {"type": [*_TYPES, "null"], "description": "Its state, if that is known."},
}

GROUP_KEYS: Schema = {
    "findings": {"type": "array", "items": _value(), "minItems": 2},
    "counts": {
        "type": "array",
        "description": "Rows of one result per finding, then one count per hypothesis.",
        "items": _ROW,
    },
    "correlation": _one_or_named("Of two binary tests' results, under each hypothesis."),
    "additive": {
        "type": "object",
        "description": "Weights fitted together, as a study writes them.",
    },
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
    "ask": _value("An event that is the question. Its states become the hypotheses."),
    "events": _named(
        "Things that may be so, and that findings speak of.", _fixed("An event.", EVENT_KEYS)
    ),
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
    "pathway": {
        "type": [*_TYPES, "object"],
        "description": "A way to test and act, to set beside the best: {test: NAME, RESULT: ...}.",
    },
    "claim": _value("The hypothesis that is to be shown. By default, the first."),
    "target": _value("The chance that would settle the claim. By default, 95%."),
    "court": _value("yes weighs the evidence alone, and leaves out every prior and posterior."),
    "$schema": _value("For editors; not read."),
}


def json_schema() -> Schema:
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "deciban case",
        **_fixed("A prior and some findings.", CASE_KEYS),
    }
