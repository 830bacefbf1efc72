"""Telling running totals from counts that merely rise, and undoing them."""

import itertools
import math
import re
from collections.abc import Sequence

import numpy as np

from deciban.core.errors import quoted
from deciban.core.names import list_names
from deciban.core.scale import Floats
from deciban.sequential.families.family import COUNTS, Family
from deciban.sequential.inputs import OWN_COUNTS, RUNNING_TOTALS
from deciban.sequential.plan.observations import Blame
from deciban.sequential.processes.process import Rows
from deciban.sequential.watch.headings import names_in
from deciban.sequential.watch.intake import Intake
from deciban.sequential.watch.state import Counting
from deciban.tables.ids import words_of

FEWEST_RISING, SURELY_RISING = 3, 7
"""Periods: to suspect running totals that grow as such totals do, and however they grow."""
ACQUITTING = math.log(1000)
"""The weight that shows rising counts to be each period's own."""
SECOND_STEP, HINTED_STEP = 0.3, 0.05
"""The growth from which two periods alone could be either; and where a heading hints at totals."""
SAYS_RUNNING = re.compile(
    r"\b(cum|cume|cumsum|(ac?)?[ck]umul\w*|running (total|sum|count)s?|to ?date|so far|[wmqy]td)\b"
)
HINTS_RUNNING = re.compile(r"\b(totals?|overall|running|as ?of|through|until|up to)\b")
SAYS_OWN = re.compile(r"\b(hourly|daily|weekly|monthly|per (hour|day|week|month))\b")
EITHER = (
    "if each includes the earlier ones, add "
    + RUNNING_TOTALS.mention()
    + "; if not, add "
    + OWN_COUNTS.mention()
)


def look_cumulative(rows: Rows, second_step: float = SECOND_STEP) -> bool:
    arms = _by_arm(rows)
    rise = all(_rises_like_a_total(arm, second_step) for arm in arms)
    return rise and _weight_for_own_counts(arms) < ACQUITTING


def _says(words: re.Pattern[str], heading: str) -> bool:
    return words.search(" ".join(words_of(heading))) is not None


def _by_arm(rows: Rows) -> list[Rows]:
    return [rows.pick(rows.arm_places == arm) for arm in np.unique(rows.arm_places)]


def _level(rows: Rows) -> Floats:
    """What a running total would never let fall."""
    return rows.values if rows.trials is None else rows.trials


def _rises_like_a_total(arm: Rows, second_step: float) -> bool:
    level = _level(arm)
    steps, fewest = np.diff(level), 2
    if arm.trials is None:  # small counts often rise by chance
        fewest = FEWEST_RISING if second_step <= HINTED_STEP else SURELY_RISING
    if arm.size < fewest or (steps < 0).any() or np.mean(steps > 0) <= 0.5:
        return False
    if arm.squares is None and np.mean(np.diff(arm.values) >= 0) < 0.8:
        return False
    if arm.size == 2:
        return bool(steps[0] >= second_step * level[0] > 0)
    # The kth step of a running total is about a kth of it. Busier days grow by much less.
    paces = np.sort(steps * np.arange(2, arm.size + 1) / np.maximum(level[1:], 1e-300))
    return arm.size >= SURELY_RISING or bool(paces[(len(paces) - 1) // 2] >= 0.25)


def _weight_for_own_counts(arms: Sequence[Rows]) -> float:
    """Each period's own rate and split vary afresh, while those of a running total hardly move."""
    if arms[0].trials is None:
        return 0.0
    series = [(arm.values, _level(arm)) for arm in arms if arm.squares is None]
    periods = min(arm.size for arm in arms)
    first, *others = (_level(arm)[:periods] for arm in arms)
    series += [(units, first + units) for units in others]
    return sum(
        _likelihood(counts, trials) - _likelihood(*np.diff([counts, trials], prepend=0))
        for counts, trials in series
    )


def _likelihood(counts: Floats, trials: Floats) -> float:
    """Of counts that are normal about one rate, and vary at least as much as chance makes them."""
    trials = np.maximum(trials, max(trials.max(), 1) * 1e-9)
    rate = counts.sum() / trials.sum()
    scatter = float(np.mean((counts - rate * trials) ** 2 / trials))
    variance = max(scatter, rate * (1 - rate), 1e-12)
    return -float(np.log(variance * trials).sum() + len(counts) * scatter / variance) / 2


class RunningTotals:
    """Gives each row's own counts. `recent` holds the rows that the next ones are compared with."""

    def __init__(self, family: Family, counting: Counting) -> None:
        self.family, self.recent, self.is_running = family, counting.recent, counting.running_totals
        """None until someone has said, or the counts have ruled it out."""
        self.second_step, self.is_headed = SECOND_STEP, False

    def read_headings(self, intake: Intake, is_new: bool) -> list[str]:
        """Heed what the headings say, and give any note on it."""
        roles, counts = intake.headings, names_in(intake.headings.trials)
        if not (counts or self.family.values is COUNTS) or self.is_running is not None:
            return []
        if not self.family.has_deviations:
            counts += names_in(roles.value)
        said = [name for name in counts if _says(SAYS_RUNNING, name)]
        if said and is_new and not intake.id:
            if said != counts:
                what = f"{quoted(said[0])} seems to hold running totals, but other counts may not"
                raise intake.table.error(what, "name columns of one kind; " + EITHER)
            self.is_running = self.is_headed = True
            return [f"Read as running totals: {list_names(said)}."]
        if any(_says(SAYS_OWN, name) for name in counts):
            self.second_step = math.inf
        elif any(_says(HINTS_RUNNING, name) for name in [*counts, intake.period or ""]):
            self.second_step = HINTED_STEP
        return []

    def own(self, rows: Rows, blame: Blame) -> Rows:
        is_count = rows.trials is not None or (
            self.family.values is COUNTS and not self.family.terms.change
        )
        if not rows.size or self.is_running is False or not (is_count or self.is_running):
            return rows
        table = rows.matrix()
        every = rows.like(np.vstack([np.reshape(self.recent, (-1, table.shape[1])), table]))
        if self.is_running:
            return self._differences(every, rows.size, blame)
        if look_cumulative(every, self.second_step):
            what = "the counts rise from each period to the next, as running totals do"
            raise blame(rows.size - 1, "value", what, EITHER)
        levels = map(_level, _by_arm(every))
        if any(len(level) > SURELY_RISING or (np.diff(level) < 0).any() for level in levels):
            self.is_running, self.recent = False, ()
        else:
            self.recent = tuple(every.matrix().ravel().tolist())
        return rows

    def _differences(self, every: Rows, new: int, blame: Blame) -> Rows:
        arms, own = every.arm_places, every.like(every.matrix())
        places = [np.flatnonzero(arms == arm) for arm in np.unique(arms)]
        for part, at in itertools.product((own.values, own.trials, own.squares), places):
            if part is not None:
                part[at] = np.diff(part[at], prepend=0)
        self.recent = tuple(every.matrix()[[at[-1] for at in places]].ravel().tolist())
        own = own.part(own.size - new)
        is_wrong = np.zeros(new, bool) if own.trials is None else own.trials < 0
        if self.family.values.whole:
            is_wrong |= own.values < 0
        if self.family.is_share and own.trials is not None:
            is_wrong |= own.values > own.trials
        if is_wrong.any():
            what = "as a running total this falls, or gains more successes than trials"
            hint = "count each unit in the period that it arrived, once its outcome is known"
            if self.is_headed:
                hint += "; if these are no running totals, add " + OWN_COUNTS.mention()
            raise blame(int(is_wrong.argmax()), "value", what, hint)
        return own
