"""The default FRPSS: a Patch-VAE whose Pre-Shapes guide a layout, and a Patch-GAN that finishes it."""

from collections.abc import Callable, Iterator
from dataclasses import asdict
from functools import cache, partial

import numpy as np
import torch
from torch import Tensor

from preshape.common.device import one_thread
from preshape.common.learner import Learner, Stage
from preshape.common.pyramid import shape_at, to_colours, to_tensor
from preshape.common.training import Tick
from preshape.files.picture import Picture
from preshape.frpss.geodesic import fags
from preshape.frpss.mender import SCALES, Examples, Mender
from preshape.frpss.painter import Painter
from preshape.frpss.patch_vae import PatchVAE
from preshape.frpss.rearrangement import cell_preshapes, lift
from preshape.frpss.recipe import recipe_for
from preshape.layout.brief import Brief
from preshape.layout.scale import cell_level
from preshape.layout.solver import Solver
from preshape.layout.source import Source, halvings
from preshape.maps.frame import Frame, frame_of
from preshape.maps.kernel import Array
from preshape.maps.levelling import render
from preshape.maps.refining import doubled
from preshape.maps.sourcemap import SourceMap, sample_at

SEAM_CELLS = 30_000  # the Patch-GAN's examples come from layouts with about this many cells in all


def _encode(vae: PatchVAE, device: torch.device, colours: Array) -> Array:
    with torch.no_grad(), one_thread():
        return cell_preshapes(vae.encode(to_tensor(colours, device))[0])


class CarryingModel:
    """Samples are the source's own pixels, fetched through a map."""

    def __init__(self, learner: Learner) -> None:
        self.picture, settings = learner.picture, learner.settings
        recipe, levels = recipe_for(settings), halvings(self.picture.colours())
        level = cell_level(levels, settings.working_size)
        vae = PatchVAE(self.picture.colour_bands, 1, recipe)
        fit = partial(vae.fit, [to_tensor(levels[level], learner.device)], recipe, guidance=None)
        learner.learn("patch-vae", [asdict(recipe), level], vae, [Stage("Patch-VAE", recipe.vae.steps, fit)])
        self.source = Source(levels, level, partial(_encode, vae, learner.device), settings.without)
        self.frame = frame_of(levels[0])
        self.mender = None if settings.preset == "draft" else self._learn_mender(learner)

    def draft(self, source_map: SourceMap) -> Array:
        return render(source_map, self.picture.pixels, None, self.picture.alpha)

    def picture_of(self, source_map: SourceMap, frame: Frame, usable: Array | None, seed: int) -> Picture:
        """The map is of what lies inside `frame`."""

        def rearrange(values: Array) -> Array:
            pixels = render(source_map, values, usable, self.picture.alpha)
            if self.mender:
                with one_thread():
                    self.mender.mend(pixels, source_map, torch.Generator().manual_seed(seed))
            return pixels

        return self.picture.with_pixels(frame.around(self.picture.pixels, rearrange))

    def _learn_mender(self, learner: Learner) -> Mender:
        recipe, source = recipe_for(learner.settings), self.source
        mender = Mender(self.picture, recipe)

        def drafts(count: int) -> Iterator[tuple[SourceMap, Array]]:
            solver = Solver(source, Brief(source.shape()))
            for seed in range(count):
                if learner.progress:
                    learner.progress("Seams to learn from", seed / count)
                yield (source_map := solver.draw(seed)), self.draft(source_map)

        @cache
        def examples() -> Examples:
            # A large picture's seams are long, so fewer layouts show enough of them.
            cells = source.terrain(source.level).kind.size << max(source.level - 3, 0)
            count = min(max(SEAM_CELLS // cells, 1), 10)
            return mender.examples(drafts(count), count, learner.device)

        def fit(scale: int, rng: torch.Generator, tick: Tick) -> None:
            mender.fit(scale, examples(), rng, tick)

        stages = [
            Stage(f"Patch-GAN, scale {scale + 1} of {SCALES}", recipe.gan.steps, partial(fit, scale), 1 + scale)
            for scale in range(SCALES)
        ]
        learner.learn("patch-gan", [asdict(recipe), source.level, learner.settings.without], mender, stages)
        return mender


class PaintingModel:
    """Only Pre-Shapes are fetched through the map, and the generators paint from them at the working size."""

    def __init__(self, learner: Learner) -> None:
        self.picture, self.device, settings = learner.picture, learner.device, learner.settings
        recipe, levels = recipe_for(settings), halvings(self.picture.colours())
        level = cell_level(levels, settings.working_size)
        self.working = max(level - SCALES, 0)
        reals = [to_tensor(colours, self.device) for colours in levels[self.working : level + 1][::-1]]
        self.painter = Painter(reals, 1, recipe)
        self.source = Source(levels, level, partial(_encode, self.painter.vae, self.device), settings.without)
        solver: Callable[[], Solver] = cache(lambda: Solver(self.source, Brief(self.source.shape())))

        def rearrange(seed: int) -> tuple[Tensor, Tensor]:
            cells = source_map = solver().layout(seed)
            for finer in range(level - 1, self.working - 1, -1):
                shape = self.source.shape(finer)
                source_map = doubled(source_map, np.zeros(shape, bool), shape, 0)
            collage = render(source_map, levels[self.working])
            return self._preshapes(cells, seed), to_tensor(collage, self.device)

        identity = [asdict(recipe), level, settings.without]
        learner.learn("frpss", identity, self.painter, self.painter.stages(rearrange))

    def paint(self, solver: Solver, seed: int) -> Picture:
        levels = range(self.source.level, self.working - 1, -1)
        shapes = [shape_at(solver.brief.shape, level) for level in levels]
        with one_thread():
            preshapes = self._preshapes(solver.layout(seed), seed)
            painted = self.painter.paint(preshapes, shapes, torch.Generator().manual_seed(seed))
        return self.picture.from_colours(to_colours(painted))

    def _preshapes(self, cells: SourceMap, seed: int) -> Tensor:
        """Z*: the cells fetched through the map, with FAGS between the two sides of each seam."""
        source = self.source.terrain(self.source.level).preshapes
        fetched = cells.fetch(source)
        if "fags" not in self.source.without:
            first, second, step, a, b = cells.seams
            weights = np.random.default_rng(seed).dirichlet((8, 4), len(first)).T
            for place, own, other in ((first, a, b - step), (second, b, a + step)):
                fetched[tuple(place.T)] = fags([sample_at(source, own), sample_at(source, other)], weights)
        return lift(fetched, self.device)
