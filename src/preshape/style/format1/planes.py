"""A picture broken into flat planes, by straight cuts that follow its largest contrasts."""

import heapq
import itertools
from typing import NamedTuple

import numpy as np

from preshape.synthesis.kernel import Array

PLANE_AREA = 1300  # working pixels, on average
ANGLES, POINTS = 10, 160  # that are tried for each cut, and that judge it
BLANK_WORTH = 1e-5  # the contrast that an area is taken to gain with each pixel, so that a sky is broken too


class Planes(NamedTuple):
    """Each field has one entry for each pixel."""

    number: Array
    depth: Array  # the distance to the nearest cut
    shade: Array  # falling away from some cuts, lighter on one side and darker on the other


def planes_of(colours: Array, rng: np.random.Generator) -> Planes:
    """Of (h, w, 3) colours."""
    shape = colours.shape[:2]
    places, values = np.indices(shape, np.float32).reshape(2, -1), colours.reshape(-1, 3)
    number, depth, shade = np.zeros(len(values), np.int64), np.full(len(values), np.inf), np.zeros(len(values))
    waiting: list[tuple[float, int, Array, Array, float]] = []
    names = itertools.count()

    def add(members: Array) -> None:
        number[members] = name = next(names)
        if len(members) >= PLANE_AREA // 8:
            some = rng.choice(members, POINTS)
            gain, normal, offset = _best_cut(places[:, some], values[some], rng)
            worth = (gain + BLANK_WORTH * len(members)) * len(members)
            heapq.heappush(waiting, (-worth, name, members, normal, offset))

    add(np.arange(len(values)))
    for _ in range(len(values) // PLANE_AREA):
        if not waiting:
            break
        *_, members, normal, offset = heapq.heappop(waiting)
        # The cut goes through a pixel, whose side must not depend on how the processor rounds.
        distance = (normal @ places[:, members] - offset).round(9)
        depth[members] = np.minimum(depth[members], abs(distance))
        shade[members] += rng.choice((-1, 1)) * np.exp(-abs(distance) / 12) * np.where(distance > 0, 1, -0.3)
        add(members[distance > 0])
        add(members[distance <= 0])
    return Planes(*(each.reshape(shape) for each in (number, depth, shade)))


def _best_cut(places: Array, values: Array, rng: np.random.Generator) -> tuple[float, Array, float]:
    """The variance that the best line explains, its normal and its offset. Slivers count for less."""
    angles = (np.arange(ANGLES) + rng.random()) * np.pi / ANGLES
    normals = np.stack([np.cos(angles), np.sin(angles)], 1)
    heights = normals @ places
    order = heights.argsort(1)
    sums = (values - values.mean(0))[order].cumsum(1)[:, :-1] / POINTS
    share = np.arange(1, POINTS) / POINTS
    gains = (sums**2).sum(2) / (share * (1 - share) + 0.03)
    breadth = (heights.std(1, keepdims=True) / heights.std(1).max(initial=1)) ** 1.5
    angle, split = np.unravel_index((gains * breadth).argmax(), gains.shape)
    return float(gains[angle, split]), normals[angle], float(heights[angle, order[angle, split]])
