"""The optimiser, and the one adversarial loop that both papers use (FRPSS Eq. 10 and 11, MOGAN Eq. 3 and 4)."""

import math
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.optim.adam import adam

from preshape.errors import TrainingError
from preshape.papers.device import set_own_threads

Tick = Callable[[], None]  # called after each step


@dataclass(frozen=True)
class Schedule:
    steps: int
    rate: float
    betas: tuple[float, float] = (0.5, 0.99)
    decay: bool = True  # along a cosine, to zero
    clip: float | None = None  # of the gradient's norm


@dataclass(frozen=True)
class AdversarialWeights:
    weight: float  # of the adversarial term in the generator's loss
    penalty: float  # lambda
    penalty_at_fake: bool = False  # MOGAN's Eq. 3, where FRPSS's Eq. 11 takes an interpolate


class Batch(NamedTuple):
    """The pictures of one step."""

    real: Tensor
    fake: Tensor
    loss: Tensor  # the generator's other terms


class Optimiser:
    """Torch's Adam, called directly: its class imports the compiler, which adds two seconds to every command."""

    def __init__(self, parameters: Iterable[Tensor], schedule: Schedule) -> None:
        self.parameters, self.schedule, self.done = list(parameters), schedule, 0
        self.means, self.squares = ([torch.zeros_like(p) for p in self.parameters] for _ in range(2))
        self.counts = [torch.zeros(()) for _ in self.parameters]

    def gradients(self, loss: Tensor) -> Sequence[Tensor]:
        if not loss.isfinite():
            raise TrainingError(f"learning stopped at step {self.done + 1}: the loss is {loss.item()}, not finite")
        return torch.autograd.grad(loss, self.parameters, materialize_grads=True)

    @torch.no_grad()
    def apply(self, gradients: Sequence[Tensor]) -> None:
        schedule = self.schedule
        if schedule.clip is not None:
            scale = (schedule.clip / nn.utils.get_total_norm(gradients)).clamp(max=1)
            gradients = [gradient * scale for gradient in gradients]
        rate = schedule.rate * ((1 + math.cos(math.pi * self.done / schedule.steps)) / 2 if schedule.decay else 1)
        adam(
            self.parameters, list(gradients), self.means, self.squares, [], self.counts, foreach=True, amsgrad=False,
            beta1=schedule.betas[0], beta2=schedule.betas[1], lr=rate, weight_decay=0, eps=1e-8, maximize=False,
        )  # fmt: skip
        self.done += 1


def minimise(parameters: Iterable[Tensor], loss: Callable[[], Tensor], schedule: Schedule, tick: Tick) -> None:
    optimiser = Optimiser(parameters, schedule)
    for _ in range(schedule.steps):
        optimiser.apply(optimiser.gradients(loss()))
        tick()


def gradient_penalty(critic: Callable[[Tensor], Tensor], points: Tensor) -> Tensor:
    """E[(|grad D| - 1)^2]. The norm is over each pixel's channels, as in HP-VAE-GAN, so it holds at any crop size."""
    points = points.detach().requires_grad_()
    (gradient,) = torch.autograd.grad(critic(points).sum(), points, create_graph=True)
    return ((gradient.square().sum(1) + 1e-12).sqrt() - 1).square().mean()


def critic_loss(
    critic: Callable[[Tensor], Tensor], real: Tensor, fake: Tensor, epsilon: Tensor, penalty: float
) -> Tensor:
    """E[D(fake)] - E[D(real)] + lambda * penalty at epsilon * real + (1 - epsilon) * fake."""
    between = epsilon * real + (1 - epsilon) * fake
    return critic(fake).mean() - critic(real).mean() + penalty * gradient_penalty(critic, between)


def train_adversarially(
    parameters: Iterable[Tensor],
    critic: nn.Module,
    draw: Callable[[], Batch],
    schedule: Schedule,
    adversarial: AdversarialWeights,
    rng: torch.Generator,
    tick: Tick,
) -> None:
    """WGAN-GP. The critic learns from the last batch on a second thread while the generator draws the next."""
    generator_optimiser, critic_optimiser = Optimiser(parameters, schedule), Optimiser(critic.parameters(), schedule)

    def critic_gradients(last: Batch, epsilon: Tensor) -> Sequence[Tensor]:
        return critic_optimiser.gradients(
            critic_loss(critic, last.real, last.fake.detach(), epsilon, adversarial.penalty)
        )

    last = draw()
    with ThreadPoolExecutor(1, initializer=set_own_threads, initargs=(torch.get_num_threads(),)) as lane:
        for _ in range(schedule.steps):
            epsilon = torch.rand(len(last.fake), 1, 1, 1, generator=rng) * (not adversarial.penalty_at_fake)
            critic_step = partial(critic_gradients, last, epsilon.to(last.fake.device))
            # A GPU gains nothing from a second thread, and MPS crashes under one.
            pending = lane.submit(critic_step).result if last.fake.is_cpu else critic_step
            last = draw()
            gradients = generator_optimiser.gradients(last.loss - adversarial.weight * critic(last.fake).mean())
            critic_optimiser.apply(pending())
            generator_optimiser.apply(gradients)
            tick()
