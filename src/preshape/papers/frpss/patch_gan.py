"""The Patch-GAN stage (Eq. 9 to 12): residual generators, trained one scale at a time against a Markovian critic."""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor, nn

from preshape.papers.frpss.patch_vae import reconstruction_loss
from preshape.papers.frpss.recipe import Recipe
from preshape.papers.networks import Stack, initialise, markovian_critic, silence, trim
from preshape.papers.training import Batch, Tick, train_adversarially


class Pictures(NamedTuple):
    """One step's pictures, all at the scale being trained."""

    real: Tensor
    fake: Tensor
    reconstruction: Tensor
    original: Tensor  # what `reconstruction` should be
    further_loss: Tensor | float = 0.0


class PatchGAN(nn.Module):
    def __init__(self, colours: int, scales: int, recipe: Recipe) -> None:
        super().__init__()
        self.residuals = [Stack(colours, colours, recipe.channels, recipe.depth) for _ in range(scales)]
        self.generators = nn.ModuleList(self.residuals)
        self.critic = markovian_critic(colours, recipe.channels, recipe.depth)

    def refine(self, scale: int, picture: Tensor, noise: Tensor | float) -> Tensor:
        """Eq. 9: x + G(x + z), less the generator's margin."""
        generator = self.residuals[scale]
        noisy = picture + noise
        return trim(picture, generator.margin) + generator(noisy.contiguous(memory_format=torch.channels_last))

    def fit(self, scale: int, draw: Callable[[], Pictures], recipe: Recipe, rng: torch.Generator, tick: Tick) -> None:
        """Eq. 12 for one generator. It and the critic start from the scale before."""
        if scale == 0:
            initialise(self, rng)
            silence(self.residuals[0][-1])
        else:
            self.residuals[scale].load_state_dict(self.residuals[scale - 1].state_dict())

        def step() -> Batch:
            batch = draw()
            loss = recipe.reconstruction * reconstruction_loss(batch.reconstruction, batch.original)
            return Batch(batch.real, batch.fake, loss + batch.further_loss)

        parameters = self.residuals[scale].parameters()
        train_adversarially(parameters, self.critic, step, recipe.gan, recipe.adversarial, rng, tick)
