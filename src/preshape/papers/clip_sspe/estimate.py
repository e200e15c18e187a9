"""CLIP-SSPE at a cost that a CPU can bear.

The paper embeds the whole picture and all D windows, at 224 px and at every scale, on every step. Here a step embeds
a few. Views are jittered, or a generator learns CLIP's token grid.
"""

import math

import torch
import torch.nn.functional as F
from torch import Tensor

from preshape.papers.clip_sspe.clip import TOKEN_SIDE, Clip
from preshape.papers.clip_sspe.losses import direction, directional_loss
from preshape.papers.clip_sspe.windows import Window, sliding_windows
from preshape.papers.networks import noise_like
from preshape.papers.tensors import Shape, resize
from preshape.settings import LossWeights

WINDOWS_A_STEP, WINDOW_VIEW = 3, (128, 128)
WHOLE_TOKENS = 35
SHORTEST_CHANGE = 0.3  # below this a change's direction is mostly the jitter's
SHEAR, NOISE = 0.1, 0.05


class ClipLoss:
    """For many scales: the whole or three windows, as often as their weights in Eq. 22 say, and with fewer tokens."""

    def __init__(self, clip: Clip, real: Tensor, wanted: Tensor, weights: LossWeights) -> None:
        self.clip, self.wanted, self.steps = clip, wanted, 0
        self.whole_share = weights.whole / (weights.whole + weights.patch)
        shape = real.shape[-2], real.shape[-1]
        self.whole, self.whole_view = Window(0, 0, *shape), _view_of(shape)
        self.windows = list(dict.fromkeys(sliding_windows(shape)))
        self.real_whole, self.real_windows = self._embed_whole(real), self._embed_windows(real, self.windows)

    def loss(self, fake: Tensor, rng: torch.Generator) -> Tensor:
        """This step's Eq. 16 or Eq. 21."""
        self.steps += 1
        if int(self.steps * self.whole_share) > int((self.steps - 1) * self.whole_share):
            views, reals = jittered(fake, self.whole, self.whole_view, (0.8, 1), rng), self.real_whole
        else:
            chosen = torch.randperm(len(self.windows), generator=rng)[:WINDOWS_A_STEP].tolist()
            views = torch.cat([jittered(fake, self.windows[k], WINDOW_VIEW, (0.85, 1.5), rng) for k in chosen])
            reals = self.real_windows[chosen]
        changes = direction(noisily_embedded(self.clip, views, NOISE, rng), reals)
        return directional_loss(changes, self.wanted, SHORTEST_CHANGE)

    def _embed_whole(self, picture: Tensor) -> Tensor:
        return self.clip.embed_pictures(resize(picture, self.whole_view))

    def _embed_windows(self, picture: Tensor, windows: list[Window]) -> Tensor:
        return self.clip.embed_pictures(torch.cat([resize(window.of(picture), WINDOW_VIEW) for window in windows]))


def noisily_embedded(clip: Clip, views: Tensor, noise: float, rng: torch.Generator) -> Tensor:
    views = views + noise * noise_like(views, rng)
    views.register_hook(evened)
    return clip.embed_pictures(views)


def evened(gradient: Tensor) -> Tensor:
    """CLIP's gradient piles up in a few tokens. Hold each token's to 1.5 times the median."""
    sizes = F.avg_pool2d(gradient.square().mean(1, keepdim=True), TOKEN_SIDE).sqrt()
    limit = 1.5 * sizes.flatten(1).median(1).values[:, None, None, None]
    return gradient * F.interpolate(torch.where(sizes > limit, limit / sizes, 1), scale_factor=TOKEN_SIDE)


def _view_of(shape: Shape) -> Shape:
    rows = min(max(round(math.sqrt(WHOLE_TOKENS * shape[0] / shape[1])), 3), WHOLE_TOKENS // 3)
    return rows * TOKEN_SIDE, round(WHOLE_TOKENS / rows) * TOKEN_SIDE


def jittered(picture: Tensor, window: Window, view: Shape, zooms: tuple[float, float], rng: torch.Generator) -> Tensor:
    """The window, scaled, shifted, sheared and perhaps mirrored."""
    height, width = picture.shape[-2:]
    scale, across, down, mirror, *shears = (2 * torch.rand(6, generator=rng) - 1).tolist()
    zoom = min(zooms[0] + (zooms[1] - zooms[0]) * abs(scale), height / window.height, width / window.width)

    def placed(start: int, extent: int, side: int, shift: float) -> tuple[float, float]:
        half = zoom * extent / side
        return half, min(max((2 * start + extent) / side - 1 + 0.4 * shift * half, half - 1), 1 - half)

    (wide, x), (tall, y) = (
        placed(window.left, window.width, width, across),
        placed(window.top, window.height, height, down),
    )
    transform = [[math.copysign(wide, mirror), SHEAR * shears[0] * wide, x], [SHEAR * shears[1] * tall, tall, y]]
    places = F.affine_grid(picture.new_tensor([transform]), [1, 3, *view], align_corners=False)
    return F.grid_sample(picture, places, padding_mode="reflection", align_corners=False)
