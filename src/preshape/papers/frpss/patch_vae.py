"""The Patch-VAE stage (Eq. 4 to 8): the encoder E and the generators G0 to GM."""

from collections.abc import Callable, Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from preshape.papers.frpss.rearrangement import pre_msr, unit_scale
from preshape.papers.frpss.recipe import Recipe
from preshape.papers.networks import Stack, initialise, noise_like, random_crops, silence
from preshape.papers.tensors import Shape, enlarge
from preshape.papers.training import Tick, minimise

CROP = 40
Guidance = Callable[[Tensor, Tensor, torch.Generator], Tensor]  # a further loss, from generated and real pictures


def kl_divergence(mean: Tensor, log_variance: Tensor) -> Tensor:
    """Eq. 4, as a mean where the paper sums, so that its weight holds at any size."""
    return (mean.square() + log_variance.exp() - 1 - log_variance).mean() / 2


def reparameterise(mean: Tensor, log_variance: Tensor, epsilon: Tensor) -> Tensor:
    """Eq. 5."""
    return mean + (log_variance / 2).exp() * epsilon


def reconstruction_loss(picture: Tensor, real: Tensor) -> Tensor:
    """Eq. 7, as the mean square that HP-VAE-GAN's weights are meant for."""
    return F.mse_loss(picture, real.expand_as(picture))


class PatchVAE(nn.Module):
    def __init__(self, colours: int, scales: int, recipe: Recipe) -> None:
        super().__init__()
        self.alpha = recipe.alpha
        # Where cells move one by one, a latent that saw far would blur the edges that cuts must follow.
        depth = 2 if recipe.alpha is None else 3
        self.encoder = Stack(colours, 2 * recipe.latent, recipe.channels, depth)
        self.first = Stack(2 * recipe.latent, colours, recipe.channels, depth)
        self.residuals = [Stack(colours, colours, recipe.channels, recipe.depth) for _ in range(scales - 1)]
        self.later = nn.ModuleList(self.residuals)

    def encode(self, picture: Tensor) -> tuple[Tensor, Tensor]:
        mean, log_variance = self.encoder.whole(picture).chunk(2, 1)
        return mean, log_variance - 4  # start nearly noiseless: short schedules cannot wait for the variance to fall

    def decode(self, preshapes: Tensor, shapes: Sequence[Shape] = ()) -> Tensor:
        """G0, then Eq. 6 for each of the finer `shapes`."""
        picture = self.first.whole(unit_scale(preshapes, self.alpha))
        for generator, shape in zip(self.residuals, shapes, strict=False):
            picture = enlarge(picture, shape)
            picture = picture + generator.whole(picture)
        return picture

    def reset(self, rng: torch.Generator) -> None:
        initialise(self, rng)
        for generator in self.residuals:
            silence(generator[-1])

    def fit(
        self, reals: Sequence[Tensor], recipe: Recipe, rng: torch.Generator, tick: Tick, guidance: Guidance | None
    ) -> None:
        """Train the scale of the last of `reals` by Eq. 8. E, G0 and its own generator learn; those between do not."""
        scale = len(reals) - 1
        learning = nn.ModuleList([self.encoder, self.first, *self.residuals[max(scale - 1, 0) : scale]])
        shapes = [(real.shape[-2], real.shape[-1]) for real in reals[1:]]

        def loss() -> Tensor:
            coarsest, real = reals[0], reals[-1]
            if self.alpha is None and scale == 0:  # cells are projected one by one, so crops serve
                coarsest = real = random_crops([real], CROP, 2, rng)[0]
            mean, log_variance = self.encode(coarsest)
            latent = reparameterise(mean, log_variance, noise_like(mean, rng))
            picture = self.decode(pre_msr(latent, self.alpha), shapes)
            total = recipe.reconstruction * reconstruction_loss(picture, real)
            total = total + recipe.kl * kl_divergence(mean, log_variance)
            return total + guidance(picture, real, rng) if guidance else total

        minimise(learning.parameters(), loss, recipe.vae, tick)
