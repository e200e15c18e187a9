"""A brief's masks at every scale.

Cells are whole blocks of source pixels, so held pixels must start on a cell's corner. The canvas is therefore
solved with a margin above and to the left (a tile is rolled instead), which is taken off the finished map.
"""

from dataclasses import replace

import numpy as np
from scipy import ndimage

from preshape.common.pyramid import shape_at, shrink_mask
from preshape.errors import InputError
from preshape.layout.brief import Brief
from preshape.maps.kernel import Array
from preshape.maps.sourcemap import Shape, SourceMap


class Canvas:
    def __init__(self, brief: Brief, source: Shape, coarsest: int) -> None:
        self.brief, self.source = brief, source
        self.margin = -np.array(brief.origin) % (1 << coarsest)
        self.origin = brief.origin + self.margin
        self.centre = np.zeros(2, np.int64)  # of what is held, in the source
        self.held = np.zeros(brief.shape, bool) if brief.held is None else self._placed(brief.held)
        if brief.held is not None:
            self.centre = np.array([np.flatnonzero(brief.held.any(1 - k))[[0, -1]].sum() + 1 for k in range(2)]) // 2
        self.frozen = [self._with_margin(self.held)]
        self.avoided = [np.zeros(source, bool) if brief.avoid is None else brief.avoid]
        for _ in range(coarsest):
            self.frozen.append(shrink_mask(self.frozen[-1]))
            self.avoided.append(shrink_mask(self.avoided[-1]))
        if brief.held is not None and brief.avoid is not None:
            # A cell that is partly held and partly to be removed must be covered anew.
            removed = self._with_margin(self._placed(brief.avoid & ~brief.held))
            for level in range(1, coarsest + 1):
                removed = shrink_mask(removed)
                self.frozen[level] &= ~removed
        # At each scale a piece may slip by a pixel as it is aligned, by one more round a tile, and by two more
        # where it is mirrored. Keep that far from what is avoided.
        side = 1 + 2 * (1 + any(brief.wrap) + 2 * brief.outpaints)
        self.usable = [~self.avoided[0], *(~ndimage.maximum_filter(mask, side) for mask in self.avoided[1:])]

    def coarsest_usable(self, level: int) -> int:
        """The coarsest level, up to `level`, that leaves enough of the source to make anything from."""
        for finer in range(level, 0, -1):
            if self.usable[finer].sum() >= max(16, self.usable[0].mean() * self.usable[finer].size / 4):
                return finer
        raise InputError("the mask leaves too little of the picture to build from")

    def held_piece(self, level: int) -> Array:
        centre = self.centre >> level
        return np.array([*(centre + (self.origin >> level)), *centre])

    def home(self, level: int) -> tuple[Array, Array]:
        """The source row that each row of the canvas corresponds to, and the same for columns."""
        found = []
        for size, extent, start in zip(
            self.frozen[level].shape, shape_at(self.source, level), self.origin, strict=True
        ):
            places = np.arange(size)
            home = places - (start >> level) if self.brief.completes else (2 * places + 1) * extent // (2 * size)
            found.append(home.clip(0, extent - 1))
        return found[0], found[1]

    def finished(self, source_map: SourceMap) -> SourceMap:
        if not self.margin.any():
            return source_map
        height, width = self.brief.shape
        labels = np.ascontiguousarray(np.roll(source_map.labels, tuple(-self.margin), (0, 1))[:height, :width])
        return replace(source_map, labels=labels, pieces=source_map.pieces - (*self.margin, 0, 0), frozen=self.held)

    def _placed(self, mask: Array) -> Array:
        placed = np.zeros(self.brief.shape, bool)
        (top, left), (height, width) = self.brief.origin, self.brief.shape
        visible = mask[max(-top, 0) : height - top, max(-left, 0) : width - left]
        placed[max(top, 0) :, max(left, 0) :][: visible.shape[0], : visible.shape[1]] = visible
        return placed

    def _with_margin(self, mask: Array) -> Array:
        padding = [(0, 0 if wraps else margin) for margin, wraps in zip(self.margin, self.brief.wrap, strict=True)]
        return np.roll(np.pad(mask, padding), tuple(self.margin), (0, 1))
