"""The table that is scored: how it is read, when it is refused, and how it comes back."""

import datetime as dt
import io
import sys
from pathlib import Path

import numpy as np
import openpyxl
import polars as pl
import pytest
import xlsxwriter

from deciban import DecibanError, fit_scorecard
from deciban.cli import run
from deciban.learn import UnseenWarning, score_file

pytestmark = pytest.mark.filterwarnings("ignore::deciban.learn.UnseenWarning")
ESCAPE = "\x1b]0;title\x07\x1b[2J"


def model_of(**columns):
    """Each later value is riskier than the one before."""
    size = len(next(iter(columns.values())))
    table = {name: values * 2 for name, values in columns.items()}
    table |= {"y": [1] * size + [0] * size, "n": [100 * 2**at for at in range(size)] + [900] * size}
    return fit_scorecard(table, "y", count="n", pairs=0, holdout=False)


def test_a_main_column_that_is_wholly_unseen_is_refused(ward_card, past_cases, tmp_path):
    recoded = past_cases.with_columns(pl.col("smoker").str.reverse())
    with pytest.raises(
        DecibanError, match=r"smoker: .*3,000 rows.*\n.*'no' or 'yes'.*allow_unseen"
    ):
        ward_card.score(recoded)
    with pytest.raises(DecibanError, match=r"age: .*\n.*fill it in"):
        score_file(ward_card.scorer(), past_cases.with_columns(age=None), tmp_path / "out.csv")
    assert not list(tmp_path.iterdir())
    for table, options in [(recoded, {"allow_unseen": True}), (recoded[:4], {})]:
        with pytest.warns(UnseenWarning, match="smoker"):
            assert len(ward_card.score(table, **options)) == len(table)


def test_a_minor_column_or_a_sorted_stretch_may_be_unseen(past_cases):
    colours = np.random.default_rng(0).choice(["red", "blue"], len(past_cases))
    table = past_cases.with_columns(colour=colours)
    card = fit_scorecard(table, "ill", holdout=False)
    assert len(card.score(table.with_columns(colour=pl.lit("green")))) == len(table)
    new_first = pl.concat([table.with_columns(smoker=pl.lit("once"))] * 300 + [table] * 30)
    assert len(card.score(new_first)) == len(new_first)


def test_the_command_prints_no_scores_for_a_lost_column(ward_card, past_cases, cli):
    ward_card.save("m.json")
    past_cases.with_columns(pl.col("smoker").str.reverse()).write_csv("t.csv")
    refused = cli("score m.json t.csv")
    assert (refused.code, refused.out) == (2, "") and "--allow-unseen" in refused.err
    assert "smoker (3,000 rows)" in cli("score m.json t.csv --allow-unseen").err


def test_values_are_read_as_the_model_remembers_them():
    card = model_of(
        mass=["60 kg", "70 kg", "80 kg"],
        rate=["10%", "20%", "30%"],
        day=["13/01/2025", "20/06/2025", "28/11/2025"],
    )
    row = {"mass": "70 kg", "rate": "20%", "day": "01/12/2025"}
    plain = {"mass": 70, "rate": 0.2, "day": dt.date(2025, 12, 1)}
    assert card.score(row)["db"] == card.score(plain)["db"] == pytest.approx(card.explain(row).db)
    for change, words in [({"mass": "132 lb"}, "in kg"), ({"rate": 10}, "no % sign")]:
        for use in (card.score, card.explain):
            with pytest.raises(DecibanError, match=words):
                use(row | change)


def test_limits_rank_beyond_their_numbers():
    card = model_of(level=["<0.1", "0.1", "5", "1000", ">1000"])
    db = card.score({"level": ["0.01", "<0.1", "0.1", "1000", ">1000", "5000"]})["db"]
    assert db[0] == db[1] < db[2] < db[3] <= db[4] == db[5]
    assert card.explain({"level": "<0.1"}).lines[0].result == "<0.1"


def test_a_text_file_comes_back_in_its_own_dialect_with_its_own_cells(cli):
    model_of(mass=[50.5, 60.5]).save("m.json")
    lines = ["mass;1.0;code;note", "55,5;-ve;250.10;-5 kg", "61,0;+ve;02134;+1 (555) 010-9999"]
    Path("t.csv").write_text("\n".join(lines) + "\n")
    assert cli("score m.json t.csv -o out.csv").code == 0
    for text in (Path("out.csv").read_text(), cli("score m.json t.csv").out):
        written = [line.split(";") for line in text.splitlines()]
        assert [";".join(cells[:4]) for cells in written] == lines
        assert "." not in "".join(written[1][4:]) and "," in written[1][4]


def test_a_workbook_keeps_the_type_of_each_cell(cli):
    model_of(mass=[50.5, 60.5]).save("m.json")
    rows = [
        ["mass", "day", "paid", "zip", "code"],
        [55.5, dt.datetime(2024, 3, 1), True, "02134", "250.10"],
        [61, dt.datetime(2024, 3, 2), False, "10001", "250.1"],
    ]
    with xlsxwriter.Workbook("t.xlsx", {"default_date_format": "yyyy-mm-dd"}) as book:
        sheet = book.add_worksheet()
        for at, row in enumerate(rows):
            sheet.write_row(at, 0, row)
    assert cli("score m.json t.xlsx -o out.xlsx").code == 0
    written = [[*row[:5]] for row in openpyxl.load_workbook("out.xlsx").active.values]
    assert written == rows
    assert cli("score m.json 't.xlsx#Sheet1' -o t.xlsx").code == 2


class Terminal(io.BytesIO):
    def isatty(self):
        return True


@pytest.mark.parametrize(
    "line",
    [
        "score m.json t.csv",
        "score m.json t.csv --reasons 1",
        "score m.json t.csv --row 1",
        "export m.json --sql duckdb --table t --reasons 1",
        "export m.json --to md",
    ],
)
def test_escape_codes_never_reach_a_terminal(line, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = {f"x{ESCAPE}": ["a", f"b{ESCAPE}\x9b2J"]}
    model_of(**table).save("m.json")
    pl.DataFrame(table).reverse().with_columns(note=pl.lit("word " * 200)).write_csv("t.csv")
    monkeypatch.setenv("NO_COLOR", "1")
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(screen := Terminal(), "utf-8"))
    with pytest.raises(SystemExit) as ended:
        run(line.split())
    shown = screen.getvalue().decode()
    assert ended.value.code == 0 and "title" in shown
    assert not any(code in shown for code in ("\x1b]", "\x07", "\x1b[2J", "\x9b"))
