"""The workbench: from an edit to its answer in Chromium, each view's main request, and load.

Needs Chromium on PATH, and Linux for the server's memory.
"""

import itertools
import re
import shutil
import statistics
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import httpx
import numpy as np
import polars as pl
from harness import DECIBAN, heading, row, run_process, seconds, verdict, within
from playwright.sync_api import sync_playwright

from deciban.case.examples import example_text
from deciban.web.data.samples import MadeUp, patients
from deciban.web.limits import MAX_UPLOAD_BYTES

CLIENTS, LOAD_SECONDS, WARM_REQUESTS = 20, 30, 2_000
MOST_GROWTH = 0.02
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]

# Types each value, and times how long it is until the ledger, and then the figure, has changed.
TIME_EDITS = """async (input, values) => {
  const changed = (id) => new Promise((resolve) => new MutationObserver((_, observer) => {
    observer.disconnect();
    resolve(performance.now());
  }).observe(document.getElementById(id), { childList: true }));
  const times = [];
  for (const value of values) {
    const moments = Promise.all([changed("lead"), changed("figure")]);
    const start = performance.now();
    input.value = value;
    input.dispatchEvent(new Event("input", { bubbles: true }));
    times.push((await moments).map((moment) => (moment - start) / 1000));
    await new Promise((resolve) => setTimeout(resolve, 120));
  }
  return times;
}"""

_distinct = itertools.count(1)


def fresh_percent():
    """A value that the server has not seen, so that it cannot answer from memory."""
    return f"{1 + next(_distinct) % 4000 / 100:.2f}%"


def many_findings(count, uncertain):
    rates = "sensitivity: {} of 100, specificity: {} of 100"
    rates = rates if uncertain else "sensitivity: {}%, specificity: {}%"
    lines = (
        f"  sign {n}: {{{rates.format(55 + n % 30, 60 + n % 23)}, result: {n % 2}}}\n"
        for n in range(count)
    )
    return "prior: 1%\nfindings:\n" + "".join(lines)


CASES = {
    "1 finding": example_text("mammogram"),
    "3 findings": example_text("screening"),
    "joint counts, with an interval": example_text("coronary"),
    "10 findings, with intervals": many_findings(10, uncertain=True),
    "30 findings": many_findings(30, uncertain=False),
    "300 findings": many_findings(300, uncertain=False),
}


