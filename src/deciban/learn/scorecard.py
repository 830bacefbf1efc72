"""The fitted model, and what can be done with it."""

import os
import warnings
from functools import cached_property
from hashlib import sha256
from typing import Any, Protocol, TypeAlias, Unpack

from deciban.core.errors import DecibanError
from deciban.core.files import PathLike
from deciban.core.notation import Written
from deciban.core.progress import Progress
from deciban.learn.describe import model_data, points
from deciban.learn.describe.model import describe
from deciban.learn.describe.scores import unseen_sentence
from deciban.learn.inputs import PriorLike
from deciban.learn.model.card import Card
from deciban.learn.model.stored import MODEL, load_model, to_stored
from deciban.learn.rows.source import is_spark
from deciban.learn.score.explaining import explain_only_row
from deciban.learn.score.scorer import Scorer
from deciban.learn.score.unseen import UnseenWarning
from deciban.learn.score.whole_table import ScoringPass
from deciban.ledger import Ledger
from deciban.report import Document, Records, Result
from deciban.tables import Reading, TableLike


class Scorecard(Card, Result):
    """Weights of evidence by bin, from `fit_scorecard` or `load_scorecard`."""

    def scorer(
        self,
        *,
        prior: PriorLike | None = None,
        temper: Written = 1,
        ledger: bool = False,
        prefix: str = "",
        reasons: Written = 0,
        allow_unseen: bool = False,
    ) -> Scorer:
        """The picklable function that scores one batch.

        Args:
            prior, temper, ledger, prefix, reasons, allow_unseen: as in `score`.
        """
        options = temper, ledger, prefix, reasons, allow_unseen
        if prior is not None:
            return Scorer(self.with_prior(prior), *options)
        if (scorer := self._last_scorer.get(key := repr(options))) is None:
            self._last_scorer.clear()
            scorer = self._last_scorer[key] = Scorer(self, *options)
        return scorer

    @cached_property
    def _last_scorer(self) -> dict[str, Scorer]:
        """Building one takes as long as scoring a few rows."""
        return {}

    def score(
        self,
        table: TableLike,
        *,
        prior: PriorLike | None = None,
        temper: Written = 1,
        ledger: bool = False,
        prefix: str = "",
        reasons: Written = 0,
        allow_unseen: bool = False,
        progress: Progress | None = None,
        **reading: Unpack[Reading],
    ) -> TableLike:
        """The table, in its own library, with `p_CLASS`, `db` and `weight_db` added.

        A card with a scale adds `points` too. Values that the fit never saw weigh nothing, and
        raise an `UnseenWarning`.

        Args:
            table: a path, a dataframe (pandas, Polars, PyArrow, Spark), a lazy query or a mapping.
            prior: replaces the model's, as in `with_prior`.
            temper: multiplies every weight.
            ledger: adds the lines that sum to `db`.
            prefix: goes before each added name.
            reasons: adds `reason_1` and on: the columns that cost each row most.
            allow_unseen: scores even a table in which a main column is wholly unseen.
            progress: called with the fraction done and a label.
            reading: the keywords of `open_table`.
        """
        scorer = self.scorer(
            prior=prior,
            temper=temper,
            ledger=ledger,
            prefix=prefix,
            reasons=reasons,
            allow_unseen=allow_unseen,
        )
        if is_spark(table):
            from deciban.learn.score.spark import score_spark

            return score_spark(scorer, table)
        scoring = ScoringPass(scorer, table, reading, progress)
        scored = scoring.with_scores()
        if scoring.unseen:
            warnings.warn(unseen_sentence(scoring.unseen), UnseenWarning, stacklevel=2)
        return scored

    def explain(
        self, row: TableLike, *, prior: PriorLike | None = None, temper: Written = 1
    ) -> Ledger:
        """The ledger of one row.

        Args:
            row: a mapping, a pandas row or a table of one row.
            prior, temper: as in `score`.
        """
        return explain_only_row(self.scorer(prior=prior, temper=temper), row)

    def save(self, path: PathLike) -> None:
        """Write the model to `path`, as JSON."""
        MODEL.save(path, to_stored(self))

    def to_bytes(self) -> bytes:
        """What `save` writes."""
        return MODEL.dumps(to_stored(self))

    def data(self) -> dict[str, Any]:
        return points.add_to_data(self, model_data.data(self))

    def records(self) -> dict[str, Records]:
        return model_data.records(self) | points.records(self)

    def describe(self) -> Document:
        return describe(self)

    def report(self) -> Document:
        """The model report: data, exclusions, bins, points, performance and stability."""
        from deciban.learn.describe.model_report import model_report

        return model_report(self, self.digest())

    def digest(self) -> str:
        """The SHA-256 of what `save` writes."""
        return sha256(self.to_bytes()).hexdigest()

    def __repr__(self) -> str:
        terms = f"{len(self.columns)} columns, {len(self.pairs)} pairs"
        return f"<Scorecard for {self.target} = {self.positive}: {terms}>"


class Brief(Scorecard):
    """A scorecard for a terminal: its weights by bin are left out unless they are few."""

    def describe(self) -> Document:
        return describe(self, is_brief=True)


class FittedClassifier(Protocol):
    scorecard_: Scorecard


ModelLike: TypeAlias = Scorecard | FittedClassifier | PathLike | bytes


def load_scorecard(source: PathLike | bytes) -> Scorecard:
    """Read a saved model.

    Args:
        source: its path, or the bytes of its file.
    """
    return Scorecard(**vars(load_model(source)))


def as_scorecard(model: ModelLike) -> Scorecard:
    if isinstance(model, str | os.PathLike | bytes):
        return load_scorecard(model)
    if isinstance(card := getattr(model, "scorecard_", model), Scorecard):
        return card
    raise DecibanError(
        f"a {type(model).__name__} is not a fitted model",
        hint="give a scorecard or the path of one first",
    )
