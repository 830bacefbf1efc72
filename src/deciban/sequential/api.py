"""Making a plan, and running it over a table."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from typing import Unpack

from msgspec import UNSET

from deciban.core.errors import located
from deciban.core.files import PathLike
from deciban.core.notation import Written
from deciban.core.progress import Progress
from deciban.sequential.exact.walk import Truth
from deciban.sequential.inputs import (
    APPEND,
    COLUMN,
    DEVIATION,
    LOOK_NOW,
    OWN_COUNTS,
    PRIOR,
    REPEATS,
    RUNNING_TOTALS,
    STATE,
    TRIALS,
    Headed,
)
from deciban.sequential.plan.making import check_prior, make_rule, rule_of
from deciban.sequential.results import Monitor, Outcome, Plan
from deciban.sequential.terms import PLAN_FILE
from deciban.tables.inputs import Reading, TableLike


def plan(
    family: str,
    h0: Truth | None = None,
    h1: Truth | None = None,
    *,
    alpha: Written | None = None,
    beta: Written | None = None,
    upper: Written | None = None,
    lower: Written | None = None,
    prior: Written | None = None,
    posterior: Written | None = None,
    closed: bool = False,
    max_n: Written | None = None,
    sigma: Written | None = None,
    range: tuple[Written, Written] | str | None = None,
    share: Written | None = None,
    arms: Sequence[str] | str | None = None,
    margin: Written | None = None,
    looks: Written | None = None,
    spending: str | None = None,
    change: Written | None = None,
) -> Plan:
    """A test that stops as soon as the evidence is decisive. Any value may be text.

    Args:
        family: the kind of observation, a name in `deciban.sequential.FAMILIES`.
        h0: the rate, mean or shares if nothing has changed; for arms, that of A.
        h1: the change to detect. Without it, the test looks for any change.
        alpha: the chance of a false alarm, 5% by default.
        beta: the chance of missing h1, 20% by default. A test of arms can end for no difference
            only if it is given.
        upper: instead of error rates, the decibans that decide for h1.
        lower: and those that decide for h0.
        prior: the probability of h1 at first.
        posterior: with a prior, stop once this sure of either hypothesis.
        closed: barriers that meet, for the best worst case.
        max_n: the most observations.
        sigma: the standard deviation of one observation.
        range: the least and most that a value can be.
        share: B's share of the units.
        arms: the names of the arms, control first. Each is compared with the control.
        margin: show that B is not lower than A by this much.
        looks: look only this many times, as in a group sequential trial.
        spending: with looks, `obrien-fleming` (the default) or `pocock`.
        change: watch for h1 to begin at any time, with this mean run between false alarms.
    """
    return Plan(make_rule(family, locals()))


def load_plan(source: PathLike | bytes) -> Plan:
    """A plan from `source`: its file, or the file's bytes."""
    if isinstance(source, bytes):
        return Plan(rule_of(PLAN_FILE.loads(source)))
    with located(file=source):
        return Plan(rule_of(PLAN_FILE.load(source)))


def watch(
    plan: Plan | PathLike,
    data: TableLike | None = None,
    *,
    column: Headed | None = None,
    arm: str | None = None,
    control: str | None = None,
    trials: Headed | None = None,
    deviation: Headed | None = None,
    covariate: str | None = None,
    share_column: str | None = None,
    date: str | None = None,
    id: str | None = None,
    repeats: str | None = None,
    running_totals: bool = False,
    own_counts: bool = False,
    blank_is_zero: bool = False,
    prior: Written | None = None,
    state: PathLike | None = None,
    append: bool = False,
    look_now: bool = False,
    past_futility: bool = False,
    progress: Progress | None = None,
    live: Callable[[Monitor], None] | None = None,
    **reading: Unpack[Reading],
) -> Outcome:
    """Run a plan over the rows of a table, or over lines as they arrive.

    Args:
        plan: a plan, or its file.
        data: a table, `"-"` for a pipe, or None to see where a state stands.
        column: the column of observations, where there is a choice; or one for each arm, as
            `{"A": "x", "B": "y"}`.
        arm: the column of arms.
        control: the label of arm A.
        trials: the column of trials or exposure, if each row is a count or a mean.
        deviation: the column of standard deviations, if each row is a mean.
        covariate: a column from before the test that predicts the outcome.
        share_column: the column of B's share when each row was assigned.
        date: the column that orders the rows, if its name does not show it.
        id: the column that names each unit, if its name does not show it.
        repeats: for units that return, `first` or `all`. By default they are refused.
        running_totals: each count includes the earlier ones.
        own_counts: the counts are not running totals, though they rise.
        blank_is_zero: a blank observation means none, as for no sale.
        prior: the probability of h1 at first.
        state: a file that carries the test on. `data` must begin with the rows counted so far.
        append: `data` holds only new rows.
        look_now: in a trial with planned looks, take one after these data.
        past_futility: in such a trial, do not stop early for want of an effect.
        progress: told how much has been read.
        live: sees the monitor after each batch.
        reading: as for `open_table`.
    """
    # The table reader is slow to import, and a plan has no need of it.
    from deciban.sequential.watch.headings import ColumnRoles
    from deciban.sequential.watch.run import Pass
    from deciban.sequential.watch.state import Counting, locked

    plan = plan if isinstance(plan, Plan) else load_plan(plan)
    check_prior(plan.terms, plan.rule.family, prior_db := PRIOR.read_optional(prior))
    if append and not state:
        raise APPEND.error("there is nothing to append to", "add " + STATE.mention("FILE"))
    if look_now and not state:
        raise LOOK_NOW.error("the next look must know of it", "add " + STATE.mention("FILE"))
    if running_totals and own_counts:
        raise OWN_COUNTS.error("this contradicts " + RUNNING_TOTALS.mention(), "leave one out")
    headings = ColumnRoles(
        COLUMN.read_optional(column),
        arm or None,
        TRIALS.read_optional(trials),
        id or None,
        DEVIATION.read_optional(deviation),
        *(name or None for name in (covariate, share_column, date)),
    )
    is_running = running_totals or (False if own_counts else None)
    counting = Counting(
        REPEATS.read_optional(repeats), is_running, blank_is_zero=blank_is_zero or UNSET
    )
    monitor = plan.watch(past_futility=past_futility)
    with locked(state) if state and (data is not None or look_now) else nullcontext():
        run = Pass(monitor, state, headings, control, counting)
        for done in run.count(data, append, reading):
            if progress:
                progress(done, "Watching")
            if live:
                live(monitor)
        if look_now:
            run.look_now()
    return run.standing(Outcome, plan.terms.prior_db if prior_db is None else prior_db)
