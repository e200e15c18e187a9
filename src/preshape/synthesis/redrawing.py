"""Draw a rough or smeared picture again out of a source's own patches, by guided patch synthesis."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from preshape.io.picture import Picture
from preshape.synthesis.completion import finest_level
from preshape.synthesis.kernel import Array
from preshape.synthesis.patch_blending import blended
from preshape.synthesis.patch_synthesis import USE, Scale, finer, onto, pieces_of, places_of, synthesise, with_grain
from preshape.synthesis.pyramid import Shape, enlarged, reduced, reduced_mask, resized
from preshape.synthesis.rendering import render
from preshape.synthesis.source_map import SourceMap

BLUR = 1.0  # of the guide, in pixels of each scale
HOME = 1.0  # the weight, beside a colour's, of the way from a patch to its start, in sides of the source
BLENDING = 64  # see `SourceMap`
SMALLEST_SIDE = 12  # of a scale
MOST_PLACES = 1_000_000  # that are synthesised. Where there are more, a coarser field is enlarged


@dataclass(frozen=True)
class Weights:
    trust: float = 0.6  # in the guide, at the coarsest scale
    fading: float = 1.0  # of that, at each finer one
    reuse: float = USE
    climb: float = 0.0  # the cost of a patch from the whole height of the source away


@dataclass(frozen=True)
class Redrawer:
    """The result has the shape of `known`. There it shows the source unchanged, with its corner at `origin`."""

    source: Picture
    whole: Picture  # of which the source is a crop. It says what values and colours there are
    usable: Array
    known: Array
    origin: Shape = (0, 0)
    weights: Weights = Weights()

    def draw(self, guide: Array, halvings: int, rng: np.random.Generator, start: Array | None = None) -> Picture:
        """`guide` is colours that span the result, at any size. Detail that so many `halvings` of it lose is new.

        `start` gives a source position for each place of the result, near which its patch should come from.
        """
        finest = finest_level(self.known.size, MOST_PLACES)
        sharpest = max(round(np.log2(len(self.known) / len(guide))), finest)
        coarsest = max(min(sharpest + halvings, int(np.log2(min(self.usable.shape) / SMALLEST_SIDE))), finest)
        colours, scales = reduced(self.source.colours(self.whole.value_range), finest), list[Scale]()
        for level in range(coarsest, finest - 1, -1):
            known, usable = ~reduced_mask(~self.known, level), reduced(self.usable, level).astype(np.float32)
            values, target = with_grain(reduced(colours, level - finest)), with_grain(resized(guide, known.shape))
            if level >= sharpest or not scales:
                offered, wanted = (ndimage.gaussian_filter(each[..., :3], (BLUR, BLUR, 0)) for each in (values, target))
                if start is not None:
                    unit = HOME / max(usable.shape)
                    offered = np.dstack([offered, unit * places_of(usable.shape)])
                    wanted = np.dstack([wanted, unit * _coarser(start, level)])
            else:
                offered, wanted = resized(offered, usable.shape), resized(wanted, known.shape)
            homes = (np.argwhere(known) - np.right_shift(self.origin, level)).clip(0, np.subtract(usable.shape, 1))
            target[known] = values[*homes.T]
            trust = np.full(known.shape, self.weights.trust * self.weights.fading ** len(scales), np.float32)
            costs = (self.weights.climb / len(usable), 0.0), self.weights.reuse
            scales.append(Scale(values, offered, usable, np.zeros_like(usable), target, wanted, trust, known, *costs))
        return self._rendered(synthesise(scales, rng, None if start is None else _coarser(start, coarsest)), finest)

    def _rendered(self, field: Array, level: int) -> Picture:
        source, shape = self.source, self.known.shape
        homes = np.argwhere(self.known) - self.origin

        def fetch(values: Array) -> Array:
            positions = onto(self.usable, finer(field, shape, level))
            positions[self.known] = homes
            return values[positions[..., 0], positions[..., 1]]

        if self.whole.swatches is not None:  # mixing would give colours that it lacks
            return source.with_pixels(fetch(source.pixels))
        values = np.ascontiguousarray(source.measured())
        mixed = blended(values, field, level, shape, self._tones(values, field, level), self.usable, source.alpha)
        mixed[self.known] = values[*homes.T]
        return source.with_mixed(mixed, fetch)

    def _tones(self, values: Array, field: Array, level: int) -> Array:
        """What Poisson blending adds to the patch at each place, so that no step in tone shows between two."""
        values, known = reduced(values, level).astype(np.float32), ~reduced_mask(~self.known, level)
        positions = enlarged((field - places_of(known.shape))[::2, ::2], known.shape, 1) + places_of(known.shape)
        positions[known] = np.argwhere(known) - np.right_shift(self.origin, level)
        positions = onto(np.ones(values.shape[:2], bool), positions)
        pieces = SourceMap(*pieces_of(positions, np.ones_like(known)), known, values.shape[:2], blending=BLENDING)
        return render(pieces, values, reduced(self.usable, level) > 0.99, self.source.alpha) - pieces.fetch(values)


def _coarser(field: Array, level: int) -> Array:
    return field[:: 1 << level, :: 1 << level] >> level
