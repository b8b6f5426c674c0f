"""Which samples of a cohort can test a model."""

import numpy as np
from numpy.typing import ArrayLike

from netpen.analysis.wording import counted
from netpen.fitting.inputs import PerSample
from netpen.models.fitted import FittedModel
from netpen.models.plausibility import (
    describe_faults,
    refuse_if_most,
    sample_faults,
    scale_difference,
)
from netpen.outcomes import check_same_order, per_sample, sample_index
from netpen.typing import Matrix

# With fewer new samples than this, or a tenth of the cohort, it is the training cohort.
_LEAST_NEW = 10


def eligible_samples(
    model: FittedModel,
    X: Matrix,
    given: PerSample,
    in_sample: ArrayLike | None,
    is_absolute: bool,
    genes_only: bool,
) -> tuple[PerSample, bool, list[str]]:
    """Weights of 0 for the samples that cannot; whether this is the training cohort; and notes."""
    check_same_order(X, sample_weight=given.sample_weight, in_sample=in_sample)
    located, notes = model.locate(X), []
    weight = per_sample(given.sample_weight, "sample_weight", located.count, 1.0)
    is_trained = per_sample(in_sample, "in_sample", located.count, 0.0) != 0
    # Rescaling gives any cohort the training means, which is all that an older model knows.
    if is_absolute or model.can_recognize(located):
        is_trained |= model.trained_on(located)
    shared, new = (int(np.count_nonzero(weight[side])) for side in (is_trained, ~is_trained))
    is_training = bool(shared and new < max(_LEAST_NEW, (shared + new) / 10))
    if shared and not is_training:
        weight[is_trained] = 0.0
        notes.append(
            f"Left out, since the model was trained on them: {counted(shared, 'sample')} of "
            f"{shared + new:,}, whose genes match those of training patients."
        )
    is_on_scale = scale_difference(model, located) is None
    faults = sample_faults(model, located, genes=is_on_scale, covariates=not genes_only)
    refuse_if_most(faults, sample_index(X))
    if (faults != "").any():
        weight[faults != ""] = 0.0
        notes.append(
            f"Left out, since they are unlike the training data: there is no prediction "
            f"{describe_faults(faults, sample_index(X))}"
        )
    return given._replace(sample_weight=weight), is_training, notes
