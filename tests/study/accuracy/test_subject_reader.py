import math
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from deciban import DecibanError, analyse_study, load_case


def table(truths=("yes", "no"), results=("positive", "negative"), cells=(8, 2, 1, 9)):
    rows = [(t, r) for t in truths for r in results]
    subjects = [row for row, times in zip(rows, cells, strict=True) for _ in range(times)]
    return {"sick": [t for t, _ in subjects[::-1]], "x": [r for _, r in subjects[::-1]]}


def counts(data, **options):
    return tuple(analyse_study(data, "sick", "x", **options).tests["x"].accuracy.counts)


@pytest.mark.parametrize("labels", [("yes", "no"), (1, 0), (True, False), ("+", "-"), (1.0, 0.0)])
def test_labels_that_read_as_yes_and_no_need_no_help(labels):
    assert (
        counts(table(labels, labels)) == counts(pd.DataFrame(table(labels, labels))) == (8, 2, 1, 9)
    )


def test_spellings_of_one_answer_are_one():
    data = {"sick": ["Yes", "y", "1", "NO", "no "], "x": ["Pos", "ｐｏｓ", "neg.", "0", "+"]}
    assert counts(data) == (2, 1, 1, 1)


@pytest.mark.parametrize(("truths", "positive"), [(("cancer", "benign"), "Cancer"), ((2, 1), 2)])
def test_other_labels_need_the_positive_named(truths, positive):
    with pytest.raises(DecibanError, match="name it with positive"):
        counts(table(truths))
    assert counts(table(truths), positive=positive) == (8, 2, 1, 9)
    with pytest.raises(DecibanError, match="unknown class 'other'"):
        counts(table(truths), positive="other")


def test_the_case_names_its_hypotheses_after_the_labels():
    result = analyse_study(table(("cancer", "benign")), "sick", "x", positive="cancer")
    assert result.to_case()["hypotheses"] == ["cancer", "benign"]
    measures = result.to_frame("measures").rows_by_key("measure", named=True, unique=True)
    assert measures["sensitivity"]["value"] == 0.8
    assert result.to_frame()["lr"].to_list() == pytest.approx([8, 2 / 9])


def test_the_positive_is_printed_and_may_be_no():
    result = analyse_study(table(), "sick", "x", positive="no")
    assert result.to_dict()["positive"] == "no"
    assert "“no” means the condition" in result.to_markdown()
    assert tuple(result.tests["x"].accuracy.counts) == (1, 9, 8, 2)


def test_several_other_diagnoses_are_all_absence():
    data = {"sick": ["AA", "Aa", "aa", "AA"], "x": [1, 0, 1, 1]}
    assert counts(data, positive="AA") == (2, 0, 1, 1)
    assert analyse_study(data, "sick", "x", positive="AA").hypotheses == ("AA", "not AA")
    assert counts({"sick": ["Ill", "ill", "well"], "x": [1, 0, 0]}, positive="ill") == (1, 1, 0, 1)


@pytest.mark.parametrize("positive", [None, "yes"])
def test_an_unknown_truth_is_not_taken_for_no(positive):
    with pytest.raises(DecibanError, match="line 4, sick: 'unsure' is neither yes nor no"):
        counts(b"sick,x\nyes,1\nno,0\nunsure,1\n", positive=positive)


@pytest.mark.parametrize(
    ("results", "options", "expected"),
    [
        (("reactive", "negative"), {}, (8, 2, 1, 9)),
        (("abnormal", "normal"), {}, (8, 2, 1, 9)),
        ((1, 2), {}, (8, 2, 1, 9)),
        (("abnormal", "normal"), {"test_positive": "normal"}, (2, 8, 9, 1)),
        (("negative", "positive"), {}, (2, 8, 9, 1)),
    ],
)
def test_the_positive_result(results, options, expected):
    assert counts(table(results=results), **options) == expected


def test_results_in_the_words_of_the_truth_follow_it():
    words = ("cancer", "benign")
    assert counts(table(words, words, (2, 8, 9, 1)), positive="cancer") == (2, 8, 9, 1)


def test_a_test_that_is_never_positive():
    assert counts(table(cells=(0, 5, 0, 7))) == (0, 5, 0, 7)


