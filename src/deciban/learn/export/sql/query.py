"""The scorer's own tables of weights, as one SELECT."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from deciban import __version__
from deciban.core import formatting as fmt
from deciban.core.errors import DecibanError, located, quoted
from deciban.core.inputs import read_pairs
from deciban.core.names import match_name
from deciban.core.scale import DB_PER_NAT
from deciban.learn.export.sql.binning import cell_code, level_code, number_code
from deciban.learn.export.sql.engine import Engine
from deciban.learn.export.sql.inputs import COLUMNS, TABLE
from deciban.learn.export.sql.layout import (
    Fragment,
    Sql,
    SqlLine,
    case,
    enclosed,
    indented,
    inline,
    lines,
    listed,
    noted,
    render,
    short_number,
    summed,
)
from deciban.learn.export.sql.text_values import Reader
from deciban.learn.export.values import ascii_lower
from deciban.learn.model.bins import LevelBins, NumberBins
from deciban.learn.score.scorer import Scorer, TermSum
from deciban.tables.scored import refuse_taken

LEAST_NATS = -700  # PostgreSQL raises an error where exp() would underflow


def write_sql(
    scorer: Scorer,
    engine: Engine,
    table: Sequence[str],
    renamed: Mapping[str, str] | Iterable[str],
    lower_case: bool,
) -> str:
    """`table` is the parts of its name."""
    inputs = _input_names(scorer, engine, renamed, lower_case)
    with located(field=TABLE.mention()):
        name = ".".join(map(engine.name, table))
    return render(
        lines(_heading(scorer, engine, inputs), _Query(scorer, engine, inputs).select(name))
    )


def _input_names(
    scorer: Scorer, engine: Engine, renamed: Mapping[str, str] | Iterable[str], lower_case: bool
) -> list[str]:
    own_names = [term.name for term in scorer.card.columns]
    names = {name: ascii_lower(name) if lower_case else name for name in own_names}
    with located(field=COLUMNS.mention()):
        pairs = read_pairs(renamed, names)
        names |= {match_name(old, names, "column"): new for old, new in pairs}
    seen: dict[str, str] = {}
    for own, name in names.items():
        if seen.setdefault(engine.identity(name), own) != own:
            other = quoted(seen[engine.identity(name)], 200)
            raise DecibanError(
                f"{engine.title} cannot tell the column {quoted(own, 200)} from {other}",
                hint="give the table's own name for one of them with " + COLUMNS.mention("OLD=NEW"),
            )
    refuse_taken(scorer.names, [name for name in scorer.names if engine.identity(name) in seen])
    return list(names.values())


def _heading(scorer: Scorer, engine: Engine, inputs: list[str]) -> Sql:
    card = scorer.card
    sides = f"{card.positive} against {card.reference}"
    prior = fmt.decibans(scorer.prior_db[card.positive_index])
    tempered = f", and weights tempered by {scorer.temper:g}" if scorer.temper != 1 else ""
    texts = [
        f"A scorecard for {card.target}, written by deciban {__version__} for {engine.title}.",
        f"Weights are in decibans, for {sides}, with a prior of {prior}{tempered}.",
    ]
    if any(engine.identity(name) != engine.identity(ascii_lower(name)) for name in inputs):
        texts.append(
            "If the table's columns were created without quotes, export their names in lower case."
        )
    return [SqlLine("", text) for text in texts]


class _Step(NamedTuple):
    name: str
    purpose: str
    columns: Mapping[str, Fragment]
    keeps: bool = True
    """Whether later steps still need the columns of the one before."""


class _Query:
    """Steps that each add working columns. In every step, `t` has the user's own."""

    def __init__(self, scorer: Scorer, engine: Engine, inputs: list[str]) -> None:
        self.scorer, self.engine, self.card = scorer, engine, scorer.card
        self.inputs = [f"t.{engine.name(name)}" for name in inputs]
        self.mark = "_"
        while any(re.fullmatch(rf"(?i){self.mark}[a-z]+_\d+", name) for name in inputs):
            self.mark += "_"
        terms, classes = len(self.card.terms), len(self.card.classes)
        self.texts, self.plains, self.values = (
            self.names(w, terms) for w in ("text", "plain", "x")
        )
        self.bins, self.costs = (self.names(w, terms) for w in ("bin", "cost"))
        self.reasons = self.names("reason", scorer.reasons.wanted if scorer.reasons else 0)
        self.db, self.odds = (self.names(w, classes) for w in ("db", "odds"))

    def names(self, word: str, count: int) -> list[str]:
        return [f"{self.mark}{word}_{at + 1}" for at in range(count)]

    def select(self, table: str) -> Sql:
        engine, steps = self.engine, [step for step in self.steps() if step.columns]
        names = [engine.name(name) for name in engine.fitted(self.scorer.names)]
        if engine.without:
            working = [name for step in steps for name in step.columns]
            rows = [", ".join(working[at : at + 8]) for at in range(0, len(working), 8)]
            own = enclosed(f"t.* {engine.without} (", rows)
            return self._chain(steps, [own, *_named(self.results(), names)], table)
        join = engine.lateral(self.results())
        return lines(
            _select(["t.*", *_named(join.results, names)], f"{table} AS t"),
            join.opening,
            indented(self._chain(steps, join.selected, None)),
            join.closing,
        )

    def _chain(self, steps: list[_Step], last: Sequence[Fragment], table: str | None) -> Sql:
        """From the table, or with none from the row of an outer query."""
        alias = " AS t" if table else ""
        source, written = table and table + alias, []
        for step in steps:
            kept = []
            if table or (source and step.keeps):
                kept.append("t.*" if table else "*")
            body = _select([*kept, *_named(step.columns.values(), step.columns)], source)
            fence = [self.engine.fence] if self.engine.fence else []
            name = f"deciban_{step.name}"
            written.append(lines(noted(f"{name} AS (", step.purpose), indented(body, *fence), ")"))
            source = name + alias
        return lines(inline("WITH ", listed(written)), _select(last, source))

    def steps(self) -> list[_Step]:
        columns = len(self.card.columns)
        cells = {
            name: noted(cell_code(self.bins, pair.bins, self.engine), pair.name)
            for name, pair in zip(self.bins[columns:], self.card.pairs, strict=True)
        }
        return [
            *self._reading_steps(),
            _Step("bins", "each column's bin", self._bins(), keeps=False),
            _Step("cells", "each pair's cell", cells),
            _Step(
                "totals",
                "the prior, and each bin's weight with its share of the overlap",
                self._totals(),
            ),
            _Step("odds", "against the likeliest class", self._odds()),
            *self._reason_steps(),
        ]

    def _reading_steps(self) -> list[_Step]:
        texts: dict[str, Fragment] = {}
        plains: dict[str, Fragment] = {}
        values: dict[str, Fragment] = {}
        for at, term in enumerate(self.card.columns):
            if isinstance(term.bins, NumberBins):
                reader, text = Reader(self.engine, term, self.inputs[at]), self.texts[at]
                texts[text] = noted(reader.text(), term.name)
                if plain := reader.plain(text):
                    text = self.plains[at]
                    plains[text] = noted(plain, term.name)
                values[self.values[at]] = noted(reader.value(text), term.name)
        return [
            _Step("texts", "numbers and dates that are stored as text", texts),
            _Step("plain", "that text as programs write it", plains),
            _Step("numbers", "NULL where blank; dates as days since 1970", values, keeps=False),
        ]

    def _bins(self) -> dict[str, Fragment]:
        return {
            self.bins[at]: noted(
                level_code(self.inputs[at], term.bins, term.written, self.engine)
                if isinstance(term.bins, LevelBins)
                else number_code(self.values[at], term.bins),
                term.name,
            )
            for at, term in enumerate(self.card.columns)
        }

    def _sum(self, added: TermSum) -> Fragment:
        is_whole = isinstance(added.start, int)
        parts: list[Fragment] = []
        if added.start or not added.tables:
            parts.append(str(added.start) if is_whole else self.engine.real(added.start))
        for at, table in added.tables.items():
            term, values = (
                self.card.terms[at],
                map(str if is_whole else short_number, table.tolist()),
            )
            items = [*map(noted, values, self.card.code_labels(term.bins))]
            parts.append(noted(self.engine.pick(self.bins[at], items), term.name))
        return inline("CAST(", summed(parts), " AS BIGINT)") if is_whole else summed(parts)

    def _totals(self) -> dict[str, Fragment]:
        totals: dict[str, Fragment] = {}
        for at, prior_db in enumerate(self.scorer.prior_db.tolist()):
            tables = [own[at] for own in self.scorer.totals] if at in self.scorer.others else []
            totals[self.db[at]] = lines(
                noted("", self.card.classes[at]), self._sum(TermSum.of(tables, prior_db))
            )
        return totals

    def _reason_steps(self) -> Iterator[_Step]:
        """Each takes the greatest cost below the one before."""
        keys = self.scorer.reasons.keys if self.scorer.reasons else []
        ranks = {self.costs[at]: self._sum(TermSum(0, {at: own})) for at, own in enumerate(keys)}
        yield _Step("costs", "the rank of what each bin costs", ranks)
        costs = self.costs
        for at, name in enumerate(self.reasons):
            purpose = "the next greatest cost" if at else "the greatest cost"
            yield _Step(f"reason_{at + 1}", purpose, {name: self.engine.largest(["0", *costs])})
            costs = [f"CASE WHEN {own} < {name} THEN {own} ELSE 0 END" for own in self.costs]

    def _reason_names(self) -> Iterator[Fragment]:
        names = self.scorer.reasons.names if self.scorer.reasons else []
        branches = [
            f"WHEN {at} THEN {self.engine.string(name)}" for at, name in enumerate(names) if name
        ]
        # The remainder, without the % that a driver would take for a parameter.
        return (case(branches, subject=f"mod({key}, {len(names)})") for key in self.reasons)

    def _odds(self) -> dict[str, Fragment]:
        greatest = self.engine.greatest
        top = f"{greatest}({', '.join(self.db)})"
        return {
            odds: f"exp({greatest}(({db} - {top}) / {short_number(DB_PER_NAT)}, {LEAST_NATS}))"
            for odds, db in zip(self.odds, self.db, strict=True)
        }

    def results(self) -> list[Fragment]:
        """In the order of the scorer's names."""
        at, total = self.card.positive_index, " + ".join(self.odds)
        prior = self.engine.real(self.scorer.prior_db[at])
        added: list[Fragment] = [f"{odds} / ({total})" for odds in self.odds]
        added += [self.db[at], f"{self.db[at]} - ({prior})"]
        reasons = self._reason_names()
        return added + [self._sum(own) if own else next(reasons) for own in self.scorer.further]


def _named(expressions: Iterable[Fragment], names: Iterable[str]) -> list[Fragment]:
    return [inline(own, f" AS {name}") for own, name in zip(expressions, names, strict=True)]


def _select(items: Sequence[Fragment], source: str | None) -> Sql:
    return lines("SELECT", indented(listed(items)), *([f"FROM {source}"] if source else []))
