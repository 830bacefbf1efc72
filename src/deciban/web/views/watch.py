"""Running a plan over an experiment's results."""

from collections.abc import Callable, Mapping
from functools import cache, lru_cache, partial
from typing import Any

from deciban.core.errors import DecibanError, located
from deciban.core.inputs import Input
from deciban.core.progress import Progress
from deciban.report import Result
from deciban.sequential import Plan, inputs, load_plan
from deciban.sequential.api import plan, watch
from deciban.sequential.families.arms import Arms
from deciban.sequential.families.family import Family
from deciban.sequential.families.two_arm import TwoArm
from deciban.tables import HeldFile, open_table
from deciban.web.controls import (
    Button,
    Choice,
    Chooser,
    EachColumn,
    Fold,
    FormPart,
    Lines,
    Segments,
    Switch,
    TextBox,
    Toolbar,
    own_input,
)
from deciban.web.data import samples
from deciban.web.data.preview import Preview
from deciban.web.data.samples import MadeUp
from deciban.web.data.typed import has_headings, typed_values
from deciban.web.fields import Fields
from deciban.web.views.base import MOST_REMEMBERED, Action
from deciban.web.views.table_view import Options, TableView

_SOURCE = Segments(
    own_input("source", "Where the results are"),
    {"file": "In a file", "typed": "Type or paste"},
    steers=True,
)
_TYPED = Lines(
    own_input(
        "observations",
        "Observations, in the order they came",
        "One on each line, or in rows with commas between. A table needs its headings.",
    ),
    steers=True,
)
_BY_ARM = Switch(own_input("by_arm", "Each arm has its own columns"), steers=True)
_TRIAL_WORDS = ("visitors", "users", "sessions", "visits", "trials", "impressions", "sent")
_REPEAT_LABELS = {"first": "Count the first row", "all": "Count every row"}


@cache
def _first_plan() -> str:
    return plan(TwoArm.name).dumps().decode()


@lru_cache(MOST_REMEMBERED)
def _loaded(text: str) -> Plan:
    with located(field="saved"):
        return load_plan(text.encode())


def _heading(table: Preview, role: Input[Any]) -> Choice:
    help = "What each unit did, or how many did it." if role is inputs.COLUMN else None
    return Choice(role, table.columns, "Automatic", help=help)


class WatchView(TableView):
    """The field `plan` holds the text of a plan's file."""

    name, label, purpose = "watch", "2. Results", "See whether you can stop"
    wanted = "the results in the order they came"
    has_link = True

    def start(self) -> Fields:
        return Fields(plan=_first_plan())

    def sample_for(self, fields: Fields) -> MadeUp:
        return samples.BY_FAMILY[self._family(fields).name]

    def act(self, fields: Fields, action: Action) -> str | None:
        focus = super().act(fields, action)
        if action.words == ["uploaded", "saved"]:
            upload = self.uploads.get(fields, "saved")
            with located(file=upload.name):
                fields["plan"] = load_plan(upload.data).dumps().decode()
        elif action.words == ["typed", "sample"]:
            sample = self.sample_for(fields)
            table = Preview(open_table(sample.data()))
            fields.update({_TYPED.name: sample.data().decode(), **sample.choices})
            fields.update(self.guesses(fields, table))
        return focus

    def form(self, fields: Fields) -> list[FormPart]:
        told = "The plan: " + _loaded(fields["plan"]).describe().sentence
        head: list[FormPart] = [Chooser("saved", "plan", ".json", "", told), _SOURCE]
        if not self._is_typed(fields):
            return [*head, *super().form(fields)]
        layout = self._layout(fields, lambda role: TextBox(role, "its heading"))
        sample = Toolbar([Button("Try made-up ones", "action", "typed sample", "quiet")])
        return [*head, _TYPED, Fold("If you pasted a table", layout), *self._prior(fields), sample]

    def guesses(self, fields: Fields, table: Preview) -> dict[str, str]:
        """Of two columns of counts, one whose heading says that it counts the units."""
        trials = table.named(_TRIAL_WORDS)
        others = {*trials, *table.named(["day", "week"]), *filter(table.is_id, table.columns)}
        rest = [name for name in table.columns if name not in others and table.is_measurement(name)]
        is_chosen = fields[inputs.COLUMN.name] in table.columns
        if is_chosen or not len(trials) == len(rest) == 1 or table.is_id(trials[0]):
            return {}
        return {inputs.TRIALS.name: trials[0], inputs.COLUMN.name: rest[0]}

    def choices(self, fields: Fields, table: Preview) -> list[FormPart]:
        return [*self._layout(fields, partial(_heading, table), table), *self._prior(fields)]

    def invitation(self, fields: Fields) -> str:
        if self._is_typed(fields):
            return "Give the observations in the order they came, and see where the plan stops."
        return super().invitation(fields)

    def solve(self, fields: Fields) -> Result | None:
        if not self._is_typed(fields):
            return super().solve(fields)
        if not (text := _TYPED.value(fields)):
            return None
        made, family, options = _loaded(fields["plan"]), self._family(fields), self.values(fields)
        with located(field=_TYPED.input.mention()):
            if has_headings(text, family):
                return watch(made, HeldFile(f"{text}\n".encode(), "The observations"), **options)
            kept = {k: v for k, v in options.items() if v is True or k == inputs.PRIOR.name}
            return watch(made, {"observation": typed_values(text, family)}, **kept)

    def link(self, fields: Fields) -> Mapping[str, str]:
        if fields["upload"] and not self._is_typed(fields):
            raise DecibanError("a link cannot hold a file", hint="send the report instead")
        return super().link(fields)

    def compute(self, fields: Fields, table: HeldFile, options: Options, tick: Progress) -> Result:
        return watch(_loaded(fields["plan"]), table, **options, progress=tick)

    def _layout(
        self, fields: Fields, pick: Callable[[Input[Any]], FormPart], table: Preview | None = None
    ) -> list[FormPart]:
        """`pick` makes the control that names a column."""
        family = self._family(fields)
        figures = [inputs.COLUMN]
        if family.trials:
            figures.append(inputs.TRIALS)
        if family.has_deviations:
            figures.append(inputs.DEVIATION)
        first = [*map(pick, figures)]
        rest = [
            *map(pick, (inputs.DATE, inputs.ID)),
            Choice(inputs.REPEATS, _REPEAT_LABELS, "Refuse them"),
            *map(Switch, (inputs.RUNNING_TOTALS, inputs.OWN_COUNTS, inputs.BLANK_IS_ZERO)),
        ]
        if isinstance(family, Arms):
            rest += map(pick, (inputs.SHARE_COLUMN, inputs.COVARIATE))
            if table and _BY_ARM.value(fields):
                columns = {"": "Choose…"} | {name: name for name in table.columns}
                first = [EachColumn(role, family.arms, columns, help="") for role in figures]
            else:
                first += [pick(inputs.ARM), TextBox(inputs.CONTROL)]
            first += [_BY_ARM] if table else []
        if _loaded(fields["plan"]).terms.looks:
            rest.append(Switch(inputs.PAST_FUTILITY))
        return [*first, Fold("Dates, ids and running totals", rest)]

    def _prior(self, fields: Fields) -> list[FormPart]:
        return [TextBox(inputs.PRIOR, "50%")] if self._family(fields).has_posterior else []

    def _family(self, fields: Fields) -> Family:
        return _loaded(fields["plan"]).rule.family

    def _is_typed(self, fields: Fields) -> bool:
        return _SOURCE.value(fields) == "typed"
