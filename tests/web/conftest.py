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

# Playwright's own waits search the page again and again, with pauses of up to half a second.
SETTLED = """() => new Promise((resolve, reject) => {
  const busy = (id) => document.getElementById(id)?.ariaBusy;
  const check = () => busy("main") === "false" && busy("figure") !== "true" && resolve();
  new MutationObserver(check).observe(document, { subtree: true, attributeFilter: ["aria-busy"] });
  setTimeout(() => reject(new Error("The page is still busy")), 60000);
  check();
})"""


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


@pytest.fixture(scope="session")
def browser(require):
    path = require(shutil.which("chromium"), "Chromium is not installed")
    expect.set_options(timeout=12_000)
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


class User:
    """What a person does on the page. Each step waits until the page has answered it."""

    def __init__(self, page, folder):
        self.page, self.folder = page, folder

    def settle(self):
        self.page.evaluate(SETTLED)

    def visit(self, address):
        self.page.goto(address)
        self.settle()

    def reload(self):
        self.page.reload()
        self.settle()

    def field(self, label, scope=None):
        return (scope or self.page).get_by_label(label, exact=True)

    def button(self, name, scope=None):
        return (scope or self.page).get_by_role("button", name=name, exact=True)

    def finding(self, at):
        return self.page.locator(".finding").nth(at)

    def fill(self, label, text, scope=None):
        self.field(label, scope).fill(text)
        self.settle()

    def choose(self, label, option, scope=None):
        self.field(label, scope).select_option(option)
        self.settle()

    def tick(self, label, scope=None, on=True):
        self.field(label, scope).set_checked(on)
        self.settle()

    def press(self, name, scope=None):
        self.button(name, scope).click()
        self.settle()

    def send(self, name):
        """Press a button that leads to another view."""
        with self.page.expect_navigation():
            self.button(name).click()
        self.settle()

    def unfold(self, title, scope=None):
        (scope or self.page).locator("summary", has_text=title).first.evaluate(
            "summary => summary.parentNode.open = true"
        )

    def example(self, name):
        self.button("Examples").click()
        self.page.locator(f'[data-action="example {name}"]').click()
        self.settle()

    def upload(self, name, content, into="[data-upload]"):
        data = content.encode() if isinstance(content, str) else content
        file = {"name": name, "mimeType": "text/plain", "buffer": data}
        self.page.locator(into).last.set_input_files(file)
        self.settle()

    def download(self, name):
        """Press a button, and give the path of the file that comes."""
        with self.page.expect_download() as arrival:
            self.button(name).click()
        path = self.folder / arrival.value.suggested_filename
        arrival.value.save_as(path)
        return path

    def link(self):
        self.button("Link").click()
        expect(self.page.locator("#link")).to_be_visible()
        address = self.page.input_value("#link-text")
        self.page.keyboard.press("Escape")
        return address

    def reads(self, words, where="#sentence"):
        expect(self.page.locator(where).first).to_contain_text(words)


@pytest.fixture
def user(page, tmp_path):
    return User(page, tmp_path)
