"""Whether new samples are enough like the training ones for a prediction to mean anything."""

import warnings
from collections.abc import Iterator
from contextlib import suppress

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse

from netpen.errors import InputError, list_some
from netpen.models.features import Located
from netpen.models.fitted import FittedModel
from netpen.outcomes import sample_index
from netpen.preprocessing.rescaling import describe_scale_difference, stray_samples
from netpen.typing import Array, Floats, Indices, Mask, Matrix

# Genes outside the model show the scale best, since a selected subgroup moves the model's own.
_WITNESSES = 500
_ROWS_FOR_SCALE = 2000
_BAND_ENTRIES = 4_000_000
# How far a value may lie beyond the training range, in standard deviations or half its width.
_BEYOND = 3.0
# Where a file does not give the range: most skewed covariates lie within twice this.
_ASSUMED_REACH = 5.0
LACKS_GENES = "it lacks values for genes that carry most of the model's weight"
OFF_SCALE = "its genes are on another scale"


def trusted_predictor(model: FittedModel, X: Matrix, offset: ArrayLike | None) -> Floats:
    """The linear predictor behind an absolute prediction: NaN for a sample that cannot get one."""
    located = model.locate(X)
    eta = model.linear_predictor(located, offset)
    if model.has_offset and offset is None:
        raise InputError(
            "This model was trained with an offset, so its predictions need one: pass `offset`, "
            "which may be 0."
        )
    if difference := scale_difference(model, located):
        raise InputError(
            f"X is on another scale than the training data: {difference}. Put it on that scale, "
            "or use linear_predictor, which only ranks. To overrule this, pass check=False."
        )
    faults = sample_faults(model, located)
    is_faulty = faults != ""
    refuse_if_most(faults, sample_index(X), " To overrule this, pass check=False.")
    if is_faulty.any():
        warnings.warn(f"No prediction {describe_faults(faults, sample_index(X))}", stacklevel=4)
    if model.features.medians is not None and (lacking := lacks_genes(model, located)).any():
        where = describe_faults(np.where(lacking, LACKS_GENES, ""), sample_index(X))
        warnings.warn(f"The prediction rests on training medians {where}", stacklevel=4)
    return np.where(is_faulty, np.nan, eta)


def describe_faults(faults: Array, samples: pd.Index | None) -> str:
    rows = np.flatnonzero(faults != "")
    names = [f"row {row}" if samples is None else samples[row] for row in rows]
    return f"for {list_some(names)}. For {names[0]}, {faults[rows[0]]}."


def refuse_if_most(faults: Array, samples: pd.Index | None, advice: str = "") -> None:
    count = np.count_nonzero(faults != "")
    if count > len(faults) / 2:
        raise InputError(
            f"{count:,} of the {len(faults):,} samples are unlike the training data, so there is "
            f"no prediction {describe_faults(faults, samples)} Check the units, and any code for a "
            f"missing value.{advice}"
        )


