"""Cutting the penalty down to a working set."""

import numpy as np

from netpen.compiled import kernel
from netpen.solvers.problem import Incidence, Norms, Quadratic
from netpen.typing import Array, Floats, Indices


@kernel
def restrict_quadratic(
    quadratic: Quadratic, members: Indices, position: Indices
) -> tuple[Floats, Array, Array, Floats]:
    """The diagonal of Q[members, members], and the rest of it as CSR.

    position (p) is each gene's place among the members, or -1.
    """
    most = 0
    for gene in members:
        most += np.int64(quadratic.starts[gene + 1]) - np.int64(quadratic.starts[gene])
    diagonal, starts = np.empty(len(members)), np.zeros(len(members) + 1, np.uint32)
    columns, values = np.empty(most, np.uint32), np.empty(most)
    count = 0
    for j in range(len(members)):
        gene = members[j]
        diagonal[j] = quadratic.diagonal[gene]
        for k in range(quadratic.starts[gene], quadratic.starts[gene + 1]):
            other = quadratic.columns[k]
            if position[other] >= 0:
                columns[count] = position[other]
                values[count] = (
                    -quadratic.scale[gene] * quadratic.weights[k] * quadratic.scale[other]
                )
                count += 1
        starts[j + 1] = count
    return diagonal, starts, columns[:count], values[:count]


@kernel
def restrict_norms(
    norms: Norms, incidence: Incidence, members: Indices, position: Indices, l1: Floats
) -> tuple[Norms, Indices]:
    """The terms with two or more genes among the members, and where their entries came from.

    A term with a single gene there is an L1 penalty on it, and is added to l1 (w).
    """
    most = 0
    for gene in members:
        most += np.int64(incidence.starts[gene + 1]) - np.int64(incidence.starts[gene])
    starts, genes = np.zeros(most // 2 + 1, np.uint32), np.empty(most, np.uint32)
    scales, sources = np.empty(most), np.empty(most, np.int64)
    weights, radii = np.empty(most // 2), np.empty(most // 2)
    terms, count = 0, 0
    for j in range(len(members)):
        for slot in range(incidence.starts[members[j]], incidence.starts[members[j] + 1]):
            term, entry = incidence.terms[slot], incidence.entries[slot]
            first, end = norms.starts[term], norms.starts[term + 1]
            inside, is_leader = 0, norms.weights[term] > 0.0
            for k in range(first, end):
                if position[norms.genes[k]] >= 0:
                    inside += 1
                    is_leader = is_leader and k >= entry
                    if not is_leader:
                        break
            if not is_leader:
                continue
            if inside == 1:
                l1[j] += norms.weights[term] * norms.radii[term] * norms.scales[entry]
                continue
            for k in range(first, end):
                if position[norms.genes[k]] >= 0:
                    genes[count], scales[count] = position[norms.genes[k]], norms.scales[k]
                    sources[count] = k
                    count += 1
            weights[terms], radii[terms] = norms.weights[term], norms.radii[term]
            terms += 1
            starts[terms] = count
    kept = Norms(
        starts[: terms + 1],
        genes[:count],
        scales[:count],
        weights[:terms],
        radii[:terms],
        norms.dual_order,
    )
    return kept, sources[:count]
