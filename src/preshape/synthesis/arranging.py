"""Variations: the subjects are placed first, and the background is solved round them.

That is MOGAN's split into regions and a background.
"""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
from scipy import ndimage

from preshape.synthesis.constraints import Constraints
from preshape.synthesis.kernel import Array
from preshape.synthesis.placement import BODY, HALO, MOST_PARTS, Part, Subjects, check_fits, parts_of, place
from preshape.synthesis.pyramid import enlarged, grown, reduced_mask, shape_at
from preshape.synthesis.seam_cost import seam_costs
from preshape.synthesis.solver import Solver, best_layout, solver_for
from preshape.synthesis.source import Source
from preshape.synthesis.source_map import SourceMap
from preshape.synthesis.state import SolverState

LEAST_BACKGROUND = 0.3  # of the picture. With less, there is too little to build another from
PLACEMENTS = 3  # that compete for each sample
WIDER, WIDE = 0.35, (0.18, 0.3)  # how far the view may draw back; at which shares of bodies
PLAIN_FAULT = 5.0  # see `worst_seam`


class Arranger:
    """Holds what all seeds of one task share."""

    def __init__(self, source: Source, constraints: Constraints, subjects: Subjects, without: Collection[str]) -> None:
        self.source, self.without, self.parts = source, without, list[Part]()
        self.barred, same_size = subjects.along, constraints.shape == source.shape()
        self.wider = WIDER * np.interp(np.mean(subjects.grades == BODY), WIDE, (0, 1))
        # The picture as it is could then serve, in another framing.
        self.optional = constraints.held is None and constraints.avoid is None and constraints.guide is None
        self.optional &= constraints.labels is None and not any(constraints.wrap) and constraints.kind != "texture"
        if constraints.held is None:
            self.parts, self.barred = _movable(subjects, constraints, source.shape())
        elif not same_size:
            constraints = self._kept_apart(constraints, constraints.held)
        elif not any(constraints.wrap):  # the subjects stay, like what is kept
            staying = enlarged(grown(subjects.along & ~subjects.avoided, HALO), source.shape(), source.level)
            if constraints.avoid is not None:
                staying &= ~constraints.avoid
            constraints = replace(constraints, held=constraints.held | staying)
        self.constraints = constraints
        self.solver = None if self.parts else solver_for(source, constraints, self.barred, without)

    def draw(self, seed: int, rng: np.random.Generator) -> tuple[SourceMap, Array | None] | None:
        """With the source's pixels that may be read. None if no layout was found that is free of plain faults."""
        solvers = [self.solver] if self.solver else self._placed(rng)
        if not solvers:
            return None
        solver, state = best_layout(solvers, seed)
        longer = np.greater(self.constraints.shape, self.source.shape()).any()  # framing alone could not fill that
        judged = self.optional and solver.scene and not longer and "seam-search" not in self.without
        if judged and worst_seam(state) > PLAIN_FAULT:
            return None
        return solver.upsampled(state), solver.usable

    def _placed(self, rng: np.random.Generator) -> list[Solver]:
        source, constraints, level = self.source, self.constraints, self.source.level
        if self.optional and 1 - sum(len(part.cells) for part in self.parts) / self.barred.size < LEAST_BACKGROUND:
            return []
        shape = np.array(constraints.shape)
        if self.optional and not any(part.cut.all(1).any() for part in self.parts):
            # The view draws back, which makes a large subject smaller and gives it room to move.
            shape += (shape * self.wider * constraints.variety * rng.random()).astype(int)
        if not any(constraints.wrap) and any(part.cut[:, 1].any() for part in self.parts):
            shape += (source.shape() - shape) % (1 << level)  # a part on the far edge moves by whole cells
        sized = replace(constraints, shape=(int(shape[0]), int(shape[1])))
        canvas, look, choices = shape_at(sized.shape, level), source.features(level).look, {}
        aims = rng.beta(0.6, 0.6, (len(self.parts), 2))  # the same for all, or the one that moves least would win
        for _ in range(PLACEMENTS):
            shifts = place(self.parts, look, canvas, constraints.variety, constraints.kind != "scene", aims, rng)
            if shifts is None:
                break
            choices[np.array([shift for _, shift in shifts]).tobytes()] = self._holding(sized, shifts)
        asked = list(choices.values()) or [constraints] * (not self.optional)
        return [solver_for(source, each, self.barred, self.without) for each in asked]

    def _holding(self, constraints: Constraints, placed: list[tuple[Part, Array]]) -> Constraints:
        """The parts, each moved by its shift. Where a mask is held already, only its own pixels are."""
        numbers, level = np.zeros(self.barred.shape, np.uint8), self.source.level
        for number, (part, _) in enumerate(placed, 1):
            numbers[*part.cells.T] = number
        numbers = enlarged(numbers, self.source.shape(), level)
        numbers = numbers if constraints.held is None else numbers * constraints.held
        numbers = numbers if constraints.avoid is None else numbers * ~constraints.avoid
        offsets = tuple((int(y) << level, int(x) << level) for _, (y, x) in placed)
        return replace(constraints, held=numbers > 0, origin=(0, 0), parts=numbers, offsets=offsets)

    def _kept_apart(self, constraints: Constraints, kept: Array) -> Constraints:
        """On a canvas of another size, each part of a kept region has its own place. Failing that, they move as one."""
        level, cells = self.source.level, reduced_mask(kept, self.source.level)
        if 1 < len(parts := parts_of(cells, cells)) < MOST_PARTS:
            # Whole cells only: a part that reached into the last, partial one would lose pixels.
            canvas = constraints.shape[0] >> level, constraints.shape[1] >> level
            for free_rows in (False, True):
                rng, look = np.random.default_rng(0), self.source.features(level).look
                if (shifts := place(parts, look, canvas, 0, free_rows, np.zeros((len(parts), 2)), rng)) is not None:
                    return self._holding(constraints, shifts)
        check_fits(kept, constraints.shape)
        return constraints


def worst_seam(state: SolverState) -> float:
    """The cost of the worst stretch of seam, a few cells long."""
    seams, costs = state.source_map().seams, np.zeros(state.labels.shape)
    np.add.at(costs, tuple(seams.first.T), seam_costs(state.features, seams))
    return float(ndimage.gaussian_filter(costs, 2).max())


def _movable(subjects: Subjects, constraints: Constraints, source: tuple[int, int]) -> tuple[list[Part], Array]:
    """The parts to place, and the cells that no other piece may copy."""
    longer, wrap = np.greater(constraints.shape, source), list(constraints.wrap)
    if longer.any() or any(wrap):  # scenery cannot be whole then, and is built like the rest
        subjects = replace(subjects, grades=subjects.grades * (subjects.grades == BODY))
    parts = parts_of(subjects.grades > 0, subjects.along)
    # What the frame cuts cannot be whole on a tile, and is left out.
    kept = [part for part in parts if not (subjects.avoided[*part.body.T].mean() > 0.2 or part.cut[wrap].any())]
    return kept, subjects.along
