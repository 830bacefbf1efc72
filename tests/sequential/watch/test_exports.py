"""An export gives the result of the tidy table however it is laid out, or is refused by name."""

import io
from datetime import date, datetime, timedelta

import numpy as np
import polars as pl
import pytest

from deciban import DecibanError, plan, watch
from deciban.sequential.watch.run import Pass

AB, MEANS = plan("two-arm"), plan("two-means")
COUNTS = {"column": "orders", "trials": "visitors"}
DAYS = [date(2026, 3, 2) + timedelta(day) for day in range(6)]


def segments():
    rng, rows = np.random.default_rng(1), []
    for day in DAYS:
        for device, rate in [("phone", 0.03), ("desk", 0.2)]:
            for arm, lift in [("A", 1), ("B", 1.22)]:
                n = int(rng.poisson(900))
                rows.append((day, device, arm, n, int(rng.binomial(n, rate * lift))))
    return pl.DataFrame(rows, ["day", "device", "variant", "visitors", "orders"], orient="row")


SEGMENTS = segments()
TIDY = SEGMENTS.drop("device").group_by("day", "variant", maintain_order=True).sum()
RUNNING = TIDY.with_columns(pl.col("visitors", "orders").cum_sum().over("variant"))


def essence(outcome):
    return outcome.verdict, outcome.n, round(outcome.db, 9), outcome.all_rows


def weekdays(frame):
    return frame.with_columns(pl.col("day").dt.strftime("%a"))


