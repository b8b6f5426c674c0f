"""A penalty as the solvers see it, on p columns:

l1_strength * (sum_j l1[j] |b_j| + sum_t weights[t] radii[t] ||scales * b[genes] of t||_gamma)
    + l2_strength / 2 * b'Qb

Index arrays are unsigned, which spares the kernels a test for negative indices.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy import sparse

from netpen.compiled import lean_kernel
from netpen.typing import Array, Floats, Indices


class Quadratic(NamedTuple):
    """Q = diag(diagonal) - diag(scale) A diag(scale), for a symmetric CSR matrix A."""

    diagonal: Floats
    scale: Floats
    starts: Array
    columns: Array
    weights: Floats


class Norms(NamedTuple):
    """Norm terms: an edge has two entries, a gene set one a member.

    A term's dual vector lies in the ball of its radius in the norm of order
    `dual_order` = gamma / (gamma - 1).
    """

    starts: Array  # a term + 1
    genes: Array  # an entry
    scales: Floats  # an entry
    weights: Floats  # a term
    radii: Floats  # a term
    dual_order: float


class Incidence(NamedTuple):
    """The entries of `Norms`, gene by gene."""

    starts: Array  # a gene + 1
    entries: Array
    terms: Array  # the term of each of those entries


class PenaltyArrays(NamedTuple):
    l1: Floats
    quadratic: Quadratic
    norms: Norms


def as_index(values: Array) -> Array:
    return values.view(np.uint32) if values.dtype == np.int32 else values.astype(np.uint32)


def diagonal_quadratic(diagonal: Floats) -> Quadratic:
    size = len(diagonal)
    no_links = np.zeros(size + 1, dtype=np.uint32)
    return Quadratic(diagonal, np.zeros(size), no_links, no_links[:0], np.zeros(0))


NO_NORMS = Norms(np.zeros(1, np.uint32), np.zeros(0, np.uint32), *np.zeros((3, 0)), 2.0)  # type: ignore[call-arg,arg-type]


def incidence_of(norms: Norms, gene_count: int) -> Incidence:
    if not len(norms.genes):
        return Incidence(np.zeros(gene_count + 1, np.uint32), norms.genes, norms.genes)
    entries = np.arange(len(norms.genes), dtype=np.uint32)
    shape = (len(norms.weights), gene_count)
    indices = norms.genes.view(np.int32), norms.starts.view(np.int32)  # or SciPy widens them
    by_gene = sparse.csr_array((entries, *indices), shape=shape).tocsc()
    return Incidence(as_index(by_gene.indptr), by_gene.data, as_index(by_gene.indices))


def term_values(norms: Norms, coef: Floats, terms: Indices | None = None) -> Floats:
    """radius * ||scales * coef[genes]||_gamma, a term's penalty before its weight."""
    terms = np.arange(len(norms.weights)) if terms is None else terms
    values = np.zeros(len(terms))
    if len(terms):
        _fill_term_values(norms, coef, terms, values)
    return values


@lean_kernel
def _fill_term_values(norms: Norms, coef: Floats, terms: Indices, values: Floats) -> None:
    inverse_gamma = 1.0 - 1.0 / norms.dual_order
    gamma = 1.0 / inverse_gamma if inverse_gamma else math.inf
    for i in range(len(terms)):
        first, end = norms.starts[terms[i]], norms.starts[terms[i] + 1]
        largest, total = 0.0, 0.0
        for k in range(first, end):
            size = abs(coef[norms.genes[k]]) * norms.scales[k]
            largest = size if size > largest else largest
        for k in range(first, end):
            size = abs(coef[norms.genes[k]]) * norms.scales[k]
            if size > 0.0:
                total += (size / largest) ** gamma if size < largest else 1.0
        stretch = total**inverse_gamma if total > 1.0 else 1.0
        values[i] = norms.radii[terms[i]] * largest * stretch


def ridge_penalty(factors: Floats) -> PenaltyArrays:
    return PenaltyArrays(np.zeros(len(factors)), diagonal_quadratic(factors), NO_NORMS)


def lone_prices(norms: Norms, gene_count: int) -> Floats:
    """The L1 weight that the terms put on each gene while all other genes are 0."""
    prices = np.zeros(gene_count)
    if len(norms.genes):
        add_cover(norms, np.zeros(0), prices)
    return prices


@lean_kernel
def add_cover(norms: Norms, duals: Floats, cover: Floats) -> None:
    """cover (a gene) += weight * scale * abs(dual) of each entry. With no duals, the radius."""
    for term in range(len(norms.weights)):
        for k in range(norms.starts[term], norms.starts[term + 1]):
            share = abs(duals[k]) if len(duals) else norms.radii[term]
            cover[norms.genes[k]] += norms.weights[term] * norms.scales[k] * share


def sparsity_penalties(penalty: PenaltyArrays, genes: Indices, coefs: Floats) -> Floats:
    """S(b), the L1 and norm terms, for each row of coefs (fits x genes)."""
    norms, sizes = penalty.norms, np.abs(coefs) @ penalty.l1[genes]
    if len(norms.genes):
        coef = np.zeros(len(penalty.l1))
        coef[genes] = coefs.any(axis=0)
        entries = np.flatnonzero(coef[norms.genes])
        terms = np.unique(np.searchsorted(norms.starts, entries, side="right") - 1)
        weights = norms.weights[terms]
        for k, values in enumerate(coefs):
            coef[genes] = values
            sizes[k] += weights @ term_values(norms, coef, terms)
    return sizes
