"""Working sizes. Each is an area, so that strokes are in proportion to the picture, whatever its size and shape."""

import math

import numpy as np
import torch
from PIL import Image
from scipy import ndimage
from torch import Tensor

from preshape.papers.tensors import Shape, resize, to_tensor
from preshape.synthesis.pyramid import resized

SMALLEST_SIDE, SHARP = 16, Image.Resampling.LANCZOS
FEATHER_PIXELS, FEATHER = 52_000, 5  # at that area, a style fades in over so many pixels inside its mask


def shape_with(area: float, shape: tuple[int, ...]) -> Shape:
    """In the proportions of `shape`."""
    zoom = math.sqrt(area / (shape[0] * shape[1]))
    return max(round(shape[0] * zoom), SMALLEST_SIDE), max(round(shape[1] * zoom), SMALLEST_SIDE)


def with_area(area: float, colours: np.ndarray) -> Tensor:
    """In RGB, even if the colours are grey, so that a style can serve other pictures."""
    return to_tensor(resized(colours, shape_with(area, colours.shape), SHARP).clip(0, 1)).expand(1, 3, -1, -1)


def feathered(mask: np.ndarray, shape: Shape) -> Tensor:
    """(1, 1, *shape): 0 outside the mask, rising to 1 inside it."""
    small = shape_with(min(FEATHER_PIXELS, mask.size), mask.shape)
    share = resize(torch.from_numpy(mask)[None, None].float(), small)[0, 0].numpy()
    inside = share > share.max() / 2
    depth = np.full(small, FEATHER) if inside.all() else ndimage.distance_transform_edt(inside)
    return resize(torch.from_numpy(depth / np.clip(depth.max(), 1, FEATHER)).float().clamp(max=1)[None, None], shape)
