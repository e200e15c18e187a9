"""The source at each scale, as the layout solver reads it."""

from collections.abc import Callable, Collection, Sequence
from functools import cache, cached_property

import numpy as np
from scipy import ndimage

from preshape.common.pyramid import enlarged, halve, reduced
from preshape.layout.scale import things_on_a_ground
from preshape.layout.terrain import Terrain, survey
from preshape.maps.frame import NO_SIDES, Sides, inside
from preshape.maps.kernel import Array
from preshape.maps.paste import INTERIOR, MASKING, SOLIDITY, VALUES
from preshape.maps.sourcemap import Shape

FOCUS = 0.8  # its weight beside slant


def halvings(colours: Array) -> list[Array]:
    levels = [colours]
    while min(levels[-1].shape[:2]) > 4:
        levels.append(halve(levels[-1]))
    return levels


class Source:
    """`levels` is the picture halved again and again, and the layout's cells are the pixels of `levels[level]`.

    `encode` gives the Pre-Shape of each pixel of one level.
    """

    def __init__(
        self, levels: Sequence[Array], level: int, encode: Callable[[Array], Array], without: Collection[str] = ()
    ) -> None:
        self.levels, self.level, self.encode, self.without = levels, level, encode, without
        self.terrain = cache(self._terrain)
        self.fine_features = cache(self._fine_features)
        self.inside = cache(self._inside)

    @cached_property
    def things(self) -> Array | None:
        """Of each pixel of the picture, whether it is part of a thing that lies on a common ground."""
        level = max(self.level - 2, 0)
        found = things_on_a_ground(self.levels[level])
        return None if found is None else enlarged(found, self.shape(), level)

    def shape(self, level: int = 0) -> Shape:
        return self.levels[level].shape[0], self.levels[level].shape[1]

    def _inside(self, frame: Sides) -> "Source":
        if frame == NO_SIDES:
            return self
        levels = halvings(np.ascontiguousarray(inside(self.levels[0], frame)))
        return Source(levels, self.level, self.encode, self.without)

    def _terrain(self, level: int) -> Terrain:
        finer = max(level - 2, 0)
        down, across = np.gradient(self.levels[finer], axis=(0, 1))
        slopes = abs(down), abs(across), down**2, across**2, down * across
        sums = reduced(np.stack([each.mean(2) for each in slopes], -1), level - finer)
        edges, energy = sums[..., :2], sums[..., 2:4].sum(-1, keepdims=True)
        slant = 2 * sums[..., 4:] / (energy + 0.3 * np.median(energy) + 1e-5)
        # Whether a place is in focus shows only in detail that is finer than those edges.
        finest = max(level - 4, 0)
        detail = abs(ndimage.laplace(self.levels[finest] @ np.ones(down.shape[2], np.float32))) / down.shape[2]
        focus = FOCUS * np.log(reduced(detail[..., None], level - finest) + 0.006)
        weave, preshapes = np.concatenate([slant, focus], -1), self.encode(self.levels[level])
        return survey(self.levels[level], edges, sums[..., 2:4], weave, preshapes, "geodesic" not in self.without)

    def _fine_features(self, level: int, packed: bool) -> Array:
        """Below the layout's grid a seam only moves by a few pixels, and colour is enough to guide it.

        Where things are `packed`, it follows the dark lines between grains, stones or bricks, so each is left closed.
        """
        colours = self.levels[level]
        height, width, bands = colours.shape
        features = np.zeros((height, width, VALUES + bands), np.float32)
        features[..., VALUES:] = colours
        features[..., MASKING] = 0.002 * bands
        rarity = self.terrain(self.level).rarity
        features[..., SOLIDITY] = enlarged(0.004 + 0.1 * rarity, (height, width), self.level - level)
        if packed:
            lightness = colours.mean(2)
            valleys = (ndimage.uniform_filter(lightness, 7) - lightness).clip(0)
            features[..., INTERIOR] = 4 * np.exp(-valleys / (1.5 * valleys.mean() + 0.01))
            features[..., MASKING] += 1.5 * bands * lightness.var()
        return features
