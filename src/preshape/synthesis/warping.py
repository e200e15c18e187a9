"""Read a picture through a smooth flow, at any size."""

import numpy as np

from preshape.io.palette import is_drawing, snapped
from preshape.io.picture import Picture
from preshape.synthesis.kernel import Array, inlined, kernel

PHASES = 64  # positions between two pixels that the filter is tabled for


def _filter(radius: int) -> Array:
    """(PHASES + 1, 2 * radius) weights: Lanczos, which keeps more fine detail than a cubic. Radius 1 copies."""
    distance = np.arange(1 - radius, radius + 1) - np.linspace(0, 1, PHASES + 1)[:, None]
    weights = np.sinc(distance) * np.sinc(distance / radius) if radius > 1 else np.eye(2)[abs(distance).argmin(1)]
    return (weights / weights.sum(1, keepdims=True)).round(12)


LANCZOS, NEAREST = _filter(3), _filter(1)


def warp_picture(picture: Picture, flow: Array, swatches: Array | None = None) -> Picture:
    """`flow` (rows, columns, 2) points right and down, on a grid of nodes that spans the picture, in their spacing.

    Every band moves, and keeps its type and its range. With `swatches`, it gains no other colour.
    """

    def read(values: Array, weights: Array) -> Array:
        result = np.empty_like(values)
        _warp(values, flow, weights, result)
        return result

    def copy(values: Array) -> Array:
        index = np.arange(values.shape[0] * values.shape[1], dtype=np.float64).reshape(*values.shape[:2], 1)
        return values.reshape(-1, values.shape[2])[read(index, NEAREST)[..., 0].astype(np.intp)]

    if is_drawing(swatches):
        return picture.with_pixels(copy(picture.pixels))
    pixels = picture.measured()
    values = pixels.astype(np.result_type(np.float32, pixels.dtype))
    if picture.alpha:  # weighting by opacity keeps the colour of clear pixels out. The floor lets it move with them
        weight = picture.opacity().astype(values.dtype) + 1e-3
        values[..., :-1] *= weight
        values, weight = read(values, LANCZOS), read(weight, LANCZOS)
        values[..., :-1] /= np.where(abs(weight) > 1e-6, weight, 1e-6)
    else:
        values = read(values, LANCZOS)
    pixels = stored(values.clip(pixels.min(0).min(0), pixels.max(0).max(0)), pixels.dtype)
    return picture.with_mixed(snapped(pixels, swatches), copy)


def stored(values: Array, dtype: np.dtype) -> Array:
    return (values if dtype.kind == "f" else np.rint(values)).astype(dtype)


@inlined
def _between(flow: Array, y: float, x: float, axis: int) -> float:
    top, left = min(int(y), flow.shape[0] - 2), min(int(x), flow.shape[1] - 2)
    above = flow[top, left, axis] + (x - left) * (flow[top, left + 1, axis] - flow[top, left, axis])
    below = flow[top + 1, left, axis] + (x - left) * (flow[top + 1, left + 1, axis] - flow[top + 1, left, axis])
    return above + (y - top) * (below - above)


@kernel
def _warp(values: Array, flow: Array, weights: Array, result: Array) -> None:
    height, width, channels = values.shape
    tall, wide, taps = (height - 1) / (flow.shape[0] - 1), (width - 1) / (flow.shape[1] - 1), weights.shape[1]
    for y in range(height):
        for x in range(width):
            row = min(max(y + tall * _between(flow, y / tall, x / wide, 1), 0), height - 1)
            column = min(max(x + wide * _between(flow, y / tall, x / wide, 0), 0), width - 1)
            down, across = int((row - int(row)) * PHASES + 0.5), int((column - int(column)) * PHASES + 0.5)
            top, left = int(row) + 1 - taps // 2, int(column) + 1 - taps // 2
            for c in range(channels):
                total = 0.0
                for i in range(taps):
                    line, at = 0.0, min(max(top + i, 0), height - 1)
                    for j in range(taps):
                        line += weights[across, j] * values[at, min(max(left + j, 0), width - 1), c]
                    total += weights[down, i] * line
                result[y, x, c] = total
