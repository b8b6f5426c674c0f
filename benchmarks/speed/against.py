"""Time the main workloads in this checkout and in another one, turn by turn. It needs no peers.

Times are the least CPU seconds of a few calls on one thread, after compiling.
"""

import argparse
import os
import subprocess
import sys
import time
from contextlib import ExitStack
from functools import lru_cache
from pathlib import Path
from statistics import geometric_mean

from benchmarks.speed.timing import ONE_THREAD

ROOT = Path(__file__).parents[2]
# Each job's family, penalty and the share of alpha_max at which its path ends.
JOBS = {
    "Cox lasso": ("cox", "Lasso", 0.05),
    "Cox elastic net": ("cox", "ElasticNet", 0.05),
    "Linear lasso": ("linear", "Lasso", 0.05),
    "Logistic lasso": ("logistic", "Lasso", 0.05),
    "Cox AdaLnet": ("cox", "Laplacian", 0.05),
    "Cox edge norm": ("cox", "EdgeNorm", 0.1),
    "Linear edge norm": ("linear", "EdgeNorm", 0.1),
    "Cox lasso, CV": ("cox", "Lasso", 0.05),
}


def serve():
    """Answer each line of "workload,job" with the seconds of one call."""
    import netpen
    from benchmarks.speed.fits import fit_path
    from benchmarks.speed.workloads import workload

    load = lru_cache(3)(workload)
    for line in sys.stdin:
        name, job = line.strip().split(",", 1)
        family, penalty, min_ratio = JOBS[job]
        data, penalty = load(name, family), getattr(netpen, penalty)()
        began = time.process_time()
        if job.endswith("CV"):
            netpen.NetworkCoxCV(penalty=penalty, min_ratio=min_ratio, n_jobs=1).fit(data.X, data.y)
        else:
            fit_path(data, penalty, min_ratio=min_ratio)
        print(time.process_time() - began, flush=True)


def start_worker(checkout):
    path = os.pathsep.join([str(checkout / "src"), os.environ.get("PYTHONPATH", "")])
    return subprocess.Popen(
        [sys.executable, "-m", "benchmarks.speed.against", "--serve", checkout],
        cwd=ROOT,
        env=os.environ | ONE_THREAD | {"PYTHONPATH": path},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    )


def least_seconds(workers, request):
    def ask(worker):
        print(request, file=worker.stdin, flush=True)
        return float(worker.stdout.readline())

    turns = [list(map(ask, workers)) for _ in range(3)]
    turns += [list(map(ask, workers)) for _ in range(min(12, int(0.3 / min(turns[-1]))))]
    return [min(seconds) for seconds in zip(*turns, strict=True)]


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed.against", description=__doc__)
    parser.add_argument("checkout", type=Path, help="the root of the other checkout")
    parser.add_argument("--workloads", nargs="+", default=list("ABCD"))
    parser.add_argument("--serve", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.serve:
        return serve()
    if not (options.checkout / "src/netpen").is_dir():
        parser.error(f"{options.checkout} holds no src/netpen")
    print("| Workload | Job | This, ms | Other, ms | Ratio |\n|---|---|---|---|---|")
    ratios = []
    with ExitStack() as stack:
        workers = [stack.enter_context(start_worker(c)) for c in (ROOT, options.checkout.resolve())]
        for name in options.workloads:
            for job in JOBS:
                ours, theirs = least_seconds(workers, f"{name},{job}")
                ratios.append(ours / theirs)
                cells = name, job, f"{1e3 * ours:.1f}", f"{1e3 * theirs:.1f}", f"{ratios[-1]:.2f}"
                print(f"| {' | '.join(cells)} |", flush=True)
    print(f"\nRatios: geometric mean {geometric_mean(ratios):.2f}, largest {max(ratios):.2f}.")


if __name__ == "__main__":
    main()
