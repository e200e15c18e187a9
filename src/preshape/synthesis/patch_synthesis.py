"""Guided patch synthesis: a picture made of a source's patches, from coarse to fine, which follows a guide.

At each scale, matching and voting take turns (Wexler et al. 2007). Beside its colour, each pixel has the strength of
its grain, which voting cannot average away, so a texture is not replaced by a smooth one (Newson et al. 2014). A cost
on each use of a patch keeps the result from repeating a few (Kaspar et al. 2015).
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from preshape.parallel import side_by_side
from preshape.synthesis.holes import bounds
from preshape.synthesis.kernel import Array, kernel
from preshape.synthesis.patchmatch import BARRED, CHANNELS, RADIUS, SIDE, USE_BIN, Costs, Patches, search, vote
from preshape.synthesis.poisson import membrane
from preshape.synthesis.pyramid import Shape, enlarged, grown

GRAIN = 6.0  # its weight beside a colour's
HUE = 2.5  # the weight of a difference in hue, beside one in lightness
UNUSABLE = 0.005  # the cost of a patch of which only the centre may be used
USE, JUMP = 0.0004, 0.35  # see `Costs`
ROUNDS = 8, 4, 3, 2  # of matching and voting, from the coarsest scale on
PASSES = 4  # of matching alone
AGREEMENT = 0.25  # of the usual error: a patch that errs by so much more has 1 / e of the vote
DENSE = 6000  # places. Where there are more, every second row and column is matched
NEAR = 27  # pixels: how far a match is looked for at the fine scales
BANDS = 4  # of rows, which are searched side by side. The number is fixed, so that no result depends on the machine


@dataclass(frozen=True)
class Scale:
    """The source and the target at one scale. Values are (h, w, CHANNELS), as `with_grain` gives them."""

    source: Array
    source_guide: Array
    usable: Array  # the share of each source pixel that may be copied
    prices: Array  # the cost of copying it
    target: Array  # exact where it is `known`. Elsewhere, the coarsest scale starts from it
    guide: Array
    trust: Array  # the guide's weight at each place
    known: Array
    distance: tuple[float, float] = (0.0, 0.0)  # the cost for each row and column between a place and its source
    reuse: float = USE  # the cost of using a patch more than its share


def with_grain(colours: Array, valid: Array | None = None) -> Array:
    """RGB or grey, as RGB and the mean slope. Slopes are measured only among `valid` pixels."""
    colours = np.broadcast_to(colours, (*colours.shape[:2], 3))
    slope = np.hypot(*np.gradient(colours @ np.full(3, GRAIN / 3, np.float32)))
    inner = np.ones(slope.shape, np.float32) if valid is None else (~grown(~valid, 1)).astype(np.float32)
    slope, share = (ndimage.uniform_filter(each, 3) for each in (slope * inner, inner))
    colours = colours @ (HUE * np.eye(3) + (1 - HUE) / 3).astype(np.float32)
    return np.dstack([colours, slope / share.clip(0.01)])


def synthesise(scales: Sequence[Scale], rng: np.random.Generator, field: Array | None = None) -> Array:
    """The field at the last of `scales`, each of which is twice the one before. `field` is a start for the first."""
    for number, scale in enumerate(scales):
        matcher, guessed = _Matcher(scale), field is None
        if field is None:
            field = matcher.guess(rng)
        else:
            field = onto(matcher.allowed, finer(field, scale.known.shape, 1) if number else field)
        for turn in range(ROUNDS[min(number, len(ROUNDS) - 1)]):
            estimate = scale.target if guessed and not turn else matcher.voted(field)
            for _ in range(1 if number else 3):
                matcher.improve(field, estimate, NEAR if number > 2 else max(scale.usable.shape), rng)
    assert field is not None
    return onto(matcher.allowed, field)


def nearest_patches(scale: Scale, rng: np.random.Generator) -> Array:
    """The field for a target that stays as it is."""
    field = (matcher := _Matcher(scale)).guess(rng)
    for _ in range(PASSES):
        matcher.improve(field, scale.target, max(scale.usable.shape), rng)
    return field


def finer(field: Array, shape: Shape, levels: int) -> Array:
    """The same shifts on a grid of `shape`, which is 2**levels times as fine."""
    return enlarged((field - places_of(field.shape[:2])) << levels, shape, levels) + places_of(shape)


def pieces_of(field: Array, wanted: Array) -> tuple[Array, Array]:
    """The `wanted` places of a field, as a source map's labels and pieces. The others get the label -1."""
    labels, pieces = np.full(wanted.shape, -1, np.int32), np.empty((np.count_nonzero(wanted), 4), np.int64)
    return labels, pieces[: _join(field, wanted, labels, pieces)]


