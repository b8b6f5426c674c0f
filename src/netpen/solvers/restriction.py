"""Cutting the penalty down to a working set.

`position` (p) is each gene's place among the members, or -1.
"""

from netpen.compiled import signed, subroutine
from netpen.solvers.hessian import Coupling
from netpen.solvers.problem import Incidence, Norms, Quadratic
from netpen.typing import Floats, Indices


@subroutine
def restrict_links(
    quadratic: Quadratic, strength: float, members: Indices, position: Indices, out: Coupling
) -> None:
    """The links of `out` = strength * Q[members, members] without its diagonal."""
    count = out.link_starts[0] = 0
    for j in range(len(members)):
        gene = members[j]
        pull = -strength * quadratic.scale[gene]
        for k in range(quadratic.starts[gene], quadratic.starts[gene + 1]):
            other = quadratic.columns[k]
            if position[other] >= 0:
                out.link_columns[count] = position[other]
                out.link_values[count] = pull * quadratic.weights[k] * quadratic.scale[other]
                count += 1
        out.link_starts[j + 1] = count


@subroutine
def restrict_norms(
    norms: Norms,
    incidence: Incidence,
    strength: float,
    members: Indices,
    position: Indices,
    l1: Floats,
    out: Norms,
    sources: Indices,
) -> int:
    """Write the terms with two or more genes among the members to `out`, and count them.

    `sources` gets each one's number in `norms`. A term with a single gene among the members is
    an L1 penalty on it, and is added to l1 (w).
    """
    terms, count = 0, signed(0)
    out.starts[0] = 0
    for j in range(len(members)):
        for slot in range(incidence.starts[members[j]], incidence.starts[members[j] + 1]):
            term, entry = incidence.terms[slot], incidence.entries[slot]
            weight, inside = strength * norms.weights[term], 0
            if weight == 0.0:
                continue
            for k in range(norms.starts[term], norms.starts[term + 1]):
                if position[norms.genes[k]] >= 0:
                    if k < entry:  # an earlier gene of the term has written it, or will
                        break
                    out.genes[count + inside] = position[norms.genes[k]]
                    out.scales[count + inside] = norms.scales[k]
                    inside += 1
            if inside == 1:
                l1[j] += weight * norms.radii[term] * norms.scales[entry]
            elif inside > 1:
                out.weights[terms], out.radii[terms], sources[terms] = (
                    weight,
                    norms.radii[term],
                    term,
                )
                terms, count = terms + 1, count + inside
                out.starts[terms] = count
    return terms
