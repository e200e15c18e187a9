"""A whole sample: the border is set aside, the picture is rearranged or extended, and the result is framed."""

from collections.abc import Collection
from dataclasses import replace
from functools import cached_property

import numpy as np

from preshape.synthesis.arranging import Arranger
from preshape.synthesis.border import HAIRLINE, BorderedMap, border_of, inside, split_off
from preshape.synthesis.constraints import Constraints
from preshape.synthesis.framing import framing, shortfall
from preshape.synthesis.kernel import Array
from preshape.synthesis.margins import foreshortened, shares_of_margins
from preshape.synthesis.outpainting import Outpainter
from preshape.synthesis.placement import BODY, SCENERY, Subjects
from preshape.synthesis.posing import posed
from preshape.synthesis.pyramid import reduced_mask, resized_mask
from preshape.synthesis.scale import is_scene
from preshape.synthesis.source import Source
from preshape.synthesis.source_map import SourceMap
from preshape.synthesis.warping import Warp

LARGE = 0.12  # of the picture
STILL = 0.08  # of the width: what moves less has not moved
UNMOVED = 0.25, 0.6  # the shares of such detail, between which framing takes over from rearranging
SYNTHESISED = 0.7  # of the background that a resized picture lacks. The rest is made up by stretching


class Composer:
    """Holds what all seeds of one task share. `draw` may be called from several threads.

    `grades` marks the subjects, on any grid that spans the picture.
    """

    def __init__(
        self, source: Source, constraints: Constraints, grades: Array | None = None, without: Collection[str] = ()
    ) -> None:
        self.source_shape, self.without = source.shape(), without
        sides = border_of(source.pyramid[0], HAIRLINE) if constraints.outpaints else source.border
        self.border, constraints = split_off(sides, constraints, source.shape())
        self.source = source = source.inside(self.border.source)
        self.subjects = subjects = self._on_cells(grades, constraints.avoid)
        if constraints.kind == "auto" and not constraints.wrap[0]:
            # A large subject stands on something. Only a small one on an even ground may be anywhere.
            stands = np.mean(subjects.grades > 0) > LARGE or is_scene(source.features(source.level).look)
            constraints = replace(constraints, kind="scene" if stands else "texture")
        self.constraints, self.stretch, self.outpainter, self.arranger = constraints, None, None, None
        if constraints.outpaints:
            if constraints.floating:
                self.constraints = constraints = self._with_margins(constraints.shape)
            if constraints.kind == "scene" and constraints.labels is None and constraints.shape[0] > source.shape()[0]:
                constraints, self.stretch = foreshortened(constraints, source.shape()[0])
            context = np.zeros(source.shape(), bool)
            inside(context, np.subtract(sides, self.border.source).tolist())[:] = True
            self.outpainter = Outpainter(source, constraints, subjects, context, without)
        elif constraints.rearranges:
            self.arranger = Arranger(source, constraints, subjects, without)

    def draw(self, seed: int) -> BorderedMap:
        constraints, rng = self.constraints, np.random.default_rng([seed, 1])
        if self.outpainter:
            top, left = (constraints.origin[k] - self.border.source[k][0] for k in range(2))
            source_map, usable = self.outpainter.draw(seed), self.outpainter.usable
            return BorderedMap(source_map, self.border, self.source_shape, usable, self.stretch, (top, left))
        if arranged := self.arranger and self.arranger.draw(seed, rng):
            source_map, usable = arranged
        else:
            source_map = self._extender.draw(seed) if self._extender else SourceMap.identity(self.source.shape())
            usable = self._extender.usable if self._extender else None
        result = BorderedMap(source_map, self.border, self.source_shape, usable)
        variety = constraints.rearranges * (0.15 + constraints.variety)
        plain = arranged and not self.subjects.grades.any()
        if plain or any(constraints.wrap) or constraints.held is not None:
            return result
        grades, detail, lightness, unmoved = self._shown(source_map)
        # Framing makes up the variety that rearranging could not give.
        sway = float(np.interp(unmoved, UNMOVED, (0, 1)))
        if source_map.shape != constraints.shape or sway * variety:
            warp = framing(grades, detail, source_map.shape, constraints.shape, sway * variety, rng)
        elif variety and (grades == BODY).any():
            warp = Warp(*(np.arange(side + 1.0) for side in source_map.shape))
        else:
            return result
        flow = posed(grades == BODY, grades == SCENERY, lightness, variety, rng)
        return replace(result, framing=replace(warp, flow=flow * np.float64(1 << self.source.level)))

    def _on_cells(self, grades: Array | None, avoid: Array | None) -> Subjects:
        level = self.source.level
        cells = np.zeros(self.source.shape(level), np.uint8)
        for mask in (grades >= SCENERY, grades >= BODY) if grades is not None and grades.any() else ():
            cells += reduced_mask(inside(resized_mask(mask, self.source_shape), self.border.source), level)
        avoided = np.zeros(cells.shape, bool) if avoid is None else reduced_mask(avoid, level)
        return Subjects(cells, avoided, self.source.pyramid[level].mean(2))

    def _with_margins(self, shape: tuple[int, int]) -> Constraints:
        """To outpaint to that shape, on the sides where it is easiest."""
        whole = self.source.shape()
        top, left = (round((shape[k] - whole[k]) * shares_of_margins(self.subjects, k)[0]) for k in range(2))
        return replace(self.constraints, shape=shape, held=np.ones(whole, bool), origin=(top, left), outpaints=True)

    @cached_property
    def _extender(self) -> Outpainter | None:
        """For a shape that the picture's own background cannot be stretched to."""
        whole = self.source.shape()
        grades, detail, *_ = self._shown(SourceMap.identity(whole))
        lacking = shortfall(grades, detail, whole, self.constraints.shape)
        height, width = np.rint(whole * (1 + SYNTHESISED * lacking)).astype(int).tolist()
        if (height, width) == whole:
            return None
        constraints = self._with_margins((height, width))
        return Outpainter(self.source, constraints, self.subjects, np.ones(whole, bool), self.without)

    def _shown(self, source_map: SourceMap) -> tuple[Array, Array, Array, float]:
        """For each cell of a map: the subjects' grade, detail and lightness. Last, the share that is unmoved."""
        features, level = self.source.features(self.source.level), self.source.level
        cell = 1 << level
        places = np.mgrid[: source_map.shape[0] : cell, : source_map.shape[1] : cell].transpose(1, 2, 0)
        pieces = source_map.pieces[source_map.labels[::cell, ::cell]]
        shown = ((places + pieces[..., 2:] - pieces[..., :2]) >> level).clip(0, np.subtract(features.shape, 1))
        still = np.abs(pieces[..., 2:] - pieces[..., :2]).max(2) < STILL * source_map.shape[1]
        layers = self.subjects.grades, features.structure * (1 + 3 * features.saliency), self.subjects.lightness
        grades, detail, lightness = (each[shown[..., 0], shown[..., 1]] for each in layers)
        return grades, detail, lightness, np.average(still, weights=detail)
