"""The other solvers, each in a process of its own that times its own calls.

A worker first prints its version and default tolerance. It then answers each line of "folder,
tolerance, cap" with the seconds taken, "inf" if stopped at the cap, or an error. The folder holds
the problem as raw column-major float64 files, and receives the fits, each led by its intercept.
"""

import math
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy import sparse

from benchmarks.speed.install import worker_command
from benchmarks.speed.table import Run
from benchmarks.speed.timing import best_of

NAMES = ["glmnet", "adelie", "scikit-survival", "skglm", "celer", "scikit-learn", "glum", "cvxpy"]
# A peer's tolerance moves by factors of ten within these limits.
TIGHTEST, LOOSEST = 1e-18, 0.1


@contextmanager
def shared(data, alphas, l1_ratio=1.0, gamma=1.0, matrix=None, folds=None):
    """A folder that holds the problem for the workers."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        y = [data.y["time"], data.y["event"]] if data.family == "cox" else data.y
        for part, values in {"X": data.X.T, "y": y, "alphas": alphas, "folds": folds}.items():
            if values is not None:
                np.asarray(values, dtype=np.float64).tofile(folder / part)
        if matrix is not None:
            sparse.save_npz(folder / "matrix.npz", matrix)
        settings = {
            "samples": len(data.X),
            "family": data.family,
            "l1_ratio": l1_ratio,
            "gamma": gamma,
        }
        (folder / "settings").write_text("".join(f"{k}: {v}\n" for k, v in settings.items()))
        yield folder


class Peer:
    def __init__(self, name, process):
        self.name, self.process = name, process
        self.version, default = self._reply().split()
        self.default_tolerance = float(default)

    def run(self, folder, check, tolerance, cap):
        """One call, stopped at `cap` seconds; `check` rates the numbers that it wrote."""
        note = f"tolerance {tolerance:.0e}"
        try:
            seconds = self._seconds(folder, tolerance, cap)
        except ValueError as error:
            return Run(self.name, math.inf, math.inf, f"{note}, {error}")
        if math.isinf(seconds):
            return Run(self.name, cap, note=note, capped=True)
        return Run(self.name, seconds, check(np.fromfile(folder / "fits")), note)

    def at_default(self, folder, check, cap):
        run = self.run(folder, check, self.default_tolerance, cap)
        return self._repeated(run, folder, self.default_tolerance)

    def at_equal_accuracy(self, folder, check, cap, default_run, to_beat):
        """The run at the loosest accurate tolerance; failing that, the last one tried."""
        run, tolerance = default_run, self.default_tolerance
        while run.is_accurate and tolerance < LOOSEST / 2:
            looser = self.run(folder, check, tolerance * 10, cap)
            if not looser.is_accurate:
                break
            run, tolerance = looser, tolerance * 10
        while run.is_finished and not run.is_accurate and tolerance > TIGHTEST * 2:
            if run.seconds > to_beat:
                return replace(run, capped=True)
            tolerance /= 10
            run = self.run(folder, check, tolerance, cap)
        return run if run is default_run else self._repeated(run, folder, tolerance)

    def _repeated(self, run, folder, tolerance):
        if not run.is_finished:
            return run
        seconds = best_of(lambda: self._seconds(folder, tolerance, math.inf), first=run.seconds)
        return replace(run, seconds=seconds)

    def _seconds(self, folder, tolerance, cap):
        print(folder, tolerance, cap, sep="\t", file=self.process.stdin, flush=True)
        reply = self._reply()
        try:
            return float(reply)
        except ValueError:
            raise ValueError(f"failed: {reply:.120}") from None

    def _reply(self):
        if reply := self.process.stdout.readline().strip():
            return reply
        raise RuntimeError(f"The process of {self.name} has ended.")


class Peers(ExitStack):
    """Starts the allowed peers as they are first needed, and ends them on exit."""

    def __init__(self, allowed, cap, log):
        super().__init__()
        self.allowed, self.cap, self.log, self.started = allowed, cap, log, {}

    def among(self, names):
        names = [name for name in names if name in self.allowed]
        for name in names:
            if name not in self.started:
                pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": self.log}
                process = subprocess.Popen(worker_command(name), text=True, **pipes)
                self.started[name] = Peer(name, self.enter_context(process))
        return [self.started[name] for name in names]

    def race(self, names, folder, check):
        """Each peer's run at its default tolerance, and at equal accuracy.

        A peer is stopped once it is clearly slower than an earlier one that was accurate.
        """
        defaults, equals, to_beat = [], [], math.inf
        for peer in self.among(names):
            cap = min(self.cap, to_beat + 0.2)  # A forked process starts slowly.
            defaults.append(peer.at_default(folder, check, cap))
            equals.append(peer.at_equal_accuracy(folder, check, cap, defaults[-1], to_beat))
            if equals[-1].is_accurate:
                to_beat = min(to_beat, 1.2 * equals[-1].seconds)
        return defaults, equals
