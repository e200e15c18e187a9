"""A region or the background with its branch learned. Every pixel is painted from noise, at the working size."""

from dataclasses import asdict

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from preshape.io.picture import Picture
from preshape.learner import Learner
from preshape.papers.device import one_thread
from preshape.papers.learning import learn
from preshape.papers.mogan.augmentation import augment, paper_pose, transform
from preshape.papers.mogan.branch import Branch
from preshape.papers.mogan.fusion import feather, fuse
from preshape.papers.mogan.recipe import recipe_for
from preshape.papers.tensors import resize, to_tensor
from preshape.synthesis.regions import Change, Motion, Region, loop

FRAME = 0.1  # of a region's short side: where the painted crop fades in
FADE = 2  # pixels of the working size to either side of the middle of an edit's join


class PaintedRegion:
    def __init__(self, learner: Learner, region: Region) -> None:
        self.device, self.value_range = learner.device, learner.picture.value_range
        recipe = recipe_for(learner.settings, region.background)
        shapes = recipe.shapes(region.shape)
        known = torch.from_numpy(region.inside)[None, None].float() if region.background else torch.ones(1, 1, 1, 1)
        with one_thread():
            self.cover = feather(region, shapes[-1], FRAME).to(self.device)
            self.source = resize(to_tensor(region.crop(learner.picture).colours(self.value_range)), shapes[-1])
            self.source = self.source.to(self.device)
            self.branch = Branch(self.source, resize(known, shapes[-1]).to(self.device), shapes, recipe)
        learn(learner, f"mogan-{region.name}", asdict(recipe), self.branch, self.branch.stages(region.title))

    def variation(self, rng: np.random.Generator, strength: float) -> Change:
        return self._injected(augment(self.source, rng), int(rng.integers(1 << 31)), strength, self.cover)

    def motion(self, rng: np.random.Generator, strength: float) -> Motion:
        """The augmentation goes round a loop, and the noise stays the same."""
        first, second, seed = paper_pose(rng), paper_pose(rng), int(rng.integers(1 << 31))
        return lambda phase: self._injected(
            transform(self.source, loop(first, second, phase)), seed, strength, self.cover
        )

    def edit(self, edited: np.ndarray, changed: np.ndarray, seed: int) -> Change:
        """Section IV-A: the edited colours go to the injector in place of an augmented picture.

        The paper returns the whole painted picture. Here it replaces only the `changed` area and a narrow join.
        """
        area = F.adaptive_max_pool2d(torch.from_numpy(changed)[None, None].float(), self.branch.shapes[-1])
        cover = F.avg_pool2d(F.max_pool2d(area, 2 * FADE + 1, 1, FADE), 2 * FADE + 1, 1, FADE, count_include_pad=False)
        return self._injected(to_tensor(edited, self.device), seed, 1.0, cover.to(self.device))

    def _injected(self, guide: Tensor, seed: int, strength: float, cover: Tensor) -> Change:
        def change(crop: Picture) -> Picture:
            with one_thread():
                painted = self.branch.paint(guide, torch.Generator().manual_seed(seed), strength)
                return fuse(crop, self.value_range, painted, cover)

        return change
