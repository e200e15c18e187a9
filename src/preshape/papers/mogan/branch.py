"""A pyramid of generators, trained one scale at a time against a Markovian critic (Eq. 2, 7 and 8).

Held between every sample and the source, Eq. 5 and 6 make a copy the optimum, and the injector goes unused. So they
hold in full only for a picture painted with no augmentation and no noise. A sample is held to its own augmented
picture, at a thumbnail's size.
"""

from collections.abc import Callable
from functools import cache, partial

import numpy as np
import torch
from torch import Tensor, nn

from preshape.papers.learning import Stage
from preshape.papers.mogan.augmentation import erase, flip
from preshape.papers.mogan.generators import Generator
from preshape.papers.mogan.losses import likeness
from preshape.papers.mogan.recipe import CRITIC_DEPTH, MoganRecipe
from preshape.papers.networks import initialise, markovian_critic, noise_like, pad
from preshape.papers.patches import PatchDistance
from preshape.papers.tensors import resize
from preshape.papers.training import Batch, Tick, train_adversarially
from preshape.synthesis.pyramid import Shape

REUSES = 5  # of each coarser sample, in training
RIM = 4  # pixels round what the critic is shown, or it would hardly see the outermost ones
Posed = Callable[[np.random.Generator], Tensor]  # the source in a random pose


class Branch(nn.Module):
    """Either branch, as the recipe says. It paints from noise, and knows the guide only through the injector."""

    start: Tensor  # with no injector, fixed noise under the first generator's own tells it where each place is

    def __init__(self, source: Tensor, known: Tensor, shapes: list[Shape], recipe: MoganRecipe) -> None:
        """`known` is the binary mask that shields the regions from the background branch."""
        super().__init__()
        self.source, self.recipe, self.shapes = source, recipe, shapes
        self.known = [(resize(known, shape) > 0.99).float() for shape in shapes]
        self.scales = [Generator(source.shape[1], recipe) for _ in shapes]
        self.generators = nn.ModuleList(self.scales)
        self.critic = markovian_critic(source.shape[1], recipe.channels * 3 // 2, CRITIC_DEPTH)
        self.register_buffer("start", torch.zeros(1, source.shape[1], *shapes[0]))

    @torch.no_grad()
    def paint(self, guide: Tensor, rng: torch.Generator | None, scales: int | None = None) -> Tensor:
        """Eq. 2 and 8: the sum of the first `scales` residuals, at the size of the scale after them, or the finest."""
        painted = torch.zeros_like(self.seen(guide, 0))
        for scale in range(len(self.scales[:scales])):
            painted = self._refined(painted, self._guide(guide, scale), scale, rng).clamp(-1, 1)
            painted = resize(painted, self.shapes[min(scale + 1, len(self.shapes) - 1)])
        return painted

    def stages(self, subject: str, posed: Posed) -> list[Stage]:
        count, schedules = len(self.shapes), enumerate(self.recipe.schedules(self.shapes))
        return [
            Stage(
                f"Learning {subject}, scale {k + 1} of {count}",
                each.steps,
                partial(self._fit, k, posed),
                1 / each.steps,
            )
            for k, each in schedules
        ]

    def seen(self, picture: Tensor, scale: int) -> Tensor:
        """All that this scale is shown of a picture."""
        return resize(picture, self.shapes[scale]) * self.known[scale]

    def _guide(self, picture: Tensor, scale: int) -> Tensor:
        return resize(self.seen(picture, min(scale, self.recipe.sharpest or scale)), self.shapes[scale])

    def _refined(self, coarser: Tensor, guide: Tensor, scale: int, rng: torch.Generator | None) -> Tensor:
        noisy = coarser + self.recipe.noise[scale > 0] * noise_like(coarser, rng) if rng else coarser
        return coarser + self.scales[scale]((noisy if scale else noisy + self.start) * self.known[scale], guide)

    def _fit(self, scale: int, posed: Posed, rng: torch.Generator, tick: Tick) -> None:
        """Eq. 7 for one generator. It and the critic start from the scale before."""
        recipe, generator, known = self.recipe, self.scales[scale], self.known[scale]
        if scale == 0:
            initialise(self, rng)
            self.start.copy_(noise_like(self.start, rng) * (not recipe.injects))
        if scale < 2:  # the first paints a whole picture, where the others add to one
            generator.reset(rng)
        else:
            generator.load_state_dict(self.scales[scale - 1].state_dict())
        real, rebuilt = self.seen(self.source, scale), self.paint(self.source, None, scale)
        schedule, framed = recipe.schedules(self.shapes)[scale], pad(real, RIM)
        height, width = (round(side * recipe.held) for side in self.shapes[0])
        thumbnail = partial(resize, shape=(height, width))
        alike = partial(likeness, alpha=recipe.alpha, beta=recipe.beta(scale))
        distance = PatchDistance(framed, range(1, 2), rng)

        @cache
        def coarser(seed: int) -> tuple[Tensor, Tensor, Tensor]:
            chance = np.random.default_rng([scale, seed])
            whole = flip(posed(chance), chance) if recipe.injects else self.source
            guide = erase(whole, chance)
            return self.paint(guide, rng, scale), self._guide(guide, scale), thumbnail(self.seen(whole, scale))

        def draw() -> Batch:
            seed = int(torch.randint(schedule.steps // REUSES + 1, (), generator=rng))
            painted, guide, wanted = coarser(seed)
            fake = self._refined(painted, guide, scale, rng) * known
            loss = alike(thumbnail(fake), wanted)
            fake = pad(fake, RIM)
            return Batch(framed, fake, loss + recipe.patches * distance(fake) if recipe.patches else loss)

        def reconstruct(_: torch.Generator) -> Tensor:
            return alike(self._refined(rebuilt, self._guide(self.source, scale), scale, None) * known, real)

        parameters = generator.parameters()
        train_adversarially(parameters, self.critic, draw, reconstruct, schedule, recipe.adversarial, rng, tick)
