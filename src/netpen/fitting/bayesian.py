"""The Bayesian model on one set of training rows: from `Training` to arrays, and back."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from netpen.errors import InputError
from netpen.families.base import Family
from netpen.families.newton import fit_small
from netpen.fitting.fitter import Fit, on_callers_scale
from netpen.fitting.training import Training
from netpen.sampling.genes import scale_genes
from netpen.sampling.posterior import Effort, Posterior, sample_posterior
from netpen.sampling.problem import Problem
from netpen.solvers.solver import Solution
from netpen.typing import Array, Floats, Indices

# The work grows with the cube of the smaller side of X, and the memory with its square.
MOST_ON_SMALLER_SIDE = 10_000
MOST_COVARIATES = 1_000
# The calibration slope has a normal prior about 1, which decides it where the signal is weak.
_SLOPE_SPREAD, _LEAST_SLOPE = 0.3, 0.25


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
    repeats = _repeats(training.family, subjects)
    # A subject's two classes, such as tumour and normal, are a contrast and no repetition.
    voters = repeats if training.family.classes is not None else subjects
    family, samples = _one_vote_each(training.family, voters)
    covariates = _covariates(training)
    scaled = scale_genes(
        lambda band: training.columns(genes[band]), len(family), training.design.deviation[genes]
    )
    _average_repeats(scaled.values, repeats, family.weight)
    null_score = fit_small(family, covariates).eta - family.offset
    problem = Problem(family, subjects, samples, scaled, covariates, null_score)
    posterior = sample_posterior(problem, _adjacency(training, genes), effort, advance)

    mean = posterior.coef * training.design.inverse_scale[genes]
    gene_score = training.design.centered_times(mean[None], genes, training.rows)[0]
    slope, free = _calibrate(problem, gene_score - posterior.optimism)
    posterior = posterior._replace(coef=slope * posterior.coef, optimism=slope * posterior.optimism)
    columns, values = np.append(genes, null.free), np.append(posterior.coef, free)
    order = np.argsort(columns)
    solution = Solution(columns[order], values[order], np.nan, np.nan)
    return on_callers_scale(solution, training), posterior


def _calibrate(problem: Problem, left_out_score: Floats) -> tuple[float, Floats]:
    """The slope of the genes' score and the covariates' coefficients, by the exact likelihood.

    Each sample is scored as a new one would be. What the score leaves unknown then flattens the
    hazard or the odds, as it will in use. A mean is not flattened, so a linear slope stays 1.
    """
    family, covariates, slope = problem.family, problem.covariates, 1.0
    if not family.has_dispersion:
        ridge = np.append(1 / (problem.samples * _SLOPE_SPREAD**2), np.zeros(covariates.shape[1]))
        columns = np.column_stack([left_out_score, covariates])
        change = fit_small(family.shifted(left_out_score), columns, ridge).coef[0]
        slope = max(1 + change, _LEAST_SLOPE)
    return slope, fit_small(family.shifted(slope * left_out_score), covariates).coef


def _repeats(family: Family, subjects: Indices) -> Indices:
    """One integer a row, shared by those of a subject's rows that have the same outcome."""
    table = family.outcome_table().assign(subject=subjects)
    return table.groupby(list(table), sort=False).ngroup().to_numpy()


def _average_repeats(values: Array, repeats: Indices, weight: Floats) -> None:
    """Give the repeats of an outcome their mean genes, in place.

    How they differ would otherwise pass for proof that the genes do not move the outcome.
    """
    rows = np.flatnonzero(np.bincount(repeats)[repeats] > 1)
    own = repeats[rows]
    shares = (weight[rows] / np.bincount(repeats, weight)[own]).astype(values.dtype)
    means = sparse.csr_array((shares, (own, rows)), shape=(len(repeats),) * 2)
    values[rows] = means[own] @ values


def _one_vote_each(family: Family, subjects: Indices) -> tuple[Family, float]:
    """The family with a subject's rows sharing one weight, and the effective number of subjects."""
    weight = family.weight / np.bincount(subjects)[subjects]
    each = np.bincount(subjects, weight)
    return family.reweighted(weight), float(each.sum() ** 2 / (each @ each))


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
