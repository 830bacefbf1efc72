import numpy as np
import pytest
from scipy import special, stats

from deciban import Case, Finding, Together

DB = 10 / np.log(10)
MANY = 300_000
ENDS = [0.025, 0.975]


@pytest.fixture
def rng():
    return np.random.default_rng(7)


def jeffreys(rng, seen, trials, size=MANY):
    return rng.beta(seen + 0.5, trials - seen + 0.5, size)


def assert_interval(interval, draws_db, tolerance=0.1):
    np.testing.assert_allclose(interval, np.quantile(draws_db, ENDS), atol=tolerance)


@pytest.mark.parametrize(
    ("seen", "trials"), [(1, 3), (18, 20), (0, 20), (3, 10**6), (10**14, 10**15)]
)
def test_a_counted_prior_has_its_exact_beta_quantiles(seen, trials):
    ledger = Case(prior=f"{seen} of {trials}").weigh()
    exact = special.logit(stats.beta.ppf(ENDS, seen + 0.5, trials - seen + 0.5)) * DB
    np.testing.assert_allclose(ledger.interval_db, exact, atol=0.03)


@pytest.mark.parametrize(
    ("finding", "ends"),
    [
        (Finding.ratio("8.7 (5.65 to 13)"), [5.65, 13]),
        (Finding.weight("10 db (9 to 20)"), [10**0.9, 100]),
        (Finding.ratios(positive=9, negative="0.2 (0.05 to 0.3)", result="neg"), [0.05, 0.3]),
        (Finding.test(sensitivity="90% (84% to 94%)", specificity=0.5, result="neg"), [0.12, 0.32]),
        (Finding.match(random="1% (0.5% to 4%)", lab_error=0), [25, 200]),
    ],
)
def test_a_stated_interval_comes_back(finding, ends):
    (line,) = Case(findings={"f": finding}).weigh().lines
    np.testing.assert_allclose(line.interval_db, 10 * np.log10(ends), atol=0.02)


def test_several_findings_and_the_prior(rng):
    case = Case(
        prior="12 of 200",
        findings={
            "a": Finding.counts(tp=40, fn=11, fp=21, tn=212, result="positive"),
            "b": Finding.test(
                sensitivity="18 of 20", specificity="90%", result="negative", temper=0.5
            ),
            "c": Finding.ratio(3),
        },
    )
    prior = special.logit(jeffreys(rng, 12, 200)) * DB
    a = np.log(jeffreys(rng, 40, 51) / jeffreys(rng, 21, 233)) * DB
    b = 0.5 * np.log(jeffreys(rng, 2, 20) / 0.9) * DB
    ledger = case.weigh()
    assert_interval(ledger.interval_db, prior + a + b + np.log(3) * DB, 0.04)
    assert_interval(ledger.lines[0].interval_db, a, 0.03)
    assert ledger.lines[2].interval_db is None
    largest = ledger.to_dict()["variance_shares"][0]
    assert (largest["name"], largest["input"]) == ("b", "sensitivity")
    assert largest["share"] == pytest.approx(b.var() / (prior + a + b).var(), abs=0.01)


def test_the_error_does_not_grow_with_three_hundred_findings():
    finding = Finding.counts(tp=15, fn=5, fp=6, tn=24, result="positive")
    ledger = Case(prior="1:1", findings={f"t{at}": finding for at in range(300)}).weigh()
    # The cumulants of log Beta are polygammas; Cornish-Fisher turns them into quantiles.
    mean, variance, third = (
        300 * sum(sign ** (order + 1) * (special.polygamma(order, a) - special.polygamma(order, n))
                  for sign, a, n in ((1, 15.5, 21), (-1, 6.5, 31)))
        for order in range(3)
    )  # fmt: skip
    z = stats.norm.ppf(ENDS)
    exact = (mean + z * variance**0.5 + (z**2 - 1) * third / variance / 6) * DB
    np.testing.assert_allclose(ledger.interval_db, exact, atol=0.1)


def test_repeats_share_one_draw(rng):
    counts = {
        "a": {"present": 30, "absent": 10},
        "b": {"present": 15, "absent": 20},
        "c": {"present": 5, "absent": 30},
    }
    finding = Finding.outcome_counts(counts, {"a": 3, "c": 1}, repeats="independent")
    logs = np.log(rng.dirichlet([30.5, 15.5, 5.5], MANY) / rng.dirichlet([10.5, 20.5, 30.5], MANY))
    assert_interval(Case(findings={"f": finding}).weigh().interval_db, logs @ [3, 0, 1] * DB)


