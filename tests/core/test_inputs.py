import pickle

import pytest

from deciban import DecibanError
from deciban.cli.options import as_flag
from deciban.core.inputs import Input, read_pairs, split_pair
from deciban.core.notation import parse_count
from deciban.core.notation.shares import parse_shares
from deciban.core.words import Words, spell
from deciban.web.rendering import as_label

MAX_N = Input("max_n", "Most observations", "The most.", parse_count, "N")


def test_each_interface_spells_an_input_its_own_way():
    text = Words.joined(" or ", ["stop", "add " + MAX_N.mention("1 000") + "."])
    for copy in (text, pickle.loads(pickle.dumps(text))):
        assert copy == "stop or add max_n='1 000'."
        assert spell(copy, as_flag) == "stop or add --max-n '1 000'."
        assert spell(copy, as_label) == "stop or add “Most observations” (such as 1 000)."


def test_a_refusal_names_its_input():
    with pytest.raises(DecibanError) as refusal:
        MAX_N.read("2.5")
    assert refusal.value.field == "max_n"
    assert refusal.value.problems[0].spelled(as_flag).field == "--max-n"


@pytest.mark.parametrize(
    ("text", "names", "pair"),
    [
        ("age = 30", [], ("age", "30")),
        ("wells=>=2", ["wells"], ("wells", ">=2")),
        ("bmi>=30=yes", ["BMI>=30"], ("bmi>=30", "yes")),
        ("scan=", [], ("scan", "")),
    ],
)
def test_a_known_name_decides_where_a_pair_splits(text, names, pair):
    assert split_pair(text, names) == pair


def test_a_value_with_no_name():
    assert read_pairs([-999, "age=0"], bare="*") == [("*", "-999"), ("age", "0")]
    with pytest.raises(DecibanError, match="NAME=VALUE"):
        split_pair("=3")


@pytest.mark.parametrize(
    "written",
    [
        "5:3:2", "50%, 30%, rest", "c=20%, A=rest, b=0.3", "{a: 50%, b: 30%, c: 20%}",
        "0,5; 0,3; 0,2", [0.5, "3 in 10", "rest"], {"b": "30%", "a": 0.5, "c": "REST"},
    ],
)  # fmt: skip
def test_shares(written):
    shares = parse_shares(written, ["a", "b", "c"])
    assert list(shares) == ["a", "b", "c"]
    assert list(shares.values()) == pytest.approx([0.5, 0.3, 0.2])
