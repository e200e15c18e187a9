"""Train an adapter toward a target."""

import hashlib
from functools import cached_property

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from preshape.learner import Learner
from preshape.papers.clip_sspe.clip import load_clip
from preshape.papers.clip_sspe.estimate import ClipLoss
from preshape.papers.clip_sspe.losses import clip_loss, direction, total_variation
from preshape.papers.clip_sspe.target import Target
from preshape.papers.clip_sspe.windows import SMALLEST_WINDOW, Window
from preshape.papers.learning import Stage, learn
from preshape.papers.training import Schedule, Tick, minimise
from preshape.style.adapter import Adapter, Brush
from preshape.style.manners import MANNERS, ClipSimilarity, Manner
from preshape.style.marks import Marks
from preshape.style.statistics import colour_match, layout_correlation, patch_distance
from preshape.style.style import Style
from preshape.style.working import feathered, working_picture, zoom_for

STYLE_STEPS, CONTENT_STEPS, REFERENCE_STEPS = 80, 160, 30
REWARD = 5.0  # for progress toward the target
PATCH_STEPS = 5  # on a reference's patches alone, for each step with CLIP
DISTINCT = 1.5  # the weight of what sets a style apart from others, beside what sets it apart from a photo
POOL = 6  # draws of the marks that training takes turns with
LAYOUT_WIDTH, LAYOUT_KEPT = 48, 0.85
# Beside Eq. 22 with the paper's weights.
LAYOUT_WEIGHT, OVERFLOW_WEIGHT, PATCHES_WEIGHT, STYLE_DRIFT, CONTENT_DRIFT = 40, 20, 160, 7, 1


def learn_style(learner: Learner, target: Target, steps: int | None, mask: np.ndarray | None) -> Style:
    trainer = StyleTrainer(learner, target, mask)
    stages = trainer.stages(steps)
    region = None if mask is None else hashlib.sha256(mask.tobytes()).hexdigest()
    learn(learner, target.part("style", stages[-1].steps, region), None, trainer.adapter, stages, all_threads=True)
    return Style(target.name, trainer.adapter)


class StyleTrainer:
    """One adapter's training. CLIP loads when a stage runs, so a kept style needs none."""

    def __init__(self, learner: Learner, target: Target, mask: np.ndarray | None) -> None:
        self.target, self.device = target, learner.device
        self.picture = working_picture(learner.picture).to(self.device)
        shape = self.picture.shape[-2], self.picture.shape[-1]
        self.adapter = Adapter(shape if target.content else None)
        self.reference = None if isinstance(target.goal, str) else working_picture(target.goal).to(self.device)
        self.cover = None if mask is None else feathered(mask, zoom_for(learner.picture)).to(self.device)
        self.frame = Window(0, 0, *shape) if self.cover is None else _around(self.cover)
        self.real = self.frame.of(self.picture)

    def stages(self, steps: int | None) -> list[Stage]:
        usual = CONTENT_STEPS if self.target.content else STYLE_STEPS if self.reference is None else REFERENCE_STEPS
        guided = Schedule(steps or usual, 3e-3 if self.reference is None else 2e-3, (0.8, 0.95), clip=2)
        matching = Schedule(PATCH_STEPS * guided.steps * (self.reference is not None), 6e-3, (0.8, 0.95), clip=2)

        def fit(rng: torch.Generator, tick: Tick) -> None:
            self._start(rng)
            # Patch statistics would call in every kind of mark, so a reference keeps to the manner that it starts in.
            held = "front.gates" if self.reference is not None else None
            learning = [parameter for name, parameter in self.adapter.named_parameters() if name != held]
            minimise(learning, lambda: self._loss(rng, guided=False), matching, tick)
            minimise(learning, lambda: self._loss(rng, guided=True), guided, tick)

        return [Stage("Content" if self.target.content else "Style", matching.steps + guided.steps, fit)]

    @cached_property
    def clip_loss(self) -> ClipLoss:
        clip = load_clip(self.target.clip_weights, self.device)
        return ClipLoss(
            clip, self.real, direction(self.embedded, self.target.start(clip, self.real)), self.target.weights
        )

    @cached_property
    def embedded(self) -> Tensor:
        return self.target.embedded(load_clip(self.target.clip_weights, self.device))

    @cached_property
    def pool(self) -> list[Marks | None]:
        return [self.adapter.marks_for(self.picture, torch.Generator().manual_seed(seed)) for seed in range(POOL)]

    @torch.no_grad()
    def _start(self, rng: torch.Generator) -> None:
        """From a reference's colours, and from the manner that comes nearest the target."""
        self.adapter.start(rng)
        if self.reference is not None:
            self.adapter.recolour(*colour_match(self.real, self.reference))
        if not isinstance(brush := self.adapter.front, Brush):
            return

        def tried(manner: Manner) -> Tensor:
            brush.take_up(manner)
            return self._painted(0).clamp(-1, 1)

        # By the painted picture alone, CLIP takes any bold stroke for any painter. So the manners' names have a say.
        similarity = ClipSimilarity(self.clip_loss.clip, self.embedded, self.reference is None)
        if self.reference is None:
            best = max(MANNERS, key=lambda each: similarity.to(each) + 2 * self.clip_loss.score(tried(each)))
            self.clip_loss.wanted = self.clip_loss.wanted + DISTINCT * similarity.apart_from_others(best)
        else:
            best = max(MANNERS, key=similarity.to)
        brush.take_up(best)

    def _painted(self, draw: int) -> Tensor:
        fake = self.adapter(self.picture, self.pool[draw])
        return self.frame.of(fake if self.cover is None else torch.lerp(self.picture, fake, self.cover))

    def _loss(self, rng: torch.Generator, guided: bool) -> Tensor:
        unbounded = self._painted(int(torch.randint(POOL, (), generator=rng)))
        overflow = unbounded - unbounded.detach().clamp(-1, 1)
        fake = unbounded - overflow.detach()  # clamped, but clipped pixels can still learn
        loss = OVERFLOW_WEIGHT * overflow.abs().mean()
        if not self.target.content:
            loss = loss + LAYOUT_WEIGHT * F.relu(LAYOUT_KEPT - layout_correlation(fake, self.real, LAYOUT_WIDTH))
        if self.reference is None:
            change = F.avg_pool2d(fake - self.real, 8 if self.target.content else 3, ceil_mode=True)
            drift = change.square().mean()
            loss = loss + (CONTENT_DRIFT if self.target.content else STYLE_DRIFT) * drift
        else:
            loss = loss + PATCHES_WEIGHT * patch_distance(fake, self.reference, rng)
        if guided:
            turn = self.clip_loss.loss(fake, rng, REWARD)  # stands for both terms, as the guide takes them in turns
            # Content stays a photograph, so only what is added is smoothed. At full weight, strokes would be too.
            variation = total_variation(fake - self.real) if self.target.content else total_variation(fake) / 8
            loss = loss + clip_loss(turn, turn, variation, self.target.weights)
        return loss


def _around(cover: Tensor) -> Window:
    """The box of a mask, with enough of its surroundings for CLIP to make sense of it."""

    def span(covered: Tensor) -> tuple[int, int]:
        first, last = covered.nonzero()[[0, -1], 0].tolist()
        extent = min(max(last + 1 - first, SMALLEST_WINDOW), len(covered))
        return min(max((first + last + 1 - extent) // 2, 0), len(covered) - extent), extent

    (top, height), (left, width) = span(cover[0, 0].any(1)), span(cover[0, 0].any(0))
    return Window(top, left, height, width)
