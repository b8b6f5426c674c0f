"""The columns that Newton's method works on, with their data and kept Hessian."""

import numpy as np

from netpen.families.arrays import Derivatives
from netpen.solvers.block import Block, dense_block
from netpen.solvers.design import Design
from netpen.solvers.hessian import Gram
from netpen.typing import Floats, Indices, Mask

# Past this many entries, the columns of a sparse X stay sparse.
_MAX_DENSIFIED = 8_000_000
_MAX_IDLE_ENTRIES = 1_000_000
_MAX_GRAM_WIDTH = 3000
_NO_MATRIX = np.zeros((0, 0))


class WorkingSet:
    def __init__(self, design: Design, derivatives: Derivatives) -> None:
        self.design = design
        self.members: Indices = np.zeros(0, dtype=np.int64)
        self.position: Indices = np.full(design.n_columns + 1, -1, dtype=np.int64)
        # Set once conjugate gradients prove slow: a factorization then pays at any width.
        self.is_ill_conditioned = False
        self._gram = Gram(_NO_MATRIX, np.zeros(1, dtype=np.int64), derivatives)
        self._unload()

    def __len__(self) -> int:
        return len(self.members)

    def release(self) -> None:
        """Free the copied columns and the Hessian if they are large. They are rebuilt on demand."""
        if len(self) * len(self.design.rows) > _MAX_IDLE_ENTRIES:
            self._unload()

    def _unload(self) -> None:
        self._columns: Floats = np.zeros((0, len(self.design.rows)))
        self._loaded = 0
        self._block: Block | None = None
        self._gram = self._gram._replace(matrix=_NO_MATRIX)
        self._gram.filled[0] = 0

    def add(self, genes: Indices) -> None:
        self.position[genes] = np.arange(len(self), len(self) + len(genes))
        self.members = np.concatenate([self.members, genes])
        self._block = None

    def keep(self, kept: Mask) -> None:
        """Drop the members that are False in `kept`; the last ones fill their places."""
        count = int(kept.sum())
        holes, movers = np.flatnonzero(~kept[:count]), count + np.flatnonzero(kept[count:])
        if self._loaded == len(self):
            self._columns[holes] = self._columns[movers]
            self._loaded = count
        else:
            self._loaded = 0
        matrix, filled = self._gram.matrix, self._gram.filled
        if filled[0] == len(self):
            matrix[holes, : len(self)] = matrix[movers, : len(self)]
            matrix[:count, holes] = matrix[:count, movers]
            filled[0] = count
        else:
            filled[0] = 0
        self.position[self.members[~kept]] = -1
        self.members[holes] = self.members[movers]
        self.members = self.members[:count]
        self.position[self.members[holes]] = holes
        self._block = None

    @property
    def block(self) -> Block:
        if self._block is None:
            if self._stays_sparse:
                self._unload()
                self._block = self.design.sparse_block(self.members)
            else:
                self._load_columns()
                self._block = dense_block(self._columns[: len(self)])
        return self._block

    @property
    def gram(self) -> Gram:
        """The kept Hessian. It has no matrix where products with the columns cost less."""
        gram, width = self._gram, len(self)
        widest = _MAX_GRAM_WIDTH if self.is_ill_conditioned else 1.3 * len(self.design.rows) + 20
        if width > min(widest, _MAX_GRAM_WIDTH) or self._stays_sparse:
            matrix = _NO_MATRIX
            gram.filled[0] = 0
        elif width > len(gram.matrix):
            filled, capacity = gram.filled[0], min(width + width // 2 + 32, _MAX_GRAM_WIDTH)
            matrix = np.empty((capacity, capacity))
            matrix[:filled, :filled] = gram.matrix[:filled, :filled]
        else:
            return gram
        self._gram = gram._replace(matrix=matrix)
        return self._gram

    @property
    def _stays_sparse(self) -> bool:
        return self.design.columns.is_sparse and len(self) * len(self.design.rows) > _MAX_DENSIFIED

    def _load_columns(self) -> None:
        if len(self) > len(self._columns):
            # Pages that are never written cost nothing, so spare capacity is free.
            capacity = min(4 * len(self) + 256, len(self.position))
            row_count = len(self.design.rows)
            if self._loaded * row_count > _MAX_DENSIFIED:
                self._unload()  # reading them again is better than holding two copies
            grown = np.empty((capacity, row_count))
            grown[: self._loaded] = self._columns[: self._loaded]
            self._columns = grown
        new = slice(self._loaded, len(self))
        self.design.gather(self.members[new], self._columns[new])
        self._loaded = len(self)
