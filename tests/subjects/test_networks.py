"""The networks, run in NumPy, against their makers' code and on real photos."""

import numpy as np
import pytest
import safetensors.torch
import timm
import torch
from PIL import Image, ImageDraw, ImageFont

import preshape
from preshape.subjects.detr import _backbone, detect
from preshape.subjects.dinov2 import describe_patches
from preshape.subjects.layers import normalised
from preshape.subjects.weights import load_networks, weight_files

ROCKET = np.array(Image.open(preshape.example_path("rocket"))) / np.float32(255)


@pytest.fixture(scope="module")
def networks():
    return load_networks(weight_files())


def batch(shape):
    return torch.from_numpy(normalised(ROCKET, shape)).permute(2, 0, 1)[None]


def test_dinov2_agrees_with_timm(networks):
    reference = timm.create_model("vit_small_patch14_reg4_dinov2").eval()
    reference.load_state_dict(safetensors.torch.load_file(weight_files()[1]))
    with torch.no_grad():
        expected = torch.nn.functional.normalize(reference.forward_features(batch((518, 518)))[0, 5:], dim=1).numpy()
    features, _ = describe_patches(networks[1], ROCKET, (37, 37))
    assert (features.reshape(expected.shape) * expected).sum(1).min() > 0.999


def test_detrs_backbone_agrees_with_timm(networks):
    prefix, stored = "model.backbone.conv_encoder.model.", safetensors.torch.load_file(weight_files()[0])
    reference = timm.create_model("resnet50", num_classes=0).eval()
    reference.load_state_dict({key.removeprefix(prefix): stored[key] for key in stored if key.startswith(prefix)})
    with torch.no_grad():
        expected = reference.forward_features(batch((96, 160)))[0].permute(1, 2, 0).numpy()
    found = _backbone(networks[0] / prefix[:-1], normalised(ROCKET, (96, 160)))
    np.testing.assert_allclose(found, expected, atol=1e-3)


@pytest.fixture(scope="module")
def photo():
    """With a stop sign drawn on it."""
    photo = Image.fromarray((ROCKET * 255).astype(np.uint8)).resize((480, 320))
    draw = ImageDraw.Draw(photo)
    draw.rectangle((357, 150, 363, 320), "grey")
    draw.regular_polygon((360, 110, 70), 8, fill=(200, 20, 30), outline="white", width=3)
    draw.text((360, 110), "STOP", "white", ImageFont.load_default(42), "mm", stroke_width=1)
    return photo


def test_detr_boxes_a_stop_sign(networks, photo):
    boxes, chances = detect(networks[0], np.array(photo) / np.float32(255), (320, 480))
    best = chances[:, 13].argmax()  # COCO's number for a stop sign
    assert chances[best, 13] > 0.95
    np.testing.assert_allclose(boxes[best] * (320, 480, 320, 480), (45, 295, 175, 425), atol=6)


def test_a_texture_has_no_subject():
    assert not preshape.Model(preshape.example_path("gravel")).subjects.any()


def test_a_subject_is_outlined_and_the_sky_is_not(photo):
    found, (y, x) = preshape.Model(photo).subjects, np.mgrid[:320, :480]
    assert found[np.hypot(y - 110, x - 360) < 60].all()  # the red face, inside its white rim
    assert not found[:100, 70:220].any()
