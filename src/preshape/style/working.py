"""The working size, at which CLIP and the adapter see every picture. It keeps strokes in proportion to the picture."""

import math

import numpy as np
import torch
from scipy import ndimage
from torch import Tensor

from preshape.io.picture import Picture
from preshape.papers.tensors import resize, to_tensor

WORKING_PIXELS = 52_000  # about 280x186
FEATHER = 5  # working pixels over which a style fades in, inside its mask


def zoom_for(picture: Picture) -> float:
    """The working size as a share of the picture's."""
    return min(1.0, math.sqrt(WORKING_PIXELS / math.prod(picture.size)))


def at_zoom(pictures: Tensor, zoom: float) -> Tensor:
    return resize(pictures, (max(1, round(pictures.shape[-2] * zoom)), max(1, round(pictures.shape[-1] * zoom))))


def working_picture(picture: Picture) -> Tensor:
    """In RGB, even if it is grey, so that its style can serve other pictures."""
    return at_zoom(to_tensor(picture.colours()), zoom_for(picture)).expand(1, 3, -1, -1)


def feathered(mask: np.ndarray, zoom: float) -> Tensor:
    """(1, 1, h, w) at the working size: 0 outside the mask, rising to 1 inside it."""
    share = at_zoom(torch.from_numpy(mask)[None, None].float(), zoom)[0, 0].numpy()
    inside = share > share.max() / 2
    depth = np.full(share.shape, FEATHER) if inside.all() else ndimage.distance_transform_edt(inside)
    return torch.from_numpy(depth / np.clip(depth.max(), 1, FEATHER)).float().clamp(max=1)[None, None]
