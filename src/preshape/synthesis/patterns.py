"""Find a regular pattern: rows, such as planks, or a lattice, such as a weave.

Autocorrelation proposes the periods. A photograph bends them, so the pattern's phase is then fitted as a polynomial of
the position: the one under which the picture is most nearly periodic (compare Park et al. 2009, on deformed lattices).
"""

import itertools
import math
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
from scipy import fft, ndimage, optimize

from preshape.synthesis.kernel import Array
from preshape.synthesis.pyramid import reduced

SIDE = 160  # cells, about, of the grid on which a pattern is looked for
SHORTEST = 5  # period, in cells
BINS, MOST_SAMPLES = 32, 3000
MOST_DRIFT = 0.6
# The fit spreads out from the middle. Each stage has a share of the picture, and so many terms and harmonics.
STAGES = (0.35, 5, 2), (0.6, 5, 2), (1, 5, 2), (1, 9, 4)
LEAST_ROWS, LEAST_LATTICE = 0.1, 0.1  # of the picture's detail that rows must explain, and that a lattice must add


@dataclass(frozen=True)
class Pattern:
    """Its phases count periods: one phase for rows, and two for a lattice."""

    shape: tuple[int, int]
    coefficients: Array  # (terms, phases): see `_terms`
    share: float  # of the picture's detail that it explains
    joints: Array | None = None  # of rows that are not quite evenly spaced: the phase at which each starts

    @property
    def frequencies(self) -> Array:
        """(phases, 2): periods for each pixel down and across, in the middle of the picture."""
        return self.coefficients[:2].T / max(self.shape)

    def phases(self, places: Array) -> Array:
        """At (n, 2) places in pixels. Rows start at whole numbers."""
        phases = _terms(places, self.shape) @ self.coefficients
        if self.joints is None:
            return phases
        return phases + np.interp(
            phases, self.joints, np.arange(len(self.joints)) + round(self.joints[0]) - self.joints
        )


def pattern_of(colours: Array) -> Pattern | None:
    """The light should be even."""
    shape = colours.shape[0], colours.shape[1]
    level = max(round(math.log2(math.sqrt(math.prod(shape)) / SIDE)), 0)
    detail = _detail(colours, level)
    if min(detail.shape[:2]) < 3 * SHORTEST:
        return None
    places = (np.indices(detail.shape[:2]).reshape(2, -1).T + 0.5) * (1 << level)
    fit = _Fit(shape, _terms(places, shape), detail.reshape(len(places), -1))
    rows = fit.best(each / (1 << level) for each in _rows(detail))
    rows = rows if rows and rows.share > LEAST_ROWS else None
    # Any lattice with those rows explains them, so it must prove itself on what they leave.
    rest = replace(fit, detail=fit.unexplained(rows.coefficients)) if rows else fit
    lattice = fit.best((each / (1 << level) for each in _lattices(detail)), rest)
    if lattice and lattice.share > LEAST_LATTICE:
        return lattice
    return rows and replace(rows, joints=fit.joints(rows))


def _detail(colours: Array, level: int) -> Array:
    """(h, w, 3) with a mean square of 1: tone, and the slopes down and across, in which thin joints still show."""
    finer = max(level - 2, 0)
    tones = reduced(colours, finer).mean(2)
    layers = reduced(np.dstack([tones, *np.abs(np.gradient(tones))]), level - finer)
    layers = layers - ndimage.gaussian_filter(layers, math.sqrt(layers[..., 0].size) / 16, axes=(0, 1))
    powers = np.square(layers).mean((0, 1)) + 1e-7
    return layers / np.sqrt(2 * np.array([powers[0], *[powers[1:].sum()] * 2]))


