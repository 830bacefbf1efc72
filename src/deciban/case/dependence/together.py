"""Reading `together`: groups of findings whose dependence is known."""

import math
from collections.abc import Mapping, Sequence
from unicodedata import normalize

import numpy as np

from deciban.case.dependence.additive import read_additive
from deciban.case.dependence.declared import Draft
from deciban.case.dependence.groups import Correlated, JointCounts, margin
from deciban.case.model.items import Item, is_binary
from deciban.case.model.schema import GROUP_KEYS
from deciban.case.model.sources import EvidenceSource
from deciban.core import formatting as fmt
from deciban.core.errors import quoted
from deciban.core.names import list_names, match_name, nearest_name
from deciban.core.notation import parse_expected_count, parse_number, read_binary
from deciban.core.scale import Floats
from deciban.evidence.cursor import Field, Unreadable, attempt, every, read_each
from deciban.evidence.likelihoods import BINARY, Discrete, Tabulated, counted

MAX_JOINT_CELLS = 2**17
MAX_JOINT_FINDINGS = 16
AGREEMENT = 0.01
"""How far a finding's own rates may lie from its joint counts: enough for rounding."""


def read_groups(
    together: Field, drafts: Mapping[str, Draft], grouped: set[str]
) -> list[EvidenceSource | None]:
    """None stands for what could not be read. `grouped` gains the name of each member."""
    groups = attempt(together.items, "together: [{findings: [a, b], counts: ...}]")
    return [None] if groups is None else [attempt(_group, g, drafts, grouped) for g in groups]


def _group(field: Field, drafts: Mapping[str, Draft], grouped: set[str]) -> EvidenceSource:
    keys = field.keys(GROUP_KEYS, "{findings: [first, second], correlation: 0.3}")
    if "findings" not in keys or len(keys) != 2:
        raise field.report("a group needs findings, with one of counts, correlation and additive")

    def member(entry: Field) -> Draft:
        draft = drafts[entry.check(match_name, entry.text(), drafts, "finding")]
        is_taken = draft.name in grouped or "origin" in draft.options
        grouped.add(draft.name)
        if is_taken:
            raise entry.report(
                f"{fmt.named(draft.name)} is in two groups, or twice in one",
                "put it in one together group, with no shares",
            )
        if draft.options.get("given") == (draft.name,):
            raise entry.report(
                f"{fmt.named(draft.name)} is an event or a cause, so it cannot be in a group",
                "say what depends on it with given, or with a table",
            )
        if draft.options.get("repeats"):
            raise entry.report(
                f"{fmt.named(draft.name)} has repeats, which a group cannot weigh",
                "list each repeat as a finding of its own",
            )
        if draft.is_broken:
            raise Unreadable
        return draft

    members = every(member, keys["findings"].items("[first, second]"))
    if not 2 <= len(members) <= MAX_JOINT_FINDINGS:
        raise keys["findings"].report(f"a group needs from 2 to {MAX_JOINT_FINDINGS} findings")
    given, *others = {draft.options.get("given", ()) for draft in members}
    if others or len(given) > 1:
        raise keys["findings"].report(
            "the findings of a group must all speak of one and the same thing",
            "give each the same given",
        )
    if "counts" in keys:
        return _joint_counts(keys["counts"], members)
    if "additive" in keys:
        return read_additive(keys["additive"], every(Draft.item, members), members[0].hypotheses)
    return _correlated(keys["correlation"], members)


def _correlated(field: Field, members: Sequence[Draft]) -> EvidenceSource:
    hypotheses = members[0].hypotheses
    cells = field.per(hypotheses) if isinstance(field.value, Mapping) else [field] * len(hypotheses)
    values = np.array(read_each(cells, parse_number))
    if np.abs(values).max() > 1:
        raise field.report("a correlation lies between -1 and 1")
    items = every(Draft.item, members)
    if len(items) != 2 or not all(map(is_binary, items)):
        raise field.report(
            f"{list_names(i.name for i in items)} are not two binary tests, as a correlation needs",
            "use joint counts, or shares",
        )
    group = field.check(Correlated, items, values, hypotheses)
    seen = {item.name: item.observation for item in items}
    if group.observed(seen):
        field.check(group.log_likelihood, seen)
    return group


