"""A whole sample: the border is set aside, the subjects are placed, the rest is solved round them, and it is framed.

Placing the subjects first is MOGAN's split into regions and a background.
"""

from collections.abc import Collection
from dataclasses import replace
from functools import cached_property

import numpy as np

from preshape.errors import InputError
from preshape.synthesis.axis_warp import AxisWarp
from preshape.synthesis.border import BorderedMap, inside, split_off
from preshape.synthesis.constraints import Constraints
from preshape.synthesis.framing import framing
from preshape.synthesis.kernel import Array
from preshape.synthesis.placement import MOST_PARTS, Part, check_fits, parts_of, place, with_shadows
from preshape.synthesis.pyramid import enlarged, grown, resized, resized_mask, shape_at, shrink_mask
from preshape.synthesis.scale import is_scene
from preshape.synthesis.solver import Solver
from preshape.synthesis.source import Source
from preshape.synthesis.source_map import SourceMap

LEAST_BACKGROUND = 0.3  # of the picture. With less, there is too little to build another from
EDGE = 7  # cells. What fills the frame is continued from this much of its edge
WIDER = 0.4  # how far the view may draw back, at full variety
LARGE = 0.12, 0.35  # subjects' shares of the picture, between which framing takes over from rearranging


class Composer:
    """Holds what all seeds of one task share. `draw` may be called from several threads."""

    def __init__(
        self, source: Source, constraints: Constraints, subjects: Array | None = None, without: Collection[str] = ()
    ) -> None:
        self.source_shape, self.without = source.shape(), without
        self.border, constraints = split_off(source.border, constraints, source.shape())
        self.source = source = source.inside(self.border.source)
        self.avoid = constraints.avoid  # without the subjects
        self.subjects, self.parts = np.zeros(source.shape(source.level), bool), list[Part]()
        if subjects is not None and subjects.any():
            self.subjects = self._cells(inside(resized_mask(subjects, self.source_shape), self.border.source))
            constraints = self._protecting(constraints) if constraints.rearranges else constraints
        if constraints.held is not None and not constraints.completes and constraints.shape != source.shape():
            constraints = self._kept_apart(constraints, constraints.held)
        self.constraints = constraints
        self.solver = self._solver(constraints) if constraints.rearranges and not self.parts else None

    def draw(self, seed: int) -> BorderedMap:
        if self.solver:
            return BorderedMap(self.solver.draw(seed), self.border, self.source_shape, self.solver.usable)
        rng, constraints = np.random.default_rng([seed, 1]), self.constraints
        solver = self._placed(rng) if constraints.rearranges else None
        source_map = solver.draw(seed) if solver else SourceMap.identity(self.source.shape())
        result = BorderedMap(source_map, self.border, self.source_shape, solver.usable if solver else None)
        share = float(np.interp(self.subjects.mean(), LARGE, (0, 1))) if solver else float(constraints.rearranges)
        if any(constraints.wrap) or (source_map.shape == constraints.shape and not share):
            return result
        return replace(result, framing=self._framing(source_map, share * (0.15 + constraints.variety), rng))

    def _solver(self, constraints: Constraints) -> Solver:
        """Subjects that leave too little background to build from are no reason to refuse a picture."""
        try:
            return Solver(self.source, constraints, self.without)
        except InputError:
            if constraints.avoid is self.avoid:
                raise
            return Solver(self.source, replace(constraints, avoid=self.avoid), self.without)

    def _cells(self, mask: Array) -> Array:
        for _ in range(self.source.level):
            mask = shrink_mask(mask)
        return mask

    def _holding(self, constraints: Constraints, parts: list[Part], shifts: list[Array]) -> Constraints:
        """The parts, each moved by its shift. Where a mask is held already, only its own pixels are."""
        numbers, level = np.zeros(self.subjects.shape, np.uint8), self.source.level
        for number, part in enumerate(parts, 1):
            numbers[tuple(part.cells.T)] = number
        numbers = enlarged(numbers, self.source.shape(), level)
        numbers = numbers if constraints.held is None else numbers * constraints.held
        offsets = tuple((int(y) << level, int(x) << level) for y, x in shifts)
        return replace(constraints, held=numbers > 0, origin=(0, 0), parts=numbers, offsets=offsets)

    def _kept_apart(self, constraints: Constraints, kept: Array) -> Constraints:
        """On a canvas of another size, each part of a kept region has its own place. Failing that, they move as one."""
        level, cells = self.source.level, self._cells(kept)
        if 1 < len(parts := parts_of(cells, cells)) < MOST_PARTS:
            # Whole cells only: a part that reached into the last, partial one would lose pixels.
            canvas = constraints.shape[0] >> level, constraints.shape[1] >> level
            for free_rows in (False, True):
                rng, look = np.random.default_rng(0), self.source.features(level).look
                if (shifts := place(parts, look, canvas, 0, free_rows, rng)) is not None:
                    return self._holding(constraints, parts, shifts)
        check_fits(kept, constraints.shape)
        return constraints

    def _framing(self, source_map: SourceMap, variety: float, rng: np.random.Generator) -> AxisWarp:
        features, level = self.source.features(self.source.level), self.source.level
        cell = 1 << level
        places = np.mgrid[: source_map.shape[0] : cell, : source_map.shape[1] : cell].transpose(1, 2, 0)
        pieces = source_map.pieces[source_map.labels[::cell, ::cell]]
        shown = ((places + pieces[..., 2:] - pieces[..., :2]) >> level).clip(0, np.subtract(features.shape, 1))
        detail = features.structure * (1 + 3 * features.saliency)
        subjects, detail = (each[shown[..., 0], shown[..., 1]] for each in (self.subjects, detail))
        return framing(subjects, detail, source_map.shape, self.constraints.shape, variety, rng)

    @cached_property
    def _along(self) -> Array:
        return with_shadows(self.subjects, self.source.pyramid[self.source.level].mean(2))

    def _protecting(self, constraints: Constraints) -> Constraints:
        """Choose the parts to place. No other piece may copy a subject, if there is anything else to copy."""
        level, shape = self.source.level, self.source.shape()
        parts = parts_of(self.subjects, self._along)
        if constraints.kind == "auto" and not constraints.wrap[0]:
            # A large subject stands on something. Only a small one on an even ground may be anywhere.
            stands = self.subjects.mean() > LARGE[0] or is_scene(self.source.features(level).look)
            constraints = replace(constraints, kind="scene" if stands else "texture")
        if constraints.held is None:
            avoided = np.zeros(shape, bool) if constraints.avoid is None else constraints.avoid
            avoided = resized(avoided[..., None], self.subjects.shape)[..., 0] > 0
            # One that two opposite edges cut cannot be whole on a longer canvas, nor any cut one on a tile.
            longer = np.greater(constraints.shape, shape)
            self.parts = [
                part
                for part in parts
                if not (
                    avoided[tuple(part.cells.T)].any()
                    or part.cut[longer].all(1).any()
                    or part.cut[list(constraints.wrap)].any()
                )
            ]
        barred = self._along.copy()
        for part in parts:  # what spans the picture and must get longer is scenery, and is built like the rest
            if not constraints.outpaints and part not in self.parts and part.cut.all(1).any():
                barred[tuple(part.cells.T)] = False
        crowded = not self.parts and 1 - grown(barred, 3).mean() < LEAST_BACKGROUND / 2
        if constraints.outpaints and (crowded or any(part.cut[1].all() for part in parts)):
            barred[:EDGE] = barred[-EDGE:] = barred[:, :EDGE] = barred[:, -EDGE:] = False
        elif crowded or not barred.any():
            return constraints
        avoid = enlarged(barred, shape, level)
        return replace(constraints, avoid=avoid if constraints.avoid is None else avoid | constraints.avoid)

    def _placed(self, rng: np.random.Generator) -> Solver | None:
        """For the smallest canvas, from the sample's shape up to the source's, on which the parts fit."""
        source, constraints, level = self.source, self.constraints, self.source.level
        taken = sum(len(part.cells) for part in self.parts) / self.subjects.size
        if 1 - taken < LEAST_BACKGROUND and not any(constraints.wrap):
            return None
        look = source.features(level).look
        free_rows = constraints.kind != "scene"
        asked, whole = np.array(constraints.shape), np.array(source.shape())
        if not (any(constraints.wrap) or any(part.cut.all(1).any() for part in self.parts)):
            # The view draws back, which makes the subjects smaller and gives them room to move.
            wider = WIDER * constraints.variety * np.interp(self.subjects.mean(), (0, LARGE[0]), (0, 1)) * rng.random()
            asked = (asked * (1 + wider)).astype(int)
        for share in (0,) if any(constraints.wrap) else np.linspace(0, 1, 6):
            shape = np.maximum(asked, asked + share * (whole - asked)).astype(int)
            if not any(constraints.wrap) and any(part.cut[:, 1].any() for part in self.parts):
                # A part on the far edge moves by whole cells, and must still end there.
                shape += (whole - shape) % (1 << level)
            size = int(shape[0]), int(shape[1])
            shifts = place(self.parts, look, shape_at(size, level), constraints.variety, free_rows, rng)
            if shifts is not None:
                return self._solver(self._holding(replace(constraints, shape=size), self.parts, shifts))
        return self._solver(constraints) if any(constraints.wrap) else None
