"""R's cv.glmnet, in one process that stays open."""

import shutil
import subprocess
from contextlib import AbstractContextManager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy.stats import rankdata
from sklearn.model_selection import StratifiedKFold

L1_RATIOS = (0.0, 0.05, 0.2, 0.5, 1.0)


class Glmnet(AbstractContextManager):
    def __init__(self, rscript):
        self.rscript, self.process = rscript, None

    def __exit__(self, *error):
        if self.process is not None:
            self.process.kill()
            self.process.communicate()

    def fit(self, X, y, seed):
        """Coefficients at the least 5-fold deviance. The elastic net also tunes its l1_ratio."""
        folds = np.empty(len(y))
        splits = StratifiedKFold(5, shuffle=True, random_state=seed).split(X, y["event"])
        for number, (_, rows) in enumerate(splits, 1):
            folds[rows] = number
        # glmnet refuses a time of 0, and the partial likelihood sees only the order.
        outcome = [rankdata(y["time"], "dense"), y["event"], folds]
        with TemporaryDirectory() as name:
            folder = Path(name)
            for file, values in {"X": X.to_numpy().T, "y": outcome, "l1_ratios": L1_RATIOS}.items():
                np.asarray(values, dtype=np.float64).tofile(folder / file)
            self._ask(name)
            fits = np.fromfile(folder / "fits").reshape(len(L1_RATIOS), -1)
        deviance, coef = fits[:, 0], fits[:, 1:]
        return {
            "lasso": coef[-1],
            "elastic net": coef[1 + np.argmin(deviance[1:])],
            "elastic net 0.05": coef[1],
            "ridge": coef[0],
        }

    def _ask(self, folder):
        if self.process is None:
            if shutil.which(self.rscript) is None:
                raise SystemExit(f"{self.rscript} not found. Give --rscript: an R with glmnet 5.")
            command = [self.rscript, Path(__file__).with_suffix(".R")]
            pipe = subprocess.PIPE
            self.process = subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True)
        print(folder, file=self.process.stdin, flush=True)
        if self.process.stdout.readline() != "done\n":
            raise SystemExit("glmnet failed: see R's message above.")
