"""LPIPS v0.1 (FRPSS Eq. 25), as an embedding in which it is the squared distance."""

import math
from dataclasses import dataclass
from pathlib import Path

import torch
import torch.nn.functional as F
from torch import nn

from preshape.errors import InputError
from preshape.metrics import weights

MIN_SIDE = 32
_SHIFT = (-0.030, -0.088, -0.188)
_SCALE = (0.458, 0.448, 0.450)


@dataclass(frozen=True, eq=False)
class Lpips:
    backbone: str
    stages: list[nn.Sequential]
    heads: list[torch.Tensor]
    max_pixels: int
    """Larger images are scaled down to this area, which bounds the memory."""

    def embed(self, image: torch.Tensor) -> torch.Tensor:
        """A vector for a (1, 3, H, W) image in -1..1: unit features, times sqrt(w_l / (H_l W_l))."""
        height, width = image.shape[-2:]
        if (factor := math.sqrt(self.max_pixels / (height * width))) < 1:
            size = [max(MIN_SIDE, int(side * factor)) for side in (height, width)]
            image = F.interpolate(image, size, mode="area")
        features = (image - image.new_tensor(_SHIFT)[:, None, None]) / image.new_tensor(_SCALE)[:, None, None]
        layers = []
        for stage, head in zip(self.stages, self.heads, strict=True):
            features = stage(features)
            places = features.shape[2] * features.shape[3]
            layers.append(F.normalize(features, dim=1, eps=1e-10).mul_((head / places).sqrt()).flatten())
        return torch.cat(layers)


def load_lpips(weights_file: Path | None, device: torch.device) -> Lpips:
    """AlexNet from the file or from torchvision; VGG16 if there is no file and AlexNet cannot be had."""
    heads = weights.lpips_heads("alex")
    alexnet = weights.local_weights(weights_file) if weights_file else weights.torchvision_alexnet()
    if alexnet is not None:
        backbone, stages, max_pixels = "alexnet", _alexnet_stages(), 1024 * 1024
        try:
            _load(stages, alexnet)
        except (KeyError, RuntimeError):
            raise InputError(f"{weights_file}: not the state dict of torchvision's AlexNet") from None
    else:
        backbone, stages, max_pixels = "vgg16", _vgg16_stages(), 512 * 512
        _load(stages, weights.hub_weights("timm/vgg16.tv_in1k", ("features.",)))
        heads = weights.lpips_heads("vgg")
    return Lpips(backbone, [stage.to(device) for stage in stages], [head.to(device) for head in heads], max_pixels)


def _alexnet_stages() -> list[nn.Sequential]:
    return [
        nn.Sequential(*_convolution(3, 64, 11, stride=4, padding=2)),
        nn.Sequential(nn.MaxPool2d(3, 2), *_convolution(64, 192, 5, padding=2)),
        nn.Sequential(nn.MaxPool2d(3, 2), *_convolution(192, 384)),
        nn.Sequential(*_convolution(384, 256)),
        nn.Sequential(*_convolution(256, 256)),
    ]


def _vgg16_stages() -> list[nn.Sequential]:
    stages: list[nn.Sequential] = []
    inputs = 3
    for outputs, depth in ((64, 2), (128, 2), (256, 3), (512, 3), (512, 3)):
        stage = nn.Sequential(nn.MaxPool2d(2)) if stages else nn.Sequential()
        for _ in range(depth):
            stage.extend(_convolution(inputs, outputs))
            inputs = outputs
        stages.append(stage)
    return stages


def _convolution(inputs: int, outputs: int, size: int = 3, stride: int = 1, padding: int = 1) -> list[nn.Module]:
    return [nn.Conv2d(inputs, outputs, size, stride, padding, device="meta"), nn.ReLU(inplace=True)]


def _load(stages: list[nn.Sequential], state: weights.Weights) -> None:
    """torchvision and timm number the layers straight through, under `features`."""
    layers = nn.Sequential(*(layer for stage in stages for layer in stage))
    layers.load_state_dict({name: state[f"features.{name}"] for name in layers.state_dict()}, assign=True)
    layers.float().requires_grad_(False)
