"""Weighing, ranking and screening, beside pyAgrum. Models are built before the clock starts."""

import sys
import tempfile
import time
from functools import partial
from itertools import cycle, product
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyagrum
import pyarrow as pa
from harness import (
    DECIBAN,
    ROOT,
    best_time,
    faster,
    heading,
    memory,
    row,
    run_process,
    seconds,
    within,
)

import deciban

OUTCOMES = ("yes", "no")


class Network:
    """One random naive Bayes network, as a case and in pyAgrum."""

    def __init__(self, hypotheses, findings):
        self.rng = rng = np.random.default_rng(hypotheses + findings)
        names = [f"h{at}" for at in range(hypotheses)]
        prior = rng.dirichlet(np.full(hypotheses, 5.0))
        rates = {f"f{at}": rng.uniform(0.3, 0.7, hypotheses) for at in range(findings)}
        self.findings = list(rates)
        self.case = deciban.Case(
            hypotheses=names,
            prior=dict(zip(names, prior, strict=True)),
            findings={
                name: deciban.Finding.outcomes(
                    {"yes": dict(zip(names, rate, strict=True)), "no": dict.fromkeys(names, "rest")}
                )
                for name, rate in rates.items()
            },
        )
        self.net = net = pyagrum.BayesNet()
        net.add(pyagrum.LabelizedVariable("h", "", names))
        net.cpt("h")[:] = prior
        for name, rate in rates.items():
            net.add(pyagrum.LabelizedVariable(name, "", list(OUTCOMES)))
            net.addArc("h", name)
            net.cpt(name)[:] = np.column_stack([rate, 1 - rate])
        self.engine = pyagrum.LazyPropagation(net)
        self.engine.addTarget("h")

    def results(self, count):
        draws = self.rng.integers(2, size=(count, len(self.findings))).tolist()
        return [{f: OUTCOMES[at] for f, at in zip(self.findings, d, strict=True)} for d in draws]

    def theirs(self, results):
        self.engine.updateEvidence(results)
        return self.engine.posterior("h").tolist()

    def their_bits(self):
        """Mutual information by trying each result of each finding on the one engine."""
        self.engine.eraseAllEvidence()
        before, bits = self.engine.posterior("h").toarray(), {}
        for name in self.findings:
            bits[name], chances = 0.0, before @ self.net.cpt(name).toarray()
            for outcome, chance in zip(OUTCOMES, chances, strict=True):
                self.engine.setEvidence({name: outcome})
                after = self.engine.posterior("h").toarray()
                bits[name] += chance * (after @ np.log2(after / before))
        return bits


def one_case(hypotheses, findings, target=None):
    network = Network(hypotheses, findings)
    results = network.results(20)
    ours = list(network.case.weigh(results[0]).probability.values())
    np.testing.assert_allclose(ours, network.theirs(results[0]), 1e-6)
    fresh = cycle(results)
    faster(
        f"Python: {hypotheses} hypotheses × {findings} findings",
        best_time(lambda: network.case.weigh(next(fresh)).probability),
        "pyAgrum",
        best_time(lambda: network.theirs(next(fresh))),
        target,
    )


def many_rows():
    network = Network(2, 10)
    results = network.results(10_000)
    theirs = best_time(lambda: [network.theirs(each) for each in results], 4)
    frames = {"pandas": pd.DataFrame, "Polars": pl.DataFrame, "PyArrow": pa.Table.from_pylist}
    for library, frame in frames.items():
        table = frame(results)
        np.testing.assert_allclose(network.case.weigh_many(table)[7], network.theirs(results[7]))
        ours = best_time(lambda table=table: network.case.weigh_many(table))
        faster(f"Python: 10,000 rows from {library}", ours, "pyAgrum", theirs, 200)


def ranking():
    network = Network(100, 200)
    best = network.case.next_tests()[0]
    np.testing.assert_allclose(best.bits, max(network.their_bits().values()), 1e-6)
    ours, theirs = best_time(network.case.next_tests), best_time(network.their_bits, 3)
    faster("Python: rank 200 findings over 100 hypotheses", ours, "pyAgrum", theirs, 80)


def uncertain(hypotheses, findings, at_most=None):
    """Loaded, weighed and described, with fresh figures each time so that nothing is remembered."""
    rng, names = np.random.default_rng(0), [f"h{at}" for at in range(hypotheses)]

    def once(form):
        sizes = rng.integers(100, 5000, (findings, hypotheses))
        lines = [f"hypotheses: [{', '.join(names)}]", f"prior: {[1 / hypotheses] * hypotheses}"]
        lines.append("findings:")
        for at, (seen, trials) in enumerate(zip(rng.binomial(sizes, 0.4), sizes, strict=True)):
            cells = (
                f"{n}: {form.format(*pair)}" for n, *pair in zip(names, seen, trials, strict=True)
            )
            lines.append(f"  f{at}: {{likelihood: {{{', '.join(cells)}}}}}")
        text, start = "\n".join(lines), time.perf_counter()
        deciban.parse_case(text).weigh().describe()
        return time.perf_counter() - start

    rounds = [[once("{} of {}"), once("{} in {}")] for _ in range(1 if hypotheses > 100 else 5)]
    counted, exact = np.min(rounds, axis=0)
    label = f"Python: {hypotheses:,} hypotheses × {findings} uncertain findings"
    if at_most:
        within(label, counted, "exact rates", exact, at_most)
    else:
        row(label, seconds(counted), f"exact rates {seconds(exact)}")


