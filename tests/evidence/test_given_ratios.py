import math

import pytest

from deciban import Case, DecibanError, Finding

LOSSES = {"treat": {"present": 0, "absent": 25}, "wait": {"present": 75, "absent": 0}}
WELLS = Finding.outcome_ratios({"under 2": 0.13, "2 to 6": 1.82, "over 6": "6.75 (4.5 to 10)"})
CASE = Case(prior="15%", losses=LOSSES, findings={"wells": WELLS})


@pytest.mark.parametrize(
    ("result", "ratio"),
    [(1.9, 0.13), (2, 1.82), (6, 1.82), ("Over 6", 6.75), ("<2", 0.13), ("≥7", 6.75), (">6", 6.75)],
)
def test_a_result_weighs_its_bands_ratio(result, ratio):
    assert CASE.weigh({"wells": result}).weight_db == pytest.approx(10 * math.log10(ratio))


@pytest.mark.parametrize("result", ["≤2", "<3", "≥6"])
def test_a_limit_that_spans_bands_is_refused(result):
    with pytest.raises(DecibanError, match="more than one"):
        CASE.weigh({"wells": result})


def test_the_published_interval_is_kept():
    (line,) = CASE.weigh({"wells": 7}).lines
    assert line.interval_db == pytest.approx((10 * math.log10(4.5), 10), abs=0.01)


def test_while_open_it_is_named_and_not_ranked():
    steps = CASE.next_steps()
    assert steps.tests[0].value is None and steps.to_dict()["strategy"]["left_out"] == ["wells"]
    assert steps.describe().sentence.startswith("Consider “wells” first")
    assert CASE.with_prior("0.1%").next_steps().describe().sentence == "The best action is “wait”."


def test_it_cannot_be_exported():
    with pytest.raises(DecibanError, match="wells"):
        CASE.to_network("bif")


def test_two_ratios_fix_the_chances():
    pair = Finding.outcome_ratios({"normal": 0.125, "raised": 4.5})
    test = Finding.test(sensitivity="90%", specificity="80%")
    first, second = Case(prior="15%", losses=LOSSES, findings={"a": pair, "b": test}).next_tests()
    assert (first.value, first.bits) == pytest.approx((second.value, second.bits))
