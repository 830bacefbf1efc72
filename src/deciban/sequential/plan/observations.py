"""Checking observations, whether they come from Python or from a table."""

import math
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from deciban.core.errors import DecibanError, quoted
from deciban.core.names import find_name, list_names
from deciban.core.scale import Floats
from deciban.sequential.families.family import (
    BINARY,
    COUNTS,
    LARGEST,
    NUMBERS,
    Domain,
    Family,
)
from deciban.sequential.inputs import COVARIATE, DEVIATION, SHARE_COLUMN, TRIALS
from deciban.sequential.processes.process import Rows

Values = Iterable[Any]
"""A list, an array or a series, of numbers or words."""
Blame = Callable[[int, str, str, str | None], DecibanError]
"""Makes the error for a row, given the role of its column, what is wrong and the fix."""
PARTS = {"trials": "trials", "covariate": "covariates", "share": "shares", "deviation": "squares"}
"""The part of `Rows` that each further role fills."""


def blame_position(row: int, role: str, what: str, hint: str | None) -> DecibanError:
    place = f"observation {row + 1}"
    return DecibanError(what, hint=hint, field=place if role == "value" else f"{place}, {role}")


def refusal(domain: Domain, shown: object) -> tuple[str, str]:
    if shown is None or shown != shown:
        return "the value is missing", "fill it in, or remove the row"
    text = f"{shown:.15g}" if isinstance(shown, float) else str(shown)
    hint = "correct it, or check that the plan is for these data"
    if domain is BINARY and text.isdigit():
        hint += "; for counts out of several trials, add " + TRIALS.mention("COLUMN")
    return f"{quoted(text)} is not {domain.expected}", hint


def from_python(family: Family, values: Any, arms: Any = None, **extras: Any) -> Rows:
    """`extras` are named by their roles."""
    rows = Rows(
        _numbers(values, family.code, family.values, "value", bool(family.categories)),
        None if arms is None else _arms(family, arms),
        **{
            PARTS[role]: _numbers(given, lambda text: math.nan, NUMBERS, role)
            for role, given in extras.items()
            if given is not None
        },
    )
    for extra in rows[1:]:
        if extra is not None and len(extra) != rows.size:
            raise DecibanError("the lists differ in length", hint="give one of each for every row")
    return checked(family, rows, blame_position)


def arm_codes(family: Family) -> dict[Any, float]:
    """The arms by name, and by place unless the names are themselves numbers."""
    is_numbered = all(arm.isdecimal() for arm in family.arms)
    codes: dict[Any, float] = {arm: float(at) for at, arm in enumerate(family.arms)}
    return codes | {int(arm) if is_numbered else int(at): at for arm, at in codes.items()}


def _arms(family: Family, given: Any) -> Floats:
    def code(text: str) -> float:
        name = find_name(text, family.arms)
        return math.nan if name is None else family.arms.index(name)

    domain = Domain(0, len(family.arms) - 1, True, f"an arm: {list_names(family.arms, word='or')}")
    arms = _numbers(given, code, domain, "arm", all(arm.isdecimal() for arm in family.arms))
    _check_range(arms, domain, "arm", blame_position)
    return arms


def checked(family: Family, rows: Rows, blame: Blame) -> Rows:
    """Refuse the first value that the family cannot take. Means and their deviations, given in
    place of the squares, become sums."""
    _refuse_parts(family, rows)
    if rows.shares is not None:
        _check_range(rows.shares, Domain(0, 1, False, "a share from 0% to 100%"), "share", blame)
        is_filled = True if rows.trials is None else rows.trials > 0
        if (never := (rows.shares == 1 - np.asarray(rows.arms)) & is_filled).any():
            raise blame(
                int(never.argmax()),
                "share",
                "this share sends no units to this row's arm",
                "give B's share on every row",
            )
    if rows.covariates is not None:  # a unit that is new has no earlier value
        rows = rows._replace(covariates=np.where(np.isnan(rows.covariates), 0, rows.covariates))
        _check_range(np.asarray(rows.covariates), NUMBERS, "covariate", blame)
    if rows.trials is None or family.trials is None:
        _check_range(rows.values, family.values, "value", blame)
        return rows
    _check_range(rows.trials, family.trials, "trials", blame)
    if rows.squares is None:
        check_counts(family, rows.values, rows.trials, blame)
        return rows
    means = np.where(rows.trials > 0, rows.values, 0)
    deviations = np.where(rows.trials > 1, rows.squares, 0)
    _check_range(means, NUMBERS, "value", blame)
    _check_range(
        deviations, Domain(0, LARGEST, False, "a deviation of 0 or more"), "deviation", blame
    )
    squares = (rows.trials - 1) * deviations**2 + rows.trials * means**2
    return rows._replace(values=means * rows.trials, squares=squares)


