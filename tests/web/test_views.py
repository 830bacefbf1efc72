"""Every view and every choice gives an answer, in plain words, with each input on offer."""

import inspect
import re

import pytest

from deciban import analyse_study, audit, fit_scorecard, plan, pool_studies, watch
from deciban.case.examples import case_examples
from deciban.core.errors import DecibanError
from deciban.sequential import FAMILIES
from deciban.web import controls
from deciban.web.data import preview
from deciban.web.data.uploads import Uploads
from deciban.web.fields import Fields
from deciban.web.rendering import problem_data
from deciban.web.views.base import Action
from deciban.web.views.menu import MENU
from deciban.web.work import Unfinished

JARGON = re.compile(
    r"temper|\bbits?\b|\bh[01]\b|lattice|Cllr|Wald|Wilson|DeLong|Reitsma|--\w", re.I
)
UPLOADS = Uploads()
VIEWS = {view.name: view(UPLOADS) for views in MENU.values() for view in views}


def after(name, *actions, **given):
    fields = Fields(VIEWS[name].start() | given)
    for action in actions:
        VIEWS[name].act(fields, Action(action.split()))
    return fields


def whole(name, fields):
    while True:
        try:
            return VIEWS[name].whole(fields)
        except Unfinished:
            continue


def jargon(name, fields):
    """In what is seen first: the headline, the main blocks and the first figure's words."""
    document = whole(name, fields)
    first = [block for block in VIEWS[name].document(fields).blocks if block.rank == "main"]
    seen = repr([document.sentence, first, [figure[1:3] for figure in document.figures[:1]]])
    return JARGON.findall(seen.replace("temperature", ""))


@pytest.mark.parametrize("name", VIEWS)
def test_a_view_opens_on_plain_words(name):
    assert jargon(name, after(name, "sample")) == []


@pytest.mark.parametrize("example", case_examples())
def test_an_example_opens_on_plain_words(example):
    assert jargon("case", after("case", f"example {example}")) == []


@pytest.mark.parametrize("family", FAMILIES)
def test_each_family_is_planned_in_plain_words_and_watched_on_its_sample(family):
    planned = after("sequential", "changed family", family=family)
    assert jargon("sequential", planned) == []
    _, sent = VIEWS["sequential"].parcel(planned, "watch")
    for action, source in (("sample", "file"), ("typed sample", "typed")):
        assert jargon("watch", after("watch", action, **sent, source=source)) == []


def offered(name, *variants):
    forms = (VIEWS[name].form(fields) for fields in variants)
    return {control.name for form in forms for control in controls.controls(form)}


def keywords(function):
    return set(inspect.signature(function).parameters) - {"table", "data", "progress", "reading"}


def test_the_forms_offer_what_the_jobs_take():
    rated = after("subjects", upload=UPLOADS.add("s.csv", b"ill,grade\nyes,high\nno,low\n"))
    rated.update({"tests.grade": "yes"})
    sampled = after("subjects", "sample")
    studies = offered("study", Fields()) | offered("subjects", sampled, rated)
    assert keywords(analyse_study) - studies == set()
    assert keywords(pool_studies) - offered("pool", after("pool", "sample")) == set()
    learning = offered("learn", after("learn", "sample"))
    assert keywords(fit_scorecard) - learning == {"holdout"}  # which `untested` turns off
    assert keywords(audit) - offered("audit", after("audit", "sample")) == {"model"}

    plans = [after("sequential", "changed family", family=family) for family in FAMILIES]
    rules = VIEWS["sequential"].form(plans[0])[-2].parts[0].options
    variants = [Fields(fields, rule=rule) for fields in plans for rule in rules]
    assert keywords(plan) - offered("sequential", *variants) == set()
    trial = plan("two-means", 10, 11, sigma=5, beta=0.2, looks=3).dumps().decode()
    kept_between_runs = {"state", "append", "look_now", "live"}
    watching = offered("watch", after("watch", "sample", plan=trial))
    coin = plan("bernoulli", 0.5, 0.7).dumps().decode()
    watching |= offered("watch", after("watch", "sample", plan=coin))
    assert keywords(watch) - watching - kept_between_runs == {"plan"}


def test_a_prior_and_an_untested_fit_reach_their_jobs():
    coin = plan("bernoulli", 0.5, 0.8).dumps().decode()
    typed = after("watch", plan=coin, source="typed", observations="yes", prior="20%")
    expected = watch(plan("bernoulli", 0.5, 0.8), {"x": ["yes"]}, prior="20%")
    assert whole("watch", typed).sentence == expected.describe().sentence
    assert "29%" in str(VIEWS["watch"].result(typed))  # odds of 1:4 times 1.6
    fields = Fields(after("learn", "sample"), untested="yes")
    whole("learn", fields)
    assert "held out" not in VIEWS["learn"].document(fields).sentence
    assert "held out" in whole("learn", after("learn", "sample")).sentence


def test_the_label_of_a_long_table_is_typed_and_may_lie_past_its_first_rows(monkeypatch):
    monkeypatch.setattr(preview, "LONG_ROWS", 100)
    rows = "well,no\n" * 1500 + "ill,yes\n" * 30 + "ill,no\n" * 10
    upload = UPLOADS.add("s.csv", f"state,swab\n{rows}".encode())
    fields = after(
        "subjects", upload=upload, truth="state", positive="ill", **{"tests.swab": "yes"}
    )
    assert "sensitivity of 75%" in whole("subjects", fields).sentence


def test_a_last_column_of_two_classes_is_the_target_and_each_class_is_offered_once():
    rows = "".join(f"{n},{status}\n" for n, status in enumerate(["Paid", "PAID", "Lost"] * 9))
    upload = UPLOADS.add("loans.csv", f"income,Status\n{rows}".encode())
    fields = after("learn", "uploaded upload", upload=upload)
    assert fields["target"] == "Status"
    (label,) = (c for c in controls.controls(VIEWS["learn"].form(fields)) if c.name == "positive")
    assert label.options == ["Lost", "Paid"]


def test_a_kind_to_choose_is_named_as_the_menu_names_it():
    upload = UPLOADS.add("s.csv", b"ill\tx\nyes\t1,049\nno\t2,500\nyes\t3,100\nno\t1,200\n")
    with pytest.raises(DecibanError) as refusal:
        whole("subjects", after("subjects", "uploaded upload", upload=upload))
    told = problem_data(refusal.value.problems[0])
    assert "(for x, “Number: 1.234,5”)" in told["text"] and told["in_file"]
