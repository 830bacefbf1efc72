"""As much of a strategy as can be read at once."""

import heapq
from collections.abc import Sequence
from itertools import count, groupby

from deciban.case.decide.planning.bundles import band_name
from deciban.case.decide.planning.steps import Step
from deciban.case.model.balance import CaseBalance
from deciban.core import formatting as fmt
from deciban.core.names import list_names
from deciban.evidence.bands import read_bands
from deciban.report.figures import Flow

MOST_ENDS, MOST_LEVELS, MOST_BRANCHES = 14, 4, 6


def flow(weighing: CaseBalance, first: Step) -> Flow:
    opened = _opened(first)

    def of(alike: Sequence[Step]) -> Flow:
        """Several steps stand as one when they begin alike."""
        step, people = alike[0], sum((each.people for each in alike[1:]), alike[0].people)
        at = 0 if len(people) == 2 else int(people.argmax())
        chance = fmt.percent(people[at] / people.sum())
        shown = branches(step) if id(step) in opened and len(alike) == 1 else {}
        hidden = 0 if shown else sum(len([*each.walk()]) - 1 for each in alike)
        results = {result: of(steps) for result, steps in shown.items()}
        name, share = step.test or step.action or "", sum(each.share for each in alike)
        return Flow(name, bool(step.test), share, weighing.hypotheses[at], chance, results, hidden)

    return of([first])


def branches(step: Step) -> dict[str, list[Step]]:
    """A step's results. Where there are many, neighbours with one next step go together."""
    if len(step.results) <= MOST_BRANCHES:
        return {result: [then] for result, then in step.results.items()}
    found = {}
    for _, run in groupby(step.results, lambda result: step.results[result][:2]):
        results = list(run)
        bands = read_bands(results) if len(results) > 1 else []
        name = band_name(bands[0].low, bands[-1].high) if step.is_measured and bands else ""
        found[name or list_names(results, 4, "or")] = [step.results[each] for each in results]
    return found


def _opened(first: Step) -> set[int]:
    """The steps whose results are shown: those that most people reach, while there is room."""
    order, ends, opened = count(), 1, set()
    waiting = [(0.0, next(order), 0, first)]
    while waiting:
        *_, level, step = heapq.heappop(waiting)
        following = branches(step).values()
        room = MOST_ENDS if level else 3 * MOST_ENDS
        if step.test and level < MOST_LEVELS and ends + len(following) - 1 <= room:
            ends += len(following) - 1
            opened.add(id(step))
            for then, *others in following:
                if not others:
                    heapq.heappush(waiting, (-then.share, next(order), level + 1, then))
    return opened
