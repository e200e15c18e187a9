"""What the layout solver knows about each cell of the source: how it looks, and how much it matters."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage

from preshape.layout.rhythm import phases
from preshape.maps.kernel import Array
from preshape.maps.paste import MASKING, SOLIDITY, VALUES

KINDS = 24
WEAVE = 0.8  # the weight of slant and focus in a seam's cost
SPREADS = 1.5, 4, 8, 8  # the weights of the traits that are deviations: lightness, hue, slope down and slope across
PRESHAPE = slice(VALUES, VALUES + 8)  # where a cell's Pre-Shape lies among its features
OPPONENT = np.array([[0.33, 0.34, 0.33], [0.6, -0.6, 0.0], [0.3, 0.3, -0.6]], np.float32)


@dataclass(frozen=True, eq=False)
class Terrain:
    """Each field is (h, w, ...), with one entry for each cell of the source."""

    features: Array  # what a seam is charged for: see `maps.paste`
    preshapes: Array  # unit vectors
    look: Array  # colour and grain
    kind: Array  # a cluster of similar cells; a sample keeps the source's mix of kinds
    rarity: Array  # 0 for background, 1 for things with few likenesses; a sample shows these once
    structure: Array  # contrast, with mean 1; it is what the eye sees move
    traits: Array  # lightness, colour, sharpness and contrast; a sample keeps the means of these
    preshape_weight: float

    @property
    def shape(self) -> tuple[int, int]:
        return self.kind.shape[0], self.kind.shape[1]

    def hiding(self, hidden: Array) -> "Terrain":
        """With each hidden cell described by the nearest other, so that no match is drawn to what it holds."""
        nearest = tuple(ndimage.distance_transform_edt(hidden, return_distances=False, return_indices=True))
        return replace(self, features=self.features[nearest], preshapes=self.preshapes[nearest])

    def steered(self, marked: Array, classes: Array) -> "Terrain":
        """With `marked` as a price on cutting, and the mix of `classes` kept like the mix of kinds."""
        turn = classes * (2 * np.pi / (classes.max() + 1))
        code = np.stack([marked.clip(0, 1), 0.5 * np.cos(turn), 0.5 * np.sin(turn)], -1) * np.sqrt(
            self.features[..., :1]
        )
        features = np.concatenate([self.features, 2 * code], -1, dtype=np.float32)
        features[..., SOLIDITY] += marked
        return replace(self, features=features, kind=self.kind + KINDS * classes)


def survey(colours: Array, edges: Array, energies: Array, weave: Array, preshapes: Array, geodesic: bool) -> Terrain:
    """From each cell's mean colour, mean and mean squared slopes down and across, slant and focus, and Pre-Shape."""
    tone = tone_of(colours)
    contrast = float(np.sqrt(0.2 * (np.sqrt(tone.var((0, 1)).sum()) + 0.01)))
    tone, grain = tone / contrast, np.sqrt(edges / contrast + 0.004)
    relief = tone - _blur(tone, 2)
    look = np.concatenate([tone, 1.5 * _blur(grain, 0.7)], -1)
    # The chord between two Pre-Shapes rises with their geodesic distance, and is quicker to find.
    weight = 0.5 * geodesic * float(np.sqrt(tone.var((0, 1)).sum() / (preshapes.var((0, 1)).sum() + 1e-4)))
    values = np.concatenate([weight * preshapes, 0.8 * tone, relief, grain, 1.5 * _blur(grain, 1.5)], -1)
    # Focus tells a smooth thing from a rough ground of the same colour.
    rarity = _rarity(np.concatenate([look, 1.6 * _blur(weave[..., 1:], 0.7)], -1))
    lines = 4 * np.stack([_lines(edges[..., 0], 1), _lines(edges[..., 1], 0)], -1) / contrast
    masking = 0.04 + _busyness(values)
    # A change of beat, slant or focus shows however busy the texture is.
    unmasked = np.concatenate([phases(tone[..., 0]), WEAVE * _blur(weave, 1.5)], -1)
    unmasked *= np.sqrt(_blur(masking[..., None], 4))
    features = np.concatenate([np.zeros((*masking.shape, VALUES)), values, lines, unmasked], -1, dtype=np.float32)
    features[..., MASKING] = masking
    features[..., SOLIDITY] = 0.01 + 0.5 * rarity + _waterline(relief[..., 0])[:, None]
    structure = _blur(np.abs(relief[..., :1]), 1)[..., 0] + 0.01
    structure /= structure.mean()
    return Terrain(
        features,
        preshapes,
        look,
        clusters(look, KINDS),
        rarity,
        structure,
        _traits(tone, edges / contrast, energies / contrast**2),
        weight,
    )


