"""Which stored values are measurements, and which of them stand for black and for white."""

import numpy as np

_SENSOR_MAXIMA = (255, 1023, 4095, 16383, 65535)
_CUSTOMARY_NODATA = (-999, -9999, -99999, -32767, -32768)
_ABSURD = 1e30  # the lowest float32, and netCDF's fill value, lie past this
_FENCE = 16  # times the span of the middle 96% of values


def missing_values(pixels: np.ndarray, nodata: float | None) -> np.ndarray | None:
    """Of each value, whether it is NaN, infinite or no-data. None if none is.

    An array has no tag, so a customary value such as -9999 also counts, where it lies far below all others.
    """
    if pixels.dtype.kind == "u" and nodata is None:
        return None
    with np.errstate(over="ignore"):
        missing = ~(np.abs(pixels) < _ABSURD) if pixels.dtype.kind == "f" else np.zeros(pixels.shape, bool)
        if nodata is not None:
            missing |= pixels == nodata
        elif (lowest := pixels.min(where=~missing, initial=0)) in _CUSTOMARY_NODATA:
            apart = pixels.min(where=~missing & (pixels != lowest), initial=0) > lowest / 2
            missing |= apart & (pixels == lowest)
    return missing if missing.any() else None


def usual_range(values: np.ndarray, fence: float = _FENCE) -> tuple[float, float]:
    """The lowest and the highest value, but for a few that lie far from the rest, such as a sun in linear light."""
    low, high = float(values.min()), float(values.max())
    first, last = np.percentile(values.flat[:: values.size // 20011 + 1], (2, 98))
    floor, ceiling = first - fence * (last - first), last + fence * (last - first)
    if first == last or (floor <= low and high <= ceiling):
        return low, high
    usual = values[(floor <= values) & (values <= ceiling)]
    return float(usual.min()), float(usual.max())


def value_range(values: np.ndarray) -> tuple[float, float]:
    """Most files do not say how much of their type they use, so it is read from the values."""
    if values.dtype == np.uint8 or not values.size:
        return 0, 255
    if values.dtype == np.uint16:
        high = values.max()
        # Multiples of 257 are 8-bit values widened, however dark they are.
        if high > _SENSOR_MAXIMA[-2] or not (values % 257).any():
            return 0, 65535
        return 0, next(maximum for maximum in _SENSOR_MAXIMA if high <= maximum)
    low, high = usual_range(values)
    # A tiny span is a measurement, such as heights in metres, and not a dark picture.
    if low >= 0 and high <= 1 and not 0 < high - low < 0.02:
        return 0, 1
    if low >= 0 and 1 < high <= 255 and (values == np.rint(values)).all():
        return 0, 255
    return (low, high) if low < high else (min(low, 0), max(high, 0))


def to_unit(values: np.ndarray, black: float, white: float) -> np.ndarray:
    """Float32 in 0..1."""
    unit = (values - np.float64(black) if black and values.itemsize > 2 else values).astype(np.float32, order="C")
    if black and values.itemsize <= 2:
        unit -= black
    unit /= white - black
    return unit if values.dtype == np.uint8 else np.clip(unit, 0, 1, out=unit)
