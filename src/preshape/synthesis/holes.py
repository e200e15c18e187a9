"""Holes in a picture, and the fringe that a tight mask leaves round them."""

import numpy as np
from scipy import ndimage

from preshape.io.picture import Picture
from preshape.synthesis.kernel import Array
from preshape.synthesis.pyramid import grown

Box = tuple[slice, slice]

WIDEST_FRINGE = 0.004  # of the picture's side
SHORTEST_RING = 120  # pixels. Round a speck there are too few to tell
TINT, STEADY = 0.015, 0.4  # the least that counts: from 0 to 1, and beside its own deviation


def bounds(mask: Array, margin: int = 0) -> Box:
    rows, columns = (np.flatnonzero(mask.any(1 - axis)).tolist() for axis in range(2))
    return widened(np.s_[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1], margin, mask.shape)


def widened(box: Box, margin: int, shape: tuple[int, ...]) -> Box:
    rows, columns = (slice(max(box[k].start - margin, 0), min(box[k].stop + margin, shape[k])) for k in range(2))
    return rows, columns


def holes_of(hole: Array) -> tuple[Box, Array, Array]:
    """Their box, each pixel's hole there counting from 1, and each hole's greatest depth in pixels."""
    box = bounds(hole, 1)
    numbers, count = ndimage.label(hole[box], np.ones((3, 3)))
    depths = np.zeros(count + 1, np.int32)
    np.maximum.at(depths, numbers.ravel(), ndimage.distance_transform_cdt(hole[box]).ravel())
    return box, numbers, depths


def erased(picture: Picture, hole: Array, usable: Array) -> tuple[Picture, Array]:
    """The picture with nothing left of what the hole held, and the hole with its fringe.

    A soft outline leaves the thing's colour in the pixels just outside a tight mask. It shows as a tint that most of
    one ring has against the pixels further out.
    """
    pixels, width = picture.pixels.copy(), 2 + round(WIDEST_FRINGE * hole.size**0.5)
    box = bounds(hole, width + 1)
    pixels[box][hole[box]] = pixels[np.unravel_index(usable.argmax(), hole.shape)]
    picture, near = picture.with_pixels(pixels), grown(hole[box], width)
    if np.count_nonzero(usable[box] & near) * 2 > np.count_nonzero(usable) or near.all():
        return picture, hole
    clean = ndimage.distance_transform_cdt(near, return_distances=False, return_indices=True)
    (numbers, count), fringed = ndimage.label(near), hole[box]
    tinted = np.ones(count + 1, bool)
    for turn in range(width):
        places = np.array(np.nonzero(grown(fringed, 1) & ~fringed))
        which = numbers[*places]
        pairs = picture.measured()[box][*np.stack([places, clean[:, *places]], 1)]
        tints, sizes = (
            np.subtract(*Picture(pairs, picture.alpha).colours(picture.value_range)),
            np.bincount(which, None, count + 1),
        )
        mean, square = (
            np.array([np.bincount(which, each, count + 1) for each in tints.T**k]) / sizes.clip(1) for k in (1, 2)
        )
        still = (
            tinted & (sizes >= SHORTEST_RING) & (abs(mean) > TINT + STEADY * np.sqrt(square - mean**2 + 1e-9)).any(0)
        )
        taken = (tinted if turn else still)[which]  # one ring more, where the tint is too faint to tell
        if not taken.any():
            break
        fringed, tinted = fringed.copy(), still
        fringed[*places[:, taken]] = True
    if not (fringe := fringed & ~hole[box]).any():
        return picture, hole
    pixels[box][fringe], with_fringe = pixels[box][*clean[:, fringe]], hole.copy()
    with_fringe[box] = fringed
    return picture.with_pixels(pixels), with_fringe
