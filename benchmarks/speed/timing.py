"""Clocks and memory."""

import subprocess
import sys
import time

ONE_THREAD = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL")}
# A child starts with its parent's peak memory, so a small launcher stands between.
LAUNCHER = """
import resource, subprocess, sys
status = subprocess.call(sys.argv[1:])
unit = 1 if sys.platform == "darwin" else 1024
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * unit)
sys.exit(status)
"""


def best_of(measure, first=None):
    """The least of seven calls of `measure`; of three if it is slower, and of one past a second."""
    seconds = [measure() if first is None else first]
    while min(seconds) < 1 and len(seconds) < (7 if min(seconds) < 0.15 else 3):
        seconds.append(measure())
    return min(seconds)


def timed(function):
    """The best time of `function`, and its result."""
    result = None

    def measure():
        nonlocal result
        result = None  # Freed first, so that it does not count towards the peak.
        began = time.perf_counter()
        result = function()
        return time.perf_counter() - began

    first = measure()
    # A long first call may have been spent on compiling, so it never stands alone.
    return min(first, best_of(measure)), result


def run_process(command, environment=None):
    """Wall seconds, peak bytes and lines of output of a command."""
    began = time.perf_counter()
    launcher = [sys.executable, "-S", "-c", LAUNCHER, *map(str, command)]
    finished = subprocess.run(launcher, capture_output=True, text=True, env=environment)
    seconds = time.perf_counter() - began
    if finished.returncode:
        last_line = finished.stderr.strip().rpartition("\n")[2]
        raise RuntimeError(f"status {finished.returncode}: {last_line}")
    *lines, peak = finished.stdout.splitlines()
    return seconds, int(peak), lines
