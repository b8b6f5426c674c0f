"""The chains against the posterior written out in full, and against their own prior."""

from itertools import product

import numpy as np
import pytest
from scipy import sparse, stats

from netpen.sampling.arrays import Grid, Prior
from netpen.sampling.prior import MOST_RECRUITED, odds_by_count
from netpen.sampling.rotation import rotate
from netpen.sampling.sampler import Sampler


def grid(values, chances):
    return Grid(np.array(values, float), np.log(chances))


def options(part):
    return list(zip(part.values, np.exp(part.log_prior), strict=True))


NONE, SMALL, LARGE, HUB = range(4)  # Here a kind times -1 is its negative effect.
LARGE_RATE = grid([0.05, 0.2], [0.5, 0.5])
PRIOR = Prior(
    background=grid([0, 0.6], [0.4, 0.6]),
    small_size=grid([0.3, 0.7], [0.5, 0.5]),
    large_size=grid([0.5, 1.2], [0.3, 0.7]),
    small_rate=grid([0.03, 0.2], [0.6, 0.4]),
    large_odds=None,
    reach=grid([0, 1, 2.5], [0.5, 0.2, 0.3]),
    hub_share=grid([0.3, 0.8], [0.4, 0.6]),
    agreement=grid([0, 0.9], [0.3, 0.7]),
    small_spread=0.5,
    large_spread=0.6,
    noise_shape=6.0,
    noise_rate=5.0,
)
SIZES = [
    (small, large, a * b)
    for (small, a), (large, b) in product(options(PRIOR.small_size), options(PRIOR.large_size))
    if small <= large
]


def chances_of_small(weights, hub_signs, reach, rate, agreement):
    """Of a positive small effect and of a negative one, for each gene that has no large one."""
    degrees = np.maximum((weights != 0).sum(axis=1), 1)
    relative = weights / np.maximum(abs(weights).sum(axis=1) / degrees, 1e-9)[:, None]
    pulls = -np.log(1 - np.minimum(reach / degrees, MOST_RECRUITED))[:, None] * relative
    pull, lone = abs(hub_signs) @ abs(pulls), 1 - np.exp(-rate)
    recruited = (1 - lone) * (1 - np.exp(-pull))
    positive = (1 + agreement * (hub_signs @ pulls) / np.maximum(pull, 1e-12)) / 2
    return lone / 2 + recruited * positive, lone / 2 + recruited * (1 - positive)


def prior_by_reach(kinds, weights):
    """`kinds` is configurations x genes, and the result configurations x reaches."""
    chances, signs = np.zeros((len(kinds), len(PRIOR.reach.values))), np.sign(kinds)
    grids = (PRIOR.small_rate, LARGE_RATE, PRIOR.hub_share, PRIOR.agreement)
    for ((rate, a), (large, b), (share, c), (agreement, d)), (index, (reach, e)) in product(
        product(*map(options, grids)), enumerate(options(PRIOR.reach))
    ):
        up, down = chances_of_small(weights, signs * (abs(kinds) == HUB), reach, rate, agreement)
        each = [(1 - large) * (1 - up - down), (1 - large) * np.where(signs > 0, up, down)]
        each += [large * (1 - share) / 2, large * share / 2]
        chances[:, index] += a * b * c * d * e * np.choose(abs(kinds), each).prod(axis=1)
    return chances


def likelihood_and_mean(kinds, X, y, slab_unit):
    """The density of y, and the mean of all effects times it, with dense normal formulas."""
    density, mean = 0.0, 0.0
    for (small, large, a), (background, b) in product(SIZES, options(PRIOR.background)):
        center = np.sign(kinds) * np.choose(np.abs(kinds), [0, small, large]) * slab_unit
        variance = background + (center * np.choose(np.abs(kinds), [0, 0.5, 0.6])) ** 2
        covariance, left = np.eye(len(y)) + (X * variance) @ X.T, y - X @ center
        each = a * b * stats.multivariate_normal(cov=covariance).pdf(left)
        density += each
        mean += each * (center + np.linalg.solve(covariance, left) @ X * variance)
    return density, mean


def run(X, y, weights, slab_unit, sweeps, *, seed=0, covariates=None, learns_noise=False):
    covariates = np.zeros((len(y), 0)) if covariates is None else covariates
    backgrounds, noise_samples = PRIOR.background.values, len(y) * learns_noise
    data = rotate(X.astype(np.float32), covariates, y, slab_unit, backgrounds, noise_samples)
    prior = PRIOR._replace(large_odds=odds_by_count(LARGE_RATE, len(weights)))
    sampler = Sampler(prior, sparse.csr_array(weights), seed)
    for count in (50, sweeps):
        sampler.restart(data)
        sampler.replan()
        # Rare visits and many rivals put the weight on the moves that are easy to get wrong.
        pairs = np.column_stack(np.triu_indices(len(weights), 1))[:6]
        sampler.plan = sampler.plan._replace(
            visit_rate=np.linspace(0.1, 0.6, len(weights)), rivals=np.ascontiguousarray(pairs)
        )
        sampler.advance(count)
    return sampler


