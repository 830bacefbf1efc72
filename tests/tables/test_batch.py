import datetime as dt

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from deciban.core.errors import DecibanError
from deciban.tables import Batch, Convention, open_table
from deciban.tables.cells import cell_text
from deciban.tables.columns import as_text


@pytest.mark.parametrize(
    "ids", [[12, 7, None], [12.0, 7.0, np.nan], ["12", "7", None], [" 12", "7.0", " "]]
)
@pytest.mark.parametrize("make", [list, pd.Series, pl.Series])
def test_an_id_has_one_digest_however_it_is_stored(ids, make):
    expected = open_table(b"id,x\n12,a\n7,b\n,c\n").read().digests("id")
    assert open_table({"id": make(ids)}).read().digests("id").tolist() == expected.tolist()
    assert len(set(expected)) == 3
    assert expected[2] == 0


def test_only_ordered_categories_have_an_order():
    levels, cells = ["low", "mid", "high"], ["high", "low"]
    ordered = pd.Series(pd.Categorical(cells, levels, ordered=True))
    for values in ordered, pa.array(ordered), pl.Series(cells, dtype=pl.Enum(levels)):
        assert open_table({"x": values}).order("x") == levels
    for values in cells, pd.Series(cells, dtype="category"), pa.array(cells):
        assert open_table({"x": values}).order("x") is None


def test_counts_are_read_in_the_way_that_makes_them_whole():
    data = b"day\tn\nMon\t989\nTue\t1,049\n"
    assert open_table(data).read().counts("n").tolist() == [989, 1049]
    for doubtful, read in [(data, Batch.numbers), (data.replace(b"049", b"000"), Batch.counts)]:
        with pytest.raises(DecibanError, match="could be"):
            read(open_table(doubtful).read(), "n")


@pytest.mark.parametrize(
    "values",
    [
        [0.1, -0.0, 3.0, 123456.789, None],
        [1e-7, 2.5, 1e17],
        [dt.datetime(2024, 1, 31), dt.datetime(2024, 1, 31, 9, 0, 0, 1500), None],
        [7, -12, None],
    ],
)
def test_a_column_is_spelt_as_its_cells_are(values):
    assert as_text(pl.Series(values)).to_list() == [cell_text(value) for value in values]


def test_a_model_that_learnt_serial_numbers_refuses_dates():
    table = open_table(pl.DataFrame({"seen": [dt.date(2024, 1, 31)]}))
    table.expect({"seen": Convention(unit="", span=(45292, 45600))})
    with pytest.raises(DecibanError, match="'2024-01-31' is not a number"):
        table.read().numbers("seen")
