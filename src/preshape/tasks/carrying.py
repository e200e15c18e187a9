"""Maps that follow the picture: labels, heights, normals and the like."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, get_args

import numpy as np
from scipy import ndimage

from preshape.errors import InputError
from preshape.io.masks import edge_shares
from preshape.io.picture import Picture, PictureLike
from preshape.io.reading import describe, read_map
from preshape.settings import check_choice
from preshape.synthesis.atlas import Atlas
from preshape.synthesis.border import BorderedMap
from preshape.synthesis.kernel import Array
from preshape.synthesis.normals import normalised, turning
from preshape.synthesis.rendering import rendered

MapKind = Literal["auto", "labels", "instances", "values", "heights", "normals"]
FEW_CLASSES, RIM = 16, 2
_NAMES, _OTHER = {"labels": "exact labels", "values": "continuous values"}, {"labels": "values", "values": "labels"}


@dataclass(frozen=True)
class Carry:
    """A map to carry, with its kind or its name spelled out.

    `labels` keep their exact values. `instances` are labels in which a thing that appears again gets a new number.
    `values` are continuous, and are blended across seams as the picture is. `heights` are values whose valleys the
    cuts follow. `normals` are values that stay of unit length, and turn with their piece.
    """

    source: PictureLike
    kind: MapKind = "auto"
    name: str | None = None


@dataclass(frozen=True)
class CarriedMap:
    picture: Picture
    kind: MapKind
    note: str = ""  # which kind it was taken for, if that was not said
    ignored: int = 0  # the value that marks, in an instance map, what is neither a thing nor background

    @property
    def exact(self) -> bool:
        return self.kind in ("labels", "instances")

    def laid(self, atlas: Atlas, others: Sequence[CarriedMap]) -> CarriedMap:
        """In an atlas, with the like maps of its other pictures."""
        picture, maps = self.picture, [each.picture.pixels for each in (self, *others)]
        for k in range(1, len(maps)) if self.kind == "instances" else ():  # each picture's are other things
            things = (maps[k] > 0) & (maps[k] != others[k - 1].ignored)
            maps[k] = maps[k] + things * np.int32(max(each.max() for each in maps[:k]))
        turned = turning(picture) if self.kind == "normals" else None
        exact = self.exact or picture.missing is not None
        return replace(self, picture=picture.with_pixels(atlas.laid(maps, exact, picture.alpha, turned)))

    def warped(self, index: Array, resample: Callable[[Array], Array]) -> Picture:
        """Exact values are fetched from the positions in `index`, and continuous ones resampled."""

        def fetch(values: Array) -> Array:
            return values.reshape(-1, values.shape[2])[index]

        if self.exact:
            return self.picture.with_pixels(fetch(self.picture.pixels))
        values = self.picture.with_mixed(resample(self.picture.measured()), fetch)
        return normalised(values) if self.kind == "normals" else values

    def things(self) -> Array:
        """(h, w): an instance map's things, numbered from 1. Each has a rim, since outlines are drawn tight."""
        numbers = self.picture.pixels[..., 0]
        numbers = np.where(numbers == self.ignored, 0, numbers.clip(0))
        numbers = np.searchsorted(np.union1d(numbers, 0), numbers).astype(np.int32)
        return np.where(numbers > 0, numbers, ndimage.maximum_filter(numbers, 2 * RIM + 1))

    def labels(self) -> Array:
        """(h, w): one integer for each distinct value or colour."""
        pixels = self.picture.pixels
        codes = pixels[..., 0] if pixels.dtype.kind != "f" else np.unique(pixels[..., 0], return_inverse=True)[1]
        codes = codes.astype(np.int64)
        for band in range(1, pixels.shape[2]):
            codes = codes * 65_537 + pixels[..., band].astype(np.int64)
        return codes

    def rearranged(self, sample_map: BorderedMap) -> Picture:
        if not self.exact:
            values = rendered(self.picture, sample_map, snap=self.kind != "normals")
            return normalised(values) if self.kind == "normals" else values
        pixels = sample_map.fetch(self.picture.pixels)
        if self.kind == "instances":
            pixels = renumbered(pixels[..., 0], sample_map.labels, int(self.picture.pixels.max()) + 1, self.ignored)
        return self.picture.with_pixels(pixels)


Map = PictureLike | Carry
Maps = list[Map] | tuple[Map, ...] | Mapping[str, Map] | Map


def identity_of(carried: Sequence[CarriedMap]) -> list[object]:
    return [(each.picture.name, each.kind, each.picture) for each in carried]


def listed(carry: Maps) -> list[Carry]:
    if isinstance(carry, Mapping):
        return [replace(item, name=str(name)) for name, item in zip(carry, listed([*carry.values()]), strict=True)]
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
        note = (
            f"{subject} is carried as {_NAMES[kind]}; --carry-{_OTHER[kind]} says otherwise"
            if item.kind == "auto"
            else ""
        )
        ignored = 0
        if kind == "instances":
            ignored, picture = _ignore_value(picture.pixels), _countable(picture, subject)
        elif kind != "labels":
            picture = _without_palette(picture)
        if kind == "normals" and picture.colour_bands != 3:
            raise InputError(f"{subject}: a normal map must have three bands")
        carried.append(CarriedMap(replace(picture, name=name), kind, note, ignored))
    return carried


def renumbered(numbers: Array, pieces: Array, first_new: int, ignored: int = 0) -> Array:
    """Give a new number to each further piece that an instance appears in. The fullest appearance keeps the old."""
    marked, span = (numbers > 0) & (numbers != ignored), int(pieces.max()) + 1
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


def _ignore_value(numbers: Array) -> int:
    """255 or 65535 by custom, as the largest value, unless the numbers run up to it, or it is the only one."""
    largest = int(numbers.max())
    return (
        largest if largest in (255, 65535) and 0 < numbers.max(initial=0, where=numbers < largest) < largest - 1 else 0
    )


def _countable(picture: Picture, subject: str) -> Picture:
    """With room for new numbers."""
    pixels = picture.pixels
    if pixels.shape[2] != 1 or pixels.dtype.kind == "f":
        raise InputError(f"{subject}: an instance map must have one band of whole numbers, with 0 for the background")
    roomy = pixels.astype(np.uint16 if pixels.dtype == np.uint8 else np.int32)
    return picture.with_pixels(roomy).with_metadata(palette=None)


def _without_palette(picture: Picture) -> Picture:
    """Its colours, or its greys in one band."""
    shown = picture.expanded()
    if picture.indexed and (shown.pixels == shown.pixels[..., :1]).all():
        shown = shown.with_pixels(shown.pixels[..., :1])
    return shown.with_metadata(palette=None)


def _evident_kind(picture: Picture, subject: str) -> MapKind:
    """Labels are flat patches with jumps between them. Values change nearly everywhere. A palette says neither."""
    shown = _without_palette(picture)
    pixels = shown.measured()
    lines = pixels[:: len(pixels) // 256 + 1], pixels[:, :: pixels.shape[1] // 256 + 1]
    if max(len(np.unique(each)) for each in lines) <= FEW_CLASSES:
        return "labels"
    changing, gradual = edge_shares(pixels)
    if changing > 0.5 or (lines[0] != lines[0].round()).any():
        return "values"
    if gradual < 0.6 or (picture.indexed and shown.pixels.shape[2] > 1):
        return "labels"
    raise InputError(
        f"{subject}: this map could hold labels or continuous values; say which, with --carry-labels or "
        "--carry-values (in Python, Carry(map, kind))"
    )
