"""Time Sun's randomization test at the size of his section 5.1.

    python -m benchmarks.edge_sets

The data are random: 286 patients, 2,554 genes and 15,028 edges. The time is that of the whole
call, the exact one-gene Cox fits included, on every core and on one.
"""

import time

import numpy as np

import netpen

PATIENTS, GENES, EDGES, DRAWS = 286, 2_554, 15_028, 50_000


def main():
    random = np.random.default_rng(0)
    X = random.normal(size=(PATIENTS, GENES))
    y = netpen.survival(random.exponential(size=PATIENTS), random.random(PATIENTS) < 0.37)
    pairs = np.column_stack(np.triu_indices(GENES, 1))
    network = netpen.Network.from_edges(random.choice(pairs, EDGES, replace=False))
    options = {"family": "cox", "network": network, "null": "pairs"}
    netpen.smoothness_test(X, y, n_permutations=10, **options)  # compiles
    for label, n_jobs in (("every core", None), ("one core", 1)):
        started = time.perf_counter()
        result = netpen.smoothness_test(X, y, n_permutations=DRAWS, n_jobs=n_jobs, **options)
        seconds = time.perf_counter() - started
        print(f"{len(result.null):,} sets of {result.edges:,} pairs, {label}: {seconds:.2f} s")


if __name__ == "__main__":
    main()
