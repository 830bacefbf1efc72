"""What people write for a result: yes, no, or that they do not have one."""

from deciban.core.errors import DecibanError, quoted
from deciban.core.names import fold
from deciban.core.notation.numbers import SYMBOLS

YES = frozenset({"positive", "pos", "+", "+ve", "yes", "y", "true", "1", "1.0"})
NO = frozenset({"negative", "neg", "-", "-ve", "no", "n", "false", "0", "0.0"})
NOT_DONE = frozenset(
    {"notdone", "notperformed", "nottested", "untested", "pending", "awaited", "awaiting"}
)
NOT_KNOWN = NOT_DONE | {"notverified", "unverified", "unknown", "notknown", "missing"}


def letters_of(text: str) -> str:
    """As the words for no result are held."""
    return "".join(filter(str.isalpha, fold(text)))


def read_binary(value: object) -> bool | None:
    """True or False for a spelling of yes or no, else None."""
    text = fold(str(value)).translate(SYMBOLS)
    return True if text in YES else False if text in NO else None


def parse_binary(value: object) -> bool:
    answer = read_binary(value)
    if answer is None:
        raise DecibanError(
            f"{quoted(value)} is neither positive nor negative",
            hint="write positive or negative, yes or no, true or false, 1 or 0",
        )
    return answer
