"""The Patch-GAN stage's networks (Eq. 9): residual generators, and a Markovian critic."""

import torch
from torch import Tensor, nn

from preshape.papers.frpss.recipe import Recipe
from preshape.papers.networks import Stack, initialise, markovian_critic, silence, trim


class PatchGAN(nn.Module):
    def __init__(self, colours: int, scales: int, recipe: Recipe) -> None:
        super().__init__()
        self.whole_scales = recipe.whole_scales
        self.residuals = [
            Stack(colours, colours, recipe.channels, recipe.depth, normalised=scale < self.whole_scales)
            for scale in range(scales)
        ]
        self.generators = nn.ModuleList(self.residuals)
        self.critic = markovian_critic(colours, recipe.channels, recipe.depth)

    def refine(self, scale: int, picture: Tensor, noise: Tensor | float) -> Tensor:
        """Eq. 9: x + G(x + z), less the generator's margin."""
        generator = self.residuals[scale]
        noisy = picture + noise
        return trim(picture, generator.margin) + generator(noisy.contiguous(memory_format=torch.channels_last))

    def reset(self, scale: int, rng: torch.Generator) -> None:
        """A generator starts from the one before, if they are of one kind. The critic goes on from scale to scale."""
        if scale in (0, self.whole_scales):
            initialise(self.residuals[scale] if scale else self, rng)
            silence(self.residuals[scale][-1])
        else:
            self.residuals[scale].load_state_dict(self.residuals[scale - 1].state_dict())
