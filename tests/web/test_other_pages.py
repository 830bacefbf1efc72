"""The Screening, Study, Learn and Sequential views, in a real browser."""

import re

import pytest
from playwright.sync_api import expect

from deciban.learn import load_scorecard
from deciban.sequential import load_plan

MARKUP = "<img src=x onerror=alert(1)>"


def says(page, words):
    expect(page.locator("#sentence")).to_contain_text(words)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def field(page, label):
    return page.get_by_label(label, exact=True)


def test_a_lesson_on_base_rates(page):
    page.goto("/screening")
    says(page, "Of 1,000 screened, 98 test positive")
    expect(page.locator("#pinned svg")).to_contain_text("cancer: 9")
    field(page, "Prevalence").fill("10%")
    says(page, "Of 1,000 screened, 171 test positive")  # 90 + 81
    press(page, "Hide the answer")
    press(page, "Taxi")
    expect(page.locator("#title")).to_have_text("Was the taxi blue?")
    expect(page.locator("#sentence:visible, svg:visible, table:visible")).to_have_count(0)
    press(page, "Show the answer")
    expect(page.locator("#sentence")).to_be_visible()
    says(page, "41%")  # 12 of 12 + 17
    field(page, "Prevalence slider").press("ArrowRight")
    expect(field(page, "Prevalence")).to_have_value("20%")
    says(page, "50%")  # 16 of 16 + 16
    field(page, "Prevalence").fill("1 in 100,000")
    expect(field(page, "Prevalence slider")).to_have_value("0")
    field(page, "Prevalence").fill("20%")
    page.get_by_text("Test the positives again").click()
    field(page, "Second sensitivity").fill("90%")
    field(page, "Second specificity").fill("70")
    expect(field(page, "Second specificity")).to_have_accessible_error_message(re.compile("70%"))
    field(page, "Second specificity").fill("70%")
    says(page, "75%")  # even odds times 3
    press(page, "Open as a case")
    expect(page.locator(".finding")).to_have_count(2)
    expect(field(page, "Prior")).to_have_value("20%")


def test_a_two_by_two_table_goes_into_the_open_case(page):
    page.goto("/")
    says(page, "9.2%")
    page.get_by_role("link", name="Study").click()
    counts = {"True positives": 80, "False negatives": 20, "False positives": 10}
    for label, count in (counts | {"True negatives": -1}).items():
        field(page, label).fill(str(count))
    expect(field(page, "True negatives")).to_have_accessible_error_message(re.compile("count"))
    field(page, "True negatives").fill("90")
    says(page, "sensitivity of 80% and a specificity of 90%")
    field(page, "Name of the test").fill("mammogram")
    press(page, "Add to the open case")
    expect(field(page, "Name of finding 2")).to_have_value("mammogram 2")
    page.locator(".finding").last.get_by_label("Positive", exact=True).check()
    says(page, "45% (95% interval")  # 1:99 times 10 times 8


def test_an_uploaded_study_brings_its_joint_counts_to_the_case(page, upload):
    rows = {"ill,1,1": 6, "ill,1,0": 2, "ill,0,1": 1, "ill,0,0": 1}
    rows |= {"well,1,1": 2, "well,1,0": 1, "well,0,1": 1, "well,0,0": 6}
    page.goto("/study")
    field(page, "A file of people").check()
    upload("s.csv", f"truth,swab,{MARKUP}\n" + "".join(f"{r}\n" * n for r, n in rows.items()))
    field(page, "Column with the truth").select_option("truth")
    field(page, "swab").check()
    label = field(page, "Value that means the condition")
    expect(label).to_have_accessible_error_message(re.compile("annot tell which"))
    assert "--" not in page.inner_text(".problem")
    label.select_option("ill")
    says(page, "80%")
    field(page, MARKUP).check()
    expect(page.locator("#lead")).to_contain_text(MARKUP)
    press(page, "Start a new case")
    field(page, "Prior").fill("50%")
    for at in (0, 1):
        page.locator(".finding").nth(at).get_by_label("Positive", exact=True).check()
    says(page, "75%")  # 6 against 2


def test_several_studies_are_pooled(page, upload):
    page.goto("/study")
    field(page, "Several studies").check()
    upload("t.csv", "tp,fn,fp,tn\n" + "80,20,10,90\n" * 6)
    says(page, "80%")


def test_a_table_is_learnt_from_and_a_row_explained(page, upload, download):
    rows = {"red,red,yes": 300, "red,red,no": 100, "blue,blue,yes": 100, "blue,blue,no": 300}
    page.goto("/learn")
    says(page, "Choose a table")
    upload("t.csv", f"colour,{MARKUP},sold\n" + "".join(f"{r}\n" * n for r, n in rows.items()))
    field(page, "Column to predict").select_option("sold")
    says(page, "800 cases")
    expect(page.get_by_role("group", name="Columns that repeat")).to_contain_text(MARKUP)
    expect(page.locator("#figure svg").first).to_contain_text("colour")
    card = load_scorecard(download("Download the model"))
    chance = card.explain({"colour": "red", MARKUP: "red"}).probability["yes"]
    assert chance == pytest.approx(0.75, abs=0.01)
    assert len(download("Download every row’s score").read_text().splitlines()) == 801
    field(page, "Explain a row").check()
    says(page, "75%")
    field(page, "Row").fill("800")
    says(page, "25%")
    field(page, "Row").fill("801")
    expect(field(page, "Row")).to_have_accessible_error_message("The rows run from 1 to 800.")
    assert page.locator("main img").count() == 0


def test_progress_shows_until_a_fit_is_done_or_stopped(page):
    unfinished = {"progress": {"done": 0.4, "label": "Fitting"}}
    page.goto("/learn")
    says(page, "Choose a table")
    page.route("**/learn/answer", lambda route: route.fulfill(status=202, json=unfinished))
    press(page, "Try it on 2,000 made-up patients")
    expect(field(page, "Fitting")).to_have_js_property("value", 0.4)
    press(page, "Stop")
    expect(field(page, "Column to predict")).to_have_value("")
    page.unroute_all(behavior="wait")
    says(page, "Choose the column")
    field(page, "Column to predict").select_option("pneumonia")
    says(page, "2,000 cases")
    expect(page.locator("#progress")).to_be_hidden()


def test_a_file_that_is_no_table_is_refused(page, upload):
    page.goto("/learn")
    upload("photo.png", "\0" * 100)
    expect(page.locator("#notice")).to_contain_text("photo.png: this is not a table")


def test_a_plan_is_made_and_watched(page, upload, download):
    page.goto("/sequential")
    field(page, "The change to detect").fill("80%")
    field(page, "By weight").check()
    field(page, "Stop for a change at").fill("10 db")
    says(page, "80%")
    assert load_plan(download("Download the plan")).to_dict()["upper_db"] == 10
    press(page, "Next: the observations")
    field(page, "Observations").fill("yes, yes, maybe")
    expect(page.locator("#trouble, .problem").last).to_contain_text("maybe")
    field(page, "Observations").fill("1 1 1 1 1 0 0")
    says(page, re.compile(r"\b5 observations"))  # each weighs 10 log10(1.6) = 2.04 db
    expect(page.locator("#figure svg").first).to_be_visible()
    field(page, "From a file").check()
    upload("t.csv", "day,won\n" + "1,no\n" * 9)
    field(page, "Column of observations").select_option("won")
    says(page, re.compile(r"\b6 observations"))  # each weighs -3.98 db, against -20
