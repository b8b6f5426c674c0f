"""Putting expression on a log scale."""

import numpy as np
from scipy import sparse

from netpen.errors import InputError
from netpen.preprocessing.preparation import Transform
from netpen.typing import Floats, Matrix

# No assay spans 2 ** 50, so a wider range is not in logs.
_WIDEST_LOG_RANGE = 50
_LARGEST_LOG = 25
_VALUES_SAMPLED = 200_000


def refuse_unlogged(values: Matrix) -> None:
    """Stop at counts or raw intensities, whose few largest values would decide a fit."""
    stored = _some_values(values)
    if not len(stored):
        return
    low, high = np.quantile(stored, [0.001, 0.999])
    counts = low >= 0 and high - low > _LARGEST_LOG and (stored % 1 == 0).all()
    if counts or high - low > _WIDEST_LOG_RANGE:
        raise InputError(
            f"Most values lie from {low:,.6g} to {high:,.6g}, so they seem not to be logged. Give "
            "`transform='log2'` for log2(x + 1), where values below the floor of 0 (see `floor`) "
            "are first raised to it; `transform='log2cpm'` for raw read counts; or "
            "`transform='none'` to use them as they are."
        )


def refuse_logged(values: Matrix, transform: Transform) -> None:
    """Stop before logs are taken twice: counts are whole, and intensities reach far higher."""
    stored = _some_values(values)
    if len(stored) and stored.max() <= _LARGEST_LOG and (stored % 1 != 0).any():
        raise InputError(
            f"The values lie from {stored.min():.3g} to {stored.max():.3g}, so they seem to be "
            f"logs already, and `transform={transform.name!r}` would take logs again. Give "
            "`transform='none'`; or, if they are not logs, log them in the file."
        )


def apply_transform(
    values: Matrix, transform: Transform, library_sizes: Floats | None = None
) -> tuple[Matrix, int]:
    """Transform samples x genes, each sample by itself. Also counts the values below the floor.

    With `library_sizes`, the values are first taken per million of those.
    """
    if transform.name == "none":
        return values, 0
    is_sparse = sparse.issparse(values)
    if is_sparse and transform.floor > 0:
        raise InputError("A floor above 0 would fill a sparse matrix. Leave out `floor`.")
    result = sparse.csr_array(values, copy=True) if is_sparse else values.copy()
    stored = result.data if is_sparse else result
    if library_sizes is not None:
        if (stored < 0).any():
            raise InputError("log2cpm needs counts, but some values are negative. Use log2.")
        factors = 1e6 / np.where(library_sizes > 0, library_sizes, 1)
        stored *= np.repeat(factors, np.diff(result.indptr)) if is_sparse else factors[:, None]
    raised = int((stored < transform.floor).sum())
    np.maximum(stored, transform.floor, out=stored)
    np.log2(np.add(stored, 1, out=stored), out=stored)
    return result, raised


def _some_values(values: Matrix) -> Floats:
    stored = values.data if sparse.issparse(values) else values.ravel(order="K")
    if len(stored) > _VALUES_SAMPLED:
        stored = np.random.default_rng(0).choice(stored, _VALUES_SAMPLED)
    return stored[~np.isnan(stored)]
