"""What many studies say: all together, by group, and along a covariate."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from deciban.study.accuracy.measures import TwoByTwo
from deciban.study.inputs import BY, COVARIATE, MODEL
from deciban.study.pooling.bivariate import BivariateFit
from deciban.study.pooling.differences import GroupDifferences, Trend, compare_groups, fit_trend
from deciban.study.pooling.studies import StudyRows, StudyTable
from deciban.study.pooling.summary import FittedModel, PooledMeasures, fit_binomial, fit_normal


@dataclass(frozen=True)
class Review:
    """`summary` has confidence intervals, for the average study; `prediction`, for a new one."""

    name: str
    rows: StudyRows
    model: FittedModel
    summary: PooledMeasures
    prediction: PooledMeasures
    by: str | None = None
    are_tests: bool = False
    """Whether the groups are different tests, which have no average."""
    groups: Mapping[str, "Review"] = field(default_factory=dict)
    ungrouped: Sequence[str] = ()
    """Studies whose group is blank, or is too small to pool."""
    differences: GroupDifferences | None = None
    trend: Trend | None = None
    copies: Sequence[str] = ()
    notes: Sequence[str] = ()

    @property
    def fit(self) -> BivariateFit:
        return self.model.fit

    @property
    def labels(self) -> list[str]:
        return self.rows.labels

    @property
    def studies(self) -> list[TwoByTwo]:
        return [TwoByTwo(*row) for row in self.rows.counts.astype(int).tolist()]


def review_of(table: StudyTable, name: str, model: str) -> Review:
    review = replace(_fitted(name, table.rows, model), copies=table.copies)
    if table.covariate and table.values is not None:
        if model == "normal":
            hint = "leave out " + MODEL.mention()
            raise COVARIATE.error("a trend needs the binomial model", hint)
        review = replace(review, trend=fit_trend(table.rows, table.covariate, table.values))
    if table.groups is None:
        return review
    names, codes = table.groups
    parts = {label: table.rows.take(codes == at) for at, label in enumerate(names)}
    groups = {
        label: _fitted(label if table.are_tests else f"{name}, {label}", rows, model)
        for label, rows in parts.items()
        if len(rows.labels) >= (3 if model == "normal" else 2) and not rows.why_no_contrast
    }
    if not groups:
        what = f"no value of {table.by} has enough studies to pool"
        raise BY.error(what, "name another column, or for a number use " + COVARIATE.mention())
    kept = [names.index(label) for label in groups]
    ungrouped = [x for x, code in zip(table.rows.labels, codes, strict=True) if code not in kept]
    fitted = {label: (group.rows, group.model) for label, group in groups.items()}
    differences = compare_groups(fitted) if len(groups) > 1 else None
    review = replace(review, by=table.by, are_tests=table.are_tests)
    return replace(review, groups=groups, ungrouped=ungrouped, differences=differences)


def _fitted(name: str, rows: StudyRows, model_name: str) -> Review:
    model = fit_normal(rows) if model_name == "normal" else fit_binomial(rows)
    return Review(name, rows, model, model.average(), model.new_setting())
