"""From a seed to a rearranged sample, with its maps and annotations.

A texture is prepared first: its light is evened, and it is laid out in an atlas if there is more than one plain view.
"""

import math
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from preshape.io.annotations.things import Annotations
from preshape.io.palette import is_drawing
from preshape.io.picture import Picture
from preshape.learner import Learner
from preshape.parallel import each_part
from preshape.synthesis.atlas import Atlas, atlas_of, orientations
from preshape.synthesis.border import Border, BorderedMap, inside
from preshape.synthesis.composition import Composer
from preshape.synthesis.constraints import Constraints
from preshape.synthesis.filling import Filler
from preshape.synthesis.kernel import Array
from preshape.synthesis.lighting import evened, is_surface, without_blotches
from preshape.synthesis.mending import Mender
from preshape.synthesis.patterns import Pattern, pattern_of
from preshape.synthesis.placement import BODY
from preshape.synthesis.pyramid import resized_mask
from preshape.synthesis.rectifying import fitted_to_tile
from preshape.synthesis.rendering import rendered
from preshape.synthesis.scale import is_scene
from preshape.synthesis.snapping import snapped
from preshape.synthesis.solver import Solver
from preshape.synthesis.source import Source
from preshape.synthesis.warping import stored
from preshape.tasks.annotating import Follower, pieces_in
from preshape.tasks.carrying import CarriedMap
from preshape.tasks.task import Sample

THOROUGH_CELLS = 10_000  # of a tile. A larger one is searched less for its area
MENDED_EFFORT = 0.15  # of the search. What it would have kept whole is made so afterwards
MOST_MARKED = 0.85  # of a picture, by labelled things, that leaves enough background to mend with


@dataclass(frozen=True)
class Surface:
    """Other pictures of the same stuff with their maps, and what may be done to them all."""

    also: Sequence[tuple[Picture, Sequence[CarriedMap]]] = ()
    flip: bool = False
    rotate: bool = False
    keep_light: bool = False
    annotations: Annotations | None = None  # of the first

    @property
    def widens(self) -> bool:
        return bool(self.also or self.flip or self.rotate)


def source_of(learner: Learner) -> Source:
    return Source(learner.picture.colours(), learner.settings.working_size)


class Rearranger:
    """Holds what all seeds of one task share."""

    def __init__(
        self,
        learner: Learner,
        constraints: Constraints,
        carried: Sequence[CarriedMap],
        surface: Surface,
        subjects: Array | None,
    ) -> None:
        source, self.carried, self.without = learner.once(source_of), carried, learner.settings.without
        self.origin, self.source_shape = constraints.origin if constraints.outpaints else None, source.shape()
        self.follower = Follower(surface.annotations) if surface.annotations else None
        self.index: Array | None = None  # the source position of each place in the atlas, or -1
        self.foreign, self.swatches = bool(surface.also), None if surface.also else learner.picture.swatches

        free = constraints.rearranges and constraints.held is None and constraints.guide is None
        tiled = free and _is_texture_tile(source, constraints)
        things = self._things() if free and (tiled or surface.widens or not _is_scene(source, constraints)) else None
        if tiled or surface.widens or things is not None:
            constraints = replace(constraints, kind="texture")
        pictures = [learner.picture, *(each for each, _ in surface.also)]
        # A detector should learn from the light that it will meet.
        lit = not (surface.keep_light or self.follower) and all(map(_is_photograph, pictures))
        self.evens = tiled and lit
        pictures = [_evened(each, pictures[0]) if lit and (tiled or k) else each for k, each in enumerate(pictures)]
        self.picture, level, pattern = pictures[0], source.level, None
        if tiled:
            source = Source(self.picture.colours(), level=level)
            pattern = pattern_of(inside(source.pyramid[0], source.border))
            constraints, level = _for_tile(constraints, pattern, level, finer=not learner.settings.working_size)
        if constraints.lattice or surface.widens or things is not None:
            colours = [source.pyramid[0], *(each.colours(self.picture.value_range) for each in pictures[1:])]
            atlas = atlas_of(colours, orientations(surface.flip, surface.rotate), pattern, constraints.lattice)
            self._lay_out(atlas, pictures, surface)
            self.draw = self._solved(atlas, constraints, subjects if things is None else things.any(2), things, level)
        else:
            source = Source(source.pyramid[0], level=level) if tiled else source
            self.draw = Composer(source, _steered(constraints, carried), self._with_things(subjects), self.without).draw

    def _things(self) -> Array | None:
        """(h, w, K): numbers on what must be whole wherever it appears. None if there is too little else."""
        instances = next((each for each in self.carried if each.kind == "instances"), None)
        layers = self.follower.layers if self.follower else instances.things()[..., None] if instances else None
        return layers if layers is not None and not self.foreign and 0 < layers.any(2).mean() < MOST_MARKED else None

    def _with_things(self, subjects: Array | None) -> Array | None:
        if not self.follower:
            return subjects
        found = False if subjects is None else resized_mask(subjects > 0, self.source_shape)
        return (self.follower.layers.any(2) | found) * np.uint8(BODY)

    def _lay_out(self, atlas: Atlas, pictures: list[Picture], surface: Surface) -> None:
        for number in sorted({*range(len(pictures))} - {view.picture for view in atlas.views}):
            warnings.warn(f"{pictures[number].name} is left out, since its pattern is another", stacklevel=2)
        exact = is_drawing(self.picture.swatches) or any(each.missing is not None for each in pictures)
        self.picture = self.picture.with_pixels(
            atlas.laid([each.pixels for each in pictures], exact, self.picture.alpha)
        )
        self.carried = [each.laid(atlas, [maps[k] for _, maps in surface.also]) for k, each in enumerate(self.carried)]
        places = np.arange(math.prod(self.source_shape), dtype=np.int32).reshape(self.source_shape)
        self.index = atlas.laid([places, *(np.full(each.size[::-1], -1, np.int32) for each in pictures[1:])])

    def _solved(
        self, atlas: Atlas, constraints: Constraints, whole: Array | None, things: Array | None, level: int
    ) -> Callable[[int], BorderedMap]:
        """Cuts go round what should be `whole`."""

        def laid(mask: Array | None) -> Array:
            if mask is None or self.index is None or not mask.any():
                return np.zeros(atlas.shape, bool)
            return resized_mask(mask > 0, self.source_shape).ravel()[self.index] & (self.index >= 0)

        avoid, whole = atlas.avoid | laid(constraints.avoid), laid(whole)
        mender = None if things is None else _mender(atlas, things, self.picture, avoid)
        constraints = replace(
            constraints, avoid=avoid if avoid.any() else None, labels=whole if whole.any() else None,
            views=len(atlas.views), effort=MENDED_EFFORT if mender else constraints.effort,
        )  # fmt: skip
        source = Source(self.picture.colours(), level=level)
        solver = Solver(source, _steered(constraints, self.carried), (*self.without, *["bending"] * bool(mender)))

        def draw(seed: int) -> BorderedMap:
            layout = mender.mended(solver.draw(seed), np.random.default_rng(seed)) if mender else solver.draw(seed)
            return BorderedMap(layout, Border(), source.shape(), solver.usable)

        return draw

    def __call__(self, seed: int) -> Sample:
        drawn = self.draw(seed)
        makers = [self._rendered, *(each.rearranged for each in self.carried)]
        picture, *others = each_part([partial(make, drawn) for make in makers], drawn.inner.labels.size)
        maps = {other.name: other for other in others}
        shown = replace(drawn, source_shape=self.source_shape, atlas=self.index)
        sample = Sample.of(picture, seed, drawn.origin or self.origin, maps, None if self.foreign else shown)
        if self.follower:
            pieces = pieces_in(index := drawn.index, drawn.source_shape[1])
            index = index if self.index is None else self.index.ravel()[index]
            sample = replace(sample, annotations=self.follower.moved(index, pieces))
        return replace(sample, wrap=drawn.wrap)

    def _rendered(self, drawn: BorderedMap) -> Picture:
        picture = rendered(self.picture, drawn, snap=False)
        if self.evens:
            picture = _recoloured(picture, partial(without_blotches, wrap=drawn.wrap))
        return picture if is_drawing(self.swatches) else picture.with_pixels(snapped(picture.pixels, self.swatches))


