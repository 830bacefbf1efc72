"""Every number of a case that can be varied, with the way to rewrite the case around it."""

import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from deciban.case.loading import read_model
from deciban.case.model.balance import CaseBalance
from deciban.case.model.schema import PARTS
from deciban.case.vary.scales import AMOUNT, CHANCE, COUNT, SCALES, Ends, Scale
from deciban.core.errors import DecibanError
from deciban.core.formatting import named
from deciban.core.names import fold
from deciban.core.notation import parse_count, parse_number
from deciban.core.scale import db_to_probability, softmax
from deciban.evidence.conditional import CONDITIONAL_KEYS, YES_NO
from deciban.evidence.cursor import usual_key
from deciban.evidence.kinds import FIGURE_KEYS
from deciban.evidence.kinds.measurement import split_distribution

Path = tuple[Any, ...]
Data = dict[str, Any]

_DECLARED = [
    part for key in (FIGURE_KEYS | CONDITIONAL_KEYS).values() for part in (key, *key.parts)
]
_SCALES = {key.name: SCALES[key.scale] for key in _DECLARED if key.scale}
"""By the key that a number stands under."""
_SCALES |= {"temper": CHANCE, "cost": AMOUNT, "losses": AMOUNT, "correlation": AMOUNT}

_SAID = {key.name: key.said for key in _DECLARED if key.said} | {"cost": "cost", "result": "result"}


class Dial(NamedTuple):
    path: Path
    scale: Scale
    value: float
    interval: Ends | None
    case_at: Callable[[float], Data]
    label: str = ""
    deviation: float = 0.0
    """Of a distribution whose centre this is. A centre has no true 0, so doubling means nothing."""

    def around(self, factor: float) -> Ends:
        """This many times less and more. For a centre, half a deviation stands for double."""
        if not self.deviation:
            return self.scale.times(self.value, factor)
        reach = self.deviation * math.log2(factor) / 2
        return self.value - reach, self.value + reach

    @property
    def owner(self) -> str | None:
        """The finding or event that it belongs to."""
        return self.path[1] if self.path[0] in PARTS else None

    @property
    def name(self) -> str:
        """Its keys, with rows counted from 1: `scan.sensitivity`."""
        keys = self.path[1:] if self.owner else self.path
        return self.label or ".".join(str(key + 1 if isinstance(key, int) else key) for key in keys)

    @property
    def said(self) -> str:
        """For a sentence: `the sensitivity of “scan”`."""
        match self.path:
            case ["prior"]:
                return "the prior"
            case ["losses", action, hypothesis]:
                return f"the loss of {named(action)} if {named(hypothesis)}"
            case [_, owner, key] | [_, owner, "match", key] if self.owner and key in _SAID:
                return f"the {_SAID[key]} of {named(owner)}"
            case [_, owner, *_, key, which] if self.owner and key in _SAID:
                return f"the {_SAID[key]} of {named(owner)} for {named(str(which))}"
        return named(self.name)


def dials(weighing: CaseBalance, *, derived_prior: bool = False) -> list[Dial]:
    """With `derived_prior`, a prior that follows from events can be overruled too."""
    case = weighing.as_written()
    for part in case.keys() & PARTS:
        case[part] = {name: _as_rates(keys) for name, keys in case[part].items()}
    found = [*_priors(weighing, case)]
    if derived_prior and not found and weighing.log_prior is not None:
        shares = [*map(CHANCE.write, softmax(weighing.log_prior).tolist())]
        found = [*_priors(weighing, case | {"prior": shares})]
    for key in ("temper", "losses"):
        found += _under(case, (key,), _SCALES[key]) if key in case else ()
    for part in sorted(case.keys() & PARTS):
        for name in case[part]:
            found += _of_finding(weighing, case, (part, name))
    for at in range(len(case.get("together", ()))):
        found += _of_group(weighing, case, ("together", at))
    return found


def _as_rates(keys: Data) -> Data:
    """Counts become the rates that they give, which are what one would vary."""
    keys = dict(keys)
    if counts := keys.pop("counts", None):
        n = {fold(cell): parse_count(count) for cell, count in counts.items()}
        keys["sensitivity"] = f"{n['tp']} of {n['tp'] + n['fn']}"
        keys["specificity"] = f"{n['tn']} of {n['tn'] + n['fp']}"
    return keys


def _priors(weighing: CaseBalance, case: Data) -> Iterator[Dial]:
    """Each hypothesis in turn, while the others keep their proportions."""
    if "prior" not in case:
        return
    names = weighing.model.own_hypotheses or weighing.model.hypotheses
    alone = CaseBalance.of_seen(read_model({"hypotheses": names, "prior": case["prior"]}), {})
    shares = list(alone.probability.values())
    case = case | {"prior": dict(zip(names, map(CHANCE.write, shares), strict=True))}
    paths = [("prior", name) for name in names]
    if len(names) > 2:
        yield from _shares(case, paths)
        return
    low, high = map(db_to_probability, alone.prior_interval_db or (0, 0))
    for dial in _shares(case, paths):
        if dial.path == paths[0]:
            yield dial._replace(path=("prior",), interval=(low, high) if low < high else None)


