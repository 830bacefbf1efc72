"""Findings that are given by a likelihood ratio for each outcome, as papers publish them."""

from collections.abc import Iterator, Sequence

import numpy as np

from deciban.core.errors import DecibanError
from deciban.core.notation import Weight
from deciban.core.scale import Floats, log
from deciban.evidence.draws import Effect, Sampler
from deciban.evidence.likelihoods import BINARY, Discrete, Observation


class Ratios(Discrete):
    """They do not say how often each outcome occurs. `labels` name each as an uncertain input."""

    is_absolute = has_chances = False

    def __init__(
        self, outcomes: Sequence[str], weights: Sequence[Weight], labels: Sequence[str]
    ) -> None:
        self.outcomes, self.weights, self.labels = outcomes, weights, labels
        self.is_exact = not any(weight.interval for weight in weights)
        self.table = ratio_logs(np.array([weight.log for weight in weights], float))

    def parts(self, seen: Observation, sampler: Sampler) -> Iterator[Effect]:
        for value, times in seen:
            weight, interval = self.weights[value]
            if interval:
                yield Effect(
                    self.labels[value], {0: times * sampler.split_normal(weight, interval)}
                )


class Stated(Ratios):
    """A likelihood ratio or weight for what was seen."""

    takes_result = False

    def __init__(self, weight: Weight) -> None:
        super().__init__(["seen"], [weight], ["weight"])


class RatioPair(Ratios):
    """A binary test given by its two likelihood ratios, which fix its error rates."""

    is_absolute = has_chances = True

    def __init__(
        self, positive: Weight, negative: Weight, outcomes: Sequence[str] = BINARY
    ) -> None:
        if not positive.log * negative.log < 0 and (positive.log or negative.log):
            raise DecibanError(
                "no test has both its likelihood ratios on one side of 1",
                hint="one must be above 1 and the other below; for a single ratio use lr",
            )
        super().__init__(outcomes, [positive, negative], ["lr_positive", "lr_negative"])
        self.table = np.array(_rates(np.array(positive.log), np.array(negative.log)))

    def positive_rates(self, sampler: Sampler) -> list[Floats]:
        drawn = []
        for weight in self.weights:
            logs = np.array([weight.log])
            if weight.interval:
                logs = logs + sampler.split_normal(weight.log, weight.interval)
            side = np.sign(weight.log)
            drawn.append(side * np.maximum(side * logs, 1e-6))
        return [np.exp(logs) for logs in _rates(*drawn)[0]]


def _rates(positive: Floats, negative: Floats) -> list[list[Floats]]:
    """Log-rates by outcome and hypothesis, from the logs of the two likelihood ratios."""
    if not positive.any():
        return [[log(0.5), log(0.5)], [log(0.5), log(0.5)]]
    if (positive < 0).all():
        return _rates(negative, positive)[::-1]
    inverse, whole = log(-np.expm1(-positive)), log(-np.expm1(negative - positive))
    sensitivity, specificity = log(-np.expm1(negative)) - whole, inverse - whole
    return [[sensitivity, sensitivity - positive], [specificity + negative, specificity]]


def ratio_logs(nats: Floats) -> Floats:
    """Log-likelihoods of two hypotheses, along a last axis, that have these weights."""
    return np.stack([np.minimum(nats, 0), np.minimum(-nats, 0)], axis=-1)
