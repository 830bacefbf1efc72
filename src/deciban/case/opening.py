"""Opening a case: from a file, its text or a mapping, in its own format or as a network."""

from collections.abc import Mapping
from dataclasses import replace

from deciban.case.case import Case, CaseData
from deciban.case.loading import read_model
from deciban.case.network.formats import format_of
from deciban.core.errors import DecibanError, located
from deciban.core.files import PathLike, decode, read_bytes
from deciban.evidence.written import MAX_BYTES, parse_text


def load_case(source: PathLike | CaseData, *, ask: str | None = None) -> Case:
    """A case from a file, or from a mapping of the same shape.

    Args:
        source: a YAML or JSON case; a BIF, Hugin or GeNIe network; or a mapping.
        ask: the event or variable that is the question. A network needs one.
    """
    if isinstance(source, Mapping):
        return Case.of(read_model(source, ask=ask))
    return parse_case(read_bytes(source, MAX_BYTES), str(source), ask=ask)


def parse_case(text: str | bytes, name: str | None = None, *, ask: str | None = None) -> Case:
    """As `load_case`, from the `text` of a file. `name` stands for the file, and `ask` asks."""
    with located(file=name):
        if len(text) > MAX_BYTES:
            raise DecibanError(f"the case is over the limit of {MAX_BYTES // 2**20} MB")
        text = decode(text) if isinstance(text, bytes) else text
        if kind := format_of(text, name):
            from deciban.case.exchange import network_model

            return Case.of(replace(network_model(text, kind, ask), file=name))
        return Case.of(read_model(*parse_text(text), ask, name))
