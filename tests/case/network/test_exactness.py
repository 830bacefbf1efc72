"""Random networks, against the whole joint table."""

from itertools import product

import numpy as np
import polars as pl
import pytest

from deciban import Case, DecibanError, Event, Finding, parse_case
from deciban.case.model.chain import lines as chain_lines
from deciban.case.network import contraction, elimination, ordering, variants

DB = 10 / np.log(10)


class Random:
    """Events, findings that others depend on, zeros, noisy ORs, and a question anywhere."""

    def __init__(self, seed):
        self.rng = rng = np.random.default_rng(seed)
        self.names = [f"v{at}" for at in range(rng.integers(3, 9))]
        self.states, self.written, self.joint = {}, {}, np.ones(())
        for at, name in enumerate(self.names):
            parents = rng.permutation(self.names[:at])[: rng.integers(4)].tolist()
            is_or = (
                parents and rng.random() < 0.3 and all(len(self.states[p]) == 2 for p in parents)
            )
            self.states[name] = ["yes", "no", "maybe"][: 2 if is_or else rng.integers(2, 4)]
            table = (self.noisy_or if is_or else self.table)(name, parents)
            axes = [*map(self.names.index, parents), at]
            self.joint = np.einsum(self.joint, range(at), table, axes, range(at + 1))
        self.question = str(rng.choice(self.names))
        self.others = [name for name in self.names if name != self.question]
        self.events = [name for name in self.names if name == self.question or rng.random() < 0.3]

    def table(self, name, parents):
        shape = [len(self.states[each]) for each in (*parents, name)]
        table = self.rng.random(shape) * (self.rng.random(shape) > 0.15)
        table[..., 0] += table.sum(axis=-1) == 0
        table /= table.sum(axis=-1, keepdims=True)
        cells = product(*(self.states[parent] for parent in parents))
        chances = table.reshape(-1, shape[-1]).tolist()
        rows = [[*cell, *row] for cell, row in zip(cells, chances, strict=True)]
        self.written[name] = Event.table(parents, rows[::-1], states=self.states[name])
        return table

    def noisy_or(self, name, parents):
        leak, *chances = self.rng.random(len(parents) + 1).tolist()
        self.written[name] = Event.causes(dict(zip(parents, chances, strict=True)), otherwise=leak)
        spared = np.array(1 - leak)
        for chance in chances:
            spared = np.multiply.outer(spared, [1 - chance, 1])
        return np.stack([1 - spared, spared], axis=-1)

    def case(self, order=1):
        events = {name: self.written[name] for name in self.events[::order]}
        findings = {name: self.written[name] for name in self.names[::order] if name not in events}
        return Case(events=events, findings=findings, ask=self.question)

    def results(self):
        cell = self.rng.choice(self.joint.size, p=self.joint.ravel())
        states = dict(zip(self.names, np.unravel_index(cell, self.joint.shape), strict=True))
        return {n: self.states[n][states[n]] for n in self.others if self.rng.random() < 0.6}

    def chances(self, results, *names):
        """Of the results together with each state of these variables, and of the question."""
        operands = [self.joint, range(self.joint.ndim)]
        for name, state in results.items():
            operands += [np.array(self.states[name]) == state, [self.names.index(name)]]
        return np.einsum(*operands, [*map(self.names.index, (*names, self.question))])

    def posterior(self, results):
        return self.chances(results) / self.chances(results).sum()


@pytest.fixture(params=range(60))
def network(request, monkeypatch):
    """One in three takes the paths of large tables, and one in three those of tiny chances.

    Two in five take those of long chains, and one in four those of dear margins.
    """
    if request.param % 5 < 2:
        monkeypatch.setattr(chain_lines, "MANY_LINES", 0)
        monkeypatch.setattr(ordering, "LONG", 0)
    if request.param % 4 == 0:
        monkeypatch.setattr(chain_lines, "MOST_WORK_AT_ONCE", 150)
    if request.param % 3 == 1:
        for name in ("SMALL", "LARGE", "LARGE_MATRICES"):
            monkeypatch.setattr(
                contraction, name, 0 if request.param % 2 or name == "SMALL" else 99
            )
        monkeypatch.setattr(elimination, "BATCH_CELLS", 60)
        monkeypatch.setattr(variants, "WORTH_SORTING", 0)
    elif request.param % 3 == 2:
        monkeypatch.setattr(elimination, "LEAST_LOG", -0.01)
    return Random(request.param)


