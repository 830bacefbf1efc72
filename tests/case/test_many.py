import random

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from deciban import Case, DecibanError, Finding, Together

TEST = Finding.test(sensitivity="90%", specificity="80%")
CASE = Case(
    prior="5%",
    findings={
        "swab": TEST,
        "level": Finding.measurement({"present": "normal(1, 1)", "absent": "normal(0, 2)"}),
        "first": TEST,
        "second": TEST,
        "aunt": TEST | {"shares": "gossip"},
        "uncle": Finding.test(sensitivity="70%", specificity="95%", shares="gossip"),
        "age": Finding.ratio(2),
    },
    together=[Together.correlation("first", "second", 0.4)],
)


def columns(rows=60):
    rng = random.Random(0)
    choices = {
        "swab": [True, False],
        "level": [-1.5, 0.25, 3.0],
        "First": ["positive", "neg"],
        "second": [1, 0],
        "aunt": ["yes", "no"],
        "uncle": ["+", "-", ""],
    }
    return {name: rng.choices([*values, None], k=rows) for name, values in choices.items()}


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.table])
def test_each_row_equals_that_row_weighed_alone(frame):
    data = columns()
    alone = [
        list(CASE.weigh(dict(zip(data, row, strict=True))).probability.values())
        for row in zip(*data.values(), strict=True)
    ]
    np.testing.assert_allclose(CASE.weigh_many(frame(data | {"id": list(range(60))})), alone, 1e-12)


def test_a_blank_undoes_the_cases_own_result():
    case = Case(
        prior="1:1", findings={"a": TEST | {"result": "pos"}, "b": TEST | {"result": "pos"}}
    )
    answer = case.weigh_many(pd.DataFrame({"a": [None, "positive"]}))
    np.testing.assert_allclose(answer[:, 0], [4.5 / 5.5, 20.25 / 21.25])


@pytest.mark.parametrize(
    ("data", "words"),
    [
        ({"swabb": ["positive"]}, "rename it to swab"),
        ({"swab": ["positive", "maybe"]}, "swab: in row 2, unknown result 'maybe'"),
        ({"age": ["yes"]}, "takes no result"),
    ],
)
def test_refusals(data, words):
    with pytest.raises(DecibanError, match=words):
        CASE.weigh_many(pl.DataFrame(data))


def test_a_contradictory_row_is_named():
    sure = Finding.test(sensitivity=1, specificity=1)
    case = Case(prior="1%", findings={"a": sure, "b": sure})
    with pytest.raises(DecibanError, match=r"in row 2, .*“a”.*“b”"):
        case.weigh_many(pl.DataFrame({"a": [1, 1], "b": [1, 0]}))
