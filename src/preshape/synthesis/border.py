"""A thin border round a picture, as scans, screenshots and careless crops have.

It is not part of the scene: rearranged with the rest, it would end up as scraps of line. So the layout is made from
what lies inside it, and it is put back round the sample.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from preshape.synthesis.constraints import Constraints
from preshape.synthesis.kernel import Array
from preshape.synthesis.pyramid import Shape
from preshape.synthesis.source_map import SourceMap, Wrap
from preshape.synthesis.warping import Warp

WIDEST = 0.03  # of the picture's side
FAINTEST, MOST_UNEVEN = 0.025, 0.25  # in colour, from 0 to 1: the step at its edge, and the change along it
SMALLEST_INSIDE = 24
HAIRLINE = 3  # pixels

Sides = tuple[tuple[int, int], tuple[int, int]]  # top and bottom, left and right
NO_SIDES: Sides = (0, 0), (0, 0)


class Border(NamedTuple):
    """Widths in pixels, of the source's border and of the sample's."""

    source: Sides = NO_SIDES
    sample: Sides = NO_SIDES

    def around(self, values: Array, rearrange: Callable[[Array], Array]) -> Array:
        """Rearrange what lies inside the border of `values`, and put the border round the result, stretched to fit."""
        inner = rearrange(np.ascontiguousarray(inside(values, self.source)))
        if self.sample == NO_SIDES:
            return inner
        rows, columns = (_stretched(*self.sample[k], values.shape[k], inner.shape[k]) for k in range(2))
        result = values.take(rows, 0).take(columns, 1)
        inside(result, self.sample)[:] = inner
        return result


@dataclass(frozen=True, eq=False)
class BorderedMap:
    """Where each pixel of a sample came from: a source map, then a change of framing, and the border round both."""

    inner: SourceMap
    border: Border
    source_shape: Shape
    usable: Array | None = None  # inside the border, the source's pixels that may be read
    framing: Warp | None = None
    origin: Shape | None = None  # where the source's corner lies, if the sample shows it in one piece
    atlas: Array | None = None  # if `inner` reads an atlas: the source position of each place in that

    @property
    def wrap(self) -> Wrap:
        return self.inner.wrap

    @property
    def index(self) -> Array:
        """(H, W): the source position of each place, as row * width + column."""
        return self.fetch(np.arange(np.prod(self.source_shape), dtype=np.int32).reshape(self.source_shape))

    @property
    def labels(self) -> Array:
        """(H, W): the piece at each place. The border is one more."""
        return np.pad(self._framed(self.inner.labels), self.border.sample, constant_values=len(self.inner.pieces))

    def fetch(self, values: Array) -> Array:
        """Rearrange (h, w, ...) values that lie on the source. No value is changed or mixed."""
        if self.atlas is not None:
            values = values.reshape(-1, *values.shape[2:]).take(self.atlas, 0)
        return self.border.around(values, lambda inner: self._framed(self.inner.fetch(inner)))

    def _framed(self, values: Array) -> Array:
        return self.framing.fetch(values) if self.framing else values


def split_off(sides: Sides, constraints: Constraints, source: Shape) -> tuple[Border, Constraints]:
    """The border that a sample gets, and the constraints on what lies inside it."""
    held, avoid = constraints.held, constraints.avoid
    if constraints.outpaints:
        return _outpainted(sides, constraints, source)
    # A mask that is drawn over a side means that side as well, which then counts as content.
    if avoid is not None:
        sides = _untouched(sides[0], avoid), _untouched(sides[1], avoid.T)
    if sides == NO_SIDES:
        return Border(), constraints
    inner = constraints.shape[0] - sum(sides[0]), constraints.shape[1] - sum(sides[1])
    # A tile gets no border, and nor does a sample that it would crowd.
    bare = any(constraints.wrap) or any(
        a < max(b * 3 // 4, SMALLEST_INSIDE) for a, b in zip(inner, constraints.shape, strict=True)
    )
    if constraints.trust is not None:  # an edit must stay in line with the picture
        return avoiding(sides, constraints, source)
    if held is not None and (bare or constraints.shape != source or not inside(held, sides).any()):
        return avoiding(sides, constraints, source)
    layers = {name: getattr(constraints, name) for name in ("held", "parts", "avoid", "labels", "heights")}
    cropped: dict[str, Any] = {name: inside(layer, sides) for name, layer in layers.items() if layer is not None}
    shape = constraints.shape if bare else inner
    return Border(sides, NO_SIDES if bare else sides), replace(constraints, shape=shape, **cropped)


def _outpainted(sides: Sides, constraints: Constraints, source: Shape) -> tuple[Border, Constraints]:
    """A hairline would show at the join, so it is painted over where there is a margin. Any other border stays."""
    (top, left), avoid = constraints.origin, avoiding(sides, constraints, source)[1].avoid
    margins = np.array([[top, left], np.subtract(constraints.shape, source) - (top, left)]).T
    rows, columns = (np.array(sides) * (margins > 0) * (np.array(sides) <= HAIRLINE)).tolist()
    hairlines: Sides = (rows[0], rows[1]), (columns[0], columns[1])
    layers = {"held": constraints.held, "labels": constraints.labels, "heights": constraints.heights, "avoid": avoid}
    cropped: dict[str, Any] = {name: inside(layer, hairlines) for name, layer in layers.items() if layer is not None}
    return Border(hairlines), replace(constraints, origin=(top + rows[0], left + columns[0]), **cropped)


def avoiding(sides: Sides, constraints: Constraints, source: Shape) -> tuple[Border, Constraints]:
    """For a sample that cannot have the border round it: it stays where it is held, and is not copied."""
    if sides == NO_SIDES:
        return Border(), constraints
    avoid = np.ones(source, bool)
    inside(avoid, sides)[:] = False if constraints.avoid is None else inside(constraints.avoid, sides)
    return Border(), replace(constraints, avoid=avoid)


def inside(values: Array, sides: Sides) -> Array:
    (top, bottom), (left, right) = sides
    return values[top : len(values) - bottom, left : values.shape[1] - right]


def border_of(colours: Array, sheer: int = 0) -> Sides:
    """A line of up to `sheer` pixels counts even if the picture shows through it."""
    return _widths(colours, sheer), _widths(colours.swapaxes(0, 1), sheer)


def _untouched(widths: tuple[int, int], mask: Array) -> tuple[int, int]:
    return widths[0] * (not mask[: widths[0]].any()), widths[1] * (not mask[::-1][: widths[1]].any())


def _widths(colours: Array, sheer: int) -> tuple[int, int]:
    """At the top and the bottom: the depth of the last step that runs the whole way across."""
    widest = int(WIDEST * len(colours))
    if not widest:
        return 0, 0
    steps = np.abs(np.median(np.diff(colours[:, :: colours.shape[1] // 128 + 1], axis=0), 1)).mean(1)
    # A horizon is one or two such steps. Where there are more, as in a wall of bricks, the outermost is no border.
    least = max(FAINTEST, 1.4 * np.sort(steps[widest:-widest])[-4])
    top, bottom = (int(np.flatnonzero(side[:widest] > least).max(initial=-1)) + 1 for side in (steps, steps[::-1]))
    return top * (top <= sheer or _is_blank(colours[:top])), bottom * (bottom <= sheer or _is_blank(colours[-bottom:]))


def _is_blank(strip: Array) -> bool:
    """Where things show through a line, scraps of them would stay behind in it."""
    line = strip.mean(0)
    return bool(np.percentile(np.abs(line - np.median(line, 0)).max(1), 97) < MOST_UNEVEN)


def _stretched(before: int, after: int, size: int, inner: int) -> Array:
    """The source position for each place along one axis."""
    between = before + np.arange(inner) * (size - before - after) // inner
    return np.concatenate([np.arange(before), between, np.arange(size - after, size)])
