"""A document in a terminal. Every string goes in as `Text`, so none is read as markup."""

import io

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from deciban.core.formatting import printable
from deciban.report.document import Document, TextTable

MAX_ROWS = 200
PLAIN_WIDTH = 100


def show(document: Document, console: Console | None = None) -> None:
    if console is None:
        console = Console()
        console.width = min(console.width, 120) if console.is_terminal else PLAIN_WIDTH
    console.print(_text(document.sentence, "bold"), soft_wrap=not console.is_terminal)
    for block in document.blocks:
        console.print()
        if block.title:
            console.print(_text(block.title, "bold"))
        if isinstance(block, TextTable):
            for panel in _panels(block, console.width):
                console.print(_table(panel, console.width))
            if block.note:
                console.print(_text(block.note, "dim"))
        else:
            console.print(_text(block.text))


def to_text(document: Document) -> str:
    buffer = io.StringIO()
    plain = Console(file=buffer, width=PLAIN_WIDTH, force_terminal=False, force_jupyter=False)
    show(document, plain)
    return "\n".join(line.rstrip() for line in buffer.getvalue().splitlines())


def _text(text: str, style: str = "") -> Text:
    return Text(printable(text), style)


def _panels(table: TextTable, width: int) -> list[TextTable]:
    """A table with more numbers than fit across, as several that each repeat the labels."""
    shown, numeric = table.rows[:MAX_ROWS], table.numeric()
    widths = [
        _width_of(heading, max((len(row[at]) for row in shown), default=0), numeric[at]) + 2
        for at, heading in enumerate(table.columns)
    ]
    panels = [[0]]
    for at in range(1, len(widths)):
        if len(panels[-1]) > 1 and sum(widths[i] for i in panels[-1]) + widths[at] > width + 2:
            panels.append([0])
        panels[-1].append(at)
    if len(panels) == 1:
        return [table]
    return [
        TextTable(
            "", [table.columns[at] for at in kept], [[r[at] for at in kept] for r in table.rows]
        )
        for kept in panels
    ]


def _width_of(heading: str, cell: int, is_numeric: bool) -> int:
    """Where room is short, headings and words wrap before any number does."""
    word = min(max(map(len, heading.split()), default=0), 12)
    return max(cell, word, min(len(heading), 9)) if is_numeric else min(max(cell, word), 9)


def _table(table: TextTable, width: int) -> Table:
    rows = [[*map(_text, row)] for row in table.rows[: MAX_ROWS + 1]]
    if len(table.rows) > MAX_ROWS:
        skipped = _text(f"… {len(table.rows) - MAX_ROWS:,} more in a report")
        gap = [skipped, *(Text() for _ in table.columns[1:])]
        rows[MAX_ROWS - 5 :] = [gap, *([*map(_text, row)] for row in table.rows[-5:])]
    widest = [
        max((row[at].cell_len for row in rows), default=0) for at in range(len(table.columns))
    ]
    is_tight = sum(max(w, len(h)) + 2 for w, h in zip(widest, table.columns, strict=True)) > width
    grid = Table(box=box.SIMPLE_HEAD, show_edge=False, padding=(0, 0, 0, 1), pad_edge=False)
    for heading, numeric, cell in zip(table.columns, table.numeric(), widest, strict=True):
        grid.add_column(
            _text(heading),
            justify="right" if numeric else "left",
            overflow="fold",
            width=_width_of(heading, cell, numeric) if numeric and is_tight else None,
        )
    for row in rows:
        grid.add_row(*row)
    return grid
