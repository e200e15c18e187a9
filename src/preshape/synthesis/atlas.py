"""An atlas: all that a sample may draw from, side by side in one source.

It holds views of one or more pictures: straightened, mirrored or turned. The solver takes it for one picture, of which
the gaps between the views are to be avoided.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from preshape.synthesis.border import Sides, border_of, inside
from preshape.synthesis.kernel import Array
from preshape.synthesis.patterns import Pattern, pattern_of
from preshape.synthesis.pyramid import Shape
from preshape.synthesis.rectifying import Lattice, phase_between, rectification
from preshape.synthesis.warping import Warp

GAP = 0.04  # of the first view's long side


@dataclass(frozen=True, eq=False)
class View:
    """A picture without its border, warped, then mirrored left to right, then turned anticlockwise."""

    picture: int
    border: Sides
    warp: Warp | None
    valid: Array  # before it is mirrored and turned: which pixels lie within the picture
    mirrored: bool = False
    turns: int = 0
    corner: Shape = (0, 0)

    @property
    def window(self) -> tuple[slice, slice]:
        (top, left), (height, width) = self.corner, self.oriented(self.valid).shape
        return slice(top, top + height), slice(left, left + width)

    def oriented(self, values: Array) -> Array:
        return np.rot90(values[:, ::-1] if self.mirrored else values, self.turns)

    def unoriented(self, values: Array, exact: bool, alpha: bool = False) -> Array:
        values = np.ascontiguousarray(inside(values, self.border))
        if self.warp is None:
            return values
        return self.warp.fetch(values) if exact else self.warp.resample(values, alpha)


@dataclass(frozen=True, eq=False)
class Atlas:
    views: Sequence[View]
    shape: Shape
    lattice: Lattice | None

    @property
    def avoid(self) -> Array:
        avoid = np.ones(self.shape, bool)
        for view in self.views:
            avoid[view.window] = ~view.oriented(view.valid)
        return avoid

    def in_each_view(self, index: Array) -> Array:
        """From positions that rearrange the first view, those in the atlas that rearrange every view of it alike."""
        result = np.arange(np.prod(self.shape)).reshape(self.shape)
        for view in self.views:
            places = np.empty(index.size, result.dtype)
            places[view.oriented(np.arange(index.size).reshape(index.shape))] = result[view.window]
            result[view.window] = places[view.oriented(index)]
        return result

    def laid(
        self,
        arrays: Sequence[Array],
        exact: bool = True,
        alpha: bool = False,
        turned: Callable[[Array, View], Array] | None = None,
    ) -> Array:
        """From (h, w, ...) values on each picture. `turned` changes values that have a direction, as normals do."""
        firsts = {view.picture: view for view in self.views}
        plain = {number: view.unoriented(arrays[number], exact, alpha) for number, view in firsts.items()}
        parts, start = [], 0
        for view, following in zip(self.views, [*self.views[1:], None], strict=True):
            values, (top, left) = view.oriented(plain[view.picture]), view.corner
            end = (left + values.shape[1] + following.corner[1]) // 2 if following else self.shape[1]
            margins = (top, self.shape[0] - top - len(values)), (left - start, end - left - values.shape[1])
            values = turned(values, view) if turned else values
            parts.append(np.pad(values, (*margins, *[(0, 0)] * (values.ndim - 2)), "symmetric"))
            start = end
        return np.hstack(parts)


def orientations(flip: bool, rotate: bool) -> list[tuple[bool, int]]:
    """(mirrored, turns) of each view. A mirror top to bottom is the other one with a half turn."""
    turns = range(4) if rotate else (0, 2) if flip else (0,)
    return [(mirrored, each) for mirrored in (False, True)[: 1 + flip] for each in turns]


def atlas_of(
    pictures: Sequence[Array], turnings: Sequence[tuple[bool, int]], pattern: Pattern | None, lattice: Lattice | None
) -> Atlas:
    """With a `lattice` for the first picture's `pattern`, only views whose pattern can be in step with it are kept."""
    views: list[View] = []
    gap, end, reference = int(GAP * max(pictures[0].shape)) + 2, 0, pictures[0]
    for number, colours in enumerate(pictures):
        border = border_of(colours)
        base = View(number, border, None, np.ones(inside(colours, border).shape[:2], bool))
        if lattice:
            own = pattern_of(inside(colours, border)) if number else pattern
            if not (straightened := own and rectification(own, lattice)):
                continue
            base = View(number, border, *straightened)
        plain = base.unoriented(colours, exact=False) if lattice and len(pictures) * len(turnings) > 1 else colours
        for mirrored, turns in turnings:
            view, corner = replace(base, mirrored=mirrored, turns=turns), np.array([0, end + gap * bool(views)])
            if not views:
                reference = plain
            elif lattice:
                if (place := phase_between(reference, view.oriented(plain), lattice)) is None:
                    continue
                corner = _first_in_step(corner, place, lattice)
            views.append(replace(view, corner=(int(corner[0]), int(corner[1]))))
            end = views[-1].window[1].stop
    return Atlas(views, (max(view.window[0].stop for view in views), end), lattice)


def _first_in_step(least: Array, place: Array, lattice: Lattice) -> Array:
    """The nearest place at or past `least` that differs from `place` by a shift of the lattice."""
    period = np.hypot(*lattice.periods.T).max()
    near = least + np.indices((9, 9)).reshape(2, -1).T * period / 4
    places = np.rint(place).astype(int) + lattice.snapped(near - place)
    return min(places[(places >= least).all(1)], key=sum)
