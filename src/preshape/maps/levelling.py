"""Level the pieces of a collage, so that no step in tone shows at a seam.

The result keeps the source's own gradients inside each piece, and takes the mean of the two pieces' gradients
across a seam (Pérez et al. 2003). Only the smooth correction is solved for, coarse to fine, and on large pictures
the fine scales are relaxed next to the seams alone, so the cost is linear in pixels.
"""

import numpy as np

from preshape.maps.kernel import Array, kernel, leaf
from preshape.maps.sourcemap import NO_WRAP, Shape, SourceMap, sample_at

REACH = 0.25  # of the source's long side: how far a correction spreads before the source's own tone returns
LARGEST_STEP = 0.38  # of the values' range. A larger mismatch is an object's edge, and levelling it would smear
BLOCK = 8
COARSEST = 24
SWEEPS, COARSEST_SWEEPS = 8, 120


def render(source_map: SourceMap, values: Array, usable: Array | None = None, alpha: bool = False) -> Array:
    """Fetch (h, w, C) values through the map and level the seams. Nothing is read where `usable` is False."""
    collage = source_map.fetch(values)
    if not len(source_map.seams.first):
        return collage
    low, high = _channel_range(values)
    steps = _steps(source_map, values, usable, float((high - low).max()) * LARGEST_STEP)
    if alpha:  # levelling the last channel would make clear places faintly visible
        steps[:, -1] = 0
    screening = (REACH * max(source_map.source_shape)) ** -2
    correction = _solve(source_map, steps, screening, 0)
    _apply(collage, correction, low, high, 0.5 if np.issubdtype(values.dtype, np.integer) else 0.0)
    return collage


def _channel_range(values: Array) -> tuple[Array, Array]:
    # Along the rows first: numpy is slow to reduce straight to a few channels.
    return values.min(0).min(0).astype(np.float32), values.max(0).max(0).astype(np.float32)


def _steps(source_map: SourceMap, values: Array, usable: Array | None, limit: float) -> Array:
    """(n, C): at each seam, how much the correction must rise from the first place to the second."""
    _, _, step, a, b = source_map.seams
    shown_a, shown_b = sample_at(values, a).astype(np.float32), sample_at(values, b).astype(np.float32)
    hidden_a, hidden_b = sample_at(values, a + step), sample_at(values, b - step)
    at_first, at_second = shown_a - hidden_b, hidden_a - shown_b
    if usable is not None:
        known_a, known_b = sample_at(usable, a + step)[:, None], sample_at(usable, b - step)[:, None]
        at_first = np.where(known_b, at_first, np.where(known_a, at_second, shown_a - shown_b))
        at_second = np.where(known_a, at_second, at_first)
    limit = max(limit, 1e-30)
    # Where the two readings disagree, one of them lies on an outline, and the smaller is the step in tone.
    smaller = np.where(_size(at_first) < _size(at_second), at_first, at_second)
    mean = (at_first + at_second) / 2
    steps = mean + (smaller - mean) * (_size(at_first - at_second) / (limit / 2)).clip(0, 1) ** 2
    return (steps / (1 + (_size(steps) / limit) ** 6)).astype(np.float32)


def _size(steps: Array) -> Array:
    return np.abs(steps).max(1, keepdims=True)


