"""Revenue tests beside ville and GrowthBook's formula, and planned looks beside gsDesign and rpact.

The R packages are skipped unless `Rscript`, or the program that RSCRIPT names, can load them.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
import ville
from harness import DECIBAN, best_time, faster, heading, memory, row, run_process, seconds, verdict

import deciban

DESIGNS = {
    "gsDesign": "gsDesign::gsDesign(k=5, test.type=4, alpha=0.025, beta=0.1, "
    "sfu=gsDesign::sfLDOF, sfl=gsDesign::sfLDOF)",
    "rpact": "rpact::getDesignCharacteristics(rpact::getDesignGroupSequential(kMax=5, alpha=0.025, "
    "beta=0.1, typeOfDesign='asOF', typeBetaSpending='bsOF', bindingFutility=FALSE))",
}


def revenue(rng, users, share=0.5, lift=0.0, spread=1.2):
    in_b = rng.random(users) < share
    bought = rng.random(users) < 0.08 * (1 + lift * in_b)
    return in_b.astype(float), bought * rng.lognormal(3, spread, users)


def speed(rng):
    heading("Revenue, and planned looks")
    for users, share, target in [
        (10**6, 0.5, 2),
        (10**6, 0.1, None),
        (10**5, 0.5, None),
        (10**4, 0.5, None),
    ]:
        time_revenue(*revenue(rng, users, share), share, target)
    time_updates(*revenue(rng, 20_000))
    time_export(rng)
    time_counts(rng)
    ours = best_time(
        lambda: deciban.plan("normal", 0, 0.1, sigma=1, looks=5, alpha=0.025, beta=0.1).data()
    )
    for name, call in DESIGNS.items():
        if theirs := r_seconds(call):
            faster("a design of five looks with futility", ours, name, theirs, 2)
        else:
            row("a design of five looks with futility", seconds(ours), f"{name} is not installed")


def time_revenue(arms, values, share, target):
    plan = deciban.plan("two-means", share=share, upper=200)
    ours = best_time(lambda: plan.watch().extend(arms, values))
    theirs = best_time(lambda: ville.AsymptoticABTest(propensity=share).fit(values, arms))
    faster(f"`extend`, {len(arms):,} users, {share:.0%} in B", ours, "ville", theirs, target)


def time_updates(arms, values):
    plan = deciban.plan("two-means", upper=200)
    users = list(zip(arms.astype(int).tolist(), values.tolist(), strict=True))

    def one_by_one():
        monitor = plan.watch()
        for arm, value in users:
            monitor.update(arm, value)

    row("`update`, one user", seconds(best_time(one_by_one) / len(users)))


def time_export(rng, users=10**6):
    arms, values = revenue(rng, users)
    times = np.datetime64("2026-03-01", "ms") + 1000 * np.sort(rng.integers(0, 2 * 10**6, users))
    ids = rng.permutation(users)
    table = {"user_id": ids, "time": times, "arm": arms.astype(int), "spent": values.round(2)}
    export = pl.DataFrame(table).write_csv(datetime_format="%Y-%m-%d %H:%M:%S").encode()
    plan = deciban.plan("two-means", upper=200)
    taken = best_time(lambda: deciban.watch(plan, export))
    row(f"`watch`, {users:,} CSV rows with ids and times", seconds(taken))


def time_counts(rng):
    """Counts for each arm and minute: a day of them, and then more than are ever held at once."""
    with tempfile.TemporaryDirectory() as folder:
        deciban.plan("two-arm", 0.1, 0.12, upper=1e5, lower=-1e6).save(Path(folder, "p.json"))
        for minutes in (1440, 250_000, 2_500_000):
            visitors = rng.poisson(40, 2 * minutes)
            times = np.datetime64("2026-03-01", "ms") + 60_000 * np.arange(minutes).repeat(2)
            table = {"time": times, "arm": np.tile([0, 1], minutes), "visitors": visitors}
            pl.DataFrame(table | {"orders": rng.binomial(visitors, 0.1)}).write_csv(
                f"{folder}/x.csv"
            )
            command = [DECIBAN, "watch", "p.json", "x.csv", "--trials", "visitors"]
            memory(f"`watch`, {2 * minutes:,} rows of counts", *run_process(command, folder))


def r_seconds(call):
    """The best of five rounds, within R and after a first call."""
    if not (program := shutil.which(os.environ.get("RSCRIPT", "Rscript"))):
        return None
    timing = "cat(min(replicate(5, system.time(for (i in 1:5) f())[['elapsed']])) / 5)"
    script = f"f <- function() {call}; invisible(f()); {timing}"
    done = subprocess.run([program, "-e", script], capture_output=True, text=True, check=False)
    return None if done.returncode else float(done.stdout.split()[-1])


def asymptotic_stop(arms, values, tuned_for=5000):
    """Where the sequence of Waudby-Smith and others stops, tuned as GrowthBook's is, or None."""
    members = np.array([1 - arms, arms])
    sizes = np.maximum(members.cumsum(axis=1), 1)
    means = (members * values).cumsum(axis=1) / sizes
    errors = ((members * values**2).cumsum(axis=1) / sizes - means**2) / sizes
    growth = sizes.sum(axis=0) * (np.log(400) + np.log1p(np.log(400))) / tuned_for
    limit = errors.sum(axis=0) * (1 + 1 / growth) * np.log(400 * (1 + growth))
    stops = np.flatnonzero((sizes.min(axis=0) > 100) & ((means[1] - means[0]) ** 2 > limit))
    return int(stops[0]) + 1 if len(stops) else None


def watched(plan, *columns):
    monitor = plan.watch()
    monitor.extend(*columns)
    return monitor


def error_rates(rng):
    heading("False alarms, and users needed")
    plan, alarms = deciban.plan("two-means", share=0.1), []
    for _ in range(2000):
        data = revenue(rng, 20_000, 0.1, spread=1.8)
        alarms.append((watched(plan, *data).verdict == "h1", asymptotic_stop(*data) is not None))
    ours, theirs = np.mean(alarms, axis=0)
    met = verdict("at most 5%", ours <= 0.05)
    row("false alarms, revenue at 90/10", f"{ours:.1%}", f"GrowthBook's {theirs:.1%}", target=met)

    plan, lengths = deciban.plan("two-means", 3.3, 3.96, sigma=24), []
    for _ in range(500):
        data = revenue(rng, 250_000, lift=0.2)
        lengths.append((watched(plan, *data).n, asymptotic_stop(*data) or 250_000))
    ours, theirs = np.mean(lengths, axis=0)
    met = verdict("no more", ours <= theirs)
    row("users for 20% more revenue", f"{ours:,.0f}", f"GrowthBook's {theirs:,.0f}", target=met)

    plan = deciban.plan("two-arm", 0.1, 0.12, beta=0.2)
    for lift in (0, 0.02):
        arms = (rng.random(40_000) < 0.5 for _ in range(4000))
        tests = [watched(plan, b, rng.random(len(b)) < 0.1 + lift * b) for b in arms]
        users, won = np.mean([(one.n, one.verdict == "h1") for one in tests], axis=0)
        task, met = (
            f"users for 10% against {0.1 + lift:.0%}, {won:.1%} winners",
            users <= 0.72 * 7682,
        )
        row(
            task, f"{users:,.0f}", "fixed size 7,682", f"{users / 7682:.2f}×", verdict("0.72×", met)
        )


if __name__ == "__main__":
    for part in (speed, error_rates):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part(np.random.default_rng(0))
