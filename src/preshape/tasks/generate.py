"""Variations: at any size, as tiles, and with regions kept or avoided."""

from dataclasses import dataclass, replace

import numpy as np

from preshape.common.learner import Learner
from preshape.errors import InputError
from preshape.files.masks import read_mask
from preshape.files.picture import Picture, PictureLike
from preshape.frpss.paper import PaperModel
from preshape.frpss.rearranger import PaintingModel
from preshape.layout.brief import Brief, Kind
from preshape.layout.solver import Solver
from preshape.settings import Settings
from preshape.tasks.carrying import Maps, listed
from preshape.tasks.rearranging import Tile, brief_for, rearranging
from preshape.tasks.sizes import Size, size_of
from preshape.tasks.task import Plan, Sample, Sampler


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

    def plan(self, picture: Picture, settings: Settings) -> Plan:
        if not settings.carry_detail:
            masks = {"keep": self.keep is not None, "avoid": self.avoid is not None}
            settings.refuse(tile=self.tile, carry=listed(self.carry), **masks)
        if settings.preset == "paper":
            settings.refuse(variety=self.variety is not None, kind=self.kind != "auto", size=self.size is not None)
            return Plan("generate", _as_in_the_paper)
        size = picture.size if self.size is None else size_of(self.size, picture.size)
        brief = brief_for(picture, size, self.variety, self.kind, self.tile, self.avoid)
        if not settings.carry_detail:
            return Plan(vars(brief), lambda learner: _painted(learner, brief))
        if self.keep is not None:
            brief = _keeping(brief, read_mask(self.keep, picture.size, "keep"))
        return rearranging(picture, brief, self.carry)


def _as_in_the_paper(learner: Learner) -> Sampler:
    model = learner.once(PaperModel)
    return lambda seed: Sample.of(learner.picture.from_colours(model.generate(seed)), seed)


def _painted(learner: Learner, brief: Brief) -> Sampler:
    model = learner.once(PaintingModel)
    solver = Solver(model.source, brief)
    return lambda seed: Sample.of(model.paint(solver, seed), seed)


def _keeping(brief: Brief, kept: np.ndarray) -> Brief:
    """On a canvas of another size, what is kept has the same share of the room to either side of it."""
    if brief.avoid is not None and (clash := int((kept & brief.avoid).sum())):
        raise InputError(f"the keep and avoid masks clash: {clash:,} pixels are in both")
    origin = []
    for axis, (size, source) in enumerate(zip(brief.shape, kept.shape, strict=True)):
        first, last = np.flatnonzero(kept.any(1 - axis))[[0, -1]].tolist()
        extent = last + 1 - first
        if extent > size:
            way = ("tall", "wide")[axis]
            raise InputError(f"the keep mask's region is {extent} pixels {way}, but the output is only {size}")
        origin.append(round(first * (size - extent) / max(source - extent, 1)) - first)
    return replace(brief, held=kept, origin=(origin[0], origin[1]))
