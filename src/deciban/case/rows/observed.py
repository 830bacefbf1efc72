"""A batch's cells as results and priors. Each distinct value is read once."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from deciban.case.inputs import PRIOR
from deciban.case.loading import read_option
from deciban.case.model.checked import CaseModel
from deciban.case.model.items import Item, is_binary
from deciban.case.model.prior import Prior, read_prior
from deciban.case.model.sources import Column
from deciban.core.arrays import Floats, Integers
from deciban.core.errors import DecibanError
from deciban.core.notation.censored import limit_of
from deciban.core.notation.results import NOT_KNOWN, letters_of
from deciban.core.scale import log
from deciban.evidence.bands import read_bands
from deciban.evidence.likelihoods import Observation
from deciban.tables import Batch
from deciban.tables.cells import MISSING_WORDS
from deciban.tables.labels import answer_of


class Priors(NamedTuple):
    """The distinct priors of a batch, and which of them each row has."""

    logs: Floats
    uncertain: Sequence[Prior | None]
    """None for one that is exact."""
    codes: Integers


@contextmanager
def blaming(batch: Batch, column: str | None, cells: NDArray[Any], value: object) -> Iterator[None]:
    """Place any refusal raised inside at the first row whose cell has this value."""
    try:
        yield
    except DecibanError as error:
        raise batch.error(int((cells == value).argmax()), column, error.what, error.hint) from None


def read_results(item: Item, batch: Batch, heading: str) -> Column:
    if not item.evidence.outcomes:
        return _measured(item, batch, heading)
    if column := _in_bands(item, batch, heading):
        return column
    levels, codes = batch.categories(heading, missing_words=False)
    observations = []
    for code, level in enumerate(levels):
        with blaming(batch, heading, codes, code):
            observations.append(_observation(item, level))
    return observations, codes


def _observation(item: Item, level: str | None) -> Observation:
    """NA, pending and their like mean not done, unless an outcome has that name."""
    try:
        return item.read(level)
    except DecibanError:
        if level is None or level.lower() in MISSING_WORDS or letters_of(level) in NOT_KNOWN:
            return ()
        if is_binary(item) and (answer := answer_of(level)) is not None:
            return item.read(answer)  # a spelling that only tables have, such as `neg.`
        raise


def _in_bands(item: Item, batch: Batch, heading: str) -> Column | None:
    """The quick way for plain numbers that each lie in one band."""
    bands = read_bands(item.evidence.outcomes) if not item.omitted else []
    with suppress(DecibanError):
        if bands and not batch.limits(heading).any():
            values = batch.numbers(heading)
            codes, holders = np.zeros((2, batch.rows), np.intp)
            for code, band in enumerate(bands, 1):
                is_in = (band.low <= values) & (values <= band.high)
                codes[is_in], holders = code, holders + is_in
            if (holders == ~np.isnan(values)).all():
                return [(), *(((at, 1),) for at in range(len(bands)))], codes
    return None


def _measured(item: Item, batch: Batch, heading: str) -> Column:
    numbers = batch.numbers(heading)
    values, codes = np.unique(numbers, return_inverse=True)
    known = values[~np.isnan(values)]
    # The finding itself judges the values that it might refuse.
    doubtful: list[tuple[float, object]] = [
        (value, value) for value in [*known[:1], *known[-1:], *known[known % 1 != 0][:1]]
    ]
    limits = np.unique(numbers[batch.limits(heading) != 0]).tolist()
    for value, written in [*((rank, str(limit_of(rank))) for rank in limits), *doubtful]:
        with blaming(batch, heading, numbers, value):
            item.read(written)
    observations: list[Observation] = [((value, 1),) for value in known.tolist()]
    return [*observations, ()], codes


def read_priors(model: CaseModel, batch: Batch, heading: str | None) -> Priors | None:
    """A blank takes the case's own prior."""
    levels: list[str | None] = [None]
    codes: Integers = np.zeros(batch.rows, np.intp)
    if heading:
        levels, codes = batch.categories(heading)
    elif model.prior is None:
        return None
    logs = np.zeros((len(levels), len(model.hypotheses)))
    uncertain: list[Prior | None] = [None] * len(levels)
    plain = np.array([_plain_chance(level) for level in levels])
    is_plain = (plain >= 0) & (plain < 0.999) & (len(model.hypotheses) == 2)
    logs[is_plain, :2] = log([plain[is_plain], 1 - plain[is_plain]]).T
    for at in np.flatnonzero(~is_plain).tolist():
        with blaming(batch, heading, codes, at):
            prior = _prior(text, model.hypotheses) if (text := levels[at]) else model.prior
            if prior is None:
                raise DecibanError(
                    "this row has no prior", hint="give it one, or give the case one"
                )
        logs[at] = prior.logs
        uncertain[at] = None if prior.shares.is_exact and not prior.is_derived else prior
    return Priors(logs, uncertain, codes)


def _plain_chance(text: str | None) -> float:
    """`0.25` or `25%`, as most columns have them; NaN for any other spelling."""
    try:
        return float(text[:-1]) / 100 if text and text.endswith("%") else float(text or "nan")
    except ValueError:
        return np.nan


@lru_cache(20_000)
def _prior(text: str, hypotheses: tuple[str, ...]) -> Prior:
    return read_option(text, PRIOR, read_prior, hypotheses)
