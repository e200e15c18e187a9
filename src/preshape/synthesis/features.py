"""The source's features: how each cell of the layout's grid looks, and how much it matters."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage

from preshape.synthesis.clustering import clusters, some_of, squared_distances
from preshape.synthesis.kernel import Array
from preshape.synthesis.lattice import phases
from preshape.synthesis.pyramid import reduced
from preshape.synthesis.seam_cost import BLOCK, MASKING, SOLIDITY, SeamFeatures
from preshape.synthesis.weights import Weights

KINDS = 24
OPPONENT = np.array([[0.33, 0.34, 0.33], [0.6, -0.6, 0.0], [0.3, 0.3, -0.6]], np.float32)
# Of the moments that are deviations: lightness, hue, slope down and slope across.
DEVIATIONS = 1.5, 4, 8, 8


@dataclass(frozen=True, eq=False)
class Features:
    """Each field is (h, w, ...), with one entry for each cell of the source."""

    values: Array  # what a seam compares
    cutting: Array  # see `SeamFeatures`
    look: Array  # colour, then grain down and across
    kind: Array  # a cluster of similar cells; a sample keeps the source's mix of kinds
    saliency: Array  # 0 for background, 1 for things with few likenesses; a sample shows these once
    structure: Array  # contrast, with mean 1; it is what the eye sees move
    moments: Array  # lightness, colour, sharpness and contrast; a sample keeps the means of these

    @property
    def shape(self) -> tuple[int, int]:
        return self.kind.shape[0], self.kind.shape[1]

    def for_seams(self) -> SeamFeatures:
        values = np.pad(self.values, ((0, 0), (0, 0), (0, -self.values.shape[2] % BLOCK)))
        return SeamFeatures(np.ascontiguousarray(values, np.float32), np.ascontiguousarray(self.cutting, np.float32))

    def hiding(self, hidden: Array) -> Features:
        """With each hidden cell described by the nearest other, so that no match is drawn to what it holds."""
        nearest = tuple(ndimage.distance_transform_edt(hidden, return_distances=False, return_indices=True))
        return replace(self, values=self.values[nearest], cutting=self.cutting[nearest])

    def with_labels(self, marked: Array, classes: Array) -> Features:
        """With `marked` as a cost of cutting, and the mix of `classes` kept like the mix of kinds."""
        turn = classes * (2 * np.pi / (classes.max() + 1))
        code = np.dstack([2 * marked.clip(0, 1), np.cos(turn), np.sin(turn)]) * np.sqrt(self.cutting[..., [MASKING]])
        cutting = self.cutting.copy()
        cutting[..., SOLIDITY] += marked
        return replace(self, values=np.dstack([self.values, code]), cutting=cutting, kind=self.kind + KINDS * classes)


def features_of(pyramid: Sequence[Array], level: int, weights: Weights) -> Features:
    """The cells are the pixels of `pyramid[level]`. Their slopes and focus come from finer levels."""
    tone = tone_of(pyramid[level])
    contrast = float(np.sqrt(0.2 * (np.sqrt(tone.var((0, 1)).sum()) + 0.01)))
    edges, energies = _slopes(pyramid, level)
    tone, edges, energies, focus = tone / contrast, edges / contrast, energies / contrast**2, _focus(pyramid, level)
    grain, relief = np.sqrt(edges + 0.004), tone - _blur(tone, 2)
    look = np.dstack([tone, 1.5 * _blur(grain, 0.7)])
    # Focus tells a smooth thing from a rough ground of the same colour.
    saliency = _saliency(np.dstack([look, 1.3 * _blur(focus, 0.7)]))

    masked = np.dstack([weights.tone * tone, weights.relief * relief, weights.grain * grain])
    masking = 0.04 + _busyness(masked)
    lines = weights.lines * np.dstack([_lines(edges[..., 0], 1), _lines(edges[..., 1], 0)])
    # A change of phase or focus shows however busy the texture is.
    plain = np.dstack([weights.lattice * phases(tone[..., 0]), weights.focus * _blur(focus, 1.5)])
    solidity = weights.length + weights.saliency * saliency + weights.waterline * _waterline(relief[..., 0])[:, None]
    structure = _blur(np.abs(relief[..., 0]), 1) + 0.01
    return Features(
        values=np.dstack([masked, lines, plain * np.sqrt(_blur(masking, 4))[..., None]]),
        cutting=np.dstack([masking, solidity, np.zeros_like(masking)]),
        look=look,
        kind=clusters(look, KINDS),
        saliency=saliency,
        structure=structure / structure.mean(),
        moments=_moments(tone, edges, energies),
    )


def tone_of(colours: Array) -> Array:
    """Lightness, then red against green and yellow against blue."""
    return colours @ OPPONENT.T if colours.shape[2] == 3 else colours


def _blur(values: Array, sigma: float) -> Array:
    return ndimage.gaussian_filter(values, sigma, mode="nearest", axes=(0, 1))


def _band_mean(values: Array) -> Array:
    return values @ np.full(values.shape[2], 1 / values.shape[2], np.float32)


def _slopes(pyramid: Sequence[Array], level: int) -> tuple[Array, Array]:
    """Each cell's mean slope and mean squared slope, down and across."""
    finer = max(level - 2, 0)
    down, across = np.gradient(pyramid[finer], axis=(0, 1))
    slopes = abs(down), abs(across), down**2, across**2
    means = reduced(np.dstack([_band_mean(each) for each in slopes]), level - finer)
    return means[..., :2], means[..., 2:]