def scale_difference(model: FittedModel, located: Located) -> str | None:
    """How the cohort's genes as a whole clearly differ from the training ones, if they do."""
    if not len(model.used_genes):
        return None
    genes, values = _witnesses(model, located)
    values = _dense(values[:: -(-located.count // _ROWS_FOR_SCALE)])
    mean, scale = model.features.mean[genes], model.features.scale[genes]
    # A few strays would swell every gene's spread, and are judged one by one instead.
    is_stray = stray_samples(values, mean, scale)
    return describe_scale_difference(values[~is_stray | (is_stray.mean() > 0.5)], mean, scale)


def sample_faults(
    model: FittedModel, located: Located, *, genes: bool = True, covariates: bool = True
) -> Array:
    """For each sample, why it cannot get a prediction; empty if it can. Gaps are passed over."""
    features, faults = model.features, np.full(located.count, "", dtype=object)
    used = model.used[located.place[model.used] >= 0]
    clinical = used[~features.penalized[used] & covariates]
    for rows, values in _bands(located.values(clinical)):
        _blame(faults[rows], model, clinical, values, _is_implausible(model, clinical, values))
    if not genes or not len(model.used_genes):
        return faults
    scored = used[features.penalized[used]]
    for rows, values in _bands(located.values(scored)):
        # A stray value matters if it moves the score by twice what all genes together usually do.
        pull = _overshoot(model, scored, values) * np.abs(model.coef[scored])
        is_decisive = pull.sum(axis=1, keepdims=True) > 2 * np.linalg.norm(model.per_sd[scored])
        is_largest = pull == pull.max(axis=1, keepdims=True, initial=0)
        _blame(faults[rows], model, scored, values, is_decisive & is_largest)
    witnesses, all_values = _witnesses(model, located)
    for rows, values in _bands(all_values):
        is_stray = stray_samples(values, features.mean[witnesses], features.scale[witnesses])
        faults[rows][is_stray] = OFF_SCALE
    return faults


def lacks_genes(model: FittedModel, located: Located) -> Mask:
    """The samples whose gaps cover most of the weight of the model's genes that X has."""
    genes = model.used_genes[located.place[model.used_genes] >= 0]
    weight = np.abs(model.per_sd[genes])
    parts = [np.isnan(values) @ weight for _, values in _bands(located.values(genes))]
    return np.concatenate(parts) > weight.sum() / 2


def _witnesses(model: FittedModel, located: Located) -> tuple[Indices, Matrix]:
    features = model.features
    genes = np.flatnonzero(features.penalized & (features.scale > 0) & (located.place >= 0))
    genes = genes[:: max(1, len(genes) // _WITNESSES)]
    with suppress(InputError):  # A column that the model does not use may hold anything.
        return genes, located.values(genes)
    return model.used_genes, located.values(model.used_genes)


def _dense(values: Matrix) -> Floats:
    values = values.toarray() if sparse.issparse(values) else values
    return np.where(np.isinf(values), np.nan, values)


def _bands(values: Matrix) -> Iterator[tuple[slice, Floats]]:
    height = max(1, _BAND_ENTRIES // max(1, values.shape[1]))
    values = values.tocsr() if sparse.issparse(values) else values
    for first in range(0, values.shape[0], height):
        yield slice(first, first + height), _dense(values[first : first + height])


def _range(model: FittedModel, columns: Indices) -> tuple[Floats, Floats]:
    features = model.features
    low, high, mean, scale = (
        values[columns] for values in (features.low, features.high, features.mean, features.scale)
    )
    is_indicator = np.isclose(scale**2, mean * (1 - mean))
    reach = np.where(features.penalized[columns] | is_indicator, np.inf, _ASSUMED_REACH * scale)
    return np.where(np.isnan(low), mean - reach, low), np.where(np.isnan(high), mean + reach, high)


def _overshoot(model: FittedModel, columns: Indices, values: Floats) -> Floats:
    """How far each value lies beyond what is plausible; 0 for most."""
    low, high = _range(model, columns)
    margin = np.maximum(_BEYOND * model.features.scale[columns], (high - low) / 2)
    return np.fmax(np.fmax(low - margin - values, values - high - margin), 0)


def _is_implausible(model: FittedModel, columns: Indices, values: Floats) -> Mask:
    """A covariate far out of range, a negative code for "missing", or one in a far larger unit."""
    features, low = model.features, _range(model, columns)[0]
    is_code = (low > -1e-9) & (values <= -1) & (values % 1 == 0)
    is_tiny = (values < low / 10) & (values < features.mean[columns] - 3 * features.scale[columns])
    return (_overshoot(model, columns, values) > 0) | is_code | (is_tiny & (values > 0))


def _blame(
    faults: Array, model: FittedModel, columns: Indices, values: Floats, is_faulty: Mask
) -> None:
    features = model.features
    for row, place in zip(*np.nonzero(is_faulty), strict=True):
        column = columns[place]
        trained = f"{features.low[column] + 0:z.4g} to {features.high[column]:.4g}"
        if np.isnan(features.low[column]):
            trained = f"a mean of {features.mean[column]:.4g}"
        name = f"column {column}" if features.names is None else features.names[column]
        faults[row] = f"{name} is {values[row, place]:g}, where training had {trained}"
