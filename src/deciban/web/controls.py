"""The parts of a form. A control shows one declared input, and gives its value as it was typed.

`templates/parts.html` draws each part with the macro that has the name of its class.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal

from deciban.core.errors import DecibanError, Problem
from deciban.core.inputs import Input
from deciban.web.fields import NO_VALUE, Fields


class FormPart:
    @property
    def widget(self) -> str:
        return type(self).__name__


@dataclass(frozen=True)
class Control(FormPart):
    """Its field has the name of its input."""

    input: Input[Any]
    _: KW_ONLY
    help: str | None = None
    """In place of the input's own."""
    required: bool = False
    steers: bool = False
    """Whether it only steers the page, and so gives no keyword."""

    @property
    def name(self) -> str:
        return self.input.name

    @property
    def caption(self) -> str:
        return self.input.help if self.help is None else self.help

    def value(self, fields: Fields) -> Any:
        """What Python takes under this name. Anything false means that it was left blank."""
        return fields.given(self.name)

    def shown(self, fields: Fields) -> str:
        """Its value for a report."""
        return str(self.value(fields))


@dataclass(frozen=True)
class TextBox(Control):
    example: str = ""
    wide: bool = False


class Lines(Control):
    """Text of several lines."""


@dataclass(frozen=True)
class Slider(Control):
    """Any value can be typed, and the slider types one of `stops`."""

    stops: Sequence[str]


class Switch(Control):
    def value(self, fields: Fields) -> bool:
        return bool(fields[self.name])

    def shown(self, fields: Fields) -> str:
        return "yes"


@dataclass(frozen=True)
class Choice(Control):
    """A value that is not on offer counts as blank, so what is used is always what is shown."""

    options: Sequence[str] | Mapping[str, str]
    """Values, or values with their labels."""
    blank: str = ""
    """What choosing none is called. Without it, the first option stands for none."""
    wide: bool = False

    @property
    def labels(self) -> Mapping[str, str]:
        options = self.options
        labels = options if isinstance(options, Mapping) else {name: name for name in options}
        return {"": self.blank, **labels} if self.blank else labels

    def value(self, fields: Fields) -> str:
        return fields[self.name] if fields[self.name] in self.labels else next(iter(self.labels))

    def shown(self, fields: Fields) -> str:
        return self.labels[self.value(fields)]


class Segments(Choice):
    """With every option in sight."""


@dataclass(frozen=True)
class Ticks(Control):
    """Some of a table's columns. Each has the field `NAME.COLUMN`, which outlasts the table."""

    columns: Sequence[str]

    def value(self, fields: Fields) -> list[str]:
        return [column for column in self.columns if fields[f"{self.name}.{column}"]]

    def shown(self, fields: Fields) -> str:
        return ", ".join(self.value(fields))


@dataclass(frozen=True)
class EachColumn(Control):
    """A value for any of a table's columns, or of some other names: typed, or one of `options`."""

    columns: Sequence[str]
    options: Mapping[str, str] | None = None
    example: str = ""

    def value(self, fields: Fields) -> dict[str, str]:
        typed = {column: fields.given(f"{self.name}.{column}") for column in self.columns}
        offered = self.options or typed.values()
        return {column: text for column, text in typed.items() if text and text in offered}

    def shown(self, fields: Fields) -> str:
        return "; ".join(f"{column}: {text}" for column, text in self.value(fields).items())


@dataclass(frozen=True)
class Section(FormPart):
    title: str
    parts: Sequence[FormPart]
    help: str = ""


class Fold(Section):
    """It stays folded until one of its controls is used, unless it holds what is always given."""

    def is_used(self, fields: Fields) -> bool:
        given = filled(self.parts, fields)
        return bool(given) and not any(control.required for control in given)


class FourCells(Section):
    """Its controls are the four cells of a test's table."""


@dataclass(frozen=True)
class Chooser(FormPart):
    """Takes a file, by a button or by a drop."""

    name: str
    noun: str
    """Such as `a table`."""
    accept: str
    help: str
    chosen: str = ""
    """What it holds now."""


@dataclass(frozen=True)
class Picture(FormPart):
    """The top of a table."""

    caption: str
    columns: Sequence[str]
    rows: Sequence[Sequence[str]]


class Notation(FormPart):
    """The ways to write a number."""


@dataclass(frozen=True)
class Button(FormPart):
    label: str
    does: Literal["action", "save", "download", "send"]
    """To download or to send needs an answer that is up to date; to save does not."""
    what: str
    """The action's words, or the name of the file or the parcel."""
    style: Literal["", "primary", "quiet"] = ""


@dataclass(frozen=True)
class Toolbar(FormPart):
    buttons: Sequence[Button]


def own_input(name: str, label: str, help: str = "") -> Input[str]:
    """One that only the page has."""
    return Input(name, label, help, str)


def controls(parts: Iterable[FormPart]) -> Iterator[Control]:
    for part in parts:
        if isinstance(part, Section):
            yield from controls(part.parts)
        elif isinstance(part, Control):
            yield part


def filled(parts: Iterable[FormPart], fields: Fields) -> list[Control]:
    return [control for control in controls(parts) if control.value(fields)]


def values(parts: Sequence[FormPart], fields: Fields) -> dict[str, Any]:
    """The keywords that these parts give. A field that is not among them has no effect."""
    given = {control.name: control.value(fields) for control in filled(parts, fields)}
    if blank := [c.name for c in controls(parts) if c.required and c.name not in given]:
        raise DecibanError.of(Problem(NO_VALUE, field=name) for name in blank)
    return {c.name: given[c.name] for c in controls(parts) if c.name in given and not c.steers}
