"""FRPSS's generators on the engine's layout, for `--no-carry-detail`.

Only Pre-Shapes are fetched through the source map, and the generators paint from them at the working size.
"""

from collections.abc import Callable
from dataclasses import asdict
from functools import cache, cached_property

import numpy as np
import torch
from torch import Tensor

from preshape.learner import Learner
from preshape.papers.device import one_thread
from preshape.papers.frpss.geodesic import fags
from preshape.papers.frpss.painter import Painter
from preshape.papers.frpss.rearrangement import cell_preshapes, lift
from preshape.papers.frpss.recipe import Recipe
from preshape.papers.frpss.stages import Trainer
from preshape.papers.learning import learn
from preshape.papers.tensors import to_colours, to_tensor
from preshape.synthesis.border import avoiding
from preshape.synthesis.constraints import Constraints
from preshape.synthesis.kernel import Array
from preshape.synthesis.pyramid import shape_at
from preshape.synthesis.rendering import render
from preshape.synthesis.solver import Solver
from preshape.synthesis.source import Source
from preshape.synthesis.source_map import SourceMap, sample_at
from preshape.synthesis.upsampling import doubled

GAN_SCALES = 2


class LayoutPainter:
    def __init__(self, learner: Learner, source: Source, recipe: Recipe) -> None:
        self.source, self.device, self.without = source, learner.device, learner.settings.without
        self.working = max(source.level - GAN_SCALES, 0)
        reals = [to_tensor(colours, self.device) for colours in source.pyramid[self.working : source.level + 1][::-1]]
        self.painter = Painter(reals, 1, recipe)
        solver = cache(lambda: self._solver(Constraints(source.shape())))

        def rearrange(seed: int) -> tuple[Tensor, Tensor]:
            cells = source_map = solver().layout(seed).source_map()
            for finer in range(source.level - 1, self.working - 1, -1):
                source_map = doubled(source_map, np.zeros(source.shape(finer), np.uint8), source.shape(finer))
            return self._rearranged(cells, seed), to_tensor(
                render(source_map, source.pyramid[self.working]), self.device
            )

        stages = Trainer(self.painter, rearrange).stages()
        learn(learner, "frpss", [asdict(recipe), source.level, self.without], self.painter, stages)

    def sampler(self, constraints: Constraints) -> Callable[[int], Array]:
        """From a seed to colours."""
        solver = self._solver(constraints)
        shapes = [shape_at(constraints.shape, level) for level in range(self.source.level, self.working - 1, -1)]

        def paint(seed: int) -> Array:
            with one_thread():
                preshapes = self._rearranged(solver.layout(seed).source_map(), seed)
                return to_colours(self.painter.paint(preshapes, shapes, torch.Generator().manual_seed(seed)))

        return paint

    @cached_property
    def _preshapes(self) -> Array:
        """Of the source's cells. First asked for once the Patch-VAE has been trained."""
        return cell_preshapes(self.painter.latent())

    def _solver(self, constraints: Constraints) -> Solver:
        return Solver(self.source, avoiding(self.source.border, constraints, self.source.shape())[1], self.without)

    def _rearranged(self, cells: SourceMap, seed: int) -> Tensor:
        """Z*: the cells fetched through the map, with FAGS between the two sides of each seam."""
        source = self._preshapes
        fetched = cells.fetch(source)
        if "fags" not in self.without:
            first, second, step, a, b = cells.seams
            weights = np.random.default_rng(seed).dirichlet((8, 4), len(first)).T
            for place, own, other in ((first, a, b - step), (second, b, a + step)):
                fetched[tuple(place.T)] = fags([sample_at(source, own), sample_at(source, other)], weights)
        return lift(fetched, self.device)
