"""The Case view, in a real browser. Expected figures are worked out by hand beside each."""

import re

import pytest
from playwright.sync_api import expect

from deciban.case import load_case

MARKUP = '<img src=x onerror=alert(1)>"</svg>{{7*7}}'

COMMENTED = """\
# Seen on the ward
$schema: case.schema.json
hypotheses: [ill, well]
prior: 10%  # local audit
findings:
  # the cheap one
  swab:
    sensitivity: 80%
    specificity: 90%
    result: pos
  # the doubtful one
  rash: {lr: 2}
"""


@pytest.fixture(autouse=True)
def home(page, settle):
    page.goto("/")
    settle()


def says(page, words):
    expect(page.locator("#sentence")).to_contain_text(words)


def press(scope, name):
    scope.get_by_role("button", name=name, exact=True).click()


def example(page, settle, name):
    press(page, "Examples")
    page.locator(f'[data-action="example {name}"]').click()
    settle()


def card(page, at):
    return page.locator(".finding").nth(at)


def ledger(page):
    return page.locator("#lead tbody th")


def test_it_opens_on_an_answer_and_follows_typing(page):
    says(page, "9.2%")  # 9 of 9 + 89.1
    expect(page.locator("#figure svg")).to_contain_text("mammogram: positive")
    page.get_by_label("Prior", exact=True).fill("1 in 2")
    says(page, "90.9%")  # 90 of 90 + 9
    page.get_by_label("Sensitivity").fill("18 of 20")
    says(page, "95% interval")
    page.get_by_label("Negative", exact=True).check()
    expect(page.locator("#figure svg")).to_contain_text("mammogram: negative")
    page.get_by_label("Hypothesis 1").fill("tumour")
    expect(page.get_by_label("Sensitivity")).to_have_accessible_description(
        "When “tumour” is true, how often the result is positive"
    )


def test_a_case_is_built_from_nothing_with_the_keyboard(page, settle):
    page.get_by_role("button", name="New", exact=True).press("Enter")
    expect(page.get_by_label("Question")).to_be_focused()
    for text in ("Is it flu?", "flu", "not flu", None, "1:4"):
        if text:
            page.keyboard.type(text)
        page.keyboard.press("Tab")
    expect(page.get_by_label("Sensitivity")).to_have_accessible_error_message("Fill this in.")
    page.get_by_label("Sensitivity").press_sequentially("90%")
    page.keyboard.press("Tab")
    page.keyboard.type("70%")
    page.keyboard.press("Tab")
    page.keyboard.press("ArrowRight")
    says(page, "“flu” is 43%")  # 1:4 times 3:1
    expect(page.locator("#title")).to_have_text("Is it flu?")


def test_findings_are_added_shared_moved_switched_off_and_brought_back(page, settle):
    example(page, settle, "rumour")
    says(page, "60%")  # 1:10 times 5 times 3
    card(page, 1).get_by_label("Shared origin", exact=True).fill("")
    says(page, "88%")  # 75:10
    press(page, "+ Add a finding")
    card(page, 3).get_by_label("What is known").select_option("weight")
    card(page, 3).get_by_label("Weight", exact=True).fill("-10 db")
    says(page, "43%")  # 75:100
    press(card(page, 3), "Move up")
    expect(ledger(page)).to_have_text(
        ["Prior", "neighbour", "postman", "finding 4", "last receipt is early"]
    )
    expect(card(page, 2).get_by_role("button", name="Move up")).to_be_focused()
    card(page, 0).get_by_role("switch").uncheck()
    says(page, "13%")  # 15:100
    press(card(page, 1), "Remove this finding")
    says(page, "2.9%")  # 3:100
    press(page, "Undo")
    says(page, "13%")


@pytest.mark.parametrize(
    ("kind", "values"),
    [
        ("rate", ["80%", "20%"]),
        ("counts", ["8000", "2000", "2000", "8000"]),
        ("ratios", ["4", "1/4"]),
        ("likelihood", ["40%", "10%"]),
        ("lr", ["4:1"]),
        ("weight", ["2 bits"]),
        ("outcomes", ["high", "80%", "20%", "low", "20%", "rest"]),
        ("outcome_counts", ["high", "80", "20", "low", "20", "80"]),
        ("distribution", ["exponential(1)", "exponential(4)", "0"]),
        ("match", ["1 in 4", "0", ""]),
    ],
)
def test_every_kind_of_finding_can_be_typed(page, settle, kind, values):
    page.get_by_label("Prior", exact=True).fill("50%")
    page.get_by_label("What is known").select_option(kind)
    settle()
    inputs = card(page, 0).locator("input:not([type], .name):visible")
    expect(inputs).to_have_count(len(values))
    for at, value in enumerate(values):
        inputs.nth(at).fill(value)
    if kind.startswith("outcome"):
        page.get_by_label("Result", exact=True).select_option("high")
    says(page, "80%")  # even odds times 4


