import math
import random
from fractions import Fraction
from itertools import product

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from scipy import stats

from deciban import Case, DecibanError, Finding, load_case, parse_case


def shares(size, least=0):
    counts = st.lists(st.integers(least, 9), min_size=size, max_size=size).filter(any)
    return counts.map(lambda counts: [Fraction(count, sum(counts)) for count in counts])


@st.composite
def networks(draw):
    """A prior, each finding's outcome shares by hypothesis, and results (None for not done)."""
    size = draw(st.integers(2, 4))
    tables = [
        [draw(shares(outcomes)) for _ in range(size)]
        for outcomes in draw(st.lists(st.integers(2, 3), min_size=1, max_size=4))
    ]
    results = [draw(st.none() | st.integers(0, len(table[0]) - 1)) for table in tables]
    return draw(shares(size)), tables, results


def written(prior, tables, results):
    return {
        "hypotheses": [f"h{h}" for h in range(len(prior))],
        "prior": {f"h{h}": str(share) for h, share in enumerate(prior)},
        "findings": {
            f"f{f}": {
                "outcomes": {
                    f"o{o}": {f"h{h}": str(column[o]) for h, column in enumerate(table)}
                    for o in range(len(table[0]))
                },
                "result": None if result is None else f"o{result}",
            }
            for f, (table, result) in enumerate(zip(tables, results, strict=True))
        },
    }


def from_joint_table(prior, tables, results):
    mass = [Fraction(0)] * len(prior)
    for h, *cell in product(range(len(prior)), *(range(len(table[0])) for table in tables)):
        if all(result in (None, o) for result, o in zip(results, cell, strict=True)):
            mass[h] += prior[h] * math.prod(t[h][o] for t, o in zip(tables, cell, strict=True))
    return mass


@given(networks())
def test_equals_the_full_joint_table(network):
    mass, case = from_joint_table(*network), load_case(written(*network))
    if not any(mass):
        with pytest.raises(DecibanError, match="rules out"):
            case.weigh()
        return
    ledger = case.weigh()
    exact = [float(m / sum(mass)) for m in mass]
    assert list(ledger.probability.values()) == pytest.approx(exact, rel=1e-12, abs=0)
    if math.isfinite(ledger.db):
        assert ledger.prior_db + sum(line.db for line in ledger.lines) == pytest.approx(ledger.db)


@given(networks())
def test_every_output_can_be_made(network):
    assume(any(from_joint_table(*network)))
    case = load_case(written(*network))
    for result in (case.weigh(), case.with_prior(None).weigh(), case.next_steps()):
        assert "NaN" not in result.to_json()
        assert " nan" not in result.to_markdown()
    for figure in case.weigh().describe().figures:
        if figure.kind not in ("prior", "orders", "overlap", "tornado"):
            assert "nan" not in figure.draw().replace("nant", "")


@settings(max_examples=12)  # Each weighs the case twice for every input.
@given(networks())
def test_every_tornado_can_be_drawn(network):
    assume(any(from_joint_table(*network)))
    assert "nan" not in load_case(written(*network)).weigh().to_svg("tornado").replace("nant", "")


@given(networks(), st.randoms())
def test_order_changes_nothing(network, rng):
    assume(any(from_joint_table(*network)))
    case = written(*network)
    shuffled = dict(rng.sample(list(case["findings"].items()), len(case["findings"])))
    assert load_case(case | {"findings": shuffled}).weigh().db == load_case(case).weigh().db


@given(networks())
def test_results_given_later_equal_results_in_the_file(network):
    assume(any(from_joint_table(*network)))
    prior, tables, results = network
    case = load_case(written(prior, tables, [0] * len(results)))
    exact = {f"f{f}": None if r is None else f"o{r}" for f, r in enumerate(results)}
    loose = {name.upper(): result and f" {result.upper()}" for name, result in exact.items()}
    wanted = load_case(written(*network)).weigh().to_dict()
    assert case.weigh(exact).to_dict() == wanted == case.weigh(loose).to_dict()


