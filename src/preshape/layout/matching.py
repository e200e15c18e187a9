"""Geodesic matching: find the places of the source that would fit a window of a layout."""

from typing import NamedTuple

import numpy as np

from preshape.frpss.geodesic import fags
from preshape.layout.board import Board, Window
from preshape.layout.ledger import BARRED, appraise
from preshape.layout.terrain import PRESHAPE, Terrain
from preshape.maps.kernel import Array
from preshape.maps.paste import ABSENT
from preshape.maps.sourcemap import sample_at

MATCH_PROBES, PRICE_PROBES = 48, 24
CANDIDATES = 256
TOO_NEAR = 3  # cells. A shift this close to a neighbour's would only stretch or squash what lies between
AROUND = np.argwhere(np.ones((5, 5))) - 2


class Probes(NamedTuple):
    """Some places of a window that stand for more."""

    rows: Array
    columns: Array
    weight: float


class Wish(NamedTuple):
    """What a piece should do for a window."""

    matching: Probes
    queries: Array  # the features that it should have there
    paying: Probes
    rates: tuple[tuple[float, float], tuple[float, float]]  # see `appraise`


class Matcher:
    def __init__(self, terrain: Terrain, home_rows: Array | None, rng: np.random.Generator) -> None:
        """`home_rows` is given for a scene, whose content is looked for near its own height."""
        self.terrain, self.home_rows, self.rng = terrain, home_rows, rng

    def extending(self, board: Board, window: Window) -> Wish:
        """To go on from what a window holds into its empty places."""
        shown = board.shown(window)
        empty = shown[..., 0] == ABSENT
        probes = self._probes(_grown(empty, 4) & ~empty, MATCH_PROBES)
        queries = sample_at(self.terrain.features, shown[probes[:2]])
        return Wish(probes, queries, self._probes(empty, PRICE_PROBES), ((0.5, 0.35), (0.3, 0.15)))

    def replacing(self, board: Board, window: Window) -> Wish:
        """To agree with a window's rim, whatever is shown inside it."""
        rim = np.ones(window[2:], bool)
        top, left, bottom, right = (3 * inner for inner in board.inner_sides(window))
        rim[top : window.height - bottom, left : window.width - right] = False
        probes = self._probes(rim | board.frozen(window), MATCH_PROBES)
        return self._covering(board, window, probes, sample_at(self.terrain.features, board.shown(window)[probes[:2]]))

    def bridging(self, board: Board, window: Window, anchor: Array, sides: Array, interpolate: bool) -> Wish:
        """To look like what lies between the two `sides` of a seam, as FAGS interpolates it."""
        probes = self._probes(np.ones(window[2:], bool), MATCH_PROBES)
        first, second = (board.sources(side, window)[1:-1, 1:-1][probes[:2]] for side in sides)
        positions = np.concatenate([first[:, :2], first[:, 2:], second[:, 2:]])
        features = sample_at(self.terrain.features, positions).reshape(3, len(first), -1)
        if not interpolate:
            return self._covering(board, window, probes, features[0])
        # Near the seam, Dirichlet weights mix what each place shows with what both sides would show there.
        distance = abs(probes.rows + window.top - anchor[0]) + abs(probes.columns + window.left - anchor[1])
        nearness = np.exp(-4 * distance / (window.height + window.width))
        weights = np.vstack([1 - nearness, self.rng.dirichlet((1, 1))[:, None] * nearness])
        queries = (weights[..., None] * features).sum(0, dtype=np.float32)
        between = fags(sample_at(self.terrain.preshapes, positions).reshape(3, len(first), -1), weights)
        queries[:, PRESHAPE] = self.terrain.preshape_weight * between
        return self._covering(board, window, probes, queries)

    def best(self, board: Board, window: Window, anchor: Array, wish: Wish, count: int) -> list[Array]:
        """Up to `count` pieces for a window, each of which covers its `anchor`."""
        matching, queries, paying, rates = wish
        places = np.concatenate([matching[:2], paying[:2]], 1).T + window[:2]
        probes = np.ascontiguousarray(np.concatenate([places % board.labels.shape, places - anchor], 1))
        weighed = np.array(rates) * ((matching.weight,), (paying.weight,))
        neighbours = board.continuations(window, anchor)
        barred = np.full((len(neighbours) + count, 3), -1)
        barred[count:, :2], barred[count:, 2] = neighbours, TOO_NEAR

        def costs_of(candidates: Array) -> Array:
            costs = np.empty(len(candidates))
            appraise(board.ledger, board.features, probes, queries, weighed, candidates, barred, costs)
            return costs

        candidates = self._candidates(anchor)
        costs = costs_of(candidates)
        if not len(queries):  # the first piece has nothing to match, and is left to chance
            costs += 0.02 * paying.weight * len(paying.rows) * self.rng.gumbel(size=len(costs))
        centre = np.array([window.top + window.height // 2, window.left + window.width // 2])
        pieces: list[Array] = []
        for _ in range(count):
            if costs.min() >= BARRED / 2:
                break
            position = candidates[costs.argmin()]
            costs[abs(candidates - position).max(1) <= 2] = BARRED
            if len(queries):  # the random candidates are sparse, so look around the best
                position = position + AROUND[costs_of(position + AROUND).argmin()]
            barred[len(pieces)] = *position, 0
            pieces.append(np.concatenate([centre, position + centre - anchor]))
        return pieces

    def _covering(self, board: Board, window: Window, probes: Probes, queries: Array) -> Wish:
        return Wish(probes, queries, self._probes(~board.frozen(window), PRICE_PROBES), ((0.5, 0.5), (1, 0)))

    def _probes(self, mask: Array, most: int) -> Probes:
        places = mask.ravel().nonzero()[0]
        count = min(len(places), most)
        chosen = places[((np.arange(count) + self.rng.random(count)) * (len(places) / max(count, 1))).astype(int)]
        return Probes(chosen // mask.shape[1], chosen % mask.shape[1], len(places) / max(count, 1))

    def _candidates(self, anchor: Array) -> Array:
        height, width = self.terrain.shape
        candidates = self.rng.integers((height, width), size=(CANDIDATES, 2))
        if self.home_rows is None:
            candidates[0] = anchor  # staying in place, which a low variety favours
            return candidates
        home = self.home_rows[anchor[0]]
        level = min(width, CANDIDATES // 2)  # a level horizon only continues at its own height
        candidates = candidates[CANDIDATES // 2 - level :]
        candidates[:, 0] = home + self.rng.normal(0.5, 0.08 * height, len(candidates))
        candidates[:level, 0] = home
        candidates[:level, 1] = self.rng.permutation(width)[:level]
        return candidates


def _grown(mask: Array, radius: int) -> Array:
    grown = mask.copy()
    for step in (1, radius - 1):
        grown[step:] |= grown[:-step]
        grown[:-step] |= grown[step:]
        grown[:, step:] |= grown[:, :-step]
        grown[:, :-step] |= grown[:, step:]
    return grown
