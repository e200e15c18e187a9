import subprocess
import sys

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy import ndimage

from preshape import InputError, Model, Picture, load_style
from preshape.io.container import write_container
from preshape.io.metadata import Metadata, Resolution
from preshape.papers.tensors import to_tensor
from preshape.style.generator import Generator
from preshape.style.prompted import PromptStylizer
from preshape.style.style import Style
from preshape.tasks.generate import Generate
from preshape.tasks.stylize import Styled, Stylize


def change(picture, original):
    return np.asarray(picture, float) - np.asarray(original)


def test_strength_scales_the_change(brushed, scene):
    none, half, full = (change(brushed.apply(scene, strength), scene) for strength in (0, 0.5, 1))
    assert not none.any()
    assert np.abs(full).mean() > 5
    assert np.abs(2 * half - full).max() <= 1


def test_a_seed_decides_the_strokes_on_another_picture(brushed, scene):
    first, again, other = (brushed.apply(scene[::-1], seed=seed).pixels for seed in (3, 3, 4))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_depth_alpha_and_profile_survive(brushed, scene):
    scene = scene[:, 1:]  # neither version is the picture that the style was fitted to
    opacity = np.random.default_rng(0).integers(0, 65536, (*scene.shape[:2], 1), np.uint16)
    deep = Picture(
        np.dstack([scene.astype(np.uint16) * 257, opacity]),
        True,
        Metadata(profile=b"icc", resolution=Resolution(300, 300)),
    )
    styled = brushed.apply(deep)
    assert (styled.pixels.dtype, styled.alpha, styled.profile, styled.dpi) == (np.uint16, True, b"icc", (300, 300))
    assert np.array_equal(styled.pixels[..., 3:], opacity)
    assert np.abs(styled.pixels[..., :3] / 257 - brushed.apply(scene).pixels).max() < 0.51
    assert (styled.pixels[..., :3] % 257).any()


@pytest.mark.parametrize("shape", [(40, 30, 1), (16, 16, 3), (60, 2000, 3), (1, 1, 3), (33, 47, 5)])
def test_flat_pictures_of_any_shape_and_bands(brushed, shape):
    flat = np.full(shape, 128, np.uint8)
    styled = brushed.apply(flat).pixels
    assert styled.shape == shape
    assert np.array_equal(styled[..., 3:], flat[..., 3:])
    assert abs(styled.mean() - 128) < 20


def test_a_large_picture_has_the_same_strokes_but_crisper(brushed, scene):
    def resized(pixels, size):
        return np.asarray(Image.fromarray(pixels).resize(size, Image.Resampling.BICUBIC))

    def fine_detail(pixels):
        return np.abs(ndimage.laplace(pixels.mean(2))).mean()

    small = resized(scene, (384, 288))
    thumbnail, large = brushed.apply(small).pixels, brushed.apply(resized(small, (1152, 864))).pixels
    strokes = change(thumbnail, small), change(resized(large, (384, 288)), small)
    assert np.corrcoef(*map(np.ravel, strokes))[0, 1] > 0.8
    assert fine_detail(large) > 1.5 * fine_detail(resized(thumbnail, (1152, 864)))


def test_content_keeps_a_large_pictures_own_detail(spotted):
    grain = np.random.default_rng(0).integers(80, 160, (600, 800, 3), np.uint8)
    added = change(spotted.apply(grain), grain)
    assert added[:, :350].mean() > added[:, 450:].mean() + 20
    assert added[:, 450:].std() < grain.std() / 5


def test_only_the_fitted_picture_gets_the_marks_in_their_places(brushed, scene):
    def marks(picture):
        return ndimage.laplace(change(brushed.apply(picture), picture).mean(2))[:40].ravel()

    other, third = scene.copy(), scene.copy()
    other[-1, -1], third[-1, -1] = 0, 1
    assert np.corrcoef(marks(other), marks(third))[0, 1] > 0.99
    assert abs(np.corrcoef(marks(scene), marks(other))[0, 1]) < 0.3


@given(st.integers(1, 300), st.integers(1, 300), st.integers(0, 9))
def test_the_tiles_repeat_over_any_shape_and_shift_alike_at_every_scale(height, width, seed):
    generator = Generator((8, 8), tiled=True).requires_grad_(False)
    for level, tile in enumerate(generator.tiles):
        tile[0, :2] = torch.from_numpy(np.indices(tile.shape[2:]) << level)
    finest, *coarser = generator.anywhere((height, width), torch.Generator().manual_seed(seed))
    np.testing.assert_array_equal((finest[0, :2] - finest[0, :2, :1, :1]) % 256, np.indices((height, width)) % 256)
    for level, latents in enumerate(coarser, 1):
        assert torch.equal(latents[0, :2], finest[0, :2, :: 1 << level, :: 1 << level])


