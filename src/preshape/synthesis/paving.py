"""Tell whether a picture is a paving, and keep its whole stones."""

import math
from functools import partial

import numpy as np
from scipy import ndimage

from preshape.synthesis.kernel import Array
from preshape.synthesis.pyramid import grown, reduced, reduced_mask
from preshape.synthesis.stones import THINNEST, joints_of, outlines_of, rounded, shapes_of, stones_between

SIDE = 300  # pixels, about, of the picture in which stones are looked for
# A stone is whole if so much of its outline runs in joints, and a smooth outline holds so much of its area.
CLOSED, ROUNDED = 0.8, 0.85
LARGEST = 8  # a whole stone's area, over the usual
# Of a paving. Bark and gravel have many such cells too, but hide a seam by themselves.
WHOLE, MOST_JOINTS = 0.95, 0.36  # the share of what the frame does not cut, and the share of joints
FEWEST, LEAST_SHOWN = 6, 0.4  # whole stones, and their share of the picture
SMALLEST = 10  # pixels: the usual radius


class Paving:
    """`joints` and `avoided` lie on a grid that is `level` halvings from the source."""

    def __init__(self, joints: Array, avoided: Array, level: int) -> None:
        self.level, self.stones = level, (stones := stones_between(joints))
        areas, outlines = np.bincount(stones.ravel()), outlines_of(stones)
        self.joints, count = joints | outlines, partial(np.bincount, minlength=len(areas))
        self.cut, self.inner_areas = count(stones[~ndimage.binary_erosion(~avoided)]) > 0, count(stones[~self.joints])
        centres, radii, edges = shapes_of(stones, self.joints)
        usual = np.median(areas[stones])  # the area of the stone under a random pixel
        self.radius, self.half_joint = math.sqrt(usual / np.pi), np.median(radii - edges)

        closed = count(stones[outlines & grown(joints, 1)]) > CLOSED * count(stones[outlines])
        smooth = np.pi * np.mean(rounded(radii) ** 2, 1) > ROUNDED * areas
        whole = ~self.cut & closed & smooth & (areas < LARGEST * usual)
        spare = whole & (edges.mean(1) > 2 * THINNEST)  # a smaller one's outline is too rough to stretch
        self.centres, self.rounded = centres[spare], rounded(radii[spare])
        self.radii, self.edges = ndimage.gaussian_filter1d([radii[spare], edges[spare]], 1.5, mode="wrap")
        self.holds = (
            spare.sum() >= FEWEST
            and self.radius > SMALLEST
            and self.joints[~avoided].mean() < MOST_JOINTS
            and areas[whole].sum() > max(WHOLE * areas[~self.cut].sum(), LEAST_SHOWN * np.sum(~avoided))
        )

        # The middle of the widest pocket of mortar, and half the side of a square within it.
        widths = ndimage.distance_transform_edt(np.pad(joints & ~avoided, 1))[1:-1, 1:-1]
        self.pocket = np.add(np.unravel_index(widths.argmax(), widths.shape), 0.5)
        self.pocket_reach = max(0.6 * widths.max() - 0.5, 0.1)

    def misfits(self, radii: Array) -> Array:
        """Of each spare stone, to a rounded outline."""
        return np.mean(np.log(self.rounded / radii) ** 2, 1)


def paving_of(colours: Array, heights: Array | None, avoid: Array | None, views: int) -> Paving | None:
    """Its joints may be dark or light, or show only in its heights."""
    side = math.sqrt(colours[..., 0].size / views)
    level = max(round(math.log2(side / SIDE)), 0)
    for values in (colours,) if heights is None else (colours, heights[..., None]):
        tones = reduced(values, level).mean(2)
        avoided = np.zeros(tones.shape, bool) if avoid is None else reduced_mask(avoid, level)
        for sign in (1, -1):
            if (paving := Paving(joints_of(sign * tones, side / 2**level), avoided, level)).holds:
                return paving
    return None
