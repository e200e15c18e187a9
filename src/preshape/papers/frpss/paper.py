"""FRPSS as the paper has it: columns shuffled by MSR-FAGS, and every pixel painted at the working size."""

import math
from dataclasses import asdict

import numpy as np
import torch
from torch import Tensor

from preshape.learner import Learner
from preshape.papers.device import one_thread
from preshape.papers.frpss.painter import Painter
from preshape.papers.frpss.patch_vae import Guidance
from preshape.papers.frpss.rearrangement import msr_fags, pre_msr
from preshape.papers.frpss.recipe import PAPER
from preshape.papers.learning import learn
from preshape.papers.tensors import resize, scale_shapes, to_colours, to_tensor

RATIO = 0.75
COARSEST_SIDE, LONGEST_SIDE = 32, 256
VAE_SCALES = 3


class PaperModel:
    """With `guidance`, a further loss is trained in at every scale, and `part` must name it."""

    def __init__(self, learner: Learner, guidance: Guidance | None = None, part: str = "frpss") -> None:
        self.recipe = recipe = PAPER.with_settings(learner.settings)
        assert recipe.alpha
        self.alpha = recipe.alpha
        width, height = learner.picture.size
        self.zoom = min(1.0, (learner.settings.working_size or LONGEST_SIDE) / max(width, height))
        finest = max(round(height * self.zoom), 16), max(round(width * self.zoom), 16)
        shapes = scale_shapes(finest, RATIO, COARSEST_SIDE)
        # A whole number of groups, so that no column is lost.
        shapes[0] = shapes[0][0], max(1, round(shapes[0][1] / self.alpha)) * self.alpha
        source = to_tensor(learner.picture.colours())
        reals = [resize(source, shape).to(learner.device) for shape in shapes]
        self.painter = Painter(reals, min(VAE_SCALES, len(shapes) - 1), recipe)
        stages = self.painter.stages(lambda seed: (self._rearranged(np.random.default_rng(seed)), None), guidance)
        learn(learner, part, [asdict(recipe), shapes], self.painter, stages, all_threads=guidance is not None)

    def generate(self, seed: int) -> np.ndarray:
        with one_thread():
            preshapes = self._rearranged(np.random.default_rng(seed))
            return to_colours(self.painter.paint(preshapes, self.painter.shapes, torch.Generator().manual_seed(seed)))

    def reconstruct(self) -> np.ndarray:
        with one_thread():
            return to_colours(self.painter.reconstruct())

    def outpaint(self, left: int, right: int, seed: int) -> np.ndarray:
        """Section 4.5: MSR-FAGS features on both sides of Z. The margins are in the source's pixels."""
        rng, shapes = np.random.default_rng(seed), self.painter.shapes
        cells, width = shapes[0][1], shapes[-1][1]
        left, right = round(left * self.zoom), round(right * self.zoom)
        before, after = math.ceil(left / width), math.ceil(right / width)
        with one_thread():
            parts = [self._rearranged(rng) for _ in range(before + after)]
            parts.insert(before, pre_msr(self.painter.latent(), self.alpha))
            preshapes = torch.cat(parts, 3)
            wider = [(h, w * preshapes.shape[3] // cells) for h, w in shapes]
            picture = self.painter.paint(preshapes, wider, torch.Generator().manual_seed(seed))
        return to_colours(picture[..., before * width - left : (before + 1) * width + right])

    def _rearranged(self, rng: np.random.Generator) -> Tensor:
        return msr_fags(self.painter.latent(), self.alpha, self.recipe.q, rng)
