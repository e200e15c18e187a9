"""The regions of interest, from boxes or a mask, and the background that they leave."""

import hashlib
import operator
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from PIL import Image
from scipy import ndimage

from preshape.errors import InputError
from preshape.io.masks import read_mask
from preshape.io.picture import Picture, PictureLike
from preshape.io.reading import describe
from preshape.synthesis.pyramid import Shape, resized

Box = tuple[int, int, int, int]  # left, top, right, bottom; the last two are just outside
SMALLEST_BOX = 16
NODES = 48  # about the side of a square region's mesh
MOST_REGIONS = 32
SWAY = 0.6  # of a variation's pose, in a loop: motion shows more than a still does


@dataclass(frozen=True, eq=False)
class Region:
    box: Box
    inside: np.ndarray
    """Which pixels of the box may change."""
    picture_size: tuple[int, int]
    background: bool = False

    @classmethod
    def of_box(cls, box: Box, picture_size: tuple[int, int]) -> Region:
        return cls(box, np.ones((box[3] - box[1], box[2] - box[0]), bool), picture_size)

    @classmethod
    def whole(cls, picture_size: tuple[int, int]) -> Region:
        return cls.of_box((0, 0, *picture_size), picture_size)

    @property
    def shape(self) -> Shape:
        return self.inside.shape[0], self.inside.shape[1]

    @property
    def window(self) -> tuple[slice, slice]:
        return slice(self.box[1], self.box[3]), slice(self.box[0], self.box[2])

    @property
    def name(self) -> str:
        """Tells this region from any other of the picture, in a model file."""
        name = "background" if self.background else "region-" + "-".join(map(str, self.box))
        return name if self.inside.all() else f"{name}-{hashlib.sha256(np.packbits(self.inside).data).hexdigest()[:12]}"

    def stream(self, seed: int) -> np.random.Generator:
        """Its own, so that it varies the same way whatever other regions there are."""
        return np.random.default_rng([seed, self.background, *self.box])

    @property
    def title(self) -> str:
        return "the background" if self.background else "region " + ",".join(map(str, self.box))

    def crop(self, picture: Picture) -> Picture:
        return picture.with_pixels(picture.pixels[self.window])

    def free_nodes(self) -> tuple[np.ndarray, np.ndarray]:
        """Which of an elastic mesh's nodes lie wholly in the region, and which of those are not pinned on its frame."""
        height, width = self.shape
        spacing = max((height * width) ** 0.5 / NODES, max(height, width) / (4 * NODES), 1.0)
        shape = max(round(height / spacing), 8), max(round(width / spacing), 8)
        free = resized(self.inside[..., None], shape, Image.Resampling.BOX)[..., 0] > 0.999
        loose = ndimage.binary_erosion(self.with_rim(free))[1:-1, 1:-1]
        if not loose[1:-1, 1:-1].any():
            advice = "the regions leave too little of it" if self.background else "paint over the whole object"
            raise InputError(f"{self.title} is too thin to move: {advice}")
        return free, loose

    def with_rim(self, free: np.ndarray) -> np.ndarray:
        """Booleans over the box, and one more all round: True past the picture's edge, where nothing has to match."""
        at_edge = np.equal(self.box, (0, 0, *self.picture_size))
        rimmed = np.pad(free, 1, "edge")
        for side, open_ in zip((rimmed[:, 0], rimmed[0], rimmed[:, -1], rimmed[-1]), at_edge, strict=True):
            side &= open_
        return rimmed


Change = Callable[[Picture], Picture]  # of a region's crop
Motion = Callable[[float], Change]  # from a loop's phase, 0 to 1


def changed(picture: Picture, changes: list[tuple[Region, Change]]) -> Picture:
    """Each change acts on what the ones before it left, so regions may overlap. No other pixel is touched."""
    result = picture.with_pixels(picture.pixels.copy())
    for region, change in changes:
        np.copyto(result.pixels[region.window], change(region.crop(result)).pixels, where=region.inside[..., None])
    return result


def loop(first: np.ndarray, second: np.ndarray, phase: float) -> np.ndarray:
    """An ellipse round zero. Through zero, one frame would need no resampling and flash sharper than the rest."""
    return SWAY * (np.cos(2 * np.pi * phase) * first + np.sin(2 * np.pi * phase) * second)


def read_regions(boxes: Sequence[Sequence[int]], mask: PictureLike | None, size: tuple[int, int]) -> list[Region]:
    """One for each box, and one for each connected part of the mask."""
    if isinstance(boxes, str) or not np.iterable(boxes):
        raise InputError(f"boxes is {boxes!r}, but must be a list of (left, top, right, bottom)")
    regions = [Region.of_box(_checked(box, size), size) for box in boxes]
    if mask is not None:
        regions += _parts(mask, size)
    if len(regions) > MOST_REGIONS:
        raise InputError(f"there are {len(regions)} regions, and the most is {MOST_REGIONS}")
    for region in regions:
        region.free_nodes()
    return regions


def background_of(regions: Sequence[Region]) -> Region:
    whole = Region.whole(regions[0].picture_size)
    for region in regions:
        whole.inside[region.window] &= ~region.inside
    if not whole.inside.any():
        raise InputError("background is 'vary', but the regions cover the picture and leave no background")
    background = Region(whole.box, whole.inside, whole.picture_size, background=True)
    background.free_nodes()
    return background


def _checked(box: Sequence[int], size: tuple[int, int]) -> Box:
    picture = f"the picture is {size[0]}x{size[1]}"
    try:
        left, top, right, bottom = map(operator.index, box)
    except TypeError, ValueError:
        raise InputError(f"box {box!r} must be four whole numbers: left, top, right, bottom; {picture}") from None
    subject = f"box {left},{top},{right},{bottom}"
    if right < left or bottom < top:
        raise InputError(f"{subject} is inverted: give left, top, right, bottom; {picture}")
    if min(left, top) < 0 or right > size[0] or bottom > size[1]:
        raise InputError(f"{subject} reaches outside the picture, which is {size[0]}x{size[1]}")
    if min(right - left, bottom - top) < SMALLEST_BOX:
        raise InputError(f"{subject} is too small: the least is {SMALLEST_BOX} pixels a side; {picture}")
    return left, top, right, bottom


def _parts(mask: PictureLike, size: tuple[int, int]) -> list[Region]:
    labels, count = ndimage.label(read_mask(mask, size, "region"), np.ones((3, 3)))
    regions = [
        Region((columns.start, rows.start, columns.stop, rows.stop), labels[rows, columns] == label, size)
        for label, (rows, columns) in enumerate(ndimage.find_objects(labels), 1)
        if min(rows.stop - rows.start, columns.stop - columns.start) >= SMALLEST_BOX
    ]
    small = f"under {SMALLEST_BOX} pixels a side"
    if not regions:
        raise InputError(f"{describe(mask)}: every part of the mask is {small}; the picture is {size[0]}x{size[1]}")
    if len(regions) < count:
        warnings.warn(f"{describe(mask)}: left out {count - len(regions)} of the mask's parts, {small}", stacklevel=2)
    return regions
