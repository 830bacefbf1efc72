"""From a case's written form to its checked parts, with every mistake reported at once."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from deciban.case.dependence.declared import Draft, declare, read_temper
from deciban.case.dependence.sorting import with_findings
from deciban.case.inputs import ASK
from deciban.case.model.aim import NOT_FOR_COURT, Aim, aim_readers, read_losses
from deciban.case.model.checked import CaseModel
from deciban.case.model.prior import read_prior
from deciban.case.model.schema import CASE_KEYS, EVENT_KEYS, FINDING_KEYS
from deciban.case.model.verbal import FORENSIC_SCALE, read_scale
from deciban.case.network.graph import MAX_VARIABLES
from deciban.core.errors import DecibanError, Problem, located, quoted
from deciban.core.inputs import Input
from deciban.evidence.conditional import CONDITIONAL_KEYS
from deciban.evidence.cursor import Field, Keys, attempt, every, optional, plain

DEFAULT_HYPOTHESES = ("present", "absent")
MAX_HYPOTHESES = 1_000
MAX_FINDINGS = 50_000

T = TypeVar("T")


def read_model(
    data: Any, problems: Sequence[Problem] = (), ask: str | None = None, file: str | None = None
) -> CaseModel:
    """`problems` are those already found in the text. `ask` overrules the case's own question."""
    root = Field(data, "", None, list(problems))
    asked = Field(ask, ASK.mention(), None, root.problems) if ask else None
    with located(file=file):
        model = attempt(_model, root, asked)
        if model is None or root.problems:
            raise DecibanError.of(sorted(dict.fromkeys(root.problems), key=lambda p: p.line or 0))
    return replace(model, file=file) if file else model


def read_option(
    value: object, given_as: Input[Any], read: Callable[..., T], *arguments: object
) -> T:
    """A part of a case that was given apart from its file."""
    field = Field(value, given_as.mention(), None, [])
    part = attempt(read, field, *arguments)
    if part is None or field.problems:
        raise DecibanError.of(field.problems)
    return part


def _model(root: Field, ask: Field | None) -> CaseModel:
    if root.is_blank:
        raise root.report("the case is empty", "start from one of the worked examples")
    given = root.keys(CASE_KEYS, "prior: 1% and findings: ..., on lines of their own")
    keys: Keys = {key: field for key, field in given.items() if not field.is_blank}
    hypotheses = _hypotheses(keys["hypotheses"]) if "hypotheses" in keys else DEFAULT_HYPOTHESES
    scale = optional(keys, "verbal_scale", read_scale) or FORENSIC_SCALE
    model = CaseModel(hypotheses, verbal_scale=scale)
    declared = _declared(keys)
    has_links = any(key in CONDITIONAL_KEYS for each in declared.values() for key in each.keys)
    if ask or has_links or "ask" in keys or "events" in keys:
        from deciban.case.dependence.chaining import read_chain

        model, keys = read_chain(model, keys, declared, ask)
    else:
        drafts = {name: each.read(hypotheses) for name, each in declared.items()}
        model = with_findings(model, keys, drafts)
        model = replace(model, prior=optional(keys, "prior", read_prior, hypotheses))
    losses = optional(keys, "losses", read_losses, model.hypotheses)
    model = replace(model, question=optional(keys, "question", Field.text) or "", losses=losses)
    return model if root.problems else _with_aim(model, keys)


def _hypotheses(field: Field) -> tuple[str, ...]:
    names = tuple(every(Field.text, field.items("[ill, well]")))
    if not 2 <= len(names) <= MAX_HYPOTHESES:
        raise field.report(
            f"there must be from 2 to {MAX_HYPOTHESES:,} hypotheses",
            "evidence weighs one against another: list the alternative too",
        )
    if len(set(names)) < len(names):
        twice = next(name for name in names if names.count(name) > 1)
        raise field.report(f"{quoted(twice)} is listed twice", "give each its own name")
    return names


def _declared(keys: Keys) -> dict[str, Draft]:
    """Events first, so that one which is known comes before its witnesses in the ledger."""
    temper = optional(keys, "temper", read_temper)
    events = optional(keys, "events", _named, "chance: 10%", MAX_VARIABLES) or {}
    found = {
        name: declare(name, field, EVENT_KEYS, "{chance: 10%}", 1.0, is_event=True)
        for name, field in events.items()
    }
    example = "{sensitivity: 90%, specificity: 95%, result: positive}"
    for name, field in (optional(keys, "findings", _named, "lr: 5", MAX_FINDINGS) or {}).items():
        if name in found:
            raise field.report(f"{quoted(name)} is an event too", "give each its own name")
        found[name] = declare(name, field, FINDING_KEYS, example, 1.0 if temper is None else temper)
    return {name: each for name, each in found.items() if not each.is_set_aside}


def _named(field: Field, example: str, most: int) -> dict[str, Field]:
    entries = field.entries(f"{field.path}: {{name: {{{example}}}}}, with a name for each")
    if len(entries) > most:
        raise field.report(f"there are over {most:,} {field.path}, which is the limit")
    return entries


def _with_aim(model: CaseModel, keys: Keys) -> CaseModel:
    """Adds what the case is for, and how it was written. A case for court loses its prior."""
    readers = aim_readers(model.hypotheses, model.items, model.losses)
    parts: dict[str, Any] = {
        key: optional(keys, key, readers[key]) for key in keys if key in readers
    }
    aim = Aim(**parts)
    written = {key: plain(field.value) for key, field in keys.items()}
    if aim.court:
        # Where an event is asked of, the prior of the case's own hypotheses is one of its inputs.
        needed = {"prior"} if model.own_hypotheses else set()
        written = {key: written[key] for key in written if key not in NOT_FOR_COURT - needed}
        model, aim = replace(model, prior=None, losses=None), Aim(court=True)
    return replace(model, write=written.copy, aim=aim)
