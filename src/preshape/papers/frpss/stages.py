"""Train a painter one scale at a time: by Eq. 8 in the Patch-VAE stage, and by Eq. 12 in the Patch-GAN stage."""

from dataclasses import dataclass, replace
from functools import partial

import torch
import torch.nn.functional as F

from preshape.papers.frpss.batches import Collages, Rearrange, Strips
from preshape.papers.frpss.painter import Painter
from preshape.papers.frpss.patch_vae import Guidance
from preshape.papers.learning import Stage
from preshape.papers.networks import trim
from preshape.papers.training import Tick, train_adversarially


@dataclass(frozen=True)
class Trainer:
    """With `guidance`, the painter goes on from the weights that it has."""

    painter: Painter
    rearrange: Rearrange
    guidance: Guidance | None = None

    def stages(self) -> list[Stage]:
        painter, stages = self.painter, []
        for number in range(len(painter.shapes)):
            name = f"scale {number + 1} of {len(painter.shapes)}"
            if number < painter.vae_scales:
                fit = partial(self._fit_vae, number)
                stages.append(Stage(f"Patch-VAE, {name}", painter.recipe.vae.steps, fit, 1 if self.guidance else 0.3))
            else:
                stages.append(Stage(f"Patch-GAN, {name}", self._steps(number), partial(self._fit_gan, number)))
        return stages

    def _steps(self, number: int) -> int:
        """The first scale must form shapes out of shuffled columns, and its steps are cheap."""
        forms = number == self.painter.vae_scales and self.painter.recipe.whole_scales and not self.guidance
        return self.painter.recipe.gan.steps * (2 if forms else 1)

    def _fit_vae(self, number: int, rng: torch.Generator, tick: Tick) -> None:
        if not (number or self.guidance):
            self.painter.vae.reset(rng)
        self.painter.vae.fit(self.painter.reals[: number + 1], self.painter.recipe, rng, tick, self.guidance)

    def _fit_gan(self, number: int, rng: torch.Generator, tick: Tick) -> None:
        painter, recipe, scale = self.painter, self.painter.recipe, number - self.painter.vae_scales
        schedule = replace(recipe.gan, steps=self._steps(number))
        if not self.guidance:
            painter.gan.reset(scale, rng)
        kind = Collages if recipe.alpha is None else Strips
        batches = kind(painter, number, self.rearrange, schedule.steps, self.guidance, rng)
        if not self.guidance:
            painter.noise[scale] = recipe.noise * F.mse_loss(trim(batches.rebuilt, recipe.depth), batches.real).sqrt()
        networks = painter.gan.residuals[scale].parameters(), painter.gan.critic
        train_adversarially(*networks, batches, schedule, recipe.adversarial, rng, tick)
