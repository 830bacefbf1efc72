import shutil
import subprocess
import sys
from contextlib import contextmanager

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright

QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]


@contextmanager
def _serving(**options):
    command = [sys.executable, "-m", "deciban", "serve", "--port", "0", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options) as process:
        try:
            yield process, process.stdout.readline().split()[-1]
        finally:
            process.terminate()


@pytest.fixture(scope="session")
def serving():
    """`with serving() as (process, url)` runs a server of its own."""
    return _serving


@pytest.fixture(scope="session")
def url():
    with _serving() as (_, address):
        yield address


@pytest.fixture(scope="session")
def client(url):
    with httpx.Client(base_url=url, timeout=60, trust_env=False) as session:
        yield session


@pytest.fixture(scope="module")
def browser(require):
    path = require(shutil.which("chromium"), "Chromium is not installed")
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


@pytest.fixture
def page(browser, url):
    """A new tab. The test fails on a script error, a breach of policy or a request elsewhere."""
    faults = []
    with browser.new_context(base_url=url, viewport={"width": 1280, "height": 800}) as context:
        tab = context.new_page()
        tab.on("pageerror", lambda error: faults.append(error))
        tab.on("dialog", lambda dialog: faults.append(dialog.message))
        tab.on("console", lambda note: "Policy" in note.text and faults.append(note.text))
        tab.on("request", lambda request: url in request.url or faults.append(request.url))
        tab.on("response", lambda reply: reply.status >= 500 and faults.append(reply.url))
        yield tab
    assert faults == []


@pytest.fixture
def settle(page):
    """Wait until the page shows the answer to what is in its form."""

    def wait():
        page.wait_for_selector("#main[aria-busy=false]")
        page.wait_for_selector("#figure[aria-busy=true]", state="detached")

    return wait


@pytest.fixture
def download(page, tmp_path):
    """Press a button, and give the path of the file that comes."""

    def press(name):
        with page.expect_download() as arrival:
            page.get_by_role("button", name=name, exact=True).click()
        path = tmp_path / arrival.value.suggested_filename
        arrival.value.save_as(path)
        return path

    return press


@pytest.fixture
def upload(page, settle):
    def choose(name, text):
        file = {"name": name, "mimeType": "text/plain", "buffer": text.encode()}
        page.locator("[data-upload]").set_input_files(file)
        settle()

    return choose
