"""Let a map steer the cuts: round what labels mark, along the boundaries of things that touch, or along valleys."""

from dataclasses import replace

import numpy as np
from scipy import ndimage

from preshape.synthesis.features import Features
from preshape.synthesis.kernel import Array
from preshape.synthesis.pyramid import enlarged, halve
from preshape.synthesis.seam_cost import INTERIOR, MASKING, SOLIDITY, SeamFeatures

MOST_CLASSES = 16  # past this, the numbers name instances, whose mix means nothing
ROOM = 0.3  # with this much background, a cut can go round things and need not follow their boundaries
# The weights of a step in height at a seam, of cutting what stands out, and of having no gap on either side.
HEIGHT, RAISED, OUTLINE = 1.5, 5.0, 8.0


def with_heights(features: Features, fine: list[SeamFeatures], heights: Array) -> tuple[Features, list[SeamFeatures]]:
    """With a cost on cutting through what stands out."""
    raised, steered = _raised(heights), []
    for values, cutting, coarser in fine:
        cutting = enlarged(cutting, raised.shape, coarser)
        cutting[..., SOLIDITY] += 0.3 * RAISED * raised**2
        cutting[..., INTERIOR] = OUTLINE**0.5 * 4 * raised**2
        steered.append(SeamFeatures(values, cutting))
        lowest, raised = np.minimum(halve(raised), ndimage.minimum_filter(raised, 3)[::2, ::2]), halve(raised)
    cutting = features.cutting.copy()
    cutting[..., SOLIDITY] += RAISED * lowest**2
    cutting[..., INTERIOR] = OUTLINE * 4 * lowest**2
    values = np.dstack([features.values, HEIGHT * raised * np.sqrt(cutting[..., MASKING])])
    return replace(features, values=values, cutting=cutting), steered


def _raised(heights: Array) -> Array:
    """From 0 in the gaps to 1 at the usual height. The gaps are the lesser part, be they dark or light."""
    low, middle, high = np.percentile(heights[::4, ::4], (3, 50, 97))
    floor = low if middle - low >= high - middle else high
    return ((heights - floor) / (middle - floor or 1)).clip(0, 1).astype(np.float32)


def with_labels(features: Features, fine: list[SeamFeatures], labels: Array) -> tuple[Features, list[SeamFeatures]]:
    """The features of the cells and of each finer level, with a cost on cutting through what is labelled.

    The smallest label is the background.
    """
    inside = labels != labels.min()
    packed = 1 - inside.mean() < ROOM
    if packed:
        inside[1:] &= labels[1:] == labels[:-1]
        inside[:, 1:] &= labels[:, 1:] == labels[:, :-1]
    marked, steered = inside.astype(np.float32), []
    for values, cutting, coarser in fine:
        cutting = enlarged(cutting, marked.shape, coarser)
        cutting[..., SOLIDITY] += (0.3 if packed else 3) * marked
        cutting[..., INTERIOR] += 4 * packed * marked**2
        steered.append(SeamFeatures(values, cutting))
        marked = halve(marked)
    cell = 1 << len(fine)
    names, classes = np.unique(labels[::cell, ::cell], return_inverse=True)
    classes = classes if len(names) <= MOST_CLASSES else classes.clip(0, 1)
    return features.with_labels((1 if packed else 12) * marked**2, classes), steered
