"""Time and peak memory as the problem grows tenfold. Each path runs in a fresh process."""

import json
import pickle
import sys
import tempfile
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy import sparse

import netpen
from benchmarks.speed import fits
from benchmarks.speed.table import Line, Run, within
from benchmarks.speed.timing import run_process
from benchmarks.speed.workloads import Workload, add_heavy_tailed_edges, workload
from netpen.datasets.outcomes import draw_outcome

MEGABYTE = 1e6
MODEL_SIZE = 40
PENALTIES = {"AdaLnet": ("Laplacian", 0.5), "Edge norm": ("EdgeNorm", 2)}
TENFOLD = {
    "samples": ("20000x1000", "200000x1000"),
    "genes and edges": ("1000x20000x200000", "1000x200000x2000000"),
    "edges": ("1000x20000x200000", "1000x20000x2000000"),
}


def sparse_workload(seed, samples=50_000, genes=20_000, density=0.02):
    rng = np.random.default_rng(seed)
    X = sparse.random_array((samples, genes), density=density, format="csc", rng=rng)
    y = draw_outcome("cox", X[:, :100] @ rng.normal(0, 2, 100), rng)
    network = add_heavy_tailed_edges(np.empty((0, 2), dtype=int), genes, 10 * genes, rng)
    return Workload(f"sparse {samples}x{genes}, {density:.0%} nonzero", "cox", X, y, network)


@contextmanager
def on_disk(data):
    """X is kept apart because unpickling would hold two copies of it."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if sparse.issparse(data.X):
            sparse.save_npz(folder / "X.npz", data.X, compressed=False)
        else:
            np.save(folder / "X.npy", data.X)
        (folder / "rest.pickle").write_bytes(pickle.dumps(replace(data, X=None)))
        yield folder


def child(folder, penalty_name, grid):
    dense = folder / "X.npy"
    X = np.load(dense) if dense.exists() else sparse.load_npz(folder / "X.npz")
    data = replace(pickle.loads((folder / "rest.pickle").read_bytes()), X=X)
    kind, parameter = PENALTIES[penalty_name]
    penalty = getattr(netpen, kind)(parameter)
    options = {"min_ratio": 0.05}
    if grid == "held":
        options = {"alphas": fits.grid_to_size(data, penalty, MODEL_SIZE)}
    print(json.dumps(vars(fits.time_path(data, penalty, **options)[0])))


def run_child(folder, penalty_name, grid="held"):
    _, peak, lines = run_process([sys.executable, "-m", __spec__.name, folder, penalty_name, grid])
    return Run(**json.loads(lines[-1])), peak


def memory_line(job, name, run, peak, limit):
    run = replace(run, note=f"{run.note}, peak {peak / MEGABYTE:,.0f} MB")
    met = run.is_accurate and peak <= limit
    return Line(job, name, run, target=f"{limit / MEGABYTE:,.0f} MB", met=met)


def measure(bench):
    results = {}
    for name in dict.fromkeys(name for pair in TENFOLD.values() for name in pair):
        data = workload(name, seed=bench.seed)
        limit = 2 * data.X.nbytes + 400 * MEGABYTE
        with on_disk(data) as folder:
            for penalty in PENALTIES:
                with bench.report.attempt(f"{penalty}, memory", name):
                    results[penalty, name] = run_child(folder, penalty)
                    yield memory_line(f"{penalty}, memory", name, *results[penalty, name], limit)
    for penalty in PENALTIES:
        for what, names in TENFOLD.items():
            if all((penalty, name) in results for name in names):
                (small, small_peak), (large, large_peak) = (results[penalty, n] for n in names)
                line = within(f"{penalty}, 10x the {what}", " to ".join(names), large, small, 10)
                growth = large_peak / small_peak
                ratio = f"{line.ratio}, {growth:.2g}x the memory"
                yield replace(line, ratio=ratio, met=line.met and growth <= 10)
    data = sparse_workload(bench.seed)
    with on_disk(data) as folder:
        for penalty in PENALTIES:
            job = f"{penalty} to 0.05 alpha_max, memory"
            with bench.report.attempt(job, data.name):
                yield memory_line(job, data.name, *run_child(folder, penalty, "whole"), 2e9)


if __name__ == "__main__":
    child(Path(sys.argv[1]), *sys.argv[2:])
