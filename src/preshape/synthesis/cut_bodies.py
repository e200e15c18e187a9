"""How a body that the frame cuts goes on into a margin. No seam may cross it, so it goes on by a smooth warp."""

import numpy as np
from scipy import ndimage

from preshape.synthesis.kernel import Array
from preshape.synthesis.pyramid import Shape, grown

DEPTH, PACE = 0.012, 0.1  # it is mirrored this far, as a share of the side, and then too slowly to look like a mirror
SHOULDER, HIGHEST_SHOULDER = 0.7, 0.5  # the slope at which a body on a lower corner starts to fall away; of the height
NARROW = 2.5  # it then closes along an ellipse round that corner, this many times as tall as wide
THIN = 0.14  # of a side


def continued(bodies: Array, level: int, shape: Shape, places: Array) -> tuple[Array, Array]:
    """For (2, n) places outside a picture of `shape`: whether a body runs on there, and the positions that it shows.

    `bodies` is on cells of that `level`. A body goes on where it stands on the lower edge, and a thin limb or twig
    runs straight on sideways. Elsewhere, a mask that reaches the frame is mostly the margin round a whole body.
    """
    last, near = np.array(shape)[:, None] - 1, grown(bodies, 1)
    edge = places.clip(0, last)
    beyond, depth = places - edge, DEPTH * last
    positions = edge - np.sign(beyond) * (depth * (1 - PACE) * (1 - np.exp(-abs(beyond) / depth)) + PACE * abs(beyond))
    above = last[0] - edge[0]
    positions[0] -= SHOULDER * beyond[1] ** 2 / (abs(beyond[1]) + 2 * depth[1])
    positions[0] -= np.hypot(above, NARROW * beyond[1]) - above
    positions = positions.clip(0, last)
    rising = (np.cumprod(near[::-1, [0, -1]], 0).sum(0) << level).clip(max=HIGHEST_SHOULDER * shape[0])
    grounded = (beyond[0] >= 0) & ((beyond[1] == 0) | (positions[0] > shape[0] - rising[(beyond[1] > 0) * 1]))
    grounded &= near[*(positions.astype(int) >> level)]

    thin = np.zeros_like(bodies)
    for side in (np.s_[:, 0], np.s_[:, -1]):
        contacts = ndimage.label(bodies[side])[0]
        thin[side] |= bodies[side] & (np.bincount(contacts) <= THIN * len(contacts))[contacts]
    limb = thin[*(edge >> level)] & ~grounded & (beyond[0] == 0)
    return grounded | limb, np.where(limb, edge, positions)
