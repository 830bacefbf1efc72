"""The limits of cases, networks and decisions."""

from itertools import combinations, product
from pathlib import Path

import deciban
from limits import REFUSES, Limit, script, soft

TEST = "{sensitivity: 60%, specificity: 60%, result: yes}"
LOSSES = "losses: {treat: {present: 0, absent: 30}, wait: {present: 70, absent: 0}}\n"


def case(text, verb="weigh"):
    Path("case.yaml").write_text(text)
    return [verb, "case.yaml"]


def findings(count, each=TEST, verb="weigh"):
    return case("prior: 1%\nfindings:\n" + "".join(f"  f{n}: {each}\n" for n in range(count)), verb)


def hypotheses(count, uncertain=0):
    names = [f"h{n}" for n in range(count)]
    rates = ", ".join(f"{name}: {1 + n % 9} of 10" for n, name in enumerate(names))
    lines = "".join(f"  f{n}: {{likelihood: {{{rates}}}}}\n" for n in range(uncertain))
    shares = ", ".join(f"{name}: 1/{count}" for name in names)
    return case(f"hypotheses: [{', '.join(names)}]\nprior: {{{shares}}}\nfindings:\n{lines}")


def aliases(count):
    copies = "".join(f"  f{n}: *t\n" for n in range(count))
    return case(f"findings:\n  t: &t {TEST}\n{copies}")


def outcomes(count):
    rows = "".join(f"      o{n}: {{present: {1 + n % 7}, absent: 3}}\n" for n in range(count))
    return case(f"prior: 1%\nfindings:\n  f:\n    outcome_counts:\n{rows}")


def joint(count, hypotheses="ab"):
    names = [f"f{n}" for n in range(count)]
    cells = (
        f"[{', '.join(cell)}{', 1' * len(hypotheses)}]" for cell in product("10", repeat=count)
    )
    rows = ", ".join(cell for _, cell in zip(range(5000), cells, strict=False))
    results = ", ".join(f"{name}: {{result: 1}}" for name in names)
    together = f"together: [{{findings: {names}, counts: [{rows}]}}]"
    return case(f"hypotheses: {list(hypotheses)}\nfindings: {{{results}}}\n{together}")


def events(count):
    links = "".join(
        f"  e{n}: {{given: e{n - 1}, chance: {{yes: 99%, no: 1%}}}}\n" for n in range(1, count)
    )
    first = "  e0: {chance: {present: 90%, absent: 10%}}\n"
    last = TEST.replace("{", f"{{given: e{count - 1}, ")
    return case(f"prior: 1%\nevents:\n{first}{links}findings:\n  f: {last}\n")


def curve(count):
    points = ", ".join(f"{n}: {n / 100} db" for n in range(count))
    return case(f"prior: 1%\nfindings:\n  f: {{curve: {{weights: {{{points}}}}}, result: 7.5}}")


def actions(count):
    rows = "".join(
        f"  a{n}: {{present: {n**2}, absent: {(count - n) ** 2}}}\n" for n in range(count)
    )
    test = "findings: {t: {sensitivity: 90%, specificity: 90%}}"
    return case(f"prior: 30%\n{test}\nlosses:\n{rows}", "next")


def nested(levels):
    return case("question: " + "[" * (levels - 1) + "]" * (levels - 1))