def test_posteriors_in_any_order_one_by_one_and_in_a_table(network):
    rows = [network.results() for _ in range(12)]
    expected = [*map(network.posterior, rows)]
    table = pl.DataFrame(rows, schema=dict.fromkeys(network.others, pl.String))
    for case in (network.case(), network.case(-1)):
        found = [list(case.weigh(row).probability.values()) for row in rows]
        np.testing.assert_allclose(found, expected, atol=1e-12)
        np.testing.assert_allclose(case.weigh_many(table), expected, atol=1e-12)


def test_lines_sum_to_the_total_and_each_is_what_it_claims(network):
    results = network.results()
    weighing = network.case().weigh(results)
    sides, above = [0, weighing.reference], {}
    if not network.posterior(results)[sides].all():
        return

    def db(given):
        first, second = network.chances(given)[sides]
        return DB * np.log(first / second)

    for line in weighing.lines:
        own = {line.name: results[line.name]}
        others = {name: state for name, state in results.items() if name not in own}
        expected = db(above | own) - db(above), db(own) - db({}), db(results) - db(others)
        assert (line.db, line.alone_db, line.last_db) == pytest.approx(expected, abs=1e-9)
        above |= own
        assert line.total_db == pytest.approx(db(above), abs=1e-9)
    assert weighing.prior_db + sum(line.db for line in weighing.lines) == pytest.approx(weighing.db)


def test_events_and_open_findings(network):
    results = network.results()
    weighing = network.case().weigh(results)
    data, evidence = weighing.to_dict(), network.chances(results)
    for name in set(network.events) - {network.question}:
        expected = network.chances(results, name).sum(axis=1) / evidence.sum()
        np.testing.assert_allclose(list(data["events"][name].values()), expected, atol=1e-12)
    alive = evidence > 0
    chain, linked = weighing.model.chain, [item for item in weighing.open if item.given][:3]
    for items in filter(None, (*([item] for item in weighing.open), linked)):
        expected = network.chances(results, *(item.name for item in items))[..., alive]
        found = weighing.chances(items[0])
        if len(items) > 1:
            found = chain.joint_possibilities(items, weighing.seen)
        np.testing.assert_allclose(
            np.exp(found)[..., alive], expected / evidence[alive], atol=1e-12
        )
    for name, logs in weighing.without_each_finding():
        fewer = {other: state for other, state in results.items() if other != name}
        shares = np.exp(logs) / np.exp(logs).sum()
        np.testing.assert_allclose(shares, network.posterior(fewer), atol=1e-12)
    assert weighing.describe().figure("network").draw().startswith("<svg")


@pytest.mark.parametrize("kind", ["bif", "net", "xdsl"])
@pytest.mark.parametrize("seed", range(8))
def test_a_case_goes_out_and_comes_back(seed, kind):
    network = Random(seed)
    results = network.results()
    case = parse_case(network.case().to_network(kind), ask=network.question)
    for each in (case, Case(**case.model.written)):
        found = list(each.weigh(results).probability.values())
        np.testing.assert_allclose(found, network.posterior(results), atol=1e-12)


def test_fifteen_hundred_findings_under_one_event_do_not_underflow():
    witness = Finding.test(sensitivity=0.9, specificity=0.9, result="positive", given="ran")
    case = Case(
        events={"ran": Event.chance({"present": 0.5, "absent": 0})},
        findings={f"w{at}": witness for at in range(1500)},
    )
    weighing = case.weigh({"w0": "positive"})
    assert weighing.weight_db == pytest.approx(10 * (1500 * np.log10(9) + np.log10(0.5)))
    assert weighing.lines[-1].total_db == pytest.approx(weighing.weight_db)
    assert weighing.lines[0].last_db == pytest.approx(10 * np.log10(9))


def test_a_long_run_of_events_agrees_with_filtering_and_takes_few_steps_for_each_finding():
    count, moves, sees = 300, np.array([[0.9, 0.1], [0.2, 0.8]]), np.array([0.7, 0.4])
    events = {"e0": Event.chance({"present": 0.9, "absent": 0.2})}
    for at in range(1, count):
        events[f"e{at}"] = Event.chance({"yes": 0.9, "no": 0.2}, given=f"e{at - 1}")
    findings = {
        f"f{at}": Finding.chance({"yes": 0.7, "no": 0.4}, "yes", given=f"e{at}")
        for at in range(count)
    }
    weighing = Case(events=events, findings=findings).weigh()
    joint = np.eye(2)
    for line in weighing.lines:
        joint = joint @ moves * sees
        assert line.total_db == pytest.approx(DB * np.log(joint[0].sum() / joint[1].sum()))
    assert deepest(weighing, events) < 50
    assert weighing.to_dict()["overlaps"][0]["through"][:2] == ["e0", "e1"]


