"""From the form to a case's data, in which every value is tagged with the field it came from."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

from deciban.case import Weighing, load_case
from deciban.core.errors import DecibanError, Problem, quoted
from deciban.core.names import find_name
from deciban.evidence.conditional import YES_NO
from deciban.evidence.declaration import Key
from deciban.evidence.written import Tagged
from deciban.web.case_form import shape
from deciban.web.fields import NO_VALUE, Fields

Data = dict[str, Any]


def case_data(fields: Fields, tagged: Callable[[str, str], str] = Tagged) -> Data:
    shape.check_size(fields)
    return _Collector(fields, tagged).case()


def figures_by_finding(fields: Fields) -> Data:
    """Each finding's own figures, or else those of its group."""
    collector = _Collector(fields)
    found = {key: collector.figures(key) for key in fields.listed("findings")}
    for key in fields.listed("together"):
        for member in fields.listed(f"{key}.members"):
            if found.get(finding := fields[f"{member}.finding"]) == {}:
                found[finding] = collector.overlap(key)
    return found


def weigh_form(fields: Fields) -> Weighing:
    """Each mistake is given the name of its field in the form."""
    # Tags take time, and only a mistake needs them.
    data = case_data(fields, lambda text, _: text)
    try:
        return load_case(data).weigh()
    except DecibanError as error:
        places = dict(_places(case_data(fields), ""))
        raise DecibanError.of(_placed(problem, places) for problem in error.problems) from None


def _places(data: Any, path: str) -> Iterator[tuple[str, str]]:
    """Each dotted path with its field: a value's own, or else that of the part that holds it."""
    if isinstance(data, Tagged):
        yield path, data.tag
    elif isinstance(data, Mapping | list):
        for key, item in data.items() if isinstance(data, Mapping) else enumerate(data, 1):
            inner = f"{path}.{key}" if path else str(key)
            if isinstance(key, Tagged):
                yield inner, key.tag
            yield from _places(item, inner)


def _placed(problem: Problem, places: Mapping[str, str]) -> Problem:
    path = problem.field or ""
    while path not in places and "." in path:
        path = path.rpartition(".")[0]
    return problem._replace(field=places.get(path, path) or None)


def _filled(data: Data) -> Data:
    return {key: value for key, value in data.items() if value}


