"""The layers whose effect Table II measures."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from preshape.papers.networks import Conv2d, Linear


def convolution(inputs: int, outputs: int) -> Conv2d:
    """3x3. Painting from noise, a generator has only the zero padding to tell where it is."""
    return Conv2d(inputs, outputs, 3, padding=1)


def deformable_convolution(features: Tensor, offsets: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    """y(p) = sum_k w_k x(p + p_k + offset_k(p)) over the nine taps (Dai et al. 2017), with the edge repeated.

    `offsets` is (N, 18, H, W): down and right for each tap, in pixels.
    """
    count, channels, height, width = features.shape
    taps = torch.arange(9, device=features.device).view(9, 1, 1)
    rows = torch.arange(height, device=features.device).view(-1, 1) + taps // 3 - 1
    columns = torch.arange(width, device=features.device) + taps % 3 - 1
    across = (offsets[:, 1::2] + (columns + 0.5)) * (2 / width) - 1
    down = (offsets[:, 0::2] + (rows + 0.5)) * (2 / height) - 1
    grid = torch.stack([across, down], -1).view(count, 9 * height, width, 2)
    read = F.grid_sample(features, grid, padding_mode="border", align_corners=False)
    mixed = weight.flatten(1).expand(count, -1, -1) @ read.reshape(count, channels * 9, height * width)
    return (mixed if bias is None else mixed + bias[:, None]).view(count, -1, height, width)


class DeformableConvolution(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.offsets, self.taps = convolution(inputs, 18), Conv2d(inputs, outputs, 3)

    def forward(self, features: Tensor) -> Tensor:
        return deformable_convolution(features, self.offsets(features).contiguous(), self.taps.weight, self.taps.bias)


class GatedConvolution(nn.Module):
    """A convolution times a learned soft mask (Yu et al. 2019)."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.values_and_gates = convolution(inputs, 2 * outputs)

    def forward(self, features: Tensor) -> Tensor:
        return F.glu(self.values_and_gates(features), 1)


class ChannelAttention(nn.Module):
    """Scales each channel by a gate computed from all the channels' means (Hu et al. 2018)."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        narrow = max(channels // 4, 2)
        self.gates = nn.Sequential(Linear(channels, narrow), nn.ReLU(), Linear(narrow, channels), nn.Sigmoid())

    def forward(self, features: Tensor) -> Tensor:
        return features * self.gates(features.mean((2, 3)))[..., None, None]
