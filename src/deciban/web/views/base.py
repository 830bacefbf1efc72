"""What a view is: a form, and the one result that its fields ask for."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, ClassVar, NamedTuple

from deciban.core.errors import DecibanError
from deciban.core.progress import Progress
from deciban.report import Document, Result, TextTable
from deciban.web import controls
from deciban.web.controls import FormPart
from deciban.web.data.uploads import Uploads
from deciban.web.fields import Fields
from deciban.web.rendering import as_label, render

MOST_REMEMBERED = 4


class File(NamedTuple):
    name: str
    content: str | bytes


Download = Callable[[Progress], File]


class Parcel(NamedTuple):
    """Fields for another view to receive."""

    view: str
    fields: Mapping[str, str]


class Action(NamedTuple):
    """What a button, a link, a file or another view asks of a form."""

    words: Sequence[str]
    """Such as `remove findings n3`."""
    given: Mapping[str, str] = {}
    """The fields that come with it."""


@dataclass
class Answer:
    result: Result
    document: Document
    advice: Document | None = None


class View(ABC):
    """It keeps nothing of a user's between requests, but for uploads and the last few results,
    which spare a figure the work of its answer."""

    name: ClassVar[str]
    label: ClassVar[str]
    purpose: ClassVar[str]
    template: ClassVar[str] = "form.html"
    challenge: ClassVar[str] = "What do you think?"
    """Stands in for the answer while a teacher hides it."""
    pinned_figures: ClassVar[Sequence[str]] = ()
    """Figures that are always shown, below the chosen one."""
    has_link: ClassVar[bool] = True
    has_weights: ClassVar[bool] = True
    """Whether its answers speak of decibans, which the page then explains."""

    def __init__(self, uploads: Uploads) -> None:
        self.uploads = uploads
        self._remembered = lru_cache(MOST_REMEMBERED)(self._answer)

    def start(self) -> Fields:
        """The form as it first opens."""
        return Fields()

    @abstractmethod
    def form(self, fields: Fields) -> Sequence[FormPart]:
        """The parts that these fields call for."""

    @abstractmethod
    def solve(self, fields: Fields) -> Result | None:
        """None while there is nothing to work from."""

    def act(self, fields: Fields, action: Action) -> str | None:
        """Change the fields. Gives the field that should then have the focus."""
        if action.words == ["link"]:
            fields.clear()
        fields.update(action.given)
        return None

    def context(self, fields: Fields) -> dict[str, Any]:
        """What its template needs, beside the fields."""
        return {"parts": self.form(fields)}

    def invitation(self, fields: Fields) -> str:
        """What to do first, while there is no result."""
        return ""

    def advise(self, result: Any, fields: Fields) -> Document | None:
        """What to do about a result. It may be slow, so the page asks for it after the answer."""
        return None

    def sliders(self, fields: Fields) -> dict[str, int]:
        """The stop of each slider that is nearest to its field's value."""
        return {}

    def download(self, fields: Fields, name: str) -> Download:
        """What makes one of its own files."""
        raise DecibanError("there is no such file to download")

    def parcel(self, fields: Fields, name: str) -> Parcel:
        raise DecibanError("there is no such thing to send")

    def link(self, fields: Fields) -> Mapping[str, str]:
        """The fields that make this page again."""
        return {name: text for name, text in fields.items() if text}

    def entered(self, fields: Fields) -> list[tuple[str, str]]:
        """The label and value of each input that was given."""
        given = controls.filled(self.form(fields), fields)
        return [(control.input.label, control.shown(fields)) for control in given]

    def warm(self) -> None:
        """Load what the first request will need."""
        fields = self.start()
        self.html(fields)
        self.document(fields)

    def close(self) -> None:
        self._remembered.cache_clear()

    def html(self, fields: Fields) -> str:
        return render(self.template, fields=fields, **self.context(fields))

    def values(self, fields: Fields) -> dict[str, Any]:
        return controls.values(self.form(fields), fields)

    def document(self, fields: Fields) -> Document | None:
        answer = self._remembered(tuple(fields.items()))
        return answer.document if answer else None

    def result(self, fields: Fields) -> Any:
        return self.answered(fields).result

    def advice(self, fields: Fields) -> Document | None:
        answer = self.answered(fields)
        if answer.advice is None and (advice := self.advise(answer.result, fields)):
            answer.advice = advice.spelled(as_label)
        return answer.advice

    def whole(self, fields: Fields) -> Document:
        """All that the page shows: the answer, the advice and what was entered."""
        document = self.answered(fields).document
        if advice := self.advice(fields):
            document = document._replace(
                sentence=f"{document.sentence} {advice.sentence}".strip(),
                blocks=[*document.blocks, *advice.blocks],
                figures=[*advice.figures, *document.figures],
            )
        if entered := self.entered(fields):
            table = TextTable("What was entered", ["Input", "Value"], entered)
            document = document._replace(blocks=[*document.blocks, table])
        return document

    def answered(self, fields: Fields) -> Answer:
        if answer := self._remembered(tuple(fields.items())):
            return answer
        raise DecibanError("there is no answer yet")

    def _answer(self, items: tuple[tuple[str, str], ...]) -> Answer | None:
        if (result := self.solve(Fields(items))) is None:
            return None
        document = result.describe().spelled(as_label)
        blocks = [block for block in document.blocks if block.rank != "advice"]
        return Answer(result, document._replace(blocks=blocks))
