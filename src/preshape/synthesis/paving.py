"""Make every stone of a paving whole again.

Where stones touch, a seam finds no joint on both of its sides at once, and fuses them. So the layout's stones are
found anew, and each that a seam runs through gives way to a whole one of about its shape, stretched to fit.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
from scipy import ndimage

from preshape.synthesis.kernel import Array, kernel
from preshape.synthesis.pyramid import grown, reduced, reduced_mask
from preshape.synthesis.source_map import FRACTIONS, SourceMap, unwrap
from preshape.synthesis.stones import RAYS, THINNEST, halved, joints_of, outlines_of, shapes_of, stones_between

SIDE = 300  # pixels, about, of the picture in which stones are looked for
# A stone is whole if so much of its outline runs in joints, and a smooth outline holds so much of its area.
CLOSED, ROUNDED = 0.8, 0.85
WHOLE = 0.95  # of a paving. Bark and gravel have many such cells too, and hide a seam by themselves
SLIVER = 0.2  # of the usual radius
LOBED = 0.025  # a cell that no stone fits better than this holds two
FEWEST, JUDGED = 10, 0.4  # stones that a picture must show whole, and the share of it that they must take
SMALLEST, LARGEST = 10, 8  # the usual radius in pixels; and a stone's area over the usual
MOST_JOINTS = 0.36  # of a paving
REUSE = 0.004  # what a stone's misfit grows by, each time it is laid


class Paver:
    """`joints` and `avoided` lie on a grid that is `level` halvings from the source."""

    def __init__(self, joints: Array, avoided: Array, level: int) -> None:
        self.level, self.stones = level, (stones := stones_between(joints))
        areas, outlines = np.bincount(stones.ravel()), outlines_of(stones)
        self.joints, count = joints | outlines, partial(np.bincount, minlength=len(areas))
        centres, radii, edges = shapes_of(stones, self.joints)
        self.cut, self.inner_areas = count(stones[~ndimage.binary_erosion(~avoided)]) > 0, count(stones[~self.joints])
        closed = count(stones[outlines & grown(joints, 1)]) > CLOSED * count(stones[outlines])
        usual = np.median(areas[stones])  # the area of the stone under a random pixel
        whole = ~self.cut & closed & (np.pi * np.mean(_rounded(radii) ** 2, 1) > ROUNDED * areas)
        whole &= areas < LARGEST * usual
        spare = whole & (edges.mean(1) > 2 * THINNEST)  # a smaller one's outline is too rough to stretch
        self.centres, self.rounded, self.joint = centres[spare], _rounded(radii[spare]), np.median(radii - edges)
        self.radii, self.edges = ndimage.gaussian_filter1d([radii[spare], edges[spare]], 1.5, mode="wrap")
        self.radius, least = math.sqrt(usual / np.pi), (WHOLE * areas[~self.cut].sum(), JUDGED * np.sum(~avoided))
        plain = spare.sum() >= FEWEST and self.radius > SMALLEST and self.joints[~avoided].mean() < MOST_JOINTS
        self.is_paving = plain and areas[whole].sum() > max(least)
        # The widest pocket of mortar fills the corners that a stone leaves.
        widths = ndimage.distance_transform_edt(np.pad(joints & ~avoided, 1))[1:-1, 1:-1]
        middle = np.add(np.unravel_index(widths.argmax(), widths.shape), 0.5)
        self.pocket = np.append(middle, max(0.6 * widths.max() - 0.5, 0.1)) * 2**level

    def relaid(self, layout: SourceMap) -> SourceMap:
        # On a tile, the stones are found with a margin, so that those across its edges are whole.
        shape = np.maximum(np.array(layout.shape) >> self.level, 1)
        zoom, margins = np.divide(layout.shape, shape), round(3 * self.radius) * np.array(layout.wrap)
        lines = [np.arange(-margin, side + margin) % side for side, margin in zip(shape, margins, strict=True)]
        probes = np.ix_(*(((each + 0.5) * by).astype(int) for each, by in zip(lines, zoom, strict=True)))
        shown = tuple(each >> self.level for each in np.divmod(layout.index[probes], layout.source_shape[1]))
        cells = stones_between(joints := self.joints[shown], max(SLIVER * self.radius, 2 * THINNEST))
        centres, radii, _ = shapes_of(cells, joints)
        broken = np.flatnonzero(((centres - margins) // shape == 0).all(1) & ~self._intact(cells, shown))
        lobed = [cell for cell in broken if self._misfits(_rounded(radii[cell])).min() > LOBED]
        lobed = [cell for cell in lobed if radii[cell].mean() > self.radius / 2]
        broken = np.append(broken, len(centres) + np.arange(len(lobed)))
        centres, radii, _ = shapes_of(cells := halved(cells, lobed), joints)

        labels, pieces, warp = layout.labels.copy(), list(layout.pieces), np.zeros((*layout.shape, 2), np.int16)
        boxes, uses, size = ndimage.find_objects(cells + 1), np.zeros(len(self.radii)), 2**self.level
        for cell, room in zip(broken, _rounded(radii[broken]), strict=True):
            uses[stone := np.argmin(self._misfits(room) + REUSE * uses)] += 1
            pieces.append(np.append((centres[cell] - margins) * zoom, self.centres[stone] * size).astype(np.int64))
            edge = np.maximum(room - self.joint * room.mean() / self.rounded[stone].mean(), room / 2)
            rims = np.array([edge * zoom.mean(), self.edges[stone] * size, self.radii[stone] * size])
            place = cells[boxes[cell]] == cell, [each.start for each in boxes[cell]] - margins, zoom
            _lay(*place, rims, self.pocket, pieces[-1], len(pieces) - 1, layout.period, labels, warp)
        return replace(layout, labels=labels, pieces=np.array(pieces), warp=warp)

    def _misfits(self, room: Array) -> Array:
        return np.mean(np.log(self.rounded / room) ** 2, 1)

    def _intact(self, cells: Array, shown: tuple[Array, ...]) -> Array:
        """Of each cell: whether it is one stone of the source, all of it, and moved by one shift."""
        inner = ~self.joints[shown]
        count, numbers = partial(np.bincount, minlength=cells.max() + 1), cells[inner]
        shifts, areas = np.array([each[inner] for each in shown]) - inner.nonzero(), count(numbers)
        spread = sum(count(numbers, each**2.0) - count(numbers, each) ** 2 / areas.clip(1) for each in shifts)
        stones = np.zeros(len(areas), int)
        stones[numbers] = self.stones[shown][inner]
        sized = np.abs(areas - self.inner_areas[stones]) < 0.04 * areas + 2
        return (spread < 0.5 * areas) & sized & ~self.cut[stones]


def paver_for(colours: Array, heights: Array | None, avoid: Array | None, views: int) -> Paver | None:
    """None if the picture is no paving. Its joints may be dark or light, or show only in its heights."""
    side = math.sqrt(colours[..., 0].size / views)
    level = max(round(math.log2(side / SIDE)), 0)

    def pavers() -> Iterator[Paver]:
        for values in (colours, heights):
            if values is not None:
                tones = np.atleast_3d(reduced(values, level)).mean(2)
                avoided = np.zeros(tones.shape, bool) if avoid is None else reduced_mask(avoid, level)
                yield from (Paver(joints_of(sign * tones, side / 2**level), avoided, level) for sign in (1, -1))

    return next((each for each in pavers() if each.is_paving), None)


def _rounded(radii: Array) -> Array:
    """A smooth outline that keeps within the true one's dents."""
    dented = ndimage.grey_opening(radii, RAYS // 12, mode="wrap", axes=-1)
    return ndimage.gaussian_filter1d(dented, RAYS / 32, mode="wrap")


@kernel
def _lay(
    cell: Array, corner: Array, zoom: Array, rims: Array, pocket: Array, piece: Array,
    number: int, period: tuple[int, int], labels: Array, warp: Array,
) -> None:  # fmt: skip
    """Stretch a stone along its rays. `rims` are its new edge, its own edge, and the middle of its joints."""
    height, width = labels.shape
    usual = rims[1].mean() / rims[0].mean()
    for y in range(math.ceil(corner[0] * zoom[0]), math.ceil((corner[0] + cell.shape[0]) * zoom[0])):
        for x in range(math.ceil(corner[1] * zoom[1]), math.ceil((corner[1] + cell.shape[1]) * zoom[1])):
            i, j = int(y / zoom[0] - corner[0]), int(x / zoom[1] - corner[1])
            if not cell[min(i, cell.shape[0] - 1), min(j, cell.shape[1] - 1)]:
                continue
            down, right = y - piece[0], x - piece[1]
            ray, radius = math.atan2(down, right) / (2 * np.pi) * RAYS + RAYS, math.hypot(down, right) + 1e-6
            first, second, share = int(ray) % RAYS, (int(ray) + 1) % RAYS, ray % 1
            room = rims[0, first] + share * (rims[0, second] - rims[0, first])
            rim = rims[1, first] + share * (rims[1, second] - rims[1, first])
            end = rims[2, first] + share * (rims[2, second] - rims[2, first])
            stretch = usual + min(radius / room, 1) * (rim / room - usual)
            if stretch * radius < 1.08 * end:
                row, column = min(stretch, end / radius) * down, min(stretch, end / radius) * right
            else:
                row = pocket[0] + abs(y % (4 * pocket[2]) - 2 * pocket[2]) - pocket[2] - piece[2]
                column = pocket[1] + abs(x % (4 * pocket[2]) - 2 * pocket[2]) - pocket[2] - piece[3]
            labels[y % height, x % width] = number
            warp[y % height, x % width, 0] = FRACTIONS * (row - unwrap(y % height - piece[0], period[0]))
            warp[y % height, x % width, 1] = FRACTIONS * (column - unwrap(x % width - piece[1], period[1]))
