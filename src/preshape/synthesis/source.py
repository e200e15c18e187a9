"""The source at each scale, as the layout solver reads it."""

from functools import cached_property

import numpy as np
from scipy import ndimage

from preshape.synthesis.border import NO_SIDES, Sides, border_of, inside
from preshape.synthesis.features import Features, features_of
from preshape.synthesis.kernel import Array
from preshape.synthesis.pyramid import Shape, enlarged, pyramid_of
from preshape.synthesis.scale import cell_level, things_on_a_ground
from preshape.synthesis.seam_cost import SeamFeatures
from preshape.synthesis.weights import Weights


class Source:
    """The layout's cells are the pixels of `pyramid[level]`. What is found out is kept for the next task."""

    def __init__(
        self, colours: Array, working_size: int | None = None, weights: Weights | None = None, level: int | None = None
    ) -> None:
        self.pyramid, self.working_size, self.weights = pyramid_of(colours), working_size, weights or Weights()
        self.level = level or cell_level(self.pyramid, working_size)
        self._asked_level = level
        self._features: dict[int, Features] = {}
        self._fine: dict[tuple[int, bool], SeamFeatures] = {}
        self._inside: dict[Sides, Source] = {}

    @cached_property
    def border(self) -> Sides:
        return border_of(self.pyramid[0])

    @cached_property
    def things(self) -> Array | None:
        """Of each pixel of the picture, whether it is part of a thing that lies on a common ground."""
        level = max(self.level - 2, 0)
        found = things_on_a_ground(self.pyramid[level])
        return None if found is None else enlarged(found, self.shape(), level)

    def shape(self, level: int = 0) -> Shape:
        return self.pyramid[level].shape[0], self.pyramid[level].shape[1]

    def inside(self, sides: Sides) -> Source:
        if sides != NO_SIDES and sides not in self._inside:
            colours = np.ascontiguousarray(inside(self.pyramid[0], sides))
            self._inside[sides] = Source(colours, self.working_size, self.weights, self._asked_level)
        return self._inside.get(sides, self)

    def features(self, level: int) -> Features:
        if level not in self._features:
            self._features[level] = features_of(self.pyramid, level, self.weights)
        return self._features[level]

    def fine_features(self, level: int, packed: bool) -> SeamFeatures:
        """Below the layout's grid a seam only moves by a few pixels, and colour is enough to guide it.

        Where things are `packed`, it follows the dark lines between grains, stones or bricks, so each is left closed.
        """
        if (level, packed) not in self._fine:
            colours, saliency = self.pyramid[level], self.features(self.level).saliency
            masking, solidity, interior = 0.002 * colours.shape[2], 0.004 + 0.1 * saliency, np.zeros(1, np.float32)
            if packed:
                lightness = colours @ np.full(colours.shape[2], 1 / colours.shape[2], np.float32)
                valleys = (ndimage.uniform_filter(lightness, 7) - lightness).clip(0)
                interior = 4 * np.exp(valleys * np.float32(-1 / (1.5 * valleys.mean() + 0.01)))
                masking += 1.5 * colours.shape[2] * float(lightness.var())
                solidity = enlarged(solidity, self.shape(level), self.level - level)
            cutting = np.stack(np.broadcast_arrays(np.float32(masking), solidity, interior), -1, dtype=np.float32)
            self._fine[level, packed] = SeamFeatures(colours, cutting, 0 if packed else self.level - level)
        return self._fine[level, packed]
