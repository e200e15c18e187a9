"""The search for a layout: cover the canvas with pieces, then refine it by expansion moves at its worst places."""

from dataclasses import dataclass

import numpy as np

from preshape.synthesis.energy import EXCESS, STIFFNESS, USABLE
from preshape.synthesis.expansion import Window
from preshape.synthesis.kernel import Array
from preshape.synthesis.matching import Query, Snap, best_pieces, extending, replacing
from preshape.synthesis.seam_cost import seam_costs
from preshape.synthesis.source_map import EMPTY, find_seams
from preshape.synthesis.state import Move, SolverState, filled_by

OVERLAP = 10  # cells that a new piece may cut back into its neighbours
LEAST_REACH = 6  # cells to each side, of a window in which a layout is refined
LEAST_GAIN = 0.3  # for which a further piece is worth having


@dataclass(frozen=True)
class Search:
    rng: np.random.Generator
    home_rows: Array | None  # for a scene, the source row that each row of the canvas corresponds to
    guided: bool = False
    snap: Snap | None = None

    def initialise(self, state: SolverState, piece_shape: tuple[float, float], tries: int) -> None:
        """Fill the empty places in reading order, from a random corner.

        Each piece is the best of `tries`, or with 0 any that fits. It covers its anchor, since an expansion move
        takes every empty place that it may. So there are no more moves than places.
        """
        rng, shape = self.rng, np.array(state.labels.shape)
        backward, by_columns = rng.random(2) < 0.5, rng.random() < 0.5
        scanned = state.labels[:: -1 if backward[0] else 1, :: -1 if backward[1] else 1]
        lines, terms = scanned.T if by_columns else scanned, state.energy.terms
        imbalance = float(terms[:, EXCESS] ** 2 @ terms[:, STIFFNESS]) / max(state.empty, 1) ** 2

        def merit(move: Move) -> float:
            # Any piece brings the counts nearer their targets; only what it does beyond that tells pieces apart.
            filled = filled_by(move)
            expected = 0.8 * imbalance * ((state.empty - filled) ** 2 - state.empty**2)
            return (move.cost - expected) / (filled + 1) ** 0.5

        for line in np.flatnonzero((lines == EMPTY).any(1)).tolist():
            for _ in range(lines.shape[1]):
                if not state.empty or lines[line, first := lines[line].argmin()] != EMPTY:
                    break
                corner = np.array([first, line] if by_columns else [line, first])
                start, end = corner - OVERLAP, corner + 1 + (piece_shape * rng.uniform(0.55, 1.45, 2)).astype(int)
                end = np.where(end > shape - 6, shape + OVERLAP * np.array(state.wrap), end)  # leave no sliver
                y, x = np.where(backward, shape - 1 - corner, corner).tolist()
                window = state.window(*np.where(backward, (shape - end, shape - start), (start, end)).flat)
                top, left = (
                    min(max(window.top, y - window.height + 1), y),
                    min(max(window.left, x - window.width + 1), x),
                )
                window = Window(top, left, window.height, window.width)
                moves = self._attempts(state, extending(state, window), (y, x), tries) if tries else []
                if not moves:
                    usable = np.argwhere(state.energy.cells[..., USABLE])
                    anywhere = usable[rng.choice(len(usable))].tolist()
                    moves = [state.attempt((y, x, *anywhere), window)]
                state.commit(min(moves, key=merit))
        assert not state.empty

    def refine(self, state: SolverState, spots: int, reach: float) -> None:
        """At `spots` places on the seams, the worst most often: cut anew, or add a patch of up to `reach` cells."""
        while spots > 0 and len((seams := find_seams(state.labels, state.pieces, state.energy.period)).first):
            at_once = min(spots, len(seams.first) // 100 + 1)  # finding the seams again costs a pass over the canvas
            spots -= at_once
            for seam in self._drawn(seam_costs(state.features, seams) ** 1.5, at_once):
                (y, x), other = seams.first[seam].tolist(), tuple(seams.second[seam].tolist())
                window = self._around(state, y, x, reach)
                for label in {state.labels[y, x], state.labels[other]}:
                    move = state.attempt(tuple(state.pieces[label].tolist()), window)
                    if move.cost < -1e-3 and not state.would_copy(move):
                        state.commit(move)
                self._patch(state, replacing(state, window, rim_only=False), (y, x), 2)

    def follow_guide(self, state: SolverState, spots: int, reach: float) -> None:
        """As `refine`, at the places that are least like the guide."""
        energy = state.energy
        while spots > 0:
            shown = state.source_map().fetch(energy.offered)
            misfit = ((shown - energy.wanted[..., :-1]) ** 2).sum(-1) * energy.wanted[..., -1]
            at_once = min(spots, misfit.size // 500 + 1)
            spots -= at_once
            for place in self._drawn((misfit + 0.01) * ~energy.frozen, at_once):
                y, x = divmod(place, misfit.shape[1])
                self._patch(state, replacing(state, self._around(state, y, x, reach), rim_only=True), (y, x), 3)

    def _drawn(self, chances: Array, count: int) -> list[int]:
        running = np.cumsum(chances)
        return running.searchsorted(self.rng.random(count) * running[-1]).tolist()

    def _around(self, state: SolverState, y: int, x: int, reach: float) -> Window:
        tall, wide = (
            (LEAST_REACH * (reach / LEAST_REACH) ** self.rng.random() * self.rng.lognormal(0, 0.3, 2))
            .astype(int)
            .tolist()
        )
        return state.window(y - tall - 1, x - wide - 1, y + tall + 2, x + wide + 2)

    def _attempts(self, state: SolverState, query: Query, anchor: tuple[int, int], count: int) -> list[Move]:
        pieces = best_pieces(state, query, anchor, count, self.home_rows, self.guided, self.snap, self.rng)
        return [state.attempt(piece, query.window) for piece in pieces]

    def _patch(self, state: SolverState, query: Query, anchor: tuple[int, int], tries: int) -> None:
        best = min(self._attempts(state, query, anchor, tries), key=lambda move: move.cost, default=None)
        if best and best.cost < -LEAST_GAIN and not state.would_copy(best):
            state.commit(best)
