"""What every result can do, given its data and its description."""

from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any

from deciban.errors import DecibanError
from deciban.files import PathLike, json_text, jsonable, write_file
from deciban.report.document import Document

REPORT_SUFFIXES = (".html", ".htm", ".md")
FIGURE_SUFFIXES = (".svg", ".png", ".pdf")


def suffix_of(path: PathLike, allowed: tuple[str, ...]) -> str:
    suffix = Path(path).suffix.lower()
    if suffix not in allowed:
        raise DecibanError(
            "cannot tell what kind of file to write",
            hint=f"end its name in {' or '.join(allowed)}",
            file=path,
        )
    return suffix


class Result(ABC):
    """An answer that can be printed, saved, drawn and shown in a notebook."""

    @abstractmethod
    def data(self) -> dict[str, Any]:
        """The figures, in plain containers. Floats may be infinite or NaN."""

    @abstractmethod
    def describe(self) -> Document:
        """The answer in words, tables and figures."""

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints: infinities are text, such as `"Infinity"`, and NaN is None."""
        plain: dict[str, Any] = jsonable(self.data())
        return plain

    def to_json(self) -> str:
        return json_text(self.data())

    def to_markdown(self) -> str:
        from deciban.report.markdown import to_markdown

        return to_markdown(self.describe())

    def to_html(self) -> str:
        """A self-contained page, with the figures."""
        from deciban.report.html import to_page

        return to_page(self.describe())

    def to_svg(self, figure: str | None = None) -> str:
        from deciban.report.images import to_svg

        return to_svg(self.describe().figure(figure))

    def save_report(self, path: PathLike) -> None:
        """Write `.html` or `.md`."""
        is_markdown = suffix_of(path, REPORT_SUFFIXES) == ".md"
        write_file(path, self.to_markdown() if is_markdown else self.to_html())

    def save_figure(self, path: PathLike, figure: str | None = None) -> None:
        """Write `.svg`, `.png` or `.pdf`."""
        from deciban.report.images import to_image

        suffix = suffix_of(path, FIGURE_SUFFIXES)
        write_file(path, to_image(self.describe().figure(figure), suffix))

    def __str__(self) -> str:
        from deciban.report.terminal import to_text

        return to_text(self.describe())

    def _repr_html_(self) -> str:
        from deciban.report.html import to_notebook

        return to_notebook(self.describe())
