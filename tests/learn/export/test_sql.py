"""The exported SQL, run on each real engine, against Python's scores of the same rows."""

import datetime as dt
import itertools
import json
import math
import random
import sqlite3
from decimal import Decimal
from functools import partial
from pathlib import Path
from unicodedata import normalize

import duckdb
import numpy as np
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from deciban import DecibanError, fit_scorecard, load_scorecard
from deciban.learn import export_sql
from deciban.learn.export.sql.engine import SPACES

pytestmark = pytest.mark.filterwarnings("ignore::deciban.learn.UnseenWarning")
SERIAL = itertools.count()
AWKWARD = [
    "it's", 'say "no"', "back\\slash", "ends\\", "`tick`", "select", "NULL", "-- note", "/* x",
    "'); DROP TABLE t; --", "100%", "%s", "$1", ":name", "?", "{x}", "two\nlines", "tab\there",
    "Zoë", "日本", "🙂", "a.b",
]  # fmt: skip


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


class Duck:
    dialect, errors = "duckdb", duckdb.Error

    def __init__(self):
        self.connection = duckdb.connect()
        self.connection.execute("SET TimeZone = 'Asia/Kathmandu'")

    def load(self, name, table):
        self.connection.register("incoming", table)
        self.connection.execute(f"CREATE TABLE {quoted(name)} AS FROM incoming")

    def run(self, sql):
        table = self.connection.sql(sql).to_arrow_table()
        return dict(zip(table.column_names, (c.to_pylist() for c in table.columns), strict=True))


class Lite:
    dialect, errors, mark = "sqlite", sqlite3.Error, "?"

    def __init__(self):
        self.connection = sqlite3.connect(":memory:")

    def type_of(self, field):
        return ""

    def stored(self, value):
        if isinstance(value, dt.date):
            return value.isoformat()
        if isinstance(value, dt.timedelta):
            return value / dt.timedelta(days=1)
        return float(value) if isinstance(value, Decimal) else value

    def load(self, name, table):
        columns = ", ".join(f"{quoted(own.name)} {self.type_of(own)}" for own in table.schema)
        self.connection.execute(f"CREATE TABLE {quoted(name)} ({columns})")
        marks = ", ".join([self.mark] * table.num_columns)
        rows = [[self.stored(value) for value in row.values()] for row in table.to_pylist()]
        self.connection.cursor().executemany(f"INSERT INTO {quoted(name)} VALUES ({marks})", rows)

    def run(self, sql):
        cursor = self.connection.execute(sql)
        names = [own[0] for own in cursor.description]
        return dict(zip(names, zip(*cursor.fetchall(), strict=True), strict=True))


class Postgres(Lite):
    dialect, mark = "postgres", "%s"

    def __init__(self, connection):
        self.connection, self.errors = connection, connection.Error
        connection.execute("SET TimeZone = 'Asia/Kathmandu'")

    def type_of(self, field):
        if pa.types.is_timestamp(field.type):
            return "timestamptz" if field.type.tz else "timestamp"
        types = {"double": "float8", "float": "float4", "int": "bigint", "bool": "bool"}
        types |= {"date": "date", "duration": "interval", "decimal": "numeric(12, 3)"}
        return next((own for key, own in types.items() if str(field.type).startswith(key)), "text")

    def stored(self, value):
        return value


class Spark:
    dialect = "spark"

    def __init__(self, session, folder):
        from pyspark.errors import PySparkException

        self.session, self.folder, self.errors = session, folder, PySparkException

    def load(self, name, table):
        import pyarrow.parquet as pq

        path = self.folder / f"{next(SERIAL)}.parquet"
        pq.write_table(table.rename_columns([f"c{at}" for at in range(table.num_columns)]), path)
        # Parquet holds a duration as a bare number of microseconds.
        columns = [
            f"c{at} * INTERVAL 1 MICROSECOND" if pa.types.is_duration(own.type) else f"c{at}"
            for at, own in enumerate(table.schema)
        ]
        frame = self.session.read.parquet(str(path)).selectExpr(columns)
        frame.toDF(*table.column_names).createTempView(name)

    def run(self, sql):
        frame = self.session.sql(sql)
        return dict(zip(frame.columns, zip(*frame.collect(), strict=True), strict=True))


