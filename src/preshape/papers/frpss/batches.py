"""What one Patch-GAN scale learns from: parts of the source, and of a pool of the coarser scales' samples."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import torch
import torch.nn.functional as F
from torch import Tensor

from preshape.papers.frpss.painter import Painter
from preshape.papers.frpss.patch_vae import CROP, Guidance, reconstruction_loss
from preshape.papers.networks import noise_like, random_crops, random_strip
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
    def draw(self) -> Sequence[Tensor]:
        """The same part of the coarser reconstruction and of the source, and then what `paint` needs."""

    @abstractmethod
    def paint(self, turn: int, drawn: Sequence[Tensor]) -> Batch: ...

    def reconstruction(self, drawn: Sequence[Tensor]) -> Tensor:
        return self.painter.recipe.reconstruction * reconstruction_loss(
            self.painter.refine(self.scale, drawn[0]), drawn[1]
        )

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
        self.wanted = self.real - self.painter.error(self.scale)

    def draw(self) -> Sequence[Tensor]:
        strip = partial(random_strip, width=self.width, rng=self.rng)
        coarser = strip([self._pooled(self.pooled)[0], self.real])[0]
        return *strip([self.rebuilt, self.wanted]), coarser, noise_like(coarser, self.rng), *strip([self.real])

    def paint(self, turn: int, drawn: Sequence[Tensor]) -> Batch:
        coarser, noise, real = drawn[2:]
        fake, weight = self.painter.refine(self.scale, coarser, noise), self.painter.recipe.patches
        loss = weight * self.distance(fake, turn) if weight else 0.0
        return Batch(real, fake, loss + self.guidance(self._guided(), self.real, self.rng) if self.guidance else loss)

    def _guided(self) -> Tensor:
        """A whole picture."""
        sampled = torch.rand((), generator=self.rng) < GUIDED_SAMPLES
        coarser = self._pooled(self.pooled)[0] if sampled else self.rebuilt
        whole = self.painter.refine(self.scale, coarser, noise_like(coarser, self.rng))
        return whole if sampled else whole + self.painter.error(self.scale)


class Collages(Batches):
    """Shown the same content on both sides, the critic has only the painting to go by."""

    def draw(self) -> Sequence[Tensor]:
        (coarser, collage), rng = self._pooled(FEWEST_POOLED), self.rng
        assert collage is not None
        coarser, collage = _busy_crops(coarser, collage, COLLAGE_CROPS, rng)
        rebuilt = _busy_crops(self.rebuilt, self.real, 1, rng)
        return *rebuilt, coarser, noise_like(coarser, rng), collage, patch_filters(collage, rng)

    def paint(self, turn: int, drawn: Sequence[Tensor]) -> Batch:
        coarser, noise, collage, filters = drawn[2:]
        fake = self.painter.refine(self.scale, coarser, noise)
        patches = sliced_wasserstein(fake, collage, filters, 2)
        return Batch(collage, fake, F.l1_loss(fake, collage) + self.painter.recipe.patches * patches)


def _busy_crops(coarse: Tensor, sharp: Tensor, count: int, rng: torch.Generator) -> list[Tensor]:
    """Crops of both, drawn by how much detail they have, since a clear sky teaches little."""
    coarse, sharp = random_crops([coarse, sharp], CROP, 6 * count, rng)
    chance = torch.empty(len(sharp)).exponential_(generator=rng).to(sharp.device)
    chosen = ((sharp.diff(dim=3).abs().mean((1, 2, 3)) + 1e-3) / chance).topk(count).indices
    return [coarse[chosen], sharp[chosen]]
