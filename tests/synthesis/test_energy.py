"""The energy that the solver keeps up move by move, against the formula in docs/architecture.md."""

import numpy as np
import pytest
from scipy import ndimage

from preshape.synthesis.constraints import Constraints
from preshape.synthesis.energy import CROPPING, FIRST_MOMENT, KIND, STRUCTURE
from preshape.synthesis.expansion import Window
from preshape.synthesis.seam_cost import INTERIOR, MASKING, MOST, SOLIDITY
from preshape.synthesis.solver import Solver
from preshape.synthesis.source import Source

BALL = np.hypot(*(np.indices((96, 128)) - np.reshape((68, 50), (2, 1, 1)))) < 10
TASKS = {
    "variation": Constraints((96, 128)),
    "wider, at a low variety": Constraints((80, 200), variety=0.2),
    "tile": Constraints((96, 128), (True, True)),
    "keep": Constraints((96, 128), held=BALL),
    "avoid": Constraints((96, 128), avoid=BALL),
    "outpaint": Constraints((120, 180), held=np.ones((96, 128), bool), outpaints=True),
    "guide": Constraints((96, 128), guide=np.random.default_rng(0).random((96, 128, 3), np.float32)),
}


def at(values, positions):
    """With the source mirrored past its edges."""
    padded = np.pad(values, ((99, 99), (99, 99), (0, 0)), "symmetric").astype(float)
    return padded[tuple(np.moveaxis(positions + 99, -1, 0))]


def seam_energy(state):
    values, cutting, _ = state.features
    _, _, step, first, second = state.source_map().seams
    total = 0
    for a, b in ((first, second - step), (first + step, second)):
        here, there = at(cutting, a), at(cutting, b)
        ratio = ((at(values, a) - at(values, b)) ** 2).sum(1) * (1 / here[:, MASKING] + 1 / there[:, MASKING]) / 4
        cost = ratio * (0.15 + ratio) / (1.5 + 0.08 * ratio) + here[:, SOLIDITY] + there[:, SOLIDITY]
        inside = ((np.minimum(a, b) >= 0) & (np.maximum(a, b) < values.shape[:2])).all(1)
        cost = np.where(inside, cost, 2 * cost + 0.2) + np.minimum(here, there)[:, INTERIOR] / 2
        total += cost.clip(max=MOST).sum()
    return total


def whole_energy(state, empty):
    """From the labels alone. `empty` is the energy as it was before any place was covered."""
    places, size = np.dstack(np.indices(state.labels.shape)), np.array(empty.cells.shape[:2])
    pieces, period = state.pieces[state.labels], np.array(empty.period)
    shown = pieces[..., 2:] + (places - pieces[..., :2] + period // 2) % period - period // 2
    cells, cell = at(empty.cells, shown), at(np.dstack(np.indices(size)), shown).astype(int)

    ends = ((places == 0) & (cell > 0)) | ((places == np.array(state.labels.shape) - 1) & (cell < size - 1))
    unary = empty.rows[places[..., 0], cell[..., 0]]
    unary += cells[..., CROPPING] * (ends & ~np.array(state.wrap)).any(2)
    unary += empty.wanted[..., -1] * ((empty.wanted[..., :-1] - at(empty.offered, shown)) ** 2).sum(2)

    bins, counts = (shown - places + 2) % size // 4, np.zeros(len(empty.terms))
    np.add.at(counts, cell @ (size[1], 1), 1)
    np.add.at(counts, size.prod() + bins @ (-(-size[1] // 4), 1), cells[..., STRUCTURE])
    np.add.at(counts, cells[..., KIND].astype(int), 1)
    excess, stiffness, slope = empty.terms.T
    moments = cells[..., FIRST_MOMENT:].sum((0, 1)) ** 2 @ state.energy.moments[1]
    return seam_energy(state) + unary.sum() + (excess + counts) ** 2 @ stiffness + counts @ slope + moments


@pytest.mark.parametrize("task", TASKS)
def test_each_moves_cost_is_the_change_in_the_whole_energy(scene, task):
    # From a random cover, which many moves improve.
    solver, rng = Solver(Source(scene / np.float32(255)), TASKS[task], ["seam-search"]), np.random.default_rng(0)
    state = solver.layout(0)
    empty = solver.energy._replace(terms=np.column_stack([solver.energy.terms[:, 0], state.energy.terms[:, 1:]]))
    free, changed = np.argwhere(~state.energy.frozen), 0
    for _ in range(25):
        y, x = rng.choice(free).tolist()
        piece = (y, x, *rng.integers(empty.cells.shape[:2]).tolist())
        move = state.attempt(piece, state.window(y - 9, x - 12, y + 9, x + 12))
        before, cost = whole_energy(state, empty), state.cost
        state.commit(move)
        assert state.cost - cost == pytest.approx(whole_energy(state, empty) - before, abs=0.1, rel=1e-3)
        changed += move.taken.any()
    assert changed


@pytest.mark.parametrize("task", ["variation", "wider, at a low variety", "tile"])
def test_a_whole_search_keeps_the_energy(scene, task):
    solver = Solver(Source(scene / np.float32(255)), TASKS[task])
    state = solver.layout(1)
    empty = solver.energy._replace(terms=np.column_stack([solver.energy.terms[:, 0], state.energy.terms[:, 1:]]))
    at_the_start = empty.terms[:, 0] ** 2 @ empty.terms[:, 1]
    assert state.cost + at_the_start == pytest.approx(whole_energy(state, empty), rel=1e-3)


def test_an_expansion_takes_every_empty_place_that_it_may_however_bad_the_seam():
    dither = (np.indices((96, 128)).sum(0) % 2)[..., None] + ndimage.gaussian_filter(np.eye(96, 128), 1)[..., None]
    solver = Solver(Source(dither.astype(np.float32)), Constraints((96, 128)))
    state = solver.layout(0)
    state.features.values[:] = np.random.default_rng(0).normal(0, 1e6, state.features.values.shape)
    state.labels[10:20, 10:20] = -1
    state.commit(state.attempt((15, 15, 30, 40), Window(5, 5, 20, 20)))
    assert state.labels.min() >= 0
