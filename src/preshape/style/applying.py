"""A style on a picture of any size, depth and bands."""

import numpy as np
import torch
from torch import Tensor

from preshape.io.picture import Picture
from preshape.io.scaling import to_unit
from preshape.papers.device import one_thread
from preshape.papers.tensors import Shape, resize, to_tensor
from preshape.style.adapter import Adapter
from preshape.style.enlarging import enlarged_change
from preshape.style.flow import grey, own_places
from preshape.style.working import at_zoom, feathered, zoom_for
from preshape.synthesis.border import BorderedMap

OVERLAP = 8  # working pixels by which a tile is styled past each edge
ROWS_AT_ONCE, PIXELS_AT_ONCE = 256, 600_000


@torch.no_grad()
def restyle(
    adapter: Adapter,
    picture: Picture,
    strength: float,
    seed: int,
    source: Picture | None = None,
    source_map: BorderedMap | None = None,
    mask: np.ndarray | None = None,
) -> Picture:
    """Only the colour bands change, and only under `mask`.

    A sample with a `source_map` takes the size of its strokes from its `source`, so an outpainting has more strokes and
    not larger ones. Formed content follows the map's pieces, and a tile stays seamless.
    """
    if not strength:
        return picture
    source = source or picture
    zoom, shown = zoom_for(source if source_map else picture), picture.measured()[..., : picture.colour_bands]
    wrap = source_map.wrap if source_map else (False, False)
    margins = [min(round(OVERLAP / zoom), shown.shape[axis] // 2) * wrap[axis] for axis in (0, 1)]
    original = to_tensor(to_unit(_wrapped(shown, margins), *source.value_range))
    with one_thread():
        real, rng = at_zoom(original, zoom).expand(1, 3, -1, -1), torch.Generator().manual_seed(seed)
        shape = real.shape[-2], real.shape[-1]
        places = _places(source_map, margins, shape) if source_map and adapter.canvas_shape else own_places(shape)
        styled = _adapted(adapter, real, places, rng)
        change = enlarged_change(styled, real, original, adapter.canvas_shape is not None, rng)
        del original
        for axis, margin in enumerate(margins, 2):
            change = folded(change, axis, margin)
        if mask is not None:
            change *= resize(feathered(mask, zoom), (mask.shape[0], mask.shape[1]))
        steps = (grey(change) if picture.colour_bands == 1 else change)[0].permute(1, 2, 0).numpy()
    pixels = picture.measured().copy()
    for top in range(0, len(pixels), ROWS_AT_ONCE):
        rows = slice(top, top + ROWS_AT_ONCE)
        values = source.from_colours(to_unit(shown[rows], *source.value_range) + strength / 2 * steps[rows]).pixels
        if values.dtype.kind == "f":  # what lies beyond white, as a sun does, stays so
            values += shown[rows] - shown[rows].clip(*source.value_range)
        np.copyto(pixels[rows, :, : picture.colour_bands], values, where=True if mask is None else mask[rows, :, None])
    return picture.with_mixed(pixels, np.asarray)


def folded(change: Tensor, axis: int, margin: int) -> Tensor:
    """A tile was styled `margin` past both edges. Fade the two versions of that band into each other, in place."""
    if not margin:
        return change
    change, band = change.movedim(axis, -1), 2 * margin
    change[..., :band] = change[..., -band:] = _faded(change[..., -band:], change[..., :band])
    return change[..., margin:-margin].movedim(-1, axis)


def _adapted(adapter: Adapter, real: Tensor, places: Tensor, rng: torch.Generator) -> Tensor:
    """A sample many times its source's size is styled in overlapping halves, to bound the memory."""
    height, width = real.shape[-2:]
    if height * width <= PIXELS_AT_ONCE:
        real = real.to(adapter.recolouring.device)
        return adapter(real, adapter.marks_for(real, rng), places).clamp(-1, 1).cpu()
    axis, side = (2, height) if height > width else (3, width)
    first, second = (
        _adapted(adapter, real.narrow(axis, *part), places.narrow(axis - 1, *part), rng).movedim(axis, -1)
        for part in ((0, side // 2 + OVERLAP), (side // 2 - OVERLAP, side - side // 2 + OVERLAP))
    )
    band = 2 * OVERLAP
    joined = _faded(first[..., -band:], second[..., :band])
    return torch.cat([first[..., :-band], joined, second[..., band:]], -1).movedim(-1, axis)


def _faded(first: Tensor, second: Tensor) -> Tensor:
    return torch.lerp(first, second, (torch.arange(first.shape[-1]) + 0.5) / first.shape[-1])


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
