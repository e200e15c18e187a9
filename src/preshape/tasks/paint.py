"""Paint-to-image: a sketch's layout with the picture's textures."""

from dataclasses import dataclass

from preshape.io.picture import Picture, PictureLike
from preshape.io.reading import read_picture
from preshape.settings import Settings
from preshape.synthesis.constraints import Constraints
from preshape.tasks.carrying import Maps, read_maps
from preshape.tasks.methods import method_for
from preshape.tasks.options import given
from preshape.tasks.task import Plan, Sample


@dataclass(frozen=True)
class Paint:
    """See `Model.paint`."""

    sketch: PictureLike
    carry: Maps = ()
    full_size: bool = False

    def plan(self, picture: Picture, settings: Settings) -> Plan[Sample]:
        method = method_for(settings)
        method.refuse("paint", **given(self))
        plan = method.paint(picture, read_picture(self.sketch), read_maps(self.carry, picture.size))
        return method.at_full_size(plan, picture, Constraints(picture.size[::-1])) if self.full_size else plan
