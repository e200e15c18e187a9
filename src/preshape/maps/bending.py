"""Bend the pieces a little near their seams, so that a horizon or a stem runs on without a step.

Whole pieces can only line up at one place. What is left, the slip, is measured along each seam as optical flow is
(Lucas and Kanade 1981), and both sides bend smoothly to take it up.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
import torch.nn.functional as F
from scipy import sparse, spatial

from preshape.maps.kernel import Array, kernel
from preshape.maps.sourcemap import FRACTIONS, Shape, SourceMap, locate, nearest, reflect
from preshape.maps.spreading import spread

# Lengths are in the layout's cells.
WINDOW = 0.45  # how much of a seam shares one slip
MOST_SLIP = 0.75
REACH = 3.0
LEAST_WINDOW = 3  # pixels
SCALES = 4
FAINT = 0.012  # a slope, from 0 to 1 over one pixel of a scale, below which there is nothing to line up
EXPLAINED = 0.15, 0.35  # of the mismatch. With less, the sides are unlike, and a slip would only fit their noise
ACROSS = np.array([-1.0, 0.0, 1.0])


def bent(source_map: SourceMap, levels: Sequence[Array], usable: Array) -> SourceMap:
    """`levels` is the source's colours, halved again and again, down to half a cell."""
    if not len(source_map.seams.first):
        return source_map
    slips = _slips(source_map, levels).astype(np.float32)
    field = spread(source_map, lambda _: slips, REACH * (1 << len(levels)))
    bend = np.zeros(field.shape, np.int16)
    _store(source_map.labels, source_map.pieces, source_map.period, field, usable, bend)
    return replace(source_map, bend=bend)


def _slips(source_map: SourceMap, levels: Sequence[Array]) -> Array:
    """(n, 2): how far the second side of each seam must move against the first."""
    places, _, step, first, second = source_map.seams
    first, second = first + step / 2, second - step / 2
    # A winding seam has either piece on its first side. Take every stretch of it the same way round.
    apart = np.rint(second - first)
    turned = (apart @ (1 << 20, 1) < 0)[:, None]
    first, second, apart = np.where(turned, (second, first, -apart), (first, second, apart))
    cell = 1 << len(levels)
    near = _stretches(places + step / 2, apart, max(WINDOW * cell, LEAST_WINDOW))
    share = sparse.diags_array(1 / near.sum(1)) @ near
    slips, trust = np.zeros((near.shape[1], 2)), np.zeros(near.shape[1])
    for level in range(len(levels) - 1, max(len(levels) - 1 - SCALES, -1), -1):
        some = slice(None, None, max((1 << level) // 2, 1))
        sides = Sides(levels[level], 1 << level, first[some], second[some], step[some], near[some])
        before = sides.compare(np.zeros((len(sides.first), 2)))[0]
        for _ in range(2):
            change = sides.compare(share[some] @ slips)[1]
            slips = (slips + change).clip(-MOST_SLIP * cell, MOST_SLIP * cell)
        if level >= len(levels) - 2:
            trust = 1 - sides.compare(share[some] @ slips)[0] / before
    trust = ((trust - EXPLAINED[0]) / (EXPLAINED[1] - EXPLAINED[0])).clip(0, 1)
    return np.where(turned, -1, 1) * (share @ (trust[:, None] * slips))


def _stretches(places: Array, apart: Array, window: float) -> sparse.csr_array:
    """(n, m): how near each place is to each of m points, which lie a window apart along the seams.

    Places are near only on a seam between the same two pieces, which are the same way `apart` in the source.
    """
    points = np.hstack([places, apart * (10 * window)])
    codes = np.hstack([places // window, apart]).astype(np.int64) @ (1 << 48, 1 << 32, 1 << 16, 1)
    centres = spatial.KDTree(points[np.unique(codes, return_index=True)[1]])
    pairs = spatial.KDTree(points).sparse_distance_matrix(centres, 2.5 * window, output_type="ndarray")
    weights = np.exp(-0.5 * (pairs["v"] / window) ** 2)
    return sparse.csr_array((weights, (pairs["i"], pairs["j"])), (len(points), centres.n))


class Sides:
    """The two sides of the seams at one scale, whose pixels are `size` of the source's."""

    def __init__(
        self, colours: Array, size: int, first: Array, second: Array, step: Array, near: sparse.csr_array
    ) -> None:
        self.colours, self.size = torch.from_numpy(colours).permute(2, 0, 1)[None], size
        self.first, self.second = first, second
        self.band = size * ACROSS[:, None, None] * step
        self.mean = (sparse.diags_array(1 / (near.sum(0) + 1e-9)) @ near.T).tocsr()

    def compare(self, slips: Array) -> tuple[Array, Array]:
        """For each stretch: its mismatch at these slips, and the further slip that would lower it most."""
        steps = np.array([(0, 0), (0.5, 0), (-0.5, 0), (0, 0.5), (0, -0.5)])[:, None, None] * self.size
        places = np.stack([self.first - slips / 2, self.second + slips / 2])[:, None, None] + steps + self.band
        grid = (places[..., ::-1] + 0.5) * (2 / self.size / np.flip(self.colours.shape[2:])) - 1
        grid = torch.from_numpy(grid.astype(np.float32)).flatten(0, 2)[None]
        seen = F.grid_sample(self.colours, grid, padding_mode="reflection", align_corners=False)[0].numpy()
        first, second = seen.reshape(-1, 2, 5, len(ACROSS), len(slips)).swapaxes(0, 1)
        both = (first + second) / 2
        # (3, C, band, n): the difference, and the slopes down and across.
        terms = np.stack([first[:, 0] - second[:, 0], both[:, 1] - both[:, 2], both[:, 3] - both[:, 4]])
        products = np.einsum("acbn,dcbn->nad", terms, terms) / terms[0, ..., 0].size
        means = (self.mean @ terms.mean(2).reshape(-1, len(slips)).T).reshape(-1, 3, len(first))
        # Less their means, since a step in tone is the levelling's to remove.
        moments = (self.mean @ products.reshape(-1, 9)).reshape(-1, 3, 3) - means @ means.mT / len(first)
        damping = FAINT**2 + 0.05 * np.trace(moments, axis1=1, axis2=2)
        stiffness = moments[:, 1:, 1:] + np.eye(2) * damping[:, None, None]
        change = np.linalg.solve(stiffness, moments[:, 1:, :1])[..., 0]
        return moments[:, 0, 0] + (FAINT / 3) ** 2, self.size * change.clip(-1, 1)


@kernel
def _store(labels: Array, pieces: Array, period: Shape, field: Array, usable: Array, bend: Array) -> None:
    """The field in FRACTIONS, but for places that it would lead to what is not usable."""
    height, width = usable.shape
    for y in range(labels.shape[0]):
        for x in range(labels.shape[1]):
            down, right = int(field[y, x, 0] * FRACTIONS), int(field[y, x, 1] * FRACTIONS)
            if down or right:
                row, column = locate(pieces, period, labels[y, x], y, x)
                if usable[reflect(row + nearest(down), height), reflect(column + nearest(right), width)]:
                    bend[y, x, 0], bend[y, x, 1] = down, right