def _traits(tone: Array, edges: Array, energies: Array) -> Array:
    tone = np.pad(tone - tone.mean((0, 1)), ((0, 0), (0, 0), (0, 3 - tone.shape[2])))
    sharpness = edges.sum(-1, keepdims=True)
    squares = np.concatenate([tone[..., :1] ** 2, (tone[..., 1:] ** 2).sum(-1, keepdims=True), energies], -1)
    spreads = SPREADS * squares / (np.sqrt(squares.mean((0, 1))) + 0.01)  # a mean of these moves as the deviation does
    return np.concatenate([2 * tone, 4 * sharpness, spreads], -1)


def tone_of(colours: Array) -> Array:
    """Lightness, then red against green and yellow against blue."""
    return colours @ OPPONENT.T if colours.shape[2] == 3 else colours


def _blur(values: Array, sigma: float) -> Array:
    return ndimage.gaussian_filter(values, (sigma, sigma, 0), mode="nearest")


def _lines(edges: Array, along: int) -> Array:
    """Edges that run on for many cells, such as a horizon or a course of bricks: a step in one is plain to see."""
    ridge = edges - ndimage.gaussian_filter1d(edges, 2, axis=1 - along, mode="nearest")
    return ndimage.median_filter(ridge, 15, axes=along)


def _busyness(values: Array) -> Array:
    """How much cells differ from their neighbours over most of the area around.

    It is high in foliage or a crowd, where a cut is hidden, and low at a lone object's outline, where it is not.
    """
    spread = ((values - _blur(values, 1.5)) ** 2).sum(-1)
    return 2 * ndimage.gaussian_filter(ndimage.percentile_filter(spread, 35, 9), 1)


def _waterline(relief: Array) -> Array:
    """(h,): a price on the rows where a scene meets its reflection, since a cut along them would part the two."""
    height = len(relief)
    detail = relief - ndimage.gaussian_filter1d(relief, 6, axis=1)
    reach, price = max(height // 5, 2), np.zeros(height, np.float32)
    best, axis = 0.0, 0
    for twice in range(2 * reach, 2 * (height - reach) - 1):  # the axis lies on a row, or between two
        above = detail[twice // 2 - reach : twice // 2 - 1][::-1]
        below = detail[(twice + 1) // 2 + 2 :][: len(above)]
        energy = np.sqrt((above**2).sum() * (below**2).sum())
        if (likeness := float((above[: len(below)] * below).sum() / (energy + 1e-6))) > best:
            best, axis = likeness, twice // 2
    if best > 0.5:
        price[max(axis - reach // 2, 0) : axis + reach // 2 + 1] = 0.3
    return price


def _squared_distances(points: Array, others: Array) -> Array:
    return ((points**2).sum(1)[:, None] - 2 * points @ others.T + (others**2).sum(1)).clip(0)


def _some(look: Array, count: int) -> Array:
    points = look.reshape(-1, look.shape[2])
    return points[np.random.default_rng(0).permutation(len(points))[:count]]


def _rarity(look: Array) -> Array:
    """From how far a cell must reach to find a sixteenth of the picture, beside how far most cells must."""
    points, others = look.reshape(-1, look.shape[2]), _some(look, 400)
    rank = len(others) // 16
    chunks = np.array_split(points, len(points) // 8192 + 1)
    reach = np.concatenate([np.partition(_squared_distances(chunk, others), rank, 1)[:, rank] for chunk in chunks])
    reach = np.sqrt(reach).reshape(look.shape[:2])
    return ndimage.grey_closing(((reach / (np.median(reach) + 0.03) - 1.3) / 2.5).clip(0, 1), 3).astype(np.float32)


def clusters(look: Array, count: int) -> Array:
    """(h, w): K-means from the farthest points, so that small distinct things get a cluster of their own."""
    some = _some(look, 4096)
    centres = some[:1]
    while len(centres) < count:
        centres = np.vstack([centres, some[_squared_distances(some, centres).min(1).argmax()]])
    for _ in range(12):
        members = np.eye(count)[_squared_distances(some, centres).argmin(1)]
        centres = (members.T @ some + 1e-3 * centres) / (members.sum(0)[:, None] + 1e-3)
    return _squared_distances(look.reshape(-1, look.shape[2]), centres).argmin(1).reshape(look.shape[:2])
