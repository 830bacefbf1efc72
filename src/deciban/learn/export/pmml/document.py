"""The scorer's own tables, as a regression on looked-up weights with the outputs of `score`."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from deciban import __version__
from deciban.core.arrays import Floats, Integers
from deciban.core.scale import DB_PER_NAT
from deciban.learn.export.pmml.binning import DerivedFields, cell_code, column_code, input_type
from deciban.learn.export.pmml.elements import (
    Expression,
    apply,
    element,
    field,
    look_up,
    to_text,
    total,
    typed,
)
from deciban.learn.model.bins import Bins
from deciban.learn.model.terms import Term
from deciban.learn.score.scorer import Scorer, TermSum
from deciban.tables.scored import refuse_taken

NAMESPACE = "http://www.dmg.org/PMML-4_4"


def write_pmml(scorer: Scorer) -> str:
    card = scorer.card
    names = [term.name for term in card.columns]
    target = card.target
    while target in names:
        target += "_"
    refuse_taken(scorer.names, [*names, target])
    classes = (element("Value", value=name) for name in card.classes)
    inputs = [*map(_input, card.columns), element("DataField", *classes, name=target, **typed(str))]
    header = element(
        "Header",
        element("Application", name="deciban", version=__version__),
        description=f"A scorecard for {card.target}. Weights are in decibans, for "
        f"{card.positive} against {card.reference}.",
    )
    dictionary = element("DataDictionary", *inputs, numberOfFields=len(inputs))
    fields = DerivedFields([*names, target, *scorer.names])
    model = _Model(scorer, fields).element(target)
    derived = element("TransformationDictionary", *fields.elements)
    return to_text(
        element("PMML", header, dictionary, derived, model, xmlns=NAMESPACE, version="4.4")
    )


def _input(term: Term[Bins]) -> Element:
    unit = "days" if term.written.duration else term.written.unit
    how = "as a fraction" if unit == "%" else unit and f"in {unit}"
    how = "as ISO text, in UTC" if term.bins.kind == "date" else how
    shown = {"displayName": f"{term.name}, {how}"} if how else {}
    return element("DataField", name=term.name, **shown, **typed(input_type(term)))


class _Model:
    def __init__(self, scorer: Scorer, fields: DerivedFields) -> None:
        self.scorer, self.card, self.fields = scorer, scorer.card, fields
        self.bins = [
            fields.add(f"bin_{at}", int, column_code(term, at, fields))
            for at, term in enumerate(self.card.columns, 1)
        ]
        self.bins += [
            fields.add(f"bin_{at}", int, cell_code(self.bins, pair.bins))
            for at, pair in enumerate(self.card.pairs, len(self.bins) + 1)
        ]
        self.evidence = {}
        for at in scorer.others:
            every = self._sum(TermSum.of(own[at] for own in scorer.totals))
            self.evidence[at] = fields.add(f"evidence_{at + 1}", float, every)

    def _sum(self, added: TermSum) -> Expression:
        lines = [self._entry(at, table) for at, table in added.tables.items()]
        return total([added.start, *lines] if added.start or not lines else lines)

    def _entry(self, at: int, table: Floats | Integers) -> Element:
        """The table's rows carry their labels, for a reader."""
        labels, values = self.card.code_labels(self.card.terms[at].bins), table.tolist()
        rows = zip(range(len(values)), values, labels, strict=True)
        return look_up(self.bins[at], rows, type(values[0]))

    def element(self, target: str) -> Element:
        inputs = (element("MiningField", name=term.name) for term in self.card.columns)
        schema = element(
            "MiningSchema", *inputs, element("MiningField", name=target, usageType="target")
        )
        outputs = element("Output", *self._outputs())
        return element(
            "RegressionModel",
            schema,
            outputs,
            *map(self._table, range(len(self.card.classes))),
            functionName="classification",
            normalizationMethod="softmax",
        )

    def _table(self, at: int) -> Element:
        weighed = [self.evidence[at]] if at in self.evidence else []
        return element(
            "RegressionTable",
            *(element("NumericPredictor", name=own, coefficient=1 / DB_PER_NAT) for own in weighed),
            intercept=float(self.scorer.prior_db[at]) / DB_PER_NAT,
            targetCategory=self.card.classes[at],
        )

    def _outputs(self) -> Iterator[Element]:
        types = iter(self.scorer.types.items())
        for label, (name, kind) in zip(self.card.classes, types, strict=False):
            yield element(
                "OutputField", name=name, **typed(kind), feature="probability", value=label
            )
        for value, (name, kind) in zip(self._results(), types, strict=True):
            attributes = {"name": name, **typed(kind), "feature": "transformedValue"}
            yield element(
                "OutputField", field(self.fields.add(f"as_{name}", kind, value)), **attributes
            )

    def _results(self) -> list[Expression]:
        """After the chances, in the order of the scorer's names."""
        scorer, at = self.scorer, self.card.positive_index
        prior, weight = float(scorer.prior_db[at]), field(self.evidence[at])
        results: list[Expression] = [apply("+", prior, weight), weight]
        reasons = self._reasons()
        return results + [self._sum(own) if own else next(reasons) for own in scorer.further]

    def _reasons(self) -> Iterator[Expression]:
        """Each is the greatest cost below the one before. Doubles hold keys past 2^31."""
        if not (reasons := self.scorer.reasons):
            return
        lines = [self._entry(at, keys.astype(float)) for at, keys in enumerate(reasons.keys)]
        keys = [self.fields.add(f"cost_{at}", float, own) for at, own in enumerate(lines, 1)]
        names = [(at, name) for at, name in enumerate(reasons.names) if name]
        # Nothing where a value could not be read, since `max` would pass over that column.
        nothing = self.fields.add("nothing", float, apply("*", 0.0, total([*map(field, keys)])))
        costs: list[Expression] = [*map(field, keys)]
        for at in range(1, reasons.wanted + 1):
            top = self.fields.add(
                f"top_{at}", float, apply("+", field(nothing), apply("max", 0.0, *costs))
            )
            place = apply("modulo", field(top), float(len(reasons.names)))
            yield look_up(self.fields.add(f"reason_{at}", int, place), names, str)
            costs = [
                apply("if", apply("lessThan", field(key), field(top)), field(key), 0.0)
                for key in keys
            ]
