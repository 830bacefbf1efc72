"""What a plan is made from, and how a table is watched."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Any

from deciban.core.errors import DecibanError
from deciban.core.inputs import Input, read_pairs
from deciban.core.names import match_name
from deciban.core.notation import (
    parse_amount,
    parse_count,
    parse_db,
    parse_prior,
    parse_probability,
)
from deciban.core.scale import DB_PER_NAT

Headed = str | Sequence[str] | Mapping[str, str]
"""The name of a column, or of one for each arm."""


def _odds_db(value: object) -> float:
    chance = parse_prior(value)
    if not abs(chance.logit) < 1e5:
        hint = "stay between 0% and 100%"
        raise DecibanError("no evidence reaches or moves certainty", hint=hint)
    return chance.logit * DB_PER_NAT


def _range(value: object) -> tuple[float, float]:
    text = value.strip(" []()") if isinstance(value, str) else ""
    ends = list(value) if isinstance(value, tuple | list) else []
    for mark in (r"to|\.\.|:|;|–", r", +", r" +", r",", r"(?<=[0-9])-"):
        if len(ends) != 2:
            ends = re.split(mark, text)
    if len(ends) != 2:
        raise DecibanError("a range has two ends", hint="write it like '0 to 500'")
    return parse_amount(ends[0]), parse_amount(ends[1])


def _arms(value: str | Iterable[object]) -> tuple[str, ...]:
    names = value.split(",") if isinstance(value, str) else value
    return tuple(str(name).strip() for name in names)


def _choice(choices: Collection[str]) -> Callable[[object], str]:
    return lambda value: match_name(str(value), choices, "choice")


def _per_arm(value: Headed) -> str | dict[str, str] | None:
    """One column, or a column for each arm."""
    given = [value] if isinstance(value, str | int) else value
    if isinstance(given, Mapping) or len(given) > 1:
        return {arm: str(column) for arm, column in read_pairs(given)}
    return next((str(column) for column in given), None)


H0 = Input(
    "h0", "If nothing has changed", "The rate, mean or shares if nothing has changed.", str, "X"
)
H1 = Input(
    "h1",
    "The change to detect",
    "The smallest change that matters. Leave it out to look for any.",
    str,
    "X",
)
SIGMA = Input("sigma", "Standard deviation", "How much one observation varies.", parse_amount, "S")
RANGE = Input("range", "Range", "The least and most that a value can be.", _range, "'A to B'")
SHARE = Input(
    "share", "Share sent to B", "B's share of the units. Default 50%.", parse_probability, "P"
)
ARMS = Input(
    "arms", "Arms", "Their names, control first. Each is compared with the control.", _arms, "A,B,C"
)
MARGIN = Input(
    "margin",
    "Acceptable loss",
    "Show that B is not lower than A by this much, instead of looking for a winner.",
    parse_amount,
    "X",
)
MODEL: tuple[Input[Any], ...] = (H0, H1, SIGMA, RANGE, SHARE, ARMS, MARGIN)
"""Each family takes some of these, and gives h0 and h1 a parser of its own."""

SPENDINGS = ("obrien-fleming", "pocock")
ALPHA = Input(
    "alpha",
    "False alarms",
    "The chance of finding a change that is not there. Default 5%.",
    parse_probability,
    "P",
)
BETA = Input(
    "beta",
    "Misses",
    "The chance of missing the stated change. Default 20%; a test of arms ends for no "
    "difference only if this is given.",
    parse_probability,
    "P",
)
UPPER = Input(
    "upper",
    "Stop for a change at",
    "Instead of error rates, the weight that shows a change: 20 db is 100 to 1.",
    parse_db,
    "DB",
)
LOWER = Input("lower", "Stop for no change at", "The weight that shows none.", parse_db, "DB")
PRIOR = Input(
    "prior",
    "Chance of the change, at first",
    "How likely the change is before any data.",
    _odds_db,
    "P",
)
POSTERIOR = Input(
    "posterior",
    "Stop when this sure",
    "From the prior, stop once this sure of either.",
    _odds_db,
    "P",
)
CLOSED = Input("closed", "Barriers that meet", "Barriers that meet, for the best worst case.", bool)
MAX_N = Input("max_n", "Most observations", "The test ends here at the latest.", parse_count, "N")
LOOKS = Input(
    "looks",
    "Planned looks",
    "Look only this many times, evenly spaced, as in a clinical trial.",
    parse_count,
    "K",
)
SPENDING = Input(
    "spending",
    "How early looks are judged",
    "obrien-fleming, the default, is strict at first; pocock is much the same at every look.",
    _choice(SPENDINGS),
    "NAME",
)
CHANGE = Input(
    "change",
    "Observations between false alarms",
    "Watch for a change that may come at any time, with this mean run between false alarms.",
    parse_amount,
    "RUN",
)
STOPPING: tuple[Input[Any], ...] = (
    ALPHA,
    BETA,
    UPPER,
    LOWER,
    PRIOR,
    POSTERIOR,
    CLOSED,
    MAX_N,
    LOOKS,
    SPENDING,
    CHANGE,
)
OUTPUT = Input(
    "path",
    "Plan",
    "Save the plan, to watch it later.",
    str,
    "FILE",
    option="output",
    file="written",
)

REPEAT_RULES = ("first", "all")
COLUMN = Input(
    "column",
    "Column of observations",
    "The observations. If each arm has a column, name each: A=x, then B=y.",
    _per_arm,
    "COLUMN",
    repeats=True,
)
ARM = Input("arm", "Column of arms", "Each unit's arm.", str, "COLUMN")
CONTROL = Input("control", "Label of arm A", "Which label is the control.", str, "LABEL")
TRIALS = Input(
    "trials",
    "Column of trials",
    "If a row sums up several units: how many, or the exposure.",
    _per_arm,
    "COLUMN",
    repeats=True,
)
DEVIATION = Input(
    "deviation",
    "Column of deviations",
    "If a row gives a mean: the standard deviation of its units.",
    _per_arm,
    "COLUMN",
    repeats=True,
)
COVARIATE = Input(
    "covariate",
    "Column from before the test",
    "A number that predicts the outcome, such as earlier spending. It shortens the test.",
    str,
    "COLUMN",
)
SHARE_COLUMN = Input(
    "share_column",
    "Column of B's share",
    "If traffic ramps up: B's share when each row was assigned.",
    str,
    "COLUMN",
)
DATE = Input(
    "date",
    "Column of dates",
    "The dates or times that order the rows. Usually found.",
    str,
    "COLUMN",
)
ID = Input(
    "id",
    "Column of ids",
    "Names each unit, so that none counts twice. Usually found.",
    str,
    "COLUMN",
)
REPEATS = Input(
    "repeats",
    "Units that return",
    "Instead of refusing them, count the first row of each, or all rows as independent.",
    _choice(REPEAT_RULES),
    "first|all",
)
RUNNING_TOTALS = Input(
    "running_totals", "Running totals", "Each count includes all the earlier ones.", bool
)
OWN_COUNTS = Input(
    "own_counts",
    "Each row's own counts",
    "The counts are not running totals, though they rise.",
    bool,
)
BLANK_IS_ZERO = Input(
    "blank_is_zero", "Blanks count as 0", "A blank observation means none, as for no sale.", bool
)
LAYOUT: tuple[Input[Any], ...] = (
    COLUMN,
    ARM,
    CONTROL,
    TRIALS,
    DEVIATION,
    COVARIATE,
    SHARE_COLUMN,
    DATE,
    ID,
    REPEATS,
    RUNNING_TOTALS,
    OWN_COUNTS,
    BLANK_IS_ZERO,
)
STATE = Input("state", "State", "Carry the test on across runs.", str, "FILE", file="written")
APPEND = Input("append", "New rows only", "The data hold only rows that the state lacks.", bool)
LOOK_NOW = Input(
    "look_now", "Look now", "In a trial with planned looks, take one after these data.", bool
)
PAST_FUTILITY = Input(
    "past_futility",
    "Carry on past futility",
    "In a trial with planned looks, do not stop early for want of an effect.",
    bool,
)
