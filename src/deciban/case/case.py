"""A case, and the things that can be asked of it."""

from collections.abc import Mapping, Sequence
from typing import IO, TYPE_CHECKING, Any, Self, Unpack

from deciban.case.constructors import Observed
from deciban.case.inputs import (
    CLAIM,
    LR,
    PATHWAY,
    PRIOR,
    RESULT,
    SENSITIVITY,
    SPECIFICITY,
    TARGET,
    VERBAL_SCALE,
)
from deciban.case.loading import read_model, read_option
from deciban.case.model.aim import aim_readers
from deciban.case.model.checked import CaseModel
from deciban.case.model.prior import read_prior
from deciban.case.model.verbal import read_scale
from deciban.case.weighing import Weighing
from deciban.core.errors import DecibanError
from deciban.core.files import PathLike
from deciban.core.names import list_names
from deciban.core.notation import Written
from deciban.core.progress import Progress
from deciban.core.scale import Floats
from deciban.tables.inputs import Reading, TableLike

if TYPE_CHECKING:
    from deciban.case.decide.candidates import OpenTest
    from deciban.case.many import ScoredCase
    from deciban.case.next_steps import NextSteps
    from deciban.case.variation import Variation

Results = Mapping[str, Observed]
"""A result for each finding named; None means not done."""
WrittenPrior = Written | Sequence[Written] | Mapping[str, Written]
CaseData = Mapping[str, "Observed | CaseData | Sequence[CaseData | Sequence[Written]]"]
"""Part of a case file, as plain containers."""


class Scoring(Reading, total=False):
    """The keywords of scoring a table."""

    ledger: bool
    prefix: str


