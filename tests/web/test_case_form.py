"""A case is the same case in a file and in the form."""

from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from deciban.case import parse_case
from deciban.case.examples import case_examples, example_text
from deciban.case.model.schema import CASE_KEYS, EVENT_KEYS, FINDING_KEYS, GROUP_KEYS
from deciban.core.errors import DecibanError
from deciban.evidence.kinds import KINDS
from deciban.evidence.written import case_text
from deciban.study import analyse_study
from deciban.web.case_form import actions, file_text, joining
from deciban.web.case_form.collecting import case_data, weigh_form
from deciban.web.case_form.filling import read_form
from deciban.web.data.samples import MadeUp, subjects
from deciban.web.data.uploads import Uploads
from deciban.web.replies import Ask, form
from deciban.web.views.case import CaseView

EVERY_KEY = """\
Question: >
  Is it
  so?
hypotheses: [Ill, well]
prior: {ill: 10%, WELL: rest}
temper: 0.9
losses: {treat: {Ill: 0, well: 25}, wait: {Ill: 75, well: 0}}
verbal_scale: {weak: 10, strong: rest}
pathway: {test: d, positive: treat, negative: wait}
claim: well
target: 99%
findings:
  a.1: &test {Sensitivity: 80%, False Positive Rate: 10%, result: "+"}
  b: {<<: *test, result: [no], cost: 2, cite: x, studied_in: y, omit: no}
  c: {sensitivity: 9 of 10, specificity: 90%, repeats: independent, result: {pos: 2, neg: 1}}
  d: {counts: {TP: 8, fn: 2, fp: 1, tn: 9}, result: ~}
  e: {lr_positive: 3, lr_negative: 1/3, result: yes, temper: 0.5}
  f: {lr: 2, shares: z}
  g: {weight: 1 ban, shares: z}
  h: {likelihood: {well: 10%, Ill: 20%}, omit: true}
  i: {outcomes: {"x, y": {Ill: 60%, well: 10%}, lo: {Ill: rest, well: rest}}, result: "X,Y"}
  j: {outcome_counts: {null: {Ill: 6, well: 1}, lo: {Ill: 4, well: 9}}, result: null}
  k: {distribution: {Ill: poisson(3), well: poisson(1)}, repeats: independent, result: [2, 2, 3]}
  l: {match: {random: {well: 10%}, lab_error: 0, pool: 50}}
  m: {result: "yes"}
  n:
together:
  - {findings: [A.1, b], correlation: 0.1}
  - {findings: [m, n], counts: [[yes, yes, 5, 1], [yes, no, 2, 2], [no, yes, 2, 2], [no, no, 1, 5]]}
"""
OTHER_KEYS = """\
ask: flu
court: yes
events:
  flu: {chance: 10%, cite: x, studied_in: y}
  season: {states: [winter, spring, other], chance: {winter: 30%, spring: 20%, other: rest}}
  cold: {given: season, chance: {winter: 30%, spring: 10%, other: 5%}, result: no}
  tired: {causes: {flu: 90%}, otherwise: 10%}
findings:
  cough: {causes: {flu: 80%, cold: 60%}, otherwise: 2%, result: yes}
  swab: {sensitivity: 70%, specificity: 95%, result: positive}
  again:
    given: [swab, flu]
    states: [high, low]
    table:
      - [negative, no, 1%, rest]
      - [positive, yes, 90%, rest]
      - [positive, no, 50%, rest]
      - [negative, yes, 40%, rest]
    result: high
  ache: {chance: {yes: 70%, no: 20%}}
  score: {outcome_ratios: {under 2: 0.2, 2 or more: 3}, result: 4}
  crp: {curve: {weights: {1: -5 db, 20: 8 db}}, result: 7}
"""
STUDIED = case_text(
    analyse_study(MadeUp("", subjects).data(), "disease", ["swab", "marker"]).to_case()
).replace("swab: {}", "swab: {result: positive}")
REFERENCES = (".finding", ".node", ".given", ".origin", ".do", "claim", ".name", ".result")
PATHWAY = "pathway: {test: scan, positive: treat, negative: wait}\nclaim: well\ntarget: 99%\n"
# For court, since the best strategy over all of its open findings takes long.
TEXTS = {"every key": EVERY_KEY + "court: yes\n", "other keys": OTHER_KEYS, "studied": STUDIED}
TEXTS |= {"pathway": example_text("treat-or-test") + PATHWAY}
TEXTS |= {name: example_text(name) for name in case_examples()}


def key_of(fields, name):
    return next(key[:-5] for key, text in fields.items() if key.endswith(".name") and text == name)


