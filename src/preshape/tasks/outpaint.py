"""Outpainting: the picture unchanged, and more of it around."""

from dataclasses import dataclass, replace

import numpy as np

from preshape.errors import InputError
from preshape.io.picture import Picture, PictureLike
from preshape.settings import Kind, Settings, Tile
from preshape.tasks.carrying import Maps, read_maps
from preshape.tasks.methods import method_for
from preshape.tasks.options import constraints_for, given
from preshape.tasks.sizes import Aspect, Length, aspect_of, checked_output, pixels_of
from preshape.tasks.task import Plan, Sample


@dataclass(frozen=True, kw_only=True)
class Outpaint:
    """See `Model.outpaint`."""

    left: Length = 0
    right: Length = 0
    top: Length = 0
    bottom: Length = 0
    aspect: Aspect | None = None
    kind: Kind = "auto"
    tile: Tile | None = None
    avoid: PictureLike | None = None
    carry: Maps = ()
    full_size: bool = False

    def plan(self, picture: Picture, settings: Settings) -> Plan[Sample]:
        width, height = picture.size
        left, right = pixels_of("left", self.left, width), pixels_of("right", self.right, width)
        top, bottom = pixels_of("top", self.top, height), pixels_of("bottom", self.bottom, height)
        if self.aspect is not None:
            if left or right or top or bottom:
                raise InputError("give either an aspect or the margins, not both")
            ratio = aspect_of(self.aspect)
            wider, taller = max(round(height * ratio) - width, 0), max(round(width / ratio) - height, 0)
            if not (wider or taller):
                raise InputError(f"the picture is {width}x{height}, which has the aspect {self.aspect} already")
            left, right, top, bottom = wider // 2, wider - wider // 2, taller // 2, taller - taller // 2
        if not (left or right or top or bottom):
            raise InputError(
                "there is nothing to outpaint: give left, right, top or bottom, such as 300 or 50%, or an aspect"
            )
        size = checked_output(left + width + right, top + height + bottom)
        method = method_for(settings)
        method.refuse("outpaint", **given(self) | {"top": top, "bottom": bottom})
        constraints = constraints_for(picture, size, None, self.kind, self.tile, self.avoid)
        constraints = replace(
            constraints,
            held=np.ones((height, width), bool),
            origin=(top, left),
            outpaints=True,
            floating=self.aspect is not None,
        )
        plan = method.rearrange(picture, constraints, read_maps(self.carry, picture.size))
        return method.at_full_size(plan, picture, constraints) if self.full_size else plan
