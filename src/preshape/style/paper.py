"""CLIP-SSPE as published: Eq. 22 is trained into every generator, so each aim is a model of its own."""

from functools import cached_property

import torch
from torch import Tensor

from preshape.common.learner import Learner
from preshape.common.pyramid import Shape, resize, to_tensor
from preshape.files.picture import Picture
from preshape.frpss.paper import PaperModel
from preshape.style.aim import Aim
from preshape.style.clip import NATIVE_SIDE, Clip, load_clip
from preshape.style.losses import clip_loss, direction, directional_loss, total_variation
from preshape.style.sspe import Window, sliding_windows


class ClipSSPE:
    """Eq. 22 from a scale's generated and real pictures. CLIP loads at the first call, so a kept model needs none."""

    def __init__(self, aim: Aim, source: Picture, device: torch.device) -> None:
        self.aim, self.source, self.device = aim, source, device
        self._reals: dict[tuple[Shape, Window], Tensor] = {}  # each scale has one real picture

    @property
    def clip(self) -> Clip:
        return load_clip(self.aim.clip_weights, self.device)

    @cached_property
    def wanted(self) -> Tensor:
        return self.aim.direction(self.clip, to_tensor(self.source.colours()))

    def __call__(self, fake: Tensor, real: Tensor) -> Tensor:
        shape, weights = (real.shape[-2], real.shape[-1]), self.aim.weights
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


def guided_model(learner: Learner, aim: Aim) -> PaperModel:
    return PaperModel(learner, ClipSSPE(aim, learner.picture, learner.device), aim.part("frpss-clip"))
