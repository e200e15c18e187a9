"""Find what an edit changed, and which of that came from outside the picture."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage

from preshape.io.picture import Picture
from preshape.synthesis.kernel import Array
from preshape.synthesis.pyramid import resized

COMPARED_SIDE = 400  # at most; averaging down to it also averages a JPEG's noise away
PATCH = 11
FOREIGN = 0.5  # of a patch's own contrast: how far it may lie from its nearest in the source
BLURRED = 0.35  # of that nearest patch's fine detail: with less, a paste is a rough smear and no object to keep


def fitted_colours(other: Picture, source: Picture) -> Array:
    """A second picture as (H, W, C) in 0..1, with the source's size and number of colour bands."""
    colours = other.colours(source.value_range if other.pixels.dtype == source.pixels.dtype else None)
    if other.size != source.size:
        colours = resized(colours, source.size[::-1])
    if colours.shape[2] == source.colour_bands:
        return colours
    return colours.mean(2, keepdims=True) if source.colour_bands == 1 else colours.repeat(3, 2)


def comparing_level(shape: tuple[int, int]) -> int:
    return max(0, int(np.ceil(np.log2(np.sqrt(shape[0] * shape[1]) / COMPARED_SIDE))))


def changed_area(source: Array, edited: Array) -> Array:
    """(h, w): where two (h, w, C) pictures differ by more than saving or resizing would make them."""
    difference = edited - source
    evidence = np.abs(ndimage.gaussian_filter(difference, (1.5, 1.5, 0))).max(2)
    evidence += 0.25 * ndimage.gaussian_filter(np.abs(difference).max(2), 1.5)
    # Such noise is strongest at edges, and the quieter parts of the picture show how strong.
    edges = ndimage.gaussian_filter(np.abs(source - ndimage.gaussian_filter(source, (2, 2, 0))).max(2), 2) + 0.02
    noise = np.percentile(evidence / edges, 40) * edges
    changed = ndimage.binary_propagation(evidence > 0.04 + 4 * noise, mask=evidence > 0.012 + 2.5 * noise)
    if not noise.any():  # saved without loss, so the outline is exact
        changed &= difference.any(2)
    closed = ndimage.minimum_filter(ndimage.maximum_filter(changed, 5), 5)
    return ndimage.binary_fill_holes(closed) & ndimage.maximum_filter(changed, 17)


def foreign_area(source: Array, edited: Array, changed: Array) -> Array:
    """The changed regions whose patches have no likeness in the source."""
    regions, count = ndimage.label(changed)
    inner = ndimage.minimum_filter(changed, PATCH + 2, mode="constant") * regions
    known, edited_patches = (_patches(ndimage.gaussian_filter(each, (1, 1, 0))) for each in (source, edited))
    source_detail, edit_detail = _detail(source), _detail(edited)
    foreign = np.zeros(count + 1, bool)
    for region in np.unique(inner[inner > 0]):
        corners = np.argwhere(inner == region) - PATCH // 2
        places = tuple(corners[:: len(corners) // 128 + 1].T)
        patches = edited_patches[places]
        distances, nearest = _nearest(patches.reshape(len(patches), -1), known)
        strangeness = np.sqrt(distances / patches[0].size) / (np.sqrt(patches.var((2, 3)).mean(1)) + 0.015)
        sharpness = edit_detail[places].sum() / (source_detail.flat[nearest].sum() + 1e-6)
        foreign[region] = np.quantile(strangeness, 0.75) > FOREIGN and sharpness > BLURRED
    return foreign[regions]


def _patches(colours: Array) -> Array:
    """(h, w, C, PATCH, PATCH), by their corners."""
    return sliding_window_view(colours, (min(PATCH, colours.shape[0]), min(PATCH, colours.shape[1])), (0, 1))


def _nearest(patches: Array, known: Array) -> tuple[Array, Array]:
    """Each one's least squared distance, and where that is. A row at a time, to bound the memory."""
    rows = (np.ascontiguousarray(row).reshape(len(row), -1) for row in known)
    distances = np.concatenate([np.einsum("nd,nd->n", row, row)[:, None] - 2 * row @ patches.T for row in rows])
    return (distances.min(0) + (patches**2).sum(1)).clip(0), distances.argmin(0)


def _detail(colours: Array) -> Array:
    """The finest contrast in each patch, in whichever direction has less."""
    bends = (np.abs(ndimage.correlate1d(colours, [1, -2, 1], axis)).mean(2) for axis in (0, 1))
    least, half = np.minimum(*(ndimage.uniform_filter(bend, PATCH) for bend in bends)), PATCH // 2
    return least[half:-half, half:-half]
