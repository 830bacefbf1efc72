import math
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize, special, stats

from deciban import DecibanError, load_case, pool_studies
from deciban.study.pooling import binomial

CELLS = ("tp", "fn", "fp", "tn")


def studies(size, seed=0, spread=0.7):
    random = np.random.default_rng(seed)
    logits = random.multivariate_normal(
        [1.5, 1.8], spread**2 * np.array([[1, -0.4], [-0.4, 1]]), size
    )
    sizes = random.integers(40, 400, (size, 2))
    tp, tn = random.binomial(sizes, special.expit(logits)).T
    return {"tp": tp, "fn": sizes[:, 0] - tp, "fp": sizes[:, 1] - tn, "tn": tn}


def table(rows):
    return dict(zip(CELLS, np.transpose(rows), strict=True))


def stacked(first, second, **columns):
    return {cell: [*first[cell], *second[cell]] for cell in CELLS} | columns


def deviance(data, parameters):
    """Of the binomial model, by the trapezium rule on a fixed fine grid."""
    first, second, a, b, c = parameters
    u, v = np.array(np.meshgrid(*[np.linspace(-6, 6, 91)] * 2)).reshape(2, -1)
    logs = stats.norm.logpdf(u) + stats.norm.logpdf(v)
    rates = special.expit([first + a * u, second + b * u + c * v])
    cells = np.log([rates[0], 1 - rates[0], 1 - rates[1], rates[1]])
    counts = np.array([data[cell] for cell in CELLS]).T
    return -2 * special.logsumexp(counts @ cells + logs, axis=1).sum()


def test_the_fit_is_the_maximum_of_the_binomial_likelihood():
    rows = [
        (12, 0, 3, 40),
        (8, 3, 0, 25),
        (19, 1, 9, 60),
        (10, 6, 1, 35),
        (0, 0, 2, 48),
        (22, 1, 0, 70),
    ]
    data = table(rows)
    best = optimize.minimize(lambda x: deviance(data, x), [2, 3, 1, 0, 1])
    fit = pool_studies(data).fit
    lower = np.array([[best.x[2], 0], best.x[3:]])
    assert fit.mean == pytest.approx(best.x[:2], abs=2e-3)
    assert fit.between == pytest.approx(lower @ lower.T, abs=1e-2)


def test_small_studies_of_an_accurate_test_are_not_pulled_down():
    ill = np.array([12, 8, 20, 10, 15, 6, 23, 9])
    fn, fp = np.array([[0, 0, 1, 0, 0, 0, 1, 0], [0, 0, 0, 1, 0, 0, 0, 0]])
    pooled = pool_studies({"tp": ill - fn, "fn": fn, "fp": fp, "tn": 3 * ill})
    assert pooled.summary.sensitivity.value == pytest.approx(101 / 103, abs=0.002)
    assert pooled.summary.specificity.value > 0.996


def test_a_cell_that_no_study_filled_leaves_a_finite_ratio():
    pooled = pool_studies(table([(8, 2, 0, 40), (9, 3, 0, 60), (7, 1, 0, 100)]))
    value, low, high = pooled.summary.lr_positive.numbers()
    assert 1 < low < value == pytest.approx(0.8 * 200.5 / 0.5, rel=0.02) and math.isfinite(high)
    assert "No study had a false positive" in pooled.warnings[-1]


def test_identical_studies_do_not_give_a_narrow_interval():
    pooled = pool_studies(table([(80, 20, 10, 90)] * 6))
    assert pooled.summary.sensitivity.value == pytest.approx(0.8, abs=1e-4)
    assert pooled.to_dict()["model"]["on_boundary"]
    assert "boundary" in pooled.to_markdown()
    # Taken at its word, the fit would be one study of 600 ill subjects.
    naive = special.expit(math.log(4) - stats.t.ppf(0.975, 4) * math.sqrt(1 / 480 + 1 / 120))
    assert pooled.prediction.sensitivity.interval[0] < naive - 0.03


