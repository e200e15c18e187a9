"""Geodesic matching: find the places of the source that would fit a window of a layout."""

import numpy as np

from preshape.frpss.geodesic import fags
from preshape.layout.board import Board, Window
from preshape.layout.ledger import appraise
from preshape.layout.terrain import PRESHAPE, Terrain
from preshape.maps.kernel import Array
from preshape.maps.paste import ABSENT
from preshape.maps.sourcemap import sample_at

MATCH_PROBES, PRICE_PROBES = 48, 24
CANDIDATES = 256
TOO_NEAR = 3  # cells. A shift this close to a neighbour's would only stretch or squash what lies between
AROUND = np.argwhere(np.ones((5, 5))) - 2


class Matcher:
    def __init__(self, terrain: Terrain, home_rows: Array | None, rng: np.random.Generator) -> None:
        """`home_rows` is given for a scene, whose content is looked for near its own height."""
        self.terrain, self.home_rows, self.rng = terrain, home_rows, rng

    def extending(self, board: Board, window: Window, anchor: Array, count: int) -> list[Array]:
        """Pieces that go on from what a window holds into its empty places."""
        sources = board.shown(window)
        empty = sources[..., 0] == ABSENT
        probes, span = self._probes(_grown(empty, 4) & ~empty, MATCH_PROBES)
        queries = sample_at(self.terrain.features, sources[tuple(probes.T)])
        paying, area = self._probes(empty, PRICE_PROBES)
        weights = [(0.5 * span, 0, 0.35 * span), (0, 0.3 * area, 0.15 * area)]
        whim = 0 if len(probes) else 0.02 * empty.sum()
        return self._best(board, window, anchor, probes, paying, queries, weights, count, whim)

    def replacing(self, board: Board, window: Window, anchor: Array, count: int) -> list[Array]:
        """Pieces that agree with a window's rim, whatever they show inside it."""
        rim = np.ones((window.height, window.width), bool)
        top, left, bottom, right = (3 * inner for inner in board.inner_sides(window))
        rim[top : window.height - bottom, left : window.width - right] = False
        probes, span = self._probes(rim | board.frozen(window), MATCH_PROBES)
        queries = sample_at(self.terrain.features, board.shown(window)[tuple(probes.T)])
        return self._covering(board, window, anchor, probes, span, queries, count)

    def bridging(
        self, board: Board, window: Window, anchor: Array, sides: Array, interpolate: bool, count: int
    ) -> list[Array]:
        """Pieces that look like what lies between the two `sides` of a seam, as FAGS interpolates it."""
        probes, span = self._probes(np.ones((window.height, window.width), bool), MATCH_PROBES)
        first, second = (board.sources(side, window)[1:-1, 1:-1][tuple(probes.T)] for side in sides)
        features = self.terrain.features
        queries = sample_at(features, first[:, :2])
        if interpolate:
            # Near the seam, Dirichlet weights mix what each place shows with what both sides would show there.
            nearness = np.exp(-np.abs(probes + window[:2] - anchor).sum(1) / (0.25 * (window.height + window.width)))
            weights = self.rng.dirichlet(np.ones(2))[:, None] * nearness
            weights = np.vstack([1 - nearness, weights])
            positions = first[:, :2], first[:, 2:], second[:, 2:]
            queries = sum(w[:, None] * sample_at(features, p) for w, p in zip(weights, positions, strict=True))
            between = fags([sample_at(self.terrain.preshapes, p) for p in positions], weights)
            queries[:, PRESHAPE] = self.terrain.preshape_weight * between
        return self._covering(board, window, anchor, probes, span, queries.astype(np.float32), count)

    def _covering(
        self, board: Board, window: Window, anchor: Array, probes: Array, span: float, queries: Array, count: int
    ) -> list[Array]:
        paying, area = self._probes(~board.frozen(window), PRICE_PROBES)
        weights = [(0.5 * span, 0, 0.5 * span), (0, area, 0)]
        return self._best(board, window, anchor, probes, paying, queries, weights, count, 0)

    def _probes(self, mask: Array, most: int) -> tuple[Array, float]:
        """Some places of a mask, and how many each stands for."""
        places = np.flatnonzero(mask)
        chosen = places[self.rng.permutation(len(places))[:most]]
        return np.array(divmod(chosen, mask.shape[1])).T, len(places) / max(len(chosen), 1)

    def _best(
        self,
        board: Board,
        window: Window,
        anchor: Array,
        probes: Array,
        paying: Array,
        queries: Array,
        weights: list[tuple[float, float, float]],
        count: int,
        whim: float,
    ) -> list[Array]:
        places = np.concatenate([probes, paying]) + window[:2]
        steps, places = places - anchor, places % board.labels.shape
        rates = np.array(weights, float).repeat((len(probes), len(paying)), 0)
        taken = board.continuations(window, anchor)

        def ranked(candidates: Array) -> Array:
            costs = appraise(board.ledger, board.features, places, steps, queries, rates, candidates, taken, TOO_NEAR)
            if whim:
                costs += whim * self.rng.gumbel(size=len(costs))
            order = costs.argsort(kind="stable")
            return candidates[order[costs[order] < 1e9]]

        candidates = ranked(self._candidates(anchor))
        if len(candidates) and not whim:  # the random ones are sparse, so look around the best
            polished = [ranked(candidate + AROUND)[0] for candidate in candidates[: min(count, 2)]]
            candidates = np.array([*polished, *candidates[len(polished) : count]])
        centre = np.array(window[:2]) + np.array(window[2:]) // 2
        positions = dict.fromkeys(map(tuple, (candidates[:count] + centre - anchor).tolist()))
        return [np.array([*centre, *position]) for position in positions]

    def _candidates(self, anchor: Array) -> Array:
        height, width = self.terrain.shape
        rows = self.rng.integers(height, size=CANDIDATES)
        if self.home_rows is not None:
            drift = self.rng.normal(0, 0.08 * height, CANDIDATES).round().astype(int)
            drift[: CANDIDATES // 2] = 0  # a level horizon only continues at its own height
            rows = (self.home_rows[anchor[0] % len(self.home_rows)] + drift).clip(0, height - 1)
        return np.array(divmod(np.unique(rows * width + self.rng.integers(width, size=CANDIDATES)), width)).T.copy()


def _grown(mask: Array, radius: int) -> Array:
    grown = mask.copy()
    for step in (1, radius - 1):
        grown[step:] |= grown[:-step]
        grown[:-step] |= grown[step:]
        grown[:, step:] |= grown[:, :-step]
        grown[:, :-step] |= grown[:, step:]
    return grown
