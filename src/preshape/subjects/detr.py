"""DETR on ResNet-50 (Carion et al. 2020): boxes round people, animals, vehicles and the other things of COCO."""

import numpy as np

from preshape.subjects.layers import Layer, attention, normalised, relu, softmax
from preshape.synthesis.kernel import Array

STAGES, LAYERS, HEADS = (3, 4, 6, 3), 6, 8


def detect(network: Layer, colours: Array, shape: tuple[int, int]) -> tuple[Array, Array]:
    """At that size: 100 boxes (top, left, bottom, right) in 0..1, and each one's chance of being each class."""
    model = network / "model"
    grid = _backbone(model / "backbone.conv_encoder.model", normalised(colours, shape))
    memory, places = (model / "input_projection").linear(grid.reshape(-1, grid.shape[2])), _places(*grid.shape[:2])
    for layer in (model / "encoder.layers" / number for number in range(LAYERS)):
        memory = _feed_forward(layer, _attend(layer, "self_attn", memory, places, memory, places))
    queries = model["query_position_embeddings.weight"]
    x = np.zeros_like(queries)
    for layer in (model / "decoder.layers" / number for number in range(LAYERS)):
        x = _attend(layer, "self_attn", x, queries, x, queries)
        x = _feed_forward(layer, _attend(layer, "encoder_attn", x, queries, memory, places))
    x, head = (model / "decoder.layernorm").layer_norm(x, 1e-5), network / "bbox_predictor.layers"
    boxes = 1 / (1 + np.exp(-(head / 2).linear(relu((head / 1).linear(relu((head / 0).linear(x)))))))
    centres, sides = boxes[:, [1, 0]], boxes[:, [3, 2]]
    chances = softmax((network / "class_labels_classifier").linear(x))[:, :-1]  # the last class is "nothing"
    return np.hstack([centres - sides / 2, centres + sides / 2]).clip(0, 1), chances


def _backbone(resnet: Layer, x: Array) -> Array:
    x = np.pad(relu((resnet / "conv1").convolution(resnet / "bn1", x, 2)), ((1, 1), (1, 1), (0, 0)))
    x = np.maximum(np.maximum(x[:-2:2], x[1:-1:2]), x[2::2])
    x = np.maximum(np.maximum(x[:, :-2:2], x[:, 1:-1:2]), x[:, 2::2])
    for stage, count in enumerate(STAGES, 1):
        for number in range(count):
            block, stride = resnet / f"layer{stage}" / number, 2 if stage > 1 and not number else 1
            y = relu((block / "conv1").convolution(block / "bn1", x))
            y = (block / "conv3").convolution(
                block / "bn3", relu((block / "conv2").convolution(block / "bn2", y, stride))
            )
            y += x if number else (block / "downsample.0").convolution(block / "downsample.1", x, stride)
            x = relu(y)
    return x


def _places(rows: int, columns: int) -> Array:
    """The sines and cosines of each cell's row, and then of its column."""
    turns = (np.indices((rows, columns)).transpose(1, 2, 0) + 1) / (rows, columns) * 2 * np.pi
    angles = turns[..., None] / 10000 ** (np.arange(64) / 64)
    return np.stack([np.sin(angles), np.cos(angles)], -1).reshape(rows * columns, -1).astype(np.float32)


def _attend(layer: Layer, name: str, x: Array, own_places: Array, others: Array, their_places: Array) -> Array:
    part = layer / name
    queries, keys = (part / "q_proj").linear(x + own_places), (part / "k_proj").linear(others + their_places)
    attended, _ = attention(queries, keys, (part / "v_proj").linear(others), HEADS)
    return (layer / f"{name}_layer_norm").layer_norm(x + (part / "out_proj").linear(attended), 1e-5)


def _feed_forward(layer: Layer, x: Array) -> Array:
    return (layer / "final_layer_norm").layer_norm(x + (layer / "fc2").linear(relu((layer / "fc1").linear(x))), 1e-5)
