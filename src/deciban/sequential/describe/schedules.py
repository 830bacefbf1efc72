"""The description of a trial with planned looks, and of a watch for a change."""

from functools import partial

from deciban.core import formatting as fmt
from deciban.report import Block, Document, Figure, Note, TextTable
from deciban.sequential.describe import figures
from deciban.sequential.describe.phrases import barrier, chance, futile_z, rounded, size
from deciban.sequential.inputs import SPENDINGS
from deciban.sequential.plan.change import ChangeRule
from deciban.sequential.plan.looks import TRIALS_SIMULATED, LooksRule

SPENDERS = dict(zip(SPENDINGS, ("O'Brien-Fleming", "Pocock"), strict=True))


def describe_looks(rule: LooksRule) -> Document:
    family, tried = rule.family, rule.tried
    null, found = family.hypothesis("h0"), tried.get("h1")
    times = "once" if len(rule.sizes) == 1 else f"{len(rule.sizes)} times"
    sentence = f"Look {times}, up to {rule.max_n:,} observations"
    if found:
        if rule.fixed_n:
            sentence += f", where a fixed-size test needs {size(rule.fixed_n)}"
        real, none = (rounded(one.performance.mean_n) for one in (found, tried["h0"]))
        sentence += f"; expect {real} if the truth is {family.truth(found.truth)}"
        sentence += f", and {none} if it is {family.truth(tried['h0'].truth)}"
    results = [one.performance for one in tried.values()]
    expected = {
        "If the truth is": [family.effect(one.truth) for one in tried.values()],
        "Found": [
            fmt.percent(one.p_accept_h1) if one.p_accept_h1 < 0.999 else "over 99.9%"
            for one in results
        ],
        "Mean length": [rounded(one.mean_n) for one in results],
    }
    method = f"Errors are spent by the {SPENDERS[rule.spending]} function of Lan and DeMets."
    if not rule.is_computed:
        method += (
            f" What to expect is simulated, {TRIALS_SIMULATED // max(len(family.arms) - 1, 1):,} "
            "trials each."
        )
    blocks: list[Block] = [
        _schedule(rule),
        TextTable.of("What to expect", expected, family.lengths_note()),
        Note(family.assumes, "This assumes", "background"),
        Note(method, "Method", "detail"),
    ]
    text = "The evidence that each look needs, against the observations so far."
    figure = Figure("looks", "The boundaries", text, partial(figures.boundaries, rule, ()))
    return Document(f"Plan: a trial against {null}", sentence + ".", blocks, [figure])


def _schedule(rule: LooksRule) -> TextTable:
    rows = rule.schedule()
    columns = {
        "Look": [str(at + 1) for at in range(len(rows))],
        "Observations": [f"{row['n']:,}" for row in rows],
        "Shown at z": [f"{row['upper_z']:.3f}" for row in rows],
        "As a weight": [fmt.decibans(row["upper_db"]) for row in rows],
        "Futile at z": [futile_z(rule, look) for look in rule.planned],
        "False alarms so far": [chance(row["alpha_spent"]) for row in rows],
    }
    note = (
        "z is the difference in standard errors. A look that comes at another size gets its own "
        "boundaries."
    )
    if rule.terms.beta:
        note += " Carrying on past futility adds no false alarms to these."
    return TextTable.of("When to stop", columns, note)


def describe_change(rule: ChangeRule) -> Document:
    family, (none, _, stated, _) = rule.family, (run.mean_n for _, run in rule.runs)
    before, after = family.truth(family.h0), family.truth(family.h1)
    sentence = (
        f"A change in the {family.parameter} from {before} to {after} raises the alarm after "
        f"{size(stated)} observations on average; without one, a false alarm comes once in "
        f"{size(none)}."
    )
    text = (
        "Add up the weight of each observation, and start again from 0 whenever the sum falls "
        f"below it. The alarm sounds at {barrier(rule.terms.upper_db)}."
    )
    rows = [[family.truth(truth), size(run.mean_n)] for truth, run in rule.runs]
    note = "Counted from a weight of 0, the slowest start."
    blocks: list[Block] = [
        Note(text, "When to raise the alarm"),
        TextTable(
            "What to expect", [f"If the {family.parameter} is", "Mean run to an alarm"], rows, note
        ),
        Note(
            family.assumes.replace(" throughout", " until the change"), "This assumes", "background"
        ),
        Note(f"Page's CUSUM, with run lengths by {rule.data()['method']}.", "Method", "detail"),
    ]
    figure = Figure(
        "lengths",
        "The run to an alarm",
        "The larger the change, the sooner the alarm.",
        partial(figures.run_lengths, rule),
    )
    return Document(f"Plan: watching for a change from {before}", sentence, blocks, [figure])
