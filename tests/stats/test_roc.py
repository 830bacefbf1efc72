import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

from deciban.stats import roc

values = st.floats(allow_nan=False) | st.sampled_from([0.0, -0.0, 5e-324, -5e-324, 1.0, -1.0])


@given(st.lists(st.tuples(values, st.booleans())))
def test_a_tally_counts_each_group_below_each_value(rows):
    found = roc.tally(np.array([x for x, _ in rows]), np.array([y for _, y in rows], bool), None)
    distinct = sorted({x for x, _ in rows})
    assert found.values.tolist() == distinct
    for below, side in ((found.ill_below, True), (found.well_below, False)):
        own = [x for x, y in rows if y == side]
        assert below.tolist() == [*(sum(x < at for x in own) for at in distinct), len(own)]


@pytest.mark.parametrize("gap", [-6, -1, 0.2, 6])
def test_the_area_over_many_blocks_is_the_usual_one(gap):
    random = np.random.default_rng(0)
    ill = random.random(30_000) < 0.3
    scores = random.normal(gap * ill).round(4)
    found = roc.area(roc.tally(scores, ill, None))
    assert found.value == pytest.approx(roc_auc_score(ill, scores), abs=1e-12)
