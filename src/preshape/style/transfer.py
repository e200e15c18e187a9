"""Neural style transfer: change a picture until VGG's features of it have a painting's means and covariances.

It goes from coarse to fine (Gatys et al. 2017). Large shapes need the whole network, and are cheap. Fine strokes
need few of its channels.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from preshape.papers.networks import noise_like
from preshape.papers.patches import sliced_wasserstein
from preshape.papers.tensors import Shape, resize, shape_at
from preshape.papers.training import Schedule, Tick, minimise
from preshape.style.statistics import colour_matched, colours_of, covariance_root, lost_structure, mixed
from preshape.style.stylizer import Photo
from preshape.style.vgg import READ, Vgg
from preshape.style.working import shape_with, with_area


class Scale(NamedTuple):
    area: int
    channels: float  # the share of VGG's
    steps: float  # beside the first scale's


SCALES = Scale(12_000, 1, 1), Scale(48_000, 0.5, 1), Scale(192_000, 0.375, 0.5)
STEPS, RATE = 70, 0.06
CONTENT_WEIGHT, COLOUR_WEIGHT, OVERFLOW_WEIGHT = 2, 2, 2
STRUCTURE_WEIGHT, STRUCTURE_KEPT = 4, 0.6
PALETTE, PALETTE_AREA = 2048, 6000  # so many colours are kept, of the painting at that area
FINEST = 0.4  # the pace of its finest level, which would otherwise fill with noise
LEVELS = 4  # of the pyramid that is optimised


class Moments(nn.Module):
    """Of one block's features."""

    mean: Tensor
    covariance: Tensor

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(channels))
        self.register_buffer("covariance", torch.zeros(channels, channels))

    @staticmethod
    def of(features: Tensor) -> tuple[Tensor, Tensor]:
        mean = features.mean(0)
        return mean, features.T @ features / len(features) - mean.outer(mean)

    def forward(self, features: Tensor) -> Tensor:
        """The squared errors of the two, each relative to its size. A flat painting has no covariance to go by."""
        (mean, covariance), power = self.of(features), self.mean.square().sum() + 1e-3
        size = self.covariance.square().sum() + 1e-3 * power**2
        return (mean - self.mean).square().sum() / power + (covariance - self.covariance).square().sum() / size


class StyleLoss(nn.Module):
    """At one scale."""

    def __init__(self, scale: Scale) -> None:
        super().__init__()
        self.vgg = Vgg(scale.channels)
        self.moments = [Moments(self.vgg.convolutions[number].out_channels) for number in READ]
        self.blocks = nn.ModuleList(self.moments)

    def forward(self, features: list[Tensor]) -> Tensor:
        return torch.stack([moments(each) for moments, each in zip(self.moments, features, strict=True)]).sum()


class Transfer(nn.Module):
    """A painting's statistics, with the networks that measure them. It holds none of the painting's layout."""

    palette: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.losses = [StyleLoss(scale) for scale in SCALES]
        self.scales = nn.ModuleList(self.losses)
        self.register_buffer("palette", torch.zeros(PALETTE, 3))

    @torch.no_grad()
    def measure(self, vgg: Vgg, painting: np.ndarray, photo: np.ndarray, stroke_size: float = 1.0) -> None:
        """The narrow networks are fitted to both pictures. A painting is never enlarged, which would blur it."""

        def painting_at(area: float) -> Tensor:
            return with_area(min(area, painting[..., 0].size), painting).to(self.palette.device)

        shown = [painting_at(4 * SCALES[0].area), with_area(SCALES[0].area, photo).to(self.palette.device)]
        for scale, loss in zip(SCALES, self.losses, strict=True):
            if scale.channels < 1:
                loss.vgg.imitate(vgg, shown)
            else:
                loss.vgg.load_state_dict(vgg.state_dict())
            for moments, features in zip(loss.moments, loss.vgg(painting_at(scale.area * stroke_size**2)), strict=True):
                moments.mean, moments.covariance = Moments.of(features)
        colours = colours_of(painting_at(PALETTE_AREA))
        self.palette = colours[torch.randint(len(colours), (PALETTE,), generator=torch.Generator().manual_seed(0))]

    def forward(self, photo: Photo, steps: int) -> Tensor:
        """The photo in the style, at the finest scale's size."""
        rng, picture, device = torch.Generator().manual_seed(photo.seed), None, self.palette.device
        work = list(self._work(photo, steps))
        total, spent = sum(count * cost for _, _, count, cost in work), 0.0

        def tick() -> None:
            nonlocal spent
            spent += cost
            photo.report("Painting", min(spent / total, 1))

        for scale, loss, count, cost in work:  # noqa: B007
            real = photo.at(scale.area).to(device)
            start = colour_matched(real, self.palette)
            start = start + 0.02 * noise_like(start, rng) if picture is None else resize(picture, _shape(real))
            with torch.enable_grad():
                picture = self._optimised(start, real, loss, Schedule(count, RATE, (0.8, 0.95)), rng, tick)
        assert picture is not None
        return picture

    def _work(self, photo: Photo, steps: int) -> Iterator[tuple[Scale, StyleLoss, int, float]]:
        """The scales that a photo of its size can show, with their steps and the cost of one."""
        for scale, loss in zip(SCALES, self.losses, strict=True):
            yield scale, loss, max(round(steps * scale.steps), 1), scale.area * scale.channels**2
            if 1.3 * scale.area >= photo.source_area:
                return

    def _optimised(
        self, start: Tensor, real: Tensor, style: StyleLoss, schedule: Schedule, rng: torch.Generator, tick: Tick
    ) -> Tensor:
        """The change is a pyramid, so that large shapes move as fast as grain, and goes along the palette's axes."""
        root, shape = covariance_root(self.palette), _shape(real)
        levels = [start.new_zeros(1, 3, *shape_at(shape, level)).requires_grad_() for level in range(LEVELS)]
        wanted, toned = _normalised(style.vgg(real)[-1]), colour_matched(real, self.palette)

        def picture() -> Tensor:
            change = levels[-1]
            for level in levels[-2::-1]:
                change = (FINEST if level is levels[0] else 1) * level + resize(change, _shape(level))
            return start + mixed(change, root)

        def loss() -> Tensor:
            features = style.vgg(fake := picture())
            return (
                style(features)
                + CONTENT_WEIGHT * F.mse_loss(_normalised(features[-1]), wanted)
                + STRUCTURE_WEIGHT * lost_structure(fake, toned, STRUCTURE_KEPT)
                + COLOUR_WEIGHT * self._colour_distance(fake, root, rng)
                + OVERFLOW_WEIGHT * (fake - fake.clamp(-1, 1)).square().mean()
            )

        minimise(levels, loss, schedule, tick)
        return picture().detach().clamp(-1, 1)

    def _colour_distance(self, picture: Tensor, root: Tensor, rng: torch.Generator) -> Tensor:
        """Whitened, so that a hue which the painting lacks is as wrong as a wrong tone."""
        filters = F.normalize(torch.randn(16, 3, generator=rng)).to(root.device) @ root.inverse()
        small = resize(picture, shape_with(PALETTE_AREA, _shape(picture)))
        return sliced_wasserstein(small, self.palette.T[None, :, None], filters[..., None, None])


def _normalised(features: Tensor) -> Tensor:
    """Without each channel's mean and size, which are the style's to set."""
    return (features - features.mean(0)) / (features.std(0) + 0.3 * features.std() + 1e-6)


def _shape(picture: Tensor) -> Shape:
    return picture.shape[-2], picture.shape[-1]
