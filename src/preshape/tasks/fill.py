"""Fill: remove what is under a mask, and cover the hole from the rest of the picture."""

from dataclasses import dataclass, replace

from preshape.errors import InputError
from preshape.io.masks import read_mask
from preshape.io.picture import Picture, PictureLike
from preshape.settings import Kind, Settings, Tile
from preshape.synthesis.pyramid import grown
from preshape.tasks.carrying import Maps, read_maps
from preshape.tasks.methods import method_for
from preshape.tasks.options import constraints_for
from preshape.tasks.task import Plan, Sample


@dataclass(frozen=True, kw_only=True)
class Fill:
    """See `Model.fill`."""

    mask: PictureLike | None = None
    kind: Kind = "auto"
    tile: Tile | None = None
    avoid: PictureLike | None = None
    carry: Maps = ()

    def plan(self, picture: Picture, settings: Settings) -> Plan[Sample]:
        method, blank = method_for(settings), picture.blank()
        method.refuse("fill")
        hole = blank if self.mask is None else read_mask(self.mask, picture.size, "fill", erased_from=picture)
        if not hole.any():
            raise InputError("fill needs a mask, since the picture has no hole that is transparent or holds no data")
        constraints = constraints_for(picture, picture.size, None, self.kind, self.tile, self.avoid)
        avoid = hole if constraints.avoid is None else hole | constraints.avoid
        if blank.any() and not (grown(hole, 1) & ~hole & blank).any():  # nothing blank leads into the hole
            avoid = avoid | blank
        constraints = replace(constraints, held=~hole, avoid=avoid)
        return method.fill(picture, constraints, read_maps(self.carry, picture.size))
