"""The style injector (Eq. 1, Fig. 4): an augmented picture becomes an affine transform of the generator's features."""

from torch import Tensor, nn

from preshape.papers.mogan.layers import convolution
from preshape.papers.networks import Conv2d


def modulate(features: Tensor, weight: Tensor, bias: Tensor, strength: float) -> Tensor:
    """(1 + c w) x + c b, with the factor c of section IV-A.

    The paper multiplies by c w itself, so that a small c would erase the features and not the style.
    """
    return features.addcmul(features, weight, value=strength).add(bias, alpha=strength)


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