def values(count):
    """A thousand hypotheses' likelihoods, repeated by aliases."""
    names = [f"h{n}" for n in range(1000)]
    rates = ", ".join(f"{name}: {1 + n % 9}%" for n, name in enumerate(names))
    copies = "".join(f"  f{n}: *t\n" for n in range(count // 2003 - 2))
    return case(f"hypotheses: {names}\nfindings:\n  t: &t {{likelihood: {{{rates}}}}}\n{copies}")


def network(sizes, parents):
    """A BIF file of even chances, which asks of its first variable."""
    blocks = ["network n {}"]
    for at, size in enumerate(sizes):
        states, row = ", ".join(f"s{n}" for n in range(size)), ", ".join([f"{1 / size}"] * size)
        given = ", ".join(f"v{n}" for n in parents(at))
        table = f"| {given}) {{ default {row}; }}" if given else f") {{ table {row}; }}"
        blocks.append(f"variable v{at} {{ type discrete [{size}] {{ {states} }}; }}")
        blocks.append(f"probability (v{at} {table}")
    Path("n.bif").write_text("\n".join(blocks))
    return ["weigh", "n.bif", "--ask=v0", f"--observe=v{len(sizes) - 1}=s0"]


def line(*sizes):
    return network(sizes, lambda at: [at - 1] if at else [])


def chances(count):
    """Nearly all are in the table of the last variable, which has three parents."""
    return network([2, 3, count // 6010, 1000], lambda at: [0, 1, 2] if at == 3 else [])


def clique(size):
    """Events that observed findings tie each to each."""
    lines = ["prior: 1%", "events:", "  e0: {chance: {present: 90%, absent: 10%}}"]
    lines += [*(f"  e{n}: {{chance: 10%}}" for n in range(1, size)), "findings:"]
    for a, b in combinations(range(size), 2):
        lines.append(
            f"  f{a}_{b}: {{causes: {{e{a}: 80%, e{b}: 60%}}, otherwise: 2%, result: yes}}"
        )
    return case("\n".join(lines))


def tangled_answer(size):
    clique(size)
    return script(print_answer)


def print_answer():
    print(deciban.load_case("case.yaml").weigh().probability)


def uncertain_chain(count):
    each = "{given: e, sensitivity: 6 of 10, specificity: 6 of 10, result: yes}"
    lines = "".join(f"  f{n}: {each}\n" for n in range(count // 2))
    return case(
        f"prior: 1%\nevents: {{e: {{chance: {{present: 90%, absent: 10%}}}}}}\nfindings:\n{lines}"
    )


def open_tests(count, more=""):
    lines = "".join(
        f"  t{n}: {{sensitivity: {60 + n % 30}%, specificity: {90 - n % 23}%, cost: 0.1{more}}}\n"
        for n in range(count)
    )
    return case(f"prior: 30%\n{LOSSES}findings:\n{lines}", "next")


def measurements(count):
    each = '{distribution: {present: "normal(1, 1)", absent: "normal(0, 1)"}, cost: 0.1}'
    lines = "".join(f"  m{n}: {each}\n" for n in range(count))
    return case(f"prior: 30%\n{LOSSES}findings:\n{lines}", "next")


def counted(count):
    return findings(1, f"{{sensitivity: 5 of {count}, specificity: 60%, result: yes}}")


LIMITS = [
    Limit(
        "Case file, MB", lambda n: case("prior: 1%\n" + "#\n" * int(n * 2**19)), 15.9, 16.1, "16 MB"
    ),
    Limit(
        "Levels of nesting, in a file that is no case",
        nested,
        12,
        13,
        "12 levels",
        (REFUSES, REFUSES),
    ),
    Limit("YAML aliases", aliases, 20_000, 20_001, "20,000"),
    Limit("Values with aliases written out", values, 1_000_000, 1_005_000, "1,000,000"),
    Limit("Findings", findings, 50_000, 50_001, "50,000"),
    Limit("Hypotheses", hypotheses, 1000, 1001, "1,000"),
    Limit("Actions", actions, 100, 101, "to 100"),
    Limit(
        "Uncertain findings × hypotheses",
        lambda n: hypotheses(1000, n // 1000),
        40_000,
        41_000,
        "40,000",
    ),
    Limit("Outcomes", outcomes, 10_000, 10_001, "10,000"),
    Limit("Points of a curve", curve, 1000, 1001, "1,000"),
    Limit("Findings in joint counts", joint, 16, 17, "16"),
    Limit("Joint cells", lambda n: joint(15, "abcde"[: n >> 15]), 131_072, 163_840, "131,072"),
    Limit("Events", events, 5000, 5001, "limit"),
    Limit("Variables of a network file", lambda n: line(*[2] * n), 5000, 5001, "limit"),
    Limit("States of a variable", lambda n: line(2, n), 1000, 1001, "1,000"),
    Limit("Chances in a network file", chances, 4_194_304, 4_300_000, "4,194,304"),
    Limit("Uncertain chances in a chain", uncertain_chain, 10_000, 10_002, "10,000"),
    Limit("Events all tied to each other", tangled_answer, 25, 28, "combinations"),
    Limit("Those events, with a ledger", clique, 22, 23, "multiplications"),
    soft(
        "Variables drawn", lambda n: [*events(n - 2), "--plot=n.svg", "--figure=network"], 120, 5000
    ),
    Limit(
        "Characters of a value",
        lambda n: findings(1, "{lr: 2." + "0" * (n - 2) + "}"),
        400,
        401,
        "400",
    ),
    Limit(
        "Characters of a name",
        lambda n: case(f"question: {'a' * n}\nprior: 1%"),
        2000,
        2001,
        "2,000",
    ),
    Limit("A count", counted, 10**15, 10**15 + 1, "limit"),
    Limit("A weight, db", lambda n: findings(1, f"{{weight: {n} db}}"), 10**9, 10**9 + 1, "limit"),
    Limit("An exponent", lambda n: findings(1, f"{{lr: 1e{n}}}"), 9999, 10_000, "limit"),
    Limit(
        "Mistakes reported",
        lambda n: findings(n, "{lr: x}"),
        99,
        50_000,
        "stopped",
        (REFUSES, REFUSES),
    ),
    soft("Tests in an exact strategy", open_tests, 12, 13),
    soft("Candidates for a strategy", open_tests, 60, 600),
    soft("Tests of 10 repeats each", lambda n: open_tests(n, ", repeats: independent"), 1, 10),
    soft("Measurements in bands", measurements, 1, 10),
    soft("Inputs of a tornado", lambda n: [*findings(n // 2), "--vary=all"], 198, 2000),
    Limit(
        "Screening stages",
        lambda n: findings(n, TEST.replace("yes", "null"), "screen"),
        50,
        51,
        "to 50",
    ),
]
