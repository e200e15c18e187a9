"""Level the pieces of a collage, so that no step in tone shows at a seam.

The result keeps the source's own gradients inside each piece, and takes the mean of the two pieces' gradients
across a seam (Pérez et al. 2003). Where a seam cuts an outline, that would smear, so the step is only made as soft
as the picture is around it.
"""

from collections.abc import Callable

import numpy as np

from preshape.maps.kernel import Array, kernel
from preshape.maps.sourcemap import SourceMap, sample_at
from preshape.maps.spreading import spread
from preshape.maps.subpixel import resample, sample_between

REACH = 0.25  # of the source's long side: how far a correction spreads before the source's own tone returns
LARGEST_STEP = 0.38  # of the values' range. A larger mismatch is an object's edge, and levelling it would smear
SOFTEST = 0.005  # of the source's long side: the coarsest grid that such an edge is softened on


def render(source_map: SourceMap, values: Array, usable: Array | None = None, alpha: bool = False) -> Array:
    """Fetch (h, w, C) values through the map and level the seams. Nothing is read where `usable` is False."""
    collage = resample(source_map, values)
    if not len(source_map.seams.first):
        return collage
    low, high = _channel_range(values)
    steps = _steps(source_map, values, usable, _largest_step(values, max(float((high - low).max()), 1e-30)))
    # Levelling the alpha channel would make clear places faintly visible.
    levelled = np.arange(values.shape[2]) < values.shape[2] - alpha
    correction = spread(source_map, lambda cell: steps(cell) * levelled, REACH * max(source_map.source_shape))
    _apply(collage, correction, low, high, 0.5 if np.issubdtype(values.dtype, np.integer) else 0.0)
    return collage


def _channel_range(values: Array) -> tuple[Array, Array]:
    # Along the rows first: numpy is slow to reduce straight to a few channels.
    return values.min(0).min(0).astype(np.float32), values.max(0).max(0).astype(np.float32)


def _largest_step(values: Array, span: float) -> float:
    """Values with no outline anywhere, as a gentle height map has, are levelled however large the step."""
    stride = max(values.shape[:2]) // 200 + 1
    coarse = values[::stride, ::stride].astype(np.float32)
    steepest = max(float(np.abs(np.diff(coarse, axis=axis)).max(initial=0)) for axis in (0, 1))
    return span * (LARGEST_STEP if steepest > 0.25 * LARGEST_STEP * span else 3)


def _steps(source_map: SourceMap, values: Array, usable: Array | None, limit: float) -> Callable[[int], Array]:
    """At each seam, how much the correction must rise from the first place to the second, on a grid of each size."""
    step, (a, b) = source_map.seams.step, source_map.seam_sources()
    shown_a, shown_b, hidden_a, hidden_b = (sample_between(values, each) for each in (a, b, a + step, b - step))
    at_first, at_second = shown_a - hidden_b, hidden_a - shown_b
    if usable is not None:
        known_a, known_b = (sample_at(usable, np.rint(each).astype(int))[:, None] for each in (a + step, b - step))
        at_first = np.where(known_b, at_first, np.where(known_a, at_second, shown_a - shown_b))
        at_second = np.where(known_a, at_second, at_first)
    # Where the two readings disagree, one of them lies on an outline, and the smaller is the step in tone.
    smaller = np.where(_size(at_first) < _size(at_second), at_first, at_second)
    mean = (at_first + at_second) / 2
    whole = mean + (smaller - mean) * (_size(at_first - at_second) / (limit / 2)).clip(0, 1) ** 2
    tone = whole / (1 + (_size(whole) / limit) ** 6)
    # An edge of this size, as steep as the slopes nearby, would be this wide.
    along, slope = step[:, ::-1], np.full((len(step), 1), 1e-3 * limit, np.float32)
    for side, shown, inward in ((a, shown_a, -step), (b, shown_b, step)):
        for offset in (inward, along, -along):
            slope = np.maximum(slope, _size(sample_between(values, side + 2 * offset) - shown) / 2)
    width = np.minimum(_size(whole) / (3 * slope), SOFTEST * max(source_map.source_shape))
    return lambda cell: (tone + (whole - tone) * (width / cell - 0.5).clip(0, 1)).astype(np.float32)


def _size(steps: Array) -> Array:
    return np.abs(steps).max(1, keepdims=True)


@kernel
def _apply(collage: Array, correction: Array, low: Array, high: Array, rounding: float) -> None:
    for y in range(collage.shape[0]):
        for x in range(collage.shape[1]):
            for c in range(collage.shape[2]):
                collage[y, x, c] = min(max(collage[y, x, c] + correction[y, x, c], low[c]), high[c]) + rounding
