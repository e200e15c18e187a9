"""Turn a sketch, an edited picture or a picture's edges into what each cell of a layout is drawn toward."""

import numpy as np
from PIL import Image
from scipy import ndimage

from preshape.synthesis.clustering import clusters
from preshape.synthesis.features import tone_of
from preshape.synthesis.kernel import Array
from preshape.synthesis.pyramid import grown, resized

PAINTS, MATERIALS = 12, 14
SAME_COLOUR, RARE = 0.12, 0.08  # a distance in tone; a share of the picture
SMALLEST_BLOB, SIZES = 12, 1.7  # cells; the factor by which a blob and its thing may differ in height or width
FIRM, WHOLE = 4, 150  # how much harder a paste pulls, and a whole thing
BROAD = 2.0  # cells. A texture is even at this scale, so its margins are left free


def guidance(
    guide: Array, trust: Array | None, cells: Array, saliency: Array, weight: float
) -> tuple[Array, Array, Array]:
    """What each place wants, what each of the source's `cells` offers, and the pull between them."""
    shape = cells.shape[:2]
    wanted, offered = tone_of(resized(guide, shape, Image.Resampling.BOX)), tone_of(cells)
    if trust is None:
        unpainted = ~grown(np.linalg.norm(wanted - offered, axis=2) > SAME_COLOUR, 1)
        offered = ndimage.median_filter(offered, (3, 3, 1))
        wanted = in_the_photos_colours(wanted, offered)
        # All of a sky serves for blue, however pale it grows: each cell is drawn toward the paint that it is most like.
        paints = np.unique(wanted.reshape(-1, wanted.shape[2]), axis=0)
        likeness = _impression(offered.reshape(-1, offered.shape[2]), offered)[:, None] - _impression(paints, offered)
        nearest = paints[(likeness**2).sum(-1).argmin(1)].reshape(offered.shape)
        colours, offered = offered, offered + 0.6 * (nearest - offered)
        wanted[unpainted] = offered[unpainted]  # where the sketch is the photo, it needs no interpreting
        wanted, things = _with_things(wanted, offered, colours, saliency, paints)
        trust = 1.0 + WHOLE * things
    pull = resized(trust[..., None], shape)[..., 0]
    return wanted, offered, pull * weight / (offered.var((0, 1)).sum() + 1e-4)


def _with_things(wanted: Array, offered: Array, colours: Array, saliency: Array, paints: Array) -> tuple[Array, Array]:
    """A blob in the colour of a rare thing, and of about its size, stands for the whole thing with all its markings.

    Returns the guide with such things in it, and where they are.
    """
    result, (placed, taken) = wanted.copy(), np.zeros((2, *saliency.shape), bool)
    # The most used paint goes first: a blob's rim has mixed paints, which would each place the thing again.
    for paint in sorted(paints, key=lambda paint: -(wanted == paint).all(2).sum()):
        material = np.linalg.norm(colours - paint, axis=2) < SAME_COLOUR
        things, blobs = (_blobs(each) for each in (material, (wanted == paint).all(2) & ~taken))
        for blob in blobs if things and material.mean() < RARE else ():
            misfits = [
                abs(np.log(np.argwhere(each).std(0) + 1) - np.log(np.argwhere(blob).std(0) + 1)).max()
                for each in things
            ]
            thing = things[np.argmin(misfits)]
            if min(misfits) < np.log(SIZES) and material[blob].mean() < 0.15 < saliency[thing].mean():
                painted = grown(blob, 1)  # the cells on its rim have mixed colours
                taken |= painted
                around = ndimage.distance_transform_edt(painted, return_distances=False, return_indices=True)
                result[painted & ~placed] = wanted[*around[:, painted & ~placed]]
                foot, own_foot = (
                    np.array([each[:, 0].max(), each[:, 1].mean()]) for each in map(np.argwhere, (blob, thing))
                )
                cells = np.argwhere(ndimage.binary_dilation(thing, iterations=7, mask=saliency > 0.4) | thing)
                places = cells + np.rint(foot - own_foot).astype(int)
                shown = ((places >= 0) & (places < blob.shape)).all(1)
                result[*places[shown].T], placed[*places[shown].T] = offered[*cells[shown].T], True
    return result, placed


def _blobs(mask: Array) -> list[Array]:
    """Its larger connected parts, with stripes and spots closed over."""
    closed = ~grown(~grown(np.pad(mask, 3), 3), 3)[3:-3, 3:-3]
    labels, _ = ndimage.label(ndimage.binary_fill_holes(closed))
    return [labels == number for number in np.flatnonzero(np.bincount(labels.ravel())[1:] >= SMALLEST_BLOB) + 1]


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