def test_few_studies_get_a_simpler_model_by_name_and_one_is_refused():
    pooled = pool_studies(studies(2))
    assert pooled.to_dict()["model"]["name"] == "univariate binomial"
    assert "only 2 studies, a simpler model" in pooled.warnings[0]
    with pytest.raises(DecibanError, match="not 1"):
        pool_studies(studies(1))


counts = st.sampled_from([0, 1, 2, 30, 1000, 10**8])


@settings(max_examples=25)
@given(
    st.lists(
        st.tuples(*[counts] * 4).filter(lambda c: any(c[:2]) and any(c[2:])), min_size=2, max_size=6
    )
)
def test_any_counts_give_nested_intervals_and_a_case(rows):
    pooled = pool_studies(table(rows))
    for average, new in zip(pooled.summary, pooled.prediction, strict=True):
        value, low, high = average.numbers()
        assert new.interval[0] <= low <= value <= high <= new.interval[1]
    assert math.isfinite(load_case(pooled.to_case() | {"prior": "50%"}).weigh({"test": "+"}).db)


def test_the_order_of_studies_does_not_matter():
    data = studies(9)
    forward, backward = (pool_studies({k: v[::s] for k, v in data.items()}) for s in (1, -1))
    assert backward.prediction.lr_positive.numbers() == pytest.approx(
        forward.prediction.lr_positive.numbers(), rel=1e-3
    )


def test_the_case_carries_the_prediction_interval(cli):
    rows = np.transpose([studies(10)[cell] for cell in CELLS]).tolist()
    lines = [f"Lab {i};{';'.join(map(str, row))}" for i, row in enumerate(rows)]
    Path("d-dimer.csv").write_text("\n".join(["Study;True positives;FN;fp;TN", *lines]))
    found = cli("pool d-dimer.csv -o case.yaml --json").json()
    posterior = cli("weigh case.yaml --prior 50% --observe d-dimer=positive --json").json()[
        "posterior"
    ]
    assert posterior["db"] == pytest.approx(found["weight_positive_db"]["value"], abs=1e-4)
    assert posterior["interval_db"] == pytest.approx(
        found["prediction"]["weight_positive_db"]["interval"], abs=0.2
    )


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("5,-1,2,9", "line 3, fn: -1 is not a count"),
        ("5,1,2.5,9", "line 3, fp: 2.5 is not a count"),
        ("5,1,2,", "line 3, tn: the count is missing"),
        ("0,0,0,0", "line 3: this study has no subjects"),
    ],
)
def test_a_bad_row_is_named(row, message):
    with pytest.raises(DecibanError, match=message):
        pool_studies(f"tp,fn,fp,tn\n5,1,2,9\n{row}\n8,2,3,7\n".encode())


def test_a_study_listed_twice_counts_once():
    data = studies(6) | {"study": list("ABCDEF")}
    twice = pool_studies({name: [*column, column[1]] for name, column in data.items()})
    assert twice.summary == pool_studies(data).summary
    assert "“B”" in twice.warnings[0]
    doubled = stacked(data, {cell: data[cell] + 1 for cell in CELLS}, study=data["study"] * 2)
    low = pool_studies(doubled).summary.sensitivity.interval[0]
    assert low == pytest.approx(twice.summary.sensitivity.interval[0], abs=0.015)


@pytest.mark.parametrize(
    ("columns", "label"),
    [
        ({"Study ID": ["A", "B"]}, "A"),
        ({"id": [1, 2], "First author": ["A", "B"], "Year": [1999, 2004]}, "A 1999"),
        ({"design": ["x", "x"], "Étude": ["A", "B"]}, "A"),
        ({"n": [1, 2]}, "Study 1"),
    ],
)
def test_names_are_found_under_the_usual_headings(columns, label):
    assert pool_studies(studies(2) | columns).labels[0] == label


def test_counts_are_found_under_shortened_headings():
    data, headings = studies(6), ("True Pos", "False neg.", "FalsePos", "true_negatives")
    renamed = {heading: data[cell] for heading, cell in zip(headings, CELLS, strict=True)}
    assert pool_studies(renamed).summary == pool_studies(data).summary


