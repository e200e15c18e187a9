"""Fill holes from the picture round them. Each is solved in a window of its own, at scales that suit its size."""

from dataclasses import replace

import numpy as np
from scipy import ndimage

from preshape.io.picture import Picture
from preshape.settings import Kind
from preshape.synthesis.border import Border, BorderedMap
from preshape.synthesis.completion import DISTANCES, finest_level, scales_of
from preshape.synthesis.holes import Box, erased, groups_of, widened
from preshape.synthesis.interpolation import interpolated
from preshape.synthesis.kernel import Array
from preshape.synthesis.patch_synthesis import Scale, pieces_of, synthesise
from preshape.synthesis.pyramid import enlarged, reduced, reduced_mask
from preshape.synthesis.rendering import rendered
from preshape.synthesis.source_map import SourceMap, Wrap
from preshape.synthesis.warping import stored

CONTEXT = 14, 32  # pixels of its coarsest scale: how far round a small and a large hole its patches come from
SPECK_GRAIN = 0.35  # a hole that needs no coarser scale is mostly interpolated, with this share of its patches
BLENDING = 16  # pixels of the finest scale, over which two patches are blended


class Filler:
    """Holds what all seeds of one task share. Nothing is copied from where `avoid` is, which includes the `hole`."""

    def __init__(
        self, picture: Picture, hole: Array, avoid: Array, wrap: Wrap = (False, False), kind: Kind = "auto"
    ) -> None:
        self.original, self.hole, self.wrap, self.usable = picture, hole, wrap, ~avoid
        self.picture, self.fringed = picture, fringed = erased(picture, hole, self.usable)
        avoid = avoid if fringed is hole else avoid | fringed
        # A panorama is rolled, so that its edge lies where the least is missing.
        self.roll = tuple(_clearest(hole.sum(1 - axis)) if wrap[axis] else 0 for axis in range(2))
        pixels = picture.measured()
        if any(self.roll):
            pixels, hole, avoid = (np.roll(each, np.negative(self.roll), (0, 1)) for each in (pixels, hole, avoid))
        self.windows: list[tuple[Box, Array, int, list[Scale]]] = []
        self.specks: list[tuple[Array, Array]] = []  # (2, n) places, and their interpolated values
        side = hole.size**0.5
        for box, own, top in groups_of(hole):
            level, margin = min(finest_level(int(own.sum())), top), CONTEXT[top > 2] << top
            while True:  # widen the window until it has enough to copy from
                window = widened(box, margin, hole.shape)
                usable = ~reduced_mask(avoid[window], level)
                usable[len(hole[window]) >> level :] = usable[:, hole[window].shape[1] >> level :] = False
                everything = hole[window].size == hole.size
                if usable.mean() > 0.15 or (everything and (usable.any() or not level)):
                    break
                margin, level = 2 * margin, level - everything
            colours = Picture(pixels[window], picture.alpha).colours(picture.value_range)
            known = ~reduced_mask(hole[window], level)
            distance = np.divide(DISTANCES[kind], side / 2**level)
            scales = scales_of(reduced(colours, level), known, usable, top - level, distance, patterns=True)
            mine = np.zeros(hole[window].shape, bool)
            mine[tuple(slice(a.start - b.start, a.stop - b.start) for a, b in zip(box, window, strict=True))] = own
            self.windows.append((window, mine, level, scales))
            if not top and picture.swatches is None and picture.missing is None:
                black, white = picture.value_range
                smooth = interpolated((pixels[window] - np.float64(black)) / (white - black or 1), known)[mine]
                places = (np.argwhere(mine) + [each.start for each in window] + self.roll) % hole.shape
                self.specks.append((places.T, black + smooth * np.float64(white - black)))

    def draw(self, seed: int) -> tuple[Picture, BorderedMap]:
        sample_map = BorderedMap(self._source_map(seed), Border(), self.hole.shape, self.usable)
        filled = rendered(self.picture, sample_map)
        for places, smooth in self.specks:
            copied = filled.pixels[*places]
            filled.pixels[*places] = stored(smooth + SPECK_GRAIN * (copied - smooth), copied.dtype)
        if self.fringed is not self.hole:
            np.copyto(filled.pixels, self.original.pixels, where=~self.hole[..., None])
        return filled, sample_map

    def _source_map(self, seed: int) -> SourceMap:
        rng, shape = np.random.default_rng(seed), np.array(self.hole.shape)
        labels, pieces, count = np.zeros(shape, np.int32), [np.tile(shape // 2, (1, 2)) * np.tile(self.wrap, 2)], 1
        for window, mine, level, scales in self.windows:
            numbers, found = pieces_of(synthesise(scales, rng), ~scales[-1].known)
            np.copyto(labels[window], enlarged(numbers + count, mine.shape, level), where=mine)
            pieces.append((found << level) + np.tile([each.start for each in window], 2))
            count += len(found)
        pixel = 1 << max(level for _, _, level, _ in self.windows)
        result = SourceMap(
            labels, np.vstack(pieces), ~self.hole, self.hole.shape, blending=BLENDING * pixel, bleeding=pixel
        )
        return _unrolled(result, self.roll, self.wrap) if any(self.wrap) else result


def _clearest(missing: Array) -> int:
    return int(ndimage.gaussian_filter1d(missing.astype(float), len(missing) / 16, mode="wrap").argmin())


def _unrolled(rolled: SourceMap, roll: tuple[int, ...], wrap: Wrap) -> SourceMap:
    """A piece that was copied across the picture's own edge becomes two."""
    shape = np.array(rolled.shape)
    field = (np.dstack(np.unravel_index(rolled.index, rolled.shape)) + roll) % shape
    numbers, pieces = pieces_of(np.roll(field, roll, (0, 1)).astype(np.int32), ~rolled.frozen)
    return replace(rolled, labels=numbers + 1, pieces=np.vstack([rolled.pieces[:1], pieces]), wrap=wrap)
