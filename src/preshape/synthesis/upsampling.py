"""Take a map to twice the resolution: align each piece to the pixel, and cut each seam anew."""

from dataclasses import replace

import numpy as np

from preshape.synthesis.expansion import LARGEST_UNARY, NEW, OLD, PLACE, Window, assign, expand, window_places
from preshape.synthesis.kernel import Array, kernel
from preshape.synthesis.pyramid import Shape, enlarged
from preshape.synthesis.seam_cost import SeamFeatures
from preshape.synthesis.source_map import Seams, SourceMap, reflect

NUDGES = np.array([(0, 0), (0, 1), (0, -1), (1, 0), (-1, 0), (1, 1), (1, -1), (-1, 1), (-1, -1)])
NUDGE_GAIN = 0.93  # a nudge must lower the mismatch to this share, or it is only fitting noise
UNSETTLED = 0.2  # the weight of a neighbour that has yet to be aligned itself
# The seam is about to be cut anew, so the band that it may move in is sampled. With fewer samples, the one place
# where a horizon crosses it can be missed.
SCATTER = np.random.default_rng(0).integers(-5, 6, (600, 2))
TILE = 48
BAND = 3  # pixels that a seam may move at each scale
MIRRORED = 0.4  # the cost of a pixel from past the source's edge, where symmetry would catch the eye


def doubled(source_map: SourceMap, parts: Array, source_shape: Shape) -> SourceMap:
    """The same map on a grid of `parts`'s shape. A place where that is not 0 shows piece `parts` - 1."""
    labels, frozen = enlarged(source_map.labels, parts.shape, 1), parts > 0
    labels[frozen] = parts[frozen] - 1
    return SourceMap(labels, source_map.pieces * 2, frozen, source_shape, source_map.wrap)


def aligned(source_map: SourceMap, values: Array, pinned: int) -> SourceMap:
    """Move each piece but the first `pinned` by up to a pixel, where that lines it up better with its neighbours."""
    first, second, step, a, b = source_map.seams
    sides = np.concatenate([source_map.labels[tuple(first.T)], source_map.labels[tuple(second.T)]])
    # What each side would show one step on, what the other side does show there, and that other side's piece.
    facing = np.column_stack([np.concatenate([a + step, b - step]), np.concatenate([b, a]), np.roll(sides, len(first))])
    order = np.argsort(sides, kind="stable")
    pieces, starts = np.unique(sides[order], return_index=True)
    outlines = dict(zip(pieces.tolist(), np.split(facing[order], starts[1:]), strict=False))
    outlines = {piece: outline for piece, outline in outlines.items() if piece >= pinned}
    # The first pass spreads from one place, and heeds the pieces that it has passed. Otherwise two groups that are each
    # in line would stay out of line with each other.
    distances = np.hypot(*(source_map.pieces[:, :2] - source_map.pieces[0, :2]).T)
    nudges, errors = np.zeros((len(distances), 2), np.int64), np.empty(len(NUDGES))
    heed = np.where(np.arange(len(nudges)) < pinned, 1, UNSETTLED)
    for piece in sorted(outlines, key=distances.__getitem__) * 2:
        _mismatches(values, outlines[piece], nudges, heed, errors)
        nudges[piece] = NUDGES[errors.argmin() if errors.min() < NUDGE_GAIN * errors[0] else 0]
        heed[piece] = 1
    return replace(source_map, pieces=source_map.pieces + np.pad(nudges, ((0, 0), (2, 0))))


def recut(source_map: SourceMap, seams: Seams, features: SeamFeatures, usable: Array, stagger: bool) -> SourceMap:
    """Let the pieces that meet at each seam contest a narrow band round it, tile by tile. Changes the labels."""
    labels, pieces = source_map.labels, source_map.pieces
    start = -TILE // 2 if stagger else 0  # so that the tiles' own edges do not pin a seam at every scale
    points = np.concatenate([seams.first, seams.second])
    codes = ((points - start) // TILE @ (labels.shape[1] // TILE + 2, 1)) * len(pieces) + labels[tuple(points.T)]
    order = np.argsort(codes, kind="stable")
    groups, starts = np.unique(codes[order], return_index=True)
    corners = (np.minimum.reduceat(points[order], starts) - BAND).clip(0) if len(starts) else points
    ends = np.minimum(np.maximum.reduceat(points[order], starts) + BAND + 1, labels.shape) if len(starts) else points
    for piece, corner, shape in zip(
        (groups % len(pieces)).tolist(), corners.tolist(), (ends - corners).tolist(), strict=True
    ):
        window = Window(*corner, *shape)
        places, inside = window_places(labels, pieces, source_map.period, piece, window)
        free, unary = np.zeros(len(places), bool), np.empty(len(places))
        _band(places, inside, window.width + 2, source_map.frozen, usable, free, unary)
        assign(labels, places, expand(features, places, window.width, free, unary)[0], piece)
    return replace(source_map)


@kernel
def _mismatches(values: Array, outline: Array, nudges: Array, heed: Array, errors: Array) -> None:
    """Of one piece with its neighbours, at each of NUDGES."""
    height, width, channels = values.shape
    for n in range(len(NUDGES)):
        errors[n] = 0
    for k in range(len(SCATTER)):
        at, down, right = k * len(outline) // len(SCATTER), SCATTER[k, 0], SCATTER[k, 1]
        other = outline[at, 4]
        y = reflect(outline[at, 2] + down + nudges[other, 0], height)
        x = reflect(outline[at, 3] + right + nudges[other, 1], width)
        for n in range(len(NUDGES)):
            row = reflect(outline[at, 0] + down + NUDGES[n, 0], height)
            column = reflect(outline[at, 1] + right + NUDGES[n, 1], width)
            for c in range(channels):
                difference = values[row, column, c] - values[y, x, c]
                errors[n] += heed[other] * difference * difference


@kernel
def _band(places: Array, inside: Array, width: int, frozen: Array, usable: Array, free: Array, unary: Array) -> None:
    """Mark the places near the piece that it may take, and what each would pay for it."""

    def shows_it(k: int) -> bool:
        return (places[k, OLD] == places[k, NEW]) & (places[k, OLD + 1] == places[k, NEW + 1])

    for k in range(len(free)):
        if (
            inside[k]
            and shows_it(k)
            and not (shows_it(k - 1) & shows_it(k + 1) & shows_it(k - width) & shows_it(k + width))
        ):
            i, j = k // width, k % width
            for y in range(max(i - BAND, 0), min(i + BAND + 1, len(free) // width)):
                for x in range(max(j - BAND, 0), min(j + BAND + 1, width)):
                    free[y * width + x] = True
    for k in range(len(free)):
        free[k] = free[k] and inside[k] and not shows_it(k) and not frozen[places[k, PLACE], places[k, PLACE + 1]]
        unary[k] = 0
        for side in range(OLD, (NEW + 1) * free[k], 2):
            row, column = reflect(places[k, side], usable.shape[0]), reflect(places[k, side + 1], usable.shape[1])
            mirrored = (row != places[k, side]) | (column != places[k, side + 1])
            unary[k] += (side - 1) * (MIRRORED * mirrored if usable[row, column] else LARGEST_UNARY)
            free[k] = usable[row, column]  # the new position comes last
