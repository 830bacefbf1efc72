"""The model report."""

import re
from hashlib import sha256
from pathlib import Path

import polars as pl
import pytest

from deciban import audit, fit_scorecard, load_scorecard

pytestmark = pytest.mark.filterwarnings("ignore::deciban.learn.UnseenWarning")
STORED = Path(__file__).parents[1] / "stored"


def headings(markdown):
    return re.findall("^## (.*)", markdown, re.MULTILINE)


def test_the_report_has_every_part_and_names_the_file_that_it_is_for(cli, past_cases, draw_cases):
    past_cases.with_columns(note=pl.lit("x")).write_csv("past.csv")
    draw_cases(1000, seed=1).write_csv("later.csv")
    learnt = "learn past.csv --target ill --ignore note --points 600 -o m.json --report r.md"
    assert cli(learnt).code == 0
    report = Path("r.md").read_text("utf-8")
    wanted = ["The model", "Data", "Exclusions", "Columns that repeat each other", "Points"]
    wanted += ["Cut-offs on held-out cases", "Stability", "Weights of age", "Sign-off"]
    assert [own for own in headings(report) if own in wanted] == wanted
    assert sha256(Path("m.json").read_bytes()).hexdigest() in report
    assert "| note | It was left out by choice. |" in report and "was not measured" in report
    assert headings(cli("export m.json --to md").out) == headings(report)
    gini = cli("audit m.json later.csv --model-report v.md --json").json()["gini"]
    validated = Path("v.md").read_text("utf-8")
    assert f"a Gini of {gini:.3f}" in validated and "was not measured" not in validated


def test_the_headline_says_that_validation_found_the_chances_wrong(ward_card, draw_cases):
    later = audit(ward_card, draw_cases(3000, seed=1), temper=3)
    assert "and the chances are overconfident." in later.model_report().describe().sentence


def test_a_card_with_points_shows_the_bands_of_its_score_in_points(ward_card, draw_cases):
    card, cases = ward_card.with_points(), draw_cases(3000, seed=1)
    drawn = audit(card, cases).to_svg("scores")
    safest, riskiest = (
        int(re.findall(own, drawn)[0]) for own in (r"(\d+) and over", r"under (\d+)")
    )
    tenths = card.score(cases)["points"].quantile([0.1, 0.9])
    assert [riskiest, safest] == pytest.approx(tenths, abs=4)


def test_held_out_cutoffs_end_at_the_bad_rate_of_the_held_out_cases(ward_card):
    table = next(own for own in ward_card.report().blocks if own.title.startswith("Cut-offs"))
    held = ward_card.findings.held_out
    rates = [float(row[table.columns.index("Bad rate")][:-1]) for row in table.rows]
    assert rates[-1] == pytest.approx(100 * sum(held.scores.positive) / held.cases, abs=0.05)
    assert rates[0] < rates[5] < rates[-1]


def test_the_page_stands_alone_with_each_figure_under_its_table():
    table = {"<b>x</b>": ["<script>", "b"] * 2, "y": [1, 1, 0, 0], "n": [300, 100, 100, 300]}
    page = fit_scorecard(table, "y", count="n", points=600).to_html()
    assert not re.search(r"<script|<b>|<link|src=|href=", page)
    assert page.index("<h2>Columns") < page.index("<figure>") < page.index("<h2>Points")
    assert page.rindex("<figure>") < page.index("<h2>Sign-off")


@pytest.mark.parametrize("path", sorted(STORED.glob("*.json")), ids=lambda path: path.name)
def test_every_stored_model_has_a_report(path):
    assert headings(load_scorecard(path).to_markdown())[-1] == "Sign-off"
