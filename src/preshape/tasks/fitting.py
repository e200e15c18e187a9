"""Bring a second picture onto the source's grid and into its colours."""

import numpy as np

from preshape.common.pyramid import resize, to_colours, to_tensor
from preshape.files.picture import Picture


def fitted_colours(other: Picture, source: Picture) -> np.ndarray:
    """(H, W, C) in 0..1, with the source's size and number of colour bands."""
    same_scale = other.pixels.dtype == source.pixels.dtype
    colours = other.colours(source.value_range if same_scale else None)
    if other.size != source.size:
        colours = to_colours(resize(to_tensor(colours), source.size[::-1]))
    if colours.shape[2] == source.colour_bands:
        return colours
    return colours.mean(2, keepdims=True) if source.colour_bands == 1 else colours.repeat(3, 2)
