"""Each row's 95% interval. Rows with the same uncertain results share its reach either way."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from deciban.case.model.balance import CaseBalance
from deciban.case.model.chain.linked import Chain
from deciban.case.model.checked import CaseModel
from deciban.case.model.items import Item
from deciban.case.model.prior import Prior
from deciban.case.model.sources import Column, EvidenceSource, patterns
from deciban.case.rows.weighed import Weighed
from deciban.core.arrays import Floats, Integers
from deciban.evidence.kinds.curve import WeightCurve
from deciban.evidence.likelihoods import Observation

MOST_VALUES = 200
"""Past this many in a batch, a measurement's values borrow the reach of their neighbours."""


class Intervals:
    def __init__(self, model: CaseModel) -> None:
        self._model = model
        self._sources = [source for source in model.sources if _is_uncertain(source)]
        self._exact_prior = replace(model, prior=Prior.exact(np.zeros(len(model.hypotheses))))
        self._reach = lru_cache(200_000)(self._work_out)
        self._priors: dict[int, tuple[Prior, CaseModel]] = {}

    @property
    def apply(self) -> bool:
        """Whether anything in the case is uncertain."""
        prior = self._model.prior
        return bool(self._sources) or not (prior is None or prior.shares.is_exact)

    def reaches(self, weighed: Weighed) -> Floats:
        """For each row, how far its interval reaches down and up, in decibans."""
        names = [i.name for s in self._sources for i in s.members if i.name in weighed.columns]
        measured = [name for name in names if not self._model.items[name].evidence.outcomes]
        most = max(round(MOST_VALUES ** (1 / max(len(measured), 1))), 60)
        columns = {name: weighed.columns[name] for name in names}
        columns |= {
            name: _thinned(self._model.items[name], columns[name], most) for name in measured
        }
        models, prior_codes = self._by_prior(weighed)
        keys = [prior_codes, *(codes for _, codes in columns.values())]
        first_rows, which = patterns(keys, weighed.rows)
        picked = [
            [seen[at] for at in codes[first_rows].tolist()] for seen, codes in columns.values()
        ]
        rest = tuple(name for name in weighed.columns if name not in columns)
        found = [
            self._reach(models[code], (*columns, *rest), tuple(results))
            for code, *results in zip(prior_codes[first_rows].tolist(), *picked, strict=True)
        ]
        return np.array(found)[which].T

    def _by_prior(self, weighed: Weighed) -> tuple[list[CaseModel], Integers]:
        """A case for each uncertain prior, after one for all that are exact; and each row's."""
        if weighed.priors is None:
            return [self._model], np.zeros(weighed.rows, np.intp)
        uncertain = [prior for prior in weighed.priors.uncertain if prior]
        for prior in uncertain:
            if id(prior) not in self._priors:
                self._priors[id(prior)] = prior, replace(self._model, prior=prior)
        is_uncertain = np.array([prior is not None for prior in weighed.priors.uncertain])
        codes = (is_uncertain.cumsum() * is_uncertain)[weighed.priors.codes]
        return [self._exact_prior, *(self._priors[id(prior)][1] for prior in uncertain)], codes

    @staticmethod
    def _work_out(
        model: CaseModel, names: tuple[str, ...], results: tuple[Observation, ...]
    ) -> tuple[float, float]:
        """Findings named beyond the `results` are exact, and are left out."""
        seen = dict.fromkeys(names, ()) | dict(zip(names, results, strict=False))
        balance = CaseBalance.of_seen(model, seen)
        low, high = balance.interval_db or (balance.db, balance.db)
        return (low - balance.db, high - balance.db) if np.isfinite(balance.db) else (0.0, 0.0)


def _is_uncertain(source: EvidenceSource) -> bool:
    nodes = source.inference.nodes.values() if isinstance(source, Chain) else ()
    return not source.is_exact or any(f.uncertain for node in nodes for f in node.factors)


def _thinned(item: Item, column: Column, most: int) -> Column:
    """Each of many rising values gives way to the middle one of its stretch. The last is blank."""
    observations, codes = column
    count = len(observations) - 1
    if count <= MOST_VALUES:
        return column
    values = np.array([seen[0][0] for seen in observations[:count]])
    edges = np.linspace(0, count, most // 4).astype(np.intp)
    if isinstance(curve := item.evidence, WeightCurve):
        # Stretches are shortest where the curve's interval changes fastest.
        weight, *ends = curve.points.nats
        reach = [np.interp(values, curve.points.values, end - weight) for end in ends]
        change = np.append(0, np.abs(np.diff(reach)).max(axis=0).cumsum())
        edges = np.union1d(edges, np.searchsorted(change, np.linspace(0, change[-1], most)))
    middles = np.repeat((edges[:-1] + edges[1:] - 1) // 2, np.diff(edges))
    return observations, np.append(middles, count)[codes]
