import pytest
import torch
import torch.nn.functional as F

from preshape import Settings
from preshape.papers.mogan.generators import Generator
from preshape.papers.mogan.injector import StyleInjector, modulate
from preshape.papers.mogan.layers import (
    ChannelAttention,
    DeformableConvolution,
    GatedConvolution,
    deformable_convolution,
)
from preshape.papers.mogan.recipe import recipe_for
from preshape.papers.networks import initialise


def normal(*shape, seed=0):
    return torch.randn(shape, generator=torch.Generator().manual_seed(seed))


def drawn(network):
    initialise(network, torch.Generator().manual_seed(0))
    return network


def test_deformable_convolution_matches_torchvision():
    from torchvision.ops import deform_conv2d

    features, weight, bias = normal(2, 3, 9, 12), normal(4, 3, 3, 3), normal(4)
    offsets = normal(2, 18, 9, 12).clamp(-2, 2)
    # Torchvision reads zeros outside, so it is given the repeated edge as padding.
    expected = deform_conv2d(F.pad(features, (4,) * 4, "replicate"), F.pad(offsets, (3,) * 4), weight, bias)
    actual = deformable_convolution(features, offsets, weight, bias)
    torch.testing.assert_close(actual, expected[..., 3:-3, 3:-3], atol=1e-4, rtol=0)


@torch.no_grad()
def test_a_gate_scales_the_values_by_its_sigmoid():
    layer = GatedConvolution(1, 1)
    layer.values_and_gates.weight.zero_()
    layer.values_and_gates.bias.copy_(torch.tensor([8.0, torch.tensor(3.0).log()]))
    torch.testing.assert_close(layer(normal(1, 1, 4, 4)), torch.full((1, 1, 4, 4), 6.0))


@torch.no_grad()
def test_attention_gives_each_channel_one_factor():
    features = normal(1, 8, 5, 5) - 5
    factors = (drawn(ChannelAttention(8))(features) / features).flatten(2)
    assert factors.std(2).max() < 1e-6 < factors.mean(2).std()
    assert 0 < factors.min() < factors.max() < 1


def test_the_style_is_an_affine_transform():
    assert modulate(torch.tensor(2.0), torch.tensor(3.0), torch.tensor(10.0)) == 2 * (1 + 3) + 10


@torch.no_grad()
def test_weight_and_bias_come_by_separate_paths():
    injector, picture = drawn(StyleInjector(3, 8)), normal(1, 3, 8, 8)
    weight, bias = injector(picture)
    injector.weight_path.head.weight.mul_(2)
    assert torch.equal(injector(picture)[1], bias)
    assert not torch.equal(injector(picture)[0], weight)


@pytest.mark.parametrize(
    ("background", "part", "layer", "count"),
    [
        (False, "deformable", DeformableConvolution, 3),
        (False, "attention", ChannelAttention, 3),
        (False, "injector", StyleInjector, 1),
        (True, "gated", GatedConvolution, 8),
        (True, "attention", ChannelAttention, 3),
    ],
)
def test_each_part_of_table_two_can_be_switched_off(background, part, layer, count):
    for without, expected in (((), count), ((part,), 0)):
        generator = Generator(3, recipe_for(Settings(without=without), background))
        assert sum(isinstance(each, layer) for each in generator.modules()) == expected


@torch.no_grad()
def test_the_style_reaches_the_output():
    generator = drawn(Generator(3, recipe_for(Settings(), False))).eval()
    picture, one, other = (normal(1, 3, 12, 12, seed=seed) for seed in range(3))
    assert not torch.allclose(generator(picture, one), generator(picture, other), atol=1e-3)
