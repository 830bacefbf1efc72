"""`deciban watch` on files and pipes, and the state that it carries between runs."""

import json
import os
import pty
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from deciban import DecibanError, load_plan, plan, watch

STORED = Path(__file__).parents[1] / "stored"
COMMAND = [sys.executable, "-m", "deciban", "watch"]
COIN = plan("bernoulli", 0.5, 0.6, upper=20, lower=-20)


def lines(n, lift=0.0, seed=0):
    rng = np.random.default_rng(seed)
    arms = rng.random(n) < 0.5
    bought = rng.random(n) < 0.2 + lift * arms
    labels = np.where(arms, "new page", "control")
    return [f"u{i},{labels[i]},{'yes' if bought[i] else 'no'}\n" for i in range(n)]


def export(name, rows):
    Path(name).write_text("user,variant,bought\n" + "".join(rows))


def essence(found):
    return [found["verdict"], found["n"], found["db"], *found["estimate"]["interval"]]


@pytest.fixture
def ab(cli):
    plan("two-arm").save("ab.json")
    return lambda rest: cli(f"watch ab.json {rest} --json")


@pytest.fixture
def coin(cli):
    COIN.save("coin.json")

    def run(text, rest=""):
        Path("x.csv").write_text(text)
        return cli(f"watch coin.json x.csv {rest} --json")

    return run


def test_a_posterior_comes_from_the_prior(coin):
    found = coin("x\n1\n1\n0\n", "--prior 1:3").json()
    odds = 1.2 * 1.2 * 0.8 / 3
    assert found["posterior"]["probability"]["h1"] == pytest.approx(odds / (1 + odds))
    assert (found["verdict"], found["n"]) == (None, 3)
    assert found["outlook"]["h1"]["mean_n"] > 200


def test_cumulative_and_daily_exports_give_what_one_file_gives(ab):
    rows = lines(6000, lift=0.06)
    export("all.csv", rows)
    whole = ab("all.csv --id user").json()
    assert (whole["winner"], whole["direction"]) == ("new page", "above")
    for day in range(6):
        export(f"total{day}.csv", rows[: 1000 * day + 1000])
        export(f"day{day}.csv", rows[1000 * day : 1000 * day + 1000])
        for _ in range(2):
            grown = ab(f"total{day}.csv --id user --state grown.json").json()
            daily = ab(f"day{day}.csv --id user --state daily.json --append").json()
            assert essence(daily) == pytest.approx(essence(grown))
    assert essence(grown) == pytest.approx(essence(whole))
    assert essence(ab("total5.csv --state daily.json").json()) == pytest.approx(essence(whole))


@settings(max_examples=25)
@given(st.lists(st.integers(20, 700), max_size=4))
def test_a_file_caught_at_any_byte_loses_nothing_and_repeats_nothing(tmp_path_factory, sizes):
    folder, made = tmp_path_factory.mktemp("growing"), plan("normal", 100, 125, sigma=50, upper=60)
    values = np.random.default_rng(0).normal(100, 50, 60).round(2)
    text = "id,value\n" + "".join(f"u{i}x,{value}\n" for i, value in enumerate(values))
    for size in [*sorted(sizes), len(text)]:
        (folder / "x.csv").write_text(text[:size])
        found = watch(made, folder / "x.csv", id="id", state=folder / "state.json")
    assert (found.n, found.db) == (60, pytest.approx(made.path(values)[-1]))


def test_a_last_line_without_its_end_counts_once(coin, cli):
    assert coin("x\n1\n0\n1", "--state s.json").json()["n"] == 3
    assert coin("x\n1\n0\n1", "--state s.json --append").json()["n"] == 3
    assert coin("x\n1\n0\n1", "--state t.json").json()["n"] == 3
    Path("y.csv").write_text("x\n1\n1")
    for name in ("y.csv", "y.csv", "x.csv"):
        assert cli(f"watch coin.json {name} --state t.json --append --json").json()["n"] == 5


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("x\n1\n1\n1\n0\n", "not the ones that were counted"),
        ("x\n1\n0\n", "only 2 rows"),
        ("x\n1\n0\n1\n1\n7\n", "x.csv, line 6, x: '7'"),
        ("x,y\n1,1\n0,1\n1,1\n,1\n", "line 5, x: the value is missing"),
    ],
)
def test_a_refused_file_leaves_the_state_untouched(coin, text, words):
    coin("x\n1\n0\n1\n", "--state s.json")
    before = Path("s.json").read_bytes()
    done = coin(text, "--state s.json")
    assert done.code == 2
    assert words in done.err
    assert Path("s.json").read_bytes() == before


