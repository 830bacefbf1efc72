import numpy as np
import polars as pl
import pytest
from scipy import stats
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from deciban import analyse_study, load_case
from deciban.stats.roc import tally
from deciban.study.accuracy.curves import fit_curve

DB = 10 / np.log(10)


def markers(size, shifts, seed=0, shared=0.0):
    random, ill = np.random.default_rng(seed), np.arange(size) % 2
    noise = random.normal(size=(len(shifts), size)) + shared * random.normal(size=size)
    return {"t": ill} | {f"m{at}": x + shifts[at] * (ill - 0.5) for at, x in enumerate(noise)}


def curve_of(data):
    return fit_curve(tally(data["m0"], data["t"] == 1, None))[0]


def case_of(data, **options):
    result = analyse_study(data, "t", [name for name in data if name[0] == "m"], **options)
    return load_case(result.to_case() | {"prior": "50%"})


@pytest.mark.parametrize("scale", [np.positive, np.exp, expit, np.negative, np.cbrt])
def test_the_curve_is_the_true_ratio_on_any_scale(scale):
    data, at = markers(4000, [1.5]), np.array([-1.5, -0.7, 0.7, 1.5])
    curve = analyse_study(data | {"m0": scale(data["m0"])}, "t", "m0").tests["m0"].curve
    assert [curve.at(x).value for x in scale(at)] == pytest.approx(DB * 1.5 * at, abs=1.2)


def test_the_band_holds_the_truth_and_a_higher_value_never_lowers_the_weight():
    held = []
    for seed in range(25):
        curve = curve_of(markers(120, [1.2], seed))
        assert (np.diff(curve.db[0]) >= 0).all()
        held += [not curve.at(x).excludes(DB * 1.2 * x) for x in (-1.5, -0.5, 0.5, 1.5)]
    assert np.mean(held) >= 0.9


def test_a_curve_turns_when_the_data_clearly_do():
    ill = np.arange(600) % 2
    data = {"t": ill, "m": np.random.default_rng(0).normal(0, 1 + 2 * ill)}
    curve = analyse_study(data, "t", "m").tests["m"].curve
    assert curve.at(0).value < -3 and min(curve.at(-4).value, curve.at(4).value) > 8


def test_scores_that_never_overlap_claim_no_more_than_their_number():
    case = case_of(markers(200, [12]))
    assert 17 < case.weigh({"m0": 1e9}).db <= 20 and -20 <= case.weigh({"m0": -1e9}).db < -17


def test_markers_that_overlap_are_not_counted_twice_whichever_are_known():
    # The covariance is 1 + I, so k equal results weigh 2k/(k + 1) times as much as one.
    case = case_of(markers(6000, [1.2] * 3, shared=1))
    patterns = [{f"m{at}": 2 for at in range(known)} for known in (1, 2, 3)]
    found = [case.weigh(results).db for results in patterns]
    assert found == pytest.approx([DB * 2.4 * k / (k + 1) for k in (1, 2, 3)], abs=0.7)
    rows = case.weigh_many(pl.from_dicts(patterns))
    assert rows[:, 0] == pytest.approx(expit(np.array(found) / DB))


def test_thin_combinations_lean_towards_adding():
    losses = np.zeros(2)
    for seed in range(6):
        old, new = (
            {
                name: x if name == "t" else 1 * (x > 0)
                for name, x in markers(n, [1] * 4, seed, 0.5).items()
            }
            for n in (80, 2001)
        )
        names, sign = list(old)[1:], 2 * new["t"] - 1
        chance = case_of(old).weigh_many({name: new[name] for name in names})[:, 0]
        cells = [sum(2**at * data[name] for at, name in enumerate(names)) for data in (old, new)]
        ill, everyone = np.bincount(cells[0], old["t"], 16), np.bincount(cells[0], None, 16)
        table = ((ill + 0.5) / (everyone + 1))[cells[1]]
        losses += [-np.log(0.5 + sign * (p - 0.5)).mean() for p in (chance, table)]
    assert losses[0] < 0.97 * losses[1]


def test_full_combinations_keep_their_counts_beside_thin_ones():
    data = {
        "t": [1, 0] * 3,
        "m0": [1, 1, 0, 0, 1, 1],
        "m1": [1, 1, 0, 0, 0, 0],
        "n": [30, 5, 4, 40, 2, 0],
    }
    rows = analyse_study(data, "t", ["m0", "m1"], count="n").to_case()["together"][0]["counts"]
    assert [rows[0][2:], rows[3][2:]] == [[30, 5], [4, 40]]
    assert sum(rows[1][2:]) == pytest.approx(2) and min(rows[1][2:] + rows[2][2:]) > 0


