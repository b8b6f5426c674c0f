"""Kernels for a separate small model for each gene, and for comparing the genes' effects."""

import numpy as np

from netpen.compiled import kernel
from netpen.families.arrays import Derivatives, Loss
from netpen.families.kernels import curve, evaluate
from netpen.typing import Array, Floats


@kernel
def one_gene_derivatives(
    loss: Loss,
    at: Derivatives,
    columns: Floats,
    genes: Floats,
    coef: Floats,
    value: Floats,
    gradient: Floats,
    hessian: Floats,
) -> None:
    """The mean loss of eta = offset + coef[g] @ columns, with genes[g] as the first column.

    columns is k x n (its first row is overwritten), genes is g x n and coef is g x k. Fills
    value (g), gradient (g x k) and hessian (g x k x k).
    """
    size, count = columns.shape
    eta, product = np.empty(count), np.empty(count)
    for gene in range(len(genes)):
        for row in range(count):
            columns[0, row] = genes[gene, row]
            eta[row] = loss.offset[row]
        for j in range(size):
            for row in range(count):
                eta[row] += coef[gene, j] * columns[j, row]
        value[gene] = evaluate(loss, eta, at)
        for j in range(size):
            curve(loss, at, columns[j], product)
            total = 0.0
            for row in range(count):
                total += columns[j, row] * at.gradient[row]
            gradient[gene, j] = total
            for k in range(j + 1):
                total = 0.0
                for row in range(count):
                    total += columns[k, row] * product[row]
                hessian[gene, j, k] = hessian[gene, k, j] = total


@kernel
def random_pair_distance(values: Floats, bits: Array) -> float:
    """The sum of |values[i] - values[j]| over random pairs i != j, one for each 64 random bits."""
    count, half, low = np.uint64(len(values)), np.uint64(32), np.uint64(0xFFFFFFFF)
    total = 0.0
    for k in range(len(bits)):
        first = ((bits[k] >> half) * count) >> half
        second = ((bits[k] & low) * (count - np.uint64(1))) >> half
        total += abs(values[first] - values[second + np.uint64(second >= first)])
    return total
