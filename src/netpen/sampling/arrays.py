"""What the kernels know of the model. p is the number of genes, and r of rotated rows."""

from typing import NamedTuple

from netpen.compiled import Record
from netpen.typing import Array, Floats, Indices

# A gene's kind. A hub has a large effect, and also raises its neighbours' chance of a small one.
# Each kind of effect has two codes: this one for a positive effect, and the next for a negative.
# Kernels pass these on as `signed(SMALL)`: a bare constant would compile a copy of the callee.
NONE, SMALL, LARGE, HUB, KINDS = 0, 1, 3, 5, 7


class Rotated(NamedTuple):
    """outcome = genes' effects + noise, where the background only widens each row's noise."""

    genes: Array  # p x r, float32
    outcome: Array  # r, float32
    weights: Array  # a background x r, float32: 1 / (1 + background * the row's eigenvalue)
    log_weight: Floats  # a background: the sum of its log weights
    leftover: float  # the outcome's sum of squares outside these rows
    noise_rows: int  # the degrees of freedom from which the noise is learnt; 0 if its variance is 1


class Grid(NamedTuple):
    """A discrete prior."""

    values: Floats
    log_prior: Floats


class Prior(NamedTuple):
    background: Grid  # the variance of the diffuse part of the score, over the noise's
    small_size: Grid  # the typical small effect
    large_size: Grid  # the typical large effect, which is no less
    small_rate: Grid  # -log of the chance that a gene next to no hub has no small effect
    large_odds: Floats  # p: the log odds of a large effect, by how many other genes have one
    reach: Grid  # how many neighbours a hub recruits; the first is 0
    hub_share: Grid  # of the genes with a large effect
    agreement: Grid  # the chance that a recruit has its hub's sign, less that of the other sign
    small_spread: float  # an effect's standard deviation about plus or minus its size, over that
    large_spread: float
    noise_shape: float  # of the gamma prior on the precision of the noise
    noise_rate: float


class Links(NamedTuple):
    """A hub k spares its neighbour by edge e with chance exp(-pull[reach, k] * |strength[e]|)."""

    starts: Indices  # p + 1
    neighbors: Array  # an edge in each direction
    strength: Array  # the same: its signed weight over the mean one at the gene that it leaves
    pull: Floats  # a reach x p


class Plan(NamedTuple):
    """Where a chain spends its effort. This changes how fast it mixes, not what it samples."""

    visit_rate: Floats  # p: -log of the chance that a sweep skips a gene with no effect
    hub_choice: Floats  # p: the cumulative chance that a module move picks each gene
    rivals: Indices  # pairs x 2: correlated genes, which may trade places


class State(NamedTuple):
    kind: Array  # p, int8
    effect: Floats  # p
    pull: Floats  # p: the sum of the pulls of the hubs next to each gene
    lean: Floats  # p: the same, each with the sign of its hub times that of its edge
    residual: Array  # r, float32
    odds: Floats  # a kind: scratch
    listed: Indices  # p: scratch for a list of genes
    saved: Floats  # scratch, for their effects or for a grid
    saved_kind: Array  # p, int8: scratch, for their kinds
    at: Record  # the position on each grid of `Prior`; the `large_count`; the noise's `precision`


class Totals(NamedTuple):
    """Sums over sweeps."""

    visits: Floats  # p: each weighted by one over its chance
    chance: Floats  # p: of an effect, given the other genes, weighted likewise
    hub_chance: Floats  # p
    effect: Floats  # p
    dual: Floats  # r: the background's coefficients are `genes` times this
    misfit: Floats  # r: the outcome less the whole fit
    sums: Record  # sweeps; linked, those with a reach above 0; uncertainty, of |misfit|^2