def test_swapping_the_hypotheses_flips_the_sign():
    findings = {"a": Finding.likelihood({"x": "12%", "y": "4%"})}
    one, other = (
        Case(hypotheses=h, findings=findings).weigh().db for h in (["x", "y"], ["y", "x"])
    )
    assert one == -other == pytest.approx(10 * math.log10(3))


def test_two_thousand_findings_in_any_order():
    results = ["positive"] * 1001 + ["negative"] * 999
    for seed in range(2):
        random.Random(seed).shuffle(results)
        findings = {
            f"t{at}": Finding.test(sensitivity="90%", specificity="90%", result=result)
            for at, result in enumerate(results)
        }
        ledger = Case(prior="1:81", findings=findings).weigh()
        assert ledger.probability["present"] == pytest.approx(0.5, rel=1e-9)


@pytest.mark.parametrize(
    ("finding", "ratio"),
    [
        (Finding.ratio("3:1"), 3),
        (Finding.weight("2 bits", temper=0.5), 2),
        (Finding.test(sensitivity="99%", specificity="2%", result="negative"), 0.5),
        (Finding.test(sensitivity="90%", specificity="100%", result=True), math.inf),
        (Finding.test(sensitivity="90%", specificity="100%", result=True, temper=0), 1),
        (Finding.counts(tp=40, fn=11, fp=21, tn=212, result="+"), 40 / 51 / (21 / 233)),
        (Finding.ratios(positive=8, negative=0.25, result="pos"), 8),
        (Finding.ratios(positive=8, negative=0.25, result="neg"), 0.25),
        (Finding.ratios(positive=0.5, negative=3, result="neg"), 3),
        (Finding.ratios(positive="infinity", negative=0, result="neg"), 0),
        (Finding.ratios(positive=1, negative=1, result="neg"), 1),
        (Finding.match(random="1e-9", lab_error="1e-4"), 1 / (1e-9 + 1e-4 * (1 - 1e-9))),
        (Finding.ratio(7, omit=True), 1),
        (
            Finding.test(
                sensitivity=0.6,
                specificity=0.5,
                result={"yes": 60, "no": 40},
                repeats="independent",
            ),
            1.2**60 * 0.8**40,
        ),
        (
            Finding.outcomes(
                {
                    "a": {"present": "33%", "absent": "50%"},
                    "b": {"present": "66%", "absent": "rest"},
                },
                "a",
            ),
            2 / 3,
        ),
    ],
)
def test_each_kind(finding, ratio):
    assert 10 ** (Case(findings={"f": finding}).weigh().db / 10) == pytest.approx(ratio, rel=1e-12)


@pytest.mark.parametrize(
    ("first", "second", "value", "log_ratio"),
    [
        ("normal(1, 2)", "normal(0,1)", 1.5, stats.norm.logpdf(1.5, 1, 2) - stats.norm.logpdf(1.5)),
        (
            "normal(38,5; 0,8)",
            "normal(37, 1)",
            "38,4",
            stats.norm.logpdf(38.4, 38.5, 0.8) - stats.norm.logpdf(1.4),
        ),
        (
            "lognormal(1, 0.5)",
            "exponential(2)",
            3,
            stats.lognorm.logpdf(3, 0.5, scale=math.e) - stats.expon.logpdf(3, scale=2),
        ),
        (
            "poisson(4)",
            "binomial(10, 20%)",
            3,
            stats.poisson.logpmf(3, 4) - stats.binom.logpmf(3, 10, 0.2),
        ),
        ("poisson(4)", "binomial(10, 20%)", 11, math.inf),
    ],
)
def test_measurements_agree_with_scipy(first, second, value, log_ratio):
    finding = Finding.measurement({"present": first, "absent": second}, value)
    assert Case(findings={"x": finding}).weigh().db == pytest.approx(log_ratio * 10 / math.log(10))


@pytest.mark.parametrize(
    ("first", "second", "usual", "extreme"),
    [("normal(39, 0.8)", "normal(37, 0.4)", 41, 384), ("poisson(3)", "poisson(200)", 190, 50)],
)
def test_a_value_that_fits_nothing_is_said_first(first, second, usual, extreme):
    case = Case(
        prior="10%", findings={"x": Finding.measurement({"present": first, "absent": second})}
    )
    assert str(case.weigh({"x": extreme})).startswith("None of the hypotheses fits")
    assert str(case.weigh({"x": usual})).startswith("The chance")


