"""Torch's meta device refuses CPU tensors as a GPU does, so a training step on it finds any that were left behind."""

import pytest
import torch

import preshape
from preshape.papers.frpss.painter import Painter
from preshape.papers.frpss.recipe import ON_A_LAYOUT, PAPER
from preshape.papers.training import Optimiser


@pytest.fixture(autouse=True)
def gradients(monkeypatch):
    """The devices of all gradients. A meta loss has no value, so the check that it is finite is left out."""
    devices = []

    def unchecked(self, loss):
        found = torch.autograd.grad(loss, self.parameters, materialize_grads=True)
        devices.extend(gradient.device.type for gradient in found)
        return found

    monkeypatch.setattr(Optimiser, "gradients", unchecked)
    return devices


@pytest.mark.parametrize("recipe", [PAPER, ON_A_LAYOUT])
def test_the_painter_stays_on_its_device(recipe, gradients):
    recipe = recipe.with_settings(preshape.Settings(steps=1, channels=4))
    reals = [torch.empty(1, 3, side, side, device="meta") for side in (16, 32, 64)]
    painter = Painter(reals, 2, recipe).to("meta")
    preshapes = torch.empty(1, 2 * recipe.latent, 16, 16, device="meta")
    for stage in painter.stages(lambda seed: (preshapes, reals[-1])):
        stage.run(torch.Generator(), lambda: None)
    assert set(gradients) == {"meta"}
