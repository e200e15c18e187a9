"""The source map: for each place in a sample, where in the source it came from."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from preshape.synthesis.kernel import Array, inlined, kernel
from preshape.synthesis.pyramid import Shape

EMPTY = -1
NO_WRAP = 1 << 28  # a period that no canvas reaches
FRACTIONS = 16  # of a pixel: the unit of a local warp

Wrap = tuple[bool, bool]


class Seams(NamedTuple):
    """Pairs of neighbouring places that do not continue each other in the source. Each field is (n, 2): y, x."""

    first: Array
    second: Array  # one step right or down, wrapped round on a tile
    step: Array
    first_source: Array
    second_source: Array


@inlined
def unwrap(distance: int, period: int) -> int:
    """The shortest way round a tile, in [-period / 2, period / 2)."""
    return distance - period * (2 * distance >= period) + period * (2 * distance < -period)


@inlined
def locate(pieces: Array, period: Shape, piece: int, y: int, x: int) -> Shape:
    """The source position that a piece shows at (y, x)."""
    return (
        pieces[piece, 2] + unwrap(y - pieces[piece, 0], period[0]),
        pieces[piece, 3] + unwrap(x - pieces[piece, 1], period[1]),
    )


@inlined
def reflect(position: int, size: int) -> int:
    """Past its edge, the source goes on as its mirror image."""
    inside = max(position, -1 - position)
    return max(min(inside, 2 * size - 1 - inside), 0)


@inlined
def nearest(fractions: int) -> int:
    """In whole pixels."""
    return (fractions + FRACTIONS // 2) >> 4


@kernel
def _source_index(labels: Array, pieces: Array, period: Shape, warp: Array, source: Shape, index: Array) -> None:
    for y in range(labels.shape[0]):
        for x in range(labels.shape[1]):
            row, column = locate(pieces, period, labels[y, x], y, x)
            row, column = row + nearest(warp[y, x, 0]), column + nearest(warp[y, x, 1])
            index[y, x] = reflect(row, source[0]) * source[1] + reflect(column, source[1])


@kernel
def _find_seams(labels: Array, pieces: Array, period: Shape, found: Array) -> int:
    """Fills `found` as far as it goes, and returns how many seams there are."""
    height, width = labels.shape
    wraps = period[0] == height or period[1] == width
    count = 0
    for down in range(2):
        for y in range(height if period[0] == height else height - down):
            y2 = y + down if y + down < height else 0
            for x in range(width if period[1] == width else width - 1 + down):
                x2 = x + 1 - down if x + 1 - down < width else 0
                a, b = labels[y, x], labels[y2, x2]
                if (a == b and not wraps) or a == EMPTY or b == EMPTY:
                    continue
                row, column = locate(pieces, period, a, y, x)
                row2, column2 = locate(pieces, period, b, y2, x2)
                if row2 != row + down or column2 != column + 1 - down:
                    if count < len(found):
                        values = y, x, y2, x2, down, 1 - down, row, column, row2, column2
                        for k in range(10):
                            found[count, k] = values[k]
                    count += 1
    return count


def find_seams(labels: Array, pieces: Array, period: Shape) -> Seams:
    found = np.empty((labels.size // 64 + 2048, 10), np.int64)
    while (count := _find_seams(labels, pieces, period, found)) > len(found):
        found = np.empty((count, 10), np.int64)
    return Seams(*np.ascontiguousarray(found[:count].reshape(-1, 5, 2).swapaxes(0, 1)))


@dataclass(frozen=True, eq=False)
class SourceMap:
    """A sample as pieces of the source, each moved by whole pixels.

    `labels` (H, W) names the piece at each place. A row of `pieces` (K, 4) is a place in the sample (y, x) and the
    source position shown there; on a tile the piece runs half the way round to either side of that place.
    `frozen` (H, W) marks places whose pixels must come back unchanged. `warp` (H, W, 2) moves each place's source
    position a little further, in FRACTIONS. Where pieces are many and small, `blending` says over how many pixels
    a step between two of them is spread: over the whole picture, their steps would add up to a cast.
    """

    labels: Array
    pieces: Array
    frozen: Array
    source_shape: Shape
    wrap: Wrap = (False, False)
    warp: Array | None = None
    blending: float = np.inf
    bleeding: float = np.inf  # pixels: the coarsest grid on which an unusually large step is blended

    @classmethod
    def identity(cls, shape: Shape) -> SourceMap:
        return cls(np.zeros(shape, np.int32), np.zeros((1, 4), np.int64), np.zeros(shape, bool), shape)

    @property
    def is_identity(self) -> bool:
        return (
            len(self.pieces) == 1 and not self.pieces.any() and self.shape == self.source_shape and not any(self.wrap)
        )

    @property
    def shape(self) -> Shape:
        return self.labels.shape[0], self.labels.shape[1]

    @property
    def period(self) -> Shape:
        return period_of(self.shape, self.wrap)

    @property
    def index(self) -> Array:
        """(H, W): the source position of each place, as row * width + column."""
        index = np.empty(self.shape, np.int32)
        _source_index(self.labels, self.pieces, self.period, self.warps(), self.source_shape, index)
        return index

    @cached_property
    def seams(self) -> Seams:
        return find_seams(self.labels, self.pieces, self.period)

    def warped(self, warp: Array) -> SourceMap:
        result = replace(self, warp=warp)
        vars(result)["seams"] = self.seams  # a warp moves none
        return result

    def warps(self) -> Array:
        return np.zeros((*self.shape, 2), np.int16) if self.warp is None else self.warp

    def seam_sources(self) -> tuple[Array, Array]:
        """(n, 2) each: the source positions on the two sides of the seams, with their warps."""
        first, second, _, a, b = self.seams
        return a + self.warps()[tuple(first.T)] / FRACTIONS, b + self.warps()[tuple(second.T)] / FRACTIONS

    def fetch(self, values: Array) -> Array:
        """Rearrange (h, w, ...) values that lie on the source. No value is changed or mixed."""
        return values.reshape(-1, *values.shape[2:]).take(self.index, axis=0, mode="clip")


def period_of(shape: Shape, wrap: Wrap) -> Shape:
    return shape[0] if wrap[0] else NO_WRAP, shape[1] if wrap[1] else NO_WRAP


def sample_at(values: Array, positions: Array) -> Array:
    """The values at (n, 2) positions, mirrored past the edges."""
    inside = np.maximum(positions, -1 - positions)
    return values[tuple(np.minimum(inside, 2 * np.array(values.shape[:2]) - 1 - inside).clip(0).T)]
