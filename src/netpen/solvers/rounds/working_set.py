"""The columns that Newton's method works on, and how they are chosen."""

from typing import NamedTuple

import numpy as np

from netpen.compiled import Record, record, signed, subroutine
from netpen.solvers.newton.hessian import Gram
from netpen.solvers.norms.duals import Duals
from netpen.solvers.problem import Norms
from netpen.typing import Array, Floats, Indices

EXCLUDED, CANDIDATE, PINNED = range(3)
_IDLE_STEPS = 3


class WorkingSet(NamedTuple):
    """Each array has an entry a gene."""

    members: Indices  # the first `count`, of which the first `loaded` have their columns copied
    position: Indices  # a gene's place among the members, or -1
    role: Array
    degrees: Array  # its links and entries in the penalty
    idle_steps: Array  # for how many alphas a member has had slack
    listed: Indices  # room for the genes that are short
    counts: Record  # `count`, `loaded`, and the sum of the members' `degrees`


def empty_working_set(role: Array, degrees: Array) -> WorkingSet:
    size = len(role)
    members, listed = np.empty((2, size), np.int64)
    position, idle_steps = np.full(size, -1, np.int64), np.zeros(size, np.int8)
    counts = record("count loaded degrees")
    return WorkingSet(members, position, role, degrees, idle_steps, listed, counts)


@subroutine
def _add(working: WorkingSet, gene: int) -> None:
    size = working.counts.count
    working.members[size], working.position[gene], working.idle_steps[gene] = gene, size, 0
    working.counts.count = size + 1
    working.counts.degrees += working.degrees[gene]


@subroutine
def admit_required(working: WorkingSet, coef: Floats) -> None:
    """Add the pinned and the nonzero genes."""
    for gene in range(len(coef)):
        role = working.role[gene]
        if role == PINNED or (coef[gene] != 0.0 and role == CANDIDATE):  # noqa: SIM102
            if working.position[gene] < 0:
                _add(working, gene)


@subroutine
def admit_short(
    working: WorkingSet, norms: Norms, duals: Duals, shortage: Floats, threshold: float
) -> bool:
    """Add the genes that are shortest, above `threshold`. False if there are none.

    Linked genes can only move together, so their neighbours that are short at all come along.
    """
    listed, first_new, count, high = working.listed, working.counts.count, 0, threshold
    for gene in range(len(shortage)):
        if shortage[gene] > threshold and _can_enter(working, gene):
            listed[count], count = gene, count + 1
            high = shortage[gene] if shortage[gene] > high else high
    # Each gene brings its edges with it, so a set with norm terms grows more slowly.
    room = 30 + first_new // 2 if len(duals.values) else 100 + first_new
    for _ in range(20 if count > room else 0):
        middle, above = 0.5 * (threshold + high), 0
        for gene in listed[:count]:
            above += shortage[gene] > middle
        threshold, high = (middle, high) if above >= room else (threshold, middle)
    for gene in listed[:count]:
        if shortage[gene] > threshold:
            _add(working, gene)
    done, incidence = first_new, duals.incidence
    for _ in range(2 if len(duals.values) else 0):
        newcomers, done = working.members[done : working.counts.count], working.counts.count
        for gene in newcomers:
            for slot in range(incidence.starts[gene], incidence.starts[gene + 1]):
                term = incidence.terms[slot]
                for k in range(norms.starts[term], norms.starts[term + 1]):
                    other = signed(norms.genes[k])
                    if shortage[other] > 1e-9 and _can_enter(working, other):
                        _add(working, other)
    return count > 0


@subroutine
def _can_enter(working: WorkingSet, gene: int) -> bool:
    return working.position[gene] < 0 and working.role[gene] == CANDIDATE


@subroutine
def count_idle(working: WorkingSet, coef: Floats, shortage: Floats) -> None:
    for gene in working.members[: working.counts.count]:
        is_idle = coef[gene] == 0.0 and shortage[gene] <= 0.0 and working.role[gene] != PINNED
        working.idle_steps[gene] = working.idle_steps[gene] + 1 if is_idle else 0


@subroutine
def drop_needless(working: WorkingSet, coef: Floats, columns: Floats, gram: Gram) -> None:
    """Drop the excluded members and those long idle. The last member fills each hole."""
    counts, members, matrix = working.counts, working.members, gram.matrix
    for hole in range(counts.count - 1, -1, -1):
        gene, last = members[hole], counts.count - 1
        is_idle = working.idle_steps[gene] >= _IDLE_STEPS and coef[gene] == 0.0
        # A filler that is not yet in the Gram matrix would cost all of it past the hole.
        is_idle = is_idle and not hole < gram.counts.filled <= last
        if not is_idle and working.role[gene] != EXCLUDED:
            continue
        members[hole], working.position[members[last]] = members[last], hole
        working.position[gene], coef[gene], counts.count = -1, 0.0, last
        counts.degrees -= working.degrees[gene]
        if counts.loaded > last:
            for i in range(columns.shape[1]):
                columns[hole, i] = columns[last, i]
            counts.loaded = last
        elif counts.loaded > hole:
            counts.loaded = hole
        if gram.counts.filled > last:
            for k in range(last):
                matrix[hole, k] = matrix[k, hole] = matrix[last, last if k == hole else k]
            gram.counts.filled = last
        elif gram.counts.filled > hole:
            gram.counts.filled = hole
