"""What one Patch-GAN scale learns from: parts of the source, and of a pool of the coarser scales' samples."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from preshape.papers.frpss.painter import Painter
from preshape.papers.frpss.patch_vae import CROP, Guidance, reconstruction_loss
from preshape.papers.networks import random_crops, random_strip
from preshape.papers.patches import PatchDistance, patch_filters, sliced_wasserstein
from preshape.papers.tensors import resize
from preshape.papers.training import Batch

POOLED_PIXELS, FEWEST_POOLED = 2_500_000, 32
STRIP_PIXELS, NARROWEST_STRIP = 3600, 26
BANDS = range(5, 10)  # of rows, in the patch distance
GUIDED_SAMPLES = 0.25  # the share of steps that guide a sample. The rest guide the reconstruction
COLLAGE_CROPS = 4

# From a seed to Z*, and to the collage that it implies, if it implies one.
Rearrange = Callable[[int], tuple[Tensor, Tensor | None]]


@dataclass
class Batches(ABC):
    painter: Painter
    number: int  # of the scale, among all the painter's
    rearrange: Rearrange
    steps: int
    guidance: Guidance | None
    rng: torch.Generator

    def __post_init__(self) -> None:
        painter, number = self.painter, self.number
        self.scale, self.real, self.shape = number - painter.vae_scales, painter.reals[number], painter.shapes[number]
        self.rebuilt = painter.enlarged(painter.reconstruct(number, self.rng if self.guidance else None), self.shape)
        self._pool: dict[int, tuple[Tensor, Tensor | None]] = {}

    @abstractmethod
    def draw(self) -> Batch: ...

    @abstractmethod
    def _reconstructed(self, rng: torch.Generator) -> list[Tensor]:
        """The same part of the coarser reconstruction and of the source."""

    def reconstruct(self, rng: torch.Generator) -> Tensor:
        coarser, real = self._reconstructed(rng)
        return self.painter.recipe.reconstruction * reconstruction_loss(
            self.painter.refine(self.scale, coarser, None), real
        )

    def _refined(self, coarser: Tensor) -> Tensor:
        return self.painter.refine(self.scale, coarser, self.rng)

    def _pooled(self, count: int) -> tuple[Tensor, Tensor | None]:
        """One of `count` coarser samples, enlarged, and its collage."""
        if (seed := self.number * count + int(torch.randint(count, (), generator=self.rng))) not in self._pool:
            preshapes, collage = self.rearrange(seed)
            picture = self.painter.paint(preshapes, self.painter.shapes[: self.number], self.rng)
            collage = None if collage is None else resize(collage, self.shape)
            self._pool[seed] = self.painter.enlarged(picture, self.shape), collage
        return self._pool[seed]


class Strips(Batches):
    """MSR-FAGS keeps everything in its rows, so a strip of the whole height is a fair part of any sample."""

    def __post_init__(self) -> None:
        super().__post_init__()
        (height, width), whole = self.shape, self.scale < self.painter.recipe.whole_scales
        self.width = width if whole else max(STRIP_PIXELS // height, NARROWEST_STRIP)
        self.pooled = max(min(POOLED_PIXELS // (height * width), self.steps // 4), FEWEST_POOLED)
        self.distance = PatchDistance(self.real, BANDS, self.rng)

    def draw(self) -> Batch:
        coarser, rng, weight = self._pooled(self.pooled)[0], self.rng, self.painter.recipe.patches
        fake = self._refined(random_strip([coarser, self.real], self.width, rng)[0])
        loss = weight * self.distance(fake) if weight else 0.0
        if self.guidance:
            sampled = torch.rand((), generator=rng) < GUIDED_SAMPLES
            whole = self._refined(coarser) if sampled else self._refined(self.rebuilt) + self.painter.error(self.scale)
            loss = loss + self.guidance(whole, self.real, rng)
        return Batch(random_strip([self.real], self.width, rng)[0], fake, loss)

    def _reconstructed(self, rng: torch.Generator) -> list[Tensor]:
        return random_strip([self.rebuilt, self.real - self.painter.error(self.scale)], self.width, rng)


class Collages(Batches):
    """Shown the same content on both sides, the critic has only the painting to go by."""

    def draw(self) -> Batch:
        coarser, collage = self._pooled(FEWEST_POOLED)
        assert collage is not None
        coarser, collage = _busy_crops(coarser, collage, COLLAGE_CROPS, self.rng)
        fake = self._refined(coarser)
        patches = sliced_wasserstein(fake, collage, patch_filters(fake.shape[1], self.rng), 2)
        return Batch(collage, fake, F.l1_loss(fake, collage) + self.painter.recipe.patches * patches)

    def _reconstructed(self, rng: torch.Generator) -> list[Tensor]:
        return _busy_crops(self.rebuilt, self.real, 1, rng)


def _busy_crops(coarse: Tensor, sharp: Tensor, count: int, rng: torch.Generator) -> list[Tensor]:
    """Crops of both, drawn by how much detail they have, since a clear sky teaches little."""
    coarse, sharp = random_crops([coarse, sharp], CROP, 6 * count, rng)
    chance = torch.empty(len(sharp)).exponential_(generator=rng).to(sharp.device)
    chosen = ((sharp.diff(dim=3).abs().mean((1, 2, 3)) + 1e-3) / chance).topk(count).indices
    return [coarse[chosen], sharp[chosen]]
