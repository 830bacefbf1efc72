"""Matches in words: always the chance of the evidence given a hypothesis, and of source alone."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from deciban.case.describe.support import against_the_rest, hardest_rival, strength
from deciban.case.model.balance import CaseBalance
from deciban.case.model.items import Item
from deciban.case.model.verbal import support
from deciban.core import formatting as fmt
from deciban.core.scale import DB_PER_NAT, db_to_probability, probability_to_db
from deciban.evidence.kinds.match import Match
from deciban.ledger.balance import odds_db
from deciban.report import Block, Note, TextTable

POOLS = tuple(10**power for power in range(1, 10))
MOST_SHOWN = 5


class Pool(NamedTuple):
    size: float
    """Other people who could be the source."""
    matching: float
    """How many of them are expected to match by chance."""
    posterior_db: float


def observed(weighing: CaseBalance) -> list[tuple[Item, Match]]:
    direct = (item for item in weighing.observed if not item.given)
    return [(item, item.evidence) for item in direct if isinstance(item.evidence, Match)]


def sentence(weighing: CaseBalance, remark: str) -> str:
    """The first sentence of a case with a match and a prior, or nothing."""
    rival = hardest_rival(weighing)
    is_undefined = np.isneginf(weighing.log_likelihood[[0, rival]]).all()
    if not observed(weighing) or weighing.log_prior is None or is_undefined:
        return ""
    prior_db, after_db = odds_db(weighing.log_prior)[0], odds_db(weighing.log_posterior)[0]
    bracket = f" ({remark})" if remark and weighing.subject() == 0 else ""
    return (
        f"Starting from a prior of {fmt.frequency(prior_db).removeprefix('about ')}, the chance of "
        f"{weighing.named(0)} is {fmt.percent_of_db(after_db)}{bracket}: "
        f"{fmt.frequency(after_db)}. {strength(weighing, 0, rival)}"
        + against_the_rest(weighing, 0, rival)
    )


def _own_pool(weighing: CaseBalance, match: Match) -> float | None:
    """As stated, or as the prior implies: the last hypothesis' odds against the first."""
    if match.pool is not None or weighing.log_prior is None:
        return match.pool
    log_size = float(weighing.log_prior[-1]) - float(weighing.log_prior[0])
    return math.exp(log_size) if math.log(2) <= log_size < 40 else None


def _pool(weighing: CaseBalance, match: Match, size: float) -> Pool:
    """The last hypothesis holds `size` people, each as likely beforehand as the first."""
    prior = weighing.start
    start = prior - prior[0] if prior[0] > -np.inf else np.zeros_like(prior)
    logs = np.append(start[:-1], math.log(size) if size else -math.inf) + weighing.log_likelihood
    matching = size * math.exp(match.random_logs[0, -1])
    return Pool(size, matching, float(odds_db(logs)[0]))


def _expected(matching: float) -> str:
    return "under 0.001" if 0 < matching < 0.00099 else fmt.count(matching)


def _pools(weighing: CaseBalance, match: Match) -> list[Pool]:
    """None for court, since the size of a pool is a prior."""
    return [] if weighing.model.aim.court else [_pool(weighing, match, size) for size in POOLS]


def blocks(weighing: CaseBalance) -> Iterator[Block]:
    found = observed(weighing)[:MOST_SHOWN]
    for item, match in found:
        yield _chances(weighing, item, match)
        if size := _own_pool(weighing, match):
            matching = _pool(weighing, match, size).matching
            yield Note(
                f"Among {fmt.count(round(size))} other people who could be the source, "
                f"{_expected(matching)} would be expected to match by chance."
            )
    if found and not weighing.model.aim.court:
        yield _pool_table(weighing, found[0][1], counts=len(found) == 1)


def _chances(weighing: CaseBalance, item: Item, match: Match) -> TextTable:
    first, *others = weighing.hypotheses
    rows = [[first, "certain", ""]]
    for name, log_chance in zip(others, match.table[0, 1:], strict=True):
        log_ratio = -log_chance * item.temper if item.temper else 0.0
        word = support(log_ratio, weighing.model.verbal_scale)
        chance = fmt.frequency(probability_to_db(min(math.exp(log_chance), 1)))
        rows.append([name, chance, f"{word} support (ratio {fmt.ratio(log_ratio * DB_PER_NAT)})"])
    columns = ["If this is true", "Chance of a reported match", f"For {first} over this"]
    error = "Laboratory error is taken to be impossible."
    if not (match.lab_error.is_exact and match.lab_error.value == 0):
        error = "They include laboratory error."
    counted = "".join(
        f"A profile seen in {seen - 1:,} of {size - 1:,} is counted as {seen:,} of {size:,}, "
        "since it has now been seen again. "
        for seen, size in dict.fromkeys(each.counts for each in match.randoms if each.counts)
    )
    note = (
        f"These are chances of the evidence, not of the hypotheses. {error} {counted}"
        "A match bears on whose trace it is, not on how or when it came to be there."
    )
    return TextTable(f"The match: {item.name}", columns, rows, note)


def _pool_table(weighing: CaseBalance, match: Match, counts: bool) -> TextTable:
    pools, first = _pools(weighing, match), weighing.hypotheses[0]
    columns = {
        "Others who could be the source": [f"{pool.size:,}" for pool in pools],
        "Expected to match by chance": [_expected(pool.matching) for pool in pools if counts],
        f"Chance of {first}": [fmt.percent_of_db(pool.posterior_db) for pool in pools],
    }
    note = f"Each of these people is taken to be as likely beforehand as {fmt.named(first)}."
    if match.lab_error.value or not match.lab_error.is_exact:
        note += " The last column allows for laboratory error as well as chance."
    if len(weighing.hypotheses) > 2:
        others = "keep their prior odds against it"
        if weighing.log_prior is None:
            others = "are as likely as that too"
        note += f" They make up {weighing.named(-1)}; the other hypotheses {others}."
    return TextTable.of("How the size of the pool matters", columns, note)


def data(weighing: CaseBalance) -> list[dict[str, Any]]:
    def describe(item: Item, match: Match) -> dict[str, Any]:
        size = _own_pool(weighing, match)
        line = item.log_likelihood(weighing.seen)
        return {
            "name": item.name,
            "support": {
                name: support(-float(log_chance), weighing.model.verbal_scale)
                for name, log_chance in zip(weighing.hypotheses[1:], line[1:], strict=True)
            },
            "pool": size,
            "expected_matches": size and _pool(weighing, match, size).matching,
            "pools": [
                {"pool": size, "expected_matches": matching, "probability": db_to_probability(db)}
                for size, matching, db in _pools(weighing, match)
            ],
        }

    return [describe(item, match) for item, match in observed(weighing)]