def _is_texture_tile(source: Source, constraints: Constraints) -> bool:
    guessed = constraints.kind == "auto" and any(constraints.wrap) and is_surface(source.pyramid[0])
    return guessed or (constraints.kind == "texture" and any(constraints.wrap))


def _is_scene(source: Source, constraints: Constraints) -> bool:
    guessed = constraints.kind == "auto" and not constraints.wrap[0] and is_scene(source.features(source.level).look)
    return guessed or constraints.kind == "scene"


def _for_tile(constraints: Constraints, pattern: Pattern | None, level: int, finer: bool) -> tuple[Constraints, int]:
    """With the level of the layout's grid. A cut between stones, or within a period, takes a few cells."""
    lattice = fitted_to_tile(pattern.frequencies, constraints.shape, constraints.wrap) if pattern else None
    if finer and level > 2 and (not lattice or np.hypot(*lattice.periods.T).min() < 2.5 * 2**level):
        level -= 1
    effort = min(math.sqrt(THOROUGH_CELLS * 4**level / math.prod(constraints.shape)), 1)
    return replace(constraints, lattice=lattice, effort=effort), level


def _mender(atlas: Atlas, layers: Array, picture: Picture, avoid: Array) -> Mender:
    layers = atlas.laid([layers])
    views = np.searchsorted([view.corner[1] for view in atlas.views], np.arange(atlas.shape[1]), "right") - 1
    marked = layers.any(2)
    first = atlas.views[0].window
    filler = Filler(picture.with_pixels(picture.pixels[first]), marked[first], (marked | avoid)[first], kind="texture")
    background = atlas.in_each_view(filler.draw(0)[1].index)
    return Mender(layers + (layers > 0) * (views * layers.max())[:, None], ~avoid, background)


def _steered(constraints: Constraints, carried: Sequence[CarriedMap]) -> Constraints:
    """By the first map of labels, and the first of heights."""
    labels = next((each.labels() for each in carried if each.exact), constraints.labels)
    heights = next((each.picture.colours().mean(2) for each in carried if each.kind == "heights"), None)
    return replace(constraints, labels=labels, heights=heights)


def _is_photograph(picture: Picture) -> bool:
    """Deeper values are measurements, and a drawing has no light."""
    return picture.pixels.dtype == np.uint8 and picture.missing is None and not is_drawing(picture.swatches)


def _evened(picture: Picture, like: Picture) -> Picture:
    return _recoloured(picture, partial(evened, like=None if picture is like else like.colours()))


def _recoloured(picture: Picture, change: Callable[[Array], Array]) -> Picture:
    pixels, bands = picture.pixels.copy(), picture.colour_bands
    pixels[..., :bands] = stored(255 * change(pixels[..., :bands] / np.float32(255)).clip(0, 1), pixels.dtype)
    return picture.with_pixels(pixels)
