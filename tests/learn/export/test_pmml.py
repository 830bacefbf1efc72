"""The exported PMML, scored by pypmml, against Python's scores of the same rows."""

import json
import math
import shutil
from pathlib import Path
from xml.etree import ElementTree

import polars as pl
import pytest

from deciban import DecibanError, fit_scorecard
from deciban.learn import export_pmml

pytestmark = pytest.mark.filterwarnings("ignore::deciban.learn.UnseenWarning")


@pytest.fixture(scope="module")
def evaluate(require):
    """`evaluate(pmml, table)`. The evaluator's Java process listens on loopback only."""
    require(shutil.which("java"), "Java is not installed")
    from pypmml import Model, PMMLContext

    PMMLContext.getOrCreate(java_opts=["-XX:TieredStopAtLevel=1"])

    def run(pmml, table):
        rows = [[None if own != own else own for own in row] for row in table.rows()]
        answer = Model.fromString(pmml).predict(
            json.dumps({"columns": table.columns, "data": rows})
        )
        found = json.loads(answer)
        return dict(zip(found["columns"], map(list, zip(*found["data"], strict=True)), strict=True))

    yield run
    Model.close()


def assert_agrees(evaluate, card, table, **options):
    table = pl.DataFrame(table)
    wanted = card.score(table, allow_unseen=True, **options).drop(table.columns)
    found = evaluate(export_pmml(card, **options), table)
    assert list(found) == wanted.columns
    for column in wanted:
        exact = column.to_list()
        close = pytest.approx(exact, rel=1e-9, abs=1e-12) if column.dtype.is_float() else exact
        assert found[column.name] == close, column.name
    return wanted


def model_of(**columns):
    """A model in which each of the given values has a weight of its own."""
    size = len(next(iter(columns.values())))
    table = {name: values * 2 for name, values in columns.items()}
    table |= {
        "y": [1] * size + [0] * size,
        "n": [100 + 97 * at for at in range(size)] + [300] * size,
    }
    return fit_scorecard(table, "y", count="n", pairs=0, holdout=False)


def around(edges):
    return [math.nextafter(e, toward) for e in edges for toward in (-math.inf, e, math.inf)]


@pytest.mark.parametrize("target", ["bad", "grade"])
def test_edges_blanks_codes_unseen_levels_dates_and_pairs_agree(evaluate, loans, target):
    other = "grade" if target == "bad" else "bad"
    card = fit_scorecard(
        loans(12_000), target, ignore=other, special={"age": [-999]}, holdout=False
    )
    card = card.with_points() if target == "bad" else card
    assert card.pairs
    edges = {term.name: term.bins.edges for term in card.columns if term.bins.kind != "category"}
    seconds = [math.ceil(e * 86_400) + step for e in edges["opened"] for step in (-1, 0)]
    changes = [
        pl.Series("age", [*around(edges["age"]), None, -999.0, 1e308]),
        pl.Series("debt", [*around(edges["debt"]), None, -999.0, -0.0]),
        (pl.Series("opened", [*seconds, None, 0]) * 10**6).cast(pl.Datetime("us")),
        pl.Series("home", ["RENT", " own ", "Par ents", "boat", "", " ", None, "NA", "null"]),
        pl.Series("branch", [None, "b99", "B7"]),
    ]
    changed = [loans(len(values), seed=2).with_columns(values) for values in changes]
    table = pl.concat([loans(200, seed=1), *changed]).drop("bad", "grade")
    table = table.with_columns(pl.col("opened").dt.to_string("iso:strict"))
    assert_agrees(evaluate, card, table, ledger=True, reasons=3)
    assert_agrees(evaluate, card, table[:20], prior="1%", temper=0.7, prefix="new_")


