"""A pyramid of generators (Eq. 2 and 8), and their critic."""

import torch
from torch import Tensor, nn

from preshape.papers.mogan.generators import Generator
from preshape.papers.mogan.recipe import CRITIC_DEPTH, MoganRecipe
from preshape.papers.networks import initialise, markovian_critic, noise_like
from preshape.papers.tensors import resize
from preshape.synthesis.pyramid import Shape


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
            noise = noise_like(painted, rng) if rng else 0.0
            painted = self.refine(scale, painted, self.guide(guide, scale), noise).clamp(-1, 1)
            painted = resize(painted, self.shapes[min(scale + 1, len(self.shapes) - 1)])
        return painted

    def seen(self, picture: Tensor, scale: int) -> Tensor:
        """All that this scale is shown of a picture."""
        return resize(picture, self.shapes[scale]) * self.known[scale]

    def guide(self, picture: Tensor, scale: int) -> Tensor:
        """What this scale's injector is shown of a picture."""
        return resize(self.seen(picture, min(scale, self.recipe.sharpest)), self.shapes[scale])

    def refine(self, scale: int, coarser: Tensor, guide: Tensor, noise: Tensor | float) -> Tensor:
        noisy = coarser + self.recipe.noise[scale > 0] * noise
        return coarser + self.scales[scale]((noisy if scale else noisy + self.start) * self.known[scale], guide)

    def reset(self, scale: int, rng: torch.Generator) -> None:
        """A generator and the critic start from the scale before."""
        if scale == 0:
            initialise(self, rng)
            self.start.copy_(noise_like(self.start, rng) * (not self.recipe.injects))
        if scale < 2:  # the first paints a whole picture, where the others add to one
            self.scales[scale].reset(rng)
        else:
            self.scales[scale].load_state_dict(self.scales[scale - 1].state_dict())