@pytest.mark.parametrize("text", TEXTS.values(), ids=TEXTS)
def test_the_form_weighs_as_the_file_does_and_gives_the_file_back(text):
    fields, wanted = read_form(text), parse_case(text).weigh().to_dict()
    assert weigh_form(fields).to_dict() == wanted
    assert file_text(fields, text) == text
    assert parse_case(file_text(fields, "")).weigh().to_dict() == wanted


def test_the_form_has_a_place_for_every_key_of_a_case_file():
    cases = [case_data(read_form(text)) for text in TEXTS.values()]

    def keys(parts):
        return {key for case in cases for part in parts(case) for key in part}

    assert keys(lambda case: [case]) == CASE_KEYS.keys() - {"$schema"}
    assert keys(lambda case: case["findings"].values()) == FINDING_KEYS.keys()
    assert keys(lambda case: case.get("events", {}).values()) == EVENT_KEYS.keys()
    assert keys(lambda case: case.get("together", [])) == GROUP_KEYS.keys()


@pytest.mark.parametrize("text", TEXTS.values(), ids=TEXTS)
def test_renaming_everything_keeps_the_weights_and_the_comments(text):
    fields = read_form(text)
    for key in " ".join(fields[where] for where in ("hypotheses", "events", "findings")).split():
        fields[f"{key}.name"] += ": new"
    revised = file_text(fields, text)
    assert parse_case(revised).weigh().db == pytest.approx(parse_case(text).weigh().db)
    assert all(line.partition("#")[2] in revised for line in text.splitlines())


@pytest.mark.parametrize(
    ("owner", "field", "value"),
    [
        ("a.1", "sensitivity", "80"),
        ("d", "counts.fn", "-1"),
        ("l", "match.lab_error", ""),
        ("x, y", "n0", "lots"),
        ("treat", "n1", "much"),
        ("i", "result", "neither"),
        ("g", "name", "f"),
        ("well", "name", ""),
    ],
)
def test_a_mistake_names_its_field(owner, field, value):
    fields = read_form(EVERY_KEY)
    name = f"{key_of(fields, owner)}.{field}"
    fields[name] = value
    with pytest.raises(DecibanError) as refusal:
        weigh_form(fields)
    assert [problem.field for problem in refusal.value.problems] == [name]


def test_an_unfinished_case_is_saved_and_opened_as_it_stands():
    fields = read_form(actions.EMPTY_CASE)
    for kind in KINDS:
        actions.act(fields, "add", "findings")
        fields[fields.listed("findings")[-1] + ".kind"] = kind
    for where in ("together", "losses"):
        actions.act(fields, "add", where)
    actions.complete(fields)
    assert case_data(read_form(file_text(fields, actions.EMPTY_CASE))) == case_data(fields)


def test_a_study_cannot_join_a_case_of_three_hypotheses():
    fields = read_form(example_text("diagnosis"))
    fields.update({"study": example_text("coronary"), "study.condition": "n0"})
    with pytest.raises(DecibanError, match="two possibilities"):
        joining.join(fields, replaces=False)


def test_findings_still_count_once_when_the_one_that_they_came_from_is_removed():
    text = "findings: {a: {lr: 2}, b: {lr: 3, shares: a}, c: {lr: 5, shares: a}}"
    fields = read_form(text)
    actions.act(fields, "remove", "findings", key_of(fields, "a"))
    assert 10 ** (weigh_form(fields).db / 10) == pytest.approx(5)


@given(st.sampled_from([EVERY_KEY, OTHER_KEYS, TEXTS["glass"], TEXTS["coronary"]]), st.data())
def test_after_any_edits_the_saved_file_is_the_case_on_the_page(text, data):
    fields = read_form(text)
    values = st.sampled_from(["", "1:4", "no", "2", "30%", "a, b", "# c"])
    for _ in range(data.draw(st.integers(1, 3))):
        lists = [name for name, keys in fields.items() if f"{keys.split(' ')[0]}.name" in fields]
        lists = [name for name in lists if name != "ask" and not name.endswith(REFERENCES)]
        where = data.draw(st.sampled_from(lists))
        key = data.draw(st.sampled_from(fields.listed(where)))
        verb = data.draw(st.sampled_from(["add", "remove", "up", "type", "kind"]))
        if verb == "type":
            typed = [name for name in fields if name.startswith(f"{key}.") and name not in lists]
            fields[data.draw(st.sampled_from(typed))] = data.draw(values)
        elif verb == "kind":
            fields[f"{key}.kind"] = data.draw(st.sampled_from(list(KINDS)))
        else:
            with suppress(DecibanError):
                actions.act(fields, verb, where, key)
    assert form(CaseView(Uploads()), Ask(fields)).status_code == 200
    shown = saved = None
    with suppress(DecibanError):
        shown = weigh_form(fields).lines
    with suppress(DecibanError):
        saved = parse_case(file_text(fields, text)).weigh().lines
    assert repr(saved) == repr(shown)
