"""Turn a sketch, an edited picture or a picture's edges into what each cell of a layout is drawn toward."""

import numpy as np
from scipy import ndimage

from preshape.synthesis.clustering import clusters
from preshape.synthesis.constraints import Constraints
from preshape.synthesis.features import tone_of
from preshape.synthesis.kernel import Array
from preshape.synthesis.pyramid import reduced

PAINTS, MATERIALS = 12, 14
BROAD = 2.0  # cells. A texture is even at this scale, so its margins are left free


def guidance(constraints: Constraints, cells: Array, level: int, weight: float) -> tuple[Array, Array, Array]:
    """What each place wants, what each of the source's `cells` offers, and the pull between them."""
    assert constraints.guide is not None
    wanted, offered = tone_of(reduced(constraints.guide, level)), tone_of(cells)
    trust = (
        np.ones((*wanted.shape[:2], 1)) if constraints.trust is None else reduced(constraints.trust[..., None], level)
    )
    if constraints.flat_guide:
        offered = ndimage.median_filter(offered, (3, 3, 1))
        wanted = in_the_photos_colours(wanted, offered)
        # All of a sky serves for blue, however pale it grows: each cell is drawn toward the paint that it is most like.
        paints = np.unique(wanted.reshape(-1, wanted.shape[2]), axis=0)
        likeness = _impression(offered.reshape(-1, offered.shape[2]), offered)[:, None] - _impression(paints, offered)
        offered += 0.6 * (paints[(likeness**2).sum(-1).argmin(1)].reshape(offered.shape) - offered)
    return wanted, offered, trust[..., 0] * weight / (offered.var((0, 1)).sum() + 1e-4)


def continuation(cells: Array, usable: Array, home: tuple[Array, Array], weight: float) -> tuple[Array, Array, Array]:
    """As `guidance`, for margins: each place wants the broad colour of the picture's nearest usable edge."""
    tone = tone_of(cells)
    nearest = ndimage.distance_transform_edt(~usable, return_distances=False, return_indices=True)
    offered = ndimage.gaussian_filter(tone[tuple(nearest)], (BROAD, BROAD, 0))
    wanted = offered[np.ix_(*home)]
    return wanted, offered, np.full(wanted.shape[:2], weight / (tone.var((0, 1)).sum() + 1e-4))


def in_the_photos_colours(sketch: Array, photo: Array) -> Array:
    """Replace each paint with the colour of the material that it most likely stands for.

    People choose paints that are purer than any photo, so hue counts for more than saturation, and lightness is
    judged beside the other paints. A common material is preferred, since a large area cannot be made from a speck.
    """
    paints, paint_colours, _ = _palette(sketch, PAINTS)
    _, material_colours, shares = _palette(photo, MATERIALS)
    distance = ((_impression(paint_colours, sketch)[:, None] - _impression(material_colours, photo)) ** 2).sum(-1)
    exact = ((paint_colours[:, None] - material_colours) ** 2).sum(-1)
    chosen = (distance + 4 * exact - 0.03 * np.log(shares)).argmin(1)
    # A paint that was picked from the photo needs no interpreting.
    chosen = np.where(exact.min(1) < 0.04**2, exact.argmin(1), chosen)
    return material_colours[chosen][paints]


def _palette(tones: Array, count: int) -> tuple[Array, Array, Array]:
    """Each cell's cluster, and each cluster's colour and share."""
    members = np.unique(clusters(tones, count), return_inverse=True)[1]
    sizes = np.bincount(members.ravel())
    return members, np.stack([tones[members == k].mean(0) for k in range(len(sizes))]), sizes / members.size


def _impression(colours: Array, among: Array) -> Array:
    lightness = (colours[:, :1] - among[..., 0].mean()) / (among[..., 0].std() + 0.05)
    chroma = colours[:, 1:]
    return np.hstack([0.25 * lightness, chroma / (np.linalg.norm(chroma, axis=1, keepdims=True) + 0.04)])