@pytest.fixture(scope="module", params=["duckdb", "sqlite", "postgres", "spark"])
def engine(request, tmp_path_factory):
    if request.param == "spark":
        with request.getfixturevalue("start_spark")("local[1]") as session:
            yield Spark(session, tmp_path_factory.mktemp("tables"))
    elif request.param == "postgres":
        yield Postgres(request.getfixturevalue("postgres"))
    else:
        yield Duck() if request.param == "duckdb" else Lite()


def in_sql(engine, card, table, **options):
    """The query's columns, in the order of the table's rows."""
    table = table.to_arrow() if isinstance(table, pl.DataFrame) else pa.table(table)
    name = f"cases{next(SERIAL)}"
    engine.load(name, table.add_column(0, "place", [range(len(table))]))
    found = engine.run(export_sql(card, engine.dialect, name, **options))
    order = np.argsort(found.pop("place"))
    assert len(order) == len(table)
    return {column: [values[at] for at in order] for column, values in found.items()}


def assert_agrees(engine, card, table, **options):
    table = table if isinstance(table, pl.DataFrame) else pl.from_arrow(pa.table(table))
    wanted = card.score(table, allow_unseen=True, **options)
    found = in_sql(engine, card, table, **options)
    assert list(found) == wanted.columns
    for name in wanted.columns[table.width :]:
        if not wanted[name].dtype.is_float():
            assert list(map(repr, found[name])) == list(map(repr, wanted[name])), name
            continue
        assert {type(value) for value in found[name]} == {float}, name
        tolerance = (
            {"rtol": 1e-9, "atol": 1e-300} if "p_" in name[:6] else {"rtol": 0, "atol": 1e-9}
        )
        np.testing.assert_allclose(found[name], wanted[name], err_msg=name, **tolerance)
    return wanted


def model_of(**columns):
    """A model in which each of the given values has a weight of its own."""
    size = max(map(len, columns.values()))
    table = {
        name: [values[at % len(values)] for at in range(size)] * 2
        for name, values in columns.items()
    }
    counts = [100 + 37 * at for at in range(size)] + [300] * size
    kinds = {name: "category" for name, values in columns.items() if isinstance(values[0], str)}
    table |= {"y": [1] * size + [0] * size, "n": counts}
    return fit_scorecard(table, "y", count="n", kinds=kinds, pairs=0, holdout=False)


def around(edges):
    return [math.nextafter(e, toward) for e in edges for toward in (-math.inf, e, math.inf)]


@pytest.fixture(scope="module", params=["bad", "grade"])
def card(request, loans):
    other = "grade" if request.param == "bad" else "bad"
    fitted = fit_scorecard(
        loans(12_000), request.param, ignore=other, special={"age": [-999]}, holdout=False
    )
    assert fitted.pairs
    return fitted.with_points() if request.param == "bad" else fitted


def hard_rows(card, loans):
    """Ordinary rows, every edge and its neighbours, and what the fit never saw."""
    edges = {term.name: term.bins.edges for term in card.columns if term.bins.kind != "category"}
    odd = [None, math.nan, math.inf, -math.inf, -999.0, -0.0, 1e308, 5e-324]
    moments = [round(e * 86_400e6) + step for e in edges["opened"] for step in (-1, 0, 1)]
    changes = [
        pl.Series("age", around(edges["age"]) + odd),
        pl.Series("debt", around(edges["debt"]) + odd),
        pl.Series("opened", [*moments, None, -1, 0]).cast(pl.Datetime("us")),
        pl.Series("home", ["RENT", " own ", "Par ents", "boat", "", " ", None, "NaN", "n/a"]),
        pl.Series("branch", [None, "b99", "B7"]),
    ]
    changed = [loans(len(values), seed=2).with_columns(values) for values in changes]
    return pl.concat([loans(300, seed=1), *changed])


def test_every_row_with_its_ledger_points_and_reasons_agrees(engine, card, loans):
    assert_agrees(engine, card, hard_rows(card, loans), ledger=True, reasons=3)


