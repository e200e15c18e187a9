"""A region or the background with its branch learned. Every pixel is painted from noise, at the working size."""

from dataclasses import asdict
from functools import cache

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from preshape.io.picture import Picture
from preshape.learner import Learner
from preshape.papers.device import one_thread
from preshape.papers.learning import learn
from preshape.papers.mogan.branch import Branch
from preshape.papers.mogan.fusion import feather, fuse
from preshape.papers.mogan.recipe import recipe_for
from preshape.papers.mogan.stages import stages
from preshape.papers.tensors import resize, to_tensor
from preshape.synthesis.mesh import ElasticMesh, flow
from preshape.synthesis.pyramid import resized
from preshape.synthesis.regions import Change, Motion, Region, loop
from preshape.synthesis.warping import Warp, warp_picture

POSES = 128  # that training draws from
FRAME = 0.06  # of a region's short side: where the painted crop fades in
JOIN = 0.025  # of the picture's short side, to either side of the middle of an edit's join


class PaintedRegion:
    def __init__(self, learner: Learner, region: Region, edits: bool = False) -> None:
        self.device, self.value_range = learner.device, learner.picture.value_range
        recipe = recipe_for(learner.settings, region.background, edits)
        shapes = recipe.shapes(region.shape)
        self.mesh = ElasticMesh(learner.picture, region)
        self.small = Picture(resized(region.crop(learner.picture).colours(self.value_range), shapes[-1]))
        known = torch.from_numpy(region.inside)[None, None].float() if region.background else torch.ones(1, 1, 1, 1)
        posed = cache(lambda seed: self._posed(self.mesh.draw(np.random.default_rng(seed))))
        with one_thread():
            self.cover = feather(region, shapes[-1], FRAME).to(self.device)
            source, known = to_tensor(self.small.pixels, self.device), resize(known, shapes[-1]).to(self.device)
            self.branch = Branch(source, known, shapes, recipe)
        training = stages(self.branch, region.title, lambda rng: posed(rng.integers(POSES)), self.cover)
        learn(learner, f"mogan-{'edits' if edits else region.name}", asdict(recipe), self.branch, training)

    def variation(self, rng: np.random.Generator, strength: float) -> Change:
        return self._injected(self._posed(strength * self.mesh.draw(rng)), int(rng.integers(1 << 31)), self.cover)

    def motion(self, rng: np.random.Generator, strength: float) -> Motion:
        """The augmentation goes round a loop, and the noise stays the same."""
        first, second, seed = self.mesh.draw(rng), self.mesh.draw(rng), int(rng.integers(1 << 31))
        return lambda phase: self._injected(self._posed(strength * loop(first, second, phase)), seed, self.cover)

    def warp(self, rng: np.random.Generator, strength: float) -> Warp:
        raise NotImplementedError("the generators keep only loosely to the pose, so nothing could follow it")

    def edit(self, edited: np.ndarray, changed: np.ndarray, seed: int) -> Change:
        """Section IV-A: the edited colours go to the injector in place of an augmented picture.

        The paper returns the whole painted picture. Here it replaces only the `changed` area and a narrow join.
        """
        area = F.adaptive_max_pool2d(torch.from_numpy(changed)[None, None].float(), self.branch.shapes[-1])
        reach = round(JOIN * min(self.branch.shapes[-1]))
        cover = F.avg_pool2d(F.max_pool2d(area, 4 * reach + 1, 1, 2 * reach), 2 * reach + 1, 1, reach, False, False)
        return self._injected(to_tensor(edited, self.device), seed, cover.to(self.device))

    def _posed(self, field: np.ndarray) -> Tensor:
        return to_tensor(warp_picture(self.small, flow(field)).pixels, self.device)

    def _injected(self, guide: Tensor, seed: int, cover: Tensor) -> Change:
        def change(crop: Picture) -> Picture:
            with one_thread():
                painted = self.branch.paint(guide, torch.Generator().manual_seed(seed))
                return fuse(crop, self.value_range, painted, cover)

        return change
