"""Move: a thing arrives at another place, and its old place is filled."""

from dataclasses import dataclass

from preshape.errors import InputError
from preshape.io.masks import read_mask
from preshape.io.picture import Picture, PictureLike
from preshape.io.reading import describe
from preshape.settings import Settings, check_number
from preshape.synthesis.pasting import Paste
from preshape.tasks.carrying import Maps, read_maps
from preshape.tasks.methods import method_for
from preshape.tasks.sizes import Size, shift_of
from preshape.tasks.task import Plan, Sample


@dataclass(frozen=True, kw_only=True)
class Move:
    """See `Model.move`."""

    mask: PictureLike
    by: Size = (0, 0)
    scale: float = 1.0
    copy: bool = False
    carry: Maps = ()

    def plan(self, picture: Picture, settings: Settings) -> Plan[Sample]:
        method = method_for(settings)
        method.refuse("move")
        check_number("scale", self.scale, 0.05, 20)
        mask, (right, down) = read_mask(self.mask, picture.size, "move"), shift_of(self.by, picture.size)
        if not (right or down) and self.scale == 1:
            raise InputError("there is nothing to move: give by, such as 300,-20, or a scale")
        if (paste := Paste.of(picture, mask, (down, right), float(self.scale))) is None:
            raise InputError(f"{describe(self.mask)}: moved by {right},{down}, nothing of it is left in the picture")
        return method.move(picture, mask, paste, bool(self.copy), read_maps(self.carry, picture.size))
