import re

import pytest

from deciban import Case, DecibanError, Event, Finding, Together, load_case, parse_case
from deciban.case.exchange import network_case, network_nodes

ROWS = "(low, 0) 0.03, 0.97; (low, TRUE) 0.001, 0.999; (<5, 0) 0.05, 0.95; (<5, TRUE) 0.02, 0.98;"
BIF = f"""network "a demo" {{ property url = http://example.org/a ; }}
variable Air {{ type discrete [ 2 ] {{ low, <5 }}; property "position = (1; 2)"; }}
variable Smokes {{ type discrete[2] {{ 0, TRUE }}; }}
variable Ill {{ type discrete [ 2 ] {{ Asy/Patch, very well }}; }}
probability ( Air ) {{ table 0.9, 0.1; }}
probability ( Smokes ) {{ table 0.3, 0.7; }}
probability ( Ill | Air, Smokes ) {{
  {ROWS}
}}
"""
NET = """net { node_size = (80 40); HR_Desc = "50% {of} them; \\"all\\""; }
discrete node Air { states = ("low" "<5"); } % a comment
node Smokes { label = "Smokes?"; states = ("0" "TRUE"); }
node Ill { states = ("Asy/Patch" "very well"); }
potential (Air) { data = ( 9 1 ); }
potential (Smokes |) { data = ( 0.3 0.7 ); experience = 10; }
potential (Ill | Air Smokes) {
    data
     = ((( 0.03 0.97 )  %  Air=low  Smokes=0
         ( 1E-3 0.999 )) (( 0.05 0.95 ) ( 0.02 0.98 )));
}
"""
XDSL = """<?xml version="1.0" encoding="ISO-8859-1"?>
<!-- made by hand -->
<smile version="1.0" id="demo"><nodes>
<cpt id="A"><state id="mild"/><state id="none"/><state id="bad"/>
  <probabilities>0.2 0.7 0.1</probabilities></cpt>
<cpt id="B"><state id="yes"/><state id="no"/><probabilities>0.4 0.6</probabilities></cpt>
<deterministic id="Either"><state id="on"/><state id="off"/><parents>A B</parents>
  <resultingstates>on on on off on on</resultingstates></deterministic>
<noisymax id="Fever"><state id="high"/><state id="slight"/><state id="none"/>
  <parents>A B</parents><strengths>2 0 1 0 1</strengths>
  <parameters>0.7 0.2 0.1  0.1 0.5 0.4  0 0 1  0.3 0.3 0.4  0 0 1  0.01 0.04 0.95</parameters>
</noisymax>
</nodes></smile>
"""
ILL = 0.3 * 0.05 + 0.7 * 0.02


def chance(text, ask="Ill", **results):
    return next(iter(parse_case(text, ask=ask).weigh(results).probability.values()))


@pytest.mark.parametrize(
    "text",
    [
        BIF,
        BIF.replace(ROWS, " ".join(re.findall(r"\(.*?;", ROWS)[::-1])),
        BIF.replace("(<5, 0) 0.05, 0.95;", "default 0.05, 0.95;"),
        BIF.replace(ROWS, "table 0.03 0.001 0.05 0.02 0.97 0.999 0.95 0.98;"),
        BIF.replace("(<5, 0)", '/* (a); \n */ property a = b; // one }\n( "<5" , 0 )'),
        BIF.replace("Ill | Air, Smokes", '"Ill" "Air" "Smokes"').replace("{ 0, TRUE }", "{0 TRUE}"),
        BIF.replace("0.3, 0.7", "0.29999997, 0.69999993"),
        b"\xef\xbb\xbf" + BIF.replace("\n", "\r\n").encode(),
        NET,
        NET.replace("0.05 0.95", "5.0 95.0").replace("0.03 0.97", "3.5 96.5"),
        re.sub(r"(?<=[ (])(0\.\d\d+|1E-3)", lambda found: str(float(found[0]) / 2), NET),
        NET.replace("\n", "\r").encode("utf-16"),
        "class Demo {\n inputs = ();\n" + NET.partition("\n")[2] + "} % class Demo",
        NET.replace('("0" "TRUE");', '("" ""); subtype = number; state_values = (0 1);'),
    ],
)
def test_one_network_however_it_is_written(text):
    assert parse_case(text, ask="Ill").hypotheses == ("Asy/Patch", "very well")
    assert chance(text, Air="<5") == pytest.approx(ILL)
    assert chance(text, Air="<5", Smokes="0") == pytest.approx(0.05)


