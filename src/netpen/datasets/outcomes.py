"""Random outcomes for a given linear predictor."""

import numpy as np
from scipy.special import expit

from netpen.errors import InputError
from netpen.outcomes import survival
from netpen.typing import Array, Floats

WEIBULL_SHAPE, WEIBULL_SCALE = 5.0, 2.0
CENSORING_RANGE = (2.0, 15.0)


def draw_outcome(
    family: str,
    predictor: Floats,
    rng: np.random.Generator,
    noise_sd: float = 1.0,
    censored: float | None = None,
) -> Array:
    """Survival times as in Sun's section 4, a normal response, or 0/1 classes.

    `censored` stretches the censoring times until that share of the samples is censored.
    """
    size = len(predictor)
    if family == "cox":
        failure = WEIBULL_SCALE * rng.weibull(WEIBULL_SHAPE, size)
        failure *= np.exp(-predictor / WEIBULL_SHAPE)
        censoring = rng.uniform(*CENSORING_RANGE, size)
        if censored is not None:
            ratio = censoring / failure
            censoring = failure * (ratio / np.quantile(ratio, censored))
        return survival(np.minimum(failure, censoring), failure <= censoring)
    if family == "linear":
        return predictor + noise_sd * rng.standard_normal(size)
    if family == "logistic":
        return rng.binomial(1, expit(predictor))
    raise InputError(f'family must be "cox", "linear" or "logistic", not {family!r}.')
