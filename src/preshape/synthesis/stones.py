"""Find the stones of a paving or a wall: rounded cells, with a joint all the way round each.

It is a watershed of the distance from the joints, so a short break in a joint does not join two stones.
"""

import numpy as np
from scipy import ndimage

from preshape.synthesis.kernel import Array, kernel

WIDEST_JOINT = 0.05  # of the picture's side
NECK = 0.85  # of a stone's radius: anything narrower is where two stones touch
THINNEST = 2.0  # pixels: the radius of a stone
RAYS = 64


def joints_of(tones: Array, side: float) -> Array:
    """The long, dark lines. `side` is that of one picture, where `tones` holds several."""
    tones, widest = ndimage.gaussian_filter(tones, 0.8), max(round(WIDEST_JOINT * side), 3)
    depths = ndimage.grey_closing(tones, widest) - tones
    threshold = depths.mean()
    for _ in range(8):  # halfway between the two classes' means (Ridler and Calvard 1978)
        threshold = (depths.mean(where=depths <= threshold) + depths.mean(where=depths >= threshold)) / 2
    joints = depths > threshold
    lines = ndimage.label(joints, np.ones((3, 3)))[0]
    return joints & (np.bincount(lines.ravel())[lines] > 2 * widest)


def stones_between(joints: Array, thinnest: float = THINNEST) -> Array:
    """Numbers from 0 on the stones, each with its half of the joints."""
    relief = ndimage.distance_transform_edt(~joints) - ndimage.distance_transform_cdt(joints)
    stones = np.zeros(joints.shape, np.int32)
    _watershed(relief, np.argsort((-16 * relief).astype(np.int16), None, stable=True), thinnest, stones)
    return (np.cumsum(np.bincount(stones.ravel()) > 0) - 1)[stones]


def outlines_of(stones: Array) -> Array:
    return ndimage.maximum_filter(stones, 3) != ndimage.minimum_filter(stones, 3)


def shapes_of(stones: Array, joints: Array) -> tuple[Array, Array, Array]:
    """Each one's centre, and how far it reaches from there along each ray: with its joints, and without."""
    areas = np.bincount(stones.ravel())
    centres, (radii, edges) = np.zeros((len(areas), 2)), np.zeros((2, len(areas), RAYS))
    _measure(stones, joints, areas, centres, radii, edges)
    return centres, radii.clip(0.5), edges.clip(0.5)


def rounded(radii: Array) -> Array:
    """A smooth outline that keeps within the true one's dents."""
    dented = ndimage.grey_opening(radii, RAYS // 12, mode="wrap", axes=-1)
    return ndimage.gaussian_filter1d(dented, RAYS / 32, mode="wrap")


def halved(stones: Array, chosen: list[int]) -> Array:
    """With each of those cut across its length. The other halves take the next numbers."""
    stones, boxes = stones.copy(), ndimage.find_objects(stones + 1)
    for number, stone in enumerate(chosen, len(boxes)):
        window = stones[boxes[stone]]
        places = np.argwhere(window == stone)
        along = (places - places.mean(0)) @ np.linalg.eigh(np.cov(places.T))[1][:, 1]
        window[*places[along > 0].T] = number
    return stones


@kernel
def _measure(stones: Array, joints: Array, areas: Array, centres: Array, radii: Array, edges: Array) -> None:
    height, width = stones.shape
    for y in range(height):
        for x in range(width):
            centres[stones[y, x], 0] += y + 0.5
            centres[stones[y, x], 1] += x + 0.5
    for stone in range(len(areas)):
        centres[stone, 0], centres[stone, 1] = centres[stone, 0] / areas[stone], centres[stone, 1] / areas[stone]
        for ray in range(RAYS):
            down, right = np.sin(2 * np.pi * ray / RAYS), np.cos(2 * np.pi * ray / RAYS)
            row, column = centres[stone, 0] + down / 2, centres[stone, 1] + right / 2
            while 0 <= row < height and 0 <= column < width and stones[int(row), int(column)] == stone:
                radii[stone, ray] += 1
                edges[stone, ray] += not joints[int(row), int(column)]
                row, column = row + down, column + right


@kernel
def _watershed(relief: Array, order: Array, thinnest: float, basins: Array) -> None:
    """Downhill from each peak. Two peaks are one stone's if the pass between them is nearly as high as the lower."""
    height, width = relief.shape
    parents, peaks, count = np.arange(relief.size + 1), np.zeros(relief.size + 1), 0
    for place in order:
        y, x = place // width, place % width
        own, highest = 0, -np.inf
        for turn in range(2):
            for row in range(max(y - 1, 0), min(y + 2, height)):
                for column in range(max(x - 1, 0), min(x + 2, width)):
                    other = basins[row, column]
                    if not other or (turn and other == own):
                        continue
                    while parents[other] != other:
                        other = parents[other]
                    if not turn and relief[row, column] > highest:
                        own, highest = other, relief[row, column]
                    elif turn and other != own:
                        later = max(own, other)  # and so the lower
                        if peaks[later] < thinnest or relief[y, x] > NECK * peaks[later]:
                            own = parents[later] = min(own, other)
        if not own:
            own = count = count + 1
            peaks[own] = relief[y, x]
        basins[y, x] = own
    for y in range(height):
        for x in range(width):
            while parents[basins[y, x]] != basins[y, x]:
                basins[y, x] = parents[basins[y, x]]
