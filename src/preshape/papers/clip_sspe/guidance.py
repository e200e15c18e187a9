"""CLIP-SSPE as published: Eq. 22 is trained into every generator, so each target is a model of its own."""

from functools import cached_property

import torch
from torch import Tensor

from preshape.io.picture import Picture
from preshape.learner import Learner
from preshape.papers.clip_sspe.clip import NATIVE_SIDE, Clip, load_clip
from preshape.papers.clip_sspe.losses import clip_loss, direction, directional_loss, total_variation
from preshape.papers.clip_sspe.target import Target
from preshape.papers.clip_sspe.windows import Window, sliding_windows
from preshape.papers.frpss.paper import PaperModel
from preshape.papers.tensors import Shape, resize, to_tensor


class ClipSSPE:
    """Eq. 22 from a scale's generated and real pictures. CLIP loads at the first call, so a kept model needs none."""

    def __init__(self, target: Target, source: Picture, device: str) -> None:
        self.target, self.source, self.device = target, source, device
        self._reals: dict[tuple[Shape, Window], Tensor] = {}  # each scale has one real picture

    @property
    def clip(self) -> Clip:
        return load_clip(self.target.clip_weights, self.device)

    @cached_property
    def wanted(self) -> Tensor:
        return self.target.direction(self.clip, to_tensor(self.source.colours()))

    def __call__(self, fake: Tensor, real: Tensor) -> Tensor:
        shape, weights = (real.shape[-2], real.shape[-1]), self.target.weights
        everything, windows = [Window(0, 0, *shape)], sliding_windows(shape)
        whole = self._directional(fake, real, everything)
        patch = whole if windows == everything or not weights.patch else self._directional(fake, real, windows)
        return clip_loss(whole, patch, total_variation(fake), weights)

    def _directional(self, fake: Tensor, real: Tensor, windows: list[Window]) -> Tensor:
        shape = real.shape[-2], real.shape[-1]
        for window in windows:
            if (shape, window) not in self._reals:
                self._reals[shape, window] = self._embed(real, [window])
        reals = torch.cat([self._reals[shape, window].expand(len(fake), -1) for window in windows])
        return directional_loss(direction(self._embed(fake, windows), reals), self.wanted)

    def _embed(self, pictures: Tensor, windows: list[Window]) -> Tensor:
        return self.clip.embed_pictures(torch.cat([resize(w.of(pictures), (NATIVE_SIDE,) * 2) for w in windows]))


def guided_model(learner: Learner, target: Target) -> PaperModel:
    return PaperModel(learner, ClipSSPE(target, learner.picture, learner.device), target.part("frpss-clip"))