def test_three_hypotheses(rng):
    rates = {"x": (30, 40), "y": (10, 40), "z": (4, 50)}
    finding = Finding.likelihood({name: f"{k} of {n}" for name, (k, n) in rates.items()})
    prior = {"x": "10 of 100", "y": "30 of 100", "z": "rest"}
    data = Case(hypotheses=list(rates), prior=prior, findings={"f": finding}).weigh().to_dict()
    joint = rng.dirichlet([10.5, 30.5, 60.5], MANY).T * [jeffreys(rng, *r) for r in rates.values()]
    assert_interval(data["posterior"]["interval_db"], np.log(joint[0] / joint[2]) * DB)
    for name, chances in zip(rates, joint / joint.sum(axis=0), strict=True):
        interval = special.logit(data["posterior"]["probability_interval"][name]) * DB
        assert_interval(interval, special.logit(chances) * DB)


def test_joint_counts(rng):
    rows = [
        ["pos", "pos", 473, 22],
        ["pos", "neg", 29, 46],
        ["neg", "pos", 81, 44],
        ["neg", "neg", 25, 151],
    ]
    case = Case(findings={"a": {}, "b": {}}, together=[Together.counts(["a", "b"], rows)])
    ill, well = (rng.dirichlet([row[at] + 0.5 for row in rows], MANY) for at in (2, 3))
    assert_interval(case.weigh({"a": 0, "b": 0}).interval_db, np.log(ill[:, 3] / well[:, 3]) * DB)


def test_a_shared_origin_takes_the_heavier_in_each_draw(rng):
    findings = {name: Finding.ratio("5 (2.5 to 10)", shares="x") for name in "ab"}
    draws = rng.normal(np.log(5), np.log(2) / 1.959964, (2, MANY)).max(axis=0) * DB
    assert_interval(Case(findings=findings).weigh().interval_db, draws)


def test_uncorrelated_tests_keep_the_interval_of_independent_ones():
    findings = {name: Finding.counts(tp=40, fn=10, fp=20, tn=180, result="pos") for name in "ab"}
    grouped = Case(findings=findings, together=[Together.correlation("a", "b", 0)]).weigh()
    np.testing.assert_allclose(
        grouped.interval_db, Case(findings=findings).weigh().interval_db, atol=0.1
    )


def test_intervals_are_the_same_in_any_order_and_every_time():
    findings = {f"t{k}": Finding.counts(tp=k, fn=9, fp=3, tn=40, result="pos") for k in (5, 20, 60)}
    forward = Case(prior="5 of 90", findings=findings).weigh()
    backward = Case(prior="5 of 90", findings=dict(reversed(findings.items()))).weigh()
    assert forward.interval_db == backward.interval_db
    assert forward.intervals[1:] == backward.intervals[:0:-1]


@pytest.mark.parametrize(
    ("counts", "result", "ratio", "words"),
    [
        ({"tp": 18, "fn": 2, "fp": 0, "tn": 20}, "positive", 0.925 / 0.025, "at least"),
        ({"tp": 20, "fn": 0, "fp": 2, "tn": 18}, "negative", 0.025 / 0.925, "at most"),
        ({"tp": 0, "fn": 10, "fp": 5, "tn": 995}, "positive", 0.05 / 0.055, "at most"),
    ],
)
def test_a_zero_count_is_not_certainty(counts, result, ratio, words):
    ledger = Case(prior="1%", findings={"t": Finding.counts(**counts, result=result)}).weigh()
    assert ledger.weight_db == pytest.approx(10 * np.log10(ratio))
    assert words in ledger.describe().sentence
    assert "count of 0" in str(ledger)


def test_a_stated_zero_stays_certain_beside_a_zero_count():
    finding = Finding.test(sensitivity="0 of 20", specificity="100%", result="positive")
    assert Case(prior="1%", findings={"t": finding}).weigh().probability["present"] == 1


def test_an_edited_case_does_not_reuse_the_old_draws():
    def interval(fp, result, **options):
        finding = Finding.counts(tp=40, fn=10, fp=fp, tn=80, result=result, **options)
        return Case(findings={"t": finding}).weigh().interval_db

    first = interval(20, "pos")
    assert interval(20, "pos", temper=0.5) == pytest.approx([end / 2 for end in first])
    widths = {
        round(high - low, 6) for low, high in (first, interval(2, "pos"), interval(20, "neg"))
    }
    assert len(widths) == 3
