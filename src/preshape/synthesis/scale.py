"""What a picture says about how to rearrange it: at which scale, and whether it has an up and a down."""

import math
from collections.abc import Sequence

import numpy as np
from scipy import ndimage

from preshape.synthesis.kernel import Array

USUAL_SIDE = 54  # cells, as the geometric mean of the grid's sides
FEWEST_ROWS = 3
MOST_CELLS = 300_000
CELL = 4  # a cell's side at the working size


def cell_level(pyramid: Sequence[Array], working_size: int | None) -> int:
    """How many halvings of the picture give the layout's grid."""
    height, width = pyramid[0].shape[:2]
    finest = max(1, math.ceil(math.log(height * width / MOST_CELLS, 4)))
    coarsest = max(finest, math.floor(math.log2(min(height, width) / FEWEST_ROWS)))
    if working_size is not None:
        return min(max(round(math.log2(max(height, width) * CELL / working_size)), finest), coarsest)
    level = min(max(round(math.log2(math.sqrt(height * width) / USUAL_SIDE)), finest), coarsest)
    # Where cells of that size would average the contrast away, the content is fine grains: go down to them.
    contrast = _contrast(pyramid[max(level - 4, 0)])
    if _contrast(pyramid[level]) < 0.55 * contrast:
        while level > max(finest, 2) and _contrast(pyramid[level]) < 0.75 * contrast:
            level -= 1
    return level


def is_scene(look: Array) -> bool:
    """Whether large parts of the (h, w, C) cells differ in look. In a texture, every part is like every other."""
    reach = math.sqrt(look.shape[0] * look.shape[1]) / 16
    return bool(ndimage.gaussian_filter(look, (reach, reach, 0)).var((0, 1)).sum() > 0.25 * look.var((0, 1)).sum())


def things_on_a_ground(colours: Array) -> Array | None:
    """(h, w): what is not ground, if the smoother half of a picture is mostly one connected ground, as between coins
    or cells. None if it is not, as in gravel or a micrograph of grains, where things touch."""
    slope = ndimage.gaussian_gradient_magnitude(colours.mean(2), 1)
    slope = ndimage.maximum_filter(slope, 3)
    regions = ndimage.label(slope <= np.percentile(slope, 40))[0]
    sizes = np.bincount(regions.ravel())[1:]
    if sizes.max() < 0.6 * sizes.sum():
        return None
    core = regions == sizes.argmax() + 1
    ground = ndimage.binary_propagation(core, mask=slope <= 2 * np.percentile(slope, 40))
    return ndimage.binary_opening(~ground, iterations=2)


def _contrast(colours: Array) -> float:
    return float(colours.reshape(-1, colours.shape[2])[::3].var(0, dtype=np.float64).sum())