def test_a_prior_tempering_and_a_prefix_agree(engine, card, loans):
    assert_agrees(engine, card, loans(50, seed=3), prior="1 in 1000", temper=0.7, prefix="new_")


def test_weights_too_large_for_exp_give_probabilities(engine):
    stored = json.loads(model_of(x=["a", "b"]).to_bytes())
    stored["columns"][0]["db"]["1"][:2] = [5000, -5000]
    card = load_scorecard(json.dumps(stored).encode())
    assert assert_agrees(engine, card, {"x": ["a", "b"]})["p_1"].to_list() == [1, 0]


def test_rounding_does_not_move_a_value_across_an_edge(engine):
    rng = np.random.default_rng(0)
    edges = np.sort([0.3, 0.1 + 0.2, *(rng.normal(size=150) * 10.0 ** rng.integers(-30, 30, 150))])
    values = np.repeat(edges, 40)
    table = {"x": values, "y": rng.random(len(values)) < np.linspace(0.1, 0.9, len(values))}
    card = fit_scorecard(table, "y", bins={"x": edges.tolist()}, holdout=False)
    assert assert_agrees(engine, card, {"x": around(edges)})["db"].n_unique() >= len(edges)


def test_numbers_of_every_type_agree(engine):
    values = [0.0, 0.1, 0.3, 0.7, 2.0]
    table = dict.fromkeys(("single", "whole", "exact", "text"), values * 2)
    table |= {"y": [1] * 5 + [0] * 5, "n": [100, 200, 400, 800, 1600] + [500] * 5}
    edges = dict.fromkeys(list(table)[:4], values[1:])
    card = fit_scorecard(table, "y", count="n", bins=edges, pairs=0, holdout=False)
    typed = {
        "single": pa.array([0.1, 0.3, 0.7, math.nan, None], pa.float32()),
        "whole": pa.array([0, 1, 2, 2**62 + 1, None]),
        "exact": pa.array(
            [*map(Decimal, ["0.1", "0.299", "0.3", "0.7"]), None], pa.decimal128(12, 3)
        ),
        "text": ["0.1", " 0.3", "7e-1", "10", None],
    }
    assert_agrees(engine, card, typed, ledger=True)


def test_dates_of_every_type_agree(engine):
    days = [dt.date(2024, 3, day) for day in (1, 2, 3, 4)]
    card = model_of(day=days, moment=days, zoned=days)
    moments = [dt.datetime(2024, 3, 2) + dt.timedelta(microseconds=us) for us in (-1, 0, 1, 864e8)]
    zone = dt.timezone(dt.timedelta(hours=-5))
    zoned = [own.replace(tzinfo=dt.UTC).astimezone(zone) for own in moments]
    table = {"day": [*days, None], "moment": [*moments, None], "zoned": [*zoned, None]}
    assert assert_agrees(engine, card, table, ledger=True)["db_zoned"].n_unique() == 4


def test_dates_as_text_agree(engine):
    card = model_of(day=[dt.date(2024, 3, day) for day in (1, 2, 3)])
    texts = ["2024-03-02", "2024-03-01 23:59:59.999999", "2024-03-01T22:00:00-05:00"]
    table = {"day": [*texts, "2024-03-02 01:00:00+02:00", "2024-03-03T00:00:00Z", None]}
    assert_agrees(engine, card, table)
    with pytest.raises(engine.errors, match="day or month first"):
        in_sql(engine, card, {"day": ["01/03/24"]})


def written_model(**columns):
    """As `model_of`, from text whose kind the reader decides."""
    table = {name: values * 2 for name, values in columns.items()}
    size = len(next(iter(table.values()))) // 2
    table |= {"y": [1] * size + [0] * size, "n": [100 * 2**at for at in range(size)] + [900] * size}
    return fit_scorecard(table, "y", count="n", pairs=0, holdout=False)


