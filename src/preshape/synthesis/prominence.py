"""Which places in a box are the object. It only weights a warp, so a wrong guess bends things but never cuts them."""

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

RARE = 0.025  # a colour with a smaller share of the box's rim does not count as background
FAINT = 0.06  # a difference in colour that noise and shading reach
MARGIN = 6  # places


def prominence(colours: np.ndarray, free: np.ndarray) -> np.ndarray:
    """From 0 to 1 for (H, W, C) colours: how far each is from those along the rim of `free`."""
    rim = colours[~ndimage.binary_erosion(free)]
    distance = KDTree(rim).query(colours, [max(1, round(RARE * len(rim)))])[0][..., 0]
    full = max(float(np.quantile(distance, 0.9)), FAINT)
    # What runs out of the box, such as a branch or the ground, belongs to the frame whatever its colour.
    depth = ndimage.distance_transform_edt(np.pad(free, 1))[1:-1, 1:-1]
    inner = np.clip((depth - 1) / MARGIN, 0, 1)
    found = ndimage.grey_closing(np.clip(2 * distance / full - 0.6, 0, 1), 5) * inner
    return found if found.sum() > RARE * inner.sum() else inner  # where nothing stands out, all of it moves


def structure(colours: np.ndarray) -> np.ndarray:
    """From 0, where a picture is flat and can stretch unseen, to 1 on its edges."""
    slopes = np.linalg.norm(ndimage.gaussian_gradient_magnitude(colours, 0.7, axes=(0, 1)), axis=2)
    return 1 - np.exp(-((slopes / FAINT) ** 2))
