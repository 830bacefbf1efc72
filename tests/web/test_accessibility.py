"""Every view passes axe-core, light and dark, and fits a phone."""

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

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


def open_case(page, upload):
    upload("all.yaml", EVERYTHING)
    expect(page.locator(".finding")).to_have_count(7)
    expect(page.locator("#advice")).to_contain_text("What next")
    page.get_by_label("Sensitivity").fill("80")
    expect(page.locator(".problem")).to_be_visible()


def open_subjects(page, upload):
    page.get_by_label("A file of people").check()
    upload("s.csv", "ill,test\n" + "1,1\n1,0\n0,0\n0,0\n0,1\n")
    page.get_by_label("Column with the truth").select_option("ill")
    page.get_by_label("test", exact=True).check()


def open_walk(page, _):
    page.get_by_label("2. Observations").check()
    page.click("#sample")


SCENES = {
    "case": ("/", open_case),
    "examples": ("/", lambda page, _: page.click("#show-examples")),
    "screening": ("/screening", None),
    "study": ("/study", None),
    "subjects": ("/study", open_subjects),
    "learn": ("/learn", lambda page, _: page.click("#sample")),
    "plan": ("/sequential", None),
    "walk": ("/sequential", open_walk),
}


def serious_violations(page):
    found = Axe().run(page).response["violations"]
    return [
        (violation["id"], [node["target"] for node in violation["nodes"]][:3])
        for violation in found
        if violation["impact"] in ("serious", "critical")
    ]


@pytest.mark.parametrize(("path", "prepare"), SCENES.values(), ids=SCENES)
def test_no_serious_violation(page, settle, upload, path, prepare):
    page.goto(path)
    settle()
    if prepare:
        prepare(page, upload)
        settle()
    expect(page.locator("#figure svg").first).to_be_visible()
    page.locator("#form details").evaluate_all("all => all.forEach(one => one.open = true)")
    assert serious_violations(page) == []
    page.emulate_media(color_scheme="dark")
    page.set_viewport_size({"width": 340, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 340
    assert serious_violations(page) == []


def test_print_shows_the_answer_and_the_inputs_with_nothing_to_press(page, settle):
    page.goto("/")
    settle()
    page.emulate_media(media="print", color_scheme="dark")
    for part in ("#sentence", "#figure svg", "#lead table", "#prior"):
        expect(page.locator(part)).to_be_visible()
    expect(page.locator("button:visible, nav:visible")).to_have_count(0)
    expect(page.locator("body")).to_have_css("background-color", "rgb(255, 255, 255)")
