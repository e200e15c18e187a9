import numpy as np
import pytest
import torch

from preshape.papers.clip_sspe.clip import Clip, _downloaded
from preshape.style.adapter import Adapter
from preshape.style.manners import MANNERS
from preshape.style.style import Style


@pytest.fixture(scope="session")
def clip():
    """In float32, whatever the processor has."""
    return Clip(_downloaded(), "cpu", torch.float32)


def _style(name, canvas=None):
    adapter = Adapter(canvas)
    adapter.start(torch.Generator().manual_seed(0))
    return Style(name, adapter.eval().requires_grad_(False))


@pytest.fixture(scope="session")
def brushed():
    """An untrained style with plain strokes."""
    style = _style("brushed")
    style.adapter.front.take_up(MANNERS[1])
    return style


@pytest.fixture(scope="session")
def spotted(scene):
    """Content that lightens the left half of the scene, and does nothing else."""
    style = _style("spotted", scene.shape[:2])
    for parameter in style.adapter.parameters():
        parameter.zero_()
    wash = style.adapter.front.washes[0]
    wash[0, 0, :, : wash.shape[3] // 2] = 0.05
    return style


@pytest.fixture(scope="session")
def right_half(scene):
    mask = np.zeros(scene.shape[:2], bool)
    mask[:, 64:] = True
    return mask
