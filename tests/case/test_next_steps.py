import math
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, stats

from deciban import Case, DecibanError, Finding, Together

LOSSES = {"treat": {"present": 0, "absent": 25}, "wait": {"present": 75, "absent": 0}}
DIPSTICK = Finding.test(sensitivity="60%", specificity="70%")


def by_enumeration(joint, losses):
    """Bits and loss saved, from a joint table with a row for each result."""
    joint = joint / joint.sum()
    bits = stats.entropy(joint.sum(0), base=2) + stats.entropy(joint.sum(1), base=2)
    saved = min(losses @ joint.sum(0)) - sum(min(losses @ row) for row in joint)
    return bits - stats.entropy(joint.ravel(), base=2), saved


@given(
    st.lists(st.tuples(*[st.integers(1, 40)] * 3), min_size=6, max_size=6),
    st.lists(st.tuples(*[st.integers(0, 100)] * 3), min_size=2, max_size=4),
    st.sampled_from([None, 0, 1]),
)
def test_value_and_bits_equal_enumeration(counts, losses, first):
    cells = product(["p", "q"], ["low", "mid", "high"])
    case = Case(
        hypotheses=["x", "y", "z"],
        prior="3:2:1",
        losses={f"act {at}": dict(zip("xyz", row, strict=True)) for at, row in enumerate(losses)},
        findings={"a": Finding.in_group(None if first is None else "pq"[first]), "b": {"cost": 2}},
        together=[
            Together.counts(["a", "b"], [[*c, *n] for c, n in zip(cells, counts, strict=True)])
        ],
    )
    joint = (np.array(counts) / np.sum(counts, axis=0) * [3, 2, 1]).reshape(2, 3, 3)
    bits, saved = by_enumeration(joint.sum(0) if first is None else joint[first], np.array(losses))
    (test,) = (test for test in case.next_tests() if test.name == "b")
    assert (test.bits, test.value) == pytest.approx((bits, saved - 2), abs=1e-9)


@given(st.floats(0.6, 0.99), st.floats(0.6, 0.99), st.floats(0, 3))
def test_thresholds_are_pauker_and_kassirers(sensitivity, specificity, cost):
    finding = Finding.test(sensitivity=sensitivity, specificity=specificity, cost=cost)
    (test,) = Case(prior="20%", losses=LOSSES, findings={"t": finding}).next_tests()
    harm, benefit = 25, 75
    low = ((1 - specificity) * harm + cost) / ((1 - specificity) * harm + sensitivity * benefit)
    high = (specificity * harm - cost) / (specificity * harm + (1 - sensitivity) * benefit)
    assert test.thresholds == pytest.approx((low, high), rel=1e-9)


@given(
    st.lists(st.tuples(*[st.integers(0, 100)] * 3), min_size=2, max_size=4),
    st.tuples(*[st.integers(1, 99)] * 3),
    st.integers(1, 60),
)
def test_a_test_pays_all_through_its_thresholds_and_not_just_beyond(losses, rates, cost):
    positive = np.array(rates) / 100
    chances, cost = np.array([positive, 1 - positive]), cost / 10 + 0.001
    outcomes = {
        name: dict(zip("xyz", row, strict=True)) for name, row in zip("pn", chances, strict=True)
    }
    (test,) = Case(
        hypotheses=["x", "y", "z"],
        prior="3:2:1",
        losses={f"act {at}": dict(zip("xyz", row, strict=True)) for at, row in enumerate(losses)},
        findings={"t": Finding.outcomes(outcomes, cost=cost)},
    ).next_tests()

    def pays(p):
        joint = chances * [p, (1 - p) * 2 / 3, (1 - p) / 3]
        return (losses @ joint.sum(0)).min() - (joint @ np.transpose(losses)).min(1).sum() > cost

    if test.thresholds is None:
        assert not any(map(pays, np.linspace(0, 1, 50)))
        return
    low, high = test.thresholds
    assert all(map(pays, np.linspace(low, high, 20)[1:-1]))
    assert not pays(high + 1e-7) and (low == 0 or not pays(low - 1e-7))
    assert (low < 0.5 < high) == (test.value > 0)


def test_a_test_that_tells_only_the_other_hypotheses_apart_is_not_said_never_to_pay():
    outcomes = {"p": {"x": 0.5, "y": 1, "z": 0}, "n": {"x": 0.5, "y": 0, "z": 1}}
    losses = {"one": {"x": 0, "y": 0, "z": 10}, "other": {"x": 0, "y": 20, "z": 0}}
    findings = {"t": Finding.outcomes(outcomes, cost=1)}
    case = Case(hypotheses=[*"xyz"], prior="1:1:1", losses=losses, findings=findings)
    assert case.next_tests()[0].thresholds == pytest.approx((0, 0.8))


def test_a_test_dearer_than_any_saving_has_no_thresholds():
    case = Case(prior="20%", losses=LOSSES, findings={"t": DIPSTICK | {"cost": 50}})
    assert case.next_tests()[0].thresholds is None
    assert "No test is worth its cost" in str(case.next_steps())


