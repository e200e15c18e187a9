"""What a layout costs beyond its seams.

Four things are counted: how often each source cell is shown, how much of the structure moved by each shift, how
many cells of each kind are shown, and the sum of each trait. Each count pays stiffness * (count - target)**2. So a
sample shows rare things once, is not the source merely moved, and keeps the source's mix of content and its tone.
"""

from typing import NamedTuple

import numpy as np

from preshape.maps.kernel import Array, kernel, leaf
from preshape.maps.paste import ABSENT, FORCED, cut, mismatch, wrapped
from preshape.maps.sourcemap import Shape, reflect

SHIFT_BIN = 4  # cells; shifts this close look alike
TRAITS = 8
BARRED = 1e9


class Ledger(NamedTuple):
    accounts: Array  # (n, 3): count less target, stiffness, and a fixed price for each unit
    kind: Array  # (h, w): the account of each source cell's kind
    structure: Array  # (h, w)
    traits: Array  # (h, w, TRAITS): their accounts are the last
    cropping: Array  # (h, w): the price of letting the canvas's edge cut through a source cell
    usable: Array  # (h, w)
    rows: Array  # (H, h): the price of showing a source row on a row of the canvas
    wanted: Array  # (H, W, C): the look that each place is drawn toward
    offered: Array  # (h, w, C): the look of each source cell
    pull: Array  # (H, W): how strongly
    frozen: Array  # (H, W)
    period: Shape
    overhang: Shape  # how far the held piece may run on past the source's edge, as its mirror image
    mirror_price: float  # for each cell of that depth


