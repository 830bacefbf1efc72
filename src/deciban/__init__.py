"""Weigh evidence with Bayes' rule on one additive scale, and notice when it is counted twice."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from deciban.errors import DecibanError as DecibanError

__version__ = "0.1.0"

# Names load on first use, so that weighing a case never pays for fitting a model.
_HOMES = {
    "errors": "DecibanError",
    "scale": "db_to_probability db_to_ratio probability_to_db ratio_to_db",
    "ledger": "Ledger",
    "case": "Case Finding Together load_case parse_case screen",
    "tables": "open_table write_table",
    "study": "analyse_study pool_studies",
    "learn": "Scorecard ScorecardClassifier audit audit_weights export_sql fit_scorecard load_scorecard",
    "sequential": "Monitor Plan load_plan plan watch",
}
_MODULE_OF = {name: module for module, names in _HOMES.items() for name in names.split()}


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'deciban' has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f"deciban.{_MODULE_OF[name]}"), name)
    return value


def __dir__() -> list[str]:
    return [*_MODULE_OF, "__version__"]
