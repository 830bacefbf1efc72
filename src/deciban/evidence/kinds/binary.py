"""Tests that are positive or negative."""

from collections.abc import Sequence
from functools import partial

from deciban.core.names import list_names
from deciban.core.notation import Chance, parse_chance, parse_count, parse_ratio
from deciban.evidence.cursor import Field, read_each
from deciban.evidence.declaration import FindingKind, Key, of_values
from deciban.evidence.given_ratios import RatioPair
from deciban.evidence.likelihoods import BINARY, Evidence, Tabulated, counted
from deciban.evidence.proportions import Proportions

_HOW_OFTEN = "When “%s” is true, how often the result is %s"
_RATIO = "How many times as likely %s is if “{first}” than if “{second}”"

_rate = partial(Key, parse=parse_chance, scale="chance")
_SENSITIVITY = _rate(
    "sensitivity",
    "Of those who have the condition, the share who test positive.",
    label="Sensitivity",
    help=_HOW_OFTEN % ("{first}", "{positive}"),
    example="90%",
    said="sensitivity",
)
_SPECIFICITY = _rate(
    "specificity",
    "Of those without the condition, the share who test negative.",
    label="Specificity",
    help=_HOW_OFTEN % ("{second}", "{negative}"),
    example="19 of 20",
    said="specificity",
)
_FALSE_POSITIVE_RATE = _rate(
    "false_positive_rate",
    "Of those without the condition, the share who test positive.",
    label="False alarm rate",
    help=_HOW_OFTEN % ("{second}", "{positive}"),
    example="5%",
    said="false positive rate",
)
_RATIOS = tuple(
    Key(
        f"lr_{result}",
        f"The likelihood ratio of a {result} result.",
        label=f"Ratio if {result} (LR{sign})",
        help=_RATIO % f"a {result}",
        example=example,
        scale="ratio",
        said=f"{result} ratio",
    )
    for result, sign, example in (("positive", "+", "8.7"), ("negative", "−", "0.2"))
)
_CELLS = (
    Key("tp", "Had the condition, and tested positive."),
    Key("fn", "Had the condition, but tested negative."),
    Key("fp", "Did not have the condition, but tested positive."),
    Key("tn", "Did not have the condition, and tested negative."),
)
_COUNTS = Key("counts", "A study's two-by-two table.", "parts", parts=_CELLS, scale="tally")


def _binary(sensitivity: Chance, false_positive_rate: Chance) -> Evidence:
    columns = [Proportions.of_chance(sensitivity), Proportions.of_chance(false_positive_rate)]
    return Tabulated(BINARY, columns, ("sensitivity", "specificity"))


def _with_specificity(sensitivity: Chance, specificity: Chance) -> Evidence:
    return _binary(sensitivity, specificity.complement())


def _counts(fields: Sequence[Field], hypotheses: Sequence[str]) -> Evidence:
    names, example = [cell.name for cell in _CELLS], "{tp: 40, fn: 11, fp: 21, tn: 212}"
    keys = fields[0].keys(names, example)
    cells = dict(zip(keys, read_each(keys.values(), parse_count), strict=True))
    if missing := [key for key in names if key not in cells]:
        raise fields[0].report(f"there is no {list_names(missing)}", f"write it like {example}")
    rows = [[cells["tp"], cells["fp"]], [cells["fn"], cells["tn"]]]
    columns = counted(fields[0], BINARY, rows, hypotheses).columns
    return Tabulated(BINARY, columns, ("sensitivity", "specificity"))


_test = partial(FindingKind, result="binary", needs_two_hypotheses=True)
KINDS = (
    _test(
        "test",
        "A test: sensitivity and specificity",
        (_SENSITIVITY, _SPECIFICITY),
        of_values(_with_specificity, parse_chance),
    ),
    _test(
        "rate",
        "A test: sensitivity and false alarms",
        (_SENSITIVITY, _FALSE_POSITIVE_RATE),
        of_values(_binary, parse_chance),
    ),
    _test("counts", "A test: a study’s 2×2 table", (_COUNTS,), _counts),
    _test("ratios", "A test: two likelihood ratios", _RATIOS, of_values(RatioPair, parse_ratio)),
)
