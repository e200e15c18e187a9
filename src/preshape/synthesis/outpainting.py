"""Outpainting: large pieces are laid by graph cuts, and patch synthesis then joins them to what is at the edge."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
from scipy import ndimage

from preshape.synthesis.completion import finest_level, scales_of
from preshape.synthesis.constraints import Constraints
from preshape.synthesis.cut_bodies import continued
from preshape.synthesis.filling import BLENDING
from preshape.synthesis.kernel import Array
from preshape.synthesis.patch_synthesis import Scale, pieces_of, synthesise
from preshape.synthesis.placement import BODY, Subjects
from preshape.synthesis.pyramid import enlarged, grown, reduced_mask
from preshape.synthesis.solver import solver_for
from preshape.synthesis.source import Source
from preshape.synthesis.source_map import FRACTIONS, SourceMap

EDGE = 7  # cells. Scenery that the frame cuts is continued from this much of its edge
RARITY = 0.03  # the cost of copying a rare thing
GUIDED = 0.15  # of the width: how far sideways the edge says what a margin holds
RIM = 0.008  # of the width. Compression and sharpening leave lines there, so it is not copied
DISTANCE = 0.012, 0.004  # see `completion.DISTANCES`
BLUR = 2.5  # of the guide: a margin need only be like the edge in its broad colours
TRUST = 0.1, 1.6  # in the guide: far to the side, and at the edge


class Outpainter:
    """Holds what all seeds of one task share. `context` is the part of the picture that margins go on from."""

    def __init__(
        self, source: Source, constraints: Constraints, subjects: Subjects, context: Array, without: Collection[str]
    ) -> None:
        self.source, self.subjects, self.constraints = source, subjects, constraints
        barred = subjects.along.copy()
        rim = np.pad(np.zeros(np.subtract(barred.shape, 2 * EDGE).clip(0), bool), EDGE, constant_values=True)
        barred &= ~rim[: len(barred), : barred.shape[1]] | grown(subjects.grades == BODY, 1) | ~subjects.scenery
        self.solver = solver = solver_for(source, constraints, barred, without)
        places = solver.canvas.held.size  # the picture is searched too, however thin the margins are
        self.level = min(finest_level(max(places - context.size, places // 2)), solver.level)
        # A texture or a label map is better served by whole pieces alone, and a tile needs them.
        patches = solver.scene and not any(constraints.wrap) and constraints.labels is None
        self.usable, self.scales = (
            solver.usable,
            self._scales(context) if patches and "patch-search" not in without else None,
        )

    def _scales(self, context: Array) -> list[Scale] | None:
        """Also marks the `new` places at the finest scale, and those of them where a `body` runs on."""
        source, solver, canvas, level = self.source, self.solver, self.solver.canvas, self.level
        shape, corner = canvas.frozen[level].shape, canvas.origin >> level
        height, width = np.right_shift(source.shape(), level)  # whole pixels of that level only

        def placed(values: Array) -> Array:
            after = shape - corner - (height, width)
            return np.pad(values[:height, :width], [*zip(corner, after, strict=True), (0, 0)][: values.ndim])

        colours, known = placed(source.pyramid[level]), placed(~reduced_mask(~context, level))
        usable = placed(~reduced_mask(~canvas.usable[0], level)) & ~grown(~known, round(RIM * width))
        self.new = ~placed(np.ones((height, width), bool))
        self.body, (_, runs_on, positions) = self.new.copy(), self._continued(self.new, level, canvas.origin)
        self.body[self.new] = runs_on
        self.body = ndimage.binary_propagation(self.body & grown(~self.new, 1), mask=self.body)
        colours[self.body] = source.pyramid[level][*(positions[:, self.body[self.new]].astype(int) >> level)]
        beside = np.maximum(corner[1] - np.arange(shape[1]), np.arange(shape[1]) - corner[1] - width).clip(0)
        trust = TRUST[0] + (TRUST[1] - TRUST[0]) / (1 + (beside / (GUIDED * width)) ** 2)
        if not usable.any():
            return None
        halvings, distance = solver.level - level, np.divide(DISTANCE, (height * width) ** 0.5)
        prices = RARITY * placed(enlarged(source.features(solver.level).saliency, (height, width), halvings))
        return scales_of(colours, known | self.body, usable, halvings, distance, trust=trust, blur=BLUR, prices=prices)

    def draw(self, seed: int) -> SourceMap:
        solver, canvas, source = self.solver, self.solver.canvas, self.source
        if self.scales is None:
            return solver.draw(seed)
        cells = solver.layout(seed).source_map()
        start = np.dstack(np.unravel_index(cells.index, cells.source_shape)) + (canvas.origin >> solver.level)
        numbers, pieces = pieces_of(synthesise(self.scales, np.random.default_rng(seed), start), self.new)
        pieces = np.vstack([[*canvas.origin, 0, 0], (pieces << self.level) - (0, 0, *canvas.origin)])
        labels, warp = enlarged(numbers + 1, canvas.frozen[0].shape, self.level), None
        labels[canvas.frozen[0]] = 0
        result = canvas.finished(SourceMap(labels, pieces, canvas.frozen[0], source.shape()))
        if self.body.any():
            crop = np.s_[canvas.margin[0] :, canvas.margin[1] :]
            body = enlarged(self.body, labels.shape, self.level)[crop] & ~result.frozen
            places, runs_on, positions = self._continued(body, 0, np.array(self.constraints.origin))
            body[body.copy()], warp = runs_on, np.zeros((*body.shape, 2), np.int16)
            warp[body], result.labels[body] = (FRACTIONS * (positions - places)[:, runs_on]).clip(-32000, 32000).T, 0
        return replace(result, warp=warp, blending=BLENDING << self.level, bleeding=1 << self.level)

    def _continued(self, where: Array, level: int, origin: Array) -> tuple[Array, Array, Array]:
        """The (2, n) places of a mask at that level as the source's positions, and what `continued` says of them."""
        bodies = (self.subjects.grades == BODY) & ~self.subjects.avoided
        places = (np.array(np.nonzero(where)) << level) - origin[:, None]
        return places, *continued(bodies, self.source.level, self.source.shape(), places)
