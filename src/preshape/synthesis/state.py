"""The solver's state: a layout in the making, its energy, and the expansion move that changes both."""

from typing import NamedTuple

import numpy as np

from preshape.parallel import interruption
from preshape.synthesis.energy import COMMIT, EXCESS, MARGINAL, STIFFNESS, TRIAL, Energy, change_costs
from preshape.synthesis.expansion import OLD, Window, assign, expand, window_places
from preshape.synthesis.kernel import Array
from preshape.synthesis.seam_cost import ABSENT, SeamFeatures
from preshape.synthesis.source_map import EMPTY, SourceMap, Wrap

Piece = tuple[int, ...]  # a place on the canvas (y, x), and the source position shown there


class Move(NamedTuple):
    """An expansion move that has been cut and costed, but not made."""

    piece: Piece
    places: Array
    taken: Array
    cost: float


class SolverState:
    def __init__(self, features: SeamFeatures, energy: Energy, wrap: Wrap, held: list[Piece], parts: Array) -> None:
        """`held` is the pieces that show the frozen places, and `parts` says which, counting from 1."""
        self.features, self.wrap, self.held, self.parts = features, wrap, held, parts * energy.frozen
        self.held_energy = energy._replace(terms=energy.terms.copy(), moments=energy.moments.copy())
        self.energy = self.held_energy._replace(overhang=0)  # only a held piece may be mirrored
        self.labels: Array = np.full(energy.frozen.shape, EMPTY, np.int32)
        self.pieces = np.array(held + held[:1] * 32)  # the row after those in use is where a new piece is tried
        self.label_of = {piece: label for label, piece in enumerate(held)}
        self.cost = 0.0
        self.most_unmoved = np.inf  # how many places may show the source as it was
        self.empty = self.labels.size
        for number, piece in enumerate(held if energy.frozen.any() else (), 1):
            places, _ = self.places(piece, Window(0, 0, *parts.shape))
            self.commit(Move(piece, places, np.pad(self.parts == number, 1).ravel(), 0))

    def extend_held(self, depth: int) -> None:
        """Let what is held run on for `depth` cells, so that its neighbours have room to choose their cut."""
        for number, piece in enumerate(self.held, 1):
            rows, columns = (np.flatnonzero((self.parts == number).any(axis)) for axis in (1, 0))
            if len(rows):
                ends = rows[0] - depth, columns[0] - depth, rows[-1] + 1 + depth, columns[-1] + 1 + depth
                self.commit(self.attempt(piece, self.window(*ends)))

    def would_copy(self, move: Move) -> bool:
        """Whether a move would leave the sample too nearly the source itself."""
        if self.most_unmoved == np.inf or move.piece[:2] != move.piece[2:]:
            return False
        unmoved = (self.pieces[:, :2] == self.pieces[:, 2:]).all(1)
        return bool(unmoved[self.labels].sum() + move.taken.sum() > self.most_unmoved)

    def add_moments(self, weight: float) -> None:
        """Start to charge for the moments, once the canvas is covered."""
        moments = self.energy.moments
        moments[STIFFNESS] = weight / self.labels.size
        self.cost += float(moments[EXCESS] ** 2 @ moments[STIFFNESS])

    def window(self, top: int, left: int, bottom: int, right: int) -> Window:
        """Cut down to the canvas, or on a tile to less than one turn."""
        rows = _span(int(top), int(bottom), self.labels.shape[0], self.wrap[0])
        columns = _span(int(left), int(right), self.labels.shape[1], self.wrap[1])
        return Window(rows.start, columns.start, len(rows), len(columns))

    def places(self, piece: Piece, window: Window) -> tuple[Array, Array]:
        spare = len(self.label_of)
        self.pieces[spare] = piece
        return window_places(self.labels, self.pieces, self.energy.period, spare, window)

    def attempt(self, piece: Piece, window: Window) -> Move:
        interruption.get()()
        places, free = self.places(piece, window)
        energy, unary = self.held_energy if piece in self.held else self.energy, np.empty(len(places))
        change_costs(energy, places, free, MARGINAL, unary)
        taken, seams = expand(self.features, places, window.width, free, unary)
        return Move(piece, places, taken, seams + change_costs(energy, places, taken, TRIAL, unary))

    def commit(self, move: Move) -> None:
        label = self.label_of.setdefault(move.piece, len(self.label_of))
        if len(self.label_of) == len(self.pieces):
            self.pieces = np.vstack([self.pieces, self.pieces])
        self.pieces[label] = move.piece
        change_costs(self.energy, move.places, move.taken, COMMIT, np.empty(len(move.taken)))
        assign(self.labels, move.places, move.taken, label)
        self.cost += move.cost
        self.empty -= self.empty and filled_by(move)

    def source_map(self) -> SourceMap:
        height, width = self.features.values.shape[:2]
        return SourceMap(self.labels, self.pieces[: len(self.label_of)], self.energy.frozen, (height, width), self.wrap)


def filled_by(move: Move) -> int:
    """How many empty places it covers."""
    return int(np.count_nonzero(move.taken & (move.places[:, OLD] == ABSENT)))


def _span(start: int, end: int, size: int, wraps: bool) -> range:
    excess = max(end - start - max(size - 2, 1), 0)
    return range(start + excess // 2, end - (excess + 1) // 2) if wraps else range(max(start, 0), min(end, size))
