import sys

import numpy as np
import pytest
from PIL import Image, ImageCms, ImageSequence
from scipy import ndimage

from preshape import Model
from preshape.apps.cli import run
from preshape.errors import InputError, MissingExtraError
from preshape.io.animation import Animation, animation_suffix
from preshape.io.metadata import Metadata
from preshape.io.picture import Picture

BALL = (32, 50, 68, 86)


@pytest.fixture(scope="module")
def loop(scene):
    return Model(scene, "draft").animate([BALL], frames=24)


def decoded(path):
    with Image.open(path) as image:
        assert image.info["loop"] == 0
        return np.array([frame.convert("RGB") for frame in ImageSequence.Iterator(image)], float)


def test_the_loop_has_no_jump_and_only_the_box_moves(scene):
    scene = ndimage.gaussian_filter(scene, (0.5, 0.5, 0))  # a hard edge in few colours can only move by whole pixels
    frames = np.array(list(Model(scene, "draft").animate([BALL], frames=24)), float)
    steps = abs(frames - np.roll(frames, 1, 0)).mean((1, 2, 3))
    assert steps.max() < 1.3 * np.maximum(np.roll(steps, 1), np.roll(steps, -1))[steps.argmax()]
    assert 0 < steps.min() <= steps.max() < abs(frames - np.roll(frames, 12, 0)).mean((1, 2, 3)).max() / 2
    assert (frames[:, :50] == scene[:50]).all()


def test_without_a_box_the_whole_picture_moves(scene):
    first, second = Model(scene, "draft").animate(frames=2)
    assert (first.pixels != second.pixels).any(2).mean() > 0.5


def test_the_grain_of_a_slow_loop_does_not_flicker(scene):
    frames = np.array(list(Model(scene, "draft").animate([(70, 56, 110, 92)], frames=96)), float)[:, 60:88, 74:106, 1]
    assert np.diff(frames, 2, axis=0).std() < 0.15 * frames.std()  # new grain in each frame would give 2.4


@pytest.mark.parametrize("name", ["loop.webp", "loop.GIF"])
def test_files_hold_every_frame_and_what_is_still_does_not_flicker(loop, tmp_path, name):
    loop.save(tmp_path / name)
    frames = decoded(tmp_path / name)
    assert abs(frames - np.array(list(loop))).mean() < 3
    assert (frames[:, :40] == frames[0, :40]).all()


def test_mp4_keeps_the_colours_and_pads_an_odd_side(loop, tmp_path):
    av = pytest.importorskip("av")
    Animation(Picture(frame.pixels[:95]) for frame in loop).save(tmp_path / "loop.mp4")
    with av.open(tmp_path / "loop.mp4") as container:
        frames = np.array([frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)], float)
    assert abs(frames - np.array(list(loop))).mean() < 3


def test_webp_keeps_alpha_and_profile(loop, tmp_path):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    frames = [
        Picture(np.dstack([each.pixels, each.pixels[..., 0]]), True, Metadata(profile=profile))
        for each in (loop[0], loop[-9])
    ]
    Animation(frames).save(tmp_path / "loop.webp")
    with Image.open(tmp_path / "loop.webp") as image:
        assert image.info["icc_profile"] == profile
        np.testing.assert_array_equal(np.array(image)[..., 3], frames[0].pixels[..., 3])
    with pytest.raises(InputError, match="transparency"):
        Animation(frames).save(tmp_path / "loop.mp4")


@pytest.mark.parametrize("name", ["grey.webp", "grey.gif"])
def test_deep_grey_frames_become_eight_bit(tmp_path, name):
    Animation(Picture(np.full((30, 30), 257 * tone, np.uint16)) for tone in (50, 200)).save(tmp_path / name)
    assert decoded(tmp_path / name).mean((1, 2, 3)) == pytest.approx([50, 200], abs=1.5)


def test_mp4_names_its_extra(scene, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "av", None)
    with pytest.raises(MissingExtraError, match=r"\.\[video\]"):
        animation_suffix(Picture(scene), ".mp4")


def test_the_command_checks_before_it_learns(scene, tmp_path, capsys):
    Picture(scene).save(source := tmp_path / "scene.webp")
    for options, message in (
        (["-o", tmp_path / "loop.avi"], ".webp, .gif, .mp4"),
        (["-o", source], "overwrite"),
        (["-o", source / "loop.gif"], "is a file"),
        (["--frames", 1], "frames is 1"),
        (["--preset", "paper", "--without", "injector"], "cannot serve animate without injector"),
    ):
        assert run(["animate", str(source), *map(str, options)]) == 1
        (line,) = capsys.readouterr().err.splitlines()
        assert message in line
    assert run(["animate", str(source), "--preset", "draft", "--frames", "3", "-o", str(tmp_path / "loop.gif")]) == 0
    assert len(decoded(tmp_path / "loop.gif")) == 3
