"""Find what an edit changed, and how."""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage

from preshape.io.picture import Picture
from preshape.synthesis.kernel import Array
from preshape.synthesis.pyramid import grown, reduced, reduced_mask, resized, resized_mask

COMPARED_SIDE = 400  # at most; averaging down to it also averages a JPEG's noise away
PATCH = 11
LOST = 0.2  # a difference in colour at which another thing shows
FITTING = 0.25  # of a paste's outline. Where less of it shows, the paste needs no new one
FLAT = 0.012  # the range of colour in flat paint, which leaves room for a JPEG's noise
FOREIGN = 0.5  # of a patch's own contrast: how far it may lie from its nearest in the source
BLURRED = 0.35  # of that nearest patch's fine detail: with less, a paste is a rough smear and no object to keep


class Changes(NamedTuple):
    """Masks on the picture, halved `level` times."""

    level: int
    pasted: Array
    foreign: Array  # the part of that which has no likeness in the picture
    smeared: Array  # a blur, which only hints at what should be there
    erased: Array  # to transparency, or with flat paint

    @property
    def changed(self) -> Array:
        return self.pasted | self.smeared | self.erased


def changes_of(source: Picture, edited: Picture, colours: Array) -> Changes:
    """`colours` are the edit's, as `fitted_colours` gives them."""
    level = max(0, int(np.ceil(np.log2(np.sqrt(colours[..., 0].size) / COMPARED_SIDE))))
    before, after = reduced(source.colours(), level), reduced(colours, level)
    cleared = reduced_mask(resized_mask(edited.blank(), source.size[::-1]) & ~source.blank(), level)
    changed = changed_area(before, after) | cleared
    erased = grown(cleared | _flat_area(before, after, changed), 2) & grown(changed, 1)
    # Scraps that are left at the rim of an erased place go with it.
    rest = ndimage.binary_propagation(ndimage.binary_erosion(changed & ~erased, iterations=2), mask=changed & ~erased)
    erased |= ndimage.binary_propagation(erased, mask=changed & ~rest | erased)
    foreign, smeared = _unlike_areas(before, after, changed & ~erased)
    return Changes(level, changed & ~erased & ~smeared, foreign, smeared, erased)


def fitted_colours(other: Picture, source: Picture, shape: tuple[int, int] | None = None) -> Array:
    """A second picture as (H, W, C) in 0..1, with the source's number of colour bands, and by default its size."""
    colours = other.colours(source.value_range if other.pixels.dtype == source.pixels.dtype else None)
    if colours.shape[:2] != (shape := shape or source.size[::-1]):
        colours = resized(colours, shape)
    if colours.shape[2] == source.colour_bands:
        return colours
    return colours.mean(2, keepdims=True) if source.colour_bands == 1 else colours.repeat(3, 2)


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


def lost_area(edited: Array, result: Array, pasted: Array) -> Array:
    """The pasted regions whose middles a result does not show."""
    regions, count = ndimage.label(pasted)
    unlike = abs(ndimage.gaussian_filter(result - edited, (2, 2, 0))).max(2) > LOST
    middles = regions * ndimage.binary_erosion(pasted, iterations=max(round(0.02 * pasted.size**0.5), 1))
    return (_shares(unlike, middles, count) > 0.3)[regions] & pasted


def fitting_area(source: Array, edited: Array, pasted: Array) -> Array:
    """The pasted regions whose outline mostly lies on like ground, as a box round a bird does in the sky."""
    regions, count = ndimage.label(pasted)
    rims = regions * ~ndimage.binary_erosion(pasted, iterations=3, border_value=1)
    unlike = abs(ndimage.gaussian_filter(edited - source, (1, 1, 0))).max(2) > LOST / 2
    return (_shares(unlike, rims, count) < FITTING)[regions] & pasted


def _shares(mask: Array, regions: Array, count: int) -> Array:
    return np.bincount(regions.ravel(), mask.ravel(), count + 1) / np.bincount(regions.ravel(), None, count + 1).clip(1)


def _flat_area(source: Array, edited: Array, changed: Array) -> Array:
    """Flat paint: areas of one colour that make up most of a changed region, or that the source has nothing like."""

    def flat(colours: Array) -> Array:
        return (ndimage.maximum_filter(colours, (5, 5, 1)) - ndimage.minimum_filter(colours, (5, 5, 1))).max(2) < FLAT

    regions, _ = ndimage.label(changed)
    areas, _ = ndimage.label(flat(edited) & changed)
    painted, natural = np.zeros_like(changed), source[flat(source)]
    for area in (areas == number for number in np.flatnonzero(np.bincount(areas.ravel())[1:] >= 16)[:100] + 1):
        colour = np.median(edited[area], 0)
        whole = ndimage.binary_propagation(area, mask=changed & (abs(edited - colour).max(2) < 3 * FLAT))
        share = whole.sum() / np.count_nonzero(regions == regions[area][0])
        one_colour = np.percentile(abs(edited[area] - colour).max(1), 90) < FLAT / 2
        if one_colour and (share > 0.75 or (share > 0.25 and not (abs(natural - colour).max(1) < 2 * FLAT).any())):
            painted |= whole
    return painted


def _unlike_areas(source: Array, edited: Array, changed: Array) -> tuple[Array, Array]:
    """The changed regions whose patches have no likeness in the source, and those that are blurred beside it."""
    regions, count = ndimage.label(changed)
    inner = ndimage.minimum_filter(changed, PATCH + 2, mode="constant") * regions
    known, edited_patches = (_patches(ndimage.gaussian_filter(each, (1, 1, 0))) for each in (source, edited))
    source_detail, edit_detail = _detail(source), _detail(edited)
    foreign, smeared = np.zeros((2, count + 1), bool)
    for region in np.unique(inner[inner > 0]):
        corners = np.argwhere(inner == region) - PATCH // 2
        places = tuple(corners[:: len(corners) // 128 + 1].T)
        patches = edited_patches[places]
        distances, nearest = _nearest(patches.reshape(len(patches), -1), known)
        strangeness = np.sqrt(distances / patches[0].size) / (np.sqrt(patches.var((2, 3)).mean(1)) + 0.015)
        sharpness = edit_detail[places].sum() / (source_detail.flat[nearest].sum() + 1e-6)
        smeared[region] = sharpness <= BLURRED
        foreign[region] = np.quantile(strangeness, 0.75) > FOREIGN and not smeared[region]
    return foreign[regions], smeared[regions]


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
