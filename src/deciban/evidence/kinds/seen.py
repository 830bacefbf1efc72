"""Something that was seen, with its likelihoods, their ratio or its weight."""

from collections.abc import Sequence
from functools import partial

from deciban.core.notation import parse_chance, parse_ratio, parse_weight
from deciban.evidence.cursor import Field, read_each
from deciban.evidence.declaration import FindingKind, Key, of_values
from deciban.evidence.given_ratios import Stated
from deciban.evidence.likelihoods import Evidence, tabulated
from deciban.evidence.proportions import Proportions

_LIKELIHOOD = Key(
    "likelihood",
    "The chance of what was seen, under each hypothesis.",
    "by_hypothesis",
    label="If",
    help="How likely you would be to see this, if each were true.",
    example="40%",
    scale="chance",
)
_LR = Key(
    "lr",
    "How many times as likely this is under the first hypothesis: 19.8, 3:1, 1/5.",
    label="Likelihood ratio",
    help="How many times as likely this is if “{first}” than if “{second}”",
    example="5 or 1/5",
    scale="ratio",
    said="ratio",
)
_WEIGHT = Key(
    "weight",
    "The weight of what was seen, with its unit: 13 db, 1.3 ban, 4.3 bits.",
    label="Weight",
    help="Above 0 supports “{first}”, and below 0 “{second}”",
    example="13 db",
    said="weight",
    scale="ratio",
)


def _likelihood(fields: Sequence[Field], hypotheses: Sequence[str]) -> Evidence:
    columns = [*map(Proportions.of_chance, read_each(fields[0].per(hypotheses), parse_chance))]
    return tabulated(("seen", "not seen"), columns, hypotheses, takes_result=False)


_stated = partial(FindingKind, needs_two_hypotheses=True)
KINDS = (
    FindingKind("likelihood", "Something seen: its likelihoods", (_LIKELIHOOD,), _likelihood),
    _stated("lr", "Something seen: a likelihood ratio", (_LR,), of_values(Stated, parse_ratio)),
    _stated("weight", "Something seen: a weight", (_WEIGHT,), of_values(Stated, parse_weight)),
)
