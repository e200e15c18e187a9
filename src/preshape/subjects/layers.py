"""The layers that the two networks are made of. Channels come last, and parameters have torch's names and shapes."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from preshape.synthesis.kernel import Array
from preshape.synthesis.pyramid import resized

MEAN, DEVIATION = np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], np.float32)  # ImageNet's


@dataclass(frozen=True)
class Layer:
    """The parameters under one name. `layer / "name"` is a part of it."""

    tensors: Mapping[str, Array]
    prefix: str = ""

    def __truediv__(self, name: object) -> Layer:
        return Layer(self.tensors, f"{self.prefix}{name}.")

    def __getitem__(self, name: str) -> Array:
        return self.tensors[self.prefix + name]

    def linear(self, x: Array) -> Array:
        result = x @ self["weight"].reshape(len(self["bias"]), -1).T
        result += self["bias"]
        return result

    def layer_norm(self, x: Array, epsilon: float) -> Array:
        x = x - x.mean(-1, keepdims=True)
        return x / np.sqrt((x * x).mean(-1, keepdims=True) + epsilon) * self["weight"] + self["bias"]

    def convolution(self, norm: Layer, x: Array, stride: int = 1) -> Array:
        """Padded with zeros, and followed by a frozen batch norm."""
        weight = self["weight"]
        side, scale = weight.shape[-1], norm["weight"] / np.sqrt(norm["running_var"] + 1e-5)
        if side > 1:
            patches = sliding_window_view(np.pad(x, ((side // 2,) * 2,) * 2 + ((0, 0),)), (side, side), (0, 1))
            x, weight = np.moveaxis(patches, 2, -1), np.moveaxis(weight, 1, -1)
        x = x[::stride, ::stride]
        result = x.reshape(x.shape[0] * x.shape[1], -1) @ weight.reshape(len(weight), -1).T
        result *= scale
        result += norm["bias"] - norm["running_mean"] * scale
        return result.reshape(*x.shape[:2], -1)


def normalised(colours: Array, shape: tuple[int, int]) -> Array:
    """RGB at that shape, from grey or RGB in 0..1."""
    return (resized(colours, shape) - MEAN) / DEVIATION


def relu(x: Array) -> Array:
    return np.maximum(x, 0, out=x)


def softmax(x: Array) -> Array:
    x = np.exp(x - x.max(-1, keepdims=True))
    x /= x.sum(-1, keepdims=True)
    return x


def attention(queries: Array, keys: Array, values: Array, heads: int) -> tuple[Array, Array]:
    """The result, and where the first query looked. A head at a time, which stays in the processor's cache."""
    results, looks = [], []
    for query, key, value in zip(*(np.split(each, heads, 1) for each in (queries, keys, values)), strict=True):
        scores = (query * np.float32(query.shape[1] ** -0.5)) @ key.T
        scores -= scores.max(1, keepdims=True)
        totals = np.exp(scores, out=scores).sum(1, keepdims=True)
        results.append(scores @ value / totals)
        looks.append(scores[0] / totals[0])
    return np.hstack(results), np.mean(looks, 0)
