"""Torch's meta device refuses CPU tensors as a GPU does, so a training step on it finds any that were left behind."""

import pytest
import torch

import preshape
from preshape.papers.frpss.painter import Painter
from preshape.papers.frpss.recipe import ON_A_LAYOUT, PAPER
from preshape.papers.frpss.stages import Trainer


@pytest.fixture(autouse=True)
def gradients(monkeypatch):
    """The devices of all gradients. Meta weights have no value, so the check that they are finite is left out."""
    devices = []

    def recorded(loss, parameters):
        found = torch.autograd.grad(loss, parameters, materialize_grads=True)
        devices.extend(gradient.device.type for gradient in found)
        return found

    monkeypatch.setattr("preshape.papers.training.gradients", recorded)
    monkeypatch.setattr("preshape.papers.training.Optimiser.check", lambda _: None)
    return devices


@pytest.mark.parametrize("recipe", [PAPER, ON_A_LAYOUT])
def test_the_painter_stays_on_its_device(recipe, gradients):
    recipe = recipe.with_settings(preshape.Settings(steps=2, channels=4))
    reals = [torch.empty(1, 3, side, side, device="meta") for side in (16, 32, 64)]
    painter = Painter(reals, 2, recipe).to("meta")
    preshapes = torch.empty(1, 2 * recipe.latent, 16, 16, device="meta")
    for stage in Trainer(painter, lambda seed: (preshapes, None if recipe.alpha else reals[-1])).stages():
        stage.run(torch.Generator(), lambda: None)
    assert set(gradients) == {"meta"}
