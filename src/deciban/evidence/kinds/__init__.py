"""Every kind of finding. Each module holds its kinds' keys, parsing, limits, maths and words."""

from collections.abc import Collection, Mapping, Sequence

from deciban.core.names import list_names
from deciban.evidence.cursor import Field, every
from deciban.evidence.declaration import FindingKind
from deciban.evidence.kinds import binary, curve, match, measurement, seen, several
from deciban.evidence.likelihoods import Evidence
from deciban.evidence.written import Keyed

_MODULES = (binary, seen, several, measurement, curve, match)
_DECLARED: list[FindingKind] = [kind for module in _MODULES for kind in module.KINDS]
_DECLARED.append(FindingKind("joint", "Counted together with others", (), None, "text"))
KINDS = {kind.name: kind for kind in _DECLARED}
FIGURE_KEYS = {key.name: key for kind in _DECLARED for key in kind.keys}
_BY_KEYS = {frozenset(kind.key_names): kind for kind in _DECLARED}

MOST_REMEMBERED, LONGEST_REMEMBERED = 4096, 1000
_remembered: dict[object, Evidence] = {}
"""By the text of their figures, since the page reads a case again at every key."""


def kinds_with(keys: Collection[str]) -> list[FindingKind]:
    """The kind that has just these keys for its figures, or else those that have more."""
    given = frozenset(key for key in keys if key in FIGURE_KEYS)
    if given in _BY_KEYS:
        return [_BY_KEYS[given]]
    return [kind for names, kind in _BY_KEYS.items() if names > given]


def read_evidence(
    finding: Field, keys: Mapping[str, Field], hypotheses: Sequence[str]
) -> Evidence | None:
    """The finding's own figures, or None if it has none."""
    given = frozenset(filter(FIGURE_KEYS.__contains__, keys))
    kind = _BY_KEYS.get(given)
    if kind is None:
        parsers = {key: parse for key in sorted(given) if (parse := FIGURE_KEYS[key].parse)}
        every(lambda key: keys[key].read(parsers[key]), parsers)
        wanting = [key for each in kinds_with(given) for key in each.key_names if key not in given]
        if wanting:
            what = f"{list_names(given)} is not enough alone"
            raise finding.report(what, f"add {' or '.join(wanting)}")
        what = f"{list_names(sorted(given))} describe the finding more than once"
        raise finding.report(what, "keep one description")
    if kind.needs_two_hypotheses and len(hypotheses) != 2:
        raise finding.report(
            f"{list_names(kind.key_names)} can only compare two hypotheses, not {len(hypotheses)}",
            "give a value for each with likelihood or outcomes",
        )
    if kind.read is None:
        return None
    fields = [keys[key.name] for key in kind.keys]
    if not all(isinstance(field.value, str | Keyed) for field in fields):
        return finding.check(kind.read, fields, hypotheses)
    written = kind.name, repr([field.value for field in fields]), tuple(hypotheses)
    if (evidence := _remembered.get(written)) is None:
        mistakes = len(fields[0].problems)
        evidence = finding.check(kind.read, fields, hypotheses)
        if len(_remembered) >= MOST_REMEMBERED:
            _remembered.clear()
        if len(fields[0].problems) == mistakes and len(written[1]) <= LONGEST_REMEMBERED:
            _remembered[written] = evidence
    return evidence
