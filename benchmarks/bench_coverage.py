"""How often the 95% interval on the posterior holds the truth, in seeded simulated studies."""

import numpy as np

from deciban import Case, Finding, ratio_to_db

TRIALS = 2000


def covers(rng, tests, size):
    """Draw true error rates, run a study of each test, then weigh one result of each."""
    findings, truth_db = {}, 0.0
    for at in range(tests):
        sensitivity, specificity = rng.uniform(0.6, 0.98, 2)
        tp, tn = rng.binomial(size, [sensitivity, specificity]).tolist()
        positive = bool(rng.random() < 0.5)
        findings[f"t{at}"] = Finding.counts(
            tp=tp, fn=size - tp, fp=size - tn, tn=tn, result=positive
        )
        ratio = sensitivity / (1 - specificity) if positive else (1 - sensitivity) / specificity
        truth_db += ratio_to_db(ratio)
    low, high = Case(prior="1:1", findings=findings).weigh().interval_db
    return low <= truth_db <= high


def main():
    sizes = (20, 100, 1000)
    print("\n### Coverage of the 95% interval\n")
    print(f"| Tests | {' | '.join(f'Groups of {size:,}' for size in sizes)} |\n|---|--:|--:|--:|")
    for tests in (1, 5):
        rng = np.random.default_rng(tests)
        rates = [np.mean([covers(rng, tests, size) for _ in range(TRIALS)]) for size in sizes]
        print(f"| {tests} | {' | '.join(f'{rate:.1%}' for rate in rates)} |", flush=True)


if __name__ == "__main__":
    main()
