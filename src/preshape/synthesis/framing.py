"""Fit a picture to another shape, or frame it anew, by cropping it and by squeezing or stretching its background.

This is axis-aligned retargeting (Panozzo, Weber and Sorkine 2012). The rows and columns that hold a subject all get
one scale, so it keeps its shape. Lengths here are shares of the picture's side, in STRIPS strips.
"""

from typing import NamedTuple

import numpy as np
from scipy import ndimage

from preshape.synthesis.axis_warp import AxisWarp
from preshape.synthesis.kernel import Array
from preshape.synthesis.pyramid import Shape, resized

STRIPS = 96
RIGID = 400.0  # a subject's stiffness, where the background's is about 1
CUT_END, CUT_STIFFNESS = 0.22, 3.0  # where the frame cuts a subject, this much of its end may give a little
CROPPING = 0.22  # the cost of cropping background, beside that of squeezing it to nothing
CROPPING_CUT = 6.0  # and of cropping a subject further, where the frame cuts it already
DEEPEST_CUT, BROAD_CUT = 0.05, 0.3  # of the side; of the subjects' extent along the frame
SHRINKING = 0.25


class Axis(NamedTuple):
    stiffness: Array  # of each strip
    crop_costs: tuple[Array, Array]  # of taking 0, 1, 2 ... strips off its start, and off its end

    @classmethod
    def of(cls, subjects: Array, detail: Array, upright: bool) -> "Axis":
        """From (STRIPS, STRIPS) arrays, along their first axis. If that is `upright`, its start may be a head."""
        held = ndimage.maximum_filter1d(subjects.any(1), 3)
        # Squeezing shows most in the busiest part of a strip. Smooth changes of scale keep slanted lines from kinking.
        stiffness = 0.15 + ndimage.gaussian_filter1d(np.percentile(detail, 85, axis=1), 5) / (
            np.percentile(detail, 85) + 1e-6
        )
        costs, firm = [], np.full(STRIPS, RIGID)
        for way in (1, -1):
            # A wing's tip that touches the frame is not cut by it.
            cut = subjects[::way][0].sum() > BROAD_CUT * subjects.any(0).sum() and not (upright and way == 1)
            depth = np.arange(STRIPS) / STRIPS
            price = np.where(held[::way], np.where(cut & (depth < DEEPEST_CUT), CROPPING_CUT, np.inf), 0)
            costs.append(np.cumsum([0, *(CROPPING * (stiffness[::way] + price) / STRIPS)]))
            if subjects[::way][0].any():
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
    subjects: Array, detail: Array, shape: Shape, target: Shape, variety: float, rng: np.random.Generator
) -> AxisWarp:
    """From a picture of `shape` to `target`. `subjects` and `detail` are on any grid that spans it.

    With no `variety` the change is the least. With some, the view also closes in and the background sways.
    """
    held, busy = np.moveaxis(resized(np.dstack([subjects, detail]), (STRIPS, STRIPS)), 2, 0)
    axes = Axis.of(held > 0.05, busy, True), Axis.of(held.T > 0.05, busy.T, False)
    ratios = np.divide(target, shape)
    # Background goes first. Only when it runs out do the subjects shrink, and the other axis must then stretch.
    scales = np.geomspace(ratios.max(), ratios.min(), 1 if ratios[0] == ratios[1] else 13)
    crops = [[axis.best_crop(ratio / scale) for axis, ratio in zip(axes, ratios, strict=True)] for scale in scales]
    best = int(
        np.argmin(
            [
                rows[0] + columns[0] + SHRINKING * np.log(scales[0] / scale) ** 2
                for (rows, columns), scale in zip(crops, scales, strict=True)
            ]
        )
    )
    spans, scale, sways = np.array(crops[best])[:, 1:], scales[best], np.zeros((2, STRIPS))
    if variety:
        # How much further each end may be cropped. The view closes in by as much as both axes allow, and a little more.
        limits = np.array([[np.isfinite(costs).sum() - 1 for costs in axis.crop_costs] for axis in axes])
        room = (limits - np.abs(spans - (0, STRIPS))).clip(0)
        shares = room.sum(1) / np.diff(spans)[:, 0]
        closer = variety * rng.uniform(0.1, 1) * min(0.3, shares.min() + 0.04)
        for axis in range(2):
            taken = min(closer * np.diff(spans[axis])[0], room[axis].sum())
            before = rng.uniform(max(taken - room[axis, 1], 0), min(taken, room[axis, 0]) + 1e-9)
            spans[axis] += before, before - taken
            sways[axis] = (
                variety
                * (0.3, 0.6)[axis]
                * np.interp(np.arange(STRIPS), np.linspace(0, STRIPS, 3), rng.uniform(-1, 1, 3))
            )
        scale /= 1 - closer
    return AxisWarp(*(axes[k].edges(spans[k], ratios[k] / scale, shape[k], target[k], sways[k]) for k in range(2)))
