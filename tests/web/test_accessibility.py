"""Every view passes axe-core, light and dark, and fits a phone."""

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from deciban.web.views.menu import MENU

EVERYTHING = """\
hypotheses: [ill, well]
prior: {ill: 10%, well: rest}
losses: {treat: {ill: 0, well: 25}, wait: {ill: 75, well: 0}}
verbal_scale: {weak: 10, strong: rest}
findings:
  a: {sensitivity: 80%, specificity: 90%, result: yes}
  b: {counts: {tp: 8, fn: 2, fp: 1, tn: 9}}
  c: {outcomes: {hi: {ill: 60%, well: 10%}, lo: {ill: rest, well: rest}}, result: hi}
  d: {distribution: {ill: poisson(3), well: poisson(1)}, repeats: independent, result: [2, 2, 3]}
  e: {match: {random: 1%, lab_error: 0}, omit: yes}
  f: {result: yes}
  g: {}
together:
  - {findings: [a, b], correlation: 0.1}
  - {findings: [f, g], counts: [[yes, yes, 5, 1], [yes, no, 2, 2], [no, yes, 2, 2], [no, no, 1, 5]]}
"""


LEAST_LABEL_PIXELS = 8.5

SMALLEST_LABEL = """svg => Math.min(...[...svg.querySelectorAll("text")].map(
  (text) => parseFloat(getComputedStyle(text).fontSize) * text.getScreenCTM().a
))"""


# A result's later rows repeat its first ones, and axe's whole report is slow to cross to Python.
SERIOUS = """async (options) => {
  const context = { exclude: [".details tbody tr:nth-child(n + 3):not(:last-child)"] };
  const { violations } = await axe.run(context, { resultTypes: ["violations"], ...options });
  return violations
    .filter((fault) => ["serious", "critical"].includes(fault.impact))
    .map((fault) => [fault.id, fault.nodes.slice(0, 3).map((node) => node.target)]);
}"""


def serious_violations(page, **options):
    if page.evaluate("typeof axe") == "undefined":
        page.evaluate(Axe().axe_script + "\n;null")
    return page.evaluate(SERIOUS, options)


def check(page):
    page.locator("#form details").evaluate_all("all => all.forEach(one => one.open = true)")
    ids = page.locator("[id]:not(svg *)").evaluate_all("all => all.map(one => one.id)")
    assert [name for name in set(ids) if ids.count(name) > 1] == []
    assert serious_violations(page) == []
    page.emulate_media(color_scheme="dark")
    page.set_viewport_size({"width": 340, "height": 700})
    narrow_or_dark = ["color-contrast", "scrollable-region-focusable"]
    assert serious_violations(page, runOnly=narrow_or_dark) == []
    assert page.evaluate("document.documentElement.scrollWidth") <= 340


@pytest.mark.parametrize("name", [view.name for views in MENU.values() for view in views])
def test_a_view_has_an_answer_within_one_press_and_no_serious_violation(page, user, name):
    user.visit(f"/{name}")
    if user.button("Try the sample").count():
        user.press("Try the sample")
    expect(page.locator("#main")).to_have_attribute("data-state", "fresh")
    check(page)


def test_a_full_case_with_a_mistake_has_no_serious_violation(page, user):
    user.visit("/case")
    user.upload("all.yaml", EVERYTHING)
    user.reads("What next", "#step")
    user.fill("Sensitivity", "80")
    expect(page.locator(".problem")).to_be_visible()
    check(page)
    user.button("Examples").click()
    assert serious_violations(page) == []


def test_the_start_page_has_no_serious_violation_or_broken_link(page, client):
    page.goto("/")
    check(page)
    page.locator("h1").evaluate("h1 => h1.after(document.createElement('button'))")
    assert serious_violations(page, runOnly=["button-name"]) != []
    links = page.locator("a").evaluate_all("all => all.map(link => link.pathname)")
    assert {client.get(path).status_code for path in links} == {200}


def test_on_a_phone_labels_can_be_read_and_the_chance_is_on_screen(page, user):
    page.set_viewport_size({"width": 390, "height": 800})
    user.visit("/case")
    chance = page.locator("#lead table").first.locator("td").last
    expect(chance).to_have_text("9.2%")
    box = chance.bounding_box()
    assert box["x"] + box["width"] <= 390
    assert page.locator("#figure").evaluate("box => box.scrollWidth == box.clientWidth")
    for kind in ("", "nomogram", "tree", "icons", "square", "worth"):
        user.choose("More figures", kind)
        assert page.locator("#figure svg").first.evaluate(SMALLEST_LABEL) >= LEAST_LABEL_PIXELS


def test_a_long_ledger_is_shortened_and_follows_in_full(page, user):
    user.visit("/case")
    user.upload("long.yaml", "findings:\n" + "".join(f"  f{n}: {{lr: 2}}\n" for n in range(70)))
    expect(page.locator("#lead tbody tr")).to_have_count(21)
    expect(page.locator("#long tbody tr")).to_have_count(70)


def test_print_shows_the_answer_and_the_inputs_with_nothing_to_press(page, user):
    user.visit("/case")
    page.emulate_media(media="print", color_scheme="dark")
    for part in ("#sentence", "#figure svg", "#lead table", "#prior"):
        expect(page.locator(part).first).to_be_visible()
    expect(page.locator("button:visible, nav:visible")).to_have_count(0)
    expect(page.locator("body")).to_have_css("background-color", "rgb(255, 255, 255)")
