"""What the kernels know of an outcome. n is the number of rows; weights sum to 1."""

from typing import NamedTuple

import numpy as np

from netpen.typing import Array, Floats, Indices

LINEAR, LOGISTIC, BRESLOW, EFRON = range(4)


class RiskSets(NamedTuple):
    """Cox risk sets as a forest: a risk set is the rows of one node and of all its ancestors.

    Sums over risk sets then only ever add, so nothing cancels. A tie is the events that share a
    time and a stratum. Parents come before their children.
    """

    parent: Indices  # a node; -1 for a root
    member_starts: Array  # a node + 1
    members: Array  # the rows that each node holds
    tie_node: Array  # a tie
    event_starts: Array  # a tie + 1
    events: Array  # the rows of each tie


class Loss(NamedTuple):
    kind: int
    response: Floats  # n: y, the class as 0 or 1, or the event indicator
    weight: Floats  # n
    offset: Floats  # n
    risk_sets: RiskSets


class Derivatives(NamedTuple):
    """The gradient and Hessian of a loss in the linear predictor. Past `diagonal`, Cox only."""

    gradient: Floats  # n
    diagonal: Floats  # n
    member_share: Floats  # a member: its share of the risk at its node
    parent_share: Floats  # a node: its ancestors' share of that risk
    event_share: Floats  # an event: its share of the risk at its tie
    ties: Floats  # a tie x 5: three Hessian coefficients, then hazard * exp(shift), and shift
    scratch: Floats  # 3 x a node


_NONE = np.zeros(0, dtype=np.uint32)
NO_RISK_SETS = RiskSets(np.zeros(0, dtype=np.int64), _NONE, _NONE, _NONE, _NONE, _NONE)


def empty_derivatives(loss: Loss) -> Derivatives:
    sets = loss.risk_sets
    sizes = (loss.weight, loss.weight, sets.members, sets.parent, sets.events)
    shapes = (*map(len, sizes), (len(sets.tie_node), 5), (3, len(sets.parent)))
    return Derivatives._make(map(np.zeros, shapes))