def test_text_is_read_as_the_model_remembers_it(engine):
    card = written_model(
        level=["<0.1", "0.1", "5", "1000", ">1000"],
        plain=["-1", "0", "1", "2", "3"],
        mass=["50 kg", "60.5 kg", "70 kg", "80 kg", "1,200 kg"],
        rate=["0,7%", "7%", "10,5%", "29%", "57%"],
        price=["0,5", "12,25", "999", "1.200,5", "3.000"],
        day=["13/01/1999", "01/02/1999", "02/03/2001", "03/03/2001", "28/11/2020"],
    )
    table = {
        "level": ["<0.1", "0.1", "< 5", "1000", ">1000", "≥5", "NA"],
        "plain": ["<0", ">0", "<=-1", "0", "<3", "-", None],
        "mass": ["60.5 kg", "60.4 kg", "1,200 kg", "1,199.5 kg", "70", "<70 kg", ""],
        "rate": ["0,7%", "7 %", "10,4%", "10,5%", "29%", "57%", None],
        "price": ["0,500", "12,25", "1.200", "1.200,5", "3.000", "12,2", None],
        "day": ["01/02/99", "31/01/99", "2/3/01", "03/03/2001 10:30", "2020-11-28", "", None],
    }
    assert assert_agrees(engine, card, table, ledger=True)["db_level"].n_unique() >= 4
    for change, words in [("132 lb", "132 lb"), ("55,5 kg", "55,5"), (10, "percent sign")]:
        name = "rate" if change == 10 else "mass"
        with pytest.raises(engine.errors, match=words):
            in_sql(engine, card, {k: v[:1] for k, v in table.items()} | {name: [change]})


def test_timestamps_declared_a_category_agree(engine):
    moments = [dt.datetime(2024, 3, 1) + dt.timedelta(seconds=s) for s in (0, 0.5, 37_800, 58_500)]
    zoned = [own.replace(tzinfo=dt.UTC) for own in moments]
    table = {"naive": moments * 2, "zoned": zoned * 2, "y": [1] * 4 + [0] * 4}
    kinds = dict.fromkeys(("naive", "zoned"), "category")
    counts = [100, 200, 400, 800] + [500] * 4
    card = fit_scorecard(pl.DataFrame(table), "y", count=counts, kinds=kinds, pairs=0)
    new = {"naive": [*moments, None], "zoned": [*zoned, zoned[0] - dt.timedelta(hours=5.75)]}
    scored = assert_agrees(engine, card, pl.DataFrame(new), ledger=True)
    assert scored["db_naive"].n_unique() == scored["db_zoned"].n_unique() == 5


def test_durations_agree(engine):
    stays = [dt.timedelta(hours=hours) for hours in (-1, 0.5, 36, 1000)]
    table = pl.DataFrame({"stay": stays * 2, "y": [1] * 4 + [0] * 4})
    card = fit_scorecard(table, "y", count=[100, 200, 400, 800] + [500] * 4)
    new = pl.DataFrame({"stay": [*stays, stays[2] - dt.timedelta(microseconds=1), None]})
    assert assert_agrees(engine, card, new)["db"].n_unique() == 5
    assert_agrees(engine, card, {"stay": [1.5, 0.1, None]})


@pytest.mark.filterwarnings("ignore:PySpark does not yet fully support pandas")
@pytest.mark.parametrize("engine", ["spark"], indirect=True, scope="module")
def test_a_spark_frame_gets_the_same_points_and_reasons(engine, ward_card, past_cases):
    card, table = ward_card.with_points(), past_cases[:50]
    engine.load("wards", table.to_arrow())
    frame, names = engine.session.table("wards"), ["points", "reason_1", "reason_2"]
    found = card.score(frame, reasons=2).select(names).collect()
    assert list(map(tuple, found)) == card.score(table, reasons=2)[names].rows()
    with pytest.raises(DecibanError, match="smoker: this is a main column"):
        card.score(frame.withColumn("smoker", frame["ward"]))


def test_the_most_classes_that_a_model_may_have(engine):
    classes = 12 if engine.dialect == "spark" else 50
    table = {"x": [1.0, 2.0] * classes, "y": np.repeat(range(classes), 2)}
    counts = np.random.default_rng(0).integers(50, 500, 2 * classes)
    card = fit_scorecard(table, "y", count=counts, holdout=False)
    assert_agrees(engine, card, {"x": [1.0, 2.0, None]}, ledger=True)


