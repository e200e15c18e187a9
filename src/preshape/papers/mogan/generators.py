"""The generators of the two branches (Fig. 3). Each returns a residual."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from preshape.papers.mogan.injector import StyleInjector, modulate
from preshape.papers.mogan.layers import ChannelAttention, DeformableConvolution, GatedConvolution, convolution
from preshape.papers.mogan.recipe import MoganRecipe
from preshape.papers.networks import initialise, instance_norm, silence

BLOCKS = 3
Layer = Callable[[int, int], nn.Module]


def region_block(recipe: MoganRecipe) -> nn.Sequential:
    """Fig. 3c. Its batches are of one picture, so its BatchNorm is the background's InstanceNorm."""
    width = recipe.channels
    last: Layer = convolution if "deformable" in recipe.without else DeformableConvolution
    return nn.Sequential(
        instance_norm(width), nn.LeakyReLU(0.2, inplace=True), convolution(width, width),
        instance_norm(width), nn.LeakyReLU(0.2, inplace=True), last(width, width),
        _attention(recipe),
    )  # fmt: skip


def background_block(recipe: MoganRecipe) -> nn.Sequential:
    """Fig. 3d."""
    width, layer = recipe.channels, _background_layer(recipe)
    return nn.Sequential(
        instance_norm(width), nn.ELU(), layer(width, width),
        instance_norm(width), nn.ELU(), layer(width, width),
        _attention(recipe),
    )  # fmt: skip


def _attention(recipe: MoganRecipe) -> nn.Module:
    return nn.Identity() if "attention" in recipe.without else ChannelAttention(recipe.channels)


def _background_layer(recipe: MoganRecipe) -> Layer:
    return convolution if "gated" in recipe.without else GatedConvolution


class Generator(nn.Module):
    """One scale's. As in Eq. 1 it has one injector, whose transform is applied before every block."""

    def __init__(self, colours: int, recipe: MoganRecipe) -> None:
        super().__init__()
        layer = _background_layer(recipe) if recipe.background else convolution
        block = background_block if recipe.background else region_block
        self.head, self.tail = layer(colours, recipe.channels), layer(recipe.channels, colours)
        self.blocks = nn.ModuleList(block(recipe) for _ in range(BLOCKS))
        self.injector = StyleInjector(colours, recipe.channels) if recipe.injects else None

    def forward(self, picture: Tensor, augmented: Tensor) -> Tensor:
        style = self.injector(augmented.contiguous(memory_format=torch.channels_last)) if self.injector else None
        features = self.head(picture.contiguous(memory_format=torch.channels_last))
        for block in self.blocks:
            if style:
                features = modulate(features, *style)
            features = features + block(features)
        return self.tail(features)

    @torch.no_grad()
    def reset(self, rng: torch.Generator) -> None:
        """Start with no residual, no style and undeformed taps."""
        initialise(self, rng)
        silent: list[nn.Module] = [each.offsets for each in self.modules() if isinstance(each, DeformableConvolution)]
        if self.injector:
            silent += [self.injector.weight_path.tail, self.injector.bias_path.tail]
        silence(nn.ModuleList([self.tail, *silent]))
