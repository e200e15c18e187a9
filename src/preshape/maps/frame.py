"""A thin border round a picture, as scans, screenshots and careless crops have.

It is not part of the scene: rearranged with the rest, it would end up as scraps of line. So the layout is made from
what lies inside it, and it is put back round the sample.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from preshape.maps.kernel import Array
from preshape.maps.sourcemap import Shape, SourceMap, Wrap

WIDEST = 0.03  # of the picture's side
FAINTEST, MOST_UNEVEN = 0.025, 0.25  # in colour, from 0 to 1: the step at its edge, and the change along it
SMALLEST_INSIDE = 24

Sides = tuple[tuple[int, int], tuple[int, int]]  # top and bottom, left and right
NO_SIDES: Sides = (0, 0), (0, 0)


class Frame(NamedTuple):
    """Widths in pixels, of the source's frame and of the sample's."""

    source: Sides = NO_SIDES
    sample: Sides = NO_SIDES

    @classmethod
    def fitting(cls, sides: Sides, shape: Shape, wrap: Wrap) -> "Frame":
        """A tile gets no frame, and nor does a sample that it would crowd."""
        inner = cls(sides, sides).inner_shape(shape)
        crowded = any(left < max(size * 3 // 4, SMALLEST_INSIDE) for left, size in zip(inner, shape, strict=True))
        return cls(sides, NO_SIDES if crowded or any(wrap) else sides)

    def inner_shape(self, shape: Shape) -> Shape:
        return shape[0] - sum(self.sample[0]), shape[1] - sum(self.sample[1])

    def around(self, values: Array, rearrange: Callable[[Array], Array]) -> Array:
        """Rearrange what lies inside the frame of `values`, and put the frame round the result, stretched to fit."""
        inner = rearrange(np.ascontiguousarray(inside(values, self.source)))
        if self.sample == NO_SIDES:
            return inner
        rows, columns = (_stretched(*self.sample[k], values.shape[k], inner.shape[k]) for k in range(2))
        result = values.take(rows, 0).take(columns, 1)
        inside(result, self.sample)[:] = inner
        return result


@dataclass(frozen=True, eq=False)
class FramedMap:
    """A map of what lies inside a frame, read as a map of the whole sample."""

    inner: SourceMap
    frame: Frame
    source_shape: Shape

    @property
    def wrap(self) -> Wrap:
        return self.inner.wrap

    def fetch(self, values: Array) -> Array:
        return self.frame.around(values, self.inner.fetch)

    @cached_property
    def index(self) -> Array:
        return self.fetch(np.arange(np.prod(self.source_shape), dtype=np.int32).reshape(self.source_shape))


SampleMap = SourceMap | FramedMap


def inside(values: Array, sides: Sides) -> Array:
    (top, bottom), (left, right) = sides
    return values[top : len(values) - bottom, left : values.shape[1] - right]


def frame_of(colours: Array) -> Sides:
    return _borders(colours), _borders(colours.swapaxes(0, 1))


def _borders(colours: Array) -> tuple[int, int]:
    """At the top and the bottom: the depth of the last step that runs the whole way across."""
    steps = np.abs(np.median(np.diff(colours[:, :: colours.shape[1] // 256 + 1], axis=0), 1)).mean(1)
    widest = int(WIDEST * len(colours))
    if not widest:
        return 0, 0
    # A horizon is one or two such steps. Where there are more, as in a wall of bricks, the outermost is no border.
    least = max(FAINTEST, 1.4 * np.sort(steps[widest:-widest])[-4])
    top, bottom = (int(np.flatnonzero(side[:widest] > least).max(initial=-1)) + 1 for side in (steps, steps[::-1]))
    return top * _is_blank(colours[: max(top, 1)]), bottom * _is_blank(colours[-max(bottom, 1) :])


def _is_blank(strip: Array) -> bool:
    """Where things show through a line, scraps of them would stay behind in it."""
    line = strip.mean(0)
    return bool(np.percentile(np.abs(line - np.median(line, 0)).max(1), 97) < MOST_UNEVEN)


def _stretched(before: int, after: int, size: int, inner: int) -> Array:
    """The source position for each place along one axis."""
    between = before + np.arange(inner) * (size - before - after) // inner
    return np.concatenate([np.arange(before), between, np.arange(size - after, size)])
