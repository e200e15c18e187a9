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


@pytest.mark.parametrize("top", [6, 36, 70])
def test_a_paste_arrives_at_any_height(model, scene, top):
    edited = scene.copy()
    edited[top : top + 24, 88:112] = scene[56:80, 38:62]
    for sample in model.edit(edited, 3):
        assert red(sample.pixels[:, 72:]).sum() == pytest.approx(red(scene).sum(), rel=0.25)
        assert ndimage.center_of_mass(red(sample.pixels[:, 72:])) == pytest.approx((top + 12, 28), abs=3)


@pytest.mark.parametrize("shift", [40, 43])
def test_a_thin_thing_pasted_onto_like_ground_is_neither_moved_nor_bent(shift):
    model = preshape.Model(preshape.example_path("rocket"), "draft")
    edited = model.picture.pixels.copy()
    edited[72:256, 178 + shift : 222 + shift] = model.picture.pixels[72:256, 178:222]
    changes = model.edit(edited)[0].pixels.astype(int) - edited
    assert abs(changes[80:235, 192 + shift : 208 + shift]).max() <= 8
    assert changes[90, 178 + shift : 222 + shift].any()  # the box of sky is blended in


def test_a_paste_that_the_source_cannot_rebuild_is_not_lost(model, scene):
    edited = scene.copy()
    edited[4:52, 70:118] = scene[56:80, 38:62].repeat(2, 0).repeat(2, 1)
    assert red(model.edit(edited)[0].pixels[:56]).sum() > 3 * red(scene).sum()


@pytest.mark.parametrize("paint", [(0, 0, 0, 0), (255, 255, 255, 255), (60, 130, 50, 255)])
@pytest.mark.parametrize("pasted", [False, True])
def test_what_is_erased_or_painted_flat_becomes_background(model, scene, paint, pasted):
    edited = np.dstack([scene, np.full((96, 128), 255, np.uint8)])
    if pasted:
        edited[66:90, 88:112] = edited[56:80, 38:62]
    edited[56:80, 38:62] = paint
    (sample,) = model.edit(edited)
    place = sample.pixels[58:78, 40:60].astype(float)
    assert np.abs(place.mean((0, 1)) - (60, 130, 50)).max() < 10
    assert place[..., 1].std() == pytest.approx(scene[80:, :, 1].std(), rel=0.4)
    assert red(sample.pixels).any() == pasted


@pytest.mark.parametrize("row", [20, 82])
def test_a_blob_in_a_things_colour_becomes_the_thing_with_its_markings(scene, row):
    y, x = np.indices((96, 128))
    striped = np.where((red(scene) & (abs(x - 50) < 2))[..., None], np.uint8(255), scene)
    sketch = np.zeros((96, 128, 4), np.uint8)
    sketch[np.hypot(y - row, x - 100) < 8] = 230, 20, 20, 255
    for sample in preshape.Model(striped, "draft").paint(sketch, 6):
        there = sample.pixels[row - 10 : row + 11, 90:111]
        assert red(there).sum() == pytest.approx(red(striped).sum(), rel=0.3)
        assert (there.min(2) > 220).sum() > 25
