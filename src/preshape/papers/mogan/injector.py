"""The style injector (Eq. 1, Fig. 4): an augmented picture becomes an affine transform of the generator's features."""

from torch import Tensor, nn

from preshape.papers.mogan.layers import convolution
from preshape.papers.networks import Conv2d


def modulate(features: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    """w x + b, with w counted from 1 so that an untrained injector changes nothing."""
    return bias.addcmul(features, weight).add(features)


class Bypass(nn.Module):
    """A light residual encoder."""

    def __init__(self, colours: int, channels: int) -> None:
        super().__init__()
        self.head, self.tail = convolution(colours, channels), Conv2d(channels, channels, 1)
        self.body = nn.Sequential(nn.LeakyReLU(0.2), convolution(channels, channels))

    def forward(self, augmented: Tensor) -> Tensor:
        features = self.head(augmented)
        return self.tail(features + self.body(features))


class StyleInjector(nn.Module):
    def __init__(self, colours: int, channels: int) -> None:
        super().__init__()
        self.weight_path, self.bias_path = Bypass(colours, channels), Bypass(colours, channels)

    def forward(self, augmented: Tensor) -> tuple[Tensor, Tensor]:
        """Eq. 1: [w, b] = SI(phi(I))."""
        return self.weight_path(augmented), self.bias_path(augmented)
