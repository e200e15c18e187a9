"""Outpainting: the picture unchanged, and more of it around."""

from dataclasses import dataclass, replace

import numpy as np

from preshape.common.learner import Learner
from preshape.errors import InputError
from preshape.files.picture import Picture, PictureLike
from preshape.frpss.paper import PaperModel
from preshape.layout.brief import Kind
from preshape.settings import Settings
from preshape.tasks.carrying import Maps, listed
from preshape.tasks.rearranging import Tile, brief_for, rearranging
from preshape.tasks.sizes import Length, checked_output, pixels_of
from preshape.tasks.task import Plan, Sample, Sampler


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

    def plan(self, picture: Picture, settings: Settings) -> Plan:
        width, height = picture.size
        left, right = pixels_of("left", self.left, width), pixels_of("right", self.right, width)
        top, bottom = pixels_of("top", self.top, height), pixels_of("bottom", self.bottom, height)
        if not (left or right or top or bottom):
            raise InputError("there is nothing to outpaint: give left, right, top or bottom, such as 300 or 50%")
        size = checked_output(left + width + right, top + height + bottom)
        if settings.preset == "paper":
            others = {"kind": self.kind != "auto", "avoid": self.avoid is not None, "carry": listed(self.carry)}
            settings.refuse(top=top, bottom=bottom, tile=self.tile, **others)
            return Plan(["outpaint", left, right], lambda learner: _as_in_the_paper(learner, left, right))
        settings.refuse(outpaint=not settings.carry_detail)
        brief = brief_for(picture, size, None, self.kind, self.tile, self.avoid)
        brief = replace(brief, held=np.ones((height, width), bool), origin=(top, left), completes=True)
        return rearranging(picture, brief, self.carry)


def _as_in_the_paper(learner: Learner, left: int, right: int) -> Sampler:
    model = learner.once(PaperModel)
    return lambda seed: Sample.of(learner.picture.from_colours(model.outpaint(left, right, seed)), seed)
