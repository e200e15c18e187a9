"""A pyramid of generators, trained one scale at a time against a Markovian critic (Eq. 2, 7 and 8)."""

from collections.abc import Callable
from functools import cache, partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from preshape.common.learner import Stage
from preshape.common.networks import initialise, markovian_critic, noise_like, random_crops
from preshape.common.patches import patch_filters, sliced_wasserstein
from preshape.common.pyramid import Shape, resize
from preshape.common.training import Round, Tick, train_adversarially
from preshape.mogan.augmentation import erase, flip
from preshape.mogan.generators import Generator
from preshape.mogan.losses import drift, likeness
from preshape.mogan.recipe import CRITIC_DEPTH, Recipe

POOL = 24  # lessons that training on crops draws from


class Lesson(NamedTuple):
    guide: Tensor  # phi(I)
    held: Tensor  # 1 where Eq. 5 and 6 hold the sample to the source


Teacher = Callable[[np.random.Generator], Lesson]


class Branch(nn.Module):
    """Either branch, as the recipe says.

    The paper's generators paint everything from noise, and know the guide only through the injector. In a recipe that
    carries detail each scale starts from the guide, so the generators paint only a correction to it. That learns in
    seconds, and the correction can be added to a picture of any size.
    """

    def __init__(self, source: Tensor, known: Tensor, shapes: list[Shape], recipe: Recipe) -> None:
        """`known` is the binary mask that shields the regions from the background branch."""
        super().__init__()
        self.recipe, self.shapes = recipe, shapes
        self.known = [(resize(known, shape) > 0.99).float() for shape in shapes]
        self.reals = [self._seen(source, scale) for scale in range(len(shapes))]
        self.scales = [Generator(source.shape[1], recipe) for _ in shapes]
        self.generators = nn.ModuleList(self.scales)
        self.critic = markovian_critic(source.shape[1], recipe.channels, CRITIC_DEPTH)

    @torch.no_grad()
    def paint(self, guide: Tensor, rng: torch.Generator, strength: float = 1.0, scales: int | None = None) -> Tensor:
        """Eq. 2 and 8: the sum of the first `scales` residuals, at the size of the scale after them, or the finest."""
        painted = torch.zeros_like(self.reals[0])
        for scale, generator in enumerate(self.scales[:scales]):
            seen = self._seen(guide, scale)
            start = seen + painted if self.recipe.carries else painted
            painted = painted + generator(self._noisy(start, scale, rng) * self.known[scale], seen, strength)
            painted = resize(painted, self.shapes[min(scale + 1, len(self.shapes) - 1)])
        return painted

    def stages(self, subject: str, teacher: Teacher) -> list[Stage]:
        crop, count = self.recipe.crop, len(self.shapes)
        return [
            Stage(
                f"Learning {subject}, scale {scale + 1} of {count}",
                self.recipe.schedule.steps,
                partial(self._fit, scale, teacher),
                min(height, crop or height) * min(width, crop or width),
            )
            for scale, (height, width) in enumerate(self.shapes)
        ]

    def _seen(self, picture: Tensor, scale: int) -> Tensor:
        return resize(picture, self.shapes[scale]) * self.known[scale]

    def _noisy(self, start: Tensor, scale: int, rng: torch.Generator) -> Tensor:
        from_nothing = scale == 0 and not self.recipe.carries
        return start + (1.0 if from_nothing else self.recipe.noise) * noise_like(start, rng)

    def _fit(self, scale: int, teacher: Teacher, rng: torch.Generator, tick: Tick) -> None:
        """Eq. 7 for one generator. It and the critic start from the scale before."""
        recipe, generator, colours = self.recipe, self.scales[scale], self.reals[0].shape[1]
        if scale == 0:
            initialise(self, rng)
            generator.reset(rng)
        else:
            generator.load_state_dict(self.scales[scale - 1].state_dict())
        self.eval()
        generator.train()
        chance = np.random.default_rng(int(torch.randint(1 << 31, (), generator=rng)))

        def layers(_: int = 0) -> Tensor:
            """Stacked, so that they are cropped and flipped together."""
            lesson = teacher(chance)
            guide, painted = self._seen(lesson.guide, scale), self.paint(lesson.guide, rng, scales=scale)
            start = guide + painted if recipe.carries else painted
            held = resize(lesson.held, self.shapes[scale])
            return torch.cat([start, guide, self.reals[scale], held, self.known[scale]], 1)

        pooled = cache(layers)

        def example() -> Tensor:
            if recipe.crop is None:
                return layers()
            return flip(random_crops([pooled(int(chance.integers(POOL)))], recipe.crop, 1, rng)[0], chance)

        def play() -> Round:
            batch = torch.cat([example() for _ in range(recipe.batch)])
            start, guide, real, held, known = batch.split([colours] * 3 + [1, 1], 1)
            injected = erase(guide, chance) if recipe.carries else guide  # the paper's lessons come erased
            fake = (start + generator(self._noisy(start, scale, rng) * known, injected)) * known
            loss = likeness(fake, real, held, recipe.alpha, recipe.beta(scale))
            if recipe.carries:
                texture = sliced_wasserstein(fake, real, patch_filters(colours, rng))
                loss = loss + recipe.drift * drift(fake, guide) + recipe.texture * texture
            return Round(real.contiguous(memory_format=torch.channels_last), fake, loss)

        train_adversarially(generator.parameters(), self.critic, play, recipe.schedule, recipe.contest, rng, tick)
