"""Resizing: the same picture in another shape."""

from dataclasses import dataclass

from preshape.errors import InputError
from preshape.io.picture import Picture
from preshape.settings import Settings
from preshape.synthesis.constraints import Constraints
from preshape.tasks.carrying import Maps, read_maps
from preshape.tasks.methods import method_for
from preshape.tasks.sizes import Aspect, Size, aspect_of, checked_output, size_of
from preshape.tasks.task import Plan, Sample


@dataclass(frozen=True, kw_only=True)
class Resize:
    """See `Model.resize`."""

    size: Size | None = None
    aspect: Aspect | None = None
    carry: Maps = ()

    def plan(self, picture: Picture, settings: Settings) -> Plan[Sample]:
        method, (width, height) = method_for(settings), picture.size
        method.refuse("resize")
        if self.size is not None and self.aspect is None:
            width, height = size_of(self.size, picture.size)
        elif self.aspect is not None and self.size is None:
            ratio = aspect_of(self.aspect)
            width, height = checked_output(min(width, round(height * ratio)), min(height, round(width / ratio)))
        else:
            raise InputError("give either a size, such as 60%x100%, or an aspect, such as 9:16")
        constraints = Constraints((height, width), rearranges=False)
        return method.rearrange(picture, constraints, read_maps(self.carry, picture.size))
