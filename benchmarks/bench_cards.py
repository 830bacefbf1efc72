"""Points, reasons, audits and exports of a compact card, on 20 columns, beside optbinning."""

import json
import sys
import tempfile
import warnings
from functools import partial
from pathlib import Path

import duckdb
import pandas as pd
from harness import DECIBAN, SHARED, best_time, faster, heading, row, run_process, seconds, within

import deciban
from deciban.core.formatting import count
from deciban.learn import export_pmml, export_sql

sys.path.append(str(SHARED))

SIZES = 1, 1_000, 1_000_000
WIDE_COPIES = 10  # of each column. `bench_scale.py` has ten times the rows.


def peer_card(frame, labels):
    from optbinning import BinningProcess, Scorecard
    from sklearn.linear_model import LogisticRegression

    bins = BinningProcess(
        list(frame),
        categorical_variables=[name for name in frame if name.startswith("c")],
        max_n_bins=6,
        min_bin_size=0.05,
        selection_criteria={"iv": {"strategy": "highest", "top": 8}},
    )
    scale = {"pdo": 20, "odds": 50, "scorecard_points": 600}
    card = Scorecard(bins, LogisticRegression(), "pdo_odds", scale, rounding=True)
    return card.fit(frame, labels)


def scoring(card, peer, new):
    heading("Chances and points from pandas")
    for size in SIZES:
        part = new[:size]
        theirs = best_time(lambda part=part: (peer.predict_proba(part), peer.score(part)))
        for reasons in (0, 4):
            ours = best_time(partial(card.score, part, reasons=reasons))
            task = f"{count(size, 'row')}, {reasons or 'no'} reasons"
            faster(task, ours, "optbinning (no reasons)", theirs, 2)


def auditing(card, peer, past, new):
    from optbinning.scorecard import ScorecardMonitoring

    heading("An audit with drift")
    for size in SIZES[1:]:
        frame, labels = new[0][:size], new[1][:size]
        theirs = best_time(partial(ScorecardMonitoring(peer).fit, frame, labels, *past))
        ours = best_time(lambda f=frame, y=labels: deciban.audit(card, f, truth=y).to_dict())
        faster(f"{size:,} rows", ours, "optbinning's monitoring", theirs, 2)
        scored = card.score(frame)[["points"]].assign(y=labels)
        audit = partial(deciban.audit_weights, scored, "y", "points", unit="points", points=600)
        row(f"{size:,} rows of points", seconds(best_time(lambda a=audit: a().to_dict(), 0.3)))


def exporting(cards, new):
    heading("Exports, with points and 4 reasons")
    database = duckdb.connect()
    database.from_df(new).create("new")
    for name, card in cards.items():
        sql = partial(export_sql, card, "duckdb", "new", reasons=4)
        row(f"Write SQL, {name}", seconds(best_time(sql)))
        row(f"Write PMML, {name}", seconds(best_time(partial(export_pmml, card, reasons=4))))
        row(f"Write the report, {name}", seconds(best_time(card.to_html)))
        run = partial(database.execute, f"CREATE OR REPLACE TABLE scored AS {sql()}")
        row(f"Score {len(new):,} rows in DuckDB, {name}", seconds(best_time(run)))


def widening(past):
    heading(f"A full model of {WIDE_COPIES} times the columns")
    stored = json.loads(deciban.fit_scorecard(*past, pairs=0, points=600).to_bytes())
    stored["findings"] |= {"overlaps": []}
    times = []
    for copies in (1, WIDE_COPIES):
        columns = [
            own | {"name": f"{own['name']} {at}", "overlap_share": own["overlap_share"] / copies}
            for at in range(copies)
            for own in stored["columns"]
        ]
        card = deciban.load_scorecard(json.dumps(stored | {"columns": columns}).encode())
        frame = pd.concat([past[0].add_suffix(f" {at}") for at in range(copies)], axis=1)
        tasks = {
            "Score with 4 reasons": partial(card.score, frame, reasons=4),
            "Audit": lambda c=card, f=frame: deciban.audit(c, f, truth=past[1]).to_dict(),
            "Write SQL": partial(export_sql, card, "duckdb", "new", reasons=4),
            "Write PMML": partial(export_pmml, card, reasons=4),
            "Write the report": card.to_html,
        }
        times.append({task: best_time(call, 0.2) for task, call in tasks.items()})
    for task, wide in times[1].items():
        within(task, wide, "a tenth of them", times[0][task], 1.5 * WIDE_COPIES)


def commands(card, new):
    heading("Whole commands")
    with tempfile.TemporaryDirectory() as folder:
        card.save(Path(folder, "card.json"))
        for size in SIZES[1:]:
            duckdb.from_df(new[:size]).to_csv(str(Path(folder, f"{size}.csv")))
        forms = "score card.json {}.csv --reasons 4 -o scored.csv", "audit card.json {}.csv"
        lines = [form.format(size) for form in forms for size in SIZES[1:]]
        endings = "--sql duckdb --table new", "-o card.pmml", "-o report.html"
        for line in [*lines, *(f"export card.json {own}" for own in endings)]:
            taken, megabytes = run_process([DECIBAN, *line.split()], folder, repeats=1)
            row(f"`{line}`", f"{seconds(taken)}, {megabytes:,.0f} MB")


def main():
    import tables

    warnings.simplefilter("ignore")
    past, new = tables.synthetic(20_000, 1), tables.synthetic(max(SIZES), 2)
    cards = {
        "compact card": deciban.fit_scorecard(*past, compact=True, points=600),
        "full model": deciban.fit_scorecard(*past, points=600),
    }
    peer = peer_card(*past)
    scoring(cards["compact card"], peer, new[0])
    auditing(cards["compact card"], peer, past, new)
    exporting(cards, new[0])
    widening(past)
    commands(cards["compact card"], new[0].assign(**{cards["compact card"].target: new[1]}))


if __name__ == "__main__":
    main()
