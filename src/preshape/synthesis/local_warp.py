"""Warp the pieces a little near their seams, so that a horizon or a stem runs on without a step.

Whole pieces can only line up at one place. What is left is measured along each seam as optical flow (Lucas and
Kanade 1981), and both sides are warped smoothly to take up that residual flow.
"""

from collections.abc import Sequence

import numpy as np

from preshape.synthesis.kernel import Array, inlined, kernel
from preshape.synthesis.poisson import solve_poisson
from preshape.synthesis.source_map import FRACTIONS, SourceMap, reflect

# Lengths are in the layout's cells.
WINDOW = 0.45  # how much of a seam shares one flow
MOST_FLOW = 0.75
REACH = 3.0
LEAST_WINDOW = 3  # pixels
SCALES = 4
FAINT = 0.012  # a slope, from 0 to 1 over one pixel of a scale, below which there is nothing to line up
EXPLAINED = 0.15, 0.35  # of the mismatch. With less, the sides are unlike, and a flow would only fit their noise
PAIRS = np.array([(0, 0), (0, 1), (0, 2), (1, 1), (1, 2), (2, 2)])  # of the difference and the slopes down and across


def warped(source_map: SourceMap, pyramid: Sequence[Array], usable: Array | None = None) -> SourceMap:
    """`pyramid` is the source's colours, down to half a cell."""
    if not len(source_map.seams.first):
        return source_map
    flow = (FRACTIONS * _residual_flow(source_map, pyramid)).astype(np.float32)
    result = source_map.warped(solve_poisson(source_map, lambda _: flow, REACH * (1 << len(pyramid))).astype(np.int16))
    if usable is not None:
        result.warps()[~result.fetch(usable) & ~result.frozen] = 0
    return result


