from types import SimpleNamespace

import numpy as np
import pytest
import torch

import preshape
from preshape.papers.tensors import scale_shapes
from preshape.papers.training import (
    AdversarialWeights,
    Batch,
    Optimiser,
    Schedule,
    gradient_penalty,
    minimise,
    train_adversarially,
)


def test_the_penalty_of_a_linear_critic():
    def critic(pictures):
        return 3 * pictures[:, :1] + 4 * pictures[:, 1:]  # its gradient's norm is 5 everywhere

    assert gradient_penalty(critic, torch.ones(2, 2, 3, 3)).item() == pytest.approx(16)


def objective(paint, reconstruction):
    return SimpleNamespace(draw=list, paint=lambda *_: paint(), reconstruction=reconstruction)


class Parabola(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.weight, self.seen = torch.nn.Parameter(torch.tensor(0.7)), set()

    def forward(self, pictures):
        self.seen.add(pictures.item())
        return self.weight * pictures**2 / 2


@pytest.mark.parametrize("at_fake", [False, True])
def test_two_steps_have_the_gradients_of_equations_10_to_12(monkeypatch, at_fake):
    value, critic, applied = torch.full((1, 1, 1, 1), 2.0, requires_grad=True), Parabola(), []
    monkeypatch.setattr(Optimiser, "apply", lambda self, found: applied.append(found[0].item()))
    real, weights = torch.full((1, 1, 1, 1), 8.0), AdversarialWeights(3, 0.1, at_fake)
    losses = objective(lambda: Batch(real, value + 0, 5 * value.sum()), lambda _: 11 * value.sum())
    train_adversarially(
        [value], critic, losses, Schedule(2, 0.1), weights, torch.Generator().manual_seed(0), lambda: None
    )
    (point,) = critic.seen - {2, 8} or {2}
    assert (point == 2) if at_fake else (2 < point < 8)
    assert np.mean(applied[::2]) == pytest.approx(2 - 32 + 0.1 * 2 * (0.7 * point - 1) * point)
    assert np.mean(applied[1::2]) == pytest.approx(5 + 11 - 3 * 0.7 * 2)


def test_the_optimiser_is_torchs_adam_with_cosine_decay():
    ours, theirs = (torch.tensor([1.0, -2.0], requires_grad=True) for _ in range(2))
    minimise([ours], lambda: (ours**4).sum(), Schedule(20, 0.1, clip=3), lambda: None)
    optimiser = torch.optim.Adam([theirs], 0.1, (0.5, 0.99))
    decay = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, 20)
    for _ in range(20):
        optimiser.zero_grad()
        (theirs**4).sum().backward()
        torch.nn.utils.clip_grad_norm_([theirs], 3)
        optimiser.step()
        decay.step()
    assert torch.allclose(ours, theirs, atol=1e-5)


@pytest.mark.parametrize("precision", [torch.float32, torch.bfloat16])
def test_the_critic_alone_draws_a_generator_to_the_real_value(monkeypatch, precision):
    monkeypatch.setattr("preshape.papers.device.quickest_type", lambda _: precision)
    value, critic = torch.zeros(1, 1, 1, 1, requires_grad=True), torch.nn.Conv2d(1, 1, 1)
    torch.nn.init.zeros_(critic.weight)
    types = set()
    critic.register_forward_hook(lambda _, __, scores: types.add(scores.dtype))
    losses = objective(lambda: Batch(torch.ones(1, 1, 1, 1), value + 0), lambda _: 0.0)
    train_adversarially(
        [value], critic, losses, Schedule(60, 0.02), AdversarialWeights(1, 0.1), torch.Generator(), lambda: None
    )
    assert 0.5 < value.item() < 1.2
    assert types == {precision}


def test_a_loss_that_is_not_finite_stops_learning():
    value = torch.ones(1, requires_grad=True)
    with pytest.raises(preshape.TrainingError, match="not finite"):
        minimise([value], lambda: (value / 0).sum(), Schedule(5, 0.1), lambda: None)


def test_the_papers_scales():
    assert [height for height, _ in scale_shapes((188, 250), 0.75, 32)] == [33, 45, 59, 79, 106, 141, 188]
