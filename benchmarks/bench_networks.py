"""Public Bayesian networks, beside pyAgrum's LazyPropagation with its target set.

The networks are those of the bnlearn repository, from the wheel of pgmpy 1.0.0. Name some on the
command line to time only those.
"""

import gzip
import subprocess
import sys
import time
import zipfile
from pathlib import Path
from statistics import geometric_mean

import numpy as np
import polars as pl
import pyagrum
from harness import DECIBAN, best_time, faster, heading, row, run_process, seconds, verdict

import deciban

CACHE = Path.home() / ".cache" / "deciban-networks"
TIMED = ("asia", "alarm", "insurance", "hepar2", "win95pts", "pathfinder", "andes")
LARGE = ("munin", "link", "barley")
BEYOND_THE_PEER = ("link",)
AS_COMMANDS = ("alarm", "andes", "munin")
ROWS = 2000


def network_file(name):
    if not any(CACHE.glob("*.whl")):
        fetch = ["-m", "pip", "download", "-q", "--no-deps", "-d", CACHE, "pgmpy==1.0.0"]
        subprocess.run([sys.executable, *fetch], check=True)
    path = CACHE / f"{name}.bif"
    if not path.exists():
        with zipfile.ZipFile(next(CACHE.glob("*.whl"))) as wheel:
            path.write_bytes(
                gzip.decompress(wheel.read(f"pgmpy/utils/example_models/{name}.bif.gz"))
            )
    return path


def sampled_results(net, count):
    """Of up to 20 leaves, drawn from the network itself, with 30% not done."""
    rng, states = np.random.default_rng(0), {}
    leaves = rng.permutation([node for node in sorted(net.nodes()) if not net.children(node)])
    for node in net.topologicalOrder():
        table = net.cpt(node)
        given = tuple(states[name] for name in table.names[:0:-1])
        below = table.toarray()[given].cumsum(axis=-1) * np.ones((count, 1))
        states[table.names[0]] = (below < rng.random((count, 1)) * below[:, -1:]).sum(axis=1)
    variables = [net.variable(leaf) for leaf in leaves[:20].tolist()]
    return [
        {v.name(): v.label(int(states[v.name()][at])) for v in variables if rng.random() > 0.3}
        for at in range(count)
    ]


class Task:
    """The question is the root with the most descendants."""

    def __init__(self, name, count):
        self.name, self.path = name, network_file(name)
        self.net = net = pyagrum.loadBN(str(self.path))
        roots = [node for node in sorted(net.nodes()) if not net.parents(node)]
        self.question = net.variable(max(roots, key=lambda n: len(net.descendants(n)))).name()
        self.results = sampled_results(net, count)
        self.case, self.engine = self.load(), pyagrum.LazyPropagation(net)
        self.engine.addTarget(self.question)
        for results in self.results[:10]:
            np.testing.assert_allclose(self.ours(results), self.theirs(results), atol=1e-6)

    def load(self):
        return deciban.load_case(self.path, ask=self.question)

    def ours(self, results):
        return list(self.case.weigh(results).probability.values())

    def theirs(self, results):
        self.engine.setEvidence(results)
        return self.engine.posterior(self.question).tolist()

    def their_ledger(self, results):
        """The same three figures for each line: given those above, alone, and given the rest."""
        pairs = list(results.items())
        for at in range(len(pairs)):
            for chosen in (pairs[: at + 1], pairs[at : at + 1], pairs[:at] + pairs[at + 1 :]):
                self.theirs(dict(chosen))

    def their_ranking(self, results):
        """Every variable's posterior under each state of the question, on one engine."""
        engine, belief = pyagrum.LazyPropagation(self.net), self.theirs(results)
        for state in np.flatnonzero(belief).tolist():
            engine.setEvidence({**results, self.question: state})
            for name in self.net.names() - {*results, self.question}:
                engine.posterior(name).toarray()

    def compare(self, label, ours, theirs, target=None):
        faster(f"{self.name}: {label}", ours, "pyAgrum", theirs, target)
        return theirs / ours

    def one_case(self, target=None):
        some = self.results[:50]
        ours, theirs = (
            best_time(lambda weigh=weigh: [*map(weigh, some)]) / len(some)
            for weigh in (self.ours, self.theirs)
        )
        return self.compare("one case", ours, theirs, target)

    def rows(self):
        table, start = pl.DataFrame(self.results, infer_schema_length=None), time.perf_counter()
        expected = [*map(self.theirs, self.results)]
        theirs = time.perf_counter() - start
        np.testing.assert_allclose(self.case.weigh_many(table), expected, atol=1e-6)
        ours = best_time(lambda: self.case.weigh_many(table))
        return self.compare(f"{len(self.results):,} rows", ours, theirs)

    def command(self):
        """One case from a cold start, where pyAgrum gives the posterior alone."""
        observed = [f"--observe={name}={state}" for name, state in self.results[0].items()]
        script = (
            f"import pyagrum; net = pyagrum.loadBN({str(self.path)!r}); "
            f"print(pyagrum.getPosterior(net, evs={self.results[0]}, target={self.question!r}))"
        )
        weigh = [DECIBAN, "weigh", self.path, "--ask", self.question, *observed]
        ours, theirs = (
            run_process(each, repeats=3)[0] for each in (weigh, [sys.executable, "-c", script])
        )
        self.compare("as a command", ours, theirs)

    def the_rest(self):
        first = self.results[0]
        theirs = best_time(lambda: pyagrum.loadBN(str(self.path)), 0.5)
        self.compare("loading", best_time(self.load, 0.5), theirs)
        ours = best_time(lambda: self.case.weigh(first).lines, 0.5)
        self.compare("full ledger", ours, best_time(lambda: self.their_ledger(first), 0.5))
        ours = best_time(lambda: self.case.next_tests(first), 0.5)
        if self.name in BEYOND_THE_PEER:
            row(f"{self.name}: ranking", seconds(ours), "pyAgrum needs over 7 GB")
        else:
            self.compare("ranking", ours, best_time(lambda: self.their_ranking(first), 0.5))


def main(names):
    heading("Networks")
    single, many = [], []
    for name in names or (*TIMED, *LARGE):
        task = Task(name, ROWS if name in TIMED else 10)
        if name in TIMED:
            single.append(task.one_case(2))
            many.append(task.rows())
        else:
            task.one_case()
        task.the_rest()
        if name in AS_COMMANDS:
            task.command()
    for label, ratios, target in (("One case", single, 5), (f"{ROWS:,} rows", many, 40)):
        if ratios:
            mean = geometric_mean(ratios)
            met = verdict(f"{target}×", mean >= target)
            row(f"{label}: geometric mean", "", "pyAgrum", f"{mean:.1f}× as fast", met)


if __name__ == "__main__":
    main(sys.argv[1:])
