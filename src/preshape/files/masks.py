"""Masks as people draw them, to booleans."""

import numpy as np

from preshape.errors import InputError
from preshape.files.picture import Picture, PictureLike
from preshape.files.reading import describe, read_picture

# Integers no larger than this are class numbers, since nobody paints a mask in shades this dark.
_LARGEST_CLASS = 15


def read_mask(source: PictureLike, size: tuple[int, int], role: str) -> np.ndarray:
    """Booleans of shape (height, width): the light part, or the strokes on a transparent layer.

    `size` is the picture's (width, height), and `role` is what messages call the mask, such as "keep".
    """
    mask = read_picture(source)
    subject = f"{describe(source)}: the {role} mask"
    if mask.size != tuple(size):
        raise InputError(f"{subject} is {mask.size[0]}x{mask.size[1]}, but the picture is {size[0]}x{size[1]}")
    selected = _selection(mask)
    if not selected.any():
        raise InputError(f"{subject} is empty: it selects nothing (white selects, as do strokes on transparency)")
    if selected.all():
        raise InputError(f"{subject} selects everything: leave the rest black or transparent")
    return selected


def _selection(mask: Picture) -> np.ndarray:
    if mask.alpha:
        opacity = mask.pixels[..., -1]
        if opacity.min() <= opacity.max() / 2:
            return opacity > opacity.max() / 2
    shown = mask.pixels[..., : mask.colour_bands]
    if shown.dtype.kind == "u" and shown.max() <= _LARGEST_CLASS:
        return shown.max(axis=2) > 0
    lightness = shown.sum(axis=2, dtype=np.float32)
    darkest, lightest = float(lightness.min()), float(lightness.max())
    # Halfway between the two tones is out of reach of a JPEG's ringing.
    return lightness > ((darkest + lightest) / 2 if darkest < lightest else 0)
