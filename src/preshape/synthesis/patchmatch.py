"""PatchMatch (Barnes et al. 2009) and voting (Wexler et al. 2007): the two steps of patch synthesis.

A field is (H, W, 2): for each place of the target, the source position whose patch is like the patch there.
"""

from typing import NamedTuple

import numpy as np

from preshape.synthesis.kernel import Array, kernel

RADIUS = 3
CHANNELS = 4
SIDE = 2 * RADIUS + 1
BARRED = 1e9
USE_BIN = 1  # uses are counted in blocks of 2**USE_BIN positions a side


class Patches(NamedTuple):
    """One side of a match, in float32."""

    values: Array  # (h, w, CHANNELS) with a margin of RADIUS all round, flattened
    guide: Array  # (h, w, G): smooth, so it is compared at a patch's centre alone
    weights: Array  # (h, w). On the source, the cost of each position; on the target, the guide's weight

    @classmethod
    def of(cls, values: Array, guide: Array, weights: Array) -> Patches:
        padded = np.pad(values, ((RADIUS, RADIUS), (RADIUS, RADIUS), (0, 0)), "edge")
        return cls(*(np.ascontiguousarray(each, np.float32) for each in (padded.ravel(), guide, weights)))


class Costs(NamedTuple):
    """What a match pays beside its patch's mean squared difference."""

    rows: float  # for each pixel between a place and its source, down
    columns: float  # and across
    use: float  # for each other place that uses the same block of the source
    jump: float  # the share by which a match must beat one that continues a neighbour's


@kernel
def search(
    target: Patches, source: Patches, costs: Costs, points: Array, step: int, radius: int, seed: int, active: Array,
    uses: Array, field: Array, errors: Array,
) -> None:  # fmt: skip
    """One pass over the `points`, which lie `step` apart. Each tries its neighbours' matches, then random ones.

    Only rows that the points span are read from `field`, so bands of rows can be searched side by side.
    """
    (height, width), (rows, columns) = source.weights.shape, active.shape
    mine, theirs, own_guide, their_guide = target.values, source.values, target.guide, source.guide
    trust, prices = target.weights, source.weights
    top, bottom = min(points[0, 0], points[-1, 0]), max(points[0, 0], points[-1, 0])
    state = np.uint64(seed)
    for k in range(len(points)):
        y, x = points[k, 0], points[k, 1]
        best_row, best_column, best, reach = np.int64(field[y, x, 0]), np.int64(field[y, x, 1]), np.inf, radius
        uses[best_row >> USE_BIN, best_column >> USE_BIN] -= 1
        for turn in range(64):
            row, column, factor = best_row, best_column, 1.0
            if 0 < turn < 5:
                down, right = step * ((turn == 1) - (turn == 3)), step * ((turn == 2) - (turn == 4))
                if not (top <= y + down <= bottom and 0 <= x + right < columns and active[y + down, x + right]):
                    continue
                row, column = field[y + down, x + right, 0] - down, field[y + down, x + right, 1] - right
            elif turn:
                if not reach:
                    break
                state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
                bits = np.int64(state >> np.uint64(24))
                row += ((bits & 0xFFFFF) * (2 * reach + 1) >> 20) - reach
                column += ((bits >> 20) * (2 * reach + 1) >> 20) - reach
                reach, factor = reach // 3, 1 + costs.jump
            if not (0 <= row < height and 0 <= column < width) or (turn and row == best_row and column == best_column):
                continue
            cost = np.float32(0)
            for c in range(own_guide.shape[2]):
                cost += (own_guide[y, x, c] - their_guide[row, column, c]) ** 2
            away = np.sqrt((costs.rows * (row - y)) ** 2 + (costs.columns * (column - x)) ** 2)
            price = (
                trust[y, x] * cost + prices[row, column] + away + costs.use * uses[row >> USE_BIN, column >> USE_BIN]
            )
            error, most = np.float32(0), (best / factor - price) * SIDE**2
            for i in range(SIDE):
                if error > most:
                    break
                a = np.uint64(((y + i) * (columns + SIDE - 1) + x) * CHANNELS)
                b = np.uint64(((row + i) * (width + SIDE - 1) + column) * CHANNELS)
                for j in range(SIDE * CHANNELS):
                    difference = mine[a + np.uint64(j)] - theirs[b + np.uint64(j)]
                    error += difference * difference
            if error < most or not turn:
                best_row, best_column, best, errors[y, x] = row, column, price + error / SIDE**2, error
        uses[best_row >> USE_BIN, best_column >> USE_BIN] += 1
        for i in range(min(step, rows - y)):
            for j in range(min(step, columns - x)):
                field[y + i, x + j, 0] = min(best_row + i, height - 1)
                field[y + i, x + j, 1] = min(best_column + j, width - 1)


@kernel
def vote(
    source: Patches, known: Array, points: Array, weights: Array, field: Array, sums: Array, totals: Array
) -> None:
    """Add each point's weighted patch to the flat `sums`, and its weight to `totals`. Both are laid out as the target's
    values. `known` is laid out as the source's, and says how far each value counts."""
    width, columns, values = source.weights.shape[1], field.shape[1], source.values
    for k in range(len(points)):
        y, x, weight = points[k, 0], points[k, 1], weights[k]
        for i in range(SIDE):
            a = np.uint64(((y + i) * (columns + SIDE - 1) + x) * CHANNELS)
            b = np.uint64(((field[y, x, 0] + i) * (width + SIDE - 1) + field[y, x, 1]) * CHANNELS)
            for j in range(SIDE * CHANNELS):
                share = weight * known[b + np.uint64(j)]
                sums[a + np.uint64(j)] += share * values[b + np.uint64(j)]
                totals[a + np.uint64(j)] += share
