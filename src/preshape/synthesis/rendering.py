"""Render a source map: read the pixels, and blend the pieces so that no step in tone shows at a seam.

This is Poisson blending (Pérez et al. 2003). The result keeps the source's own gradients inside each piece, and takes
the mean of the two pieces' gradients across a seam. Where a seam cuts an outline, that would smear, so the step is
only made as soft as the picture is round it.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from preshape.io.palette import is_drawing
from preshape.io.picture import Picture
from preshape.io.scaling import usual_range
from preshape.parallel import in_bands
from preshape.synthesis.border import BorderedMap
from preshape.synthesis.holes import Box, bounds
from preshape.synthesis.kernel import Array, inlined, kernel
from preshape.synthesis.poisson import solve_poisson
from preshape.synthesis.pyramid import Shape
from preshape.synthesis.snapping import snapped
from preshape.synthesis.source_map import FRACTIONS, NO_WRAP, SourceMap, locate, nearest, reflect, sample_at

REACH = 0.25  # of the source's long side: how far a correction spreads before the source's own tone returns
LARGEST_STEP = 0.38  # of the values' range. A larger mismatch is an object's edge, and blending it would smear
SLIGHT = 0.3  # of that. A smaller one is always a step in tone
SOFTEST = 0.005  # of the source's long side: the coarsest grid that such an edge is softened on
OUTLIERS = 2  # a value this many times the usual span beyond it, as a lamp's in linear light, is not blended


def rendered(picture: Picture, sample_map: BorderedMap, snap: bool = True) -> Picture:
    """The picture, or a continuous map on it, rearranged. With `snap` it gains no colour that a palette rules out."""
    if is_drawing(picture.swatches):
        return picture.with_pixels(sample_map.fetch(picture.pixels))

    def rearrange(values: Array) -> Array:
        values = render(sample_map.inner, values, sample_map.usable, picture.alpha)
        return sample_map.framing.resample(values, picture.alpha) if sample_map.framing else values

    pixels = sample_map.border.around(picture.measured(), rearrange)
    return picture.with_mixed(snapped(pixels, picture.swatches if snap else None), sample_map.fetch)


def render(source_map: SourceMap, values: Array, usable: Array | None = None, alpha: bool = False) -> Array:
    """Read (h, w, C) values through the map and blend the seams. Nothing is read where `usable` is False."""
    if source_map.is_identity:
        return values
    # Along the rows first: numpy is slow to reduce straight to a few channels.
    limits = np.array([values.min(0).min(0), values.max(0).max(0)], np.float64)
    result = np.empty((*source_map.shape, values.shape[2]), values.dtype)
    if (window := _changed_window(source_map)) is None:
        _render(source_map, values, usable, alpha, limits, result)
    else:
        labels, frozen = (np.ascontiguousarray(each[window]) for each in (source_map.labels, source_map.frozen))
        pieces = source_map.pieces - (window[0].start, window[1].start, 0, 0)
        part, result[:] = np.ascontiguousarray(result[window]), values
        _render(replace(source_map, labels=labels, pieces=pieces, frozen=frozen), values, usable, alpha, limits, part)
        result[window] = part
    return result


def _changed_window(source_map: SourceMap) -> Box | None:
    """Where a map differs from the source, if all else is frozen in place, as in a fill."""
    in_place = source_map.shape == source_map.source_shape and not source_map.pieces[0].any()
    if not in_place or any(source_map.wrap) or source_map.warp is not None or source_map.frozen.all():
        return None
    return bounds(~source_map.frozen | (source_map.labels > 0), 8)


def _render(
    source_map: SourceMap, values: Array, usable: Array | None, alpha: bool, limits: Array, result: Array
) -> None:
    correction = np.zeros((0, 0, 0), np.float32)
    if len(source_map.seams.first):
        steps = _steps(source_map, values, usable)
        # Blending the alpha channel would make clear places faintly visible.
        blended = np.arange(values.shape[2]) < values.shape[2] - alpha
        correction = solve_poisson(source_map, lambda cell: steps(cell) * blended, REACH * max(source_map.source_shape))
    pieces = source_map.labels, source_map.pieces, source_map.period, source_map.warps()
    rest = correction, limits, values.dtype.kind != "f"
    in_bands(lambda top, bottom: _resample(values, *pieces, *rest, top, bottom, result), *source_map.shape)


def sample_between(values: Array, positions: Array) -> Array:
    """(n, C) floats at (n, 2) positions that need not be whole. Each is read as a piece of its own."""
    whole, fractions = np.divmod(np.rint(positions * FRACTIONS).astype(np.int64), FRACTIONS)
    labels = np.arange(len(positions), dtype=np.int32)[None]
    pieces = np.column_stack([np.zeros_like(whole[:, 0]), labels[0], whole])
    nothing = np.zeros((0, 0, 0), np.float32), np.zeros((2, 0))
    result = np.empty((1, len(positions), values.shape[2]), np.result_type(np.float32, values.dtype))
    _resample(
        values, labels, pieces, (NO_WRAP, NO_WRAP), fractions.astype(np.int16)[None], *nothing, False, 0, 1, result
    )
    return result[0]


def _steps(source_map: SourceMap, values: Array, usable: Array | None) -> Callable[[int], Array]:
    """At each seam, how much the correction must rise from the first place to the second, on a grid of each size."""
    coarse = values[:: max(len(values) // 200, 1), :: max(values.shape[1] // 200, 1)].astype(np.float64)
    low, high = np.array([usual_range(band, OUTLIERS) for band in np.moveaxis(coarse, 2, 0)]).T
    limit = _largest_step(coarse.clip(low, high), max(float((high - low).max()), 1e-30))
    step, (a, b) = (seams := source_map.seams).step, source_map.seam_sources()

    def seen_at(*positions: Array) -> Array:
        seen = sample_between(values, np.concatenate(positions)).reshape(len(positions), -1, values.shape[2])
        return seen.clip(low.astype(seen.dtype), high.astype(seen.dtype))

    shown_a, shown_b, hidden_a, hidden_b = seen_at(a, b, a + step, b - step)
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
    # An outline of this size, as steep as the slopes nearby, would be this wide.
    rough = np.flatnonzero(_size(whole - tone) > limit / 200)
    a, b, step, edge = a[rough], b[rough], step[rough], (whole - tone)[rough]
    beside = [
        side + 2 * way for side, inward in ((a, -step), (b, step)) for way in (inward, step[:, ::-1], -step[:, ::-1])
    ]
    slope = _size(np.abs(seen_at(*beside) - np.repeat([shown_a[rough], shown_b[rough]], 3, 0)).max(0)) / 2
    width = np.minimum(_size(whole[rough]) / (3 * slope.clip(1e-3 * limit)), SOFTEST * max(source_map.source_shape))

    outer = (source_map.frozen[*seams.first.T] | source_map.frozen[*seams.second.T])[:, None]
    common: Array | float = 1.0
    if source_map.bleeding < np.inf and outer.any():
        # Round patches, a step far above the usual is a thing that the mask cut. Spread wide, it would stain them.
        sizes = _size(whole)
        common = 1 / (1 + (sizes / max(1.5 * np.median(sizes[outer]), SLIGHT * limit)) ** 8)

    def steps(cell: int) -> Array:
        rises = tone.astype(np.float32)
        rises[rough] += edge * (width / cell - 0.5).clip(0, 1)
        if cell > source_map.bleeding:
            rises *= common
        return rises if 2 * cell <= source_map.blending else rises * outer

    return steps


def _largest_step(coarse: Array, span: float) -> float:
    """Values with no outline anywhere, as a gentle height map has, are blended however large the step."""
    steepest = max(float(np.abs(np.diff(coarse, axis=axis)).max(initial=0)) for axis in (0, 1))
    return span * (LARGEST_STEP if steepest > 0.25 * LARGEST_STEP * span else 3)


def _size(steps: Array) -> Array:
    return np.abs(steps.T, order="C").max(0)[:, None]


@inlined
def _slope(before: float, value: float, after: float) -> float:
    """Van Leer's limited slope. It is zero at a peak, so grain is moved without being blurred, and nothing rings."""
    agreement = (value - before) * (after - value)
    # With no branch, which grain would mispredict every other time.
    return 2 * max(agreement, 0.0) / (after - before + (agreement <= 0) * (1 + abs(after - before) * 2))


