"""Sequential tests beside ville and sequential-analysis, then error rates by simulation."""

import math
import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
import ville
from harness import (
    DECIBAN,
    best_time,
    faster,
    heading,
    memory,
    row,
    run_process,
    seconds,
    verdict,
)
from sequential_analysis import design
from sequential_analysis import procedures as peer

import deciban

PEER = "sequential-analysis"
rng = np.random.default_rng(0)


def users(n, lift=0.0, share=0.5, rate=0.1):
    arms = (rng.random(n) < share).astype(float)
    return arms, (rng.random(n) < rate + lift * arms).astype(float)


def beside_ville():
    heading("Running weights and intervals")
    for label, rate, n in [
        ("a million tosses", 0.5, 10**6),
        ("a million trials at 1 in 10,000", 1e-4, 10**6),
        ("1,000 tosses", 0.5, 1000),
    ]:
        tosses, plan = (rng.random(n) < rate).astype(float), deciban.plan("bernoulli", rate)
        targets = (4, 50) if label == "a million tosses" else (None, None)
        for name, ours, theirs, target in zip(
            ("path", "intervals"),
            (plan.path, plan.intervals),
            (ville.BernoulliTest(rate).fit, ville.BernoulliCS().fit),
            targets,
            strict=True,
        ):
            faster(
                f"`{name}`, {label}", timed(ours, tosses), "ville", timed(theirs, tosses), target
            )
    values, plan = rng.beta(1, 9, 10**6), deciban.plan("mean", 0.1, range=(0, 1))
    theirs = timed(ville.BettingTest(0.1).fit, values)
    faster("`path`, a million bounded values", timed(plan.path, values), "ville", theirs, 2)
    many = np.tile(values, 10)
    row("`path`, ten million bounded values", seconds(timed(plan.path, many)))
    some = values[:100_000]
    theirs = timed(ville.BettingCS().fit, some)
    faster("`intervals`, 100,000 bounded values", timed(plan.intervals, some), "ville", theirs)
    arms, outcomes = users(100_000)
    ours = timed(deciban.plan("two-arm").intervals, arms, outcomes)
    theirs = timed(ville.BettingABTest().fit, outcomes, arms)
    faster("`intervals`, 100,000 users in two arms", ours, "ville", theirs)


def timed(function, *arguments):
    return best_time(lambda: function(*arguments))


def updates():
    heading("One observation at a time")
    tosses, waves = [1, 0] * 5000, [0.3, -0.3] * 5000
    arms, outcomes = (column.astype(int).tolist() for column in users(10_000))
    cases = [
        (
            "Wald's test",
            deciban.plan("bernoulli", 0.4, 0.6, upper=20),
            peer.SPRT(peer.Bernoulli(), 0.4, 0.6, 0.01, 0.01),
            [tosses],
            5,
        ),
        (
            "Wald's test, normal",
            deciban.plan("normal", -0.1, 0.1, sigma=1, upper=20),
            peer.SPRT(peer.Gaussian(1.0), -0.1, 0.1, 0.01, 0.01),
            [waves],
            5,
        ),
        (
            "normal mixture",
            deciban.plan("normal", 0, sigma=1),
            peer.NormalMixtureSPRT(1.0, 0.5),
            [waves],
            None,
        ),
        ("t mixture", deciban.plan("normal", 0), peer.TMixtureSPRT(), [waves], None),
        ("two arms", deciban.plan("two-arm"), peer.TwoProportionTest(), [arms, outcomes], None),
    ]
    for label, plan, test, columns, target in cases:
        inputs = [{"x": x} for x in columns[0]]
        if len(columns) == 2:
            inputs = [{"arm": arm, "y": y} for arm, y in zip(*columns, strict=True)]
        ours, theirs = timed(update_each, plan, columns), timed(step_each, test, inputs)
        faster(f"`update`, {label}", ours / len(inputs), PEER, theirs / len(inputs), target)


def update_each(plan, columns):
    monitor = plan.watch()
    if len(columns) == 1:
        for value in columns[0]:
            monitor.update(value)
    else:
        for arm, value in zip(*columns, strict=True):
            monitor.update(arm, value)
    assert monitor.totals[0] == len(columns[0])


