"""What a layout costs beyond its seams.

Three counts are kept: how many cells of each kind are shown, how often each source cell is shown, and how much of
the structure moved by each shift. Each count pays stiffness * (count - target)**2. So a sample keeps the source's
mix of content, shows rare things once, and is not the source merely moved.
"""

from typing import NamedTuple

import numpy as np

from preshape.maps.kernel import Array, kernel, leaf
from preshape.maps.paste import ABSENT, FORCED, cut, mismatch, wrapped
from preshape.maps.sourcemap import Shape

SHIFT_BIN = 4  # cells; shifts this close look alike


class Ledger(NamedTuple):
    accounts: Array  # (n, 3): count less target, stiffness, and a fixed price for each unit
    kind: Array  # (h, w): the account of each source cell's kind
    structure: Array  # (h, w)
    cropping: Array  # (h, w): the price of letting the canvas's edge cut through a source cell
    usable: Array  # (h, w)
    rows: Array  # (H, h): the price of showing a source row on a row of the canvas
    wanted: Array  # (H, W, C): the look that each place is drawn toward; C may be 0
    offered: Array  # (h, w, C): the look of each source cell
    frozen: Array  # (H, W)
    period: Shape


def shift_bins(source: Shape) -> Shape:
    return -(-source[0] // SHIFT_BIN), -(-source[1] // SHIFT_BIN)


@leaf
def _accounts(ledger: Ledger, y: int, x: int, row: int, column: int) -> tuple[int, int, int]:
    """Accounts run: source cells, shifts, kinds. Shifts wrap round, as a rolled source is no new picture."""
    height, width = ledger.kind.shape
    down, across = row - y + SHIFT_BIN // 2, column - x + SHIFT_BIN // 2
    down = down if 0 <= down < height else down + height if -height <= down < 0 else down % height
    across = across if 0 <= across < width else across + width if -width <= across < 0 else across % width
    shift = (down >> 2) * ((width + SHIFT_BIN - 1) >> 2) + (across >> 2)
    return row * width + column, height * width + shift, ledger.kind[row, column]


@leaf
def _crops(place: int, size: int, period: int, position: int, source_size: int) -> bool:
    """Whether the canvas ends here though the source goes on."""
    return ((place == 0 and position > 0) or (place == size - 1 and position < source_size - 1)) and period != size


@leaf
def _placement(ledger: Ledger, y: int, x: int, row: int, column: int) -> float:
    total = ledger.rows[y, row]
    if _crops(y, ledger.frozen.shape[0], ledger.period[0], row, ledger.kind.shape[0]) or _crops(
        x, ledger.frozen.shape[1], ledger.period[1], column, ledger.kind.shape[1]
    ):
        total += ledger.cropping[row, column]
    for channel in range(ledger.wanted.shape[2]):
        total += (ledger.wanted[y, x, channel] - ledger.offered[row, column, channel]) ** 2
    return total


@leaf
def _price(ledger: Ledger, y: int, x: int, row: int, column: int) -> float:
    """The marginal cost of showing a source cell at a place."""
    total = _placement(ledger, y, x, row, column)
    amounts = (np.float32(1), ledger.structure[row, column], np.float32(1))
    accounts = _accounts(ledger, y, x, row, column)
    for k in range(3):
        account = ledger.accounts[accounts[k]]
        total += amounts[k] * (account[0] * account[1] + account[2])
    return total


@leaf
def _shows(ledger: Ledger, row: int, column: int) -> bool:
    return 0 <= row < ledger.usable.shape[0] and 0 <= column < ledger.usable.shape[1] and ledger.usable[row, column]


@kernel
def _quote(ledger: Ledger, sources: Array, top: int, left: int) -> tuple[Array, Array]:
    """Which places of a window may take the new piece, and what each would pay. See `paste.window_sources`."""
    free = np.zeros(sources.shape[:2], np.bool_)
    price = np.zeros(sources.shape[:2])
    for i in range(1, free.shape[0] - 1):
        y = wrapped(top + i - 1, ledger.frozen.shape[0], ledger.period[0])
        for j in range(1, free.shape[1] - 1):
            x = wrapped(left + j - 1, ledger.frozen.shape[1], ledger.period[1])
            old_row, old_column, row, column = sources[i, j, 0], sources[i, j, 1], sources[i, j, 2], sources[i, j, 3]
            if _shows(ledger, row, column) and not ledger.frozen[y, x] and (row, column) != (old_row, old_column):
                free[i, j] = True
                if old_row == ABSENT:
                    price[i, j] = -FORCED
                else:
                    price[i, j] = _price(ledger, y, x, row, column) - _price(ledger, y, x, old_row, old_column)
    return free, price


@kernel
def book(ledger: Ledger, sources: Array, top: int, left: int, taken: Array, sign: float) -> tuple[float, int]:
    """Enter a paste in the accounts, or with sign -1 take it out. Returns its cost and the empty places it fills."""
    change, filled = 0.0, 0
    for i in range(1, taken.shape[0] - 1):
        y = wrapped(top + i - 1, ledger.frozen.shape[0], ledger.period[0])
        for j in range(1, taken.shape[1] - 1):
            if not taken[i, j]:
                continue
            x = wrapped(left + j - 1, ledger.frozen.shape[1], ledger.period[1])
            for new in range(2):
                row, column, units = sources[i, j, 2 * new], sources[i, j, 2 * new + 1], sign * (2 * new - 1)
                if row == ABSENT:
                    filled += 1
                    continue
                change += units * _placement(ledger, y, x, row, column)
                amounts = (np.float32(1), ledger.structure[row, column], np.float32(1))
                accounts = _accounts(ledger, y, x, row, column)
                for k in range(3):
                    account, amount = ledger.accounts[accounts[k]], units * amounts[k]
                    change += amount * (account[1] * (2 * account[0] + amount) + account[2])
                    account[0] += amount
    return change, filled


@kernel
def try_paste(ledger: Ledger, features: Array, sources: Array, top: int, left: int) -> tuple[Array, float, int]:
    """The places that a paste would take, all that it would cost, and how many empty places it would fill."""
    free, price = _quote(ledger, sources, top, left)
    taken, seams = cut(features, sources, free, price)
    cost, filled = book(ledger, sources, top, left, taken, 1.0)
    book(ledger, sources, top, left, taken, -1.0)
    return taken, seams + cost, filled


@kernel
def appraise(
    ledger: Ledger,
    features: Array,
    places: Array,
    steps: Array,
    queries: Array,
    weights: Array,
    candidates: Array,
    barred: Array,
    radius: int,
) -> Array:
    """A quick guess at the cost of pasting each candidate source position at a window's anchor.

    The window is probed at `places`, which lie `steps` from the anchor. A probe's `weights` are for its mismatch
    with its query, for its price, and for being left uncovered. Candidates that are not usable, or within `radius`
    of a `barred` position, cost 1e9.
    """
    costs = np.full(len(candidates), 1e9)
    for c in range(len(candidates)):
        allowed = _shows(ledger, candidates[c, 0], candidates[c, 1])
        for k in range(len(barred)):
            allowed &= max(abs(candidates[c, 0] - barred[k, 0]), abs(candidates[c, 1] - barred[k, 1])) > radius
        if not allowed:
            continue
        total = 0.0
        for k in range(len(places)):
            row, column = candidates[c, 0] + steps[k, 0], candidates[c, 1] + steps[k, 1]
            if not _shows(ledger, row, column):
                total += weights[k, 2]
                continue
            if weights[k, 0]:
                cost = mismatch(queries[k], features[row, column])
                total += weights[k, 0] * cost / (1 + cost * 0.3)  # a cut can go round the worst places
            if weights[k, 1]:
                total += weights[k, 1] * _price(ledger, places[k, 0], places[k, 1], row, column)
        costs[c] = total
    return costs
