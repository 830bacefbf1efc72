"""`audit` and `audit_weights`, and their result."""

from dataclasses import replace
from typing import Any, Unpack

from deciban.core.errors import located, quoted
from deciban.core.names import find_name
from deciban.core.notation import Written
from deciban.core.progress import Progress
from deciban.learn.audit.appraisal import Appraisal
from deciban.learn.audit.claims import Claim
from deciban.learn.audit.inputs import BY, DB, MODEL_REPORT, SUBJECT, TRUTH, UNIT
from deciban.learn.audit.of_model import appraise_model, target_column
from deciban.learn.audit.of_weights import WeightColumns, appraise_weights, weight_columns
from deciban.learn.audit.one_pass import AuditPass
from deciban.learn.audit.segmenting import segmenter
from deciban.learn.describe.audit import data as audit_data
from deciban.learn.describe.audit.document import describe
from deciban.learn.describe.model_report import model_report
from deciban.learn.inputs import COUNT, WEIGHT, ColumnOrValues, Label, PriorLike
from deciban.learn.model.card import Card
from deciban.learn.model.points_scale import read_scale
from deciban.learn.rows.opening import open_source
from deciban.learn.rows.outcomes import OutcomeReader, column_names, outcome_reader
from deciban.learn.rows.source import RowSource
from deciban.learn.score.inputs import TEMPER
from deciban.learn.scorecard import ModelLike, Scorecard, as_scorecard
from deciban.report import Document, Records, Result
from deciban.tables import Reading, TableLike
from deciban.tables.roles import Roles


class Audit(Appraisal, Result):
    """How good some weights are. With several classes, a figure is the mean over their pairs."""

    def data(self) -> dict[str, Any]:
        return audit_data.data(self)

    def records(self) -> dict[str, Records]:
        return audit_data.records(self)

    def describe(self) -> Document:
        return describe(self)

    def model_report(self) -> "ModelReport":
        """The report of the model that was audited, with this audit as its validation."""
        if not isinstance(self.card, Scorecard):
            raise MODEL_REPORT.error("this needs a model")
        return ModelReport(self.card, self)

    def __repr__(self) -> str:
        return f"<Audit of {self.subject}: Cllr {self.cllr:.3f}, AUC {self.auc:.3f}>"


class ModelReport(Result):
    """A model's report, with an audit on other cases."""

    def __init__(self, card: Scorecard, validation: Audit) -> None:
        self.card, self.validation = card, validation

    def data(self) -> dict[str, Any]:
        return {"model": self.card.data(), "validation": self.validation.data()}

    def records(self) -> dict[str, Records]:
        return self.card.records() | self.validation.records()

    def describe(self) -> Document:
        return model_report(self.card, self.card.digest(), self.validation)


def audit(
    model: ModelLike,
    table: TableLike,
    *,
    truth: ColumnOrValues | None = None,
    count: ColumnOrValues | None = None,
    weight: ColumnOrValues | None = None,
    temper: Written = 1,
    prior: PriorLike | None = None,
    drift_only: bool = False,
    by: str | None = None,
    period: str | None = None,
    subject: str | None = None,
    independent: bool = False,
    progress: Progress | None = None,
    **reading: Unpack[Reading],
) -> Audit:
    """Check a model on cases that it was not fitted to, in one pass and bounded memory.

    Args:
        model: a scorecard, a fitted `ScorecardClassifier`, or a model file's path or bytes.
        table: a path, a dataframe (pandas, Polars, PyArrow, Spark), a lazy query or a mapping.
        truth: the column of true classes, or the classes themselves. By default the target.
        count: a column (or values) saying how many cases each row stands for.
        weight: a column (or values) of survey weights.
        temper: multiplies every weight first.
        prior: replaces the model's, as in `Scorecard.with_prior`.
        drift_only: compare only the score and the columns, while the classes are not known.
        by: a column of periods, dates or segments, each of which is also audited apart.
        period: parts dates by `day`, `week`, `month`, `quarter` or `year`.
        subject: the column that says which rows belong together. Without it, repeated subjects
            are looked for. They widen the intervals.
        independent: takes every row, and every count, for separate cases.
        progress: called with the fraction done and a label.
        reading: the keywords of `open_table`.
    """
    scorer = as_scorecard(model).scorer(prior=prior, temper=temper)
    source = _open(table, reading, progress, [truth, count, weight])
    with located(file=source.name):
        scorer.check(source.columns)
        if drift_only:
            truth = None
        elif truth is None:
            truth = target_column(scorer.card, source)
        given = {TRUTH: truth, COUNT: count, WEIGHT: weight}
        reader = outcome_reader(table, Roles(source.columns, column_names(given)), TRUTH, given)
        subject = subject or _fitted_subject(scorer.card, source)
        rows = _pass(source, reader, by, period, subject, independent)
        return _result(appraise_model(scorer, rows), rows, scorer.card.target)


