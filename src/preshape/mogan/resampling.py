"""Fetch a picture through a smooth flow, at any size."""

from collections.abc import Iterator

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from preshape.files.picture import Picture

STRIP_PIXELS = 1 << 19


def strips(height: int, width: int) -> Iterator[slice]:
    """A few rows at a time, so that the working copies of a large picture stay small."""
    step = max(1, STRIP_PIXELS // width)
    return (slice(top, min(top + step, height)) for top in range(0, height, step))


def warp(pictures: Tensor, flow: Tensor, rows: slice = slice(None), mode: str = "bicubic") -> Tensor:
    """Those rows of a (1, C, H, W) picture, each place read from where `flow` points."""
    down, across = (torch.linspace(-1, 1, side) for side in pictures.shape[-2:])
    places = torch.stack(torch.meshgrid(across, down[rows], indexing="xy"), -1)[None]
    places = places + F.grid_sample(flow, places, padding_mode="border", align_corners=True).permute(0, 2, 3, 1)
    return F.grid_sample(pictures, places.to(pictures.device), mode, "border", align_corners=True)


def warp_picture(picture: Picture, flow: Tensor) -> Picture:
    """Every band moves, and keeps its type and its range."""
    pixels = picture.pixels
    low, high = pixels.min(0).min(0), pixels.max(0).max(0)
    values = torch.from_numpy(pixels.astype(np.float32))
    # Weighting by opacity keeps the colour of clear pixels from bleeding in. The floor lets it move with them.
    weights = torch.from_numpy(picture.opacity()) + 1e-3 if picture.alpha else None
    if weights is not None:
        values[..., :-1] *= weights
    result = np.empty_like(pixels)
    mode = "nearest" if picture.palette else "bicubic"
    for rows in strips(*pixels.shape[:2]):
        strip = warp(values.permute(2, 0, 1)[None], flow, rows, mode)[0]
        if weights is not None:
            weight = warp(weights.permute(2, 0, 1)[None], flow, rows, mode)[0]
            strip[:-1] /= weight.where(weight.abs() > 1e-6, 1e-6)
        result[rows] = stored(strip.permute(1, 2, 0).numpy().clip(low, high), pixels.dtype)
    return picture.with_pixels(result)


def stored(values: np.ndarray, dtype: np.dtype) -> np.ndarray:
    return (values if dtype.kind == "f" else np.rint(values)).astype(dtype)
