"""FRPSS as the paper has it: columns shuffled by MSR-FAGS, and every pixel painted at the working size."""

import copy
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
from preshape.papers.frpss.recipe import PAPER, guided
from preshape.papers.frpss.stages import Trainer
from preshape.papers.learning import Stage, learn
from preshape.papers.tensors import resize, scale_shapes, to_colours, to_tensor

RATIO = 0.75
COARSEST_SIDE, LONGEST_SIDE = 18, 256
VAE_SCALES, FEWEST_COLUMNS = 2, 32


class PaperModel:
    def __init__(self, learner: Learner) -> None:
        recipe = PAPER.with_settings(learner.settings)
        assert recipe.alpha
        self.alpha = recipe.alpha
        width, height = learner.picture.size
        self.zoom = min(1.0, (learner.settings.working_size or LONGEST_SIDE) / max(width, height))
        finest = max(round(height * self.zoom), 16), max(round(width * self.zoom), 16)
        shapes = scale_shapes(finest, RATIO, COARSEST_SIDE)
        # A whole number of groups, so that no column is lost.
        shapes[0] = shapes[0][0], max(2, round(max(shapes[0][1], FEWEST_COLUMNS) / self.alpha)) * self.alpha
        source = to_tensor(learner.picture.colours())
        reals = [resize(source, shape).to(learner.device) for shape in shapes]
        self.painter = Painter(reals, min(VAE_SCALES, len(shapes) - 1), recipe)
        self.identity: list[object] = [asdict(recipe), shapes]
        learn(learner, "frpss", self.identity, self.painter, self._stages())

    def guided(self, learner: Learner, guidance: Guidance, part: str, loose: bool, exact: bool) -> PaperModel:
        """A copy with a further loss trained in at every scale. `part` must name that loss.

        If `loose`, new things may form. If `exact`, the reconstruction starts with all of the picture's detail.
        """
        model = copy.deepcopy(self)
        model.painter.recipe = recipe = guided(self.painter.recipe, loose)
        if exact:
            with one_thread():
                model.painter.correct()
        stages = model._stages(guidance)
        learn(learner, part, [*self.identity, asdict(recipe)], model.painter.requires_grad_(), stages, all_threads=True)
        return model

    def generate(self, seed: int) -> np.ndarray:
        with one_thread():
            preshapes = self._rearranged(np.random.default_rng(seed))
            return to_colours(self.painter.paint(preshapes, self.painter.shapes, torch.Generator().manual_seed(seed)))

    def reconstruct(self) -> np.ndarray:
        with one_thread():
            return to_colours(self.painter.reconstruct(rng=torch.Generator().manual_seed(0)))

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

    def _stages(self, guidance: Guidance | None = None) -> list[Stage]:
        return Trainer(
            self.painter, lambda seed: (self._rearranged(np.random.default_rng(seed)), None), guidance
        ).stages()

    def _rearranged(self, rng: np.random.Generator) -> Tensor:
        return msr_fags(self.painter.latent(), self.alpha, self.painter.recipe.q, rng)
