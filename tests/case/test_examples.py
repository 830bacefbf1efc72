import json
import runpy
from fractions import Fraction as F
from pathlib import Path

import jsonschema
import pytest
import yaml
from scipy.stats import norm

from deciban import load_case
from deciban.case.examples import case_examples

EXAMPLES = Path(__file__).parents[2] / "examples"
FLU = [
    prior * norm.pdf(38.4, mean, sd) * aches
    for prior, mean, sd, aches in [
        (0.2, 39, 0.8, 0.9),
        (0.3, 37.8, 0.5, 0.5),
        (0.5, 36.9, 0.4, 0.1),
    ]
]
THERE, ELSEWHERE = (0.7 * picks**2 + 0.3 * 0.6**2 for picks in (0.95, 0.02))
BREATHLESS = [1 - 0.98 * spared * (1 - 0.05 * 0.6) for spared in (0.2, 1)]
FIRST_HYPOTHESIS = {
    "screening": F(99, 224),
    "mammogram": F(10, 109),
    "rare-cancer": F(95, 95 + 4995),
    "tongue-depressor": F(3, 7),
    "widgets": F(1, 4),
    "airport": F(10, 100_010),
    "taxi": F(12, 29),
    "this-taxi": F(80, 15 * 80 + 85 * 20),
    "dna": F(100_000, 1_099_999),
    "stereotype": F(1, 6),
    "monty-hall": F(1, 3),
    "two-children-asked": F(1, 3),
    "two-children-met": F(1, 2),
    "sleeping-beauty-experiment": F(1, 2),
    "sleeping-beauty-day": F(1, 3),
    "diagnosis": FLU[0] / sum(FLU),
    "rumour": F(15, 25),
    "coronary": F(25, 608) / (F(25, 608) + F(151, 263)),
    "treat-or-test": F(1, 5),
    "witness": THERE / (THERE + 9 * ELSEWHERE),
    "two-diseases": BREATHLESS[0] / (BREATHLESS[0] + 9 * BREATHLESS[1]),
}


def test_every_example_has_its_answer_here():
    assert set(case_examples()) == {*FIRST_HYPOTHESIS, "dna-relative", "two-stains", "glass"}


@pytest.mark.parametrize(("name", "expected"), FIRST_HYPOTHESIS.items())
def test_answers(name, expected):
    ledger = load_case(EXAMPLES / f"{name}.yaml").weigh()
    assert ledger.probability[ledger.hypotheses[0]] == pytest.approx(float(expected), rel=1e-12)


def test_a_relative_limits_a_match():
    ledger = load_case(EXAMPLES / "dna-relative.yaml").weigh()
    assert ledger.weight_db == pytest.approx(39.99995657511186)
    assert ledger.to_dict()["posterior"] is None
    # 1 / (1/2000 + 1999/2000 · 1/10000) is 1,667.
    assert "1,670 times as likely if “the suspect” is true as if “his brother” is" in str(ledger)


def test_two_stains_share_one_coincidence():
    weighing = load_case(EXAMPLES / "two-stains.yaml").weigh()
    random, error = F(1, 10**6), F(1, 10**4)
    assert 10 ** (weighing.weight_db / 10) == pytest.approx(1 / (random + (1 - random) * error**2))
    assert weighing.describe().blocks[0].text == (
        "“stain 1” and “stain 2” overlap through “same profile”. "
        "Counted separately they would give a ratio of 98 million, not 990,000."
    )


def test_glass_is_transferred_and_then_found():
    def found(wool, other):
        amounts = [0.3 * a + 0.7 * b for a, b in zip(wool, other, strict=True)]
        return 0.01 * amounts[0] + 0.6 * amounts[1] + 0.95 * amounts[2]

    ratio = found([5, 25, 70], [40, 40, 20]) / found([90, 8, 2], [97, 2, 1])
    assert 10 ** (load_case(EXAMPLES / "glass.yaml").weigh().weight_db / 10) == pytest.approx(ratio)


def test_banburismus_finds_the_alignment(capsys):
    runpy.run_path(str(EXAMPLES / "banburismus.py"), run_name="__main__")
    best, second, _ = capsys.readouterr().out.splitlines()
    assert best.startswith("offset +7: +") and ": -" in second


def test_the_schema_accepts_the_examples_and_refuses_a_misspelt_key(cli):
    schema = cli("schema").json()
    jsonschema.Draft202012Validator.check_schema(schema)
    validator = jsonschema.Draft202012Validator(schema)
    for name in case_examples():
        validator.validate(json.loads(json.dumps(yaml.safe_load(cli(f"example {name}").out))))
    with pytest.raises(jsonschema.ValidationError):
        validator.validate({"findings": {"a": {"sensitivty": "90%"}}})


def test_thirds_are_counted_in_whole_people():
    tree = load_case(EXAMPLES / "monty-hall.yaml").weigh().describe().figure("tree")
    assert tree.description.startswith("Among 300 ") and "100 out of 150" in tree.description