@pytest.mark.parametrize("tests", [["m0"], ["yes"], ["yes", "word"], ["m0", "yes", "word"]])
def test_the_hypotheses_may_come_in_either_order(tests):
    data = markers(90, [1.5, 1, 1])
    data |= {"yes": data["m1"] > 0, "word": np.array(list("abc"))[np.digitize(data["m2"], [-1, 1])]}
    result = analyse_study(data, "t", tests, prevalence="20%")
    results = {name: {"m0": 1, "yes": "yes", "word": "c"}[name] for name in tests}
    first, second = (load_case(result.to_case(swap)).weigh(results) for swap in (False, True))
    assert second.probability == pytest.approx(first.probability)


def test_scores_become_validated_ratios(cli):
    for name, seed in (("training", 0), ("validation", 1)):
        data = markers(600, [3], seed)
        source = np.where(data["t"], "same", "different")
        pl.DataFrame({"source": source, "score": np.exp(data["m0"])}).write_csv(f"{name}.csv")
    assert cli("study training.csv --truth source --positive same --test score -o c.yaml").code == 0
    assert cli("score c.yaml validation.csv -o ratios.csv").code == 0
    found = cli("audit ratios.csv --db weight_db --truth source --positive same --json").json()
    assert found["cllr"] < found["cllr_min"] + 0.04


def test_on_normal_scores_the_curve_costs_no_more_than_a_logistic_line():
    new, costs = stats.norm.ppf((np.arange(500) + 0.5) / 500) + 1.5, np.zeros(2)
    for seed in range(30):
        data = markers(200, [3], seed)
        curve = curve_of(data)
        line = LogisticRegression().fit(data["m0"][:, None], data["t"]).decision_function
        for at, nats in enumerate([curve.nats, lambda x, line=line: line(x[:, None])]):
            costs[at] += np.logaddexp(0, [-nats(new), nats(-new)]).mean()
    assert costs[0] <= 1.003 * costs[1]


@pytest.mark.parametrize(
    ("well", "ill"),
    [(stats.norm(), stats.norm(2.5, 1.8)), (stats.t(3), stats.t(3, 3))],
    ids=["unequal spreads", "heavy tails"],
)
def test_the_band_holds_a_truth_that_is_no_straight_line(well, ill):
    random, at, held = np.random.default_rng(0), np.arange(-0.5, 3), []
    for _ in range(30):
        values = np.append(well.rvs(100, random), ill.rvs(100, random))
        curve, _ = fit_curve(tally(values, np.arange(200) >= 100, None))
        held += [not curve.at(x).excludes(DB * (ill.logpdf(x) - well.logpdf(x))) for x in at]
    assert np.mean(held) >= 0.9


@pytest.mark.parametrize(
    ("well", "ill"),
    [(stats.norm(), stats.norm(3.5)), (stats.gamma(2), stats.gamma(5, scale=1.3))],
    ids=["far apart", "skewed"],
)
def test_the_band_holds_a_truth_that_lies_beyond_its_bounds(well, ill):
    random, is_ill = np.random.default_rng(0), np.arange(60) >= 30
    at = np.append(well.ppf([0.01, 0.05, 0.25]), ill.ppf([0.75, 0.95, 0.99]))
    truth, held = DB * (ill.logpdf(at) - well.logpdf(at)), []
    for _ in range(30):
        values = np.append(well.rvs(30, random), ill.rvs(30, random))
        curve, _ = fit_curve(tally(values, is_ill, None))
        held.append([not curve.at(x).excludes(db) for x, db in zip(at, truth, strict=True)])
    assert np.abs(truth).max() > DB * np.log(30) + 3
    assert np.mean(held, axis=0).min() >= 0.9


def test_an_open_end_is_said_and_a_case_takes_it_as_it_would_a_count_of_zero():
    study = analyse_study(markers(200, [12]), "t", "m0")
    assert "at least +" in str(study) and "at most -" in str(study)
    scored = load_case(study.to_case() | {"prior": "50%"}).weigh({"m0": 9})
    counted = analyse_study(tp=100, fn=0, fp=0, tn=100).to_case() | {"prior": "50%"}
    ends = [
        x.to_dict()["posterior"]["interval_db"]
        for x in (scored, load_case(counted).weigh({"test": "+"}))
    ]
    assert ends[0][1] == pytest.approx(ends[1][1], abs=2)


def test_the_expected_weight_is_the_curves_even_where_a_band_is_empty():
    test = analyse_study(markers(2000, [3]), "t", "m0").tests["m0"]
    assert not all(outcome.ill and outcome.well for outcome in test.outcomes)
    assert test.expected_db.value == pytest.approx(DB * 4.5, abs=3)
    assert not test.expected_db_if_absent.excludes(-DB * 4.5)
