"""From the two networks' answers to an outline of each subject.

DETR is sure of people and animals, but knows only 80 classes and gives only boxes. DINOv2 knows no classes, but its
features tell a thing from its ground, and its attention rests on what a photo is of.
"""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
from scipy import ndimage

from preshape.io.picture import Picture
from preshape.subjects.detr import detect
from preshape.subjects.dinov2 import describe_patches
from preshape.subjects.layers import Layer, softmax
from preshape.synthesis.kernel import Array
from preshape.synthesis.pyramid import resized

DETECTOR_SIDE, PATCHES = 448, 28  # as the side of a square of the same area
FINE = 4  # cells of the result along a patch
SURE = 0.85  # of a box
# COCO's numbers for what is never cut: people, vehicles, animals, and the things that they ride or sit on.
CLASSES = [*range(1, 10), 11, 13, *range(15, 26), 35, 36, 41, 42, 88]
LIVING, CLOSE_UP = [1, *range(16, 26)], 0.5  # a box so large need not be sure to tell a creature from scenery
LARGEST_BOX = 0.95  # of the picture. A larger one is a guess at a texture
CROWD = 14  # boxes. With more, all small, they are a texture of their own
SMALL = 0.02  # of the picture
DISTINCT = 0.38  # how unlike the rest of the picture a thing without a box must be
SIDE_CONTACT = 0.2  # of the height
LEAST_ATTENTION = 4  # that it draws, beside the rest
# How like its patches may be to others far away. Land and textures repeat; buildings and animals do not. What runs
# across the whole picture must be more plainly unique.
REPEATS = 0.84, 0.76


