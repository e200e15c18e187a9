"""Which places in a box are the object. It only weights a warp, so a wrong guess bends things but never cuts them."""

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

RARE = 0.04  # a colour with a smaller share of the box's rim does not count as background
FAINT = 0.06  # a difference in colour that noise and shading reach


def prominence(colours: np.ndarray, free: np.ndarray) -> np.ndarray:
    """From 0 to 1 for (H, W, C) colours: how far each is from those along the rim of `free`."""
    rim = colours[~ndimage.binary_erosion(free)]
    distance = KDTree(rim).query(colours, [max(1, round(RARE * len(rim)))])[0][..., 0]
    full = max(float(np.quantile(distance, 0.9)), FAINT)
    return ndimage.grey_closing(np.clip(2 * distance / full - 0.6, 0, 1), 5) * free


def structure(colours: np.ndarray) -> np.ndarray:
    """From 0, where a picture is flat and can stretch unseen, to 1 on its edges."""
    slopes = np.linalg.norm(ndimage.gaussian_gradient_magnitude(colours, 0.7, axes=(0, 1)), axis=2)
    return 1 - np.exp(-((slopes / FAINT) ** 2))
