"""From a nearest-neighbour field to pixels, with the patches faded into each other."""

import numpy as np

from preshape.parallel import in_bands
from preshape.synthesis.kernel import Array, kernel
from preshape.synthesis.pyramid import Shape


def blended(
    values: Array, field: Array, level: int, shape: Shape, tones: Array | None = None, usable: Array | None = None,
    alpha: bool = False,
) -> Array:  # fmt: skip
    """The field is `level` halvings coarser than the values and the result. `tones` are added to its patches."""
    values = np.ascontiguousarray(values)
    tones = np.zeros((*field.shape[:2], values.shape[2]), np.float32) if tones is None else tones
    usable = np.ones(values.shape[:2], bool) if usable is None else np.ascontiguousarray(usable)
    limits = np.array([values.min(0).min(0), values.max(0).max(0)], np.float64)
    mixed = np.empty((*shape, values.shape[2]), values.dtype)
    rest = field, tones, level, usable, limits, alpha, values.dtype.kind != "f"
    in_bands(lambda top, bottom: _blend(values, *rest, top, np.empty(values.shape[2]), mixed[top:bottom]), *shape)
    return mixed


@kernel
def _blend(
    values: Array, field: Array, tones: Array, level: int, usable: Array, limits: Array, alpha: bool, whole: bool,
    top: int, sums: Array, result: Array,
) -> None:  # fmt: skip
    """Each pixel is a mean of the nine patches round it, at every second place of the field, by a quadratic B-spline.

    Cuts between the patches would leave steps in every outline that has been turned.
    """
    (height, width, bands), spacing = values.shape, 2 << level
    for y in range(top, top + len(result)):
        for x in range(result.shape[1]):
            near_y, near_x = (y + spacing // 2) // spacing, (x + spacing // 2) // spacing
            v, u, total, seen = y / spacing - near_y, x / spacing - near_x, 0.0, 0.0
            for c in range(bands):
                sums[c] = 0
            for i in range(-1, 2):
                for j in range(-1, 2):
                    a = min(max(2 * (near_y + i), 0), field.shape[0] - 1)
                    b = min(max(2 * (near_x + j), 0), field.shape[1] - 1)
                    row, column = y + ((field[a, b, 0] - a) << level), x + ((field[a, b, 1] - b) << level)
                    row, column = min(max(row, 0), height - 1), min(max(column, 0), width - 1)
                    weight = (0.5 + i * v) ** 2 / 2 if i else 0.75 - v * v
                    weight *= ((0.5 + j * u) ** 2 / 2 if j else 0.75 - u * u) * (1.0 if usable[row, column] else 1e-9)
                    # The colour of a clear pixel is not seen, so it must not spread.
                    shown = weight * (values[row, column, bands - 1] + 1e-6 if alpha else 1.0)
                    total, seen = total + weight, seen + shown
                    for c in range(bands):
                        sums[c] += (shown if c < bands - alpha else weight) * (values[row, column, c] + tones[a, b, c])
            for c in range(bands):
                value = min(max(sums[c] / (seen if c < bands - alpha else total), limits[0, c]), limits[1, c])
                result[y - top, x, c] = np.rint(value) if whole else value