def _autocorrelation(detail: Array) -> Array:
    """With no shift in the middle, for shifts of up to half of each side."""
    shape = np.array(detail.shape[:2])
    powers = (np.abs(fft.rfft2(each, 2 * shape, (0, 1))) ** 2 for each in (detail, np.ones_like(detail[..., :1])))
    sums, counts = (fft.fftshift(fft.irfft2(each.sum(2))) for each in powers)
    middle = tuple(slice(side - side // 2, side + side // 2 + 1) for side in shape)
    return sums[middle] / counts[middle]


def _rows(detail: Array) -> list[Array]:
    """Frequencies of level rows and of upright ones."""
    found = []
    for axis in (0, 1):
        lines = np.moveaxis(detail, axis, 0)
        # By strips, since rows may lean.
        strips = np.concatenate([each.mean(1) for each in np.array_split(lines, 4, 1)], 1)[:, None] / 2
        likeness = _autocorrelation(strips)[len(lines) // 2 :, 0]
        peaks = np.flatnonzero((likeness == ndimage.maximum_filter1d(likeness, 5)) & (likeness > LEAST_ROWS / 3))
        peaks = peaks[(peaks >= SHORTEST) & (peaks < len(lines) / 2.5)]
        if len(peaks):
            found.append(np.eye(2)[[axis]] / peaks[np.argmax(likeness[peaks] > 0.6 * likeness[peaks].max())])
    return found


def _lattices(detail: Array) -> list[Array]:
    """The frequencies of the lattices whose shortest shifts all match best."""
    likeness = _autocorrelation(detail)
    middle = np.array(likeness.shape) // 2
    # A peak stands above all that lies round it, where rows give a ridge.
    ring = np.pad(np.zeros((5, 5), bool), 1, constant_values=True)
    tops = likeness == ndimage.maximum_filter(likeness, 7)
    peaks = np.argwhere(tops & (likeness > 0.08) & (likeness > 1.03 * ndimage.maximum_filter(likeness, footprint=ring)))
    shifts = [each for each in peaks - middle if tuple(each) > (0, 0) and np.hypot(*each) >= SHORTEST]
    shifts = sorted(shifts, key=lambda each: -likeness[*(middle + each)])[:10]
    scored = []
    for a, b in itertools.combinations(shifts, 2):
        if 2 * abs(a @ b) <= 1.25 * min(a @ a, b @ b):  # no shorter shift spans the same lattice
            area = abs(a[0] * b[1] - a[1] * b[0])
            scored.append((min(likeness[*(middle + a)], likeness[*(middle + b)]) / area**0.15, np.linalg.inv([a, b]).T))
    return [frequencies for _, frequencies in sorted(scored, key=lambda each: -each[0])[:2]]


def _terms(places: Array, shape: tuple[int, int]) -> Array:
    y, x = ((places - np.divide(shape, 2)) / max(shape)).T
    return np.column_stack([y, x, y * y, y * x, x * x, y**3, y * y * x, y * x * x, x**3])


@dataclass(frozen=True)
class _Fit:
    shape: tuple[int, int]
    terms: Array  # (n, terms)
    detail: Array  # (n, channels)

    def best(self, frequencies: Iterable[Array], judge: _Fit | None = None) -> Pattern | None:
        found = [
            Pattern(self.shape, fitted, (judge or self).share(fitted))
            for each in frequencies
            if self._is_gentle(fitted := self._refined(each))
        ]
        return max(found, key=lambda each: each.share, default=None)

    def unexplained(self, coefficients: Array) -> Array:
        """The detail, less its mean at each phase."""
        bins = BINS // coefficients.shape[1]
        index = (self.terms @ coefficients % 1 * bins).astype(int).clip(max=bins - 1) @ [1, bins][
            : coefficients.shape[1]
        ]
        means = np.array([np.bincount(index, each) for each in self.detail.T]) / np.bincount(index).clip(1)
        return self.detail - means.T[index]

    def share(self, coefficients: Array) -> float:
        """Beyond chance: the mean of n unlike repeats explains 1 / n of them, or more once they are fitted."""
        explained = 1 - np.square(self.unexplained(coefficients)).sum() / (np.square(self.detail).sum() + 1e-9)
        repeats = coefficients[:2] * np.array(self.shape)[:, None] / max(self.shape)
        chance = 1.5 / abs(np.linalg.det(repeats)) if coefficients.shape[1] > 1 else 0.3 / np.hypot(*repeats[:, 0])
        return float(explained - chance)

    def _refined(self, frequencies: Array) -> Array:
        coefficients = np.zeros((self.terms.shape[1], len(frequencies)))
        coefficients[:2] = frequencies.T * max(self.shape)
        least = 3 / np.hypot(*coefficients[:2]).min()  # a window holds so many periods
        for window, count, harmonics in STAGES:
            near = np.flatnonzero(2 * np.abs(self.terms[:, :2]).max(1) < max(window, least))
            near = near[:: len(near) // MOST_SAMPLES | 1]
            # Whitened, so that each unknown moves the phases by as much.
            basis, scales = np.linalg.qr(self.terms[near, :count] / math.sqrt(len(near)))
            start = (scales @ coefficients[:count]).ravel()
            reach = [(each - 0.15, each + 0.15) for each in start]
            given = (basis * math.sqrt(len(near))).astype(np.float32), self.detail[near].astype(np.float32), harmonics
            best = optimize.minimize(_misfit, start, given, "L-BFGS-B", True, bounds=reach, options={"maxfun": 10})
            coefficients[:count] = np.linalg.solve(scales, best.x.reshape(count, -1))
        return coefficients

    def _is_gentle(self, coefficients: Array) -> bool:
        """Whether the frequencies are everywhere near those in the middle."""
        places = np.indices((5, 5)).reshape(2, -1).T / 4 * self.shape
        slopes = [(_terms(places + step, self.shape) - _terms(places, self.shape)) @ coefficients for step in np.eye(2)]
        drift = np.array(slopes) * max(self.shape) - coefficients[:2, None]
        return bool((np.hypot(*drift) < MOST_DRIFT * np.hypot(*coefficients[:2])).all())

    def joints(self, rows: Pattern) -> Array:
        """Near where the mean row has its steepest edge, each row's own."""
        phases, bins = self.terms @ rows.coefficients[:, 0], 24
        first = math.floor(phases.min()) - 1
        index = ((phases - first) * bins).astype(int)
        size = (index.max() // bins + 3) * bins
        edges, counts = (
            ndimage.gaussian_filter1d(np.bincount(index, each, size).astype(float), 1)
            for each in (self.detail[:, 1:].sum(1) - self.detail[:, 0], None)
        )
        profile = edges / (counts + 0.2 * counts.max())
        usual = np.arange(size // bins - 2) * bins + bins + profile.reshape(-1, bins).sum(0).argmax()
        steps = np.arange(-bins // 3, bins // 3 + 1)
        strengths = profile[usual[:, None] + steps] - profile.max() * np.abs(steps) / bins
        moves = steps[strengths.argmax(1)]
        return first + (usual + moves * (np.abs(moves) > 1) + 0.5) / bins


def _misfit(unknowns: Array, basis: Array, detail: Array, harmonics: int) -> tuple[float, Array]:
    """Less the detail's power at the pattern's harmonics, and the gradient of that."""
    phases = basis @ unknowns.reshape(basis.shape[1], -1).astype(np.float32)
    orders = np.arange(harmonics + 1), np.arange(-harmonics, harmonics + 1) if phases.shape[1] > 1 else np.zeros(1)
    first, second = (_waves(np.outer(each, order)) for each, order in zip(phases.T[[0, -1]], orders, strict=True))
    weighted = (detail[:, :, None] * first[:, None]).reshape(len(detail), -1)
    # Each harmonic has a twin, which is left out unless the first order is 0.
    twins = np.tile(np.where(orders[0][:, None], 2.0, orders[1] != 0), (detail.shape[1], 1))
    amplitudes = weighted.T @ second / len(detail)
    pulls = (twins * amplitudes.conj()).astype(np.complex64)
    slopes = [
        ((weighted @ (pulls * order).astype(np.complex64)) * second).sum(1).imag
        for order in (np.tile(orders[0], detail.shape[1])[:, None], orders[1])[: phases.shape[1]]
    ]
    gradient = 4 * np.pi / len(detail) * basis.T @ np.column_stack(slopes)
    return -float((pulls * amplitudes).real.sum()), -gradient.ravel().astype(float)


def _waves(turns: Array) -> Array:
    angles = (-2 * np.pi * turns).astype(np.float32)
    return np.cos(angles) + 1j * np.sin(angles)
