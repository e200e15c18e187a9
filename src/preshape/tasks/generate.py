"""Variations: at any size, as tiles, and with regions kept or avoided."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage

from preshape.errors import InputError
from preshape.io.masks import read_mask
from preshape.io.picture import Picture, PictureLike
from preshape.settings import Kind, Settings, Tile
from preshape.synthesis.constraints import Constraints
from preshape.synthesis.placement import check_fits
from preshape.tasks.carrying import Maps, read_maps
from preshape.tasks.methods import method_for
from preshape.tasks.options import constraints_for, given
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

    def plan(self, picture: Picture, settings: Settings) -> Plan[Sample]:
        method = method_for(settings)
        method.refuse(**given(self))
        size = picture.size if self.size is None else size_of(self.size, picture.size)
        constraints = constraints_for(picture, size, self.variety, self.kind, self.tile, self.avoid)
        if self.keep is not None:
            constraints = _keeping(constraints, read_mask(self.keep, picture.size, "keep"))
        plan = method.rearrange(picture, constraints, read_maps(self.carry, picture.size))
        return method.at_full_size(plan, picture, constraints) if self.full_size else plan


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
