import numpy as np
import pytest
import torch

from preshape import Picture
from preshape.papers.clip_sspe.clip import Clip, _downloaded
from preshape.papers.networks import initialise
from preshape.papers.tensors import to_tensor
from preshape.style.generator import exposure_of
from preshape.style.prompted import PromptStylizer
from preshape.style.style import Style


@pytest.fixture(scope="session")
def clip():
    """In float32, whatever the processor has."""
    return Clip(_downloaded(), "cpu", torch.float32)


def _style(name, scene, content):
    stylizer = PromptStylizer(Picture(scene).digest(), (96, 128), (0, 0, 96, 128), content)
    return Style(name, stylizer.eval().requires_grad_(False))


@pytest.fixture(scope="session")
def brushed(scene):
    """An untrained style of faint random marks."""
    style, rng = _style("brushed", scene, content=False), torch.Generator().manual_seed(0)
    initialise(generator := style.stylizer.generator, rng)
    for latents in (*generator.planes, *generator.tiles):
        latents.normal_(0, 0.2, generator=rng)
    generator.exposure = exposure_of(to_tensor(scene / 255))
    for block in generator.blocks:
        block.out.weight *= 0.25
    return style


@pytest.fixture(scope="session")
def spotted(scene):
    """Content that lightens the left half of the scene: one latent is passed straight through the finest block."""
    style = _style("spotted", scene, content=True)
    block = (generator := style.stylizer.generator).blocks[0]
    generator.planes[0][0, 0, :, :64] = 1
    block.first.weight[0, 3, 1, 1] = block.second.weight[0, 0, 1, 1] = block.out.weight[0, 0] = 1
    return style


@pytest.fixture(scope="session")
def right_half(scene):
    mask = np.zeros(scene.shape[:2], bool)
    mask[:, 64:] = True
    return mask
