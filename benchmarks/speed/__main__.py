"""Time netpen beside other solvers, on one thread, and check every answer.

The peers are installed under benchmarks/.peers when first needed (Linux or macOS). Tables go to
standard output and to benchmarks/results. Run it on an otherwise idle machine.
"""

import argparse
import os
import platform
import re
import sys
import time
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from threadpoolctl import threadpool_limits

from benchmarks.speed import commands, features, growth, hard, targets
from benchmarks.speed.install import InstallError, worker_command
from benchmarks.speed.peers import NAMES, Peers
from benchmarks.speed.table import Report
from benchmarks.speed.timing import ONE_THREAD
from benchmarks.speed.workloads import SHAPES, cohort_workload, workload

RESULTS = Path(__file__).parent.parent / "results"
SECTIONS = {
    "targets": ("Against the peers", targets.measure),
    "hard": ("Deep paths, and the edge norm against cvxpy", hard.measure),
    "networks": ("The edge norm on real networks", hard.measure_networks),
    "features": ("The cost of each feature", features.measure),
    "growth": ("Growth and memory", growth.measure),
    "commands": ("The command line, on all cores", commands.measure),
}


@dataclass
class Bench:
    """What every section is given."""

    workloads: list[str]
    jobs: list[str]
    seed: int
    data: Path | None
    peers: Peers
    report: Report
    user_environment: dict[str, str]

    def workload(self, name, family="cox"):
        if ":" in name:
            return cohort_workload(self.data, *name.split(":"), family)
        return workload(name, family, self.seed)


def parse_options():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed", description=__doc__)
    add = parser.add_argument
    add(
        "--sections",
        nargs="+",
        choices=[*SECTIONS, "all"],
        default=["targets"],
        help="default: targets",
    )
    add(
        "--jobs",
        nargs="+",
        choices=targets.JOBS,
        default=list(targets.JOBS),
        help="of the targets section",
    )
    add(
        "--workloads",
        nargs="+",
        default=list(SHAPES),
        metavar="NAME",
        help="A to D (default); SAMPLESxGENES[xEDGES], as in 400x5000x30000; or, with --data, "
        "COHORT:NETWORK, as in breast_scanb400:string",
    )
    add("--seed", type=int, default=0, help="of the simulated data and the folds")
    add(
        "--data",
        type=Path,
        help="a folder with cohorts/NAME/{expression.tsv.gz,clinical.tsv} and networks/NAME.tsv",
    )
    add(
        "--peers",
        nargs="*",
        choices=NAMES,
        default=NAMES,
        help="default: all; give none for netpen alone",
    )
    add("--cap", type=float, default=30, help="seconds after which a peer is stopped (default: 30)")
    add("--name", default=time.strftime("speed-%Y%m%d-%H%M%S"), help="of the result files")
    options = parser.parse_args()
    if "all" in options.sections:
        options.sections = [name for name in SECTIONS if options.data or name != "networks"]
    if not options.data and ("networks" in options.sections or ":" in "".join(options.workloads)):
        parser.error("real cohorts need --data")
    for name in options.workloads:
        if not re.fullmatch(r"[A-D]|\d+(x\d+){1,3}|[^:]+:[^:]+", name):
            parser.error(f"{name} is not a workload")
    return options


def main():
    options, user_environment = parse_options(), dict(os.environ)
    user_environment.pop("PYTHONDONTWRITEBYTECODE", None)  # or every start would parse all imports
    if {"targets", "hard"} & set(options.sections):
        try:
            for peer in options.peers:
                worker_command(peer)
        except InstallError as error:
            sys.exit(str(error))
    report = Report(
        setup={
            "command": " ".join(["python -m benchmarks.speed", *sys.argv[1:]]),
            "machine": f"{platform.platform()}, {os.cpu_count()} cores",
            "Python": platform.python_version(),
            **{package: version(package) for package in ("netpen", "numba", "numpy")},
        }
    )
    # For the processes that we start. Ours has loaded its libraries, and is limited below.
    os.environ.update(ONE_THREAD)
    RESULTS.mkdir(exist_ok=True)
    log = (RESULTS / f"{options.name}.log").open("w")
    with log, Peers(options.peers, options.cap, log) as peers, threadpool_limits(1):
        bench = Bench(
            options.workloads,
            options.jobs,
            options.seed,
            options.data,
            peers,
            report,
            user_environment,
        )
        try:
            for section in options.sections:
                report.section, measure = SECTIONS[section]
                report.sections[report.section] = []
                for line in measure(bench):
                    report.add(line)
        finally:
            report.setup |= {name: peer.version for name, peer in peers.started.items()}
            report.save(RESULTS / options.name)
            print(report.markdown())


if __name__ == "__main__":
    main()
