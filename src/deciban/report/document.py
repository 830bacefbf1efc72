"""The one description of a result, from which every kind of output is rendered."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Literal, NamedTuple

from deciban.core.errors import DecibanError, located
from deciban.core.names import match_name
from deciban.core.words import Speller, spell
from deciban.report.inputs import FIGURE

_NUMERIC = re.compile(r"[-+<>]?(?:[0-9∞]|over |under |at least |at most |undefined)")

Rank = Literal["main", "advice", "background", "detail"]
"""How soon a reader needs a block. The page has fuller advice of its own, and folds detail."""


class Note(NamedTuple):
    """A paragraph of plain text, under a heading if it has one."""

    text: str
    title: str = ""
    rank: Rank = "main"

    def spelled(self, speller: Speller) -> "Note":
        return self._replace(text=spell(self.text, speller))


class TextTable(NamedTuple):
    """Rows of text that is already formatted, with a note below."""

    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str = ""
    rank: Rank = "main"

    @classmethod
    def of(
        cls, title: str, columns: Mapping[str, Sequence[str]], note: str = "", rank: Rank = "main"
    ) -> "TextTable":
        """From columns by heading, leaving out any that are empty."""
        kept = {heading: cells for heading, cells in columns.items() if any(cells)}
        return cls(title, list(kept), list(zip(*kept.values(), strict=True)), note, rank)

    def spelled(self, speller: Speller) -> "TextTable":
        return self._replace(note=spell(self.note, speller))

    def numeric(self) -> list[bool]:
        """Which columns hold only numbers, and so align right. The first holds the labels."""
        return [
            index > 0 and all(_NUMERIC.match(row[index] or "0") for row in self.rows)
            for index in range(len(self.columns))
        ]


class Figure(NamedTuple):
    """A picture, drawn only when asked for."""

    kind: str
    """The name by which it is asked for."""
    title: str
    description: str
    """What it shows, in words that stand without it."""
    draw: Callable[[], str]
    """Gives SVG, from `report.charts` or `report.sketch`."""
    in_report: bool = True
    under: int | None = None
    """The place of the block that it follows in a report, if it belongs to one."""


Block = Note | TextTable


class Appendix(NamedTuple):
    """What a saved report ends with: blocks, then text that must be kept exactly."""

    blocks: Sequence[Block]
    listing: str

    def spelled(self, speller: Speller) -> "Appendix":
        return self._replace(blocks=[block.spelled(speller) for block in self.blocks])


class Document(NamedTuple):
    """The answer in one sentence, then the working, then the figures."""

    title: str
    sentence: str
    blocks: Sequence[Block] = ()
    figures: Sequence[Figure] = ()
    appendix: Callable[[], Appendix] | None = None
    """Built only when a report is saved."""

    def spelled(self, speller: Speller) -> "Document":
        """With the inputs that it mentions named as one interface names them."""
        blocks = [block.spelled(speller) for block in self.blocks]
        build = self.appendix
        appendix = None if build is None else lambda: build().spelled(speller)
        sentence = spell(self.sentence, speller)
        return self._replace(sentence=sentence, blocks=blocks, appendix=appendix)

    def figure(self, kind: str | None = None) -> Figure:
        """The figure of this kind, or the first."""
        if not self.figures:
            raise DecibanError("this result has no figure to draw")
        by_kind = {figure.kind: figure for figure in self.figures}
        with located(field=FIGURE.mention()):
            chosen = match_name(kind or self.figures[0].kind, by_kind, "figure for this result")
        return by_kind[chosen]
