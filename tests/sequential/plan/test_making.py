"""Calibration, fixed sizes, what a plan refuses, and its file."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from deciban import DecibanError, load_plan, plan
from deciban.sequential import FAMILIES

STORED = Path(__file__).parents[1] / "stored"
PAIRS = [
    ("bernoulli", 0.5, 0.6, {}),
    ("bernoulli", 0.03, 0.01, {}),
    ("bernoulli", 1e-6, 3e-6, {}),
    ("poisson", 4, 3, {}),
    ("exponential", 100, 150, {}),
    ("normal", 5, 4.5, {"sigma": 1.5}),
    ("categorical", [0.5, 0.3, 0.2], [0.3, 0.35, 0.35], {}),
]


def errors(made):
    return made.rule.under_h0.p_accept_h1, made.rule.under_h1.p_accept_h0


@pytest.mark.parametrize("closed", [False, True])
@pytest.mark.parametrize(("alpha", "beta"), [(0.05, 0.2), (1e-7, 0.01)])
@pytest.mark.parametrize(("family", "h0", "h1", "extra"), PAIRS)
def test_error_rates_come_close_and_stay_under(family, h0, h1, extra, alpha, beta, closed):
    made = plan(family, h0, h1, alpha=alpha, beta=beta, closed=closed, **extra)
    assert 0.94 * alpha < errors(made)[0] <= alpha
    assert 0.94 * beta < errors(made)[1] <= beta
    assert (made.max_n is not None) == closed


@pytest.mark.parametrize(("family", "h0", "h1", "extra"), PAIRS)
def test_any_maximum_from_the_fixed_size_up_succeeds(family, h0, h1, extra):
    fixed_n = plan(family, h0, h1, **extra).fixed_n
    for more, closed in [(0, False), (1, False), (2, True), (5, False), (fixed_n // 2, True)]:
        made = plan(family, h0, h1, max_n=fixed_n + more, closed=closed, **extra)
        assert made.max_n <= fixed_n + more
        assert errors(made)[0] <= 0.05
        assert errors(made)[1] <= 0.2
        assert made.rule.under_h1.mean_n < fixed_n
    with pytest.raises(DecibanError, match=f"at least {fixed_n:,}"):
        plan(family, h0, h1, max_n=fixed_n - 1, **extra)


@settings(max_examples=30)
@given(
    st.lists(st.integers(1, 11), min_size=2, max_size=2, unique=True),
    st.floats(0.002, 0.4),
    st.floats(0.002, 0.4),
    st.booleans(),
    st.one_of(st.none(), st.integers(0, 9)),
)
def test_coarse_lattices_are_calibrated_and_the_fixed_size_is_least(
    twelfths, alpha, beta, closed, spare
):
    h0, h1 = (part / 12 for part in twelfths)
    fixed_n = plan("bernoulli", h0, h1, alpha=alpha, beta=beta).fixed_n
    n, k = np.arange(1, fixed_n + 1)[:, None], np.arange(-1, fixed_n + 1)
    rate0, rate1 = (h0, h1) if h0 < h1 else (1 - h0, 1 - h1)
    works = (stats.binom.sf(k, n, rate0) <= alpha) & (stats.binom.cdf(k, n, rate1) <= beta)
    assert works.any(axis=1).tolist() == [False] * (fixed_n - 1) + [True]
    max_n = None if spare is None else fixed_n + spare
    made = plan("bernoulli", h0, h1, alpha=alpha, beta=beta, closed=closed, max_n=max_n)
    assert errors(made)[0] <= alpha
    assert errors(made)[1] <= beta
    assert load_plan(made.dumps()).terms == made.terms


def test_textbook_fixed_sizes():
    assert plan("normal", 0, 0.5, sigma=1).fixed_n == 25  # ((1.645 + 0.842) / 0.5)², rounded up
    assert plan("bernoulli", 0.5, 0.6, alpha=0.01, beta=0.01).fixed_n == 535
    n = plan("exponential", 1, 2, alpha=0.05, beta=0.1).fixed_n
    ratios = [stats.chi2.ppf(0.95, 2 * k) / stats.chi2.ppf(0.1, 2 * k) for k in (n - 1, n)]
    assert ratios[0] > 2 >= ratios[1]


def test_calibration_beats_walds_approximation():
    walds = plan("bernoulli", 0.01, 0.03, upper=12.553, lower=-9.777)
    calibrated = plan("bernoulli", 0.01, 0.03, alpha=0.05, beta=0.1)
    assert calibrated.rule.under_h1.mean_n < min(187, 0.92 * walds.rule.under_h1.mean_n)


def test_the_closed_plan_has_the_best_worst_case():
    made = plan("bernoulli", 0.3, 0.5, alpha=0.05, beta=0.05, closed=True)
    worst = {name: design.mean_n_worst for name, design in made.designs.items()}
    assert worst["closed"] < worst["open"] < worst["fixed"]
    assert worst["closed"] < 1.01 * 45.17  # the Kiefer-Weiss test, by backward induction
    scanned = max(made.performance(truth).mean_n for truth in np.linspace(0.3, 0.5, 81))
    assert worst["closed"] == pytest.approx(scanned, rel=1e-4)


def test_barriers_from_a_prior_and_the_posterior_wanted():
    made = plan("bernoulli", "50%", "60%", prior="1:9", posterior="99:1")
    assert made.upper_db == pytest.approx(10 * np.log10(99 * 9))
    assert made.lower_db == pytest.approx(10 * np.log10(9 / 99))


def test_swapping_the_hypotheses_swaps_the_errors():
    one = plan("poisson", 2, 3, upper=14, lower=-8)
    other = plan("poisson", 3, 2, upper=8, lower=-14)
    assert errors(one) == pytest.approx(errors(other)[::-1])


@pytest.mark.parametrize(
    "text", ["a=50%,b=30%,c=20%", "a: 0,5; b: 0,3; c: 0,2", "5:3:2", ".5,.3,.2"]
)
def test_spellings_of_shares(text):
    assert plan("categorical", text).terms.h0 == pytest.approx((0.5, 0.3, 0.2))


@pytest.mark.parametrize(
    "text", ["-1 to 500", "-1:500", "-1,500", "[-1, 500]", "-1..500", (-1, 500)]
)
def test_spellings_of_a_range(text):
    assert plan("mean", 3, range=text).terms.range == (-1, 500)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("binomial --h0 1%", "bernoulli"),
        ("bernoulli", "--h0"),
        ("bernoulli --h0 50", "50%"),
        ("bernoulli --h0 0 --h1 1%", "h0"),
        ("bernoulli --h0 50% --h1 0.5", "same as h0"),
        ("bernoulli --h0 50% --h1 60% --alpha 60% --beta 50%", "alpha"),
        ("bernoulli --h0 50% --h1 60% --alpha 0", "alpha"),
        ("bernoulli --h0 50% --h1 60% --alpha 1% --upper 20", "more than one way"),
        ("bernoulli --h0 50% --h1 60% --upper 20 --lower 20", "--lower=-20"),
        ("bernoulli --h0 50% --h1 60% --upper 0", "upper"),
        ("bernoulli --h0 50% --h1 60% --upper 20 --closed", "closed"),
        ("bernoulli --h0 50% --h1 60% --posterior 99%", "--prior"),
        ("bernoulli --h0 50% --h1 60% --prior 99% --posterior 90%", "higher posterior"),
        ("bernoulli --h0 50% --h1 60% --max-n 0", "max-n"),
        ("bernoulli --h0 50% --beta 10%", "never accepts h0"),
        ("bernoulli --h0 50% --sigma 1", "sigma"),
        ("poisson --h0=-1", "h0"),
        ("normal --h0 0 --h1 1", "--sigma"),
        ("normal --h0 0 --sigma 0", "sigma"),
        ("mean --h0 5", "--range"),
        ("mean --h0 5 --range 6:9", "h0"),
        ("mean --h0 5 --range 9:0", "rise"),
        ("mean --h0 5 --range 0:9 --prior 10%", "betting score"),
        ("two-arm --prior 10%", "betting score"),
        ("two-arm --share 0", "share"),
        ("two-arm --beta 20%", "--h1"),
        ("two-arm --arms A,a", "different arms"),
        ("two-arm --arms A,B,C --share 20%", "equally"),
        ("two-arm --margin=-1%", "lower is better"),
        ("two-arm --h0 1% --margin 1", "margin"),
        ("two-arm --h0 10% --h1 8% --margin 1%", "whole margin"),
        ("two-arm --looks 3", "--max-n"),
        ("two-arm --h0 1% --h1 2% --change 500", "one rate"),
        ("two-means --h0 1 --h1 2", "--sigma"),
        ("bernoulli --h0 1% --margin 1%", "takes no margin"),
        ("bernoulli --h0 1% --looks 3", "--h1"),
        ("bernoulli --h0 1% --h1 2% --looks 0", "looks"),
        ("bernoulli --h0 1% --h1 2% --looks 3 --closed", "--looks"),
        ("bernoulli --h0 1% --h1 2% --spending pocock", "--looks"),
        ("bernoulli --h0 1% --h1 2% --change 500 --alpha 1%", "--change"),
        ("categorical --h0 50%,30%", "sum to 80%"),
        ("categorical --h0 a=50%,b=50% --h1 a=40%,c=60%", "'c'"),
        ("categorical --h0 1:1:1 --h1 1:1", "one share"),
    ],
)
def test_refusals_name_the_cause(cli, line, words):
    done = cli(f"plan {line}")
    assert done.code == 2
    assert words in done.err


def test_the_stored_plan_still_opens():
    made = load_plan(STORED / "plan-1.json")
    assert (made.rule.family.name, made.max_n) == ("bernoulli", 104)
    assert errors(made) == pytest.approx((0.0497, 0.0498), abs=3e-4)
    assert made.dumps() == (STORED / "plan-1.json").read_bytes().replace(b'n": 1,', b'n": 2,')


def test_a_stored_plan_of_version_2_opens():
    made = load_plan(STORED / "plan-3.json")
    assert (made.terms.arms, made.max_n) == (("old", "new"), 1200)
    assert made.to_dict()["looks"][0]["upper_z"] == pytest.approx(3.7103, abs=1e-3)


numbers = st.one_of(st.floats(), st.integers(), st.sampled_from([0.3, 1e-12, 2, 1e6, -5]))
junk = st.one_of(numbers, st.none(), st.text(max_size=3), st.lists(numbers, max_size=3))
FIELDS = "h0 h1 sigma range share alpha prior_db upper_db lower_db fall_db rise_db max_n cut_db"
FIELDS += " beta arms margin looks spending drift change"
SOUND = [
    plan("poisson", 2, 3, closed=True),
    plan("categorical", "1:1:2", "2:1:1", upper=9),
    plan("mean", 1, range=(0, 5)),
    plan("normal", 1),
    plan("two-arm"),
    plan("two-means", 1, 2, sigma=3, beta=0.2),
    plan("two-arm", 0.5, margin=0.1, looks=2),
    plan("poisson", 2, 3, looks=2),
    plan("poisson", 2, 3, change=99),
]


@settings(max_examples=400)
@given(st.sampled_from(SOUND), st.dictionaries(st.sampled_from(FIELDS.split()), junk, max_size=2))
def test_a_damaged_plan_is_refused_or_works(made, changes):
    try:
        loaded = load_plan(json.dumps(json.loads(made.dumps()) | changes).encode())
        monitor = loaded.watch()
        monitor.extend(*[[1, 1]] * (1 + loaded.rule.family.has_arms))
    except DecibanError:
        return
    assert np.isfinite(monitor.db)


def test_notation_is_that_of_the_other_jobs():
    assert plan("categorical", "a=50%, b=rest").terms.h0 == pytest.approx((0.5, 0.5))
    made = plan("poisson", "2 per 1000", "4 per 1000")
    assert made.performance("3 per 1000") == made.performance(0.003)


def test_the_help_lists_every_family_and_arms_need_no_scipy():
    code = """
import sys
from deciban.cli.plan import plan
for line in ("--help", "two-arm", "two-means --h0 1 --h1 2 --sigma 9 --beta 20%"):
    plan(line.split(), standalone_mode=False)
assert not {"scipy.special", "polars"} & set(sys.modules)
"""
    done = subprocess.run([sys.executable, "-c", code], check=True, capture_output=True, text=True)
    assert all(f"  {name} " in done.stdout for name in FAMILIES)


def test_the_functions_are_not_hidden_by_the_packages_of_their_names():
    code = (
        "import deciban.sequential.plan.rule, deciban.sequential.watch.state, deciban;"
        "assert callable(deciban.plan) and callable(deciban.watch)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
