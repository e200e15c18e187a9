"""Pictures with less detail."""

import itertools

import torch
from torch import Tensor

from preshape.papers.networks import pad
from preshape.papers.tensors import resize

RADIUS, ALIKE, ROUNDS = 3, 0.2, 4  # of the bilateral filter: its reach, and the distance between like colours


def smoothed(pictures: Tensor, factor: int) -> Tensor:
    """Without the detail that a picture so many times smaller lacks."""
    height, width = pictures.shape[-2:]
    return resize(resize(pictures, (-(-height // factor), -(-width // factor))), (height, width))


def without_texture(picture: Tensor) -> Tensor:
    """Outlines stay sharp and fine texture goes: the rolling guidance filter (Zhang et al. 2014)."""
    guide, (height, width) = smoothed(picture, RADIUS).contiguous(), picture.shape[-2:]
    for _ in range(ROUNDS):
        both = pad(torch.cat([guide, picture], 1), RADIUS).contiguous()
        sums, totals = torch.zeros_like(guide), torch.zeros_like(guide[:, :1])
        for y, x in itertools.product(range(2 * RADIUS + 1), repeat=2):
            near, values = both[..., y : y + height, x : x + width].chunk(2, 1)
            weights = (near - guide).square_().sum(1, keepdim=True).div_(-(ALIKE**2)).clamp_(min=-30).exp_()
            sums.addcmul_(weights, values)
            totals += weights
        guide = sums / totals
    return guide
