"""The ids that have been seen, against a plain set."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from deciban import DecibanError, plan, watch
from deciban.sequential.watch import run
from deciban.sequential.watch.repeats import SeenIds


@given(st.lists(st.lists(st.integers(0, 40), max_size=12), max_size=12), st.integers(0, 12))
def test_an_id_is_new_only_once_however_the_ids_arrive(lots, stored_at):
    seen, known = SeenIds(), set()
    for at, lot in enumerate(lots):
        if at == stored_at:
            seen = SeenIds(seen.stored())
        ids = np.array(lot, np.uint64)
        again = seen.repeated(ids)
        assert again.tolist() == [x > 0 and x in {*known, *lot[:i]} for i, x in enumerate(lot)]
        seen.add(ids[~again])
        known.update(lot)
    assert np.frombuffer(seen.stored(), "<u8").tolist() == sorted(known - {0})


def test_more_ids_than_a_state_holds_are_refused_and_nothing_is_saved(tmp_path, monkeypatch):
    monkeypatch.setattr(run, "MOST_STORED", 3)
    coin, state = plan("bernoulli", h0=0.5), tmp_path / "state.json"
    with pytest.raises(DecibanError, match="over the limit of 3"):
        watch(coin, {"user": [5, 7, 8, 9], "x": [0, 1, 1, 0]}, id="user", state=state)
    assert not state.exists()
