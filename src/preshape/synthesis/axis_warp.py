"""A warp that moves whole rows and whole columns, so that level and upright lines stay straight."""

from dataclasses import dataclass

import numpy as np

from preshape.synthesis.kernel import Array, kernel

RADIUS = 3  # of the Lanczos filter


@dataclass(frozen=True, eq=False)
class AxisWarp:
    """For each row and each column of the result, and one more: where in the input it starts, in pixels."""

    rows: Array
    columns: Array

    def fetch(self, values: Array) -> Array:
        """No value is changed or mixed."""
        for axis, edges in enumerate((self.rows, self.columns)):
            values = values.take(((edges[:-1] + edges[1:]) / 2).astype(np.intp), axis, mode="clip")
        return values

    def resample(self, values: Array, alpha: bool = False) -> Array:
        """Continuous (h, w, C) values, which keep their type and range."""
        if alpha:  # weighting by opacity keeps the colour of clear pixels out. The floor lets it move with them
            weight = values[..., -1:] / np.float32(max(values[..., -1].max(), 1e-9)) + np.float32(1e-3)
            colours = self.resample(values[..., :-1] * weight) / self.resample(weight)
            colours = colours.clip(values[..., :-1].min(), values[..., :-1].max())
            colours = (colours if values.dtype.kind == "f" else np.rint(colours)).astype(values.dtype)
            return np.dstack([colours, self.resample(np.ascontiguousarray(values[..., -1:]))])
        height, width, bands = values.shape
        result = np.empty((len(self.rows) - 1, len(self.columns) - 1, bands), values.dtype)
        line = np.empty(width * bands, np.result_type(np.float32, values.dtype))
        limits = np.array([values.min(0).min(0), values.max(0).max(0)], line.dtype)
        taps = *_taps(self.rows, height, line.dtype), *_taps(self.columns, width, line.dtype)
        _resample(values.reshape(height, -1), *taps, limits, values.dtype.kind != "f", line, result)
        return result


def _taps(edges: Array, size: int, dtype: np.dtype) -> tuple[Array, Array]:
    """(n, k) positions and weights. Where the input is squeezed the filter widens, so that nothing aliases."""
    centres, widths = (edges[:-1] + edges[1:])[:, None] / 2 - 0.5, np.diff(edges).clip(1, 8)[:, None]
    reach = int(np.ceil(RADIUS * widths.max()))
    positions = np.floor(centres).astype(np.int64) + np.arange(1 - reach, reach + 1)
    distance = (positions - centres) / widths
    weights = (np.sinc(distance) * np.sinc(distance / RADIUS) * (abs(distance) < RADIUS)).round(9)
    return positions.clip(0, size - 1).astype(np.uint32), (weights / weights.sum(1, keepdims=True)).astype(dtype)


@kernel
def _resample(
    values: Array, rows: Array, down: Array, columns: Array, across: Array, limits: Array, whole: bool, line: Array,
    result: Array,
) -> None:  # fmt: skip
    bands = result.shape[2]
    for y in range(len(rows)):
        for n in range(len(line)):
            line[n] = 0
        for k in range(rows.shape[1]):
            weight, row = down[y, k], rows[y, k]
            for n in range(len(line) * (weight != 0)):
                line[n] += weight * values[row, n]
        for x in range(len(columns)):
            for c in range(bands):
                total = across[x, 0] * line[np.uint32(columns[x, 0] * bands + c)]
                for k in range(1, columns.shape[1]):
                    total += across[x, k] * line[np.uint32(columns[x, k] * bands + c)]
                total = min(max(total, limits[0, c]), limits[1, c])
                result[y, x, c] = np.rint(total) if whole else total
