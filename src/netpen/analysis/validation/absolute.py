"""A frozen model's absolute predictions, where a new cohort can test them."""

import numpy as np

from netpen.analysis.absolute_risk import has_periods, usual_horizon
from netpen.analysis.validation.scored_cohort import ScoredCohort
from netpen.errors import InputError, list_some
from netpen.typing import Floats

# Months and weeks are the two closest units of time, and differ by a little more than this.
_SAME_UNIT = 4.0
_NONE = None, None


def absolute_predictions(
    cohort: ScoredCohort, horizon: float | None, same_unit: bool, notes: list[str]
) -> tuple[Floats | None, float | None]:
    """The absolute predictions, and the time that they are for. `notes` says why not."""
    baseline, family = cohort.model.baseline, cohort.family
    if baseline is None:
        return family.mean(cohort.score), None
    y, last = family.y, float(family.y["time"].max())
    if has_periods(y, cohort.study.subjects):
        notes.append("Subjects have several periods at risk, so absolute risks are not assessed.")
        return _NONE
    if horizon is None:
        if not (
            same_unit or baseline.follow_up / _SAME_UNIT < last < baseline.follow_up * _SAME_UNIT
        ):
            notes.append(
                f"Follow-up ends at {last:g} here and at {baseline.follow_up:g} in training, so "
                "the times may be in different units, and absolute risks are not assessed. State "
                "both units, or give the time at which to compare risks."
            )
            return _NONE
        horizon = usual_horizon(cohort.model.horizon, y["time"], baseline.follow_up)
    if horizon > min(last, baseline.follow_up):
        raise InputError(
            f"Risks cannot be compared at time {horizon:g}: follow-up ends at {last:g} in this "
            f"cohort and at {baseline.follow_up:g} in training. Are the times in the same unit?"
        )
    risk = baseline.risk_by(cohort.score, cohort.competing_score, y, horizon)
    if np.isnan(risk).any():
        notes.append(
            "Not every sample is in one of the strata for which the model has baseline risks "
            f"({list_some(baseline.hazards)}), so absolute risks are not assessed."
        )
        return _NONE
    return risk, horizon
