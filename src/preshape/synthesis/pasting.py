"""Set a thing down at another place in its picture."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from preshape.io.palette import is_drawing
from preshape.io.picture import Picture
from preshape.synthesis.holes import Box, bounds
from preshape.synthesis.kernel import Array
from preshape.synthesis.poisson import membrane
from preshape.synthesis.pyramid import grown, resized, resized_mask
from preshape.synthesis.snapping import snapped
from preshape.synthesis.warping import Warp, stored

STUDIED = 200  # pixels: the side at which the thing is told from its surroundings
LIKE = 0.05, 0.11  # the distances in colour between which a pixel goes from surroundings to thing
ALIKE = 0.12  # two grounds that differ by more cannot be blended by tone alone
TONE = 0.15  # how far the thing itself takes the tone of such a place


@dataclass(frozen=True, eq=False)
class Paste:
    """What is under a mask, on its way to the `window`. The other arrays lie there."""

    origin: Box
    window: Box
    warp: Warp  # from the origin to the window
    inside: Array  # the mask
    thing: Array  # from 0 to 1: the part of it that is not just its old surroundings

    @classmethod
    def of(cls, picture: Picture, mask: Array, shift: tuple[int, int], scale: float) -> Paste | None:
        """None if nothing of it stays in the frame. It is scaled about its middle."""
        origin, spans, edges = bounds(mask, 3 + round(0.01 * mask.size**0.5)), [], []
        for span, tight, by, side in zip(origin, bounds(mask), shift, mask.shape, strict=True):
            middle = (tight.start + tight.stop) // 2
            start, stop = (np.array([span.start, span.stop]) - middle) * scale + middle + by
            spans.append(slice(max(int(np.ceil(start)), 0), min(int(stop), side)))
            edges.append((np.arange(spans[-1].start, spans[-1].stop + 1) - by - middle) / scale + middle - span.start)
        if min(map(len, edges)) < 2 or not (inside := (warp := Warp(*edges)).fetch(mask[origin])).any():
            return None
        colours = Picture(picture.measured()[origin], picture.alpha).colours(picture.value_range)
        thing = warp.resample(_matte(colours, mask[origin])[..., None])[..., 0]
        return cls(origin, (spans[0], spans[1]), warp, inside, thing)

    def cover(self, picture: Picture, ground: Picture) -> tuple[Array, Array]:
        """From 0 to 1: how much of the paste shows, and how far it takes the tone of its new place.

        Its old surroundings stay only where they suit the new.
        """
        colours = (Picture(each, picture.alpha).colours(picture.value_range) for each in self._layers(picture, ground))
        alike = np.exp(-((np.linalg.norm(self._step(*colours), axis=2) / ALIKE) ** 4))
        depth = ndimage.distance_transform_cdt(np.pad(self.inside, 1, "edge"))[1:-1, 1:-1]
        margin = alike * (depth / (2 + 0.15 * depth.max())).clip(0, 1)
        return np.maximum(self.thing * (depth / 1.5).clip(0, 1), margin), np.maximum(1 - (1 - TONE) * self.thing, alike)

    def blended(self, picture: Picture, ground: Picture, cover: Array, tone: Array) -> Picture:
        """`ground` with the paste on it. `picture` is the original of either, or a continuous map that lies on it."""
        if is_drawing(picture.swatches):
            return self.copied(picture, ground, cover > 0.5)
        moved, under = self._layers(picture, ground)
        step = self._step(moved, under) * tone[..., None]
        step[..., step.shape[2] - picture.alpha :] = 0
        mixed = under + cover[..., None] * (moved + step - under.astype(np.float64))
        mixed = mixed.clip(np.minimum(moved, under).min((0, 1)), np.maximum(moved, under).max((0, 1)))
        pixels = ground.pixels.copy()
        np.copyto(
            pixels[self.window], snapped(stored(mixed, pixels.dtype), picture.swatches), where=cover[..., None] > 0
        )
        if picture.missing is not None:  # no-data is never mixed
            exact = self.copied(picture, ground, cover > 0.5)
            pixels = pixels if exact.missing is None else np.where(exact.missing, exact.pixels, pixels)
        return ground.with_pixels(pixels)

    def copied(self, picture: Picture, ground: Picture, where: Array) -> Picture:
        """With no value changed or mixed."""
        pixels = ground.pixels.copy()
        pixels[self.window][where] = self.warp.fetch(picture.pixels[self.origin])[where]
        return ground.with_pixels(pixels)

    def _layers(self, picture: Picture, ground: Picture) -> tuple[Array, Array]:
        moved = self.warp.resample(np.ascontiguousarray(picture.measured()[self.origin]), picture.alpha)
        return moved, ground.measured()[self.window]

    def _step(self, moved: Array, under: Array) -> Array:
        """The smooth change of tone that takes the old surroundings to the new, as in Poisson blending."""
        side = 1 + 2 * round(self.inside.size**0.5 / 50)
        rim = grown(self.inside, 3) & ~grown(self.inside, 1)
        return ndimage.uniform_filter(membrane(under - moved.astype(np.float64), rim), (side, side, 1))


def _matte(colours: Array, mask: Array) -> Array:
    """All of a tight mask. Of a loose one, what is not both like the colours round it and joined to them."""
    zoom = min(STUDIED / mask.size**0.5, 1)
    shape = max(round(mask.shape[0] * zoom), 1), max(round(mask.shape[1] * zoom), 1)
    colours, inside = resized(colours, shape), resized_mask(mask, shape)
    around, rim = colours[grown(inside, 3) & ~grown(inside, 1)], inside & grown(~inside, 2)
    if len(around) < 16 or not rim.any():
        return mask.astype(np.float32)
    distance = KDTree(around).query(colours, [max(len(around) // 100, 1)])[0][..., 0]
    thing = inside & ~ndimage.binary_propagation(~inside, mask=~inside | (distance < LIKE[0]))
    thing = ndimage.binary_fill_holes(~grown(~grown(ndimage.binary_opening(thing), 3), 3)) & inside
    if thing[rim].mean() > 0.5:
        return mask.astype(np.float32)
    outline = np.interp(distance, LIKE, (0, 1)) * grown(thing, 2)
    if thing.sum() < 0.15 * inside.sum():  # it is too like its surroundings to tell, so the mask's middle counts
        depth = ndimage.distance_transform_edt(inside)
        outline = np.maximum(outline, (2 * depth / depth.max()).clip(0, 1))
    return resized(np.maximum(outline, ~grown(~thing, 1))[..., None], mask.shape)[..., 0] * mask