def audit_weights(
    table: TableLike,
    truth: ColumnOrValues,
    db: WeightColumns,
    *,
    positive: Label | None = None,
    against: Label | None = None,
    unit: str = "db",
    count: ColumnOrValues | None = None,
    weight: ColumnOrValues | None = None,
    temper: Written = 1,
    prior: PriorLike | None = None,
    points: Written | None = None,
    at_odds: Written | None = None,
    double_every: Written | None = None,
    by: str | None = None,
    period: str | None = None,
    subject: str | None = None,
    independent: bool = False,
    progress: Progress | None = None,
    **reading: Unpack[Reading],
) -> Audit:
    """Check anyone's weights, probabilities or points, in one pass and bounded memory.

    Args:
        table: a path, a dataframe (pandas, Polars, PyArrow, Spark), a lazy query or a mapping.
        truth: the column of true classes, or the classes themselves.
        db: the column of weights, without the prior. Or a column for each class, by class.
        positive: the class that the weights are for. By default the one that reads as true,
            else the rarest.
        against: the class that they are against. By default all the others together.
        unit: `db`, `ban` (log10), `bits`, `nats` or `lr` (plain likelihood ratios); or
            `probability`, `percent` or `points`.
        count: a column (or values) saying how many cases each row stands for.
        weight: a column (or values) of survey weights.
        temper: multiplies every weight first.
        prior: what is taken out of probabilities or points, and added to weights for their
            cut-offs and decision curve. By default the table's base rate.
        points, at_odds, double_every: the scale of a column of points, as in
            `Scorecard.with_points`. Without one, only their order is judged.
        by, period, subject, independent: as in `audit`.
        progress: called with the fraction done and a label.
        reading: the keywords of `open_table`.
    """
    scale = read_scale(points, at_odds, double_every)
    claim = Claim(UNIT.read(unit), TEMPER.read(temper), positive, against, prior, scale)
    source = _open(table, reading, progress, [truth, count, weight])
    with located(file=source.name):
        columns = weight_columns(db, source.columns)
        given = {TRUTH: truth, COUNT: count, WEIGHT: weight}
        roles = Roles(source.columns, column_names(given) | {DB: filter(None, columns.values())})
        reader = outcome_reader(table, roles, TRUTH, given)
        rows = _pass(source, reader, by, period, subject, independent)
        return _result(appraise_weights(rows, columns, claim), rows, None)


def _fitted_subject(card: Card, source: RowSource) -> str | None:
    """The id by which the fit told subjects apart, if this table has it too."""
    found = card.findings
    ids = {*found.ids, *(own.column for own in found.excluded if own.reason == "subject")}
    names = found.subjects.columns if found.subjects else []
    return find_name(names[0], source.columns) if len(names) == 1 and names[0] in ids else None


def _pass(
    source: RowSource,
    truth: OutcomeReader,
    by: str | None,
    period: str | None,
    subject: str | None,
    independent: bool,
) -> AuditPass:
    """A column of the model may part the rows too, and a segment may be a subject."""
    found = []
    for role, name in ((BY, by), (SUBJECT, subject)):
        found.append(column := Roles(source.columns, {role: name}).column(role))
        if column in truth.columns:
            raise role.error(f"the column {quoted(column)} has another role", "name another")
    return AuditPass(source, truth, segmenter(source, found[0], period), found[1], independent)


def _result(found: Appraisal, rows: AuditPass, target: str | None) -> Audit:
    truth = rows.truth.label if isinstance(rows.truth.label, str) else target
    return Audit(**vars(replace(found, truth=truth, by=rows.by.column if rows.by else None)))


def _open(
    table: TableLike,
    reading: Reading,
    progress: Progress | None,
    roles: list[ColumnOrValues | None],
) -> RowSource:
    if any(not isinstance(own, str | int | None) for own in roles):
        reading = {**reading, "totals": "keep"}  # values beside the table pair with it by position
    return open_source(
        table, reading, lambda done, _: progress(done, "Auditing") if progress else None
    )