def test_deterministic_and_noisy_max_nodes():
    assert chance(XDSL, "B", Either="on") == pytest.approx(0.4 / (1 - 0.7 * 0.6))
    fever = parse_case(XDSL, ask="Fever").weigh({"A": "bad", "B": "yes"}).probability
    assert fever["none"] == pytest.approx(0.1 * 0.4 * 0.95)
    assert fever["high"] == pytest.approx(1 - 0.3 * 0.7 * 0.99)
    assert chance(XDSL, "Fever", A="mild", B="no") == pytest.approx(1 - 0.9 * 0.99)


def with_node(node):
    return XDSL.replace("</nodes>", node + "</nodes>")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (BIF.replace("(<5, 0) 0.05, 0.95;", ""), "line 7, Ill: there is no row for <5 and 0"),
        (BIF.replace("(<5, 0)", "(low, 0)"), "line 8, Ill: this row is listed twice"),
        (BIF.replace("(<5, 0)", "(lo, 0)"), "line 8, Ill: unknown state 'lo'"),
        (BIF.replace("0.05, 0.95", "0.05"), "line 8, Ill: there are 1 chances where 2"),
        (BIF.replace("0.05, 0.95", "0.5, 0.95"), "Ill: the chances for <5 and 0 sum to 1.45"),
        (BIF.replace("0.05, 0.95", "nan, 1"), "'nan' cannot be a chance"),
        (BIF.replace("0.05, 0.95", "5%, 95%"), "'5%' is not a number"),
        (BIF.replace("| Air,", "| Airs,"), "line 7, Ill: unknown variable 'Airs'"),
        (BIF.replace("( Air ) { table", "( Air | Ill ) { default"), "circle: “"),
        (
            BIF.replace("probability ( Air ) { table 0.9, 0.1; }", ""),
            "line 2, Air: this has no table",
        ),
        (BIF.replace("discrete[2] { 0, TRUE }", "continuous"), "Smokes: this is a continuous node"),
        (BIF[:-3], "ends too soon"),
        (NET.replace("node Smokes", "decision Smokes"), "line 3, Smokes: this is a decision node"),
        (NET + "utility Cost { }", "Cost: this is a utility node"),
        (NET + "continuous node Age { }", "Age: this is a continuous node"),
        (
            NET.replace("data = ( 9 1 )", "model_data = (Binomial(1, 0.1))"),
            "Air: this has a formula",
        ),
        (NET.replace("( 9 1 )", "( 0.5 0.05 )"), "line 5, Air: the chances sum to 0.55"),
        (NET.replace("0.05 0.95", "0.5 0.95"), "Ill: the chances for <5 and 0 sum to 1.45"),
        (
            'node A { states = ("a" "b"); } node Ill { states = ("a" "b"); }'
            "potential (Ill | A) { data = ((0.9 0.2) (0.1 0.8)); }",
            "Ill: the chances for a sum to 1.1",
        ),
        (NET.replace("( 9 1 )", "( 0 0 )"), "Air: the chances sum to 0"),
        (NET.replace("node Ill {", "node Ill ["), "line 4: this is not a valid Hugin file"),
        (with_node('<decision id="Treat"/>'), "Treat: this is a decision node"),
        (with_node('<utility id="Cost"/>'), "Cost: this is a utility node"),
        (with_node('<equation id="Age"/>'), "Age: this is a continuous node"),
        (
            XDSL.replace("2 0 1 0 1", "2 2 1 0 1"),
            "Fever: its strengths do not list each state of A",
        ),
        (XDSL[:-12], "not valid XML"),
        ('<!DOCTYPE smile [<!ENTITY a "aa">]><smile>&a;</smile>', "defines entities"),
    ],
)
def test_a_mistake_is_named(text, words):
    with pytest.raises(DecibanError, match=re.escape(words)):
        parse_case(text, ask="Ill")


