"""A layout in the making: the map, its accounts, and the one move that changes them."""

from typing import NamedTuple

import numpy as np

from preshape.layout.ledger import TRAITS, Ledger, book, try_paste
from preshape.maps.kernel import Array
from preshape.maps.paste import stamp, window_sources
from preshape.maps.sourcemap import EMPTY, SourceMap, Wrap

HELD = 0  # the piece that shows frozen places


class Window(NamedTuple):
    """A rectangle of the canvas. On a tile it may hang over the edge."""

    top: int
    left: int
    height: int
    width: int


class Trial(NamedTuple):
    """A paste that has been cut and costed, but not made."""

    piece: Array
    window: Window
    sources: Array
    taken: Array
    cost: float
    filled: int  # empty places that it covers


class Board:
    def __init__(self, features: Array, ledger: Ledger, wrap: Wrap, held: Array) -> None:
        self.features, self.wrap = features, wrap
        self.held_ledger = ledger._replace(accounts=ledger.accounts.copy())
        self.ledger = self.held_ledger._replace(overhang=(0, 0))
        self.labels: Array = np.full(ledger.frozen.shape, EMPTY, np.int32)
        self.pieces = np.array([held, held])  # the last row is where a new piece is tried
        self.cost = 0.0
        self.room_at_home = np.inf  # how many places may show the source unmoved
        self.empty = self.labels.size
        if ledger.frozen.any():
            whole = Window(0, 0, *ledger.frozen.shape)
            self.commit(Trial(held, whole, self.sources(held, whole), np.pad(ledger.frozen, 1), 0, ledger.frozen.sum()))

    def run_on(self, depth: int) -> None:
        """Let what is held run on for `depth` cells, so that its neighbours have room to choose their cut."""
        rows, columns = (np.flatnonzero(self.ledger.frozen.any(axis)) for axis in (1, 0))
        window = self.window(rows[0] - depth, columns[0] - depth, rows[-1] + 1 + depth, columns[-1] + 1 + depth)
        self.commit(self.attempt(self.pieces[HELD].copy(), window))

    def would_copy(self, trial: Trial) -> bool:
        """Whether a paste would leave the sample too nearly the source itself."""
        if self.room_at_home == np.inf or (trial.piece[:2] != trial.piece[2:]).any():
            return False
        unmoved = (self.pieces[:, :2] == self.pieces[:, 2:]).all(1)
        return bool(unmoved[self.labels].sum() + trial.taken.sum() > self.room_at_home)

    def keep_tone(self, stiffness: float) -> None:
        """Start to charge for the traits. Until the canvas is covered, their sums say nothing."""
        traits = self.ledger.accounts[-TRAITS:]
        traits[:, 1] = stiffness / self.labels.size
        self.cost += float(traits[:, 0] ** 2 @ traits[:, 1])

    def window(self, top: int, left: int, bottom: int, right: int) -> Window:
        """Cut down to the canvas, or on a tile to less than one turn."""
        rows = _span(int(top), int(bottom), self.labels.shape[0], self.wrap[0])
        columns = _span(int(left), int(right), self.labels.shape[1], self.wrap[1])
        return Window(rows.start, columns.start, len(rows), len(columns))

    def inner_sides(self, window: Window) -> tuple[bool, bool, bool, bool]:
        """Whether the canvas goes on past the window's top, left, bottom and right."""
        (height, width), (tall, wide) = self.labels.shape, self.wrap
        bottom, right = window.top + window.height, window.left + window.width
        return tall or window.top > 0, wide or window.left > 0, tall or bottom < height, wide or right < width

    def sources(self, piece: Array, window: Window) -> Array:
        self.pieces[-1] = piece
        return window_sources(self.labels, self.pieces, self.ledger.period, len(self.pieces) - 1, *window)

    def shown(self, window: Window) -> Array:
        """(h, w, 2): the source position of each place."""
        return self.sources(self.pieces[HELD], window)[1:-1, 1:-1, :2]

    def frozen(self, window: Window) -> Array:
        return _within(self.ledger.frozen, window)

    def continuations(self, window: Window, anchor: Array) -> Array:
        """(n, 2): the source position that each piece in the window would show at `anchor`."""
        labels = np.flatnonzero(np.bincount(_within(self.labels, window).ravel() + 1)[1:])
        period = np.array(self.ledger.period)
        return self.pieces[labels, 2:] + (anchor - self.pieces[labels, :2] + period // 2) % period - period // 2

    def attempt(self, piece: Array, window: Window) -> Trial:
        sources = self.sources(piece, window)
        ledger = self.held_ledger if piece.tobytes() == self.pieces[HELD].tobytes() else self.ledger
        return Trial(piece, window, sources, *try_paste(ledger, self.features, sources, window.top, window.left))

    def commit(self, trial: Trial) -> None:
        known = np.flatnonzero((self.pieces[:-1] == trial.piece).all(1))
        label = int(known[0]) if len(known) else len(self.pieces) - 1
        if not len(known):
            self.pieces = np.vstack([self.pieces[:-1], trial.piece, trial.piece])
        book(self.ledger, trial.sources, trial.window.top, trial.window.left, trial.taken, 1.0)
        stamp(self.labels, self.ledger.period, label, trial.window.top, trial.window.left, trial.taken)
        self.cost += trial.cost
        self.empty -= trial.filled

    def source_map(self) -> SourceMap:
        shape = self.features.shape[0], self.features.shape[1]
        return SourceMap(self.labels, self.pieces[:-1], self.ledger.frozen, shape, self.wrap)


def _span(start: int, end: int, size: int, wraps: bool) -> range:
    excess = max(end - start - size + 2, 0)
    return range(start + excess // 2, end - (excess + 1) // 2) if wraps else range(max(start, 0), min(end, size))


def _within(values: Array, window: Window) -> Array:
    top, left, height, width = window
    if 0 <= top <= values.shape[0] - height and 0 <= left <= values.shape[1] - width:
        return values[top : top + height, left : left + width]
    return values[
        np.ix_(np.arange(top, top + height) % values.shape[0], np.arange(left, left + width) % values.shape[1])
    ]
