from collections import Counter

import numpy as np
import pytest
from scipy import special, stats

from deciban.evidence.convolution import sum_of, tails
from deciban.evidence.draws import QUANTILES, log_share

DB = 10 / np.log(10)


def exact_tails(parts):
    """Of a sum of signed logs of Beta variables, from their characteristic function."""
    mean = sum(sign * (special.psi(a) - special.psi(a + b)) for sign, a, b in parts)
    spread = sum(special.polygamma(1, a) - special.polygamma(1, a + b) for _, a, b in parts) ** 0.5
    size = 2**14
    step = 60 * spread / size
    angles = 2j * np.pi * np.fft.rfftfreq(size, step)
    logs = angles * mean
    for (sign, a, b), times in Counter(parts).items():
        moments = special.loggamma(a - sign * angles) - special.loggamma(a + b - sign * angles)
        logs += times * (moments - moments[0])
    below = np.fft.fftshift(np.fft.irfft(np.exp(logs))).cumsum()
    return mean + np.interp([0.025, 0.975], below, (np.arange(size) - size / 2 + 0.5) * step)


@pytest.mark.parametrize("count", [2, 3, 17, 63, 65, 600])
@pytest.mark.parametrize("kind", ["zero counts", "one among many narrow", "mixed"])
def test_a_sum_has_its_exact_quantiles(kind, count):
    rng = np.random.default_rng(count)
    mixed = (rng.choice(each, count) for each in ([-1, 1], [0.5, 3.5, 200.5], [2.5, 40.5]))
    parts = {
        "zero counts": [(1, 0.5, 20.5)] * count,
        "one among many narrow": [(1, 0.5, 9.5)] + [(-1, 500.5, 900.5)] * (count - 1),
        "mixed": list(zip(*mixed, strict=True)),
    }[kind]
    effects = [np.sort(sign * log_share(QUANTILES.beta_logits(a, b))) for sign, a, b in parts]
    np.testing.assert_allclose(
        np.multiply(tails(sum_of(effects)), DB), exact_tails(parts) * DB, atol=0.1
    )


@pytest.mark.parametrize(
    ("a", "b"), [(0.5, 20.5), (29.5, 80.5), (30.5, 30.5), (30.5, 1e6), (900.5, 40.5)]
)
def test_the_log_odds_of_a_beta_variable_agree_with_scipy(a, b):
    exact = special.logit(stats.beta.ppf([0.025, 0.975], a, b))
    found = tails(np.sort(QUANTILES.beta_logits(a, b)))
    assert found == pytest.approx(exact, abs=5e-4 if a > 30 else 5e-3)
