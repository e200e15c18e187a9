"""The lattice of a regular pattern, such as bricks or a grid.

Between its lines a pattern is blank, so a cut there costs nothing however far out of step the two sides are. Giving
each cell its phase makes that cut as dear as one across a line.
"""

import numpy as np
from numpy import fft
from scipy import ndimage

from preshape.synthesis.kernel import Array

MOST_FREQUENCIES = 3
FEWEST_REPEATS = 3.5
LEAST_SHARE = 0.02  # of the picture's contrast, in one frequency
PROMINENCE = 8  # over slightly lower and higher frequencies. A horizon has power at all of them, and is no lattice


def phases(lightness: Array) -> Array:
    """(h, w, 2 * frequencies): the cosine and sine of each, fading where the picture does not keep it."""
    lightness = lightness - lightness.mean()
    places, found = np.indices(lightness.shape), [np.zeros((*lightness.shape, 0))]
    for frequency in frequencies(lightness):
        carrier = np.exp(2j * np.pi * np.tensordot(frequency, places, 1))
        envelope = ndimage.gaussian_filter(lightness / carrier, 1 / np.hypot(*frequency), mode="constant")
        wave = carrier * envelope / np.maximum(abs(envelope), 0.5 * np.percentile(abs(envelope), 80))
        found.append(np.stack([wave.real, wave.imag], -1))
    return np.concatenate(found, -1)


def frequencies(lightness: Array) -> list[Array]:
    """The frequencies, in cycles a cell down and across, that stand out of the spectrum. The slowest come first."""
    size = np.array(lightness.shape)
    taper = np.outer(*(np.sin(np.pi * (np.arange(side) + 0.5) / side) for side in size))
    power = fft.fftshift(
        abs(fft.fft2(taper * (lightness - np.average(lightness, weights=taper)), 2 * size, (0, 1))) ** 2
    )
    share = 18 * ndimage.uniform_filter(power, 3) / (power.sum() + 1e-12)  # a peak and its twin, each 3x3
    found = []
    for peak in np.argwhere((power == ndimage.maximum_filter(power, 5)) & (share > LEAST_SHARE)) - size:
        repeats = np.hypot(*peak) / 2
        if repeats >= FEWEST_REPEATS and tuple(peak) > (0, 0):
            beside = size[:, None] + peak[:, None] * (1 + np.array([-2, 2]) / repeats)
            if share[tuple(size + peak)] > PROMINENCE * ndimage.map_coordinates(share, beside, order=1).mean():
                found.append(peak / (2 * size))
    return sorted(found, key=lambda frequency: np.hypot(*frequency))[:MOST_FREQUENCIES]
