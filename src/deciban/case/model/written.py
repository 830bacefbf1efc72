"""A weighed case in the form of a case file."""

from typing import Any

from deciban.case.model.balance import CaseBalance
from deciban.core.names import match_name
from deciban.evidence.cursor import is_blank, plain, usual_key

PARTS = ("events", "findings")
"""The keys of a case that hold named things, each of which may have a result."""


def as_weighed(weighing: CaseBalance) -> dict[str, Any]:
    """The case as it was written, holding also the results that were given beside it."""
    written, items = dict(weighing.model.written), weighing.model.items
    results = {match_name(str(name), items, "finding"): r for name, r in weighing.results.items()}
    for part in written.keys() & PARTS:
        written[part] = {name.strip(): _keys(keys) for name, keys in written[part].items()}
        for name in results.keys() & written[part].keys():
            written[part][name].pop("result", None)
            if weighing.seen[name]:
                written[part][name]["result"] = plain(results[name])
    return written


def _keys(written: Any) -> dict[str, Any]:
    """With each key in its usual spelling."""
    pairs = () if is_blank(written) else written.items()
    return {usual_key(key): value for key, value in pairs if value is not None}
