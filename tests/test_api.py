"""The Python API is whole: listed, typed, documented, and free of the command line's words."""

import ast
import inspect
import re
from collections import Counter
from pathlib import Path
from typing import Any

import pytest

import deciban
import deciban.tables

SOURCE = Path(deciban.__file__).parent
PAGE = (Path(__file__).parent.parent / "docs" / "api.md").read_text("utf-8")
PUBLIC = {name: getattr(deciban, name) for name in dir(deciban) if not name.startswith("_")}


def public_functions():
    for name, value in PUBLIC.items():
        if inspect.isfunction(value):
            yield pytest.param(value, id=name)


def test_the_page_lists_the_public_names_and_no_others():
    spans = re.findall(r"`([^`]+)`", PAGE)
    assert set(PUBLIC) <= {word for span in spans for word in re.findall(r"\w+", span)}
    first_cells = re.findall(r"^\| (`.*?) \|", PAGE, re.MULTILINE)
    listed = {
        name
        for cell in first_cells
        for name in re.findall(r"(?:^|, )`([A-Z]\w+|\w+(?=[(`]))", cell)
    }
    assert listed - {"print"} <= set(PUBLIC)


@pytest.mark.parametrize("function", list(public_functions()))
def test_the_page_gives_no_argument_that_a_function_lacks(function):
    parameters = inspect.signature(function).parameters
    for written in re.findall(rf"`{function.__name__}\((.*?)\)`", PAGE):
        keywords = set(re.findall(r"(\w+)=", written))
        assert keywords <= {*parameters, *deciban.tables.Reading.__annotations__}


@pytest.mark.parametrize("function", list(public_functions()))
def test_arguments_have_real_types_and_are_named_in_the_docstring(function):
    parameters = inspect.signature(function).parameters
    assert [name for name, p in parameters.items() if p.annotation in (Any, object)] == []
    assert [name for name in parameters if name not in function.__doc__] == []


def test_nothing_below_a_skin_writes_a_flag():
    found = [
        f"{path.relative_to(SOURCE)}:{node.lineno}"
        for path in SOURCE.rglob("*.py")
        if path.relative_to(SOURCE).parts[0] != "cli"
        for node in ast.walk(ast.parse(path.read_text("utf-8")))
        if isinstance(node, ast.Constant) and re.search(r"(^|[\s`])--[a-z]{2}", str(node.value))
    ]
    assert found == []


def test_no_two_classes_share_a_name():
    names = Counter(
        name
        for path in SOURCE.rglob("*.py")
        for name in re.findall(r"^class ([A-Z]\w*)", path.read_text("utf-8"), re.MULTILINE)
    )
    assert [name for name, count in names.items() if count > 1] == []
