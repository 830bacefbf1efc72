"""Which of a table's columns give results, and which gives each row's prior."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from deciban.case.inputs import PRIOR
from deciban.case.model.checked import CaseModel
from deciban.core.errors import quoted
from deciban.core.names import find_name, fold, list_names, nearest_name
from deciban.tables import Table

MISSPELT = 0.8
"""How like a finding's name a heading must be to be taken for a slip."""
_LIKE_PRIOR = re.compile("(prior|pretest|prevalence)s?(prob|probability|chance|risk|odds)?")


class Headings(NamedTuple):
    results: Mapping[str, str]
    """Each column, by its finding."""
    prior: str | None
    others: Sequence[str]
    waiting: Sequence[str]
    """Findings with no column, and no result in the case."""

    @property
    def used(self) -> list[str]:
        return [*self.results.values(), *([self.prior] if self.prior else [])]


def read_headings(model: CaseModel, table: Table, *, strict: bool) -> Headings:
    """Other columns, such as an id, are refused if one looks like a misnamed finding.

    A `strict` caller cannot say what was ignored, so there any could be, while a finding waits.
    """
    results: dict[str, str] = {}
    prior, others = None, []
    for heading in table.columns:
        name = find_name(heading, model.items)
        is_prior = name is None and fold(heading) == PRIOR.name and not model.aim.court
        if name in results or (is_prior and prior):
            raise table.error("two columns have this name", "keep one", name or heading)
        if name:
            results[name] = heading
        elif is_prior:
            prior = heading
        else:
            others.append(heading)
    absent = [
        item
        for item in model.items.values()
        if item.name not in results and item.evidence.takes_result and not item.omitted
    ]
    waiting = [item.name for item in absent if not (item.observation or item.is_event)]
    for heading in others:
        near = nearest_name(heading, [item.name for item in absent], 0.6 if strict else MISSPELT)
        if not (strict or near):
            near = _meant(heading, waiting, lacks_prior=not (prior or model.aim.court))
        if near or (strict and waiting):
            hint = f"rename it to {near or list_names(waiting, word='or')}, or drop it"
            raise table.error(f"the column {quoted(heading)} names no finding", hint)
    if not results and not prior:
        raise table.error("no column names a finding", f"use {list_names(model.items)}")
    return Headings(results, prior, others, waiting)


def _meant(heading: str, waiting: Sequence[str], *, lacks_prior: bool) -> str | None:
    """What a longer heading, such as `Wells score` or `Prior (%)`, may stand for."""
    if lacks_prior and _LIKE_PRIOR.fullmatch(re.sub("[^a-z]", "", heading.lower())):
        return PRIOR.name
    named = (name for name in waiting if len(_words(name).strip()) > 1)
    return next((name for name in named if _words(name) in _words(heading)), None)


def _words(text: str) -> str:
    return " ".join(["", *re.findall(r"[^\W_]+", text.casefold()), ""])
