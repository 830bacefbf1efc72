"""Case files as people type and save them."""

import json
from contextlib import suppress

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from deciban import DecibanError, load_case, parse_case
from deciban.case.examples import case_examples, example_text
from deciban.case.model.schema import CASE_KEYS, FINDING_KEYS
from deciban.evidence.written import case_text

CLEAN = """\
hypotheses: [malade, sain]
prior: 1:4
findings:
  fièvre:
    sensitivity: 90%
    specificity: 70%
    result: yes
"""


def problems(text):
    with pytest.raises(DecibanError) as refusal:
        parse_case(text, "case.yaml")
    return refusal.value.problems


@pytest.mark.parametrize(
    "data",
    [
        *(CLEAN.encode(encoding) for encoding in ("utf-8", "utf-8-sig", "utf-16", "cp1252")),
        CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.replace("\n", "\n\n").replace("prior", "Prior").replace("sensitivity", "SENSITIVITY"),
        CLEAN.replace(": ", ":\xa0"),
        f"---\n{CLEAN}...\n",
        "\ufeff" + CLEAN,
        json.dumps(yaml.load(CLEAN, yaml.BaseLoader) | {"question": "😀"}, indent="\t"),
    ],
)
def test_every_way_of_saving_gives_the_same_answer(data):
    ledger = parse_case(data).weigh()
    assert (ledger.lines[0].name, ledger.probability["malade"]) == ("fièvre", pytest.approx(3 / 7))


def test_anchors_and_merges():
    text = """
findings:
  a: &t {sensitivity: 90%, specificity: 91%, result: no}
  b: {<<: *t, result: yes}
"""
    assert [line.result for line in parse_case(text).weigh().lines] == ["negative", "positive"]


def test_null_can_be_a_name():
    text = """
hypotheses: [null, other]
findings:
  allele: {outcomes: {null: {null: 50%, other: 5%}, full: {null: 50%, other: 95%}}, result: null}
  test: {sensitivity: 90%, specificity: 90%, result: null}
"""
    assert parse_case(text).weigh().db == pytest.approx(10)


def test_every_mistake_is_reported_at_once_with_its_place():
    found = problems("""\
prior: 5
findings:
  a:
    sensitivty: 90%
    specificity: 95
  b: {lr: 2,5}
  c:
    counts: {tp: -1, fn: 2, fp: 3, tn: 4}
  d:
    lr: many
  c: {lr: 1}
  e: {sensitivity: 90%, specificity: 90%, result: maybe}
""")
    assert [(p.file, p.line) for p in found] == [("case.yaml", n) for n in (1, 4, 5, 6, 10, 11, 12)]
    assert found[1].field == "findings.a.sensitivty" and "sensitivity" in found[1].hint


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("prior: 1 : 4", 'prior: "1 : 4"'),
        (
            "findings:\n  t:\n    sensitivity: 90%\n    specificity: 90%\n    result: -\n",
            'result: "-"',
        ),
        ("findings:\n  t: {lr: 1 : 4, cite: x}", 'lr: "1 : 4"'),
        ("findings:\n  tést: {lr: 2,5}", 'lr: "2,5"'),
        (
            "findings:\n  t: {match: {random: 1 in 1,000,000, lab_error: 0}}",
            'random: "1 in 1,000,000"',
        ),
        (
            "findings:\n  t: {distribution: {present: normal(1, 1), absent: normal(0, 1)}}",
            'present: "normal(1, 1)"',
        ),
        ("question: Is it this: or that?", 'question: "Is it this: or that?"'),
        ("findings:\n  t: {lr:2}", "space after the colon"),
        ("findings:\n\tt: {lr: 2}", "spaces, not tabs"),
        ("findings:\n  t: {accuracy: 95%}", "sensitivity and specificity"),
        ("findings:\n  t: {odds_ratio: 3}", "not a likelihood ratio"),
        ("findings:\n  t: {counts: {tp: -1, fn: 2, fp: 3, tn: 4}}", "not a count"),
        ("findings:\n  t: {counts: {tp: 0, fn: 0, fp: 3, tn: 4}}", "no subjects for present"),
        ("findings:\n  t: {sensitivity: 90%}", "add specificity or false_positive_rate"),
        ("findings:\n  t: {lr: 2, weight: 3 db}", "more than once"),
        ("findings:\n  t: {lr: 2, result: negative}", "takes no result"),
        ("findings:\n  t: {lr_positive: 3, lr_negative: 2}", "one side of 1"),
        ("findings:\n  t: {match: {random: 1e-6}}", "lab_error is required"),
        ("findings:\n  t: {lr: 2, temper: 2}", "from 0 to 1"),
        ("findings:\n  t: {result: yes}", "no figures"),
        (
            "findings: {t: {distribution: {present: poisson(1), absent: exponential(1)}}}",
            "density",
        ),
        ("hypotheses: [a, b, c]\nfindings:\n  t: {lr: 2}", "two hypotheses, not 3"),
        ("hypotheses: [a, b, c]\nprior: 1%", "one share for each"),
        ("prior: {present: 50%, absent: 40%}", "sum to 90%"),
        ("prior:\nfindings:\n  t: {lr: }", "no value"),
        ("prior: {present: 1, absent: rest}", "1%"),
        ("", "empty"),
        ("prior: 1%\n---\nprior: 2%", "several documents"),
        ("prior: " + "[" * 100_000, "nesting"),
        ("prior: &a [*a]", "no finished anchor"),
        (
            "a0: &a0 [x, x]\n"
            + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60)),
            "limit",
        ),
        ("#" * (16 * 2**20 + 1), "16 MB"),
    ],
    ids=lambda value: value[:40],
)
def test_refusals(text, words):
    assert words in "\n".join(map(str, problems(text)))


