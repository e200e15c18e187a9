"""Groups of similar places."""

import warnings

import numpy as np
from scipy.cluster import vq

from preshape.synthesis.kernel import Array


def clusters(look: Array, count: int) -> Array:
    """(h, w): k-means from the farthest points, so that small distinct things get a cluster of their own."""
    some = some_of(look, 4096).astype(np.float64)
    centres, distances = [some[0]], np.full(len(some), np.inf)
    while len(centres) < count:
        distances = np.minimum(distances, squared_distances(some, centres[-1][None])[:, 0])
        centres.append(some[distances.argmax()])
    with warnings.catch_warnings(action="ignore"):  # a flat picture leaves clusters empty
        found, _ = vq.kmeans2(some, np.array(centres), 12, minit="matrix")
    return vq.vq(look.reshape(-1, look.shape[2]), found)[0].reshape(look.shape[:2]).astype(np.int64)


def squared_distances(points: Array, others: Array) -> Array:
    return ((points**2).sum(1)[:, None] - 2 * points @ others.T + (others**2).sum(1)).clip(0)


def some_of(look: Array, count: int) -> Array:
    """The same places each time."""
    points = look.reshape(-1, look.shape[2])
    return points[np.random.default_rng(0).permutation(len(points))[:count]]
