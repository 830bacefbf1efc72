"""Made-up data, for trying a view before bringing one's own."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import date, timedelta
from itertools import islice
from random import Random
from typing import NamedTuple

from deciban.web.data.preview import TOP_ROWS

Rows = Iterator[Sequence[object]]


class MadeUp(NamedTuple):
    name: str
    rows: Callable[[], Rows]
    """The headings come first."""
    choices: Mapping[str, str] = {}

    def top(self) -> list[list[str]]:
        return [[*map(str, row)] for row in islice(self.rows(), TOP_ROWS + 1)]

    def data(self) -> bytes:
        return "".join(",".join(map(str, row)) + "\n" for row in self.rows()).encode()


def _answer(is_so: bool) -> str:
    return "yes" if is_so else "no"


def _result(is_positive: bool) -> str:
    return "positive" if is_positive else "negative"


def patients(count: int = 2_000, seed: int = 1) -> Rows:
    """With a cough. Fever repeats temperature, and the weekday says nothing."""
    draw = Random(seed)
    yield "age", "temperature", "fever", "crackles", "smoker", "weekday", "pneumonia"
    for _ in range(count):
        is_ill = draw.random() < 0.2
        temperature = draw.gauss(38.3 if is_ill else 37.4, 0.7)
        crackles = draw.random() < (0.55 if is_ill else 0.15)
        smoker = draw.random() < (0.3 if is_ill else 0.2)
        yield (
            f"{draw.triangular(18, 95, 75 if is_ill else 40):.0f}",
            f"{temperature:.1f}",
            *map(_answer, (temperature >= 38, crackles, smoker)),
            draw.choice(["Mon", "Tue", "Wed", "Thu", "Fri"]),
            _answer(is_ill),
        )


def later_patients() -> Rows:
    return patients(800, seed=2)


def subjects() -> Rows:
    """A swab, and a marker that is higher in the ill."""
    draw = Random(4)
    yield "patient", "swab", "marker", "disease"
    for number in range(1, 301):
        is_ill = draw.random() < 0.35
        swab = draw.random() < (0.85 if is_ill else 0.1)
        marker = draw.lognormvariate(2.6 if is_ill else 1.8, 0.55)
        yield f"P{number}", _result(swab), f"{marker:.1f}", _answer(is_ill)


def studies() -> Rows:
    draw = Random(5)
    yield "study", "tp", "fn", "fp", "tn", "setting"
    for letter in "ABCDEFGHIJ":
        ill, well = draw.randint(30, 120), draw.randint(100, 400)
        tp, tn = round(ill * draw.betavariate(34, 6)), round(well * draw.betavariate(45, 5))
        yield f"Study {letter}", tp, ill - tp, well - tn, tn, draw.choice(["clinic", "hospital"])


def ward() -> Rows:
    """For the example `treat-or-test`. A blank is a test that was not done."""
    draw = Random(6)
    yield "patient", "dipstick", "scan"
    for number in range(1, 41):
        is_ill = draw.random() < 0.3
        dipstick, scan = (_result(is_ill == (draw.random() < right)) for right in (0.8, 0.95))
        yield f"P{number}", dipstick, scan if draw.random() < 0.3 else ""


def daily_sales() -> Rows:
    """Of an A/B test in which 10% buy under A, and 12% under B."""
    draw = Random(7)
    yield "day", "arm", "visitors", "buyers"
    for day in range(21):
        for arm, rate in (("A", 0.10), ("B", 0.12)):
            visitors = draw.randint(380, 460)
            buyers = sum(draw.random() < rate for _ in range(visitors))
            yield date(2025, 3, 3) + timedelta(day), arm, visitors, buyers


def spending() -> Rows:
    """Of an A/B test in which a third of the users buy, and spend more under B."""
    draw = Random(8)
    yield "user", "arm", "revenue"
    for number in range(1, 6_001):
        arm, is_buyer = draw.choice("AB"), draw.random() < 0.35
        amount = draw.lognormvariate(3.25 if arm == "B" else 3, 0.6) if is_buyer else 0
        yield f"U{number}", arm, f"{amount:.2f}"


def _observations(heading: str, one: Callable[[Random], object]) -> MadeUp:
    def rows() -> Rows:
        draw = Random(3)
        yield [heading]
        yield from ([one(draw)] for _ in range(60))

    return MadeUp("made-up observations.csv", rows)


BY_FAMILY = {
    "two-arm": MadeUp("made-up sales.csv", daily_sales),
    "two-means": MadeUp("made-up revenue.csv", spending, {"column": "revenue"}),
    "bernoulli": _observations("outcome", lambda draw: _answer(draw.random() < 0.7)),
    "poisson": _observations("count", lambda draw: sum(draw.random() < 0.03 for _ in range(100))),
    "exponential": _observations("minutes", lambda draw: round(0.1 + draw.expovariate(1 / 15), 1)),
    "normal": _observations("measurement", lambda draw: round(draw.gauss(105, 15))),
    "categorical": _observations("outcome", lambda draw: draw.choice("aaabbbcccc")),
    "mean": _observations("score", lambda draw: round(draw.triangular(20, 100, 70))),
}
"""Each suits the plan with which its family opens."""