def test_broad_marks_give_way_to_another_pictures_detail(brushed):
    picture = np.full((288, 384, 3), 128, np.uint8)
    picture[:, 192:] = np.random.default_rng(0).integers(100, 157, (144, 96, 1)).repeat(2, 0).repeat(2, 1)
    first, second = (brushed.apply(picture, seed=seed).pixels.mean(2) for seed in (0, 1))
    marks = ndimage.gaussian_filter(first - second, 2)
    assert marks[:, 210:].std() < 0.6 * marks[:, :174].std()


def test_a_style_that_lightens_its_dark_photo_does_not_burn_out_a_light_one(scene):
    dark, light = scene // 4, 255 - (255 - scene) // 3
    style = Style("lighter", PromptStylizer(Picture(dark).digest(), (96, 128), (0, 0, 96, 128), content=False))
    generator = style.stylizer.generator.requires_grad_(False)
    generator.start(to_tensor(dark / 255), torch.Generator())
    generator.recolouring[:, 3] = 0.5
    assert 110 < style.apply(dark).pixels.mean() < style.apply(light).pixels.mean() < light.mean()


def test_a_tile_stays_seamless_and_its_map_is_untouched(model, brushed, scene):
    task = Generate(tile="xy", kind="texture", carry=[np.arange(96 * 128, dtype=np.float32).reshape(96, 128)])
    (plain,), (styled,) = model.run(task), model.run(Styled(task, brushed))
    assert np.array_equal(plain.maps["picture"], styled.maps["picture"])

    def join(picture, axis):
        strokes = change(picture, plain)
        steps = np.abs(strokes - np.roll(strokes, 1, axis)).mean((1 - axis, 2))
        return steps[0] / steps[[1, 2, -2, -1]].mean()

    assert max(join(styled, 0), join(styled, 1)) < 1.3
    assert max(join(brushed.apply(plain), axis) for axis in (0, 1)) > 1.5  # without the map, the join shows


def test_content_follows_the_pieces(model, spotted):
    task = Generate(variety=1)
    (plain,), (styled,) = model.run(task), model.run(Styled(task, spotted))
    from_the_left, lightened = plain.source_map.index % 128 < 64, change(styled, plain).mean(2) > 12
    assert (from_the_left == lightened).mean() > 0.9
    assert (from_the_left == (np.arange(128) < 64)).mean() < 0.85


def test_seed_0_is_the_picture_and_needs_no_model(brushed, scene):
    fresh = Model(scene, device="cpu")
    assert np.array_equal(fresh.run(Stylize(style=brushed))[0], brushed.apply(scene))
    assert not fresh.learner.weights


def test_a_mask_confines_the_style_and_follows_a_variation(model, brushed, scene, right_half):
    itself, variation = model.run(Stylize(style=brushed, mask=right_half), 2)
    plain = model.generate(seed=1)[0]
    for styled, original, region in (
        (itself, scene, right_half),
        (variation, plain, plain.source_map.fetch(right_half)),
    ):
        assert not change(styled, original)[~region].any()
        assert np.abs(change(styled, original)[region]).mean() > 4


@pytest.mark.parametrize("name", ["brushed", "spotted"])
def test_a_style_file_gives_the_same_picture(request, name, scene, tmp_path):
    style = request.getfixturevalue(name)
    style.save(tmp_path / "style.safetensors")
    loaded = load_style(tmp_path / "style.safetensors")
    assert (loaded.name, loaded.identity()) == (name, style.identity())
    assert np.abs(change(loaded.apply(scene), style.apply(scene))).max() <= 1


def test_a_style_applies_without_clip(brushed, tmp_path):
    brushed.save(tmp_path / "style.safetensors")
    code = (
        "import sys, numpy; from preshape import load_style;"
        "load_style(sys.argv[1]).apply(numpy.zeros((32, 32, 3), 'uint8'));"
        "sys.exit(bool({'open_clip', 'torchvision'} & set(sys.modules)))"
    )
    subprocess.run([sys.executable, "-c", code, tmp_path / "style.safetensors"], check=True)


@pytest.mark.parametrize(
    "wrong",
    [
        *({"shape": shape} for shape in ([10**9, 10**9], "wide", [3], [-8, 8])),
        *({"frame": frame} for frame in ([0, 0, 0, 0], [0, 0, 96, 10**9], None)),
        {"kind": "oil"},
        {"kind": "painting"},
        {"more": 1},
    ],
)
def test_a_style_file_with_a_wrong_header_is_refused(brushed, tmp_path, wrong):
    header = {"name": "x", "kind": "prompt"} | brushed.stylizer.options
    write_container(tmp_path / "right", "style", header, brushed.arrays())
    write_container(tmp_path / "wrong", "style", header | wrong, brushed.arrays())
    assert load_style(tmp_path / "right").identity() == brushed.identity()
    with pytest.raises(InputError, match="style file is damaged"):
        load_style(tmp_path / "wrong")


def test_weights_that_are_not_finite_are_refused(brushed, tmp_path):
    arrays = {name: values * np.nan for name, values in brushed.arrays().items()}
    write_container(tmp_path / "style", "style", {"kind": "prompt"} | brushed.stylizer.options, arrays)
    with pytest.raises(InputError, match="not finite"):
        load_style(tmp_path / "style")
