"""Cutting the penalty down to a working set.

`position` (p) is each gene's place among the members, or -1.
"""

from netpen.compiled import Record, signed, subroutine
from netpen.solvers.design.block import Block, gather
from netpen.solvers.newton.fading import Fade, Fading
from netpen.solvers.newton.hessian import Coupling, Hessian, Links
from netpen.solvers.newton.objective import Iterate, Restricted
from netpen.solvers.norms.duals import load_duals
from netpen.solvers.problem import Norms, Quadratic
from netpen.solvers.rounds.state import Problem, State
from netpen.solvers.rounds.workspace import Workspace
from netpen.typing import Indices


@subroutine
def restrict(
    problem: Problem, state: State, space: Workspace, step: Record
) -> tuple[Hessian, Restricted, Iterate]:
    """The problem on the members, as views of the workspace."""
    working, genes, penalty, rows = state.working, state.genes, problem.penalty, space.by_member
    width, loaded = working.counts.count, working.counts.loaded
    members, position, kept = working.members[:width], working.position, space.norms
    if len(space.columns):
        gather(problem.lines, problem.scaled, members[loaded:], space.columns[loaded:])
        working.counts.loaded = width
    for j in range(width):
        gene = members[j]
        rows.coef[j], rows.variance[j] = genes.coef[gene], problem.variance[gene]
        rows.l1_factors[j], rows.l1[j] = penalty.l1[gene], step.l1 * penalty.l1[gene]
        rows.ridge[j] = step.l2 * penalty.quadratic.diagonal[gene]
        rows.curvature[j] = problem.curvature * rows.variance[j] + rows.ridge[j]
        rows.pull[j] = genes.gradient[gene] + step.l1 * genes.live_gradient[gene]
    count = _restrict_norms(penalty.norms, state, step.l1, space)
    terms, duals = space.sources[:count], space.multipliers.dual
    load_duals(penalty.norms, state.duals, terms, position, rows.pull, duals)
    starts, weights = kept.starts[: count + 1], kept.weights[:count]
    norms = Norms(starts, kept.genes, kept.scales, weights, kept.radii, kept.dual_order)
    coupling = Coupling(rows.coupling_diagonal, space.links, starts, kept.genes, space.term_vectors)
    _restrict_links(penalty.quadratic, step.l2, members, position, space.links)
    fading = Fading(Fade(step.concavity, step.run), step.l1, rows.l1_factors, rows.ahead)
    block = Block(members, space.columns[:width], problem.scaled)
    gram, diagonal = space.newton.gram.matrix, rows.diagonal[:width]
    return (
        Hessian(gram, diagonal, coupling, problem.loss, state.at, block, space.along, space.curved),
        Restricted(
            rows.l1, fading, rows.ridge, norms, space.multipliers, rows.variance, rows.curvature
        ),
        Iterate(
            rows.coef[:width], rows.loss_gradient[:width], rows.penalty_gradient[:width], state.eta
        ),
    )


@subroutine
def _restrict_links(
    quadratic: Quadratic, strength: float, members: Indices, position: Indices, out: Links
) -> None:
    """out = strength * Q[members, members] without its diagonal."""
    count = out.starts[0] = 0
    for j in range(len(members)):
        gene = members[j]
        pull = -strength * quadratic.scale[gene]
        for k in range(quadratic.starts[gene], quadratic.starts[gene + 1]):
            other = quadratic.columns[k]
            if position[other] >= 0:
                out.columns[count] = position[other]
                out.values[count] = pull * quadratic.weights[k] * quadratic.scale[other]
                count += 1
        out.starts[j + 1] = count


@subroutine
def _restrict_norms(norms: Norms, state: State, strength: float, space: Workspace) -> int:
    """Write the terms with two or more genes among the members to the workspace, and count them.

    A term with a single gene among the members is an L1 penalty on it, and is added to its own.
    """
    members, position = state.working.members[: state.working.counts.count], state.working.position
    incidence, out, l1 = state.duals.incidence, space.norms, space.by_member.l1
    terms, count = 0, signed(0)
    out.starts[0] = 0
    for j in range(len(members)):
        for slot in range(incidence.starts[members[j]], incidence.starts[members[j] + 1]):
            term, entry = incidence.terms[slot], incidence.entries[slot]
            weight, inside, largest = strength * norms.weights[term], 0, 0.0
            if weight == 0.0:
                continue
            for k in range(norms.starts[term], norms.starts[term + 1]):
                if position[norms.genes[k]] >= 0:
                    if k < entry:  # an earlier gene of the term has written it, or will
                        break
                    out.genes[count + inside] = position[norms.genes[k]]
                    out.scales[count + inside] = norms.scales[k]
                    inside += 1
                    largest = norms.scales[k] if norms.scales[k] > largest else largest
            if inside == 1:
                l1[j] += weight * norms.radii[term] * norms.scales[entry]
            elif inside > 1:
                for k in range(count, count + inside):
                    out.scales[k] /= largest  # or a very weak edge's squares overflow
                out.weights[terms], out.radii[terms] = weight * largest, norms.radii[term]
                space.sources[terms] = term
                terms, count = terms + 1, count + inside
                out.starts[terms] = count
    return terms