def test_levels_stored_as_numbers_or_booleans_agree(engine):
    codes = ["1", "2.5", "0.1", "10000000", "007", None]
    names = ["whole", "double", "exact", "text"]
    card = model_of(**dict.fromkeys(names, codes), flag=["true", "false"], word=["a", None])
    table = {
        "whole": [1, 10_000_000, 7, 2, None, 0],
        "double": [1.0, 2.5, 0.1, 1e7, math.nan, 7.0],
        "exact": pa.array(
            [*map(Decimal, ["1", "2.5", "0.1", "1e7", "7"]), None], pa.decimal128(12, 3)
        ),
        "text": ["1.0", " 1.00", "2.50", "007", "7", "1e7"],
        "flag": [True, False, None, True, False, None],
        "word": [math.nan] * 6,
    }
    assert_agrees(engine, card, table, ledger=True)


def test_spellings_of_a_level_agree(engine):
    card = model_of(x=["AA", "Aa", "aa", "New York", "München", "Straße", "ΟΔΟΣ", "İzmir", None])
    seen = ["AA", "Aa", "aa", " Aa\t", "new york", "NEWYORK", "New\xa0York", "MÜNCHEN", "münchen"]
    seen += ["Mu\u0308nchen", "STRASSE", "straße", "οδος", "ΟΔΟΣ ", " İzmir", "", None]
    seen += [f"{chr(code)}New York" for code in SPACES]
    scored = assert_agrees(engine, card, {"x": [*seen, "aA", "A A", "York"]}, ledger=True)
    assert (scored["db_x"] != 0).to_list() == [True] * len(seen) + [False] * 3


def test_other_widths_stops_and_words_for_an_answer_agree(engine, respelt):
    card = model_of(**{name: levels for name, (levels, _) in respelt.items()})
    table = {name: np.resize([*meant], 30) for name, (_, meant) in respelt.items()}
    assert_agrees(engine, card, table, ledger=True)
    assert_agrees(engine, card, {"town": ["N"] * 2, "result": [0.0, 1.0], "graded": [0, 1]})


def test_random_respellings_agree(engine):
    rng, letters = random.Random(0), "aAbsSßẞiIİıσςΣéÉệǅﬁKÅЖж가ガ.．-− \t　1１<'\\"
    levels = sorted({"".join(rng.choices(letters, k=3)).strip() or "z" for _ in range(40)})
    wide = {code: code + 0xFEE0 for code in range(0x21, 0x7F, 2)}
    ways = [str.upper, str.lower, str.swapcase, partial(normalize, "NFD"), "{}.".format, " ".join]
    ways.append(lambda text: text.translate(wide))
    texts = [rng.choice(ways)(rng.choice(ways)(level)) for level in levels * 8]
    scored = assert_agrees(engine, model_of(x=levels), {"x": texts})
    assert (scored["weight_db"] != 0).mean() > 0.8


def test_white_space_is_pythons():
    assert [code for code in range(0x110000) if chr(code).isspace()] == SPACES


def test_awkward_levels_stay_text(engine):
    levels = [*AWKWARD, "${env:HOME}", "\\u0041", "a\rb", "a\x9bb"]
    scored = assert_agrees(engine, model_of(x=levels), {"x": levels}, ledger=True)
    assert scored["db_x"].n_unique() == len(levels) - 1  # NULL and ? are both blank


def test_awkward_names_and_classes_stay_text(engine):
    names = [*AWKWARD, "t", "s", "value", "key", "_bin_1", "_x_2", "added1"]
    table = {name: [1.0, 2.0] * 2 if at % 2 else ["a", "b"] * 2 for at, name in enumerate(names)}
    classes = {"y\n--": ["it's\\"] * 2 + ['"x" `y`'] * 2, "n": [100, 300, 300, 100]}
    card = fit_scorecard(table | classes, "y\n--", count="n", pairs=0, holdout=False)
    assert_agrees(engine, card, table, ledger=True)


def copied_model(copies):
    stored = json.loads(model_of(x=[1.0, 2.0]).to_bytes())
    column = stored["columns"][0] | {"overlap_share": 1 / copies}
    stored["columns"] = [column | {"name": f"x{at}"} for at in range(copies)]
    table = {f"x{at}": [1.0, 2.0, 1.0 + at % 2] for at in range(copies)}
    return load_scorecard(json.dumps(stored).encode()), table


