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
from preshape.synthesis.border import Border, BorderedMap, border_of, inside
from preshape.synthesis.composition import Composer
from preshape.synthesis.constraints import Constraints
from preshape.synthesis.filling import Filler
from preshape.synthesis.kernel import Array
from preshape.synthesis.lighting import evened, is_surface, without_blotches
from preshape.synthesis.mending import Mender
from preshape.synthesis.patterns import pattern_of
from preshape.synthesis.placement import BODY
from preshape.synthesis.pyramid import resized_mask
from preshape.synthesis.rectifying import Lattice, fitted_to_tile
from preshape.synthesis.rendering import rendered
from preshape.synthesis.scale import is_scene
from preshape.synthesis.solver import Solver
from preshape.synthesis.source import Source
from preshape.synthesis.warping import stored
from preshape.tasks.annotating import Follower, pieces_in
from preshape.tasks.carrying import CarriedMap
from preshape.tasks.task import Sample

THOROUGH_CELLS = 10_000  # of a tile. A larger one is searched less for its area
MENDED_EFFORT, LABELLED_EFFORT = 0.15, 0.2  # of the search, for training sets, whose samples are needed by the thousand
MOST_MARKED = 0.85  # of a picture, by annotations, that leaves enough background to mend with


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
        self.index: Array | None = None  # the source position of each place in the atlas, if it is all the source's
        self.foreign = bool(surface.also)

        free = constraints.held is None and constraints.guide is None and constraints.kind != "scene"
        tiled = free and any(constraints.wrap) and (constraints.kind == "texture" or is_surface(source.pyramid[0]))
        if tiled or surface.widens or (free and self.follower and not _is_scene(source, constraints)):
            constraints = replace(constraints, kind="texture")
        pictures = [learner.picture, *(each for each, _ in surface.also)]
        # A detector should learn from the light that it will meet.
        lit = not (surface.keep_light or self.follower) and all(map(_is_photograph, pictures))
        self.evens = tiled and lit
        pictures = [_evened(each, pictures[0]) if lit and (tiled or k) else each for k, each in enumerate(pictures)]
        self.picture, colours = pictures[0], [each.colours(pictures[0].value_range) for each in pictures]
        pattern = pattern_of(inside(colours[0], border_of(colours[0]))) if tiled else None
        lattice = fitted_to_tile(pattern.frequencies, constraints.shape, constraints.wrap) if pattern else None
        level = source.level
        if tiled:
            level -= _wants_finer(source, lattice) and not learner.settings.working_size
            cells = math.prod(constraints.shape) / 4**level
            constraints = replace(constraints, effort=min(math.sqrt(THOROUGH_CELLS / cells), 1))
        if lattice or surface.widens or (self.follower and free and constraints.kind == "texture"):
            atlas = atlas_of(colours, orientations(surface.flip, surface.rotate), pattern, lattice)
            self.draw = self._from_atlas(atlas, pictures, surface, constraints, subjects, level)
            return
        if self.follower:
            found = resized_mask(subjects > 0, source.shape()) * BODY if subjects is not None else 0
            subjects = np.maximum(self.follower.layers.any(2) * BODY, found).astype(np.uint8)
        source = Source(colours[0], level=level) if tiled else source
        self.draw = Composer(source, _steered(constraints, carried), subjects, self.without).draw

    def _from_atlas(
        self, atlas: Atlas, pictures: list[Picture], surface: Surface, constraints: Constraints, subjects: Array | None,
        level: int,
    ) -> Callable[[int], BorderedMap]:  # fmt: skip
        for number in sorted({*range(len(pictures))} - {view.picture for view in atlas.views}):
            warnings.warn(f"{pictures[number].name} is left out, since its pattern is another", stacklevel=2)
        self.picture, shape = _laid_picture(atlas, pictures), self.source_shape
        self.carried = [each.laid(atlas, [maps[k] for _, maps in surface.also]) for k, each in enumerate(self.carried)]
        if not self.foreign:
            self.index = atlas.laid([np.arange(math.prod(shape), dtype=np.int32).reshape(shape)])

        def laid(mask: Array | None) -> Array:
            if mask is None or not mask.any():
                return np.zeros(atlas.shape, bool)
            return atlas.laid(
                [resized_mask(mask > 0, shape), *(np.zeros(each.size[::-1], bool) for each in pictures[1:])]
            )

        avoid, whole = (
            atlas.avoid | laid(constraints.avoid),
            laid(self.follower.layers.any(2) if self.follower else subjects),
        )
        constraints = replace(
            constraints, avoid=avoid if avoid.any() else None, labels=whole if whole.any() else None,
            lattice=atlas.lattice, views=len(atlas.views),
        )  # fmt: skip
        source = Source(self.picture.colours(pictures[0].value_range), level=level)
        constraints, mender = _steered(constraints, self.carried), None
        if self.follower and (mender := _mender(atlas, self.follower.layers, self.picture, avoid)):
            constraints = replace(constraints, effort=MENDED_EFFORT)
        solver = Solver(source, constraints, (*self.without, *["bending"] * bool(mender)))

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
        picture = rendered(self.picture, drawn)
        return _recoloured(picture, partial(without_blotches, wrap=drawn.wrap)) if self.evens else picture


