"""The plain convolutional stack from which encoders, generators and critics are made."""

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn


class Conv2d(nn.Conv2d):
    """Starts at zero, and leaves torch's global generator alone. `initialise` draws the weights."""

    def reset_parameters(self) -> None:
        silence(self)


class Linear(nn.Linear):
    """As `Conv2d`."""

    def reset_parameters(self) -> None:
        silence(self)


class Stack(nn.Sequential):
    """`depth` unpadded 3x3 convolutions, so the output is `depth` pixels smaller on each side.

    Zero padding would tell the network where the border is, and it would learn positions in place of patches.
    If `normalised`, each channel has a learned mean and deviation over each picture, which holds how much of each
    thing a picture has. Such a stack must be shown whole pictures.
    """

    def __init__(self, inputs: int, outputs: int, channels: int, depth: int, normalised: bool = False) -> None:
        layers: list[nn.Module] = []
        for width in [inputs, *[channels] * depth][: depth - 1]:
            norm = [instance_norm(channels)] if normalised else []
            layers += [Conv2d(width, channels, 3), *norm, nn.LeakyReLU(0.2, inplace=True)]
        super().__init__(*layers, Conv2d(channels, outputs, 3))
        self.margin = depth

    def whole(self, pictures: Tensor) -> Tensor:
        """The output at the input's own size."""
        return self(pad(pictures, self.margin))


def instance_norm(channels: int) -> nn.Module:
    """For one picture at a time, batch normalisation is the same, and its backward pass is many times quicker."""
    return nn.BatchNorm2d(channels, track_running_stats=False)


def markovian_critic(inputs: int, channels: int, depth: int) -> Stack:
    """Scores each patch of (2 * depth + 1) pixels on its own."""
    return Stack(inputs, 1, channels, depth)


def pad(pictures: Tensor, margin: int) -> Tensor:
    mode = "reflect" if margin < min(pictures.shape[-2:]) else "replicate"
    return F.pad(pictures, (margin,) * 4, mode).contiguous(memory_format=torch.channels_last)


def trim(pictures: Tensor, margin: int) -> Tensor:
    return pictures[..., margin : pictures.shape[-2] - margin, margin : pictures.shape[-1] - margin]


@torch.no_grad()
def initialise(network: nn.Module, rng: torch.Generator) -> None:
    """Draw the weights from `rng`, as torch would from its global stream."""
    for layer in network.modules():
        if isinstance(layer, Conv2d | Linear):
            layer.weight.copy_(nn.init.kaiming_uniform_(torch.empty(layer.weight.shape), a=1.0, generator=rng))
            if layer.bias is not None:
                layer.bias.zero_()


@torch.no_grad()
def silence(layer: nn.Module) -> None:
    """With its last layer silenced, a residual generator starts as the identity."""
    for parameter in layer.parameters():
        parameter.zero_()


def numpy_stream(rng: torch.Generator) -> np.random.Generator:
    return np.random.default_rng(int(torch.randint(1 << 30, (), generator=rng)))


def noise_like(pictures: Tensor, rng: torch.Generator) -> Tensor:
    """Drawn on the CPU, so that a seed means the same on every device."""
    count, channels, height, width = pictures.shape
    noise = torch.randn(count, height, width, channels, generator=rng).permute(0, 3, 1, 2)
    return noise.to(pictures.device, non_blocking=True)


def random_strip(pictures: list[Tensor], width: int, rng: torch.Generator) -> list[Tensor]:
    """The same columns of each. Wider tensors keep their extra margin. Strips at the edges are drawn more often."""
    spare = max(min(each.shape[-1] for each in pictures) - width, 0)
    left = int(torch.randint(-width // 4, spare + width // 4 + 1, (), generator=rng).clamp(0, spare))
    return [each[..., left : left + each.shape[-1] - spare] for each in pictures]


def random_crops(pictures: list[Tensor], side: int, count: int, rng: torch.Generator) -> list[Tensor]:
    """`count` crops of each (1, C, H, W) tensor, at the same places. Larger tensors keep their extra margin."""
    height, width = min(p.shape[-2] for p in pictures), min(p.shape[-1] for p in pictures)
    spare = max(height - side, 0), max(width - side, 0)
    tops, lefts = (torch.randint(room + 1, (count,), generator=rng).tolist() for room in spare)
    corners = list(zip(tops, lefts, strict=True))
    return [
        torch.cat([p[..., y : y + p.shape[-2] - spare[0], x : x + p.shape[-1] - spare[1]] for y, x in corners])
        for p in pictures
    ]
