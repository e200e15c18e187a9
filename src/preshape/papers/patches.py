"""A distance between two pictures' patches, wherever they lie.

It is in neither paper, and `--without patch-distance` takes it out.
In a short schedule, a critic alone brings back neither the sharpness nor the proportions that it does.
"""

import torch
import torch.nn.functional as F
from torch import Tensor

from preshape.papers.training import TURNS


def quantiles(values: Tensor, count: int) -> Tensor:
    """Of each row."""
    return F.interpolate(values.sort().values[None], count, mode="nearest-exact")[0]


def patch_filters(pictures: Tensor, rng: torch.Generator) -> Tensor:
    """Random unit 7x7 filters. A third see only 3x3, and half have no mean, so that they respond to detail alone."""
    filters = torch.randn(48, pictures.shape[1], 7, 7, generator=rng)
    filters[1::2] -= filters[1::2].mean((2, 3), keepdim=True)
    small = filters[:16, :, 2:5, 2:5].clone()
    small[1::2] -= small[1::2].mean((2, 3), keepdim=True)
    filters[:16] = F.pad(small, (2,) * 4)
    return F.normalize(filters.flatten(1)).view_as(filters).to(pictures.device, non_blocking=True)


def responses(pictures: Tensor, filters: Tensor, stride: int, bands: int = 1) -> Tensor:
    """A row for each filter and each band of the pictures' rows."""
    values = F.conv2d(pictures, filters, stride=stride).float().permute(1, 2, 0, 3)
    rows = max(values.shape[1] // bands, 1)
    if spare := -values.shape[1] % rows:  # the last band overlaps the one before
        values = torch.cat([values[:, : spare - rows], values[:, -rows:]], 1)
    return values.unflatten(1, (-1, rows)).flatten(2).flatten(0, 1)


def sliced_wasserstein(fake: Tensor, real: Tensor, filters: Tensor, stride: int = 1) -> Tensor:
    """The mean 1-Wasserstein distance between the two batches' responses to each filter."""
    ours = responses(fake, filters, stride)
    return F.l1_loss(ours.sort().values, quantiles(responses(real, filters, stride), ours.shape[1]))


class PatchDistance:
    """The sliced Wasserstein distance to one picture, from fakes of one shape and of its height.

    Each turn has its own filters. With several `bands`, each band of rows is compared with the picture's same rows.
    An `order` of 2 counts rare patches for more than 1 does.
    """

    def __init__(self, real: Tensor, bands: range, rng: torch.Generator, order: int = 1) -> None:
        self.real, self.bands, self.order = real, bands, order
        self.filters = [patch_filters(real, rng) for _ in range(TURNS)]
        self.quantiles: dict[int, Tensor] = {}

    def __call__(self, fake: Tensor, turn: int) -> Tensor:
        stride = 1 + (fake[0, 0].numel() > 2000)
        top, left = turn // 2 % stride, turn // 4 % stride
        view = self.filters[turn], stride, self.bands[turn % len(self.bands)]
        ours = responses(fake[..., top:, left:], *view)
        if turn not in self.quantiles:
            self.quantiles[turn] = quantiles(responses(self.real[..., top:, :], *view), ours.shape[1])
        gaps = ours.sort().values - self.quantiles[turn]
        return gaps.norm(self.order, 1).mean() / gaps.shape[1] ** (1 / self.order)
