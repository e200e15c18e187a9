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
from preshape.papers.device import quick_convolutions, set_own_threads

Tick = Callable[[], None]  # called after each step


@dataclass(frozen=True)
class Schedule:
    steps: int
    rate: float  # at first. It falls to zero along a cosine
    betas: tuple[float, float] = (0.5, 0.99)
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
    loss: Tensor | float = 0.0  # the generator's other terms


class Optimiser:
    """Torch's Adam, called directly: its class imports the compiler, which adds two seconds to every command."""

    def __init__(self, parameters: Iterable[Tensor], schedule: Schedule) -> None:
        self.parameters, self.schedule, self.done = list(parameters), schedule, 0
        self.means, self.squares = ([torch.zeros_like(p) for p in self.parameters] for _ in range(2))
        self.counts = [torch.zeros(()) for _ in self.parameters]

    @torch.no_grad()
    def apply(self, gradients: Sequence[Tensor]) -> None:
        schedule = self.schedule
        if schedule.clip is not None:
            scale = (schedule.clip / nn.utils.get_total_norm(gradients)).clamp(max=1)
            gradients = [gradient * scale for gradient in gradients]
        rate = schedule.rate * (1 + math.cos(math.pi * self.done / schedule.steps)) / 2
        adam(
            self.parameters, list(gradients), self.means, self.squares, [], self.counts, foreach=True, amsgrad=False,
            beta1=schedule.betas[0], beta2=schedule.betas[1], lr=rate, weight_decay=0, eps=1e-8, maximize=False,
        )  # fmt: skip
        self.done += 1


def gradients(loss: Tensor, parameters: Sequence[Tensor]) -> Sequence[Tensor]:
    if not loss.isfinite():
        raise TrainingError(f"learning stopped: the loss is {loss.item()}, not finite")
    return torch.autograd.grad(loss, parameters, materialize_grads=True)


def minimise(parameters: Iterable[Tensor], loss: Callable[[], Tensor], schedule: Schedule, tick: Tick) -> None:
    optimiser = Optimiser(parameters, schedule)
    for _ in range(schedule.steps):
        optimiser.apply(gradients(loss(), optimiser.parameters))
        tick()


def gradient_penalty(critic: Callable[[Tensor], Tensor], points: Tensor) -> Tensor:
    """E[(|grad D| - 1)^2]. The norm is over each pixel's channels, as in HP-VAE-GAN, so it holds at any crop size."""
    points = points.detach().requires_grad_()
    (gradient,) = torch.autograd.grad(critic(points).sum(), points, create_graph=True)
    return ((gradient.square().sum(1) + 1e-12).sqrt() - 1).square().mean()


def train_adversarially(
    parameters: Iterable[Tensor],
    critic: nn.Module,
    draw: Callable[[], Batch],
    reconstruct: Callable[[torch.Generator], Tensor],
    schedule: Schedule,
    adversarial: AdversarialWeights,
    rng: torch.Generator,
    tick: Tick,
) -> None:
    """WGAN-GP: the critic minimises E[D(fake)] - E[D(real)] + lambda * penalty, and the generator -E[D(fake)].

    While this thread draws and scores a fake, a second one scores the last real picture. It also takes the penalty and
    the loss that `reconstruct` gives by turns, each at twice its weight, so both threads have about as much to do.
    """
    of_generator, of_critic = Optimiser(parameters, schedule), Optimiser(critic.parameters(), schedule)
    own = torch.Generator().manual_seed(int(torch.randint(1 << 30, (), generator=rng)))
    quick, count = partial(quick_convolutions, of_critic.parameters[0].device), len(of_critic.parameters)

    def on_the_real(last: Batch, penalised: bool) -> Sequence[Tensor]:
        with quick():
            loss = -critic(last.real).float().mean()
            if penalised:
                epsilon = torch.rand(len(last.fake), 1, 1, 1, generator=own) * (not adversarial.penalty_at_fake)
                between = last.fake.detach().lerp(last.real, epsilon.to(last.fake.device))
                loss = loss + 2 * adversarial.penalty * gradient_penalty(critic, between)
            else:
                loss = loss + 2 * reconstruct(own)
        return gradients(loss, [*of_critic.parameters, *of_generator.parameters])

    def on_the_fake() -> tuple[Batch, Sequence[Tensor]]:
        with quick():
            batch = draw()
            fake = batch.fake.detach().requires_grad_()
            score = critic(fake).float().mean()
        *found, slope = gradients(score, [*of_critic.parameters, fake])  # one pass serves both players
        loss = batch.loss - adversarial.weight * (slope * batch.fake).sum()
        return batch, [*found, *gradients(loss, of_generator.parameters)]

    last = draw()
    with ThreadPoolExecutor(1, initializer=set_own_threads, initargs=(1,)) as second:
        for step in range(schedule.steps):
            work = partial(on_the_real, last, step % 2 == 1)
            # A GPU gains nothing from a second thread, and MPS crashes under one.
            pending = second.submit(work).result if last.fake.is_cpu else work
            last, found = on_the_fake()
            totals = [a + b for a, b in zip(found, pending(), strict=True)]
            of_critic.apply(totals[:count])
            of_generator.apply(totals[count:])
            tick()
