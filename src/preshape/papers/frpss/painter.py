"""FRPSS with generators that paint every pixel: the paper's preset, and `--no-carry-detail`."""

from collections.abc import Callable, Sequence
from functools import cache, partial

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from preshape.papers.frpss.patch_gan import PatchGAN, Pictures
from preshape.papers.frpss.patch_vae import Guidance, PatchVAE
from preshape.papers.frpss.rearrangement import pre_msr
from preshape.papers.frpss.recipe import Recipe
from preshape.papers.learning import Stage
from preshape.papers.networks import noise_like, numpy_stream, pad, random_crops
from preshape.papers.patches import patch_filters, sliced_wasserstein
from preshape.papers.tensors import Shape, enlarge, resize
from preshape.papers.training import Tick

POOL = 32  # rearrangements that training on crops draws from
COLLAGE_WEIGHT, TEXTURE_WEIGHT = 1.0, 30.0

# From a seed to Z*, and to the collage that it implies, if it implies one.
Rearrange = Callable[[int], tuple[Tensor, Tensor | None]]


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

    @torch.no_grad()
    def latent(self) -> Tensor:
        """Z = mu."""
        return self.vae.encode(self.reals[0])[0]

    @torch.no_grad()
    def paint(self, preshapes: Tensor, shapes: Sequence[Shape], rng: torch.Generator | None) -> Tensor:
        """The picture at the last of `shapes`. With no `rng` there is no noise, as in a reconstruction."""
        picture = self.vae.decode(preshapes, shapes[1:])
        for scale, shape in enumerate(shapes[self.vae_scales :]):
            picture = self._refine(scale, pad(enlarge(picture, shape), self.recipe.depth), rng)
        return picture

    def reconstruct(self, scales: int | None = None) -> Tensor:
        return self.paint(pre_msr(self.latent(), self.recipe.alpha), self.shapes[:scales], None)

    def stages(self, rearrange: Rearrange, guidance: Guidance | None = None) -> list[Stage]:
        stages = []
        for number, (height, width) in enumerate(self.shapes):
            name = f"scale {number + 1} of {len(self.shapes)}"
            area = min(height * width, (self.recipe.crop or max(height, width)) ** 2)
            if number < self.vae_scales:
                fit = partial(self.vae.fit, self.reals[: number + 1], self.recipe, guidance=guidance)
                stages.append(Stage(f"Patch-VAE, {name}", self.recipe.vae.steps, fit, area))
            else:
                fit = partial(self._fit_gan, number, rearrange, guidance)
                stages.append(Stage(f"Patch-GAN, {name}", self.recipe.gan.steps, fit, 4 * area))
        return stages

    def _refine(self, scale: int, padded: Tensor, rng: torch.Generator | None) -> Tensor:
        return self.gan.refine(scale, padded, self.noise[scale] * noise_like(padded, rng) if rng else 0.0)

    def _fit_gan(
        self, number: int, rearrange: Rearrange, guidance: Guidance | None, rng: torch.Generator, tick: Tick
    ) -> None:
        recipe, scale, real, shape = self.recipe, number - self.vae_scales, self.reals[number], self.shapes[number]
        rebuilt = enlarge(self.reconstruct(number), shape)
        self.noise[scale] = recipe.noise * F.mse_loss(rebuilt, real).sqrt()
        rebuilt = pad(rebuilt, recipe.depth)

        def coarser(seed: int) -> tuple[Tensor, Tensor | None]:
            preshapes, collage = rearrange(seed)
            picture = pad(enlarge(self.paint(preshapes, self.shapes[:number], rng), shape), recipe.depth)
            return picture, None if collage is None else resize(collage, shape)

        pooled = cache(coarser)

        def crops() -> Pictures:
            picture, collage = pooled(int(torch.randint(POOL, (), generator=rng)))
            assert recipe.crop and collage is not None
            picture, collage = _busy_crops(picture, collage, recipe.crop, recipe.batch, rng)
            start, original = _busy_crops(rebuilt, real, recipe.crop, 1, rng)
            fake = self._refine(scale, picture, rng)
            texture = sliced_wasserstein(fake, collage, patch_filters(real.shape[1], rng), 2)
            likeness = COLLAGE_WEIGHT * F.l1_loss(fake, collage) + TEXTURE_WEIGHT * texture
            # Shown the same content on both sides, the critic has only the painting to go by.
            return Pictures(collage, fake, self._refine(scale, start, None), original, likeness)

        def wholes() -> Pictures:
            seeds = numpy_stream(rng).integers(1 << 31, size=recipe.batch).tolist()
            fake = self._refine(scale, torch.cat([coarser(seed)[0] for seed in seeds]), rng)
            guided = guidance(fake, real) if guidance else 0.0
            return Pictures(real, fake, self._refine(scale, rebuilt, None), real, guided)

        self.gan.fit(scale, crops if recipe.crop else wholes, recipe, rng, tick)


def _busy_crops(coarse: Tensor, sharp: Tensor, side: int, count: int, rng: torch.Generator) -> tuple[Tensor, Tensor]:
    """Crops of both, drawn by how much detail they have, since a clear sky teaches little."""
    coarse, sharp = random_crops([coarse, sharp], side, 6 * count, rng)
    chance = torch.empty(len(sharp)).exponential_(generator=rng).to(sharp.device)
    chosen = ((sharp.diff(dim=3).abs().mean((1, 2, 3)) + 1e-3) / chance).topk(count).indices
    return coarse[chosen], sharp[chosen]
