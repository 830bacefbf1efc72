"""From a case file to the form. Values are not checked, so that mistakes can be mended there."""

import json
import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from itertools import count
from typing import Any

from deciban.case import parse_case
from deciban.case.dependence.declared import Draft, read_repeats
from deciban.case.dependence.links import read_links
from deciban.case.loading import DEFAULT_HYPOTHESES
from deciban.case.model.schema import CASE_KEYS, EVENT_KEYS, FINDING_KEYS, GROUP_KEYS
from deciban.case.network.graph import HYPOTHESIS
from deciban.core.errors import DecibanError, located
from deciban.core.names import find_name, fold, match_name
from deciban.core.notation import parse_binary
from deciban.evidence.conditional import YES_NO
from deciban.evidence.cursor import Field, Keys, attempt, plain
from deciban.evidence.declaration import Key
from deciban.evidence.kinds import kinds_with
from deciban.evidence.written import Null, parse_text
from deciban.web import limits
from deciban.web.case_form import shape
from deciban.web.fields import Fields


def read_form(text: str, name: str | None = None, prefix: str = "") -> Fields:
    """The same text always gives the same keys. `prefix` sets them apart from another file's."""
    with located(file=name):
        if len(text) > limits.MAX_CASE_BYTES:
            what = f"the case is over this page's limit of {limits.MAX_CASE_BYTES // 2**10} kB"
            raise DecibanError(what, hint=limits.TOO_LARGE_HINT)
        data, problems = parse_text(text)
        filler = _Filler(prefix)
        attempt(filler.case, Field(data, "", None, problems))
        if problems:
            parse_case(text)  # It explains a file's mistakes best, and finds all of them.
            raise DecibanError.of(problems)
        shape.check_size(filler.fields)
        return filler.fields


def _text(field: Field | None) -> str:
    """On one line, as an input holds it."""
    return "" if field is None or field.is_blank else _one_line(field.read(str))


def _one_line(text: str) -> str:
    return re.sub(r"\s*[\r\n]\s*", " ", text.strip())


def _is_yes(field: Field | None) -> bool:
    return field is not None and not field.is_blank and field.read(parse_binary)


def _keys(field: Field, allowed: Collection[str]) -> dict[str, Field]:
    return {} if field.is_blank else field.keys(allowed, "{key: value}")


def _entries(field: Field | None) -> dict[str, Field]:
    return {} if field is None or field.is_blank else field.entries("{name: value}")


def _items(field: Field | None) -> list[Field]:
    return [] if field is None or field.is_blank else field.items("[first, second]")


