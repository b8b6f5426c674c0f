"""What the rounds are given, and what they keep from one to the next."""

from typing import Any, NamedTuple

from netpen.compiled import Record, records
from netpen.families.arrays import Derivatives, Loss
from netpen.solvers.design.block import Lines, Scaled
from netpen.solvers.norms.duals import Duals
from netpen.solvers.problem import PenaltyArrays
from netpen.solvers.rounds.forecast import Trend
from netpen.solvers.rounds.screen import Screen
from netpen.solvers.rounds.working_set import WorkingSet
from netpen.typing import Floats

# A step starts from a forecast along the path, or from the current fit, or only checks that fit.
FOLLOW, SOLVE, CHECK = range(3)


class Problem(NamedTuple):
    loss: Loss
    penalty: PenaltyArrays
    lines: Lines
    scaled: Scaled
    screen: Screen
    variance: Floats  # a gene
    curvature: float  # the scale of the loss's Hessian for a column of unit variance
    mean_curvature: float  # the same for the average candidate


class Genes(NamedTuple):
    """What is known of each of the p columns."""

    coef: Floats
    loss_gradient: Floats
    error: Floats  # a bound on the error of that gradient; 0 for members
    gradient: Floats  # of the loss and the quadratic
    live_gradient: Floats  # the live terms' subgradient, for an L1 strength of 1
    live_cover: Floats  # the part of `Duals.cover` that those terms take up
    shortage: Floats


class State(NamedTuple):
    genes: Genes
    eta: Floats
    at: Derivatives  # of the loss, at eta
    working: WorkingSet
    duals: Duals
    trend: Trend
    progress: Record  # the `step` under way


def empty_steps(count: int) -> Any:
    """A record for each penalty strength to solve at.

    kkt is relative to `unit`, and Newton's method aims at `margin` times tol. `concavity` and `run`
    are a `Fade`. A futile round admits no gene, and `best` is the least kkt of those.
    """
    settings = "alpha l1 l2 unit tol margin concavity run least_loss"
    return records(count, "kind is_begun futile_rounds end", f"{settings} best kkt loss")
