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
from preshape.synthesis.patch_synthesis import pieces_of, synthesise
from preshape.synthesis.placement import BODY, Subjects
from preshape.synthesis.pyramid import enlarged, grown, reduced_mask
from preshape.synthesis.solver import solver_for
from preshape.synthesis.source import Source
from preshape.synthesis.source_map import FRACTIONS, SourceMap
from preshape.synthesis.warping import Warp

EDGE = 7  # cells. Scenery that the frame cuts is continued from this much of its edge
RARITY = 0.03  # the cost of copying a rare thing
FAITH = 0.15  # of the width: how far sideways the edge says what a margin holds
NEARING = 1.9  # how much a scene is drawn out, far above or below the picture
RIM = 0.008  # of the width. Compression and sharpening leave lines there, so it is not copied
DISTANCE = 0.012, 0.004  # see `completion.DISTANCES`
BLUR = 2.5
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
        self.usable, canvas, self.scales = solver.usable, solver.canvas, None
        # A texture or a label map is better served by whole pieces alone, and a tile needs them.
        if any(constraints.wrap) or constraints.labels is not None or "patch-search" in without or not solver.scene:
            return
        self.level = level = min(finest_level(canvas.held.size - context.size), solver.level)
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
        trust = np.broadcast_to(TRUST[0] + (TRUST[1] - TRUST[0]) / (1 + (beside / (FAITH * width)) ** 2), shape).astype(
            np.float32
        )
        if usable.any():
            rare = placed(enlarged(source.features(solver.level).saliency, (height, width), solver.level - level))
            self.scales = scales_of(
                colours,
                known | self.body,
                usable,
                solver.level - level,
                np.divide(DISTANCE, (height * width) ** 0.5),
                trust=trust,
                blur=BLUR,
                prices=RARITY * rare,
            )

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
        return replace(result, warp=warp, blending=BLENDING << self.level)

    def _continued(self, where: Array, level: int, origin: Array) -> tuple[Array, Array, Array]:
        """The (2, n) places of a mask at that level as the source's positions, and what `continued` says of them."""
        bodies = (self.subjects.grades == BODY) & ~self.subjects.avoided
        places = (np.array(np.nonzero(where)) << level) - origin[:, None]
        return places, *continued(bodies, self.source.level, self.source.shape(), places)


def shares_of_margins(subjects: Subjects, axis: int) -> Array:
    """How to share out what is added along an axis: mostly on the side where the frame cuts the least."""
    cut = np.array([(subjects.grades.take(end, axis) ** 2).mean() for end in (0, -1)])
    cut = cut if axis else (cut - (1.5, -0.04)).clip(0)  # sky is easier than ground, and a head only touches the top
    return (ease := 1 / (0.15 + cut) ** 2) / ease.sum()


def nearing(constraints: Constraints, height: int) -> tuple[Constraints, Warp]:
    """For a scene: shorter margins above and below, and the warp that draws them out to their length.

    Ground and clouds come nearer there, so their grain grows, and a narrow strip of them repeats less often.
    """
    top, (rows, columns) = constraints.origin[0], constraints.shape
    steps = [
        1 / (1 + (NEARING - 1) * np.tanh(2 * (np.arange(margin) + 0.5) / height))
        for margin in (top, rows - top - height)
    ]
    above, below = (int(np.ceil(each.sum())) for each in steps)
    edges = [
        *(above - np.cumsum(steps[0]))[::-1],
        *range(above, above + height + 1),
        *(above + height + np.cumsum(steps[1])),
    ]
    shorter = replace(constraints, shape=(above + height + below, columns), origin=(above, constraints.origin[1]))
    return shorter, Warp(np.array(edges, float), np.arange(columns + 1.0))
