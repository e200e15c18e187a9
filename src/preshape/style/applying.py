"""A style on a picture of any size, depth and bands."""

import math

import numpy as np
import torch
from scipy import ndimage
from torch import Tensor

from preshape.common.device import one_thread
from preshape.common.pyramid import Shape, resize, to_colours, to_tensor
from preshape.files.picture import Picture
from preshape.maps.sourcemap import Wrap
from preshape.style.adapter import Adapter

WORKING_PIXELS = 52_000  # about 280x186: CLIP and the strokes see every picture at this size
OVERLAP = 16  # working pixels by which a tile is styled past each edge
FEATHER = 5  # working pixels over which a style fades in, inside its mask
LUMA = 0.299, 0.587, 0.114


def zoom_for(picture: Picture) -> float:
    """The working size as a share of the picture's."""
    return min(1.0, math.sqrt(WORKING_PIXELS / math.prod(picture.size)))


def at_zoom(pictures: Tensor, zoom: float) -> Tensor:
    return resize(pictures, _zoomed(pictures, zoom))


def working_picture(picture: Picture) -> Tensor:
    return at_zoom(to_tensor(picture.colours()), zoom_for(picture)).expand(1, 3, -1, -1)


def feathered(mask: np.ndarray, zoom: float) -> Tensor:
    """(1, 1, h, w) at the working size: 0 outside the mask, rising to 1 inside it."""
    small = at_zoom(torch.from_numpy(mask)[None, None].float(), zoom)
    inside = (small >= small.max() / 2)[0, 0].numpy() & bool(mask.any())
    depth = ndimage.distance_transform_edt(inside)
    return torch.from_numpy(depth / np.clip(depth.max(), 1, FEATHER)).float().clamp(max=1)[None, None]


@torch.no_grad()
def restyle(
    adapter: Adapter,
    picture: Picture,
    strength: float,
    seed: int,
    source: Picture | None = None,
    mask: np.ndarray | None = None,
    wrap: Wrap = (False, False),
) -> Picture:
    """Only the colour bands change, and only under `mask`.

    A sample takes the size of its strokes and its black and white from its `source`, so an outpainting has more
    strokes and not larger ones.
    """
    source = source or picture
    if not strength:
        return picture
    zoom, bands = zoom_for(source), picture.colour_bands
    colours = picture.with_pixels(picture.pixels).colours(source.value_range)
    margins = [min(round(OVERLAP / zoom), side // 2) * wraps for side, wraps in zip(colours.shape, wrap, strict=False)]
    original = to_tensor(np.pad(colours, [(m, m) for m in (*margins, 0)], "wrap"))
    del colours
    with one_thread():
        change = _change(adapter, original, zoom, torch.Generator().manual_seed(seed))
    for axis, margin in enumerate(margins, 2):
        change = _folded(change, axis, margin)
    if bands == 1:
        change = torch.einsum("nchw,c->nhw", change, torch.tensor(LUMA))[:, None]
    change *= strength
    if mask is not None:
        change *= resize(feathered(mask, zoom), (mask.shape[0], mask.shape[1]))
    change += to_tensor(Picture(picture.pixels[..., :bands]).colours(source.value_range))
    pixels = picture.pixels.copy()
    styled = source.from_colours(to_colours(change)).pixels
    np.copyto(pixels[..., :bands], styled, where=True if mask is None else mask[..., None])
    return picture.with_pixels(pixels)


def _zoomed(pictures: Tensor, zoom: float) -> Shape:
    return max(1, round(pictures.shape[-2] * zoom)), max(1, round(pictures.shape[-1] * zoom))


def _change(adapter: Adapter, original: Tensor, zoom: float, rng: torch.Generator) -> Tensor:
    small = at_zoom(original, zoom).expand(1, 3, -1, -1)
    change = adapter(small.to(next(adapter.parameters()).device), rng).cpu() - small
    return resize(change, (original.shape[-2], original.shape[-1]))


def _folded(change: Tensor, axis: int, margin: int) -> Tensor:
    """A tile was styled `margin` past both edges. Fade the two versions of that band into each other."""
    if not margin:
        return change
    change = change.movedim(axis, -1)
    band = 2 * margin
    joined = torch.lerp(change[..., -band:], change[..., :band], (torch.arange(band) + 0.5) / band)
    return torch.cat([joined[..., margin:], change[..., band:-band], joined[..., :margin]], -1).movedim(-1, axis)
