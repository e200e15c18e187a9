"""What a seam costs: the matching cost of Kwatra et al. (2003), scaled by how much the texture there hides."""

from typing import NamedTuple

import numpy as np

from preshape.synthesis.kernel import Array, kernel
from preshape.synthesis.source_map import Seams, reflect

MASKING, SOLIDITY, INTERIOR = range(3)
ABSENT = -(1 << 29)  # as a row: there is no such position
BLOCK = 16  # channels that are compared in one instruction
MOST = 500.0  # for one swap. The bound is what lets a price outweigh any seam


class SeamFeatures(NamedTuple):
    """On the source, in float32.

    `cutting` says of each place how much a mismatch there is masked by texture, what it costs to cut there at all, and
    how far it is from being an outline: a seam with an outline on either side reads as one thing before another.
    """

    values: Array  # (h, w, C): what is compared. C is under BLOCK, or a multiple of it
    cutting: Array  # (h >> coarser, w >> coarser, 3)
    coarser: int = 0


@kernel
def swap_costs(features: SeamFeatures, pairs: Array, wanted: Array, costs: Array) -> None:
    """How visible it is to swap one source position for another, for the rows (y, x, y2, x2, ...) that are wanted."""
    values, cutting, coarser = features
    height, width, channels = values.shape
    for k in range(len(wanted)):
        y, x, y2, x2 = pairs[k, 0], pairs[k, 1], pairs[k, 2], pairs[k, 3]
        costs[k] = 0
        if not wanted[k] or y == ABSENT or y2 == ABSENT or (y == y2 and x == x2):
            continue
        a, b, a2, b2 = reflect(y, height), reflect(x, width), reflect(y2, height), reflect(x2, width)
        mirrored = (a != y) | (b != x) | (a2 != y2) | (b2 != x2)
        total = np.float32(0)
        for block in range(channels // BLOCK):
            for c in range(BLOCK):
                difference = values[a, b, block * BLOCK + c] - values[a2, b2, block * BLOCK + c]
                total += difference * difference
        for c in range(channels * (channels < BLOCK)):
            difference = values[a, b, c] - values[a2, b2, c]
            total += difference * difference
        a, b, a2, b2 = a >> coarser, b >> coarser, a2 >> coarser, b2 >> coarser
        # Busy texture hides a cut only if both sides are busy: against a clear sky it hides nothing.
        first, second = cutting[a, b, MASKING], cutting[a2, b2, MASKING]
        ratio = 0.25 * (total * (first + second) / (first * second))
        # Convex at first: a long faint seam is better than a short plain one.
        cost = ratio * (0.15 + ratio) / (1.5 + 0.08 * ratio) + cutting[a, b, SOLIDITY] + cutting[a2, b2, SOLIDITY]
        # A cut along the source's own edge is straight, and so shows more.
        cost += mirrored * (cost + 0.2) + 0.5 * min(cutting[a, b, INTERIOR], cutting[a2, b2, INTERIOR])
        costs[k] = min(cost, MOST)


def seam_costs(features: SeamFeatures, seams: Seams) -> Array:
    """(n,): each side's position against what the other side would show there."""
    _, _, step, first, second = seams
    pairs = np.concatenate([first, second - step, first + step, second], 1, dtype=np.int32).reshape(-1, 4)
    costs = np.empty(len(pairs))
    swap_costs(features, pairs, np.ones(len(pairs), bool), costs)
    return costs[::2] + costs[1::2]
