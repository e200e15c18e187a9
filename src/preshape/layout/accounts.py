"""Set the ledger's prices from a brief."""

import numpy as np

from preshape.layout.brief import USUAL_VARIETY, Brief
from preshape.layout.ledger import TRAITS, Ledger, shift_bins
from preshape.layout.terrain import Terrain
from preshape.maps.kernel import Array
from preshape.maps.sourcemap import period_of

ROW_SLACK = 0.08  # of the height: how far a scene's content moves up or down for nothing
# Prices are in the units of `maps.paste`, where a cell's length of seam that just shows costs about 1.
ROW_PRICE = 10
PULL = 0.25  # toward the source's own arrangement, at variety 0
CROPPING = 8
MIRROR_PRICE = 0.1
ONCE_COMMON, ONCE_RARE = 0.012, 0.5  # for showing a cell twice, or not at all
ONE_SHIFT = 0.2  # for each cell, if all moved together
AT_HOME = 0.125  # for each cell that stays where it was
STAYING = 1.5
WHIM = 0.02
MIX = 2.0
TONE = 4


def open_ledger(
    terrain: Terrain,
    brief: Brief,
    usable: Array,
    frozen: Array,
    home: tuple[Array, Array],
    scene: bool,
    drawn: tuple[Array, Array, Array] | None,
) -> Ledger:
    """`home` is the source row that each row of the canvas corresponds to, and the same for columns.

    `drawn` is what a guide wants, what the source offers, and the pull between them.
    """
    height, width = terrain.shape
    cells = _cell_accounts(terrain, brief, usable, frozen.size)
    shifts = _shift_accounts(terrain, brief, frozen)
    kinds = _kind_accounts(terrain, brief, -cells[:, 0], frozen)
    if scene and any(brief.wrap):  # what runs off a scene's edge cannot be whole on a tile, so it may be left out
        cells[:, 1] *= 0.3
        kinds[:, 1] *= 0.05
    distance = np.abs(home[0][:, None] - np.arange(height)) / height
    rows = ROW_PRICE * scene * (distance - ROW_SLACK).clip(0) ** 2
    if scene and brief.completes:  # the held part fixes the height of the horizon
        rows += 0.5 * distance
    if drawn is None:
        # Geodesic matching (Eq. 13): each place is drawn toward the Pre-Shape that the source has there.
        preshapes = terrain.preshape_weight * terrain.preshapes
        strength = PULL * (1 - brief.variety) ** 1.7 * (not brief.completes)
        drawn = preshapes[home[0]][:, home[1]], preshapes, np.full(frozen.shape, strength)
    else:  # a guide says what goes where, whatever mix that makes
        cells[:, 1:] *= 0.1
        kinds[:, 1] = shifts[:, 2] = 0
        rows *= 0.3
    wanted, offered, pull = (np.ascontiguousarray(each, np.float32) for each in drawn)
    return Ledger(
        accounts=np.vstack([cells, shifts, kinds, np.zeros((TRAITS, 3))]),
        kind=terrain.kind + len(cells) + len(shifts),
        structure=terrain.structure,
        traits=(terrain.traits - np.average(terrain.traits, (0, 1), usable)).astype(np.float32),
        cropping=CROPPING * _worth(terrain),
        usable=usable,
        rows=rows.astype(np.float32),
        wanted=wanted,
        offered=offered,
        pull=pull,
        frozen=frozen,
        period=period_of((frozen.shape[0], frozen.shape[1]), brief.wrap),
        overhang=(2, min(12, width)) if brief.outpaints else (0, 0),
        mirror_price=MIRROR_PRICE,
    )


def with_whim(ledger: Ledger, rng: np.random.Generator) -> Ledger:
    """Give each shift a small random price. Otherwise every seed would find the same few cheapest layouts."""
    rows, columns = shift_bins((ledger.kind.shape[0], ledger.kind.shape[1]))
    accounts = ledger.accounts.copy()
    accounts[ledger.kind.size :][: rows * columns, 2] += rng.normal(0, WHIM, rows * columns)
    return ledger._replace(accounts=accounts)


def _worth(terrain: Terrain) -> Array:
    """Rarity, counted for more where there is little of it: a lone small thing matters as much as a large one."""
    return terrain.rarity * np.float32(np.clip(150 / (terrain.rarity.sum() + 1), 1, 6))


def _cell_accounts(terrain: Terrain, brief: Brief, usable: Array, places: int) -> Array:
    share, rarity = places / usable.sum(), terrain.rarity
    # Rare things survive on a smaller canvas, and are not repeated when a picture is completed.
    rare_share = 1.0 if brief.completes else max(share, 1.0)
    target = usable * (share + (rare_share - share) * np.sqrt(rarity))
    stiffness = (ONCE_COMMON + ONCE_RARE * _worth(terrain)) / rare_share
    return np.stack([-target, stiffness, brief.completes * (0.1 if brief.outpaints else 1.0) * rarity], -1).reshape(
        -1, 3
    )


def _shift_accounts(terrain: Terrain, brief: Brief, frozen: Array) -> Array:
    down, across = (np.minimum(np.arange(n), n - np.arange(n)) for n in shift_bins(terrain.shape))
    at_home = np.exp(-(down[:, None] ** 2 + across**2) / 4).ravel()
    push = brief.variety / USUAL_VARIETY
    stiffness = np.full_like(at_home, ONE_SHIFT * (0.4 + 0.6 * push**2) / terrain.kind.size)
    accounts = np.stack([np.zeros_like(at_home), stiffness, AT_HOME * push * at_home], -1)
    if (push < 1 or frozen.any()) and not brief.completes and brief.guide is None:
        # With little push, or a part that is held, a plain copy would be cheapest. So a set share stays at home.
        staying = max(0.8 * (1 - push), min(1.5 * frozen.mean(), (1 + frozen.mean()) / 2))
        accounts[0] = -staying * min(frozen.size, terrain.kind.size), STAYING / terrain.kind.size, 0
    return accounts


def _kind_accounts(terrain: Terrain, brief: Brief, cell_targets: Array, frozen: Array) -> Array:
    target = np.bincount(terrain.kind.ravel(), cell_targets) * frozen.size / cell_targets.sum()
    stiffness = (0.1 * brief.outpaints if brief.completes else MIX) / (target + 10)
    return np.stack([-target, stiffness, np.zeros_like(target)], -1)
