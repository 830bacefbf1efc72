"""The end of a report: every input as it was written, so that another can rebuild the result."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from deciban import __version__
from deciban.case.model.balance import CaseBalance
from deciban.case.model.schema import PARTS
from deciban.core.names import find_name, list_names
from deciban.core.words import Words
from deciban.evidence.written import case_text
from deciban.report import Block, Document, Note, TextTable
from deciban.report.document import Appendix

_APART = ("result", "cite", "studied_in")
_TOLD_ELSEWHERE = (*PARTS, "losses", "question", "$schema")


def with_record(document: Document, weighing: CaseBalance, *settings: Words) -> Document:
    """`settings` are what the result needs that a case cannot hold."""
    return document._replace(appendix=partial(_appendix, weighing, settings))


def _appendix(weighing: CaseBalance, settings: Sequence[Words]) -> Appendix:
    written = weighing.as_written()
    rebuild: str = (
        f"Made with deciban {__version__}. The text below is the whole case, with its results. "
        "Saved as a case file, it gives the same figures"
    )
    rebuild += " with " + Words.joined(", ", settings) + "." if settings else "."
    tables = [_inputs(written), _losses(written, weighing.model.hypotheses)]
    blocks: list[Block] = [
        *(table for table in tables if table.rows),
        Note(rebuild, "To rebuild this result"),
    ]
    return Appendix(blocks, case_text(written, f"deciban {__version__}"))


def _inputs(written: Mapping[str, Any]) -> TextTable:
    entries = {
        (key, ""): {"": value} for key, value in written.items() if key not in _TOLD_ELSEWHERE
    }
    for part in PARTS:
        entries |= {(name, part): keys or {} for name, keys in written.get(part, {}).items()}
    columns = {
        "Input": [name for name, _ in entries],
        "As written": [
            _text({key: value for key, value in keys.items() if key not in _APART}, "; ")
            for keys in entries.values()
        ],
    }
    for heading, key in zip(("Result", "Source", "Studied in"), _APART, strict=True):
        columns[heading] = [_text(keys.get(key)) for keys in entries.values()]
    uncited = [name for (name, part), keys in entries.items() if part and not keys.get("cite")]
    note = f"No source is given for {list_names(uncited)}." if uncited else ""
    return TextTable.of("Every input", columns, note)


def _losses(written: Mapping[str, Any], hypotheses: Sequence[str]) -> TextTable:
    rows = []
    for action, losses in written.get("losses", {}).items():
        by_name = {find_name(name.strip(), hypotheses): loss for name, loss in losses.items()}
        rows.append([action, *(_text(by_name.get(name)) for name in hypotheses)])
    return TextTable("The losses", ["Action", *(f"If {name}" for name in hypotheses)], rows)


def _text(value: Any, separator: str = ", ") -> str:
    def inner(each: Any) -> str:
        return f"({_text(each)})" if isinstance(each, Mapping | list) else _text(each)

    if isinstance(value, Mapping):
        return separator.join(
            f"{key}: {inner(each)}" if key else _text(each) for key, each in value.items()
        )
    if isinstance(value, list):
        return separator.join(map(inner, value))
    return "" if value is None else str(value)
