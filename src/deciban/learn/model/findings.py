"""What a fit noticed about its table, and how the model did on cases held out.

A field with a default is absent from a model file of version 1.
"""

from typing import Annotated, Literal

import msgspec

Count = Annotated[int, msgspec.Meta(ge=0, le=2**62)]
Amount = Annotated[float, msgspec.Meta(ge=0, le=1e30)]
Share = Annotated[float, msgspec.Meta(ge=0, le=1.000001)]
Decibans = Annotated[float, msgspec.Meta(ge=-1e6, le=1e6)]
Reason = Literal["ignored", "id", "subject", "date", "weak", "reversed"]


class Overlap(msgspec.Struct, frozen=True):
    columns: tuple[str, str]
    correlation: Annotated[float, msgspec.Meta(ge=-1, le=1)]


class Exclusion(msgspec.Struct, frozen=True):
    """A column that the model does not weigh."""

    column: str
    reason: Reason


class ScoreSpread(msgspec.Struct, frozen=True):
    """Cases by band of `weight_db`. A band includes its lower edge."""

    edges_db: list[Decibans]
    negative: list[Amount]
    """Of every class but the positive."""
    positive: list[Amount]
    held: list[Amount] | None = None
    """Those of them that were held out by date."""

    def __post_init__(self) -> None:
        lists = [self.negative, self.positive, self.held or self.positive]
        if any(len(own) != len(self.edges_db) + 1 for own in lists):
            raise ValueError("a list does not have one value for each band")
        if self.edges_db != sorted(self.edges_db) or not sum(self.negative + self.positive):
            raise ValueError("the bands are out of order or empty")


class HeldOut(msgspec.Struct, frozen=True):
    """Log-losses are in nats a case. The rest sets the positive class against all the others."""

    cases: Amount
    log_loss: Amount
    base_rate_log_loss: Amount
    auc: Share | None
    calibration_slope: float | None
    predicted: list[Share]  # the mean chance in each tenth of the cases
    observed: list[Share]
    split_by: str | None
    auc_interval: tuple[Share, Share] | None = None
    ks: Share | None = None
    scores: ScoreSpread | None = None
    in_turn: bool = False
    """Whether every fifth was held out in turn."""
    date_column: str | None = None
    since: str | None = None
    """The first date that was held out."""
    column_counts: dict[str, list[Amount]] = {}
    """The cases held out by date, in each bin of each column."""

    @property
    def gini(self) -> float | None:
        return None if self.auc is None else 2 * self.auc - 1


class Subjects(msgspec.Struct, frozen=True):
    """Rows that belong to one person, account or site."""

    columns: Annotated[list[str], msgspec.Meta(min_length=1)]
    """An id, or the columns on which a subject's rows agree."""
    count: Amount
    correlation: Share
    """Of the outcomes of one subject's rows."""


class Limits(msgspec.Struct, frozen=True):
    """What a card was held to, so that it can be read at a glance."""

    max_columns: Count | None = None
    max_bins: Count | None = None
    max_levels: Count | None = None
    min_bin_share: Share = 0.0
    trends: bool = False
    same_sign: bool = False

    @property
    def merges_numbers(self) -> bool:
        return bool(self.max_bins or self.min_bin_share or self.trends)

    @property
    def merges_levels(self) -> bool:
        return bool(self.max_levels or self.min_bin_share)

    @property
    def merges(self) -> bool:
        return self.merges_numbers or self.merges_levels


class Findings(msgspec.Struct, frozen=True):
    rows: Count
    unlabelled_rows: Count
    overlaps: list[Overlap]
    ids: list[str]
    leaks: list[str]
    held_out: HeldOut | None
    notes: list[str]
    excluded: list[Exclusion] = []
    reversed: list[str] = []
    """Columns whose kept weights run against their stand-alone ones."""
    scores: ScoreSpread | None = None
    """Of the fitted cases."""
    subjects: Subjects | None = None
    limits: Limits | None = None
    weighted_rows: Count | None = None
    """The rows that were fitted, where weights made them count for another number of cases."""
    counts_as_weights: bool = False
    """Whether counts, or copies of rows, could not be separate cases."""
    temper: Share = 1.0
    """What the weights were multiplied by, as held-out cases showed them to be too strong."""

    def plain(self) -> "Findings":
        """With the notes as bare text, which is all that JSON can hold of them."""
        return msgspec.structs.replace(self, notes=[*map(str, self.notes)])
