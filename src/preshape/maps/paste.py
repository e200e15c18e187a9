"""Paste one piece over a window of a map, along the cut where the two agree best.

This is one expansion move (Boykov, Veksler and Zabih 2001) with the seam cost of Kwatra et al. (2003): old seams
are charged for, so a paste that covers a bad one gains by it.

`features` is (h, w, 2 + C) on the source: how much a mismatch there is masked by texture, what it costs to cut
there at all, and then the values that are compared.
"""

import numpy as np

from preshape.maps.kernel import Array, kernel, leaf
from preshape.maps.mincut import DOWN, RIGHT, minimum_cut
from preshape.maps.sourcemap import EMPTY, Shape, locate

MASKING, SOLIDITY, VALUES = 0, 1, 2
FORCED = 1e4  # a price that outweighs any seam
UNITS = 4096  # the cut works in integers, so that it is exact
ABSENT = -(1 << 29)


@leaf
def mismatch(a: Array, b: Array) -> float:
    """How visible it is to swap one feature vector for another."""
    total = np.float32(0)
    for channel in range(VALUES, len(a)):
        total += (a[channel] - b[channel]) ** 2
    ratio = total / (a[MASKING] + b[MASKING])
    # Convex at first: a long faint seam is better than a short plain one.
    return ratio * (0.15 + ratio) / (1.5 + 0.25 * ratio) + a[SOLIDITY] + b[SOLIDITY]


@leaf
def _swap(features: Array, y: int, x: int, y2: int, x2: int) -> float:
    bottom, right = features.shape[0] - 1, features.shape[1] - 1
    a = features[min(max(y, 0), bottom), min(max(x, 0), right)]
    cost = mismatch(a, features[min(max(y2, 0), bottom), min(max(x2, 0), right)])
    inside = min(y, x, y2, x2) >= 0 and max(y, y2) <= bottom and max(x, x2) <= right
    return cost if inside else 1.5 * cost + 0.3  # a cut along the source's own edge is straight, and so shows more


@leaf
def seam_cost(features: Array, y: int, x: int, y2: int, x2: int, down: int) -> float:
    """The cost of showing source position (y2, x2) one step right of, or below, position (y, x)."""
    right = 1 - down
    if y == ABSENT or y2 == ABSENT or (y2 == y + down and x2 == x + right):
        return 0.0
    return _swap(features, y, x, y2 - down, x2 - right) + _swap(features, y + down, x + right, y2, x2)


@kernel
def seam_costs(features: Array, first: Array, second: Array, step: Array) -> Array:
    costs = np.empty(len(first))
    for k in range(len(first)):
        costs[k] = seam_cost(features, first[k, 0], first[k, 1], second[k, 0], second[k, 1], step[k, 0])
    return costs


@leaf
def wrapped(position: int, size: int, period: int) -> int:
    """The place on the canvas that a window's position stands for, or -1 past an edge that does not wrap."""
    if 0 <= position < size:
        return position
    return position % size if period == size else -1


@kernel
def window_sources(
    labels: Array, pieces: Array, period: Shape, piece: int, top: int, left: int, height: int, width: int
) -> Array:
    """(h + 2, w + 2, 4): the old source position and the piece's, over a window and the ring around it."""
    sources = np.full((height + 2, width + 2, 4), ABSENT, np.int64)
    for i in range(height + 2):
        y = wrapped(top + i - 1, labels.shape[0], period[0])
        for j in range(width + 2):
            x = wrapped(left + j - 1, labels.shape[1], period[1])
            if y >= 0 and x >= 0:
                if labels[y, x] != EMPTY:
                    sources[i, j, 0], sources[i, j, 1] = locate(pieces, period, labels[y, x], y, x)
                sources[i, j, 2], sources[i, j, 3] = locate(pieces, period, piece, y, x)
    return sources


@leaf
def _pair(features: Array, sources: Array, i: int, j: int, down: int, first_new: int, second_new: int) -> float:
    a, b = sources[i, j, 2 * first_new :], sources[i + down, j + 1 - down, 2 * second_new :]
    return seam_cost(features, a[0], a[1], b[0], b[1], down)


@kernel
def cut(features: Array, sources: Array, free: Array, price: Array) -> tuple[Array, float]:
    """Which of the `free` places take the new piece, and by how much the cost of the seams changes.

    `price` is what each place pays for the change. All arrays cover the window and its ring, which is never free.
    """
    height, width = free.shape
    capacity = np.zeros((height * width, 4), np.int64)
    excess = np.zeros(height * width, np.int64)
    for i in range(height - 1):
        for j in range(width - 1):
            node = i * width + j
            if free[i, j]:
                excess[node] += round(price[i, j] * UNITS)
            for down in range(2):
                first, second = free[i, j], free[i + down, j + 1 - down]
                if not (first or second):
                    continue
                other = node + (width if down else 1)
                old = round(_pair(features, sources, i, j, down, 0, 0) * UNITS)
                first_only = round(_pair(features, sources, i, j, down, 1, 0) * UNITS) - old if first else 0
                second_only = round(_pair(features, sources, i, j, down, 0, 1) * UNITS) - old if second else 0
                if first and second:
                    both = round(_pair(features, sources, i, j, down, 1, 1) * UNITS) - old
                    # Squared differences can break the triangle inequality; the surplus is then left out.
                    coupling = max(first_only + second_only - both, 0)
                    share = min(max(first_only, 0), coupling)
                    direction = DOWN if down else RIGHT
                    capacity[other, direction ^ 1], capacity[node, direction] = share, coupling - share
                    first_only -= share
                    second_only = both - first_only
                excess[node] += first_only
                excess[other] += second_only
    taken = minimum_cut(capacity, excess, width).reshape(height, width)
    change = 0.0
    for i in range(height - 1):
        for j in range(width - 1):
            for down in range(2):
                first, second = taken[i, j], taken[i + down, j + 1 - down]
                if first or second:
                    change += _pair(features, sources, i, j, down, np.int64(first), np.int64(second))
                    change -= _pair(features, sources, i, j, down, 0, 0)
    return taken, change


@kernel
def stamp(labels: Array, period: Shape, piece: int, top: int, left: int, taken: Array) -> None:
    """Write the places that `cut` chose into the map."""
    for i in range(1, taken.shape[0] - 1):
        y = wrapped(top + i - 1, labels.shape[0], period[0])
        for j in range(1, taken.shape[1] - 1):
            if taken[i, j]:
                labels[y, wrapped(left + j - 1, labels.shape[1], period[1])] = piece
