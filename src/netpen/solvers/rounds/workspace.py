"""The memory that the kernels work in. They make no arrays, and pause when they need more."""

from typing import NamedTuple

import numpy as np

from netpen.compiled import aligned_rows, record, subroutine
from netpen.families.arrays import empty_derivatives
from netpen.solvers.newton.cholesky import empty_factor
from netpen.solvers.newton.hessian import Gram, Links
from netpen.solvers.newton.linear_system import empty_system
from netpen.solvers.newton.minimize import NewtonSpace, empty_newton_space
from netpen.solvers.norms.budgets import Queue, empty_queue
from netpen.solvers.norms.envelope import Multipliers, empty_multipliers
from netpen.solvers.problem import Norms
from netpen.solvers.rounds.state import Problem, State
from netpen.solvers.rounds.working_set import WorkingSet
from netpen.typing import Floats, Indices

MAX_GRAM_WIDTH = 3000
_MAX_COPIED = 8_000_000  # entries; past this, the columns of a sparse X stay sparse
_FIRST_ENTRIES = 4_000_000  # each move to a larger room costs a copy and fresh pages
_SPARE_LINKS = 500_000


class MemberRows(NamedTuple):
    """Room for the arrays of `Iterate`, `Restricted` and `Hessian` that have an entry a member."""

    coef: Floats
    loss_gradient: Floats
    penalty_gradient: Floats
    l1: Floats
    l1_factors: Floats
    ahead: Floats
    ridge: Floats
    variance: Floats
    curvature: Floats
    diagonal: Floats
    coupling_diagonal: Floats
    pull: Floats  # the gradient as the last certificate saw it


class Workspace(NamedTuple):
    """Room for a working set to grow into. Pages that are never written cost nothing."""

    columns: Floats  # empty if they stay sparse
    by_member: MemberRows
    along: Floats  # n
    curved: Floats  # n
    newton: NewtonSpace
    links: Links
    norms: Norms
    sources: Indices  # each of those terms' number in the whole penalty
    term_vectors: Floats
    multipliers: Multipliers
    queue: Queue
    most_degrees: int  # the sum of the members' degrees that there is room for


@subroutine
def has_room(space: Workspace, working: WorkingSet) -> bool:
    counts = working.counts
    return counts.count < len(space.links.starts) and counts.degrees <= space.most_degrees


@subroutine
def would_gain_by_gram(space: Workspace, width: int, conjugate_steps: int) -> bool:
    """Whether products with the columns have proved slower than forming their Gram matrix."""
    if len(space.newton.gram.matrix) or not len(space.columns) or width >= MAX_GRAM_WIDTH:
        return False
    return conjugate_steps > 300 + width * width / (4 * len(space.along))


def make_workspace(
    old: Workspace | None, problem: Problem, state: State, is_ill_conditioned: bool
) -> Workspace:
    """Room for the working set and more, with what can be kept of the old.

    Once the set outgrows n, products with its columns cost less than a Gram matrix, unless
    conjugate gradients have proved slow.
    """
    working, row_count, is_sparse = state.working, len(state.eta), len(problem.scaled.starts) > 0
    size, (_, quadratic, norms) = int(working.counts.count), problem.penalty
    least = 0 if is_sparse else _FIRST_ENTRIES // row_count
    room = min(max(2 * size + 168, least), len(working.members))
    is_dense = not is_sparse or size * row_count <= _MAX_COPIED
    if is_sparse and is_dense:
        room = min(room, _MAX_COPIED // row_count)
    usual = min(int(1.3 * row_count) + 200, MAX_GRAM_WIDTH)
    widest = MAX_GRAM_WIDTH if is_ill_conditioned else usual
    has_gram = is_dense and size <= widest
    room = min(room, widest) if has_gram else room

    columns = np.empty((room * is_dense, row_count))
    loaded = working.counts.loaded
    # Reading many columns again is better than holding two copies.
    if old is None or not is_dense or loaded * row_count > _MAX_COPIED:
        working.counts.loaded = 0
    else:
        columns[:loaded] = old.columns[:loaded]
    gram = _make_gram(old.newton.gram if old else None, problem, room * has_gram)
    system = empty_system(empty_factor(room * has_gram), working.position, room)

    most_degrees = 2 * int(working.counts.degrees) + _SPARE_LINKS
    links, entries = (min(most_degrees, len(each)) for each in (quadratic.columns, norms.genes))
    largest_term = len(old.queue.projection.point) if old else np.diff(norms.starts).max(initial=2)
    multipliers, terms = empty_multipliers(entries, room, largest_term), entries // 2 + 1
    return Workspace(
        columns=columns,
        by_member=MemberRows(*aligned_rows(len(MemberRows._fields), room)),
        along=np.empty(row_count),
        curved=np.empty(row_count),
        newton=empty_newton_space(gram, system, row_count),
        links=Links(np.empty(room + 1, np.uint32), np.empty(links, np.uint32), np.empty(links)),
        norms=Norms(
            starts=np.empty(terms, np.uint32),
            genes=np.empty(entries, np.uint32),
            scales=np.empty(entries),
            weights=np.empty(terms),
            radii=np.empty(terms),
            dual_order=norms.dual_order,
        ),
        sources=np.empty(terms, np.int64),
        term_vectors=np.empty(entries),
        multipliers=multipliers,
        queue=empty_queue(len(working.members), multipliers.projection),
        most_degrees=most_degrees,
    )


def _make_gram(old: Gram | None, problem: Problem, side: int) -> Gram:
    row_count = len(problem.loss.weight)
    height = min(max(2_000_000 // row_count, 4), 128) if side else 0
    at = old.at if old else empty_derivatives(problem.loss)
    bands = np.empty((height, row_count)), np.empty(height * side)
    gram = Gram(aligned_rows(side, side), record("filled"), at, *bands)
    if old and side:
        filled = gram.counts.filled = old.counts.filled
        gram.matrix[:filled, :filled] = old.matrix[:filled, :filled]
    return gram
