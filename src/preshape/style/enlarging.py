"""From the working size to the photo's own, so that the paint is sharp and the scene keeps its fine lines.

The size about doubles at each step. Where the photo's edges came through the style, the photo supplies their next
octave. The paint's own next octave is fetched from an example by patch synthesis. An example is never enlarged: past
its own size its finest strokes serve again, and the edges are steepened.
"""

import math

import numpy as np
from scipy import ndimage

from preshape.style.stylizer import Photo
from preshape.style.working import SHARP, shape_with
from preshape.synthesis.pyramid import resized, shape_at
from preshape.synthesis.super_resolution import missing_detail

STEEPENING = 1.0
FADING = 0.6  # of the photo's detail, at each step. At 100% a painting shows paint, and not a photo's grain


def enlarged(
    styled: np.ndarray,
    photo: Photo,
    example: np.ndarray,
    stroke_size: float = 1.0,
    grain: float = 1.0,
    photographic: bool = False,
) -> np.ndarray:
    """`grain` scales the example's detail. If `photographic`, that only fills in where the photo's is lost."""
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
        share, area = resized(kept, shape), photo.source_area / 4**level * stroke_size**2
        styled, outgrown = resized(styled, shape, SHARP), area > 1.5 * example[..., 0].size
        if outgrown and not photographic:
            styled = steepened(styled)
        styled += share * (real - resized(coarser, shape, SHARP))
        detail = missing_detail(styled, _sharpest(example) if outgrown else _at_most(example, area), ratio, rng)
        styled += detail * (grain * (1 - share.clip(0, 1)) if photographic else grain)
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


def steepened(colours: np.ndarray) -> np.ndarray:
    """An unsharp mask, held between each pixel's neighbours so that an edge gains no halo."""
    sharp = colours + STEEPENING * (colours - ndimage.uniform_filter(colours, 5, axes=(0, 1)))
    return sharp.clip(*(each(colours, 3, axes=(0, 1)) for each in (ndimage.minimum_filter, ndimage.maximum_filter)))


def _at_most(example: np.ndarray, area: float) -> np.ndarray:
    return resized(example, shape_with(min(area, example[..., 0].size), example.shape), SHARP)


def _sharpest(example: np.ndarray) -> np.ndarray:
    """At the largest size where it is sharp. A scan often has more pixels than detail."""
    sizes = [_at_most(example, example[..., 0].size / 2**k) for k in range(4)]
    sharpness = np.array([np.abs(ndimage.laplace(each.mean(2))).mean() for each in sizes])
    return sizes[np.argmax(sharpness >= 0.7 * sharpness.max())]
