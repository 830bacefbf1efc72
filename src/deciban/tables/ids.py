"""Telling which columns hold ids, and of what, by their headings and the look of their values."""

import re
from collections.abc import Iterable, Sequence
from enum import IntEnum

ID_SHARE = 0.9
"""Of a column's values that differ, for it to be an id."""


class Holder(IntEnum):
    """What an id names, the widest first: one person has several accounts, devices and sessions."""

    PERSON = 1
    ACCOUNT = 2
    DEVICE = 3
    SESSION = 4
    UNSAID = 5
    """A bare `id`, which may only number the rows."""


_PLAIN = "customer|patient|subject|person|participant|respondent|borrower|user|visitor|member"
"""Nouns that head a column of ids by themselves. `loan` alone is more often an amount."""
_PEOPLE = (
    f"{_PLAIN}|cust|pat|subj|usubj|applicant|obligor|employee|student|subscriber|donor"
    "|individual|household|family|animal"
)
_ACCOUNTS = "client|account|acct|loan|contract|policy|application|case"
_ID = "(pseudo |unique |hashed |anonymous )?(id|uu?id|guid|key)"
_NUMBER = "no|nr|nbr|num|number|ref"
_HEADINGS = {
    Holder.PERSON: (
        f"(.* )?({_PEOPLE}) ?({_ID}|{_NUMBER})( hash(ed)?)?|id ?({_PEOPLE})"
        f"|({_PLAIN})( ?(name|code))?|mrn|e ?mail"
    ),
    Holder.ACCOUNT: (
        f"(.* )?({_ACCOUNTS}) ?({_ID}|{_NUMBER})|id ?({_ACCOUNTS})|client( ?(name|code))?"
    ),
    Holder.DEVICE: f"(.* )?(device|cookie|unit|anonymous|anon|distinct) ?{_ID}",
    Holder.SESSION: f"(.* )?session ?{_ID}",  # a session's number counts one person's visits
    Holder.UNSAID: "id|uu?id|guid",
}
_ANY_ID = {"id", "uid", "uuid", "guid", "rowname", "rownames"}
_CODE = re.compile(r"(?!-?\d*\.\d|\d{4}-\d\d-\d\d).{1,64}")


def words_of(heading: str) -> list[str]:
    """`userId`, `user_id` and `User ID` alike."""
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading).casefold())


def holder_of(column: str) -> Holder | None:
    """Whose id a heading promises. None for `branch_id`, which may well be a category."""
    words = " ".join(words_of(column))
    return next((holder for holder, form in _HEADINGS.items() if re.fullmatch(form, words)), None)


def widest_id(columns: Iterable[str]) -> str | None:
    """The column most likely to gather all the rows of one person."""
    holders = {column: holder for column in columns if (holder := holder_of(column))}
    return min(holders, key=holders.__getitem__, default=None)


def names_subject(column: str) -> bool:
    """As `customer_id`, `Patient` and `id` do. Several people may share a device."""
    return holder_of(column) in (Holder.PERSON, Holder.ACCOUNT, Holder.UNSAID)


def names_id(column: str) -> bool:
    """An id of anything at all."""
    return not _ANY_ID.isdisjoint(words_of(column)) or holder_of(column) is not None


def looks_like_ids(levels: Sequence[str | None]) -> bool:
    """Whether some values, from the first rows, are whole numbers or short codes."""
    return len(levels) > 2 and all(_CODE.fullmatch(level) for level in levels if level)