def check_counts(family: Family, counts: Floats, trials: Floats, blame: Blame) -> None:
    _check_range(counts, COUNTS, "value", blame)
    excess = counts > trials if family.is_share else (counts > 0) & (trials == 0)
    if excess.any():
        row = int(excess.argmax())
        what = f"a count of {counts[row]:,.0f} cannot come from {trials[row]:,.0f} trials"
        raise blame(row, "value", what, "check that the two columns are not swapped")


def _refuse_parts(family: Family, rows: Rows) -> None:
    has_trials, has_deviations = rows.trials is not None, rows.squares is not None
    if has_trials and family.trials is None:
        raise TRIALS.error(
            f"the {family.name} family takes no trials", "give a row for each observation"
        )
    if has_deviations != (has_trials and family.has_deviations):
        if not family.has_deviations:
            raise DEVIATION.error(f"the {family.name} family takes no deviations", "leave it out")
        hint = "give both " + TRIALS.mention() + " and " + DEVIATION.mention()
        raise DEVIATION.error("a row that gives a mean needs its units and their deviation", hint)
    if rows.covariates is not None and (has_trials or not family.has_arms):
        raise COVARIATE.error(
            "only a test of arms with a row for each unit takes this", "leave it out"
        )
    if rows.shares is not None and len(family.arms) != 2:
        raise SHARE_COLUMN.error("only a test of two arms takes a changing share", "leave it out")


def _check_range(values: Floats, domain: Domain, role: str, blame: Blame) -> None:
    for start in range(0, len(values), 2**15):
        part = values[start : start + 2**15]
        if domain.whole and domain.high == 1:
            fine = (part == 0.0) | (part == 1.0)
        else:
            fine = (part >= domain.low) & (part <= domain.high)
            if domain.whole:
                fine &= part == np.floor(part)
        if np.count_nonzero(fine) < len(fine):
            row = start + int(fine.argmin())
            raise blame(row, role, *refusal(domain, float(values[row])))


def _numbers(
    given: Any, read: Callable[[str], float], domain: Domain, role: str, named: bool = False
) -> Floats:
    if not (hasattr(given, "__array__") or isinstance(given, str)) and isinstance(given, Iterable):
        given = list(given)
    try:
        array = np.array(given, copy=None, ndmin=1)
    except ValueError:  # an item is itself a list, and is refused below
        array = np.array(given, dtype=object)
    if array.ndim > 1:
        raise DecibanError("observations must be a flat list", field=role)
    if (is_numeric := array.dtype.kind in "biuf") and not named:
        return array.astype(float, copy=False)
    items, codes = (
        np.unique(array, return_inverse=True) if is_numeric else (array, np.arange(len(array)))
    )
    texts = [f"{item:.17g}" if isinstance(item, float) else str(item) for item in items.tolist()]
    known = {text: read(text) if named else _number_or(text, read) for text in set(texts)}
    numbers = np.array([known[text] for text in texts], float)[codes]
    for row in np.flatnonzero(np.isnan(numbers)).tolist():
        text = texts[codes[row]]
        if role != "covariate" or text not in _MISSING:
            raise blame_position(row, role, *refusal(domain, None if text in _MISSING else text))
    return np.asarray(numbers)


_MISSING = ("None", "nan", "<NA>", "")


def _number_or(text: str, read: Callable[[str], float]) -> float:
    try:
        return float(text)
    except ValueError:
        return read(text)
