"""The smoothest field that has given steps at a map's seams: a screened Poisson equation.

It is solved coarse to fine, and on large pictures the fine scales are relaxed next to the seams alone, so the cost is
linear in pixels.
"""

from collections.abc import Callable

import numpy as np

from preshape.synthesis.kernel import Array, inlined, kernel
from preshape.synthesis.pyramid import Shape, shape_at
from preshape.synthesis.source_map import NO_WRAP, SourceMap, period_of

BLOCK = 8
COARSEST = 24
SWEEPS, COARSEST_SWEEPS = 8, 60
LARGE = 2_000_000  # points. On so fine a grid, little is left to relax
OVERRELAXATION = 1.5


def solve_poisson(source_map: SourceMap, steps: Callable[[int], Array], reach: float, cell: int = 1) -> Array:
    """(H, W, C): zero on frozen places, and fading over `reach` pixels.

    `steps(cell)` is (n, C): how much the field rises across each seam, on a grid of `cell` pixels. A step that only the
    fine grids are told of spreads no further than a few of their points.
    """
    frozen, rises = np.ascontiguousarray(source_map.frozen[::cell, ::cell]), steps(cell)
    height, width = frozen.shape
    period = period_of((height, width), source_map.wrap)
    field = np.zeros((height, width, rises.shape[1]), np.float32)
    coarsest = max(height, width) <= COARSEST or min(height, width) <= 3 or cell > 2 * reach
    if not coarsest:
        _upsample(solve_poisson(source_map, steps, reach, 2 * cell), field, frozen, period)
    load = np.zeros(field.shape, np.float32)
    active = np.full((-(-height // BLOCK), -(-width // BLOCK)), height * width <= 128 * 128)
    _load(source_map.seams.first, source_map.seams.step, rises, cell.bit_length() - 1, period, load, active)
    sweeps = COARSEST_SWEEPS if coarsest else SWEEPS if height * width < LARGE else SWEEPS // 2
    _relax(field, load, frozen, active, period, (cell / reach) ** 2, sweeps)
    return field


def membrane(values: Array, known: Array) -> Array:
    """(h, w, C) in float32: the values where they are known, and a smooth surface between those. Zero if none is."""
    field, period = np.zeros(values.shape, np.float32), (NO_WRAP, NO_WRAP)
    np.copyto(field, values, where=known[..., None])
    if known.size > 1 and not known.all():
        coarse = np.zeros((*shape_at(known.shape, 1), values.shape[2] + 1), np.float32)
        _known_means(field, known, coarse)
        _upsample(membrane(coarse[..., :-1], coarse[..., -1] > 0), field, known, period)
        _relax(
            field,
            np.zeros_like(field),
            known,
            np.ones(shape_at(known.shape, 3), bool),
            period,
            0.0,
            SWEEPS if known.size < 4096 else 2,
        )
    return field


@kernel
def _known_means(values: Array, known: Array, means: Array) -> None:
    """Of each 2x2 block. The last channel gets the count."""
    for y in range(len(values)):
        for x in range(values.shape[1]):
            if known[y, x]:
                means[y >> 1, x >> 1, -1] += 1
                for c in range(values.shape[2]):
                    means[y >> 1, x >> 1, c] += (values[y, x, c] - means[y >> 1, x >> 1, c]) / means[y >> 1, x >> 1, -1]


@inlined
def _neighbour(position: int, size: int, period: int) -> int:
    return position % size if period == size else min(max(position, 0), size - 1)


@kernel
def _load(first: Array, step: Array, steps: Array, level: int, period: Shape, load: Array, active: Array) -> None:
    """Add the divergence of the steps to `load`. Grid point k stands at pixel k << level."""
    (height, width, channels), marked, cell = load.shape, (-1, -1), 1 << level
    for k in range(len(first)):
        down, right = step[k, 0], step[k, 1]
        y, x = first[k, 0] >> level, first[k, 1] >> level
        across = (first[k, down] & (cell - 1)) / cell
        for side in range(2):
            weight = (across if side else 1 - across) / cell
            for end in range(2):
                row = _neighbour(y + side * right + end * down, height, period[0])
                column = _neighbour(x + side * down + end * right, width, period[1])
                for channel in range(channels):
                    load[row, column, channel] += (2 * end - 1) * weight * steps[k, channel]
        if (y // BLOCK, x // BLOCK) == marked:
            continue
        marked = y // BLOCK, x // BLOCK
        for dy in (-BLOCK, 0, BLOCK):
            for dx in (-BLOCK, 0, BLOCK):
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
    field: Array, load: Array, frozen: Array, active: Array, period: Shape, screening: float, sweeps: int
) -> None:
    """Over-relaxed sweeps of (screening - Laplacian) field = load, over the active blocks."""
    height, width, channels = field.shape
    scale, keep = np.float32(OVERRELAXATION / (4 + screening)), np.float32(1 - OVERRELAXATION)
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
                        around = field[up, x, c] + field[down, x, c] + field[y, right, c]
                        rest = (around + load[y, x, c]) * scale + keep * field[y, x, c]
                        field[y, x, c] = rest + scale * field[y, left, c]
