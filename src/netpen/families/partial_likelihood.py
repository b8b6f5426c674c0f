"""Kernels for minus the log partial likelihood.

A tie of d events with mean weight m, risk set sum R = sum w exp(eta) and event sum D adds

    m * sum over k < d of log(R - a_k D)  -  sum over its events of w eta,

with a_k = k / d (Efron) or 0 (Breslow). Every node is rescaled by the largest eta in its own
risk set, and all else is kept as shares between 0 and 1, so no eta overflows or underflows.
"""

import math

import numpy as np

from netpen.compiled import subroutine
from netpen.families.arrays import EFRON, Derivatives, Loss, RiskSets
from netpen.typing import Floats


@subroutine
def cox_value(loss: Loss, eta: Floats, out: Derivatives) -> float:
    """The loss at eta (n); fills `out`."""
    sets, weight = loss.risk_sets, loss.weight
    shift, risk, exposure = out.scratch[0], out.scratch[1], out.scratch[2]
    _share_out_risk(sets, weight, eta, shift, risk, out.member_share, out.parent_share)
    for node in range(len(exposure)):
        exposure[node] = 0.0
    for row in range(len(eta)):
        out.diagonal[row] = 0.0
    value = 0.0
    for tie in range(len(sets.tie_node)):
        node, first, end = sets.tie_node[tie], sets.event_starts[tie], sets.event_starts[tie + 1]
        tie_weight = 0.0
        for k in range(first, end):
            row = sets.events[k]
            tie_weight += weight[row]
            value += weight[row] * (shift[node] - eta[row])
        value += tie_weight * math.log(risk[node])
        slope, both, events_only = tie_weight, 0.0, 0.0
        risk_only = tie_weight
        count = np.int64(end) - np.int64(first)
        if loss.kind == EFRON and count > 1:
            tied_share = 0.0
            for k in range(first, end):
                row = sets.events[k]
                out.event_share[k] = weight[row] * math.exp(eta[row] - shift[node]) / risk[node]
                tied_share += out.event_share[k]
            mean_weight = tie_weight / count
            slope, risk_only, relief, product = 0.0, 0.0, 0.0, 1.0
            for k in range(count):
                removed = k / count
                remaining = 1.0 - removed * tied_share
                product *= remaining
                if product < 1e-250 or k == count - 1:
                    value += mean_weight * math.log(product)
                    product = 1.0
                inverse = 1.0 / remaining
                slope += mean_weight * inverse
                relief += mean_weight * inverse * removed
                risk_only += mean_weight * inverse * inverse
                both += mean_weight * inverse * inverse * removed
                events_only += mean_weight * inverse * inverse * removed * removed
            for k in range(first, end):
                out.diagonal[sets.events[k]] = -relief * out.event_share[k]
        exposure[node] = slope
        out.ties[tie, 0], out.ties[tie, 1], out.ties[tie, 2] = risk_only, both, events_only
        out.ties[tie, 3], out.ties[tie, 4] = slope / risk[node], shift[node]
    _spread_to_rows(sets, out.member_share, out.parent_share, exposure, out.diagonal)
    for row in range(len(eta)):
        out.gradient[row] = out.diagonal[row] - weight[row] * loss.response[row]
    return value


@subroutine
def subtract_cox_coupling(sets: RiskSets, at: Derivatives, vector: Floats, out: Floats) -> None:
    """out -= (diag(at.diagonal) - Hessian) @ vector: the outer products of risk-set shares."""
    mean, pull = at.scratch[0], at.scratch[1]
    for node in range(len(sets.parent)):
        total = 0.0
        for k in range(sets.member_starts[node], sets.member_starts[node + 1]):
            total += at.member_share[k] * vector[sets.members[k]]
        parent, pull[node] = sets.parent[node], 0.0
        mean[node] = total if parent < 0 else total + at.parent_share[node] * mean[parent]
    for tie in range(len(sets.tie_node)):
        node, both = sets.tie_node[tie], at.ties[tie, 1]
        pull[node] = -at.ties[tie, 0] * mean[node]
        if both > 0.0:
            first, end = sets.event_starts[tie], sets.event_starts[tie + 1]
            event_mean = 0.0
            for k in range(first, end):
                event_mean += at.event_share[k] * vector[sets.events[k]]
            pull[node] += both * event_mean
            event_pull = both * mean[node] - at.ties[tie, 2] * event_mean
            for k in range(first, end):
                out[sets.events[k]] += at.event_share[k] * event_pull
    _spread_to_rows(sets, at.member_share, at.parent_share, pull, out)


@subroutine
def _share_out_risk(
    sets: RiskSets,
    weight: Floats,
    eta: Floats,
    shift: Floats,
    risk: Floats,
    member_share: Floats,
    parent_share: Floats,
) -> None:
    """risk[node] = sum of w exp(eta - shift[node]) over the node and its ancestors."""
    for node in range(len(sets.parent)):
        parent = sets.parent[node]
        first, end = sets.member_starts[node], sets.member_starts[node + 1]
        inherited_shift = shift[parent] if parent >= 0 else -math.inf
        inherited = risk[parent] if parent >= 0 else 0.0
        top = inherited_shift
        for k in range(first, end):
            if eta[sets.members[k]] > top:
                top = eta[sets.members[k]]
        if top > inherited_shift:
            inherited *= math.exp(inherited_shift - top)
        total = inherited
        for k in range(first, end):
            row = sets.members[k]
            member_share[k] = weight[row] * math.exp(eta[row] - top)
            total += member_share[k]
        inverse = 1.0 / total if total > 0.0 else 0.0
        for k in range(first, end):
            member_share[k] *= inverse
        shift[node], risk[node], parent_share[node] = top, total, inherited * inverse


@subroutine
def _spread_to_rows(
    sets: RiskSets, member_share: Floats, parent_share: Floats, amount: Floats, out: Floats
) -> None:
    """Add to each row its share of the `amount` (a node; overwritten) of every risk set."""
    for node in range(len(sets.parent) - 1, -1, -1):
        here = amount[node]
        for k in range(sets.member_starts[node], sets.member_starts[node + 1]):
            out[sets.members[k]] += member_share[k] * here
        if sets.parent[node] >= 0:
            amount[sets.parent[node]] += parent_share[node] * here
