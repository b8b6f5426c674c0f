"""Scoring candidate penalties along their paths, on the same folds."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

import numpy as np

from netpen.errors import ConvergenceError, InputError
from netpen.fitting.fitter import Fitter, null_fit
from netpen.fitting.training import Training
from netpen.parallel import run_tasks
from netpen.progress import progress_bar
from netpen.tuning.candidates import Candidate
from netpen.tuning.curve import Curve
from netpen.tuning.folds import Split
from netpen.tuning.scoring import FoldScorer, FoldScores, fold_losses
from netpen.typing import Floats

# On a default grid, this many folds go down the path together and stop once the score has
# clearly turned: the weakest penalties cost the most time and almost never win.
_PILOT_FOLDS = 10
_FIRST_STAGE, _STAGE = 0.24, 0.06  # shares of the grid
# A share of the grid past the best alpha, and the standard errors by which the score must have
# worsened. Large studies turn sharply, and it is their late fits that take long.
_PATIENT, _DECISIVE = (0.2, 1.0), (0.08, 4.0)
_SCORED_AT_ONCE = 4_000_000  # linear predictor entries


class _FoldPath:
    """One candidate on one fold, as far down the path as it has got."""

    def __init__(self, scorer: FoldScorer, candidate: Candidate, starts_empty: bool) -> None:
        self.scorer, self.candidate = scorer, candidate
        self.parts: list[FoldScores] = []
        self._starts_empty = starts_empty and candidate.penalty.l1_ratio > 0

    @cached_property
    def fitter(self) -> Fitter:
        return Fitter(self.scorer.training, self.candidate.penalty)

    def advance(self, alphas: Floats) -> ConvergenceError | None:
        """Fit and score at these alphas. Returns what went wrong, if anything did."""
        relax = self.candidate.relax
        batch = max(1, _SCORED_AT_ONCE // ((1 + len(relax)) * len(self.scorer.rows)))
        try:
            for first in range(0, len(alphas), batch):
                found = self.fitter.fit_each(alphas[first : first + batch])
                if self._starts_empty:
                    # The whole data select nothing here, so the fold's genes must not get credit.
                    found[0], self._starts_empty = null_fit(self.scorer.training), False
                fits = [each for fit in found for each in (fit, *self.fitter.relaxed(fit, relax))]
                self.parts.append(self.scorer.score(fits))
        except ConvergenceError as error:
            return error
        self.fitter.release()
        return None

    def finish(self) -> None:
        """Free all but the scores."""
        vars(self).pop("fitter", None)


@dataclass
class Search:
    """Candidates are known by their number. One that cannot be fitted moves to `failures`."""

    whole: Training
    splits: list[Split]
    candidates: list[Candidate]
    criterion: str
    n_jobs: int | None
    progress: bool
    starts_empty: bool  # whether each grid starts at alpha_max
    failures: dict[int, ConvergenceError] = field(default_factory=dict)

    def run(self, grids: dict[int, Floats], *, may_stop: bool) -> dict[int, Curve]:
        """Score each candidate on its grid of falling alphas."""
        pilot_count = min(len(self.splits), _PILOT_FOLDS) if may_stop and grids else 0
        total = len(self.splits) * sum(map(len, grids.values()))
        with progress_bar("Cross-validating" if self.progress else None, total) as self._advance:
            scores: dict[int, list[FoldScores]] = {k: [] for k in grids}
            if pilot_count:
                grids, scores = self._run_pilots(self.splits[:pilot_count], grids)
            for fold in self._in_threads(partial(self._run_fold, grids), self.splits[pilot_count:]):
                for k, result in fold.items():
                    if isinstance(result, ConvergenceError):
                        self.failures.setdefault(k, result)
                    else:
                        scores[k].append(result)
        return {
            k: self._curve(self.candidates[k], grid, scores[k])
            for k, grid in grids.items()
            if k not in self.failures
        }

    def _in_threads[Result](
        self, function: Callable[[Any], Result], tasks: list[Any]
    ) -> list[Result]:
        return run_tasks(function, tasks, n_jobs=self.n_jobs, in_process=True)

    def _start_fold(self, split: Split) -> list[_FoldPath]:
        try:
            training = Training(self.whole.inputs, split.train)
        except InputError as error:
            raise InputError(f"In a training fold: {error} Use fewer or balanced folds.") from None
        scorer = FoldScorer(training, split, self.criterion)
        return [_FoldPath(scorer, candidate, self.starts_empty) for candidate in self.candidates]

    def _run_fold(
        self, grids: dict[int, Floats], split: Split
    ) -> dict[int, FoldScores | ConvergenceError]:
        paths = self._start_fold(split)
        return {
            k: self._run_stage((paths[k], grid)) or FoldScores.joined(paths[k].parts)
            for k, grid in grids.items()
        }

    def _run_stage(self, task: tuple[_FoldPath, Floats]) -> ConvergenceError | None:
        path, alphas = task
        failure = path.advance(alphas)
        self._advance(len(alphas))
        return failure

    def _run_pilots(
        self, splits: list[Split], grids: dict[int, Floats]
    ) -> tuple[dict[int, Floats], dict[int, list[FoldScores]]]:
        """The grids, as far as each candidate went, and the folds' scores on them."""
        folds = self._in_threads(self._start_fold, splits)
        length = max(map(len, grids.values()))
        stage = max(1, round(length * _STAGE))
        grids = {k: np.append(grid, grid[1:] * grid[-1] / grid[0]) for k, grid in grids.items()}
        kept: dict[int, Floats] = {}
        scores: dict[int, list[FoldScores]] = {}
        running, done = list(grids), 0
        while running and done < 2 * length - 1:
            end = done + (stage if done else max(1, round(length * _FIRST_STAGE)))
            end = min(end, length) if done < length else end
            tasks = [(fold[k], grids[k][done:end]) for k in running for fold in folds]
            errors = iter(self._in_threads(self._run_stage, tasks))
            for k in list(running):
                paths = [fold[k] for fold in folds]
                failure = next(filter(None, [next(errors) for _ in folds]), None)
                if failure and done:
                    warnings.warn(f"Weaker penalties were not tried. {failure}", stacklevel=2)
                elif failure:
                    self.failures[k] = failure
                else:
                    kept[k], scores[k] = grids[k][:end], [FoldScores.joined(x.parts) for x in paths]
                if failure or self._is_finished(paths, kept[k], scores[k], length, stage):
                    running.remove(k)
                    for path in paths:
                        path.finish()
                    self._advance(max(0, length - end) * len(self.splits))
            done = end
        return kept, scores

    def _is_finished(
        self,
        paths: list[_FoldPath],
        alphas: Floats,
        scores: list[FoldScores],
        length: int,
        stage: int,
    ) -> bool:
        curve = self._curve(paths[0].candidate, alphas, scores)
        rules = (_PATIENT, _DECISIVE) if len(paths) > 2 else (_PATIENT,)
        return (
            any(curve.has_turned(max(2, round(length * share)), errors) for share, errors in rules)
            or (len(alphas) >= length and not curve.is_still_gaining(stage))
            or all(path.fitter.is_saturated for path in paths)
        )

    def _curve(self, candidate: Candidate, alphas: Floats, scores: list[FoldScores]) -> Curve:
        family, splits = self.whole.inputs.family, self.splits[: len(scores)]
        shape = (len(scores), len(alphas), 1 + len(candidate.relax))
        return Curve(
            candidate,
            alphas,
            fold_losses(family, splits, scores, self.criterion).reshape(shape),
            np.reshape([fold.likelihood for fold in scores], shape),
            np.reshape([fold.size for fold in scores], shape),
            np.array([family.weight[split.test].sum() for split in splits]),
            family.total_weight,
        )