def test_missing_rows_are_counted_as_subjects():
    data = b"sick,x,n\nyes,1,8\nyes,0,2\nno,1,1\nno,0,9\n,1,3\nNA,,1\nyes,,5\nno,n/a,2\n"
    result = analyse_study(data, "sick", "x", count="n")
    found = result.to_dict()
    assert (found["missing_truth"], found["tests"]["x"]["missing"]) == (4, 7)
    assert found["tests"]["x"]["subjects"] == 20
    assert "7 subjects with no result" in result.to_markdown()


GRADED = {"sick": [1, 1, 1, 0, 0, 0], "x": ["high", "mid", "low"] * 2, "n": [6, 3, 1, 2, 6, 12]}


def test_each_of_several_outcomes_has_a_weight():
    result = analyse_study(GRADED, "sick", "x", count="n")
    ratios = {outcome.name: outcome.lr.value for outcome in result.tests["x"].outcomes}
    assert ratios == pytest.approx({"high": 6, "mid": 1, "low": 1 / 6})
    case = load_case(result.to_case() | {"prior": "50%"})
    assert case.weigh({"x": "high"}).db == pytest.approx(10 * math.log10(6))
    assert counts(GRADED, count="n", test_positive=["high", "mid"]) == (9, 1, 8, 12)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("sick,x,n\n1,1,3\n0,0,-1\n", "--count n", "t.csv, line 3, n: -1 is not a count"),
        ("sick,x,n\n1,1,2.5\n0,0,1\n", "--count n", "line 2, n: 2.5 is not a count"),
        ("sick,x,n\n1,1,\n0,0,1\n", "--count n", "line 2, n: the count is missing"),
        ("sick,x\n", "", "no subjects"),
        ("sick,x\n1,\n0,\n", "", "no subject has both"),
        ("sick,x\n,1\n,0\n", "", "truth is missing"),
        ("sick,y\n1,1\n", "", "unknown column 'x'"),
        ("sick,x\n1,1\n", "--test sick", "cannot be both --truth and --test"),
        ("sick,x\n1,a\n0,b\n", "--test-positive c", "no test has the result 'c'"),
        ("sick,x\n1,a\n0,b\n", "--cut 3", "no test is numeric"),
        ("sick,x\n1,1\n0,2\n0,3\n", "--cut 1,2", "one number or several"),
        ("sick,x\n1,1\n0,2\n0,inf\n", "", "line 4, x: the value is infinite"),
        (
            "sick,x\n1,1..5\n" + "".join(f"0,{i}\n" for i in range(15)),
            "",
            "line 2, x: '1..5' is not",
        ),
        ("sick,x\n" + "".join(f"1,a{i}\n" for i in range(101)), "", "the limit is 100"),
        ("sick,x\n1,1\n0,0\n", "-o t.csv", "overwrite"),
    ],
)
def test_refusals(cli, text, options, message):
    Path("t.csv").write_text(text)
    outcome = cli(f"study t.csv --truth sick --test x {options}")
    assert outcome.code == 2
    assert message in outcome.err


results = st.sampled_from([[0, 1], ["a", "b", "c"], [1.5, 2, 3, 4], list(range(14)), ["yes"]])


@given(results, results, st.data())
def test_any_small_study_is_described_and_weighed_or_refused(first, second, data):
    columns = [[0, 1], first, second]
    row = st.tuples(*(st.sampled_from([*values, None]) for values in columns))
    rows = data.draw(st.lists(row, min_size=1, max_size=25))
    try:
        result = analyse_study([dict(zip("tab", r, strict=True)) for r in rows], "t", ["a", "b"])
        assert "NaN" not in result.to_json() and " nan" not in result.to_markdown()
        case = result.to_case()
    except DecibanError:
        return
    seen = dict(zip("ab", result.joint[0].results, strict=True))
    assert math.isfinite(load_case(case | {"prior": "10%"}).weigh(seen).db)


def test_a_heading_that_asks_a_question_names_the_condition():
    assert analyse_study({"PE?": [1, 0], "x": [1, 0]}, "PE?", "x").hypotheses == ("PE", "not PE")
