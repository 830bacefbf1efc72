"""Planning a test that stops when the evidence is decisive."""

from deciban.sequential import FAMILIES, Plan, inputs
from deciban.sequential.api import plan
from deciban.sequential.families.family import Family
from deciban.web.controls import (
    Button,
    Choice,
    FormPart,
    Section,
    Switch,
    TextBox,
    Toolbar,
    own_input,
)
from deciban.web.fields import Fields
from deciban.web.views.base import Action, Download, File, Parcel, View

_FAMILIES = sorted(FAMILIES.values(), key=lambda family: not family.has_arms)
_FAMILY = Choice(
    own_input("family", "What will you observe?"),
    {family.name: family.summary for family in _FAMILIES},
    wide=True,
)
_RULE = own_input("rule", "How to decide")
_SOONEST = "As soon as the error rates allow"
_RULES = {
    "alpha": "5%",
    "upper": "20 db",
    "lower": "-20 db",
    "prior": "50%",
    "posterior": "95%",
    "looks": "5",
    "change": "1,000",
}
_FIRST = {"h0": "10%", "h1": "12%", "beta": "20%"}


class PlanView(View):
    name, label, purpose = "sequential", "1. Plan", "Plan an experiment"

    def start(self) -> Fields:
        return Fields(_RULES | _example(_FAMILIES[0]) | _FIRST)

    def act(self, fields: Fields, action: Action) -> str | None:
        if action.words == ["changed", _FAMILY.name]:
            fields.update(_example(_family(fields)), beta="")
        return super().act(fields, action)

    def form(self, fields: Fields) -> list[FormPart]:
        family = _family(fields)
        return [
            _FAMILY,
            *(TextBox(each, wide=len(fields[each.name]) > 16) for each in family.inputs),
            Section("When to stop", _stopping(fields, family)),
            Toolbar(
                [
                    Button("Next: the results", "send", "watch", "primary"),
                    Button("Download the plan", "download", "plan"),
                ]
            ),
        ]

    def solve(self, fields: Fields) -> Plan:
        return plan(**self.values(fields))

    def download(self, fields: Fields, name: str) -> Download:
        made: Plan = self.result(fields)
        return lambda _: File("plan.json", made.dumps())

    def parcel(self, fields: Fields, name: str) -> Parcel:
        return Parcel("watch", {"plan": self.result(fields).dumps().decode()})


def _family(fields: Fields) -> type[Family]:
    return FAMILIES[_FAMILY.value(fields)]


def _example(family: type[Family]) -> dict[str, str]:
    names = [each.name for each in family.inputs]
    return dict(zip(names, family.example, strict=True))


def _stopping(fields: Fields, family: type[Family]) -> list[FormPart]:
    """The rules that this family can follow, and the inputs of the one that is chosen."""
    most, has_alternative = TextBox(inputs.MAX_N), family.has_walk or family.has_arms
    errors = [TextBox(inputs.ALPHA), *([TextBox(inputs.BETA)] if has_alternative else []), most]
    rules: dict[str, list[FormPart]] = {_SOONEST: [*errors]}
    weights = [TextBox(inputs.UPPER)]
    if has_alternative:
        spending = Choice(inputs.SPENDING, {"pocock": "All alike"}, "Strict at first", help="")
        rules["At a few planned looks"] = [TextBox(inputs.LOOKS, required=True), spending, *errors]
    if family.has_walk:
        rules[_SOONEST].append(Switch(inputs.CLOSED))
        rules["Never: watch for a change"] = [TextBox(inputs.CHANGE, required=True)]
        weights.append(TextBox(inputs.LOWER))
    rules["At a weight of evidence"] = [*weights, most]
    if family.has_posterior:
        rules["When sure enough"] = [TextBox(inputs.PRIOR), TextBox(inputs.POSTERIOR), most]
    rule = Choice(_RULE, list(rules), wide=True, steers=True)
    return [rule, *rules[rule.value(fields)]]
