"""Find what an edit changed, and which of that came from outside the picture."""

import numpy as np
import torch
import torch.nn.functional as F
from scipy import ndimage

from preshape.common.pyramid import to_tensor
from preshape.maps.kernel import Array

COMPARED_SIDE = 400  # at most; averaging down to it also averages a JPEG's noise away
PATCH = 11
FOREIGN = 0.5  # of a patch's own contrast: how far it may lie from its nearest in the source
BLURRED = 0.35  # of that nearest patch's fine detail: with less, a paste is a rough smear and no object to keep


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
    soft_source, soft_edit = (to_tensor(ndimage.gaussian_filter(each, (1, 1, 0))) for each in (source, edited))
    known = F.unfold(soft_source, PATCH)[0].T
    source_detail, edit_detail = (_detail(to_tensor(each)) for each in (source, edited))
    foreign = np.zeros(count + 1, bool)
    for region in np.unique(inner[inner > 0]):
        places = np.argwhere(inner == region) - PATCH // 2
        places = places[:: len(places) // 128 + 1].tolist()
        patches = torch.stack([soft_edit[0, :, y : y + PATCH, x : x + PATCH] for y, x in places])
        distances, nearest = torch.cdist(patches.flatten(1), known).min(1)
        strangeness = distances / known.shape[1] ** 0.5 / (patches.var((2, 3)).mean(1).sqrt() + 0.03)
        sharpness = sum(edit_detail[y, x] for y, x in places) / (source_detail.flatten()[nearest].sum() + 1e-6)
        foreign[region] = strangeness.quantile(0.75) > FOREIGN and sharpness > BLURRED
    return foreign[regions]


def _detail(picture: torch.Tensor) -> torch.Tensor:
    """The finest contrast in each patch, in whichever direction has less."""
    bends = (picture.diff(2, dim, *(picture.narrow(dim, k, 1) for k in (0, -1))).abs().mean(1) for dim in (2, 3))
    return torch.minimum(*(F.avg_pool2d(bend, PATCH, 1)[0] for bend in bends))
