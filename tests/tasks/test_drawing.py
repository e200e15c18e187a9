import io

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

import preshape


def red(pixels):
    return (pixels[..., 0] > 170) & (pixels[..., 1] < 80)


def test_paint_follows_a_sketch_of_another_size_with_the_photos_texture(model, scene):
    hill = np.indices((48, 64))[0] > np.where(np.arange(64) < 32, 14, 34)
    sketch = np.where(hill[..., None], (0, 200, 0), (0, 120, 255)).astype(np.uint8)
    (sample,) = model.paint(sketch)
    grass = sample.pixels[..., 2] < 130
    assert (grass == hill.repeat(2, 0).repeat(2, 1)).mean() > 0.92
    assert np.abs(np.median(sample.pixels[grass], 0) - (60, 130, 50)).max() < 20
    assert sample.pixels[80:, :, 1].std() > 0.6 * scene[80:, :, 1].std()


@pytest.mark.parametrize("saved", ["as it is", "as JPEG", "at twice the size"])
def test_an_edit_is_found_and_the_rest_is_unchanged(model, scene, saved):
    pasted = scene.copy()
    pasted[66:90, 88:112] = scene[56:80, 38:62]
    edited = Image.fromarray(pasted)
    if saved == "as JPEG":
        edited.save(file := io.BytesIO(), "JPEG", quality=75)
        edited = Image.open(file)
    elif saved == "at twice the size":
        edited = edited.resize((256, 192), Image.Resampling.LANCZOS)
    (sample,) = model.edit(edited)
    assert np.array_equal(sample.pixels[:, :72], scene[:, :72])
    assert np.array_equal(sample.pixels[:50], scene[:50])
    assert ndimage.center_of_mass(red(sample.pixels[:, 72:])) == pytest.approx((78, 28), abs=3)


def test_a_foreign_object_stays_itself_and_moves_toward_the_pictures_tones(model, scene):
    checks = (np.indices((30, 30)) // 5).sum(0) % 2
    edited = scene.copy()
    edited[55:85, 85:115] = np.where(checks[..., None], (250, 120, 250), (110, 0, 110))
    (sample,) = model.edit(edited)
    inside = sample.pixels[58:82, 88:112].astype(float)
    assert np.corrcoef(inside.mean(2).ravel(), checks[3:-3, 3:-3].ravel())[0, 1] > 0.9
    usual = scene.mean((0, 1))
    assert np.linalg.norm(inside.mean((0, 1)) - usual) < 0.85 * np.linalg.norm((180, 60, 180) - usual)
    assert np.array_equal(sample.pixels[:, :80], scene[:, :80])


def test_an_edit_of_another_shape_or_with_no_change_is_refused(model, scene):
    with pytest.raises(preshape.InputError, match=r"96x96.*128x96"):
        model.edit(scene[:, :96])
    with pytest.raises(preshape.InputError, match="no change"):
        model.edit(scene)
