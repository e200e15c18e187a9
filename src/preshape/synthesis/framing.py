"""Fit a picture to another shape, or frame it anew, by cropping it and by squeezing or stretching its background.

This is axis-aligned retargeting (Panozzo, Weber and Sorkine 2012). The rows and columns that hold a subject all get
one scale, so it keeps its shape. Lengths here are shares of the picture's side, in STRIPS strips.
"""

from typing import NamedTuple

import numpy as np
from scipy import ndimage

from preshape.synthesis.kernel import Array
from preshape.synthesis.placement import BODY, SCENERY
from preshape.synthesis.pyramid import Shape, resized
from preshape.synthesis.warping import Warp

STRIPS = 96
RIGID = 400.0  # a subject's stiffness, where the background's is about 1
CUT_END, CUT_STIFFNESS = 0.22, 3.0  # where the frame cuts a subject, this much of its end may give a little
CROPPING = 0.22  # the cost of cropping background, beside that of squeezing it to nothing
CROPPING_CUT = 6.0  # and of cropping a subject further, where the frame cuts it already
DEEPEST_CUT, BROAD_CUT = 0.05, 0.3  # of the side; of the subjects' extent along the frame
SHRINKING = 0.25  # and of making the subjects smaller, for which background must be added
STRETCH = 0.2  # how much background stretches without showing it
SWAY = (0.25, 0.05), (0.9, 0.7)  # how hard variety pushes rows and columns: without scenery, and with much
CLOSING = 0.25, 0.45  # the bodies' shares of the picture, between which the view begins to close in


