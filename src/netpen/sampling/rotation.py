"""Integrating out the covariates and the background, by turning to the genes' principal axes."""

import numpy as np
from scipy.linalg import blas, eigh, orth

from netpen.sampling.arrays import Rotated
from netpen.typing import Array, Floats

# Single precision cannot tell smaller eigenvalues from 0.
_SMALLEST_EIGENVALUE = 1e-6
_VECTOR_LENGTH = 32


def rotate(
    genes: Array,
    covariates: Floats,
    outcome: Floats,
    slab_unit: Floats,
    backgrounds: Floats,
    noise_samples: int,
) -> Rotated:
    """The least-squares problem in at most min(n, p) rows. `genes` (n x p, float32) is spoilt.

    The work is n p min(n, p): the eigenvectors are those of the smaller Gram matrix.
    `noise_samples` is 0 if the noise has a variance of 1, and else how many it is learnt from.
    """
    basis = orth(covariates, rcond=1e-9) if covariates.size else covariates
    outcome = outcome - basis @ (basis.T @ outcome)
    if basis.size:
        single = basis.astype(np.float32)
        genes = blas.sgemm(-1, genes.T @ single, single.T, 1, genes.T, overwrite_c=True).T

    is_wide = genes.shape[0] <= genes.shape[1]
    gram = genes @ genes.T if is_wide else genes.T @ genes
    eigenvalues, axes = eigh(gram.T, overwrite_a=True, check_finite=False, driver="evd")
    kept = eigenvalues > _SMALLEST_EIGENVALUE * max(eigenvalues[-1], 1e-6)
    # Empty rows change nothing, and spare each vectorized loop its slow remainder.
    padding = (0, -kept.sum() % _VECTOR_LENGTH if kept.any() else _VECTOR_LENGTH)
    eigenvalues, axes = np.pad(eigenvalues[kept], padding), np.pad(axes[:, kept], ((0, 0), padding))
    if is_wide:
        rotated, turned = genes.T @ axes, outcome @ axes
    else:
        lengths = np.sqrt(eigenvalues)
        rotated = np.ascontiguousarray(axes * lengths)
        turned = (outcome.astype(np.float32) @ genes) @ axes / np.where(lengths > 0, lengths, 1)
    rotated *= slab_unit.astype(np.float32)[:, None]

    weights = 1 / (1 + np.outer(backgrounds, eigenvalues))
    return Rotated(
        rotated,
        turned.astype(np.float32),
        weights.astype(np.float32),
        np.log(weights).sum(axis=1),
        max(float(outcome @ outcome - turned @ turned), 0.0) if noise_samples else 0.0,
        max(noise_samples - basis.shape[1], 1) if noise_samples else 0,
    )
