import numpy as np
import polars as pl
import pytest

from deciban.learn import fit_scorecard


@pytest.fixture(scope="session")
def draw_cases():
    """`draw_cases(rows, seed)`: numbers, levels, blanks, a special code and one strong pair."""

    def draw(rows, seed=0):
        rng = np.random.default_rng(seed)
        age, dose = rng.normal(50, 12, rows).round(1), rng.exponential(1, rows)
        ward, smoker = rng.integers(0, 4, rows), rng.random(rows) < 0.4
        log_odds = (age - 50) / 12 * np.where(smoker, 1.5, -0.5) + 0.4 * ward + np.sin(dose) - 2
        dose[rng.random(rows) < 0.1] = np.nan
        dose[rng.random(rows) < 0.05] = -999
        return pl.DataFrame(
            {
                "age": age,
                "dose": dose,
                "ward": np.array(["north", "east", "south", "west"])[ward],
                "smoker": np.where(smoker, "yes", "no"),
                "ill": (rng.logistic(size=rows) < log_odds).astype(int),
            }
        )

    return draw


@pytest.fixture(scope="session")
def past_cases(draw_cases):
    return draw_cases(3000)


@pytest.fixture(scope="session")
def ward_card(past_cases):
    return fit_scorecard(past_cases, "ill", special={"dose": [-999]})
