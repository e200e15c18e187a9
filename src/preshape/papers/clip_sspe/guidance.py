"""CLIP-SSPE as published: Eq. 22 is trained into every generator, so each target is a model of its own."""

from functools import cache, cached_property

import torch
from torch import Tensor

from preshape.io.picture import Picture
from preshape.learner import Learner, Progress
from preshape.papers.clip_sspe.clip import Clip, load_clip
from preshape.papers.clip_sspe.estimate import ClipLoss
from preshape.papers.clip_sspe.losses import clip_loss, total_variation
from preshape.papers.clip_sspe.target import Target
from preshape.papers.frpss.paper import PaperModel
from preshape.papers.frpss.patch_vae import Guidance
from preshape.papers.patches import patch_filters, sliced_wasserstein
from preshape.papers.tensors import resize, to_tensor

SMOOTHING = 1 / 8  # of the total variation. Beside a mean in Eq. 7, all of it would blur every stroke away
PHOTO_PATCHES = 60.0  # the weight of the patch distance from a painted sketch to the photo


class ClipSSPE:
    """Eq. 22 from a scale's generated and real pictures. CLIP loads at the first call, so a kept model needs none."""

    def __init__(self, target: Target, source: Picture, device: str, progress: Progress | None = None) -> None:
        self.target, self.source, self.device, self.progress = target, source, device, progress
        self._scales: dict[torch.Size, ClipLoss] = {}

    @cached_property
    def clip(self) -> Clip:
        return load_clip(self.target.clip_weights, self.device, self.progress)

    @cached_property
    def wanted(self) -> Tensor:
        return self.target.direction(self.clip, to_tensor(self.source.colours()))

    def __call__(self, fake: Tensor, real: Tensor, rng: torch.Generator) -> Tensor:
        """An estimate, whose mean over the steps is the equation's value."""
        if real.shape not in self._scales:
            self._scales[real.shape] = ClipLoss(self.clip, real, self.wanted, self.target.weights)
        either = self._scales[real.shape].loss(fake, rng)
        return clip_loss(either, either, SMOOTHING * total_variation(fake), self.target.weights)


def with_patches_of(photo: Tensor, guidance: Guidance) -> Guidance:
    """A sketch has no texture for the critic to ask for, and in a short schedule CLIP alone paints a blur."""

    @cache
    def at_scale(short_side: int) -> Tensor:
        height, width = (round(side * short_side / min(photo.shape[-2:])) for side in photo.shape[-2:])
        return resize(photo, (height, width))

    def loss(fake: Tensor, real: Tensor, rng: torch.Generator) -> Tensor:
        distance = sliced_wasserstein(fake, at_scale(min(fake.shape[-2:])), patch_filters(fake, rng), 2)
        return guidance(fake, real, rng) + PHOTO_PATCHES * distance

    return loss


def guided_model(learner: Learner, target: Target, sketched: bool) -> PaperModel:
    """It goes on from the picture's plain model, which all targets share. A sketch's hard edges need not be kept."""
    guidance: Guidance = ClipSSPE(target, learner.picture, learner.device, learner.progress)
    if sketched and isinstance(target.goal, Picture) and "patch-distance" not in learner.settings.without:
        guidance = with_patches_of(to_tensor(target.goal.colours(), learner.device), guidance)
    part = target.part("frpss-clip", sketched)
    return learner.once(PaperModel).guided(
        learner, guidance, part, loose=sketched or target.content, exact=not sketched
    )