def test_two_coupled_runs_agree_with_filtering_and_take_few_steps_for_each_finding():
    states, count = list(product(("yes", "no"), repeat=2)), 80
    follows = np.array([0.9, 0.7, 0.4, 0.2])
    rows = [[*pair, chance, "rest"] for pair, chance in zip(states, follows, strict=True)]
    events = {f"{run}0": Event.chance({"present": 0.7, "absent": 0.3}) for run in "ab"}
    for at, (run, other) in product(range(1, count), ("ab", "ba")):
        events[f"{run}{at}"] = Event.table([f"{run}{at - 1}", f"{other}{at - 1}"], rows)
    findings = {f"{e}?": Finding.chance({"yes": 0.7, "no": 0.4}, "yes", given=e) for e in events}
    weighing = Case(events=events, findings=findings).weigh()
    one = np.column_stack([follows, 1 - follows])
    moves = np.einsum("si,sj->sij", one, one[[0, 2, 1, 3]]).reshape(4, 4)
    joint = np.array([np.kron([p, 1 - p], [p, 1 - p]) for p in (0.7, 0.3)])
    for line in weighing.lines[1::2]:
        joint = joint * np.kron([0.7, 0.4], [0.7, 0.4])
        assert line.total_db == pytest.approx(DB * np.log(joint[0].sum() / joint[1].sum()))
        joint = joint @ moves
    assert deepest(weighing, events) < 60


def deepest(weighing, events):
    """The most steps that any one result passes through."""
    depth = {}
    for step in weighing.model.chain.inference.plan(sorted((name,) for name in events)).steps:
        depth[step.made] = 1 + max(depth.get(step.first, 0), depth.get(step.second, 0))
    return max(depth.values())


@pytest.mark.parametrize("seed", range(12))
def test_margins_that_are_too_tangled_at_once_are_found_state_by_state(seed, monkeypatch):
    def refuse(*_):
        raise ordering.Tangled("too tangled")

    network = Random(seed)
    results, case = network.results(), network.case()
    if chain := case.model.chain:
        seen = chain.likelihoods(case.model.read_results(results))
        scopes = sorted({link.scope for link in chain.links})
        expected = chain.inference.margins(seen, scopes)
        monkeypatch.setattr(chain.inference, "plan", refuse)
        for scope, table in chain.inference.margins(seen, scopes).items():
            np.testing.assert_allclose(table, expected[scope], atol=1e-12)


def test_a_symptom_may_have_sixty_causes():
    diseases = {f"d{at}": Event.chance(0.01) for at in range(60)}
    symptom = Finding.causes(dict.fromkeys(diseases, 0.5), "yes", otherwise=0.1)
    case = Case(events=diseases, findings={"s": symptom}, ask="d7")
    spared = 0.9 * 0.995**59
    assert case.weigh().weight_db == pytest.approx(10 * np.log10((1 - spared / 2) / (1 - spared)))
    with pytest.raises(DecibanError, match="over the limit"):
        case.to_network("bif")


def test_a_tangle_is_refused_by_name():
    causes = {f"c{at}": Event.chance(0.5) for at in range(40)}
    rows = [[a, b, 0.9 if a == b else 0.2, "rest"] for a, b in product(("yes", "no"), repeat=2)]
    pairs = {a + b: Finding.table([a, b], rows, "yes") for a in causes for b in causes if a < b}
    with pytest.raises(DecibanError, match=r"too tangled: “c\d+”, .* over the limit of 33,554,432"):
        Case(events=causes, findings=pairs, ask="c0").weigh()


def test_a_ledger_that_would_take_minutes_is_refused_though_its_answer_stands(monkeypatch):
    causes = {f"c{at}": Event.chance(0.5) for at in range(8)}
    rows = [[a, b, 0.9 if a == b else 0.2, "rest"] for a, b in product(("yes", "no"), repeat=2)]
    pairs = {a + b: Finding.table([a, b], rows, "yes") for a in causes for b in causes if a < b}
    weighing = Case(events=causes, findings=pairs, ask="c0").weigh()
    monkeypatch.setattr(elimination, "MAX_WORK", 5000)
    assert weighing.probability["yes"] == pytest.approx(0.5)
    with pytest.raises(DecibanError, match="5,000 multiplications for all the lines of a ledger"):
        weighing.describe()