def test_more_terms_than_one_expression_can_hold(engine):
    """Planning is slow, so the depth that an engine allows is cut from 1,000 to 100."""
    if engine.dialect == "duckdb":
        engine = Duck()
        engine.connection.execute("SET max_expression_depth = 100")
    elif engine.dialect == "sqlite":
        engine = Lite()
        engine.connection.setlimit(sqlite3.SQLITE_LIMIT_EXPR_DEPTH, 100)
    if engine.dialect == "spark":  # which has no such limit
        assert_agrees(engine, *copied_model(32), ledger=True)
    else:
        assert_agrees(engine, *copied_model(130), ledger=True, reasons=2)
    if engine.dialect == "postgres":  # whose limit is on the columns of each step
        assert_agrees(engine, *copied_model(700), ledger=True)


def test_thousands_of_levels(engine):
    levels = [f"shop {at}" for at in range(2_000)]
    assert_agrees(engine, model_of(x=levels), {"x": [*levels[::97], "SHOP 1999", "shop"]})


def test_a_misnamed_column_is_an_error_and_can_be_renamed(engine):
    card = model_of(Age=[1.0, 2.0], Home=["a", "b"])
    table = {"years": [1.0, 2.0], "Home": ["a", "b"]}
    with pytest.raises(engine.errors, match="Age"):
        in_sql(engine, card, table)
    found = in_sql(engine, card, table, columns={"age": "years"})
    assert found["db"] == pytest.approx(card.score(table | {"Age": [1, 2]})["db"], abs=1e-9)


def test_text_that_is_not_a_number_stops_the_query(engine):
    with pytest.raises(engine.errors, match="12 apples"):
        in_sql(engine, model_of(x=[1.0, 2.0]), {"x": ["1", "12 apples"]})


def test_sqlite_reads_an_imported_csv_whose_blanks_are_empty_text():
    card = model_of(x=[-1.0, 2.0, None], day=[dt.date(2024, 1, 1), dt.date(2024, 2, 1), None])
    table = {"x": ["-1", "", "NA", "2"], "day": ["2024-01-01", "", "NA", "2024-02-01 10:30"]}
    assert_agrees(Lite(), card, table, ledger=True)
    with pytest.raises(sqlite3.Error, match=r"not a date in day: .*01/02/2024"):
        in_sql(Lite(), card, {"x": [1], "day": ["01/02/2024"]})


def test_postgres_names_that_would_be_cut_alike_stay_apart(postgres):
    first, second = ("é" * 30 + end for end in "ab")
    card, table = model_of(**{first: [1.0, 2.0], second: ["a", "b"]}), {first: [1.0], second: ["b"]}
    found, wanted = (
        in_sql(Postgres(postgres), card, table, ledger=True),
        card.score(table, ledger=True),
    )
    assert len(found) == len(wanted)
    assert [v[0] for v in found.values()][2:] == pytest.approx([v[0] for v in wanted.values()][2:])


def test_postgres_columns_created_without_quotes(postgres):
    card = model_of(Age=[1.0, 2.0], ÉTAT=["a", "b"])
    postgres.execute("CREATE TABLE plain AS SELECT 2 AS Age, 'b' AS ÉTAT")
    assert "lower case" in export_sql(card, "postgres", "plain")
    found = Postgres(postgres).run(export_sql(card, "postgres", "plain", lower_case=True))
    assert found["db"][0] == pytest.approx(card.score({"Age": 2, "ÉTAT": "b"})["db"], abs=1e-9)


def test_postgres_reads_backslashes_under_its_old_setting_too(postgres):
    with postgres.transaction(force_rollback=True):
        postgres.execute("SET LOCAL standard_conforming_strings = off")
        assert_agrees(Postgres(postgres), model_of(x=AWKWARD), {"x": [*AWKWARD, " SELECT"]})


