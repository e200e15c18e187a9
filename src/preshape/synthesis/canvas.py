"""The constraints' masks at every scale.

Cells are whole blocks of source pixels, so held pixels must start on a cell's corner. The canvas is therefore
solved with a margin above and to the left (a tile is rolled instead), which is taken off the finished map.
"""

from dataclasses import replace

import numpy as np

from preshape.errors import InputError
from preshape.synthesis.constraints import Constraints
from preshape.synthesis.kernel import Array
from preshape.synthesis.pyramid import Shape, grown, shape_at, shrink_mask
from preshape.synthesis.source_map import SourceMap


class Canvas:
    def __init__(self, constraints: Constraints, source: Shape, coarsest: int) -> None:
        self.constraints, self.source = constraints, source
        self.margin = -np.array(constraints.origin) % (1 << coarsest)
        self.origin = constraints.origin + self.margin
        placed, self.centres = np.zeros(constraints.shape, np.uint8), [np.zeros(4, np.int64)]
        if constraints.held is not None:
            self.centres = []  # of each held part: on the canvas, and in the source
            for number, offset in enumerate(constraints.offsets or [(0, 0)], 1):
                part = constraints.held if constraints.parts is None else constraints.parts == number
                centre = np.array([np.flatnonzero(part.any(1 - k))[[0, -1]].sum() + 1 for k in range(2)]) // 2
                self.centres.append(np.concatenate([centre + self.origin + offset, centre]))
                placed[self._placed(part, offset)] = number
        self.held, self.parts = placed > 0, [self._with_margin(placed)]  # each place's part, or 0
        self.avoided = [np.zeros(source, bool) if constraints.avoid is None else constraints.avoid]
        for _ in range(coarsest):
            self.parts.append(shrink_mask(self.parts[-1]))
            self.avoided.append(shrink_mask(self.avoided[-1]))
        self.frozen = [parts > 0 for parts in self.parts]
        # At each scale a piece may move by a pixel as it is aligned, by one more round a tile, and by two more
        # where it is mirrored. Keep that far from what is avoided.
        radius = 1 + any(constraints.wrap) + 2 * constraints.outpaints
        self.usable = [~self.avoided[0], *(~grown(mask, radius) for mask in self.avoided[1:])]

    def coarsest_usable(self, level: int) -> int:
        """The coarsest level, up to `level`, that leaves enough of the source to make anything from."""
        share = np.count_nonzero(self.usable[0]) / self.usable[0].size
        for finer in range(level, 0, -1):
            if self.usable[finer].sum() >= max(16, share * self.usable[finer].size / 4):
                return finer
        raise InputError("the mask leaves too little of the picture to build from")

    def held_pieces(self, level: int) -> list[tuple[int, ...]]:
        return [tuple((centre >> level).tolist()) for centre in self.centres]

    def shown(self, level: int) -> Array:
        """The source cells that a sample is made of: those that may be copied, and those that are held."""
        held = self.constraints.held
        if held is None or self.constraints.outpaints:
            return self.usable[level]
        return self.usable[level] | held[:: 1 << level, :: 1 << level]

    def home(self, level: int) -> tuple[Array, Array]:
        """The source row that each row of the canvas corresponds to, and the same for columns."""
        found = []
        for size, extent, start in zip(
            self.frozen[level].shape, shape_at(self.source, level), self.origin, strict=True
        ):
            places = np.arange(size)
            home = places - (start >> level) if self.constraints.outpaints else (2 * places + 1) * extent // (2 * size)
            found.append(home.clip(0, extent - 1))
        if self.constraints.offsets:  # the ground goes with the parts that stand on it
            rows, shift = np.flatnonzero(self.frozen[level].any(1))[[0, -1]], self.constraints.offsets[0][0] >> level
            size, extent = len(found[0]), shape_at(self.source, level)[0]
            home = np.interp(np.arange(size), [-1, *rows, size], [-1, *(rows - shift), extent])
            found[0] = np.rint(home).astype(int).clip(0, extent - 1)
        return found[0], found[1]

    def finished(self, source_map: SourceMap) -> SourceMap:
        if not self.margin.any():
            return source_map
        height, width = self.constraints.shape
        labels = np.ascontiguousarray(np.roll(source_map.labels, tuple(-self.margin), (0, 1))[:height, :width])
        return replace(source_map, labels=labels, pieces=source_map.pieces - (*self.margin, 0, 0), frozen=self.held)

    def _placed(self, mask: Array, offset: tuple[int, int] = (0, 0)) -> Array:
        placed = np.zeros(self.constraints.shape, bool)
        (top, left), (height, width) = np.add(self.constraints.origin, offset).tolist(), self.constraints.shape
        visible = mask[max(-top, 0) : height - top, max(-left, 0) : width - left]
        placed[max(top, 0) :, max(left, 0) :][: visible.shape[0], : visible.shape[1]] = visible
        return placed

    def _with_margin(self, mask: Array) -> Array:
        if not self.margin.any():
            return mask
        padding = [
            (0, 0 if wraps else margin) for margin, wraps in zip(self.margin, self.constraints.wrap, strict=True)
        ]
        return np.roll(np.pad(mask, padding), tuple(self.margin), (0, 1))