def step_each(test, inputs):
    state = test.initial_state()
    for observation in inputs:
        state, _ = test.step(state, observation)


def as_peer_plan(plan, horizon):
    """The same barriers as limits on the sum, ended where one test in a billion is still going."""
    walk, barriers = plan.rule.walk, plan.rule.barriers
    sums = [
        [(end - walk.per_step * n) / walk.per_unit for end in (barriers.lower, barriers.upper)]
        for n in range(1, horizon + 1)
    ]
    middle = sum(sums[-1]) / 2
    return peer.PlanTest([*sums[:-1], [middle, middle]])


def exact_performance():
    heading("Exact performance of one plan under h0")
    for label, family, model, h0, h1, db, target in [
        ("50% against 60%, ±20 db", "bernoulli", peer.Bernoulli(), 0.5, 0.6, 20, 4),
        ("50% against 51%, ±13 db", "bernoulli", peer.Bernoulli(), 0.5, 0.51, 13, None),
        ("50% against 60%, ±90 db", "bernoulli", peer.Bernoulli(), 0.5, 0.6, 90, None),
        ("0.1% against 0.2%, ±20 db", "bernoulli", peer.Bernoulli(), 0.001, 0.002, 20, None),
        ("Poisson, 2 against 3", "poisson", peer.Poisson(), 2, 3, 20, None),
        ("normal, 0 against 0.5", "normal", peer.Gaussian(1.0), 0, 0.5, 20, None),
        ("exponential, 1 against 2", "exponential", peer.Exponential(), 1, 2, 20, None),
    ]:
        plan = deciban.plan(family, h0, h1, upper=db, sigma=1 if family == "normal" else None)
        stops = plan.stopping_times(h0)
        horizon = int(stops.n[np.searchsorted(np.cumsum(stops.h0 + stops.h1), 1 - 1e-9)])
        arguments = as_peer_plan(plan, horizon), model, h0
        ours, theirs = (
            timed(plan.performance, h0),
            timed(design.operating_characteristic, *arguments),
        )
        if ours < 0.005:
            mean_n = design.operating_characteristic(*arguments).expected_n
            assert math.isclose(mean_n, plan.performance(h0).mean_n, rel_tol=0.01), label
        faster(label, ours, PEER, theirs, target)


def closed_plans():
    heading("A calibrated closed plan, beside the Kiefer-Weiss design")
    for h0, h1, alpha, beta, target in [
        (0.3, 0.5, 0.05, 0.05, 50),
        (0.5, 0.6, 0.05, 0.2, 50),
        (0.01, 0.05, 0.05, 0.1, None),
        (0.2, 0.5, 1e-6, 1e-6, None),
    ]:
        label = f"{h0:.0%} against {h1:.0%}, errors {alpha:g} and {beta:g}"
        compare_closed(label, h0, h1, alpha, beta, target)


def compare_closed(label, h0, h1, alpha, beta, target):
    made = []

    def ours():
        return deciban.plan("bernoulli", h0, h1, alpha=alpha, beta=beta, closed=True)

    def theirs():
        made.append(design.kiefer_weiss_plan(h0, h1, alpha, beta, plan.max_n, cache=False))

    plan = ours()
    faster(label, best_time(ours), PEER, best_time(theirs), target)
    best = design.maximum_expected_n(made[0].plan, peer.Bernoulli(), h0, h1)[0]
    worst = plan.designs["closed"].mean_n_worst
    row("its worst-case mean", f"{worst:.1f}", f"{PEER} {best:.1f}", f"{worst / best - 1:+.1%}")


