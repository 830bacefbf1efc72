"""`fit_scorecard`: from a table of past cases to a scorecard."""

from collections.abc import Iterable
from datetime import date
from typing import Unpack

from deciban.core.errors import located
from deciban.core.notation import Written
from deciban.core.progress import Progress
from deciban.learn.fit.compact.inputs import LIMITS, read_limits
from deciban.learn.fit.fitting import Stages, fit_model
from deciban.learn.fit.inputs import (
    DEFAULT_BINS,
    DEFAULT_PAIRS,
    HOLDOUT,
    HOLDOUT_BY,
    HOLDOUT_FROM,
    MAX_BINS,
    PAIRS,
    SEED,
    TARGET,
    ByColumn,
)
from deciban.learn.fit.prepare.decoder import make_decoder
from deciban.learn.fit.prepare.manual import read_binning
from deciban.learn.fit.problem.setup import Settings
from deciban.learn.inputs import COUNT, WEIGHT, ColumnOrValues, Label, PriorLike
from deciban.learn.model.points_scale import read_scale
from deciban.learn.rows.opening import open_source
from deciban.learn.rows.outcomes import column_names
from deciban.learn.scorecard import Scorecard
from deciban.tables.inputs import KINDS, Reading, TableLike
from deciban.tables.roles import Roles


def fit_scorecard(
    table: TableLike,
    target: ColumnOrValues,
    *,
    positive: Label | None = None,
    count: ColumnOrValues | None = None,
    weight: ColumnOrValues | None = None,
    ignore: Iterable[str] | str = (),
    special: ByColumn | None = None,
    bins: ByColumn | None = None,
    max_bins: int | None = None,
    monotone: ByColumn | None = None,
    pairs: int | None = None,
    compact: bool = False,
    max_columns: int | None = None,
    max_levels: int | None = None,
    min_bin_share: Written | None = None,
    trends: str | None = None,
    signs: str | None = None,
    split_by: str | None = None,
    independent: bool = False,
    holdout: bool = True,
    holdout_by: str | None = None,
    holdout_from: Written | date | None = None,
    prior: PriorLike | None = None,
    points: Written | None = None,
    at_odds: Written | None = None,
    double_every: Written | None = None,
    seed: int = 0,
    progress: Progress | None = None,
    **reading: Unpack[Reading],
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
        special: codes such as -999 that get a bin of their own: by column, or for all numbers.
        bins: by column, a number's edges, or lists of levels that share a bin.
        max_bins: the most ranges that a number is cut into: 32, or 6 on a compact card.
        monotone: `increasing` or `decreasing` by column.
        pairs: the most pairs of columns to weigh jointly: 8, or none on a compact card.
        compact: hold the card to 8 columns of 6 bins with 5% of the cases each, `trends="auto"`
            and `signs="same"`. Each limit can be changed, or asked for alone.
        max_columns: the most columns to keep.
        max_levels: the most bins that a category's levels are merged into.
        min_bin_share: the least share of the cases in a bin, but for blanks and special codes.
        trends: `auto` makes each number monotone unless the cases clearly turn; `free` does not.
        signs: `same` leaves out a column whose weights would be reversed; `any` does not.
        split_by: the column that names each row's subject. Without it, subjects are looked for.
        independent: take every row and count for a separate case, whatever they look like.
        holdout: whether to measure performance on a fifth of the rows before the final fit.
        holdout_by: a column of dates or periods, by which the latest fifth is held out.
        holdout_from: the first of those dates to hold out, in place of a fifth.
        prior: the prior to score with, in place of the table's base rate.
        points, at_odds, double_every: a scale of whole points, as in `Scorecard.with_points`. Any
            one of them asks for it.
        seed: for the held-out fifth and for the sample of a large table.
        progress: called with the fraction done and a label.
        reading: `kinds` and the other keywords of `open_table`.
    """
    asked = (max_columns, max_levels, min_bin_share, trends, signs, max_bins)
    limits = read_limits(compact, dict(zip((*LIMITS, MAX_BINS), asked, strict=True)))
    pairs = (0 if compact else DEFAULT_PAIRS) if pairs is None else PAIRS.read(pairs)
    ranges = DEFAULT_BINS if max_bins is None else MAX_BINS.read(max_bins)
    _check_holdout(holdout, holdout_by, holdout_from)
    scale = read_scale(points, at_odds, double_every)
    stages = Stages(progress)
    outcomes = {TARGET: target, COUNT: count, WEIGHT: weight}
    if any(
        own is not None and role not in column_names(outcomes) for role, own in outcomes.items()
    ):
        reading["totals"] = "keep"  # values beside the table pair with every row
    source = open_source(table, reading, stages.tick)
    with located(file=source.name):
        decoder = make_decoder(
            source, table, outcomes, ignore, split_by, holdout_by, SEED.read(seed)
        )
        declared = Roles(source.columns, {KINDS: KINDS.read(reading.get("kinds"))}).columns(KINDS)
        ranges = max(ranges, DEFAULT_BINS) if limits else ranges  # they are merged afterwards
        binning = read_binning(decoder.kinds, declared, bins, special, monotone, ranges)
        label = decoder.outcomes.label
        name = label if isinstance(label, str) else str(getattr(target, "name", None) or "target")
        settings = Settings(
            name, positive, binning, pairs, limits, holdout, holdout_from, independent
        )
        card = Scorecard(**vars(fit_model(source, decoder, settings, stages))).on_scale(scale)
        return card if prior is None else card.with_prior(prior)


def _check_holdout(holdout: bool, column: str | None, start: object) -> None:
    if start is not None and column is None:
        raise HOLDOUT_FROM.error(
            "there is no column of dates", "add " + HOLDOUT_BY.mention("COLUMN")
        )
    if column is not None and not holdout:
        raise HOLDOUT_BY.error("nothing is to be held out", "turn on " + HOLDOUT.mention())
