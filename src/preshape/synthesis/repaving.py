"""Make every stone in a paving's layout whole again.

Where stones touch, a seam finds no joint on both of its sides at once, and fuses them. So the layout's stones are
found anew, and each that a seam runs through gives way to a whole one of about its shape, stretched to fit.
"""

import math
from dataclasses import replace
from functools import partial

import numpy as np
from scipy import ndimage

from preshape.synthesis.kernel import Array, kernel
from preshape.synthesis.paving import Paving
from preshape.synthesis.pyramid import Shape
from preshape.synthesis.source_map import FRACTIONS, SourceMap, unwrap
from preshape.synthesis.stones import RAYS, THINNEST, halved, rounded, shapes_of, stones_between

SLIVER = 0.2  # of the usual radius
LOBED = 0.025  # a cell that no stone fits better than this holds two
REUSE = 0.004  # what a stone's misfit grows by, each time it is laid


def repaved(layout: SourceMap, paving: Paving) -> SourceMap:
    # On a tile, the stones are found with a margin, so that those across its edges are whole.
    shape, size = np.maximum(np.array(layout.shape) >> paving.level, 1), 1 << paving.level
    zoom, margins = np.divide(layout.shape, shape), round(3 * paving.radius) * np.array(layout.wrap)
    lines = [np.arange(-margin, side + margin) % side for side, margin in zip(shape, margins, strict=True)]
    probes = np.ix_(*(((each + 0.5) * by).astype(int) for each, by in zip(lines, zoom, strict=True)))
    shown = tuple(each // size for each in np.divmod(layout.index[probes], layout.source_shape[1]))

    cells = stones_between(joints := paving.joints[shown], max(SLIVER * paving.radius, 2 * THINNEST))
    centres, radii, _ = shapes_of(cells, joints)
    broken = np.flatnonzero(((centres - margins) // shape == 0).all(1) & ~_intact(cells, shown, paving))
    large = broken[radii[broken].mean(1) > paving.radius / 2].tolist()
    lobed = [cell for cell in large if paving.misfits(rounded(radii[cell])).min() > LOBED]
    broken = np.append(broken, len(centres) + np.arange(len(lobed)))
    centres, radii, _ = shapes_of(cells := halved(cells, lobed), joints)

    labels, pieces, warp = layout.labels.copy(), list(layout.pieces), np.zeros((*layout.shape, 2), np.int16)
    boxes, uses = ndimage.find_objects(cells + 1), np.zeros(len(paving.centres))
    for cell, room in zip(broken, rounded(radii[broken]), strict=True):
        uses[stone := np.argmin(paving.misfits(room) + REUSE * uses)] += 1
        edge = np.maximum(room - paving.half_joint * room.mean() / paving.rounded[stone].mean(), room / 2)
        rims = np.array([edge * zoom.mean(), paving.edges[stone] * size, paving.radii[stone] * size])
        centre = ((centres[cell] - margins) * zoom).astype(np.int64)
        place = cells[boxes[cell]] == cell, [each.start for each in boxes[cell]] - margins, zoom, centre
        _lay(*place, rims, paving.pocket_reach * size, len(pieces), layout.period, labels, warp)
        pieces += [np.append(centre, each * size).astype(np.int64) for each in (paving.centres[stone], paving.pocket)]
    return replace(layout, labels=labels, pieces=np.array(pieces), warp=warp)


def _intact(cells: Array, shown: tuple[Array, ...], paving: Paving) -> Array:
    """Of each cell: whether it is one stone of the source, all of it, and moved by one shift."""
    inner = ~paving.joints[shown]
    count, numbers = partial(np.bincount, minlength=cells.max() + 1), cells[inner]
    shifts, areas = np.array([each[inner] for each in shown]) - inner.nonzero(), count(numbers)
    spread = sum(count(numbers, each**2.0) - count(numbers, each) ** 2 / areas.clip(1) for each in shifts)
    stones = np.zeros(len(areas), int)
    stones[numbers] = paving.stones[shown][inner]
    sized = np.abs(areas - paving.inner_areas[stones]) < 0.04 * areas + 2
    return (spread < 0.5 * areas) & sized & ~paving.cut[stones]


@kernel
def _lay(
    cell: Array, corner: Array, zoom: Array, centre: Array, rims: Array, pocket: float, piece: int, period: Shape,
    labels: Array, warp: Array,
) -> None:  # fmt: skip
    """Stretch a stone along its rays. `rims` are its new edge, its own edge, and the middle of its joints.

    The corners that it leaves go to the next piece, which mirrors the pocket of mortar back and forth.
    """
    height, width = labels.shape
    usual = rims[1].mean() / rims[0].mean()
    for y in range(round(corner[0] * zoom[0]), round((corner[0] + cell.shape[0]) * zoom[0])):
        for x in range(round(corner[1] * zoom[1]), round((corner[1] + cell.shape[1]) * zoom[1])):
            i, j = int((y + 0.5) / zoom[0] - corner[0]), int((x + 0.5) / zoom[1] - corner[1])
            if not cell[min(i, cell.shape[0] - 1), min(j, cell.shape[1] - 1)]:
                continue
            down, right = y - centre[0], x - centre[1]
            ray, radius = math.atan2(down, right) / (2 * np.pi) * RAYS + RAYS, math.hypot(down, right) + 1e-6
            first, second, share = int(ray) % RAYS, (int(ray) + 1) % RAYS, ray % 1
            room = rims[0, first] + share * (rims[0, second] - rims[0, first])
            rim = rims[1, first] + share * (rims[1, second] - rims[1, first])
            end = rims[2, first] + share * (rims[2, second] - rims[2, first])
            stretch = usual + min(radius / room, 1) * (rim / room - usual)
            mortar = stretch * radius > 1.08 * end
            if mortar:
                row, column = abs(y % (4 * pocket) - 2 * pocket) - pocket, abs(x % (4 * pocket) - 2 * pocket) - pocket
            else:
                row, column = min(stretch, end / radius) * down, min(stretch, end / radius) * right
            labels[y % height, x % width] = piece + mortar
            warp[y % height, x % width, 0] = FRACTIONS * (row - unwrap(y % height - centre[0], period[0]))
            warp[y % height, x % width, 1] = FRACTIONS * (column - unwrap(x % width - centre[1], period[1]))
