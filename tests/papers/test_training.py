import pytest
import torch

import preshape
from preshape.papers.tensors import scale_shapes
from preshape.papers.training import AdversarialWeights, Batch, Schedule, critic_loss, minimise, train_adversarially


def test_the_critics_loss_for_a_linear_critic():
    def critic(pictures):
        return 3 * pictures[:, :1] + 4 * pictures[:, 1:]  # its gradient's norm is 5 everywhere

    real, fake = torch.ones(2, 2, 3, 3), torch.zeros(2, 2, 3, 3)
    assert critic_loss(critic, real, fake, torch.tensor(0.3), 0.1).item() == pytest.approx(0 - 7 + 0.1 * 16)


def test_the_penalty_is_taken_at_the_interpolate():
    real, fake = torch.full((1, 1, 2, 2), 8.0), torch.zeros(1, 1, 2, 2)
    loss = critic_loss(lambda x: x**2 / 2, real, fake, torch.tensor(0.75), 1)
    assert loss.item() == pytest.approx(0 - 32 + (6 - 1) ** 2)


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


def test_the_critic_alone_draws_a_generator_to_the_real_value():
    value, critic = torch.zeros(1, 1, 1, 1, requires_grad=True), torch.nn.Conv2d(1, 1, 1)
    torch.nn.init.zeros_(critic.weight)

    def draw():
        return Batch(torch.ones(1, 1, 1, 1), value + 0, torch.tensor(0.0))

    train_adversarially(
        [value], critic, draw, Schedule(60, 0.02), AdversarialWeights(1, 0.1), torch.Generator(), lambda: None
    )
    assert 0.5 < value.item() < 1.2


def test_a_loss_that_is_not_finite_stops_learning():
    value = torch.ones(1, requires_grad=True)
    with pytest.raises(preshape.TrainingError, match="not finite"):
        minimise([value], lambda: (value / 0).sum(), Schedule(5, 0.1), lambda: None)


def test_the_papers_scales():
    assert [height for height, _ in scale_shapes((188, 250), 0.75, 32)] == [33, 45, 59, 79, 106, 141, 188]
