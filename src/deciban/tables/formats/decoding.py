"""A text file's bytes as UTF-8, in the encoding that was named or that is detected once."""

import codecs

from deciban.core.errors import DecibanError
from deciban.core.files import detect_encoding
from deciban.tables.formats.signatures import refuse
from deciban.tables.inputs import ENCODING


class Decoder:
    """The detector sees a file's start or, if that is plain ASCII, the first lines that are not."""

    def __init__(self, given: str | None, head: bytes) -> None:
        self.encoding, self._is_given = given, given is not None
        self._has_strays = False
        self.notes: list[str] = []
        lines = head[: head.rfind(b"\n") + 1] or head  # or a letter might be cut in half
        if not given and (not lines.isascii() or b"\0" in lines):
            self._detect(lines)
        self.is_wide = b"\0" in "\n".encode(self.encoding or "ascii")
        """Whether a letter takes several bytes. Such a file is turned into UTF-8 beforehand."""

    def __call__(self, lines: bytes, first_line: int = 1) -> bytes:
        """`first_line` is 0 for lines whose place is not known."""
        if lines.isascii():
            return lines
        encoding = "utf-8" if self.is_wide else self.encoding or self._detect(lines)
        try:
            text = lines.decode(encoding)
        except UnicodeDecodeError as error:
            self._stray_byte(
                encoding, first_line and first_line + lines.count(b"\n", 0, error.start)
            )
            text = lines.decode(encoding, "replace")
        return text.replace("\n\ufeff", "\n").removeprefix("\ufeff").encode()  # as in joined files

    def _detect(self, data: bytes) -> str:
        try:
            found = codecs.lookup(detect_encoding(data)).name
        except DecibanError:
            refuse("binary data")
        self.encoding = "utf-8" if found == "ascii" else found
        if found == "cp1252":
            fix = "if letters look wrong, name another, such as " + ENCODING.mention("windows-1250")
            self.notes.append("Read the text as Windows-1252; " + fix + ".")
        elif found.startswith("utf-16"):
            self.notes.append(f"Read the text as {found.upper()}.")
        return self.encoding

    def _stray_byte(self, encoding: str, line: int) -> None:
        name = encoding.removesuffix("-sig")
        if not self._is_given:
            hint = "name its encoding, such as " + ENCODING.mention("windows-1250")
            hint += ", or add " + ENCODING.mention(name) + " to read past such bytes"
            raise DecibanError(f"a byte here is not {name} text", hint=hint, line=line)
        if line and not self._has_strays:
            self._has_strays = True
            self.notes.append(f"Read bytes that are not {name} as “�”, first on line {line}.")
