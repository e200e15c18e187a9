"""Other pictures of the same stuff, for a sample to draw from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from preshape.errors import InputError
from preshape.io.picture import Picture, PictureLike
from preshape.io.reading import describe, read_picture
from preshape.tasks.carrying import CarriedMap, Maps, listed, read_maps
from preshape.tasks.sizes import SMALLEST_SIDE


@dataclass(frozen=True)
class Also:
    """Another picture, with its own version of each map that is carried, in the same order."""

    source: PictureLike
    carry: Maps = ()


Others = list[PictureLike | Also] | tuple[PictureLike | Also, ...] | PictureLike | Also


def read_others(also: Others, first: Picture, carried: Sequence[CarriedMap]) -> list[tuple[Picture, list[CarriedMap]]]:
    others = []
    for item in also if isinstance(also, list | tuple) else [also]:
        item = item if isinstance(item, Also) else Also(item)
        picture, subject, maps = read_picture(item.source), describe(item.source), listed(item.carry)
        if min(picture.size) < SMALLEST_SIDE:
            raise InputError(f"{subject}: is too small to draw from; the least is {SMALLEST_SIDE} pixels a side")
        if len(maps) != len(carried):
            raise InputError(
                f"{subject}: has {len(maps)} maps where {len(carried)} are carried; give a folder of maps to "
                "`preshape material`, or in Python Also(picture, maps)"
            )
        pairs = list(zip(maps, carried, strict=True))
        read = read_maps([replace(new, kind=old.kind, name=old.picture.name) for new, old in pairs], picture.size)
        for new, old in [
            (picture, first),
            *((new.picture, old.picture) for new, old in zip(read, carried, strict=True)),
        ]:
            if _form(new) != _form(old):
                raise InputError(f"{subject}: {new.name} has {_form(new)}, but {old.name} has {_form(old)}")
        others.append((picture, read))
    return others


def _form(picture: Picture) -> str:
    return f"{picture.pixels.shape[2]} bands of {picture.pixels.dtype}"
