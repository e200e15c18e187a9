"""Variations: at any size, as tiles, and with regions kept or avoided."""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage

from preshape.errors import InputError
from preshape.io.annotations.files import AnnotationsLike, read_annotations
from preshape.io.masks import read_mask
from preshape.io.metadata import MAX_PIXELS
from preshape.io.picture import Picture, PictureLike
from preshape.settings import Kind, Settings, Tile
from preshape.synthesis.atlas import orientations
from preshape.synthesis.constraints import Constraints
from preshape.synthesis.placement import check_fits
from preshape.tasks.carrying import Maps, read_maps
from preshape.tasks.methods import method_for
from preshape.tasks.methods.rearranging import Surface
from preshape.tasks.options import constraints_for, given
from preshape.tasks.others import Others, read_others
from preshape.tasks.sizes import Size, size_of
from preshape.tasks.task import Plan, Sample


@dataclass(frozen=True, kw_only=True)
class Generate:
    """See `Model.generate`."""

    variety: float | None = None
    kind: Kind = "auto"
    size: Size | None = None
    tile: Tile | None = None
    keep: PictureLike | None = None
    avoid: PictureLike | None = None
    carry: Maps = ()
    full_size: bool = False
    also: Others = ()
    flip: bool = False
    rotate: bool = False
    keep_light: bool = False
    annotations: AnnotationsLike | None = None

    def plan(self, picture: Picture, settings: Settings) -> Plan[Sample]:
        method = method_for(settings)
        method.refuse(**given(self))
        size = picture.size if self.size is None else size_of(self.size, picture.size)
        constraints = constraints_for(picture, size, self.variety, self.kind, self.tile, self.avoid)
        if self.keep is not None:
            constraints = _keeping(constraints, read_mask(self.keep, picture.size, "keep"))
        carried = read_maps(self.carry, picture.size)
        found = None if self.annotations is None else read_annotations(self.annotations, picture.name, picture.size)
        surface = Surface(read_others(self.also, picture, carried), self.flip, self.rotate, self.keep_light, found)
        if found and surface.also:
            raise InputError("the things in the other pictures have no annotations, so also cannot serve annotations")
        if surface.widens:
            self._check_room(picture, surface)
        plan = method.rearrange(picture, constraints, carried, surface)
        return method.at_full_size(plan, picture, constraints) if self.full_size else plan

    def _check_room(self, picture: Picture, surface: Surface) -> None:
        asked = " or ".join(name for name in ("also", "flip", "rotate") if given(self)[name])
        if self.kind == "scene" or self.keep is not None:
            raise InputError(
                f"{asked} moves everything freely, so it cannot serve {'kind scene' if self.keep is None else 'keep'}"
            )
        pixels = sum(math.prod(each.size) for each in (picture, *(other for other, _ in surface.also)))
        if (pixels := pixels * len(orientations(self.flip, self.rotate))) > MAX_PIXELS:
            raise InputError(
                f"with {asked} there would be {pixels // 10**6} megapixels to draw from, "
                f"past the limit of {MAX_PIXELS // 10**6}; use smaller pictures"
            )


def _keeping(constraints: Constraints, kept: np.ndarray) -> Constraints:
    """On a canvas of another size, what is kept has the same share of the room to either side of it."""
    if constraints.avoid is not None and (clash := int((kept & constraints.avoid).sum())):
        raise InputError(f"the keep and avoid masks clash: {clash:,} pixels are in both")
    for box in ndimage.find_objects(ndimage.label(kept)[0]):
        check_fits(kept[box], constraints.shape)
    origin = []
    for axis, (size, source) in enumerate(zip(constraints.shape, kept.shape, strict=True)):
        first, last = np.flatnonzero(kept.any(1 - axis))[[0, -1]].tolist()
        extent = last + 1 - first
        origin.append(round(first * (size - extent) / max(source - extent, 1)) - first)
    return replace(constraints, held=kept, origin=(origin[0], origin[1]))
