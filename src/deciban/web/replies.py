"""What the page can ask of a view. Parts of the page travel as HTML, by their element's id."""

from concurrent.futures import Executor
from itertools import takewhile
from typing import TypeGuard
from urllib.parse import quote

import msgspec
from starlette.responses import Response

from deciban.report import Block, Document, Note, TextTable, room
from deciban.report.saving import FIGURE_SUFFIXES, REPORT_SUFFIXES, report_text
from deciban.web.drawing import image
from deciban.web.fields import Fields
from deciban.web.rendering import part
from deciban.web.views.base import Action, Download, File, View
from deciban.web.work import Work

MOST_ROWS, FIRST_ROWS, LAST_ROWS = 60, 15, 5


class Ask(msgspec.Struct, forbid_unknown_fields=True):
    fields: dict[str, str] = {}
    action: str = ""
    """Words, such as `remove findings n3`; for a file or a parcel, which one."""
    given: dict[str, str] = {}
    """The fields that come with the action."""
    figure: str = ""
    width: float | None = None
    """The pixels that the figure has."""


def as_json(content: object, status: int = 200) -> Response:
    return Response(msgspec.json.encode(content), status, media_type="application/json")


def form(view: View, ask: Ask) -> Response:
    fields = Fields(ask.fields) or view.start()
    focus = view.act(fields, Action(ask.action.split(), ask.given))
    return as_json({"fields": fields, "html": view.html(fields), "focus": focus})


def answer(view: View, ask: Ask) -> Response:
    fields = Fields(ask.fields)
    sliders = view.sliders(fields)
    if (document := view.document(fields)) is None:
        return as_json({"invitation": view.invitation(fields), "sliders": sliders})
    main = [block for block in document.blocks if block.rank == "main"]
    notes = [*takewhile(lambda block: isinstance(block, Note), main)]
    rest = [block for block in document.blocks if block.rank != "main"]
    groups = {"notes": notes, "lead": main[len(notes) :], "rest": rest}
    parts = {name: part("blocks", [*map(_shortened, blocks)]) for name, blocks in groups.items()}
    words = {"title": document.title, "sentence": document.sentence}
    return as_json({**words, "parts": parts, "sliders": sliders})


def figure(view: View, ask: Ask) -> Response:
    """What can wait: the advice, long tables, and the figure asked for or else the usual one."""
    fields = Fields(ask.fields)
    figures = {figure.kind: figure for figure in view.whole(fields).figures}
    kind = next((kind for kind in (ask.figure, *figures) if kind in figures), "")
    pinned = [figures[other] for other in view.pinned_figures if other in figures and other != kind]
    advice = view.advice(fields)
    parts = {
        "step": part("step", advice),
        "advice": part("advice", advice),
        "long": part("in_full", [*filter(_is_long, view.answered(fields).document.blocks)]),
        "choices": part("choices", list(figures.values())),
    }
    with room.within(ask.width):
        parts["figure"] = part("figures", [figures[kind]] if kind else [])
        parts["pinned"] = part("figures", pinned)
    return as_json({"kind": kind, "parts": parts})


def link(view: View, ask: Ask) -> Response:
    return as_json(view.link(Fields(ask.fields)))


def parcel(view: View, ask: Ask) -> Response:
    return as_json(view.parcel(Fields(ask.fields), ask.action))


def file(drawer: Executor, downloads: Work[File], view: View, ask: Ask) -> Response:
    """A file may take long to make, so the page asks again until it comes."""
    key = (view.name, ask.action, ask.figure, *ask.fields.items())
    made = downloads.result(key, _download(drawer, view, ask))
    downloads.drop(key)
    headers = {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(made.name, safe='')}"}
    return Response(made.content, headers=headers, media_type="application/octet-stream")


def _is_long(block: Block) -> TypeGuard[TextTable]:
    return isinstance(block, TextTable) and len(block.rows) > MOST_ROWS


def _shortened(block: Block) -> Block:
    if not _is_long(block):
        return block
    gap = [f"… {len(block.rows) - FIRST_ROWS - LAST_ROWS:,} more, listed at the end"]
    gap += [""] * (len(block.columns) - 1)
    return block._replace(rows=[*block.rows[:FIRST_ROWS], gap, *block.rows[-LAST_ROWS:]])


def _download(drawer: Executor, view: View, ask: Ask) -> Download:
    fields, suffix = Fields(ask.fields), ask.action
    if suffix in FIGURE_SUFFIXES:
        chosen = view.whole(fields).figure(ask.figure)
        return lambda _: File(f"{view.name}-{chosen.kind}{suffix}", image(drawer, chosen, suffix))
    if suffix in REPORT_SUFFIXES:
        report = _with_figures(view.whole(fields), ask.figure, *view.pinned_figures)
        return lambda _: File(f"{view.name}-report{suffix}", report_text(report, suffix))
    return view.download(fields, ask.action)


def _with_figures(document: Document, *kinds: str) -> Document:
    """A report has the figures that are on show, beside its usual ones."""
    figures = [f._replace(in_report=f.in_report or f.kind in kinds) for f in document.figures]
    return document._replace(figures=figures)