class Axis(NamedTuple):
    stiffness: Array  # of each strip
    crop_costs: tuple[Array, Array]  # of taking 0, 1, 2 ... strips off its start, and off its end

    @classmethod
    def of(cls, subjects: Array, scenery: Array, detail: Array, upright: bool) -> Axis:
        """From (STRIPS, STRIPS) arrays, along their first axis. If that is `upright`, its start may be a head."""
        held = ndimage.maximum_filter1d(subjects.any(1), 3)
        # Squeezing shows most in the busiest part of a strip. Smooth changes of scale keep slanted lines from kinking.
        stiffness = 0.15 + ndimage.gaussian_filter1d(np.percentile(detail, 85, axis=1), 5) / (
            np.percentile(detail, 85) + 1e-6
        )
        costs, firm = [], np.full(STRIPS, RIGID)
        broad = subjects[[0, -1]].sum(1) > BROAD_CUT * subjects.any(0).sum()  # a wing's tip only touches the frame
        for way in (1, -1):
            cut = broad[(1 - way) // 2] and not (upright and way == 1)
            depth = np.arange(STRIPS) / STRIPS
            price = np.where(held[::way], np.where(cut & (depth < DEEPEST_CUT), CROPPING_CUT, np.inf), 0)
            price += CROPPING_CUT * scenery[::way].any(1) * (not scenery[::way][:3].any())
            costs.append(np.cumsum([0, *(CROPPING * (stiffness[::way] + price) / STRIPS)]))
            if broad.any() and subjects[::way][0].any():
                firm[::way] = np.minimum(
                    firm[::way], CUT_STIFFNESS * (RIGID / CUT_STIFFNESS) ** ((depth / CUT_END) ** 2).clip(0, 1)
                )
        give = ndimage.gaussian_filter1d(ndimage.minimum_filter1d(1 / np.where(held, firm, stiffness), 3), 1)
        return cls(1 / give, (costs[0], costs[1]))

    def best_crop(self, length: float) -> tuple[float, int, int]:
        """To fill `length` at the subjects' scale: the least cost, and the first and last strip's edges."""
        start, end = np.arange(STRIPS + 1)[:, None], STRIPS - np.arange(STRIPS + 1)
        gives = np.cumsum([0, *(1 / self.stiffness)]) / STRIPS
        kept, give = ((end - start) / STRIPS).clip(1e-6), (gives[end] - gives[start]).clip(1e-9)
        # Springs in a row. Squeezing gets ever harder, as the background runs out.
        squeeze = ((kept - length) / np.minimum(give / np.max(1 / self.stiffness), kept)).clip(0, 0.999)
        costs = (length - kept) ** 2 / give / (1 - squeeze) + self.crop_costs[0][:, None] + self.crop_costs[1]
        costs = np.where(end > start, costs + 1e-4 * ((start + end) / STRIPS - 1) ** 2, np.inf)
        first, last = np.unravel_index(costs.argmin(), costs.shape)
        return float(costs.min()), int(first), STRIPS - int(last)

    def edges(self, span: Array, length: float, size: int, count: int, sway: Array) -> Array:
        """For `count` pixels that show a `span` of the strips of `size` pixels. `sway` pushes on each strip."""
        bounds = np.arange(STRIPS + 1).clip(span[0], span[1])
        kept = np.diff(bounds) / STRIPS
        give, low, high = 1 / self.stiffness, -1e4, 1e4
        for _ in range(50):  # the force on the springs, by bisection
            force = (low + high) / 2
            strain = (force + sway) * give
            widths = kept * np.where(strain > 0, 1 + strain, 1 / (1 + abs(strain)))
            low, high = (force, high) if widths.sum() < length else (low, force)
        shown = np.cumsum([0, *widths]) / widths.sum()
        return np.interp(np.linspace(0, 1, count + 1), shown, bounds * size / STRIPS)


def framing(
    grades: Array, detail: Array, shape: Shape, target: Shape, variety: float, rng: np.random.Generator
) -> Warp:
    """From a picture of `shape` to `target`. The subjects' `grades` and the `detail` are on any grid that spans it.

    With no `variety` the change is the least. With some, the background sways, and the view may close in.
    """
    axes, ratios = _axes(grades, detail), np.divide(target, shape)
    (scale, spans), sways = _least_change(axes, ratios), np.zeros((2, STRIPS))
    if variety:
        # How much further each end may be cropped. The view closes in by as much as both axes allow, and a little more.
        limits = np.array([[np.isfinite(costs).sum() - 1 for costs in axis.crop_costs] for axis in axes])
        room = (limits - np.abs(spans - (0, STRIPS))).clip(0)
        closer = variety * np.interp(
            rng.beta(0.5, 0.5), (0, 1), (-0.07, min(0.3, (room.sum(1) / np.diff(spans)[:, 0]).min() + 0.04))
        )
        closer *= np.interp(np.mean(grades == BODY), CLOSING, (0, 1))
        for axis in range(2):
            taken = min(max(closer, 0) * np.diff(spans[axis])[0], room[axis].sum())
            before = np.interp(rng.beta(0.5, 0.5), (0, 1), (max(taken - room[axis, 1], 0), min(taken, room[axis, 0])))
            spans[axis] += before, before - taken
            push = variety * np.interp(np.mean(grades == SCENERY), (0, 0.2), SWAY[axis])
            sways[axis] = push * (2 * rng.beta(0.5, 0.5) - 1) * np.linspace(-1, 1, STRIPS)
        scale /= 1 - closer
    return Warp(*(axes[k].edges(spans[k], ratios[k] / scale, shape[k], target[k], sways[k]) for k in range(2)))


def shortfall(grades: Array, detail: Array, shape: Shape, target: Shape) -> Array:
    """For each axis, as a share of its length: how much more background the target needs than stretching gives."""
    axes, ratios = _axes(grades, detail), np.divide(target, shape)
    giving = np.array([np.mean(axis.stiffness < CUT_STIFFNESS) for axis in axes])
    # Between two ends that cut a body, a margin would have to be joined to it, so those ends give first.
    spanned = np.array([axis.stiffness[[0, -1]].max() < RIGID / 10 for axis in axes])
    spanned &= [(grades == BODY).take([0, -1], axis).any(1 - axis).all() for axis in range(2)]
    lacking = ratios / _least_change(axes, ratios)[0] - 1 - STRETCH * giving
    return lacking * (lacking > 0.03 + 2 * CUT_END * spanned)


def _axes(grades: Array, detail: Array) -> tuple[Axis, Axis]:
    layers = resized(np.dstack([grades == BODY, grades == SCENERY, detail * (1 + (grades > 0))]), (STRIPS, STRIPS))
    rows, columns = (
        Axis.of(each[..., 0] > 0.05, each[..., 1] > 0.05, each[..., 2], upright)
        for each, upright in ((layers, True), (layers.swapaxes(0, 1), False))
    )
    return rows, columns


def _least_change(axes: tuple[Axis, Axis], ratios: Array) -> tuple[float, Array]:
    """The subjects' scale, and the span of strips that each axis shows.

    Background goes first. Only when it runs out do the subjects shrink, and the other axis must then get longer.
    """
    scales = np.geomspace(ratios.max(), ratios.min(), 1 if ratios[0] == ratios[1] else 13)
    crops = np.array(
        [[axis.best_crop(ratio / scale) for axis, ratio in zip(axes, ratios, strict=True)] for scale in scales]
    )
    best = np.argmin(crops[..., 0].sum(1) + SHRINKING * np.log(scales[0] / scales) ** 2)
    return float(scales[best]), crops[best, :, 1:]