def coupled_runs(length):
    """Two runs of events, each of which depends on the last of both, with a finding on each."""
    rows = [["yes", "yes", 0.9], ["yes", "no", 0.8], ["no", "yes", 0.3], ["no", "no", 0.2]]
    events = {f"{run}0": deciban.Event.chance({"present": 0.7, "absent": 0.3}) for run in "ab"}
    for at, (run, other) in product(range(1, length // 2), ("ab", "ba")):
        parents = [f"{run}{at - 1}", f"{other}{at - 1}"]
        events[f"{run}{at}"] = deciban.Event.table(parents, [[*each, "rest"] for each in rows])
    test = {"sensitivity": 0.8, "specificity": 0.7}
    findings = {
        f"{name}?": deciban.Finding.test(**test, result=at % 3 > 0, given=name)
        for at, name in enumerate(events)
    }
    return {"prior": 0.1, "events": events, "findings": findings}


def pairs(count):
    """Tests, correlated two by two."""
    test = deciban.Finding.test(sensitivity=0.8, specificity=0.7)
    groups = [
        deciban.Together.correlation(f"f{at}", f"f{at + 1}", 0.2) for at in range(0, count, 2)
    ]
    findings = {f"f{at}": test | {"result": at % 3 > 0} for at in range(count)}
    return {"prior": 0.1, "findings": findings, "together": groups}


def growth():
    """Each is loaded, worked out and described, at one size and at ten times that."""

    def tests(count, **keys):
        findings = {
            f"f{at}": deciban.Finding.test(
                sensitivity=0.5 + at % 49 / 100, specificity=0.85, **keys
            )
            for at in range(count)
        }
        return {"prior": 0.1, "findings": findings}

    losses = {"treat": {"present": 0, "absent": 25}, "wait": {"present": 75, "absent": 0}}
    for label, size, make, ask in (
        ("events in coupled runs", 200, coupled_runs, deciban.Case.weigh),
        ("findings in correlated pairs", 100, pairs, deciban.Case.weigh),
        (
            "findings of one origin",
            100,
            partial(tests, result="yes", shares="x"),
            deciban.Case.weigh,
        ),
        ("findings, all varied", 10, partial(tests, result="yes"), deciban.Case.vary),
        (
            "open tests and losses",
            100,
            lambda n: tests(n, cost=1) | {"losses": losses},
            deciban.Case.next_steps,
        ),
        ("stages of screening", 5, tests, deciban.screen),
    ):
        small, large = (
            best_time(lambda data=data, ask=ask: ask(deciban.load_case(data)).describe(), 0.3)
            for data in (make(size), make(10 * size))
        )
        row(
            f"Python: {10 * size:,} {label}",
            seconds(large),
            f"a tenth {seconds(small)}",
            f"{large / small:.3g}× as long",
        )


def case_file(folder, findings, uncertain=False, result="positive"):
    rates = (
        "sensitivity: {} of 100, specificity: 170 of 200"
        if uncertain
        else "sensitivity: {}%, specificity: 85%"
    )
    lines = [
        f"  f{at}: {{{rates.format(50 + at % 49)}, result: {result}}}" for at in range(findings)
    ]
    path = Path(folder, f"{findings}-{uncertain}-{result}.yaml")
    path.write_text("\n".join(["prior: 1%", "findings:", *lines]))
    return path


def processes(folder):
    commands = {
        "numpy": [sys.executable, "-c", "import numpy"],
        "plain": [DECIBAN, "weigh", case_file(folder, 10)],
        "uncertain": [DECIBAN, "weigh", case_file(folder, 10, uncertain=True)],
        "with an HTML report": [DECIBAN, "weigh", case_file(folder, 10), "--report", "r.html"],
        "next": [DECIBAN, "next", ROOT / "examples" / "treat-or-test.yaml"],
        "screen": [DECIBAN, "screen", ROOT / "examples" / "airport.yaml"],
        "weigh --vary all": [DECIBAN, "weigh", case_file(folder, 10), "--vary", "all"],
        "export": [
            DECIBAN,
            "export",
            ROOT / "examples" / "glass.yaml",
            "--to",
            "bif",
            "--prior",
            "1%",
        ],
    }
    # In rounds, so that a slow spell of the machine falls on every command alike.
    rounds = [[run_process(command, folder)[0] for command in commands.values()] for _ in range(7)]
    times = dict(zip(commands, np.min(rounds, axis=0), strict=True))
    within("Command: `weigh`, 10 findings", times["plain"], "`import numpy`", times["numpy"], 3.5)
    within("Command: the same with intervals", times["uncertain"], "without", times["plain"], 2)
    row("Command: the same with an HTML report", seconds(times["with an HTML report"]))
    for name in ("next", "screen", "weigh --vary all", "export"):
        row(f"Command: `{name}`", seconds(times[name]))
    for label, verb, path, limit in (
        ("`weigh`, 1,000 findings", "weigh", case_file(folder, 1000), None),
        ("`weigh`, 10,000 findings", "weigh", case_file(folder, 10_000), 300),
        ("`weigh`, 1,000 uncertain findings", "weigh", case_file(folder, 1000, True), 300),
        ("`next`, 10,000 open findings", "next", case_file(folder, 10_000, result="null"), None),
    ):
        memory(f"Command: {label}", *run_process([DECIBAN, verb, path, "--json"]), limit)


def main():
    heading("Cases")
    one_case(2, 10, 10)
    one_case(100, 200, 100)
    one_case(1000, 5)
    one_case(3, 500)
    many_rows()
    ranking()
    uncertain(2, 300, 5)
    uncertain(3, 300)
    uncertain(1000, 40, 5)
    growth()
    with tempfile.TemporaryDirectory() as folder:
        processes(folder)


if __name__ == "__main__":
    main()
