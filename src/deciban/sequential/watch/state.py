"""A test carried across runs: the monitor, and a record of exactly which rows it has counted."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from hashlib import sha256
from pathlib import Path

import msgspec
import numpy as np
from msgspec.structs import replace

from deciban.core.errors import DecibanError
from deciban.core.files import PathLike, os_errors
from deciban.core.formatting import count
from deciban.core.scale import Floats
from deciban.core.stored import Format
from deciban.sequential.inputs import APPEND
from deciban.sequential.monitor.snapshot import Snapshot
from deciban.sequential.processes.process import Rows
from deciban.sequential.terms import Terms
from deciban.sequential.watch.headings import ColumnRoles
from deciban.tables import date_text

PATIENCE = 60
"""Seconds to wait for another run to finish with the state."""
SURE_BITS = 10
"""Rows that hold so much information do not recur by chance."""
OPENING = 256
"""So many rows are taken to identify a file, if they vary."""


class Instalment(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """Consecutive rows from one source."""

    source: str
    rows: int
    digest: str
    opening: str
    period: str = ""
    """The first row's, if the table names periods."""
    span: tuple[float, float] | None = None
    """The first and last dates, in days."""

    @classmethod
    def of(cls, source: str, records: Floats) -> "Instalment":
        return cls(source, len(records), sha256(records.tobytes()).hexdigest(), "")