class Case:
    """Hypotheses, a prior and findings. The arguments are the keys of a case file.

    Args:
        hypotheses: what might be true; by default present and absent.
        prior: the chance of the first of two, odds, or a share for each.
        events: an `Event`, or its keys, under each name.
        ask: an event that is the question, whose states become the hypotheses.
        findings: a `Finding`, or its keys, under each name.
        together: groups of dependent findings, each a `Together` or its keys.
        losses: each action's loss under each hypothesis.
        temper: from 0 to 1; multiplies every weight.
        question: the title of the report.
        verbal_scale: words of support, each with the ratio that it reaches up to.
        pathway: a way to test and act, to set beside the best strategy.
        claim: the hypothesis that is to be shown; by default the first.
        target: the chance that would settle the claim; by default 95%.
        court: whether to weigh the evidence alone, with no prior or posterior.
    """

    def __init__(
        self,
        *,
        hypotheses: Sequence[str] | None = None,
        prior: WrittenPrior | None = None,
        events: Mapping[str, CaseData] | None = None,
        ask: str | None = None,
        findings: Mapping[str, CaseData] | None = None,
        together: Sequence[CaseData] | None = None,
        losses: Mapping[str, Mapping[str, Written]] | None = None,
        temper: Written | None = None,
        question: str | None = None,
        verbal_scale: Mapping[str, Written] | None = None,
        pathway: CaseData | str | None = None,
        claim: str | None = None,
        target: Written | None = None,
        court: bool | None = None,
    ) -> None:
        keys = {key: value for key, value in locals().items() if key != "self"}
        self.model = read_model(keys)

    @classmethod
    def of(cls, model: CaseModel) -> Self:
        case = cls.__new__(cls)
        case.model = model
        return case

    @classmethod
    def of_options(
        cls, findings: Mapping[str, CaseData], prior: WrittenPrior | None = None
    ) -> Self:
        """A case from loose arguments, whose refusals name the argument, not its path."""
        try:
            return cls(findings=findings, prior=prior)
        except DecibanError as error:
            inputs = {i.name: i.mention() for i in (PRIOR, SENSITIVITY, SPECIFICITY, RESULT, LR)}
            raise DecibanError.of(
                p._replace(field=inputs.get((p.field or "").rpartition(".")[2], p.field))
                for p in error.problems
            ) from None

    def __repr__(self) -> str:
        return f"<Case: {list_names(self.hypotheses, word='or')}; {len(self.findings)} findings>"

    def _repr_html_(self) -> str:
        return self.weigh()._repr_html_()

    @property
    def hypotheses(self) -> tuple[str, ...]:
        return self.model.hypotheses

    @property
    def findings(self) -> tuple[str, ...]:
        return tuple(name for name, item in self.model.items.items() if not item.is_event)

    @property
    def events(self) -> tuple[str, ...]:
        return tuple(name for name, item in self.model.items.items() if item.is_event)

    def with_prior(self, prior: WrittenPrior | None) -> Self:
        """The same case with another `prior`, or with none."""
        if prior is not None and (own := self.model.own_hypotheses):
            read_option(prior, PRIOR, read_prior, own)
            return self._reread(prior=prior)
        read = None if prior is None else read_option(prior, PRIOR, read_prior, self.hypotheses)
        if read and self.model.aim.court:
            raise PRIOR.error("a case for court has no prior", "leave it out, or remove court")
        return self.of(self.model.changed({"prior": prior}, prior=read))

    def with_verbal_scale(self, scale: Mapping[str, Written]) -> Self:
        """The same case with another `scale` of support: `{"limited": 100, "strong": "rest"}`."""
        read = read_option(scale, VERBAL_SCALE, read_scale)
        return self.of(self.model.changed({"verbal_scale": scale}, verbal_scale=read))

    def for_court(self) -> Self:
        """The same case with no prior and no losses, whose outputs hold no posterior at all."""
        return self._reread(court="yes")

    def _reread(self, **keys: object) -> Self:
        return self.of(read_model(self.model.changed(keys).written, file=self.model.file))

    def weigh(self, results: Results | None = None) -> Weighing:
        """The ledger. `results` add to the case's own, or replace them."""
        model, results = self.model, dict(results) if results else {}
        total = model.compiled.look_up(results) if results else None
        if total is None:
            return Weighing.of_seen(model, model.read_results(results), results)
        weighing = Weighing(model, total, results, {})
        return weighing.checked() if model.compiled.has_certainty else weighing

    def weigh_many(self, table: TableLike, **reading: Unpack[Reading]) -> Floats:
        """Posterior probabilities, with a row for each row and a column for each hypothesis.

        Args:
            table: a file or a dataframe with a column per finding, and perhaps one named `prior`.
                A blank means not done. A finding with no column keeps the case's own result.
            reading: the keywords of `open_table`.
        """
        from deciban.case.many import weigh_many

        return weigh_many(self.model, table, reading)

    def score(
        self, table: TableLike, results: Results | None = None, **options: Unpack[Scoring]
    ) -> Any:
        """The table with each row's answer and next step, in its own library (Polars for a file).

        Args:
            table: as for `weigh_many`.
            results: for every row, of findings that have no column.
            options: `ledger` adds each line's weight, `prefix` goes before the added columns'
                names, and the rest are the keywords of `open_table`.
        """
        return self._scorer(table, results, **options)._frame()

    def score_file(
        self,
        table: TableLike,
        output: PathLike | IO[bytes] | None,
        results: Results | None = None,
        *,
        suffix: str = ".csv",
        progress: Progress | None = None,
        **options: Unpack[Scoring],
    ) -> "ScoredCase":
        """Write the scored table in bounded memory, and give its totals.

        Args:
            table: as for `weigh_many`.
            output: a CSV, TSV, xlsx or Parquet file, an open file, or None for standard output.
            results: for every row, of findings that have no column.
            suffix: the format, where `output` is an open file.
            progress: called with the fraction done and a label.
            options: as for `score`.
        """
        return self._scorer(table, results, **options)._write(output, suffix, progress)

    def list_scores(
        self,
        table: TableLike,
        results: Results | None = None,
        *,
        progress: Progress | None = None,
        **options: Unpack[Scoring],
    ) -> "ScoredCase":
        """As `score_file`, with its `table`, `results`, `progress` and `options`, but keeping the
        added columns in the result."""
        return self._scorer(table, results, **options)._list(progress)

    def _scorer(
        self,
        table: TableLike,
        results: Results | None,
        ledger: bool = False,
        prefix: str = "",
        **reading: Unpack[Reading],
    ) -> "ScoredCase":
        from deciban.case.many import ScoredCase

        case = self._reread(**self.weigh(results).as_written()) if results else self
        return ScoredCase(case.model, table, reading, ledger=ledger, prefix=prefix)

    def vary(self, vary: str = "all", results: Results | None = None) -> "Variation":
        """Sensitivity analysis: how the answer depends on the inputs.

        Args:
            vary: `"all"`, or one input and perhaps a range: `"scan.sensitivity=70% to 99%"`.
            results: what is known so far, beside the case's own results.
        """
        from deciban.case.variation import Variation

        return Variation(self.weigh(results), vary)

    def to_network(self, format: str) -> str:
        """The text of a Bayesian network file, whose `format` is `bif`, `net` or `xdsl`."""
        from deciban.case.exchange import network_text

        return network_text(self.model, format)

    def next_tests(self, results: Results | None = None) -> list["OpenTest"]:
        """The findings still open after these `results`, best first."""
        from deciban.case.decide.candidates import rank_tests

        return rank_tests(self.weigh(results))

    def next_steps(
        self,
        results: Results | None = None,
        *,
        claim: str | None = None,
        target: Written | None = None,
        pathway: CaseData | str | None = None,
    ) -> "NextSteps":
        """The best strategy, and what each open test is worth.

        Args:
            results: what is known so far, beside the case's own results.
            claim: the hypothesis that is to be shown.
            target: the chance that would settle it.
            pathway: a way to test and act, to set beside the best; a mapping, or its YAML.
        """
        from deciban.case.next_steps import NextSteps

        case = self.with_aim(claim=claim, target=target, pathway=pathway)
        return NextSteps(case.weigh(results))

    def with_aim(self, **keys: CaseData | Written | None) -> Self:
        """The same case with other `keys`: `claim`, `target` or `pathway`. None changes nothing."""
        model, given = self.model, {key: value for key, value in keys.items() if value is not None}
        if isinstance(pathway := given.get(PATHWAY.name), str):
            given[PATHWAY.name] = PATHWAY.read(pathway)
        readers = aim_readers(model.hypotheses, model.items, model.losses)
        inputs = {each.name: each for each in (CLAIM, TARGET, PATHWAY)}
        read = {key: read_option(value, inputs[key], readers[key]) for key, value in given.items()}
        return self.of(model.changed(given, aim=model.aim._replace(**read))) if given else self