def test_a_third_hypothesis_and_known_dependence_can_be_typed(page, settle):
    example(page, settle, "stereotype")
    press(page, "+ Add a possibility")
    page.get_by_label("Hypothesis 3", exact=True).fill("pilot")
    for name, prior in (("librarian", "10%"), ("pilot", "50%")):
        page.get_by_label(f"Prior of “{name}”").fill(prior)
    page.get_by_label("If “pilot”").fill("4%")
    says(page, "at 40%")  # 4 : 4 : 2
    example(page, settle, "screening")
    page.get_by_text("Findings that depend on each other", exact=True).click()
    press(page, "+ Add a group")
    for name in ("ill", "well"):
        page.get_by_label(f"Correlation if “{name}”").fill("1")
    says(page, "3.8%")  # the second test adds nothing: 1:99 times 19.8 times 1/5


def test_what_next_follows_the_case(page, settle):
    example(page, settle, "treat-or-test")
    expect(page.locator("#advice")).to_contain_text("Do “dipstick” next")
    card(page, 0).get_by_label("Cost of doing it").fill("1")
    expect(page.locator("#advice")).to_contain_text("Do “scan” next")


def test_a_mistake_shows_beside_its_field_and_keeps_the_last_answer(page):
    for _ in ("typed", "reloaded"):
        specificity = page.get_by_label("Specificity")
        specificity.fill("91")
        expect(specificity).to_have_accessible_error_message(re.compile("write 91%"))
        expect(page.get_by_role("button", name="Out of date")).to_be_visible()
        says(page, "9.2%")
        page.reload()
    specificity.fill("99%")
    says(page, "48%")  # 9 of 9 + 9.9
    expect(page.locator(".problem, #stale:visible")).to_have_count(0)


def test_a_late_reply_never_overwrites_a_newer_one(page):
    held = []
    page.route("**/case/answer", lambda route: held.append(route), times=1)
    page.get_by_label("Prior", exact=True).fill("10%")
    page.get_by_label("Prior", exact=True).fill("50%")
    says(page, "90.9%")
    with page.expect_response("**/case/answer") as late:
        held[0].continue_()
    assert "53%" in late.value.json()["sentence"]  # 9 of 9 + 8.1
    page.wait_for_timeout(200)
    assert "90.9%" in page.inner_text("#sentence")


def test_the_answer_does_not_wait_for_a_figure(page):
    page.route("**/case/figure", lambda route: None)
    for prior, answer in (("10%", "53%"), ("50%", "90.9%")):
        page.get_by_label("Prior", exact=True).fill(prior)
        says(page, answer)
    page.unroute_all(behavior="ignoreErrors")


def test_a_file_is_opened_changed_saved_and_opened_again(page, upload, download):
    upload("ward é.yaml", COMMENTED)
    says(page, "64%")  # 1:9 times 8 times 2
    assert download("Save").read_text() == COMMENTED
    card(page, 0).get_by_label("Sensitivity").fill("45%")
    card(page, 1).get_by_label("Name of finding").fill("spots")
    says(page, "50%")
    saved = download("Save")
    assert saved.name == "ward é.yaml"
    assert saved.read_text() == COMMENTED.replace("80%", "45%").replace("rash", "spots")
    assert load_case(saved).weigh().probability["ill"] == pytest.approx(0.5)
    press(page, "New")
    says(page, "no answer yet")
    upload("again.yaml", saved.read_text())
    says(page, "50%")


def test_a_file_that_cannot_be_opened_says_why_and_changes_nothing(page, upload):
    upload("bad.yaml", "prior: 1%\nfindings:\n  test: {accuracy: 95%}\n")
    expect(page.locator("#notice")).to_contain_text("bad.yaml, line 3")
    expect(page.locator("#notice")).to_contain_text("ive sensitivity and specificity")
    says(page, "9.2%")


def test_the_report_and_figures_download(page, settle, download):
    assert "9.2%" in download("Download the report").read_text("utf-8")
    page.get_by_label("Any prior").check()
    expect(page.locator("#figure svg").first).to_contain_text("for every prior")
    settle()
    assert "for every prior" in download("SVG").read_text("utf-8")
    assert download("PNG").read_bytes().startswith(b"\x89PNG")
    assert download("PDF").read_bytes().startswith(b"%PDF")


def test_a_case_stays_in_its_tab_until_a_link_is_asked_for(page, url):
    page.get_by_label("Prior", exact=True).fill("50%")
    page.reload()
    says(page, "90.9%")
    assert page.url == url
    assert page.evaluate("localStorage.length + document.cookie.length") == 0
    press(page, "Link")
    expect(page.locator("#link")).to_be_visible()
    other = page.context.new_page()
    other.goto("/")
    says(other, "9.2%")
    other.goto(page.input_value("#link-text"))
    says(other, "90.9%")
    assert other.url == url


def test_markup_in_names_stays_text(page, settle, download):
    for label in ("Question", "Hypothesis 1", "Name of finding 1"):
        page.get_by_label(label).fill(MARKUP)
    page.reload()
    says(page, MARKUP)
    settle()
    expect(page.get_by_label("Hypothesis 1")).to_have_value(MARKUP)
    for choice in page.locator("[name=figure]").all():
        choice.check()
        settle()
        assert page.locator("main img, main script").count() == 0
    assert "<img" not in download("SVG").read_text("utf-8")
    page.get_by_label("Prior", exact=True).fill("<img src=x>")
    expect(page.locator(".problem")).to_contain_text("<img")
