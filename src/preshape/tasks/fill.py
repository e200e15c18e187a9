"""Fill: remove what is under a mask, and cover the hole from the rest of the picture."""

from dataclasses import dataclass, replace

from preshape.files.masks import read_mask
from preshape.files.picture import Picture, PictureLike
from preshape.layout.brief import Kind
from preshape.settings import Settings
from preshape.tasks.carrying import Maps
from preshape.tasks.rearranging import brief_for, rearranging
from preshape.tasks.task import Plan


@dataclass(frozen=True, kw_only=True)
class Fill:
    """See `Model.fill`."""

    mask: PictureLike
    kind: Kind = "auto"
    avoid: PictureLike | None = None
    carry: Maps = ()

    def plan(self, picture: Picture, settings: Settings) -> Plan:
        settings.refuse(fill=not settings.carry_detail)
        hole = read_mask(self.mask, picture.size, "fill")
        brief = brief_for(picture, picture.size, None, self.kind, None, self.avoid)
        avoid = hole if brief.avoid is None else hole | brief.avoid
        return rearranging(picture, replace(brief, held=~hole, avoid=avoid, completes=True), self.carry)