def test_a_default_row_cannot_ask_for_a_huge_table():
    names = [f"p{at}" for at in range(40)]
    text = "".join(f"variable {n} {{ type discrete [2] {{a, b}}; }}\n" for n in (*names, "x"))
    with pytest.raises(DecibanError, match="x: the tables are over the limit"):
        parse_case(text + f"probability (x | {', '.join(names)}) {{ default 0.5, 0.5; }}", ask="x")


def test_a_network_becomes_a_case_for_the_page():
    assert list(network_nodes(BIF.encode())) == ["Air", "Smokes", "Ill"]
    assert not network_nodes(b"question: the network { of roads }")
    case = load_case(network_case(network_nodes(BIF.encode(), "demo.bif"), "Ill"))
    assert case.weigh({"Air": "<5"}).probability["Asy/Patch"] == pytest.approx(ILL)


@pytest.mark.parametrize("kind", ["bif", "net", "xdsl"])
def test_every_kind_that_a_network_can_hold_is_written(kind):
    test = Finding.test(sensitivity="18 of 20", specificity=0.8, given="ran")
    case = Case(
        prior="30%",
        events={"ran": Event.chance({"present": 0.6, "absent": 0.2})},
        findings={
            "a b": test, "a_b": test, "table": test, 'e "<&>': Finding.ratio(4),
            "fever": Finding.measurement({"present": "normal(1, 1)", "absent": "normal(0, 1)"}, 2),
        },
        together=[Together.correlation("a b", "a_b", 0.3)],
    )  # fmt: skip
    back = parse_case(case.to_network(kind), ask="hypothesis")
    assert set(back.findings) == {"ran", "a_b_2", "a_b", "xtable", "e_lt_gt", "fever"}
    seen = {"a_b_2": "pos", "a_b": "neg", "xtable": "pos", "e_lt_gt": "seen", "fever": "seen"}
    expected = case.weigh({"a b": "pos", "a_b": "neg", "table": "pos"}).db
    assert back.weigh(seen).db == pytest.approx(expected)


@pytest.mark.parametrize(
    ("kind", "names"), [("xdsl", ("fièvre", "咳")), ("bif", ("fievre", "u54b3"))]
)
def test_names_in_any_script_can_be_told_apart(kind, names):
    case = Case(prior=0.5, findings={"fièvre": Finding.ratio(2), "咳": Finding.ratio(3)})
    assert parse_case(case.to_network(kind), ask="hypothesis").findings == names


@pytest.mark.parametrize(
    ("prior", "findings", "words"),
    [
        (None, {"a": Finding.ratio(2)}, "needs a prior"),
        (0.5, {"a": Finding.ratio(2, temper=0.5)}, "findings.a: a network has nothing like temper"),
        (0.5, {n: Finding.ratio(2, shares="x") for n in "ab"}, "findings.b: a network cannot hold"),
        (
            0.5,
            {"a": {"outcome_ratios": {"x": 0.1, "y": 1, "z": 9}}},
            "findings.a: its figures give",
        ),
    ],
)
def test_what_a_network_cannot_hold_is_refused(prior, findings, words):
    with pytest.raises(DecibanError, match=words):
        Case(prior=prior, findings=findings).to_network("bif")


def test_the_commands_read_and_convert_a_network(cli, tmp_path):
    (source := tmp_path / "demo.bif").write_text(BIF)
    assert "--ask" in cli(f"weigh {source}").err
    cli(f"export {source} -o {tmp_path / 'demo.net'}")
    data = cli(f"weigh {tmp_path / 'demo.net'} --ask Ill --observe 'Air=<5' --json").json()
    assert data["posterior"]["probability"]["Asy/Patch"] == pytest.approx(ILL)
    assert cli(f"next {source} --ask Ill --json").json()["tests"][0]["name"] == "Smokes"
