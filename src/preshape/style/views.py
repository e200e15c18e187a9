"""What CLIP is shown on each step of learning a prompt: the largest square of the picture, and three windows."""

from typing import NamedTuple

import torch
from torch import Tensor

from preshape.papers.clip_sspe.clip import NATIVE_SIDE, Clip
from preshape.papers.clip_sspe.estimate import WINDOWS_A_STEP, jittered, noisily_embedded
from preshape.papers.clip_sspe.losses import direction
from preshape.papers.clip_sspe.windows import Window, sliding_windows
from preshape.papers.tensors import resize

NOISE = 0.08  # faint scribbles would satisfy CLIP, and this drowns them
SHAPE = NATIVE_SIDE, NATIVE_SIDE
ZOOMS = (0.8, 1), *[(0.6, 1.3)] * WINDOWS_A_STEP


class View(NamedTuple):
    window: Window
    turns: int  # by a quarter


class Views:
    """Unless `upright`, windows are turned at random. Marks look right any way up, and faces and words do not."""

    def __init__(self, clip: Clip, real: Tensor, upright: bool) -> None:
        self.clip, self.real, self.upright = clip, real, upright
        height, width = real.shape[-2:]
        side = min(height, width)
        places = torch.linspace(0, 1, 2 * max(height, width) // side + 1).tolist()
        self.squares = [Window(round(k * (height - side)), round(k * (width - side)), side, side) for k in places]
        self.windows = list(dict.fromkeys(sliding_windows((height, width))))
        self.waiting: list[Window] = []
        self.reals: dict[View, Tensor] = {}

    def changes(self, fake: Tensor, rng: torch.Generator) -> tuple[Tensor, Tensor]:
        """Eq. 15 and Eq. 20."""
        views = self._drawn(rng)
        shown = [
            jittered(fake, window, SHAPE, zooms, rng).rot90(turns, (2, 3))
            for (window, turns), zooms in zip(views, ZOOMS, strict=True)
        ]
        changes = direction(noisily_embedded(self.clip, torch.cat(shown), NOISE, rng), self._reals(views))
        return changes[:1], changes[1:]

    def _drawn(self, rng: torch.Generator) -> list[View]:
        while len(self.waiting) < WINDOWS_A_STEP:  # one after another, so that no part is left behind
            self.waiting += [self.windows[k] for k in torch.randperm(len(self.windows), generator=rng)]
        square = self.squares[int(torch.randint(len(self.squares), (), generator=rng))]
        turns = [0] * WINDOWS_A_STEP if self.upright else torch.randperm(4, generator=rng)[:WINDOWS_A_STEP].tolist()
        return [View(square, 0), *(View(self.waiting.pop(0), each) for each in turns)]

    def _reals(self, views: list[View]) -> Tensor:
        if new := [view for view in views if view not in self.reals]:
            shown = [resize(window.of(self.real), SHAPE).rot90(turns, (2, 3)) for window, turns in new]
            self.reals.update(zip(new, self.clip.embed_pictures(torch.cat(shown)), strict=True))
        return torch.stack([self.reals[view] for view in views])
