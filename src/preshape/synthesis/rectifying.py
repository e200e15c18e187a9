"""Straighten a regular pattern, and stretch it so that a whole number of its periods fits a tile."""

import itertools
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import fft, ndimage

from preshape.synthesis.kernel import Array
from preshape.synthesis.patterns import Pattern
from preshape.synthesis.pyramid import Shape
from preshape.synthesis.source_map import Wrap
from preshape.synthesis.warping import Warp

MOST_STRAIN = 0.3
SHEAR = 4  # how much more it shows than a stretch
LEANING = 0.14  # the slope of a line that is taken for level
NODES = 97
SLACK = 2  # pixels past the picture's edge that still count as part of it
COMPARED, LEAST_LIKENESS = 512, 0.5  # see `phase_between`


@dataclass(frozen=True, eq=False)
class Lattice:
    """The shifts that leave a straightened pattern as it is. Rows may also shift along themselves."""

    frequencies: Array  # (1 or 2, 2): periods for each pixel down and across

    @cached_property
    def periods(self) -> Array:
        """(1 or 2, 2): the shift that advances each phase by 1."""
        return np.linalg.pinv(self.frequencies).T

    def snapped(self, shifts: Array, level: int = 0) -> Array:
        """The nearest such shifts, in whole pixels of that level."""
        phases = shifts @ self.frequencies.T * (1 << level)
        return np.rint(shifts - (phases - np.rint(phases)) @ self.periods / (1 << level)).astype(np.int64)


def fitted_to_tile(frequencies: Array, shape: Shape, wrap: Wrap) -> Lattice | None:
    """Of the lattices that go on unbroken round the tile, the least distorted. None if the tile is too small."""
    frequencies = _levelled(frequencies)
    counts = (frequencies * shape).round(6)
    options = [
        {np.floor(count), np.ceil(count)} if wraps else {count}
        for count, wraps in zip(counts.ravel(), np.tile(wrap, len(counts)), strict=True)
    ]
    found = []
    for each in itertools.product(*options):
        wanted = np.reshape(each, counts.shape) / shape
        strain = np.linalg.pinv(frequencies) @ (wanted - frequencies)
        if np.abs(strain).max() < MOST_STRAIN:
            found.append((np.square(strain * [[1, SHEAR], [SHEAR, 1]]).sum(), wanted))
    return Lattice(min(found, key=lambda each: each[0])[1]) if found else None


def _levelled(frequencies: Array) -> Array:
    """Lines that are nearly level or upright were meant to be. Left leaning, they would climb from tile to tile."""
    if len(frequencies) == 1:
        return frequencies * (np.abs(frequencies) > LEANING * np.abs(frequencies).max())
    shifts, axes = (
        [[1, 0], [0, 1], [1, 1], [1, -1], [2, 1], [1, 2], [2, -1], [1, -2]] @ Lattice(frequencies).periods,
        np.eye(2),
    )
    for axis in (0, 1):
        along = [shift / shift[axis] for shift in shifts if abs(shift[1 - axis]) < LEANING * abs(shift[axis])]
        axes[axis] = along[0] if along else axes[axis]
    return frequencies @ axes.T


def rectification(pattern: Pattern, lattice: Lattice) -> tuple[Warp, Array] | None:
    """The warp under which the pattern has that lattice, and which of its pixels lie in the picture.

    Rows then start where their phase is whole. None if the pattern is of another kind or scale.
    """
    if len(pattern.frequencies) != len(lattice.frequencies):
        return None
    # Two fits of one lattice may have chosen other bases for it.
    frequencies = np.rint(pattern.frequencies @ lattice.periods.T) @ lattice.frequencies
    inverse, shape = np.linalg.pinv(pattern.frequencies).T, np.array(pattern.shape)
    if np.abs((frequencies - pattern.frequencies).T @ inverse).max() > MOST_STRAIN:
        return None
    shares = np.indices((NODES, NODES)).reshape(2, -1).T / (NODES - 1)
    middle, straight = shape[None] / 2, np.linalg.pinv(frequencies).T
    places = shares * shape
    moved = places + (pattern.phases(places) - pattern.phases(middle) - (places - middle) @ frequencies.T) @ straight
    size = np.rint(np.ptp(moved, axis=0)).astype(int)
    phase = pattern.phases(middle) + (moved.min(0) - middle) @ frequencies.T

    # The warp's nodes span the picture, and the result's rows and columns are spread over it.
    wanted = (shares * (shape - 1) + 0.5) * size / shape
    origins = wanted + moved.min(0)
    for _ in range(12):
        origins += 0.8 * (wanted @ frequencies.T + phase - pattern.phases(origins)) @ inverse
        origins = origins.clip(-shape / 4, 1.25 * shape)
    flow = (origins - 0.5 - shares * (shape - 1)).reshape(NODES, NODES, 2)
    warp = Warp(np.linspace(0, shape[0], size[0] + 1), np.linspace(0, shape[1], size[1] + 1), flow)
    beyond = np.maximum(-origins, origins - shape).max(1).reshape(NODES, NODES)
    return warp, ndimage.zoom(beyond.astype(np.float32), size / NODES, order=1) < SLACK


def phase_between(first: Array, second: Array, lattice: Lattice) -> Array | None:
    """A place (y, x) for the corner of the second picture that puts its pattern in step with the first's.

    None if no place does, as when a mirror turns a twill the other way.
    """
    starts = [np.maximum(np.subtract(each.shape[:2], COMPARED) // 2, 0) for each in (first, second)]
    edges = []
    for colours, (top, left) in zip((first, second), starts, strict=True):
        tones = colours[top : top + COMPARED, left : left + COMPARED].mean(2)
        slopes = ndimage.gaussian_filter(np.abs(np.gradient(tones)), 1.5, axes=(1, 2))
        layers = np.array([tones / tones.std().clip(1e-6), *slopes / slopes.std().clip(1e-6)])
        edges.append(layers - layers.mean((1, 2), keepdims=True))
    size = 2 * np.max([each.shape[1:] for each in edges], 0)
    ours, theirs = (fft.rfft2(each, size) for each in edges)
    shifts = np.dstack(np.meshgrid(*(fft.fftfreq(side, 1 / side) for side in size), indexing="ij"))
    # Only what repeats with the lattice counts: the correlation is averaged over all shifts of one phase.
    bins = np.ceil(1 / np.hypot(*lattice.frequencies.T)).astype(int)
    index = np.ravel_multi_index(np.rint(shifts @ lattice.frequencies.T * bins).astype(int).T, bins, "wrap").T.ravel()
    own, shared = (
        np.bincount(index, fft.irfft2((ours * each.conj()).sum(0), size).ravel()) / np.bincount(index).clip(1)
        for each in (ours, theirs)
    )
    if shared.max() / edges[1].size < LEAST_LIKENESS * own.max() / edges[0].size:
        return None
    phase = np.array(np.unravel_index(shared.argmax(), bins)) / bins
    return phase @ lattice.periods + starts[0] - starts[1]
