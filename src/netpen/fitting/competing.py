"""The hazard of the competing events, given a fit of the event's own."""

from dataclasses import replace

import numpy as np

from netpen.families.cox import Cox
from netpen.families.hazard import Baseline, CompetingHazard, stratum_hazards
from netpen.families.newton import fit_small
from netpen.fitting.fitter import Fit, linear_predictors
from netpen.fitting.training import Training
from netpen.metrics.inputs import competing_events
from netpen.typing import Floats

# A weak normal prior on each log hazard ratio per standard deviation. It keeps the fit finite
# where a level has no competing event, and is outweighed by a handful of them.
_PRIOR_SPREAD = 2.5


def baseline_of(fit: Fit, training: Training, optimism: Floats | float) -> Baseline | None:
    """The family's baseline for a fit, with the competing events' hazard if there are any.

    The hazards are those of scores less their `optimism`, which is what new samples will have.
    """
    family = training.family
    baseline = family.baseline(linear_predictors([fit], training, training.rows)[0], optimism)
    if baseline is None or not isinstance(family, Cox) or not competing_events(family.y).any():
        return baseline
    is_gene = training.inputs.factors[fit.columns] > 0
    covariates = fit.columns[~is_gene & (fit.values != 0)]
    genes = Fit(fit.columns[is_gene], fit.values[is_gene], 0.0, 0.0)
    gene_score = linear_predictors([genes], training, training.rows)[0]
    gene_score -= training.inputs.family.offset[training.rows] + optimism
    centered = training.columns(covariates).T / training.design.inverse_scale[covariates]
    columns = np.column_stack([centered, gene_score])

    y = family.y.copy()
    y["event"], y["competing"] = family.y["competing"], False
    others = Cox(y, family.weight, np.zeros(len(y)), family.ties)
    spread = np.where(np.ptp(columns, axis=0) > 0, columns.std(axis=0), np.inf)
    found = fit_small(others, columns / spread, 1 / (len(y) * _PRIOR_SPREAD**2))
    coef, hazards = found.coef / spread, stratum_hazards(y, *others.log_hazard_steps(found.eta))
    competing = CompetingHazard(covariates, coef[:-1], float(coef[-1]), hazards)
    return replace(baseline, competing=competing)
