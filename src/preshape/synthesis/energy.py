"""What a layout costs beyond its seams: a cost for each place, and global terms.

A global term is a count: how often one source cell is shown, how much of the structure moved by one shift, how many
cells of one kind are shown, or the sum of one moment. Each pays stiffness * (count - target)**2 + slope * count.
"""

from typing import NamedTuple

import numpy as np

from preshape.synthesis.expansion import NEW, OLD, PLACE
from preshape.synthesis.kernel import Array, inlined, kernel
from preshape.synthesis.pyramid import Shape
from preshape.synthesis.seam_cost import ABSENT
from preshape.synthesis.source_map import reflect

SHIFT_BIN = 4  # cells; shifts this close look alike
MOMENTS = 8
EXCESS, STIFFNESS, SLOPE = range(3)  # a global term's count less its target, and its two weights
STRUCTURE, CROPPING, KIND, USABLE, FIRST_MOMENT = range(5)
MARGINAL, ESTIMATE, TRIAL, COMMIT = range(4)


class Energy(NamedTuple):
    terms: Array  # (n, 3): those of the cells, the shifts and the kinds, in that order
    moments: Array  # (3, MOMENTS): the excess and stiffness of each moment, and room to sum a change
    cells: Array  # (h, w, 4 + MOMENTS): of each source cell, the columns from STRUCTURE on. KIND is a row of `terms`
    rows: Array  # (H, h): the cost of showing a source row on a row of the canvas
    wanted: Array  # (H, W, C + 1): the look that a guide wants at each place, and how strongly
    offered: Array  # (h, w, C): the look of each source cell
    frozen: Array  # (H, W)
    period: Shape
    overhang: int  # how far a piece may run on past the source's edge, as its mirror image


def shift_bins(source: Shape) -> Shape:
    return -(-source[0] // SHIFT_BIN), -(-source[1] // SHIFT_BIN)


@inlined
def _shift_bin(shift: int, size: int) -> int:
    """Shifts wrap round, since the source rolled sideways is no new picture."""
    shift += SHIFT_BIN // 2
    if not 0 <= shift < size:
        shift = shift + size if -size <= shift < 0 else shift % size
    return shift >> 2


@inlined
def _crops(place: int, size: int, period: int, position: int, source_size: int) -> bool:
    """Whether the canvas ends here though the source goes on."""
    return (((place == 0) & (position > 0)) | ((place == size - 1) & (position < source_size - 1))) & (period != size)


@kernel
def change_costs(energy: Energy, places: Array, chosen: Array, mode: int | np.int64, costs: Array) -> float:
    """What it costs if the `chosen` rows of `places` show their new source position in place of the old.

    MARGINAL writes the cost of each change on its own to `costs`, and unchooses those that are not allowed.
    It passes over empty places, which change at any cost; ESTIMATE does not. TRIAL returns the exact cost of them all.
    COMMIT also leaves the global terms updated.
    """
    terms, moments, cells, rows, wanted, offered, frozen, period, overhang = energy
    height, width = cells.shape[:2]
    channels, total = offered.shape[2], 0.0
    for m in range(MOMENTS):
        moments[2, m] = 0
    for turn in range(2 if mode == TRIAL else 1):  # the second turn takes the first back
        for k in range(len(chosen)):
            y, x, row, column = places[k, PLACE], places[k, PLACE + 1], places[k, NEW], places[k, NEW + 1]
            if chosen[k] and mode < TRIAL:
                within = -overhang <= row < height + overhang and -overhang <= column < width + overhang
                changes = not frozen[y, x] and (row != places[k, OLD] or column != places[k, OLD + 1])
                chosen[k] = within and changes and cells[reflect(row, height), reflect(column, width), USABLE] > 0
            costs[k] = 0
            if not chosen[k] or (mode == MARGINAL and places[k, OLD] == ABSENT):
                continue
            change = 0.0
            for side in range(NEW if places[k, OLD] == ABSENT else OLD, NEW + 1, 2):
                row, column = places[k, side], places[k, side + 1]
                sign = (side - 1) * (1 - 2 * turn)
                shift = _shift_bin(row - y, height) * ((width + SHIFT_BIN - 1) >> 2) + _shift_bin(column - x, width)
                row, column = reflect(row, height), reflect(column, width)
                structure = cells[row, column, STRUCTURE]

                cost = rows[y, row]
                cropped = _crops(y, frozen.shape[0], period[0], row, height)
                cost += cells[row, column, CROPPING] * (cropped | _crops(x, frozen.shape[1], period[1], column, width))
                for c in range(channels):
                    difference = wanted[y, x, c] - offered[row, column, c]
                    cost += wanted[y, x, channels] * difference * difference

                counted = row * width + column, height * width + shift, int(cells[row, column, KIND])
                for n in range(3):
                    term, amount = np.uint32(counted[n]), structure if n == 1 else 1.0
                    excess = terms[term, EXCESS]
                    if mode >= TRIAL:  # the others take half the slope: a move changes many places, and so overshoots
                        terms[term, EXCESS] = excess + sign * amount
                        excess += terms[term, EXCESS]
                    cost += amount * (terms[term, STIFFNESS] * excess + terms[term, SLOPE])
                if mode < TRIAL:
                    for m in range(MOMENTS):
                        cost += cells[row, column, FIRST_MOMENT + m] * moments[STIFFNESS, m] * moments[EXCESS, m]
                elif not turn:
                    for m in range(MOMENTS):
                        moments[2, m] += sign * cells[row, column, FIRST_MOMENT + m]
                change += sign * cost
            costs[k] = change
            total += change * (1 - turn)
    for m in range(MOMENTS):
        total += moments[STIFFNESS, m] * moments[2, m] * (2 * moments[EXCESS, m] + moments[2, m])
        moments[EXCESS, m] += moments[2, m] * (mode == COMMIT)
    return total