def test_a_file_saved_another_way_is_the_same_rows(coin):
    coin("x\n1\n0\n1\n", "--state s.json")
    assert (
        coin("X;note\r\nTRUE;a\r\nFALSE;b\r\nTRUE;c\r\nTRUE;d\r\n", "--state s.json").json()["n"]
        == 4
    )


def test_a_state_from_another_plan_is_refused(coin):
    coin("x\n1\n", "--state s.json")
    plan("bernoulli", 0.5, 0.7).save("coin.json")
    assert "another plan" in coin("x\n1\n", "--state s.json").err
    assert "overwrite" in coin("x\n1\n", "--state coin.json").err


def test_rows_counted_under_another_name_are_refused(ab):
    export("monday.csv", lines(500))
    export("tuesday.csv", lines(500) + lines(100, seed=1))
    ab("monday.csv --column bought --state s.json")
    assert "counted already" in ab("tuesday.csv --state s.json --append").err


def test_a_unit_that_appears_twice_is_refused_even_across_files(ab):
    rows = lines(40)
    export("twice.csv", [*rows, rows[7]])
    assert "line 42, user: 'u7' appears twice" in ab("twice.csv --id user").err
    export("first.csv", rows[:30])
    export("second.csv", [*rows[30:], rows[3]])
    ab("first.csv --id user --state s.json")
    assert "line 12, user: 'u3'" in ab("second.csv --state s.json --append").err


@pytest.mark.parametrize(
    ("labels", "options", "first"),
    [
        (["B", "A"], {}, "A"),
        ([1, 0], {}, "0"),
        ([2, 1], {}, "1"),
        (["blue", "Control"], {}, "Control"),
        (["new checkout", "old checkout"], {}, "old checkout"),
        (["Variant B", "Variant A"], {}, "Variant A"),
        (["treatment", "usual care"], {}, "usual care"),
        (["green", "blue"], {"control": "green"}, "green"),
    ],
)
def test_which_arm_is_a(labels, options, first):
    frame = pl.DataFrame({"arm": labels, "y": [1, 0]})
    assert watch(plan("two-arm", share=0.3), frame, **options).arms[0].name == first


@pytest.mark.parametrize(
    ("table", "options", "words"),
    [
        ({"arm": ["green", "blue"], "y": [1, 0]}, {}, "control="),
        ({"arm": ["A", "B", "C"], "y": [1, 0, 1]}, {}, "'C' is a third arm"),
        ({"arm": ["x", "y"], "y": [1, 0]}, {"control": "z"}, "'z'"),
        ({"p": ["A"], "q": [1]}, {}, "add arm"),
        ({"arm": ["A"], "p": [1], "q": [1]}, {}, "column, one of p or q"),
        ({"arm": ["A", "B"], "y": [12, 15]}, {}, "trials="),
        ({"arm": ["A", "B"], "y": [90, 80], "n": [9, 8]}, {"trials": "n"}, "swapped"),
    ],
)
def test_tables_that_cannot_be_read_as_two_arms(table, options, words):
    with pytest.raises(DecibanError, match=words):
        watch(plan("two-arm", share=0.3), table, **options)


def test_a_closing_row_of_totals_is_left_out_with_a_state_too(coin):
    text = "day,y,n\nMon,5,10\nTue,6,10\nWed,4,9\nTotal,15,29\n"
    assert coin(text, "--column y --trials n --state s.json").json()["n"] == 29


def test_a_pipe_is_read_as_it_comes_and_survives_a_kill(coin):
    tosses = [b"1\n", b"0\n"] * 10 + [b"1\n"] * 60
    command = [*COMMAND, "coin.json", "-", "--state", "s.json", "--json"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, bufsize=0) as first:
        first.stdin.write(b"".join(tosses[:25]))
        for _ in range(600):
            if Path("s.json").exists():
                break
            time.sleep(0.05)
        first.kill()
    assert watch(COIN, state="s.json").n == 25
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as second:
        second.stdin.write(b"".join(tosses))
        second.stdin.flush()
        found = json.loads(second.stdout.read())  # it ends at the verdict, with the pipe still open
    monitor = COIN.watch()
    monitor.extend([int(toss) for toss in tosses])
    assert (found["verdict"], found["n"], found["db"]) == ("h1", monitor.n, monitor.db)


def test_a_terminal_shows_the_weight_between_the_barriers(coin):
    screen, terminal = pty.openpty()
    environment = {**os.environ, "TERM": "xterm"}
    options = {"stdout": subprocess.PIPE, "stderr": terminal, "env": environment}
    done = subprocess.run([*COMMAND, "coin.json"], input=b"1\n1\n1\n", check=True, **options)
    os.close(terminal)
    shown = os.read(screen, 10_000).decode()
    os.close(screen)
    assert "●" in shown
    assert "+2.4 db after 3 observations" in shown
    assert done.stdout.startswith(b"No verdict yet")


