"""Rows that share a subject."""

import numpy as np
import pytest
from scipy.special import ndtr

from deciban import analyse_study, load_case


def visits(random, subjects=60, each=4, shared=0.8):
    ill = np.arange(subjects).repeat(each) % 2
    level = random.normal(size=subjects).repeat(each)
    x = 1.5 * ill + shared * level + np.sqrt(1 - shared**2) * random.normal(size=len(ill))
    return {"Patient ID": np.arange(subjects).repeat(each), "t": ill, "x": x, "swab": x > 0.75}


def interval_db(study, results):
    weighed = load_case(study.to_case() | {"prior": "50%"}).weigh(results)
    return weighed.to_dict()["posterior"]["interval_db"]


@pytest.mark.parametrize("tests", [["swab"], ["x"], ["swab", "x"]])
def test_a_subject_listed_three_times_tells_no_more_than_once(tests):
    once = visits(np.random.default_rng(0), 200, 1)
    thrice = {name: column.repeat(3) for name, column in once.items()}
    first, second = (analyse_study(data, "t", tests) for data in (once, thrice))
    for name in tests:
        for measure in ("auc", "expected_db") if name == "x" else ("sensitivity", "lr_negative"):
            expected = first.tests[name].estimates()[measure].numbers()
            found = second.tests[name].estimates()[measure].numbers()
            assert found == pytest.approx(expected, rel=0.1 if measure == "expected_db" else 1e-6)
        tp, fn, fp, tn = second.tests[name].as_binary.counts
        assert second.tests[name].sizes == (tp + fn, fp + tn) == (300, 300)
    results = {name: {"swab": "yes", "x": 1}[name] for name in tests}
    assert interval_db(second, results) == pytest.approx(interval_db(first, results), abs=0.6)
    assert "200 subjects" in second.notes[-1] and "3 rows as one" in second.notes[-1]


def test_intervals_hold_when_a_subjects_results_agree():
    random, held = np.random.default_rng(0), []
    for _ in range(100):
        found = analyse_study(visits(random, each=6), "t", "swab").tests["swab"].accuracy
        held += [not rate.excludes(ndtr(0.75)) for rate in (found.sensitivity, found.specificity)]
    assert np.mean(held) >= 0.92


def test_rows_with_no_id_or_ids_that_do_not_repeat_are_subjects_of_their_own():
    data = visits(np.random.default_rng(0), each=1)
    blank = data | {"Patient ID": [None] * 30 + list(range(30))}
    plain = analyse_study({name: data[name] for name in ("t", "swab")}, "t", "swab").tests["swab"]
    for table in (data, blank):
        assert analyse_study(table, "t", "swab").tests["swab"].accuracy == plain.accuracy


def test_repeats_and_partial_verification_are_allowed_for_together():
    once = visits(np.random.default_rng(0), 400, 1)
    once["t"] = np.where(once["swab"] | (np.arange(400) % 5 < 2), once["t"], np.nan)
    twice = {name: column.repeat(2) for name, column in once.items()}
    first, second = (analyse_study(x, "t", "swab").tests["swab"].accuracy for x in (once, twice))
    assert second.sensitivity.numbers() == pytest.approx(first.sensitivity.numbers(), abs=0.003)
