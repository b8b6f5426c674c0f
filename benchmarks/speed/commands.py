"""The command line from a fresh process: start-up, compilation, and fits of a real cohort."""

import sys
import tempfile
from pathlib import Path

from benchmarks.speed.table import Line, Run
from benchmarks.speed.timing import best_of, run_process
from benchmarks.speed.workloads import network_file

NETPEN = Path(sys.executable).with_name("netpen")
COHORT = "gbm_tcga_rnaseq"
# Options, network, and the limits in seconds and in bytes.
FITS = [
    (["--penalty", "adalnet"], "kegg", 10, 1e9),
    (["--penalty", "adalnet"], "string", 10, 1e9),
    ([], "string", 20, None),
    (["--covariates", "age", "--stability", "--evaluate"], "kegg", 180, None),
]


def run_netpen(arguments, environment):
    """Seconds and peak bytes of a command that writes its results into a new folder."""
    with tempfile.TemporaryDirectory() as folder:
        return run_process([NETPEN, *arguments, "--out", Path(folder) / "out"], environment)[:2]


def timed_line(job, workload, seconds, limit):
    return Line(job, workload, Run("", seconds), target=f"{limit} s", met=seconds <= limit)


def start_up(environment, cache):
    def cached():
        return {file: file.stat().st_mtime_ns for file in cache.rglob("*.nb?")}

    yield timed_line("netpen --help", "", best_of(lambda: run_process([NETPEN, "--help"])[0]), 0.3)
    yield timed_line("netpen demo, first run", "", run_netpen(["demo"], environment)[0], 30)
    compiled = cached()
    seconds = best_of(lambda: run_netpen(["demo"], environment)[0])
    yield timed_line("netpen demo, compiled", "", seconds, 5)
    rewritten = len(cached().items() - compiled.items())
    found = f"{rewritten} written again, {len(compiled)} at first"
    yield Line("Cache files", "", found, target="none again", met=bool(compiled) and not rewritten)


def cohort_fits(bench, environment):
    cohort = bench.data / "cohorts" / COHORT
    inputs = ["--expression", cohort / "expression.tsv.gz", "--clinical", cohort / "clinical.tsv"]
    for options, network, limit, memory in FITS:
        job, name = " ".join(["netpen fit", *options]), f"{COHORT}:{network}"
        with bench.report.attempt(job, name):
            arguments = ["fit", *inputs, "--time", "time", "--event", "event", *options]
            arguments += ["--network", network_file(bench.data, network)]
            if limit < 60:
                run_netpen(arguments, environment)  # Compiles what the demo did not need.
            seconds, peak = run_netpen(arguments, environment)
            run = Run("", seconds, note=f"peak {peak / 1e6:,.0f} MB")
            target = f"{limit} s" + (f", {memory / 1e6:,.0f} MB" if memory else "")
            yield Line(
                job, name, run, target=target, met=seconds <= limit and peak <= (memory or peak)
            )


def measure(bench):
    with tempfile.TemporaryDirectory() as cache:
        environment = bench.user_environment | {"NUMBA_CACHE_DIR": cache}
        with bench.report.attempt("Start-up", ""):
            yield from start_up(environment, Path(cache))
        if bench.data:
            yield from cohort_fits(bench, environment)
