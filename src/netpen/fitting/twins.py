"""Rows with identical genes: one patient, entered more than once."""

import numpy as np
from scipy import sparse

from netpen.solvers.design import Design
from netpen.typing import Floats, Indices, Mask

# Rows with fewer distinct values, such as those of a few genotypes, can be alike by chance.
_TELLING_VALUES = 8


def first_twins(design: Design, is_gene: Mask, totals: Floats) -> Indices:
    """For each row, the first that has the same genes. `totals` are equal for such rows."""
    first = np.arange(len(totals))
    order = np.argsort(totals)
    is_close = np.diff(totals[order]) <= 1e-11 * np.abs(totals).max()
    seen: dict[bytes, int] = {}
    if not is_close.any() or is_gene.sum() < _TELLING_VALUES:
        return first
    suspects = np.union1d(order[1:][is_close], order[:-1][is_close])
    values = design.columns.values[design.rows[suspects]]
    values = sparse.csr_array(values[:, is_gene])
    for row, start, end in zip(suspects, values.indptr, values.indptr[1:], strict=False):
        entries = values.data[start:end]
        if len(np.unique(entries)) >= _TELLING_VALUES:
            first[row] = seen.setdefault(
                entries.tobytes() + values.indices[start:end].tobytes(), row
            )
    return first
