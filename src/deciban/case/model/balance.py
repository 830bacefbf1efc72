"""The sum of a case's evidence. Only the total is computed at once; all else waits to be asked."""

from collections import ChainMap
from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from deciban.case.model.aim import Losses
from deciban.case.model.checked import CaseModel
from deciban.case.model.items import Item, Seen, joint_name
from deciban.case.model.schema import PARTS
from deciban.case.model.sources import EvidenceSource
from deciban.case.model.uncertainty import Uncertainty, propagate
from deciban.case.network.graph import HYPOTHESIS
from deciban.core import formatting as fmt
from deciban.core.errors import DecibanError, located
from deciban.core.names import list_names, match_name
from deciban.core.notation import read_binary
from deciban.core.scale import Floats
from deciban.evidence.cursor import is_blank, plain, usual_key
from deciban.evidence.kinds.measurement import Measurement
from deciban.evidence.likelihoods import Observation
from deciban.ledger.balance import Balance, Entry
from deciban.report.figures import Interval

if TYPE_CHECKING:
    from deciban.case.model.chain.lines import ChainLines

MOST_DROPPED_SINGLY = 50


class CaseBalance(Balance):
    """`results` are as typed, and `changes` already read. Both overrule the case's own."""

    def __init__(
        self,
        model: CaseModel,
        log_likelihood: Floats,
        results: Mapping[str, object],
        changes: Seen,
    ) -> None:
        super().__init__(model.hypotheses, model.prior and model.prior.logs, log_likelihood)
        self.model, self.results, self._changes = model, results, changes

    @classmethod
    def of_seen(
        cls, model: CaseModel, changes: Seen, typed: Mapping[str, object] | None = None
    ) -> Self:
        changed = {model.source_of[name] for name in changes}
        with located(file=model.file):
            total = model.compiled.work_out(changed, {**model.seen, **changes})
        return cls(model, total, typed or {}, changes).checked()

    @cached_property
    def seen(self) -> Seen:
        return {**self.model.seen, **self.model.read_results(self.results), **self._changes}

    @property
    def losses(self) -> Losses | None:
        return self.model.losses

    @cached_property
    def sources(self) -> dict[EvidenceSource, list[Item]]:
        """The source of each line, with its findings that were observed."""
        seen, sources = self.seen, self.model.line_sources
        return {source: items for source in sources if (items := source.observed(seen))}

    @cached_property
    def chain(self) -> "ChainLines | None":
        if not self.model.chain:
            return None
        from deciban.case.model.chain.lines import ChainLines

        return ChainLines(self.model.chain, self.seen)

    @cached_property
    def spoken(self) -> Self:
        """Itself, with hypotheses that can stand in a sentence: an event's name, not its yes."""
        name, states = self.model.asked, self.model.hypotheses
        if name in ("", HYPOTHESIS):
            return self
        spoken, answers = copy(self), [*map(read_binary, states)]
        spoken._hypotheses = tuple(f"{name}: {state}" for state in states)
        if answers in ([True, False], [False, True]):
            spoken._hypotheses = tuple(name if answer else f"not {name}" for answer in answers)
        return spoken

    @cached_property
    def by_source(self) -> dict[EvidenceSource, Entry]:
        return {source: self._entry(source, items) for source, items in self.sources.items()}

    @cached_property
    def entries(self) -> tuple[Entry, ...]:
        return tuple(self.by_source.values())

    def _entry(self, source: EvidenceSource, items: Sequence[Item]) -> Entry:
        name = joint_name(items)
        result = ", ".join(filter(None, [item.result(self.seen) for item in items]))
        if self.chain and source.scope:
            line, is_single = self.chain.lines[source], len(self.chain.links) == 1
            alone = None if is_single and len(items) == 1 else line.alone
            last = None if is_single else line.given_others
            return Entry(name, line.given_above, result, alone, last)
        each = [item.log_likelihood(self.seen) for item in items]
        if len(items) == 1:
            return Entry(name, each[0], result)
        return Entry(name, source.joint(items, self.seen), result, np.sum(each, axis=0))

    @cached_property
    def observed(self) -> list[Item]:
        return [item for item in self.model.items.values() if self.seen[item.name]]

    @cached_property
    def open(self) -> list[Item]:
        """Findings that could still be done, or done again."""
        return [
            item
            for item in self.model.items.values()
            if item.evidence.takes_result
            and not (item.omitted or item.is_event)
            and (item.repeats or not self.seen[item.name])
        ]

    @cached_property
    def misfits(self) -> list[Item]:
        """Measurements that are extreme under every hypothesis still standing."""
        alive = self.log_posterior > -np.inf
        return [
            item
            for item in self.observed
            if isinstance(item.evidence, Measurement)
            and not item.evidence.fits(self.seen[item.name])[... if item.given else alive].any()
        ]

    @cached_property
    def uncertainty(self) -> Uncertainty | None:
        """None when every input that was used is exact."""
        prior, drawn = self.model.prior, None
        if self.chain:
            from deciban.case.model.chain.joint_draws import draw_chain

            with_prior = prior is not None and prior.is_derived
            drawn = draw_chain(self.chain, self.reference, with_prior=with_prior)
        is_exact = all(source.is_exact for source in self.sources)
        if is_exact and not drawn and (prior is None or prior.shares.is_exact):
            return None
        effects = prior.parts() if prior else ()
        return propagate(self.start, effects, self.by_source, self.seen, drawn, self.reference)

    @property
    def interval_db(self) -> Interval | None:
        total = self.uncertainty and self.uncertainty.total
        return total.interval_db if total else None

    @cached_property
    def intervals(self) -> list[Interval | None]:
        ranges = self.uncertainty.lines if self.uncertainty else [None] * (len(self.entries) + 1)
        return [each and each.interval_db for each in ranges]

    def checked(self) -> Self:
        """Itself, unless the evidence rules out every hypothesis."""
        if np.maximum.reduce(self.log_posterior) > -np.inf:
            return self
        if self.model.chain and (clash := self.model.chain.clash(self.seen, self.start)):
            results = (fmt.named(f"{i.name}: {i.result(self.seen) or 'seen'}") for i in clash)
            raise self.refusal(
                f"{list_names(results)} cannot occur{' together' if clash[1:] else ''}",
                "check the results, or replace a 0% or 100% with the counts behind it",
                clash[-1],
            )
        claims = [("the prior", self.start)]
        claims += [(fmt.named(entry.name), entry.log_likelihood) for entry in self.entries]
        verdicts = [
            f"{name} rules out {list_names(np.array(self.hypotheses)[np.isneginf(logs)].tolist())}"
            for name, logs in claims
            if np.isneginf(logs).any()
        ]
        culprit = next(i for i in self.observed if np.isneginf(i.log_likelihood(self.seen)).any())
        raise DecibanError(
            f"no hypothesis is left: {list_names(verdicts)}",
            hint="check the results, replace a 0% or 100% with the counts behind it, "
            "or add the hypothesis that is missing",
            file=self.model.file,
            line=self.model.lines[culprit.name],
            field="findings",
        )

    def chances(self, item: Item, supposing: Seen | None = None) -> Floats | None:
        """Logs of outcomes by hypotheses, untempered, given the results and any supposed ones.

        None when its dependence on another is unknown, or its figures fix no chances.
        """
        source = self.model.source_of[item.name]
        if not item.evidence.has_chances:
            return None
        if self.chain and item.given and not supposing:
            return self.chain.chances(item)
        if len(source.members) == 1 and not item.given:
            return item.evidence.possibilities()
        return source.possibilities(item, {**self.seen, **supposing} if supposing else self.seen)

    def line_if(self, item: Item, observation: Observation) -> Floats:
        """The log-likelihood of this finding's source, had this been seen of it."""
        seen = ChainMap({item.name: observation}, self.seen)  # type: ignore[arg-type]
        return self.model.compiled.line(self.model.source_of[item.name], seen)

    def without_each_line(self) -> Floats:
        """The log posterior with each line left out in turn. Sums, since ∞ cannot be subtracted."""
        links = self.chain.lines if self.chain and self.chain.links else {}
        nothing = np.zeros(len(self.hypotheses))
        lines = [
            nothing if s.scope else entry.log_likelihood for s, entry in self.by_source.items()
        ]
        padded = np.array([self.start, *lines, nothing])
        others: Floats = padded[:-2].cumsum(axis=0) + padded[:1:-1].cumsum(axis=0)[::-1]
        if links:
            whole = np.sum([line.given_above for line in links.values()], axis=0)
            others += [links[source].others if source.scope else whole for source in self.sources]
        return others

    def without_each_finding(self) -> Iterator[tuple[str, Floats]]:
        """The log posterior with each line dropped, and each finding of a small group."""
        apart = (entry.log_likelihood for s, entry in self.by_source.items() if not s.scope)
        outside_chain = sum(apart, self.start)
        for (source, items), rest in zip(
            self.sources.items(), self.without_each_line(), strict=False
        ):
            if 1 < len(items) <= MOST_DROPPED_SINGLY:
                for item in items:
                    yield (
                        item.name,
                        (outside_chain if source.scope else rest) + self.line_if(item, ()),
                    )
            yield joint_name(items), rest

    def as_written(self) -> dict[str, Any]:
        """The case as it was written, holding also the results that were given beside it."""
        written, items = dict(self.model.written), self.model.items
        results = {match_name(str(name), items, "finding"): r for name, r in self.results.items()}
        for part in written.keys() & PARTS:
            written[part] = {name.strip(): _keys(keys) for name, keys in written[part].items()}
            for name in results.keys() & written[part].keys():
                written[part][name].pop("result", None)
                if self.seen[name]:
                    written[part][name]["result"] = plain(results[name])
        return written

    def refusal(self, what: str, hint: str, item: Item) -> DecibanError:
        """An error that points to where the finding is written."""
        field = f"{'events' if item.is_event else 'findings'}.{item.name}"
        line = self.model.lines[item.name]
        return DecibanError(what, hint=hint, file=self.model.file, line=line, field=field)


def _keys(written: Any) -> dict[str, Any]:
    """With each key in its usual spelling."""
    pairs = () if is_blank(written) else written.items()
    return {usual_key(key): value for key, value in pairs if value is not None}
