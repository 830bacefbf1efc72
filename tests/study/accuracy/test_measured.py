import numpy as np
import pytest
from scipy import stats

from deciban import analyse_study


def test_accuracy_by_subgroup():
    counts = [45, 5, 10, 40, 25, 25, 12, 38, 3]
    data = {
        "t": [1, 1, 0, 0] * 2 + [1],
        "x": [1, 0] * 4 + [1],
        "sex": [*"ffffmmmm", None],
        "n": counts,
    }
    result = analyse_study(data, "t", "x", count="n", by="sex")
    found = result.to_dict()
    assert [g["tests"]["x"]["sensitivity"]["value"] for g in found["groups"].values()] == [0.9, 0.5]
    tables = [[45, 5], [25, 25]], [[10, 40], [12, 38]]
    statistic = sum(stats.chi2_contingency(table, False).statistic for table in tables)
    assert found["difference_p"] == pytest.approx(stats.chi2.sf(statistic, 2))
    assert "Accuracy differs by “sex”" in result.describe().sentence
    assert "Left out: 3 subjects with no sex" in result.to_markdown()


def test_a_subgroup_has_its_own_area_and_may_lack_a_group():
    ill, site = np.arange(90) % 2, np.array(["a"] * 44 + ["b"] * 45 + ["c"])
    data = {"t": ill, "x": np.random.default_rng(0).normal(-2 * ill), "site": site}
    groups = analyse_study(data, "t", "x", by="site").subgroups.groups
    alone = analyse_study({name: column[:44] for name, column in data.items()}, "t", "x")
    assert groups["a"]["x"].estimates["auc"] == alone.tests["x"].roc.auc
    assert groups["c"]["x"].estimates["auc"].why_undefined == "every subject has the condition"
