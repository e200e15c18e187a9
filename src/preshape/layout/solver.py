"""From a brief and a seed to a source map at full resolution."""

import math

import numpy as np

from preshape.layout.accounts import TONE, open_ledger, with_whim
from preshape.layout.board import HELD, Board
from preshape.layout.brief import USUAL_VARIETY, Brief
from preshape.layout.canvas import Canvas
from preshape.layout.guiding import guidance
from preshape.layout.ledger import Ledger
from preshape.layout.matching import Matcher
from preshape.layout.scale import MOST_CELLS, USUAL_SIDE, is_scene
from preshape.layout.search import cover, follow, mend
from preshape.layout.source import Source
from preshape.layout.steering import steered
from preshape.maps.bending import bent
from preshape.maps.refining import aligned, doubled, recut
from preshape.maps.sourcemap import SourceMap

USUAL_CELLS = USUAL_SIDE**2
FEWEST_FREE_CELLS = 150
LEAST_CHANGE = 0.12  # of the free places, at any variety
# The search's budget on a grid of the usual size.
STARTS = 10
MOST_EFFORT = 3
TRIES = 3  # for each piece
ROUNDS = ((3, 9, 24), (1, 36, 14))  # how many layouts go on, at how many spots each is mended, and the patches' reach
GUIDED_REACHES, GUIDED_SPOTS = (20, 14, 10, 7), 120


class Solver:
    """Holds what all seeds of one brief share. `draw` may be called from several threads."""

    def __init__(self, source: Source, brief: Brief) -> None:
        self.source, self.brief = source, brief
        self.canvas = canvas = Canvas(brief, source.shape(), source.level)
        self.level = level = canvas.coarsest_usable(self._level_for_gaps())
        # A picture whose top must meet its bottom has no up and down.
        guessed = brief.kind == "auto" and not brief.wrap[0] and is_scene(source.terrain(source.level).look)
        self.scene = guessed or brief.kind == "scene"
        terrain = source.terrain(level)
        things = None if self.scene else source.things
        self.features = [source.fine_features(finer, not self.scene and things is None) for finer in range(level)]
        if (labels := things if brief.labels is None else brief.labels) is not None:
            terrain, self.features = steered(terrain, self.features, labels)
        if brief.avoid is not None:
            terrain = terrain.hiding(canvas.avoided[level])
        self.terrain, home = terrain, canvas.home(level)
        self.home_rows = home[0] if self.scene else None
        drawn = None if brief.guide is None else guidance(brief, source.levels[level], level)
        self.ledger = open_ledger(terrain, brief, canvas.usable[level], canvas.frozen[level], home, self.scene, drawn)

    def draw(self, seed: int) -> SourceMap:
        source_map = self.layout(seed)
        for level in reversed(range(self.level)):
            source_map = doubled(source_map, self.canvas.frozen[level], self.source.shape(level), HELD)
            source_map.pieces[HELD] = self.canvas.held_piece(level)
            if "seam-search" not in self.source.without:
                source_map = aligned(source_map, self.source.levels[level], HELD)
                source_map = recut(source_map, self.features[level], self.canvas.usable[level], level % 2 == 1)
        source_map = self.canvas.finished(source_map)
        if "bending" in self.source.without:
            return source_map
        return bent(source_map, self.source.levels[: self.level], self.canvas.usable[0])

    def layout(self, seed: int) -> SourceMap:
        """The map of cells: several starts, of which fewer and fewer are mended further."""
        rng, without = np.random.default_rng(seed), self.source.without
        ledger, matcher = with_whim(self.ledger, rng), Matcher(self.terrain, self.home_rows, rng)
        load = max((~ledger.frozen).sum() / USUAL_CELLS, 1)
        # A large picture takes long to render, and shows a fault more plainly, so it is worth a longer search.
        effort = min(max(2 ** (self.level - 3), 1), MOST_EFFORT)
        if "seam-search" in without:
            return self._start(ledger, matcher, 0).source_map()
        boards = [self._start(ledger, matcher, TRIES) for _ in range(math.ceil(STARTS * effort / load))]
        for kept, spots, reach in ROUNDS:
            boards = sorted(boards, key=lambda board: board.cost)[: kept if kept == 1 else kept + effort // 2]
            for board in boards if "patch-search" not in without else ():
                # A larger grid has larger pieces, and so fewer seams for its area.
                mend(board, matcher, round(spots * max(load**0.85, effort**0.7)), reach, "fags" not in without)
        for reach in GUIDED_REACHES if self.brief.guide is not None else ():
            follow(boards[0], matcher, round(GUIDED_SPOTS * load), reach)
            mend(boards[0], matcher, round(GUIDED_SPOTS * load / 3), reach, "fags" not in without)
        return boards[0].source_map()

    def _start(self, ledger: Ledger, matcher: Matcher, tries: int) -> Board:
        board = Board(self.terrain.features, ledger, self.brief.wrap, self.canvas.held_piece(self.level))
        if self.brief.held is not None:
            board.run_on(int(matcher.rng.integers(2, 9)))
        cover(board, matcher, self._piece_shape(), tries)
        if self.brief.guide is None and not self.brief.completes:
            board.keep_tone(0 if self.scene and any(self.brief.wrap) else TONE)
            board.room_at_home = board.labels.size - LEAST_CHANGE * (~ledger.frozen).sum()
        return board

    def _piece_shape(self) -> tuple[float, float]:
        """About half the source's side. On a fine grid they are smaller, though still many grains across."""
        size = 0.55 * (1 - 0.8 * max(self.brief.variety - USUAL_VARIETY, 0))
        height, width = (size * min(side, max(2 * USUAL_SIDE, side / 2)) for side in self.terrain.shape)
        return height * (1.7 if self.scene else 1.15), width

    def _level_for_gaps(self) -> int:
        """A small or thin gap in a large picture is matched on a finer grid, where it spans several cells."""
        level, frozen = self.source.level, self.canvas.frozen
        if self.brief.held is not None:
            while level > 1 and frozen[level - 1].size <= MOST_CELLS and (~frozen[level]).sum() < FEWEST_FREE_CELLS:
                level -= 1
        return level
