"""Maps that follow the picture: labels, heights, normals and the like."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Literal, get_args

import numpy as np

from preshape.errors import InputError
from preshape.files.picture import Picture, PictureLike
from preshape.files.reading import describe, read_map
from preshape.maps.frame import Frame
from preshape.maps.kernel import Array
from preshape.maps.levelling import render
from preshape.maps.sourcemap import SourceMap
from preshape.settings import check_choice

MapKind = Literal["auto", "labels", "instances", "values"]
FEW_CLASSES = 16


@dataclass(frozen=True)
class Carry:
    """A map to carry, with its kind or its name spelled out.

    `labels` keep their exact values. `instances` are labels in which a thing that appears again gets a new number.
    `values` are continuous, and are levelled across seams as the picture is.
    """

    source: PictureLike
    kind: MapKind = "auto"
    name: str | None = None


@dataclass(frozen=True)
class CarriedMap:
    picture: Picture
    kind: MapKind

    def labels(self) -> Array:
        """(h, w): one integer for each distinct value or colour."""
        pixels = self.picture.pixels
        codes = pixels[..., 0] if pixels.dtype.kind != "f" else np.unique(pixels[..., 0], return_inverse=True)[1]
        codes = codes.astype(np.int64)
        for band in range(1, pixels.shape[2]):
            codes = codes * 65_537 + pixels[..., band].astype(np.int64)
        return codes

    def rearranged(self, source_map: SourceMap, frame: Frame, usable: Array | None) -> Picture:
        levelled = partial(render, source_map, usable=usable, alpha=self.picture.alpha)
        pixels = frame.around(self.picture.pixels, levelled if self.kind == "values" else source_map.fetch)
        if self.kind == "instances":
            pieces = np.pad(source_map.labels, frame.sample, constant_values=len(source_map.pieces))
            pixels = renumbered(pixels[..., 0], pieces, int(self.picture.pixels.max()) + 1)
        return self.picture.with_pixels(pixels)


Maps = list[PictureLike | Carry] | tuple[PictureLike | Carry, ...] | PictureLike | Carry


def listed(carry: Maps) -> list[Carry]:
    items = carry if isinstance(carry, list | tuple) else [carry]
    return [item if isinstance(item, Carry) else Carry(item) for item in items]


def read_maps(carry: Maps, size: tuple[int, int]) -> list[CarriedMap]:
    carried: list[CarriedMap] = []
    for item in listed(carry):
        check_choice("a map's kind", item.kind, get_args(MapKind))
        picture, subject = read_map(item.source), describe(item.source)
        name = item.name or picture.name
        if picture.size != size:
            raise InputError(
                f"{subject}: the map is {picture.size[0]}x{picture.size[1]}, but the picture is {size[0]}x{size[1]}"
            )
        if name.strip(". ") == "" or "/" in name or "\\" in name:
            raise InputError(f"{subject}: {name!r} cannot name a map's folder")
        if name.casefold() in (other.picture.name.casefold() for other in carried):
            raise InputError(f"{subject}: two maps are named {name!r}, and each needs a folder of its own")
        kind = _evident_kind(picture, subject) if item.kind == "auto" else item.kind
        if kind == "instances":
            picture = _countable(picture, subject)
        elif kind == "values" and picture.palette:
            picture = picture.eight_bit()
        carried.append(CarriedMap(replace(picture, name=name), kind))
    return carried


def renumbered(numbers: Array, pieces: Array, first_new: int) -> Array:
    """Give a new number to each further piece that an instance appears in. The fullest appearance keeps the old."""
    marked, span = numbers > 0, int(pieces.max()) + 1
    appearances, which, areas = np.unique(
        numbers[marked].astype(np.int64) * span + pieces[marked], return_inverse=True, return_counts=True
    )
    new = appearances // span
    order = np.lexsort((-areas, new))
    repeats = order[1:][np.diff(new[order]) == 0]
    new[repeats] = first_new + np.arange(len(repeats))
    result = numbers.astype(np.int32 if new.max(initial=0) > np.iinfo(numbers.dtype).max else numbers.dtype)
    result[marked] = new[which]
    return result


def _countable(picture: Picture, subject: str) -> Picture:
    """With room for new numbers."""
    pixels = picture.pixels
    if pixels.shape[2] != 1 or pixels.dtype.kind == "f":
        raise InputError(f"{subject}: an instance map must have one band of whole numbers, with 0 for the background")
    return picture.with_pixels(pixels.astype(np.uint16 if pixels.dtype == np.uint8 else np.int32))


def _evident_kind(picture: Picture, subject: str) -> MapKind:
    """Labels are flat patches with jumps between them. Values change nearly everywhere."""
    lines = [
        grid[:: len(grid) // 256 + 1].astype(np.float64) for grid in (picture.pixels, picture.pixels.swapaxes(0, 1))
    ]
    if picture.palette or max(len(np.unique(each)) for each in lines) <= FEW_CLASSES:
        return "labels"
    jumps = max((np.abs(np.diff(each, axis=1)).max(2) for each in lines), key=lambda each: (each > 0).mean())
    changing = (jumps > 0).mean()
    if changing > 0.5 or (lines[0] != lines[0].round()).any():
        return "values"
    # A soft edge, or a gentle slope in whole numbers, changes by one or on several pixels running.
    gradual = ((jumps[:, 1:] == 1) | ((jumps[:, 1:] > 0) & (jumps[:, :-1] > 0))).mean()
    if gradual < 0.6 * changing:
        return "labels"
    raise InputError(
        f"{subject}: this map could hold labels or continuous values; say which, with --carry-labels or "
        "--carry-values (in Python, Carry(map, kind))"
    )
