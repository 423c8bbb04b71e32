"""k-means that gives the same clusters on every machine."""

import numpy as np
from sklearn.cluster import KMeans, kmeans_plusplus

from dsnn_bench.core.arrays import Floats, Ints

_RELATIVE_NUDGE = 1e-5
"""The standard deviation of the tie-breaking noise, relative to that of the widest column."""
_MOST_ITERATIONS = 30


def k_means(
    points: Floats, repeats: Ints, count: int, rng: np.random.Generator
) -> tuple[Floats, Ints]:
    """Cluster distinct points, each weighted by its number of `repeats`.

    Return the centres, and the index of the member nearest to each centre.
    """
    # Categorical rows tie all the time, and rounding error would break the ties differently under
    # each BLAS. A seeded nudge, far below any real distance, breaks them first.
    nudge = _RELATIVE_NUDGE * max(float(points.std(axis=0).max()), 1e-9)
    points = points + rng.normal(scale=nudge, size=points.shape)
    seed = int(rng.integers(2**31))
    start, _ = kmeans_plusplus(
        points, count, sample_weight=repeats, random_state=seed, n_local_trials=1
    )
    clustering = KMeans(count, init=start, n_init=1, max_iter=_MOST_ITERATIONS)
    clustering.fit(points, sample_weight=repeats)
    centres, cluster_of = clustering.cluster_centers_, clustering.labels_
    # In a cluster of two, both members can be equally far from the centre. A tiny factor that grows
    # with the index makes the first one win.
    distance = np.square(points - centres[cluster_of]).sum(axis=1)
    order = np.lexsort((distance * (1 + 1e-8 * np.arange(len(points))), cluster_of))
    return centres, order[np.unique(cluster_of[order], return_index=True)[1]]


def distinct_rows(values: Floats) -> tuple[Ints, Ints]:
    """Return the index of each distinct row's first occurrence, in order, and its count."""
    # Rows are compared as bytes, so all NaNs become one value, and adding 0.0 turns -0.0 into 0.0.
    cells = np.ascontiguousarray(np.where(np.isnan(values), np.inf, values + 0.0))
    rows = cells.view(f"V{cells.itemsize * cells.shape[1]}").ravel()
    _, first, repeats = np.unique(rows, return_index=True, return_counts=True)
    order = first.argsort()
    return first[order], repeats[order]