def test_a_measurement_agrees_with_quadrature():
    finding = Finding.measurement({"present": "normal(2, 3)", "absent": "normal(0, 1)"})
    (test,) = Case(prior="30%", losses=LOSSES, findings={"x": finding}).next_tests()

    def joint(x):
        return np.array([0.3 * stats.norm.pdf(x, 2, 3), 0.7 * stats.norm.pdf(x)])

    left = integrate.quad(lambda x: joint(x).sum() * stats.entropy(joint(x), base=2), -25, 30)[0]
    loss = integrate.quad(lambda x: min(joint(x) * [75, 25]), -25, 30, limit=200)[0]
    assert test.bits == pytest.approx(stats.entropy([0.3, 0.7], base=2) - left, rel=1e-4)
    assert test.value == pytest.approx(17.5 - loss, rel=1e-4)
    assert test.expected_db == pytest.approx(
        (math.log(1 / 3) + 13 / 2 - 0.5) * 10 / math.log(10), rel=1e-4
    )


@pytest.mark.parametrize(
    ("first", "second", "nats"),
    [
        ("poisson(3)", "poisson(1)", 3 * math.log(3) - 2),
        ("poisson(10100)", "poisson(10000)", 10100 * math.log(1.01) - 100),
        ("exponential(2)", "exponential(1)", 1 - math.log(2)),
        ("lognormal(1, 1)", "lognormal(0, 1)", 0.5),
        (
            "binomial(10, 60%)",
            "binomial(10, 50%)",
            10 * (0.6 * math.log(1.2) + 0.4 * math.log(0.8)),
        ),
    ],
)
def test_expected_weight_is_the_kullback_leibler_divergence(first, second, nats):
    finding = Finding.measurement({"present": first, "absent": second})
    (test,) = Case(prior="30%", findings={"x": finding}).next_tests()
    assert test.expected_db == pytest.approx(nats * 10 / math.log(10), rel=1e-3)


def test_only_an_independent_repeat_gets_a_number_of_repeats():
    toss = Finding.test(sensitivity=0.6, specificity=0.5)
    case = Case(prior="1:1", findings={"once": toss, "again": toss | {"repeats": "independent"}})
    tests = {test["name"]: test for test in case.next_steps(target="99%").to_dict()["tests"]}
    assert tests["once"]["repeats_needed"] is None
    rates = stats.entropy([0.6, 0.4], [0.5, 0.5]), stats.entropy([0.5, 0.5], [0.6, 0.4])
    assert [*tests["again"]["repeats_needed"].values()] == [
        math.ceil(math.log(99) / r) for r in rates
    ]


def test_a_finding_that_shares_an_origin_with_one_seen_comes_last():
    sharp = Finding.test(sensitivity=0.99, specificity=0.99, shares="x")
    case = Case(
        prior="1:1", findings={"seen": {"lr": 2, "shares": "x"}, "sharp": sharp, "dull": DIPSTICK}
    )
    assert [(test.name, test.bits is None) for test in case.next_tests()] == [
        ("dull", False),
        ("sharp", True),
    ]


def test_a_finding_tempered_to_nothing_is_worth_nothing():
    (test,) = Case(
        prior="20%", losses=LOSSES, findings={"t": DIPSTICK | {"temper": 0}}
    ).next_tests()
    assert (test.bits, test.value, test.expected_db) == pytest.approx((0, 0, 0), abs=1e-12)


def test_what_would_flip_the_decision_does():
    case = Case(prior="10%", losses=LOSSES, findings={"big": {"lr": 4}, "small": {"lr": 1.1}})
    data = case.next_steps().to_dict()
    assert (data["action"], data["flips_if_dropped"]) == ("treat", {"big": "wait"})
    (flip,) = data["flips"]
    assert flip["more_db"] == pytest.approx(10 * math.log10(1 / 3 / (4.4 / 9)))
    assert [case.with_prior(flip["prior"] * k).next_steps().action for k in (0.999, 1.001)] == [
        "wait",
        "treat",
    ]
    assert data["target"]["needed_db"] == pytest.approx(10 * math.log10(19 / (4.4 / 9)))


def test_thresholds_between_three_actions():
    losses = LOSSES | {
        "watch": {"present": 20, "absent": 5},
        "folly": {"present": 99, "absent": 99},
    }
    actions = Case(prior="30%", losses=losses).next_steps().to_dict()["actions"]
    assert {a["name"]: a["best_between"] for a in actions} == {
        "wait": pytest.approx([0, 1 / 12]),
        "watch": pytest.approx([1 / 12, 0.5]),
        "treat": pytest.approx([0.5, 1]),
    }


def test_ranking_needs_a_prior():
    with pytest.raises(DecibanError, match="prior"):
        Case(findings={"t": DIPSTICK}).next_tests()
