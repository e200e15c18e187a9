"""Patch matching: the parts of the source that would fit a window of a layout.

An expansion move is too slow to try for every candidate, so its cost is first estimated at a few probes.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from preshape.synthesis.energy import ESTIMATE, USABLE, Energy, change_costs
from preshape.synthesis.expansion import OLD, PLACE, Window
from preshape.synthesis.kernel import Array, kernel
from preshape.synthesis.pyramid import grown
from preshape.synthesis.seam_cost import ABSENT, SeamFeatures, swap_costs
from preshape.synthesis.state import Piece, SolverState

SEAM_PROBES, COST_PROBES = 48, 24
CANDIDATES, LIKEST, SHORTLIST = 128, 12, 16
SKIM = 4  # of the probes, one in this many chooses the shortlist
TOO_NEAR = 3  # cells. A shift this close to a neighbour's would only stretch or squash what lies between
BARRED = 1e9
AROUND = np.argwhere(np.ones((3, 3))) - 1
RIM = 3  # cells

Snap = Callable[[Array], Array]  # from (n, 2) shifts to the nearest that are allowed


class Query(NamedTuple):
    """What a piece should do for a window. The masks are over the rows of `places`."""

    window: Window
    places: Array
    matching: Array  # where it should look like what is there
    paying: Array  # where it would be shown
    rates: tuple[float, float, float, float]  # for a probe of each mask, when the piece covers it and when not


def extending(state: SolverState, window: Window) -> Query:
    """To go on from what a window holds into its empty places."""
    places, inside = state.places(state.held[0], window)
    empty = inside & (places[:, OLD] == ABSENT)
    near = grown(empty.reshape(window.height + 2, -1), 4).ravel()
    return Query(window, places, near & inside & ~empty, empty, (0.5, 0.35, 0.3, 0.15))


def replacing(state: SolverState, window: Window, rim_only: bool) -> Query:
    """To agree with all that a window shows, or only with its rim and what is frozen."""
    places, inside = state.places(state.held[0], window)
    frozen, matching = inside & state.energy.frozen[places[:, PLACE], places[:, PLACE + 1]], inside.copy()
    if rim_only:  # but for the sides where the canvas ends
        ring = places[:, PLACE:].reshape(window.height + 2, -1, 2)
        top, left, bottom, right = (1 + RIM * (each >= 0) for each in (*ring[0, 0].tolist(), *ring[-1, -1].tolist()))
        matching.reshape(ring.shape[:2])[top:-bottom, left:-right] = False
    return Query(window, places, matching | frozen, inside & ~frozen, (0.5, 0.5, 1.0, 0.0))


def best_pieces(
    state: SolverState,
    query: Query,
    anchor: tuple[int, int],
    count: int,
    home_rows: Array | None,
    guided: bool,
    snap: Snap | None,
    rng: np.random.Generator,
) -> list[Piece]:
    """Up to `count` pieces, each of which covers `anchor`. A scene's are looked for near their `home_rows`."""
    window, (height, width) = query.window, state.features.values.shape[:2]
    row, column = anchor[0] - window.top + 1, anchor[1] - window.left + 1
    probes, neighbours, weights = (
        np.empty((SEAM_PROBES + COST_PROBES, 6), np.int32),
        np.empty((64, 2), np.int64),
        np.empty(4),
    )
    matched, probed, known = _probe(
        *query[1:], window.width + 2, row, column, rng.random(len(probes)), probes, neighbours, weights
    )
    probes, neighbours = probes[:probed], neighbours[:known]

    def allowed(positions: Array) -> Array:
        return anchor + snap(positions - anchor) if snap else positions

    def estimated(candidates: Array, stride: int) -> Array:
        costs, size = np.empty(len(candidates)), len(candidates) * (probed // stride + 2)
        scratch = np.empty((size, 6), np.int32), np.empty(size, bool), np.empty(size)
        _estimate(
            state.energy, state.features, probes, matched, weights, stride, neighbours, candidates, costs, *scratch
        )
        return costs

    candidates = allowed(_candidates((height, width), anchor, home_rows, rng))
    if guided:  # what is drawn may lie anywhere in the source, and may be rare
        candidates[-LIKEST:] = _most_like_the_guide(state.energy, anchor, rng)
    if matched:
        candidates = candidates[estimated(candidates, SKIM).argpartition(SHORTLIST)[:SHORTLIST]]
        costs = estimated(candidates, 1)
    else:  # the first piece has nothing to match, and is left to chance
        costs = estimated(candidates, 2) + 0.02 * np.count_nonzero(query.paying) * rng.gumbel(size=len(candidates))
    chosen: list[list[int]] = []
    order = costs.argsort()[:SHORTLIST]
    for (y, x), cost in zip(candidates[order].tolist(), costs[order].tolist(), strict=True):
        if cost < BARRED / 2 and all(max(abs(y - y2), abs(x - x2)) > 2 for y2, x2 in chosen):
            chosen.append([y, x])
            if len(chosen) == (count if matched else 1):
                break
    if matched and chosen:  # the candidates are sparse, so look round the best
        around = allowed(np.array(chosen)[:, None] + AROUND)
        best = estimated(around.reshape(-1, 2), 1).reshape(len(chosen), -1).argmin(1)
        chosen = around[np.arange(len(chosen)), best].tolist()
    y, x = window.top + window.height // 2, window.left + window.width // 2
    return list(dict.fromkeys((y, x, at[0] + y - anchor[0], at[1] + x - anchor[1]) for at in chosen))


def _most_like_the_guide(energy: Energy, anchor: tuple[int, int], rng: np.random.Generator) -> Array:
    """(LIKEST, 2): the source positions whose surroundings best match the guide's round the anchor."""
    offered, pulls = energy.offered, energy.wanted[..., -1]
    # Flat paint has no surroundings to match. A paste or a whole thing has, and pulls harder than the rest.
    reach = int(rng.integers(2, 9)) * (pulls[anchor] > 1.5 * pulls.min())
    steps = np.vstack([reach * AROUND, reach // 2 * AROUND]) if reach else np.zeros((1, 2), np.int64)
    wanted = energy.wanted[*(steps + anchor).clip(0, np.subtract(pulls.shape, 1)).T]
    unlike = 0.0035 * rng.random(offered.shape[:2], np.float32)  # or a few places would serve for all of one paint
    _add_distances(offered, steps, wanted, unlike)
    return np.column_stack(np.divmod(unlike.ravel().argpartition(LIKEST)[:LIKEST], offered.shape[1]))


@kernel
def _add_distances(offered: Array, steps: Array, wanted: Array, sums: Array) -> None:
    """For each step, the squared distance from what is wanted there to the cell that lies that step away."""
    height, width, channels = offered.shape
    for k in range(len(steps)):
        for y in range(height):
            row = min(max(y + steps[k, 0], 0), height - 1)
            for x in range(width):
                column, total = min(max(x + steps[k, 1], 0), width - 1), sums[y, x]
                for channel in range(channels):
                    difference = offered[row, column, channel] - wanted[k, channel]
                    total += difference * difference
                sums[y, x] = total


def _candidates(
    shape: tuple[int, int], anchor: tuple[int, int], home_rows: Array | None, rng: np.random.Generator
) -> Array:
    """(n, 2): source positions to show at the anchor."""
    candidates = rng.random((CANDIDATES, 2)) * shape
    if home_rows is None:
        candidates[0] = anchor  # staying in place, which a low variety favours
        return candidates.astype(np.int64)
    level = min(shape[1], CANDIDATES // 2)  # a level horizon only continues at its own height
    candidates = candidates[CANDIDATES // 2 - level :]
    candidates[:, 0] = home_rows[anchor[0]]
    candidates[level:, 0] += rng.normal(0.5, 0.08 * shape[0], CANDIDATES // 2)
    candidates[:level, 1] = (np.arange(level) + rng.random()) * (shape[1] / level)
    return candidates.astype(np.int64)


@kernel
def _probe(
    places: Array, matching: Array, paying: Array, rates: tuple[float, ...], width: int, row: int, column: int,
    jitter: Array, probes: Array, neighbours: Array, weights: Array,
) -> tuple[int, int, int]:  # fmt: skip
    """Spread probes evenly over each mask. A probe is a row of `places`, with its step from the anchor as NEW.

    `neighbours` gets what each piece in the window would show at the anchor. Returns how many probes are for matching,
    how many there are in all, and how many neighbours.
    """
    matched = probed = known = 0
    for sort in range(2):
        mask, area = paying if sort else matching, 0
        for k in range(len(mask)):
            area += mask[k]
        count, matched, seen = min(area, COST_PROBES if sort else SEAM_PROBES), probed, 0
        spacing = area / max(count, 1)
        weights[2 * sort], weights[2 * sort + 1] = spacing * rates[2 * sort], spacing * rates[2 * sort + 1]
        for k in range(len(mask)):
            seen += mask[k]
            if mask[k] and probed - matched < count and seen > (probed - matched + jitter[probed]) * spacing:
                for field in range(6):
                    probes[probed, field] = places[k, field]
                probes[probed, 2], probes[probed, 3] = k // width - row, k % width - column
                probes[probed, OLD] = ABSENT if sort else places[k, OLD]
                probed += 1
    for i in range(1, len(places) // width - 1):
        for j in range(1, width - 1):
            k = i * width + j
            y, x = places[k, OLD] + row - i, places[k, OLD + 1] + column - j
            new = places[k, OLD] != ABSENT and known < len(neighbours)
            for other in range(known):
                new &= (neighbours[other, 0] != y) | (neighbours[other, 1] != x)
            if new:
                neighbours[known, 0], neighbours[known, 1] = y, x
                known += 1
    return matched, probed, known


@kernel
def _estimate(
    energy: Energy, features: SeamFeatures, probes: Array, matched: int, weights: Array, stride: int,
    neighbours: Array, candidates: Array, costs: Array, places: Array, covered: Array, each: Array,
) -> None:  # fmt: skip
    """The cost of showing each candidate at the anchor, from every `stride`th probe. BARRED if it may not be."""
    cells = energy.cells
    for sort in range(2):
        start, stop, count = matched * sort, len(probes) if sort else matched, 0
        for c in range(len(candidates)):
            for k in range(start, stop, stride):
                row, column = candidates[c, 0] + probes[k, 2], candidates[c, 1] + probes[k, 3]
                values = probes[k, 0], probes[k, 1], np.int32(row), np.int32(column), probes[k, 4], probes[k, 5]
                for field in range(6):
                    places[count, field] = values[field]
                inside = 0 <= row < cells.shape[0] and 0 <= column < cells.shape[1]
                covered[count] = inside and cells[row, column, USABLE] > 0
                count += 1
        if sort:
            change_costs(energy, places, covered[:count], np.int64(ESTIMATE), each)
        else:
            swap_costs(features, places, covered[:count], each)
        count = 0
        for c in range(len(candidates)):
            total = costs[c] if sort else 0.0
            for _ in range(start, stop, stride):
                cost = each[count] if sort else each[count] / (1 + 0.3 * each[count])  # a cut goes round the worst
                total += stride * (weights[2 * sort] * cost if covered[count] else weights[2 * sort + 1])
                count += 1
            costs[c] = total
    for c in range(len(candidates)):
        row, column = candidates[c, 0], candidates[c, 1]
        allowed = 0 <= row < cells.shape[0] and 0 <= column < cells.shape[1] and cells[row, column, USABLE] > 0
        for k in range(len(neighbours)):
            allowed &= max(abs(row - neighbours[k, 0]), abs(column - neighbours[k, 1])) > TOO_NEAR
        costs[c] += BARRED * (not allowed)
