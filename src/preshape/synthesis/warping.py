"""Read a picture through a smooth warp, with a Lanczos filter."""

from dataclasses import dataclass, field

import numpy as np

from preshape.io.palette import is_drawing
from preshape.io.picture import Picture
from preshape.parallel import in_bands
from preshape.synthesis.kernel import Array, inlined, kernel
from preshape.synthesis.snapping import snapped

RADIUS, PHASES = 3, 8192
_DISTANCES = np.arange((RADIUS + 1) * PHASES) / PHASES
LANCZOS = (np.sinc(_DISTANCES) * np.sinc(_DISTANCES / RADIUS) * (_DISTANCES < RADIUS)).round(12).astype(np.float32)


@dataclass(frozen=True, eq=False)
class Warp:
    """`rows` and `columns` say where in the input each row and column of the result starts, and where the last ends.

    Those alone leave level and upright lines straight. `flow` (n, m, 2) then moves each position down and right, in
    pixels. It lies on a grid of nodes that spans the input.
    """

    rows: Array
    columns: Array
    flow: Array = field(default_factory=lambda: np.zeros((2, 2, 2)))

    @classmethod
    def of_flow(cls, flow: Array, shape: tuple[int, int]) -> Warp:
        """`flow` (rows, columns, 2) points right and down, on a grid of nodes that spans `shape`, in their spacing."""
        rows, columns = (np.arange(side + 1.0) for side in shape)
        return cls(rows, columns, flow[..., ::-1] * np.subtract(shape, 1) / np.subtract(flow.shape[:2], 1))

    def fetch(self, values: Array) -> Array:
        """No value is changed or mixed."""
        index = np.empty((len(self.rows) - 1, len(self.columns) - 1), np.int32)
        _nearest(self.rows, self.columns, self.flow, len(values), values.shape[1], index)
        return values.reshape(-1, *values.shape[2:]).take(index, 0)

    def resample(self, values: Array, alpha: bool = False) -> Array:
        """Continuous (h, w, C) values, which keep their type and range."""
        if alpha:  # weighting by opacity keeps the colour of clear pixels out. The floor lets it move with them
            weight = values[..., -1:] / np.float64(max(values[..., -1].max(), 1e-9)) + 1e-3
            colours, weight = self.resample(values[..., :-1] * weight), self.resample(weight)
            colours = stored((colours / weight).clip(values[..., :-1].min(), values[..., :-1].max()), values.dtype)
            return np.dstack([colours, self.resample(np.ascontiguousarray(values[..., -1:]))])
        result = np.empty((len(self.rows) - 1, len(self.columns) - 1, values.shape[2]), values.dtype)
        exact, flat = np.result_type(np.float32, values.dtype), values.reshape(len(values), -1)
        rest = (
            self.columns,
            self.flow,
            np.array([values.min(0).min(0), values.max(0).max(0)], exact),
            values.dtype.kind != "f",
        )

        def band(top: int, bottom: int) -> None:
            _resample(flat, self.rows[top : bottom + 1], *rest, np.empty(flat.shape[1], exact), result[top:bottom])

        in_bands(band, len(result), result.shape[1])
        return result


def warp_picture(picture: Picture, flow: Array, swatches: Array | None = None) -> Picture:
    """Every band moves, and keeps its type and its range. With `swatches`, it gains no other colour."""
    warp = Warp.of_flow(flow, picture.size[::-1])
    if is_drawing(swatches):
        return picture.with_pixels(warp.fetch(picture.pixels))
    return picture.with_mixed(snapped(warp.resample(picture.measured(), picture.alpha), swatches), warp.fetch)


def stored(values: Array, dtype: np.dtype) -> Array:
    return (values if dtype.kind == "f" else np.rint(values)).astype(dtype)


@inlined
def _position(flow: Array, y: float, x: float, height: int, width: int) -> tuple[float, float]:
    """Where (y, x) is moved to. Past the input's edges, that is mirrored."""
    i, j = max(y, 0) * (flow.shape[0] - 1) / (height - 1), max(x, 0) * (flow.shape[1] - 1) / (width - 1)
    top, left = min(int(i), flow.shape[0] - 2), min(int(j), flow.shape[1] - 2)
    for corner in range(4):
        share = (i - top if corner & 2 else 1 + top - i) * (j - left if corner & 1 else 1 + left - j)
        y += share * flow[top + (corner >> 1), left + (corner & 1), 0]
        x += share * flow[top + (corner >> 1), left + (corner & 1), 1]
    y, x = max(y, -1 - y), max(x, -1 - x)
    return max(min(y, 2 * height - 1 - y), -0.5), max(min(x, 2 * width - 1 - x), -0.5)


@kernel
def _nearest(rows: Array, columns: Array, flow: Array, height: int, width: int, index: Array) -> None:
    for i in range(index.shape[0]):
        for j in range(index.shape[1]):
            y, x = _position(
                flow, (rows[i] + rows[i + 1] - 1) / 2, (columns[j] + columns[j + 1] - 1) / 2, height, width
            )
            index[i, j] = min(int(y + 0.5), height - 1) * width + min(int(x + 0.5), width - 1)


@kernel
def _resample(
    values: Array, rows: Array, columns: Array, flow: Array, limits: Array, whole: bool, line: Array, result: Array
) -> None:
    """Where the input is squeezed the filter widens, so that nothing aliases."""
    bands = result.shape[2]
    height, width = len(values), values.shape[1] // bands
    for i in range(result.shape[0]):
        tall, summed, summed_from, summed_to = max(rows[i + 1] - rows[i], 1), 0.0, 0, 0
        for j in range(result.shape[1]):
            y, x = _position(
                flow, (rows[i] + rows[i + 1] - 1) / 2, (columns[j] + columns[j + 1] - 1) / 2, height, width
            )
            wide = max(columns[j + 1] - columns[j], 1)
            if tall == wide == 1 and abs(y - np.rint(y)) + abs(x - np.rint(x)) < 1e-6:
                for c in range(bands):
                    result[i, j, c] = values[int(y + 0.5), int(x + 0.5) * bands + c]
                continue
            left, right = max(int(x - RADIUS * wide + 1), 0), min(int(x + RADIUS * wide) + 1, width)
            # Columns are summed down first. Those sums serve on along the row, while it stays within 1/16 of a pixel.
            if abs(y - summed) > 0.0625 or not summed_from <= left < summed_to:
                summed, summed_from, summed_to = y, left, left
            if right > summed_to:
                start, summed_to = np.uint64(summed_to * bands), min(right + 8, width)
                count, total = summed_to * bands - np.int64(start), 0.0
                for n in range(count):
                    line[start + np.uint64(n)] = 0
                for row in range(max(int(summed - RADIUS * tall + 1), 0), min(int(summed + RADIUS * tall) + 1, height)):
                    weight = LANCZOS[int(abs(row - summed) * PHASES / tall + 0.5)]
                    total += weight
                    for n in range(count):
                        line[start + np.uint64(n)] += weight * values[np.uint64(row), start + np.uint64(n)]
                for n in range(count):
                    line[start + np.uint64(n)] *= 1 / total
            for c in range(bands):
                value = total = 0.0
                for column in range(left, right):
                    weight = LANCZOS[np.uint32(abs(column - x) * (PHASES / wide) + 0.5)]
                    value, total = value + weight * line[np.uint32(column * bands + c)], total + weight
                value = min(max(value / total, limits[0, c]), limits[1, c])
                result[i, j, c] = np.rint(value) if whole else value
