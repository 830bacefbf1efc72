"""Rows that sum up several units: putting them in batches."""

from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np

from deciban.core.arrays import Integers, sum_by
from deciban.core.errors import DecibanError
from deciban.core.names import list_names
from deciban.core.scale import Floats
from deciban.sequential.processes.process import Rows
from deciban.sequential.watch.intake import Intake, Lot
from deciban.sequential.watch.order import Ordered, RowOrder, surveyed
from deciban.sequential.watch.running_totals import RunningTotals, look_cumulative
from deciban.tables import date_text


def summed(rows: Rows, groups: Integers, has_squares: bool) -> Rows:
    """A row for each group, which must hold one arm."""
    trials = np.ones(rows.size) if rows.trials is None else rows.trials
    units = sum_by(groups, trials)
    squares = rows.values**2 if rows.squares is None and has_squares else rows.squares
    total = Rows(sum_by(groups, rows.values), trials=units)
    if rows.arms is not None:
        total = total._replace(arms=sum_by(groups, rows.arms) / np.maximum(sum_by(groups, None), 1))
    if rows.shares is not None:
        total = total._replace(shares=sum_by(groups, rows.shares * trials) / np.maximum(units, 1))
    return total if squares is None else total._replace(squares=sum_by(groups, squares))


def in_periods(intake: Intake, totals: RunningTotals) -> Ordered:
    """A row for each arm in each period, in order of time. Segments are added together."""
    survey, lots = surveyed(intake)
    notes = survey.missing_days(intake)
    if not survey.values.n or _is_tidy(intake, survey):
        return Ordered(lots, notes)
    is_in_order = intake.is_timed and survey.is_in_order
    lots = _cut_between_periods(lots) if is_in_order else [Lot.joined(list(lots))]
    return Ordered(_tidied(intake, lots, totals, survey.latest, notes), notes)


def _is_tidy(intake: Intake, survey: RowOrder) -> bool:
    if not intake.family.has_arms:
        return survey.is_in_order and not survey.has_ties if intake.is_timed else not intake.period
    # A table too long to hold is judged by its first rows. Later ones out of turn are refused.
    is_long = not intake.period and survey.is_long
    return is_long and _take_turns(intake, intake.lot(next(intake.batches())))