def _wants_finer(source: Source, lattice: Lattice | None) -> bool:
    """A cut should run between a texture's stones, or within a pattern's period, and that takes a few cells."""
    return source.level > 2 and (not lattice or bool(np.hypot(*lattice.periods.T).min() < 2.5 * 2**source.level))


def _is_scene(source: Source, constraints: Constraints) -> bool:
    return constraints.kind == "auto" and not constraints.wrap[0] and is_scene(source.features(source.level).look)


def _mender(atlas: Atlas, layers: Array, picture: Picture, avoid: Array) -> Mender | None:
    """None if there is no thing, or no background to put in its place."""
    layers = atlas.laid([layers])
    views = np.searchsorted([view.corner[1] for view in atlas.views], np.arange(atlas.shape[1]), "right") - 1
    marked = layers.any(2)
    if not marked.any() or np.mean(marked[~avoid]) > MOST_MARKED:
        return None
    first = atlas.views[0].window
    filler = Filler(picture.with_pixels(picture.pixels[first]), marked[first], (marked | avoid)[first], kind="texture")
    background = atlas.in_each_view(filler.draw(0)[1].index)
    return Mender(layers + (layers > 0) * (views * layers.max())[:, None], ~avoid, background)


def _steered(constraints: Constraints, carried: Sequence[CarriedMap]) -> Constraints:
    """By the first map of labels, and the first of heights."""
    labels = next((each.labels() for each in carried if each.exact), constraints.labels)
    heights = next((each.picture.colours().mean(2) for each in carried if each.kind == "heights"), None)
    effort = constraints.effort * (LABELLED_EFFORT if any(each.kind == "instances" for each in carried) else 1)
    return replace(constraints, labels=labels, heights=heights, effort=effort)


def _is_photograph(picture: Picture) -> bool:
    """Deeper values are measurements, and a drawing has no light."""
    return picture.pixels.dtype == np.uint8 and picture.missing is None and not is_drawing(picture.swatches)


def _evened(picture: Picture, like: Picture) -> Picture:
    return _recoloured(picture, partial(evened, like=None if picture is like else like.colours()))


def _recoloured(picture: Picture, change: Callable[[Array], Array]) -> Picture:
    pixels, bands = picture.pixels.copy(), picture.colour_bands
    pixels[..., :bands] = stored(255 * change(pixels[..., :bands] / np.float32(255)).clip(0, 1), pixels.dtype)
    return picture.with_pixels(pixels).with_metadata(palette=None)


def _laid_picture(atlas: Atlas, pictures: Sequence[Picture]) -> Picture:
    first = pictures[0]
    exact = is_drawing(first.swatches) or any(each.missing is not None for each in pictures)
    return first.with_pixels(atlas.laid([each.pixels for each in pictures], exact, first.alpha))