def _residual_flow(source_map: SourceMap, pyramid: Sequence[Array]) -> Array:
    """(n, 2): how far the second side of each seam must move against the first."""
    places, _, step, first, second = source_map.seams
    first, second = first + step / 2, second - step / 2
    # A winding seam has either piece on its first side. Take every stretch of it the same way round.
    apart = np.rint(second - first).astype(np.int64)
    turned = (apart @ (1 << 20, 1) < 0)[:, None]
    first, second, apart = np.where(turned, (second, first, -apart), (first, second, apart))
    cell = 1 << len(pyramid)
    stretches = _Stretches(places + step / 2, apart @ (1 << 20, 1), max(WINDOW * cell, LEAST_WINDOW))
    flow, trust = np.zeros((stretches.count, 2)), np.zeros(stretches.count)
    for level in range(len(pyramid) - 1, max(len(pyramid) - 1 - SCALES, -1), -1):
        size, some = 1 << level, slice(None, None, max((1 << level) // 2, 1))
        sides = np.hstack([(first[some] + 0.5) / size - 0.5, (second[some] + 0.5) / size - 0.5, step[some]])

        def compare(flow: Array, level: int = level, sides: Array = sides, some: slice = some) -> tuple[Array, Array]:
            return _compare(pyramid[level], sides, stretches.smoothed(flow) / (1 << level), stretches, some)

        before, change = compare(np.zeros_like(flow))
        for turn in range(2):
            change = compare(flow)[1] if turn or flow.any() else change
            flow = (flow + size * change).clip(-MOST_FLOW * cell, MOST_FLOW * cell)
        if level == max(len(pyramid) - 2, 0):
            trust = 1 - compare(flow)[0] / before
    trust = ((trust - EXPLAINED[0]) / (EXPLAINED[1] - EXPLAINED[0])).clip(0, 1)
    return np.where(turned, -1, 1) * stretches.at_places(trust[:, None] * flow)


class _Stretches:
    """The seams in lengths of about one window. Values are shared only along the seam of the same two pieces."""

    def __init__(self, places: Array, seam: Array, window: float) -> None:
        seam, places = np.unique(seam, return_inverse=True)[1], places / window
        codes = np.column_stack([seam, places]).astype(np.int64) @ (1 << 40, 1 << 20, 1)
        _, chosen, self.of_place = np.unique(codes, return_index=True, return_inverse=True)
        self.count, spans = len(chosen), np.searchsorted(seam[chosen], np.arange(seam.max() + 2))
        self._places = np.column_stack([places, spans[seam], spans[seam + 1]])
        self._centres = self._places[chosen]
        sizes = np.bincount(self.of_place)
        for axis in range(2):
            self._centres[:, axis] = np.bincount(self.of_place, places[:, axis]) / sizes

    def smoothed(self, values: Array) -> Array:
        return self._averaged(self._centres, values)

    def at_places(self, values: Array) -> Array:
        return self._averaged(self._places, values)

    def _averaged(self, points: Array, values: Array) -> Array:
        sums = np.zeros((len(points), values.shape[1] + 1))
        _gaussian_sums(points, self._centres, values, sums)
        return sums[:, :-1] / sums[:, -1:]


def _compare(colours: Array, sides: Array, flow: Array, stretches: _Stretches, some: slice) -> tuple[Array, Array]:
    """For each stretch: its mismatch at this flow, and the further flow that would lower it most, in pixels."""
    bands = colours.shape[2]
    sums = np.zeros((stretches.count, 1 + len(PAIRS) + 3 * bands))
    _sum_terms(colours, sides, np.ascontiguousarray(stretches.of_place[some]), flow, sums)
    sums = stretches.smoothed(sums)
    sums /= sums[:, :1] + 1e-9
    means = sums[:, 1 + len(PAIRS) :].reshape(-1, 3, bands)
    # Less their means, since a step in tone is Poisson blending's to remove.
    mismatch, down, right, yy, xy, xx = (sums[:, 1 : 1 + len(PAIRS)] - (means @ means.mT)[:, *PAIRS.T]).T / bands
    damping = FAINT**2 + 0.05 * (mismatch + yy + xx)
    yy, xx = yy + damping, xx + damping
    change = np.column_stack([xx * down - xy * right, yy * right - xy * down]) / (yy * xx - xy * xy)[:, None]
    return mismatch + (FAINT / 3) ** 2, change.clip(-1, 1)


@kernel
def _gaussian_sums(points: Array, centres: Array, values: Array, sums: Array) -> None:
    """A point is (y, x) and the range of centres on its seam. The last column gets the sum of the weights."""
    for k in range(len(points)):
        for centre in range(int(points[k, 2]), int(points[k, 3])):
            down, right = points[k, 0] - centres[centre, 0], points[k, 1] - centres[centre, 1]
            if down * down + right * right < 6.25:
                weight = np.exp(-0.5 * (down * down + right * right))
                for column in range(values.shape[1]):
                    sums[k, column] += weight * values[centre, column]
                sums[k, -1] += weight


@inlined
def _bilinear(colours: Array, y: float, x: float, c: int) -> tuple[float, float, float]:
    """The value, and its slopes down and across."""
    top, left = int(y + 1024) - 1024, int(x + 1024) - 1024
    y0, y1 = reflect(top, colours.shape[0]), reflect(top + 1, colours.shape[0])
    x0, x1 = reflect(left, colours.shape[1]), reflect(left + 1, colours.shape[1])
    upper, lower = colours[y0, x1, c] - colours[y0, x0, c], colours[y1, x1, c] - colours[y1, x0, c]
    above, below = colours[y0, x0, c] + (x - left) * upper, colours[y1, x0, c] + (x - left) * lower
    return above + (y - top) * (below - above), below - above, upper + (y - top) * (lower - upper)


@kernel
def _sum_terms(colours: Array, sides: Array, stretch: Array, flow: Array, sums: Array) -> None:
    """For each stretch, over a band of three pixels: the count, the products of PAIRS, and each band's three terms."""
    bands = colours.shape[2]
    for k in range(len(sides)):
        s = stretch[k]
        for across in range(-1, 2):
            down, right = across * sides[k, 4], across * sides[k, 5]
            sums[s, 0] += 1
            for c in range(bands):
                a = _bilinear(colours, sides[k, 0] + down - flow[s, 0] / 2, sides[k, 1] + right - flow[s, 1] / 2, c)
                b = _bilinear(colours, sides[k, 2] + down + flow[s, 0] / 2, sides[k, 3] + right + flow[s, 1] / 2, c)
                terms = a[0] - b[0], (a[1] + b[1]) / 2, (a[2] + b[2]) / 2
                for pair in range(len(PAIRS)):
                    sums[s, 1 + pair] += terms[PAIRS[pair, 0]] * terms[PAIRS[pair, 1]]
                for term in range(3):
                    sums[s, 1 + len(PAIRS) + term * bands + c] += terms[term]
