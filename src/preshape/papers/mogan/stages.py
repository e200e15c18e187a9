"""Train a branch one scale at a time against a Markovian critic (Eq. 7).

Held between every sample and the source, Eq. 5 and 6 make a copy the optimum, and the injector goes unused. So they
hold in full only for a picture painted with no augmentation and no noise. A sample is held to its own augmented
picture, at a thumbnail's size.
"""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import torch
from torch import Tensor

from preshape.papers.learning import Stage
from preshape.papers.mogan.augmentation import erase, flip
from preshape.papers.mogan.branch import Branch
from preshape.papers.mogan.losses import likeness
from preshape.papers.networks import noise_like, pad
from preshape.papers.patches import PatchDistance
from preshape.papers.tensors import resize
from preshape.papers.training import Batch, Schedule, Tick, train_adversarially

REUSES = 5  # of each coarser sample
RIM = 4  # pixels round what the critic is shown, or it would hardly see the outermost ones
Posed = Callable[[np.random.Generator], Tensor]  # the source in a random pose


def stages(branch: Branch, subject: str, posed: Posed, cover: Tensor) -> list[Stage]:
    """`cover` is how far fusion shows each painted pixel."""

    def fit(scale: int, schedule: Schedule, rng: torch.Generator, tick: Tick) -> None:
        branch.reset(scale, rng)
        batches = Batches(branch, scale, posed, cover, schedule.steps // REUSES + 1, rng)
        networks = branch.scales[scale].parameters(), branch.critic
        train_adversarially(*networks, batches, schedule, branch.recipe.adversarial, rng, tick)

    schedules = branch.recipe.schedules(branch.shapes)
    return [
        Stage(
            f"Learning {subject}, scale {k + 1} of {len(schedules)}", each.steps, partial(fit, k, each), 1 / each.steps
        )
        for k, each in enumerate(schedules)
    ]


class Batches:
    """One scale learns from a pool of `count` coarser samples, each with its guide."""

    def __init__(
        self, branch: Branch, scale: int, posed: Posed, cover: Tensor, count: int, rng: torch.Generator
    ) -> None:
        self.branch, self.scale, self.posed, self.count, self.rng = branch, scale, posed, count, rng
        recipe, source = branch.recipe, branch.source
        self.real, self.rebuilt = branch.seen(source, scale), branch.paint(source, None, scale)
        self.guide, self.framed = branch.guide(source, scale), pad(self.real, RIM)
        self.cover = resize(cover, branch.shapes[scale])
        height, width = (round(side * recipe.held) for side in branch.shapes[0])
        self.thumbnail = partial(resize, shape=(height, width))
        self.alike = partial(likeness, alpha=recipe.alpha, beta=recipe.beta(scale))
        self.distance = PatchDistance(self.framed, range(1, 2), rng, order=1 if recipe.background else 2)
        self._pool: dict[int, tuple[Tensor, Tensor, Tensor]] = {}

    def draw(self) -> Sequence[Tensor]:
        branch, scale = self.branch, self.scale
        if (seed := int(torch.randint(self.count, (), generator=self.rng))) not in self._pool:
            chance = np.random.default_rng([scale, seed])
            whole = flip(self.posed(chance), chance) if branch.recipe.injects else branch.source
            guide, wanted = erase(whole, chance), self.thumbnail(branch.seen(whole, scale))
            self._pool[seed] = branch.paint(guide, self.rng, scale), branch.guide(guide, scale), wanted
        return *self._pool[seed], noise_like(self.real, self.rng)

    def paint(self, turn: int, drawn: Sequence[Tensor]) -> Batch:
        (coarser, guide, wanted, noise), weight = drawn, self.branch.recipe.patches
        fake = self._refined(coarser, guide, noise)
        loss = self.alike(self.thumbnail(fake), wanted)
        # Judged as it will be fused, so that the join leaves no ghost.
        fake = pad(self.real + self.cover * (fake - self.real), RIM)
        return Batch(self.framed, fake, loss + weight * self.distance(fake, turn) if weight else loss)

    def reconstruction(self, drawn: Sequence[Tensor]) -> Tensor:
        return self.alike(self._refined(self.rebuilt, self.guide, 0.0), self.real)

    def _refined(self, coarser: Tensor, guide: Tensor, noise: Tensor | float) -> Tensor:
        return self.branch.refine(self.scale, coarser, guide, noise) * self.branch.known[self.scale]
