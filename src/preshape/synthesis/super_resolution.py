"""Example-based super-resolution (Freeman et al. 2002): an enlarged picture takes its finest detail from an example.

The example is blurred as the picture was. Each patch of the picture finds its like there, and gets what the blur took.
Only that octave is copied, so nothing that the example depicts comes with it.
"""

import numpy as np
from PIL import Image
from scipy import ndimage

from preshape.synthesis.kernel import Array
from preshape.synthesis.patch_blending import blended
from preshape.synthesis.patch_synthesis import Scale, nearest_patches, with_grain
from preshape.synthesis.pyramid import halve, resized

TRUST = 0.02  # the weight of a patch's mean colour, beside its pattern
RIM = 0.04  # of each side of the example, where its frame and the canvas's edge are


def missing_detail(picture: Array, example: Array, ratio: float, rng: np.random.Generator) -> Array:
    """What to add to a picture that was enlarged by `ratio`. Both are RGB in 0..1."""
    height, width = example.shape[:2]
    small = resized(example, (round(height / ratio), round(width / ratio)), Image.Resampling.LANCZOS)
    blurred = resized(small, (height, width), Image.Resampling.LANCZOS)
    (source, offered), (target, wanted) = _patterns(halve(blurred)), _patterns(halve(picture))
    usable, known = np.zeros(source.shape[:2], np.float32), np.zeros(target.shape[:2], bool)
    top, left = (int(RIM * side) for side in usable.shape)
    usable[top : len(usable) - top, left : usable.shape[1] - left] = 1
    trust = np.full(known.shape, TRUST, np.float32)
    field = nearest_patches(Scale(source, offered, usable, np.zeros_like(usable), target, wanted, trust, known), rng)
    return blended(example - blurred, field, 1, picture.shape[:2])


def _patterns(colours: Array) -> tuple[Array, Array]:
    """What is matched, and the local mean colour."""
    means = ndimage.uniform_filter(colours, 7, axes=(0, 1))
    return with_grain(colours - means), means
