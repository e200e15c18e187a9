"""Give a region a new shape with no learning: a warp through its elastic mesh, and then new detail from its patches."""

import numpy as np
from scipy import ndimage

from preshape.io.palette import is_drawing
from preshape.io.picture import Picture
from preshape.synthesis.mesh import ElasticMesh, flow
from preshape.synthesis.patch_synthesis import places_of
from preshape.synthesis.redrawing import Redrawer
from preshape.synthesis.regions import Change, Motion, Region, loop
from preshape.synthesis.warping import Warp, warp_picture


class Reshaper:
    def __init__(self, picture: Picture, region: Region) -> None:
        self.picture, self.region, self.mesh = picture, region, ElasticMesh(picture, region)

    def variation(self, rng: np.random.Generator, strength: float) -> Change:
        moves, swatches = flow(strength * self.mesh.draw(rng)), self.picture.swatches

        def change(crop: Picture) -> Picture:
            if not strength or is_drawing(swatches):  # flat colours do not smear
                return warp_picture(crop, moves, swatches)
            warp = Warp.of_flow(moves, self.region.shape)
            guide, start = (
                warp.resample(crop.colours(self.picture.value_range)),
                warp.fetch(places_of(self.region.shape)),
            )
            return redrawer_of(self.region, crop, self.picture).draw(guide, 1, rng, start)

        return change

    def motion(self, rng: np.random.Generator, strength: float) -> Motion:
        """The warp alone, so that every detail moves with the object. New patches in each frame would flicker."""
        first, second, swatches = self.mesh.draw(rng), self.mesh.draw(rng), self.picture.swatches
        return lambda phase: lambda crop: warp_picture(crop, flow(strength * loop(first, second, phase)), swatches)


def redrawer_of(region: Region, crop: Picture, picture: Picture) -> Redrawer:
    """It uses the region's own pixels alone, and leaves its outermost ones as they are."""
    return Redrawer(crop, picture, region.inside, ~ndimage.binary_erosion(region.with_rim(region.inside))[1:-1, 1:-1])
