"""One case, weighed as it is typed."""

from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from typing import Any

from deciban.case import NextSteps, Variation, Weighing, inputs, load_case
from deciban.case.examples import case_examples, example_text, examples
from deciban.case.exchange import network_case, network_nodes
from deciban.case.vary.dials import dials
from deciban.core.errors import DecibanError
from deciban.evidence.written import case_text
from deciban.report import Document, Note
from deciban.web.case_form import actions, file_text, joining, origins, shape
from deciban.web.case_form.collecting import case_data, weigh_form
from deciban.web.case_form.filling import read_form
from deciban.web.controls import (
    Button,
    Choice,
    Fold,
    FormPart,
    Notation,
    Switch,
    TextBox,
    Toolbar,
    own_input,
)
from deciban.web.data.uploads import Upload
from deciban.web.fields import Fields
from deciban.web.views.base import Action, Download, File, Parcel, View

FIRST_EXAMPLE = "mammogram"
UNNAMED = "case.yaml"

_VARIES = Switch(own_input("varies", "Vary the figures"))
_RANGE = TextBox(own_input("range", "Over the range", "Of one figure. May be blank."), "70% to 99%")


@cache
def example_menu() -> dict[str, str]:
    lessons = examples()
    return {name: lessons[name] for name in case_examples()}


class CaseView(View):
    """`source` and `file` hold the text and the name of the file that was opened, if any."""

    name, label, purpose = "case", "One case", "Weigh one case"
    template = "case/form.html"

    def start(self) -> Fields:
        return _example(FIRST_EXAMPLE)

    def form(self, fields: Fields) -> list[FormPart]:
        parts: list[FormPart] = [_VARIES]
        if _VARIES.value(fields):
            with suppress(DecibanError):
                names = [dial.name for dial in dials(self.result(fields))]
                parts += [Choice(inputs.VARY, names, "All of them", wide=True, help=""), _RANGE]
        formats = inputs.NETWORK_FORMATS.items()
        networks = Toolbar([Button(label, "download", kind) for kind, label in formats])
        holds = "A Bayesian network holds the chances, but no results, intervals or actions."
        return [
            Fold("What if a figure were different?", parts),
            Fold("Save as a network file", [networks], holds),
            Notation(),
            Toolbar([Button("Use it on a spreadsheet of people", "send", "people")]),
        ]

    def act(self, fields: Fields, action: Action) -> str | None:
        if (other := self._other_case(action)) is not None:
            fields.replace(other)
            focus = "question" if action.words == ["new"] else None
        else:
            shape.check_size(fields)
            focus = _edit(fields, action)
        actions.complete(fields)
        return focus

    def context(self, fields: Fields) -> dict[str, Any]:
        return super().context(fields) | {
            "examples": example_menu(),
            "inputs": inputs,
            "shape": shape,
            "variables": shape.variables(fields),
            "sharers": origins.sharers(fields),
            "offer": joining.offer(fields),
        }

    def solve(self, fields: Fields) -> Weighing:
        return weigh_form(fields)

    def advise(self, result: Weighing, fields: Fields) -> Document:
        advice = Document("", "")
        if result.log_prior is not None:
            advice = NextSteps(result).advice()
        if not _VARIES.value(fields):
            return advice
        varied = Variation(result, _varied(self.values(fields))).describe()
        return advice._replace(
            blocks=[Note(varied.sentence, varied.title), *varied.blocks, *advice.blocks],
            figures=[*varied.figures, *advice.figures],
        )

    def download(self, fields: Fields, name: str) -> Download:
        if name in inputs.NETWORK_FORMATS:
            return lambda _: File(f"case.{name}", load_case(case_data(fields)).to_network(name))
        return lambda _: File(*_saved(fields))

    def parcel(self, fields: Fields, name: str) -> Parcel:
        return Parcel("people", {"case": _saved(fields)[1]})

    def link(self, fields: Fields) -> Mapping[str, str]:
        return {"case": _saved(fields)[1], **{name: fields[name] for name in self.values(fields)}}

    def _other_case(self, action: Action) -> Fields | None:
        """The case that is to take the place of this one."""
        match action:
            case ["example", name], _ if name in example_menu():
                return _example(name)
            case ["link"], {"example": name} if name in example_menu():
                return _example(name)
            case ["link" | "receive"], {"case": text, **asked}:
                return Fields(asked | read_form(text), source=text)
            case ["uploaded", name], given:
                return _opened(self.uploads.get(Fields(given), name))
            case ["new"], _:
                fields = read_form(actions.EMPTY_CASE)
                actions.act(fields, "add", "findings")
                return fields
        return None


def _edit(fields: Fields, action: Action) -> str | None:
    match action.words:
        case ["receive"]:
            fields.update(action.given)
            return joining.receive(fields)
        case ["join", how]:
            return joining.join(fields, replaces=how == "instead")
        case ["decline"]:
            joining.decline(fields)
        case ["share"]:
            return origins.share(fields)
        case ["link"]:
            raise DecibanError("this link holds no case")
        case [verb, where, *key] if len(key) <= 1:
            return actions.act(fields, verb, where, *key)
    return None


def _opened(upload: Upload) -> Fields:
    """A network file asks nothing, so its first variable is the question until another is."""
    if nodes := network_nodes(upload.data, upload.name):
        return read_form(case_text(network_case(nodes, next(iter(nodes)))), upload.name)
    text = upload.text()
    return Fields(read_form(text, upload.name), source=text, file=upload.name)


def _varied(given: Mapping[str, str]) -> str:
    name, span = given.get(inputs.VARY.name), given.get(_RANGE.name)
    return f"{name}={span}" if name and span else name or "all"


def _example(name: str) -> Fields:
    return Fields(read_form(example_text(name)), example=name)


def _saved(fields: Fields) -> tuple[str, str]:
    """A file's name and text. Those of an example are no longer true of it once it is changed."""
    if (name := fields["example"]) and case_data(fields) == case_data(_example(name)):
        return f"{name}.yaml", example_text(name)
    return fields["file"] or UNNAMED, file_text(fields, fields["source"])
