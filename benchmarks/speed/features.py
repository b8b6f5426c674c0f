"""What each feature costs, beside the plain Cox elastic net on the same workload."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from scipy import sparse

import netpen
from benchmarks.speed import fits
from benchmarks.speed.table import Run, within
from benchmarks.speed.timing import timed
from benchmarks.speed.workloads import coarsen

ELASTIC_NET = netpen.ElasticNet(0.5)


def path_variants(data, rng):
    """Each variant as (job, workload, penalty, options of fit_path)."""
    n, p = data.X.shape
    time, event = data.y["time"], data.y["event"]
    tied, start = coarsen(data.y, 20), time * rng.uniform(0, 0.8, n)
    # The largest tenth of the values: sparse, and still informative.
    thinned = np.where(data.X > 1.28, data.X, 0)
    changes = {
        "20 distinct times, Breslow": {"y": tied},
        "5 strata": {"y": netpen.survival(time, event, strata=np.arange(n) % 5)},
        "(start, stop] rows": {"y": netpen.survival(time + 1e-9, event, start=start)},
        "Row-major X": {"X": np.ascontiguousarray(data.X)},
        "float32 X": {"X": data.X.astype(np.float32)},
        "Data frame": {"X": pd.DataFrame(data.X).add_prefix("gene")},
        "90% zeros, dense": {"X": thinned},
        "90% zeros, CSC": {"X": sparse.csc_array(thinned)},
        "90% zeros, CSR": {"X": sparse.csr_array(thinned)},
    }
    options = {
        "Efron, the workload's times": {"ties": "efron"},
        "Weights and offsets": {
            "sample_weight": rng.uniform(0.5, 2, n),
            "offset": rng.normal(0, 0.3, n),
        },
        "5 unpenalized columns": {"unpenalized": list(range(p - 5, p))},
        "Relaxed refits": {"relax": 0.1},
    }
    penalties = {
        "Ridge": netpen.ElasticNet(0),
        "Elastic net, l1_ratio 0.01": netpen.ElasticNet(0.01),
        "AdaLnet, l1_ratio 0.01": netpen.Laplacian(0.01),
        "AdaLnet, l1_ratio 0.05": netpen.Laplacian(0.05),
        "Absolute Laplacian net": netpen.Laplacian(signs="iterated"),
        "Edge norm, l1_ratio 0.05": netpen.EdgeNorm(l1_ratio=0.05),
        "MCP": netpen.ElasticNet(0.5, concave="mcp"),
    }
    yield from ((job, data, penalty, {}) for job, penalty in penalties.items())
    yield "20 distinct times, Efron", replace(data, y=tied), ELASTIC_NET, {"ties": "efron"}
    yield from ((job, replace(data, **new), ELASTIC_NET, {}) for job, new in changes.items())
    yield from ((job, data, ELASTIC_NET, given) for job, given in options.items())


def estimator_calls(data):
    """Calls as a user makes them, on a data frame and a network with gene names."""
    X, y = pd.DataFrame(data.X).add_prefix("gene"), data.y
    network = netpen.Network.from_indices(X.columns, *data.network.edges.T, data.network.weights)
    tuned = partial(netpen.NetworkCoxCV, network=network, n_jobs=1)
    model = tuned()
    times = np.quantile(y["time"], np.linspace(0.1, 0.8, 20))
    return {
        "NetworkCox.fit": lambda: netpen.NetworkCox(network=network).fit(X, y),
        'NetworkCoxCV.fit, "adalnet"': lambda: tuned(penalty="adalnet").fit(X, y),
        'NetworkCoxCV.fit, "edge"': lambda: tuned(penalty="edge").fit(X, y),
        'NetworkCoxCV.fit, "auto"': lambda: model.fit(X, y),
        "predict": lambda: model.predict(X),
        "predict_survival_function, 20 times": lambda: model.predict_survival_function(X, times),
        "score": lambda: model.score(X, y),
    }


def measure(bench):
    for name in bench.workloads:
        data, rng = bench.workload(name), np.random.default_rng(bench.seed)
        plain, _ = fits.time_path(data, ELASTIC_NET, "plain path", min_ratio=0.05)
        plain = Run(plain.solver, plain.seconds)
        for job, variant, penalty, options in path_variants(data, rng):
            with bench.report.attempt(job, name):
                run, _ = fits.time_path(variant, penalty, min_ratio=0.05, **options)
                yield within(job, name, run, plain)
        for job, call in estimator_calls(data).items():
            with bench.report.attempt(job, name):
                yield within(job, name, Run("", timed(call)[0]), plain)