class Counting(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """How rows become observations."""

    repeats: str | None = None
    running_totals: bool | None = None
    recent: tuple[float, ...] = ()
    is_shuffled: bool = False
    is_reversed: bool | msgspec.UnsetType = msgspec.UNSET
    is_as_written: bool = False
    """Whether the test began under version 1, which took rows in the order of the file and
    hashed ids by BLAKE2."""
    blank_is_zero: bool | msgspec.UnsetType = msgspec.UNSET
    kinds: dict[str, str] | msgspec.UnsetType = msgspec.UNSET
    """How columns were declared: one day's dates seldom show whether the day comes first."""

    def over(self, earlier: "Counting") -> "Counting":
        """What was asked for earlier holds, unless it is asked for again."""
        is_said = self.running_totals is not None
        return replace(
            earlier,
            repeats=self.repeats or earlier.repeats,
            running_totals=self.running_totals if is_said else earlier.running_totals,
            blank_is_zero=self.blank_is_zero or earlier.blank_is_zero,
        )


class State(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """What version 2 added is left out where it has its default, so earlier checksums hold."""

    plan: str
    columns: ColumnRoles
    labels: list[str | None]
    parts: list[Instalment]
    last_line: list[float] | None
    """A last row that had no line end. It is not yet counted, as it may be half written."""
    monitor: Snapshot
    ids: bytes
    checksum: str
    counting: Counting | None = None

    def sealed(self) -> "State":
        content = msgspec.json.encode(replace(self, checksum=""))
        return replace(self, checksum=sha256(content).hexdigest())


STATE_FILE = Format("deciban state", 2, State, limit=2**30)


def load_state(path: PathLike, terms: Terms) -> State | None:
    """None if the test has not begun."""
    if not Path(path).exists():
        return None
    state = STATE_FILE.load(path)
    if state.sealed().checksum != state.checksum:
        hint = "restore it from a copy, or delete it and watch all the data again"
        raise DecibanError("this state has been edited or damaged", hint=hint, file=path)
    if state.plan != terms.fingerprint():
        hint = "use the plan that the test began with, or a new state file"
        raise DecibanError("this state belongs to another plan", hint=hint, file=path)
    return state


@contextmanager
def locked(path: PathLike) -> Iterator[None]:
    """Runs take turns, so that none saves over the rows that another has added."""
    from filelock import FileLock, Timeout

    target = Path(path).resolve()
    if not target.parent.is_dir():
        raise DecibanError("cannot write it: its folder does not exist", file=path)
    lock = FileLock(target.with_name(f".{target.name[-100:]}.lock"), timeout=PATIENCE)
    with os_errors(path, "write"):
        try:
            lock.acquire()
        except Timeout:
            hint = "let that run end, then try again"
            raise DecibanError("another run is using this state", hint=hint, file=path) from None
    try:
        yield
    finally:
        lock.release()


class Counted:
    """Passes over rows that were counted before, checking that they are the same, and records
    the new ones. Rows are compared as numbers, so a file may be saved again in another way."""

    def __init__(
        self, parts: Sequence[Instalment], source: str, name: str | None, append: bool
    ) -> None:
        self.parts = [part for part in parts if part.rows]
        self.source, self.name, self.append = source, name, append
        self._expected = [part for part in self.parts if not append or part.source == source != ""]
        self.skipped = self.added = 0
        self.warnings: list[str] = []
        self.counted = sum(part.rows for part in self._expected)
        self._hash, self._rows = sha256(), 0
        self._extends = bool(self._expected) and self._expected[-1] is self.parts[-1]

    def skip(self, records: Floats) -> int:
        """How many of these rows, from the first, were counted before."""
        done = 0
        while self._expected and done < len(records):
            part = self._expected[0]
            piece = records[done : done + part.rows - self._rows]
            self._hash.update(piece.data)
            self._rows, done = self._rows + len(piece), done + len(piece)
            if self._rows == part.rows:
                if self._hash.hexdigest() != part.digest:
                    raise self._changed("its earlier rows are not the ones that were counted")
                del self._expected[0]
                if self._expected or not self._extends:
                    self._hash, self._rows = sha256(), 0
        self.skipped += done
        return done

    def add(
        self, records: Floats, rows: Rows, period: str, dates: Floats | None, may_overlap: bool
    ) -> None:
        span = None if dates is None else (float(dates.min()), float(dates.max()))
        if self.append:
            earlier = self.parts[:-1] if self._extends else self.parts
            self._refuse_overlap(
                [] if may_overlap else earlier, span, is_summed=rows.trials is not None
            )
            if not self._extends and self.source:
                self._refuse_copy(records, rows, period)
        if not self._extends:
            self.parts.append(Instalment(self.source, 0, "", self._opening(records), period))
            self._extends = True
        self._hash.update(records.data)
        self._rows, self.added = self._rows + len(records), self.added + len(records)
        last = self.parts[-1]
        if span and last.span:
            span = last.span[0], span[1]
        self.parts[-1] = replace(
            last, source=self.source, rows=self._rows, digest=self._hash.hexdigest(), span=span
        )

    def _refuse_overlap(
        self, parts: Sequence[Instalment], span: tuple[float, float] | None, is_summed: bool
    ) -> None:
        """Two tables of single units may meet within a day, but two of daily counts may not."""
        for part in parts:
            if span and part.span:
                start, end = max(span[0], part.span[0]), min(span[1], part.span[1])
                if start < end or (start == end and is_summed):
                    raise self._counted_already(f"its dates from {date_text(start)} have")

    def _refuse_copy(self, records: Floats, rows: Rows, period: str) -> None:
        """A table that begins with all the rows of an earlier one, under another name."""
        digest = cache(lambda size: sha256(records[:size].data).hexdigest())
        for part in self.parts:
            if part.rows <= len(records) and digest(part.rows) == part.digest:
                needed = SURE_BITS
                if period and part.period:
                    needed = 0 if period == part.period else 3 * SURE_BITS
                if _bits(rows.part(0, part.rows)) >= needed:
                    raise self._counted_already("it begins with rows that have")
                if part.rows == len(records) and needed == SURE_BITS:
                    self.warnings = [
                        f"These rows equal those of {part.source or 'an earlier run'}. So few "
                        "can agree by chance, and they were counted as new."
                    ]

    def _counted_already(self, start: str) -> DecibanError:
        hint = "if it holds the whole test so far, leave out " + APPEND.mention()
        return DecibanError(f"{start} been counted already", hint=hint, file=self.name)

    def recorded(self) -> list[Instalment]:
        """The parts. The last names this source, even if no whole line of it has come yet."""
        if not self._extends:
            return [*self.parts, Instalment.of(self.source, np.zeros(0))]
        return [*self.parts[:-1], replace(self.parts[-1], source=self.source)]

    def days(self) -> set[float]:
        """The day of each table, if each held just one."""
        ends = [(part.span[0] // 1, part.span[1] // 1) for part in self.parts if part.span]
        is_daily = len(ends) == len(self.parts) and all(first == last for first, last in ends)
        return {day for day, _ in ends} if is_daily else set()

    def finish(self) -> None:
        if self._expected:
            raise self._changed(f"it has only {count(self.skipped, 'row')}")

    def _opening(self, records: Floats) -> str:
        head = records[:OPENING]
        if len(head) < OPENING or np.count_nonzero(np.diff(head, axis=0).any(axis=1)) < 8:
            return ""
        opening = sha256(head.data).hexdigest()
        if any(part.opening == opening for part in self.parts):
            raise self._counted_already("it begins with rows that have")
        return opening

    def _changed(self, how: str) -> DecibanError:
        other = "rename it" if self.append else "add " + APPEND.mention()
        return DecibanError(
            f"the state has counted {count(self.counted, 'row')} of this table, but {how}",
            hint="if it holds only new rows, " + other + "; if old rows were corrected, delete "
            "the state and watch all the data again",
            file=self.name,
        )


def _bits(rows: Rows) -> float:
    """Roughly how surprising it would be to meet these very rows again."""
    values = np.abs(rows.values)
    if rows.trials is not None:
        return float(np.log2(1 + 2.5 * np.sqrt(values)).sum())
    cells = np.unique(rows.matrix(), axis=0, return_counts=True)[1]
    # A measurement with decimals is seldom met twice, however alike the others are.
    return float(-cells @ np.log2(cells / rows.size) + 5 * np.count_nonzero(np.unique(values) % 1))
