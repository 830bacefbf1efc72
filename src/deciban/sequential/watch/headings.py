"""Which column of a table plays which part, as told or as its name shows."""

import math
import re
from typing import Any

import msgspec
from msgspec.structs import replace

from deciban.core.errors import quoted
from deciban.core.inputs import Input
from deciban.core.names import fold, list_names
from deciban.sequential.families.family import Family
from deciban.sequential.inputs import (
    ARM,
    COLUMN,
    COVARIATE,
    DATE,
    DEVIATION,
    ID,
    SHARE_COLUMN,
    TRIALS,
)
from deciban.tables import Table
from deciban.tables.ids import holder_of, widest_id, words_of
from deciban.tables.roles import Roles

ARM_WORDS = {"arm", "group", "variant", "variation", "bucket", "treatment", "condition"}
BESIDE_AN_ARM = {"experiment", "test", "ab", "study", "trial", "assigned", "name", "id", "key"}
PERIOD_NAMES = ("timestamp", "datetime", "date", "ts", "ds", "dt", "day", "week", "month", "period")
"""The finest first. These may hold dates, numbers or labels such as `Mon`."""
OF_A_MOMENT = {*PERIOD_NAMES, "time", "hour", "at", "on", "datum", "fecha"}
BEFORE_ARRIVAL = {"birth", "dob", "signup", "registration", "registered"}
AFTER_ARRIVAL = {"updated", "last", "end", "export", "exported", "discharge", "death", "outcome"}

Heading = str | dict[str, str] | None
"""One column, or one for each arm."""


class ColumnRoles(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """The column in each role. Those found by their names are not kept here, but found afresh."""

    value: Heading = None
    arm: str | None = None
    trials: Heading = None
    id: str | None = None
    deviation: Heading = None
    covariate: str | None = None
    share: str | None = None
    date: str | None = None

    def roles(self) -> dict[Input[Any], Heading]:
        inputs = COLUMN, ARM, TRIALS, ID, DEVIATION, COVARIATE, SHARE_COLUMN, DATE
        return dict(zip(inputs, msgspec.structs.astuple(self), strict=True))

    def names(self) -> list[str]:
        return [name for heading in self.roles().values() for name in names_in(heading)]

    def over(self, earlier: "ColumnRoles") -> "ColumnRoles":
        pairs = zip(*map(msgspec.structs.astuple, (self, earlier)), strict=True)
        return ColumnRoles(*(new or old for new, old in pairs))

    def spelt_as_in(self, table: Table) -> "ColumnRoles":
        """Refuses a column that the table lacks, or that is given two roles."""
        given = self.roles()
        Roles(table.columns, {role: names_in(x) for role, x in given.items()}, table.name)
        return ColumnRoles(*(_spelt(table, heading) for heading in given.values()))

    def filled_in(
        self, table: Table, family: Family, period: str | None, is_pipe: bool
    ) -> "ColumnRoles":
        """With those left out, where there is no doubt. Ids and periods are no rivals."""
        self._check_arms(family)
        found, rest = self, self.others(table)
        aside = {x for x in rest if holder_of(x) or x == period or fold(x) in PERIOD_NAMES}
        rest = [name for name in rest if name not in aside] or rest
        if family.has_arms and not found.arm and not isinstance(found.value, dict):
            named = [name for name in rest if fold(name) in ARM_WORDS] or [*filter(_is_arm, rest)]
            arm = _only(table, named or (rest if found.value else []), rest, "each unit's arm", ARM)
            found, rest = replace(found, arm=arm), [name for name in rest if name != arm]
        likely = rest
        if len(rest) > 1 and not (found.value or is_pipe):
            likely = [name for name in rest if not _holds_other_words(table, name, family)]
        value = found.value or _only(table, likely, rest, "the observations", COLUMN)
        if value in family.categories:
            what = f"the first line, {quoted(value)}, is an observation and not a heading"
            raise table.error(what, "put a line with the column's name before it")
        return replace(found, value=value)

    def _check_arms(self, family: Family) -> None:
        is_wide = isinstance(self.value, dict)
        if (self.arm or is_wide) and not family.has_arms:
            role = ARM if self.arm else COLUMN
            raise role.error(
                f"a {family.name} plan has no arms",
                "name one column of observations, or plan for arms",
            )
        arms = set(map(fold, self.value)) if isinstance(self.value, dict) else set()
        for role, heading in ((TRIALS, self.trials), (DEVIATION, self.deviation)):
            if heading and arms != set(map(fold, heading) if isinstance(heading, dict) else ()):
                what = "this must name a column for the same arms as " + COLUMN.mention()
                raise role.error(what, "give each as ARM=COLUMN, once for each arm")
        if is_wide and len(arms) != len(family.arms):
            raise COLUMN.error(f"the plan has {len(family.arms)} arms", "name a column for each")
        for role in (ARM, ID, COVARIATE):
            if is_wide and self.roles()[role]:
                raise role.error("this does not go with a column for each arm", "leave it out")

    def others(self, table: Table) -> list[str]:
        return [name for name in table.columns if name not in self.names()]

    def likely_id(self, table: Table) -> str | None:
        """A column that seems to name each unit: a person for choice, and a bare `id` last."""
        if self.id or self.trials or isinstance(self.value, dict):
            return None
        return widest_id(self.others(table))

    def likely_periods(self, table: Table) -> list[str]:
        """Columns that may say when each row came, the likeliest first."""
        if self.date:
            return [self.date]
        places = {name: at for at, name in enumerate(PERIOD_NAMES)}
        names = filter(_is_period, self.others(table))
        return sorted(names, key=lambda name: places.get(fold(name), 2.5))


def _is_arm(name: str) -> bool:
    """`Experiment variant` and `variation_id`, but not `Age group`."""
    words = set(words_of(name)) - BESIDE_AN_ARM
    return bool(words) and words <= ARM_WORDS


def _is_period(name: str) -> bool:
    words = words_of(name)
    is_moment = "".join(words) == "asof" or (
        bool(words) and not OF_A_MOMENT.isdisjoint([words[0], words[-1]])
    )
    return is_moment and (BEFORE_ARRIVAL | AFTER_ARRIVAL).isdisjoint(words)


def _holds_other_words(table: Table, name: str, family: Family) -> bool:
    """Whether the first rows hold words, none of which could be an observation: `mobile`."""
    first = next(table.batches([name], 1000), None)
    levels = [level for level in first.categories(name).levels if level] if first else []
    has_digits = any(re.search(r"\d", level) for level in levels)
    return bool(levels) and not has_digits and all(math.isnan(family.code(x)) for x in levels)


def names_in(heading: Heading) -> list[str]:
    return list(heading.values()) if isinstance(heading, dict) else [heading] if heading else []


def _spelt(table: Table, heading: Heading) -> Any:
    if isinstance(heading, dict):
        return {arm: table.find(name) for arm, name in heading.items()}
    return heading and table.find(heading)


def _only(table: Table, likely: list[str], every: list[str], content: str, role: Input[Any]) -> str:
    if len(likely) != 1:
        choices = f", one of {list_names(every, word='or')}" if every else ", and a column for it"
        raise table.error(
            f"cannot tell which column holds {content}", "add " + role.mention() + choices
        )
    return likely[0]
