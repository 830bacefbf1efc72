"""`fit_scorecard`: from a table of past cases to a scorecard."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from deciban import formatting as fmt
from deciban.errors import DecibanError, located
from deciban.learn.classes import Classes, find_classes
from deciban.learn.findings import Findings, gives_target_away, strongest_overlaps
from deciban.learn.fit import options
from deciban.learn.fit.basis import Basis, level_basis, number_basis, smooth_components
from deciban.learn.fit.census import Census, Sample, take_census
from deciban.learn.fit.columns import Column, choose_columns
from deciban.learn.fit.encoding import Encoder, Split, choose_split
from deciban.learn.fit.overlap import within_class_correlation
from deciban.learn.fit.performance import summarise
from deciban.learn.fit.roles import Roles, assign_roles
from deciban.learn.fit.training import Outcome, Problem, train_in_passes, train_whole
from deciban.learn.fit.weights import make_terms
from deciban.learn.rows import Progress, open_source
from deciban.learn.scorecard import Scorecard
from deciban.tables import Categories

_LIBRARIES = ThreadpoolController()


def fit_scorecard(
    table: Any,
    target: Any,
    *,
    positive: object = None,
    count: Any = None,
    weight: Any = None,
    ignore: Iterable[str] | str = (),
    kinds: Mapping[str, str] | None = None,
    special: Mapping[str, Any] | Sequence[float] = (),
    bins: Mapping[str, Any] | None = None,
    max_bins: int = 32,
    monotone: Mapping[str, Any] | None = None,
    pairs: int = 8,
    split_by: str | None = None,
    holdout: bool = True,
    prior: Any = None,
    seed: int = 0,
    progress: Progress | None = None,
) -> Scorecard:
    """Learn weights of evidence from past cases, jointly, so that no evidence counts twice.

    Args:
        table: a path, a dataframe (pandas, Polars, PyArrow, Spark), a lazy query or a mapping.
        target: the column of classes, or the classes themselves, one for each row.
        positive: the class that weights are for. By default the one that reads as true, else
            the rarest.
        count: a column (or values) saying how many cases each row stands for.
        weight: a column (or values) of survey weights, which are rescaled to the effective
            sample size.
        ignore: columns that are not evidence.
        kinds: `number`, `date` or `category` by column, where the reader's choice is wrong.
        special: codes such as -999 that get a bin of their own: by column, or for all numbers.
        bins: by column, a number's edges, or lists of levels that share a bin.
        max_bins: the most ranges that a number is cut into.
        monotone: `increasing` or `decreasing` by column.
        pairs: the most pairs of columns to weigh jointly; 0 for none.
        split_by: a column whose groups are held out whole. It is not used as evidence.
        holdout: whether to measure performance on a fifth of the rows before the final fit.
        prior: the prior to score with, in place of the table's base rate.
        seed: for the held-out fifth and for the sample of a large table.
        progress: called with the fraction done and a label.
    """
    pairs = 8 if pairs is True else pairs
    options.check_range("pairs", pairs, 0, options.MOST_PAIRS)
    options.check_range("seed", seed, 0, 2**32)
    stages = _Stages(progress)
    source = open_source(table, kinds or {}, stages.tick)
    # The matrices are small, and the cores are busy with batches.
    with located(file=source.name), _LIBRARIES.limit(limits=1, user_api="blas"):
        roles = assign_roles(source, table, target, count, weight, ignore, split_by, int(seed))
        binning = options.binning(
            roles.decoder.kinds,
            roles.named(kinds or {}),
            bins or {},
            special,
            monotone or {},
            max_bins,
        )
        stages.begin("Counting")
        decoded = source.parts(roles.decoder.columns).map(roles.decoder)
        census = decoded.total(
            partial(take_census, special=binning.special, seed=roles.decoder.seed)
        )
        roles.check_length(census.rows)
        with located(field=roles.target):
            classes = find_classes(census.totals, positive)
        problem, ids = _problem(census, classes, roles, binning, pairs, holdout)
        stages.begin("Fitting")
        if census.is_whole:
            outcome = train_whole(problem)
        else:
            outcome = train_in_passes(problem, decoded, stages.begin)
        card = _scorecard(problem, outcome, census, classes, roles, ids, source.notes)
        return card if prior is None else card.with_prior(prior)


class _Stages:
    """Turns the progress of each pass into that of the whole, whose passes cannot be foretold."""

    def __init__(self, progress: Progress | None) -> None:
        self.progress, self.label, self.before = progress, "Reading", 0.0

    def begin(self, label: str) -> None:
        self.label = label
        self.tick(0)

    def tick(self, done: float) -> None:
        reached = self.before + (1 - self.before) * done * 0.35
        self.before = reached if done >= 1 else self.before
        if self.progress:
            self.progress(reached, self.label)


def _problem(
    census: Census,
    classes: Classes,
    roles: Roles,
    binning: options.Binning,
    pairs: int,
    holdout: bool,
) -> tuple[Problem, list[str]]:
    if binning.direction and len(classes.names) > 2:
        raise DecibanError("a monotone weight needs a target of two classes", field="monotone")
    samples = [census.samples[label] for label in sorted(census.samples)]
    sample: Sample = sum(samples[1:], samples[0])
    label = np.repeat(
        [classes.index[label] for label in sorted(census.samples)], [len(s.count) for s in samples]
    )
    scale = classes.totals.sum() / census.squares if roles.is_survey else 1.0
    inflation = scale / np.concatenate([own.chance for own in samples])
    count = sample.count * inflation
    cases = np.ones(len(count)) if roles.is_survey else np.maximum(sample.count, 1)
    columns, ids = choose_columns(
        roles.decoder.kinds, census, sample.values, count / scale, cases, binning
    )
    if not columns:
        raise DecibanError("every column is an id", hint="declare the kind of one that is not")
    divides = roles.decoder.count is not None and not roles.is_survey
    split = Split(np.zeros(len(classes.names)))
    if holdout:
        split = choose_split(sample.lot, label, count, roles.decoder.group is not None, divides)
    bins = {column.name: column.bins for column in columns}
    encoder = Encoder(bins, classes.index, split, scale, roles.decoder.seed)
    rates = np.ones(len(classes.names))
    for name, own in census.samples.items():
        rates[classes.index[name]] = min(rates[classes.index[name]], own.cut / scale)
    curves = sum(column.bins.ranges > 2 for column in columns) * (len(classes.names) - 1)
    smooth = smooth_components(curves, count.sum())
    problem = Problem(
        encoder,
        [_basis(column, smooth, classes, column.name in binning.edges) for column in columns],
        [column.counts for column in columns],
        encoder.column_codes({name: _as_values(sample.values[name]) for name in bins}),
        label,
        count,
        split.held(sample.lot, label, sample.count) * inflation,
        rates,
        classes.positive,
        classes.reference,
        pairs,
    )
    return problem, ids


def _as_values(values: Any) -> Any:
    if values.dtype != object:
        return values
    levels = values.tolist()
    index = {level: code for code, level in enumerate(set(levels))}
    return Categories(list(index), np.fromiter(map(index.get, levels), np.intp, len(levels)))


def _basis(column: Column, smooth: int, classes: Classes, is_manual: bool) -> Basis:
    if column.bins.kind == "category":
        return level_basis(column.counts)
    # The one contrast of two classes is the second against the first.
    direction = column.direction * (1 if classes.positive else -1)
    components = column.bins.size if is_manual else smooth
    return number_basis(column.counts, column.typical, components, direction)


def _scorecard(
    problem: Problem,
    outcome: Outcome,
    census: Census,
    classes: Classes,
    roles: Roles,
    ids: list[str],
    notes: list[str],
) -> Scorecard:
    names, design = list(outcome.encoder.bins), outcome.fit.estimate.design
    counts = [outcome.counts[design.bins(term + 1)] for term in range(len(names))]
    alone, totals = problem.alone(counts), outcome.counts[0]
    correlation = within_class_correlation(alone, problem.codes, problem.label, problem.count)
    leaks = [
        name for name, *own in zip(names, counts, alone, strict=True) if gives_target_away(*own)
    ]
    held_out = summarise(outcome.trial, totals, roles.decoder.group) if outcome.trial else None
    if roles.is_survey:
        notes = [*notes, f"The survey weights amount to {fmt.count(totals.sum(), 'case')}."]
    overlaps = strongest_overlaps(names, correlation)
    findings = Findings(census.rows, census.unlabelled, overlaps, ids, leaks, held_out, notes)
    terms: Any
    terms, overlap_db = make_terms(outcome, alone, classes.reference)
    return Scorecard(
        roles.target,
        classes.names,
        classes.positive,
        classes.reference,
        totals,
        tuple(terms[: len(names)]),
        tuple(terms[len(names) :]),
        overlap_db,
        findings,
    )
