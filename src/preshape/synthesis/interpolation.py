"""A smooth guess at what a hole holds, which runs edges on through it."""

import numpy as np
from scipy import ndimage

from preshape.synthesis.kernel import Array, kernel
from preshape.synthesis.poisson import membrane
from preshape.synthesis.pyramid import grown

DIRECTIONS = 16
UNLIKE = 0.1  # a difference between a line's two ends, at which it counts half
LEVEL = 5.0  # how much more a level line counts: horizons, shores and floors are level
ONE_ENDED = 0.2  # the weight of a line that leaves the picture
FAINT = 1e-4  # a squared slope that has no direction to speak of


def interpolated(values: Array, known: Array) -> Array:
    """Each unknown pixel of (h, w, C) values, from the known ends of straight lines through it.

    A line counts for more if it is short, if its ends are alike, and if it runs along the edges there.
    """
    values = membrane(values, known)
    down, across = np.gradient(values[..., :3], axis=(0, 1))
    products = [np.einsum("yxc,yxc->yx", a, b) for a, b in ((down, down), (down, across), (across, across))]
    inner = ~grown(~known, 1) + np.float32(1e-3)
    tensor = ndimage.gaussian_filter(np.dstack([*(each * inner for each in products), inner]), (1.5, 1.5, 0))
    result, angles = values.copy(), np.pi * np.arange(DIRECTIONS) / DIRECTIONS
    lines = np.column_stack([np.sin(angles), np.cos(angles), 1 + LEVEL * np.cos(angles) ** 16])
    tensor[..., :3] /= tensor[..., 3:]
    clear = ndimage.distance_transform_cdt(~known)
    _along_lines(values, clear, tensor, lines, np.empty((2, 3), np.int64), result)
    return result


@kernel
def _along_lines(values: Array, clear: Array, tensor: Array, lines: Array, ends: Array, result: Array) -> None:
    """`clear` is the distance to the nearest known pixel, and `tensor` is the structure tensor."""
    height, width, channels = values.shape
    for y in range(height):
        for x in range(width):
            total = 1e-12
            for line in range(len(lines) * (clear[y, x] > 0)):
                down, right = lines[line, 0], lines[line, 1]
                for end in range(2):
                    length, row, column = 0, y, x
                    while clear[row, column]:
                        length += clear[row, column]
                        row = int(y + (1 - 2 * end) * length * down + 65536.5) - 65536
                        column = int(x + (1 - 2 * end) * length * right + 65536.5) - 65536
                        if not (0 <= row < height and 0 <= column < width):
                            length = 0
                            break
                    ends[end, 0], ends[end, 1], ends[end, 2] = row, column, length
                weight = ONE_ENDED
                if ends[0, 2] and ends[1, 2]:
                    unlike = 0.0
                    for c in range(channels):
                        unlike += (values[ends[0, 0], ends[0, 1], c] - values[ends[1, 0], ends[1, 1], c]) ** 2
                    weight = 1 / (1 + unlike / UNLIKE**2)
                for end in range(2):
                    row, column, length = ends[end, 0], ends[end, 1], ends[end, 2]
                    if length:
                        yy, xy, xx = tensor[row, column, 0], tensor[row, column, 1], tensor[row, column, 2]
                        crossing = yy * down * down + 2 * xy * down * right + xx * right * right
                        along = (yy + xx + 2 * FAINT) / (crossing + 0.05 * (yy + xx) + FAINT)
                        share = weight * lines[line, 2] * along * along / length
                        total += share
                        for c in range(channels):
                            result[y, x, c] += share / total * (values[row, column, c] - result[y, x, c])
