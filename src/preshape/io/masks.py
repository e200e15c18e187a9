"""Masks as people draw them, to booleans."""

import numpy as np

from preshape.errors import InputError
from preshape.io.picture import Picture, PictureLike
from preshape.io.reading import describe, read_map

# Integers no larger than this are class numbers, since nobody paints a mask in shades this dark.
_LARGEST_CLASS = 15


def read_mask(
    source: PictureLike, size: tuple[int, int], role: str, erased_from: Picture | None = None, any_share: bool = False
) -> np.ndarray:
    """Booleans of shape (height, width): the light part, the classes, or the strokes on a transparent layer.

    `size` is the picture's (width, height), and `role` is what messages call the mask, such as "keep". If the mask
    is the picture `erased_from` with a hole erased in it, the hole is selected. With `any_share`, it may select nothing
    or everything.
    """
    mask = read_map(source)
    subject = f"{describe(source)}: the {role} mask"
    if mask.size != tuple(size):
        raise InputError(f"{subject} is {mask.size[0]}x{mask.size[1]}, but the picture is {size[0]}x{size[1]}")
    selected = _erased(mask.expanded(), erased_from) if erased_from else None
    selected = _selection(mask) if selected is None else selected
    if any_share:
        return selected
    if not selected.any():
        raise InputError(f"{subject} is empty: it selects nothing (white selects, as do strokes on transparency)")
    if selected.all():
        raise InputError(f"{subject} selects everything: leave the rest black or transparent")
    return selected


def edge_shares(pixels: np.ndarray) -> tuple[float, float]:
    """The share of pixels that differ from the next, and the share of those that lie on a slope and not at a jump.

    Labels are flat patches with jumps between them. A soft edge, or a gentle slope in whole numbers, changes by one
    or on several pixels running.
    """
    lines = (grid[:: len(grid) // 256 + 1].astype(np.float64) for grid in (pixels, pixels.swapaxes(0, 1)))
    jumps = max((np.abs(np.diff(each, axis=1)).max(2) for each in lines), key=lambda each: np.count_nonzero(each))
    gradual = (jumps[:, 1:] == 1) | ((jumps[:, 1:] > 0) & (jumps[:, :-1] > 0))
    changing = int(np.count_nonzero(jumps))
    return changing / max(jumps.size, 1), int(gradual.sum()) / max(changing, 1)


def _erased(mask: Picture, picture: Picture) -> np.ndarray | None:
    if not mask.alpha:
        return None
    hole = mask.blank()
    # A small opaque part is a cut-out of the thing itself, unless the picture has the same hole.
    if not hole.any() or hole.all() or (hole.mean() > 0.5 and not picture.blank()[hole].all()):
        return None
    difference = (mask.colours() - picture.colours())[~hole]
    return hole if np.abs(difference).mean() < 0.02 else None


def _selection(mask: Picture) -> np.ndarray:
    shown = mask.expanded()
    if shown.alpha:
        opacity = shown.pixels[..., -1]
        if opacity.min() <= opacity.max() / 2:
            return opacity > opacity.max() / 2
    colours = shown.pixels[..., : shown.colour_bands]
    grey = (colours == colours[..., :1]).all()
    if mask.indexed or (not grey and shown.swatches is not None):
        values = mask.pixels if mask.indexed else colours
        two_greys = grey and colours.max() > _LARGEST_CLASS and np.count_nonzero(np.bincount(values.ravel())) == 2
        if not two_greys and edge_shares(values * 2.0)[1] < 0.6:
            return (values != _background(values, colours)).any(2)
    if colours.dtype.kind != "f" and colours.min() >= 0 and colours.max() <= _LARGEST_CLASS:
        return colours.max(axis=2) > 0
    lightness = colours.sum(axis=2, dtype=np.float32)
    darkest, lightest = float(lightness.min()), float(lightness.max())
    # Halfway between the two tones is out of reach of a JPEG's ringing.
    return lightness > ((darkest + lightest) / 2 if darkest < lightest else 0)


def _background(values: np.ndarray, colours: np.ndarray) -> np.ndarray:
    """Of a mask of classes: black if that is the first class or the only other, or else what most of the edge has."""
    black = ~colours.any(2)
    classes = np.unique(
        values[:: len(values) // 256 + 1, :: values.shape[1] // 256 + 1].reshape(-1, values.shape[2]), axis=0
    )
    if black.any() and (len(classes) <= 2 or not values[black].any(1).all()):
        return values[black].min(0)
    edge = np.concatenate([values[0], values[-1], values[:, 0], values[:, -1]])
    found, counts = np.unique(edge, axis=0, return_counts=True)
    return found[counts.argmax()] if len(classes) > 1 else np.full(values.shape[2], -1)
