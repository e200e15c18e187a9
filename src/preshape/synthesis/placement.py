"""Subjects as rigid parts of a layout: what goes along with each, and where it may stand, in cells."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np
from scipy import ndimage

from preshape.errors import InputError
from preshape.synthesis.kernel import Array
from preshape.synthesis.pyramid import Shape, grown

SCENERY, BODY = 1, 2  # the grades of a subject. Scenery, such as a street, may be cropped and squeezed a little
HALO = 2  # cells that move with a subject. No other piece may come as near to it as this
SHADE = 0.8  # of the lightness of the ground beside it, below which a cell is in shadow
REFLECTED = 0.45  # the correlation from which what lies below a subject is its reflection
ROAM, NEAR = 1.4, 0.06  # of the canvas: how far a part may aim at full variety, and how near that it usually stands
MINOR, FLOCK = 0.012, 6  # among so many parts, one with less of the picture is left out if it finds no room
MOST_PARTS = 40
TRIES = 24


@dataclass(frozen=True, eq=False)
class Subjects:
    """Each field has an entry for each cell of the source."""

    grades: Array
    avoided: Array
    lightness: Array

    @cached_property
    def along(self) -> Array:
        """The subjects, and whatever must go with them."""
        return with_shadows(self.grades > 0, self.lightness) if self.grades.any() else self.grades > 0

    @cached_property
    def scenery(self) -> Array:
        return self.grades == SCENERY


@dataclass(frozen=True, eq=False)
class Part:
    """One subject, or several that are too close to be parted."""

    body: Array  # (n, 2) cells, which the frame must not cut anew
    cells: Array  # those and their halo
    rim: Array  # the halo's outermost
    cut: Array  # (2, 2): whether the frame cuts it at its top and bottom, and at its left and right

    @property
    def box(self) -> Array:
        """(2, 2): the first and the last row, and the same for columns."""
        return np.array([self.body.min(0), self.body.max(0)]).T

    def shifts(self, axis: int, source: int, canvas: int) -> Array:
        """Those that leave it in the frame, and on the edges that cut it. There are none if it cannot fit."""
        (first, last), (at_start, at_end) = self.box[axis], self.cut[axis]
        low, high = min(1 - first, 0), canvas - source + max(source - 2 - last, 0)
        shifts = np.arange(low, high + 1)
        return shifts[((shifts == 0) | ~at_start) & ((shifts == canvas - source) | ~at_end)]


def with_shadows(subjects: Array, lightness: Array) -> Array:
    """Each with the dark ground that joins its foot, and with its mirror image if that lies below it."""
    result, (labels, _) = subjects.copy(), ndimage.label(subjects)
    ground = np.ma.median(np.ma.array(lightness, mask=subjects), 1).filled(0)[:, None]
    for number, (rows, columns) in enumerate(ndimage.find_objects(labels), 1):
        thing, height, width = labels == number, rows.stop - rows.start, columns.stop - columns.start
        near = np.zeros_like(subjects)
        near[
            rows.stop - height // 3 - 1 : rows.stop + height * 2 // 3,
            max(columns.start - width // 2, 0) : columns.stop + width // 2,
        ] = True
        shade = near & ~subjects & (lightness < SHADE * ground)
        shadow = ndimage.binary_propagation(grown(thing, 2 + height // 6) & shade, mask=shade)
        if (
            not (grown(shadow, 1) & ~near & (lightness < SHADE * ground) & ~subjects).sum() > 0.3 * width
        ):  # or it is dark ground
            result |= shadow
        y, x = np.nonzero(thing)
        for twice in range(2 * rows.stop - 4, 2 * rows.stop + height // 2):
            seen = (twice - y < len(labels)) & (twice - y >= rows.stop)
            above, below = (lightness[at, x[seen]] - ground[at, 0] for at in (y[seen], twice - y[seen]))
            if (
                seen.sum() > max(len(y) // 3, 30)
                and min(above.std(), below.std()) > 0.02
                and np.corrcoef(above, below)[0, 1] > REFLECTED
            ):
                result[twice - y[seen], x[seen]] = True
                break
    return result


def parts_of(subjects: Array, along: Array) -> list[Part]:
    """The largest first. `along` is the subjects and whatever must go with them."""
    labels, count = ndimage.label(along, np.ones((3, 3)))
    labels *= np.isin(labels, labels[subjects])
    nearest = ndimage.distance_transform_cdt(labels == 0, return_distances=False, return_indices=True)
    labels = labels[*nearest] * grown(along, HALO)  # so a shadow that lies apart goes with the nearest subject
    parts = []
    for cells in (labels == number for number in range(1, count + 1)):
        if (body := cells & subjects).any():
            cut = np.array([[body[0].any(), body[-1].any()], [body[:, 0].any(), body[:, -1].any()]])
            parts.append(Part(np.argwhere(body), np.argwhere(cells), np.argwhere(cells & grown(~cells, 1)), cut))
    return sorted(parts, key=lambda part: -len(part.cells))[:MOST_PARTS]


def check_fits(kept: Array, canvas: Shape) -> None:
    """For a region that moves as one, in pixels."""
    for axis, way in enumerate(("tall", "wide")):
        if (extent := np.ptp(np.flatnonzero(kept.any(1 - axis))) + 1) > canvas[axis]:
            raise InputError(f"the keep mask's region is {extent} pixels {way}, but the output is only {canvas[axis]}")


def place(
    parts: Sequence[Part],
    look: Array,
    canvas: Shape,
    variety: float,
    free_rows: bool,
    aims: Array,
    rng: np.random.Generator,
) -> list[tuple[Part, Array]] | None:
    """Each part with its shift, such that none touches another, or None if no such arrangement was found.

    `aims` (n, 2) says for each part, from 0 to 1, where in the range that `variety` gives it should stand.
    It is also drawn to where the source looks like its own surroundings, which keeps it on its ground.
    """
    source = np.array(look.shape[:2])
    options, allowed = [], [part.shifts(0, source[0], canvas[0]) for part in parts]
    if not free_rows:  # they stand on one ground, so they go up or down together
        rows = reduce(np.intersect1d, allowed)
        usual = parts[0].box[0].mean() * (canvas[0] / source[0] - 1)
        allowed = [rows[np.argsort(abs(rows - usual))[:1]]] * len(parts)
    for part, rows, aim in zip(parts, allowed, aims, strict=True):
        home = np.rint(part.box.mean(1) * (canvas / source - 1))
        columns = part.shifts(1, source[1], canvas[1])
        if not (len(rows) and len(columns)):
            return None
        shifts = np.stack(np.meshgrid(rows[:: len(rows) // 12 + 1], columns[:: len(columns) // 128 + 1]), -1)
        shifts = shifts.reshape(-1, 2)
        rim = part.rim[:: len(part.rim) // 64 + 1]
        there = ((rim + shifts[:, None] + 0.5) * source / canvas).astype(int).clip(0, source - 1)
        misfit = ((look[tuple(rim.T)] - look[there[..., 0], there[..., 1]]) ** 2).sum(2).mean(1) if len(rim) else 0
        reach = ROAM * variety**2 * np.array(canvas)
        low, high = (end.clip(home - reach, home + reach) for end in (shifts.min(0), shifts.max(0)))
        away = (((shifts - low - aim * (high - low)) / canvas) ** 2).sum(1) / (0.02 + NEAR * variety) ** 2
        options.append((shifts, -away / 2 - 3 * misfit / (look.var((0, 1)).sum() + 1e-6)))
    for attempt in range(TRIES):
        taken, chosen = np.zeros(np.add(canvas, 2), bool), []
        for part, (shifts, appeal) in zip(parts, options, strict=True):
            # The later attempts are less choosy, to find any arrangement that fits.
            for shift in shifts[np.argsort(-appeal / (1 + attempt) - rng.gumbel(size=len(shifts)))]:
                covered = tuple((part.cells + shift + 1).clip(0, np.add(canvas, 1)).T)
                if not taken[covered].any():
                    taken[covered] = True
                    taken[[0, -1]] = taken[:, [0, -1]] = False
                    chosen.append((part, shift))
                    break
            else:
                if not (variety and len(parts) >= FLOCK and len(part.body) < MINOR * source.prod()):
                    break
        else:
            return chosen
    return None
