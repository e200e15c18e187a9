import numpy as np
import pytest
import torch

from preshape import Model, Settings
from preshape.papers import replay, training

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA card")


def flat(tensors):
    return torch.cat([each.detach().flatten() for each in tensors])


@pytest.mark.parametrize(
    ("settings", "task"),
    [
        (Settings(preset="paper", working_size=48, channels=8, steps=100), lambda model: model.generate()),
        (Settings(carry_detail=False, channels=8, steps=100), lambda model: model.generate()),
        (Settings(preset="paper", channels=8, steps=100), lambda model: model.vary([(34, 52, 66, 84)])),
    ],
)
def test_a_replayed_step_changes_the_weights_as_a_plain_one_does(scene, settings, task, monkeypatch):
    compared, weights, state = [], [], []

    class Checked(replay.Replayed):
        def __call__(self, turn, tensors):
            if turn not in self.graphs:
                return super().__call__(turn, tensors)
            tensors, before, start = [each.clone() for each in tensors], [each.clone() for each in state], flat(weights)
            self.step(turn, tensors)
            wanted = flat(weights)
            with torch.no_grad():
                torch._foreach_copy_(state, before)
            outputs = super().__call__(turn, tensors)
            compared.append(((flat(weights) - wanted).norm() / (wanted - start).norm()).item())
            return outputs

    class Watched(training.Optimiser):
        def __init__(self, *arguments):
            super().__init__(*arguments)
            weights.extend(self.parameters)
            state.extend([*self.parameters, *self.means, *self.squares, *self.counts])

    monkeypatch.setattr(training, "Replayed", Checked)
    monkeypatch.setattr(training, "Optimiser", Watched)
    task(Model(scene, settings, device="cuda", cache=False, subjects="none"))
    assert len(compared) > 10
    assert np.median(compared) < 0.02  # sums on a GPU have no fixed order
