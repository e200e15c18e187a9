"""A slight change of size and pose for each subject, which the background round it takes up."""

import numpy as np
from scipy import ndimage

from preshape.synthesis.kernel import Array
from preshape.synthesis.poisson import membrane
from preshape.synthesis.pyramid import grown

SIZE, TURN = 0.12, 0.07  # the largest changes, at full variety: the log of a factor, and radians
ROOM = 10  # cells round a subject that give way
MOST_STRAIN, MOST_BEND = 0.3, 0.35  # of the background; and in cells, of a straight edge in it
FILLS_THE_FRAME = 0.48


def posed(bodies: Array, scenery: Array, lightness: Array, variety: float, rng: np.random.Generator) -> Array:
    """(h, w, 2), in cells: where each cell is read from. A subject only grows and turns, so nothing in it bends."""
    places = np.moveaxis(np.indices(bodies.shape, np.float32), 0, 2)
    if bodies.mean() > FILLS_THE_FRAME:  # the camera tilts instead
        return _similarity(places - np.divide(bodies.shape, 2), 0, TURN * variety * (2 * rng.beta(0.5, 0.5) - 1))
    numbers, count = ndimage.label(grown(bodies, 1))
    flow, straight = np.zeros_like(places), _straightness(lightness) * (numbers == 0)
    for number in range(1, count + 1):
        own = numbers == number
        cells, (size, turn) = places[own], rng.uniform(-1, 1, 2) * (SIZE, TURN) * variety
        foot = cells[:, 0].max(), cells[:, 1].mean()
        held = ~grown(own, ROOM) | scenery | (numbers > 0)
        held[[0, -1]] = held[:, [0, -1]] = True
        field = membrane(_similarity(places - foot, size, turn) * own[..., None], held)
        strain = np.abs(np.gradient(field, axis=(0, 1))).max((0, 3))
        bend = np.abs(field).max(2) * straight
        moved = cells - field[own]  # it must stay in the frame, and on any edge that cuts it
        if (
            not (own[[0, -1]].any() or own[:, [0, -1]].any())
            and (moved > 0).all()
            and (moved < np.subtract(own.shape, 1)).all()
        ):
            flow += field / max(1, strain.max() / MOST_STRAIN, bend.max() / MOST_BEND)
    return flow


def _similarity(offsets: Array, size: float, turn: float) -> Array:
    return offsets @ np.array([[size, turn], [-turn, size]], np.float32)


def _straightness(lightness: Array) -> Array:
    """From 0 to 1: how plainly an edge runs in one direction there."""
    down, across = np.gradient(lightness)
    yy, xy, xx = (ndimage.gaussian_filter(each, 2) for each in (down * down, down * across, across * across))
    return (np.hypot(yy - xx, 2 * xy) / (yy + xx + 3e-4)) ** 3
