"""`pool_studies`, and its result."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import PurePath
from typing import Any, Unpack

import numpy as np

from deciban.report import Document, Records
from deciban.study import inputs
from deciban.study.case_source import DEFAULT_HYPOTHESES, CaseSource, in_order
from deciban.study.describe.review import describe_review, review_warnings
from deciban.study.pooling.review import Review, review_of
from deciban.study.pooling.studies import read_studies
from deciban.tables import Reading, TableLike, open_table


class Pooled(Review, CaseSource):
    """Several studies taken together. Each of its `groups` is a `Pooled` too."""

    groups: Mapping[str, "Pooled"]

    @property
    def warnings(self) -> list[str]:
        return review_warnings(self)

    def data(self) -> dict[str, Any]:
        found = {
            "studies": len(self.labels),
            "subjects": sum(map(sum, self.studies)),
            **self.summary.to_dict(),
            "prediction": self.prediction.to_dict(),
            "model": self._model_data(),
        }
        if self.by:
            groups = {label: group.data() for label, group in self.groups.items()}
            found |= {"by": self.by, "groups": groups, "ungrouped": list(self.ungrouped)}
            found |= self.differences.to_dict() if self.differences else {"difference_p": None}
        if self.trend:
            found["covariate"] = self.trend.to_dict()
        return found | {"warnings": self.warnings, "notes": list(self.notes)}

    def _model_data(self) -> dict[str, Any]:
        errors = np.sqrt(np.diag(self.fit.mean_covariance))
        logits = np.array([self.fit.mean, errors, self.fit.spreads]).T.tolist()
        keys = ("mean", "standard_error", "between_study_sd")
        return {
            "name": self.model.name,
            "logit_sensitivity": dict(zip(keys, logits[0], strict=True)),
            "logit_specificity": dict(zip(keys, logits[1], strict=True)),
            "correlation": self.fit.correlation,
            "on_boundary": self.model.boundary is not None,
            "continuity_correction": self.model.added,
        }

    def records(self) -> dict[str, Records]:
        new = self.prediction.to_dict()
        found: dict[str, Records] = {
            "measures": [
                {"measure": name, **average, "prediction_interval": new[name]["interval"]}
                for name, average in self.summary.to_dict().items()
            ],
            "studies": [
                {"study": label, **counts._asdict()}
                for label, counts in zip(self.labels, self.studies, strict=True)
            ],
        }
        if self.groups:
            tables = {label: group.records()["measures"] for label, group in self.groups.items()}
            found["groups"] = [{"group": x, **row} for x, rows in tables.items() for row in rows]
        if self.differences:
            found["differences"] = self.differences.to_dict()["differences"]
        if self.trend:
            found["covariate"] = self.trend.records()
        return found

    def describe(self) -> Document:
        return describe_review(self)

    def to_case(self, condition_second: bool = False) -> dict[str, Any]:
        """The ratios carry their prediction intervals, since the user's setting is a new one.

        Each group is a finding. Subgroups of one test share a source, and so count once.
        """
        shared = {"shares": self.name} if self.groups and not self.are_tests else {}
        each = self.groups.values() or [self]
        return {
            "hypotheses": in_order(DEFAULT_HYPOTHESES, condition_second),
            "findings": {one.name: one._finding(condition_second) | shared for one in each},
        }

    def _finding(self, is_inverted: bool) -> dict[str, str]:
        finding = {}
        for key in ("lr_positive", "lr_negative"):
            ratio = getattr(self.prediction, key).mapped(lambda x: 1 / x if is_inverted else x)
            finding[key] = "{:.6g} ({:.6g} to {:.6g})".format(*ratio.numbers())
        cite = f"{len(self.labels)} studies pooled, with 95% prediction intervals"
        return finding | {"cite": cite}

    def case_comment(self) -> str:
        return "\n".join([super().case_comment(), *self.warnings])


def pool_studies(
    table: TableLike,
    *,
    name: str | None = None,
    by: str | None = None,
    covariate: str | None = None,
    model: str = "binomial",
    **reading: Unpack[Reading],
) -> Pooled:
    """Pool studies of a test's accuracy.

    Args:
        table: one row for each study, with the columns tp, fn, fp and tn.
        name: the test's name in a case; by default the file's stem, or else `test`.
        by: a column of subgroups or of different tests, which are pooled apart and compared.
        covariate: a column of numbers with which accuracy may change.
        model: `binomial`, or `normal` to match tables published with Reitsma's model.
        reading: as for `open_table`.
    """
    model, source = inputs.MODEL.read(model), open_table(table, **reading)
    file = source.source.file
    stem = "" if file in (None, "standard input") else PurePath(str(file)).stem
    review = review_of(read_studies(source, by, covariate), name or stem or "test", model)
    groups = {label: Pooled(**vars(group)) for label, group in review.groups.items()}
    notes = [source.summary(), *source.notes]
    return Pooled(**vars(replace(review, groups=groups, notes=notes)))
