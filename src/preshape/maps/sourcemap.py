"""The source map: for each place in a sample, where in the source it came from."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from preshape.maps.kernel import Array, kernel, leaf

EMPTY = -1
NO_WRAP = 1 << 28  # a period that no canvas reaches
FRACTIONS = 16  # of a pixel: the unit of a bend

Shape = tuple[int, int]
Wrap = tuple[bool, bool]


class Seams(NamedTuple):
    """Pairs of neighbouring places that do not continue each other in the source. Each field is (n, 2): y, x."""

    first: Array
    second: Array  # one step right or down, wrapped round on a tile
    step: Array
    first_source: Array
    second_source: Array


@leaf
def unwrap(distance: int, period: int) -> int:
    """The shortest way round a tile, in [-period / 2, period / 2)."""
    if 2 * distance >= period:
        return distance - period
    return distance + period if 2 * distance < -period else distance


@leaf
def locate(pieces: Array, period: Shape, piece: int, y: int, x: int) -> Shape:
    """The source position that a piece shows at (y, x)."""
    return (
        pieces[piece, 2] + unwrap(y - pieces[piece, 0], period[0]),
        pieces[piece, 3] + unwrap(x - pieces[piece, 1], period[1]),
    )


@leaf
def reflect(position: int, size: int) -> int:
    """Past its edge, the source goes on as its mirror image."""
    if position < 0:
        return min(-1 - position, size - 1)
    return position if position < size else max(2 * size - 1 - position, 0)


@leaf
def nearest(fractions: int) -> int:
    """In whole pixels."""
    return (fractions + FRACTIONS // 2) // FRACTIONS


@kernel
def _source_index(labels: Array, pieces: Array, period: Shape, bend: Array, source: Shape) -> Array:
    index = np.empty(labels.shape, np.int32)
    for y in range(labels.shape[0]):
        for x in range(labels.shape[1]):
            row, column = locate(pieces, period, labels[y, x], y, x)
            row, column = row + nearest(bend[y, x, 0]), column + nearest(bend[y, x, 1])
            index[y, x] = reflect(row, source[0]) * source[1] + reflect(column, source[1])
    return index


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
                        for k, value in enumerate((y, x, y2, x2, down, 1 - down, row, column, row2, column2)):
                            found[count, k] = value
                    count += 1
    return count


@dataclass(frozen=True, eq=False)
class SourceMap:
    """A sample as pieces of the source, each moved by whole pixels.

    `labels` (H, W) names the piece at each place. A row of `pieces` (K, 4) is a place in the sample (y, x) and the
    source position shown there; on a tile the piece runs half the way round to either side of that place.
    `frozen` (H, W) marks places whose pixels must come back unchanged. `bend` (H, W, 2) moves each place's source
    position a little further, in FRACTIONS.
    """

    labels: Array
    pieces: Array
    frozen: Array
    source_shape: Shape
    wrap: Wrap = (False, False)
    bend: Array | None = None

    @property
    def shape(self) -> Shape:
        return self.labels.shape[0], self.labels.shape[1]

    @property
    def period(self) -> Shape:
        return period_of(self.shape, self.wrap)

    @cached_property
    def index(self) -> Array:
        """(H, W): the source position of each place, as row * width + column."""
        return _source_index(self.labels, self.pieces, self.period, self.bends(), self.source_shape)

    @cached_property
    def seams(self) -> Seams:
        found = np.empty((self.labels.size // 8, 10), np.int64)  # untouched pages cost nothing
        while (count := _find_seams(self.labels, self.pieces, self.period, found)) > len(found):
            found = np.empty((count, 10), np.int64)
        return Seams(*(found[:count, k : k + 2].copy() for k in range(0, 10, 2)))

    def bends(self) -> Array:
        return np.zeros((*self.shape, 2), np.int16) if self.bend is None else self.bend

    def seam_sources(self) -> tuple[Array, Array]:
        """(n, 2) each: the source positions on the two sides of the seams, with their bends."""
        first, second, _, a, b = self.seams
        return a + self.bends()[tuple(first.T)] / FRACTIONS, b + self.bends()[tuple(second.T)] / FRACTIONS

    def seam_mask(self) -> Array:
        """(H, W): the places on either side of a seam."""
        mask = np.zeros(self.shape, bool)
        mask[tuple(self.seams.first.T)] = mask[tuple(self.seams.second.T)] = True
        return mask

    def fetch(self, values: Array) -> Array:
        """Rearrange (h, w, ...) values that lie on the source. No value is changed or mixed."""
        return values.reshape(-1, *values.shape[2:]).take(self.index, axis=0, mode="clip")


def period_of(shape: Shape, wrap: Wrap) -> Shape:
    return shape[0] if wrap[0] else NO_WRAP, shape[1] if wrap[1] else NO_WRAP


@kernel
def _flat(positions: Array, height: int, width: int) -> Array:
    index = np.empty(len(positions), np.int64)
    for k in range(len(positions)):
        index[k] = reflect(positions[k, 0], height) * width + reflect(positions[k, 1], width)
    return index


def sample_at(values: Array, positions: Array) -> Array:
    """The values at (n, 2) positions, mirrored past the edges."""
    return values.reshape(-1, *values.shape[2:]).take(_flat(np.ascontiguousarray(positions), *values.shape[:2]), 0)