def _focus(pyramid: Sequence[Array], level: int) -> Array:
    """Whether a place is in focus shows only in detail that is finer than its slopes."""
    finest = max(level - 4, 0)
    return np.log(reduced(abs(ndimage.laplace(_band_mean(pyramid[finest]))), level - finest) + 0.006)


def _moments(tone: Array, edges: Array, energies: Array) -> Array:
    tone = np.pad(tone - tone.mean((0, 1)), ((0, 0), (0, 0), (0, 3 - tone.shape[2])))
    squares = np.dstack([tone[..., 0] ** 2, (tone[..., 1:] ** 2).sum(-1), energies])
    deviations = DEVIATIONS * squares / (np.sqrt(squares.mean((0, 1))) + 0.01)  # their means move as deviations do
    return np.dstack([2 * tone, 4 * edges.sum(-1), deviations])


def _lines(edges: Array, along: int) -> Array:
    """Edges that run on for many cells, such as a horizon or a course of bricks: a step in one is plain to see."""
    ridge = edges - ndimage.gaussian_filter1d(edges, 2, axis=1 - along, mode="nearest")
    return ndimage.median_filter(ridge, 15, axes=along, mode="nearest" if edges.shape[along] < 8 else "reflect")


def _busyness(values: Array) -> Array:
    """How much cells differ from their neighbours over most of the area around.

    It is high in foliage or a crowd, where a cut is hidden, and low at a lone object's outline, where it is not.
    """
    spread = ((values - _blur(values, 1.5)) ** 2).sum(-1)
    return 2 * ndimage.gaussian_filter(ndimage.percentile_filter(spread, 35, 9), 1)


def _waterline(relief: Array) -> Array:
    """(h,): 1 on the rows where a scene meets its reflection, since a cut along them would part the two."""
    height = len(relief)
    detail = relief - ndimage.gaussian_filter1d(relief, 6, axis=1)
    reach, rows = max(height // 5, 2), np.zeros(height, np.float32)
    best, axis = 0.0, 0
    for twice in range(2 * reach, 2 * (height - reach) - 1):  # the axis lies on a row, or between two
        above = detail[twice // 2 - reach : twice // 2 - 1][::-1]
        below = detail[(twice + 1) // 2 + 2 :][: len(above)]
        energy = np.sqrt((above**2).sum() * (below**2).sum())
        if (likeness := float((above[: len(below)] * below).sum() / (energy + 1e-6))) > best:
            best, axis = likeness, twice // 2
    rows[max(axis - reach // 2, 0) : axis + reach // 2 + 1] = best > 0.5
    return rows


def _saliency(look: Array) -> Array:
    """From how far a cell must reach to find a sixteenth of the picture, beside how far most cells must."""
    points, others = look.reshape(-1, look.shape[2]), some_of(look, 400)
    rank = len(others) // 16
    chunks = np.array_split(points, len(points) // 8192 + 1)
    reach = np.concatenate([np.partition(squared_distances(chunk, others), rank, 1)[:, rank] for chunk in chunks])
    reach = np.sqrt(reach).reshape(look.shape[:2])
    return ndimage.grey_closing(((reach / (np.median(reach) + 0.03) - 1.3) / 2.5).clip(0, 1), 3).astype(np.float32)
