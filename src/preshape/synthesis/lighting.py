"""Even light: take out of a texture the slow change of tone and contrast, which would repeat as bands on a tile."""

import math

import numpy as np
from scipy import ndimage

from preshape.synthesis.kernel import Array
from preshape.synthesis.pyramid import Shape, reduced, resized
from preshape.synthesis.source_map import Wrap

SIDE = 48  # cells, about, of the grid on which the light is measured
REACH = 0.1  # of the side: the deviation of the blur that tells light from texture
MOST_GAIN = 2.5
SCENE_CONTRAST, SCENE_HUE, SCENE_SATURATION = 2.6, 0.05, 0.45  # see `is_surface`


def evened(colours: Array, like: Array | None = None) -> Array:
    """With one mean and one contrast everywhere: its own, or those of the colours that it should be `like`."""
    means, contrast = _light(colours)
    wanted_means, wanted_contrast = (means, contrast) if like is None else _light(like)
    gain = (np.median(wanted_contrast) / contrast).clip(1 / MOST_GAIN, MOST_GAIN)
    shape = colours.shape[:2]
    return colours * resized(gain, shape) + resized(wanted_means.mean((0, 1)) - gain * means, shape)


def without_blotches(colours: Array, wrap: Wrap) -> Array:
    """A tile without the broad patches of tone and hue that its layout has by chance."""
    cells, modes = _cells(colours), ["wrap" if each else "reflect" for each in wrap]
    slow = ndimage.gaussian_filter(cells, REACH * np.array(cells.shape[:2]), mode=modes, axes=(0, 1)) + 0.01
    gain = slow.mean((0, 1)) / slow
    for axis in (1, 0):
        places = (np.arange(colours.shape[axis]) + 0.5) * cells.shape[axis] / colours.shape[axis] - 0.5
        before, mode = np.floor(places).astype(int), "wrap" if wrap[axis] else "clip"
        gain, second = (gain.take(before + step, axis, mode=mode) for step in (0, 1))
        second -= gain
        second *= np.expand_dims(places - before, (1 - axis, 2)).astype(np.float32)
        gain += second
    gain *= colours
    return gain


def is_surface(colours: Array) -> bool:
    """Whether it could be one stuff under uneven light. A scene has smooth and rough parts, or parts of other hues."""
    means, contrast = _light(colours)
    low, high = np.percentile(contrast / (means.mean(2, keepdims=True) + 0.2), (5, 95))
    # Light and glare change the strength of a hue. They do not turn it, or take it all away.
    hues = (means - means.mean(2, keepdims=True)).reshape(-1, means.shape[2])
    usual = hues.mean(0) / (np.linalg.norm(hues.mean(0)) + 1e-6)
    others = hues - np.outer((hues @ usual).clip(0), usual)
    turned = np.percentile(np.linalg.norm(others, axis=1), 95)
    faded = np.ptp(np.percentile(np.linalg.norm(hues, axis=1) / (means.mean(2).ravel() + 0.2), (5, 95)))
    return bool(high < SCENE_CONTRAST * low and turned < SCENE_HUE and faded < SCENE_SATURATION)


def _light(colours: Array) -> tuple[Array, Array]:
    """On the coarse grid: the slow mean of each band, and the slow deviation of the tone from it."""
    means = _slow(cells := _cells(colours))
    tones = colours @ np.full((colours.shape[2], 1), 1 / colours.shape[2], np.float32)
    within = _cells(tones**2) - cells.mean(2, keepdims=True) ** 2
    variance = within + (cells - means).mean(2, keepdims=True) ** 2
    return means, np.exp(_slow(np.log(ndimage.uniform_filter(variance, 5, axes=(0, 1)).clip(0) + 1e-4)) / 2)


def _cells(values: Array) -> Array:
    return reduced(values, _level(values.shape[:2])).astype(np.float32)


def _level(shape: Shape) -> int:
    return max(round(math.log2(math.sqrt(shape[0] * shape[1]) / SIDE)), 0)


def _slow(values: Array) -> Array:
    """A blur that follows a slope right up to the edges: along each axis, a line is fitted round each place."""
    reach = REACH * math.sqrt(values.shape[0] * values.shape[1])
    for axis in (0, 1):
        steps = np.subtract.outer(*[np.arange(values.shape[axis])] * 2) / reach
        weights = np.exp(-(steps**2) / 2)
        first, second = ((weights * steps**power).sum(1, keepdims=True) for power in (1, 2))
        weights *= second + 1e-6 - first * steps
        values = np.moveaxis(np.tensordot(weights / weights.sum(1, keepdims=True), values, (1, axis)), 0, axis)
    return values
