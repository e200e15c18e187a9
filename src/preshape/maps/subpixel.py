"""Read values between the source's pixels, where a map is bent."""

import numpy as np

from preshape.maps.kernel import Array, kernel, leaf
from preshape.maps.sourcemap import FRACTIONS, Shape, SourceMap, locate, nearest, reflect


def resample(source_map: SourceMap, values: Array) -> Array:
    """As `SourceMap.fetch`, for continuous (h, w, C) values."""
    result = np.empty((*source_map.shape, values.shape[2]), values.dtype)
    rounding = 0.0 if values.dtype.kind == "f" else 0.5
    _resample(values, source_map.labels, source_map.pieces, source_map.period, source_map.bends(), rounding, result)
    return result


def sample_between(values: Array, positions: Array) -> Array:
    """(n, C) in float32, at (n, 2) positions that need not be whole."""
    result = np.empty((len(positions), values.shape[2]), np.float32)
    _sample(values, np.rint(positions * FRACTIONS).astype(np.int64), result)
    return result


@leaf
def _slope(before: float, value: float, after: float) -> float:
    """Van Leer's limited slope. It is zero at a peak, so grain is moved without being blurred, and nothing rings."""
    agreement = (value - before) * (after - value)
    return 2 * agreement / (after - before) if agreement > 0 else 0.0


@leaf
def _read(values: Array, row: int, column: int, down: int, right: int, rounding: float, into: Array) -> None:
    """`down` and `right` of a position, in FRACTIONS of a pixel."""
    height, width = values.shape[:2]
    row, column = row + nearest(down), column + nearest(right)
    y, x = reflect(row, height), reflect(column, width)
    if not (down or right):
        for c in range(len(into)):
            into[c] = values[y, x, c]
        return
    dy, dx = down / FRACTIONS - nearest(down), right / FRACTIONS - nearest(right)
    y0, y1 = reflect(row - 1, height), reflect(row + 1, height)
    x0, x1 = reflect(column - 1, width), reflect(column + 1, width)
    for c in range(len(into)):
        value = np.float64(values[y, x, c])
        tall = dy * _slope(np.float64(values[y0, x, c]), value, np.float64(values[y1, x, c]))
        wide = dx * _slope(np.float64(values[y, x0, c]), value, np.float64(values[y, x1, c]))
        # Each alone stays within its neighbours' range. Two that agree could together leave it.
        change = tall + wide if tall * wide <= 0 else np.sign(tall) * max(abs(tall), abs(wide))
        into[c] = value + change + rounding


@kernel
def _resample(
    values: Array, labels: Array, pieces: Array, period: Shape, bend: Array, rounding: float, result: Array
) -> None:
    for y in range(labels.shape[0]):
        for x in range(labels.shape[1]):
            row, column = locate(pieces, period, labels[y, x], y, x)
            _read(values, row, column, bend[y, x, 0], bend[y, x, 1], rounding, result[y, x])


@kernel
def _sample(values: Array, fractions: Array, result: Array) -> None:
    for k in range(len(fractions)):
        _read(values, 0, 0, fractions[k, 0], fractions[k, 1], 0.0, result[k])
