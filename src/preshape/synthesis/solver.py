"""From constraints and a seed to a source map at full resolution."""

import math
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import cycle, islice

import numpy as np

from preshape.errors import InputError
from preshape.settings import USUAL_VARIETY
from preshape.synthesis.canvas import Canvas
from preshape.synthesis.constraints import Constraints
from preshape.synthesis.guide import continuation, guidance
from preshape.synthesis.kernel import Array
from preshape.synthesis.labels import with_heights, with_labels
from preshape.synthesis.local_warp import warped
from preshape.synthesis.paving import paving_of
from preshape.synthesis.pyramid import enlarged
from preshape.synthesis.repaving import repaved
from preshape.synthesis.scale import MOST_CELLS, USUAL_SIDE, is_scene
from preshape.synthesis.search import Search
from preshape.synthesis.source import Source
from preshape.synthesis.source_map import SourceMap
from preshape.synthesis.state import SolverState
from preshape.synthesis.terms import energy_of
from preshape.synthesis.upsampling import aligned, doubled, recut

FEWEST_FREE_CELLS = 150
RECUT_LEVELS = 5  # below the cells. Any finer, and a seam is in place to a pixel or two already
LEAST_CHANGE = 0.12  # of the free places, at any variety
# The search's budget on a grid of the usual size.
STARTS = 10
MOST_EFFORT = 3
TRIES = 3  # for each piece
ROUNDS = ((3, 6, 24), (1, 24, 24))  # how many layouts go on, at how many spots each is refined, and the patches' reach
GUIDED_REACHES, GUIDED_SPOTS, EDGE_SPOTS = (20, 14, 10, 7), 120, 12


class Solver:
    """Holds what all seeds of one task share. `draw` may be called from several threads.

    `without` names steps to leave out.
    """

    def __init__(self, source: Source, constraints: Constraints, without: Collection[str] = ()) -> None:
        self.source, self.constraints, self.without = source, constraints, without
        self.canvas = canvas = Canvas(constraints, source.shape(), source.level)
        self.usable = None if constraints.avoid is None else canvas.usable[0]
        self.level = level = canvas.coarsest_usable(self._level_for_gaps())
        # A picture whose top must meet its bottom has no up and down.
        guessed = (
            constraints.kind == "auto" and not constraints.wrap[0] and is_scene(source.features(source.level).look)
        )
        self.scene = guessed or constraints.kind == "scene"
        features, things = source.features(level), None if self.scene else source.things
        self.fine = [source.fine_features(finer, not self.scene and things is None) for finer in range(level)]
        if (labels := things if constraints.labels is None else constraints.labels) is not None:
            features, self.fine = with_labels(features, self.fine, labels)
        if constraints.heights is not None:
            features, self.fine = with_heights(features, self.fine, constraints.heights)
        if constraints.avoid is not None:
            features = features.hiding(canvas.avoided[level])
        self.weights, self.features = source.weights.suited(constraints, self.scene), features.for_seams()
        guide = None
        if constraints.guide is not None:
            guide = guidance(
                constraints.guide, constraints.trust, source.pyramid[level], features.saliency, self.weights.guide
            )
        elif constraints.outpaints:
            guide = continuation(source.pyramid[level], canvas.usable[level], canvas.home(level), self.weights.edge)
        self.energy = energy_of(features, canvas, level, self.weights, guide)
        self.paving, own = None, (constraints.lattice, constraints.held, constraints.labels, guide)
        if any(constraints.wrap) and not self.scene and all(each is None for each in own) and "bending" not in without:
            self.paving = paving_of(source.pyramid[0], constraints.heights, constraints.avoid, constraints.views)
        if self.paving:  # a large one is searched still less, since its stones are made whole afterwards
            self.constraints = replace(constraints, effort=constraints.effort**2.5)

    def draw(self, seed: int) -> SourceMap:
        return self.upsampled(self.layout(seed))

    def layout(self, seed: int) -> SolverState:
        return best_layout([self], seed)[1]

    def upsampled(self, state: SolverState) -> SourceMap:
        source_map, source, canvas = state.source_map(), self.source, self.canvas
        for level in reversed(range(self.level)):
            source_map = doubled(source_map, canvas.parts[level] * canvas.frozen[level], source.shape(level))
            held = canvas.held_pieces(level)
            source_map.pieces[: len(held)] = held
            if "seam-search" not in self.without:
                seams = source_map.seams  # the same places, however the pieces are then aligned
                source_map = aligned(source_map, source.pyramid[level], len(held))
                if lattice := self.constraints.lattice:
                    pieces = source_map.pieces
                    pieces[:, 2:] = pieces[:, :2] + lattice.snapped(pieces[:, 2:] - pieces[:, :2], level)
                if self.level - level <= RECUT_LEVELS:
                    source_map = recut(source_map, seams, self.fine[level], canvas.usable[level], level % 2 == 1)
        source_map = canvas.finished(source_map)
        if self.paving:
            return repaved(source_map, self.paving)
        sketched = self.constraints.guide is not None and self.constraints.trust is None  # its seams join unlike things
        if sketched or "bending" in self.without:
            return source_map
        return warped(source_map, source.pyramid[: self.level], self.usable)

    def start(self, search: Search, tries: int) -> SolverState:
        state = SolverState(
            self.features,
            self.energy,
            self.constraints.wrap,
            self.canvas.held_pieces(self.level),
            self.canvas.parts[self.level],
        )
        if self.energy.frozen.any():
            state.extend_held(int(search.rng.integers(2, 9)))
        search.initialise(state, self._piece_shape(), tries)
        state.add_moments(self.weights.moments)
        if self.constraints.guide is None and not self.constraints.outpaints:
            state.most_unmoved = state.labels.size - LEAST_CHANGE * (~self.energy.frozen).sum()
        return state

    def _piece_shape(self) -> tuple[float, float]:
        """About half the source's side. On a fine grid they are smaller, though still many grains across."""
        size = 0.55 * (1 - 0.8 * max(self.constraints.variety - USUAL_VARIETY, 0))
        sides = np.divide(self.source.shape(self.level), (1, self.constraints.views)).tolist()
        if any(self.constraints.wrap) and not self.scene:  # a large tile shows all of the source anyway
            size *= np.clip(math.sqrt(self.energy.frozen.size / math.prod(sides)), 1, 1.7)
        height, width = (size * min(side, max(2 * USUAL_SIDE, side / 2)) for side in sides)
        return height * (1.7 if self.scene else 1.15), width

    def _level_for_gaps(self) -> int:
        """A small or thin gap in a large picture is matched on a finer grid, where it spans several cells."""
        level, frozen = self.source.level, self.canvas.frozen
        if self.constraints.held is not None:
            while level > 1 and frozen[level - 1].size <= MOST_CELLS and (~frozen[level]).sum() < FEWEST_FREE_CELLS:
                level -= 1
        return level


