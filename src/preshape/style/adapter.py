"""A style's network: a small residual generator for each scale, over a finished picture."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from preshape.common.networks import Stack, initialise, noise_like, silence
from preshape.common.pyramid import enlarge, resize, shape_at

SCALES = 3


class Adapter(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.residuals = [Stack(6, 3, 16, 3) for _ in range(SCALES)]
        self.generators = nn.ModuleList(self.residuals)

    def start(self, rng: torch.Generator) -> None:
        initialise(self, rng)
        for generator in self.residuals:
            silence(generator)

    def forward(self, picture: Tensor, rng: torch.Generator) -> Tensor:
        change = F.adaptive_avg_pool2d(picture, 1) * 0
        for level, generator in reversed(list(enumerate(self.residuals))):
            shape = shape_at((picture.shape[-2], picture.shape[-1]), level)
            change, real = enlarge(change, shape), resize(picture, shape)
            change = change + generator.whole(torch.cat([real + change, noise_like(real, rng)], 1))
        return picture + change