def find_subjects(detector: Layer, describer: Layer, picture: Picture) -> Array:
    """The grade of each cell, on a grid of about 112x112 cells that spans the picture."""
    aspect = np.clip(np.sqrt(picture.size[1] / picture.size[0]), 0.25, 4) ** np.array([1, -1])
    (height, width), (rows, columns) = (
        np.rint(side * aspect).astype(int).tolist() for side in (DETECTOR_SIDE, PATCHES)
    )
    stride = max(min(picture.size) // (2 * DETECTOR_SIDE), 1)
    colours = resized(
        picture.with_pixels(picture.pixels[::stride, ::stride]).colours(picture.value_range), (height, width)
    )
    with ThreadPoolExecutor(1) as other:
        detected = other.submit(detect, detector, colours, (height, width))
        features, looks = describe_patches(describer, colours, (rows, columns))
    return outlines(*detected.result(), features, looks)


def outlines(boxes: Array, chances: Array, features: Array, looks: Array) -> Array:
    shape, flat = (FINE * looks.shape[0], FINE * looks.shape[1]), features.reshape(looks.size, -1)
    likeness, areas = flat @ flat.T, (boxes[:, 2:] - boxes[:, :2]).prod(1)
    sure = (chances[:, CLASSES].sum(1) > SURE) & (areas < LARGEST_BOX)
    crowd = (sure & (areas < SMALL)).sum() > CROWD
    chosen = sure & (areas >= SMALL * crowd)
    inside = [_covered(box, shape) for box in boxes[chosen]]
    boxed = np.any([np.zeros(shape, bool), *inside], 0)
    boxed = resized(boxed[..., None], looks.shape)[..., 0] >= 0.1
    salient = _salient(likeness, looks, boxed)
    ground = ~boxed & ~salient
    unlike = _finer(1 - _nearest(likeness, ground).reshape(looks.shape))
    # What runs out of the picture's sides, as a street does, is scenery. All else is a body.
    parts, _ = ndimage.label(salient)
    cut = np.bincount(parts[:, [0, -1]].ravel(), minlength=parts.max() + 1) > SIDE_CONTACT * len(parts)
    across = np.isin(parts, np.intersect1d(parts[:, :2], parts[:, -2:]))
    close_up = (chances[areas > CLOSE_UP][:, LIVING].sum(1) > 0.5).any()
    found = _finer(salient & (close_up | ~(cut[parts] | across))) > 0.35
    scenery, living = _finer(salient) > 0.35, chances[:, LIVING].sum(1) > 0.5
    for box, alive in zip(inside, living[chosen], strict=True):
        # A box of a few patches is taken whole. In a larger one, what is like the ground outside is left out.
        small = box.sum() < (3 * FINE) ** 2
        thing = box & (small | (unlike > min(0.4 * np.percentile(unlike[box], 90), 0.25)))
        # A thing stays in one part where a rail or a branch crosses it.
        for axis in range(2):
            thing = (thing.cumsum(axis) > 0) & (thing.cumsum(axis) - thing < thing.sum(axis, keepdims=True))
        found |= thing & (alive or not thing[:, [0, -1]].any(0).all())
        scenery |= thing
    return ndimage.binary_fill_holes(found).astype(np.uint8) + ndimage.binary_fill_holes(found | scenery)


def _salient(likeness: Array, looks: Array, boxed: Array) -> Array:
    """The things that attention rests on, if they are unlike all else and do not repeat themselves."""
    spread = softmax(likeness / 0.1)
    level: Array = looks.ravel()
    for _ in range(3):  # from the few patches that are looked at, to all that are like them
        level = spread @ level
    level = np.log(level).reshape(looks.shape)
    places = np.argwhere(np.ones(looks.shape))
    far = np.abs(places[:, None] - places).max(2) > PATCHES // 4
    repeats = np.partition(likeness * far, -8, 1)[:, -8].reshape(looks.shape)
    found, pending = np.zeros(looks.shape, bool), [np.ones(looks.shape, bool)]
    for _ in range(3):  # the first split often only parts the land from the sky
        wholes, pending = pending, []
        for whole in wholes:
            candidates = whole & (level > _otsu(level[whole]))
            unlike = 1 - _nearest(likeness, ~ndimage.binary_dilation(candidates)).reshape(looks.shape)
            parts, count = ndimage.label(candidates)
            for part in (parts == number for number in range(1, count + 1)):
                if part.sum() < 4:
                    continue
                across = (part[:, :2].any() and part[:, -2:].any()) or part.mean() > 0.6
                # The land that people or a herd stand on is noticed for their sake.
                land = across and boxed[part].mean() > 0.2
                attention, distinct = looks[part].mean() / looks[~candidates].mean(), np.median(unlike[part])
                # The less it stands out from the rest, the more attention it must draw, unless it has a box.
                plain = distinct > DISTINCT and (attention * (distinct - 0.33) > 1 or boxed[part].mean() > 0.85)
                if (
                    plain
                    and not land
                    and attention > LEAST_ATTENTION
                    and np.median(repeats[part]) < REPEATS[bool(across)]
                ):
                    found |= part
                elif across:
                    pending.append(part)
    return found


def _nearest(likeness: Array, among: Array) -> Array:
    """Each patch's likeness to its third nearest among those, which passes over a stray piece of a subject."""
    return np.partition(likeness[:, among.ravel()], -3, 1)[:, -3] if among.sum() >= 8 else np.zeros(len(likeness))


def _otsu(values: Array) -> float:
    """The threshold that leaves the least variance on its two sides."""
    ordered = np.sort(values.ravel()) - values.mean()
    below = np.arange(1, len(ordered))
    return float(ordered[(np.cumsum(ordered)[:-1] ** 2 / (below * below[::-1])).argmax()] + values.mean())


def _covered(box: Array, shape: tuple[int, int]) -> Array:
    (top, left), (bottom, right) = np.floor(box[:2] * shape).astype(int), np.ceil(box[2:] * shape).astype(int)
    mask = np.zeros(shape, bool)
    mask[top:bottom, left:right] = True
    return mask


def _finer(values: Array) -> Array:
    return resized(values[..., None], (FINE * values.shape[0], FINE * values.shape[1]))[..., 0]
