import math
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from deciban import DecibanError, analyse_study

# Coronary Artery Surgery Study (Weiner and others 1979).
CASS = b"""a,b,truth,n
positive,positive,yes,473
positive,negative,yes,29
negative,positive,yes,81
negative,negative,yes,25
positive,positive,no,22
positive,negative,no,46
negative,positive,no,44
negative,negative,no,151
"""


def db(ratio):
    return 10 * math.log10(ratio)


def test_the_paired_comparison_agrees_with_dtcompair():
    found = analyse_study(CASS, "truth", ["a", "b"], count="n").to_dict()["comparison"]
    assert found["sensitivity_p"] == pytest.approx(7.293567965e-07)
    assert found["specificity_p"] == pytest.approx(0.916128877)
    assert found["sensitivity_difference"]["value"] == pytest.approx((29 - 81) / 608)
    assert found["specificity_difference"]["value"] == pytest.approx((44 - 46) / 263)


def test_joint_weights_stand_beside_summed_ones():
    result = analyse_study(CASS, "truth", ["a", "b"], count="n")
    both_negative = result.joint[-1]
    joint, summed = db(25 / 608 / (151 / 263)), db(106 * 54 / 608**2 / (195 * 197 / 263**2))
    assert both_negative.results == ("negative", "negative")
    assert (both_negative.joint.db.value, both_negative.summed_db) == pytest.approx((joint, summed))
    assert both_negative.overcount_db.value == pytest.approx(summed - joint)
    assert "not independent" in result.describe().sentence


def test_the_interval_of_the_excess_agrees_with_the_bootstrap():
    random = np.random.default_rng(1)
    excess = []
    for cells in ([473, 29, 81, 25], [22, 46, 44, 151]):
        p = random.multinomial(sum(cells), np.divide(cells, sum(cells)), 40_000).T / sum(cells)
        excess.append(10 * np.log10((p[3] + p[2]) * (p[3] + p[1]) / p[3]))
    found = analyse_study(CASS, "truth", ["a", "b"], count="n").joint[-1].overcount_db
    assert found.interval == pytest.approx(
        np.quantile(excess[0] - excess[1], [0.025, 0.975]), abs=0.15
    )


def test_independent_tests_show_no_excess_and_a_copy_is_all_excess():
    rows = [
        {
            "t": t,
            "a": a,
            "b": b,
            "c": c,
            "copy": a,
            "n": 10 * math.prod(4 if x == t else 1 for x in (a, b, c)),
        }
        for t, a, b, c in np.ndindex(2, 2, 2, 2)
    ]
    three = analyse_study(rows, "t", ["a", "b", "c"], count="n")
    assert [cell.overcount_db.value for cell in three.joint] == pytest.approx([0] * 8, abs=1e-12)
    assert "no clear double counting" in three.describe().sentence
    assert len(three.comparisons) == 3
    copied = analyse_study(rows, "t", ["a", "copy"], count="n")
    assert [cell.overcount_db.value for cell in copied.joint] == pytest.approx([db(4), -db(4)])


def test_pairs_use_only_those_who_had_both():
    result = analyse_study(CASS + b"positive,,yes,100\n", "truth", ["a", "b"], count="n")
    assert (result.tests["a"].sizes[0], result.comparisons[0].subjects) == (708, 871)
    assert result.joint == analyse_study(CASS, "truth", ["a", "b"], count="n").joint


def test_tests_on_different_people_make_no_joint_case():
    data = {"t": [1, 0, 1, 0], "a": [1, 0, None, None], "b": [None, None, 1, 0]}
    result = analyse_study(data, "t", ["a", "b"])
    assert "Double counting was not measured" in result.to_markdown()
    with pytest.raises(DecibanError, match="cannot share a case"):
        result.to_case()


def test_from_a_study_straight_into_a_case(cli):
    Path("t.csv").write_bytes(CASS)
    assert cli("study t.csv --truth truth --test a --test b --count n -o case.yaml").code == 0
    found = cli("weigh case.yaml --prior 50% --observe a=negative --observe b=negative --json")
    assert found.json()["posterior"]["db"] == pytest.approx(db(25 / 608 / (151 / 263)))


def test_two_measurements_that_go_together_are_noticed_in_a_small_study():
    random, ill = np.random.default_rng(0), np.arange(100) < 40
    first, apart = random.normal(size=(2, 100))
    second = 0.6 * first + 0.8 * apart
    data = {"t": ill, "a": first + ill, "b": -second - ill, "c": apart + ill}
    result = analyse_study(data, "t", ["a", "b"])
    assert result.correlated.value == pytest.approx(stats.spearmanr(first, second)[0], abs=0.12)
    assert "not independent evidence" in result.describe().sentence
    assert analyse_study(data, "t", ["a", "c"]).correlated is None


def test_comparing_tests_loads_no_scipy():
    data = {"t": [1, 0] * 20, "a": [1, 0, 0, 1, 1] * 8, "b": [1, 0, 1, 1] * 10, "x": [*range(40)]}
    script = f"import deciban, sys; deciban.analyse_study({data}, 't', [*'abx']).to_json()"
    subprocess.run(
        [sys.executable, "-c", f"{script}; sys.exit('scipy' in sys.modules)"], check=True
    )
