"""Scoring candidate penalties along their paths, on the same folds."""

from __future__ import annotations

import warnings
from collections.abc import Generator, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from netpen.errors import ConvergenceError, InputError
from netpen.fitting.fitter import Fit, Fitter
from netpen.fitting.training import Training
from netpen.parallel import take_turns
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
_TURNS, _ENTRIES_A_TURN = 10, 150_000  # a path on a smaller X is too quick to share out


class _FoldPath:
    """One candidate on one fold, as far down the path as it has got."""

    def __init__(self, scorer: FoldScorer, candidate: Candidate, starts_empty: bool) -> None:
        self.scorer, self.candidate = scorer, candidate
        self.fitter = Fitter(scorer.training, candidate.penalty)
        self.parts: list[FoldScores] = []
        self._starts_empty = starts_empty and candidate.penalty.l1_ratio > 0

    def advance(self, alphas: Floats) -> Iterator[None]:
        """Fit and score at these alphas, yielding where another fold may take a turn."""
        training, relax = self.scorer.training, self.candidate.relax
        batch = max(1, _SCORED_AT_ONCE // ((1 + len(relax)) * len(self.scorer.rows)))
        turns = min(_TURNS, 1 + len(training.rows) * training.design.n_columns // _ENTRIES_A_TURN)
        for scored_together in _chunks(alphas, batch):
            fits: list[Fit] = []
            for turn in _chunks(scored_together, max(5, len(alphas) // turns)):
                found = self.fitter.fit_each(turn)
                if self._starts_empty:
                    # The whole data select nothing here, so the fold's genes must not get credit.
                    found[0], self._starts_empty = self.fitter.empty_fit(), False
                for fit in found:
                    fits += [fit, *self.fitter.relaxed(fit, relax)]
                yield
            self.parts.append(self.scorer.score(fits))
        self.fitter.release()


def _chunks(alphas: Floats, size: int) -> list[Floats]:
    return [alphas[first : first + size] for first in range(0, len(alphas), size)]


@dataclass
class Search:
    whole: Training
    splits: list[Split]
    candidates: list[Candidate]
    criterion: str
    n_jobs: int | None
    progress: bool
    starts_empty: bool  # whether each grid starts at alpha_max

    def run(self, grids: list[Floats], *, may_stop: bool) -> list[Curve]:
        """Score each candidate on its grid of falling alphas."""
        pilot_count = min(len(self.splits), _PILOT_FOLDS) if may_stop else 0
        total = len(self.splits) * sum(map(len, grids))
        with progress_bar("Cross-validating" if self.progress else None, total) as self._advance:
            scores: list[list[FoldScores]] = []
            if pilot_count:
                grids, scores = self._run_pilots(self.splits[:pilot_count], grids)
            scores += take_turns(
                partial(self._run_fold, grids), self.splits[pilot_count:], self.n_jobs
            )
        return [
            self._curve(candidate, grid, [fold[number] for fold in scores])
            for number, (candidate, grid) in enumerate(zip(self.candidates, grids, strict=True))
        ]

    def _start_fold(self, split: Split) -> list[_FoldPath]:
        try:
            training = Training(self.whole.inputs, split.train)
        except InputError as error:
            raise InputError(f"In a training fold: {error} Use fewer or balanced folds.") from None
        scorer = FoldScorer(training, split, self.criterion)
        return [_FoldPath(scorer, candidate, self.starts_empty) for candidate in self.candidates]

    def _run_fold(
        self, grids: list[Floats], split: Split
    ) -> Generator[None, None, list[FoldScores]]:
        paths = self._start_fold(split)
        for path, grid in zip(paths, grids, strict=True):
            yield from path.advance(grid)
            self._advance(len(grid))
        return [FoldScores.joined(path.parts) for path in paths]

    def _run_stage(
        self, task: tuple[_FoldPath, Floats]
    ) -> Generator[None, None, ConvergenceError | None]:
        path, alphas = task
        try:
            yield from path.advance(alphas)
        except ConvergenceError as error:
            return error
        self._advance(len(alphas))
        return None

    def _run_pilots(
        self, splits: list[Split], grids: list[Floats]
    ) -> tuple[list[Floats], list[list[FoldScores]]]:
        """The grids, as far as each candidate went, and the folds' scores on them."""
        folds: list[list[_FoldPath]] = take_turns(self._start_fold, splits, self.n_jobs)
        length, kept = len(grids[0]), [grid[:0] for grid in grids]
        scores: list[list[FoldScores]] = [[] for _ in grids]
        running, done = list(range(len(grids))), 0
        rules = (_PATIENT, _DECISIVE) if len(splits) > 2 else (_PATIENT,)
        stage = max(1, round(length * _STAGE))
        grids = [np.append(grid, grid[1:] * grid[-1] / grid[0]) for grid in grids]
        while running and done < len(grids[0]):
            end = done + (stage if done else max(1, round(length * _FIRST_STAGE)))
            end = min(end, length) if done < length else end
            tasks = [(fold[k], grids[k][done:end]) for k in running for fold in folds]
            errors = np.reshape(take_turns(self._run_stage, tasks, self.n_jobs), (len(running), -1))
            for k, failures in zip(list(running), errors, strict=True):
                failure = next(filter(None, failures), None)
                if failure and not done:
                    raise failure
                if failure:
                    warnings.warn(f"Weaker penalties were not tried. {failure}", stacklevel=2)
                else:
                    kept[k] = grids[k][:end]
                    scores[k] = [FoldScores.joined(fold[k].parts) for fold in folds]
                curve = self._curve(self.candidates[k], kept[k], scores[k])
                if (
                    failure
                    or any(curve.has_turned(max(2, round(length * s)), e) for s, e in rules)
                    or (end >= length and not curve.is_still_gaining(stage))
                    or all(fold[k].fitter.is_saturated for fold in folds)
                ):
                    running.remove(k)
                    self._advance(max(0, length - len(kept[k])) * len(self.splits))
            done = end
        return kept, [list(fold) for fold in zip(*scores, strict=True)]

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