@contextmanager
def serving():
    command = [DECIBAN, "serve", "--port", "0", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.pid, server.stdout.readline().split()[-1]
        finally:
            server.terminate()


def connect(url):
    return httpx.Client(base_url=url, timeout=300, trust_env=False, verify=False)


def post(client, path, **ask):
    return client.post(path, json=ask).raise_for_status()


def opened(client, view, text=""):
    ask = {"action": "link", "given": {"case": text}} if text else {}
    return post(client, f"/{view}/form", **ask).json()["fields"]


def uploaded(client, data):
    return client.post("/upload", params={"name": "table.csv"}, content=data).json()["token"]


def answered(client, view, fields):
    """Seconds until the answer, asking again while there is only progress."""
    start = time.perf_counter()
    while post(client, f"/{view}/answer", fields=fields).status_code == 202:
        pass
    return time.perf_counter() - start


def edits(url, folder):
    heading("From an edit to the new sentence and ledger, in Chromium")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        for name, text in CASES.items():
            path = Path(folder, "case.yaml")
            path.write_text(text, "utf-8")
            process, _ = run_process([DECIBAN, "weigh", path], repeats=5)
            page = browser.new_page()
            page.goto(f"{url}case")
            page.set_input_files("[data-upload]", path)
            page.wait_for_selector("#main[aria-busy=false] #figure[aria-busy=false]")
            words, figure = time_edits(page)
            within(name, words, "`deciban weigh`", process, 0.1)
            row("and to its figure", seconds(figure))
            if name == "3 findings":
                page.get_by_label("Any prior").check()
                page.wait_for_selector("#figure[data-kind=prior]")
                words, figure = time_edits(page)
                within(f"{name}, with a chart on show", words, "`deciban weigh`", process, 0.1)
                row("and to its chart", seconds(figure))
            page.close()


def time_edits(page):
    """Of the first finding's first figure, so that this finding is worked out anew each time."""
    figure = page.locator("[name$=sensitivity], .grid td:nth-child(3) input").first
    shape = re.sub("[0-9]+", "{}", figure.input_value(), count=1)
    times = figure.evaluate(TIME_EDITS, [shape.format(value) for value in range(11, 91, 4)])
    return [statistics.median(column) for column in zip(*times, strict=True)]


def large_table(rows, columns):
    random = np.random.default_rng(0)
    ill = random.random(rows) < 0.2
    data = {f"x{n}": (random.normal(size=rows) + ill / (n + 1)).round(2) for n in range(columns)}
    return pl.DataFrame({**data, "ill": ill.astype(int)}).write_csv().encode()


def requests(client):
    heading("Each view's main request")

    def report(task, view, fields, repeats=5, **changes):
        times = [
            answered(client, view, fields | {name: make() for name, make in changes.items()})
            for _ in range(repeats)
        ]
        row(task, seconds(min(times)))

    def another(data):
        return lambda: uploaded(client, data)

    large = large_table(1_000_000, 10)
    for count in (1, 300):
        case = opened(client, "case", many_findings(count, uncertain=True))
        report(f"Case: {count} with intervals", "case", case, 3, prior=fresh_percent)
    screening = opened(client, "screening")
    report("Screening: one test", "screening", screening, prevalence=fresh_percent)
    screening |= {"second_sensitivity": "95 of 100", "second_specificity": "98 of 100"}
    report(
        "Screening: two stages, with an interval", "screening", screening, prevalence=fresh_percent
    )
    study = opened(client, "study")
    report("Study: four counts", "study", study, prevalence=fresh_percent)
    subjects = {"truth": "ill", "tests.x0": "yes"}
    report("Study: 1,000,000 rows", "subjects", subjects, 2, upload=another(large))
    small = MadeUp("", patients).data()
    report("Learn: 2,000 rows by 6", "learn", {"target": "pneumonia"}, 3, upload=another(small))
    learn = {"target": "ill", "upload": uploaded(client, large)}
    beside_a_fit(client, learn)
    _, score = post(client, "/learn/parcel", fields=learn, action="explain").json()
    report("Score: those rows", "score", score | {"row": ""}, 1)
    report("Score: explain the last of them", "score", score | {"row": "1000000"}, 1)
    plan = opened(client, "sequential") | {"family": "bernoulli", "h0": "50%", "h1": "70%"}
    report("Experiment: plan 70% against about 20%", "sequential", plan, h0=fresh_percent)
    report("Experiment: plan 52% against 50%", "sequential", plan | {"h1": "52%"}, 1)
    plan |= {"h0": "20%", "h1": "", "beta": ""}
    _, watch = post(client, "/sequential/parcel", fields=plan, action="watch").json()

    def observations():
        return "1 0 0 0 0 " * 20 + "0 " * (next(_distinct) % 7)

    typed = watch | {"source": "typed"}
    report("Experiment: 100 typed observations", "watch", typed, observations=observations)
    watch |= {"column": "ill"}
    report("Experiment: 1,000,000 rows", "watch", watch, 2, upload=another(large))


def upload_limit(client):
    heading("An upload at its limit, and past it")
    line = b"0.123456,0.654321,0.135790,0.246801,0.987654,"
    rows = (line + b"1\n" + line.replace(b"0.123", b"0.321") + b"0\n") * (
        MAX_UPLOAD_BYTES // 94 - 1
    )
    table = (b"a,b,c,d,e,ill\n" + rows).ljust(MAX_UPLOAD_BYTES, b"\n")
    start = time.perf_counter()
    answered(
        client, "subjects", {"upload": uploaded(client, table), "truth": "ill", "tests.a": "yes"}
    )
    row(f"{MAX_UPLOAD_BYTES >> 20} MB: uploaded and studied", seconds(time.perf_counter() - start))
    status = client.post("/upload", content=table + b"\n").status_code
    row("One byte more", f"status {status}", target=verdict("refused", status == 413))


def beside_a_fit(client, learn):
    case, times = opened(client, "case"), []
    with ThreadPoolExecutor(1) as pool:
        fit = pool.submit(answered, client, "learn", learn)
        while not fit.done():
            times.append(answered(client, "case", case | {"prior": fresh_percent()}))
            time.sleep(0.05)
    row("Learn: 1,000,000 rows by 10", seconds(fit.result()))
    row("a case weighed meanwhile: median", seconds(statistics.median(times)))
    row("a case weighed meanwhile: slowest", seconds(max(times)))


def megabytes(pid):
    """Of the server and its children."""
    children = (path.read_text().split() for path in Path(f"/proc/{pid}/task").glob("*/children"))
    family = [pid, *itertools.chain.from_iterable(children)]
    return sum(int(Path(f"/proc/{one}/statm").read_text().split()[1]) for one in family) / 256


def keep_editing(url, number, until):
    """One client's requests and errors. Each edit asks for its answer, then its figure."""
    view, text, field = [
        ("case", CASES["3 findings"], "prior"),
        ("case", CASES["joint counts, with an interval"], "prior"),
        ("screening", "", "prevalence"),
        ("study", "", "prevalence"),
    ][number % 4]
    done = errors = 0
    with connect(url) as client:
        fields = opened(client, view, text)
        while time.monotonic() < until:
            fields[field] = fresh_percent()
            for what in ("answer", "figure"):
                done += 1
                try:
                    post(client, f"/{view}/{what}", fields=fields)
                except httpx.HTTPError:
                    errors += 1
    return done, errors


def crowd(pid, url, duration):
    """Requests made, errors, and the server's memory meanwhile."""
    with ThreadPoolExecutor(CLIENTS) as pool:
        until, sizes = time.monotonic() + duration, []
        runs = [pool.submit(keep_editing, url, number, until) for number in range(CLIENTS)]
        while time.monotonic() < until:
            sizes.append(megabytes(pid))
            time.sleep(0.25)
    return *map(sum, zip(*(run.result() for run in runs), strict=True)), sizes


def load(pid, url):
    heading(f"{CLIENTS} clients for {LOAD_SECONDS} seconds")
    # The chart engine's heap takes its first charts to reach its size, however long those take.
    warmed = 0
    for _ in range(6):
        if warmed < WARM_REQUESTS:
            warmed += crowd(pid, url, 10)[0]
    done, errors, sizes = crowd(pid, url, LOAD_SECONDS)
    first, _, last = (float(np.median(third)) for third in np.array_split(sizes, 3))
    row("Errors", f"{errors} in {done:,} requests", target=verdict("none", not errors))
    target = verdict(f"under {MOST_GROWTH:.0%} more", last < first * (1 + MOST_GROWTH))
    row("Memory, first and last 10 s", f"{first:,.0f} MB, then {last:,.0f} MB", target=target)


def main():
    with serving() as (_, url), tempfile.TemporaryDirectory() as folder, connect(url) as client:
        edits(url, folder)
        requests(client)
        upload_limit(client)
    with serving() as (pid, url):
        load(pid, url)


if __name__ == "__main__":
    main()
