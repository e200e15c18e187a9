"""Let a label map steer the cuts: round what it marks, or where things touch, along their boundaries."""

import numpy as np

from preshape.common.pyramid import halve
from preshape.layout.terrain import Terrain
from preshape.maps.kernel import Array
from preshape.maps.paste import INTERIOR, SOLIDITY

MOST_CLASSES = 16  # past this, the numbers name instances, whose mix means nothing
ROOM = 0.3  # with this much background, a cut can go round things and need not follow their boundaries


def steered(terrain: Terrain, levels: list[Array], labels: Array) -> tuple[Terrain, list[Array]]:
    """The terrain, and the features of each finer scale, with prices on cutting through what is labelled.

    The smallest label is the background.
    """
    inside = labels != labels.min()
    packed = 1 - inside.mean() < ROOM
    if packed:
        inside[1:] &= labels[1:] == labels[:-1]
        inside[:, 1:] &= labels[:, 1:] == labels[:, :-1]
    marked = inside[..., None].astype(np.float32)
    finer = []
    for features in levels:
        finer.append(features.copy())
        finer[-1][..., SOLIDITY] += (0.3 if packed else 3) * marked[..., 0]
        finer[-1][..., INTERIOR] += 4 * packed * marked[..., 0] ** 2
        marked = halve(marked)
    cell = 1 << len(levels)
    names, classes = np.unique(labels[::cell, ::cell], return_inverse=True)
    classes = classes if len(names) <= MOST_CLASSES else classes.clip(0, 1)
    return terrain.steered((1 if packed else 3) * marked[..., 0] ** 2, classes), finer
