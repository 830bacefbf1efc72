"""What one cell holds: nothing, a number, a date or the name of a level."""

import datetime as dt
import re
import unicodedata
from decimal import Decimal

import numpy as np

from deciban.core.notation.censored import SIGN

SPREADSHEET_ERRORS = ("#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!", "#n/a")
MISSING_WORDS = frozenset(
    ("na", "n/a", "n.a.", "nan", "null", "nat", "<na>", "\\n", ".", "?", *SPREADSHEET_ERRORS)
)
# Among labels these may be results ("-" is negative); among numbers they cannot be.
MISSING_AMONG_NUMBERS = MISSING_WORDS.union(
    ("", "-", "--", "–", "—", "none", "missing", "pending", "awaited", "not done", "not tested")
)
SHOWN_AS = {chr(n): f"\\x{n:02x}" for n in (*range(32), *range(127, 160)) if chr(n) not in "\t\n"}

CURRENCY = "[$€£¥₹]"
UNIT = r"(?: ?%| [A-Za-zµμ°][A-Za-z0-9µμ°/]*)"

_NUMBER = re.compile(
    rf"(?:{SIGN})?[-+−(]?{CURRENCY}? ?[-+−]?(?:[.,]?\d[\d.,' ]*(?:e[-+]?\d+)?|inf|infinity)"
    rf"(?:{UNIT}|{CURRENCY})?[-)]?",
    re.IGNORECASE,
)
TOTAL_WORDS = frozenset(
    "total totals grandtotal subtotal subtotals sum overall totalgeneral totalgénéral "  # noqa: SIM905
    "soustotal totalgeral summe gesamt gesamtsumme gesamtergebnis insgesamt zwischensumme totale "
    "totalecomplessivo totaal eindtotaal subtotaal totalt ialt summa suma somme soma razem ogółem "
    "celkem spolu ukupno skupaj kokku kopā išviso összesen yhteensä toplam geneltoplam jumlah "
    "tổng tổngcộng итого всего разом всього общо укупно σύνολο المجموع الإجمالي סהכ รวม "
    "合計 合计 総計 總計 总计 小計 小计 합계 총계".split()
)
_ALL_WORDS = frozenset(
    ("all", "both", "combined", "pooled", "summary", "alle", "tous", "ensemble", "todos")
)
_STATISTIC = re.compile(
    r"(mean|average|avg|median|sd|se|sem|std|st\.? ?dev|standard (deviation|error)|min(imum)?"
    r"|max(imum)?|count|n|mittelwert|durchschnitt|moyenne|m[eé]dia|promedio|gemiddelde)[.:]?",
    re.IGNORECASE,
)
_WHOLE_WITH_POINT = re.compile(r"(-?\d+)\.0+")
_EPOCH = dt.datetime(1970, 1, 1)


def looks_like_number(text: str) -> bool:
    """Whether stripped text is a number, or a limit, in some spelling."""
    spaced = text if text.isascii() else text.replace("\xa0", " ").replace("\u202f", " ")
    return _NUMBER.fullmatch(spaced) is not None


def total_word(text: str) -> int:
    """2 if a label is a word for a total and no more, 1 if it holds such a word, and else 0."""
    words = re.findall(r"[^\W\d_]+", text.lower())
    if "".join(words) in TOTAL_WORDS and not any(map(str.isdigit, text)):
        return 2
    return int(not (TOTAL_WORDS.isdisjoint(words) and _ALL_WORDS.isdisjoint(words)))


def names_statistic(text: str) -> bool:
    """Whether a label is such as `Mean` or `SD`."""
    return _STATISTIC.fullmatch(text.strip()) is not None


def is_gap(text: str) -> bool:
    """Whether stripped text would be missing in a column of numbers."""
    return text.lower() in MISSING_AMONG_NUMBERS


def is_missing(value: object) -> bool:
    """None, NaN, NaT, `pd.NA` or blank text."""
    if isinstance(value, str):
        return not value.strip()
    if value is None or type(value).__name__ in ("NAType", "NaTType"):
        return True
    return isinstance(value, float | np.generic | Decimal) and bool(value != value)


def cell_text(value: object) -> str | None:
    """A value as a text file would hold it, or None if it is missing."""
    if is_missing(value):
        return None
    if isinstance(value, str):
        return value
    if isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    if isinstance(value, float | np.floating | Decimal):
        number = float(str(value))  # by its text, so that a float32 0.1 stays 0.1
        return str(int(number)) if number.is_integer() and abs(number) < 1e16 else repr(number)
    if isinstance(value, np.datetime64):
        value = value.astype("datetime64[us]").item()
    if isinstance(value, dt.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def number_cell(value: object) -> str | None:
    """As `cell_text`, but a number is spelt with no decimal mark, so that it cannot be misread."""
    if isinstance(value, dt.timedelta):
        value = value / dt.timedelta(days=1)
    text = cell_text(value)
    if text and isinstance(value, float | np.floating | Decimal) and "." in text:
        sign, digits, exponent = Decimal(text).as_tuple()
        return f"{'-' if sign else ''}{''.join(map(str, digits))}e{exponent}"
    return text


def level_text(value: object) -> str | None:
    """The name of a level, the same from every file format and dataframe library."""
    text = value if type(value) is str else cell_text(value)
    if text is None:
        return None
    if not text.isascii():
        text = unicodedata.normalize("NFC", text).replace("\xa0", " ")
    text = text.rstrip("\0").strip()
    if text.endswith("0") and (whole := _WHOLE_WITH_POINT.fullmatch(text)):
        return whole[1]
    return text or None


def with_escapes_shown(text: str) -> str:
    """Text for a terminal, which would act on escape codes."""
    return text.translate(str.maketrans(SHOWN_AS))


def date_text(days: float) -> str:
    """Days since 1970 as an ISO date, with the time of day if there is one."""
    return str(cell_text(_EPOCH + dt.timedelta(seconds=round(days * 86_400))))
