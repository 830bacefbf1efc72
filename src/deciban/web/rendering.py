"""Templates, and the parts of the page that show a result."""

import re
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from deciban.core.errors import Problem
from deciban.core.formatting import named
from deciban.core.words import Mention, mentions
from deciban.report import Figure
from deciban.report.html import blocks_html, figure_html
from deciban.tables.inputs import KINDS
from deciban.web.fields import NO_VALUE

KIND_LABELS = {
    "": "Automatic",
    "number": "Number",
    "number-point": "Number: 1,234.5",
    "number-comma": "Number: 1.234,5",
    "date": "Date",
    "date-dmy": "Date: day first",
    "date-mdy": "Date: month first",
    "category": "Category or code",
}
_FIGURE_LABELS = {
    "line": "Step by step",
    "prior": "Any prior",
    "orders": "Any order",
    "worth": "Worth of results",
    "predictive": "By prevalence",
    "roc": "ROC curve",
    "sroc": "Summary ROC",
}


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("deciban.web"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.globals.update(blocks_html=blocks_html, figure_html=figure_html)
    environment.filters["figure_label"] = _figure_label
    return environment


def render(template: str, **context: Any) -> str:
    return _environment().get_template(template).render(context)


def part(name: str, *arguments: Any) -> str:
    """One macro of `answer.html`."""
    return str(getattr(_environment().get_template("answer.html").module, name)(*arguments))


def _figure_label(figure: Figure) -> str:
    return _FIGURE_LABELS.get(figure.kind) or _capitalised(figure.kind)


def _capitalised(text: str) -> str:
    """Unless it starts with something that is not a plain word, such as a user's `pH`."""
    return text[0].upper() + text[1:] if re.match(r"[a-z]+\b", text) else text


def as_label(mention: Mention) -> str:
    label, (column, _, kind) = named(mention.label), mention.value.rpartition("=")
    if mention.name == KINDS.name:  # the page has a menu for each column
        choice = kind and KIND_LABELS.get(kind)
        return f"{label} (for {column}, {named(choice)})" if choice else label
    return f"{label} (such as {mention.value})" if mention.value else label


def problem_data(problem: Problem) -> dict[str, Any]:
    """A mistake for the page, which shows it beside `field` if the form has one of that name."""
    inputs = [*mentions(problem.field), *mentions(problem.hint)]
    field = inputs[0].name if inputs else problem.field or ""
    column = problem.field if problem.file and not mentions(problem.field) else None
    problem = problem.spelled(as_label)
    what, hint = problem.what, problem.hint or ""
    place = (problem.file, problem.line and f"line {problem.line}", column)
    where = ", ".join(str(part) for part in place if part)
    text = f"{where}: {what}" if where else _capitalised(what)
    text = " ".join(_finished(part) for part in (text, _capitalised(hint)) if part)
    return {"field": field, "text": text, "blank": what == NO_VALUE, "in_file": bool(problem.file)}


def _finished(sentence: str) -> str:
    return sentence if sentence[-1] in ".?" else sentence + "."
