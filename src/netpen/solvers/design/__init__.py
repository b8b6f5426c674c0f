"""Reading X, dense or sparse, as centred and scaled columns."""

from netpen.solvers.design.design import Design
from netpen.solvers.design.stored import DenseColumns, SparseColumns, StoredColumns

__all__ = ["DenseColumns", "Design", "SparseColumns", "StoredColumns"]
