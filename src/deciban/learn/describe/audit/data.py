"""An audit as plain data."""

from typing import Any

import numpy as np

from deciban.learn.audit.appraisal import Appraisal
from deciban.learn.audit.measures.comparison import ClassComparison
from deciban.report import Records
from deciban.stats.benefit import net_benefit

_MEASURES = "cllr", "cllr_min", "auc", "gini", "ks", "score_psi"
_LISTS = "calibration", "chances", "drift", "cutoffs", "net_benefit"


def data(audit: Appraisal) -> dict[str, Any]:
    pairs = [_pair(own, bool(audit.weighed)) for own in audit.comparisons]
    line = audit.points.line if audit.points else None
    return {
        **(pairs[0] if pairs else {}),
        **_summary(audit),
        "temper": audit.temper,
        "temper_interval": audit.temper_interval if audit.best_factor.interval else None,
        "is_of_fitted_cases": audit.is_of_fitted_cases,
        "left_out": dict(audit.left_out),
        "sampling": audit.sampling._asdict(),
        "pairs": pairs if len(pairs) > 1 else [],
        "drift": [own._asdict() for own in audit.drift],
        "score_drift": audit.score_drift._asdict() if audit.score_drift else None,
        "cutoffs": [own._asdict() for own in audit.cutoffs],
        "chances": [own._asdict() for own in audit.chances],
        "net_benefit": _net_benefit(audit),
        "points_scale": line._asdict() if line else None,
        "by": audit.by,
        "groups": {label: _summary(own) for label, own in audit.groups.items()},
        "notes": list(audit.notes),
    }


def records(audit: Appraisal) -> dict[str, Records]:
    found = data(audit)
    tables: dict[str, Records] = {}
    if audit.comparisons:
        tables["measures"] = [
            {"measure": name, "value": found[name], "interval": found.get(f"{name}_interval")}
            for name in (*_MEASURES, "information_value", "temper")
        ]
        tables["pairs"] = [
            _flat(_pair(own, bool(audit.weighed)), "calibration") for own in audit.comparisons
        ]
    tables |= {name: found[name] for name in _LISTS if found.get(name)}
    if audit.base_rates:
        tables["base_rates"] = [{"class": k, **own} for k, own in found["base_rates"].items()]
    if audit.groups:
        tables["groups"] = [{"group": k, **_flat(v, "drifted")} for k, v in found["groups"].items()]
    return tables


def _flat(row: dict[str, Any], without: str) -> dict[str, Any]:
    return {name: value for name, value in row.items() if name != without}


def _summary(audit: Appraisal) -> dict[str, Any]:
    """What the whole table and each of its groups both have."""
    only = audit.comparisons[0] if len(audit.comparisons) == 1 else None
    return {
        "rows": audit.rows,
        "cases": audit.cases,
        **{name: getattr(audit, name) for name in _MEASURES},
        "auc_interval": only.auc.interval if only else None,
        "gini_interval": only.gini.interval if only else None,
        "base_rates": {name: own._asdict() for name, own in audit.base_rates.items()},
        "has_score_moved": audit.has_score_moved,
        "drifted": audit.drifted,
    }


def _net_benefit(audit: Appraisal) -> list[dict[str, float]]:
    if (curve := audit.benefit) is None:
        return []
    everyone = net_benefit(1, 1, curve.prevalence, curve.thresholds)
    rows = np.array([curve.thresholds, curve.benefit, everyone])[:, 4::5].T.tolist()
    return [dict(zip(("threshold", "benefit", "everyone"), row, strict=True)) for row in rows]


def _pair(own: ClassComparison, has_weights: bool) -> dict[str, Any]:
    ranks = {
        "positive": own.name,
        "reference": own.rival,
        "auc": own.auc.value,
        "auc_interval": own.auc.interval,
        "gini": own.gini.value,
        "gini_interval": own.gini.interval,
        "ks": own.ks,
        "information_value": own.information_value,
    }
    if not has_weights:
        return ranks
    sides, groups = (own.name, own.rival), own.groups()
    return ranks | {
        "cllr": own.cllr,
        "cllr_min": own.cllr_min,
        "expected_db": dict(zip(sides, own.expected_db, strict=True)),
        "misleading": dict(zip(sides, own.misleading, strict=True)),
        "offset_db": own.offset_db.value,
        "bounds_db": dict(zip(("low", "high"), own.bounds_db, strict=True)),
        "beyond_bounds": own.beyond_bounds,
        "calibration": [
            dict(zip(groups._fields, group, strict=True)) for group in zip(*groups, strict=True)
        ],
    }