def commands():
    heading("Whole commands")
    with tempfile.TemporaryDirectory() as folder:
        for line in [
            "bernoulli --h0 50% --h1 60%",
            "bernoulli --h0 10% --h1 10.1%",
            "bernoulli --h0 1e-6 --h1 2e-6 --closed",
            "normal --h0 0 --h1 0.01 --sigma 1 --alpha 1e-9",
            f"categorical --h0 {':'.join('1' * 200)}",
            "poisson --h0 2 --h1 3 --change 500",
            "two-arm --h0 10% --h1 12% --beta 20% --looks 5",
            "two-means --h0 3.3 --h1 3.96 --sigma 24 --beta 20%",
            "bernoulli --h0 50% --upper 90 -o coin.json",
            "two-arm --h0 10% --upper 90 -o arms.json",
        ]:
            taken, _ = run_process([DECIBAN, "plan", *line.split()], folder)
            shown = line.partition(" --upper")[0].replace(":1" * 199, ":1:… (200 categories)")
            row(f"`plan {shown}`", seconds(taken))
        for n in (1000, 10**6, 10**7):
            arms, outcomes = (column.astype(np.int8) for column in users(n))
            pl.DataFrame({"arm": arms, "y": outcomes}).write_csv(Path(folder, "x.csv"))
            for name, options in (
                ("one rate", "coin.json --column arm"),
                ("two arms", "arms.json"),
            ):
                command = [DECIBAN, "watch", *options.split(), "x.csv"]
                memory(f"`watch`, {name}, {n:,} rows", *run_process(command, folder))


def users_needed(runs=2000, peer_runs=100):
    heading("Users needed for 10% against 12%, and false alarms at 5%")
    plan, lengths, peer_lengths = deciban.plan("two-arm"), [], []
    for _ in range(runs):
        monitor = plan.watch()
        while not monitor.ending:
            monitor.extend(*users(8000, 0.02))
        lengths.append(monitor.n)
    test = peer.TwoProportionTest(stop_on_reject=True)
    for _ in range(peer_runs):
        state, n = test.initial_state(), 0
        while not test.is_terminal(state):
            for arm, y in zip(*(column.astype(int).tolist() for column in users(2000, 0.02))):  # noqa: B905
                if not test.is_terminal(state):
                    state, n = test.step(state, {"arm": arm, "y": y})[0], n + 1
        peer_lengths.append(n)
    ours, theirs = (
        f"{np.mean(found):,.0f} ± {np.std(found) / len(found) ** 0.5:.0f}"
        for found in (lengths, peer_lengths)
    )
    met = verdict("at most 9,200", np.mean(lengths) <= 9200)
    row("mean users", ours, f"{PEER} {theirs}", target=met)


def false_alarms(runs=4000, n=2000):
    drift = 0.3 + 0.25 * np.sin(np.arange(n) / 300)
    plan = deciban.plan
    for label, made, draw in [
        ("bernoulli", plan("bernoulli", 0.5), lambda: [rng.random(n) < 0.5]),
        ("poisson", plan("poisson", 0.7), lambda: [rng.poisson(0.7, n)]),
        ("exponential", plan("exponential", 9), lambda: [rng.exponential(9, n)]),
        ("normal", plan("normal", 0, sigma=3), lambda: [rng.normal(0, 3, n)]),
        ("normal, sigma unknown", plan("normal", 0), lambda: [rng.normal(0, 3, n)]),
        ("categorical", plan("categorical", "1:1:1"), lambda: [rng.integers(1, 4, n)]),
        (
            "mean, 97% zeros",
            plan("mean", 3, range=(0, 500)),
            lambda: [(rng.random(n) < 0.03) * 500 * rng.beta(1, 4, n)],
        ),
        ("two arms, 80/20", plan("two-arm", share=0.2), lambda: users(n, share=0.2)),
        ("two arms, drift", plan("two-arm"), lambda: users(n, rate=drift)),
    ]:
        rate = np.mean([made.path(*draw()).max() >= made.upper_db for _ in range(runs)])
        row(f"false alarms, {label}", f"{rate:.1%}", target=verdict("at most 5%", rate <= 0.05))


PARTS = [
    beside_ville,
    updates,
    exact_performance,
    closed_plans,
    commands,
    users_needed,
    false_alarms,
]

if __name__ == "__main__":
    for part in PARTS:
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            rng = np.random.default_rng(0)  # so that a part gives the same alone
            part()
