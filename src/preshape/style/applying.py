"""A style on a picture of any size, depth and bands."""

import math
from functools import partial

import numpy as np
import torch
from torch import Tensor

from preshape.io.picture import Picture
from preshape.io.scaling import to_unit
from preshape.learner import Progress
from preshape.papers.tensors import LUMA, Shape
from preshape.style.stylizer import Photo, Stylizer
from preshape.style.working import feathered
from preshape.synthesis.border import BorderedMap
from preshape.synthesis.source_map import Wrap

OVERLAP = 0.035  # by which a tile is styled past each edge, as a share of the source's size
ROWS_AT_ONCE = 256


@torch.no_grad()
def restyle(
    stylizer: Stylizer,
    picture: Picture,
    strength: float,
    seed: int,
    source: Picture | None = None,
    source_map: BorderedMap | None = None,
    wrap: Wrap = (False, False),
    mask: np.ndarray | None = None,
    progress: Progress | None = None,
) -> Picture:
    """Only the colour bands change, and only under `mask`.

    A sample with a `source_map` takes the size of its strokes from its `source`. What was learned for a place follows
    the map's pieces, and a tile stays seamless.
    """
    if not strength:
        return picture
    source, shown = source or picture, picture.measured()[..., : picture.colour_bands]
    reach = round(OVERLAP * math.sqrt(math.prod(source.size)))
    margins = [min(reach, shown.shape[axis] // 2) * wrap[axis] for axis in (0, 1)]
    places = partial(_places, source_map, margins) if source_map else None
    colours = to_unit(_wrapped(shown, margins), *source.value_range)
    change = stylizer.change(Photo(colours, source if places else picture, places, seed, progress))
    del colours
    for axis, margin in enumerate(margins):
        change = folded(change, axis, margin)
    if picture.colour_bands == 1:
        change = change @ np.array(LUMA, np.float32)[:, None]
    if mask is not None:
        change *= feathered(mask, (mask.shape[0], mask.shape[1]))[0, 0, ..., None].numpy()
    pixels = picture.measured().copy()
    for top in range(0, len(pixels), ROWS_AT_ONCE):
        rows = slice(top, top + ROWS_AT_ONCE)
        values = source.from_colours(to_unit(shown[rows], *source.value_range) + strength * change[rows]).pixels
        if values.dtype.kind == "f":  # what lies beyond white, as a sun does, stays so
            values += shown[rows] - shown[rows].clip(*source.value_range)
        np.copyto(pixels[rows, :, : picture.colour_bands], values, where=True if mask is None else mask[rows, :, None])
    return picture.with_mixed(pixels, np.asarray)


def folded(change: np.ndarray, axis: int, margin: int) -> np.ndarray:
    """A tile was styled `margin` past both edges. Fade the two versions of that band into each other, in place."""
    if not margin:
        return change
    lines, band = change.swapaxes(axis, -1), 2 * margin
    shares = (np.arange(band, dtype=np.float32) + 0.5) / band
    lines[..., :band] = lines[..., -band:] = shares * lines[..., :band] + (1 - shares) * lines[..., -band:]
    return lines[..., margin:-margin].swapaxes(-1, axis)


def _wrapped(values: np.ndarray, margins: list[int]) -> np.ndarray:
    return np.pad(values, [(margin, margin) for margin in (*margins, 0)[: values.ndim]], "wrap")


def _places(source_map: BorderedMap, margins: list[int], shape: Shape) -> Tensor:
    """(1, h, w, 2): the x and y in the source, in -1..1, of each working pixel."""
    index = _wrapped(source_map.index, margins)
    centres = (
        ((np.arange(side) + 0.5) * full / side).astype(int) for side, full in zip(shape, index.shape, strict=True)
    )
    positions = np.stack(np.unravel_index(index[np.ix_(*centres)], source_map.source_shape), -1)
    return torch.from_numpy((2 * positions + 1) / source_map.source_shape - 1).float().flip(-1)[None]
