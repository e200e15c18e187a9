"""Outpainting: the picture unchanged, and more of it around."""

from dataclasses import dataclass, replace

import numpy as np

from preshape.errors import InputError
from preshape.io.picture import Picture, PictureLike
from preshape.settings import Kind, Settings, Tile
from preshape.tasks.carrying import Maps, read_maps
from preshape.tasks.methods import method_for
from preshape.tasks.options import constraints_for, given
from preshape.tasks.sizes import Length, checked_output, pixels_of
from preshape.tasks.task import Plan, Sample


@dataclass(frozen=True, kw_only=True)
class Outpaint:
    """See `Model.outpaint`."""

    left: Length = 0
    right: Length = 0
    top: Length = 0
    bottom: Length = 0
    kind: Kind = "auto"
    tile: Tile | None = None
    avoid: PictureLike | None = None
    carry: Maps = ()

    def plan(self, picture: Picture, settings: Settings) -> Plan[Sample]:
        width, height = picture.size
        left, right = pixels_of("left", self.left, width), pixels_of("right", self.right, width)
        top, bottom = pixels_of("top", self.top, height), pixels_of("bottom", self.bottom, height)
        if not (left or right or top or bottom):
            raise InputError("there is nothing to outpaint: give left, right, top or bottom, such as 300 or 50%")
        size = checked_output(left + width + right, top + height + bottom)
        method = method_for(settings)
        method.refuse("outpaint", **given(self) | {"top": top, "bottom": bottom})
        constraints = constraints_for(picture, size, None, self.kind, self.tile, self.avoid)
        constraints = replace(constraints, held=np.ones((height, width), bool), origin=(top, left), completes=True)
        return method.rearrange(picture, constraints, read_maps(self.carry, picture.size))
