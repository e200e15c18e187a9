"""The six augmentations, phi: two flips, rotation, an affine and a perspective transform, and erasing.

The paper transforms the whole crop, and leaves a generator to put its corners back. In a short schedule that cuts off
whatever nears the box's edge, so the three transforms act through the elastic mesh, which is pinned there.
"""

import numpy as np
from torch import Tensor

RARELY = 0.08  # the chance of each flip, and of erasing


def flip(pictures: Tensor, rng: np.random.Generator) -> Tensor:
    """Vertically and horizontally, each by chance."""
    return pictures.flip([axis for axis in (-2, -1) if rng.random() < RARELY])


def erase(pictures: Tensor, rng: np.random.Generator) -> Tensor:
    """By chance, a rectangle of a tenth to four tenths of each side becomes mid grey."""
    if rng.random() > RARELY:
        return pictures
    sides = np.array(pictures.shape[-2:])
    height, width = np.ceil(sides * rng.uniform(0.1, 0.4, 2)).astype(int)
    top, left = rng.integers(sides - (height, width) + 1)
    erased = pictures.clone()
    erased[..., top : top + height, left : left + width] = 0
    return erased
