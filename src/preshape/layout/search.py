"""The two halves of the search for a layout: cover the canvas with pieces, then mend its worst seams."""

import numpy as np

from preshape.layout.board import Board, Trial, Window
from preshape.layout.matching import Matcher
from preshape.maps.kernel import Array
from preshape.maps.paste import seam_costs
from preshape.maps.sourcemap import EMPTY

OVERLAP = 10  # cells that a new piece may cut back into its neighbours
WORTH_A_PIECE = 0.3


def cover(board: Board, matcher: Matcher, piece_shape: tuple[float, float], tries: int) -> None:
    """Fill the empty places in reading order, from a random corner. Each piece is the best of `tries`, or with 0
    any that fits."""
    rng = matcher.rng
    shape: Array = np.array(board.labels.shape)
    backward, by_columns = rng.random(2) < 0.5, rng.random() < 0.5
    scanned = board.labels[:: -1 if backward[0] else 1, :: -1 if backward[1] else 1]
    lines, line = scanned.T if by_columns else scanned, 0
    imbalance = float(board.ledger.accounts[:, 0] ** 2 @ board.ledger.accounts[:, 1]) / max(board.empty, 1) ** 2

    def merit(trial: Trial) -> float:
        # Any paste brings the counts nearer their targets; only what it does beyond that tells pieces apart.
        expected = 0.8 * imbalance * ((board.empty - trial.filled) ** 2 - board.empty**2)
        return float((trial.cost - expected) / np.sqrt(trial.filled + 1))

    while board.empty:
        while not (lines[line] == EMPTY).any():
            line += 1
        anchor = np.array([line, (lines[line] == EMPTY).argmax()])[:: -1 if by_columns else 1]
        start, end = anchor - OVERLAP, anchor + 1 + (np.array(piece_shape) * rng.uniform(0.55, 1.45, 2)).astype(int)
        end = np.where(end > shape - 6, shape + OVERLAP * np.array(board.wrap), end)  # leave no sliver
        anchor = np.where(backward, shape - 1 - anchor, anchor)
        start, end = np.where(backward, (shape - end, shape - start), (start, end))
        window = _holding(board.window(*start, *end), anchor)
        pieces = []
        if tries:
            wish = matcher.extending(board, window)
            pieces = matcher.best(board, window, anchor, wish, tries if len(wish.queries) else 1)
        trials = [board.attempt(piece, window) for piece in pieces]
        trials = [trial for trial in trials if trial.filled] or [board.attempt(_any_piece(board, anchor, rng), window)]
        board.commit(min(trials, key=merit))


def _holding(window: Window, anchor: Array) -> Window:
    top, left = np.clip(window[:2], anchor - window[2:] + 1, anchor).tolist()
    return window._replace(top=top, left=left)


def _any_piece(board: Board, anchor: Array, rng: np.random.Generator) -> Array:
    return np.array([*anchor, *rng.choice(np.argwhere(board.ledger.usable))])


def mend(board: Board, matcher: Matcher, spots: int, reach: float, interpolate: bool = True) -> None:
    """Patch search along the seams: at `spots` places, the worst most often, cut anew or paste a better patch of
    up to `reach` cells to each side."""
    rng = matcher.rng
    while spots > 0 and len((seams := board.source_map().seams).first):
        urgency = np.cumsum(seam_costs(board.features, seams.first_source, seams.second_source, seams.step) ** 1.5)
        at_once = min(spots, len(urgency) // 100 + 1)  # finding the seams again costs a pass over the canvas
        spots -= at_once
        for seam in np.searchsorted(urgency, rng.random(at_once) * urgency[-1]):
            anchor = seams.first[seam]
            window = _around(board, anchor, reach, rng)
            sides = board.pieces[[board.labels[tuple(anchor)], board.labels[tuple(seams.second[seam])]]]
            for side in sides:
                if (trial := board.attempt(side, window)).cost < -1e-3 and not board.would_copy(trial):
                    board.commit(trial)
            if rng.random() < 0.5:
                wish = matcher.replacing(board, window)
            else:
                wish = matcher.bridging(board, window, anchor, sides, interpolate)
            _paste_if_better(board, window, matcher.best(board, window, anchor, wish, 2))


def follow(board: Board, matcher: Matcher, spots: int, reach: float) -> None:
    """As `mend`, at the places that are least like the guide."""
    ledger, rng = board.ledger, matcher.rng
    while spots > 0:
        misfit = ((board.source_map().fetch(ledger.offered) - ledger.wanted) ** 2).sum(-1) * ledger.pull
        urgency = np.cumsum((misfit + 0.01) * ~ledger.frozen)
        at_once = min(spots, misfit.size // 1000 + 1)
        spots -= at_once
        for place in np.searchsorted(urgency, rng.random(at_once) * urgency[-1]):
            anchor = np.array(divmod(place, misfit.shape[1]))
            window = _around(board, anchor, reach, rng)
            _paste_if_better(board, window, matcher.best(board, window, anchor, matcher.replacing(board, window), 3))


def _around(board: Board, anchor: Array, reach: float, rng: np.random.Generator) -> Window:
    radii = (3 * (reach / 3) ** rng.random() * np.exp(rng.normal(0, 0.3, 2))).astype(int) + 1
    return board.window(*(anchor - radii), *(anchor + radii + 1))


def _paste_if_better(board: Board, window: Window, pieces: list[Array]) -> None:
    best = min((board.attempt(piece, window) for piece in pieces), key=lambda trial: trial.cost, default=None)
    if best and best.cost < -WORTH_A_PIECE and not board.would_copy(best):
        board.commit(best)
