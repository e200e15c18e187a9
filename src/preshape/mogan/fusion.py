"""Fusion: what a branch painted at its working size goes into the picture, fading out toward the region's edge."""

import numpy as np
import torch
import torch.nn.functional as F
from scipy import ndimage
from torch import Tensor

from preshape.common.pyramid import Shape, resize
from preshape.files.picture import Picture
from preshape.mogan.regions import Region
from preshape.mogan.resampling import stored, strips


def feather(region: Region, shape: Shape, share: float) -> Tensor:
    """(1, 1, *shape): 0 on the region's edge, rising to 1 over that share of its short side."""
    free = region.with_rim(resize(torch.from_numpy(region.inside)[None, None].float(), shape)[0, 0].numpy() > 0.99)
    if free.all():
        return torch.ones(1, 1, *shape)
    depth = np.clip((ndimage.distance_transform_edt(free)[1:-1, 1:-1] - 1) / max(share * min(shape), 2), 0, 1)
    return torch.from_numpy(depth**2 * (3 - 2 * depth)).float()[None, None]


def fuse(crop: Picture, value_range: tuple[float, float], painted: Tensor, cover: Tensor | None = None) -> Picture:
    """The crop plus `painted`, or with `painted` in its place as far as `cover` is 1. Other bands are left alone."""
    if crop.palette:  # indices cannot be mixed
        return crop
    (black, white), (width, height) = value_range, crop.size
    layers = (painted if cover is None else torch.cat([(painted + 1) * cover, cover], 1)).cpu()
    down, across = ((torch.arange(side) + 0.5) * (2 / side) - 1 for side in (height, width))
    pixels, bands = crop.pixels.copy(), crop.colour_bands
    for rows in strips(height, width):
        places = torch.stack(torch.meshgrid(across, down[rows], indexing="xy"), -1)[None]
        strip = F.grid_sample(layers, places, padding_mode="border", align_corners=False)[0].permute(1, 2, 0).numpy()
        values = pixels[rows, :, :bands].astype(np.float32)
        if cover is not None:
            values += strip[..., bands:] * (black - values)
        values += strip[..., :bands] * ((white - black) / 2)
        pixels[rows, :, :bands] = stored(values.clip(black, white), pixels.dtype)
    return crop.with_pixels(pixels)