def _solve(source_map: SourceMap, steps: Array, screening: float, level: int) -> Array:
    """The correction on a grid of 2**level pixels to the cell."""
    cell = 1 << level
    frozen = np.ascontiguousarray(source_map.frozen[::cell, ::cell])
    height, width = frozen.shape
    period = (height if source_map.wrap[0] else NO_WRAP, width if source_map.wrap[1] else NO_WRAP)
    correction = np.zeros((height, width, steps.shape[1]), np.float32)
    coarsest = max(height, width) <= COARSEST or min(height, width) <= 3
    if not coarsest:
        _upsample(_solve(source_map, steps, screening, level + 1), correction, frozen, period)
    load = np.zeros(correction.shape, np.float32)
    active = np.full((-(-height // BLOCK), -(-width // BLOCK)), height * width <= 128 * 128)
    _spread(source_map.seams.first, source_map.seams.step, steps, cell, period, load, active)
    _relax(correction, load, frozen, active, period, screening * cell**2, COARSEST_SWEEPS if coarsest else SWEEPS)
    return correction


@leaf
def _neighbour(position: int, size: int, period: int) -> int:
    return position % size if period == size else min(max(position, 0), size - 1)


@kernel
def _spread(first: Array, step: Array, steps: Array, cell: int, period: Shape, load: Array, active: Array) -> None:
    """Add the divergence of the steps to `load`. Grid point k stands at pixel k * cell."""
    height, width, channels = load.shape
    for k in range(len(first)):
        down, right = step[k, 0], step[k, 1]
        y, x = first[k, 0] // cell, first[k, 1] // cell
        across = (first[k, down] % cell) / cell
        for side in range(2):
            weight = (across if side else 1 - across) / cell
            for end in range(2):
                row = _neighbour(y + side * right + end * down, height, period[0])
                column = _neighbour(x + side * down + end * right, width, period[1])
                for channel in range(channels):
                    load[row, column, channel] += (2 * end - 1) * weight * steps[k, channel]
        for dy in (-BLOCK // 2, BLOCK // 2):
            for dx in (-BLOCK // 2, BLOCK // 2):
                row, column = _neighbour(y + dy, height, period[0]), _neighbour(x + dx, width, period[1])
                active[row // BLOCK, column // BLOCK] = True


@kernel
def _upsample(coarse: Array, fine: Array, frozen: Array, period: Shape) -> None:
    height, width, channels = coarse.shape
    row = np.empty((width + 1, channels), np.float32)
    for y in range(fine.shape[0]):
        above = y // 2
        below = _neighbour((y + 1) // 2, height, height if period[0] != NO_WRAP else NO_WRAP)
        for x in range(width + 1):
            column = x if x < width else 0 if period[1] != NO_WRAP else width - 1
            for channel in range(channels):
                row[x, channel] = (coarse[above, column, channel] + coarse[below, column, channel]) / 4
        for x in range(fine.shape[1]):
            if not frozen[y, x]:
                for channel in range(channels):
                    fine[y, x, channel] = row[x // 2, channel] + row[(x + 1) // 2, channel]


@kernel
def _relax(
    correction: Array, load: Array, frozen: Array, active: Array, period: Shape, screening: float, sweeps: int
) -> None:
    """Gauss-Seidel sweeps of (screening - Laplacian) correction = load, over the active blocks."""
    height, width, channels = correction.shape
    scale = np.float32(1 / (4 + screening))
    for _ in range(sweeps):
        for y in range(height):
            up, down = _neighbour(y - 1, height, period[0]), _neighbour(y + 1, height, period[0])
            for block in range(active.shape[1]):
                if not active[y // BLOCK, block]:
                    continue
                for x in range(block * BLOCK, min(block * BLOCK + BLOCK, width)):
                    if frozen[y, x]:
                        continue
                    left = x - 1 if x else _neighbour(-1, width, period[1])
                    right = x + 1 if x + 1 < width else _neighbour(width, width, period[1])
                    for c in range(channels):
                        around = correction[up, x, c] + correction[down, x, c] + correction[y, right, c]
                        correction[y, x, c] = (around + load[y, x, c] + correction[y, left, c]) * scale


@kernel
def _apply(collage: Array, correction: Array, low: Array, high: Array, rounding: float) -> None:
    for y in range(collage.shape[0]):
        for x in range(collage.shape[1]):
            for c in range(collage.shape[2]):
                collage[y, x, c] = min(max(collage[y, x, c] + correction[y, x, c], low[c]), high[c]) + rounding
