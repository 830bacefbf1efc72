"""Which trials a strategy may use: all of them, or as many of the best as can be solved quickly."""

import math
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from itertools import chain, cycle, islice

from deciban.case.decide.candidates import rank_tests
from deciban.case.decide.planning.bundles import Trial, banded, bundles
from deciban.case.decide.planning.result_lattice import Lattice
from deciban.case.dependence.shared import Shared
from deciban.case.model.balance import CaseBalance
from deciban.case.model.items import Item
from deciban.core.errors import DecibanError
from deciban.core.scale import softmax

MOST_CELLS = 4 * 3**12
"""States times hypotheses or actions: twelve binary tests, with up to four of either."""
MOST_REPEATS = 10
MOST_CANDIDATES = 60
FEWEST_BANDS, BANDS_OF_SEVERAL, BANDS_OF_ONE = 8, 24, 200


def most_states(weighing: CaseBalance) -> int:
    assert weighing.losses
    return MOST_CELLS // max(4, *weighing.losses.table.shape)


def lattice_of(weighing: CaseBalance, trials: Sequence[Trial]) -> Lattice:
    assert weighing.losses
    return Lattice(bundles(weighing, trials), weighing.losses)


def search(weighing: CaseBalance, items: Sequence[Item]) -> Lattice:
    """The largest lattice that is quick, over these open findings."""
    room = most_states(weighing)
    while True:
        try:
            chosen = _fitting(weighing, items, room)
            if len(chosen) < len(items):
                chosen = _fitting(weighing, _most_useful_first(weighing, room // 27), room)
            return lattice_of(weighing, _trials(weighing, chosen, room))
        except DecibanError:
            # A chain that is too tangled for so many findings at once may bear fewer.
            if not (room := room // 9):
                raise


def can_copy(weighing: CaseBalance, item: Item) -> bool:
    """Whether its repeats are independent of everything else."""
    return item.repeats and stands_alone(weighing, item)


def stands_alone(weighing: CaseBalance, item: Item) -> bool:
    source = weighing.model.source_of[item.name]
    return isinstance(source, Shared) and len(source.members) == 1


def _digits(item: Item) -> int:
    return (len(item.evidence.outcomes) or FEWEST_BANDS) + 1


def _fitting(weighing: CaseBalance, items: Iterable[Item], room: int) -> list[Item]:
    """The first, then each that there is still room for."""
    chosen: list[Item] = []
    states, joint = 1, dict[Hashable, int]()
    for item in islice(items, MOST_CANDIDATES):
        source = weighing.model.source_of[item.name]
        cells = joint.get(source, 1) * (len(item.evidence.outcomes) or len(item.evidence.grid))
        if _is_echo(weighing, item, chosen):
            continue
        if not chosen or max(states * _digits(item), cells) <= room:
            chosen.append(item)
            states, joint[source] = states * _digits(item), cells
    return chosen


def _is_echo(weighing: CaseBalance, item: Item, chosen: Sequence[Item]) -> bool:
    """In a chain, only one of the findings that share an origin can be tried."""
    chain = weighing.model.chain
    link = chain.link_of.get(item.name) if chain else None
    return isinstance(link, Shared) and any(a is b for a in link.members for b in chosen)


def _trials(weighing: CaseBalance, items: Sequence[Item], room: int) -> list[Trial]:
    """Room that is left goes to repeats, then to finer bands."""
    items, states = list(items), math.prod(map(_digits, items))
    repeatable = [item for item in items if can_copy(weighing, item)]
    for item in islice(cycle(repeatable), len(repeatable) * (MOST_REPEATS - 1)):
        if states * _digits(item) <= room:
            items.append(item)
            states *= _digits(item)
    measured = sum(not item.evidence.outcomes for item in items)
    bands = int((FEWEST_BANDS + 1) * max(room / states, 1) ** (1 / max(measured, 1))) - 1
    bands = min(bands, BANDS_OF_ONE if measured == 1 else BANDS_OF_SEVERAL)
    return [banded(weighing, item, bands) for item in items]


def _most_useful_first(weighing: CaseBalance, room: int) -> list[Item]:
    """Small strategies take candidates in turn, and keep the tests that they use most.

    Candidates come by their value alone and, since weak tests may help only together, by what they
    tell for their cost.
    """
    tests = [test for test in rank_tests(weighing) if test.bits is not None]
    cheap = sorted(tests, key=lambda test: test.item.cost / max(test.bits or 0, 1e-200))
    ranked = {test.name: test.item for test in chain(*zip(tests, cheap, strict=True))}
    waiting = list(ranked.values())[:MOST_CANDIDATES]
    kept: list[Item] = []
    least, best = math.inf, kept
    while waiting:
        chosen = _fitting(weighing, [waiting[0], *kept, *waiting[1:]], room)
        waiting = [item for item in waiting if all(item is not other for other in chosen)]
        loss, used = _tried(weighing, chosen)
        if loss < least:
            least, best = loss, used
        kept = best[: len(chosen) * 2 // 3]
    return list(({item.name: item for item in best} | ranked).values())


def _tried(weighing: CaseBalance, items: Sequence[Item]) -> tuple[float, list[Item]]:
    """The least expected loss with these, and those that it uses, the most used first."""
    lattice = lattice_of(weighing, [banded(weighing, item, FEWEST_BANDS) for item in items])
    belief = softmax(weighing.log_posterior)
    moves = lattice.best_moves(belief)
    use: Counter[int] = Counter()
    for choice, chance in zip(
        moves.choices, belief @ lattice.chances[:, moves.states], strict=True
    ):
        use[choice] += chance
    lost, paid = lattice.outlay(moves)
    used = [lattice.trials[choice].item for choice, _ in use.most_common() if choice >= 0]
    return float((lost + paid) @ belief), used
