"""Learn a style. A prompt is trained into a generator, by CLIP-SSPE's loss."""

import hashlib

import numpy as np
import torch
from torch import Tensor

from preshape.learner import Learner
from preshape.papers.clip_sspe.clip import Clip, load_clip
from preshape.papers.clip_sspe.estimate import SHORTEST_CHANGE
from preshape.papers.clip_sspe.losses import clip_loss, directional_loss, progress, total_variation
from preshape.papers.clip_sspe.target import Target
from preshape.papers.clip_sspe.windows import SMALLEST_WINDOW, Window
from preshape.papers.learning import Stage, learn
from preshape.papers.tensors import own_places, to_colours
from preshape.papers.training import Schedule, Tick, minimise
from preshape.style.direction import unwanted_directions, wanted_direction
from preshape.style.generator import pooled
from preshape.style.prompted import AREA, PromptStylizer
from preshape.style.reference import Reference
from preshape.style.statistics import lost_structure
from preshape.style.style import Style
from preshape.style.views import Views
from preshape.style.working import feathered, with_area

STEPS, RATE = 100, 6e-3
REWARD = 2.0  # for progress toward the prompt
PENALTY, TOLERANCE = 4.0, 0.015  # for progress toward writing or faces, beyond that much
STRUCTURE_KEPT, SMOOTHING = 0.45, 1 / 8
STRUCTURE_WEIGHTS = {1: 6, 3: 8}  # by level. Finer structure is the style's to replace
SHIFTING = 0.6  # of the steps. Tiles that are shifted from the start grow stripes
PREVIEW_EVERY = 10  # steps


def learn_style(learner: Learner, goal: Target | Reference, steps: int | None, mask: np.ndarray | None) -> Style:
    stylizer = goal.learn(learner, steps) if isinstance(goal, Reference) else _learn_prompt(learner, goal, steps, mask)
    return Style(goal.name, stylizer)


def _learn_prompt(learner: Learner, target: Target, steps: int | None, mask: np.ndarray | None) -> PromptStylizer:
    trainer, steps = Trainer(learner, target, mask), steps or STEPS
    region = None if mask is None else hashlib.sha256(mask.tobytes()).hexdigest()
    stage = Stage("Content" if target.content else "Style", steps, lambda rng, tick: trainer.fit(steps, rng, tick))
    learn(learner, target.part("generator", steps, region), None, trainer.stylizer, [stage], all_threads=True)
    return trainer.stylizer


class Trainer:
    """CLIP loads when training starts, so a kept style needs none."""

    def __init__(self, learner: Learner, target: Target, mask: np.ndarray | None) -> None:
        self.learner, self.target = learner, target
        self.picture = with_area(AREA, learner.picture.colours()).to(learner.device)
        self.shape = shape = self.picture.shape[-2], self.picture.shape[-1]
        self.cover = None if mask is None else feathered(mask, shape).to(learner.device)
        self.frame = Window(0, 0, *shape) if self.cover is None else _around(self.cover)
        self.real, self.places = self.frame.of(self.picture), own_places(shape)
        self.stylizer = PromptStylizer(learner.digest, shape, self.frame, target.content)

    def fit(self, steps: int, rng: torch.Generator, tick: Tick) -> None:
        clip = load_clip(self.target.clip_weights, self.learner.device, self.learner.progress)
        guidance = Guidance(clip, self.target, self.real)
        generator, ground = self.stylizer.generator, self.stylizer.ground(self.picture)
        generator.start(ground, rng)
        left = iter(reversed(range(steps)))

        def loss() -> Tensor:
            # Once marks have formed, every other step has only the shifted tiles, as another picture will.
            shifted = (number := next(left)) % 2 and number < SHIFTING * steps and not self.target.content
            latents = generator.anywhere(self.shape, rng) if shifted else generator.fitted(self.places)
            fake = generator(self.picture, ground, latents)
            fake = fake if self.cover is None else torch.lerp(self.picture, fake, self.cover)
            if number % PREVIEW_EVERY == 0 and self.learner.preview:
                self.learner.preview(self.learner.picture.from_colours(to_colours(fake)))
            return guidance.loss(self.frame.of(fake), self.frame.of(ground), rng)

        minimise(self.stylizer.parameters(), loss, Schedule(steps, RATE, (0.8, 0.95)), tick)


class Guidance:
    """Eq. 22 with our own terms. Content may be of anything, and has a right way up."""

    def __init__(self, clip: Clip, target: Target, real: Tensor) -> None:
        self.weights, self.views = target.weights, Views(clip, real, upright=target.content)
        self.wanted = wanted_direction(clip, target, real)
        self.unwanted = self.wanted[:0] if target.content else unwanted_directions(clip)

    def loss(self, fake: Tensor, ground: Tensor, rng: torch.Generator) -> Tensor:
        whole, patch = map(self._term, self.views.changes(fake, rng))
        loss = clip_loss(whole, patch, SMOOTHING * total_variation(fake), self.weights)
        for level, weight in STRUCTURE_WEIGHTS.items():
            loss = loss + weight * lost_structure(pooled(fake, level), pooled(ground, level), STRUCTURE_KEPT)
        return loss

    def _term(self, changes: Tensor) -> Tensor:
        """Eq. 16 or Eq. 21, less a reward for progress: the cosine alone is content with a faint tint."""
        astray = (changes @ self.unwanted.T - TOLERANCE).relu().sum(1).mean()
        toward = directional_loss(changes, self.wanted, SHORTEST_CHANGE) - REWARD * progress(changes, self.wanted)
        return toward + PENALTY * astray


def _around(cover: Tensor) -> Window:
    """The box of a mask, with enough of its surroundings for CLIP to make sense of it."""

    def span(covered: Tensor) -> tuple[int, int]:
        first, last = covered.nonzero()[[0, -1], 0].tolist()
        extent = min(max(last + 1 - first, SMALLEST_WINDOW), len(covered))
        return min(max((first + last + 1 - extent) // 2, 0), len(covered) - extent), extent

    (top, height), (left, width) = span(cover[0, 0].any(1)), span(cover[0, 0].any(0))
    return Window(top, left, height, width)