def shift_bins(source: Shape) -> Shape:
    return -(-source[0] // SHIFT_BIN), -(-source[1] // SHIFT_BIN)


@leaf
def _shift_bin(shift: int, size: int) -> int:
    """Shifts wrap round, since the source rolled sideways is no new picture."""
    shift += SHIFT_BIN // 2
    if not 0 <= shift < size:
        shift = shift + size if -size <= shift < 0 else shift % size
    return shift // SHIFT_BIN


@leaf
def _crops(place: int, size: int, period: int, position: int, source_size: int) -> bool:
    """Whether the canvas ends here though the source goes on."""
    return ((place == 0 and position > 0) or (place == size - 1 and position < source_size - 1)) and period != size


@leaf
def _enter(accounts: Array, number: int, amount: float, units: float) -> float:
    account = accounts[np.uint64(number)]
    if not units:  # half the slope: a paste moves many cells at once, and so overshoots
        return amount * (account[1] * account[0] + account[2])
    account[0] += units * amount
    return amount * (account[1] * (2 * account[0] - units * amount) + account[2])


@leaf
def _charge(ledger: Ledger, y: int, x: int, row: int, column: int, units: float) -> float:
    """Enter `units` showings of a source position at a place, and return their cost. With 0, quote one's price."""
    height, width = ledger.kind.shape
    shift = _shift_bin(row - y, height) * ((width + SHIFT_BIN - 1) // SHIFT_BIN) + _shift_bin(column - x, width)
    depth = max(-row, row + 1 - height, -column, column + 1 - width, 0)
    row, column = reflect(row, height), reflect(column, width)
    structure = ledger.structure[row, column]
    total = ledger.rows[y, row] + ledger.mirror_price * depth * structure
    tall, wide = ledger.frozen.shape
    if _crops(y, tall, ledger.period[0], row, height) or _crops(x, wide, ledger.period[1], column, width):
        total += ledger.cropping[row, column]
    distance = np.float32(0)
    for channel in range(ledger.wanted.shape[2]):
        distance += (ledger.wanted[y, x, channel] - ledger.offered[row, column, channel]) ** 2
    total += ledger.pull[y, x] * distance
    total += _enter(ledger.accounts, row * width + column, 1.0, units)
    total += _enter(ledger.accounts, height * width + shift, structure, units)
    total += _enter(ledger.accounts, ledger.kind[row, column], 1.0, units)
    for trait in range(TRAITS):
        total += _enter(
            ledger.accounts, len(ledger.accounts) - TRAITS + trait, ledger.traits[row, column, trait], units
        )
    return units * total if units else total


@leaf
def _shows(ledger: Ledger, row: int, column: int) -> bool:
    (height, width), (tall, wide) = ledger.usable.shape, ledger.overhang
    within = -tall <= row < height + tall and -wide <= column < width + wide
    return within and ledger.usable[reflect(row, height), reflect(column, width)]


@kernel
def book(ledger: Ledger, sources: Array, top: int, left: int, taken: Array, sign: float) -> tuple[float, int]:
    """Enter a paste in the accounts, or with sign -1 take it out. Returns its cost and the empty places it fills."""
    change, filled = 0.0, 0
    for i in range(1, taken.shape[0] - 1):
        y = wrapped(top + i - 1, ledger.frozen.shape[0], ledger.period[0])
        for j in range(1, taken.shape[1] - 1):
            if taken[i, j]:
                x = wrapped(left + j - 1, ledger.frozen.shape[1], ledger.period[1])
                for new in range(2):
                    row, column = sources[i, j, 2 * new], sources[i, j, 2 * new + 1]
                    if row == ABSENT:
                        filled += 1
                    else:
                        change += _charge(ledger, y, x, row, column, sign * (2 * new - 1))
    return change, filled


@kernel
def quote(ledger: Ledger, sources: Array, top: int, left: int, free: Array, price: Array) -> None:
    """Mark the places of a window that may take the new piece, and what each would pay for it."""
    for i in range(1, free.shape[0] - 1):
        y = wrapped(top + i - 1, ledger.frozen.shape[0], ledger.period[0])
        for j in range(1, free.shape[1] - 1):
            x = wrapped(left + j - 1, ledger.frozen.shape[1], ledger.period[1])
            same = sources[i, j, 0] == sources[i, j, 2] and sources[i, j, 1] == sources[i, j, 3]
            free[i, j] = _shows(ledger, sources[i, j, 2], sources[i, j, 3]) and not (ledger.frozen[y, x] or same)
            for new in range(2 * free[i, j]):
                row, column = sources[i, j, 2 * new], sources[i, j, 2 * new + 1]
                price[i, j] += (2 * new - 1) * (FORCED if row == ABSENT else _charge(ledger, y, x, row, column, 0.0))


def try_paste(ledger: Ledger, features: Array, sources: Array, top: int, left: int) -> tuple[Array, float, int]:
    """The places that a paste would take, all that it would cost, and how many empty places it would fill."""
    free, price = np.zeros(sources.shape[:2], bool), np.zeros(sources.shape[:2])
    quote(ledger, sources, top, left, free, price)
    taken, seams = cut(features, sources, free, price)
    if not taken.any():
        return taken, 0.0, 0
    cost, filled = book(ledger, sources, top, left, taken, 1.0)
    book(ledger, sources, top, left, taken, -1.0)
    return taken, seams + cost, filled


@kernel
def appraise(
    ledger: Ledger,
    features: Array,
    probes: Array,
    queries: Array,
    rates: Array,
    candidates: Array,
    barred: Array,
    costs: Array,
) -> None:
    """A quick guess at the cost of pasting each candidate source position at a window's anchor.

    A row of `probes` is a place and its step from the anchor. The first ones have `queries` and pay for their
    mismatch; the rest pay their price. `rates` (2, 2) weighs each sort, when covered and when left uncovered.
    A candidate that is not usable, or that lies in a `barred` square (y, x, radius), costs BARRED.
    """
    height, width = ledger.usable.shape
    for c in range(len(candidates)):
        allowed = _shows(ledger, candidates[c, 0], candidates[c, 1])
        for k in range(len(barred)):
            allowed &= max(abs(candidates[c, 0] - barred[k, 0]), abs(candidates[c, 1] - barred[k, 1])) > barred[k, 2]
        total = 0.0 if allowed else BARRED
        for k in range(len(probes) * allowed):
            row, column = candidates[c, 0] + probes[k, 2], candidates[c, 1] + probes[k, 3]
            if not (0 <= row < height and 0 <= column < width and ledger.usable[row, column]):
                total += rates[np.int64(k >= len(queries)), 1]
            elif k < len(queries):
                cost = mismatch(queries[k], features[row, column])
                total += rates[0, 0] * cost / (1 + 0.3 * cost)  # a cut can go round the worst places
            else:
                total += rates[1, 0] * _charge(ledger, probes[k, 0], probes[k, 1], row, column, 0.0)
        costs[c] = total