def _joint_counts(field: Field, members: Sequence[Draft]) -> EvidenceSource:
    size, hypotheses = len(members), members[0].hypotheses

    def split(row: Field) -> tuple[list[Field], list[float]]:
        cells = row.items("[positive, negative, 29, 46]")
        if len(cells) != size + len(hypotheses):
            raise row.report(
                f"this row has {len(cells)} values",
                f"give {size} results, then {len(hypotheses)} counts with no commas inside them",
            )
        return cells[:size], read_each(cells[size:], parse_expected_count)

    fields = field.items("one row for each combination of results")
    rows = every(split, fields)
    counted(field, (), [numbers for _, numbers in rows] or [[0] * len(hypotheses)], hypotheses)
    if sum(sum(numbers) for _, numbers in rows) > 10**18:
        raise field.report("the counts sum to over 1e18, which is the limit")
    columns = every(lambda at: _column(members[at], [row[at] for row, _ in rows]), range(size))
    shape = [*(len(outcomes) for outcomes, _ in columns), len(hypotheses)]
    if math.prod(shape) > MAX_JOINT_CELLS:
        raise field.report(f"the joint table is over the limit of {MAX_JOINT_CELLS:,} cells")
    counts, listed = np.zeros(shape), set()
    cells = zip(*(codes for _, codes in columns), strict=True)
    for row, cell, (_, numbers) in zip(fields, cells, rows, strict=True):
        if cell in listed:
            row.report("this combination of results is listed twice", "merge the two rows")
        listed.add(cell)
        counts[cell] = numbers
    items = every(lambda at: _member(members[at], counts, at, columns[at][0]), range(size))
    return JointCounts(items, counts, hypotheses)


def _column(member: Draft, cells: Sequence[Field]) -> tuple[Sequence[str], list[int]]:
    """A member's outcomes, and the outcome of each row."""
    own = member.evidence
    if own is not None:
        if not isinstance(own, Discrete) or not own.takes_result:
            raise member.field.report(
                f"these figures contradict the joint counts of {fmt.named(member.name)}",
                "keep only its result",
            )
        return own.outcomes, read_each(cells, own.read)
    texts = every(_outcome_name, cells)
    answers = [read_binary(text) for text in texts]
    if None in answers:
        # Spellings of one word, such as Positive and pos, are one outcome; AA and Aa are two.
        first: dict[object, str] = {}
        names = [
            first.setdefault(text if answer is None or len(text) < 2 else answer, text)
            for text, answer in zip(texts, answers, strict=True)
        ]
        index = {name: at for at, name in enumerate(first.values())}
        return list(index), [index[name] for name in names]
    words = dict(zip(answers[::-1], texts[::-1], strict=True))
    outcomes = [words.get(True, BINARY[0]), words.get(False, BINARY[1])]
    return outcomes, [int(not answer) for answer in answers]


def _outcome_name(cell: Field) -> str:
    """Any name makes an outcome here, so a slip of the pen would silently make a third one."""
    text = normalize("NFC", cell.text())
    plain = normalize("NFKC", text)
    if read_binary(text) is None and (meant := nearest_name(plain, BINARY, likeness=0.87)):
        raise cell.report(f"{quoted(text)} looks like a misspelling", f"write {meant}")
    return text


def _member(draft: Draft, counts: Floats, axis: int, outcomes: Sequence[str]) -> Item:
    evidence = margin(counts, [axis], draft.hypotheses, outcomes)
    if isinstance(draft.evidence, Discrete):
        own = draft.evidence.raw if isinstance(draft.evidence, Tabulated) else draft.evidence.table
        stated, found = np.exp(own), np.exp(evidence.raw)
        if (apart := np.argwhere(np.abs(stated - found) > AGREEMENT)).size:
            outcome, at = apart[0]
            raise draft.field.report(
                f"the joint counts contradict the figures of {fmt.named(draft.name)}: they give "
                f"{outcomes[outcome]} a chance of {fmt.percent(found[outcome, at], 3)} under "
                f"{draft.hypotheses[at]}, not {fmt.percent(stated[outcome, at], 3)}",
                "keep only its result, since the counts define it",
            )
    return draft.item(evidence)
