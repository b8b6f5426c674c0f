"""The whole fit: expand the likelihood, sample, and repeat until the answer stands still."""

from collections.abc import Callable
from typing import NamedTuple

from scipy import sparse

from netpen.sampling.groups import Group, find_groups
from netpen.sampling.left_out import leave_out, likeness_within
from netpen.sampling.prior import default_prior
from netpen.sampling.problem import LocalProblem, Problem
from netpen.sampling.sampler import Sampler
from netpen.typing import Floats

PILOT_SWEEPS, LEAST_SWEEPS = 50, 400
_MOST_EXPANSIONS = 15
_LARGEST_FIT_ERROR = 0.1


class Effort(NamedTuple):
    max_sweeps: int  # a chain, warming up included
    max_error: float  # the Monte Carlo standard error of a probability at which to stop
    seed: int
    n_jobs: int | None = 1


class Posterior(NamedTuple):
    coef: Floats  # p: the mean, for the standardized genes
    optimism: Floats  # n: how far each sample's own outcome has moved its score
    probabilities: Floats  # p
    hub_probabilities: Floats  # p
    errors: Floats  # p: Monte Carlo standard errors of `probabilities`
    any_effect_probability: float  # that some gene has an effect of its own
    network_probability: float
    network_error: float
    groups: list[Group]
    log_evidence: float  # for a diffuse signal, against none
    sweeps: int  # a chain
    has_converged: bool


def sample_posterior(
    problem: Problem,
    adjacency: sparse.csr_array,
    effort: Effort,
    advance: Callable[[int], None],
) -> Posterior:
    """`adjacency` (p x p) holds signed weights. `advance` hears of each batch of sweeps."""
    genes = problem.genes
    prior = default_prior(len(genes.shrink), adjacency.nnz > 0, problem.effect_scale)
    local = LocalProblem(problem, prior)
    log_evidence = local.log_evidence_of_background()
    likeness = likeness_within(problem.subjects, genes.values)
    sampler = Sampler(prior, adjacency, effort.seed, effort.n_jobs)
    sampler.restart(local.data)

    spent, expansions, is_warm, batch = 0, 0, False, PILOT_SWEEPS
    while True:
        sampler.replan()
        made = sampler.advance(batch)
        spent += made
        advance(made)
        coef = local.coefficients(sampler.effects + sampler.background_effects(genes.slab_unit))
        mean = local.score(coef)
        left_out = leave_out(local.expansion, likeness, mean, sampler.uncertainty)
        point = local.next_point(mean, left_out)
        is_settled = local.holds_at(point, sampler.uncertainty)
        has_converged = is_warm and is_settled and _agree(sampler, effort.max_error)
        left = effort.max_sweeps - spent
        if has_converged or left <= 0:
            break
        # Draws are dropped only while there is time to replace them.
        if not is_settled and expansions < _MOST_EXPANSIONS and left > spent / 2:
            expansions += 1
            local = local.moved_toward(point)
            sampler.restart(local.data)
        elif not is_warm or spent - made < effort.max_sweeps / 4 <= spent < left:
            # Chains that are slow to agree were probably slow to warm up too.
            is_warm = True
            sampler.restart(local.data)
        batch = min(max(LEAST_SWEEPS, sampler.sweeps // 2) if is_warm else PILOT_SWEEPS, left)

    draws = sampler.draws
    return Posterior(
        coef=coef * genes.shrink,
        optimism=left_out.optimism,
        probabilities=sampler.probabilities,
        hub_probabilities=sampler.hub_probabilities,
        errors=sampler.gene_errors,
        any_effect_probability=sum(len(draw) > 0 for draw in draws) / len(draws),
        network_probability=sampler.network_probability if adjacency.nnz else 0.5,
        network_error=sampler.network_error,
        groups=find_groups(genes.values, sampler.probabilities, draws),
        log_evidence=log_evidence,
        sweeps=spent,
        has_converged=has_converged,
    )


def _agree(sampler: Sampler, max_error: float) -> bool:
    worst = max(sampler.gene_errors.max(), sampler.network_error)
    return bool(worst <= max_error and sampler.fit_error <= _LARGEST_FIT_ERROR)
