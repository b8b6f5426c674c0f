"""The outcome, genes and covariates, and the least-squares problem that they make near a score."""

from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp

from netpen.families.base import Family
from netpen.families.likelihood import mean_loss
from netpen.sampling.arrays import Prior
from netpen.sampling.expansion import Expansion
from netpen.sampling.genes import Genes
from netpen.sampling.left_out import LeftOut
from netpen.sampling.rotation import rotate
from netpen.typing import Floats, Indices

_STEPS = np.append(0.6 ** np.arange(8), 0.0)
# An expansion stands once the squared distance to the mean is this share of the posterior's own.
_SETTLED, _SETTLED_DOUBT = 0.1, 0.15
# A logistic curve is a normal one of this variance, which the doubt is a part of.
_MOST_DOUBT = 2.9


class Problem(NamedTuple):
    family: Family
    subjects: Indices  # n
    samples: float  # how many independent samples the rows are worth
    genes: Genes
    covariates: Floats  # n x k, with the intercept if there is one. Their prior is flat
    null_score: Floats  # n: their fit without any gene, offset left out

    @property
    def is_log_odds(self) -> bool:
        return self.family.predicts_probability and not self.family.has_times

    @property
    def effect_scale(self) -> float:
        """The prior's effects, over those on a log hazard.

        The noise behind a log odds is wider. A linear outcome's unit holds its signal too.
        """
        return 0.5 if self.family.has_dispersion else 2.0 if self.is_log_odds else 1.0


class Point(NamedTuple):
    """Where a likelihood is expanded, and how it was reached."""

    score: Floats
    doubt: float  # as for `Expansion`
    move: Floats  # the last full step
    pace: float  # the share of a full step that is taken


class LocalProblem:
    """The problem with its likelihood expanded at a point. For a linear outcome that is exact."""

    def __init__(self, problem: Problem, prior: Prior, point: Point | None = None) -> None:
        self.problem, self.prior, family = problem, prior, problem.family
        self.point = point = point or Point(problem.null_score, 0.0, np.zeros(len(family)), 1.0)
        self.expansion = expansion = Expansion(family, point.score, problem.samples, point.doubt)
        self.is_exact = family.has_dispersion
        # A linear outcome is put in units of what the covariates leave of it.
        left = np.sqrt(expansion.residual @ expansion.residual / problem.samples)
        self.unit = float(left) if self.is_exact and left > 0 else 1.0
        self._covariates = expansion.whiten(problem.covariates)
        self._outcome = expansion.residual + self._whiten(point.score)
        self.data = rotate(
            expansion.whiten(problem.genes.values),
            self._covariates,
            self._outcome / self.unit,
            problem.genes.slab_unit,
            prior.background.values,
            round(problem.samples) if self.is_exact else 0,
        )

    def next_point(self, mean: Floats, left_out: LeftOut) -> Point:
        """Where to expand, for a posterior with this mean.

        A class that the fit has already explained seems to say little, so at the mean the signal
        would be underrated. Each is judged by what the others predict, as in expectation
        propagation.
        """
        score, doubt, here = mean, 0.0, self.point
        if self.problem.is_log_odds:
            score, doubt = mean - left_out.optimism, min(left_out.variance, _MOST_DOUBT)
        move = score - here.score
        # Where a few genes and the background each explain the outcome, full steps see-saw.
        pace = here.pace / 2 if self._whiten(move) @ self._whiten(here.move) < 0 else here.pace
        return Point(here.score + pace * move, here.doubt + pace * (doubt - here.doubt), move, pace)

    def holds_at(self, point: Point, degrees_of_freedom: float) -> bool:
        """Whether to keep this expansion in place of that, for a posterior of this much spread."""
        distance = np.sum(self._whiten(point.score - self.point.score) ** 2)
        is_near = distance <= _SETTLED * degrees_of_freedom + 1
        is_as_sure = abs(point.doubt - self.point.doubt) <= _SETTLED_DOUBT
        return self.is_exact or bool(is_near and is_as_sure)

    def moved_toward(self, point: Point) -> LocalProblem:
        trusted = point._replace(score=self._trusted(point.score))
        return LocalProblem(self.problem, self.prior, trusted)

    def _whiten(self, score: Floats) -> Floats:
        return self.expansion.whiten(score[:, None])[:, 0]

    def coefficients(self, effects: Floats) -> Floats:
        """The sampler's effects, as coefficients of the genes' `values`."""
        return self.unit * self.problem.genes.slab_unit * effects

    def score(self, coef: Floats) -> Floats:
        """The score of these genes, with the covariates' best fit beside them."""
        genes = (self.problem.genes.values @ coef.astype(np.float32)).astype(np.float64)
        free = np.linalg.lstsq(self._covariates, self._outcome - self._whiten(genes))[0]
        return genes + self.problem.covariates @ free

    def _trusted(self, score: Floats) -> Floats:
        """The furthest point on the way to `score` at which the expansion still roughly holds."""
        start, family = self.expansion.score, self.problem.family
        points = start + _STEPS[:, None] * (score - start)
        loss = self.problem.samples * mean_loss(family, points + family.offset)
        move = self._whiten(score - start)
        bend = _STEPS**2 * (move @ move) / 2
        shortfall = _STEPS * (move @ self.expansion.residual) - bend - (loss[-1] - loss)
        return points[np.argmax(shortfall <= bend + 1)]

    def log_evidence_of_background(self) -> float:
        """The log Bayes factor of a background alone, against no effect of any gene."""
        data, prior = self.data, self.prior
        half = (data.weights @ data.outcome.astype(np.float64) ** 2 + data.leftover) / 2
        shape = prior.noise_shape + data.noise_rows / 2
        misfit = shape * np.log(prior.noise_rate + half) if data.noise_rows else half
        log_likelihood, log_prior = data.log_weight / 2 - misfit, prior.background.log_prior[1:]
        return float(
            logsumexp(log_likelihood[1:] + log_prior) - logsumexp(log_prior) - log_likelihood[0]
        )
