"""Torch's meta device refuses CPU tensors as a GPU does, so a training step on it finds any that were left behind."""

from dataclasses import replace

import pytest
import torch

import preshape
from preshape.common.training import Optimiser
from preshape.frpss.mender import CORE, Examples, Mender
from preshape.frpss.painter import Painter
from preshape.frpss.recipe import recipe_for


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


@pytest.mark.parametrize("settings", [preshape.Settings(preset="paper"), preshape.Settings(carry_detail=False)])
def test_the_painter_stays_on_its_device(settings, gradients):
    recipe = recipe_for(replace(settings, steps=1, channels=4))
    reals = [torch.empty(1, 3, side, side, device="meta") for side in (16, 32, 64)]
    painter = Painter(reals, 2, recipe).to("meta")
    preshapes = torch.empty(1, 2 * recipe.latent, 16, 16, device="meta")
    for stage in painter.stages(lambda seed: (preshapes, reals[-1])):
        stage.run(torch.Generator(), lambda: None)
    assert set(gradients) == {"meta"}


def test_the_mender_stays_on_its_device(scene, gradients):
    mender = Mender(preshape.Picture(scene), recipe_for(preshape.Settings(steps=1, channels=4))).to("meta")
    side = CORE + 2 * mender.margin
    examples = Examples(*(torch.empty(4, bands, side, side, device="meta") for bands in (3, 1, 3, 3)))
    for scale in (0, 1):
        mender.fit(scale, examples, torch.Generator(), lambda: None)
    assert set(gradients) == {"meta"}
