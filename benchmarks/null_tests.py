"""How often the tests on held-out scores reject when the outcome is noise.

Run from the project root: python benchmarks/null_tests.py
"""

import numpy as np
import pandas as pd
from scipy import stats

import netpen

STUDIES, PATIENTS, GENES = 200, 200, 60


def p_values(seed):
    rng = np.random.default_rng(seed)
    shared = rng.normal(size=(PATIENTS, 10)) @ rng.normal(size=(10, GENES))
    X = 0.3 * shared + rng.normal(size=(PATIENTS, GENES))
    y = netpen.survival(rng.exponential(size=PATIENTS), rng.random(PATIENTS) < 0.6)
    arm = pd.Series(rng.integers(2, size=PATIENTS), name="arm")
    model = netpen.NetworkCox(penalty="ridge", alpha=1.0)
    found = netpen.evaluate(model, X, y, baselines=[], subgroups=arm, random_state=seed).clinical
    tests = {
        "ratio": found.ratios["p_value"].iloc[0],
        "log-rank": found.group_tests["p_value"].iloc[0],
    }
    usual = {
        f"{name}, usual variance": stats.chi2.sf(2 * stats.chi2.isf(p, 1), 1)
        for name, p in tests.items()
    }
    return tests | usual | {"interaction": found.interactions["arm"]}


if __name__ == "__main__":
    print((pd.DataFrame(map(p_values, range(STUDIES))) < 0.05).mean().to_string())