def test_a_mark_in_a_count_is_for_thousands():
    text = b"tp\tfn\tfp\ttn\n5\t1\t2\t1,049\n8\t2\t3\t989\n"
    assert [study.tn for study in pool_studies(text).studies] == [1049, 989]


def test_groups_are_pooled_apart_and_compared():
    first, second = studies(12, 1, 0.4), studies(12, 2, 0.4)
    second["tp"], second["fn"] = second["fn"], second["tp"]
    data = stacked(first, second, setting=["a"] * 12 + ["b"] * 11 + ["c"])
    pooled = pool_studies(data, by="setting")
    assert pooled.groups["a"].summary == pool_studies(first).summary
    found = pooled.to_dict()
    assert found["difference_p"] < 1e-6 and found["specificity_p"] > 0.05
    assert not pooled.differences.gaps["b"]["sensitivity"].excludes(1 - 2 * special.expit(1.5))
    assert found["ungrouped"] == ["Study 24"]
    case = load_case(pooled.to_case() | {"prior": "50%"})
    alone = case.weigh({"test, a": "+"}).db
    assert case.weigh({"test, a": "+", "test, b": "+"}).db == pytest.approx(alone)


def test_two_tests_in_the_same_studies_are_compared_within_each():
    random = np.random.default_rng(3)
    logits = random.normal(1, 1, (2, 10)) + np.array([0, 0.4])[:, None, None]
    right = random.binomial(500, special.expit(logits)).transpose(1, 0, 2).reshape(2, 20)
    data = {"tp": right[0], "fn": 500 - right[0], "fp": 500 - right[1], "tn": right[1]}
    data["test"] = ["old"] * 10 + ["new"] * 10
    paired = pool_studies(data | {"study": list("ABCDEFGHIJ") * 2})
    assert paired.by == "test"
    assert paired.differences.p_value < 0.05 < 0.2 < pool_studies(data).differences.p_value


def test_different_tests_have_no_average_and_are_separate_findings():
    pooled = pool_studies(studies(12) | {"Test": ["D-dimer", "Ultrasound"] * 6})
    assert "All groups together" not in str(pooled)
    case = load_case(pooled.to_case() | {"prior": "50%"})
    alone = [case.weigh({name: "+"}).db for name in ("D-dimer", "Ultrasound")]
    assert case.weigh({"D-dimer": "+", "Ultrasound": "+"}).db == pytest.approx(sum(alone))


def test_very_many_studies_start_from_a_few_and_end_at_the_same_fit(monkeypatch):
    data = studies(200)
    whole = pool_studies(data).prediction.lr_positive.numbers()
    monkeypatch.setattr(binomial, "_STUDIES_AT_ONCE", 10)
    assert pool_studies(data).prediction.lr_positive.numbers() == pytest.approx(whole, rel=1e-3)


def test_a_covariate_has_the_slope_that_made_the_data():
    random, year = np.random.default_rng(4), np.arange(1990, 2020)
    tp = random.binomial(200, special.expit(0.08 * (year - 1990) + random.normal(0, 0.2, 30)))
    tn = random.binomial(200, special.expit(random.normal(2, 0.2, 30)))
    data = {"tp": tp, "fn": 200 - tp, "fp": 200 - tn, "tn": tn, "year": year}
    pooled = pool_studies(data, covariate="year")
    assert pooled.trend.slope("sensitivity").numbers() == pytest.approx(
        [0.08, 0.07, 0.09], abs=0.01
    )
    assert not pooled.trend.slope("specificity").excludes(0)
    assert "Accuracy changes with “year”" in pooled.describe().sentence
    assert pooled.to_frame("covariate")["p"][0] < 1e-6


def test_a_study_that_lacks_a_group_may_leave_it_blank():
    ill = {"tp": [45, 70, 88, 31], "fn": [5, 30, 7, 9]}
    blank, zero = (
        pool_studies(ill | {"fp": [30, 8, 61, none], "tn": [120, 192, 140, none]})
        for none in (None, 0)
    )
    assert blank.summary == zero.summary