def test_the_stored_state_still_carries_on(tmp_path):
    state = tmp_path / "state.json"
    state.write_bytes((STORED / "state-1.json").read_bytes())
    made = load_plan(STORED / "plan-2.json")
    table = {"user": list("pqrstu"), "arm": list("ABBABA"), "y": [0, 1, 1, 0, 1, 1]}
    assert watch(made, state=state).n == 4
    found = watch(made, table, state=state)
    assert (found.n, found.db) == (6, pytest.approx(made.path(table["arm"], table["y"])[-1]))


@given(st.data())
def test_a_damaged_state_is_refused_or_unchanged(tmp_path_factory, data):
    text = (STORED / "state-1.json").read_bytes()
    at = data.draw(st.integers(0, len(text)))
    state = tmp_path_factory.mktemp("damaged") / "state.json"
    patch = data.draw(st.sampled_from([b"", b"7", b"-", b"null", b"[", b'"', b"\xff", b"e9"]))
    state.write_bytes(text[:at] + patch + text[at + data.draw(st.integers(0, 9)) :])
    try:
        found = watch(STORED / "plan-2.json", state=state)
    except DecibanError:
        return
    assert found.n == 4


def test_a_short_file_under_two_names_is_refused_if_it_cannot_be_chance(coin, cli):
    values = np.random.default_rng(0).integers(0, 2, 40)
    for name, size in {"a": 20, "copy": 20, "fuller": 40, "tiny": 2, "twin": 2}.items():
        pl.DataFrame({"x": values[:size]}).write_csv(f"{name}.csv")
    cli("watch coin.json a.csv --state s.json")
    for name in ("copy", "fuller"):
        assert "counted already" in cli(f"watch coin.json {name}.csv --state s.json --append").err
    cli("watch coin.json tiny.csv --state t.json")
    found = cli("watch coin.json twin.csv --state t.json --append --json").json()
    assert (found["n"], len(found["warnings"])) == (4, 1)


def test_runs_that_append_at_once_lose_nothing(tmp_path):
    made, rng = plan("normal", 0, sigma=1, upper=900), np.random.default_rng(0)
    files = [tmp_path / f"{at}.csv" for at in range(6)]
    for file in files:
        pl.DataFrame({"x": rng.normal(size=20_000)}).write_csv(file)
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda file: watch(made, file, state=tmp_path / "s", append=True), files))
    assert watch(made, state=tmp_path / "s").n == 120_000


def test_a_returning_user_is_noticed_without_being_named(ab):
    rows = lines(40)
    export("twice.csv", [*rows, *rows[:7]])
    assert "line 42, user: 'u0' appears twice" in ab("twice.csv").err
    assert ab("twice.csv --repeats first").json()["n"] == 40
    assert ab("twice.csv --repeats all").json()["n"] == 47
    export("first.csv", rows[:30])
    export("second.csv", rows[25:])
    ab("first.csv --state s.json")
    assert "'u25' appears twice" in ab("second.csv --state s.json --append").err
    assert ab("second.csv --state s.json --append --repeats first").json()["n"] == 40
    kinds = {"customer": ["new", "old"] * 20, "arm": list("ABBA") * 10, "y": [0] * 40}
    assert watch(plan("two-arm"), kinds).n == 40


def test_a_state_remembers_how_dates_are_written(tmp_path):
    options = {"state": tmp_path / "s", "append": True}
    watch(COIN, {"date": ["02/03/2026"], "x": [1]}, kinds={"date": "date-dmy"}, **options)
    found = watch(COIN, {"date": ["04/03/2026"] * 30, "x": [1] * 30}, **options)
    assert "The stop came on 2026-03-04." in found.notes


def test_a_look_out_of_turn_is_remembered(tmp_path):
    made, state = plan("normal", 0, 0.2, sigma=1, looks=2), tmp_path / "s.json"
    values = np.random.default_rng(0).normal(0.1, 1, 200)
    watch(made, {"x": values[:50]}, state=state, look_now=True)
    assert len(watch(made, state=state, look_now=True).looks) == 1
    monitor = made.watch()
    monitor.extend(values[:50])
    monitor.look()
    monitor.extend(values[50:])
    assert watch(made, {"x": values}, state=state).looks == tuple(monitor.looks)


def test_a_stored_state_of_version_2_carries_on(tmp_path):
    state = tmp_path / "state.json"
    state.write_bytes((STORED / "state-2.json").read_bytes())
    later = {"date": ["2026-03-04"] * 2, "arm": ["old", "new"], "y": [80, 85], "n": [400, 400]}
    found = watch(STORED / "plan-3.json", later, state=state, append=True)
    assert [look.n for look in found.looks] == [400, 800]
    assert [arm.successes for arm in found.arms] == [80, 85]