@kernel
def _resample(
    values: Array, labels: Array, pieces: Array, period: Shape, warp: Array, correction: Array, limits: Array,
    whole: bool, top: int, bottom: int, result: Array,
) -> None:  # fmt: skip
    height, width, channels = values.shape
    for y in range(top, bottom):
        for x in range(labels.shape[1]):
            row, column = locate(pieces, period, labels[y, x], y, x)
            down, right = warp[y, x, 0], warp[y, x, 1]
            row, column = row + nearest(down), column + nearest(right)
            dy, dx = down / FRACTIONS - nearest(down), right / FRACTIONS - nearest(right)
            i, j = np.uint32(reflect(row, height)), np.uint32(reflect(column, width))
            up, low = np.uint32(reflect(row - 1, height)), np.uint32(reflect(row + 1, height))
            before, after = np.uint32(reflect(column - 1, width)), np.uint32(reflect(column + 1, width))
            for c in range(channels):
                value = 1.0 * values[i, j, c]
                if dy or dx:
                    tall = dy * _slope(1.0 * values[up, j, c], value, 1.0 * values[low, j, c])
                    wide = dx * _slope(1.0 * values[i, before, c], value, 1.0 * values[i, after, c])
                    # Each alone stays within its neighbours' range. Two that agree could together leave it.
                    value += max(tall, wide, 0.0) + min(tall, wide, 0.0)
                if len(correction):
                    value = min(max(value + correction[y, x, c], limits[0, c]), limits[1, c])
                result[y, x, c] = np.rint(value) if whole else value
