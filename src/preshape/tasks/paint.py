"""Paint-to-image: a sketch's layout with the picture's textures."""

from dataclasses import dataclass, replace

from preshape.files.picture import Picture, PictureLike
from preshape.files.reading import read_picture
from preshape.settings import Settings
from preshape.tasks.carrying import Maps, listed
from preshape.tasks.fitting import fitted_colours
from preshape.tasks.rearranging import brief_for, rearranging
from preshape.tasks.task import Plan


@dataclass(frozen=True)
class Paint:
    """See `Model.paint`."""

    sketch: PictureLike
    carry: Maps = ()

    def plan(self, picture: Picture, settings: Settings) -> Plan:
        sketch = read_picture(self.sketch)
        if settings.preset == "paper":
            from preshape.tasks.stylize import paper_paint

            settings.refuse(carry=listed(self.carry))
            return paper_paint(sketch, picture, settings)
        settings.refuse(paint=not settings.carry_detail)
        guide = fitted_colours(sketch, picture)
        if sketch.alpha:  # where nothing is painted, the picture stays roughly as it is
            opacity = fitted_colours(Picture(sketch.opacity()), Picture(guide))
            guide += (1 - opacity) * (picture.colours() - 0.5)
        return rearranging(picture, replace(brief_for(picture, picture.size), guide=guide, flat_guide=True), self.carry)