LAYOUTS = {
    "newest first": TIDY.reverse(),
    "grouped by arm": TIDY.sort("variant", "day"),
    "segments": SEGMENTS,
    "segments in any order": SEGMENTS.sample(fraction=1, shuffle=True, seed=0),
    "dates as text": TIDY.reverse().with_columns(pl.col("day").dt.strftime("%d %b %Y")),
    "packed dates by size": SEGMENTS.sort("visitors").with_columns(
        pl.col("day").dt.strftime("%Y%m%d").cast(int)
    ),
    "numbered days by size": SEGMENTS.sort("visitors").with_columns(pl.col("day").dt.day()),
    "longer headings": TIDY.reverse().rename({"day": "Week starting", "variant": "Test group"}),
    "numbered days": TIDY.reverse().with_columns(pl.col("day").dt.day()),
    "weekdays by arm": weekdays(TIDY.sort("variant", "day")),
    "weekdays and segments": weekdays(SEGMENTS),
    "an unknown heading": weekdays(TIDY.sort("variant", "day")).rename({"day": "Tag"}),
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_counts_in_any_layout(name):
    tidy = watch(AB, TIDY, **COUNTS)
    assert tidy.verdict == "h1"
    assert tidy.ignored
    assert essence(watch(AB, LAYOUTS[name], **COUNTS)) == essence(tidy)


def test_a_column_for_each_arm_gives_the_lift_and_the_whole_tables_totals():
    wide = TIDY.pivot("variant", index="day")
    named = {role: {arm: f"{name}_{arm}" for arm in "BA"} for role, name in COUNTS.items()}
    found = watch(AB, wide, **named)
    assert essence(found) == essence(watch(AB, TIDY, **COUNTS))
    first, second = found.arms
    assert found.lift.value == pytest.approx(second.mean / first.mean - 1)
    assert 0 < found.lift.interval[0] < 0.22 < found.lift.interval[1]
    assert found.p_value == pytest.approx(10 ** (-found.db / 10))
    totals = found.to_dict()["all_rows"]
    assert totals["n"] == TIDY["visitors"].sum()
    assert totals["arms"][1]["successes"] == wide["orders_B"].sum()


def test_running_totals_are_refused_until_declared(tmp_path):
    for frame in (RUNNING, RUNNING.reverse(), RUNNING[:6], RUNNING.drop("day").sort("variant")):
        with pytest.raises(DecibanError, match="running totals"):
            watch(AB, frame, **COUNTS)
    assert watch(AB, RUNNING[:6], own_counts=True, **COUNTS).all_rows[0].n > 10_000
    tidy = essence(watch(AB, TIDY, **COUNTS))
    assert essence(watch(AB, RUNNING.reverse(), running_totals=True, **COUNTS)) == tidy
    for day in RUNNING.iter_slices(2):
        found = watch(AB, day, running_totals=True, state=tmp_path / "s", append=True, **COUNTS)
    assert essence(found) == tidy
    with pytest.raises(DecibanError, match="falls"):
        watch(AB, TIDY, running_totals=True, **COUNTS)


def test_running_totals_are_noticed_across_appended_days(tmp_path):
    days = list(RUNNING.iter_slices(2))
    watch(AB, days[0], state=tmp_path / "s", append=True, **COUNTS)
    with pytest.raises(DecibanError, match="running totals"):
        watch(AB, days[1], state=tmp_path / "s", append=True)
    found = watch(AB, days[1], state=tmp_path / "s", append=True, running_totals=True)
    assert essence(found) == essence(watch(AB, TIDY[:4], **COUNTS))


def two_days(growth, visitors="visitors", orders="orders", day="day"):
    second = [round(growth * count) for count in (2000, 2000, 200, 230)]
    table = {day: [DAYS[0]] * 2 + [DAYS[1]] * 2, "arm": list("ABAB")}
    table |= {visitors: [2000, 2000, *second[:2]], orders: [200, 230, *second[2:]]}
    return {"data": table, "column": orders, "trials": visitors}


@pytest.mark.parametrize(
    ("days", "n"),
    [
        (two_days(1.25), 9000),
        (two_days(0.9, "total visitors"), 7600),
        (two_days(2, "Daily visitors"), 12_000),
        (two_days(1.1, "cumulativeVisitors", "cum_orders"), 4400),
        (two_days(2, "Visitors to date", "Orders (YTD)"), 8000),
        (two_days(2, "Visitors to date", "Orders to date") | {"own_counts": True}, 12_000),
        (two_days(2) | {"own_counts": True}, 12_000),
        (two_days(2) | {"running_totals": True}, 8000),
    ],
)
def test_two_days_that_can_mean_only_one_thing(days, n):
    assert watch(AB, **days).to_dict()["all_rows"]["n"] == n


@pytest.mark.parametrize(
    "days",
    [
        two_days(1.35),
        two_days(2),
        two_days(9),
        two_days(1.1, "total_visitors"),
        two_days(1.1, day="As of"),
        two_days(1.1, "cumulative visitors"),
        two_days(0.9, "visitors so far", "orders so far"),
    ],
)
def test_two_days_that_could_mean_either_are_refused(days):
    with pytest.raises(DecibanError, match=r"(?s)running total.*own_counts"):
        watch(AB, **days)


def test_a_heading_settles_running_totals_of_events():
    made, counts = plan("poisson", 2, 3, change=500), [1] * 30 + [9] * 10
    table = {"week": range(40), "Cumulative cases": np.cumsum(counts)}
    assert essence(watch(made, table)) == essence(watch(made, {"cases": counts}))


def test_ordinary_days_are_seldom_taken_for_running_totals():
    rng, made = np.random.default_rng(0), plan("bernoulli", 0.1, 0.12, upper=900)
    for days in [3, 4, 7] * 30:
        visitors = rng.poisson(2000 * rng.uniform(0.93, 1.07, days))
        table = {"visitors": visitors, "orders": rng.binomial(visitors, 0.1)}
        assert watch(made, table, **COUNTS).n == visitors.sum()


@pytest.mark.parametrize(("start", "growth"), [(2000, 1.05), (200_000, 1.02), (30_000, 1.1)])
def test_honest_days_that_keep_rising_are_not_taken_for_running_totals(start, growth):
    rng, made = np.random.default_rng(0), plan("two-arm", 0.1, 0.12, upper=900, lower=-1e5)
    visitors = rng.poisson(start * growth ** np.arange(12).repeat(2))
    table = pl.DataFrame({"arm": [0, 1] * 12, "visitors": visitors})
    table = table.with_columns(orders=rng.binomial(visitors, 0.1))
    assert watch(made, table, **COUNTS).n == visitors.sum()


@pytest.mark.parametrize("first", [0, 20])
def test_running_totals_are_refused_though_the_rate_wanders_or_their_start_is_cut_off(first):
    rng = np.random.default_rng(0)
    for _ in range(15):
        visitors = rng.poisson(rng.uniform(2e4, 5e4, (first + 9, 1)), (first + 9, 2))
        orders = rng.binomial(visitors, rng.uniform(0.05, 0.15, (first + 9, 1)))
        totals = (part.cumsum(axis=0)[first:].ravel() for part in (orders, visitors))
        table = dict(zip(COUNTS.values(), totals, strict=True)) | {"arm": [0, 1] * 9}
        with pytest.raises(DecibanError, match="running totals"):
            watch(AB, table, **COUNTS)


def test_labelled_days_in_no_order_keep_their_segments_together():
    found = watch(AB, weekdays(SEGMENTS.sort("visitors")), **COUNTS)
    assert found.winner == "B"
    assert found.all_rows == watch(AB, TIDY, **COUNTS).all_rows


@pytest.mark.parametrize(
    ("name", "periods"),
    [
        ("week", list(range(40))),
        ("month", [f"{2020 + at // 12}-{at % 12 + 1:02}" for at in range(40)]),
        ("event_timestamp", [1.7e15 + at * 1e9 for at in range(40)]),
    ],
)
def test_periods_that_are_not_full_dates_are_put_in_order_too(name, periods):
    table = pl.DataFrame({name: periods, "y": [1] * 30 + [9] * 10}).reverse()
    assert watch(plan("poisson", 2, 3, change=500), table).began == 30


def test_an_export_with_the_newest_day_first_may_grow_from_one_day(tmp_path):
    rows = users().with_columns(date=pl.col("timestamp").dt.date()).drop("timestamp").reverse()
    for day in DAYS:
        found = watch(AB, rows.filter(pl.col("date") <= day), state=tmp_path / "s")
    assert found.all_rows == watch(AB, users()).all_rows


def test_an_alarm_is_dated():
    weeks = [DAYS[0] + timedelta(7 * week) for week in range(40)]
    falls = pl.DataFrame({"Week starting": weeks, "Falls": [1] * 30 + [9] * 10}).reverse()
    notes = " ".join(watch(plan("poisson", 2, 3, change=500), falls).notes)
    assert f"stop came on {weeks[31]}" in notes
    assert f"began on {weeks[30]}" in notes


def test_measurements_whose_level_shifts_are_not_taken_for_sorted():
    values = np.random.default_rng(0).normal(np.repeat([0, 6], 100))
    assert 100 < watch(plan("normal", 0, sigma=1), {"x": values}).n < 110


@pytest.mark.parametrize("name", ["device_id", "client_id", "id", "session_number", "customer"])
def test_a_column_of_a_few_kinds_is_not_taken_for_ids(name):
    rows = users(300).with_columns(pl.Series(name, np.arange(300) % 4))
    assert essence(watch(AB, rows, column="bought")) == essence(watch(AB, users(300)))


def test_a_few_users_who_keep_coming_back_are_refused():
    table = {"user_id": [1, 2, 3, 4] * 30, "arm": list("ABAB") * 30, "y": [0, 1, 0] * 40}
    with pytest.raises(DecibanError, match="appears twice"):
        watch(AB, table)


def test_exports_of_a_rolling_window_count_each_user_once(tmp_path):
    rows = users().with_row_index("user_id")
    for start in (0, 1500, 3000):
        window = rows[start : start + 3000]
        found = watch(AB, window, state=tmp_path / "s", append=True, repeats="first")
    assert essence(found) == essence(watch(AB, rows))


def test_missing_and_repeated_days_are_named(tmp_path):
    assert "no rows for 2026-03-04" in str(
        watch(AB, TIDY.filter(pl.col("day") != DAYS[2]), **COUNTS)
    )
    assert "each arm: 2026-03-02" in str(watch(AB, TIDY[1:], **COUNTS))
    with pytest.raises(DecibanError, match=r"row 13.*repeats an earlier"):
        watch(AB, pl.concat([TIDY, TIDY[:2]]), **COUNTS)
    watch(AB, TIDY[:6], state=tmp_path / "s", **COUNTS)
    with pytest.raises(DecibanError, match="from 2026-03-04 have been counted"):
        watch(AB, TIDY[4:], state=tmp_path / "s", append=True)


def test_a_days_export_that_was_forgotten_is_named(tmp_path):
    rows = users().with_row_index("user_id")
    for day, is_named in [(0, False), (1, False), (3, True), (2, False)]:
        export = rows.filter(pl.col("timestamp").dt.date() == DAYS[day])
        found = watch(AB, export, state=tmp_path / "s", append=True)
        assert ("There are no rows for 2026-03-04." in found.notes) == is_named


def users(n=6000, seed=0):
    rng = np.random.default_rng(seed)
    in_b, start = rng.random(n) < 0.5, datetime(2026, 3, 2)
    return pl.DataFrame(
        {
            "timestamp": [start + timedelta(minutes=at) for at in range(n)],
            "variant": np.where(in_b, "B", "A"),
            "bought": rng.random(n) < 0.2 + 0.07 * in_b,
        }
    )


@pytest.mark.parametrize("by", ["variant", "bought", "timestamp"])
def test_single_units_are_put_back_in_order_of_time(by):
    untidy = users().sort(by, descending=True)
    assert essence(watch(AB, untidy)) == essence(watch(AB, users()))


def test_days_sorted_within_themselves_are_shuffled_the_same_way_as_the_table_grows(tmp_path):
    daily = users().with_columns(date=pl.col("timestamp").dt.date()).drop("timestamp")
    daily = daily.sort("variant", "bought", "date")
    whole = watch(AB, daily)
    assert whole.winner == "B"
    for day in DAYS:
        found = watch(AB, daily.filter(pl.col("date") <= day), state=tmp_path / "s")
    assert essence(found) == essence(whole)


def test_rows_without_dates_that_are_sorted():
    rows = users().drop("timestamp")
    with pytest.raises(DecibanError, match="sorted by outcome"):
        watch(AB, rows.sort("bought"))
    with pytest.raises(DecibanError, match="sorted by outcome"):
        watch(plan("normal", 0), {"x": np.sort(np.random.default_rng(0).normal(size=200))})
    found = watch(AB, rows.sort("variant", "bought"))
    assert (found.winner, found.n) == ("B", 6000)
    coin = plan("bernoulli", 0.1, 0.12)
    for data in ([1] * 300, [1] * 30 + [0] * 60, [1] + [0] * 299):
        assert watch(coin, {"x": data}).n
    assert watch(plan("bernoulli", 0.1, 0.5, change=99), {"x": [0] * 200 + [1] * 20}).began == 200


def test_daily_means_and_deviations_give_nearly_what_their_rows_give():
    rng, made = np.random.default_rng(0), plan("two-means", upper=90)
    in_b = rng.random(30_000) < 0.5
    spent = (rng.random(30_000) < 0.1) * rng.lognormal(3 + 0.2 * in_b, 1)
    rows = pl.DataFrame({"day": np.arange(30_000) // 3000, "arm": in_b.astype(int), "spent": spent})
    daily = (
        rows.group_by("day", "arm")
        .agg(mean=pl.mean("spent"), sd=pl.std("spent"), n=pl.len())
        .sort("day")
    )
    one = watch(made, rows, column="spent")
    other = watch(made, daily, column="mean", trials="n", deviation="sd")
    assert other.estimate.naive == pytest.approx(spent[in_b].mean() - spent[~in_b].mean())
    assert other.estimate.interval == pytest.approx(one.estimate.interval, abs=0.02)
    assert other.db == pytest.approx(one.db, abs=1)


def test_a_ramp_with_a_drifting_rate_makes_no_winner():
    shares, rates = [0.1, 0.1, 0.5, 0.5, 0.9], [0.05, 0.06, 0.1, 0.12, 0.2]
    rng, rows = np.random.default_rng(0), []
    for day, share, rate in zip(DAYS, shares, rates, strict=False):
        in_b = int(rng.binomial(8000, share))
        for arm, n in (("A", 8000 - in_b), ("B", in_b)):
            rows.append((day, arm, f"{share:.0%}", n, int(rng.binomial(n, rate))))
    frame = pl.DataFrame(rows, ["day", "arm", "to_b", "visitors", "orders"], orient="row")
    assert watch(AB, frame, **COUNTS).ending == "split"
    found = watch(AB, frame, share_column="to_b", **COUNTS)
    assert (found.ending, found.n) == (None, 40_000)
    assert found.arms[1].mean > 1.5 * found.arms[0].mean
    assert abs(found.lift.value) < 0.1


def piped(monkeypatch, made, frame, **options):
    lines = io.BufferedReader(io.BytesIO(frame.write_csv().encode()))
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(lines))
    return watch(made, "-", **options)


def test_a_pipe_cannot_be_put_in_order_and_is_refused_where_it_needs_to_be(monkeypatch, tmp_path):
    tidy = essence(watch(AB, TIDY, **COUNTS))
    assert essence(piped(monkeypatch, AB, weekdays(TIDY), state=tmp_path / "s", **COUNTS)) == tidy
    assert essence(piped(monkeypatch, AB, RUNNING, running_totals=True, **COUNTS)) == tidy
    for frame, words in [(TIDY.reverse(), "older than"), (RUNNING, "running totals")]:
        with pytest.raises(DecibanError, match=words):
            piped(monkeypatch, AB, frame, **COUNTS)
    with pytest.raises(DecibanError, match="sorted by outcome"):
        piped(monkeypatch, AB, users().drop("timestamp").sort("bought"))


def test_a_table_too_long_to_keep_is_read_twice(monkeypatch):
    whole = essence(watch(AB, users()))
    monkeypatch.setattr("deciban.sequential.watch.order.MOST_KEPT", 1000)
    monkeypatch.setattr("deciban.sequential.watch.intake.BATCH_ROWS", 700)
    assert essence(watch(AB, users())) == essence(watch(AB, users().reverse())) == whole


@pytest.mark.parametrize(
    "frame",
    [SEGMENTS, TIDY[1:], TIDY.drop("day"), SEGMENTS.with_columns(pl.col("day").dt.day())],
    ids=["segments", "an arm missing", "no periods", "numbered"],
)
def test_counts_in_order_are_never_held_whole(monkeypatch, frame):
    whole, sizes, take = watch(AB, frame, **COUNTS), [], Pass._take

    def measured(self, lot, *rest):
        sizes.append(lot.rows.size)
        return take(self, lot, *rest)

    monkeypatch.setattr(Pass, "_take", measured)
    monkeypatch.setattr("deciban.sequential.watch.order.MOST_KEPT", 5)
    monkeypatch.setattr("deciban.sequential.watch.intake.BATCH_ROWS", 3)
    found = watch(AB, frame, **COUNTS)
    assert (essence(found), found.notes) == (essence(whole), whole.notes)
    assert max(sizes) <= 4


def test_segments_with_the_same_counts_are_no_copies():
    twins = pl.concat([TIDY.with_columns(device=pl.lit(name)) for name in ("phone", "desk")])
    assert watch(AB, twins, **COUNTS).to_dict()["all_rows"]["n"] == 2 * TIDY["visitors"].sum()


@pytest.mark.parametrize(("made", "kind"), [(AB, pl.Int8), (MEANS, pl.Float64)])
def test_an_export_with_other_words_and_blanks_for_no_sale(made, kind, tmp_path):
    rows = users().with_columns(pl.col("bought").cast(kind))
    export = rows.with_columns(pl.col("bought").replace(0, None), device=pl.lit("mobile"))
    with pytest.raises(DecibanError, match="add blank_is_zero"):
        watch(made, export)
    watch(made, export[:500], blank_is_zero=True, state=tmp_path / "s")
    assert essence(watch(made, export, state=tmp_path / "s")) == essence(watch(made, rows))
    with pytest.raises(DecibanError, match="cannot tell which column"):
        watch(made, rows.with_columns(age=pl.lit("1")))


def test_a_comma_in_a_count_marks_thousands():
    export = b"arm\tvisitors\torders\nA\t10,490\t1,001\nB\t10,389\t989\n"
    assert [arm[1:] for arm in watch(AB, export, **COUNTS).arms] == [(1001, 10_490), (989, 10_389)]


def test_a_covariate_column_with_blanks_for_new_users(cli):
    rng = np.random.default_rng(0)
    before, in_b = rng.exponential(9, 3000) * (rng.random(3000) < 0.8), rng.integers(0, 2, 3000)
    spent = before + rng.normal(0.4 * in_b)
    frame = pl.DataFrame({"arm": in_b, "before": before, "spent": spent})
    frame.with_columns(pl.col("before").replace(0, None)).write_csv("x.csv")
    MEANS.save("p.json")
    found = cli("watch p.json x.csv --covariate before --json").json()
    monitor = MEANS.watch()
    for row in zip(in_b, spent, before, strict=True):
        if monitor.update(*row[:2], covariate=row[2]):
            break
    assert (found["winner"], found["n"]) == ("1", monitor.n)
    assert found["estimate"]["interval"][0] < 0.4 < found["estimate"]["interval"][1]
    assert cli("watch p.json x.csv --column spent --json").json()["verdict"] is None