def solver_for(source: Source, constraints: Constraints, barred: Array, without: Collection[str]) -> Solver:
    """One that copies no `barred` cell, unless that leaves too little to build from."""
    if barred.any():
        avoid = enlarged(barred, source.shape(), source.level)
        avoid = avoid if constraints.avoid is None else avoid | constraints.avoid
        with suppress(InputError):
            return Solver(source, replace(constraints, avoid=avoid), without)
    return Solver(source, constraints, without)


def best_layout(solvers: Sequence[Solver], seed: int) -> tuple[Solver, SolverState]:
    """On the grid of cells: several random starts, of which fewer and fewer are refined further.

    The solvers take turns to start. They differ only in where the held parts stand.
    """
    rng, first = np.random.default_rng(seed), solvers[0]
    guided = first.constraints.guide is not None
    lattice = first.constraints.lattice
    snap = partial(lattice.snapped, level=first.level) if lattice else None
    searches = {
        each: Search(rng, each.canvas.home(each.level)[0] if each.scene else None, guided, snap) for each in solvers
    }
    load = max((~first.energy.frozen).sum() / USUAL_SIDE**2, 1)
    # A large picture takes long to render, and shows a fault more plainly, so it is worth a longer search.
    effort = min(max(2 ** (first.level - 3), 1), 1 if guided else MOST_EFFORT)
    if "seam-search" in first.without:
        return first, first.start(searches[first], 0)
    # Round placed parts, a start takes three times as many pieces. So a small picture gets few.
    budget = STARTS * effort if first.constraints.parts is None else min(1.5 * 2 ** (first.level - 1), STARTS * effort)
    starts = islice(cycle(solvers), max(math.ceil(first.constraints.effort * budget / load), len(solvers)))
    tries = math.ceil(TRIES * first.constraints.effort) if first.paving else TRIES
    found = [(each, each.start(searches[each], tries)) for each in starts]
    for kept, spots, reach in ROUNDS:
        found = sorted(found, key=lambda each: each[1].cost)[: kept if kept == 1 else kept + effort // 2]
        for solver, state in found if "patch-search" not in first.without else ():
            # A larger grid has larger pieces, and so fewer seams for its area.
            searches[solver].refine(
                state, round(first.constraints.effort * spots * max(load**0.85, effort**0.7)), reach
            )
    solver, state = found[0]
    for reach in GUIDED_REACHES if guided else ():
        searches[solver].follow_guide(state, round(GUIDED_SPOTS * load), reach)
        searches[solver].refine(state, round(GUIDED_SPOTS * load / 3), reach)
    for reach in GUIDED_REACHES[1:] if first.constraints.outpaints else ():
        searches[solver].follow_guide(state, round(EDGE_SPOTS * load), reach)
    return solver, state
