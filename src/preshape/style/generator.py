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
TILE, COARSEST = 256, 1 << len(WIDTHS) - 1  # pixels: the side of the latent tiles, and of their coarsest cells
HEADROOM = 0.88  # tones are the inverse tanh of so much of each value
EXPOSING = 0.7  # how far another picture's tones are brought to the source's
CONTRAST = 0.35  # that the blocks are shown any picture at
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
    """Latents hold where marks fall, since free pixels would turn to noise.

    Each scale has a tile of them, whose marks suit any picture, and a plane that fits those to the source's shapes.
    Content has a place, and so no tiles.
    """

    exposure: Tensor  # the mean and the deviation of the source's tones

    def __init__(self, shape: Shape, tiled: bool) -> None:
        super().__init__()
        self.planes = nn.ParameterList(torch.zeros(1, LATENTS, *shape_at(shape, k)) for k in range(len(WIDTHS)))
        self.tiles = nn.ParameterList(torch.zeros(1, LATENTS, TILE >> k, TILE >> k) for k in range(len(WIDTHS) * tiled))
        coarser = *WIDTHS[1:], 0
        self.blocks = [Block(3 + LATENTS + more, width) for width, more in zip(WIDTHS, coarser, strict=True)]
        self.scales = nn.ModuleList(self.blocks)
        self.recolouring = nn.Parameter(torch.zeros(3, 4))
        self.greying = nn.Parameter(torch.zeros(()))  # the matrix is too slow to take all colour out
        self.register_buffer("exposure", torch.tensor([0.0, 1.0]))

    def start(self, ground: Tensor, rng: torch.Generator) -> None:
        """As the identity."""
        self.exposure = exposure_of(ground)
        initialise(self, rng)
        for block in self.blocks:
            silence(block.out)

    def exposed(self, ground: Tensor) -> Tensor:
        """More like the source. What was learned on a dark photo lightens, and would burn a light one out."""
        own = exposure_of(ground)
        mean, deviation = own.lerp(self.exposure, EXPOSING)
        return (((HEADROOM * ground).atanh() - own[0]) * (deviation / own[1]) + mean).clamp(-3, 3).tanh() / HEADROOM

    def anywhere(self, shape: Shape, rng: torch.Generator) -> list[Tensor]:
        """The latents for any picture: the tiles, at a random shift."""
        return self._repeated(shape, (COARSEST * torch.randint(TILE // COARSEST, (2,), generator=rng)).tolist())

    def fitted(self, places: Tensor) -> list[Tensor]:
        """The latents for the source, or for a sample that has its pixels from those `places` in it."""
        planes = list(self.planes)
        for level, tiles in enumerate(self._repeated(planes[0].shape[-2:], [0, 0])):
            planes[level] = planes[level] + tiles
        places = places.to(planes[0]).movedim(3, 1)
        return [fetch(plane, pooled(places, level).movedim(1, 3)) for level, plane in enumerate(planes)]

    def _repeated(self, shape: Shape, shift: list[int]) -> list[Tensor]:
        latents = []
        for level, tile in enumerate(self.tiles):
            for axis, side, start in zip((2, 3), shape_at(shape, level), shift, strict=True):
                tile = tile.index_select(
                    axis, (torch.arange(side, device=tile.device) + (start >> level)) % (TILE >> level)
                )
            latents.append(tile)
        return latents

    def forward(self, picture: Tensor, ground: Tensor, latents: list[Tensor]) -> Tensor:
        """It sees the picture and adds to the ground, with no tone ever clipped."""
        change, features = torch.zeros_like(picture[..., :1, :1]), list[Tensor]()
        picture = picture - picture.mean((2, 3), keepdim=True)
        picture = picture * (CONTRAST / (picture.std(correction=0) + 0.01))
        for level in reversed(range(len(WIDTHS))):
            real = pooled(picture, level)
            shape = real.shape[-2], real.shape[-1]
            with quick_convolutions(picture.device):
                found, added = self.blocks[level](real, latents[level], [enlarge(each, shape) for each in features])
            change, features = enlarge(change, shape) + (0.5 if level else 0.25) * added.float(), [found]
        tones, matrix, offset = (HEADROOM * ground).atanh(), self.recolouring[:, :3], self.recolouring[:, 3]
        tones = tones.lerp(grey(tones), (GREYING_GAIN * self.greying).tanh())
        return (tones + 2 * mixed(tones, matrix, offset) + mixed(change, picture.new_tensor(OPPONENTS))).tanh()


def exposure_of(ground: Tensor) -> Tensor:
    deviation, mean = torch.std_mean((HEADROOM * grey(ground)).atanh(), correction=0)
    return torch.stack([mean, deviation + 0.2])  # a flat picture gains little contrast


def pooled(pictures: Tensor, level: int) -> Tensor:
    return F.avg_pool2d(pictures, 1 << level, ceil_mode=True)