def _of_finding(weighing: CaseBalance, case: Data, place: Path) -> Iterator[Dial]:
    keys, item = _at(case, place), weighing.model.items.get(place[1])
    for key, value in keys.items():
        path = (*place, key)
        if key == "outcomes":
            for column in map(fold, next(iter(value.values()))):
                cells = [(o, h) for o, row in value.items() for h in row if fold(h) == column]
                yield from _shares(case, [(*path, *cell) for cell in cells])
        elif key == "table":
            yield from _of_table(case, path, keys.get("states") or YES_NO)
        elif key == "chance" and isinstance(value, Mapping) and _names_states(keys):
            yield from _shares(case, [(*path, state) for state in value])
        elif key == "distribution":
            for hypothesis in value:
                yield from _parameters(case, (*path, hypothesis))
        elif key == "result":
            if item and not item.evidence.outcomes and isinstance(value, str):
                yield from _under(case, path, COUNT if _counts_things(keys) else AMOUNT)
        else:
            yield from _under(case, path, _SCALES.get(key))


def _of_table(case: Data, path: Path, states: Sequence[str]) -> Iterator[Dial]:
    """A cell is named by its state and its row: `pain.yes if clot, old`."""
    for at, row in enumerate(_at(case, path)):
        start = len(row) - len(states)
        given = f" if {', '.join(row[:start])}" if start else ""
        for dial in _shares(case, [(*path, at, cell) for cell in range(start, len(row))]):
            yield dial._replace(label=f"{path[1]}.{states[dial.path[-1] - start]}{given}")


def _names_states(keys: Data) -> bool:
    """Whether an event's chances are shares of its own states, not one for each of a parent's."""
    own = {*map(fold, keys.get("states") or YES_NO)}
    return "given" not in keys and {*map(fold, keys["chance"])} == own


def _counts_things(keys: Data) -> bool:
    return bool(re.search("poisson|binomial", fold(str(keys.get("distribution")))))


def _of_group(weighing: CaseBalance, case: Data, place: Path) -> Iterator[Dial]:
    """A joint count is named by its findings, its results and its hypothesis."""
    group = {fold(key): value for key, value in _at(case, place).items()}
    members = group["findings"]
    for dial in _under(case, place, None):
        if fold(dial.path[2]) != "counts":
            yield dial._replace(label=".".join([" + ".join(members), *map(str, dial.path[2:])]))
        elif (column := dial.path[-1] - len(members)) >= 0:
            results = ", ".join(group["counts"][dial.path[-2]][: len(members)])
            names = weighing.model.hypotheses
            under = names[column] if column < len(names) else column + 1
            yield dial._replace(label=f"{' + '.join(members)}.{results}.{under}")


def _under(case: Data, path: Path, scale: Scale | None) -> Iterator[Dial]:
    """A dial for each number here. The first key on the way that has a scale gives it."""
    value = _at(case, path)
    if isinstance(value, Mapping):
        for key in value:
            yield from _under(case, (*path, key), scale or _SCALES.get(usual_key(key)))
    elif isinstance(value, list):
        for at in range(len(value) if scale else 0):
            yield from _under(case, (*path, at), scale)
    elif scale and (read := _read(scale, value)):
        yield Dial(path, scale, *read, lambda new: _put(case, path, scale.write(new)))


def _shares(case: Data, paths: Sequence[Path]) -> Iterator[Dial]:
    """Shares of one whole. As one moves, the others keep their proportions."""
    read = [_read(CHANCE, _at(case, path)) for path in paths]
    rest = max(1 - sum(each[0] for each in read if each), 0)
    values = [each[0] if each else rest for each in read]

    def case_at(moved: int, new: float) -> Data:
        others = sum(values[:moved] + values[moved + 1 :])
        changed = case
        for at, (path, value) in enumerate(zip(paths, values, strict=True)):
            share = (1 - new) * (value / others if others else 1 / (len(paths) - 1))
            changed = _put(changed, path, CHANCE.write(new if at == moved else share))
        return changed

    # Of two shares, one says it all.
    for at in [int(read[0] is None)] if len(paths) == 2 else range(len(paths)):
        if each := read[at]:
            yield Dial(paths[at], CHANCE, *each, partial(case_at, at))


def _parameters(case: Data, path: Path) -> Iterator[Dial]:
    family, arguments = split_distribution(_at(case, path))

    def case_at(name: str, scale: Scale, new: float) -> Data:
        values = (arguments | {name: scale.write(new)}).values()
        changed: Data = _put(case, path, f"{family}({'; '.join(values)})")
        return changed

    spreads = {"mean": arguments.get("sd", 0), "mu": arguments.get("sigma", 0)}
    for name, written in arguments.items():
        scale = {"n": COUNT, "p": CHANCE}.get(name, AMOUNT)
        dial = Dial((*path, name), scale, *scale.read(written), partial(case_at, name, scale))
        yield dial._replace(deviation=parse_number(spreads.get(name, 0)))


def _read(scale: Scale, written: object) -> tuple[float, Ends | None] | None:
    """None for what is no number, such as `rest` or the name of a result."""
    try:
        return scale.read(written)
    except DecibanError:
        return None


def _at(data: Any, path: Path) -> Any:
    for key in path:
        data = data[key]
    return data


def _put(data: Any, path: Path, value: str) -> Any:
    """A copy with one value changed, which shares all that is not on the way to it."""
    if not path:
        return value
    changed = data.copy()
    changed[path[0]] = _put(data[path[0]], path[1:], value)
    return changed
