"""The limits of the workbench. Each trial starts a server of its own, which inherits the caps."""

import json
import subprocess
from contextlib import contextmanager
from pathlib import Path

import httpx
from harness import DECIBAN

from deciban import DecibanError
from limits import Limit, cases, script
from limits.studies import table


@contextmanager
def serving():
    command = [DECIBAN, "serve", "--port", "0", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        url = server.stdout.readline().split()[-1]
        try:
            with httpx.Client(base_url=url, timeout=None, trust_env=False) as client:
                yield client
        finally:
            server.terminate()


def reply(client, path, **request):
    """Asks again while there is only progress."""
    while (response := client.post(path, **request)).status_code == 202:
        pass
    if response.status_code >= 500:
        response.raise_for_status()
    if problems := response.json().get("problems"):
        raise DecibanError(str(problems))
    return response.json()


def weigh():
    with serving() as client:
        ask = {"action": "link", "given": {"case": Path("case.yaml").read_text()}}
        reply(
            client, "/case/answer", json={"fields": reply(client, "/case/form", json=ask)["fields"]}
        )


def send(size):
    with serving() as client:
        reply(client, "/case/form", content=json.dumps({}).ljust(size))


def learn_from_first(uploads):
    with serving() as client:
        data = Path("t.csv").read_bytes()
        first, *_ = (reply(client, "/upload", content=data)["token"] for _ in range(uploads))
        fields = {"upload": first, "target": "y", "untested": "yes"}  # the table is all noise
        reply(client, "/learn/answer", json={"fields": fields})


def on_page(write):
    def command(size):
        write(size)
        return script(weigh)

    return command


def upload(uploads=1, **shape):
    table(**shape)
    return script(learn_from_first, uploads)


def megabytes(size, uploads=1):
    """Each row has 20 numbers of about 8 digits."""
    table(int(size * 2**20 / 170), 20, 10**8)
    with Path("t.csv").open("r+b") as file:
        file.truncate(file.read(int(size * 2**20)).rindex(b"\n") + 1)
    return script(learn_from_first, uploads)


LIMITS = [
    Limit(
        "Page: a case, kB",
        on_page(lambda n: cases.case("prior: 1%\n".ljust(n * 1024, "#"))),
        256,
        257,
        "256 kB",
    ),
    Limit("Page: hypotheses", on_page(lambda n: cases.hypotheses(n, 9)), 20, 21, "limit of 20"),
    Limit("Page: findings", on_page(cases.findings), 300, 301, "limit of 300"),
    Limit("Page: figures", on_page(lambda n: cases.hypotheses(20, n // 20)), 5000, 5020, "5,000"),
    Limit("Page: a request, bytes", lambda n: script(send, n), 2**21, 2**21 + 1, "2 MB"),
    Limit("Page: an upload, MB", megabytes, 256, 257, "256 MB"),
    Limit(
        "Page: its columns", lambda n: upload(rows=1000, columns=n - 1), 1000, 1001, "1,000 columns"
    ),
    Limit(
        "Page: its cells",
        lambda n: upload(rows=n // 100, columns=99),
        99_000_000,
        101_000_000,
        "100,000,000",
    ),
    Limit(
        "Page: uploads held", lambda n: upload(n, rows=1000, columns=3), 32, 33, "no longer held"
    ),
    Limit(
        "Page: MB held, in uploads of 32",
        lambda n: megabytes(32, n // 32),
        512,
        544,
        "no longer held",
    ),
]
