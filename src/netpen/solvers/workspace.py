"""The memory that the kernels work in. They make no arrays, and pause when they need more."""

from typing import NamedTuple

import numpy as np

from netpen.compiled import aligned_rows, record
from netpen.families.arrays import Derivatives, Loss, empty_derivatives
from netpen.solvers import newton
from netpen.solvers.budgets import Queue, empty_queue
from netpen.solvers.cholesky import Factor, empty_factor
from netpen.solvers.envelope import Multipliers, empty_multipliers
from netpen.solvers.hessian import Gram
from netpen.solvers.problem import Norms, PenaltyArrays
from netpen.solvers.working_set import WorkingSet
from netpen.typing import Array, Floats, Indices

MEMBER_ROWS = 8
MAX_GRAM_WIDTH = 3000
_MAX_COPIED = 8_000_000  # entries; past this, the columns of a sparse X stay sparse


class Fixed(NamedTuple):
    """What does not grow with the working set. Pages that are never written cost nothing."""

    derivatives: Derivatives
    by_row: Floats  # 2 x n
    queue: Queue
    link_columns: Array
    link_values: Floats
    norms: Norms
    sources: Indices
    term_vectors: Floats
    multipliers: Multipliers


class Room(NamedTuple):
    """Space for a working set of up to len(link_starts) - 1 columns."""

    columns: Floats  # empty if they stay sparse
    gram: Gram
    factor: Factor
    link_starts: Array
    places: Indices  # 2 x room
    by_member: Floats  # MEMBER_ROWS x room
    scratch: Floats


def make_fixed(loss: Loss, penalty: PenaltyArrays) -> Fixed:
    norms, quadratic = penalty.norms, penalty.quadratic
    return Fixed(
        empty_derivatives(loss),
        np.empty((2, len(loss.weight))),
        empty_queue(len(penalty.l1)),
        np.empty(len(quadratic.columns), np.uint32),
        np.empty(len(quadratic.columns)),
        Norms._make([*map(np.empty_like, norms[:-1]), norms.dual_order]),  # type: ignore[arg-type]
        np.empty(len(norms.weights), np.int64),
        np.empty(len(norms.genes)),
        empty_multipliers(norms),
    )


def make_room(
    old: Room | None,
    working: WorkingSet,
    loss: Loss,
    largest_term: int,
    is_sparse: bool,
    is_ill_conditioned: bool,
) -> Room:
    """Space for the working set to grow into, with what can be kept of the old.

    Once the set outgrows n, products with its columns cost less than a Gram matrix, unless
    conjugate gradients have proved slow.
    """
    size, row_count = int(working.counts.count), len(loss.weight)
    room = min(2 * size + 168, len(working.members))
    is_dense = not is_sparse or size * row_count <= _MAX_COPIED
    if is_sparse and is_dense:
        room = min(room, _MAX_COPIED // row_count)
    widest = MAX_GRAM_WIDTH if is_ill_conditioned else int(1.3 * row_count) + 200
    has_gram = is_dense and size <= min(widest, MAX_GRAM_WIDTH)
    room = min(room, widest, MAX_GRAM_WIDTH) if has_gram else room
    side = room * has_gram
    height = int(np.clip(2_000_000 // row_count, 4, 48)) * has_gram

    columns = np.empty((room * is_dense, row_count))
    loaded = working.counts.loaded
    # Reading many columns again is better than holding two copies.
    if old is None or not is_dense or loaded * row_count > _MAX_COPIED:
        working.counts.loaded = 0
    else:
        columns[:loaded] = old.columns[:loaded]
    at = empty_derivatives(loss) if old is None else old.gram.at
    bands = np.empty((height, row_count)), np.empty(height * side)
    gram, factor = Gram(aligned_rows(side, side), record("filled"), at, *bands), empty_factor(side)
    if old is not None and has_gram:
        filled = gram.counts.filled = old.gram.counts.filled
        gram.matrix[:filled, :filled] = old.gram.matrix[:filled, :filled]
    return Room(
        columns,
        gram,
        factor,
        np.empty(room + 1, np.uint32),
        np.empty((2, room), np.int64),
        aligned_rows(MEMBER_ROWS, room),
        aligned_rows(newton.SCRATCH_ROWS, max(room, largest_term)),
    )
