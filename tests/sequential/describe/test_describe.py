"""What plans and outcomes say and draw."""

import json
import re
from xml.etree import ElementTree

import pytest

from deciban import plan

FEW_RUNS = 100
EVEN = [[0, 1] * 1000, [1, 1, *[0] * 8] * 200]
CASES = {
    "open": (plan("bernoulli", 0.5, 0.6, upper=20, prior=0.5), [[1, 0, 1]], "228.6 observations"),
    "closed": (plan("exponential", 9, 3, closed=True), [[0.1] * 30], "falls by"),
    "faces": (plan("categorical", "<b>=50%,&=50%", "1:3", max_n=50), [["&"] * 30], "<b>: 50%"),
    "t": (plan("normal", 100, max_n=900), [[101, 99.5, 103]], "+0.5 deviations"),
    "mean": (plan("mean", 5, range=(0, 50)), [[0] * 200], "give sigma if less"),
    "arms": (plan("two-arm", 0.1, 0.12), [[0, 1, 1], [0, 1, 0]], "10% against 12%"),
}


@pytest.mark.parametrize("name", CASES)
def test_every_figure_draws(name):
    CASES[name][0].rule.process.runs = FEW_RUNS
    made, columns, words = CASES[name]
    assert words in str(made)
    monitor = made.watch()
    monitor.extend(*columns)
    figures = [*made.describe().figures, *monitor.result().describe().figures]
    assert [figure.kind for figure in figures] == ["walks", "lengths", "verdicts", "walk"]
    for figure in figures:
        drawing = ElementTree.fromstring(figure.draw())
        assert len(drawing.findall(".//{*}path")) > 3


@pytest.mark.parametrize(
    ("made", "columns", "sentence"),
    [
        (plan("poisson", 2, 3), [[2] * 29], "the verdict is a rate of 2, not a rate of 3"),
        (
            plan("bernoulli", 0.5, 0.6),
            [[0] * 50],
            "below both 50% and 60%; of the two, the data favour 50%",
        ),
        (plan("two-arm", 0.2, 0.4, beta=0.2), EVEN, "show no difference as large as 20 points"),
        (plan("two-arm", 0.2, margin=0.1), EVEN, "“B” falls short of “A” by less than 10 points"),
        (plan("two-means"), [[0, 1] * 900, [9, 2, 7, 3] * 450], "“A” has a higher mean than “B”"),
        (
            plan("normal", 0, 1, sigma=1, change=99),
            [[0] * 9 + [2] * 9],
            "risen from 0, most likely since observation 10",
        ),
        (plan("normal", 0, 0.1, sigma=1, looks=2), [[0.2]], "the next look is at"),
        (plan("normal", 0), [[50, 51, 49] * 4], "but it takes 30 values"),
        (plan("bernoulli", 0.5), [[0] * 20], "the rate is below 50%"),
        (plan("two-arm"), [[0, 1] * 50, [0, 1] * 50], "“B” has a higher rate than “A”"),
        (
            plan("normal", 1e6, 1e6 + 1, sigma=1),
            [[1e6 + 1.2] * 9],
            "1,000,001, not a mean of 1,000,000",
        ),
        (plan("bernoulli", 0.5, max_n=2), [[0, 1]], "No verdict after 2 observations"),
        (plan("bernoulli", 0.5), [[]], "No verdict yet after 0 observations"),
    ],
)
def test_the_answer_comes_first(made, columns, sentence):
    monitor = made.watch()
    monitor.extend(*columns)
    assert sentence in monitor.result().describe().sentence


def test_plans_stand_side_by_side(cli):
    designs = cli("plan bernoulli --h0 50% --h1 60% --upper 20 --json").json()["designs"]
    assert list(designs) == ["open", "closed", "fixed"]
    assert designs["open"]["mean_n_h1"] < designs["closed"]["mean_n_h1"] < 555
    assert designs["closed"]["mean_n_worst"] < designs["open"]["mean_n_worst"]
    assert designs["closed"]["alpha"] <= designs["open"]["alpha"]


@pytest.mark.parametrize("name", CASES)
def test_every_table_comes_as_numbers(name):
    made, columns, _ = CASES[name]
    monitor = made.watch()
    monitor.extend(*columns)
    for result in (made, monitor.result()):
        assert all(
            result.to_frame(table).height == len(rows) for table, rows in result.records().items()
        )
    assert made.to_frame()["mean_n"].dtype.is_float()
    assert monitor.result().to_frame("walk")["db"][-1] == pytest.approx(monitor.db)


NEW = {
    "futility": (plan("two-arm", 0.2, 0.3, beta=0.2), EVEN),
    "revenue": (plan("two-means", arms="x,y,z", max_n=9000), [[0, 1, 2] * 99, range(297)]),
    "margin": (plan("two-means", margin=0.5), EVEN),
    "trial": (plan("two-arm", 0.2, 0.3, looks=3, beta=0.1), EVEN),
    "unsized trial": (plan("two-means", looks=3, max_n=900), EVEN),
    "counts": (plan("poisson", 3, 2, looks=3, spending="pocock"), [[2, 3] * 50]),
    "change": (plan("bernoulli", 0.1, 0.3, change=500), [[0] * 50 + [1] * 9]),
}


@pytest.mark.parametrize("name", NEW)
def test_every_kind_of_plan_is_told_drawn_and_tabled_without_jargon(name):
    made, columns = NEW[name]
    made.rule.process.runs = FEW_RUNS
    monitor = made.watch()
    results = [made, monitor.result()]
    monitor.extend(*columns)
    for result in [*results, monitor.result()]:
        document = result.describe()
        main = [block for block in document.blocks if block.rank == "main"]
        assert not re.search(r"\bh[01]\b|nan|undefined|recursion", f"{document.sentence} {main}")
        assert json.loads(result.to_json()) == result.to_dict()
        assert all(
            result.to_frame(table).height == len(rows) for table, rows in result.records().items()
        )
    assert all("<path" in figure.draw() for figure in [*made.describe().figures, *document.figures])
