"""A pyramid of generators, trained one scale at a time against a Markovian critic (Eq. 2, 7 and 8)."""

from functools import partial

import torch
from torch import Tensor, nn

from preshape.papers.learning import Stage
from preshape.papers.mogan.augmentation import augment
from preshape.papers.mogan.generators import Generator
from preshape.papers.mogan.losses import likeness
from preshape.papers.mogan.recipe import CRITIC_DEPTH, MoganRecipe
from preshape.papers.networks import initialise, markovian_critic, noise_like, numpy_stream
from preshape.papers.tensors import resize
from preshape.papers.training import Batch, Tick, train_adversarially
from preshape.synthesis.pyramid import Shape


class Branch(nn.Module):
    """Either branch, as the recipe says. It paints from noise, and knows the guide only through the injector."""

    def __init__(self, source: Tensor, known: Tensor, shapes: list[Shape], recipe: MoganRecipe) -> None:
        """`known` is the binary mask that shields the regions from the background branch."""
        super().__init__()
        self.source, self.recipe, self.shapes = source, recipe, shapes
        self.known = [(resize(known, shape) > 0.99).float() for shape in shapes]
        self.reals = [self._seen(source, scale) for scale in range(len(shapes))]
        self.scales = [Generator(source.shape[1], recipe) for _ in shapes]
        self.generators = nn.ModuleList(self.scales)
        self.critic = markovian_critic(source.shape[1], recipe.channels, CRITIC_DEPTH)

    @torch.no_grad()
    def paint(self, guide: Tensor, rng: torch.Generator, strength: float = 1.0, scales: int | None = None) -> Tensor:
        """Eq. 2 and 8: the sum of the first `scales` residuals, at the size of the scale after them, or the finest."""
        painted = torch.zeros_like(self.reals[0])
        for scale in range(len(self.scales[:scales])):
            painted = self._refined(painted, guide, scale, rng, strength)
            painted = resize(painted, self.shapes[min(scale + 1, len(self.shapes) - 1)])
        return painted

    def stages(self, subject: str) -> list[Stage]:
        steps, count = self.recipe.schedule.steps, len(self.shapes)
        return [
            Stage(f"Learning {subject}, scale {scale + 1} of {count}", steps, partial(self._fit, scale), height * width)
            for scale, (height, width) in enumerate(self.shapes)
        ]

    def _seen(self, picture: Tensor, scale: int) -> Tensor:
        return resize(picture, self.shapes[scale]) * self.known[scale]

    def _refined(self, coarser: Tensor, guide: Tensor, scale: int, rng: torch.Generator, strength: float = 1) -> Tensor:
        noisy = coarser + (self.recipe.noise if scale else 1.0) * noise_like(coarser, rng)
        return coarser + self.scales[scale](noisy * self.known[scale], self._seen(guide, scale), strength)

    def _fit(self, scale: int, rng: torch.Generator, tick: Tick) -> None:
        """Eq. 7 for one generator. It and the critic start from the scale before."""
        recipe, generator, real = self.recipe, self.scales[scale], self.reals[scale]
        if scale == 0:
            initialise(self, rng)
            generator.reset(rng)
        else:
            generator.load_state_dict(self.scales[scale - 1].state_dict())
        chance = numpy_stream(rng)

        def draw() -> Batch:
            guide = augment(self.source, chance)
            fake = self._refined(self.paint(guide, rng, scales=scale), guide, scale, rng) * self.known[scale]
            return Batch(real, fake, likeness(fake, real, recipe.alpha, recipe.beta(scale)))

        train_adversarially(generator.parameters(), self.critic, draw, recipe.schedule, recipe.adversarial, rng, tick)
