"""The Bayesian model on one set of training rows: from `Training` to arrays, and back."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from netpen.errors import InputError
from netpen.families.newton import fit_small
from netpen.fitting.fitter import Fit, on_callers_scale
from netpen.fitting.subjects import average_repeats, discount, repeat_codes, unpair
from netpen.fitting.training import Training
from netpen.sampling.genes import scale_genes
from netpen.sampling.posterior import Effort, Posterior, sample_posterior
from netpen.sampling.problem import Problem
from netpen.solvers.solver import Solution
from netpen.typing import Array, Floats, Indices

# The work grows with the cube of the smaller side of X, and the memory with its square.
MOST_ON_SMALLER_SIDE = 10_000
MOST_COVARIATES = 1_000
# The calibration slope has a prior about 1, which decides it where the signal is weak.
_SLOPE_SPREAD, _LEAST_SLOPE = 0.3, 0.25
_MOST_SLOPE_STEPS, _SLOPE_TOLERANCE = 10, 0.02


def refusal(y: Array, gene_count: int, covariate_count: int) -> str | None:
    """Why the Bayesian model cannot take these data, if it cannot."""
    if "start" in (np.asarray(y).dtype.names or ()):
        return "The Bayesian model does not take start times."
    if min(len(y), gene_count) > MOST_ON_SMALLER_SIDE:
        return (
            f"The Bayesian model takes at most {MOST_ON_SMALLER_SIDE:,} samples or as many genes, "
            f"and there are {len(y):,} and {gene_count:,}."
        )
    if covariate_count > MOST_COVARIATES:
        return f"The Bayesian model takes at most {MOST_COVARIATES:,} unpenalized columns."
    return None


def fit_bayesian(
    training: Training,
    subjects: Indices,
    effort: Effort,
    advance: Callable[[int], None] = lambda sweeps: None,
) -> tuple[Fit, Posterior]:
    """The posterior's arrays have one entry for each of `training.null.penalized`.

    Its mean and optimism are returned as they are in the fit: calibrated for new samples.
    """
    null, genes = training.null, training.null.penalized
    if not len(genes):
        raise InputError("No gene varies between the samples, so there is nothing to learn.")
    family, covariates = training.family, _covariates(training)
    repeats = repeat_codes(family, subjects)
    scaled = scale_genes(
        lambda band: training.columns(genes[band]), len(family), training.design.deviation[genes]
    )
    average_repeats(scaled.values, repeats, family.weight)
    family, samples = discount(family, covariates, scaled.values, subjects, repeats)
    unpaired = 1.0 if family.classes is None else unpair(scaled.values, subjects, family.y > 0)
    null_score = fit_small(family, covariates).eta - family.offset
    problem = Problem(family, subjects, samples, scaled, covariates, null_score)
    posterior = sample_posterior(problem, _adjacency(training, genes), effort, advance)

    # Both the coefficients and a row's distance from its partner shrink by those factors.
    coef, optimism = unpaired * posterior.coef, np.mean(unpaired**2) * posterior.optimism
    mean = coef * training.design.inverse_scale[genes]
    gene_score = training.design.centered_times(mean[None], genes, training.rows)[0]
    slope, free = _calibrate(problem, gene_score - optimism)
    posterior = posterior._replace(coef=slope * coef, optimism=slope * optimism)
    columns, values = np.append(genes, null.free), np.append(posterior.coef, free)
    order = np.argsort(columns)
    solution = Solution(columns[order], values[order], np.nan, np.nan)
    return on_callers_scale(solution, training), posterior


def _calibrate(problem: Problem, left_out_score: Floats) -> tuple[float, Floats]:
    """The slope of the genes' score and the covariates' coefficients, by the exact likelihood.

    Each sample is scored as a new one would be. What the score leaves unknown then flattens the
    hazard or the odds, as it will in use. A mean is not flattened, so a linear slope stays 1.
    """
    family = problem.family
    slope = 1.0 if family.has_dispersion else _slope(problem, left_out_score)
    return slope, fit_small(family.shifted(slope * left_out_score), problem.covariates).coef


def _slope(problem: Problem, score: Floats) -> float:
    family, columns = problem.family.shifted(score), np.column_stack([score, problem.covariates])
    change, ridge = 0.0, np.zeros(columns.shape[1])
    for _ in range(_MOST_SLOPE_STEPS):
        # Widening the prior as the data pull away gives it the tails of Student's t.
        ridge[0] = 1 / (problem.samples * (_SLOPE_SPREAD**2 + change**2 / 3))
        before, change = change, float(fit_small(family, columns, ridge).coef[0])
        if abs(change - before) < _SLOPE_TOLERANCE:
            break
    return max(1 + change, _LEAST_SLOPE)


def _covariates(training: Training) -> Floats:
    """rows x the null fit's free columns, of which the intercept is the last."""
    free = training.null.free
    given = training.columns(free[free < training.design.n_columns])
    return np.column_stack([given.T, np.ones((len(training.rows), len(free) - len(given)))])


def _adjacency(training: Training, genes: Indices) -> sparse.csr_array:
    if training.network is None:
        return sparse.csr_array((len(genes), len(genes)))
    adjacency = training.network.signed_adjacency
    return adjacency if len(genes) == adjacency.shape[0] else adjacency[genes][:, genes]