def test_the_reference_is_the_last_hypothesis_not_ruled_out():
    host = Finding.likelihood({"one": "1/2", "two": 1, "three": 0})
    data = (
        Case(hypotheses=["one", "two", "three"], prior="1:1:1", findings={"host": host})
        .weigh()
        .to_dict()
    )
    assert data["reference"] == "two"
    assert data["posterior"]["db_by_hypothesis"] == pytest.approx(
        {"one": -3.0103, "two": 0, "three": "-Infinity"}, abs=1e-4
    )


def test_two_hypotheses_that_are_both_ruled_out_are_not_drawn_against_each_other():
    drawn = Case(hypotheses=[*"abc"], prior="1:0:0").weigh().to_svg("line")
    assert 'cx="nan"' not in drawn and drawn.count(">Answer<") == 1


def test_a_prior_of_zero_against_a_certainty_is_a_contradiction():
    with pytest.raises(
        DecibanError, match="the prior rules out present and “proof” rules out absent"
    ):
        Case(prior=0, findings={"proof": Finding.ratio("infinity")}).weigh()


def test_a_ledger_does_not_change():
    results = {"t": "positive"}
    ledger = Case(prior="1%", findings={"t": Finding.test(sensitivity=0.9, specificity=0.9)}).weigh(
        results
    )
    results["t"] = "negative"
    assert ledger.lines[0].result == "positive"
    with pytest.raises(AttributeError):
        ledger.hypotheses = ()


def test_among_grades_yes_is_not_one():
    grades = {str(grade): {"present": 1 + grade, "absent": 3} for grade in range(3)}
    case = Case(findings={"grade": Finding.outcome_counts(grades)})
    assert case.weigh({"grade": 2.0}).db == pytest.approx(10 * math.log10(1.5))
    with pytest.raises(DecibanError, match="unknown result"):
        case.weigh({"grade": "yes"})


def test_a_number_picks_its_band():
    names = ["under 15", "15 to under 25", "25 to 35", "35 to 45", "over 45"]
    counts = {name: {"present": 1 + at, "absent": 3} for at, name in enumerate(names)}
    case = Case(findings={"level": Finding.outcome_counts(counts)})
    picked = [case.weigh({"level": value}).lines[0].result for value in (1, 15, "24,9", 45, 45.01)]
    assert picked == [names[at] for at in (0, 1, 1, 3, 4)]
    with pytest.raises(DecibanError, match="25 to 35 or 35 to 45"):
        case.weigh({"level": 35})


def test_three_hypotheses_lead_with_their_probabilities():
    finding = Finding.likelihood({"a": 0.1, "b": 0.6, "c": 0.3})
    weighing = Case(hypotheses=[*"abc"], prior="2:1:1", findings={"f": finding}).weigh()
    figure = weighing.describe().figure()
    assert figure.description.startswith("“b” goes from 25% to 55%, “c” goes from 25% to 27%")
    assert ">55%<" in figure.draw()


def test_a_case_that_is_read_again_reports_its_mistakes_again():
    text = "findings: {a: {counts: {tp: 4, fn: 1, fp: 2, tn: 9, extra: 1}}}"
    for _ in range(2):
        with pytest.raises(DecibanError, match="unknown key 'extra'"):
            parse_case(text)


def test_a_typed_limit_falls_in_its_band_unless_it_spans_two():
    ratios = {"under 1": 0.1, "1 to 1000": 1, "over 1000": 20}
    case = Case(findings={"level": {"outcome_ratios": ratios}})
    found = [case.weigh({"level": limit}).lines[0].result for limit in ("<0.1", "<1", ">1000")]
    assert found == ["under 1", "under 1", "over 1000"]
    with pytest.raises(DecibanError, match="more than one of the bands"):
        case.weigh({"level": ">500"})
