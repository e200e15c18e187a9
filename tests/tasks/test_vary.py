from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy import ndimage

from preshape import Model, Settings
from preshape.apps.cli import run
from preshape.errors import InputError
from preshape.io.metadata import Metadata
from preshape.io.picture import Picture
from preshape.papers.mogan.branch import Branch
from preshape.papers.mogan.fusion import feather, fuse
from preshape.papers.mogan.recipe import recipe_for
from preshape.papers.tensors import to_tensor
from preshape.synthesis.regions import Region
from preshape.tasks.vary import Vary

BALL, CORNER = (32, 50, 68, 86), (96, 0, 128, 56)
PAPER = Settings(preset="paper", steps=3, channels=4, working_size=32)


def mask_of(*boxes):
    mask = np.zeros((96, 128), bool)
    for left, top, right, bottom in boxes:
        mask[top:bottom, left:right] = True
    return mask


def red(picture):
    return (picture.pixels[..., 0] > 150) & (picture.pixels[..., 1] < 90)


def moved(sample, scene):
    return (sample.pixels != scene).any(2)


@pytest.fixture(scope="module")
def draft(scene):
    return Model(scene, "draft", device="cpu")


@pytest.mark.parametrize("noise", [1, 3], ids=["few colours", "a photo"])
def test_the_object_changes_stays_one_and_leaves_the_rest_alone(scene, noise):
    scene = scene + np.random.default_rng(0).integers(noise, size=scene.shape, dtype=np.uint8)
    draft = Model(scene, "draft")
    ball, overlaps = red(draft.picture), []
    for sample in draft.vary([BALL], 6):
        assert not moved(sample, scene)[~mask_of(BALL)].any()
        assert ndimage.label(red(sample))[1] == 1
        assert 0.6 < red(sample).sum() / ball.sum() < 1.5
        overlaps.append((red(sample) & ball).sum() / (red(sample) | ball).sum())
        rim = mask_of(BALL) & ~ndimage.binary_erosion(mask_of(BALL))
        assert abs(sample.pixels[rim].astype(int) - scene[rim]).max() <= 1
    assert np.mean(overlaps) < 0.8


def test_strength_runs_from_the_source(draft, scene):
    none, half, full = (abs(draft.vary([BALL], strength=c)[0].pixels - scene.astype(int)).sum() for c in (0, 0.4, 1))
    assert 0 == none < half < full


def test_boxes_vary_independently_and_may_touch_the_edge_or_overlap(draft, scene):
    both, alone = draft.vary([CORNER, BALL])[0], draft.vary([BALL])[0]
    np.testing.assert_array_equal(both.pixels[mask_of(BALL)], alone.pixels[mask_of(BALL)])
    assert moved(both, scene)[mask_of(CORNER)].mean() > 0.1  # most of it is smooth sky
    for sample in draft.vary([BALL, (44, 40, 90, 96)], 3):
        assert ndimage.label(red(sample))[1] == 1


def test_a_mask_stands_for_boxes_and_only_it_changes(draft, scene):
    np.testing.assert_array_equal(draft.vary(mask=mask_of(BALL, CORNER))[0], draft.vary([BALL, CORNER])[0])
    disc = np.hypot(*(np.indices((96, 128)) - np.reshape((68, 50), (2, 1, 1)))) < 20
    with pytest.warns(UserWarning, match="left out 1"):
        changes = moved(draft.vary(mask=disc | mask_of((0, 0, 3, 3)))[0], scene)
    assert changes[disc].mean() > 0.5
    assert not changes[~disc].any()


def test_the_background_varies_on_request(draft, scene):
    varied, kept = draft.vary([BALL], background="vary")[0], draft.vary([BALL])[0]
    assert moved(varied, scene)[~mask_of(BALL)].mean() > 0.5
    np.testing.assert_array_equal(varied.pixels[mask_of(BALL)], kept.pixels[mask_of(BALL)])


def test_the_background_branch_never_sees_the_object(scene):
    recipe, known = recipe_for(PAPER, True), torch.from_numpy(~mask_of(BALL))[None, None].float()
    sources = [to_tensor(each / 255) for each in (scene, scene * ~mask_of(BALL)[..., None])]
    branch = Branch(sources[0], known, recipe.shapes((96, 128)), recipe)
    for scale in range(len(branch.shapes)):
        torch.testing.assert_close(*(branch.seen(each, scale) for each in sources), atol=0.02, rtol=0)


def test_depth_alpha_and_profile_survive(scene):
    pixels = np.dstack([scene[..., 0] * np.uint16(16), red(Picture(scene)) * np.uint16(65535)])
    sample = Model(Picture(pixels, True, Metadata(profile=b"icc")), "draft", device="cpu").vary([BALL])[0]
    assert (sample.pixels.dtype, sample.alpha, sample.profile) == (np.uint16, True, b"icc")
    assert sample.pixels[..., 0].max() <= 4095
    opaque = sample.pixels[..., 1] > 50_000
    assert (opaque != (pixels[..., 1] > 0)).any()
    assert abs(sample.pixels[..., 0][opaque] / 16 - 220).max() < 15  # the opacity moved with the ball


def test_a_flat_strip_is_valid():
    flat = np.full((24, 600, 3), 90, np.uint8)
    assert abs(Model(flat, "draft", device="cpu").vary([(0, 4, 600, 20)])[0].pixels.astype(int) - 90).max() <= 3