class _Filler:
    def __init__(self, prefix: str) -> None:
        self.fields = Fields(shape.FIXED_NAMES)
        self._prefix, self._numbers = prefix, count()

    def add(self, where: str, name: str = "") -> str:
        number = next(self._numbers)
        if number > limits.MAX_CASE_VALUES:
            shape.check_size(self.fields)
        return self.fields.add(where, {"name": _one_line(name)}, f"{self._prefix}n{number}")

    def texts(self, prefix: str, keys: Keys, names: Sequence[str]) -> None:
        self.fields.update({prefix + name: _text(keys[name]) for name in names if name in keys})

    def flag(self, name: str, is_on: object) -> None:
        if is_on:
            self.fields[name] = "yes"

    def find(self, field: Field, keys: Sequence[str]) -> str:
        """The key of the item that a field names, if it names any."""
        by_name = {self.fields[f"{key}.name"]: key for key in reversed(keys)}
        return _text(field) and by_name[field.check(match_name, _text(field), by_name, "name")]

    def cells(self, prefix: str, field: Field, states: Sequence[str], one: bool = False) -> None:
        """A value for each state. With `one`, a single value may stand for them all."""
        is_one = field.is_blank or (one and not isinstance(field.value, Mapping))
        names = [self.fields[f"{state}.name"] for state in states]
        cells = [field] * len(names) if is_one else field.per(names)
        self.fields.update({f"{prefix}.{s}": _text(c) for s, c in zip(states, cells, strict=True)})

    def pairs(self, where: str, field: Field | None) -> None:
        for name, value in _entries(field).items():
            self.fields[f"{self.add(where, name)}.value"] = _text(value)

    def case(self, root: Field) -> None:
        fields, given = self.fields, root.keys(CASE_KEYS, "prior: 1%")
        keys = {key: field for key, field in given.items() if not field.is_blank}
        self.variables(keys)
        self.texts("", keys, ("question", "temper", "target"))
        self.flag("court", _is_yes(keys.get("court")))
        if "prior" in keys and isinstance(keys["prior"].value, Mapping):
            self.flag("prior.each", True)
            self.cells("prior", keys["prior"], shape.starting_states(fields))
        else:
            self.texts("", keys, ("prior",))
        for group in _items(keys.get("together")):
            self.group(self.add("together"), _keys(group, GROUP_KEYS))
        asked = shape.asked_states(fields)
        for name, row in _entries(keys.get("losses")).items():
            self.cells(self.add("losses", name), row, asked)
        self.pairs("verbal_scale", keys.get("verbal_scale"))
        if "claim" in keys:
            fields["claim"] = self.find(keys["claim"], asked)
        if "pathway" in keys:
            self.step("pathway", keys["pathway"])

    def variables(self, keys: Keys) -> None:
        """The hypotheses, events and findings. Each is named before any is referred to."""
        lists = {"events": EVENT_KEYS, "findings": FINDING_KEYS}
        written = {
            name: (where, Draft(name, field, _keys(field, allowed), {}))
            for where, allowed in lists.items()
            for name, field in _entries(keys.get(where)).items()
        }
        declared = {name: each for name, (_, each) in written.items()}
        names = [*map(_text, _items(keys.get("hypotheses")))] or DEFAULT_HYPOTHESES
        links = read_links(declared, keys, names, None)
        if links.has_hypotheses or "hypotheses" in keys:
            for name in names:
                self.add("hypotheses", name)
        key_of = {HYPOTHESIS: HYPOTHESIS} | {n: self.add(w, n) for n, (w, _) in written.items()}
        if "ask" in keys:
            self.fields["ask"] = key_of[links.question]
        for name, parents in links.parents.items():
            self.item(key_of[name], declared[name], [key_of[parent] for parent in parents])

    def item(self, key: str, each: Draft, parents: Sequence[str]) -> None:
        keys, fields = each.keys, self.fields
        forms = [kind for name, kind in shape.CONDITIONAL.items() if name in keys]
        kind = next(iter(forms or kinds_with(keys)), None)
        if kind is None or len(forms) > 1 or (len(parents) > 1 and not forms):
            raise each.field.report("this is described more than once")
        fields[f"{key}.kind"] = kind.name
        if forms:
            for state in [*map(_text, _items(keys.get("states")))] or YES_NO:
                self.add(f"{key}.states", state)
            for parent in parents:
                fields[f"{self.add(f'{key}.parents')}.node"] = parent
        elif parents and parents[0] != HYPOTHESIS:
            fields[f"{key}.given"] = parents[0]
        for name in ("given", "states"):
            self.flag(f"{key}.{name}.said", name in keys)
        for figure in kind.keys:
            if figure.name in keys:
                self.figure(key, f"{key}.{figure.name}", figure, keys[figure.name])
        self.options(key, keys)

    def options(self, key: str, keys: Keys) -> None:
        self.flag(f"{key}.on", not _is_yes(keys.get("omit")))
        self.texts(f"{key}.", keys, shape.OPTIONS)
        if origin := _text(keys.get("shares")):
            known = self.fields.names("origins") | self.fields.names("findings")
            found = find_name(origin, known)
            self.fields[f"{key}.origin"] = known[found] if found else self.add("origins", origin)
        self.flag(f"{key}.repeats", _text(keys.get("repeats")) and read_repeats(keys["repeats"]))
        if "result" in keys:
            self.result(key, keys["result"])

    def figure(self, item: str, where: str, key: Key, field: Field) -> None:
        fields, states = self.fields, shape.spoken_of(self.fields, item)
        is_mapping = isinstance(field.value, Mapping)
        match key.shape:
            case _ if key.name == "chance" and is_mapping:
                self.flag(f"{where}.each", not shape.parents(fields, item))
                self.cells(where, field, shape.chance_states(fields, item))
            case "by_hypothesis":
                self.cells(where, field, states)
            case "by_alternative" if key.name != "chance":
                self.cells(where, field, states[1:], one=True)
                self.flag(f"{where}.each", is_mapping)
            case "by_outcome":
                for name, row in _entries(field).items():
                    self.cells(self.add(where, name), row, states)
            case "per_outcome":
                self.pairs(where, field)
            case "by_event":
                links = zip(fields.listed(f"{item}.parents"), _entries(field).values(), strict=True)
                fields.update({f"{link}.value": _text(chance) for link, chance in links})
            case "rows":
                for row in _items(field):
                    self.table_row(item, row)
            case "parts":
                parts = {part.name: part for part in key.parts}
                for name, part in _keys(field, parts).items():
                    self.figure(item, f"{where}.{name}", parts[name], part)
            case _:
                fields[where] = _text(field)

    def table_row(self, item: str, row: Field) -> None:
        cells, own = _items(row), shape.states(self.fields, item)
        theirs = [shape.states(self.fields, each) for each in shape.parents(self.fields, item)]
        if len(cells) != len(theirs) + len(own):
            raise row.report("this row does not fit its table")
        prefix = shape.table_row(item, tuple(map(self.find, cells, theirs)))
        if f"{prefix}.{own[0]}" in self.fields:
            raise row.report("this combination is listed twice")
        self.fields.add(f"{item}.order", {}, prefix)
        chances = zip(own, cells[len(theirs) :], strict=True)
        self.fields.update({f"{prefix}.{state}": _text(cell) for state, cell in chances})

    def result(self, key: str, field: Field) -> None:
        outcomes = [self.fields[f"{state}.name"] for state in shape.states(self.fields, key)]
        if isinstance(field.value, Null) and field.value in outcomes:
            field.value = str(field.value)
        tally: Mapping[str, Any]
        if isinstance(field.value, Mapping):
            tally = {result: _text(times) for result, times in _entries(field).items()}
        else:
            results = _items(field) if isinstance(field.value, list) else [field]
            tally = Counter(filter(None, map(_text, results)))
        if tally and not shape.kind_of(self.fields, key).result:
            raise field.report("this finding takes no result")
        if self.fields[f"{key}.repeats"] or [*map(str, tally.values())] not in ([], ["1"]):
            for result, times in tally.items():
                self.fields[f"{self.add(f'{key}.results', result)}.value"] = str(times)
        else:
            self.fields[f"{key}.result"] = next(iter(tally), "")

    def group(self, key: str, keys: Keys) -> None:
        fields = self.fields
        for member in _items(keys.get("findings")):
            finding = self.find(member, fields.listed("findings"))
            fields[f"{self.add(f'{key}.members')}.finding"] = finding
        kind, *others = [name for name in keys if name != "findings"] or ["counts"]
        if others:
            raise keys[kind].report("this group is described more than once")
        fields[f"{key}.kind"], states = kind, shape.group_states(fields, key)
        if kind == "additive":
            fields[f"{key}.additive"] = self.additive(keys[kind])
        elif kind == "correlation":
            self.cells(f"{key}.correlation", keys[kind], states, one=True)
        columns = [*fields.listed(f"{key}.members"), *states]
        for row in _items(keys.get("counts")):
            cells, at = _items(row), self.add(f"{key}.rows")
            if len(cells) != len(columns):
                raise row.report("this row does not fit its group")
            fields.update({f"{at}.{c}": _text(v) for c, v in zip(columns, cells, strict=True)})

    def additive(self, field: Field) -> str:
        """What a study fitted is kept whole, as JSON, with each finding's key for its name."""
        parts, findings = _entries(field), self.fields.names("findings")
        weights = {
            findings[each.check(match_name, name, findings, "finding")]: plain(each.value)
            for name, each in _entries(parts.get("weights")).items()
        }
        return json.dumps(
            {n: plain(part.value) for n, part in parts.items()} | {"weights": weights}
        )

    def step(self, key: str, field: Field) -> None:
        actions, findings = self.fields.listed("losses"), self.fields.listed("findings")
        if not isinstance(field.value, Mapping):
            self.fields[f"{key}.do"] = self.find(field, [*actions, *findings])
            return
        for result, then in _entries(field).items():
            if fold(result) == "test":
                self.fields[f"{key}.do"] = self.find(then, findings)
            else:
                self.step(self.add(f"{key}.then", result), then)
