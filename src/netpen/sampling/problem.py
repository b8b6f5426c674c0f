"""The outcome, genes and covariates, and the least-squares problem that they make near a score."""

from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp

from netpen.families.base import Family
from netpen.families.likelihood import mean_loss
from netpen.sampling.arrays import Prior
from netpen.sampling.expansion import Expansion
from netpen.sampling.genes import Genes
from netpen.sampling.rotation import rotate
from netpen.typing import Floats

_STEPS = np.append(0.6 ** np.arange(8), 0.0)
# An expansion stands once the squared distance to the mean is this share of the posterior's own.
_SETTLED, _SETTLED_WORTH = 0.1, 0.03
_FLATTENING = 0.346  # (16 sqrt(3) / (15 pi))^2, from matching the logistic curve to a normal one


class Problem(NamedTuple):
    family: Family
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
        return 0.5 if self.family.has_dispersion else 2**0.5 if self.is_log_odds else 1.0


class LocalProblem:
    """The problem with its likelihood expanded at `score`. For a linear outcome that is exact."""

    def __init__(self, problem: Problem, prior: Prior, score: Floats, samples: float) -> None:
        self.problem, self.prior, self._samples, family = problem, prior, samples, problem.family
        self.expansion = expansion = Expansion(family, score, samples)
        self.is_exact = family.has_dispersion
        # A linear outcome is put in units of what the covariates leave of it.
        left = np.sqrt(expansion.residual @ expansion.residual / problem.samples)
        self.unit = float(left) if self.is_exact and left > 0 else 1.0
        self._covariates = expansion.whiten(problem.covariates)
        self._outcome = expansion.residual + self._whiten(score)
        self.data = rotate(
            expansion.whiten(problem.genes.values),
            self._covariates,
            self._outcome / self.unit,
            problem.genes.slab_unit,
            prior.background.values,
            round(problem.samples) if self.is_exact else 0,
        )

    def holds_at(self, score: Floats, degrees_of_freedom: float) -> bool:
        """Whether to keep this expansion, for a posterior with this mean and this much spread."""
        distance = np.sum(self._whiten(score - self.expansion.score) ** 2)
        change = self._worth(degrees_of_freedom) / self._samples - 1
        is_near = distance <= _SETTLED * degrees_of_freedom + 1 and abs(change) <= _SETTLED_WORTH
        return self.is_exact or bool(is_near)

    def moved_toward(self, score: Floats, degrees_of_freedom: float) -> "LocalProblem":
        """The next expansion, nearer the posterior mean `score`."""
        point, samples = self._trusted(score), self._worth(degrees_of_freedom)
        return LocalProblem(self.problem, self.prior, point, samples)

    def _worth(self, degrees_of_freedom: float) -> float:
        """How many samples the likelihood counts for.

        Averaged over the posterior, a logistic curve is flatter. In terms of the flattened score,
        which is the one that predicts, that is the same as more samples.
        """
        if not self.problem.is_log_odds:
            return self.problem.samples
        variance = min(degrees_of_freedom / self.expansion.information, 4)
        return float(np.sqrt(1 + _FLATTENING * variance) * self.problem.samples)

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
        loss = self._samples * mean_loss(family, points + family.offset)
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
