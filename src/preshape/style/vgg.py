"""VGG16 as far as relu4_1, whose features describe a style (Gatys et al. 2016), and narrower copies of it."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from preshape.errors import InputError
from preshape.io.hub import Report
from preshape.papers.device import quick_convolutions
from preshape.papers.networks import Conv2d
from preshape.papers.pretrained import hub_weights, local_weights

REPOSITORY = "timm/vgg16.tv_in1k"
LAYERS = 0, 2, 5, 7, 10, 12, 14, 17  # as torchvision numbers them
WIDTHS = 64, 64, 128, 128, 256, 256, 256, 512
READ = 0, 2, 4, 7  # the first of each block
MEAN, DEVIATION = (-0.03, -0.088, -0.188), (0.458, 0.448, 0.45)  # ImageNet's, for pictures in -1..1


class Vgg(nn.Module):
    """With a `share` of each layer's channels. Pooling takes the mean, which leaves smoother gradients."""

    def __init__(self, share: float = 1.0) -> None:
        super().__init__()
        widths = [3, *(round(share * width) for width in WIDTHS)]
        self.convolutions = [Conv2d(widths[k], widths[k + 1], 3, padding=1) for k in range(len(WIDTHS))]
        self.layers = nn.ModuleList(self.convolutions).requires_grad_(False)

    def forward(self, picture: Tensor) -> list[Tensor]:
        """The features of each block, as (places, channels)."""
        features, read = _standardised(picture), []
        with quick_convolutions(picture.device):
            for number, layer in enumerate(self.convolutions):
                features = layer(_pooled(features, number)).relu_()
                read += [_rows([features]).float()] if number in READ else []
        return read

    @torch.no_grad()
    def imitate(self, full: Vgg, pictures: Sequence[Tensor]) -> None:
        """Take the channels of `full` that tell most about these pictures (channel pruning: He et al. 2017).

        Each layer reads the least-squares estimate of all the channels before it, from those that were kept.
        """
        theirs = ours = [_standardised(picture) for picture in pictures]
        estimate, offset = torch.eye(3).to(theirs[0]), theirs[0].new_zeros(3)
        for number, (wide, narrow) in enumerate(zip(full.convolutions, self.convolutions, strict=True)):
            assert wide.bias is not None and narrow.bias is not None
            theirs = [wide(_pooled(each, number)).relu_() for each in theirs]
            kept = telling_channels(_rows(theirs).T.cov(), narrow.out_channels)
            narrow.weight.copy_(torch.einsum("oiyx,ki->okyx", wide.weight[kept], estimate))
            narrow.bias.copy_(wide.bias[kept] + wide.weight[kept].sum((2, 3)) @ offset)
            ours = [narrow(_pooled(each, number)).relu_() for each in ours]
            estimate, offset = _regression(_rows(ours), _rows(theirs))


def load_vgg(file: Path | None, progress: Report | None = None) -> Vgg:
    """From a local file, or else torchvision's weights from the Hugging Face hub."""
    advice = ": get its model.safetensors, and name it with --vgg-weights"
    weights, vgg = local_weights(file) if file else hub_weights(REPOSITORY, ("features.",), advice, progress), Vgg()
    try:
        for layer, number in zip(vgg.convolutions, LAYERS, strict=True):
            layer.load_state_dict({name: weights[f"features.{number}.{name}"] for name in ("weight", "bias")})
    except KeyError, RuntimeError:
        raise InputError(f"{file}: these are not torchvision's weights for VGG16") from None
    return vgg


def telling_channels(covariance: Tensor, count: int) -> list[int]:
    """Greedily, the channels that explain most of the variance of all."""
    left, floor, chosen = covariance.double().cpu(), 1e-6 * float(covariance.trace()) + 1e-12, list[int]()
    for _ in range(count):
        gains = left.square().sum(0) / (left.diagonal() + floor)
        gains[chosen] = -1
        chosen.append(best := int(gains.argmax()))
        left = left - left[best].outer(left[best]) / (left[best, best] + floor)
    return chosen


def _regression(inputs: Tensor, outputs: Tensor) -> tuple[Tensor, Tensor]:
    """A and b such that inputs @ A + b is nearest the outputs, with a slight ridge."""
    centred = inputs - inputs.mean(0)
    gram = centred.T @ centred
    gram.diagonal().add_(1e-4 * gram.diagonal().mean() + 1e-6)
    matrix = torch.linalg.solve(gram, centred.T @ outputs)
    return matrix, outputs.mean(0) - inputs.mean(0) @ matrix


def _standardised(picture: Tensor) -> Tensor:
    mean, deviation = (picture.new_tensor(each)[:, None, None] for each in (MEAN, DEVIATION))
    return ((picture - mean) / deviation).contiguous(memory_format=torch.channels_last)


def _pooled(features: Tensor, number: int) -> Tensor:
    return F.avg_pool2d(features, 2) if number in READ[1:] else features


def _rows(features: Iterable[Tensor]) -> Tensor:
    rows = [each.permute(0, 2, 3, 1).flatten(0, 2) for each in features]
    return torch.cat(rows) if len(rows) > 1 else rows[0]
