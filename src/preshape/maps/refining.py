"""Take a map to twice the resolution: align each piece to the pixel, and cut each seam anew."""

from dataclasses import replace

import numpy as np

from preshape.common.pyramid import enlarged
from preshape.maps.kernel import Array, kernel, leaf
from preshape.maps.paste import FORCED, cut, stamp, window_sources, wrapped
from preshape.maps.sourcemap import Shape, SourceMap, reflect, sample_at

NUDGES = np.array([(0, 0), (0, 1), (0, -1), (1, 0), (-1, 0), (1, 1), (1, -1), (-1, 1), (-1, -1)])
NUDGE_GAIN = 0.93  # a nudge must lower the mismatch to this share, or it is only fitting noise
UNSETTLED = 0.2  # the weight of a neighbour that has yet to be aligned itself
SAMPLES, SCATTER = 600, 5  # with fewer samples, the one place where a horizon crosses a seam can be missed
TILE = 48
BAND = 3  # pixels that a seam may move at each scale
MIRRORED = 0.4  # the price of a pixel from past the source's edge, where symmetry would catch the eye


def doubled(source_map: SourceMap, frozen: Array, source_shape: Shape, frozen_piece: int) -> SourceMap:
    """The same map on a grid of `frozen`'s shape, whose frozen places show `frozen_piece`."""
    labels = enlarged(source_map.labels, frozen.shape, 1)
    labels[frozen] = frozen_piece
    return SourceMap(labels, source_map.pieces * 2, frozen, source_shape, source_map.wrap)


def aligned(source_map: SourceMap, values: Array, pinned: int) -> SourceMap:
    """Move each piece but `pinned` by up to a pixel, where that lines it up better with its neighbours."""
    first, second, step, a, b = source_map.seams
    sides = np.concatenate([source_map.labels[tuple(first.T)], source_map.labels[tuple(second.T)]])
    others = np.roll(sides, len(first))
    # What each side would show one step on, against what the other side does show there.
    own, facing = np.concatenate([a + step, b - step]), np.concatenate([b, a])
    # The seam is about to be cut anew, so look at the band that it may move in.
    scatter = np.random.default_rng(0).integers(-SCATTER, SCATTER + 1, (SAMPLES, 2))
    nudges = np.zeros((len(source_map.pieces), 2), np.int64)
    order = np.argsort(sides, kind="stable")
    outlines = np.split(order, np.flatnonzero(np.diff(sides[order])) + 1) if len(order) else []
    # The first pass spreads from one place, and heeds the pieces that it has passed. Otherwise two groups that are each
    # in line would stay out of line with each other.
    distances = np.hypot(*(source_map.pieces[:, :2] - source_map.pieces[pinned, :2]).T)
    outlines.sort(key=lambda along: distances[sides[along[0]]])
    heed = np.where(np.arange(len(nudges)) == pinned, 1, UNSETTLED)
    for along in outlines * 2:
        piece, along = sides[along[0]], along[np.arange(SAMPLES) * len(along) // SAMPLES]
        if piece == pinned:
            continue
        target = sample_at(values, facing[along] + scatter + nudges[others[along]]).astype(np.float32)
        moved = sample_at(values, (own[along] + scatter + NUDGES[:, None]).reshape(-1, 2))
        errors = ((moved.reshape(len(NUDGES), *target.shape) - target) ** 2).sum(2) @ heed[others[along]]
        nudges[piece] = NUDGES[errors.argmin() if errors.min() < NUDGE_GAIN * errors[0] else 0]
        heed[piece] = 1
    return replace(source_map, pieces=source_map.pieces + np.pad(nudges, ((0, 0), (2, 0))))


def recut(source_map: SourceMap, features: Array, usable: Array, stagger: bool) -> SourceMap:
    """Let the pieces that meet at each seam contest a narrow band around it, tile by tile."""
    labels = source_map.labels.copy()
    start = -TILE // 2 if stagger else 0  # so that the tiles' own edges do not pin a seam at every scale
    places = np.concatenate([source_map.seams.first, source_map.seams.second])
    across = labels.shape[1] // TILE + 2
    tiles = (places - start) // TILE @ (across, 1)
    for code in np.unique(tiles * len(source_map.pieces) + labels[tuple(places.T)]).tolist():
        tile, piece = divmod(code, len(source_map.pieces))
        top, left = (max(start + TILE * k - 1, 0) for k in divmod(tile, across))
        shape = min(TILE + 2, labels.shape[0] - top), min(TILE + 2, labels.shape[1] - left)
        sources = window_sources(labels, source_map.pieces, source_map.period, piece, top, left, *shape)
        free, price = np.zeros(sources.shape[:2], bool), np.zeros(sources.shape[:2])
        _band(sources, source_map.frozen, usable, source_map.period, top, left, free, price)
        stamp(labels, source_map.period, piece, top, left, cut(features, sources, free, price)[0])
    return replace(source_map, labels=labels)


@leaf
def _fault(usable: Array, row: int, column: int) -> float:
    """The price of showing a source position."""
    height, width = usable.shape
    if not usable[reflect(row, height), reflect(column, width)]:
        return FORCED
    return 0.0 if 0 <= row < height and 0 <= column < width else MIRRORED


@kernel
def _band(
    sources: Array, frozen: Array, usable: Array, period: Shape, top: int, left: int, free: Array, price: Array
) -> None:
    """Mark the places near the piece that it may take, and what each would pay for it."""
    height, width = free.shape
    held = np.empty((height, width), np.bool_)
    for i in range(height):
        for j in range(width):
            held[i, j] = sources[i, j, 0] == sources[i, j, 2] and sources[i, j, 1] == sources[i, j, 3]
    for i in range(1, height - 1):
        for j in range(1, width - 1):
            if held[i, j] and not (held[i - 1, j] and held[i + 1, j] and held[i, j - 1] and held[i, j + 1]):
                for y in range(max(i - BAND, 1), min(i + BAND + 1, height - 1)):
                    for x in range(max(j - BAND, 1), min(j + BAND + 1, width - 1)):
                        free[y, x] = not held[y, x]
    for i in range(1, height - 1):
        y = wrapped(top + i - 1, frozen.shape[0], period[0])
        for j in range(1, width - 1):
            if free[i, j]:
                fault = _fault(usable, sources[i, j, 2], sources[i, j, 3])
                free[i, j] = fault < FORCED and not frozen[y, wrapped(left + j - 1, frozen.shape[1], period[1])]
                price[i, j] = fault - _fault(usable, sources[i, j, 0], sources[i, j, 1])
