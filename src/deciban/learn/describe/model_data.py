"""A scorecard as plain data."""

from typing import Any

import msgspec
import numpy as np

from deciban.core.arrays import Floats
from deciban.learn.model.bins import PairGrid
from deciban.learn.model.card import Card
from deciban.learn.model.terms import Term
from deciban.report import Records


def repeats(card: Card) -> dict[str, list[str]]:
    """For each column, those that it repeats, the closest first."""
    found: dict[str, list[str]] = {term.name: [] for term in card.columns}
    for overlap in card.findings.overlaps:
        for name, other in (overlap.columns, overlap.columns[::-1]):
            if overlap.correlation > 0 and name in found:
                found[name].append(other)
    return found


def data(card: Card) -> dict[str, Any]:
    repeated, held = repeats(card), card.findings.held_out
    return {
        "target": card.target,
        "classes": list(card.classes),
        "positive": card.positive,
        "reference": card.reference,
        "class_counts": dict(zip(card.classes, card.class_counts.tolist(), strict=True)),
        "prior_db": float(card.prior_db[card.positive_index]),
        "overlap_db": float(card.overlap_db[card.positive_index]),
        **msgspec.to_builtins(card.findings.plain()),
        "held_out": held and msgspec.to_builtins(held) | {"gini": held.gini},
        "scale": msgspec.to_builtins(card.scale),
        "columns": [
            {
                "name": term.name,
                "kind": term.bins.kind,
                "information_value": card.information_value(term),
                "alone_db": card.worth_db(term, term.alone_db),
                "kept_db": card.worth_db(term, term.db),
                "repeats": repeated[term.name],
                "bins": _bins(card, term, list(term.bins.labels)),
            }
            for term in card.columns
        ],
        "pairs": [_pair(card, term) for term in card.pairs],
    }


def records(card: Card) -> dict[str, Records]:
    found = data(card)
    weights = [
        {"column": term.name, **row}
        for term in card.terms
        for row in _bins(card, term, card.code_labels(term.bins)[:-1])
    ]
    columns = [
        {key: own.get(key) for key in ("name", "kind", "information_value", "alone_db", "kept_db")}
        for own in found["columns"] + [pair | {"kind": "pair"} for pair in found["pairs"]]
    ]
    overlaps = [
        {"column": own.columns[0], "other": own.columns[1], "correlation": own.correlation}
        for own in card.findings.overlaps
    ]
    measures = ("cases", "log_loss", "base_rate_log_loss", "auc", "gini", "ks", "calibration_slope")
    held_out = [{key: found["held_out"][key] for key in measures}] if found["held_out"] else []
    return {"weights": weights, "columns": columns, "overlaps": overlaps, "held_out": held_out}


def _pair(card: Card, term: Term[PairGrid]) -> dict[str, Any]:
    rows, columns = card.grid_labels(term.bins)
    return {
        "name": term.name,
        "columns": card.grid_names(term.bins),
        "kept_db": card.worth_db(term, term.db),
        "bins": _bins(card, term, [[row, column] for row in rows for column in columns]),
    }


def _bins(card: Card, term: Term[Any], labels: list[Any]) -> list[dict[str, Any]]:
    def by_class(values: Floats) -> list[dict[str, float]]:
        return [dict(zip(card.classes, row, strict=True)) for row in values.tolist()]

    at = card.positive_index
    fields = {
        "label": labels,
        "counts": by_class(term.counts),
        "db": term.db[:, at].tolist(),
        "interval_db": np.transpose(term.interval_db(at)).tolist(),
    }
    if term.alone_db is not None:
        fields["alone_db"] = term.alone_db[:, at].tolist()
    if len(card.classes) > 2:
        fields["db_by_class"] = by_class(term.db)
    return [dict(zip(fields, row, strict=True)) for row in zip(*fields.values(), strict=True)]
