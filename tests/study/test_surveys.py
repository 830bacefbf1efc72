import numpy as np
import pytest
from scipy import stats

from deciban import DecibanError, estimate_prevalence, load_case, study_size


def test_with_exact_rates_the_interval_is_wilsons_corrected():
    found = estimate_prevalence("150 of 1000", sensitivity="90%", specificity="95%").prevalence
    ends = stats.binomtest(150, 1000).proportion_ci(method="wilson")
    assert found.numbers() == pytest.approx((np.array([0.15, *ends]) - 0.05) / 0.85)


@pytest.mark.parametrize("truth", [0.005, 0.2])
def test_the_interval_takes_in_the_uncertainty_of_all_three(truth):
    random, held = np.random.default_rng(0), []
    for k, tp, tn in random.binomial([2000, 80, 300], [0.02 + 0.83 * truth, 0.85, 0.98], (150, 3)):
        rates = {"sensitivity": f"{tp} of 80", "specificity": f"{tn} of 300"}
        held.append(not estimate_prevalence(f"{k} of 2000", **rates).prevalence.excludes(truth))
    assert 0.92 <= np.mean(held) < 1


@pytest.mark.parametrize("positive", ["150 of 1000", "45 of 1000", "0 of 20", "20 of 20"])
def test_the_result_is_a_prior_that_is_never_certain(cli, positive):
    found = cli(
        f'prevalence --positive "{positive}" --sensitivity 90% --specificity 95% -o p.yaml --json'
    ).json()
    low, high = found["prevalence"]["interval"]
    chance = load_case("p.yaml").weigh().probability["present"]
    assert low < chance < high


@pytest.mark.parametrize(
    ("positive", "rate", "message"),
    [
        ("15%", "90%", "how many were tested"),
        ("1 of 1000", "90%", "from 10% to 90%"),
        ("5 of 10", "50%", "over 100%"),
    ],
)
def test_a_survey_that_cannot_be_corrected_is_refused(positive, rate, message):
    with pytest.raises(DecibanError, match=message):
        estimate_prevalence(positive, sensitivity=rate, specificity=rate)


def test_the_size_gives_the_margin_and_the_chance_promised(cli):
    found = cli(
        "size --sensitivity 90% --specificity 85% --prevalence 20% --within 5% --json"
    ).json()
    ill, sure = found["with_condition"], found["subjects_to_be_sure"]
    assert np.ptp(
        stats.binomtest(round(0.9 * ill), ill).proportion_ci(method="wilson")
    ) == pytest.approx(0.1, abs=1e-3)
    assert found["subjects"] == 5 * ill
    assert stats.binom.sf(ill - 1, sure - 1, 0.2) < 0.9 <= stats.binom.sf(ill - 1, sure, 0.2)


def test_without_a_prevalence_the_groups_are_added():
    both = study_size(sensitivity=0.9, specificity=1)
    assert (
        both.subjects == study_size(sensitivity=0.9).subjects + study_size(specificity=1).subjects
    )
    assert "Recruit" in both.describe().sentence
    with pytest.raises(DecibanError, match="rates that you expect"):
        study_size()


@pytest.mark.parametrize("margin", ["±3%", "+/- 3%", 0.03])
def test_a_margin_may_say_that_it_goes_either_way(margin):
    assert study_size(sensitivity="90%", within=margin) == study_size(sensitivity=0.9, within="3%")
