"""The network that a prompt is trained into: a generator of four scales over a finished picture.

The paper trains the style into the generators that make the picture. Here nothing else is retrained, so one model
serves any number of styles.
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from preshape.papers.device import quick_convolutions
from preshape.papers.networks import Conv2d, initialise, instance_norm, pad, silence
from preshape.papers.tensors import Shape, enlarge, fetch, grey, shape_at
from preshape.style.statistics import mixed

WIDTHS = 16, 24, 32, 32  # from the finest scale to the coarsest
LATENTS, LATENT_GAIN = 4, 15  # the gain lets them move as fast as the weights
GREYING_GAIN = 12
# From lightness and two weaker hues to RGB. Steps taken in RGB itself give rainbow noise.
OPPONENTS = (1, 0.5, 0.2), (1, 0, -0.25), (1, -0.6, 0.2)


class Block(nn.Module):
    """One scale: its features, and what it adds to the picture."""

    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.first, self.norm = Conv2d(inputs, width, 3), instance_norm(width)
        self.second, self.out = Conv2d(width, width, 3), Conv2d(width, 3, 1)

    def forward(self, picture: Tensor, latent: Tensor, coarser: list[Tensor]) -> tuple[Tensor, Tensor]:
        inputs = pad(torch.cat([picture, LATENT_GAIN * latent, *coarser], 1), 2)
        features = F.leaky_relu_(self.second(F.leaky_relu_(self.norm(self.first(inputs)), 0.2)), 0.2)
        return features, self.out(features)


class Generator(nn.Module):
    """Each scale has a latent plane over the source, which holds where marks fall. Free pixels would turn to noise."""

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.planes = nn.ParameterList(torch.zeros(1, LATENTS, *shape_at(shape, k)) for k in range(len(WIDTHS)))
        coarser = *WIDTHS[1:], 0
        self.blocks = [Block(3 + LATENTS + more, width) for width, more in zip(WIDTHS, coarser, strict=True)]
        self.scales = nn.ModuleList(self.blocks)
        self.recolouring = nn.Parameter(torch.zeros(3, 4))
        self.greying = nn.Parameter(torch.zeros(()))  # the matrix is too slow to take all colour out

    def start(self, rng: torch.Generator) -> None:
        """As the identity."""
        initialise(self, rng)
        for block in self.blocks:
            silence(block.out)

    def forward(self, picture: Tensor, ground: Tensor, places: Tensor) -> Tensor:
        """It sees the picture and adds to the ground, with no tone ever clipped. `places` are on the planes."""
        change, features = torch.zeros_like(picture[..., :1, :1]), list[Tensor]()
        for level in reversed(range(len(WIDTHS))):
            real = F.avg_pool2d(picture, 1 << level, ceil_mode=True)
            shape = real.shape[-2], real.shape[-1]
            coarse = F.avg_pool2d(places.to(picture).movedim(3, 1), 1 << level, ceil_mode=True).movedim(1, 3)
            latent = fetch(self.planes[level], coarse)
            with quick_convolutions(picture.device):
                found, added = self.blocks[level](real, latent, [enlarge(each, shape) for each in features])
            change, features = enlarge(change, shape) + (0.5 if level else 0.25) * added.float(), [found]
        tones, matrix, offset = (0.88 * ground).atanh(), self.recolouring[:, :3], self.recolouring[:, 3]
        tones = tones.lerp(grey(tones), (GREYING_GAIN * self.greying).tanh())
        return (tones + 2 * mixed(tones, matrix, offset) + mixed(change, picture.new_tensor(OPPONENTS))).tanh()
