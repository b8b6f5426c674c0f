"""Decision curves (Vickers and Elkin 2006): what acting on a predicted risk would gain."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from netpen.errors import InputError
from netpen.metrics.incidence import cumulative_incidence
from netpen.metrics.inputs import outcome_and_weights, outcome_by, per_sample
from netpen.outcomes import as_numbers
from netpen.typing import Mask


def decision_curve(
    y: ArrayLike,
    risk: ArrayLike,
    time: float | None = None,
    sample_weight: ArrayLike | None = None,
    *,
    thresholds: ArrayLike | None = None,
) -> pd.DataFrame:
    """The `net_benefit` of treating those whose risk reaches each threshold, and of `treat_all`.

    Net benefit is the share of all subjects who are treated and are cases, less the share who are
    treated and are not, weighted by the threshold's odds. It is NaN where none of the treated is
    followed until `time`.

    Parameters
    ----------
    y : True or 1 for the cases; or a survival outcome, whose cases have the event by `time`.
    risk : the predicted probability of being a case.
    time : for a survival outcome only. The share of cases is then Aalen and Johansen's.
    sample_weight : one a row.
    thresholds : by default 1% to 99%.

    Examples
    --------
    >>> decision_curve([0, 0, 1, 1], [0.1, 0.6, 0.7, 0.8], thresholds=[0.5])
               net_benefit  treat_all
    threshold
    0.5               0.25        0.0
    """
    given, horizon = outcome_by(y, time)
    outcome, weights = outcome_and_weights(given, sample_weight, risk)
    chances = per_sample(risk, "risk", len(outcome))
    cuts = np.arange(1, 100) / 100 if thresholds is None else np.ravel(thresholds)
    cuts = as_numbers(cuts, "thresholds")
    if ((chances < 0) | (chances > 1)).any() or ((cuts < 0) | (cuts >= 1)).any():
        raise InputError("risk and thresholds must be probabilities, and thresholds below 1.")

    def shares(treated: Mask) -> tuple[float, float]:
        rows = treated & (weights > 0)
        if not rows.any():
            return 0.0, 0.0
        among = cumulative_incidence(outcome[rows], weights[rows]).at(horizon)[0]
        share = weights[rows].sum() / weights.sum()
        return share * among, share * (1 - among)

    rightly, wrongly = np.array([shares(chances >= cut) for cut in cuts]).reshape(-1, 2).T
    cases, controls = shares(chances >= 0)
    odds = cuts / (1 - cuts)
    return pd.DataFrame(
        {"net_benefit": rightly - wrongly * odds, "treat_all": cases - controls * odds},
        index=pd.Index(cuts, name="threshold"),
    )
