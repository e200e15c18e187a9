"""The source at each scale, as the layout solver reads it."""

from collections.abc import Callable, Collection, Sequence
from functools import cache, cached_property

import numpy as np
from scipy import ndimage

from preshape.common.pyramid import enlarged, halve, reduced
from preshape.layout.scale import things_on_a_ground
from preshape.layout.terrain import Terrain, survey
from preshape.maps.kernel import Array
from preshape.maps.paste import INTERIOR, MASKING, SOLIDITY, VALUES
from preshape.maps.sourcemap import Shape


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

    @cached_property
    def things(self) -> Array | None:
        """Of each pixel of the picture, whether it is part of a thing that lies on a common ground."""
        level = max(self.level - 2, 0)
        found = things_on_a_ground(self.levels[level])
        return None if found is None else enlarged(found, self.shape(), level)

    def shape(self, level: int = 0) -> Shape:
        return self.levels[level].shape[0], self.levels[level].shape[1]

    def _terrain(self, level: int) -> Terrain:
        finer = max(level - 2, 0)
        edges = np.stack([np.abs(slope).mean(2) for slope in np.gradient(self.levels[finer], axis=(0, 1))], -1)
        edges = reduced(edges, level - finer)
        return survey(self.levels[level], edges, self.encode(self.levels[level]), "geodesic" not in self.without)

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
