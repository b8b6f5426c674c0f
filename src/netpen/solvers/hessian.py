"""The Hessian of the smooth part on a working set of w columns, as a matrix or as a product."""

from typing import NamedTuple

import numpy as np

from netpen.compiled import subroutine
from netpen.families.arrays import Derivatives, Loss
from netpen.families.kernels import curve
from netpen.solvers.block import Block, times, transpose_times
from netpen.typing import Array, Floats, Indices

_GRAM_BAND = 48


class Gram(NamedTuple):
    """The loss's exact Hessian at an earlier fit, kept for as long as it predicts well."""

    matrix: Floats  # capacity x capacity; empty to work with products alone
    filled: Indices  # one number: how many leading columns are up to date
    at: Derivatives


class Coupling(NamedTuple):
    """The penalty's Hessian: diag(diagonal) + a CSR matrix of links - sum_t v_t v_t'."""

    diagonal: Floats
    link_starts: Array
    link_columns: Array
    link_values: Floats
    term_starts: Array
    term_genes: Array
    term_vectors: Floats


class Hessian(NamedTuple):
    matrix: Floats  # w x w, or empty: then the rest gives products, in O(n w) each
    diagonal: Floats  # exact with a matrix, else an estimate
    loss: Loss
    at: Derivatives
    block: Block
    coupling: Coupling


@subroutine
def fill_gram(loss: Loss, columns: Floats, gram: Gram) -> None:
    """Extend gram.matrix = Z' H Z to all rows of `columns` (w x n), a band at a time."""
    width = len(columns)
    for first in range(gram.filled[0], width, _GRAM_BAND):
        end = first + _GRAM_BAND if first + _GRAM_BAND < width else width
        curved = np.empty((end - first, columns.shape[1]))
        for j in range(first, end):
            curve(loss, gram.at, columns[j], curved[j - first])
        band = np.empty((end - first, end))
        np.dot(curved, columns[:end].T, band)
        for j in range(first, end):
            for k in range(j + 1):
                gram.matrix[j, k] = gram.matrix[k, j] = band[j - first, k]
    gram.filled[0] = width


@subroutine
def assemble(gram: Floats, coupling: Coupling, matrix: Floats, diagonal: Floats) -> None:
    """matrix (w x w) = the leading block of gram + the coupling; also fills its diagonal."""
    for j in range(len(matrix)):
        for k in range(len(matrix)):
            matrix[j, k] = gram[j, k]
        matrix[j, j] += coupling.diagonal[j]
        for k in range(coupling.link_starts[j], coupling.link_starts[j + 1]):
            matrix[j, coupling.link_columns[k]] += coupling.link_values[k]
    starts, genes, vectors = coupling.term_starts, coupling.term_genes, coupling.term_vectors
    for term in range(len(starts) - 1):
        for k in range(starts[term], starts[term + 1]):
            for other in range(starts[term], starts[term + 1]):
                matrix[genes[k], genes[other]] -= vectors[k] * vectors[other]
    for j in range(len(matrix)):
        diagonal[j] = matrix[j, j]


@subroutine
def add_links(starts: Array, columns: Array, values: Floats, vector: Floats, out: Floats) -> None:
    """out += a CSR matrix times vector."""
    for j in range(len(vector)):
        total = 0.0
        for k in range(starts[j], starts[j + 1]):
            total += values[k] * vector[columns[k]]
        out[j] += total


@subroutine
def multiply(hessian: Hessian, vector: Floats, out: Floats) -> None:
    """out (w) = Hessian @ vector (w)."""
    if len(hessian.matrix):
        np.dot(hessian.matrix, vector, out)
        return
    rows = len(hessian.loss.weight)
    along, curved = np.empty(rows), np.empty(rows)
    times(hessian.block, vector, along)
    curve(hessian.loss, hessian.at, along, curved)
    transpose_times(hessian.block, curved, out)
    coupling = hessian.coupling
    for j in range(len(vector)):
        out[j] += coupling.diagonal[j] * vector[j]
    add_links(coupling.link_starts, coupling.link_columns, coupling.link_values, vector, out)
    starts, genes, vectors = coupling.term_starts, coupling.term_genes, coupling.term_vectors
    for term in range(len(starts) - 1):
        total = 0.0
        for k in range(starts[term], starts[term + 1]):
            total += vectors[k] * vector[genes[k]]
        for k in range(starts[term], starts[term + 1]):
            out[genes[k]] -= total * vectors[k]
