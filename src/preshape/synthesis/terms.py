"""The terms of a layout's energy, set up from the source's features, the constraints and the weights."""

import numpy as np

from preshape.settings import USUAL_VARIETY
from preshape.synthesis.canvas import Canvas
from preshape.synthesis.constraints import Constraints
from preshape.synthesis.energy import MOMENTS, Energy, shift_bins
from preshape.synthesis.features import Features
from preshape.synthesis.kernel import Array
from preshape.synthesis.source_map import period_of
from preshape.synthesis.weights import Weights

HEIGHT_SLACK = 0.08  # of the height: how far a scene's content moves up or down for nothing
OVERHANG = 2  # cells that a picture is mirrored past its edge, so that a cut there has room to wind
RARE_AREA = 150  # cells. Where less is rare, it counts for more: a lone small thing matters as much as a large one

Guide = tuple[Array, Array, Array]  # the look that each place wants, that each source cell offers, and the pull


def energy_of(features: Features, canvas: Canvas, level: int, weights: Weights, guide: Guide | None) -> Energy:
    """For an empty canvas. The moments have no stiffness yet, since their sums say nothing until it is covered."""
    constraints, usable, frozen, home = (
        canvas.constraints,
        canvas.usable[level],
        canvas.frozen[level],
        canvas.home(level),
    )
    importance = features.saliency * np.clip(RARE_AREA / (features.saliency.sum() + 1), 1, 6)
    shown = canvas.shown(level)
    coverage = _coverage(features.saliency, importance, shown, frozen.size, constraints, weights)
    shifts = _shifts(
        features.shape, frozen & (constraints.avoid is None or constraints.parts is None), constraints.variety, weights
    )
    mix = _mix(features.kind, -coverage[:, 0], frozen.size, weights)
    moments = features.moments - np.average(features.moments, (0, 1), shown)
    cells = features.structure, weights.cropping * importance, features.kind + len(coverage) + len(shifts), usable
    guide = guide or (np.zeros((*frozen.shape, 0)), np.zeros((*usable.shape, 0)), np.zeros(frozen.shape))
    return Energy(
        terms=np.vstack([coverage, shifts, mix]),
        moments=np.zeros((3, MOMENTS)),
        cells=np.dstack([*cells, moments]).astype(np.float32),
        rows=_heights(home[0], features.shape[0], constraints.outpaints, weights),
        wanted=np.ascontiguousarray(np.dstack([guide[0], guide[2]]), np.float32),
        offered=np.ascontiguousarray(guide[1], np.float32),
        frozen=frozen,
        period=period_of((frozen.shape[0], frozen.shape[1]), constraints.wrap),
        overhang=OVERHANG * constraints.outpaints,
    )


def _heights(home: Array, height: int, outpaints: bool, weights: Weights) -> Array:
    distance = np.abs(home[:, None] - np.arange(height)) / height
    # A held part fixes the height of the horizon, so beside one there is no slack.
    return (weights.height * ((distance - HEIGHT_SLACK).clip(0) ** 2 + 0.05 * outpaints * distance)).astype(np.float32)


def _coverage(
    saliency: Array, importance: Array, usable: Array, places: int, constraints: Constraints, weights: Weights
) -> Array:
    share = places / usable.sum()
    # Rare things survive on a smaller canvas, and are not repeated when a picture is completed.
    rare_share = 1.0 if constraints.outpaints else max(share, 1 / constraints.views)
    target = usable * (share + (rare_share - share) * np.sqrt(saliency))
    stiffness = weights.coverage * importance / rare_share
    return np.stack([-target, stiffness, weights.repetition * saliency], -1).reshape(-1, 3)


def _shifts(source: tuple[int, int], frozen: Array, variety: float, weights: Weights) -> Array:
    down, across = (np.minimum(np.arange(n), n - np.arange(n)) for n in shift_bins(source))
    unmoved, cells = np.exp(-(down[:, None] ** 2 + across**2) / 4).ravel(), source[0] * source[1]
    terms = np.stack(
        [np.zeros_like(unmoved), np.full_like(unmoved, weights.one_shift / cells), weights.unmoved * unmoved], -1
    )
    # At a low variety, or with a part that is held, a plain copy would be cheapest. So a set share stays in place.
    share = max(0.8 * (1 - variety / USUAL_VARIETY), min(1.5 * frozen.mean(), (1 + frozen.mean()) / 2))
    if share > 0 and weights.staying:
        terms[0] = -share * min(frozen.size, cells), weights.staying / cells, 0
    return terms


def _mix(kind: Array, cell_targets: Array, places: int, weights: Weights) -> Array:
    target = np.bincount(kind.ravel(), cell_targets) * places / cell_targets.sum()
    return np.stack([-target, weights.mix / (target + 10), np.zeros_like(target)], -1)
