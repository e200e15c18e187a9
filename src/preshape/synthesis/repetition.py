"""Run a regular pattern on through a hole, by the shifts under which its surroundings repeat (He and Sun 2012)."""

import numpy as np
from scipy import fft, ndimage
from scipy.spatial import KDTree

from preshape.synthesis.kernel import Array
from preshape.synthesis.pyramid import grown

RING = 6  # pixels round the hole that must repeat
FAINT, CROSSED = 0.04, 0.12  # so much of its rim must have a slope of more than that
MISMATCH = 1.1  # of their variance: the most for a shift that repeats them
STRANGE = 0.12  # a distance in colour
SHIFTS = 6


def repeated(values: Array, known: Array, usable: Array) -> tuple[Array, Array] | None:
    """The (h, w, C) values with the pattern in the hole, and where they are now known. None if there is no pattern."""
    colours, ring = values[..., :3], grown(~known, RING) & known
    # A pattern that does not run into the hole is a row of things, and one of them is being removed.
    rim = grown(~known, 2) & ~grown(~known, 1)
    if not rim.any() or np.mean(np.hypot(*np.gradient(colours.mean(2)))[rim] > FAINT) < CROSSED:
        return None
    contrast = np.mean((colours - ndimage.gaussian_filter(colours, (3, 3, 0)))[ring] ** 2) * 3
    size = [fft.next_fast_len(side * 3 // 2, real=True) for side in known.shape]
    planes = np.dstack([np.ones(known.shape), (colours**2).sum(2), colours]).transpose(2, 0, 1).astype(np.float32)
    here, there = fft.rfft2(planes * ring, size).conj(), fft.rfft2(planes * usable, size)
    squares = here[1] * there[0] + here[0] * there[1] - 2 * (here[2:] * there[2:]).sum(0)
    counts, sums, covered = fft.irfft2(
        np.stack([here[0] * there[0], squares, fft.rfft2(~known, size).conj() * there[0]]), size
    )
    errors = np.where((counts > 0.4 * ring.sum()) & (covered > 0.3 * np.sum(~known)), sums / counts.clip(1), np.inf)
    best = np.argwhere((errors == ndimage.minimum_filter(errors, 5, mode="wrap")) & (errors < MISMATCH * contrast))
    shifts = (best[errors[*best.T].argsort()[:SHIFTS]] + np.floor_divide(size, 2)) % size - np.floor_divide(size, 2)
    values, known, seen = values.copy(), known.copy(), KDTree(colours[ring][:: ring.sum() // 2000 + 1])
    whole, usable = np.sum(~known), usable.copy()
    for shift in shifts.repeat(3, 0):  # a shift that is shorter than the hole goes on from what it has filled
        places = np.argwhere(~known)
        places = places[((places + shift >= 0) & (places + shift < known.shape)).all(1)]
        places = places[usable[*(places + shift).T]]
        found = values[*(places + shift).T]
        # A shift that brings colours which are not round the hole has come upon some other thing.
        if len(found) and np.mean(seen.query(found[:: len(found) // 500 + 1, :3])[0] > STRANGE) < 0.02:
            values[*places.T], known[*places.T], usable[*places.T] = found, True, True
    return (values, known) if np.sum(~known) < whole / 5 else None
