"""The Hessian of the smooth part on a working set of w columns."""

from typing import NamedTuple

from netpen.compiled import Record, subroutine
from netpen.families.arrays import Derivatives, Loss
from netpen.families.kernels import curve
from netpen.solvers.design.block import Block, add_rows, blas_product, fill, times, transpose_times
from netpen.typing import Array, Floats


class Gram(NamedTuple):
    """The loss's exact Hessian at an earlier fit, kept for as long as it predicts well."""

    matrix: Floats  # room x room; empty to work with products alone, in O(n w) each
    counts: Record  # `filled` leading columns are up to date
    at: Derivatives
    curved: Floats  # room for a band of columns x n
    band: Floats  # room for that band x w, flat


class Links(NamedTuple):
    """A CSR matrix."""

    starts: Array
    columns: Array
    values: Floats


class Coupling(NamedTuple):
    """The penalty's Hessian: diag(diagonal) + links - sum_t v_t v_t'."""

    diagonal: Floats
    links: Links
    term_starts: Array  # as long as there are terms, and one more
    term_genes: Array
    term_vectors: Floats


class Hessian(NamedTuple):
    gram: Floats
    diagonal: Floats  # exact with a Gram matrix, else an estimate
    coupling: Coupling
    loss: Loss  # the rest serves where there is no Gram matrix
    at: Derivatives
    block: Block
    along: Floats  # n: room for Z v
    curved: Floats  # n: room for the loss's Hessian times that


@subroutine
def fill_gram(loss: Loss, columns: Floats, gram: Gram) -> None:
    """Extend gram.matrix = Z' H Z to all rows of `columns` (w x n), a band at a time."""
    width, height = len(columns), len(gram.curved)
    for first in range(gram.counts.filled, width, height):
        end = first + height if first + height < width else width
        for j in range(first, end):
            curve(loss, gram.at, columns[j], gram.curved[j - first])
        band = gram.band[: (end - first) * end].reshape((end - first, end))
        blas_product(gram.curved[: end - first], columns[:end].T, band)
        for j in range(first, end):
            for k in range(j + 1):
                gram.matrix[j, k] = gram.matrix[k, j] = band[j - first, k]
    gram.counts.filled = width


@subroutine
def set_diagonal(hessian: Hessian, variance: Floats) -> None:
    """Without a Gram matrix, the loss's curvature is taken as equal on all rows."""
    coupling, diagonal, mean_curvature = hessian.coupling, hessian.diagonal, 0.0
    for i in range(len(hessian.at.diagonal)):
        mean_curvature += hessian.at.diagonal[i]
    for j in range(len(diagonal)):
        diagonal[j] = coupling.diagonal[j]
    for k in range(coupling.term_starts[-1]):
        diagonal[coupling.term_genes[k]] -= coupling.term_vectors[k] ** 2
    for j in range(len(diagonal)):
        own = hessian.gram[j, j] if len(hessian.gram) else mean_curvature * variance[j]
        diagonal[j] = abs(diagonal[j]) + abs(own) + 1e-150


@subroutine
def add_links(coupling: Coupling, vector: Floats, out: Floats) -> None:
    """out += the links times vector."""
    for j in range(len(vector)):
        total = 0.0
        for k in range(coupling.links.starts[j], coupling.links.starts[j + 1]):
            total += coupling.links.values[k] * vector[coupling.links.columns[k]]
        out[j] += total


@subroutine
def add_symmetric(matrix: Floats, vector: Floats, out: Floats) -> None:
    """out += the leading block of a symmetric matrix times vector, reading half of it at most."""
    nonzero = 0
    for j in range(len(vector)):
        nonzero += vector[j] != 0.0
    blocked = len(vector) - len(vector) % 4 if 2 * nonzero > len(vector) else 0
    for i in range(0, blocked, 4):
        a, b, c, d = matrix[i], matrix[i + 1], matrix[i + 2], matrix[i + 3]
        at_a, at_b, at_c, at_d = vector[i], vector[i + 1], vector[i + 2], vector[i + 3]
        for_a = for_b = for_c = for_d = 0.0
        for k in range(i):
            in_a, in_b, in_c, in_d, value = a[k], b[k], c[k], d[k], vector[k]
            for_a, for_b = for_a + in_a * value, for_b + in_b * value
            for_c, for_d = for_c + in_c * value, for_d + in_d * value
            out[k] += at_a * in_a + at_b * in_b + at_c * in_c + at_d * in_d
        for k, total in ((i, for_a), (i + 1, for_b), (i + 2, for_c), (i + 3, for_d)):
            out[k] += total + at_a * a[k] + at_b * b[k] + at_c * c[k] + at_d * d[k]
    add_rows(matrix[blocked:], vector[blocked:], out)
    for j in range(blocked, len(vector) if blocked else 0):
        total = 0.0
        for k in range(blocked):
            total += matrix[j, k] * vector[k]
        out[j] += total


@subroutine
def multiply(hessian: Hessian, vector: Floats, out: Floats) -> None:
    """out (w) = Hessian @ vector (w)."""
    if len(hessian.gram):
        fill(out, 0.0)
        add_symmetric(hessian.gram, vector, out)
    else:
        times(hessian.block, vector, hessian.along)
        curve(hessian.loss, hessian.at, hessian.along, hessian.curved)
        transpose_times(hessian.block, hessian.curved, out)
    coupling = hessian.coupling
    for j in range(len(vector)):
        out[j] += coupling.diagonal[j] * vector[j]
    add_links(coupling, vector, out)
    starts, genes, vectors = coupling.term_starts, coupling.term_genes, coupling.term_vectors
    for term in range(len(starts) - 1):
        first, end = starts[term], starts[term + 1]
        if end - first == 2:  # spelt out, since edges are most of the work
            i, j = genes[first], genes[first + 1]
            along_i, along_j = vectors[first], vectors[end - 1]
            total = along_i * vector[i] + along_j * vector[j]
            out[i] -= total * along_i
            out[j] -= total * along_j
            continue
        total = 0.0
        for k in range(first, end):
            total += vectors[k] * vector[genes[k]]
        for k in range(first, end):
            out[genes[k]] -= total * vectors[k]
