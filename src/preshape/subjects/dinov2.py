"""DINOv2-small with registers (Oquab et al. 2023; Darcet et al. 2023): what each patch of a picture is part of."""

import numpy as np
from PIL import Image

from preshape.subjects.layers import Layer, attention, normalised
from preshape.synthesis.kernel import Array
from preshape.synthesis.pyramid import resized

PATCH, HEADS, BLOCKS = 14, 6, 12


def describe_patches(network: Layer, colours: Array, grid: tuple[int, int]) -> tuple[Array, Array]:
    """For a grid of patches: unit features (rows, columns, 384), and how much the class token attends to each."""
    rows, columns = grid
    pixels = normalised(colours, (rows * PATCH, columns * PATCH)).reshape(rows, PATCH, columns, PATCH, 3)
    patches = (network / "patch_embed.proj").linear(pixels.transpose(0, 2, 4, 1, 3).reshape(rows * columns, -1))
    places = resized(network["pos_embed"].reshape(37, 37, -1), grid, Image.Resampling.BICUBIC)
    x = np.vstack([network["cls_token"][0], network["reg_token"][0], patches + places.reshape(patches.shape)])
    for block in (network / "blocks" / number for number in range(BLOCKS)):
        queries, keys, values = np.split((block / "attn.qkv").linear((block / "norm1").layer_norm(x, 1e-6)), 3, 1)
        attended, looks = attention(queries, keys, values, HEADS)
        x += block["ls1.gamma"] * (block / "attn.proj").linear(attended)
        x += block["ls2.gamma"] * (block / "mlp.fc2").linear(
            _gelu((block / "mlp.fc1").linear((block / "norm2").layer_norm(x, 1e-6)))
        )
    features = (network / "norm").layer_norm(x[-len(patches) :], 1e-6)
    features /= np.linalg.norm(features, axis=1, keepdims=True)
    return features.reshape(*grid, -1), looks[-len(patches) :].reshape(grid)


def _gelu(x: Array) -> Array:
    """In its tanh form, which is within 0.0005 of the exact one and ten times as quick."""
    return 0.5 * x * (1 + np.tanh(x * (0.7978846 + 0.0356774 * x * x)))