class _Collector:
    def __init__(self, fields: Fields, tagged: Callable[[str, str], str] = Tagged) -> None:
        self.fields, self.tagged = fields, tagged

    def text(self, name: str) -> str:
        return self.tagged(self.fields[name].strip(), name)

    def texts(self, item: str, names: Iterable[str]) -> Data:
        """Those that are filled in."""
        given = [name for name in names if self.fields.get(f"{item}.{name}")]
        return {name: self.text(f"{item}.{name}") for name in given}

    def value(self, key: str) -> str:
        return self.text(f"{key}.value")

    def name(self, key: str) -> str:
        return self.tagged(self.fields[f"{key}.name"].strip(), key)

    def name_of(self, reference: str) -> str:
        """The name of the item whose key a field holds."""
        key = self.fields[reference]
        return self.tagged(key and self.name(key), reference)

    def named(self, where: str, value: Callable[[str], Any]) -> Data:
        """A list's items by name."""
        found: Data = {}
        for key in self.fields.listed(where):
            name = self.name(key)
            if not name or name in found:
                what = f"{quoted(name)} is used twice" if name else NO_VALUE
                raise DecibanError(what, hint="give each its own name", field=f"{key}.name")
            found[name] = value(key)
        return found

    def cells(self, prefix: str, states: Sequence[str]) -> Data:
        return {self.name(state): self.text(f"{prefix}.{state}") for state in states}

    def case(self) -> Data:
        self.check_origins()
        fields = self.fields
        asked = shape.asked_states(fields)
        each = self.cells("prior", shape.starting_states(fields))
        data = {
            "question": self.text("question"),
            "ask": self.name_of("ask"),
            "hypotheses": list(self.named("hypotheses", str)),
            "prior": any(each.values()) and each if fields["prior.each"] else self.text("prior"),
            "events": self.named("events", self.event),
            "findings": self.named("findings", self.finding),
            "together": [self.group(key) for key in fields.listed("together")],
            "losses": self.named("losses", lambda key: self.cells(key, asked)),
            "temper": self.text("temper"),
            "verbal_scale": self.named("verbal_scale", self.value),
            self.tagged("pathway", "pathway.do"): self.step("pathway"),
            "claim": self.name_of("claim"),
            "target": self.text("target"),
            "court": self.text("court"),
        }
        return _filled(data)

    def check_origins(self) -> None:
        """An origin with a finding's name would be that finding, until one of them was renamed."""
        for name, key in self.named("origins", str).items():
            others = [*self.fields.names("findings"), *self.fields.names("origins")]
            others.remove(name)
            if find_name(name, others):
                hint = "give it another, and tick that finding too if it has this source"
                what = f"{quoted(name)} is already the name of a finding or a source"
                raise DecibanError(what, hint=hint, field=f"{key}.name")

    def step(self, key: str) -> Any:
        name = self.name_of(f"{key}.do")
        if self.fields[f"{key}.do"] not in self.fields.listed("findings"):
            return name
        branches = self.named(f"{key}.then", self.step)
        return {"test": name, **branches} if branches else name

    def event(self, key: str) -> Data:
        notes = self.texts(key, ("result", "cite", "studied_in"))
        return self.links(key) | self.figures(key) | _filled(notes)

    def finding(self, key: str) -> Data:
        takes_result = shape.kind_of(self.fields, key).result
        result = self.named(f"{key}.results", self.value) or self.text(f"{key}.result")
        rest = {
            self.tagged("result", f"{key}.result"): takes_result and result,
            "repeats": takes_result and self.fields[f"{key}.repeats"] and "independent",
            "shares": self.name_of(f"{key}.origin"),
            **self.texts(key, shape.OPTIONS),
            "omit": "" if self.fields[f"{key}.on"] else "yes",
        }
        return self.links(key) | self.figures(key) | _filled(rest)

    def links(self, key: str) -> Data:
        """What goes without saying is left out, unless the file said it."""
        fields, parents = self.fields, shape.parents(self.fields, key)
        if "" in parents:
            link = fields.listed(f"{key}.parents")[parents.index("")]
            raise DecibanError(NO_VALUE, field=f"{link}.node")
        is_implied = parents == [shape.default_parent(fields)] and not fields[f"{key}.given.said"]
        is_implied |= fields[f"{key}.kind"] == "causes"
        found: Data = {}
        if not is_implied and (given := [*map(self.name, parents)]):
            found["given"] = self.tagged(given[0], key) if len(given) == 1 else given
        if shape.is_conditional(fields, key) and (states := [*self.named(f"{key}.states", str)]):
            is_usual = tuple(states) == YES_NO and not fields[f"{key}.states.said"]
            found |= {} if is_usual else {"states": states}
        return found

    def figures(self, item: str) -> Data:
        found = {}
        for key in shape.kind_of(self.fields, item).keys:
            where = f"{item}.{key.name}"
            found[self.tagged(key.name, where)] = self.figure(item, where, key)
        return found

    def figure(self, item: str, where: str, key: Key) -> Any:
        fields = self.fields
        match key.shape:
            case _ if key.name == "chance":
                return self.cells(where, shape.chance_states(fields, item)) or self.text(where)
            case "by_hypothesis":
                return self.cells(where, shape.spoken_of(fields, item))
            case "by_alternative":
                cells = self.cells(where, shape.spoken_of(fields, item)[1:])
                is_one = len(cells) == 1 and not fields[f"{where}.each"]
                return next(iter(cells.values())) if is_one else cells
            case "by_outcome":
                return self.named(where, lambda row: self.cells(row, shape.spoken_of(fields, item)))
            case "per_outcome":
                return self.named(where, self.value)
            case "by_event":
                links = fields.listed(f"{item}.parents")
                return {self.name(fields[f"{link}.node"]): self.value(link) for link in links}
            case "rows":
                return [self.table_row(item, each) for each in shape.combinations(fields, item)]
            case "parts":
                parts = ((p, self.figure(item, f"{where}.{p.name}", p)) for p in key.parts)
                return {part.name: value for part, value in parts if value or not part.is_optional}
        return self.text(where)

    def table_row(self, item: str, combination: tuple[str, ...]) -> list[str]:
        cells = self.cells(shape.table_row(item, combination), shape.states(self.fields, item))
        return [*map(self.name, combination), *cells.values()]

    def group(self, key: str) -> Data:
        members = self.fields.listed(f"{key}.members")
        return {"findings": [self.name_of(f"{m}.finding") for m in members], **self.overlap(key)}

    def overlap(self, key: str) -> Data:
        members, states = self.fields.listed(f"{key}.members"), shape.group_states(self.fields, key)
        kind = self.fields[f"{key}.kind"]
        if kind == "additive":
            fitted = json.loads(self.fields[f"{key}.additive"])
            weights = {self.name(finding): each for finding, each in fitted["weights"].items()}
            return {self.tagged(kind, key): fitted | {"weights": weights}}
        if kind == "correlation":
            return {self.tagged(kind, f"{key}.{kind}"): self.cells(f"{key}.{kind}", states)}
        rows = [
            [self.text(f"{row}.{column}") for column in [*members, *states]]
            for row in self.fields.listed(f"{key}.rows")
        ]
        return {self.tagged("counts", f"{key}.rows"): rows}
