"""Thinning points to a least distance apart."""

from __future__ import annotations

import numpy as np

from ..job import Job
from ..libraries import kd_tree


def first_of_each(*keys: np.ndarray) -> np.ndarray:
    """The index of the first row with each combination of keys, in order."""
    order = np.lexsort(keys)
    starts = np.arange(len(order)) == 0
    for key in keys:
        starts[1:] |= key[order][1:] != key[order][:-1]
    return np.sort(order[starts])


def thin(places: np.ndarray, distance: float, job: Job) -> np.ndarray:
    """Indices of places, of the shape (points, 3), that are all more than `distance` apart.

    Earlier places are preferred, and each one dropped lies within `distance` of one that is kept.
    """
    kept, left = [np.empty(0, int)], np.arange(len(places))
    while len(left):
        job.check()
        # One candidate per small cube bounds the number of close pairs, however dense the points.
        candidates = left[first_of_each(*np.floor(places[left] / (0.57 * distance)).T)]
        tree = kd_tree(places[candidates], balanced_tree=False)
        chosen = candidates[
            _greedy(len(candidates), tree.query_pairs(distance, output_type="ndarray"))
        ]
        kept.append(chosen)
        left = np.setdiff1d(left, candidates, assume_unique=True)
        nearest = kd_tree(places[chosen], balanced_tree=False).query(
            places[left], distance_upper_bound=distance * (1 + 1e-12), workers=job.threads
        )[0]
        left = left[nearest > distance]
    return np.sort(np.concatenate(kept))


def _greedy(count: int, pairs: np.ndarray) -> np.ndarray:
    """Keep each point unless an earlier, kept one is its neighbour. Pairs are (earlier, later)."""
    alive = np.full(count, True)
    earlier, later = pairs.T
    while len(earlier):
        unopposed = alive.copy()
        unopposed[later] = False
        alive[later[unopposed[earlier]]] = False
        open_pairs = alive[earlier] & alive[later]
        earlier, later = earlier[open_pairs], later[open_pairs]
    return alive
