"""Give a region a new shape with no learning: a warp through its elastic mesh, and then new detail from its patches."""

import numpy as np
from scipy import ndimage

from preshape.io.picture import Picture
from preshape.synthesis.mesh import ElasticMesh, flow
from preshape.synthesis.patch_synthesis import places_of
from preshape.synthesis.pyramid import grown
from preshape.synthesis.redrawing import Redrawer
from preshape.synthesis.regions import Change, Motion, Region, loop
from preshape.synthesis.warping import Warp, stored, warp_picture

LOSS, REACH = 7.0, 10  # where detail has fallen by this factor the warp is shown, and for up to so many pixels more
FAINT = 0.03  # a difference in colour that may be joined anywhere


class Reshaper:
    def __init__(self, picture: Picture, region: Region) -> None:
        self.picture, self.region, self.mesh = picture, region, ElasticMesh(picture, region)

    def variation(self, rng: np.random.Generator, strength: float) -> Change:
        moves, swatches = flow(strength * self.mesh.draw(rng)), self.picture.swatches

        def change(crop: Picture) -> Picture:
            warped = warp_picture(crop, moves, swatches)
            if not strength or swatches is not None:  # patches that may not be mixed would leave ragged outlines
                return warped
            guide = warped.colours(self.picture.value_range)
            start = Warp.of_flow(moves, self.region.shape).fetch(places_of(self.region.shape))
            redrawn = redrawer_of(self.region, crop, self.picture).draw(guide, 1, rng, start)
            lost = _lost(guide, redrawn.colours(self.picture.value_range))
            if crop.alpha or crop.missing is not None:  # these values must not be mixed
                return crop.with_pixels(np.where(lost > 0.5, warped.pixels, redrawn.pixels))
            return crop.with_pixels(stored(redrawn.pixels * (1 - lost) + warped.pixels * lost, crop.pixels.dtype))

        return change

    def warp(self, rng: np.random.Generator, strength: float) -> Warp:
        return Warp.of_flow(flow(strength * self.mesh.draw(rng)), self.region.shape)

    def motion(self, rng: np.random.Generator, strength: float) -> Motion:
        """The warp alone, so that every detail moves with the object. New patches in each frame would flicker."""
        first, second, swatches = self.mesh.draw(rng), self.mesh.draw(rng), self.picture.swatches
        return lambda phase: lambda crop: warp_picture(crop, flow(strength * loop(first, second, phase)), swatches)


def _lost(warped: np.ndarray, redrawn: np.ndarray) -> np.ndarray:
    """(H, W, 1), up to 1 where the patches dropped something: the source may lack a thin line at its new angle."""

    def detail(colours: np.ndarray) -> np.ndarray:
        return ndimage.uniform_filter(np.square(np.gradient(colours.mean(2))).sum(0), 7).clip(0) + np.float32(1e-5)

    wanted = detail(warped)
    # It spreads for as long as the two differ, so that they are joined where they agree.
    differs = np.square(warped - redrawn).mean(2) > wanted / 4 + FAINT**2
    lost = ndimage.binary_dilation(wanted > LOSS * detail(redrawn), np.ones((3, 3)), REACH, differs)
    return ndimage.uniform_filter(grown(lost, 2).astype(np.float32), 5)[..., None]


def redrawer_of(region: Region, crop: Picture, picture: Picture) -> Redrawer:
    """It uses the region's own pixels alone, and leaves its outermost ones as they are."""
    return Redrawer(crop, picture, region.inside, ~ndimage.binary_erosion(region.with_rim(region.inside))[1:-1, 1:-1])
