"""Multipliers only approach zeros and ties. This makes them exact, ahead of the certificate.

A speck is a coefficient whose effect on the gradient, abs(coef) * curvature, is below `speck`.
"""

import math

from netpen.compiled import subroutine
from netpen.solvers.norms.envelope import Multipliers
from netpen.solvers.problem import Norms
from netpen.typing import Floats

_DOUBTFUL = 40.0  # times the size of a speck
_MAX_DOUBTFUL = 20
_MAX_PASSES = 20


@subroutine
def has_doubtful(norms: Norms, coef: Floats, curvature: Floats, speck: float) -> bool:
    """Whether a few whole terms are so little above specks that a closer fit may show them to be 0.

    Where many are, the coefficients tail off by degrees, and a closer fit would settle nothing.
    """
    count = 0
    for term in range(len(norms.weights)):
        largest = 0.0
        for k in range(norms.starts[term], norms.starts[term + 1]):
            size = abs(coef[norms.genes[k]]) * curvature[norms.genes[k]]
            largest = size if size > largest else largest
        count += speck <= largest < _DOUBTFUL * speck
    return 0 < count <= _MAX_DOUBTFUL


@subroutine
def round_off(
    norms: Norms, multipliers: Multipliers, coef: Floats, curvature: Floats, speck: float
) -> None:
    """Zero the specks and, at gamma infinity, level the ties."""
    for _ in range(_MAX_PASSES if norms.dual_order == 1.0 else 0):
        if not _level_ties(norms, multipliers.dual, coef, curvature, speck):
            break
    for j in range(len(coef)):
        if abs(coef[j]) * curvature[j] < speck:
            coef[j] = 0.0


@subroutine
def _level_ties(norms: Norms, dual: Floats, coef: Floats, curvature: Floats, speck: float) -> bool:
    """Genes that share a term's dual are tied for its maximum: lower them to the least."""
    has_changed = False
    for term in range(len(norms.weights)):
        level = math.inf
        for k in range(norms.starts[term], norms.starts[term + 1]):
            size = abs(coef[norms.genes[k]]) * norms.scales[k]
            level = size if dual[k] != 0.0 and size < level else level
        for k in range(norms.starts[term], norms.starts[term + 1]):
            gene, tied = norms.genes[k], level / norms.scales[k]
            if 1e-4 * speck < (abs(coef[gene]) - tied) * curvature[gene] < speck:
                coef[gene], has_changed = math.copysign(tied, coef[gene]), True
    return has_changed