def _take_turns(intake: Intake, lot: Lot) -> bool:
    arms, count = lot.rows.arm_places, max(len(intake.family.arms), 1)
    rounds = arms[: len(arms) // count * count].reshape(-1, count)
    return bool((np.sort(rounds) == np.arange(count)).all())


def _cut_between_periods(lots: Iterable[Lot]) -> Iterator[Lot]:
    """The same rows, in lots that hold the whole of each of their periods."""
    held = next(lots := iter(lots))
    for lot in lots:
        if cut := int(np.searchsorted(np.asarray(held.times), np.asarray(lot.times)[0])):
            yield held.pick(slice(cut))
        held = Lot.joined([held.pick(slice(cut, None)), lot])
    yield held


def _tidied(
    intake: Intake, lots: Iterable[Lot], totals: RunningTotals, latest: float, notes: list[str]
) -> Iterator[Lot]:
    """What was done to the rows is added to `notes`."""
    is_added, lacking = False, list[int]()
    for given in lots:
        lot = given if intake.is_timed else given._replace(times=_numbered(intake, given))
        if (keys := _period_keys(intake, lot)) is None:
            yield lot
            continue
        if lot.times is not None and (np.diff(keys) < 0).any():
            notes.append(f"The rows were put in order of {intake.period}.")
        order = np.argsort(keys, kind="stable")
        lot, keys = _with_segments_added(intake, lot.pick(order), keys[order], totals)
        is_added |= lot.rows.size < len(order)
        is_whole = np.bincount(keys)[keys] >= len(intake.family.arms)
        if given.times is None or given.times[-1] == latest:
            is_whole |= keys == keys[-1]  # the last period may wait for its other arms
        lacking += lot.places[~is_whole][: 50 - len(lacking)].tolist()
        if is_whole.any():
            yield lot.pick(is_whole)
    if is_added:
        same = "arm and period" if intake.family.has_arms else "period"
        notes.append(f"Rows for the same {same} were added together.")
    if lacking:
        labels = dict.fromkeys(_label(intake, place) for place in lacking)
        notes.append(f"Left out, for want of a row for each arm: {list_names(labels, 6)}.")


def _with_segments_added(
    intake: Intake, lot: Lot, keys: Integers, totals: RunningTotals
) -> tuple[Lot, Integers]:
    """One sample needs no adding up, unless its totals run on."""
    cells = keys * max(len(intake.family.arms), 1) + lot.rows.arm_places
    _, firsts, groups = np.unique(cells, return_index=True, return_inverse=True)
    if len(firsts) < len(keys):
        _refuse_copies(intake, lot, groups)
        rows = summed(lot.rows, groups, False)
        if intake.family.has_arms or totals.is_running or look_cumulative(rows):
            return lot.pick(firsts)._replace(rows=rows), keys[firsts]
    return lot, keys


def _codes(intake: Intake, column: str, lot: Lot) -> Integers:
    return intake.table.read([column]).categories(column, missing_words=False).codes[lot.places]


def _label(intake: Intake, place: int) -> str:
    if not intake.period:
        return f"row {place + 1}"
    return intake.cell(place, intake.period) or "a blank"


def first_period(intake: Intake, lot: Lot) -> str:
    if lot.times is not None:
        return date_text(float(lot.times[0])) if intake.has_dates else repr(float(lot.times[0]))
    is_labelled = intake.period and lot.rows.trials is not None
    return _label(intake, int(lot.places[0])) if is_labelled else ""


def _period_keys(intake: Intake, lot: Lot) -> Integers | None:
    """The number of each row's period; None if the arms just take turns."""
    arms, count = lot.rows.arm_places, max(len(intake.family.arms), 1)
    if lot.times is not None:
        return np.unique(lot.times, return_inverse=True)[1]
    if intake.period:
        return _by_label(_codes(intake, intake.period, lot), arms)
    if _take_turns(intake, lot):
        return None
    for column in intake.headings.others(intake.table):
        codes = _codes(intake, column, lot)
        if codes.any() and len(np.unique(codes * count + arms)) == count * (codes.max() + 1):
            return _by_label(codes, arms)
    # Rows that cannot be paired are added up, unless that would hide running totals.
    turns = np.zeros_like(arms)
    if look_cumulative(lot.rows):
        for arm in range(count):
            turns[arms == arm] = np.arange(np.count_nonzero(arms == arm))
    return turns


def _numbered(intake: Intake, lot: Lot) -> Floats | None:
    """The periods' numbers, unless they count on and then start again, as weeks do."""
    if not intake.period:
        return None
    try:
        numbers = intake.table.read([intake.period]).numbers(intake.period)[lot.places]
    except DecibanError:
        return None
    arms = lot.rows.arm_places
    steps = np.concatenate([np.diff(numbers[arms == arm]) for arm in np.unique(arms)])
    has_wrapped = (steps < 0).any() and np.sum(steps == 1) >= 0.6 * np.count_nonzero(steps)
    return None if has_wrapped or np.isnan(numbers).any() else numbers


def _by_label(labels: Integers, arms: Integers) -> Integers:
    """Periods in order of appearance. A label that comes back in its turn, as `Mon` does after a
    week, is another period. Among rows in no order it is the same one."""
    last: dict[int, int] = {}
    turns: Counter[tuple[int, int]] = Counter()
    periods, moves = [], set()
    for label, arm in zip(labels.tolist(), arms.tolist(), strict=True):
        if last.get(arm) != label:
            moves.add((last.get(arm), label))
            turns[arm, label], last[arm] = turns[arm, label] + 1, label
        periods.append((label, turns[arm, label]))
    if len(moves) > 1.5 * len(np.unique(labels)) + 1:
        periods = [(label, 1) for label, _ in periods]
    keys = {period: key for key, period in enumerate(dict.fromkeys(periods))}
    return np.array([keys[period] for period in periods])


def _refuse_copies(intake: Intake, lot: Lot, groups: Integers) -> None:
    """Rows of one period that agree in every cell, with counts too large to agree by chance."""
    if not intake.period or not intake.family.has_arms or lot.rows.trials is None:
        return
    cells = np.column_stack(
        [groups, lot.rows.matrix(), *([] if lot.marks is None else [lot.marks])]
    )
    is_copy = np.ones(len(cells), bool)
    is_copy[np.unique(cells, axis=0, return_index=True)[1]] = False
    if (is_copy := is_copy & (lot.rows.trials >= 30)).any():
        what = "this row repeats an earlier one, and would be counted twice"
        raise intake.blame(lot)(int(is_copy.argmax()), "value", what, "remove one of them")