def test_dates_without_a_time_and_limits_agree(evaluate):
    card = model_of(
        day=["2024-03-01", "2024-03-02", "2024-03-03", "2024-03-04", None],
        level=["<0.1", "0.1", "5", "1000", ">1000"],
    )
    table = {
        "day": ["2024-03-01", "2024-03-01 23:59", "2024-03-02", "2024-03-04T00:00:00Z", "NA", None],
        "level": ["< 0.1", "0.1", "1000", ">1000", "≤5", ""],
    }
    scored = assert_agrees(evaluate, card, table, ledger=True)
    assert scored["db_level"][:4].n_unique() >= 3


@pytest.mark.filterwarnings("ignore:The default 'epoch' date format")
def test_a_pandas_frame_with_timestamps_agrees(evaluate, loans):
    from pypmml import Model

    card, frame = fit_scorecard(loans(3000), "bad", ignore="grade"), loans(100, seed=1).to_pandas()
    frame.loc[0, "opened"] = None
    found = Model.fromString(export_pmml(card)).predict(frame)
    assert found["db"].tolist() == pytest.approx(card.score(frame)["db"].tolist(), abs=1e-8)


def test_a_value_that_cannot_be_read_gives_no_score(evaluate):
    card = model_of(day=["2024-03-01", "2024-03-02"], level=["<1", "2"]).with_points()
    table = pl.DataFrame({"day": ["01/03/2024", "2024-03-01"], "level": ["2", "high"]})
    found = evaluate(export_pmml(card, reasons=1), table)
    assert {value for values in found.values() for value in values} == {None}


def test_a_percentage_that_is_not_a_fraction_gives_no_score(evaluate):
    card = model_of(used=["7%", "29%", "85%"])
    found = evaluate(export_pmml(card), pl.DataFrame({"used": [0.29, 29.0]}))["db"]
    assert found == [pytest.approx(card.score({"used": "29%"})["db"]), None]


def test_awkward_names_and_levels_stay_text(evaluate):
    levels = [
        "<a> & b",
        "it's",
        '"no"',
        "]]>",
        "two\nlines",
        "a\rb",
        "Zoë",
        "🙂",
        "007",
        "7",
        "2.5",
    ]
    names = ["<x> & 'y'", "_bin_1", "a.b"]
    card = model_of(**dict.fromkeys(names, levels))
    table = {key: [*levels, "7.0", "ZOË", "07"] for key in names}
    scored = assert_agrees(evaluate, card, table, ledger=True, reasons=1)
    assert scored["db"].n_unique() == len(levels) + 1
    assert_agrees(evaluate, card, {key: [7.0, 2.5, None] for key in names})


def test_spellings_of_a_level_agree(evaluate, respelt):
    for levels, meant in respelt.values():
        assert_agrees(evaluate, model_of(x=levels), {"x": [*meant, "NA", " "]}, ledger=True)


def test_what_xml_cannot_hold_is_refused():
    with pytest.raises(DecibanError, match=r"XML cannot hold .*b\\x1b"):
        export_pmml(model_of(x=["a", "b\x1b[2J"]))
    with pytest.raises(DecibanError, match="prefix"):
        export_pmml(model_of(db=[1.0, 2.0]))


def test_the_command_takes_the_format_from_the_option_or_the_name(cli):
    model_of(x=["a", "é"]).save("m.json")
    printed = cli("export m.json --to pmml --reasons 1").out
    assert cli("export m.json -o m.pmml --reasons 1").code == 0
    assert Path("m.pmml").read_text("utf-8") == printed
    outputs = ElementTree.parse("m.pmml").iterfind(".//{*}OutputField")
    assert [own.get("name") for own in outputs] == ["p_0", "p_1", "db", "weight_db", "reason_1"]
    for line, words in [
        ("export m.json", "--to"),
        ("export m.json --to bif", "pmml"),
        ("export m.json --to pmml --table t", "does not go with PMML"),
        ("export m.json --to sql --table t", "--sql"),
    ]:
        refused = cli(line)
        assert refused.code == 2 and words in refused.err