def test_resuming_and_a_model_file_give_the_same_sample(scene, tmp_path):
    def stop_at_the_second_scale(stage, share):
        if "scale 2" in stage:
            raise KeyboardInterrupt

    settings, stages = replace(PAPER, steps=2), set()
    with pytest.raises(KeyboardInterrupt):
        Model(scene, settings, device="cpu", progress=stop_at_the_second_scale).vary([BALL])
    resumed = Model(scene, settings, device="cpu", progress=lambda stage, share: stages.add(stage))
    expected = Model(scene, settings, device="cpu", cache=False).vary([BALL], 2)[1]
    np.testing.assert_array_equal(resumed.vary([BALL], seed=1)[0], expected)
    assert stages == {"Learning region 32,50,68,86, scale 2 of 2"}
    resumed.save(tmp_path / "model")
    loaded = Model(tmp_path / "model", device="cpu", cache=False, progress=lambda *_: pytest.fail("it learned again"))
    np.testing.assert_array_equal(loaded.vary([BALL], seed=1)[0], expected)


def test_fusion_fades_out_at_the_frame_but_not_at_the_pictures_edge():
    cover = feather(Region.of_box((0, 10, 20, 30), (40, 40)), (20, 20), 0.2)
    fused = fuse(Picture(np.full((20, 20), 100, np.uint8)), (0, 255), torch.ones(1, 1, 20, 20), cover)
    assert fused.pixels[10, :, 0].tolist() == [255] * 16 + [231, 178, 124, 100]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "needs a box or a mask.*128x96"),
        ({"boxes": [(100, 0, 129, 40)]}, "outside.*128x96"),
        ({"boxes": [(-1, 0, 40, 40)]}, "outside.*128x96"),
        ({"boxes": [(60, 0, 20, 40)]}, "inverted.*128x96"),
        ({"boxes": [(0, 0, 15, 40)]}, "too small.*128x96"),
        ({"boxes": [(0, 0, 40)]}, "four whole numbers"),
        ({"boxes": [(0, 0, 40.5, 40)]}, "four whole numbers"),
        ({"boxes": "0,0,40,40"}, "must be a list"),
        ({"boxes": [BALL] * 33}, "the most is 32"),
        ({"mask": mask_of((0, 0, 5, 5))}, "every part of the mask"),
        ({"mask": np.eye(96, 128, dtype=bool)}, "too thin"),
        ({"boxes": [(0, 0, 128, 96)], "background": "vary"}, "no background"),
        ({"boxes": [(1, 1, 127, 95)], "background": "vary"}, "background is too thin"),
        ({"boxes": [BALL], "background": "blur"}, "background is 'blur'"),
        ({"boxes": [BALL], "strength": float("nan")}, "strength is nan"),
    ],
)
def test_bad_options_are_refused_before_learning(scene, options, message):
    with pytest.raises(InputError, match=message):
        Vary(**options).plan(Picture(scene), Settings())


@pytest.mark.parametrize(("settings", "message"), [(Settings(carry_detail=False), "no-carry-detail cannot serve vary")])
def test_what_a_preset_cannot_serve_is_named(scene, settings, message):
    with pytest.raises(InputError, match=message):
        Vary(boxes=[BALL]).plan(Picture(scene), settings)


def test_the_command(scene, tmp_path, capsys):
    Picture(scene).save(source := tmp_path / "scene.png")
    command = ["vary", str(source), "--preset", "draft", "-n", "2", "-o", str(tmp_path / "out")]
    assert run([*command, "--box", "32,50,68,86", "--box", "96,0,128,56"]) == 0
    assert len(list((tmp_path / "out").iterdir())) == 2
    for box, message in (("a,b", "LEFT,TOP,RIGHT,BOTTOM"), ("-5,0,40,40", "128x96")):
        assert run([*command, "--box", box]) == 1
        assert message in capsys.readouterr().err


def test_a_warp_keeps_the_grain_of_grass(draft, scene):
    def sharpness(picture):
        return abs(ndimage.laplace(picture.pixels[60:88, 74:106, 1].astype(float))).mean()

    warped = np.mean([sharpness(each) for each in draft.vary([(70, 56, 110, 92)], 6)])
    assert warped / sharpness(draft.picture) == pytest.approx(1, abs=0.15)


def test_stretched_grass_gets_new_grain_in_place_of_a_smear(scene):
    scene = scene + np.random.default_rng(0).integers(
        3, size=scene.shape, dtype=np.uint8
    )  # more colours than a palette
    draft = Model(scene, "draft")

    def smear(sample):
        """The least grain in any 10 pixels, across or down, beside the source's."""
        grains = [ndimage.uniform_filter(np.diff(p[52:, 68:124, 1].astype(float), axis=k) ** 2, 10).min()
                  for p in (sample.pixels, scene) for k in (0, 1)]  # fmt: skip
        return min(grains[:2]) / min(grains[2:])

    box = [(68, 52, 124, 96)]
    assert min(map(smear, draft.vary(box, 4, strength=2))) > 0.5
    assert min(map(smear, draft.animate(box, frames=4, strength=2))) < 0.5  # the warp alone does smear


def test_a_thin_line_survives_being_turned():
    pixels = np.random.default_rng(0).normal(60, 2, (96, 96, 3)).astype(np.uint8)
    pixels[16:80, 47:49] += 40
    samples, drawings = (  # a picture of two colours is only warped
        Model(each, "draft").vary([(4, 4, 92, 92)], 8, strength=2) for each in (pixels, pixels // 80 * 40 + 60)
    )
    lengths = [np.mean([(each.pixels.mean(2) > 75).any(1).sum() for each in some]) for some in (samples, drawings)]
    assert lengths[0] == pytest.approx(lengths[1], rel=0.1)
