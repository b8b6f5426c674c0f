"""The model's prior. Effects are per standard deviation: log hazards, log odds, or SDs of y."""

import numpy as np
from scipy import sparse
from scipy.special import logsumexp

from netpen.sampling.arrays import Grid, Links, Prior
from netpen.typing import Floats

# Each is a median, and a standard deviation of the logarithm.
BACKGROUND = (0.5, 2.0)
SMALL_SIZE, LARGE_SIZE = (0.2, 0.7), (0.5, 0.8)
SMALL_COUNT, LARGE_COUNT = (2.0, 1.5), (1.0, 1.5)
REACH = (7.0, 0.6)
# Most real signals are diffuse, so each kind of effect is likelier than not to be all but absent.
ABSENT_CHANCE, ABSENT_COUNT = 0.95, 0.005
# Less so among few genes, which someone picked for a reason: among this many, the odds are even.
SHORT_PANEL = 100
NO_BACKGROUND = 0.02
SMALL_SPREAD, LARGE_SPREAD = 0.4, 0.6
# However few neighbours a hub has, none is sure to be recruited.
MOST_RECRUITED = 0.85


def default_prior(gene_count: int, has_edges: bool, scale: float = 1.0) -> Prior:
    """`scale` multiplies every effect."""
    sizes, backgrounds = np.geomspace(0.06, 8, 28), np.geomspace(0.004, 400, 30)
    reaches = _log_normal(np.array([1.0, 2, 4, 6, 8, 10, 14, 20]), *REACH)
    large_rate = _rates(np.geomspace(0.05, 50, 12), gene_count, *LARGE_COUNT)
    return Prior(
        background=_with_zero(_log_normal(backgrounds, *BACKGROUND, scale**2), NO_BACKGROUND),
        small_size=_log_normal(sizes, *SMALL_SIZE, scale),
        large_size=_log_normal(sizes, *LARGE_SIZE, scale),
        small_rate=_rates(np.geomspace(0.1, 300, 14), gene_count, *SMALL_COUNT),
        large_odds=odds_by_count(large_rate, gene_count),
        reach=_with_zero(reaches, 0.5) if has_edges else Grid(np.zeros(1), np.zeros(1)),
        hub_share=Grid(np.array([0.15, 0.5, 0.9]), np.log([0.15, 0.3, 0.55])),
        agreement=Grid(np.array([0, 0.5, 0.9]), np.log([0.4, 0.3, 0.3])),
        small_spread=SMALL_SPREAD,
        large_spread=LARGE_SPREAD,
        noise_shape=0.5,
        noise_rate=0.005,
    )


def _log_normal(values: Floats, median: float, log_deviation: float, scale: float = 1.0) -> Grid:
    weights = np.exp(-0.5 * (np.log(values / median) / log_deviation) ** 2)
    return Grid(scale * values, np.log(weights / weights.sum()))


def _rates(counts: Floats, gene_count: int, median: float, log_deviation: float) -> Grid:
    """From the numbers of genes expected. Even among a handful, most are expected to have none."""
    among = max(gene_count, 20)
    grid = _log_normal(counts[counts <= among / 2] / among, median / among, log_deviation)
    absent = min(among / (among + SHORT_PANEL), ABSENT_CHANCE)
    return _with_zero(grid, absent, ABSENT_COUNT / among)


def _with_zero(grid: Grid, chance: float, zero: float = 0.0) -> Grid:
    log_prior = np.append(np.log(chance), grid.log_prior + np.log1p(-chance))
    return Grid(np.append(zero, grid.values), log_prior)


def odds_by_count(chance: Grid, gene_count: int) -> Floats:
    """The log odds of one more gene, given each number of others, with their chance averaged out.

    A chain that drew the chance would seldom leave its lowest value, whatever the evidence.
    """
    counts = np.arange(gene_count + 1)[:, None]
    each = counts * np.log(chance.values) + (gene_count - counts) * np.log1p(-chance.values)
    return np.diff(logsumexp(each + chance.log_prior, axis=1))


def link(adjacency: sparse.csr_array, reaches: Floats) -> Links:
    """A hub recruits each neighbour with a chance of about reach / degree, more by a heavy edge."""
    degrees = np.diff(adjacency.indptr)
    mean_weight = abs(adjacency).sum(axis=1) / np.maximum(degrees, 1)
    strength = adjacency.data / np.repeat(mean_weight, degrees)
    recruited = np.minimum(reaches[:, None] / np.maximum(degrees, 1), MOST_RECRUITED)
    return Links(
        adjacency.indptr.astype(np.int64),
        adjacency.indices.astype(np.uint32),
        strength.astype(np.float32),
        -np.log1p(-recruited) * (degrees > 0),
    )
