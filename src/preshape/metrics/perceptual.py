"""LPIPS v0.1 (FRPSS Eq. 25), as an embedding in which it is the squared distance."""

import itertools
import math
from dataclasses import dataclass
from pathlib import Path

import torch
import torch.nn.functional as F
from torch import nn

from preshape.errors import InputError
from preshape.papers import pretrained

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
    heads = pretrained.lpips_heads("alex")
    from torchvision import models

    state = pretrained.local_weights(weights_file) if weights_file else pretrained.torchvision_alexnet()
    # Each stage ends after the ReLU that LPIPS reads.
    backbone, ends, max_pixels = "alexnet", (2, 5, 8, 10, 12), 1024 * 1024
    if state is None:
        backbone, ends, max_pixels = "vgg16", (4, 9, 16, 23, 30), 512 * 512
        state, heads = pretrained.hub_weights("timm/vgg16.tv_in1k", ("features.",)), pretrained.lpips_heads("vgg")
    with torch.device("meta"):
        layers = models.get_model(backbone).features
    try:
        layers.load_state_dict({name: state[f"features.{name}"] for name in layers.state_dict()}, assign=True)
    except KeyError, RuntimeError:
        raise InputError(f"{weights_file}: not the state dict of torchvision's AlexNet") from None
    layers.to(device, torch.float32).requires_grad_(False)
    stages = [layers[start:end] for start, end in itertools.pairwise((0, *ends))]
    return Lpips(backbone, stages, [head.to(device) for head in heads], max_pixels)
