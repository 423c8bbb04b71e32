"""Means and scatter of tall float32 matrices, summed in float64 a block at a time."""

from collections.abc import Iterator

import numpy as np

from dsnn_bench.core.arrays import Floats, row_blocks


def centred_blocks(matrix: Floats, mean: Floats) -> Iterator[tuple[slice, Floats]]:
    """Yield the slice of each block of rows, and those rows less `mean`."""
    for block in row_blocks(*matrix.shape):
        yield block, matrix[block] - mean


def mean_and_scatter(matrix: Floats) -> tuple[Floats, Floats]:
    """Return the column means and the scatter matrix, which is rows times the covariance."""
    mean = matrix.mean(axis=0, dtype=np.float64)
    scatter = np.zeros((len(mean), len(mean)))
    for _, centred in centred_blocks(matrix, mean):
        scatter += centred.T @ centred
    return mean, scatter
