"""An expansion move (Boykov, Veksler and Zabih 2001): which places of a window take a new piece.

Old seams are charged for, as in Kwatra et al. (2003), so a piece that covers a bad one gains by it.
"""

from typing import NamedTuple

import numpy as np

from preshape.synthesis.kernel import Array, inlined, kernel
from preshape.synthesis.mincut import DOWN, EXCESS, RIGHT, SINK, TREE, empty_graph, minimum_cut
from preshape.synthesis.pyramid import Shape
from preshape.synthesis.seam_cost import ABSENT, MOST, SeamFeatures, swap_costs
from preshape.synthesis.source_map import EMPTY, locate

OLD, NEW, PLACE = 0, 2, 4  # where each (y, x) starts in a row of `window_places`
UNITS = 4096  # the cut works in integers, so that it is exact
LARGEST_UNARY = 40 * MOST  # more than all of a place's seams can cost
_EMPTY_GAIN = 3 * LARGEST_UNARY  # so an empty place that may take the piece always does


class Window(NamedTuple):
    """A rectangle of the canvas. On a tile it may hang over the edge."""

    top: int
    left: int
    height: int
    width: int


def window_places(labels: Array, pieces: Array, period: Shape, piece: int, window: Window) -> tuple[Array, Array]:
    """For a window and the ring round it, row by row: what each place shows, what `piece` would, and where it is.

    Also which of them lie inside the window.
    """
    count = (window.height + 2) * (window.width + 2)
    places, inside = np.empty((count, 6), np.int32), np.empty(count, bool)
    _look_up(labels, pieces, period, piece, *window, places, inside)
    return places, inside


def expand(features: SeamFeatures, places: Array, width: int, free: Array, unary: Array) -> tuple[Array, float]:
    """Which of the `free` places take the new piece, and by how much the cost of the seams changes.

    `unary` is what each place pays for the change, and `width` is the window's.
    """
    count = len(places)
    graph, edges, taken = empty_graph(count), np.zeros((count, 2, 4), np.int32), np.zeros(count, bool)
    _build(features, places, width + 2, free, unary, taken, np.empty(count), np.empty((8, 4), np.int32), edges, graph)
    minimum_cut(graph, width + 2)
    return taken, _outcome(graph, edges, width + 2, taken) / UNITS


def assign(labels: Array, places: Array, taken: Array, piece: int) -> None:
    chosen = places[taken]
    labels[chosen[:, PLACE], chosen[:, PLACE + 1]] = piece


@inlined
def _wrapped(position: int, size: int, period: int) -> int:
    """The place on the canvas that a window's position stands for, or -1 past an edge that does not wrap."""
    if 0 <= position < size:
        return position
    return position % size if period == size else -1


@kernel
def _look_up(
    labels: Array, pieces: Array, period: Shape, piece: int, top: int, left: int, height: int, width: int,
    places: Array, inside: Array,
) -> None:  # fmt: skip
    for i in range(height + 2):
        y = _wrapped(top + i - 1, labels.shape[0], period[0])
        for j in range(width + 2):
            k, x = i * (width + 2) + j, _wrapped(left + j - 1, labels.shape[1], period[1])
            old = new = ABSENT, ABSENT
            if y >= 0 and x >= 0:
                new = locate(pieces, period, piece, y, x)
                if labels[y, x] != EMPTY:
                    old = locate(pieces, period, labels[y, x], y, x)
            values = old[0], old[1], new[0], new[1], y, x
            for column in range(6):
                places[k, column] = values[column]
            inside[k] = (i > 0) & (i <= height) & (j > 0) & (j <= width) & (y >= 0) & (x >= 0)


@kernel
def _build(
    features: SeamFeatures, places: Array, width: int, free: Array, unary: Array,
    near: Array, swaps: Array, pairs: Array, edges: Array, graph: Array,
) -> None:  # fmt: skip
    """`edges` gets each edge's cost when neither, the first, the second or both of its ends change."""
    for k in range(width, len(free) - width):
        if free[k]:
            near[k] = near[k - 1] = near[k + 1] = near[k - width] = near[k + width] = True
            cost = min(max(unary[k], -LARGEST_UNARY), LARGEST_UNARY) - _EMPTY_GAIN * (places[k, OLD] == ABSENT)
            graph[k, EXCESS] = cost * UNITS
    swap_costs(features, places, near, swaps)
    every, costs = np.ones(8, np.bool_), np.empty(8)
    for k in range(len(free) - width):
        for down in range(2):
            right, other = 1 - down, k + (width if down else 1)
            first, second = free[k], free[other]
            if not (first or second):
                continue
            continues = True
            for side in (OLD, NEW):
                continues &= places[other, side] - places[k, side] == down
                continues &= places[other, side + 1] - places[k, side + 1] == right
            if continues:  # as most edges do, in both the old piece and the new: each place's swap serves all four
                edges[k, down, 1] = edges[k, down, 2] = (swaps[k] + swaps[other]) * UNITS
            elif places[k, OLD] != ABSENT or places[other, OLD] != ABSENT or not (first and second):
                for pair in range(8):
                    a, b, ahead = pair & 2, (pair & 4) >> 1, pair & 1
                    there = places[k, a] != ABSENT and places[other, b] != ABSENT
                    pairs[pair, 0] = places[k, a] + ahead * down if there else ABSENT
                    pairs[pair, 1] = places[k, a + 1] + ahead * right
                    pairs[pair, 2] = places[other, b] - (1 - ahead) * down
                    pairs[pair, 3] = places[other, b + 1] - (1 - ahead) * right
                swap_costs(features, pairs, every, costs)
                for case in range(4):
                    edges[k, down, case] = (costs[2 * case] + costs[2 * case + 1]) * UNITS
            neither, both = edges[k, down, 0], edges[k, down, 3]
            first_only, second_only = (edges[k, down, 1] - neither) * first, (edges[k, down, 2] - neither) * second
            if first and second:
                # Squared differences can break the triangle inequality; the surplus is then left out.
                coupling = max(first_only + second_only + neither - both, 0)
                share, direction = min(max(first_only, 0), coupling), DOWN if down else RIGHT
                graph[other, direction ^ 1], graph[k, direction] = share, coupling - share
                first_only -= share
                second_only = both - neither - first_only
            graph[k, EXCESS] += first_only
            graph[other, EXCESS] += second_only


@kernel
def _outcome(graph: Array, edges: Array, width: int, taken: Array) -> int:
    for k in range(len(taken)):
        taken[k] = graph[k, TREE] == SINK
    change = 0
    for k in range(len(taken) - width):
        change += edges[k, 0, taken[k] + 2 * taken[k + 1]] - edges[k, 0, 0]
        change += edges[k, 1, taken[k] + 2 * taken[k + width]] - edges[k, 1, 0]
    return change
