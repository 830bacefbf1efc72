"""Learning weights of evidence from past cases, and scoring with them."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from deciban.learn.auditing.result import Audit as Audit
    from deciban.learn.auditing.running import audit as audit
    from deciban.learn.auditing.running import audit_weights as audit_weights
    from deciban.learn.estimator import ScorecardClassifier as ScorecardClassifier
    from deciban.learn.fit.fitting import fit_scorecard as fit_scorecard
    from deciban.learn.model_file import load_scorecard as load_scorecard
    from deciban.learn.scorecard import Scorecard as Scorecard
    from deciban.learn.scored_file import score_file as score_file
    from deciban.learn.scoring import UnseenWarning as UnseenWarning
    from deciban.learn.sql.query import export_sql as export_sql

# Names load on first use: scoring needs no SciPy, and only the estimator needs scikit-learn.
_MODULE_OF = {
    "Audit": "auditing.result",
    "Scorecard": "scorecard",
    "ScorecardClassifier": "estimator",
    "UnseenWarning": "scoring",
    "audit": "auditing.running",
    "audit_weights": "auditing.running",
    "export_sql": "sql.query",
    "fit_scorecard": "fit.fitting",
    "load_scorecard": "model_file",
    "score_file": "scored_file",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULE_OF[name]}"), name)


def __dir__() -> list[str]:
    return list(_MODULE_OF)
