"""k-means that gives the same clusters on every machine."""

import numpy as np
from sklearn.cluster import KMeans, kmeans_plusplus

from dsnn_bench.core.arrays import Floats, Ints


def k_means(
    points: Floats, repeats: Ints, count: int, rng: np.random.Generator
) -> tuple[Floats, Ints]:
    """Cluster distinct points that stand `repeats` times: the centres and their nearest members."""
    # Categorical rows tie all the time, and rounding error would break the ties differently under
    # each BLAS. A seeded nudge, far below any real distance, breaks them first.
    nudge = 1e-5 * max(float(points.std(axis=0).max()), 1e-9)
    points = points + rng.normal(scale=nudge, size=points.shape)
    seed = int(rng.integers(2**31))
    start, _ = kmeans_plusplus(
        points, count, sample_weight=repeats, random_state=seed, n_local_trials=1
    )
    clustering = KMeans(count, init=start, n_init=1, max_iter=30).fit(points, sample_weight=repeats)
    centres, cluster_of = clustering.cluster_centers_, clustering.labels_
    # The two members of a pair are equally far from its centre: the first one wins.
    distance = np.square(points - centres[cluster_of]).sum(axis=1)
    order = np.lexsort((distance * (1 + 1e-8 * np.arange(len(points))), cluster_of))
    return centres, order[np.unique(cluster_of[order], return_index=True)[1]]


def distinct_rows(values: Floats) -> tuple[Ints, Ints]:
    """The first row of each kind, in the table's order, and how often each stands."""
    cells = np.ascontiguousarray(np.where(np.isnan(values), np.inf, values + 0.0))
    rows = cells.view(f"V{cells.itemsize * cells.shape[1]}").ravel()
    _, first, repeats = np.unique(rows, return_index=True, return_counts=True)
    order = first.argsort()
    return first[order], repeats[order]