@pytest.mark.parametrize(
    ("names", "dialect", "table", "words"),
    [
        (["x"], "oracle", "t", "unknown engine"),
        (["x"], "duckdb", "", "not the name of a table"),
        (["x"], "duckdb", "a..b", "not the name of a table"),
        (["x", "X"], "sqlite", "t", "cannot tell the column 'X' from 'x'"),
        (["a" * 63 + "1", "a" * 63 + "2"], "postgres", "t", "cannot tell"),
        (["DB"], "duckdb", "t", "prefix="),
        (["${x}"], "spark", "t", "variable"),
    ],
)
def test_what_an_engine_would_misread_is_refused(names, dialect, table, words):
    with pytest.raises(DecibanError, match=words):
        export_sql(model_of(**{name: [1.0, 2.0] for name in names}), dialect, table)


def test_the_command_prints_or_writes_a_query_that_fits_in_a_view(cli):
    card = model_of(x=["a", "é"])
    card.save("m.json")
    line = """export m.json --sql duckdb --table 'risk."new.loans"' --ledger --prior 1%"""
    printed = cli(line).out
    assert cli(f"{line} -o q.sql").out == ""
    assert Path("q.sql").read_text("utf-8") == printed == cli(f"{line} --json").json()["sql"]
    database = duckdb.connect()
    database.execute("""CREATE SCHEMA risk; CREATE TABLE risk."new.loans" AS SELECT 'é' AS x""")
    database.execute(f"CREATE VIEW scored AS {printed}")
    wanted = card.score({"x": "é"}, prior="1%")["db"]
    assert database.sql("SELECT db FROM scored").fetchall()[0][0] == pytest.approx(wanted, abs=1e-9)
    assert cli("export m.json --sql duckdb --table t -o m.json").code == 2


NUMBERS = st.none() | st.sampled_from([0.3, 0.1 + 0.2, -999.0]) | st.floats(-1e9, 1e9)
LEVELS = st.none() | st.sampled_from(["a", "A", "b c", "1", *AWKWARD[:4]])
ROWS = st.fixed_dictionaries({"x": NUMBERS, "level": LEVELS})


def label_holds(label, value):
    """Reads a bin's label as a person would."""
    if value is None or label == "(blank)":
        return value is None and label == "(blank)"
    words = label.split()
    if words[0] == "code" or value == -999:
        return label == "code -999" and value == -999
    low = -math.inf if words[0] in ("under", "any") else float(words[0])
    high = math.inf if words[-1] in ("over", "value") else float(words[-1])
    return low <= value < high


@settings(max_examples=20)
@given(st.lists(ROWS, min_size=4, max_size=12), st.lists(ROWS, max_size=4), st.integers(2, 3))
def test_the_report_scorer_single_row_reloaded_model_and_sql_agree(seen, new, classes):
    schema = {"x": pl.Float64, "level": pl.String}
    labels = {"y": np.arange(len(seen)) % classes, "n": 50 + 90 * np.arange(len(seen))}
    card = fit_scorecard(
        pl.DataFrame(seen, schema).with_columns(**labels),
        "y",
        count="n",
        kinds={"x": "number", "level": "category"},
        special={"x": [-999]},
        holdout=False,
    )
    table = pl.DataFrame(seen + new, schema)
    scored = assert_agrees(Lite(), card, table, ledger=True)
    assert_agrees(Duck(), card, table, ledger=True)
    assert (
        load_scorecard(card.to_bytes()).score(table, ledger=True, allow_unseen=True).equals(scored)
    )
    reported = {own["name"]: own["bins"] for own in card.to_dict()["columns"]}
    for at, (row, wanted) in enumerate(zip(table.to_dicts(), scored.to_dicts(), strict=True)):
        assert card.score(row, ledger=True) == pytest.approx(wanted, abs=1e-12)
        assert card.explain(row).db == pytest.approx(wanted["db"], abs=1e-9)
        shown = [own["db"] for own in reported["x"] if label_holds(own["label"], row["x"])]
        assert shown == [wanted["db_x"]]
        if at < len(seen):
            by_level = {own["label"]: own["db"] for own in reported["level"]}
            level = row["level"] or "(blank)"  # a and A may share a bin, under either name
            assert by_level[level if level in by_level else level.swapcase()] == wanted["db_level"]
