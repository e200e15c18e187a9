"""From the working size to the photo's own, so that the paint is sharp and the scene keeps its fine lines.

The size about doubles at each step. Where the photo's edges came through the style, the photo supplies their next
octave. The paint's own next octave is fetched from an example by patch synthesis.
"""

import math

import numpy as np
from scipy import ndimage

from preshape.style.stylizer import Photo
from preshape.style.working import SHARP, shape_with
from preshape.synthesis.pyramid import resized, shape_at
from preshape.synthesis.super_resolution import missing_detail

FADING = 0.6  # of the photo's detail, at each step. At 100% a painting shows paint, and not a photo's grain


def enlarged(
    styled: np.ndarray, photo: Photo, example: np.ndarray, stroke_size: float = 1.0, photographic: bool = False
) -> np.ndarray:
    """If `photographic`, all of the photo's detail that came through is kept, and the example only fills in."""
    full, rng = photo.colours.shape[:2], np.random.default_rng(photo.seed)
    zoom = math.sqrt(math.prod(full) / styled[..., 0].size)
    if zoom < 1.1:
        return resized(styled, full, SHARP)
    source = photo.colours if photographic else photo.colours.mean(2, keepdims=True)
    coarser = resized(source, styled.shape[:2], SHARP)
    kept = surviving_detail(styled, coarser, photographic)
    for level in reversed(range(max(round(math.log2(zoom)), 1))):
        photo.report("Strokes", 1 / 4 ** (level + 1))
        shape = shape_at(full, level)
        ratio, real = math.sqrt(math.prod(shape) / styled[..., 0].size), resized(source, shape, SHARP)
        share = resized(kept, shape)
        styled = resized(styled, shape, SHARP) + share * (real - resized(coarser, shape, SHARP))
        detail = missing_detail(styled, _at_most(example, photo.source_area / 4**level * stroke_size**2), ratio, rng)
        styled += detail * (1 - share.clip(0, 1)) if photographic else detail
        coarser, kept = real, kept if photographic else FADING * kept
    return styled


def surviving_detail(styled: np.ndarray, real: np.ndarray, photographic: bool) -> np.ndarray:
    """For each channel, the local slope of the styled picture's finest detail on the real one's.

    A photograph keeps its grain where both are flat. A painting takes the square, and so keeps only plain edges.
    """
    new, old = (each - ndimage.gaussian_filter(each, 1.2, axes=(0, 1)) for each in (styled, real))
    shared, power = (ndimage.gaussian_filter(each, 3, axes=(0, 1)) for each in (new * old, old * old))
    if photographic:
        return ((shared + 1e-5) / (power + 1e-5)).clip(0, 1)
    return (shared / (power + 2e-4)).clip(0, 1) ** 2


def _at_most(example: np.ndarray, area: float) -> np.ndarray:
    """An example is never enlarged. Past its own size its strokes serve again, at a size where they are sharp."""
    if area <= 1.5 * example[..., 0].size:
        return resized(example, shape_with(min(area, example[..., 0].size), example.shape), SHARP)
    sizes = [resized(example, shape_with(example[..., 0].size / 2**k, example.shape), SHARP) for k in range(4)]
    sharpness = np.array([np.abs(ndimage.laplace(each.mean(2))).mean() for each in sizes])
    return sizes[np.argmax(sharpness >= 0.7 * sharpness.max())]
