"""Paste one piece over a window of a map, along the cut where the two agree best.

This is one expansion move (Boykov, Veksler and Zabih 2001) with the seam cost of Kwatra et al. (2003): old seams
are charged for, so a paste that covers a bad one gains by it.

`features` is (h, w, 3 + C) on the source: how much a mismatch there is masked by texture; what it costs to cut
there at all; how far it is from being an outline, since a seam that shows an outline on either side reads as one
thing in front of another; and then the values that are compared.
"""

import numpy as np

from preshape.maps.kernel import Array, kernel, leaf
from preshape.maps.mincut import DOWN, RIGHT, minimum_cut
from preshape.maps.sourcemap import EMPTY, Shape, locate, reflect

MASKING, SOLIDITY, INTERIOR, VALUES = range(4)
FORCED = 1e4  # a price that outweighs any seam
UNITS = 4096  # the cut works in integers, so that it is exact
ABSENT = -(1 << 29)


@leaf
def mismatch(a: Array, b: Array) -> float:
    """How visible it is to swap one feature vector for another."""
    total = np.float32(0)
    for channel in range(VALUES, len(a)):
        total += (a[channel] - b[channel]) ** 2
    # Busy texture hides a cut only if both sides are busy: against a clear sky it hides nothing.
    ratio = total * (a[MASKING] + b[MASKING]) / (4 * a[MASKING] * b[MASKING])
    # Convex at first: a long faint seam is better than a short plain one.
    return ratio * (0.15 + ratio) / (1.5 + 0.08 * ratio) + a[SOLIDITY] + b[SOLIDITY]


@leaf
def _swap(features: Array, y: int, x: int, y2: int, x2: int) -> float:
    height, width = features.shape[:2]
    cost = mismatch(features[reflect(y, height), reflect(x, width)], features[reflect(y2, height), reflect(x2, width)])
    inside = min(y, x, y2, x2) >= 0 and max(y, y2) < height and max(x, x2) < width
    return cost if inside else 2 * cost + 0.2  # a cut along the source's own edge is straight, and so shows more


@leaf
def _bareness(features: Array, y: int, x: int, y2: int, x2: int) -> float:
    height, width = features.shape[:2]
    first = features[reflect(y, height), reflect(x, width), INTERIOR]
    return min(first, features[reflect(y2, height), reflect(x2, width), INTERIOR]) if first else 0.0


@leaf
def seam_cost(features: Array, y: int, x: int, y2: int, x2: int, down: int) -> float:
    """The cost of showing source position (y2, x2) one step right of, or below, position (y, x)."""
    right = 1 - down
    if y == ABSENT or y2 == ABSENT or (y2 == y + down and x2 == x + right):
        return 0.0
    swaps = _swap(features, y, x, y2 - down, x2 - right) + _swap(features, y + down, x + right, y2, x2)
    return swaps + _bareness(features, y, x, y2, x2)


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


@kernel
def cut(features: Array, sources: Array, free: Array, price: Array) -> tuple[Array, float]:
    """Which of the `free` places take the new piece, and by how much the cost of the seams changes.

    `price` is what each place pays for the change. All arrays cover the window and its ring, which is never free.
    """
    height, width = free.shape
    capacity = np.zeros((height * width, 4), np.int64)
    excess = np.zeros(height * width, np.int64)
    edges = np.zeros((height, width, 2, 4), np.int64)  # each edge's cost when neither, either or both ends change
    swaps = np.full((height, width), -1.0)
    for i in range(height - 1):
        for j in range(width - 1):
            node = i * width + j
            excess[node] += np.int64(price[i, j] * UNITS) * free[i, j]
            for down in range(2):
                i2, j2 = i + down, j + 1 - down
                first, second, costs = free[i, j], free[i2, j2], edges[i, j, down]
                if not (first or second):
                    continue
                _edge(features, sources, swaps, i, j, down, costs)
                first_only, second_only = (costs[1] - costs[0]) * first, (costs[2] - costs[0]) * second
                if first and second:
                    # Squared differences can break the triangle inequality; the surplus is then left out.
                    coupling = max(costs[1] + costs[2] - costs[0] - costs[3], 0)
                    share = min(max(first_only, 0), coupling)
                    direction = DOWN if down else RIGHT
                    capacity[i2 * width + j2, direction ^ 1], capacity[node, direction] = share, coupling - share
                    first_only -= share
                    second_only = costs[3] - costs[0] - first_only
                excess[node] += first_only
                excess[i2 * width + j2] += second_only
    taken = minimum_cut(capacity, excess, width)
    change = 0
    for i in range(height - 1):
        for j in range(width - 1):
            for down in range(2):
                change += edges[i, j, down, taken[i, j] + 2 * taken[i + down, j + 1 - down]] - edges[i, j, down, 0]
    return taken, change / UNITS


@leaf
def _edge(features: Array, sources: Array, swaps: Array, i: int, j: int, down: int, costs: Array) -> None:
    a, b = sources[i, j], sources[i + down, j + 1 - down]
    if b[0] - a[0] == down == b[2] - a[2] and b[1] - a[1] == 1 - down == b[3] - a[3]:
        # Most edges lie inside both the old piece and the new, where each place's mismatch serves all four of its own.
        total = 0.0
        for end in range(2):
            y, x = i + end * down, j + end * (1 - down)
            if swaps[y, x] < 0:
                swaps[y, x] = _swap(features, sources[y, x, 0], sources[y, x, 1], sources[y, x, 2], sources[y, x, 3])
            total += swaps[y, x]
        costs[1] = (total + _bareness(features, a[2], a[3], b[0], b[1])) * UNITS
        costs[2] = (total + _bareness(features, a[0], a[1], b[2], b[3])) * UNITS
        return
    for case in range(4):
        first, second = 2 * (case & 1), case & 2
        costs[case] = seam_cost(features, a[first], a[first + 1], b[second], b[second + 1], down) * UNITS


@kernel
def stamp(labels: Array, period: Shape, piece: int, top: int, left: int, taken: Array) -> None:
    """Write the places that `cut` chose into the map."""
    for i in range(1, taken.shape[0] - 1):
        y = wrapped(top + i - 1, labels.shape[0], period[0])
        for j in range(1, taken.shape[1] - 1):
            if taken[i, j]:
                labels[y, wrapped(left + j - 1, labels.shape[1], period[1])] = piece