@kernel
def _join(field: Array, wanted: Array, labels: Array, pieces: Array) -> int:
    """A place joins the piece above it or to its left, if that has its shift. No piece runs half way round a tile."""
    count, (height, width) = 0, wanted.shape
    for y in range(height):
        for x in range(width):
            for side in range(2 * wanted[y, x]):
                label = labels[max(y - side, 0), max(x - 1 + side, 0)]
                if label >= 0:
                    down, right = y - pieces[label, 0], x - pieces[label, 1]
                    same = field[y, x, 0] - down == pieces[label, 2] and field[y, x, 1] - right == pieces[label, 3]
                    if same and 2 * down < height - 1 and 2 * abs(right) < width - 1:
                        labels[y, x] = label
            if wanted[y, x] and labels[y, x] < 0:
                pieces[count, 0], pieces[count, 1], pieces[count, 2], pieces[count, 3] = (
                    y,
                    x,
                    field[y, x, 0],
                    field[y, x, 1],
                )
                labels[y, x], count = count, count + 1
    return count


def places_of(shape: Sequence[int]) -> Array:
    return np.moveaxis(np.indices(shape, np.int32), 0, 2)


def onto(allowed: Array, field: Array) -> Array:
    """With each position that is not allowed moved to the nearest that is."""
    field = np.ascontiguousarray(field.clip(0, np.array(allowed.shape, np.int32) - 1), np.int32)
    if (wrong := ~allowed[field[..., 0], field[..., 1]]).any():
        nearest = ndimage.distance_transform_cdt(~allowed, return_distances=False, return_indices=True)
        field[wrong] = nearest[:, *field[wrong].T].T
    return field


class _Matcher:
    """Matching and voting at one scale."""

    def __init__(self, scale: Scale) -> None:
        self.scale, self.allowed = scale, scale.usable >= scale.usable.max() * 0.75
        prices = scale.prices + UNUSABLE * (1 - ndimage.uniform_filter(scale.usable, SIDE, mode="constant"))
        self.source = Patches.of(scale.source, scale.source_guide, np.where(self.allowed, prices, BARRED))
        self.counting = np.pad(scale.usable + np.float32(1e-3), RADIUS, constant_values=1e-6).repeat(CHANNELS)
        self.active = grown(~scale.known, RADIUS) | scale.known.all()  # a thin hole may vanish at a coarse scale
        self.step = step = 1 + bool(self.active.sum() > DENSE)
        self.points = np.ascontiguousarray(np.argwhere(self.active[::step, ::step]) * step)
        self.errors = np.zeros(scale.known.shape, np.float32)
        fair = len(self.points) * 4**USE_BIN / np.count_nonzero(self.allowed)
        self.costs = Costs(float(scale.distance[0]), float(scale.distance[1]), float(scale.reuse / fair), JUMP)
        self.box, self.backward = bounds(self.active), True
        self.rim = np.ascontiguousarray((scale.known & grown(~scale.known, 1))[self.box])

    def guess(self, rng: np.random.Generator) -> Array:
        return rng.choice(np.argwhere(self.allowed), self.scale.known.shape).astype(np.int32)

    def improve(self, field: Array, estimate: Array, radius: int, rng: np.random.Generator) -> None:
        target = Patches.of(estimate, self.scale.guide, self.scale.trust)
        height, width = np.right_shift(self.allowed.shape, USE_BIN) + 1
        bins = field[*self.points.T] >> USE_BIN
        uses = np.bincount(bins[:, 0] * width + bins[:, 1], minlength=height * width).reshape(height, width)
        # A band ends with a row, and elsewhere on each pass.
        count = 1 if self.step == 1 else BANDS
        ends = self.points[(len(self.points) * (np.arange(1, count) + rng.uniform(-0.3, 0.3)) / count).astype(int), 0]
        bands = [band for band in np.split(self.points, self.points[:, 0].searchsorted(ends)) if len(band)]
        self.backward, seed = not self.backward, int(rng.integers(1 << 60))

        def search_band(number: int) -> None:
            points = np.ascontiguousarray(bands[number][:: -1 if self.backward else 1])
            kept = self.active, uses.astype(np.float32), field, self.errors
            search(target, self.source, self.costs, points, self.step, radius, seed + number, *kept)

        side_by_side(search_band, range(len(bands)))

    def voted(self, field: Array) -> Array:
        """The mean of the patches over each place, in the tone of the known pixels round it."""
        errors, (height, width) = self.errors[*self.points.T], self.active.shape
        weights = np.exp(-(errors / (AGREEMENT * np.percentile(errors[::7], 75) + 1e-9)).clip(0, 20), dtype=np.float32)
        sums, totals = np.zeros((2, height + SIDE - 1, width + SIDE - 1, CHANNELS), np.float32)
        vote(self.source, self.counting, self.points, weights, field, sums.ravel(), totals.ravel())
        box, estimate = self.box, self.scale.target.copy()
        voted = sums[RADIUS:, RADIUS:][box] / totals[RADIUS:, RADIUS:][box].clip(1e-30)
        if self.rim.any():
            voted += membrane(estimate[box] - voted, self.rim)
        np.copyto(estimate[box], voted, where=~self.scale.known[box][..., None])
        return estimate
