"""Let a label map steer the cuts: round what it marks, and along its boundaries."""

import numpy as np

from preshape.common.pyramid import halve, reduced
from preshape.layout.terrain import Terrain
from preshape.maps.kernel import Array
from preshape.maps.paste import INTERIOR, SOLIDITY

MOST_CLASSES = 16  # past this, the numbers name instances, whose mix means nothing


def steered_terrain(terrain: Terrain, labels: Array, level: int) -> Terrain:
    marked, cell = reduced(_interior(labels), level), 1 << level
    names, classes = np.unique(labels[::cell, ::cell], return_inverse=True)
    return terrain.steered(marked[..., 0] ** 2, classes if len(names) <= MOST_CLASSES else classes.clip(0, 1))


def steered_features(levels: list[Array], labels: Array) -> list[Array]:
    """The features of each finer scale, finest first, with a price on cutting inside a labelled thing."""
    marked, steered = _interior(labels), []
    for features in levels:
        steered.append(features.copy())
        steered[-1][..., SOLIDITY] += 1.5 * marked[..., 0]
        steered[-1][..., INTERIOR] += 6 * marked[..., 0] ** 2
        marked = halve(marked)
    return steered


def _interior(labels: Array) -> Array:
    """(h, w, 1): labelled, and not at a boundary. The smallest number is the background."""
    inside = labels != labels.min()
    inside[1:] &= labels[1:] == labels[:-1]
    inside[:, 1:] &= labels[:, 1:] == labels[:, :-1]
    return inside[..., None].astype(np.float32)
