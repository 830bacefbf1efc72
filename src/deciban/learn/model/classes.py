"""The classes of a target: their order, which is positive, and priors over them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from deciban.core.arrays import Floats, sum_by
from deciban.core.errors import DecibanError, located, quoted
from deciban.core.names import list_names
from deciban.core.notation import parse_odds, parse_prior
from deciban.core.notation.shares import parse_shares
from deciban.core.scale import log, log_sum, softmax
from deciban.learn.inputs import POSITIVE, PRIOR, Label, PriorLike
from deciban.learn.model.limits import MOST_CLASSES
from deciban.tables.labels import answer_of, class_names, match_class, natural_order


@dataclass(frozen=True)
class Classes:
    names: tuple[str, ...]
    index: Mapping[str, int]  # of every spelling in the table
    totals: Floats
    positive: int
    reference: int


def check_class_count(classes: int) -> None:
    if classes > MOST_CLASSES:
        raise DecibanError(
            f"the target has more than {MOST_CLASSES} different values",
            hint="choose a column of classes, or group a measurement into classes first",
        )


def find_classes(totals: Mapping[str, float], positive: Label | None) -> Classes:
    """The positive class is the one given, else the one that reads as true, else the rarest."""
    spelling = class_names(totals)
    names = tuple(sorted(set(spelling.values()), key=natural_order))
    if len(names) < 2:
        found = f"only one class, {quoted(names[0])}" if names else "no row with a class"
        raise DecibanError(f"the target has {found}", hint="learning needs cases of two or more")
    index = {label: names.index(name) for label, name in spelling.items()}
    sums = sum_by(np.array(list(index.values())), [totals[label] for label in index])
    true = [at for at, name in enumerate(names) if answer_of(name)]
    if positive is not None:
        with located(field=POSITIVE.mention()):
            chosen = names.index(match_class(positive, names))
    else:
        chosen = true[0] if len(true) == 1 else len(names) - 1 - int(sums[::-1].argmin())
    reference = int(np.where(np.arange(len(names)) == chosen, -1, sums).argmax())
    return Classes(names, index, sums, chosen, reference)


def read_prior(given: PriorLike, names: Sequence[str], positive: int, totals: Floats) -> Floats:
    """Natural logs of the classes' probabilities.

    `given` is the positive class's probability, which leaves the others in proportion to
    `totals`; or a share for each class; or, for three or more, their odds in order.
    """
    with located(field=PRIOR.mention()):
        if isinstance(given, Mapping) or "=" in str(given):
            logs = _shares(given, names)
        elif str(given).count(":") > 1:
            logs = np.array(parse_odds(given))
        else:
            logs = np.log(totals)
            logs[positive] = parse_prior(given).logit + log_sum(np.delete(logs, positive))
        if len(logs) != len(names):
            raise DecibanError(f"give odds for the {len(names)} classes {':'.join(names)}")
        if not np.isfinite(logs).all() or softmax(logs).min() == 0:
            raise DecibanError(
                "no evidence can move a prior of 0% or 100%", hint="give one between"
            )
    return np.asarray(logs - log_sum(logs))


def _shares(given: PriorLike, names: Sequence[str]) -> Floats:
    written = parse_shares(given, noun="class", parse=parse_prior)
    shares = {match_class(label, names): share for label, share in written.items()}
    if not len(written) == len(shares) == len(names):
        raise DecibanError(f"give every class ({list_names(names)}) exactly one share")
    return log(np.array([shares[name] for name in names]))
