"""One site from each k-means cluster, so that a draw covers environmental space evenly."""

from __future__ import annotations

import numpy as np

from ..job import Job
from ..libraries import kd_tree

_ITERATIONS = 8


def one_per_cluster(values: np.ndarray, count: int, job: Job) -> np.ndarray:
    """Indices of `count` sites. They must come in random order, which is the only chance used."""
    if values.shape[1] <= count:
        return np.arange(values.shape[1])
    spread = values.std(axis=1)
    points = (values.T - values.mean(axis=1)) / np.where(spread > 0, spread, 1)
    # Starting from the end keeps the starting centres apart from the members picked below.
    centres = points[-count:].copy()
    for _ in range(_ITERATIONS):
        job.check()
        cluster = kd_tree(centres).query(points, workers=job.threads)[1]
        sizes = np.bincount(cluster, minlength=count)
        sums = np.column_stack([np.bincount(cluster, axis, count) for axis in points.T])
        centres[sizes > 0] = sums[sizes > 0] / sizes[sizes > 0, None]
    chosen = np.unique(cluster, return_index=True)[1]
    # Clusters left empty by identical sites are made up at random.
    return np.r_[chosen, np.setdiff1d(np.arange(len(points)), chosen)[: count - len(chosen)]]
