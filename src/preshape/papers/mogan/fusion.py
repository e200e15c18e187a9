"""Fusion: what a branch painted at its working size goes into the picture, fading out toward the region's edge."""

import numpy as np
import torch
from scipy import ndimage
from torch import Tensor

from preshape.io.picture import Picture
from preshape.papers.tensors import Shape, resize
from preshape.synthesis.pyramid import resized
from preshape.synthesis.regions import Region
from preshape.synthesis.warping import stored


def feather(region: Region, shape: Shape, share: float) -> Tensor:
    """(1, 1, *shape): 0 on the region's edge, rising to 1 over that share of its short side."""
    free = region.with_rim(resize(torch.from_numpy(region.inside)[None, None].float(), shape)[0, 0].numpy() > 0.99)
    if free.all():
        return torch.ones(1, 1, *shape)
    depth = np.clip((ndimage.distance_transform_edt(free)[1:-1, 1:-1] - 1) / max(share * min(shape), 2), 0, 1)
    return torch.from_numpy(depth**2 * (3 - 2 * depth)).float()[None, None]


def fuse(crop: Picture, value_range: tuple[float, float], painted: Tensor, cover: Tensor) -> Picture:
    """The crop with `painted` in its place, as far as `cover` is 1. Other bands, and no-data, are left alone."""
    (black, white), bands = value_range, crop.colour_bands
    layers = torch.cat([(painted.clamp(-1, 1) + 1) / 2 * cover, cover], 1)[0].permute(1, 2, 0).cpu().numpy()
    layers, pixels = resized(layers, crop.size[::-1]), crop.measured().copy()
    values = pixels[..., :bands] * (1 - layers[..., bands:]) + black * layers[..., bands:]
    pixels[..., :bands] = stored(values + layers[..., :bands] * (white - black), pixels.dtype)
    return crop.with_mixed(pixels, np.asarray)
