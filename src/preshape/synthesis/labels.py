"""Let a label map steer the cuts: round what it marks, or where things touch, along their boundaries."""

import numpy as np

from preshape.synthesis.features import Features
from preshape.synthesis.kernel import Array
from preshape.synthesis.pyramid import enlarged, halve
from preshape.synthesis.seam_cost import INTERIOR, SOLIDITY, SeamFeatures

MOST_CLASSES = 16  # past this, the numbers name instances, whose mix means nothing
ROOM = 0.3  # with this much background, a cut can go round things and need not follow their boundaries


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
