"""FRPSS with generators that paint every pixel: the paper's preset, and `--no-carry-detail`."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from preshape.papers.frpss.patch_gan import PatchGAN
from preshape.papers.frpss.patch_vae import PatchVAE
from preshape.papers.frpss.rearrangement import pre_msr
from preshape.papers.frpss.recipe import Recipe
from preshape.papers.networks import noise_like, pad
from preshape.papers.tensors import Shape, enlarge


class Painter(nn.Module):
    noise: Tensor

    def __init__(self, reals: Sequence[Tensor], vae_scales: int, recipe: Recipe) -> None:
        """`reals` is the source at each scale, coarsest first."""
        super().__init__()
        self.reals, self.vae_scales, self.recipe = reals, vae_scales, recipe
        self.shapes = [(real.shape[-2], real.shape[-1]) for real in reals]
        colours, gan_scales = reals[0].shape[1], len(reals) - vae_scales
        self.vae = PatchVAE(colours, vae_scales, recipe)
        self.gan = PatchGAN(colours, gan_scales, recipe)
        self.register_buffer("noise", torch.zeros(gan_scales))
        self.errors: list[Tensor] = []  # see `correct`

    @torch.no_grad()
    def latent(self) -> Tensor:
        """Z = mu."""
        return self.vae.encode(self.reals[0])[0].float()

    @torch.no_grad()
    def paint(
        self, preshapes: Tensor, shapes: Sequence[Shape], rng: torch.Generator | None, corrected: bool = False
    ) -> Tensor:
        """The picture at the last of `shapes`. With no `rng` there is no noise."""
        picture = self.vae.decode(preshapes, shapes[1:]).float()
        for scale, shape in enumerate(shapes[self.vae_scales :]):
            picture = self.enlarged(picture, shape)
            picture = self.refine(scale, picture, noise_like(picture, rng) if rng else 0.0)
            picture = (picture + self.error(scale) if corrected else picture).clamp(-1, 1)
        return picture

    def reconstruct(self, scales: int | None = None, rng: torch.Generator | None = None) -> Tensor:
        """The source by the sampling path, at the last of so many `scales`."""
        return self.paint(pre_msr(self.latent(), self.recipe.alpha), self.shapes[:scales], rng, corrected=True)

    def correct(self) -> None:
        """From now on, add back at each scale of a reconstruction what the present weights miss there.

        Generators this small cannot hold all of a picture's detail, and a style should go on the picture itself.
        """
        for number in range(self.vae_scales, len(self.shapes)):
            coarser = self.enlarged(self.reconstruct(number), self.shapes[number])
            self.errors.append(self.reals[number] - self.refine(len(self.errors), coarser).detach())

    def error(self, scale: int) -> Tensor | float:
        return self.errors[scale] if self.errors else 0.0

    def enlarged(self, picture: Tensor, shape: Shape) -> Tensor:
        """With the margin that `refine` uses up."""
        return pad(enlarge(picture, shape), self.recipe.depth)

    def refine(self, scale: int, padded: Tensor, noise: Tensor | float = 0.0) -> Tensor:
        return self.gan.refine(scale, padded, self.noise[scale] * noise)
