"""The ids that have been seen, against a plain set."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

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
