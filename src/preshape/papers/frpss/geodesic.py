"""Geometry on the Pre-Shape sphere (Eq. 2, 3 and 13). A point is a unit vector along the last axis."""

from collections.abc import Sequence

import numpy as np


def geodesic_distance(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """theta = arccos <a, b>."""
    return np.arccos((a * b).sum(-1).clip(-1, 1))


def slerp(a: np.ndarray, b: np.ndarray, t: np.ndarray | float) -> np.ndarray:
    """Eq. 2: cos(t theta) a + sin(t theta) (b - a cos theta) / sin theta.

    The equation is 0/0 for equal or opposite points, which have no one geodesic; the result is then `a`.
    """
    theta = geodesic_distance(a, b)[..., None]
    turn = np.asarray(t)[..., None] * theta
    defined = np.sin(theta) > 1e-4
    point = np.cos(turn) * a + np.sin(turn) * (b - a * np.cos(theta)) / np.where(defined, np.sin(theta), 1)
    return np.where(defined, point, a).astype(a.dtype)


def fags(points: Sequence[np.ndarray] | np.ndarray, weights: Sequence[np.ndarray] | np.ndarray) -> np.ndarray:
    """Eq. 3: walk toward each point in turn, by its share of the weight so far."""
    mean, total = points[0], weights[0]
    for point, weight in zip(points[1:], weights[1:], strict=True):
        total = total + weight
        mean = slerp(mean, point, weight / np.maximum(total, 1e-12))
    return mean


def nearest(points: np.ndarray, candidates: np.ndarray) -> np.ndarray:
    """Eq. 13: for each of (K, D) points, the closest of (n, D) candidates."""
    return candidates[geodesic_distance(points[:, None], candidates).argmin(1)]