def test_what_is_written_reads_the_same_in_any_yaml_reader():
    case = {
        "prior": "1:4",
        "findings": {"no": {"sensitivity": 0.9, "specificity": "70%", "result": "no"}},
    }
    text = case_text(case, comment="two\nlines")
    assert yaml.safe_load(text) == case
    assert parse_case(text).weigh().db == load_case(case).weigh().db


def survives(load, source):
    with suppress(DecibanError):
        case = load(source)
        for ask in (case.weigh, case.next_steps):
            result = ask()
            assert "NaN" not in result.to_json()
            assert result.to_markdown()


VALUES = [
    "0",
    "1",
    "100%",
    "0 of 5",
    "5 of 5",
    "rest",
    "inf",
    "1e-400",
    "[]",
    "{}",
    "~",
    "-1",
    "a",
    "1:0",
]


@settings(max_examples=400)
@given(st.sampled_from(case_examples()), st.data())
def test_a_damaged_file_is_weighed_or_refused(name, data):
    lines = example_text(name).splitlines()
    for _ in range(data.draw(st.integers(1, 3))):
        at = data.draw(st.integers(0, len(lines) - 1))
        changed = st.sampled_from(VALUES).map(f"{lines[at].partition(':')[0]}: ".__add__)
        lines[at] = data.draw(changed | st.sampled_from(lines) | st.text(max_size=5))
    survives(parse_case, "\n".join(lines))


WORDS = st.sampled_from([*CASE_KEYS, *FINDING_KEYS, "present", "absent", *VALUES])
ANYTHING = st.recursive(
    WORDS | st.none() | st.floats() | st.integers() | st.booleans(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=3),
    max_leaves=8,
)


@settings(max_examples=300)
@given(st.sampled_from([*CASE_KEYS]), st.sampled_from([*FINDING_KEYS]), ANYTHING)
def test_any_value_under_any_key_is_weighed_or_refused(case_key, finding_key, value):
    test = {"sensitivity": 0.9, "specificity": 0.8}
    survives(load_case, {"prior": 0.1, "findings": {"t": test}, case_key: value})
    for base in ({}, test):
        survives(load_case, {"prior": 0.1, "findings": {"t": base | {finding_key: value}}})
