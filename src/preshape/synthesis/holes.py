"""Holes in a picture, and the fringe that a tight mask leaves round them."""

from collections.abc import Iterator
from itertools import product

import numpy as np
from scipy import ndimage

from preshape.io.picture import Picture
from preshape.synthesis.kernel import Array
from preshape.synthesis.pyramid import enlarged, grown, reduced_mask

Box = tuple[slice, slice]

THIN, COARSEST = 4, 32  # pixels: the depth of a hole at its coarsest scale, and the least side of the picture there
TILE = 384  # pixels of that scale: the most that many small holes are grouped over
WIDEST_FRINGE = 0.004  # of the picture's side
SHORTEST_RING = 120  # pixels. Round a speck there are too few to tell
TINT, STEADY = 0.015, 0.4  # the least that counts: from 0 to 1, and beside its own deviation


def bounds(mask: Array, margin: int = 0) -> Box:
    rows, columns = (np.flatnonzero(mask.any(1 - axis)).tolist() for axis in range(2))
    return widened(np.s_[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1], margin, mask.shape)


def widened(box: Box, margin: int, shape: tuple[int, ...]) -> Box:
    rows, columns = (slice(max(box[k].start - margin, 0), min(box[k].stop + margin, shape[k])) for k in range(2))
    return rows, columns


def groups_of(hole: Array) -> Iterator[tuple[Box, Array, int]]:
    """Nearby holes of like depth: their box, which pixels of it they are, and after how many halvings they are thin."""
    whole = bounds(hole, 1)
    numbers, count = ndimage.label(hole[whole], np.ones((3, 3)))
    depths = np.full(count + 1, THIN, np.int32)
    np.maximum.at(depths, numbers.ravel(), ndimage.distance_transform_cdt(hole[whole]).ravel())
    coarsest = int(np.log2(max(min(hole.size**0.5 / COARSEST, min(hole.shape) / 6), 1)))
    tops = np.ceil(np.log2(depths / THIN)).clip(0, coarsest).astype(np.int8)
    tops[0] = -1
    by_pixel = tops[numbers]
    for top in np.unique(tops[1:]).tolist():
        side, level = TILE << top, top + 2
        for y, x in product(*(range(0, extent, side) for extent in numbers.shape)):
            tile = by_pixel[y : y + side, x : x + side] == top
            near, _ = ndimage.label(grown(reduced_mask(tile, level), 2))
            for number, cells in enumerate(ndimage.find_objects(near), 1):
                there = tile[*(slice(each.start << level, each.stop << level) for each in cells)]
                own = there & enlarged(near[cells] == number, there.shape, level)
                box, starts = bounds(own), (whole[0].start + y, whole[1].start + x)
                corner = [start + (cell.start << level) for start, cell in zip(starts, cells, strict=True)]
                rows, columns = (slice(corner[k] + box[k].start, corner[k] + box[k].stop) for k in range(2))
                yield (rows, columns), own[box], top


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
