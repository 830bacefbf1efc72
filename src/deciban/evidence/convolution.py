"""The distribution of a sum of independent effects, each held as its quantiles."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from deciban.core.scale import Z95, Floats
from deciban.evidence.draws import LEVELS, SCORES

SIZE = 1024
PAIR_BINS = 500
LEAST_SHARE = 1 / 64
"""An effect with less of the variance than this counts by its first five cumulants."""

_MASSES = np.exp(-(SCORES**2) / 2) / np.exp(-(SCORES**2) / 2).sum()
_EDGES = np.arange(SIZE + 1) - SIZE / 2 - 0.5
_STEPS = np.arange(PAIR_BINS + 10.0)
_FREQUENCIES = np.arange(SIZE // 2 + 1) / SIZE
_ANGLES = 2 * np.pi * _FREQUENCIES
_BLUR = np.sinc(_FREQUENCIES)
"""What gathering into bins does to a transform (Sheppard's correction undoes it)."""
_CENTRE = (-1.0) ** np.arange(len(_ANGLES))


def variance(quantiles: Floats) -> float:
    apart = quantiles - quantiles @ _MASSES
    return float((apart * apart) @ _MASSES)


def tails(quantiles: Floats) -> tuple[float, float]:
    """The ends of the central 95%."""
    low, high = np.interp((-Z95, Z95), SCORES, quantiles).tolist()
    return low, high


def sum_of(effects: Sequence[Floats]) -> Floats:
    """Its quantiles, from the product of the effects' Fourier transforms."""
    if len(effects) == 1:
        return effects[0]
    if len(effects) == 2:
        return _sum_of_pair(*effects)
    apart = np.array(effects)
    means = apart @ _MASSES
    apart -= means[:, None]
    variances = np.einsum("ij,ij,j->i", apart, apart, _MASSES)
    whole = float(variances.sum())
    if not whole:
        return np.full(len(SCORES), means.sum())
    step = 2 * (4 * whole**0.5 + np.abs(apart[:, :: len(SCORES) - 1]).max()) / SIZE
    apart /= step
    is_large = variances >= LEAST_SHARE * whole
    transform: Any = _BLUR * _CENTRE * _by_cumulants(apart[~is_large])
    centre = float(means.sum())
    for effect in apart[is_large]:
        masses = np.diff(np.interp(_EDGES, effect, LEVELS, 0, 1))
        transform = transform * np.fft.rfft(masses) * (_CENTRE / _BLUR)
        centre -= step * float(masses @ _EDGES[1:] - 0.5)  # bins move a skewed mean a little
    below = np.maximum.accumulate(np.fft.irfft(transform).cumsum())
    quantiles: Floats = centre + step * np.interp(LEVELS, below, _EDGES[1:])
    return quantiles


def _sum_of_pair(first: Floats, second: Floats) -> Floats:
    """Most lines have two inputs, and two short histograms are quicker to convolve directly."""
    widths = [float(effect[-1] - effect[0]) for effect in (first, second)]
    if not (step := sum(widths) / PAIR_BINS):
        return first + second
    masses, start = [], 0.0
    for effect, width in zip((first, second), widths, strict=True):
        # A bin is centred on the mean, so that an effect narrower than one keeps its place.
        mean = float(effect @ _MASSES)
        low = mean - step * (math.ceil((mean - effect[0]) / step) + 0.5)
        below = np.interp(low + step * _STEPS[: int(width / step) + 4], effect, LEVELS, 0, 1)
        masses.append(below[1:] - below[:-1])
        start += low
    below = np.convolve(*masses).cumsum()
    quantiles: Floats = start + step * (1.5 + np.interp(LEVELS, below, _STEPS[: len(below)]))
    return quantiles


def _by_cumulants(apart: Floats) -> Floats | float:
    """The transform of a sum of many small effects, each about its mean (Edgeworth's series)."""
    if not len(apart):
        return 1.0
    power, moments = apart.copy(), []
    for _ in range(4):
        power *= apart
        moments.append(power @ _MASSES)
    second, third, fourth, fifth = moments
    t, t2 = _ANGLES, _ANGLES**2
    phase = t * t2 * (third.sum() / 6 - t2 * (fifth - 10 * third * second).sum() / 120)
    kurtosis = 1 + t2 * t2 * (fourth - 3 * second**2).sum() / 24
    transform: Floats = np.exp(1j * phase - t2 * second.sum() / 2) * kurtosis
    return transform
