import pytest

from deciban import Case, DecibanError, Finding, parse_case
from deciban.case.examples import case_examples, example_text
from deciban.case.loading import read_model
from deciban.case.model.balance import CaseBalance
from deciban.case.vary.dials import dials

LOSSES = {"treat": {"present": 0, "absent": 25}, "wait": {"present": 75, "absent": 0}}
SCAN = Finding.test(sensitivity="90%", specificity="80% (70% to 88%)", result="positive")
CASE = Case(prior="10%", findings={"scan": SCAN, "age": Finding.ratio(2)})


def chance(prior=0.1, sensitivity=0.9, specificity=0.8, age=2):
    odds = prior / (1 - prior) * sensitivity / (1 - specificity) * age
    return odds / (1 + odds)


@pytest.mark.parametrize(
    ("asked", "name", "ends"),
    [
        ("prior=1% to 50%", "prior", (0.01, 0.5)),
        ("scan.specificity = 50 to 99%", "specificity", (0.5, 0.99)),
        ("Sensitivity=100% to 0.5", "sensitivity", (0.5, 1)),
        ("age", "age", (0.2, 20)),
    ],
)
def test_each_point_is_bayes_rule(asked, name, ends):
    points = CASE.vary(asked).to_dict()["points"]
    assert (points[0]["value"], points[-1]["value"]) == pytest.approx(ends)
    for point in points:
        assert point["probability"] == pytest.approx(chance(**{name: point["value"]}))


def test_the_changes_of_strategy_are_pauker_and_kassirers_thresholds():
    case = Case(prior="10%", losses=LOSSES, findings={"t": SCAN | {"result": None, "cost": 1}})
    changes = case.vary("prior=1% to 90%").to_dict()["changes"]
    assert [change["value"] for change in changes] == pytest.approx([6 / 72.5, 19 / 27.5], 1e-5)
    assert [change["conclusion"] for change in changes] == [
        "“t” should come next",
        "the best action is “treat”",
    ]


def test_the_tornado_uses_intervals_or_else_a_factor_of_two():
    found = {row["input"]: row for row in CASE.vary().to_dict()["inputs"]}
    ends = {
        name: [row[end]["probability"] for end in ("low", "high")] for name, row in found.items()
    }
    assert ends == {
        "prior": pytest.approx([chance(prior=1 / 19), chance(prior=2 / 11)]),
        "age.lr": pytest.approx([chance(age=1), chance(age=4)]),
        "scan.specificity": pytest.approx([chance(specificity=0.7), chance(specificity=0.88)]),
        "scan.sensitivity": pytest.approx(
            [chance(sensitivity=9 / 11), chance(sensitivity=18 / 19)]
        ),
    }
    assert [*found][2:] == ["scan.specificity", "scan.sensitivity"]
    assert "scan.specificity" in CASE.weigh().to_svg("tornado")


@pytest.mark.parametrize("zero", [0, 37, 310])
def test_a_centre_moves_by_half_its_deviation_wherever_the_scale_has_its_zero(zero):
    shapes = {"present": f"normal({zero + 2}, 1)", "absent": f"normal({zero}, 1)"}
    case = Case(prior="50%", findings={"heat": Finding.measurement(shapes, zero + 1)})
    found = {swing.dial.name: swing for swing in case.vary().swings}
    _, low, high = found["heat.distribution.absent.mean"]
    assert (low.value, high.value) == pytest.approx((zero - 0.5, zero + 0.5))
    assert (low.db, high.db) == pytest.approx((0.625 * 4.342945, -0.375 * 4.342945))


def test_other_shares_keep_their_proportions():
    case = Case(
        hypotheses=["a", "b", "c"],
        prior="1:1:2",
        findings={"x": Finding.likelihood({"a": 0.9, "b": 0.3, "c": 0})},
    )
    last = case.vary("prior.c=10% to 80%").to_dict()["points"][-1]
    assert last["probability"] == pytest.approx(0.75)


EVERY_KIND = """
prior: 20 of 100
temper: 0.9
findings:
  a: {counts: {TP: 8, fn: 2, fp: 1, tn: 9}, result: yes}
  b: {False Positive Rate: 10%, sensitivity: 80%, result: no}
  c: {lr_positive: 3 (2 to 5), lr_negative: 1/3, result: yes, temper: 0.5}
  d: {weight: -1 ban}
  e: {outcomes: {x: {present: 60%, absent: 10%}, y: {present: 30%, absent: 30%},
      z: {present: rest, absent: rest}}, result: z}
  f: {outcome_counts: {x: {present: 6, absent: 1}, y: {present: 4, absent: 9}}, result: x}
  g: {distribution: {present: "binomial(9, 60%)", absent: poisson(1)}, result: 3}
  h: {distribution: {present: "normal(-1, 2)", absent: "lognormal(0, 1)"}, result: 1.5}
  i: {match: {random: 3 of 500, lab_error: 0}}
  j: {outcome_ratios: {under 2: 0.1, 2 to 6: 2, over 6: 7}, result: 4}
together: [{findings: [a, b], correlation: 0.1}]
"""
TEXTS = {"every kind": EVERY_KIND} | {name: example_text(name) for name in case_examples()}


@pytest.mark.parametrize("text", TEXTS.values(), ids=TEXTS)
def test_rewriting_an_input_with_its_own_value_changes_nothing(text):
    weighing = parse_case(text).weigh()
    found = dials(weighing)
    assert len({dial.name for dial in found}) == len(found) > 0
    for dial in found:
        again = CaseBalance.of_seen(read_model(dial.case_at(dial.value)), {})
        assert again.db == pytest.approx(weighing.db, abs=1e-9), dial.name


@pytest.mark.parametrize(
    ("asked", "words"),
    [
        ("scan", "scan.sensitivity and scan.specificity"),
        ("scn.sensitivity", "did you mean 'scan.sensitivity'"),
        ("prior=5%", "is not a range"),
        ("prior=0.5 to 1", "certainty"),
    ],
)
def test_refusals(asked, words):
    with pytest.raises(DecibanError, match=words):
        CASE.vary(asked)


def test_a_chain_is_varied_through_its_events():
    case = parse_case(example_text("two-diseases"))
    names = {row["input"] for row in case.vary().to_dict()["inputs"]}
    assert {"pneumonia.chance", "breathless.otherwise"} <= names
    for point in case.vary("prior=1% to 50%").to_dict()["points"]:
        wanted = case.with_prior(point["value"]).weigh().probability["yes"]
        assert point["probability"] == pytest.approx(wanted)


def test_a_sentence_names_an_input_in_words():
    case = Case(prior="10%", findings={"scan": {"lr": 4}})
    sentence = case.vary("lr=2 to 9").describe().sentence
    assert sentence.startswith("As the ratio of “scan” goes from 2 to 9, the chance of “present”")