@pytest.mark.parametrize("rows", [3, 12], ids=["wide", "tall"])
def test_the_chains_match_exact_enumeration(rows):
    rng = np.random.default_rng(rows)
    X = rng.normal(size=(rows, 4)) + rng.normal(size=(rows, 1))
    y = X @ [1.0, -0.5, 0.4, 0] + rng.normal(size=rows)
    weights = np.array([[0, -1, 2, 0.5], [-1, 0, 1, 0], [2, 1, 0, 0], [0.5, 0, 0, 0]])
    slab_unit = np.array([1, 0.8, 1.3, 1])

    fits = {k: likelihood_and_mean(k, X, y, slab_unit) for k in product(range(-2, 3), repeat=4)}
    kinds = np.array(list(product(range(-HUB, HUB + 1), repeat=4)))
    each = [fits[tuple(row)] for row in kinds.clip(-LARGE, LARGE)]
    density, weighted_mean = map(np.array, zip(*each, strict=True))
    prior = prior_by_reach(kinds, weights)
    assert prior.sum() == pytest.approx(1)
    by_reach, joint = density @ prior, density * prior.sum(axis=1)
    has_effect, is_hub = joint @ (kinds != NONE), joint @ (abs(kinds) == HUB)
    mean, total = prior.sum(axis=1) @ weighted_mean, joint.sum()

    sampler = run(X, y, weights, slab_unit, 25_000)
    coef = slab_unit * (sampler.effects + sampler.background_effects(slab_unit))
    assert sampler.probabilities == pytest.approx(has_effect / total, abs=0.01)
    assert sampler.hub_probabilities == pytest.approx(is_hub / total, abs=0.01)
    assert sampler.network_probability == pytest.approx(1 - by_reach[0] / total, abs=0.01)
    assert coef == pytest.approx(mean / total, abs=0.01)


def draw_truth(weights, rng):
    def pick(part):
        return rng.choice(part.values, p=np.exp(part.log_prior))

    count, chances = len(weights), np.array([chance for *_, chance in SIZES])
    small, large, _ = SIZES[rng.choice(len(SIZES), p=chances / chances.sum())]
    is_large, signs = rng.random(count) < pick(LARGE_RATE), rng.choice([-1, 1], count)
    is_hub, reach = is_large & (rng.random(count) < pick(PRIOR.hub_share)), pick(PRIOR.reach)
    rate, agreement, luck = pick(PRIOR.small_rate), pick(PRIOR.agreement), rng.random(count)
    up, down = chances_of_small(weights, signs * is_hub, reach, rate, agreement)
    kinds = np.where(is_large, LARGE, (luck < up + down) * SMALL)
    signs = np.where(is_large, signs, np.where(luck < up, 1, -1))
    humps = signs + np.choose(kinds, [0, 0.5, 0.6]) * rng.normal(size=count)
    return np.choose(kinds, [0, small, large]) * humps, reach, pick(PRIOR.background)


def test_probabilities_are_calibrated_on_draws_from_the_prior():
    """With the noise unknown, and covariates of any size."""
    rng, rows, count = np.random.default_rng(0), 25, 20
    upper = np.triu(rng.random((count, count)) < 0.2, 1) * rng.uniform(0.5, 2, (count, count))
    upper *= rng.choice([-1, 1], upper.shape)
    weights, genes, networks = upper + upper.T, [], []
    for seed in range(300):
        effects, reach, background = draw_truth(weights, rng)
        X = (rng.normal(size=(rows, count)) + 0.7 * rng.normal(size=(rows, 1))) / np.sqrt(count)
        covariates = np.column_stack([np.ones(rows), X[:, 0] + rng.normal(size=rows)])
        noise = rng.gamma(PRIOR.noise_shape, 1 / PRIOR.noise_rate) ** -0.5
        diffuse = X @ rng.normal(0, np.sqrt(background), count) + rng.normal(size=rows)
        y = np.sqrt(count) * X @ effects + noise * diffuse + covariates @ [10, -5]
        unit = np.full(count, np.sqrt(count))
        sampler = run(X, y, weights, unit, 150, seed=seed, covariates=covariates, learns_noise=True)
        genes.append([sampler.probabilities, effects != 0])
        networks.append([[sampler.network_probability], [reach > 0]])

    for results in (genes, networks):
        stated, truth = np.transpose(results, (1, 0, 2))
        for low, high in [(0, 0.2), (0.2, 0.5), (0.5, 0.8), (0.8, 1)]:
            # One sum a data set, since its genes are not independent.
            excess = ((truth - stated) * ((stated > low) & (stated <= high))).sum(axis=1)
            assert abs(excess.sum()) <= 3 * np.sqrt(excess @ excess)
    stated, truth = np.transpose(genes, (1, 0, 2))
    assert stated[truth == 1].mean() > 3 * stated[truth == 0].mean()
