"""Sensitivity analysis in words, tables and figures."""

from collections.abc import Sequence
from typing import Any

from deciban.case.decide.conclusions import best_strategy
from deciban.case.describe import answer
from deciban.case.describe.deciding.measure import RANGES, Measure
from deciban.case.model.balance import CaseBalance
from deciban.case.vary import sweep as varying
from deciban.case.vary.sweep import Point, Sweep, Swing
from deciban.core import formatting as fmt
from deciban.core.names import list_names
from deciban.core.scale import db_to_probability
from deciban.report import Document, Figure, Note, TextTable
from deciban.report.figures import draw

MOST_ROWS = 50


def of_all(base: CaseBalance, swings: Sequence[Swing], skipped: int) -> Document:
    measure, now = Measure(base, best_strategy(base) is not None), varying.answer(base, base)
    sentence = "No input moves the answer."
    if swings:
        dial, low, high = swings[0]
        ends = map(measure.shown, (low, high))
        sentence = (
            f"What matters most is {dial.said}: from {fmt.span(*swings[0].ends)}, it takes "
            f"{measure.said} from {fmt.span(*ends)}. "
        )
        turning = [swing.dial.said for swing in swings if _turns(swing, now)]
        sentence += f"The conclusion, that {now.conclusion}, " + (
            f"depends on {list_names(turning, 4)}." if turning else "holds over every range tried."
        )
    tables = [_swing_table(base, swings, now, skipped)] if swings else []
    return _document(base, sentence, tables, [measure.tornado(swings)])


def _document(
    base: CaseBalance, sentence: str, tables: list[TextTable], figures: list[Figure]
) -> Document:
    title = base.model.question or "How the answer depends on its inputs"
    standing = Note(answer.sentence(base), "Where the case stands")
    return Document(title, sentence, [standing, *tables], figures)


def _turns(swing: Swing, now: Point) -> str:
    return "; ".join(
        f"at {swing.dial.scale.show(point.value)}, {point.conclusion}"
        for point in (swing.low, swing.high)
        if point.conclusion != now.conclusion
    )


def _swing_table(base: CaseBalance, swings: Sequence[Swing], now: Point, skipped: int) -> TextTable:
    def spans(measure: Measure) -> list[str]:
        ends = ((measure.shown(swing.low), measure.shown(swing.high)) for swing in shown)
        return [fmt.span(low, high) if low != high else "" for low, high in ends]

    shown = swings[:MOST_ROWS]
    columns = {
        "Input": [swing.dial.name for swing in shown],
        "Range": [fmt.span(*s.ends) + (" (interval)" if s.dial.interval else "") for s in shown],
        Measure(base).axis[0]: spans(Measure(base)),
        "Expected loss": spans(Measure(base, of_loss=True)),
        "Another conclusion": [_turns(swing, now) for swing in shown],
    }
    note = RANGES
    if len(swings) > len(shown):
        note += f" {len(swings) - len(shown):,} more matter less than these."
    if skipped:
        note += f" The case is large, so {skipped:,} inputs of less weight were not varied."
    return TextTable.of("Each input, the most telling first", columns, note)


def of_one(base: CaseBalance, sweep: Sweep) -> Document:
    dial, points, changes = sweep
    show, first, last = dial.scale.show, points[0], points[-1]
    of_loss = first.expected_loss is not None and len({base.shown(p.db) for p in points}) == 1
    measure = Measure(base, of_loss)
    ends = map(measure.shown, (first, last))
    sentence = (
        f"As {dial.said} goes from {show(first.value)} to {show(last.value)}, "
        f"{measure.said} goes from {fmt.span(*ends)}. "
    )
    if changes:
        later = [f"from {show(change.value)}, {change.conclusion}" for change in changes]
        sentence += f"At first {first.conclusion}; {'; '.join(later)}."
    else:
        sentence += f"Throughout, {first.conclusion}."
    shown = [*points[:-1:4], last]
    columns = {
        dial.name: [show(point.value) for point in shown],
        Measure(base).axis[0]: [base.shown(point.db) for point in shown],
        "Expected loss": [
            fmt.number(p.expected_loss) for p in shown if p.expected_loss is not None
        ],
        "Conclusion": [
            "the same" if at and point.conclusion == shown[at - 1].conclusion else point.conclusion
            for at, point in enumerate(shown)
        ],
    }
    note = f"The case has {show(dial.value)}. All other inputs stay as they are."
    if len(points) < varying.POINTS:
        note += " Values that the case does not allow are left out."
    kind = "chance" if dial.scale.is_chance else "amount"

    def picture() -> str:
        return draw(
            "plots.sweep",
            [point.value for point in points],
            [*map(measure.size, points)],
            (dial.name, kind, dial.scale.is_wide((first.value, last.value))),
            measure.axis,
            (dial.value, measure.size(varying.answer(base, base))),
            [change.value for change in changes],
        )

    words = f"{sentence} The dot is the case as it stands; a dashed line, a change of conclusion."
    figure = Figure("sweep", f"The answer against {dial.said}", words, picture)
    table = TextTable.of("Over the range", columns, note)
    return _document(base, sentence, [table], [figure, measure.tornado()])


def point_data(base: CaseBalance, point: Point) -> dict[str, Any]:
    chance = None if base.log_prior is None else db_to_probability(point.db)
    return point._asdict() | {"probability": chance}
